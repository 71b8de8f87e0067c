// What becomes of a launcher's statement that is outside the subset.
#include "model/front/c/launcher/launcher.h"

static bool may_launch(Parser *p, const Unit *unit, TokenRange code, Names *seen) {
    c_nest(p);
    c_charge(p, (size_t)(code.end - code.first) / 16);
    bool does = false;
    for (const Token *token = code.first; token < code.end && !does && !c_failed(p); token++) {
        does = launcher_at_launch(token) ||
               (strncmp(token->text, "cudaLaunch", strlen("cudaLaunch")) == 0 &&
                token_is(token + 1, "("));
        if (token->kind != TOKEN_NAME || names_get(seen, token->text))
            continue;
        names_set(p->arena, seen, token->text, p);
        for (const Declaration *at = names_get(&unit->latest, token->text); at; at = at->namesake)
            if (at->body && (at->kind == DECLARES_FUNCTION || at->kind == DECLARES_RECORD))
                does = does || may_launch(p, unit, (TokenRange){at->body, at->end}, seen);
            else if (at->kind == DECLARES_VARIABLE) // it may hold a function
                does = does || may_launch(p, unit, (TokenRange){at->name, at->end}, seen);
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

// The `(` of a call such as `torch::empty(...)` that starts here, or NULL.
static const Token *torch_call(const Token *start) {
    const Token *token = start;
    while (token->kind == TOKEN_NAME && token_is(token + 1, "::"))
        token += 2;
    return token > start && token_is_any(start, "at c10 torch") && token_is(token + 1, "(")
               ? token + 1
               : NULL;
}

// A tensor is taken to keep its shape and its memory, unless a method such as `resize_` is called.
static bool is_only_asked(Parser *p, const CType *type, const Token *token) {
    if (!library_is(p, library_held_type(p, type), "Tensor"))
        return false;
    const char *method = token_is_any(token + 1, ". ->") ? token[2].text : "";
    size_t length = strlen(method);
    return !token_is(token + 1, "=") && !token_is(token - 1, "&") &&
           (!length || method[length - 1] != '_');
}

// `>>=` is three marks, since two `>` may close template lists.
static bool is_assignment(const Token *token) {
    return token_is_any(token, "++ -- = += -= *= /= %= &= |= ^= <<=") ||
           (token_is(token, ">") && token_is(token + 1, ">=")) ||
           (token_is(token, ">") && token_is(token + 1, ">") && token_is(token + 2, "="));
}

static bool has_mutable_member(const CType *type) {
    const Record *record = ctype_leaf(type)->record;
    if (!record || !record->declaration || !record->declaration->body)
        return false;
    for (const Token *token = record->declaration->body; token < record->declaration->end; token++)
        if (token_is(token, "mutable"))
            return true;
    array_each (field, &record->fields)
        if (field->type && has_mutable_member(field->type))
            return true;
    return false;
}

static bool has_method(const CType *type, const Token *name) {
    array_each (method, &type->record->methods)
        if (token_is((*method)->name, name->text))
            return true;
    array_each (field, &type->record->fields)
        if (!field->name && field->type && field->type->record && has_method(field->type, name))
            return true;
    return false;
}

// The variable that a name stands for. A method that is called with no object is given `this`.
static const Symbol *variable_at(Parser *p, const Token *token) {
    if (token->kind != TOKEN_NAME || token_is_any(token - 1, ". ->"))
        return NULL;
    const Symbol *self = c_resolve(p, &(Name){"", "this", token->span, token}).symbol;
    const CType *own = self ? self->operand.type->target : NULL;
    if (own && own->record && has_method(own, token))
        return self;
    return token_is(token - 1, "::")
               ? NULL
               : c_resolve(p, &(Name){"", token->text, token->span, token}).symbol;
}

// Whether code that mentions a variable here could assign it.
static bool may_change(Parser *p, const Token *token, bool is_passed_by_value) {
    const Symbol *symbol = variable_at(p, token);
    const Operand *operand = symbol ? &symbol->operand : NULL;
    if (!operand || runtime_is_stream(operand->type) || is_only_asked(p, operand->type, token))
        return false;
    if (symbol->pack || (operand->type->record && operand->type->record->call))
        return true;
    if (operand->place == PLACE_NONE)
        return operand->cells.count &&
               (!operand->type->target->is_const || has_mutable_member(operand->type->target));
    if (operand->type->is_const)
        return has_mutable_member(operand->type);
    static const char arithmetic[] = "+ - * / % < > <= >= == != || ]";
    bool is_read = token_is_any(token + 1, arithmetic) ||
                   (is_passed_by_value && token_is_any(token + 1, ", ) }")) ||
                   (token_is_any(token - 1, arithmetic) && token_is_any(token + 1, ") , ; : ?"));
    return !ctype_is_number(operand->type) || token_is_any(token - 1, "& ++ --") ||
           is_assignment(token + 1) || !is_read;
}

bool launcher_takes_only_values(const Declaration *function) {
    const Token *token = function->parameters, *end = token_skip(token);
    while (token < end && !token_is_any(token, "* & &&"))
        token++;
    return token == end;
}

// Whether what stands before a `(` may be a function that assigns its arguments. CUDA's and
// PyTorch's take their numbers by value.
static bool may_take_references(Parser *p, const Token *callee) {
    if (token_is(callee, ")")) // a cast ends in a type
        return may_take_references(p, callee - 1);
    if (token_is(callee, ">")) {
        const Token *open = callee - 1;
        while (open->kind == TOKEN_NAME || token_is_any(open, ":: *"))
            open--;
        return !token_is(open, "<") || !token_is_any(open - 1, "static_cast reinterpret_cast");
    }
    const Token *first = callee;
    while (token_is(first - 1, "::") && first[-2].kind == TOKEN_NAME)
        first -= 2;
    if (callee->kind != TOKEN_NAME)
        return token_is_any(callee, "] }");
    if (torch_call(first) || strncmp(callee->text, "cuda", strlen("cuda")) == 0 ||
        token_is_any(callee, "sizeof int unsigned long float double size_t int64_t min max"))
        return false;
    const Unit *unit = p->at.frame->unit;
    const Declaration *at = unit ? names_get(&unit->latest, callee->text) : NULL;
    bool does = !at;
    for (; at; at = at->namesake)
        does |= !declaration_is_function(at) || !launcher_takes_only_values(at);
    return does;
}

void launcher_require_no_effect(Parser *p, TokenRange code) {
    const Token *call_end = code.first;
    bool calls = false;
    for (const Token *token = code.first; token < code.end && !c_failed(p); token++) {
        calls |= token_is(token, "(");
        if (token >= call_end && token > code.first && token_is(token, "(") &&
            may_take_references(p, token - 1))
            call_end = token_skip(token);
        const Token *after = token + 1;
        while (token_is(after, "[") || (token_is_any(after, ". ->") && after + 1 < code.end))
            after = token_is(after, "[") ? token_skip(after) : after + 2;
        bool is_called = token_is(after, "(") && !token_is(after - 1, "c_str");
        if (is_assignment(token) ||
            ((token < call_end || is_called) && may_change(p, token, false)))
            c_unsupported(p, token->span, "a side effect in a stream or in what is only printed");
    }
    if (calls && p->at.frame->unit && may_launch(p, p->at.frame->unit, code, &(Names){0}))
        c_unsupported(p, code.first->span, "a launch in a stream or in what is only printed");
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

// As in `auto y = torch::empty_like(x)` or `auto y = x.new_empty({n})`.
static bool makes_tensor(Parser *p, const CType *type, const Token *name) {
    const Token *start = name + 2;
    if (type->shape != SHAPE_OPEN || !token_is(name + 1, "="))
        return library_is(p, type, "Tensor");
    const Symbol *symbol = c_resolve(p, &(Name){"", start->text, start->span, start}).symbol;
    bool is_method =
        symbol && library_is(p, symbol->operand.type, "Tensor") && token_is(start + 1, ".");
    const Token *call = is_method ? start + 3 : torch_call(start);
    return call && token_is(call, "(") && token_is(token_skip(call), ";");
}

// Only the first value that cannot be read is advised on, so that all that follows from it is read.
static const char *advice_on(Parser *p, const CType *type, const Token *name, Error problem) {
    if (!type || strstr(problem.message, STAND_IN_ADVICE))
        return "";
    const char *kind = makes_tensor(p, type, name)                   ? TENSOR_STAND_IN
                       : type->record || type->shape == SHAPE_VECTOR ? NULL
                       : type->target                                ? POINTER_STAND_IN
                       : type->scalar == TYPE_BOOL                   ? FLAG_STAND_IN
                                                                     : NUMBER_STAND_IN;
    return kind ? arena_format(p->arena, STAND_IN_ADVICE "%s '%s'", kind, name->text) : "";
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
        if (makes_tensor(p, type, name)) {
            value = record_new_cells(p, NULL, library_type(p, "c10::", "Tensor"), name->span);
            tensor_fill(p, value,
                        c_pointer_to(p, c_placed(p, c_pointer_of(p, given->operand), name->span),
                                     given->operand.type->target),
                        NULL, NULL);
        } else if (type->shape == SHAPE_POINTER && !ctype_is_open(type))
            value = front_pass_buffer(p, value, type, name);
        c_bind_name(p, name, type, &value);
        c_note(p, "the launcher's '%s' is taken from the spec, since line %u cannot be read",
               name->text, line);
    } else if (type &&
               (runtime_is_stream(type) || (ctype_is_open(type) && mentions_stream(statement)))) {
        Operand stream = runtime_stream(p, name->span);
        c_bind_name(p, name, ctype_is_open(type) ? stream.type : type, &stream);
    } else {
        launcher_declare_unknown(p, name,
                                 arena_format(p->arena, "%s%s", launcher_cause(p, problem),
                                              advice_on(p, type, name, problem)));
        c_note(p, "the launcher's '%s' of line %u cannot be read, and no launch depends on it",
               name->text, line);
    }
}

// A declaration is passed over if it can neither launch nor change what has been read so far.
static bool pass_over(Parser *p, TokenRange statement, Error problem) {
    const Token *name = declared_name(statement);
    if (!name || !p->at.frame->unit || may_launch(p, p->at.frame->unit, statement, &(Names){0}))
        return false;
    const Token *call =
        token_is(name + 1, "=") ? torch_call(name + 2) : NULL; // it takes its numbers by value
    for (const Token *token = name + 1, *inner = token; token < statement.end; token++) {
        if (call && token > call && token >= inner && token_is(token, "("))
            inner = token_skip(token);
        if (may_change(p, token, call && token >= inner))
            return false;
    }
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
    Span outer = launcher->statement;
    if (frame->unit != &launcher->library)
        launcher->statement = c_peek(p)->span;
    Attempt attempt;
    c_attempt(p, &attempt);
    if (!parse_address_list(p))
        parse(p);
    Error problem = {attempt.problem.message, launcher_place(p, attempt.problem.span)};
    launcher->statement = outer;
    if (c_succeeds(p, &attempt))
        return;
    launcher->sites.count = sites;
    launcher->attribute_calls.count = calls;
    *frame = before;

    TokenRange statement = {.first = c_peek(p)};
    if (frame->unit == &launcher->library || c_at(p, "}"))
        c_fail_with(p, problem);
    bool is_declaration = declared_type(p) != NULL;
    c_skip_statement(p);
    statement.end = p->at.token;
    if (c_failed(p) || pass_over(p, statement, problem))
        return;
    frame->refusal = frame->refusal.message ? frame->refusal : problem;
    if (!launcher->lost_launch.message &&
        (is_declaration || (frame->unit && may_launch(p, frame->unit, statement, &(Names){0}))))
        launcher->lost_launch = problem;
    launcher_refuse(p, problem);
    if (declared_name(statement)) // so that each later use says why
        launcher_declare_unknown(p, declared_name(statement), launcher_cause(p, problem));
}
