// The conditional operator, and the objects that it chooses between.
#include "model/front/c/parser.h"

// An operand that is evaluated only on a condition, with the statements that it needs.
typedef struct Arm {
    Block code;
    Operand value;
} Arm;

static const CType *joined_type(Parser *p, const Operand *a, const Operand *b) {
    if (ctype_is_number(a->type) && ctype_is_number(b->type) && !ctype_similar(a->type, b->type))
        return ctype_result(type_common(a->type->scalar, b->type->scalar), a->type, b->type);
    bool takes_second = b->type->shape == SHAPE_POINTER && !b->is_null &&
                        (a->is_null || !a->type->target || b->type->target->is_const);
    return ctype_plain(p->arena, takes_second ? b->type : a->type);
}

static Operand select_value(Parser *p, const Expr *condition, Operand a, Operand b, Span span) {
    Operand result = {.type = joined_type(p, &a, &b), .span = span};
    a = c_convert(p, a, result.type);
    b = c_convert(p, b, result.type);
    if (result.type->shape == SHAPE_POINTER) {
        c_pointer_of(p, a);
        c_pointer_of(p, b);
    }
    if (c_failed(p))
        return c_value_of(p, result);
    for (unsigned part = 0; part < result.type->width; part++)
        result.parts[part] = c_make(p, OP_SELECT, result.type->scalar, span, condition,
                                    a.parts[part], b.parts[part]);
    return result;
}

static Operand chosen_value(Parser *p, const Expr *condition, Arm arms[2], Span span) {
    for (int arm = 0; arm < 2; arm++) {
        Block *outer = build_into(&p->builder, &arms[arm].code);
        if (!ctype_is_void(arms[arm].value.type))
            arms[arm].value = c_value_of(p, arms[arm].value);
        build_into(&p->builder, outer);
    }
    if (!arms[0].code.count && !arms[1].code.count && !ctype_is_void(arms[0].value.type) &&
        !arms[0].value.type->record)
        return select_value(p, condition, arms[0].value, arms[1].value, span);
    const CType *type = joined_type(p, &arms[0].value, &arms[1].value);
    Operand result = ctype_is_void(type) ? c_void_value(span) : c_new_cells(p, NULL, type, span);
    for (int arm = 0; arm < 2 && !ctype_is_void(type); arm++) {
        Block *outer = build_into(&p->builder, &arms[arm].code);
        c_store(p, result, arms[arm].value, span);
        build_into(&p->builder, outer);
    }
    build_if(&p->builder, condition, arms[0].code, arms[1].code);
    return ctype_is_void(type) ? result : c_value_of(p, result);
}

Operand c_choice(Parser *p, const Expr *condition, Operand first, Operand second, Span span) {
    Choice choice = {condition, {first, second}};
    const CType *type = second.type->is_const ? second.type : first.type;
    return (Operand){PLACE_CHOICE, type, span,
                     .choice = arena_copy(p->arena, &choice, 1, sizeof choice)};
}

Operand c_load_choice(Parser *p, Operand object) {
    Arm arms[2] = {{.value = object.choice->arms[0]}, {.value = object.choice->arms[1]}};
    c_nest(p);
    c_charge(p, 1);
    Operand value = chosen_value(p, object.choice->condition, arms, object.span);
    c_unnest(p);
    return value;
}

void c_store_choice(Parser *p, Operand object, Operand value, Span span) {
    Block arms[2] = {0};
    c_nest(p);
    c_charge(p, 1);
    for (int arm = 0; arm < 2 && !c_failed(p); arm++) {
        Block *outer = build_into(&p->builder, &arms[arm]);
        c_store(p, object.choice->arms[arm], value, span);
        build_into(&p->builder, outer);
    }
    c_unnest(p);
    build_if(&p->builder, object.choice->condition, arms[0], arms[1]);
}

Operand c_pin_choice(Parser *p, Operand object) {
    const Expr *condition = c_pinned(p, object.choice->condition);
    VariableId first = (VariableId)p->builder.spec->variables.count;
    Arm arms[2] = {0};
    c_nest(p);
    c_charge(p, 1);
    for (int arm = 0; arm < 2; arm++) {
        Block *outer = build_into(&p->builder, &arms[arm].code);
        arms[arm].value = c_failed(p) ? object : c_pin_object(p, object.choice->arms[arm]);
        build_into(&p->builder, outer);
    }
    c_unnest(p);
    c_preset(p, first, p->builder.block);
    if (arms[0].code.count || arms[1].code.count)
        build_if(&p->builder, condition, arms[0].code, arms[1].code);
    object.choice = c_choice(p, condition, arms[0].value, arms[1].value, object.span).choice;
    return object;
}

static Arm parse_arm(Parser *p, Operand (*parse)(Parser *p)) {
    Arm arm = {0};
    Block *outer = build_into(&p->builder, &arm.code);
    c_nest(p);
    arm.value = parse(p);
    c_unnest(p);
    build_into(&p->builder, outer);
    return arm;
}

Operand parse_conditional(Parser *p) {
    Operand first = parse_binary(p);
    if (!c_consume(p, "?"))
        return first;
    const Expr *condition = c_condition_of(p, first);
    Arm arms[2];
    arms[0] = parse_arm(p, parse_expression);
    c_expect(p, ":");
    arms[1] = parse_arm(p, parse_assignment);
    Span span = c_span_since(p, first.span);
    const Operand *a = &arms[0].value, *b = &arms[1].value;
    bool is_object = c_is_lvalue(a) && c_is_lvalue(b) && ctype_similar(a->type, b->type) &&
                     a->type->shape != SHAPE_ARRAY && (c_is_object(a) || c_is_object(b)) &&
                     (!a->type->target || ctype_identical(a->type->target, b->type->target));
    if (is_object && !arms[0].code.count && !arms[1].code.count && !a->referent && !b->referent &&
        !a->is_copy && !b->is_copy)
        return c_choice(p, condition, *a, *b, span);
    Operand value = chosen_value(p, condition, arms, span);
    value.is_copy = is_object;
    return value;
}
