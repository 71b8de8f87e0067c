// What a sweep reads: the initial contents of buffers, and the arrays of its own code.
#include <inttypes.h>

#include "sim/sweep/state.h"

// NULL unless the pointer is into a global buffer with bytes to read.
static const Memory *readable_memory(const Sweep *sweep, const Value *pointer) {
    if (pointer->rank < 0 || pointer->rank >= sweep->run->ranks)
        return NULL;
    const Memory *memory = run_memory(sweep->run, pointer->buffer, (uint32_t)pointer->rank);
    return memory->initial ? memory : NULL;
}

static bool load_all(Sweep *sweep, const Access *access, const Column *pointer, unsigned part,
                     uint64_t *out) {
    const Active *active = &sweep->simt->active;
    const Memory *memory = readable_memory(sweep, &pointer->uniform);
    unsigned size = type_size(access->type), whole = size * access->width;
    if (!memory || memory->size < whole || pointer->has_boxed || pointer->has_undefined ||
        !memory->is_filled)
        return false;
    const uint64_t *offsets = machine_spread(&sweep->machine, pointer, active);
    mask_each_range (lanes, &active->mask) {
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
    sweep_set_fault(sweep, check, stmt->span, lane,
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

void sweep_load(Sweep *sweep, const Stmt *stmt) {
    const Access *access = &stmt->access;
    SimtGroup *simt = sweep->simt;
    const Column *pointer = simt_evaluate(simt, access->address.pointer, true);
    for (unsigned part = 0; part < access->width; part++) {
        Column *result = machine_temporary(&sweep->machine);
        uint64_t *out = column_open(result, &sweep->machine.pool);
        if (!load_all(sweep, access, pointer, part, out))
            mask_each (lane, &simt->active.mask)
                out[lane] =
                    load_one(sweep, stmt, column_get(pointer, TYPE_POINTER, lane), part, lane);
        simt_assign(simt, access->results[part], result);
    }
}

// Only a function's own arrays can be stored to.
void sweep_store(Sweep *sweep, const Stmt *stmt) {
    const Access *access = &stmt->access;
    SimtGroup *simt = sweep->simt;
    const Column *pointers = simt_evaluate(simt, access->address.pointer, true);
    for (unsigned part = 0; part < access->width; part++) {
        const Column *values = simt_evaluate(simt, access->values[part], false);
        mask_each (lane, &simt->active.mask) {
            Value pointer = column_get(pointers, TYPE_POINTER, lane);
            uint64_t *local = local_element(sweep, &pointer, access->type, part);
            if (local)
                local[lane] = column_bits(values, lane);
            else
                fail_access(sweep, CHECK_BOUNDS, stmt, lane, pointer, "cannot be written here");
        }
    }
}
