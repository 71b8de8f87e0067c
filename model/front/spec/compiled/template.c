// A CUDA kernel's name, whose template arguments may be the spec's own values.
#include "model/front/spec/compiled/compiled.h"

static const char *text_between(Arena *arena, const Token *first, const Token *end) {
    Text text = {.arena = arena};
    for (const Token *token = first; token < end; token++)
        text_add(&text, "%s%s", token->follows_space && token > first ? " " : "", token->text);
    return text_string(&text);
}

static const char *given_type(Kernel *kernel, const char *name) {
    const Node *node = node_get(node_get(kernel->source, "types"), name);
    const char *text = node ? node_text(kernel->loader, node) : NULL;
    for (Type type = 0; text && type < TYPE_COUNT; type++)
        if (type_is_float(type) && strcmp(text, type_name(type)) == 0)
            return ctype_spelling(kernel->loader->arena, ctype_scalar(type));
    return text;
}

static const Token *skip_to(const Token *token, const Token *close, const char *marks) {
    while (token < close && !token_is_any(token, marks))
        token = token_is(token, "<") ? token_skip_angles(token) : token_skip(token);
    return token < close ? token : close;
}

TemplateParameters template_parameters(Arena *arena, const Declaration *function) {
    TemplateParameters parameters = {0};
    const Token *close = token_skip_angles(function->template_list) - 1;
    for (const Token *first = function->template_list + 1; first < close;) {
        const Token *name_end = skip_to(first, close, ", ="), *end = skip_to(name_end, close, ",");
        array_push(arena, &parameters,
                   {first, name_end[-1].text,
                    token_is_any(first, "typename class") && name_end - first <= 2,
                    name_end < end ? text_between(arena, name_end + 1, end) : NULL});
        first = end + 1;
    }
    return parameters;
}

// An enum takes no plain number, and its name may mean nothing outside its namespace.
const char *template_value(Arena *arena, const TemplateParameter *parameter, const char *value) {
    bool is_plain = token_is_any(parameter->first, "auto bool int unsigned long short size_t "
                                                   "int32_t uint32_t int64_t uint64_t");
    return parameter->is_type || is_plain ? value
                                          : arena_format(arena, "sliceproof_value<%s>{}", value);
}

// NULL if it is left to its default.
static const char *bind_parameter(Kernel *kernel, const Declaration *function,
                                  const TemplateParameter *parameter) {
    Loader *loader = kernel->loader;
    const char *name = parameter->name;
    if (!parameter->is_type)
        return names_a_host_value(loader, name) ? template_value(loader->arena, parameter, name)
                                                : NULL;
    const char *given = given_type(kernel, name);
    const CType *deduced = front_deduce_type(loader->p, function, name);
    return given || !deduced ? given : ctype_spelling(loader->arena, ctype_scalar(deduced->scalar));
}

static const char *bind_by_name(Kernel *kernel, const char *name, const Declaration *function) {
    Loader *loader = kernel->loader;
    TemplateParameters parameters = template_parameters(loader->arena, function);
    Text text = {.arena = loader->recipe->arena};
    size_t bound_length = 0;
    array_each (parameter, &parameters) {
        const char *bound = bind_parameter(kernel, function, parameter);
        if (!bound && !parameter->fallback) {
            c_fail(loader->p, kernel->span,
                   "the kernel's template takes '%s', which the spec does not give; add it under "
                   "%s, or write all the arguments, as in \"%s<...>\"",
                   parameter->name, parameter->is_type ? "`source.types`" : "`params`", name);
            return name;
        }
        text_add(&text, "%s%s", text.length ? ", " : "", bound ? bound : parameter->fallback);
        bound_length = bound ? text.length : bound_length;
    }
    return arena_format(text.arena, "%s<%.*s>", name, (int)bound_length, text_string(&text));
}

const Declaration *template_find_function(Parser *p, const char *name) {
    *p->error = (Error){0};
    DeclarationList found = front_find(p, name, (Span){0});
    array_each (candidate, &found)
        if ((*candidate)->template_list && !declaration_specializes(*candidate))
            return *candidate;
    return found.count ? found.items[0] : NULL;
}

// nvcc cannot say what a template's parameters are called, so the subset's index of the file does.
static const char *with_template_arguments(Kernel *kernel, const char *name) {
    Loader *loader = kernel->loader;
    Error ignored = {0};
    Spec spec = {0};
    Parser p;
    parser_start(&p, loader->arena, &spec, &ignored);
    p.control = loader->p->control;
    index_source_file(loader, &p);
    const Declaration *function = template_find_function(&p, name);
    if (!function)
        return name;
    name = arena_format(loader->recipe->arena, "%s%s", function->space, function->name->text);
    return function->template_list ? bind_by_name(kernel, name, function) : name;
}

static bool is_spec_value(const Loader *loader, const Token *token) {
    return token->kind == TOKEN_NAME && !token_is_any(token - 1, ":: . ->") &&
           !token_is(token + 1, "::") && names_a_host_value(loader, token->text);
}

// Whether it uses the spec's values, and nothing that only C++ knows.
static bool is_spec_expression(const Loader *loader, const Token *first, const Token *end) {
    const Parser *p = loader->p;
    bool uses_spec = false;
    for (const Token *token = first; token < end; token++) {
        bool is_own = is_spec_value(loader, token) || names_get(&p->functions.latest, token->text);
        uses_spec |= is_own;
        if (token->kind == TOKEN_NAME && !is_own && !names_get(&p->imported, token->text) &&
            !token_is_any(token, "min max ceil_div round_up true false int unsigned bool int64_t"))
            return false;
    }
    return uses_spec;
}

typedef struct Namer {
    Kernel *kernel;
    Text part;
} Namer;

static void add_value(Namer *namer, const Token *first, const Token *end) {
    Loader *loader = namer->kernel->loader;
    Snippet snippet = snippet_at(text_between(loader->arena, first, end), namer->kernel->span);
    selector_add(loader, (Selector){.value = read_expression(loader, snippet).value});
    text_add(&namer->part, "%s", first->follows_space ? " " : "");
    array_push(loader->arena, &namer->kernel->name, text_string(&namer->part));
    namer->part = (Text){.arena = loader->arena};
}

// A whole argument is one selector where it can be, so that `n % 2` makes only two instances.
static void add_argument(Namer *namer, const Token *first, const Token *end) {
    const Loader *loader = namer->kernel->loader;
    if (!token_is(end, "<") && is_spec_expression(loader, first, end)) {
        add_value(namer, first, end);
        return;
    }
    for (const Token *token = first; token < end; token++)
        if (is_spec_value(loader, token))
            add_value(namer, token, token + 1);
        else
            text_add(&namer->part, "%s%s", token->follows_space ? " " : "", token->text);
}

void read_cuda_name(Kernel *kernel) {
    Loader *loader = kernel->loader;
    Recipe *recipe = loader->recipe;
    const char *name = node_text(loader, node_get(kernel->source, "kernel"));
    const Node *types = node_get(kernel->source, "types");
    if (!recipe->kernel && node_check_map(loader, types, "`types`"))
        recipe->kernel = strchr(name, '<') ? name : with_template_arguments(kernel, name);
    if (c_failed(loader->p)) {
        recipe->kernel = NULL;
        return;
    }
    Tokens tokens = lex(loader->arena, snippet_at(recipe->kernel, kernel->span));
    const Token *end = &tokens.items[tokens.count - 1], *token = tokens.items;
    array_each (one, &tokens)
        if (one->kind == TOKEN_BAD || token_is_any(one, "; #") ||
            (one == end && one == tokens.items))
            c_fail(loader->p, kernel->span,
                   "`kernel` is a C++ name, such as \"ops::norm<half, 256>\"");
    while (token < end && !token_is(token, "<"))
        token++;
    Namer namer = {kernel, {.arena = loader->arena}};
    text_add(&namer.part, "%s", text_between(loader->arena, tokens.items, token));
    while (token < end) {
        text_add(&namer.part, "%s", token->text);
        const Token *first = ++token;
        while (token < end && !token_is_any(token, "< , >"))
            token = token_skip(token);
        add_argument(&namer, first, token);
    }
    array_push(loader->arena, &kernel->name, text_string(&namer.part));
}

const char *name_cuda_instance(const Kernel *kernel, const uint64_t *selected) {
    Text name = {.arena = kernel->loader->arena};
    for (size_t i = 0; i < kernel->name.count; i++)
        text_add(&name, "%s%s", i ? selector_text(kernel->loader, selected, i - 1) : "",
                 kernel->name.items[i]);
    return text_string(&name);
}
