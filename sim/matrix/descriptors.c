// Reads a factor of wgmma from shared memory, as its matrix descriptor lays it out.
//
// The unit is a piece of 16 bytes. Pieces run along k, or in a transposed factor along m or n. With
// a swizzle, a piece's place in its row is XORed with the address's count of 128-byte lines.
#include "sim/matrix/matrix.h"

enum { PIECE_BYTES = 16, ROWS_IN_TILE = 8, K_BYTES = 32 };

typedef struct Descriptor {
    uint32_t start, leading, stride, base_offset;
    uint32_t row_bytes; // the swizzle's width, or one piece
} Descriptor;

static Descriptor decode(uint64_t bits) {
    static const uint32_t widths[] = {PIECE_BYTES, 128, 64, 32};
    const uint32_t field = 0x3fff;
    return (Descriptor){(uint32_t)(bits & field) << 4, (uint32_t)(bits >> 16 & field) << 4,
                        (uint32_t)(bits >> 32 & field) << 4, bits >> 49 & 7, widths[bits >> 62]};
}

// The address of the piece that starts `byte` bytes into a row.
static uint32_t piece_address(const Descriptor *layout, bool is_transposed, uint32_t row,
                              uint32_t byte) {
    bool is_swapped = is_transposed && layout->row_bytes == PIECE_BYTES;
    uint32_t down = is_swapped ? layout->leading : layout->stride,
             across = is_swapped ? layout->stride : layout->leading;
    uint32_t address = layout->start + row / ROWS_IN_TILE * down +
                       row % ROWS_IN_TILE * layout->row_bytes + byte / layout->row_bytes * across +
                       byte % layout->row_bytes;
    return address ^ ((address >> 7) - layout->base_offset) * PIECE_BYTES % layout->row_bytes;
}

// All threads of the warpgroup must bring the same.
static Value common_value(Engine *engine, ResidentTeam *team, const Expr *expr, uint32_t lane) {
    Active group = {mask_of(lane, lane + WARP_GROUP_THREADS), lane, lane + WARP_GROUP_THREADS};
    const Column *column = frame_evaluate(&team->simt.frame, &group, expr, true);
    Mask alike = column_alike(column, &group);
    if (!mask_within(&group.mask, &alike))
        report_misuse(engine, lane,
                      "the threads of the warpgroup pass different matrix descriptors");
    return column_get(column, expr->type, lane);
}

SharedTile shared_tile_find(Engine *engine, ResidentTeam *team, const Stmt *stmt, MatrixRole role,
                            uint32_t lane) {
    const SharedFactor *factor = &stmt->product->shared[role];
    if (!factor->descriptor)
        return (SharedTile){0};
    Value descriptor = common_value(engine, team, factor->descriptor, lane);
    descriptor.ideal = descriptor.bits;
    descriptor.is_lost = false;
    if (!check_number(engine, factor->descriptor, descriptor, lane))
        return (SharedTile){0};
    const MemoryAccess *access =
        &stmt->effects->accesses.items[role == MATRIX_B ? stmt->effects->accesses.count - 1 : 0];
    AddressOperand operand = {access,
                              (int64_t)common_value(engine, team, factor->bytes, lane).bits};
    Value start = common_value(engine, team, factor->start.pointer, lane);
    Descriptor layout = decode(descriptor.bits);
    return (SharedTile){check_address(engine, &operand, start, lane), descriptor.bits,
                        (int64_t)start.bits - (layout.start & -layout.row_bytes)};
}

static void watch(Engine *engine, const SharedTile *tile, const Accessor *reader, Range bytes) {
    if (tile->allocation->shadow && bytes.first < bytes.end)
        shadow_access(tile->allocation->shadow,
                      &(AccessContext){engine->run, reader, .use = ACCESS_READ},
                      &(LaneAccess){bytes, {0, 1}, .origin = bytes.first});
}

void shared_tile_watch(Engine *engine, const Accessor *reader, MatrixRole role,
                       const SharedTile *tile, Range lines) {
    const MatrixProduct *product = reader->stmt->product;
    bool is_transposed = product->shared[role].is_transposed;
    int64_t size = type_size(matrix_element_type(&product->form, role));
    Range rows = is_transposed ? (Range){0, product->form.k} : lines;
    Range bytes =
        is_transposed ? (Range){lines.first * size, lines.end * size} : (Range){0, K_BYTES};
    Descriptor layout = decode(tile->descriptor);
    Range run = {0};
    for (uint32_t row = (uint32_t)rows.first; row < rows.end; row++)
        for (uint32_t byte = (uint32_t)bytes.first; byte < bytes.end; byte += PIECE_BYTES) {
            int64_t offset = tile->origin + piece_address(&layout, is_transposed, row, byte);
            if (offset != run.end) {
                watch(engine, tile, reader, run);
                run.first = offset;
            }
            run.end = offset + PIECE_BYTES;
        }
    watch(engine, tile, reader, run);
}

void shared_tile_read(Engine *engine, const Stmt *stmt, MatrixRole role, const SharedTile *tile,
                      Factor *factor) {
    const MatrixForm *form = &stmt->product->form;
    const Allocation *allocation = tile->allocation;
    bool is_transposed = stmt->product->shared[role].is_transposed;
    unsigned size = type_size(matrix_element_type(form, role)),
             lines = role == MATRIX_A ? form->m : form->n;
    // How far apart the factor's elements lie from one line to the next, and along k.
    unsigned line_step = role == MATRIX_A ? form->k : 1, k_step = role == MATRIX_A ? 1 : form->n;
    unsigned rows = is_transposed ? form->k : lines,
             row_bytes = is_transposed ? lines * size : K_BYTES;
    Descriptor layout = decode(tile->descriptor);
    memset(factor->is_undefined, 0, lines);
    for (unsigned row = 0; row < rows; row++)
        for (unsigned byte = 0; byte < row_bytes; byte += PIECE_BYTES) {
            int64_t offset = tile->origin + piece_address(&layout, is_transposed, row, byte);
            assert(offset >= 0 && offset + PIECE_BYTES <= allocation->memory->size);
            Range piece = {offset, offset + PIECE_BYTES};
            bool is_whole = allocation_find_undefined(allocation, piece) == piece.end;
            for (unsigned at = 0, along = byte / size; at < PIECE_BYTES; at += size, along++) {
                unsigned line = is_transposed ? along : row, k = is_transposed ? row : along;
                const uint8_t *bytes = allocation->memory->bytes + offset + at;
                factor->elements[line * line_step + k * k_step] =
                    (uint32_t)(size == 2   ? number_load(TYPE_U16, bytes, 0)
                               : size == 1 ? *bytes
                                           : number_load(TYPE_U32, bytes, 0));
                Range own = {offset + at, offset + at + size};
                if (!is_whole && allocation_find_undefined(allocation, own) < own.end) {
                    factor->is_undefined[line] = true;
                    engine->memory.undefined_loads[stmt->id] =
                        (UndefinedLoad){stmt, allocation->memory, offset + at};
                }
            }
        }
}
