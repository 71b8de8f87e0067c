// What becomes of a launcher's statement that is outside the subset.
#include "model/front/c/launcher/launcher.h"

static bool may_launch(Parser *p, const Unit *unit, TokenRange code, Names *seen) {
    c_nest(p);
    c_charge(p, (size_t)(code.end - code.first) / 16);
    bool does = false;
    for (const Token *token = code.first; token < code.end && !does && !c_failed(p); token++) {
        does = launcher_at_launch(token) || strncmp(token->text, "cudaLaunch", 10) == 0;
        if (token->kind != TOKEN_NAME || names_get(seen, token->text))
            continue;
        names_set(p->arena, seen, token->text, p);
        for (const Declaration *at = names_get(&unit->latest, token->text); at; at = at->namesake)
            if (at->body && (at->kind == DECLARES_FUNCTION || at->kind == DECLARES_RECORD))
                does = does || may_launch(p, unit, (TokenRange){at->body, at->end}, seen);
    }
    c_unnest(p);
    return does;
}

bool launcher_may_launch(Parser *p, const Declaration *function) {
    return may_launch(p, function->unit, (TokenRange){function->body, function->end}, &(Names){0});
}

const char *launcher_cause(Parser *p, Error problem) {
    return arena_format(p->arena, "line %u cannot be read: %s", span_locate(problem.span).line,
                        problem.message);
}

void launcher_declare_unknown(Parser *p, const Token *name, const char *why) {
    c_declare(p, name, c_void_value(p->last))->problem = (Error){why, name ? name->span : p->last};
}

const Token *launcher_parameter_end(const Token *token) {
    while (token->kind != TOKEN_END && !token_is_any(token, ", ) ="))
        token = token_is(token, "<") ? token_skip_angles(token) : token_skip(token);
    return token;
}

// The name of the one variable that the statement declares, or NULL.
static const Token *declared_name(TokenRange statement) {
    const Token *token = statement.first;
    if (token_is_any(token,
                     "return delete throw goto case else do using typedef struct class enum"))
        return NULL;
    while (token->kind == TOKEN_NAME || token_is_any(token, ":: * & && <"))
        token = token_is(token, "<") ? token_skip_angles(token) : token + 1;
    const Token *name = token - 1;
    if (name <= statement.first || token >= statement.end || name->kind != TOKEN_NAME ||
        token_is(name - 1, "::") || !token_is_any(token, "= ( { ;") ||
        token_is(statement.first, "*"))
        return NULL;
    for (; token < statement.end; token = token_skip(token)) {
        const Token *close = token_is(token, "<") ? token_skip_angles(token) - 1 : token;
        token = token_is(close, ">") ? close : token;
        if (token_is(token, ","))
            return NULL;
    }
    return name;
}

// Whether code that mentions a variable here could assign it.
static bool may_change(Parser *p, const Token *token) {
    Name name = {"", token->text, token->span, token};
    const Symbol *symbol = token_is_any(token - 1, ". -> ::") ? NULL : c_resolve(p, &name).symbol;
    const Operand *operand = symbol ? &symbol->operand : NULL;
    if (!operand || runtime_is_stream(operand->type))
        return false;
    if (symbol->pack || (operand->type->record && operand->type->record->call))
        return true;
    if (operand->place == PLACE_NONE)
        return operand->cells.count && !operand->type->target->is_const;
    if (operand->type->is_const)
        return false;
    static const char arithmetic[] = "+ - * / % < > <= >= == != || ]";
    bool is_read = token_is_any(token + 1, arithmetic) ||
                   (token_is_any(token - 1, arithmetic) && token_is_any(token + 1, ") , ; : ?"));
    return !ctype_is_number(operand->type) || token_is_any(token - 1, "& ++ --") || !is_read;
}

// The type that the statement gives the name, or NULL if that cannot be read.
static const CType *declared_type(Parser *p) {
    Attempt attempt;
    c_attempt(p, &attempt);
    const Token *name;
    const CType *type = parse_declarator(p, parse_specifiers(p).type, &name);
    p->at = attempt.position;
    return c_succeeds(p, &attempt) ? type : NULL;
}

static bool mentions_stream(TokenRange statement) {
    for (const Token *token = statement.first; token < statement.end; token++)
        if (strcasestr(token->text, "stream"))
            return true;
    return false;
}

// Nothing depends on which stream a launcher has, so one that is taken for a stream by mistake can
// only be refused later.
static void declare_in_place_of(Parser *p, TokenRange statement, const Token *name, Error problem) {
    const CType *type = declared_type(p);
    const Symbol *given = names_get(&p->globals, name->text);
    unsigned line = span_locate(name->span).line;
    if (type && given && !given->alias && !type->is_reference) {
        Operand value = given->operand;
        value.span = name->span;
        if (type->shape == SHAPE_POINTER && !ctype_is_open(type))
            value = front_pass_buffer(p, value, type, name);
        c_bind_name(p, name, type, &value);
        preprocessor_note(
            &p->file_macros,
            "the launcher's '%s' is taken from the spec, since line %u cannot be read", name->text,
            line);
    } else if (type &&
               (runtime_is_stream(type) || (ctype_is_open(type) && mentions_stream(statement)))) {
        Operand stream = runtime_stream(p, name->span);
        c_bind_name(p, name, ctype_is_open(type) ? stream.type : type, &stream);
    } else {
        launcher_declare_unknown(
            p, name,
            arena_format(p->arena, "%s%s", launcher_cause(p, problem),
                         type ? "; a param or buffer of that name takes its place" : ""));
        preprocessor_note(
            &p->file_macros,
            "the launcher's '%s' of line %u cannot be read, and no launch depends on it",
            name->text, line);
    }
}

// A declaration is passed over if it can neither launch nor change what has been read so far.
static bool pass_over(Parser *p, TokenRange statement, Error problem) {
    const Token *name = declared_name(statement);
    if (!name || !p->at.frame->unit || may_launch(p, p->at.frame->unit, statement, &(Names){0}))
        return false;
    for (const Token *token = name + 1; token < statement.end; token++)
        if (token->kind == TOKEN_NAME && may_change(p, token))
            return false;
    Attempt attempt;
    p->at.token = statement.first;
    c_attempt(p, &attempt);
    declare_in_place_of(p, statement, name, problem);
    bool is_declared = c_succeeds(p, &attempt);
    if (!is_declared)
        launcher_declare_unknown(p, name, attempt.problem.message);
    p->at.token = statement.end;
    return true;
}

void launcher_statement(Parser *p, void (*parse)(Parser *p)) {
    Launcher *launcher = p->launcher;
    Frame *frame = p->at.frame, before = *frame;
    size_t sites = launcher->sites.count, calls = launcher->attribute_calls.count;
    Attempt attempt;
    c_attempt(p, &attempt);
    parse(p);
    if (c_succeeds(p, &attempt))
        return;
    launcher->sites.count = sites;
    launcher->attribute_calls.count = calls;
    *frame = before;

    // The runtime's own text is placed at the launcher's name, which says little.
    Error problem = attempt.problem;
    TokenRange statement = {.first = c_peek(p)};
    if (span_equals(problem.span, launcher->function->name->span))
        problem.span = statement.first->span;
    if (frame->unit == &launcher->runtime || c_at(p, "}"))
        c_fail_with(p, problem);
    c_skip_statement(p);
    statement.end = p->at.token;
    if (c_failed(p) || pass_over(p, statement, problem))
        return;
    frame->refusal = frame->refusal.message ? frame->refusal : problem;
    launcher_refuse(p, problem);
}
