// Values, and C's conversions between them.
#include <stdlib.h>

#include "model/eval/eval.h"
#include "model/front/c/parser.h"

enum { FOLDING_ITERATIONS = 4096 };

const Expr *c_make(Parser *p, Op op, Type type, Span span, const Expr *first, const Expr *second,
                   const Expr *third) {
    return build_bounded(&p->builder, build_op(&p->builder, op, type, span, first, second, third));
}

const Expr *c_integer(Parser *p, Type type, int64_t value, Span span) {
    return build_constant(&p->builder, type, integer_cut(type, (uint64_t)value), span);
}

static const Expr *unwrapped_constant(Parser *p, const Expr *expr, Value value) {
    bool is_plain = !value.is_undefined &&
                    !(type_is_integer(expr->type) && value_is_wrapped(expr->type, value));
    return is_plain ? build_constant(&p->builder, expr->type, value.bits, expr->span) : NULL;
}

const Expr *c_converted(Parser *p, const Expr *expr, Type type) {
    if (expr->type == type)
        return expr;
    // As nvcc does it: to 32 bits, of which the low ones are kept. A half saturates instead.
    if ((expr->type == TYPE_F32 || expr->type == TYPE_F64) && type_is_integer(type) &&
        type != TYPE_BOOL && type_size(type) < sizeof(int32_t))
        expr = c_converted(p, expr, type_is_signed(type) ? TYPE_I32 : TYPE_U32);
    Expr *conversion = build_op(&p->builder, OP_CONVERT, type, expr->span, expr, NULL, NULL);
    conversion->implicit = true;
    Value value;
    const Expr *constant = expr->op == OP_CONSTANT && expr_constant(conversion, &value)
                               ? unwrapped_constant(p, conversion, value)
                               : NULL;
    return constant ? constant : conversion;
}

const Expr *c_placed(Parser *p, const Expr *expr, Span span) {
    Expr *copy = arena_copy(p->arena, expr, 1, sizeof *expr);
    copy->span = span;
    return copy;
}

const Expr *c_pinned(Parser *p, const Expr *expr) {
    if (expr_operand_count(expr) == 0 && expr->op != OP_VARIABLE)
        return expr;
    return build_read(&p->builder, build_define(&p->builder, NULL, expr), expr->span);
}

typedef struct Closure {
    VariableId first;
    bool is_closed;
} Closure;

static bool reads_only_from(const Expr *expr, VariableId first) {
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (!reads_only_from(expr->operands[i], first))
            return false;
    return expr->type != TYPE_POINTER && expr->op != OP_INDEX &&
           (expr->op != OP_VARIABLE || expr->variable >= first);
}

static void test_closed(Stmt *stmt, void *context) {
    Closure *closure = context;
    const Expr *expr = stmt->kind == STMT_ASSIGN ? stmt->assign.value
                       : stmt->kind == STMT_IF   ? stmt->branch.condition
                       : stmt->kind == STMT_LOOP ? stmt->loop.condition
                                                 : NULL;
    closure->is_closed &= expr ? reads_only_from(expr, closure->first)
                               : stmt->kind == STMT_SCOPE || stmt->kind == STMT_LEAVE;
    closure->is_closed &= stmt->kind != STMT_ASSIGN || stmt->assign.variable >= closure->first;
}

const Expr *c_folded(Parser *p, const Code *code, VariableId first) {
    Closure closure = {first, !c_failed(p) && reads_only_from(code->value, first)};
    block_walk(&code->setup, test_closed, &closure);
    if (!closure.is_closed)
        return NULL;
    Value value;
    if (!code->setup.count)
        return expr_constant(code->value, &value) ? unwrapped_constant(p, code->value, value)
                                                  : NULL;
    const Spec *spec = p->builder.spec;
    Arena *scratch = arena_new();
    Point point = {spec, .variables = arena_array(scratch, Value, spec->variables.count)};
    Evaluator evaluator = {&point, point.variables, .steps_left = FOLDING_ITERATIONS};
    value = evaluate_code(&evaluator, code);
    arena_free(scratch);
    c_charge(p, (spec->variables.count + FOLDING_ITERATIONS - evaluator.steps_left) / 16);
    return evaluator.has_faulted ? NULL : unwrapped_constant(p, code->value, value);
}

Operand parse_folded(Parser *p, Operand (*parse)(Parser *p)) {
    Code code = {0};
    VariableId first = (VariableId)p->builder.spec->variables.count;
    Block *outer = build_into(&p->builder, &code.setup);
    Operand value = c_value_of(p, parse(p));
    build_into(&p->builder, outer);
    code.value = value.parts[0];
    const Expr *constant = ctype_is_number(value.type) ? c_folded(p, &code, first) : NULL;
    if (constant)
        value.parts[0] = constant;
    else
        build_append(&p->builder, &code.setup);
    return value;
}

Operand c_value_from(const Expr *expr) {
    return (Operand){.type = ctype_scalar(expr->type), expr->span, .parts = {expr}};
}

Operand c_pointer_to(Parser *p, const Expr *pointer, const CType *target) {
    return (Operand){.type = ctype_pointer(p->arena, target), pointer->span, .parts = {pointer}};
}

Operand c_null(Parser *p, Span span) {
    CType type = *ctype_pointer(p->arena, ctype_scalar(TYPE_VOID));
    type.is_twin = true;
    return (Operand){.type = arena_copy(p->arena, &type, 1, sizeof type),
                     span,
                     {build_null(&p->builder, span)},
                     .is_null = true};
}

Operand c_void_value(Span span) {
    return (Operand){.type = ctype_scalar(TYPE_VOID), .span = span};
}

Operand c_value_of(Parser *p, Operand operand) {
    if (c_failed(p) || ctype_is_void(operand.type))
        return c_fail(p, operand.span, "this has no value");
    if (operand.type->shape == SHAPE_ARRAY) {
        if (operand.place == PLACE_CHOICE)
            return c_unsupported(p, operand.span, "a reference to one of two arrays");
        operand.type = operand.type->target;
        return c_address_of(p, operand, operand.span);
    }
    if (operand.place != PLACE_NONE)
        return c_load(p, operand);
    operand.type = ctype_plain(p->arena, operand.type);
    operand.referent = NULL;
    operand.is_copy = operand.is_expiring = false;
    return operand;
}

static const Expr *wrong_kind(Parser *p, Operand operand, const char *needed) {
    return c_fail(p, operand.span, "'%s' is of type %s, where %s is needed",
                  span_text(p->arena, operand.span), ctype_name(p->arena, operand.type), needed)
        .parts[0];
}

const Expr *c_number_of(Parser *p, Operand operand) {
    operand = c_value_of(p, record_unwrap(p, operand));
    return ctype_is_number(operand.type) ? operand.parts[0] : wrong_kind(p, operand, "a number");
}

const Expr *c_integer_of(Parser *p, Operand operand) {
    const Expr *number = c_number_of(p, operand);
    return type_is_integer(number->type) ? number : wrong_kind(p, operand, "an integer");
}

const Expr *c_pointer_of(Parser *p, Operand operand) {
    operand = c_value_of(p, operand);
    if (operand.type->shape != SHAPE_POINTER)
        return wrong_kind(p, operand, "a pointer");
    if (!operand.parts[0])
        return c_fail(p, operand.span,
                      "'%s' points to a variable, so it can only be subscripted, dereferenced or "
                      "passed to a function",
                      span_text(p->arena, operand.span))
            .parts[0];
    return operand.parts[0];
}

const Expr *c_condition_of(Parser *p, Operand operand) {
    operand = record_unwrap(p, operand);
    if (operand.type->record)
        return c_converted(p, c_number_of(p, record_apply(p, operand, "bool", NULL)), TYPE_BOOL);
    operand = c_value_of(p, operand);
    if (operand.type->shape == SHAPE_FOREIGN) // a string, as in assert(n > 0 && "why")
        return operand.parts[0];
    if (operand.type->shape != SHAPE_POINTER)
        return c_converted(p, c_number_of(p, operand), TYPE_BOOL);
    if (operand.is_null || !operand.parts[0])
        return c_integer(p, TYPE_BOOL, !operand.is_null, operand.span);
    return c_make(p, OP_NOT_EQUAL, TYPE_BOOL, operand.span, operand.parts[0],
                  build_null(&p->builder, operand.span), NULL);
}

const Expr *c_size_of(Parser *p, Operand operand) {
    const Expr *size = c_converted(p, c_number_of(p, operand), TYPE_I64);
    return size->op == OP_CONSTANT ? size
                                   : c_make(p, OP_EXACT, TYPE_I64, size->span, size, NULL, NULL);
}

static Operand cannot_convert(Parser *p, Operand operand, const CType *type, const char *help) {
    return c_fail(p, operand.span, "'%s' is of type %s, which does not convert to %s%s",
                  span_text(p->arena, operand.span), ctype_name(p->arena, operand.type),
                  ctype_name(p->arena, type), help);
}

static Operand convert_pointer(Parser *p, Operand operand, const CType *type) {
    int64_t number;
    if (ctype_is_number(operand.type) && expr_is_number(operand.parts[0], &number) && !number)
        operand = c_null(p, operand.span);
    if (operand.type->shape != SHAPE_POINTER)
        return cannot_convert(p, operand, type, "");
    // CUDA code holds an mbarrier as a uint64_t, and a spec's table of pointers has no type.
    const CType *from = operand.type->target;
    bool is_untyped = (from->scalar == TYPE_MBARRIER && type->target->scalar == TYPE_U64) ||
                      ctype_is_void(from) || ctype_is_void(type->target);
    if (!operand.is_null && !is_untyped && !ctype_same(operand.type, type))
        return cannot_convert(p, operand, type, " without a cast");
    if (!ctype_same(operand.type, type))
        c_pointer_of(p, operand);
    operand.type = type;
    operand.is_null = false;
    return operand;
}

Operand c_convert(Parser *p, Operand operand, const CType *type) {
    if (type->scalar == TYPE_BOOL && type->shape == SHAPE_SCALAR) {
        operand = c_value_from(c_condition_of(p, operand));
        operand.type = ctype_plain(p->arena, type);
        return operand;
    }
    operand =
        c_value_of(p, ctype_is_number(type) || type->is_dim3 ? record_unwrap(p, operand) : operand);
    if (operand.type->shape == SHAPE_FOREIGN || type->shape == SHAPE_FOREIGN)
        return c_unsupported(p, operand.span, "a string or class");
    const CType *deduced = ctype_deduce(p->arena, type, operand.type);
    if (!deduced)
        return cannot_convert(p, operand, type, "");
    type = ctype_plain(p->arena, deduced);
    if (type->shape == SHAPE_POINTER)
        return convert_pointer(p, operand, type);
    if (ctype_is_number(type) && ctype_is_number(operand.type)) {
        operand.parts[0] = c_converted(p, operand.parts[0], type->scalar);
    } else if (type->is_dim3 && ctype_is_number(operand.type)) {
        operand.parts[0] = c_converted(p, operand.parts[0], TYPE_U32);
        operand.parts[1] = operand.parts[2] = c_integer(p, TYPE_U32, 1, operand.span);
    } else if (!ctype_same(type, operand.type)) {
        return cannot_convert(p, operand, type, "");
    }
    operand.type = type;
    return operand;
}

Operand c_reinterpret(Parser *p, Operand operand, const CType *type, Span span) {
    if (!type->is_reference)
        return c_cast(p, operand, type, span);
    const CType *referred = ctype_referred(p->arena, type);
    if (!ctype_same(operand.type, referred))
        operand = c_dereference(
            p, c_cast(p, c_address_of(p, operand, span), ctype_pointer(p->arena, referred), span),
            span);
    if (operand.referent)
        operand = *operand.referent;
    if (!c_failed(p))
        operand.type = referred;
    operand.is_expiring = type->is_rvalue;
    return operand;
}

Operand c_cast(Parser *p, Operand operand, const CType *type, Span span) {
    if (ctype_is_void(type))
        return c_void_value(span);
    // A reference that can bind to a temporary gets the converted value, not the same bits.
    bool converts = (type->is_const || type->is_rvalue) && ctype_is_number(type) &&
                    ctype_is_number(operand.type) && !ctype_similar(type, operand.type);
    if (type->is_reference && !converts)
        return c_reinterpret(p, operand, type, span);
    operand = c_value_of(p, operand);
    bool is_pointer = operand.type->shape == SHAPE_POINTER;
    if (is_pointer && type->shape == SHAPE_POINTER) {
        if (!ctype_same(operand.type, type))
            c_pointer_of(p, operand);
        operand.type = type;
        operand.is_null = false;
    } else if (type->shape == SHAPE_POINTER && p->launcher) {
        int64_t number;
        if (!expr_is_number(c_integer_of(p, operand), &number) || number)
            return c_unsupported(p, span, "a pointer that the host makes from a number");
    } else if (type->shape == SHAPE_POINTER) {
        const Expr *address = c_converted(p, c_integer_of(p, operand), TYPE_U64);
        return c_pointer_to(p, c_make(p, OP_POINTER, TYPE_POINTER, span, address, NULL, NULL),
                            type->target);
    } else if (is_pointer && type_is_integer(type->scalar) && type->scalar != TYPE_BOOL) {
        operand = c_value_from(
            c_make(p, OP_ADDRESS, TYPE_U64, span, c_pointer_of(p, operand), NULL, NULL));
    }
    const Expr *before = operand.parts[0];
    operand = c_convert(p, operand, type);
    const Expr *after = operand.parts[0];
    if (after && after != before && after->op == OP_CONVERT)
        operand.parts[0] = c_make(p, OP_CONVERT, after->type, span, after->operands[0], NULL, NULL);
    operand.span = span;
    return operand;
}
