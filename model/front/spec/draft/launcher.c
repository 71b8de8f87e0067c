// Finds the host function that launches a kernel, and drafts the spec from its signature.
#include "model/front/c/call/call.h"
#include "model/front/spec/draft/draft.h"

enum { MAX_TRIED_LAUNCHERS = 8, MAX_STAND_INS = 8 };

static bool mentions(const Declaration *function, const char *name) {
    const char *colon = strrchr(name, ':');
    return front_is_mentioned(function, &(Token){.text = colon ? colon + 1 : name});
}

static bool is_kernel(const Declaration *declaration) {
    return declaration_is_function(declaration) && declaration_says(declaration, "__global__");
}

static bool mentions_a_kernel(const Declaration *function) {
    for (const Token *token = function->body; token < function->end; token++) {
        const Declaration *named = names_get(&function->unit->latest, token->text);
        if (named && is_kernel(named))
            return true;
    }
    return false;
}

DeclarationList draft_list_launchers(Parser *p, const char *kernel) {
    DeclarationList launchers = {0};
    Unit *unit = p->host_file ? p->host_file : &p->file;
    array_each (item, &unit->declarations) {
        Declaration *function = *item;
        if (function->kind == DECLARES_FUNCTION && !is_kernel(function) &&
            (kernel ? mentions(function, kernel) : mentions_a_kernel(function)) &&
            launcher_may_launch(p, function))
            array_push(p->arena, &launchers, function);
    }
    return launchers;
}

// With its place among its namesakes, if it has any.
const char *draft_launcher_name(Parser *p, const Declaration *function) {
    size_t place = 0, count = 0;
    for (const Declaration *at = names_get(&function->unit->latest, function->name->text); at;
         at = at->namesake)
        if (at->kind == DECLARES_FUNCTION && strcmp(at->space, function->space) == 0) {
            count++;
            place += at->first <= function->first;
        }
    return arena_format(p->arena, count > 1 ? "%s%s/%zu" : "%s%s", function->space,
                        function->name->text, place);
}

// ---- Its signature

// Of a struct that the host points to, only the fields that the launcher mentions are drafted.
// The offsets only keep the fields apart.
static const Layout *record_layout(Parser *p, const CType *type, const Declaration *user) {
    Layout *layout = arena_make(p->arena, Layout);
    *layout = (Layout){LAYOUT_STRUCT, .name = type->spelling};
    const Record *record = record_of(p, type, p->last);
    for (size_t i = 0; record && i < record->fields.count; i++) {
        const RecordField *field = &record->fields.items[i];
        if (!field->count || runtime_is_stream(field->type) ||
            (user && field->name && !mentions(user, field->name)))
            continue;
        array_push(p->arena, &layout->fields,
                   {field->name, (uint32_t)(field->first * sizeof(uint64_t)), !field->name,
                    field->type->record ? record_layout(p, field->type, user)
                                        : draft_layout(p->arena, field->type)});
    }
    return layout;
}

static bool is_followed_by_arrow(const Declaration *function, const Token *name) {
    for (const Token *token = function->body; token < function->end; token++)
        if (token_is(token, name->text) && token_is(token + 1, "->"))
            return true;
    return false;
}

static void draft_parameter(Draft *draft, Parser *p, const Declaration *function) {
    const Token *name;
    const CType *type = parse_parameter(p, &name);
    if (c_failed(p) || !name || c_at(p, "=") || runtime_is_stream(type) ||
        !front_is_mentioned(function, name))
        return;
    const CType *whole = type;
    type = library_held_type(p, type);
    bool is_string = library_is(p, type, "string");
    if (is_string || (type == whole && library_is(p, type, "optional")) ||
        (type != whole && type->record && !library_is(p, type, "Tensor"))) {
        array_push(
            p->arena, &draft->arguments,
            arena_format(p->arena, "%s: %s", name->text, is_string ? "'\"auto\"'" : "nullptr"));
        return;
    }
    if (library_is(p, type, "Tensor")) {
        const char *own = draft_name(draft, name->text, NULL);
        draft_tensor(draft, function, name->text, own);
        if (strcmp(own, name->text) != 0)
            array_push(p->arena, &draft->arguments,
                       arena_format(p->arena, "%s: %s", name->text, own));
        return;
    }
    bool is_pointed_to =
        type->target && type->target->record && is_followed_by_arrow(function, name);
    const Layout *layout = is_pointed_to  ? record_layout(p, type->target, function)
                           : type->record ? record_layout(p, type, NULL)
                                          : draft_layout(p->arena, type);
    if (c_failed(p) || layout->kind == LAYOUT_OTHER)
        return;
    const char *value = draft_value(draft, layout, name->text, NULL);
    if (strcmp(value, name->text) != 0)
        array_push(p->arena, &draft->arguments,
                   arena_format(p->arena, "%s: %s", name->text, value));
}

static void draft_signature(Draft *draft, Parser *p, Declaration *function) {
    Launcher launcher = {function, .is_compiled = draft->says_compile};
    launcher_start(p, &launcher);
    if (function->template_list)
        draft_template(draft, p, function);
    parse_parameters_start(p, function);
    for (size_t count = 0; c_list_continues(p, ")", count); count++) {
        Attempt attempt;
        c_attempt(p, &attempt);
        draft_parameter(draft, p, function);
        p->at = attempt.position;
        c_succeeds(p, &attempt);
        p->at.token = launcher_parameter_end(c_peek(p));
        c_skip_default(p, ")");
    }
    build_into(&p->builder, launcher.outer);
    p->launcher = NULL;
}

// ---- Whether it serves

// False if the draft's params reach no launch. Else it sets the error only if they reach a refusal.
static bool reaches_a_launch(const Draft *draft, Error *error) {
    const char *text = draft_write(draft);
    const Control *control = &draft->request->control;
    const Spec *spec =
        spec_parse(draft->arena, source_from_text(draft->arena, "draft", text, strlen(text)),
                   &(LoadOptions){.control = *control}, error);
    if (!spec)
        return false;
    const TargetGroup *group = spec->recipe->groups.items;
    Instances instances = instances_of_proof(draft->arena, group, control);
    bool launches = !instances.count; // its checks may reject every param that was tried
    array_each (selected, &instances) {
        const Error *refusal =
            &group->launcher->sites.items[(*selected)[SELECTOR_SITE] - 1].refusal;
        launches |= !refusal->message;
        error_keep(error, draft->arena, refusal);
    }
    return launches;
}

static const char *describe(Arena *arena, const Error *error) {
    Location place = span_locate(error->span);
    return place.path ? arena_format(arena, "%s:%u: %s", place.path, place.line, error->message)
                      : error->message;
}

// ---- What stands in for the rest of the program

// A definition that gives 0, or false, in place of a prototype.
static bool add_function(Draft *draft, Parser *p, const char *name) {
    const Declaration *prototype =
        names_get(&(p->host_file ? p->host_file : &p->file)->latest, name);
    const Token *result = prototype ? prototype->name - 1 : NULL;
    if (!prototype || prototype->kind != DECLARES_PROTOTYPE || prototype->template_list ||
        !token_is_any(result, "bool int int64_t size_t"))
        return false;
    text_add(&draft->functions, "  %s %s(", result->text, name);
    const Token *token = prototype->parameters;
    for (bool is_empty = token_is(token + 1, ")") ||
                         (token_is(token + 1, "void") && token_is(token + 2, ")"));
         !is_empty && token_is_any(token, "( ,");) {
        text_add(&draft->functions, "%sauto", token_is(token, ",") ? ", " : "");
        for (token = launcher_parameter_end(token + 1);
             token->kind != TOKEN_END && !token_is_any(token, ", )");)
            token = token_skip(token);
    }
    text_add(&draft->functions, ") { return %s; }\n", token_is(result, "bool") ? "false" : "1");
    return true;
}

static bool advises(const char *advice, const char *kind) {
    return advice && strncmp(advice + strlen(STAND_IN_ADVICE), kind, strlen(kind)) == 0;
}

// An error ends in advice on what may stand in for a value, or starts with a function's name.
static bool add_stand_in(Draft *draft, Parser *p, const Declaration *function, const Error *error) {
    if (!draft->target && strstr(error->message, TARGET_ADVICE)) {
        draft->target = "h100";
        return true;
    }
    const char *advice = strstr(error->message, STAND_IN_ADVICE);
    const char *quote = advice ? strstr(advice, " '") + 1 : error->message;
    const char *name = arena_string(p->arena, quote + 1, strcspn(quote + 1, "'"));
    if (*quote != '\'' || names_get(&draft->names, name) || name_is_reserved(name))
        return false;
    if (advises(advice, NUMBER_STAND_IN))
        draft_number(draft, name, TYPE_I32);
    else if (advises(advice, FLAG_STAND_IN))
        draft_number(draft, name, TYPE_BOOL);
    else if (advises(advice, POINTER_STAND_IN))
        array_push(p->arena, &draft->buffers, {name, TYPE_F32, .width = 1});
    else if (advises(advice, TENSOR_STAND_IN))
        draft_tensor(draft, function, name, name);
    else if (!add_function(draft, p, name))
        return false;
    draft_name(draft, name, NULL);
    return true;
}

// The draft from this launcher, with a remark on what is in its way. Sets whether it can launch.
static Draft try_launcher(const Draft *draft, Parser *p, Declaration *function, bool *serves) {
    Draft trial = *draft;
    Error error = {0}, second = {0}, *outer = p->error;
    trial.launcher = draft_launcher_name(p, function);
    trial.kernel = NULL;
    p->error = &error;
    draft_signature(&trial, p, function);
    p->error = outer;
    *serves = false;
    for (int round = 0; !error.message; round++) {
        *serves = reaches_a_launch(&trial, &error);
        if (!error.message || round == MAX_STAND_INS || !add_stand_in(&trial, p, function, &error))
            break;
        error = (Error){0};
    }
    Draft narrowed = trial; // what is in the way may be its other kernels
    narrowed.kernel = draft->kernel;
    if (error.message && narrowed.kernel && reaches_a_launch(&narrowed, &second) &&
        (!*serves || !second.message)) {
        trial = narrowed;
        error = second;
        *serves = true;
    }
    if (error.message)
        trial.remark = arena_format(p->arena, "%s%s", *serves ? "Some of these params reach " : "",
                                    describe(p->arena, &error));
    return trial;
}

static bool draft_from_callers(Draft *draft, Parser *p) {
    DeclarationList launchers = draft_list_launchers(p, draft->kernel);
    const char *remark = NULL;
    for (size_t i = 0; i < launchers.count && i < MAX_TRIED_LAUNCHERS; i++) {
        bool serves;
        Draft trial = try_launcher(draft, p, launchers.items[i], &serves);
        if (!serves) {
            remark = arena_format(p->arena, "The launch was not taken from %s. %s", trial.launcher,
                                  trial.remark);
            continue;
        }
        Text others = {.arena = p->arena};
        array_each (other, &launchers)
            if (*other != launchers.items[i])
                text_add(&others, "%s%s", others.length ? ", " : "The kernel is also launched by ",
                         draft_launcher_name(p, *other));
        *draft = trial;
        draft->remark = trial.remark || !others.length ? trial.remark : text_string(&others);
        return true;
    }
    draft->remark = remark;
    return false;
}

bool draft_from_launcher(Draft *draft, Parser *p) {
    if (strchr(draft->kernel, '<'))
        return false;
    Attempt attempt;
    c_attempt(p, &attempt);
    Declaration *named = front_find_launcher(p, draft->kernel, (Span){0});
    if (!c_succeeds(p, &attempt) || !launcher_may_launch(p, named))
        return !strchr(draft->kernel, '/') && draft_from_callers(draft, p);
    draft->kernel = NULL;
    *draft = try_launcher(draft, p, named, &(bool){false});
    return true;
}
