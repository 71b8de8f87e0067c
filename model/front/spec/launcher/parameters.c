// Binds a launcher's parameters to the spec's values: by name, or as `arguments` gives them.
#include <assert.h>

#include "model/front/c/call/call.h"
#include "model/front/spec/compiled/compiled.h"

typedef struct Binder {
    Loader *loader;
    Parser *p;
    const Declaration *function;
    const Argument *arguments; // a list, a map, or NULL
    Names types;               // to CType
} Binder;

static const Argument *item_named(const Argument *map, const char *name) {
    for (size_t i = 0; map && map->kind == NODE_MAP && name && i < map->items.count; i++)
        if (strcmp(map->items.items[i].key->text, name) == 0)
            return &map->items.items[i];
    return NULL;
}

static const Symbol *spec_value(const Parser *p, const char *name) {
    const Symbol *symbol = name ? names_get(&p->globals, name) : NULL;
    return symbol && !symbol->alias ? symbol : NULL;
}

// ---- Values

static Operand converted(Parser *p, Operand value, const CType *type, const Token *name) {
    value.is_null = value.type->shape == SHAPE_POINTER && value.type->is_twin;
    if (type->shape == SHAPE_POINTER && !value.is_null && !ctype_is_open(type) &&
        !value.cells.count)
        return front_pass_buffer(p, value, ctype_plain(p->arena, type), name);
    if (ctype_is_number(type) && value.type->shape == SHAPE_POINTER)
        return c_fail(p, name->span, "the launcher takes '%s' as %s, and this is a buffer",
                      name->text, ctype_name(p->arena, type));
    return c_convert(p, value, type);
}

static Operand value_by_name(Parser *p, const Symbol *symbol, const CType *type,
                             const Token *name) {
    Operand value = symbol->operand;
    value.span = name->span;
    return converted(p, c_value_of(p, value), type, name);
}

static void fill_object(Parser *p, Operand object, const Argument *argument, const Token *name);

static const Token *token_for(Parser *p, const char *text, Span span) {
    return arena_copy(p->arena, &(Token){TOKEN_NAME, .text = text, .span = span}, 1, sizeof(Token));
}

// The spec gives one of these as it would a pointer or a number, and not field by field.
static bool is_one_value(const Parser *p, const CType *type) {
    return library_is(p, type, "Tensor") || library_is(p, type, "optional") ||
           library_is(p, type, "string");
}

static const Argument *argument_from(Parser *p, Operand value, const Token *name) {
    value = c_value_of(p, value);
    Argument argument = {NODE_TEXT, name->span, .value = value.parts[0], value.type};
    return arena_copy(p->arena, &argument, 1, sizeof argument);
}

// With no argument, each field is the spec's value of its name. Returns how many items it has used.
static size_t fill_fields(Parser *p, Operand object, const Argument *argument, size_t used) {
    bool is_list = argument && argument->kind == NODE_LIST;
    if (is_list && object.type->record->gap.message)
        c_fail_with(p, object.type->record->gap);
    array_each (field, &object.type->record->fields) {
        if (!field->count || c_failed(p))
            continue;
        Operand part = record_field(p, object, field);
        part.type = ctype_plain(p->arena, part.type);
        if (!field->name) {
            used = fill_fields(p, part, argument, used);
            continue;
        }
        const Token *name = token_for(p, field->name, object.span);
        const Argument *item = is_list && used < argument->items.count
                                   ? &argument->items.items[used]
                                   : item_named(argument, field->name);
        const Symbol *symbol = argument ? NULL : spec_value(p, field->name);
        used += item != NULL;
        if (symbol && is_one_value(p, part.type))
            item = argument_from(p, symbol->operand, name);
        if (item || (!argument && part.type->record && !is_one_value(p, part.type)))
            fill_object(p, part, item, name);
        else if (symbol && part.type->shape != SHAPE_ARRAY)
            c_store(p, part, value_by_name(p, symbol, part.type, name), object.span);
        else if (runtime_is_stream(part.type))
            c_store(p, part, c_cast(p, runtime_stream(p, object.span), part.type, object.span),
                    object.span);
        else
            for (size_t i = 0; i < part.cells.count; i++)
                ((const Expr **)part.cells.items)[i] =
                    build_leaf(&p->builder, OP_UNDEFINED, part.cells.items[i]->type, object.span);
    }
    return used;
}

static Operand operand_of(const Argument *argument) {
    return (Operand){.type = argument->type, argument->span, {argument->value}};
}

// NULL if the map has no such key.
static const ExprList *numbers_at(Parser *p, const Argument *map, const char *key) {
    const Argument *list = item_named(map, key);
    ExprList *numbers = list ? arena_make(p->arena, ExprList) : NULL;
    bool is_valid = !list || list->kind == NODE_LIST;
    for (size_t i = 0; is_valid && list && i < list->items.count; i++) {
        const Argument *item = &list->items.items[i];
        is_valid = item->kind == NODE_TEXT && type_is_integer(item->value->type) &&
                   argument_is_on_host(item->value);
        if (is_valid)
            array_push(p->arena, numbers, c_converted(p, item->value, TYPE_I64));
    }
    if (!is_valid)
        c_fail(p, list->span, "`%s` is a list of integers that do not depend on the rank", key);
    return numbers;
}

static void fill_tensor(Parser *p, Operand tensor, const Argument *argument) {
    const Argument *data = argument->kind == NODE_TEXT ? argument : item_named(argument, "data");
    const ExprList *sizes = numbers_at(p, argument, "sizes"),
                   *strides = numbers_at(p, argument, "strides");
    if (data && data->kind == NODE_TEXT && argument->items.count <= 1U + !!sizes + !!strides)
        tensor_fill(p, tensor, operand_of(data), sizes, strides);
    else
        c_fail(p, argument->span,
               "a tensor is a buffer, or a map of its `data`, `sizes` and `strides`");
}

// `nullptr` leaves it empty.
static void fill_optional(Parser *p, Operand optional, const Argument *argument,
                          const Token *name) {
    bool is_empty =
        argument->kind == NODE_TEXT && argument->type->target && argument->type->is_twin;
    c_store(p, optional, record_default(p, optional.type, true, name->span), name->span);
    c_store(p, record_member(p, optional, "has_value_"),
            c_value_from(c_integer(p, TYPE_BOOL, !is_empty, name->span)), name->span);
    if (!is_empty)
        fill_object(p, record_member(p, optional, "value_"), argument, name);
}

static void fill_object(Parser *p, Operand object, const Argument *argument, const Token *name) {
    const CType *type = object.type;
    bool is_row = type->shape == SHAPE_ARRAY || type->shape == SHAPE_VECTOR;
    if (c_failed(p))
        return;
    if (!argument) {
        assert(type->record && !is_one_value(p, type));
        fill_fields(p, object, NULL, 0);
    } else if (library_is(p, type, "Tensor")) {
        fill_tensor(p, object, argument);
    } else if (library_is(p, type, "string")) {
        if (argument->kind != NODE_TEXT || argument->value->op != OP_BUFFER ||
            argument->value->buffer < HANDLE_STRING)
            c_fail(p, argument->span, "the launcher takes '%s' as a string, such as '\"auto\"'",
                   name->text);
        else
            c_store(p, record_member(p, object, "text_"), operand_of(argument), argument->span);
    } else if (library_is(p, type, "optional")) {
        fill_optional(p, object, argument, name);
    } else if (type->record && argument->kind != NODE_TEXT) {
        size_t used = fill_fields(p, object, argument, 0);
        if (used < argument->items.count)
            c_fail(p, argument->span,
                   "%zu of these %zu values are for no field of %s that can be read",
                   argument->items.count - used, argument->items.count, ctype_name(p->arena, type));
    } else if (argument->kind == NODE_TEXT && type->shape != SHAPE_ARRAY) {
        Operand value = operand_of(argument);
        if (argument->value->type != TYPE_POINTER && !argument_is_on_host(argument->value))
            c_fail(p, argument->span,
                   "a launcher runs once, so its numbers cannot depend on the rank");
        c_store(p, object, converted(p, value, type, token_for(p, name->text, argument->span)),
                argument->span);
    } else if (argument->kind == NODE_LIST && is_row) {
        const CType *item =
            ctype_plain(p->arena, type->target ? type->target : ctype_scalar(type->scalar));
        size_t step = (size_t)ctype_scalar_count(item), count = object.cells.count / step;
        if (argument->items.count != count)
            c_fail(p, argument->span, "this list has %zu items, and '%s' has %zu",
                   argument->items.count, name->text, count);
        for (size_t i = 0; i < count && !c_failed(p); i++)
            fill_object(p,
                        (Operand){PLACE_CELLS, item, object.span,
                                  .cells = {object.cells.items + i * step, step, NULL}},
                        &argument->items.items[i], name);
    } else {
        c_fail(p, argument->span, "the launcher takes '%s' as %s, which this is not", name->text,
               ctype_name(p->arena, type));
    }
}

// A list or a map that is given for a pointer is the host's own data, which it points to.
static Operand value_given(Parser *p, const Argument *argument, const CType *type,
                           const Token *name) {
    if (argument && argument->kind == NODE_TEXT && ctype_is_open(type))
        type = argument->type;
    bool is_pointed_to = argument && argument->kind != NODE_TEXT && type->shape == SHAPE_POINTER;
    type = ctype_plain(p->arena, is_pointed_to ? type->target : type);
    if (is_pointed_to && !type->record && argument->items.count)
        type = ctype_array(p->arena, type,
                           c_integer(p, TYPE_I64, (int64_t)argument->items.count, name->span));
    if (!type->record && !type_is_number(type->scalar) && type->scalar != TYPE_POINTER)
        return c_fail(p, name->span, "a spec cannot give '%s', of type %s", name->text,
                      ctype_name(p->arena, type));
    Operand object = c_new_cells(p, NULL, type, name->span);
    fill_object(p, object, argument, name);
    return is_pointed_to && type->record ? c_address_of(p, object, name->span) : object;
}

// ---- Parameters

static void bind_unknown(const Binder *binder, const Token *name, const CType *type) {
    const char *where =
        library_is(binder->p, type, "Tensor")   ? "`buffers`"
        : library_is(binder->p, type, "string") ? "`source.arguments`, as in '\"auto\"'"
        : library_is(binder->p, type, "optional")
            ? "`buffers` or `params`, or pass nullptr under `source.arguments`"
        : type->shape != SHAPE_POINTER ? "`params`, or declare it in `host`"
        : type->target->record         ? "`buffers`, or give its fields under `source.arguments`"
                                       : "`buffers`, or pass nullptr under `source.arguments`";
    launcher_declare_unknown(
        binder->p, name,
        arena_format(binder->p->arena, "the spec does not give it; add it under %s", where));
}

// `= {}` or `= std::nullopt`
static bool defaults_to_none(const Token *token) {
    return token_is(token, "=") &&
           (token_is(token + 1, "{") ? token_is(token + 2, "}")
                                     : token_is(token + 2, "::") && token_is(token + 3, "nullopt"));
}

// One that cannot be read or is not given is an error only where the launcher uses it.
static void bind_parameter(const Binder *binder, size_t place) {
    Parser *p = binder->p;
    const Argument *all = binder->arguments;
    const Token *name, *end = launcher_parameter_end(c_peek(p));
    Attempt attempt;
    c_attempt(p, &attempt);
    const CType *type = parse_parameter(p, &name);
    if (p->at.token != end)
        c_unsupported(p, c_peek(p)->span, "this form of a parameter");
    if (!c_succeeds(p, &attempt)) {
        p->at.token = end;
        launcher_declare_unknown(p, end[-1].kind == TOKEN_NAME ? end - 1 : NULL,
                                 launcher_cause(p, attempt.problem));
        return;
    }
    if (!name)
        return;
    bool is_listed = all && all->kind == NODE_LIST;
    const Argument *given = is_listed && place < all->items.count ? &all->items.items[place]
                                                                  : item_named(all, name->text);
    const Symbol *symbol = is_listed ? NULL : spec_value(p, name->text);
    if (!given && symbol && is_one_value(p, type))
        given = argument_from(p, symbol->operand, name);
    if (!given && library_is(p, type, "optional") && defaults_to_none(end))
        given = argument_from(p, c_null(p, name->span), name);
    if (!given && is_one_value(p, type))
        return bind_unknown(binder, name, type);
    Operand value;
    if (runtime_is_stream(type))
        value = c_cast(p, runtime_stream(p, name->span), ctype_plain(p->arena, type), name->span);
    else if (given || (type->record && !is_listed && !type->record->problem.message))
        value = value_given(p, given, type, name);
    else if (symbol)
        value = value_by_name(p, symbol, ctype_referred(p->arena, type), name);
    else if (c_consume(p, "="))
        value = c_at(p, "{") ? parse_braced_value(p, type) : parse_assignment(p);
    else
        return bind_unknown(binder, name, type);
    if (value.type->record && !c_failed(p)) // it may be of a kind that cannot be copied
        c_declare(p, name, value);
    else
        c_bind_name(p, name, type, &value);
}

static void bind_parameters(const Binder *binder) {
    Parser *p = binder->p;
    const Argument *all = binder->arguments;
    const Symbol *outer = p->at.locals;
    size_t count = 0;
    parse_parameters_start(p, binder->function);
    for (; c_list_continues(p, ")", count); count++) {
        bind_parameter(binder, count);
        c_skip_default(p, ")");
    }
    if (all && all->kind == NODE_LIST && all->items.count > count)
        c_fail(p, all->span, "there are %zu arguments, and the launcher takes %zu",
               all->items.count, count);
    for (size_t i = 0; all && all->kind == NODE_MAP && i < all->items.count; i++) {
        const Node *key = all->items.items[i].key;
        Suggestion suggestion = {.word = key->text};
        const Symbol *symbol = p->at.locals;
        for (; symbol != outer && strcmp(symbol->name, key->text) != 0; symbol = symbol->outer)
            suggestion_offer(&suggestion, symbol->name);
        if (symbol == outer)
            c_fail(p, key->span, "the launcher has no parameter '%s'%s", key->text,
                   suggestion_text(p->arena, &suggestion));
    }
}

// ---- The template

// The type of the first argument that is listed for a parameter of this type.
static const CType *type_of_argument(const Binder *binder, const char *name) {
    const Argument *all = binder->arguments;
    const Token *token = binder->function->parameters;
    for (size_t place = 0; all && token_is_any(token, "( ,"); place++) {
        const Token *end = launcher_parameter_end(++token);
        const Argument *given = all->kind == NODE_LIST && place < all->items.count
                                    ? &all->items.items[place]
                                    : item_named(all, end[-1].text);
        const CType *type = given ? given->type : NULL;
        for (; token < end; token++)
            if (type && token_is(token, name) && !(type->target && ctype_is_void(type->target)))
                return ctype_plain(binder->p->arena, type->target ? type->target : type);
        while (token->kind != TOKEN_END && !token_is_any(token, ", )"))
            token = token_skip(token);
    }
    return NULL;
}

static TemplateArgument template_argument(const Binder *binder, const Token *name, bool is_type) {
    Parser *p = binder->p;
    TemplateArgument argument = {.written = p->at};
    const Symbol *symbol = name && !is_type ? spec_value(p, name->text) : NULL;
    if (name && is_type) {
        argument.type = names_get(&binder->types, name->text);
        if (!argument.type)
            argument.type = type_of_argument(binder, name->text);
        if (!argument.type)
            argument.type = front_deduce_type(p, binder->function, name->text);
    }
    if (symbol)
        argument.value = c_value_of(p, symbol->operand);
    else if (!argument.type && c_consume(p, "="))
        argument = parse_template_argument(p);
    else if (!argument.type)
        c_fail(p, name ? name->span : p->last,
               "the launcher takes '%s', which the spec does not give; add it under %s",
               name ? name->text : "a parameter without a name",
               is_type ? "`source.types`" : "`params`");
    return argument;
}

static void bind_template(const Binder *binder) {
    Parser *p = binder->p;
    p->at.token = binder->function->template_list + 1;
    for (size_t count = 0; c_list_continues(p, ">", count); count++) {
        const CType *type;
        const Token *name = parse_template_parameter(p, &type);
        TemplateArgument argument = template_argument(binder, name, !type);
        c_skip_default(p, ">");
        if (c_failed(p))
            return;
        c_bind_template_parameter(p, name, type, argument);
        array_push(p->arena, &p->at.frame->instance, argument);
    }
    const Declaration *special =
        c_find_specialization(p, (Declaration *)binder->function, p->at.frame->instance);
    if (special)
        c_fail(p, special->name->span,
               "for these template arguments the launcher is this specialization; name it by its "
               "place in the file, as in '%s/2'",
               special->name->text);
}

// A compiled kernel may be given a type, or a function, that only nvcc knows.
static void read_types(Binder *binder, const Node *types) {
    Parser *p = binder->p;
    Position before = p->at;
    for (size_t i = 0; types && i < types->entries.count && !c_failed(p); i++) {
        const Entry *entry = &types->entries.items[i];
        const char *text = node_text(binder->loader, entry->value);
        Attempt attempt;
        c_attempt(p, &attempt);
        const CType *type = front_type(p, node_snippet(binder->loader, entry->value));
        if (!c_succeeds(p, &attempt) && (!p->launcher->is_compiled || strpbrk(text, ";#\"\r\n")))
            c_fail_with(p, attempt.problem);
        names_set(p->arena, &binder->types, entry->key->text,
                  (void *)(attempt.problem.message ? launcher_foreign_type(p, text) : type));
    }
    p->at = before;
}

void bind_launcher(Loader *loader, Launcher *launcher) {
    const Node *source = node_get(loader->root, "source"), *types = node_get(source, "types"),
               *given = node_get(source, "arguments");
    if (given && given->kind == NODE_TEXT)
        c_fail(loader->p, given->span, "`arguments` is a list in order, or a map by name");
    Argument arguments = given ? read_argument(&(Kernel){.loader = loader}, given) : (Argument){0};
    Binder binder = {loader, loader->p, launcher->function, .arguments = given ? &arguments : NULL};
    launcher_start(loader->p, launcher);
    if (node_check_map(loader, types, "`types`"))
        read_types(&binder, types);
    if (launcher->function->template_list)
        bind_template(&binder);
    bind_parameters(&binder);
}
