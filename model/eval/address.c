#include "model/eval/address.h"

enum {
    // How far apart global buffers lie, and local ones, in bits. The local ones must all fit in 32.
    GLOBAL_SPACING = 40,
    LOCAL_SPACING = 21,
    LOCAL_SLOTS = (1 << (32 - LOCAL_SPACING)) - 1,
    // Shared buffers lie close together, since a matrix descriptor holds only 18 bits of an
    // address. Each starts a new stretch, which is as long as the widest swizzle's period.
    SHARED_STRETCH = 1024,
};

static int64_t shared_size(const Point *point, const Buffer *buffer) {
    Wide size = (Wide)point_integer(point, buffer->count) * type_size(buffer->type);
    return size < 0 ? 0 : size > SHARED_ADDRESS_LIMIT ? SHARED_ADDRESS_LIMIT : (int64_t)size;
}

// A spec with several instances of a kernel may run out of room, and then starts again.
const uint32_t *address_lay_out_shared(Arena *arena, const Point *point) {
    uint32_t *starts = arena_array(arena, uint32_t, point->spec->buffers.count);
    int64_t end = 0;
    for (BufferId id = 0; id < point->spec->buffers.count; id++) {
        const Buffer *buffer = &point->spec->buffers.items[id];
        if (buffer->space != SPACE_SHARED)
            continue;
        int64_t size = point->bases[id] + shared_size(point, buffer);
        int64_t align = buffer->align > SHARED_STRETCH ? buffer->align : SHARED_STRETCH;
        int64_t start = (end / align + 1) * align;
        start = start + size > SHARED_ADDRESS_LIMIT ? align : start;
        end = start + size;
        starts[id] = (uint32_t)start + point->bases[id];
    }
    return starts;
}

uint64_t address_of_buffer(const Point *point, BufferId buffer, int64_t rank) {
    const Buffer *object = &point->spec->buffers.items[buffer];
    if (object->is_null)
        return 0;
    switch (object->space) {
    case SPACE_GLOBAL:
        return (1 + buffer + (uint64_t)rank * point->spec->buffers.count) << GLOBAL_SPACING |
               point->bases[buffer];
    case SPACE_SHARED:
        return SHARED_WINDOW + point->shared_starts[buffer] +
               (rank < 0 ? -(uint64_t)rank << CLUSTER_SHIFT : 0);
    case SPACE_LOCAL:
        return LOCAL_WINDOW | (uint64_t)(1 + buffer % LOCAL_SLOTS) << LOCAL_SPACING |
               point->bases[buffer];
    }
    __builtin_unreachable();
}

Value address_of_pointer(const Point *point, Value pointer) {
    uint64_t start = address_of_buffer(point, pointer.buffer, pointer.rank);
    return (Value){.bits = start + pointer.bits,
                   .ideal = pointer.is_lost ? 0 : start + pointer.ideal,
                   .is_lost = pointer.is_lost,
                   .is_undefined = pointer.is_undefined};
}

// The rank on which the buffer lies nearest to the address.
static int64_t nearest_rank(const Spec *spec, const Buffer *buffer, uint64_t address,
                            int64_t own_rank) {
    uint64_t slot = (address + (UINT64_C(1) << (GLOBAL_SPACING - 1))) >> GLOBAL_SPACING;
    uint8_t block = (uint8_t)((address + (UINT64_C(1) << (CLUSTER_SHIFT - 1))) >> CLUSTER_SHIFT);
    if (buffer->space == SPACE_GLOBAL && slot && !buffer->is_null)
        return (int64_t)((slot - 1) / spec->buffers.count);
    return buffer->space == SPACE_SHARED && block ? -(int64_t)block : own_rank;
}

// An address outside every target belongs to the nearest, which a report then names.
Value address_to_pointer(const Point *point, const Expr *expr, Value address, int64_t own_rank) {
    Value pointer = address;
    uint64_t least = UINT64_MAX, start = 0;
    array_each (id, expr->targets) {
        const Buffer *buffer = &point->spec->buffers.items[*id];
        int64_t rank = nearest_rank(point->spec, buffer, address.bits, own_rank);
        uint64_t first = address_of_buffer(point, *id, rank);
        uint64_t end =
            first + (buffer->space == SPACE_SHARED ? (uint64_t)shared_size(point, buffer) : 0);
        uint64_t distance = address.bits < first ? first - address.bits
                            : address.bits < end ? 0
                                                 : address.bits - end + 1;
        if (distance <= least) {
            least = distance;
            start = first;
            pointer.buffer = *id;
            pointer.rank = rank;
        }
    }
    pointer.bits -= start;
    pointer.is_lost |= __builtin_sub_overflow(address.ideal, (Wide)start, &pointer.ideal);
    return pointer;
}
