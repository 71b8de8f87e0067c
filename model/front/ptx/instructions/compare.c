// Comparisons and selections.
#include "model/front/ptx/instructions/translator.h"
#include "model/numerics/floats.h"

typedef enum Relation { ON_NUMBERS, ON_UNSIGNED, UNORDERED_TOO, IS_ORDERED } Relation;

typedef struct Comparison {
    Op op;
    Relation relation;
    bool is_negated, flushes;
    int combine; // with the last operand: and, or, xor; or -1
} Comparison;

// A comparison that holds of NaN is the negation of its opposite.
static const struct {
    const char *name;
    Op op;
    Relation relation;
    bool is_negated;
} COMPARISONS[] = {
    {".eq", OP_EQUAL, ON_NUMBERS, false},
    {".ne", OP_NOT_EQUAL, ON_NUMBERS, false},
    {".lt", OP_LESS, ON_NUMBERS, false},
    {".le", OP_LESS_EQUAL, ON_NUMBERS, false},
    {".gt", OP_GREATER, ON_NUMBERS, false},
    {".ge", OP_GREATER_EQUAL, ON_NUMBERS, false},
    {".lo", OP_LESS, ON_UNSIGNED, false},
    {".ls", OP_LESS_EQUAL, ON_UNSIGNED, false},
    {".hi", OP_GREATER, ON_UNSIGNED, false},
    {".hs", OP_GREATER_EQUAL, ON_UNSIGNED, false},
    {".equ", OP_NOT_EQUAL, UNORDERED_TOO, true},
    {".neu", OP_EQUAL, UNORDERED_TOO, true},
    {".ltu", OP_GREATER_EQUAL, UNORDERED_TOO, true},
    {".leu", OP_GREATER, UNORDERED_TOO, true},
    {".gtu", OP_LESS_EQUAL, UNORDERED_TOO, true},
    {".geu", OP_LESS, UNORDERED_TOO, true},
    {".num", OP_EQUAL, IS_ORDERED, false},
    {".nan", OP_EQUAL, IS_ORDERED, true},
};

static Comparison take_comparison(Translator *t, const DataType *type) {
    size_t at = 0;
    while (at < COUNT_OF(COMPARISONS) && !ptx_take(t, COMPARISONS[at].name))
        at++;
    bool is_known = at < COUNT_OF(COMPARISONS), is_float = type_is_float(type->element);
    at = is_known ? at : 0;
    Comparison how = {COMPARISONS[at].op, COMPARISONS[at].relation, COMPARISONS[at].is_negated,
                      is_float && ptx_take(t, ".ftz"), PTX_TAKE_ONE(t, ".and", ".or", ".xor")};
    bool suits =
        how.relation == ON_NUMBERS ||
        (how.relation == ON_UNSIGNED ? !is_float && !type_is_signed(type->element) : is_float);
    if (!is_known || !suits || t->at->operands.count != 3U + (how.combine >= 0))
        ptx_refuse(t, NULL);
    return how;
}

static const Expr *comparable(Translator *t, const Expr *value, bool flushes) {
    if (!type_is_float(value->type))
        return ptx_promoted(t, value);
    value = flushes ? ptx_flushed(t, value) : value;
    return type_size(value->type) < 4 ? ptx_cast(t, TYPE_F32, value) : value;
}

static const Expr *compare(Translator *t, Comparison how, const DataType *type, unsigned element) {
    const Expr *a = comparable(t, ptx_source_element(t, 1, type, element), how.flushes);
    const Expr *b = comparable(t, ptx_source_element(t, 2, type, element), how.flushes);
    const Expr *holds = ptx_op(t, how.op, a, b);
    if (how.relation == IS_ORDERED)
        holds = ptx_op(t, OP_BOTH, ptx_op(t, OP_EQUAL, a, a), ptx_op(t, OP_EQUAL, b, b));
    else if (how.op == OP_NOT_EQUAL && type_is_float(a->type)) // which here is false of NaN
        holds = ptx_op(t, OP_EITHER, ptx_op(t, OP_LESS, a, b), ptx_op(t, OP_GREATER, a, b));
    return how.is_negated ? ptx_op(t, OP_NOT, holds, NULL) : holds;
}

static const Expr *combined(Translator *t, Comparison how, const Expr *holds) {
    if (how.combine < 0)
        return holds;
    const Expr *other = ptx_source(t, 3, TYPE_BOOL);
    if (how.combine == 2)
        return ptx_select(t, other, ptx_op(t, OP_NOT, holds, NULL), holds);
    return ptx_op(t, how.combine ? OP_EITHER : OP_BOTH, other, holds);
}

// A second result is the comparison of the upper halves, or else the negated comparison.
void ptx_set_predicate(Translator *t) {
    const DataType *type = t->types[0];
    Comparison how = take_comparison(t, type);
    bool has_two = ptx_operand(t, 0)->kind == OPERAND_PAIR || type->count == 2;
    const Operand *results = ptx_items(t, ptx_operand(t, 0), OPERAND_PAIR, 1U + has_two);
    const Expr *holds = compare(t, how, type, 0);
    ptx_write(t, &results[0], combined(t, how, holds));
    if (has_two)
        ptx_write(
            t, &results[1],
            combined(t, how,
                     type->count == 2 ? compare(t, how, type, 1) : ptx_op(t, OP_NOT, holds, NULL)));
}

// True is 1.0 in a float, and all ones in an integer.
void ptx_set_value(Translator *t) {
    const DataType *result = t->types[0], *type = t->types[1];
    Comparison how = take_comparison(t, type);
    bool is_float = type_is_float(result->element);
    if (is_float ? result->count != type->count : result->bits < 16 * type->count)
        ptx_refuse(t, NULL);
    if (is_float && !type_is_float(type->element))
        ptx_take(t, ".ftz");
    Type part = is_float ? result->element : type_integer(result->bits / type->count, false);
    const Expr *yes = ptx_number(t, part, is_float ? float_encode(part, 1) : UINT64_MAX), *parts[2];
    for (unsigned at = 0; at < type->count; at++)
        parts[at] =
            ptx_select(t, combined(t, how, compare(t, how, type, at)), yes, ptx_number(t, part, 0));
    if (!t->is_refused)
        ptx_result(t, ptx_pack(t, parts, type->count));
}

static void select_by(Translator *t, const Expr *condition) {
    const DataType *type = t->types[0];
    Type whole = type_is_float(type->element) && type->count == 1 ? type->element
                                                                  : type_integer(type->bits, false);
    ptx_result(t, ptx_select(t, condition, ptx_source(t, 1, whole), ptx_source(t, 2, whole)));
}

void ptx_select_value(Translator *t) {
    select_by(t, ptx_source(t, 3, TYPE_BOOL));
}

void ptx_select_by_sign(Translator *t) {
    const Expr *tested = comparable(t, ptx_source(t, 3, t->types[1]->element), ptx_take(t, ".ftz"));
    select_by(t, ptx_op_by(t, OP_GREATER_EQUAL, tested, 0));
}
