// Loads, stores and atomics: each lane has its own address.
#include "sim/engine/memory.h"
#include "sim/sync/sync.h"

// A kernel with more atomics than this is bound by them, and gains nothing from more host threads.
enum { MOST_UPDATES = 1 << 19 };
enum { LANE_STEPS = 8, WIDEST_ACCESS = MAX_VECTOR_WIDTH * 8 };

// One statement's accesses.
typedef struct Batch {
    Engine *engine;
    Squad *squad;
    const Stmt *stmt;
    Crew crew;
    Sight sight;
    Reach reach;
    Type type;
    unsigned element, width; // the bytes of an element, and how many a lane takes
    const uint64_t *offsets; // by lane
    bool is_in_a_row;        // those of the lanes that are being served
    Column *results[MAX_VECTOR_WIDTH];
    const Column *values[MAX_VECTOR_WIDTH];
    bool has_undefined_values;
    const uint64_t *bits[MAX_VECTOR_WIDTH]; // of the values
    const uint8_t *packed;                  // by lane: the bytes to store
    const Mask *counted;                    // NULL if all reads count
} Batch;

// Neighbouring lanes whose addresses are good, and lie in one area.
typedef void Serve(Batch *batch, Area *area, Stretch lanes);

static void open_batch(Batch *batch, const Address *address, Use use) {
    static const char *const verbs[] = {"reads", "writes", "updates"};
    batch->element = type_size(batch->type);
    unsigned bytes = batch->element * batch->width;
    batch->crew = squad_crew(batch->engine, batch->squad);
    batch->sight = (Sight){batch->engine->run, &batch->crew, .use = use};
    batch->reach =
        (Reach){address->pointer, bytes, bytes & (bytes - 1) ? batch->element : bytes, verbs[use]};
}

// A lane whose access cannot be made gets 0.
static void serve_all(Batch *batch, Serve *serve) {
    Engine *engine = batch->engine;
    Gang *gang = &batch->squad->gang;
    const Column *pointer = gang_evaluate(gang, batch->reach.pointer, true);
    batch->offsets = machine_spread(&engine->machine, pointer, &gang->active);
    bool is_plain = !pointer->has_odd && !pointer->has_undefined;
    Area *area = is_plain ? squad_area(engine, batch->squad, &pointer->common) : NULL;
    int64_t last = area ? area->memory->size - batch->reach.bytes : -1;
    mask_each_stretch (lanes, &gang->active.mask) {
        engine->machine.steps += (uint64_t)LANE_STEPS * (lanes.end - lanes.first);
        Fit fit = last < 0 ? FIT_NONE
                           : lanes_fit(batch->offsets + lanes.first, lanes.end - lanes.first,
                                       (Limits){(uint64_t)last, area->base,
                                                (unsigned)batch->reach.bytes, batch->reach.align});
        batch->is_in_a_row = fit == FIT_IN_A_ROW;
        if (fit != FIT_NONE) {
            serve(batch, area, lanes);
            continue;
        }
        for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
            Area *own =
                check_address(engine, &batch->reach, column_get(pointer, TYPE_POINTER, lane), lane);
            if (own)
                serve(batch, own, (Stretch){lane, lane + 1});
            for (unsigned part = 0; !own && part < batch->width && batch->results[part]; part++)
                batch->results[part]->lanes->bits[lane] = 0;
        }
    }
}

static inline Visit next_visit(const Batch *batch, Stretch lanes) {
    int64_t size = batch->reach.bytes, first = (int64_t)batch->offsets[lanes.first];
    if (!batch->is_in_a_row)
        return visit_of_lanes(batch->offsets, lanes, (unsigned)size, batch->sight.use);
    return (Visit){
        {first, first + size * (lanes.end - lanes.first)}, lanes, (uint32_t)size, .origin = first};
}

// Where a lane's bytes lie in the area.
static int64_t position(const Batch *batch, const Area *area, uint32_t lane) {
    bool is_local = area->memory->buffer->space == SPACE_LOCAL;
    return (int64_t)batch->offsets[lane] + (is_local ? lane * area->memory->size : 0);
}

static bool is_undefined_at(const Area *area, int64_t first, unsigned size) {
    return area_find_undefined(area, (Range){first, first + size}) < first + size;
}

static void note_undefined_load(const Batch *batch, const Area *area, uint32_t lane, int64_t at) {
    for (unsigned part = 0; part < batch->width; part++, at += batch->element)
        if (is_undefined_at(area, at, batch->element)) {
            Mask alone = mask_of(lane, lane + 1);
            column_mark_undefined(batch->results[part], &alone);
            batch->squad->hollow =
                (Hollow){batch->stmt, area->memory, (int64_t)batch->offsets[lane]};
        }
}

// For shared and local memory. `positions` has one for each of the lanes.
static void find_undefined_loads(const Batch *batch, const Area *area, Stretch lanes,
                                 const uint64_t *positions) {
    uint64_t flags[MAX_LANES], any = 0;
    size_t count = lanes.end - lanes.first;
    for (size_t part = 0; part < batch->width; part++) {
        lanes_gather(flags, area->undefined + part * batch->element, positions, count, batch->type);
        for (size_t i = 0; i < count; i++)
            any |= flags[i];
        for (uint32_t i = 0; any && i < count; i++)
            if (flags[i])
                note_undefined_load(batch, area, lanes.first + i, (int64_t)positions[i]);
    }
}

static void fetch(const Batch *batch, const Area *area, Stretch lanes, const uint64_t *positions) {
    size_t count = lanes.end - lanes.first;
    for (size_t part = 0; part < batch->width; part++)
        lanes_gather(batch->results[part]->lanes->bits + lanes.first,
                     area->memory->bytes + part * batch->element, positions, count, batch->type);
}

// For a local array: sets one for each of the lanes.
static void find_positions(const Batch *batch, const Area *area, Stretch lanes,
                           uint64_t *positions) {
    uint64_t size = (uint64_t)area->memory->size, start = lanes.first * size;
    for (size_t lane = lanes.first; lane < lanes.end; lane++, start += size)
        *positions++ = start + batch->offsets[lane];
}

static void load_local(const Batch *batch, const Area *area, Stretch lanes) {
    uint64_t positions[MAX_LANES];
    find_positions(batch, area, lanes, positions);
    fetch(batch, area, lanes, positions);
    find_undefined_loads(batch, area, lanes, positions);
}

static void count_reads(Batch *batch, Area *area, const Visit *visit) {
    if (!batch->counted || area->memory->buffer->read == USAGE_FREE) {
        area_count(batch->engine, area, &batch->crew, visit, false);
        return;
    }
    for (uint32_t lane = visit->lanes.first; lane < visit->lanes.end; lane++)
        if (mask_has(batch->counted, lane)) {
            Visit alone = next_visit(batch, (Stretch){lane, lane + 1});
            area_count(batch->engine, area, &batch->crew, &alone, false);
        }
}

static void serve_load(Batch *batch, Area *area, Stretch lanes) {
    const Memory *memory = area->memory;
    const uint64_t *offsets = batch->offsets + lanes.first;
    if (memory->buffer->space == SPACE_LOCAL) {
        load_local(batch, area, lanes);
        return;
    }
    if (batch->is_in_a_row && batch->width == 1)
        lanes_load(batch->results[0]->lanes->bits + lanes.first, memory->bytes + *offsets,
                   lanes.end - lanes.first, batch->type);
    else
        fetch(batch, area, lanes, offsets);
    if (area->undefined && !batch->is_in_a_row &&
        (!area->shadow || shadow_defer_reads(area->shadow, &batch->sight, batch->offsets, lanes,
                                             (unsigned)batch->reach.bytes))) {
        if (!area_is_all_defined(area))
            find_undefined_loads(batch, area, lanes, offsets);
        return;
    }
    while (lanes.first < lanes.end && (area->shadow || area->reads.once || !memory->is_filled)) {
        Visit visit = next_visit(batch, lanes);
        if (area->shadow)
            shadow_visit(area->shadow, &batch->sight, &visit);
        if (area->reads.once)
            count_reads(batch, area, &visit);
        if (area_find_undefined(area, visit.bytes) < visit.bytes.end)
            for (uint32_t lane = lanes.first; lane < visit.lanes.end; lane++)
                note_undefined_load(batch, area, lane, (int64_t)batch->offsets[lane]);
        lanes.first = visit.lanes.end;
    }
}

static void open_results(Batch *batch) {
    Machine *machine = &batch->engine->machine;
    for (unsigned part = 0; part < batch->width; part++) {
        batch->results[part] = machine_temporary(machine);
        column_open(batch->results[part], &machine->pool);
    }
}

// What all lanes load from one address is kept as one value.
static void assign_result(const Batch *batch, VariableId variable, Column *result) {
    Gang *gang = &batch->squad->gang;
    const Active *active = &gang->active;
    const uint64_t *bits = result->lanes->bits;
    if (!result->has_undefined && bits[active->first] == bits[active->end - 1]) {
        Mask alike = column_alike(result, active);
        if (mask_within(&active->mask, &alike))
            column_set_bits(result, bits[active->first]);
    }
    gang_assign(gang, variable, result);
}

void run_load(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Access *access = &stmt->access;
    Gang *gang = &squad->gang;
    Batch batch = {engine, squad, stmt, .type = access->type, .width = access->width};
    open_batch(&batch, &access->address, USE_READ);
    Test test;
    Share share = access->counted ? frame_test(&gang->frame, &gang->active, access->counted, &test)
                                  : SHARE_ALL;
    if (share == SHARE_NONE)
        test.holds = (Mask){0};
    batch.counted = share == SHARE_ALL ? NULL : &test.holds;
    open_results(&batch);
    serve_all(&batch, serve_load);
    for (unsigned part = 0; part < access->width; part++)
        assign_result(&batch, access->results[part], batch.results[part]);
}

// Shared and local memory keep a value undefined; global memory must not get one.
static void store_undefined(const Batch *batch, Area *area, Stretch lanes) {
    for (unsigned part = 0; part < batch->width; part++) {
        Mask among = mask_of(lanes.first, lanes.end);
        Mask undefined = column_undefined(batch->values[part], &among);
        if (!area->undefined && mask_any(&undefined)) {
            const Stmt *stmt = batch->stmt;
            report_undefined(batch->engine, &undefined,
                             stmt->kind == STMT_STORE ? stmt->access.values[part]
                                                      : stmt->atomic.value,
                             "is stored to global memory");
            continue;
        }
        area->defined_until = mask_any(&undefined) ? 0 : area->defined_until;
        mask_each (lane, &undefined)
            memset(area->undefined + position(batch, area, lane) + (size_t)part * batch->element, 1,
                   batch->element);
    }
}

static void watch_write(Batch *batch, Area *area, const Visit *visit) {
    const Buffer *buffer = area->memory->buffer;
    if (buffer->write == USAGE_NEVER || buffer->region.value)
        area_check_writable(batch->engine, area, &batch->crew, visit);
    if (area->shadow)
        shadow_visit(area->shadow, &batch->sight, visit);
    if (area->writes.once)
        area_count(batch->engine, area, &batch->crew, visit, true);
}

static void store_local(const Batch *batch, const Area *area, Stretch lanes) {
    static const uint64_t defined[MAX_LANES];
    uint64_t positions[MAX_LANES];
    size_t count = lanes.end - lanes.first;
    find_positions(batch, area, lanes, positions);
    for (size_t part = 0; part < batch->width; part++) {
        size_t at = part * batch->element;
        lanes_scatter(area->memory->bytes + at, positions, batch->bits[part] + lanes.first, count,
                      batch->element);
        lanes_scatter(area->undefined + at, positions, defined, count, batch->element);
    }
}

static void store_visible(Batch *batch, Area *area, Stretch lanes) {
    while (lanes.first < lanes.end) {
        Visit visit = next_visit(batch, lanes);
        visit.incoming = batch->packed + lanes.first * batch->reach.bytes;
        watch_write(batch, area, &visit);
        size_t size = (size_t)(visit.bytes.end - visit.bytes.first);
        memcpy(area->memory->bytes + visit.bytes.first, visit.incoming, size);
        if (area->undefined)
            memset(area->undefined + visit.bytes.first, 0, size);
        lanes.first = visit.lanes.end;
    }
}

static void serve_store(Batch *batch, Area *area, Stretch lanes) {
    if (area->memory->buffer->space == SPACE_LOCAL)
        store_local(batch, area, lanes);
    else
        store_visible(batch, area, lanes);
    if (batch->has_undefined_values)
        store_undefined(batch, area, lanes);
}

void run_store(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Access *access = &stmt->access;
    const Active *active = &squad->gang.active;
    Batch batch = {engine, squad, stmt, .type = access->type, .width = access->width};
    open_batch(&batch, &access->address, USE_WRITE);
    uint8_t *packed = engine_scratch(engine, (size_t)MAX_LANES * WIDEST_ACCESS);
    size_t stride = (size_t)batch.reach.bytes;
    for (size_t part = 0; part < access->width; part++) {
        batch.values[part] = gang_evaluate(&squad->gang, access->values[part], false);
        batch.has_undefined_values |= batch.values[part]->has_undefined;
        batch.bits[part] = machine_spread(&engine->machine, batch.values[part], active);
        lanes_pack(packed + active->first * stride + part * batch.element,
                   batch.bits[part] + active->first, active->end - active->first, batch.element,
                   stride);
    }
    batch.packed = packed;
    engine->changes++;
    serve_all(&batch, serve_store);
}

static uint64_t flush_subnormal(uint64_t bits) {
    return bits & 0x7f800000 ? bits : bits & 0x80000000;
}

static uint64_t combine(Op op, Type type, Space space, uint64_t old, uint64_t value) {
    if (op == OP_ADD && type == TYPE_F32 && space == SPACE_GLOBAL) // as atom.add.f32 does there
        return flush_subnormal(
            number_add(type, flush_subnormal(old), flush_subnormal(value), false));
    if (op == OP_ADD)
        return number_add(type, old, value, false);
    if (type_is_float(type))
        return float_apply(op, type, old, value, 0);
    return (integer_decode(type, old) < integer_decode(type, value)) == (op == OP_MIN) ? old
                                                                                       : value;
}

uint64_t memory_update(const Memory *memory, const Atomic *atomic, int64_t offset, uint64_t value) {
    Type type = atomic->value->type;
    uint64_t old = number_load(type, memory->bytes + offset, 0);
    number_store(type, memory->bytes + offset, 0,
                 combine(atomic->op, type, memory->buffer->space, old, value));
    return old;
}

static void update(Batch *batch, const Memory *memory, uint32_t lane) {
    Engine *engine = batch->engine;
    int64_t at = (int64_t)batch->offsets[lane];
    uint64_t value = column_bits(batch->values[0], lane);
    if (engine->trial.dealer && memory->buffer->space == SPACE_GLOBAL) {
        array_push(engine->arena, &engine->updates,
                   {(uint32_t)batch->squad->block->index, memory->id, batch->stmt, at, value});
        if (engine->updates.count > MOST_UPDATES)
            engine_stop(engine, STOP_ABANDONED, "");
        return;
    }
    uint64_t old = memory_update(memory, &batch->stmt->atomic, at, value);
    engine->changes += number_load(batch->type, memory->bytes + at, 0) != old;
    batch->results[0]->lanes->bits[lane] = old;
}

static void serve_atomic(Batch *batch, Area *area, Stretch lanes) {
    Engine *engine = batch->engine;
    const Memory *memory = area->memory;
    for (uint32_t lane = lanes.first; lane < lanes.end; lane++) {
        Visit visit = next_visit(batch, (Stretch){lane, lane + 1});
        int64_t at = visit.bytes.first;
        if (is_undefined_at(area, at, batch->element)) {
            note_undefined_load(batch, area, lane, at);
            if (!area->undefined)
                report_undefined_bytes(engine, &batch->crew, lane, memory, at,
                                       "is updated by this atomic");
        }
        watch_write(batch, area, &visit);
        update(batch, memory, lane);
        if (batch->has_undefined_values)
            store_undefined(batch, area, visit.lanes);
    }
}

void run_atomic(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Atomic *atomic = &stmt->atomic;
    Gang *gang = &squad->gang;
    Batch batch = {engine, squad, stmt, .type = atomic->value->type, .width = 1};
    open_batch(&batch, &atomic->address, USE_ATOMIC);
    batch.values[0] = gang_evaluate(gang, atomic->value, false);
    batch.has_undefined_values = batch.values[0]->has_undefined;
    open_results(&batch);
    serve_all(&batch, serve_atomic);
    if (batch.sight.is_contended)
        engine->contended |= atomic->address.buffers;
    if (atomic->result == NO_VARIABLE)
        return;
    if (program_slot(gang->program, atomic->result)->steers) {
        engine->steering_atomics |= atomic->address.buffers;
        engine->steering_span = stmt->span;
    }
    assign_result(&batch, atomic->result, batch.results[0]);
}

void run_require(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Require *require = &stmt->require;
    Active failed;
    Mask undefined;
    bool has_failed = gang_find_failures(&squad->gang, require, &failed, &undefined);
    if (mask_any(&undefined))
        report_undefined(engine, &undefined, require->condition,
                         require->check == CHECK_ASSERT ? "reaches an assert"
                                                        : "is used in an address");
    Finding *finding = has_failed ? lane_violation(engine, failed.first, mask_count(&failed.mask),
                                                   require->check, require->subject, stmt->span)
                                  : NULL;
    if (finding)
        gang_describe_failure(&squad->gang, engine->run->report->arena, require, failed.first,
                              &finding->message, &finding->help);
}
