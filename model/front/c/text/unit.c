#include "model/front/c/text/unit.h"

#include "model/front/c/text/lookup.h"

enum { MAX_SPACE_LENGTH = 4096 };

typedef struct Indexer {
    Arena *arena;
    Unit *unit;
    const char *space;
    ARRAY(const char *) outer_spaces;
    const Token *record; // the name of the struct whose members these are, or NULL
} Indexer;

bool token_is_attribute(const Token *token) {
    return token_is_any(token, "__launch_bounds__ __attribute__ __align__ alignas __declspec "
                               "__cluster_dims__ __maxnreg__ __block_size__ noexcept throw");
}

static Declaration *declare(Indexer *indexer, Declaration model, DeclarationKind kind,
                            const Token *name) {
    Unit *unit = indexer->unit;
    Declaration *declaration = arena_copy(indexer->arena, &model, 1, sizeof model);
    declaration->kind = kind;
    declaration->name = name;
    declaration->directives = unit->directives;
    declaration->namesake = names_get(&unit->latest, name->text);
    names_set(indexer->arena, &unit->latest, name->text, declaration);
    array_push(indexer->arena, &unit->declarations, declaration);
    return declaration;
}

static Viewpoint here(const Indexer *indexer) {
    return (Viewpoint){indexer->space, NULL, indexer->unit->directives};
}

static void declare_using(Indexer *indexer, Declaration model, const Token *token) {
    Unit *unit = indexer->unit;
    unit->uses_std |= token_is(token + token_is(token, "namespace"), "std");
    if (token_is(token, "namespace")) {
        unit->directives =
            unit_add_directive(indexer->arena, unit, here(indexer), token + 1, false);
        return;
    }
    for (; token < model.end; token += 2) { // past the name and a comma
        Found found = unit_find_used(indexer->arena, unit, here(indexer), token, &token);
        if (token->kind != TOKEN_NAME || !token_is_any(token + 1, ", ;"))
            return;
        model.path = found.library;
        model.targets = found.declarations;
        declare(indexer, model, DECLARES_USING, token);
    }
}

static void declare_enum(Indexer *indexer, Declaration model, const Token *keyword) {
    bool is_scoped = token_is_any(keyword + 1, "class struct");
    const Token *name = keyword + 1 + is_scoped;
    while (token_is_attribute(name) || token_is(name, "["))
        name = token_skip(name + token_is_attribute(name));
    if (name->kind != TOKEN_NAME)
        name = token_is(model.first, "typedef") ? token_skip(model.body) : keyword;
    Declaration *last = model.whole = declare(indexer, model, DECLARES_ENUM, name);
    if (is_scoped)
        model.space = arena_format(indexer->arena, "%s%s::", model.space, name->text);
    for (const Token *token = model.body + 1; token < model.end && !token_is(token, "}");
         token = token_skip(token))
        if (token->kind == TOKEN_NAME && token_is_any(token - 1, "{ ,"))
            last = last->next = declare(indexer, model, DECLARES_ENUMERATOR, token);
}

// The name in `(*name)(...)` or `(*const name[2])(...)`, or NULL.
static const Token *function_pointer_at(const Token *open) {
    if (!token_is(open, "(") || !token_is(open + 1, "*") || !token_is(token_skip(open), "("))
        return NULL;
    const Token *name = open + 2 + token_is(open + 2, "const");
    return name->kind == TOKEN_NAME && token_is_any(name + 1, ") [") ? name : NULL;
}

static void declare_variables(Indexer *indexer, Declaration model, DeclarationKind kind) {
    bool is_named = false;
    for (const Token *token = model.specifiers; token + 1 < model.end; token = token_skip(token)) {
        if (!is_named && token->kind == TOKEN_NAME && token_is(token + 1, "<"))
            token = token_skip_angles(token + 1) - 1;
        if (!is_named && function_pointer_at(token)) {
            declare(indexer, model, kind, function_pointer_at(token));
            is_named = true;
        }
        if (!is_named && token->kind == TOKEN_NAME &&
            (token_is_any(token + 1, "= [ { ; ,") ||
             (token_is_attribute(token + 1) && token_is_any(token_skip(token + 2), "= { ; ,")))) {
            declare(indexer, model, kind, token);
            is_named = true;
        }
        is_named &= !token_is(token, ",");
    }
}

// Finds where a declaration ends, and returns its name if it is a function's.
static const Token *measure(Declaration *model) {
    const Token *token = model->specifiers, *name = NULL;
    bool is_past_name = false, has_value = false, has_initializers = false;
    while (token->kind != TOKEN_END && !token_is_any(token, "; }")) {
        const Token *next = token_skip(token);
        has_initializers |= name && token_is(token, ":");
        if (token_is(token, "{") && !model->body &&
            (!has_initializers || token_is_any(token - 1, ") } ..."))) {
            model->body = token;
            if (name && !has_value) {
                model->end = next;
                return name;
            }
        }
        is_past_name |= name && token_is(token, "requires");
        if (!is_past_name && token->kind == TOKEN_NAME && token_is(next, "<") &&
            !token_is(token, "operator"))
            next = token_skip_angles(next);
        if (!is_past_name && token->kind == TOKEN_NAME && token_is(next, "(") &&
            !token_is_attribute(token) && !token_is(token, "decltype") &&
            !(token_is(next + 1, "*") && token_is_any(token_skip(next), "( ["))) {
            name = token;
            model->parameters = next;
        }
        if (token_is(token, "operator")) {
            name = token;
            while (next->kind != TOKEN_END && !token_is_any(next, "( ;"))
                next++;
            model->parameters = next;
        }
        has_value |= token_is(token, "=");
        is_past_name |= token_is_any(token, "= : -> operator");
        token = next;
    }
    model->end = token + token_is(token, ";");
    return name;
}

static const Token *index_declaration(Indexer *indexer, const Token *first) {
    Declaration model = {.unit = indexer->unit, indexer->space, first, .specifiers = first};
    if (token_is(first, "template") && token_is(first + 1, "<")) {
        model.template_list = first + 1;
        model.specifiers = token_skip_angles(first + 1);
    }
    const Token *function = measure(&model);
    const Token *word = model.specifiers + token_is(model.specifiers, "typedef");
    size_t known = indexer->unit->declarations.count;
    if (token_is(word + token_is(word, "extern"), "template")) // an explicit instantiation
        return model.end;
    if (token_is(word, "namespace") && word[1].kind == TOKEN_NAME && token_is(word + 2, "=")) {
        model.path = unit_find_space(indexer->arena, indexer->unit, here(indexer), word + 3);
        declare(indexer, model, DECLARES_NAMESPACE, word + 1);
        return model.end;
    }
    if (token_is(word, "using") && word[1].kind == TOKEN_NAME && token_is(word + 2, "="))
        declare(indexer, model, DECLARES_ALIAS, word + 1);
    else if (token_is(word, "using"))
        declare_using(indexer, model, word + 1);
    else if (function && (function > model.specifiers
                              ? !token_is(function - 1, "::")
                              : indexer->record && token_is(function, indexer->record->text)))
        declare(indexer, model, model.body ? DECLARES_FUNCTION : DECLARES_PROTOTYPE, function);
    else if (token_is(word, "enum") && model.body)
        declare_enum(indexer, model, word);
    else if (token_is_any(word, "struct class union") && !model.body &&
             word[1].kind == TOKEN_NAME && token_is(word + 2, ";"))
        declare(indexer, model, DECLARES_RECORD, word + 1);
    else if (token_is_any(word, "struct class union") && model.body)
        declare(indexer, model, DECLARES_RECORD,
                word > model.specifiers        ? token_skip(model.body)
                : token_is_attribute(word + 1) ? token_skip(word + 2)
                                               : word + 1);
    else if (!function)
        declare_variables(indexer, model,
                          word > model.specifiers ? DECLARES_ALIAS : DECLARES_VARIABLE);
    if (function && token_is(function, "operator") && known < indexer->unit->declarations.count)
        array_push(indexer->arena, &indexer->unit->operators,
                   indexer->unit->declarations.items[known]);
    if (known == indexer->unit->declarations.count && !token_is_any(first, "using ;"))
        array_push(indexer->arena, &indexer->unit->strays, first);
    return model.end > first ? model.end : first + 1;
}

// Returns the token after the `{` of a namespace or a linkage block, or NULL if there is none.
// What an inline or unnamed namespace holds counts as declared around it.
static const Token *enter_space(Indexer *indexer, const Token *first) {
    const Token *token = first + token_is(first, "inline"), *open = token + 1;
    bool is_namespace = token_is(token, "namespace");
    if (!is_namespace && !(token_is(token, "extern") && open++->kind == TOKEN_STRING))
        return NULL;
    while (is_namespace && (open->kind == TOKEN_NAME || token_is_any(open, ":: ( [")))
        open = token_skip(open);
    if (!token_is(open, "{"))
        return NULL;
    array_push(indexer->arena, &indexer->outer_spaces, indexer->space);
    for (const Token *name = token + 1; is_namespace && name < open; name = token_skip(name)) {
        if (name->kind != TOKEN_NAME || token_is(name, "inline") || token_is(name + 1, "("))
            continue;
        Declaration model = {.unit = indexer->unit,
                             indexer->space,
                             first,
                             open,
                             .specifiers = first,
                             .path = indexer->space};
        if (token == first && !token_is(name - 1, "inline") &&
            strlen(indexer->space) < MAX_SPACE_LENGTH)
            model.path = arena_format(indexer->arena, "%s%s::", indexer->space, name->text);
        const Declaration *latest = names_get(&indexer->unit->latest, name->text);
        if (!latest || !latest->path || strcmp(latest->path, model.path) != 0)
            declare(indexer, model, DECLARES_NAMESPACE, name);
        indexer->space = model.path;
    }
    return open + 1;
}

// A macro of some library, called without a semicolon.
static bool is_bare_macro_call(const Token *token) {
    return token_is_capitals(token) && token_is(token + 1, "(") &&
           token_skip(token + 1)->starts_line && !token_is(token_skip(token + 1), "{");
}

void unit_index(Arena *arena, Unit *unit, const Token *tokens) {
    Indexer indexer = {arena, unit, .space = ""};
    for (const Token *token = tokens; token->kind != TOKEN_END;) {
        const Token *inside = enter_space(&indexer, token);
        if (inside) {
            token = inside;
        } else if (token_is(token, "}") && indexer.outer_spaces.count) {
            indexer.space = indexer.outer_spaces.items[--indexer.outer_spaces.count];
            token++;
        } else if (unit->is_file && is_bare_macro_call(token)) {
            token = token_skip(token + 1);
        } else {
            token = index_declaration(&indexer, token);
        }
    }
}

void unit_index_members(Arena *arena, Unit *members, const Declaration *record) {
    Indexer indexer = {arena, members, record->space, .record = record->name};
    members->directives = record->directives;
    for (const Token *token = record->body + 1, *end = token_skip(record->body) - 1; token < end;)
        token = token_is_any(token, "public protected private")
                    ? token + 2
                    : index_declaration(&indexer, token);
}

void declaration_use(Declaration *function) {
    function->is_used = true;
    for (Declaration *at = function->namesake; at && declaration_specializes(function);
         at = at->namesake)
        at->is_used |= at->template_list && !declaration_specializes(at) &&
                       strcmp(at->space, function->space) == 0;
}

bool declaration_says(const Declaration *declaration, const char *word) {
    for (const Token *token = declaration->specifiers; token < declaration->name; token++)
        if (token_is(token, word))
            return true;
    return false;
}
