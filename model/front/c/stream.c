// Reading tokens, and stopping at the first error or limit.
#include "model/front/c/front.h"

static const Token end_token = {TOKEN_END, .text = ""};
static const Language language = {front_condition_holds, c_is_standard_macro};

void parser_start(Parser *p, Arena *arena, Spec *spec, Error *error) {
    *p = (Parser){.builder = {arena, spec, &spec->host, STORAGE_HOST},
                  .arena = arena,
                  .error = error,
                  .at = {&end_token, .frame = arena_make(arena, Frame)},
                  .spec_macros = {arena, error, .language = &language},
                  .file_macros = {arena, error, &language, .follows_includes = true},
                  .file = {.is_file = true},
                  .oldest_assigned = NO_VARIABLE,
                  .sum_terms = NO_VARIABLE};
}

const Token *c_peek(const Parser *p) {
    return c_failed(p) ? &end_token : p->at.token;
}

const Token *c_next(Parser *p) {
    const Token *token = c_peek(p);
    if (token->kind != TOKEN_END) {
        p->at.token++;
        p->last = token->span;
        c_charge(p, 1);
    }
    return token;
}

bool c_at(const Parser *p, const char *text) {
    return token_is(c_peek(p), text);
}

bool c_at_end(const Parser *p) {
    return c_peek(p)->kind == TOKEN_END;
}

bool c_consume(Parser *p, const char *text) {
    return c_at(p, text) && c_next(p);
}

void c_expected(Parser *p, const char *what) {
    const Token *token = c_peek(p);
    bool is_on_same_line = token->kind != TOKEN_END && !token->starts_line;
    if (token->kind == TOKEN_BAD)
        c_fail(p, token->span, "%s", token->text);
    else if (is_on_same_line || (token->kind != TOKEN_END && !p->last.source))
        c_fail(p, token->span, "expected %s before '%s'", what, span_text(p->arena, token->span));
    else if (p->last.source)
        c_fail(p, p->last, "expected %s after '%s'", what, span_text(p->arena, p->last));
    else
        c_fail(p, token->span, "expected %s", what);
}

void c_expect(Parser *p, const char *text) {
    if (!c_consume(p, text) && !c_failed(p))
        c_expected(p, arena_format(p->arena, "'%s'", text));
}

bool c_list_continues(Parser *p, const char *close, size_t items_read) {
    bool has_comma = items_read > 0 && c_consume(p, ",");
    bool may_close = !has_comma || *close == '}';
    if ((items_read > 0 && !has_comma) || (may_close && c_at(p, close))) {
        c_expect(p, close);
        return false;
    }
    return !c_failed(p);
}

void c_skip_brackets(Parser *p) {
    for (const Token *end = token_skip(c_peek(p)); !c_at_end(p) && p->at.token < end;)
        c_next(p);
}

Span c_span_since(const Parser *p, Span start) {
    return span_join(start, p->last);
}

Position c_jump_to(Parser *p, Position position) {
    Position before = p->at;
    p->at = position;
    return before;
}

void c_charge(Parser *p, size_t work) {
    enum { WORK_BETWEEN_CLOCK_READS = 1 << 14 };
    if (p->control && p->work % WORK_BETWEEN_CLOCK_READS + work >= WORK_BETWEEN_CLOCK_READS &&
        control_should_stop(p->control))
        c_fail(p, p->last, "the time ran out while this was being read");
    p->work += work;
    p->inlined_work += p->inlining ? work : 0;
    if (p->inlined_work > MAX_INLINED_WORK)
        c_fail(p, p->last, "inlining makes the code larger than the limit of %d tokens",
               MAX_INLINED_WORK);
    if (p->work > MAX_WORK || p->file.work >= MAX_LOOKUP_WORK ||
        p->functions.work >= MAX_LOOKUP_WORK ||
        (p->host_file && p->host_file->work >= MAX_LOOKUP_WORK))
        c_fail(p, p->last, "the code takes more than the limit of %d steps to read", MAX_WORK);
}

void c_attempt(Parser *p, Attempt *attempt) {
    *attempt = (Attempt){p->error, *p->error, .position = p->at, p->last};
    attempt->block = build_into(&p->builder, &attempt->code);
    p->error = &attempt->problem;
}

bool c_succeeds(Parser *p, Attempt *attempt) {
    p->error = attempt->error;
    build_into(&p->builder, attempt->block);
    if (!attempt->problem.message) {
        build_append(&p->builder, &attempt->code);
        return true;
    }
    p->at = attempt->position;
    p->last = attempt->last;
    c_charge(p, 1); // a limit that was passed meanwhile holds here too
    if (p->control && control_should_stop(p->control))
        c_fail(p, p->last, "the time ran out while this was being read");
    return false;
}

uint32_t c_begin_expression(Parser *p) {
    uint32_t outer = p->expression;
    p->expression = ++p->expression_count;
    return outer;
}

void c_nest(Parser *p) {
    if (++p->nesting > MAX_NESTING)
        c_fail(p, c_peek(p)->span, "the code nests deeper than the limit of %d levels",
               MAX_NESTING);
}

void c_unnest(Parser *p) {
    p->nesting--;
}

void c_note(Parser *p, const char *format, ...) {
    Spec *spec = p->builder.spec;
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vformat(p->arena, format, arguments);
    va_end(arguments);
    if (!string_is_among(note, spec->notes.items, spec->notes.count))
        array_push(p->arena, &spec->notes, note);
}

Operand c_fail(Parser *p, Span span, const char *format, ...) {
    if (!c_failed(p)) {
        va_list arguments;
        va_start(arguments, format);
        error_set(p->error, p->arena, span, "%s", arena_vformat(p->arena, format, arguments));
        va_end(arguments);
    }
    return c_value_from(c_integer(p, TYPE_I32, 0, span));
}

Operand c_fail_with(Parser *p, Error error) {
    return c_fail(p, error.span, "%s", error.message);
}

Operand c_unsupported(Parser *p, Span span, const char *construct) {
    return c_fail(
        p, span, "%s is outside the subset of CUDA C++ that sliceproof reads%s", construct,
        c_in_file(p) && !p->launcher ? "; add `compile: true` under `source` to have nvcc read it"
                                     : "");
}
