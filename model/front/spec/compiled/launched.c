// The instance and the arguments that a launcher gives a compiled kernel.
#include "model/front/spec/compiled/compiled.h"

// A value that is no constant is one of the selectors.
static const char *spell_selected(Loader *loader, TemplateArgument argument,
                                  const uint64_t *selected) {
    const Expr *value = argument.value.parts[0];
    for (size_t i = 0; value && value->op != OP_CONSTANT && i < loader->selectors.count; i++)
        if (loader->selectors.items[i].value == value)
            argument.value.parts[0] =
                build_constant(&loader->p->builder, value->type, selected[i], value->span);
    const char *spelling = spell_argument(loader->p, &argument);
    return spelling ? spelling : "";
}

static const char *name_of(Loader *loader, const NamedKernel *kernel, const uint64_t *selected) {
    Text name = {.arena = loader->arena};
    text_add(&name, "%s%s%s", kernel->function->space, kernel->function->name->text,
             kernel->function->template_list ? "<" : "");
    array_each (argument, &kernel->arguments)
        text_add(&name, "%s%s", argument > kernel->arguments.items ? ", " : "",
                 spell_selected(loader, *argument, selected));
    text_add(&name, "%s", kernel->function->template_list ? ">" : "");
    return kernel->signature ? arena_format(loader->arena, "static_cast<void (*)%s>(%s)",
                                            kernel->signature, text_string(&name))
                             : text_string(&name);
}

static Argument argument_of(Loader *loader, const CType *type, const Expr *const *values,
                            Span span);

// What the spec does not give is left out, and so is uninitialized.
static void add_fields(Loader *loader, Argument *map, const CType *type,
                       const Expr *const *values) {
    const Record *record = type->record;
    if (record->gap.message)
        c_fail(loader->p, map->span, "all of '%s' is needed here, and %s",
               ctype_name(loader->arena, type), launcher_cause(loader->p, record->gap));
    array_each (field, &record->fields) {
        if (c_failed(loader->p) || values[field->first]->op == OP_UNDEFINED)
            continue;
        if (!field->name) {
            add_fields(loader, map, field->type, values + field->first);
            continue;
        }
        Argument item = argument_of(loader, field->type, values + field->first, map->span);
        item.key = arena_copy(loader->arena, &(Node){.span = map->span, .text = field->name}, 1,
                              sizeof(Node));
        array_push(loader->arena, &map->items, item);
    }
}

static Argument argument_of(Loader *loader, const CType *type, const Expr *const *values,
                            Span span) {
    Argument argument = {NODE_LIST, span, .type = type};
    if (type->record) {
        argument.kind = NODE_MAP;
        add_fields(loader, &argument, type, values);
    } else if (type->shape == SHAPE_ARRAY || type->shape == SHAPE_VECTOR) {
        const CType *item = type->target ? type->target : ctype_scalar(type->scalar);
        for (int64_t at = 0; at < ctype_scalar_count(type); at += ctype_scalar_count(item))
            array_push(loader->arena, &argument.items,
                       argument_of(loader, item, values + at, span));
    } else {
        argument.kind = NODE_TEXT;
        argument.value = values[0];
    }
    return argument;
}

void name_launched_instance(Loader *loader, Instance *instance) {
    Launched launched = launched_by(loader, instance->selected);
    if (!launched.site)
        return;
    Argument *list = arena_make(loader->arena, Argument);
    *list = (Argument){NODE_LIST, .span = launched.site->span};
    array_each (given, &launched.site->arguments)
        array_push(loader->arena, &list->items,
                   argument_of(loader, given->type,
                               given->type->record ? given->cells.items : given->parts,
                               given->span));
    instance->site = launched.site;
    instance->arguments = list;
    instance->build->name = name_of(loader, launched.kernel, instance->selected);

    // The instances of one site have the same rules, in which the compiler's figures vary.
    array_each (path, &loader->paths)
        if (path->site == launched.site)
            return;
    Parser *p = loader->p;
    const Expr *site = loader->launcher->site;
    array_push(loader->arena, &loader->paths,
               {c_make(p, OP_EQUAL, TYPE_BOOL, site->span, site,
                       c_integer(p, TYPE_I32, launched.site - loader->launcher->sites.items + 1,
                                 site->span),
                       NULL),
                .site = launched.site});
}
