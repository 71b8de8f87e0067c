// Checks and does a transfer as whole ranges.
#include "sim/engine/memory.h"

enum { BYTES_PER_STEP = 16, PLACE_STEPS = 256, CHUNK_BYTES = 1 << 18 };

typedef struct Move {
    Engine *engine;
    const Cta *block;
    const Crew *crew;
    const Transfer *transfer;
} Move;

static Area *area_of(const Move *move, const Place *place) {
    const Memory *memory = place->memory;
    return memory->buffer->space == SPACE_GLOBAL
               ? engine_area(move->engine, memory->id, memory->rank)
               : &move->block->shared[memory->id];
}

static Visit visit_of(const Move *move, const Place *place) {
    const Transfer *transfer = move->transfer;
    return (Visit){place_bytes(place, transfer),
                   {0, move->crew->size},
                   transfer->piece_bytes * (place->packet_bytes ? 2 : 1),
                   .origin = place->offset};
}

static void watch(const Move *move, Area *area, const Visit *visit, Use use) {
    const Stmt *stmt = move->crew->stmt;
    Sight sight = {move->engine->run, move->crew, use,
                   .lacks_program_order = stmt->kind == STMT_COPY && !stmt->copy.is_queued};
    if (area->shadow)
        shadow_visit(area->shadow, &sight, visit);
    area_count(move->engine, area, move->crew, visit, use == USE_WRITE);
}

static bool find_missing_packet(const Move *move, TransferOutcome *outcome) {
    for (size_t i = 0; i < move->transfer->source_count; i++) {
        const Place *place = &move->transfer->sources[i];
        Range bytes = place_bytes(place, move->transfer);
        for (int64_t at = bytes.first; place->packet_bytes && at < bytes.end; at += 8)
            if (number_load(TYPE_U32, place->memory->bytes + at, 1) != place->flag) {
                outcome->awaited = place;
                outcome->awaited_offset = at;
                return true;
            }
    }
    return false;
}

static Clock *packet_knowledge(const Move *move) {
    Clock *known = NULL;
    for (size_t i = 0; i < move->transfer->source_count; i++) {
        const Place *place = &move->transfer->sources[i];
        Range bytes = place_bytes(place, move->transfer);
        if (place->packet_bytes)
            array_each (parcel, &area_of(move, place)->parcels)
                if (parcel->bytes.first < bytes.end && bytes.first < parcel->bytes.end)
                    clock_join(&known, parcel->clock);
    }
    return known;
}

static void leave_parcel(const Move *move, Area *area, Range bytes) {
    size_t kept = 0;
    array_each (parcel, &area->parcels)
        if (parcel->bytes.first >= bytes.first && parcel->bytes.end <= bytes.end)
            clock_drop(parcel->clock);
        else
            area->parcels.items[kept++] = *parcel;
    area->parcels.count = kept;
    array_push(move->engine->arena, &area->parcels, {bytes, crew_release(move->crew)});
}

// Sets a flag for each byte of data that a source leaves undefined.
static void mark_undefined(const Move *move, const Place *source, uint8_t *flags) {
    const Area *area = area_of(move, source);
    Range bytes = place_bytes(source, move->transfer);
    while ((bytes.first = area_find_undefined(area, bytes)) < bytes.end)
        flags[bytes.first++ - source->offset] = 1;
}

// Returns the first source with bytes that hold no value, or NULL.
static const Place *read_sources(const Move *move) {
    const Place *hollow = NULL;
    for (size_t i = 0; i < move->transfer->source_count; i++) {
        const Place *place = &move->transfer->sources[i];
        Area *area = area_of(move, place);
        Visit visit = visit_of(move, place);
        watch(move, area, &visit, USE_READ);
        if (!hollow && !place->packet_bytes &&
            area_find_undefined(area, visit.bytes) < visit.bytes.end)
            hollow = place;
    }
    return hollow;
}

static void write_undefined(const Move *move, const Place *place, const Place *hollow,
                            const uint8_t *flags) {
    Area *area = area_of(move, place);
    Range bytes = place_bytes(place, move->transfer);
    size_t size = (size_t)(bytes.end - bytes.first);
    if (area->undefined && hollow && !place->packet_bytes) {
        memcpy(area->undefined + bytes.first, flags, size);
        area->defined_until = 0;
    } else if (hollow) {
        Visit visit = visit_of(move, hollow);
        int64_t byte = hollow->offset;
        while (!flags[byte - hollow->offset])
            byte++;
        report_undefined_bytes(move->engine, move->crew, visit_lane(&visit, byte), hollow->memory,
                               byte, "is copied to global memory");
    } else if (area->undefined) {
        memset(area->undefined + bytes.first, 0, size);
    }
}

static void move_chunk(const Move *move) {
    const Transfer *transfer = move->transfer;
    size_t size = (size_t)transfer->count * type_size(transfer->type);
    uint8_t *scratch = engine_scratch(move->engine, 2 * size), *flags = scratch + size;
    const Place *hollow = read_sources(move);
    if (hollow) {
        memset(flags, 0, size);
        for (size_t i = 0; i < transfer->source_count; i++)
            if (!transfer->sources[i].packet_bytes)
                mark_undefined(move, &transfer->sources[i], flags);
    }
    // The result is needed before it is stored, to tell a write that changes nothing.
    Transfer last_leg = *transfer;
    Place result = transfer->sources[0], staged = {.memory = &(Memory){.bytes = scratch}};
    if (transfer->source_count > 1 || result.packet_bytes || transfer->destination_count > 1 ||
        (transfer->destination_count && transfer->destinations->memory == result.memory)) {
        last_leg.destinations = &staged;
        last_leg.destination_count = 1;
        transfer_move(&last_leg);
        result = staged;
    }
    last_leg.sources = &result;
    last_leg.source_count = last_leg.destination_count = 1;
    for (size_t i = 0; i < transfer->destination_count; i++) {
        const Place *place = last_leg.destinations = &transfer->destinations[i];
        Visit visit = visit_of(move, place);
        visit.incoming = place->packet_bytes ? NULL : result.memory->bytes + result.offset;
        watch(move, area_of(move, place), &visit, USE_WRITE);
        transfer_move(&last_leg);
        write_undefined(move, place, hollow, flags);
    }
}

// Each chunk is whole rounds of the team's pieces, so that it starts at lane 0.
static void move_in_chunks(Move move) {
    const Transfer *whole = move.transfer;
    size_t place_count = whole->source_count + whole->destination_count;
    int64_t size = type_size(whole->type), round = (int64_t)whole->piece_bytes * move.crew->size;
    int64_t most = (CHUNK_BYTES + round - 1) / round * round / size;
    Place places[place_count];
    memcpy(places, whole->sources, whole->source_count * sizeof *places);
    memcpy(places + whole->source_count, whole->destinations,
           whole->destination_count * sizeof *places);
    Transfer chunk = *whole;
    chunk.sources = places;
    chunk.destinations = places + whole->source_count;
    move.transfer = &chunk;
    for (int64_t left = whole->count; left > 0; left -= most) {
        chunk.count = left < most ? left : most;
        move_chunk(&move);
        for (size_t i = 0; i < place_count; i++)
            places[i].offset += most * size * (places[i].packet_bytes ? 2 : 1);
    }
    move.engine->machine.steps += (uint64_t)(whole->count * size) / BYTES_PER_STEP * place_count;
}

static TransferOutcome move_bytes(const Move *move) {
    TransferOutcome outcome = {0};
    const Crew *crew = move->crew;
    if (find_missing_packet(move, &outcome))
        return outcome;
    outcome.acquired = packet_knowledge(move);
    if (!outcome.acquired) {
        move_in_chunks(*move);
        return outcome;
    }
    const Transfer *transfer = move->transfer;
    int64_t pieces = (transfer->count * type_size(transfer->type) - 1) / transfer->piece_bytes + 1;
    outcome.acquirers = pieces < crew->size ? (uint32_t)pieces : crew->size;
    Cohort cohorts[crew->cohort_count];
    for (size_t i = 0; i < crew->cohort_count; i++) {
        cohorts[i] = crew->cohorts[i];
        clock_keep(cohorts[i].clock);
        clock_join(&cohorts[i].clock, outcome.acquired);
    }
    Crew informed = *crew;
    informed.cohorts = cohorts;
    move_in_chunks((Move){move->engine, move->block, &informed, transfer});
    for (size_t i = 0; i < crew->cohort_count; i++)
        clock_drop(cohorts[i].clock);
    return outcome;
}

static void wake_pollers(Engine *engine, Area *area, Range bytes) {
    size_t kept = 0;
    array_each (poller, &area->pollers) {
        Mask woken = {0};
        bool still_waits = false;
        array_each (strand, &(*poller)->gang.parked) {
            if (strand->wait.kind != WAIT_PACKET || strand->wait.object != area)
                continue;
            if (strand->wait.number + 16 > bytes.first && strand->wait.number < bytes.end)
                mask_add(&woken, &strand->lanes);
            else
                still_waits = true;
        }
        if (mask_any(&woken))
            squad_wake(engine, *poller, &woken, true);
        if (still_waits)
            area->pollers.items[kept++] = *poller;
    }
    area->pollers.count = kept;
}

TransferOutcome move_data(Engine *engine, const Cta *block, const Crew *crew,
                          const Transfer *transfer) {
    Move move = {engine, block, crew, transfer};
    bool is_ranged = engine->run->ranged;
    engine->machine.steps += PLACE_STEPS * (transfer->source_count + transfer->destination_count);
    engine->mover = crew;
    TransferOutcome outcome =
        is_ranged ? ranges_transfer(engine->run, crew, transfer) : move_bytes(&move);
    engine->mover = NULL;
    for (size_t i = 0; i < transfer->destination_count && !outcome.awaited; i++) {
        const Place *place = &transfer->destinations[i];
        const Buffer *buffer = place->memory->buffer;
        Area *area = area_of(&move, place);
        Visit visit = visit_of(&move, place);
        if (buffer->write == USAGE_NEVER || buffer->region.value)
            area_check_writable(engine, area, crew, &visit);
        if (is_ranged)
            area_count(engine, area, crew, &visit, true);
        else if (place->packet_bytes ||
                 (engine->survey.has_packets && crew->stmt->kind == STMT_COPY))
            leave_parcel(&move, area, visit.bytes);
        wake_pollers(engine, area, visit.bytes);
    }
    return outcome;
}
