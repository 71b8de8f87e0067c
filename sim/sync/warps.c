// __syncwarp, shuffles, votes, match and redux. A lane waits until the live lanes of its mask have
// come to a call of the same kind, with the same mask. Lanes that have ended take no part.
#include "sim/sync/sync.h"

enum { LANE_STEPS = 16 };
// Wait.number is the WarpKind, or this.
enum { WARP_BARRIER = -1 };

// What each lane has brought to its call.
struct WarpExchange {
    uint32_t *masks;
    uint8_t *sources; // of a shuffle: a place in the warp
    uint64_t *offered;
    Mask offered_undefined;
    const Stmt **calls;
};

// The lanes of one warp that meet.
typedef struct WarpCall {
    Engine *engine;
    ResidentTeam *team;
    uint32_t members;          // a bit for each place in the warp
    uint32_t lanes[WARP_SIZE]; // by place
} WarpCall;

static WarpExchange *exchange_of(Engine *engine, ResidentTeam *team) {
    if (!team->exchange) {
        uint32_t width = engine->machine.pool.width;
        team->exchange = arena_make(engine->arena, WarpExchange);
        *team->exchange = (WarpExchange){arena_array(engine->arena, uint32_t, width),
                                         arena_array(engine->arena, uint8_t, width),
                                         arena_array(engine->arena, uint64_t, width),
                                         .calls = arena_array(engine->arena, const Stmt *, width)};
    }
    return team->exchange;
}

static uint32_t place_in_warp(const ResidentTeam *team, uint32_t lane) {
    return team->layout->threads[lane] % WARP_SIZE;
}

// The places in a warp of those of its lanes that are in a set.
static uint32_t places_of(const ResidentTeam *team, LaneRange warp, const Mask *lanes) {
    uint32_t count = warp.end - warp.first, places = 0;
    if (count == WARP_SIZE && warp.first % WARP_SIZE == 0)
        return (uint32_t)(lanes->words[warp.first / 64] >> warp.first % 64);
    for (uint32_t lane = warp.first; lane < warp.end; lane++)
        places |= (uint32_t)mask_has(lanes, lane) << place_in_warp(team, lane);
    return places;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define each_place(place, places)                                                                  \
    for (uint32_t rest_ = (places), place;                                                         \
         rest_ && (place = (uint32_t)__builtin_ctz(rest_), true); rest_ &= rest_ - 1)
// NOLINTEND(bugprone-macro-parentheses)

static void deliver_shuffle(const WarpCall *group, Lanes *inbox) {
    const WarpExchange *exchange = group->team->exchange;
    bool has_undefined = mask_any(&exchange->offered_undefined);
    each_place(place, group->members) {
        uint32_t lane = group->lanes[place], source = exchange->sources[lane];
        const Stmt *call = exchange->calls[lane];
        if (!(group->members >> source & 1)) {
            inbox->bits[lane] = 0;
            mask_put(&inbox->undefined, lane, true);
            group->engine->memory.undefined_loads[call->id] = (UndefinedLoad){.stmt = call};
            continue;
        }
        uint32_t from = group->lanes[source];
        uint64_t bits = exchange->offered[from];
        inbox->bits[lane] =
            call == exchange->calls[from] ? bits : number_bitcast(call->warp.value->type, bits);
        if (has_undefined && mask_has(&exchange->offered_undefined, from))
            mask_put(&inbox->undefined, lane, true);
    }
}

static uint32_t members_with(const WarpCall *group, uint64_t bits) {
    uint32_t places = 0;
    each_place(place, group->members) places |=
        (uint32_t)(group->team->exchange->offered[group->lanes[place]] == bits) << place;
    return places;
}

// Signed and unsigned 32-bit numbers are both in order as 64-bit signed ones.
static uint64_t reduce(const WarpCall *group, Op op, Type type) {
    const uint64_t *offered = group->team->exchange->offered;
    int64_t total = (int64_t)offered[group->lanes[__builtin_ctz(group->members)]];
    each_place(place, group->members & (group->members - 1)) {
        int64_t next = (int64_t)offered[group->lanes[place]];
        switch (op) {
        case OP_ADD: total += next; break;
        case OP_MIN: total = next < total ? next : total; break;
        case OP_MAX: total = next > total ? next : total; break;
        case OP_AND: total &= next; break;
        case OP_OR: total |= next; break;
        default: total ^= next;
        }
    }
    return number_bitcast(type, (uint64_t)total);
}

// The result of a call that is no shuffle, for a lane that brought `own`.
static uint64_t combine(const WarpCall *group, const WarpOp *call, uint64_t own) {
    switch (call->kind) {
    case WARP_VOTE_ALL: return !members_with(group, false);
    case WARP_VOTE_ANY: return members_with(group, true) != 0;
    case WARP_VOTE_UNIFORM: return members_with(group, own) == group->members;
    case WARP_BALLOT: return members_with(group, true);
    case WARP_MATCH_ANY: return members_with(group, own);
    case WARP_MATCH_ALL: return members_with(group, own) == group->members ? group->members : 0;
    case WARP_REDUCE_ADD: return reduce(group, OP_ADD, call->value->type);
    case WARP_REDUCE_MIN: return reduce(group, OP_MIN, call->value->type);
    case WARP_REDUCE_MAX: return reduce(group, OP_MAX, call->value->type);
    case WARP_REDUCE_AND: return reduce(group, OP_AND, call->value->type);
    case WARP_REDUCE_OR: return reduce(group, OP_OR, call->value->type);
    case WARP_REDUCE_XOR: return reduce(group, OP_XOR, call->value->type);
    case WARP_SHUFFLE_INDEX:
    case WARP_SHUFFLE_UP:
    case WARP_SHUFFLE_DOWN:
    case WARP_SHUFFLE_XOR:
    case WARP_ACTIVE_MASK: break;
    }
    assert(false && "these combine nothing");
    return 0;
}

static void deliver_combined(const WarpCall *group, Lanes *inbox) {
    const WarpExchange *exchange = group->team->exchange;
    bool is_undefined = false;
    each_place(place, group->members) is_undefined |=
        mask_has(&exchange->offered_undefined, group->lanes[place]);
    const Stmt *last = NULL;
    uint64_t result = 0;
    each_place(place, group->members) {
        uint32_t lane = group->lanes[place];
        const Stmt *call = exchange->calls[lane];
        if (call != last || call->warp.kind == WARP_MATCH_ANY)
            result = combine(group, &call->warp, exchange->offered[lane]);
        last = call;
        inbox->bits[lane] = result;
        mask_put(&inbox->undefined, lane, is_undefined);
    }
}

// Adds the members to `done`.
static void meet(const WarpCall *group, int64_t kind, Mask *done) {
    ResidentTeam *team = group->team;
    Mask lanes = {0};
    if (group->members == UINT32_MAX)
        lanes = mask_of(group->lanes[0], group->lanes[0] + WARP_SIZE);
    else
        each_place(place, group->members) mask_put(&lanes, group->lanes[place], true);
    mask_add(done, &lanes);
    if (kind == WARP_BARRIER) {
        Clock *clock = NULL;
        team_clocks_release(&team->clocks, &lanes, group->engine->now.time, &clock);
        team_clocks_acquire(&team->clocks, &lanes, clock);
        clock_drop(clock);
        if (team->block->has_new_fences) {
            Mask met[MAX_BLOCK_TEAMS] = {0};
            met[team != team->block->teams[0]] = lanes;
            fences_meet(group->engine, team->block, met);
        }
        return;
    }
    Lanes *inbox = team_inbox(group->engine, team)->lanes;
    mask_remove(&inbox->undefined, &lanes);
    (warp_is_shuffle((WarpKind)kind) ? deliver_shuffle : deliver_combined)(group, inbox);
}

// Of lanes that have come to calls of one kind, returns those whose masks are all there.
static Mask meet_where_complete(Engine *engine, ResidentTeam *team, const Mask *present,
                                int64_t kind) {
    const uint32_t *masks = team->exchange->masks;
    WarpCall group = {engine, team, .members = 0};
    Mask done = {0};
    for (uint32_t i = 0; i < team->layout->warp_count; i++) {
        LaneRange warp = team->layout->warps[i];
        uint32_t waiting = places_of(team, warp, present),
                 live = places_of(team, warp, &team->simt.live);
        for (uint32_t lane = warp.first; waiting && lane < warp.end; lane++)
            group.lanes[place_in_warp(team, lane)] = lane;
        for (; waiting; waiting &= ~group.members) {
            uint32_t mask = masks[group.lanes[__builtin_ctz(waiting)]];
            group.members = 0;
            each_place(place, waiting & mask) group.members |=
                (uint32_t)(masks[group.lanes[place]] == mask) << place;
            if (!(mask & live & ~group.members))
                meet(&group, kind, &done);
        }
    }
    return done;
}

static Mask lanes_waiting_in(const ResidentTeam *team, int64_t kind) {
    Mask lanes = {0};
    array_each (split, &team->simt.parked)
        if (split->wait.kind == WAIT_WARP && split->wait.number == kind)
            mask_add(&lanes, &split->lanes);
    return lanes;
}

void warps_settle(Engine *engine, ResidentTeam *team) {
    for (size_t i = 0; i < team->simt.parked.count; i++) {
        Wait wait = team->simt.parked.items[i].wait;
        if (wait.kind != WAIT_WARP)
            continue;
        Mask waiting = lanes_waiting_in(team, wait.number);
        Mask done = meet_where_complete(engine, team, &waiting, wait.number);
        if (mask_any(&done)) {
            team_wake(engine, team, &done, false);
            i = SIZE_MAX; // the splits have moved
        }
    }
}

// Those of the active `lanes` whose partners have not all come are left waiting.
static void arrive(Engine *engine, ResidentTeam *team, Mask lanes, int64_t kind) {
    Mask earlier = lanes_waiting_in(team, kind), present = lanes;
    mask_add(&present, &earlier);
    Mask done = meet_where_complete(engine, team, &present, kind);
    mask_remove(&lanes, &done);
    if (mask_any(&lanes))
        team_block(engine, team, &lanes, (Wait){WAIT_WARP, NULL, kind});
    mask_keep(&earlier, &done);
    if (mask_any(&earlier))
        team_wake(engine, team, &earlier, false);
}

static void bring_mask(Engine *engine, ResidentTeam *team, uint32_t lane, uint32_t mask) {
    uint32_t self = 1U << place_in_warp(team, lane);
    if (!(mask & self))
        report_misuse(engine, lane, "the mask of this call lacks the thread that makes it");
    team->exchange->masks[lane] = mask | self;
}

void run_warp_barrier(const Callers *callers) {
    exchange_of(callers->engine, callers->team);
    uint32_t mask = callers->stmt->sync.numbers[0] ? (uint32_t)callers->numbers[0] : UINT32_MAX;
    mask_each_range (lanes, &callers->lanes.mask)
        for (uint32_t lane = lanes.first; lane < lanes.end; lane++)
            bring_mask(callers->engine, callers->team, lane, mask);
    arrive(callers->engine, callers->team, callers->lanes.mask, WARP_BARRIER);
}

static const uint64_t *evaluate_argument(Engine *engine, ResidentTeam *team, const Expr *expr) {
    const Active *active = &team->simt.active;
    const Column *column = simt_evaluate(&team->simt, expr, false);
    Mask undefined = column_undefined(column, &active->mask);
    if (mask_any(&undefined))
        report_undefined(engine, &undefined, expr, "is an argument of this call");
    return machine_spread(&engine->machine, column, active);
}

// As PTX's shfl.sync: a source outside the caller's segment of the warp is the caller itself.
static uint32_t source_of(WarpKind kind, uint32_t self, uint32_t operand, uint32_t width) {
    uint32_t first = self & -width, step = operand % WARP_SIZE;
    if (kind == WARP_SHUFFLE_INDEX)
        return first + (step & (width - 1));
    if (kind == WARP_SHUFFLE_UP)
        return self >= first + step ? self - step : self;
    uint32_t source = kind == WARP_SHUFFLE_DOWN ? self + step : self ^ step;
    return source < first + width ? source : self;
}

static void bring_sources(Engine *engine, ResidentTeam *team, const WarpOp *shuffle) {
    const uint64_t *operands = evaluate_argument(engine, team, shuffle->lane);
    const uint64_t *widths = evaluate_argument(engine, team, shuffle->width);
    mask_each_range (lanes, &team->simt.active.mask)
        for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
            uint64_t width = widths[lane];
            if (width - 1 >= WARP_SIZE || width & (width - 1)) {
                report_misuse(engine, lane, "a shuffle's width must be 1, 2, 4, 8, 16 or 32");
                width = WARP_SIZE;
            }
            team->exchange->sources[lane] =
                (uint8_t)source_of(shuffle->kind, place_in_warp(team, lane),
                                   (uint32_t)operands[lane], (uint32_t)width);
        }
}

static void give_active_mask(Engine *engine, ResidentTeam *team) {
    const Mask *active = &team->simt.active.mask;
    Lanes *inbox = team_inbox(engine, team)->lanes;
    mask_remove(&inbox->undefined, active);
    mask_each (lane, active)
        inbox->bits[lane] =
            places_of(team, team->layout->warps[team->layout->threads[lane] / WARP_SIZE], active);
    if (!engine->run->options.provable_only)
        report_note(engine->run->report,
                    "which lanes are active together is the GPU's choice; this run kept each warp "
                    "together wherever its lanes take one path");
}

void run_warp_statement(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const WarpOp *call = &stmt->warp;
    const Active *active = &team->simt.active;
    if (call->kind == WARP_ACTIVE_MASK) {
        give_active_mask(engine, team);
        return;
    }
    WarpExchange *exchange = exchange_of(engine, team);
    const uint64_t *masks = evaluate_argument(engine, team, call->mask);
    mask_each_range (lanes, &active->mask)
        for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
            bring_mask(engine, team, lane, (uint32_t)masks[lane]);
            exchange->calls[lane] = stmt;
        }
    const Column *values = simt_evaluate(&team->simt, call->value, false);
    lanes_merge(exchange->offered, machine_spread(&engine->machine, values, active), active);
    Mask undefined = column_undefined(values, &active->mask);
    mask_remove(&exchange->offered_undefined, &active->mask);
    mask_add(&exchange->offered_undefined, &undefined);
    if (warp_is_shuffle(call->kind))
        bring_sources(engine, team, call);
    engine->machine.steps += (uint64_t)LANE_STEPS * (active->end - active->first);
    arrive(engine, team, active->mask, call->kind);
}
