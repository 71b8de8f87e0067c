// Binary, conditional and assignment expressions.
#include "model/front/c/parser.h"

typedef struct Operator {
    const char *mark;
    Op op;
    int precedence;
} Operator;

static const Operator operators[] = {
    {"*", OP_MULTIPLY, 10},
    {"/", OP_DIVIDE, 10},
    {"%", OP_REMAINDER, 10},
    {"+", OP_ADD, 9},
    {"-", OP_SUBTRACT, 9},
    {"<<", OP_SHIFT_LEFT, 8},
    {">>", OP_SHIFT_RIGHT, 8},
    {"<", OP_LESS, 7},
    {"<=", OP_LESS_EQUAL, 7},
    {">", OP_GREATER, 7},
    {">=", OP_GREATER_EQUAL, 7},
    {"==", OP_EQUAL, 6},
    {"!=", OP_NOT_EQUAL, 6},
    {"&", OP_AND, 5},
    {"^", OP_XOR, 4},
    {"|", OP_OR, 3},
    {"&&", OP_BOTH, 2},
    {"and", OP_BOTH, 2},
    {"||", OP_EITHER, 1},
    {"or", OP_EITHER, 1},
};

static const char *peek_mark(const Parser *p) {
    const Token *token = c_peek(p);
    if (!token_is(token, ">"))
        return token->text;
    bool closes_launch = token_is(token + 1, ">") && token_is(token + 2, ">");
    if (p->at.closes_template || closes_launch)
        return "";
    if (token[1].follows_space || !token_is_any(token + 1, "> >="))
        return ">";
    return token_is(token + 1, ">") ? ">>" : ">>=";
}

static void take_mark(Parser *p) {
    if (strncmp(peek_mark(p), ">>", 2) == 0)
        c_next(p);
    c_next(p);
}

static const Operator *find_operator(const char *mark, size_t length) {
    for (const Operator *known = operators; known < operators + COUNT_OF(operators); known++)
        if (known->mark[0] == mark[0] && strlen(known->mark) == length &&
            strncmp(known->mark, mark, length) == 0)
            return known;
    return NULL;
}

static const Expr *negated(Parser *p, const Expr *condition) {
    return build_op(&p->builder, OP_NOT, TYPE_BOOL, condition->span, condition, NULL, NULL);
}

static Operand parse_operands(Parser *p, int lowest);

static Operand parse_logical(Parser *p, const Operator *mark, Operand left) {
    const Expr *first = c_condition_of(p, left);
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    Operand right = parse_operands(p, mark->precedence + 1);
    c_refuse_overloaded(p, mark->mark, (Operand[]){left, right}, 2);
    const Expr *second = c_condition_of(p, right);
    build_into(&p->builder, outer);
    Span span = c_span_since(p, left.span);
    if (!code.count)
        return c_value_from(c_make(p, mark->op, TYPE_BOOL, span, first, second, NULL));

    first = c_pinned(p, first);
    const Expr *goes_on = mark->op == OP_BOTH ? first : negated(p, first);
    VariableId result = build_define(&p->builder, NULL, first);
    build_into(&p->builder, &code);
    build_assign(&p->builder, result, second, span);
    build_into(&p->builder, outer);
    build_if(&p->builder, goes_on, code, (Block){0});
    return c_value_from(build_read(&p->builder, result, span));
}

static Operand parse_operands(Parser *p, int lowest) {
    Operand left = parse_unary(p);
    for (;;) {
        const char *text = peek_mark(p);
        const Operator *mark = find_operator(text, strlen(text));
        if (!mark || mark->precedence < lowest)
            return left;
        take_mark(p);
        if (mark->op == OP_BOTH || mark->op == OP_EITHER) {
            left = parse_logical(p, mark, left);
        } else {
            left = c_value_of(p, left);
            Sequence sequence = c_sequence_start(p);
            Operand right = parse_operands(p, mark->precedence + 1);
            if (c_sequence_end(p, sequence))
                c_freeze(p, sequence, &left, 1);
            c_refuse_overloaded(p, mark->mark, (Operand[]){left, right}, 2);
            left = c_apply_binary(p, mark->op, left, right);
        }
    }
}

Operand parse_binary(Parser *p) {
    return parse_operands(p, 1);
}

// The right side is evaluated first, though it is read second.
Operand parse_assignment(Parser *p) {
    Sequence sequence = c_sequence_start(p);
    Operand left = parse_conditional(p);
    bool left_assigns = c_sequence_end(p, sequence);
    const char *text = peek_mark(p);
    size_t length = strlen(text);
    if (!length || text[length - 1] != '=' || c_peek(p)->kind != TOKEN_MARK)
        return left;
    const Operator *mark = find_operator(text, length - 1);
    Block left_code = c_detach(p, sequence);
    take_mark(p);
    c_nest(p);
    Operand right =
        c_at(p, "{") ? parse_braced_value(p, left.type) : c_value_of(p, parse_assignment(p));
    c_unnest(p);
    if (left_assigns)
        right = c_pin_object(p, right);
    build_append(&p->builder, &left_code);
    if (left.referent)
        left = *left.referent;
    if (mark) {
        c_refuse_overloaded(p, text, (Operand[]){left, right}, 2);
        // CUDA's operators take a half or a bf16 on both sides.
        if (ctype_is_number(right.type) && ctype_is_class(left.type) &&
            type_size(left.type->scalar) == 2 && left.type->width == 1)
            right = c_convert(p, right, left.type);
        right = c_apply_binary(p, mark->op, left, right);
        left.subscripts = NULL; // checked by the load
    }
    return c_store(p, left, right, c_span_since(p, left.span));
}

Operand parse_expression(Parser *p) {
    bool closes_template = p->at.closes_template;
    p->at.closes_template = false;
    Operand operand = parse_assignment(p);
    while (c_consume(p, ",")) {
        Operand both[] = {operand, parse_assignment(p)};
        c_refuse_overloaded(p, ",", both, 2);
        operand = both[1];
    }
    p->at.closes_template = closes_template;
    return operand;
}

// Either `args...` or `std::forward<Args>(args)...`.
static void parse_expansion(Parser *p, Operands *arguments) {
    Name name = parse_name(p);
    bool forwards = name_is_standard(name) && strcmp(name.text, "forward") == 0 && c_at(p, "<");
    if (forwards) {
        p->at.token = token_skip_angles(c_peek(p));
        c_expect(p, "(");
        name = parse_name(p);
        c_expect(p, ")");
    }
    const Symbol *symbol = c_resolve(p, &name).symbol;
    if (symbol && symbol->pack && c_consume(p, "..."))
        array_each (item, symbol->pack)
            array_push(p->arena, arguments, *item);
    else
        c_unsupported(p, name.span, "this expansion of a pack");
}

Operands parse_arguments(Parser *p) {
    Operands arguments = {0};
    bool closes_template = p->at.closes_template;
    p->at.closes_template = false;
    c_expect(p, "(");
    // C++ leaves the order open, and nvcc goes from left to right.
    for (size_t frozen = 0, count = 0; c_list_continues(p, ")", count); count++) {
        if (c_at_pack(p, ")")) {
            parse_expansion(p, &arguments);
            continue;
        }
        Sequence sequence = c_sequence_start(p);
        Operand argument = parse_assignment(p);
        if (c_sequence_end(p, sequence) && frozen < arguments.count) {
            c_freeze(p, sequence, arguments.items + frozen, arguments.count - frozen);
            frozen = arguments.count;
        }
        array_push(p->arena, &arguments, argument);
    }
    p->at.closes_template = closes_template;
    return arguments;
}
