// mma.sync, and what all tensor-core instructions share.
#include "model/front/ptx/instructions/matrices.h"

#include <stdlib.h>
#include <string.h>

static Type matrix_type(const char *name) {
    static const struct {
        const char *name;
        Type type;
    } TYPES[] = {{".f16", TYPE_F16},  {".bf16", TYPE_BF16}, {".f32", TYPE_F32},
                 {".tf32", TYPE_F32}, {".e4m3", TYPE_E4M3}, {".e5m2", TYPE_E5M2},
                 {".s8", TYPE_I8},    {".u8", TYPE_U8},     {".s32", TYPE_I32},
                 {".b16", TYPE_U16}};
    for (size_t at = 0; at < COUNT_OF(TYPES); at++)
        if (strcmp(TYPES[at].name, name) == 0)
            return TYPES[at].type;
    return TYPE_VOID;
}

// Reads the 16 of "m16", and moves past it. 0 if the text has another letter or a wild number.
static unsigned extent_after(char letter, const char **text) {
    enum { LARGEST = 256 };
    if (**text != letter)
        return 0;
    unsigned long extent = strtoul(*text + 1, (char **)text, 10);
    return extent <= LARGEST ? (unsigned)extent : 0;
}

MatrixQualifiers ptx_take_matrix_qualifiers(Translator *t) {
    MatrixQualifiers found = {0};
    if (!ptx_take(t, ".sync") || !ptx_take(t, ".aligned"))
        ptx_refuse(t, NULL);
    for (unsigned at = 0; at < t->at->qualifier_count; at++) {
        const char *name = t->at->qualifiers[at], *rest = name + 1;
        if (matrix_type(name) && found.type_count < MOST_MATRIX_TYPES && ptx_take(t, name)) {
            found.tf32_places |= (unsigned)(strcmp(name, ".tf32") == 0) << found.type_count;
            found.types[found.type_count++] = matrix_type(name);
        } else if (!found.m && (found.m = extent_after('m', &rest))) {
            found.n = extent_after('n', &rest);
            found.k = extent_after('k', &rest);
            if (!*rest)
                ptx_take(t, name);
        }
    }
    return found;
}

MatrixForm ptx_take_matrix_form(Translator *t, const MatrixQualifiers *given, bool is_wgmma) {
    return (MatrixForm){is_wgmma,
                        (uint16_t)given->m,
                        (uint16_t)given->n,
                        (uint16_t)given->k,
                        .a = given->types[1],
                        .b = given->types[2],
                        .accumulator = given->types[0],
                        .saturates = ptx_take(t, ".satfinite")};
}

bool ptx_are_matrix_types(const MatrixForm *form) {
    if (form->accumulator == TYPE_I32)
        return type_is_integer(form->a) && type_is_integer(form->b) && type_size(form->a) == 1 &&
               type_size(form->b) == 1;
    if (form->saturates || !type_is_float(form->a) || !type_is_float(form->b) ||
        (form->a != form->b && type_size(form->a) + type_size(form->b) != 2))
        return false;
    return form->accumulator == TYPE_F32 ||
           (form->accumulator == TYPE_F16 && form->a != TYPE_BF16 && form->a != TYPE_F32);
}

ExprList ptx_read_fragment(Translator *t, size_t index, Type element, unsigned count) {
    const Operand *items = ptx_items(t, ptx_operand(t, index), OPERAND_VECTOR, count);
    ExprList values = {0};
    for (unsigned at = 0; at < count && !t->is_refused; at++)
        array_push(t->builder->arena, &values,
                   ptx_read(t, &items[at], matrix_register_type(element)));
    return values;
}

void ptx_write_fragment(Translator *t, size_t index, const ExprList *values) {
    const Operand *items =
        ptx_items(t, ptx_operand(t, index), OPERAND_VECTOR, (unsigned)values->count);
    for (size_t at = 0; at < values->count && !t->is_refused; at++)
        ptx_write(t, &items[at], values->items[at]);
}

void ptx_multiply_matrices(Translator *t, MatrixProduct product, ExprList *d) {
    Arena *arena = t->builder->arena;
    // Later steps replace operands in place, and two products may have been given one list.
    product.a.items = arena_copy(arena, product.a.items, product.a.capacity, sizeof(Expr *));
    product.b.items = arena_copy(arena, product.b.items, product.b.capacity, sizeof(Expr *));
    for (size_t at = 0; at < product.c.count; at++) {
        array_push(arena, &product.d,
                   ptx_temporary(t, matrix_register_type(product.form.accumulator)));
        array_push(arena, d, build_read(t->builder, product.d.items[at], t->span));
    }
    build_stmt(t->builder, STMT_MATRIX, t->span)->product =
        arena_copy(arena, &product, 1, sizeof product);
}

void ptx_mma(Translator *t) {
    MatrixQualifiers given = ptx_take_matrix_qualifiers(t);
    MatrixForm form = ptx_take_matrix_form(t, &given, false);
    unsigned k_bytes = form.k * type_size(form.a);
    bool is_shape = form.n == 8 &&
                    (form.m == 16 ? k_bytes == 16 || k_bytes == 32
                                  : form.m == 8 && k_bytes == 16 && form.accumulator == TYPE_I32);
    // The 16 products of this form are added in a way that has not been measured.
    bool is_short_fp8 = type_is_float(form.a) && type_size(form.a) == 1 && k_bytes == 16;
    if (!is_shape || is_short_fp8 || given.types[3] != form.accumulator ||
        !ptx_are_matrix_types(&form) || !ptx_take(t, ".row") || !ptx_take(t, ".col")) {
        ptx_refuse(t, NULL);
        return;
    }
    MatrixProduct product = {.form = form};
    ExprList *fragments[] = {&product.a, &product.b, &product.c}, d = {0};
    for (MatrixRole role = MATRIX_A; role <= MATRIX_C; role++)
        *fragments[role] = ptx_read_fragment(t, 1 + role, matrix_element_type(&form, role),
                                             matrix_fragment_registers(&form, role));
    ptx_multiply_matrices(t, product, &d);
    ptx_write_fragment(t, 0, &d);
}
