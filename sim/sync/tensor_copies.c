// Moves a box of a tensor map, one row of its innermost dimension at a time.
#include "sim/sync/copies.h"

enum { CHUNK_BYTES = 16, SWIZZLE_SHIFT = 3 };

// The part of a row that lies inside the tensor.
typedef struct BoxRow {
    int64_t packed; // where it starts in the box
    Range bytes;    // counted from the tensor's first element
} BoxRow;

void box_resolve(Engine *engine, const TensorBox *box, uint32_t lane, BoxShape *shape) {
    ResidentTeam *team = engine->now.team;
    *shape = (BoxShape){box->dimensions, box->swizzle, .strides = {type_size(box->type)}};
    for (unsigned at = 0; at < box->dimensions; at++) {
        Value coordinate = lane_argument(team, box->coordinates[at], lane);
        shape->sizes[at] = (int64_t)lane_argument(team, box->sizes[at], lane).bits;
        // Wherever a box lies, its bytes count. One that lies nowhere is put outside the tensor.
        shape->coordinates[at] = check_number(engine, box->coordinates[at], coordinate, lane)
                                     ? (int64_t)coordinate.bits
                                     : shape->sizes[at];
        shape->box[at] = (int64_t)lane_argument(team, box->box[at], lane).bits;
        if (at)
            shape->strides[at] = (int64_t)lane_argument(team, box->strides[at], lane).bits;
    }
    if (shape->box[0] * shape->strides[0] < shape->swizzle)
        engine_note_dependence(engine, engine->now.instruction->stmt->span,
                               "a row of this box is shorter than its swizzle, and the simulator "
                               "does not know which bytes of shared memory such a copy touches");
}

// The indices of the tensor that the box covers in one dimension.
static Range inside(const BoxShape *shape, unsigned at) {
    int64_t first = shape->coordinates[at];
    return range_overlap((Range){first, first + shape->box[at]}, (Range){0, shape->sizes[at]});
}

static int64_t row_count(const BoxShape *shape) {
    int64_t count = inside(shape, 0).first < inside(shape, 0).end;
    for (unsigned at = 1; at < shape->dimensions; at++) {
        Range indices = inside(shape, at);
        count *= indices.first < indices.end ? indices.end - indices.first : 0;
    }
    return count;
}

static BoxRow row_at(const BoxShape *shape, int64_t number) {
    Range columns = inside(shape, 0);
    int64_t size = shape->strides[0], start = 0, pitch = shape->box[0] * size;
    int64_t packed = (columns.first - shape->coordinates[0]) * size;
    for (unsigned at = 1; at < shape->dimensions; at++) {
        Range indices = inside(shape, at);
        int64_t index = indices.first + number % (indices.end - indices.first);
        number /= indices.end - indices.first;
        start += index * shape->strides[at];
        packed += (index - shape->coordinates[at]) * pitch;
        pitch *= shape->box[at];
    }
    return (BoxRow){packed, {start + columns.first * size, start + columns.end * size}};
}

// Strides are not negative, so the last row lies highest.
CopyEnd box_locate(Engine *engine, const MemoryAccess *access, Value pointer, uint32_t lane,
                   const BoxShape *shape) {
    int64_t rows = row_count(shape);
    if (!rows)
        return (CopyEnd){0};
    AddressOperand operand = {access, row_at(shape, rows - 1).bytes.end};
    return (CopyEnd){check_address(engine, &operand, pointer, lane), (int64_t)pointer.bits};
}

// Within each span of `swizzle` bytes, a chunk's number is XORed with the number of its 128-byte
// line in shared memory. Doing that twice undoes it.
static void swizzle(const ResolvedCopy *copy, CopyEnd shared, uint8_t *bytes) {
    uint64_t start = shared.allocation->base + (uint64_t)shared.offset;
    uint64_t mask = copy->shape.swizzle ? copy->shape.swizzle - CHUNK_BYTES : 0;
    for (uint64_t at = 0; mask && at < (uint64_t)copy->bytes; at += CHUNK_BYTES) {
        uint64_t other = at ^ ((start + at) >> SWIZZLE_SHIFT & mask);
        if (other <= at || other >= (uint64_t)copy->bytes)
            continue;
        uint8_t chunk[CHUNK_BYTES];
        memcpy(chunk, bytes + at, CHUNK_BYTES);
        memcpy(bytes + at, bytes + other, CHUNK_BYTES);
        memcpy(bytes + other, chunk, CHUNK_BYTES);
    }
}

static Range shifted(Range range, int64_t by) {
    return (Range){range.first + by, range.end + by};
}

void box_load(Engine *engine, const AsyncWork *work, const ResolvedCopy *copy, uint8_t *bytes,
              uint8_t *undefined) {
    memset(bytes, 0, (size_t)copy->bytes);
    memset(undefined, 0, (size_t)copy->bytes);
    bool has_undefined = false;
    for (int64_t i = 0, rows = copy->source.allocation ? row_count(&copy->shape) : 0; i < rows;
         i++) {
        BoxRow row = row_at(&copy->shape, i);
        has_undefined |= async_read(engine, work, copy->source.allocation,
                                    shifted(row.bytes, copy->source.offset), bytes + row.packed,
                                    undefined + row.packed);
    }
    swizzle(copy, copy->destination, bytes);
    if (has_undefined)
        swizzle(copy, copy->destination, undefined);
    async_write(engine, work, copy->destination.allocation,
                shifted((Range){0, copy->bytes}, copy->destination.offset), bytes,
                has_undefined ? undefined : NULL);
}

static void note_ragged_store(const Engine *engine, const AsyncWork *work, const BoxShape *shape) {
    if (row_count(shape) && inside(shape, 0).end * shape->strides[0] % CHUNK_BYTES &&
        inside(shape, 0).end == shape->sizes[0])
        report_note(engine->run->report,
                    "a row of %s ends inside a piece of 16 bytes; an H100's tensor store writes "
                    "the rest of that piece too, though the simulator does not",
                    work->stmt->copy.box->name);
}

void box_store(Engine *engine, const AsyncWork *work, const ResolvedCopy *copy, uint8_t *bytes,
               uint8_t *undefined) {
    bool has_undefined =
        async_read(engine, work, copy->source.allocation,
                   shifted((Range){0, copy->bytes}, copy->source.offset), bytes, undefined);
    note_ragged_store(engine, work, &copy->shape);
    swizzle(copy, copy->source, bytes);
    if (has_undefined)
        swizzle(copy, copy->source, undefined);
    for (int64_t i = 0, rows = copy->destination.allocation ? row_count(&copy->shape) : 0; i < rows;
         i++) {
        BoxRow row = row_at(&copy->shape, i);
        async_write(engine, work, copy->destination.allocation,
                    shifted(row.bytes, copy->destination.offset), bytes + row.packed,
                    has_undefined ? undefined + row.packed : NULL);
    }
}
