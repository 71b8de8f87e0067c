#include "sim/sweep.h"

#include <inttypes.h>

#include "sim/flow/gang.h"
#include "sim/sweep/interval.h"

enum { SWEEP_LANES = 512 };
static const uint64_t STEP_LIMIT = 1ULL << 34; // for one batch of elements

struct Sweep {
    const SimRun *run;
    const Code *code;
    VariableId extra;
    Machine machine;
    Gang gang;
    Estimator estimator;
    Column **locals; // by buffer: a column for each element of an array that the code declares
    int64_t first;   // the element of lane 0
    bool has_stopped;
    CodeFault fault;
};

static void set_fault(Sweep *sweep, Check check, Span span, uint32_t lane, const char *message) {
    sweep->fault = (CodeFault){check, span, message, sweep->first + lane};
}

static void on_fault(void *context, const Expr *expr, const Value operands[], uint32_t lane,
                     uint32_t count) {
    (void)count;
    Sweep *sweep = context;
    if (!sweep->fault.message)
        set_fault(sweep, CHECK_OVERFLOW, expr->span, lane,
                  op_describe_fault(sweep->machine.pool.arena, expr, operands));
}

Sweep *sweep_new(const SimRun *run, const Code *code, VariableId extra, uint32_t rank,
                 uint32_t launch) {
    Arena *arena = arena_new();
    Sweep *sweep = arena_make(arena, Sweep);
    *sweep = (Sweep){run, code, extra,
                     .machine = {.pool = {arena, SWEEP_LANES, 0},
                                 .point = run->point,
                                 .on_fault = on_fault,
                                 .context = sweep}};
    Program *program =
        program_compile(arena, run->spec, &code->setup, code->value, run->spec->element);
    if (program_slot(program, extra))
        program_slot(program, extra)->last = UINT32_MAX;
    else
        sweep->extra = NO_VARIABLE;
    gang_init(&sweep->gang, &sweep->machine, program);
    column_set_bits(&sweep->gang.frame.indices[INDEX_RANK], rank);
    column_set_bits(&sweep->gang.frame.indices[INDEX_LAUNCH], launch);
    sweep->estimator =
        (Estimator){program, &sweep->gang.frame, arena_array(arena, Interval, program->slot_count)};
    return sweep;
}

void sweep_free(Sweep *sweep) {
    if (sweep)
        arena_free(sweep->machine.pool.arena);
}

const CodeFault *sweep_fault(const Sweep *sweep) {
    return sweep->fault.message ? &sweep->fault : NULL;
}

// NULL unless the pointer is into a global buffer with bytes to read.
static const Memory *readable_memory(const Sweep *sweep, const Value *pointer) {
    if (pointer->rank < 0 || pointer->rank >= sweep->run->ranks)
        return NULL;
    const Memory *memory = run_memory(sweep->run, pointer->buffer, (uint32_t)pointer->rank);
    return memory->initial ? memory : NULL;
}

static bool load_all(Sweep *sweep, const Access *access, const Column *pointer, unsigned part,
                     uint64_t *out) {
    const Active *active = &sweep->gang.active;
    const Memory *memory = readable_memory(sweep, &pointer->common);
    unsigned size = type_size(access->type), whole = size * access->width;
    if (!memory || memory->size < whole || pointer->has_odd || pointer->has_undefined ||
        !memory->is_filled)
        return false;
    const uint64_t *offsets = machine_spread(&sweep->machine, pointer, active);
    mask_each_stretch (lanes, &active->mask) {
        size_t count = lanes.end - lanes.first;
        const uint8_t *bytes = memory->initial + (size_t)part * size;
        Fit fit = lanes_fit(offsets + lanes.first, count,
                            (Limits){(uint64_t)memory->size - whole, 0, size, size});
        if (fit == FIT_NONE)
            return false;
        if (fit == FIT_IN_A_ROW)
            lanes_load(out + lanes.first, bytes + offsets[lanes.first], count, access->type);
        else
            lanes_gather(out + lanes.first, bytes, offsets + lanes.first, count, access->type);
    }
    return true;
}

static void fail_access(Sweep *sweep, Check check, const Stmt *stmt, uint32_t lane, Value pointer,
                        const char *why) {
    if (sweep->fault.message)
        return;
    const Buffer *buffer = &sweep->run->spec->buffers.items[pointer.buffer];
    set_fault(sweep, check, stmt->span, lane,
              arena_format(sweep->machine.pool.arena, "%s[%" PRId64 "] %s", buffer->name,
                           (int64_t)pointer.bits / type_size(buffer->type), why));
}

// The lanes of one element of a local array, or NULL if the pointer leaves it.
static uint64_t *local_element(Sweep *sweep, const Value *pointer, Type type, unsigned part) {
    const SimRun *run = sweep->run;
    const Buffer *buffer = &run->spec->buffers.items[pointer->buffer];
    uint64_t count = (uint64_t)point_integer(run->point, buffer->count);
    uint64_t element = pointer->bits / type_size(type) + part;
    if (buffer->space != SPACE_LOCAL || type_size(buffer->type) != type_size(type) ||
        element >= count)
        return NULL;
    LanePool *pool = &sweep->machine.pool;
    if (!sweep->locals)
        sweep->locals = arena_array(pool->arena, Column *, run->spec->buffers.count);
    Column **array = &sweep->locals[pointer->buffer];
    if (!*array)
        *array = arena_array(pool->arena, Column, count);
    return column_open(&(*array)[element], pool);
}

static uint64_t load_one(Sweep *sweep, const Stmt *stmt, Value pointer, unsigned part,
                         uint32_t lane) {
    const Access *access = &stmt->access;
    const uint64_t *local = local_element(sweep, &pointer, access->type, part);
    if (local)
        return number_bitcast(access->type, local[lane]);
    const Memory *memory = readable_memory(sweep, &pointer);
    int64_t offset = (int64_t)pointer.bits, size = type_size(access->type);
    if (value_is_wrapped(TYPE_POINTER, pointer))
        fail_access(sweep, CHECK_OVERFLOW, stmt, lane, pointer, "is read with a wrapped index");
    if (!memory || offset < 0 || offset > memory->size - size * access->width) {
        fail_access(sweep, CHECK_BOUNDS, stmt, lane, pointer, "is read, but lies out of bounds");
        return 0;
    }
    if (offset % size)
        fail_access(sweep, CHECK_ALIGNMENT, stmt, lane, pointer, "is read at a misaligned address");
    if (!memory->is_filled)
        fail_access(sweep, CHECK_UNINITIALIZED, stmt, lane, pointer,
                    "is read, but the buffer has no `init`");
    return number_load(access->type, memory->initial + offset, part);
}

static void load(Sweep *sweep, const Stmt *stmt) {
    const Access *access = &stmt->access;
    Gang *gang = &sweep->gang;
    const Column *pointer = gang_evaluate(gang, access->address.pointer, true);
    for (unsigned part = 0; part < access->width; part++) {
        Column *result = machine_temporary(&sweep->machine);
        uint64_t *out = column_open(result, &sweep->machine.pool);
        if (!load_all(sweep, access, pointer, part, out))
            mask_each (lane, &gang->active.mask)
                out[lane] =
                    load_one(sweep, stmt, column_get(pointer, TYPE_POINTER, lane), part, lane);
        gang_assign(gang, access->results[part], result);
    }
}

// Only a function's own arrays can be stored to.
static void store(Sweep *sweep, const Stmt *stmt) {
    const Access *access = &stmt->access;
    Gang *gang = &sweep->gang;
    const Column *pointers = gang_evaluate(gang, access->address.pointer, true);
    for (unsigned part = 0; part < access->width; part++) {
        const Column *values = gang_evaluate(gang, access->values[part], false);
        mask_each (lane, &gang->active.mask) {
            Value pointer = column_get(pointers, TYPE_POINTER, lane);
            uint64_t *local = local_element(sweep, &pointer, access->type, part);
            if (local)
                local[lane] = column_bits(values, lane);
            else
                fail_access(sweep, CHECK_BOUNDS, stmt, lane, pointer, "cannot be written here");
        }
    }
}

static void require(Sweep *sweep, const Stmt *stmt) {
    Gang *gang = &sweep->gang;
    Active failed;
    const char *message, *help;
    if (sweep->fault.message || !gang_find_failures(gang, &stmt->require, &failed, NULL))
        return;
    gang_describe_failure(gang, sweep->machine.pool.arena, &stmt->require, failed.first, &message,
                          &help);
    set_fault(sweep, stmt->require.check, stmt->span, failed.first, message);
}

static void watch_loop(Sweep *sweep, const Stmt *loop) {
    Gang *gang = &sweep->gang;
    bool is_endless = gang_repeats(gang) && !sweep->locals;
    bool is_cancelled = control_should_stop(&sweep->run->options.control);
    sweep->has_stopped = is_endless || is_cancelled || sweep->machine.steps > STEP_LIMIT;
    if (sweep->has_stopped && !is_cancelled && !sweep->fault.message)
        set_fault(sweep, CHECK_DEADLOCK, loop->span, gang->active.first,
                  is_endless ? "this loop never ends: its variables repeat"
                             : "this loop has not ended within the step limit");
}

static void finish_lanes(Sweep *sweep, uint8_t *values, int64_t *extras) {
    Gang *gang = &sweep->gang;
    const Expr *value = sweep->code->value;
    const Column *result = gang_evaluate(gang, value, false);
    const uint64_t *bits = machine_spread(&sweep->machine, result, &gang->active);
    size_t size = type_size(value->type);
    mask_each_stretch (lanes, &gang->active.mask)
        lanes_pack(values + lanes.first * size, bits + lanes.first, lanes.end - lanes.first,
                   (unsigned)size, size);
    if (extras && sweep->extra != NO_VARIABLE)
        mask_each (lane, &gang->active.mask)
            extras[lane] = (int64_t)column_bits(frame_variable(&gang->frame, sweep->extra), lane);
    if (result->has_undefined && !sweep->fault.message) {
        Mask undefined = column_undefined(result, &gang->active.mask);
        if (mask_any(&undefined))
            set_fault(sweep, CHECK_UNINITIALIZED, value->span, mask_first(&undefined),
                      "this value comes from a variable that was never assigned");
    }
    gang_retire(gang);
}

static void run_effect(Sweep *sweep, const Stmt *stmt) {
    if (stmt->kind == STMT_LOAD)
        load(sweep, stmt);
    else if (stmt->kind == STMT_STORE)
        store(sweep, stmt);
    else if (stmt->kind == STMT_REQUIRE)
        require(sweep, stmt);
    gang_proceed(&sweep->gang);
}

static void run_batch(Sweep *sweep, uint32_t count, uint8_t *values, int64_t *extras) {
    Gang *gang = &sweep->gang;
    uint64_t *elements =
        column_open(frame_variable(&gang->frame, sweep->run->spec->element), &sweep->machine.pool);
    lanes_count(elements, (uint64_t)sweep->first, count);
    sweep->machine.steps = 0;
    gang_start(gang, count, count);
    for (const Instruction *next; !sweep->has_stopped && (next = gang_advance(gang));) {
        if (next->action == ACTION_EFFECT)
            run_effect(sweep, next->stmt);
        else if (next->action == ACTION_EXIT)
            finish_lanes(sweep, values, extras);
        else if (next->action == ACTION_TURN)
            watch_loop(sweep, next->stmt);
    }
    if (sweep->has_stopped)
        memset(values, 0, (size_t)count * type_size(sweep->code->value->type));
}

void sweep_run(Sweep *sweep, int64_t first, int64_t count, void *values, int64_t *extras) {
    int64_t size = type_size(sweep->code->value->type);
    if (extras)
        memset(extras, 0, (size_t)count * sizeof *extras);
    for (int64_t done = 0; done < count; done += SWEEP_LANES) {
        sweep->first = first + done;
        run_batch(sweep, count - done < SWEEP_LANES ? (uint32_t)(count - done) : SWEEP_LANES,
                  (uint8_t *)values + done * size, extras ? extras + done : NULL);
    }
}

static void add_range(Arena *arena, RangeList *list, Range range) {
    if (list->count && list->items[list->count - 1].end == range.first)
        list->items[list->count - 1].end = range.end;
    else
        array_push(arena, list, range);
}

static void find_where(Sweep *sweep, Arena *arena, Range elements, RangeList *found) {
    int64_t count = elements.end - elements.first;
    Share share = count > 0 ? estimate_condition(&sweep->estimator, elements) : SHARE_NONE;
    if (share == SHARE_ALL)
        add_range(arena, found, elements);
    if (share != SHARE_SOME || control_should_stop(&sweep->run->options.control))
        return;
    if (count > SWEEP_LANES) {
        find_where(sweep, arena, (Range){elements.first, elements.first + count / 2}, found);
        find_where(sweep, arena, (Range){elements.first + count / 2, elements.end}, found);
        return;
    }
    uint8_t holds[SWEEP_LANES] = {0};
    sweep_run(sweep, elements.first, count, holds, NULL);
    for (int64_t i = 0; i < count; i++)
        if (holds[i])
            add_range(arena, found, (Range){elements.first + i, elements.first + i + 1});
}

RangeList sweep_where(Sweep *sweep, Arena *arena, Range elements) {
    RangeList found = {0};
    find_where(sweep, arena, elements, &found);
    return found;
}
