// The `switch` of a launcher, as a row of branches that `break` can leave.
#include "model/front/c/parser.h"

// The statements from one run of labels to the next.
typedef struct Section {
    const Expr *matches; // NULL if its only label is `default`
    bool is_default;
    Block code;
} Section;

typedef ARRAY(Section) Sections;

static bool is_label(const Token *token) {
    return token_is(token, "case") || (token_is(token, "default") && token_is(token + 1, ":"));
}

// It counts those in inner statements too, but for another switch's.
static size_t count_labels(const Token *open) {
    size_t count = 0;
    for (const Token *token = open, *end = token_skip(open); token < end;) {
        count += is_label(token);
        token = token_is(token, "switch") ? token_skip(token_skip(token + 1)) : token + 1;
    }
    return count;
}

static const Expr *either(Parser *p, const Expr *a, const Expr *b) {
    return !a ? b : !b ? a : c_make(p, OP_EITHER, TYPE_BOOL, b->span, a, b, NULL);
}

static void parse_label(Parser *p, const Expr *value, Section *section) {
    if (c_consume(p, "default")) {
        section->is_default = true;
    } else {
        c_next(p);
        const Expr *label = c_integer_of(p, parse_folded(p, parse_conditional));
        section->matches = either(p, section->matches,
                                  c_make(p, OP_EQUAL, TYPE_BOOL, label->span, value,
                                         c_converted(p, label, value->type), NULL));
    }
    c_expect(p, ":");
}

static Sections parse_sections(Parser *p, const Expr *value, Span span) {
    Sections sections = {0};
    size_t labels = count_labels(c_peek(p));
    c_expect(p, "{");
    while (!c_at_end(p) && !c_at(p, "}")) {
        Section section = {0};
        if (!is_label(c_peek(p)))
            c_unsupported(p, c_peek(p)->span, "code before the first label of a switch");
        for (; is_label(c_peek(p)); labels--)
            parse_label(p, value, &section);
        Block *outer = build_into(&p->builder, &section.code);
        while (!c_at_end(p) && !c_at(p, "}") && !is_label(c_peek(p))) {
            while (c_at(p, "[") && token_is(c_peek(p) + 1, "[")) // as in [[fallthrough]];
                c_skip_brackets(p);
            parse_statement(p);
        }
        build_into(&p->builder, outer);
        array_push(p->arena, &sections, section);
    }
    c_expect(p, "}");
    if (labels)
        c_unsupported(p, span, "a switch with a label inside another statement");
    return sections;
}

static bool falls_through(const Block *code) {
    return !code->count || code->items[code->count - 1]->kind != STMT_LEAVE;
}

static Block lower_sections(Parser *p, const Sections *sections, Span span) {
    const Expr *any = c_integer(p, TYPE_BOOL, false, span), *falls_in = NULL;
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    array_each (section, sections)
        any = either(p, any, section->matches);
    array_each (section, sections) {
        const Expr *runs = either(p, falls_in, section->matches);
        if (section->is_default)
            runs = either(p, runs, c_make(p, OP_NOT, TYPE_BOOL, span, any, NULL, NULL));
        build_if(&p->builder, runs, section->code, (Block){0});
        falls_in = falls_through(&section->code) ? runs : NULL;
    }
    build_into(&p->builder, outer);
    return code;
}

void parse_switch(Parser *p) {
    Span span = c_next(p)->span;
    c_expect(p, "(");
    const Expr *value = c_integer_of(p, parse_expression(p));
    value = c_pinned(p, c_converted(p, value, type_promoted(value->type)));
    c_expect(p, ")");

    Frame *frame = p->at.frame;
    Position before = p->at;
    const Symbol *outer_start = frame->block_start;
    Jump on_break = {0}, *outer_break = frame->on_break;
    frame->on_break = &on_break;
    frame->block_start = p->at.locals;
    Sections sections = parse_sections(p, value, span);
    frame->on_break = outer_break;
    frame->block_start = outer_start;
    before.token = p->at.token;
    p->at = before;
    if (!c_failed(p))
        c_append_scope(p, on_break, lower_sections(p, &sections, span), span);
}
