// wmma, as the mma.sync instructions and the accesses that ptxas makes of it.
//
// PTX does not say which thread holds which element, so a fragment is two tiles of mma.sync, side
// by side or one above the other. The shape m8n32 is the transpose of m32n8.
#include <assert.h>

#include "model/front/ptx/instructions/matrices.h"

enum { TILES = 2, HALF_FRAGMENT_REGISTERS = 8 };

typedef struct Tiling {
    MatrixForm tile;
    bool is_tall, is_transposed;
} Tiling;

static Tiling tiling_of(Translator *t, const MatrixQualifiers *given) {
    if (given->m * given->n != 256 || given->m < 8 || given->n < 8 ||
        (given->k != 16 && (given->k != 8 || given->m != 16)))
        ptx_refuse(t, NULL);
    return (Tiling){{.m = 16, .n = 8, .k = (uint16_t)given->k}, given->m != 16, given->m == 8};
}

// Its role in mma.sync.
static MatrixRole role_in(const Tiling *tiling, MatrixRole role) {
    return !tiling->is_transposed || role == MATRIX_C ? role
           : role == MATRIX_A                         ? MATRIX_B
                                                      : MATRIX_A;
}

static unsigned tile_count(const Tiling *tiling, MatrixRole role) {
    return role == MATRIX_C || (role == MATRIX_A) == tiling->is_tall ? TILES : 1;
}

// A factor of halves always has eight registers, and repeats itself to fill them.
static unsigned register_count(const Tiling *tiling, MatrixRole role) {
    if (role != MATRIX_C && matrix_element_type(&tiling->tile, role) == TYPE_F16)
        return HALF_FRAGMENT_REGISTERS;
    return tile_count(tiling, role) * matrix_fragment_registers(&tiling->tile, role);
}

// A matrix in memory.
typedef struct Placed {
    Tiling tiling;
    MatrixRole role;
    Type type;
    bool is_by_rows;             // as mma.sync sees it
    const Expr *origin, *stride; // this thread's first element, and the bytes between lines
} Placed;

static const Expr *displaced(Translator *t, const Placed *placed, const Expr *times,
                             MatrixCell by) {
    const Expr *lines =
        ptx_op_by(t, OP_MULTIPLY, placed->stride, placed->is_by_rows ? by.row : by.column);
    const Expr *step =
        ptx_op_by(t, OP_ADD, lines,
                  (uint64_t)(placed->is_by_rows ? by.column : by.row) * type_size(placed->type));
    return ptx_op(t, OP_ADD, placed->origin, times ? ptx_op(t, OP_MULTIPLY, times, step) : step);
}

static bool place(Translator *t, const MatrixQualifiers *given, MatrixRole role, size_t address,
                  Placed *placed) {
    int layout = PTX_TAKE_ONE(t, ".row", ".col");
    Type type = given->types[0];
    Tiling tiling = tiling_of(t, given);
    tiling.tile.a = tiling.tile.b = tiling.tile.accumulator = type;
    bool fits = role == MATRIX_C ? type == TYPE_F16 || type_size(type) == 4
                                 : (given->k == 8) == (given->tf32_places != 0) &&
                                       (type_size(type) < 4 || given->k == 8);
    if (layout < 0 || given->type_count != 1 || !fits || t->at->operands.count < 2 ||
        t->at->operands.count > 3)
        ptx_refuse(t, NULL);
    const Expr *origin = ptx_keep(t, ptx_access_address(t, address));
    if (t->is_refused)
        return false;

    unsigned line = layout             ? (role == MATRIX_B ? given->k : given->m)
                    : role == MATRIX_A ? given->k
                                       : given->n;
    const Expr *elements = t->at->operands.count == 3
                               ? ptx_cast(t, TYPE_U64, ptx_source(t, 2, TYPE_U32))
                               : ptx_number(t, TYPE_U64, line);
    *placed = (Placed){tiling, role_in(&tiling, role),
                       type,   (layout == 0) != tiling.is_transposed,
                       origin, ptx_keep(t, ptx_op_by(t, OP_MULTIPLY, elements, type_size(type)))};
    unsigned align = line * type_size(type) < 32 ? line * type_size(type) : 32,
             step = align < 16 ? align : 16;
    ptx_require(t, CHECK_ALIGNMENT,
                ptx_op_by(t, OP_EQUAL, ptx_op_by(t, OP_AND, origin, align - 1), 0),
                arena_format(t->builder->arena, "this matrix is not aligned to %u bytes", align));
    ptx_require(t, CHECK_ALIGNMENT,
                ptx_op_by(t, OP_EQUAL, ptx_op_by(t, OP_AND, placed->stride, step - 1), 0),
                arena_format(t->builder->arena,
                             "the stride of this matrix is no multiple of %u bytes", step));
    const Expr *lane = ptx_keep(t, ptx_cast(t, TYPE_U64, ptx_lane(t)));
    placed->origin = displaced(t, placed, ptx_op_by(t, OP_SHIFT_RIGHT, lane, 2),
                               matrix_cell(&tiling.tile, placed->role, 4, 0));
    placed->origin = ptx_keep(t, displaced(t, placed, ptx_op_by(t, OP_AND, lane, 3),
                                           matrix_cell(&tiling.tile, placed->role, 1, 0)));
    return true;
}

static Access element_access(Translator *t, const Placed *placed, unsigned index, unsigned part) {
    const MatrixForm *tile = &placed->tiling.tile;
    unsigned registers = matrix_fragment_registers(tile, placed->role),
             size = type_size(placed->type);
    MatrixCell cell = matrix_cell(tile, placed->role, 0, index % registers * 4 / size + part);
    *(placed->tiling.is_tall ? &cell.row : &cell.column) +=
        index / registers * (placed->tiling.is_tall ? tile->m : tile->n);
    return (Access){{.pointer = ptx_pointer_at(t, displaced(t, placed, NULL, cell))},
                    .type = type_integer(8 * size, false),
                    .width = 1};
}

static void load(Translator *t, const MatrixQualifiers *given, MatrixRole role) {
    Placed placed;
    if (!place(t, given, role, 1, &placed))
        return;
    unsigned distinct = tile_count(&placed.tiling, placed.role) *
                        matrix_fragment_registers(&placed.tiling.tile, placed.role),
             parts = 4 / type_size(placed.type);
    ExprList values = {0};
    for (unsigned at = 0; at < register_count(&placed.tiling, placed.role); at++) {
        const Expr *elements[4];
        assert(at < distinct || values.items);
        for (unsigned part = 0; at < distinct && part < parts; part++) {
            Access access = element_access(t, &placed, at, part);
            access.results[0] = ptx_temporary(t, access.type);
            build_stmt(t->builder, STMT_LOAD, t->span)->access = access;
            elements[part] = build_read(t->builder, access.results[0], t->span);
        }
        array_push(t->builder->arena, &values,
                   at < distinct ? ptx_keep(t, ptx_pack(t, elements, parts))
                                 : values.items[at - distinct]);
    }
    ptx_write_fragment(t, 0, &values);
}

static void store(Translator *t, const MatrixQualifiers *given) {
    Placed placed;
    if (!place(t, given, MATRIX_C, 0, &placed))
        return;
    ExprList values = ptx_read_fragment(t, 1, TYPE_U32, register_count(&placed.tiling, MATRIX_C));
    unsigned size = type_size(placed.type);
    for (unsigned at = 0; at < values.count; at++)
        for (unsigned part = 0; part < 4 / size; part++) {
            Access access = element_access(t, &placed, at, part);
            access.values[0] = ptx_slice(t, values.items[at], 8 * size * part, access.type);
            build_stmt(t->builder, STMT_STORE, t->span)->access = access;
        }
}

static ExprList part_of(const ExprList *list, size_t first, size_t count) {
    return (ExprList){list->items + first, count, count};
}

static void multiply(Translator *t, MatrixQualifiers given) {
    Tiling tiling = tiling_of(t, &given);
    MatrixForm *tile = &tiling.tile;
    bool is_half = given.type_count == 2;
    tile->accumulator = given.types[0];
    tile->a = is_half ? TYPE_F16 : given.types[1 + tiling.is_transposed];
    tile->b = is_half ? TYPE_F16 : given.types[2 - tiling.is_transposed];
    tile->saturates = ptx_take(t, ".satfinite");
    // The loads have already put both factors into one layout.
    bool has_layouts = PTX_TAKE_ONE(t, ".row", ".col") >= 0;
    has_layouts &= PTX_TAKE_ONE(t, ".row", ".col") >= 0;
    if (!has_layouts || given.types[is_half ? 1 : 3] != tile->accumulator ||
        !ptx_are_matrix_types(tile) || (given.k == 8) != (tile->a == TYPE_F32) ||
        (type_is_float(tile->a) && type_size(tile->a) == 1))
        ptx_refuse(t, NULL);
    ExprList fragments[3], d = {0};
    for (MatrixRole role = MATRIX_A; role <= MATRIX_C && !t->is_refused; role++)
        fragments[role] =
            ptx_read_fragment(t, 1 + role_in(&tiling, role), matrix_element_type(tile, role),
                              register_count(&tiling, role));
    // tf32 is added four terms at a time.
    unsigned steps = tile->a == TYPE_F32 ? 2 : 1;
    tile->k = (uint16_t)(tile->k / steps);
    unsigned a = matrix_fragment_registers(tile, MATRIX_A),
             b = matrix_fragment_registers(tile, MATRIX_B),
             c = matrix_fragment_registers(tile, MATRIX_C);
    for (size_t at = 0; at < TILES && !t->is_refused; at++) {
        ExprList sum = part_of(&fragments[MATRIX_C], at * c, c);
        for (size_t step = 0; step < steps; step++) {
            MatrixProduct product = {
                *tile,
                part_of(&fragments[MATRIX_A], ((tiling.is_tall ? at * steps : 0) + step) * a, a),
                part_of(&fragments[MATRIX_B], ((tiling.is_tall ? 0 : at * steps) + step) * b, b),
                .c = sum};
            sum = (ExprList){0};
            ptx_multiply_matrices(t, product, step + 1 < steps ? &sum : &d);
        }
    }
    ptx_write_fragment(t, 0, &d);
}

void ptx_wmma(Translator *t) {
    enum { LOAD, STORE, MULTIPLY };
    int kind = PTX_TAKE_ONE(t, ".load", ".store", ".mma"),
        role = kind == LOAD ? PTX_TAKE_ONE(t, ".a", ".b", ".c") : -1;
    MatrixQualifiers given = ptx_take_matrix_qualifiers(t);
    if (role >= 0)
        load(t, &given, (MatrixRole)role);
    else if (kind == STORE && ptx_take(t, ".d"))
        store(t, &given);
    else if (kind == MULTIPLY && t->at->operands.count == 4)
        multiply(t, given);
    else
        ptx_refuse(t, NULL);
}
