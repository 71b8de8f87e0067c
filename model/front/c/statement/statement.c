// Statements.
#include "model/front/c/parser.h"

typedef struct Outer {
    const Symbol *locals, *block_start;
    Directive *directives;
} Outer;

static Outer open_block(Parser *p) {
    Outer outer = {p->at.locals, p->at.frame->block_start, p->at.directives};
    p->at.frame->block_start = p->at.locals;
    return outer;
}

static void close_block(Parser *p, Outer outer) {
    p->at.locals = outer.locals;
    p->at.directives = outer.directives;
    p->at.frame->block_start = outer.block_start;
}

static Block parse_inner(Parser *p) {
    Block block = {0};
    Block *before = build_into(&p->builder, &block);
    Outer outer = open_block(p);
    parse_statement(p);
    close_block(p, outer);
    build_into(&p->builder, before);
    return block;
}

void c_append_scope(Parser *p, Jump jump, Block body, Span span) {
    if (jump.is_taken)
        build_stmt(&p->builder, STMT_SCOPE, span)->scope = (Scope){jump.label, body};
    else
        build_append(&p->builder, &body);
}

void c_take(Parser *p, Jump *jump, Span span) {
    if (!jump->is_taken)
        *jump = (Jump){p->labels++, true};
    build_stmt(&p->builder, STMT_LEAVE, span)->scope.label = jump->label;
}

static void parse_effects(Parser *p) {
    uint32_t outer = c_begin_expression(p);
    p->statement_start = c_peek(p);
    parse_expression(p);
    p->expression = outer;
}

static const Expr *parse_condition(Parser *p) {
    if (c_at_type(p) && !token_is(c_peek(p) + 1, "("))
        c_unsupported(p, c_peek(p)->span, "a declaration in a condition");
    uint32_t outer = c_begin_expression(p);
    const Expr *condition = c_condition_of(p, parse_expression(p));
    p->expression = outer;
    return condition;
}

static const Expr *parse_condition_in_parentheses(Parser *p) {
    c_expect(p, "(");
    const Expr *condition = parse_condition(p);
    c_expect(p, ")");
    return condition;
}

void c_skip_statement(Parser *p) {
    c_nest(p);
    while (c_at(p, "["))
        c_skip_brackets(p);
    bool is_if = c_at(p, "if");
    if (c_at(p, "{")) {
        c_skip_brackets(p);
    } else if (c_consume(p, "do")) {
        c_skip_statement(p);
        c_skip_statement(p); // `while (condition);`
    } else if (c_at(p, "try")) {
        c_unsupported(p, c_peek(p)->span, "'try'");
    } else if (token_is_any(c_peek(p), "if for while switch")) {
        c_next(p);
        c_consume(p, "constexpr");
        c_skip_brackets(p);
        c_skip_statement(p);
    } else {
        while (!c_at_end(p) && !c_consume(p, ";"))
            c_skip_brackets(p);
    }
    if (is_if && c_consume(p, "else"))
        c_skip_statement(p);
    c_unnest(p);
}

// The arm that `if constexpr` discards need not be valid for these template arguments.
static Block parse_arm(Parser *p, bool is_discarded) {
    if (!is_discarded)
        return parse_inner(p);
    c_skip_statement(p);
    return (Block){0};
}

static Operand parse_tested(Parser *p) {
    return c_value_from(parse_condition_in_parentheses(p));
}

static void parse_if(Parser *p) {
    bool is_constexpr = c_consume(p, "constexpr");
    const Expr *condition =
        is_constexpr ? parse_folded(p, parse_tested).parts[0] : parse_condition_in_parentheses(p);
    const Expr *known = is_constexpr && condition->op == OP_CONSTANT ? condition : NULL;
    Block then = parse_arm(p, known && !known->bits);
    Block otherwise = c_consume(p, "else") ? parse_arm(p, known && known->bits) : (Block){0};
    if (known)
        build_append(&p->builder, known->bits ? &then : &otherwise);
    else
        build_if(&p->builder, condition, then, otherwise);
}

typedef struct Search {
    const Expr *condition;
    const Spec *spec;
    VariableId found;
} Search;

static void consider_counter(Stmt *stmt, void *context) {
    Search *search = context;
    if (stmt->kind != STMT_ASSIGN || search->found != NO_VARIABLE)
        return;
    const Variable *variable = &search->spec->variables.items[stmt->assign.variable];
    if (variable->name && type_is_integer(variable->type) &&
        (!search->condition || expr_reads(search->condition, stmt->assign.variable)))
        search->found = stmt->assign.variable;
}

// What the step changes; or else what the condition reads and the body changes.
static VariableId find_counter(const Parser *p, const Loop *loop) {
    Search search = {NULL, p->builder.spec, NO_VARIABLE};
    block_walk(&loop->step, consider_counter, &search);
    search.condition = loop->condition;
    array_each (stmt, &loop->body)
        consider_counter(*stmt, &search);
    array_each (stmt, &loop->head)
        consider_counter(*stmt, &search);
    return search.found;
}

static void parse_loop_body(Parser *p, Block *into, Jump *on_break, Span span) {
    Frame *frame = p->at.frame;
    Jump on_continue = {0}, *outer_break = frame->on_break, *outer_continue = frame->on_continue;
    frame->on_break = on_break;
    frame->on_continue = &on_continue;
    Block body = parse_inner(p);
    frame->on_break = outer_break;
    frame->on_continue = outer_continue;
    build_into(&p->builder, into);
    c_append_scope(p, on_continue, body, span);
}

static void parse_for_head(Parser *p, Loop *loop, Span span) {
    c_expect(p, "(");
    if (c_at_type(p))
        parse_declaration(p);
    else if (!c_at(p, ";"))
        parse_effects(p);
    if (c_at(p, ":"))
        c_unsupported(p, span, "a range-based for");
    c_expect(p, ";");
    build_into(&p->builder, &loop->head);
    loop->condition = c_at(p, ";") ? c_integer(p, TYPE_BOOL, true, span) : parse_condition(p);
    c_expect(p, ";");
    build_into(&p->builder, &loop->step);
    if (!c_at(p, ")"))
        parse_effects(p);
    c_expect(p, ")");
}

static void parse_loop(Parser *p) {
    const Token *word = c_next(p);
    Loop loop = {0};
    Jump on_break = {0};
    Span span = word->span;
    Outer outer = open_block(p);
    Block *before = p->builder.block, whole = {0};
    p->loop_depth++;
    if (token_is(word, "do")) {
        parse_loop_body(p, &loop.head, &on_break, span);
        c_expect(p, "while");
        loop.condition = parse_condition_in_parentheses(p);
        c_expect(p, ";");
    } else {
        if (token_is(word, "for")) {
            parse_for_head(p, &loop, span);
        } else {
            build_into(&p->builder, &loop.head);
            loop.condition = parse_condition_in_parentheses(p);
        }
        span = c_span_since(p, span);
        parse_loop_body(p, &loop.body, &on_break, span);
    }
    p->loop_depth--;
    close_block(p, outer);
    loop.counter = find_counter(p, &loop);
    build_into(&p->builder, &whole);
    const Expr *again = token_is(word, "do") ? loop.condition : NULL;
    if (again && again->op == OP_CONSTANT && !again->bits) // as macros write it
        whole = loop.head;
    else
        build_stmt(&p->builder, STMT_LOOP, span)->loop = loop;
    build_into(&p->builder, before);
    c_append_scope(p, on_break, whole, span);
}

// Each return that may run is one arm of a choice, which its own flag picks.
static void set_referent(Parser *p, Operand value, Span span) {
    Frame *frame = p->at.frame;
    const CType *type = frame->result_type;
    bool is_copy = value.is_copy && type->is_const;
    value.is_copy &= !is_copy;
    VariableId first = (VariableId)p->builder.spec->variables.count;
    Operand object;
    if (!c_bind_reference(p, type, value, &object)) {
        object = c_pin_object(p, c_convert(p, value, type));
        object.type = ctype_const(p->arena, object.type);
    }
    if (frame->leave.is_taken || !frame->ends_in_return)
        c_preset(p, first, &frame->presets);
    is_copy |= frame->result.is_copy;
    if (frame->has_result) {
        VariableId flag = build_define(&p->builder, NULL, c_integer(p, TYPE_BOOL, true, span));
        Block *outer = build_into(&p->builder, &frame->presets);
        build_assign(&p->builder, flag, c_integer(p, TYPE_BOOL, false, span), span);
        build_into(&p->builder, outer);
        object = c_choice(p, build_read(&p->builder, flag, span), object, frame->result, span);
    }
    frame->result = object;
    frame->result.is_copy = is_copy;
}

// A function whose only return comes last needs no variable for its result.
static void set_result(Parser *p, Operand value, Span span) {
    Frame *frame = p->at.frame;
    const CType *type = frame->result_type;
    // Only `if constexpr` lets two returns differ in type, and its condition was not known.
    if (ctype_is_open(type) && frame->has_result && c_in_file(p) &&
        value.type->shape != SHAPE_ARRAY && !ctype_same(value.type, frame->result.type))
        c_unsupported(p, span, "a result whose type depends on a value that is no constant");
    if (type->is_reference) {
        set_referent(p, value, span);
    } else if (frame->ends_in_return && !frame->leave.is_taken) {
        frame->result = c_convert(p, value, type);
    } else {
        value = c_convert(p, value, frame->has_result ? frame->result.type : type);
        if (!frame->has_result)
            frame->result = c_new_cells(p, NULL, value.type, span);
        c_store(p, frame->result, value, span);
    }
    frame->has_result = true;
}

static void parse_return(Parser *p, Span span) {
    Frame *frame = p->at.frame;
    bool is_void = !frame->result_type || ctype_is_void(frame->result_type);
    uint32_t outer = c_begin_expression(p);
    Operand value = c_at(p, ";")               ? c_void_value(span)
                    : c_at(p, "{") && !is_void ? parse_braced_value(p, frame->result_type)
                                               : parse_expression(p);
    c_expect(p, ";");
    frame->ends_in_return = frame->function && frame->statement_depth == 1 && c_at(p, "}");
    if (is_void && !ctype_is_void(value.type))
        c_fail(p, value.span, "this code returns no value");
    else if (!is_void && !(ctype_is_void(value.type) && ctype_is_open(frame->result_type)))
        set_result(p, value, span);
    p->expression = outer;
    if (frame->ends_thread)
        build_stmt(&p->builder, STMT_EXIT, span);
    else if (!frame->ends_in_return)
        c_take(p, &frame->leave, span);
}

static void parse_jump(Parser *p) {
    const Token *word = c_next(p);
    Jump *jump = token_is(word, "break") ? p->at.frame->on_break : p->at.frame->on_continue;
    if (jump)
        c_take(p, jump, word->span);
    else
        c_fail(p, word->span, "this '%s' is in no loop", word->text);
    c_expect(p, ";");
}

static void parse_compound(Parser *p) {
    Outer outer = open_block(p);
    parse_statements(p);
    close_block(p, outer);
    c_expect(p, "}");
}

static void parse_any_statement(Parser *p) {
    const Token *token = c_peek(p);
    c_nest(p);
    p->at.frame->statement_depth++;
    if (c_consume(p, "{")) {
        parse_compound(p);
    } else if (c_consume(p, "if")) {
        parse_if(p);
    } else if (token_is_any(token, "for while do")) {
        parse_loop(p);
    } else if (p->launcher && token_is(token, "switch")) {
        parse_switch(p);
    } else if (c_consume(p, "return")) {
        parse_return(p, token->span);
    } else if (token_is_any(token, "break continue")) {
        parse_jump(p);
    } else if (token_is(token, "else")) {
        c_fail(p, token->span, "this 'else' has no 'if'");
    } else if (token->kind == TOKEN_NAME && token_is(token + 1, ":")) {
        c_unsupported(p, token->span, "a label, or the goto that needs it,");
    } else if (!c_consume(p, ";")) {
        if (token_is(token, "using") || c_at_type(p))
            parse_declaration(p);
        else
            parse_effects(p);
        c_expect(p, ";");
    }
    p->at.frame->statement_depth--;
    c_unnest(p);
}

void parse_statement(Parser *p) {
    if (p->launcher && !c_failed(p))
        launcher_statement(p, parse_any_statement);
    else
        parse_any_statement(p);
}

void parse_statements(Parser *p) {
    while (!c_at_end(p) && !c_at(p, "}"))
        parse_statement(p);
}

Block parse_function_body(Parser *p) {
    const Declaration *function = p->at.frame->function;
    Block body = {0};
    Block *before = build_into(&p->builder, &body);
    p->at.token = function->body;
    c_expect(p, "{");
    parse_compound(p);
    build_into(&p->builder, before);
    return body;
}
