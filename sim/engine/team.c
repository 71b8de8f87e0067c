// Team operations. No barrier is implied, but the lanes may as well wait for each other: that is
// one of their schedules, and it lets the whole team's work be checked as one range.
#include <inttypes.h>

#include "sim/engine/memory.h"

static const int64_t MOST_ELEMENTS = 1LL << 56; // past any buffer, and safe to multiply

// The arguments of a call, as one lane has them.
typedef struct Call {
    Engine *engine;
    Squad *squad;
    const Team *team;
    const Active *lanes; // those for which they are evaluated
    bool differs;        // between these lanes
    Transfer transfer;
} Call;

static Value argument(Call *call, const Expr *expr, bool needs_ideal) {
    const Active *lanes = call->lanes;
    size_t used = call->engine->machine.used;
    const Column *column = frame_evaluate(&call->squad->gang.frame, lanes, expr, needs_ideal);
    if (column->is_varied) {
        Mask alike = column_alike(column, lanes);
        call->differs |= !mask_within(&lanes->mask, &alike);
    }
    call->engine->machine.used = used;
    return column_get(column, expr->type, lanes->first);
}

// The arguments of an empty operation can fault, but it touches nothing, wherever they point.
static bool locate(Call *call, const TeamOperand *operand, const char *verb) {
    Engine *engine = call->engine;
    Value pointer = argument(call, operand->address.pointer, true);
    Place place = {.packet_bytes = operand->packet_bytes};
    if (operand->packet_bytes)
        place.flag = (uint32_t)argument(call, operand->flag, false).bits;
    if (!call->transfer.count)
        return false;
    Reach reach = {operand->address.pointer, place_bytes(&place, &call->transfer).end,
                   operand->packet_bytes ? operand->packet_bytes : type_size(call->team->type),
                   verb};
    const Area *area = check_address(engine, &reach, pointer, call->lanes->first);
    place.memory = area ? area->memory : NULL;
    place.offset = (int64_t)pointer.bits;
    array_push(engine->arena, &engine->places, place);
    return area;
}

static void report_negative_count(Call *call, int64_t count) {
    const Team *team = call->team;
    const TeamOperand *operand =
        team->destinations.count ? team->destinations.items : team->sources.items;
    BufferId id = argument(call, operand->address.pointer, false).buffer;
    report_negative_size(call->engine, call->lanes->first, id, team->count, count);
}

// False if there is nothing to do, or if it cannot be done.
static bool prepare(Call *call) {
    Engine *engine = call->engine;
    const Team *team = call->team;
    Value given = argument(call, team->count, true);
    int64_t count = (int64_t)given.bits;
    if (!check_number(engine, team->count, given, call->lanes->first))
        return false;
    if (count < 0)
        report_negative_count(call, count);
    count = count < 0 ? 0 : count;
    call->transfer = (Transfer){team->type,
                                count < MOST_ELEMENTS ? count : MOST_ELEMENTS,
                                team->piece_bytes,
                                team->saturates,
                                .source_count = team->sources.count,
                                .destination_count = team->destinations.count};
    engine->places.count = 0;
    bool is_good = true;
    array_each (operand, &team->sources)
        is_good &= locate(call, operand, "reads");
    array_each (operand, &team->destinations)
        is_good &= locate(call, operand, "writes");
    call->transfer.sources = engine->places.items;
    call->transfer.destinations = engine->places.items + team->sources.count;
    return is_good;
}

// False if the lanes must wait for a packet.
static bool perform(const Call *call, const Crew *crew, const Transfer *transfer,
                    const Mask *lanes) {
    Engine *engine = call->engine;
    Squad *squad = call->squad;
    TransferOutcome outcome = move_data(engine, squad->block, crew, transfer);
    if (outcome.awaited) {
        const Memory *memory = outcome.awaited->memory;
        Area *area =
            squad_area(engine, squad, &(Value){.buffer = memory->id, .rank = memory->rank});
        array_push(engine->arena, &area->pollers, squad);
        squad->awaited_flag = outcome.awaited->flag;
        squad_block(engine, squad, lanes, (Wait){WAIT_PACKET, area, outcome.awaited_offset});
        return false;
    }
    if (outcome.acquired) {
        uint32_t first = crew->first - squad->cohorts.first;
        Mask acquirers = mask_of(first, first + outcome.acquirers);
        cohorts_acquire(&squad->cohorts, &acquirers, outcome.acquired);
        clock_drop(outcome.acquired);
    }
    return true;
}

// Does one lane's pieces, one at a time. With `only_polls`, it just waits for their packets.
static bool perform_share(const Call *call, uint32_t lane, bool only_polls) {
    Engine *engine = call->engine;
    const Transfer *whole = &call->transfer;
    size_t place_count = whole->source_count + whole->destination_count;
    int64_t size = type_size(whole->type), elements = whole->piece_bytes / size;
    Place places[place_count];
    for (int64_t first = lane * elements; first < whole->count && !engine->stop;
         first += elements * call->squad->layout->size) {
        Transfer piece = *whole;
        piece.count = whole->count - first < elements ? whole->count - first : elements;
        piece.sources = memcpy(places, whole->sources, sizeof places);
        piece.destinations = places + whole->source_count;
        piece.destination_count = only_polls ? 0 : whole->destination_count;
        for (size_t i = 0; i < place_count; i++)
            places[i].offset += first * size * (places[i].packet_bytes ? 2 : 1);
        Crew all = squad_crew(engine, call->squad);
        Cohort cohort = {0, 1, crew_cohort(&all, lane)->clock};
        Crew alone = {all.first + lane, 1, all.time, all.stmt, &cohort, 1};
        engine_poll(engine);
        if (!perform(call, &alone, &piece, &call->lanes->mask))
            return false;
    }
    return true;
}

static void run_lane_by_lane(Engine *engine, Squad *squad, const Team *team) {
    bool polls = false;
    array_each (source, &team->sources)
        polls |= source->packet_bytes != 0;
    Mask lanes = squad->gang.active.mask;
    mask_each (lane, &lanes) {
        Active alone = {mask_of(lane, lane + 1), lane, lane + 1};
        Call call = {engine, squad, team, .lanes = &alone};
        if (prepare(&call) && (!polls || perform_share(&call, lane, true)))
            perform_share(&call, lane, false);
    }
}

// False if the active lanes now wait for the others.
static bool gather_team(Squad *squad) {
    Gang *gang = &squad->gang;
    if (!gang->parked.count || squad->may_straggle)
        return true;
    array_each (strand, &gang->parked)
        if (strand->wait.kind != WAIT_TEAMMATES || strand->pc != gang->pc) {
            gang_block(gang, &gang->active.mask, (Wait){.kind = WAIT_TEAMMATES});
            return false;
        }
    gang_absorb(gang);
    return true;
}

void run_team(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Active *active = &squad->gang.active;
    if (!gather_team(squad))
        return;
    engine->changes++;
    if (active->first || mask_find(&active->mask, 0, false) < squad->layout->size) {
        run_lane_by_lane(engine, squad, &stmt->team);
        return;
    }
    Call call = {engine, squad, &stmt->team, .lanes = active};
    bool has_work = prepare(&call);
    if (call.differs) {
        report_misuse(engine, active->first,
                      "the threads of the team pass different arguments to this call");
        run_lane_by_lane(engine, squad, &stmt->team);
    } else if (has_work) {
        Crew crew = squad_crew(engine, squad);
        perform(&call, &crew, &call.transfer, &active->mask);
    }
}
