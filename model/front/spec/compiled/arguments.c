// Fits the spec's arguments to a kernel's parameters, as pieces at byte offsets.
#include "model/front/spec/compiled/compiled.h"

enum { TENSOR_MAP_ALIGN = 64 };

typedef struct Binder {
    Loader *loader;
    Instance *instance;
    KernelArgument *into;
} Binder;

static void add_piece(const Binder *binder, uint32_t offset, const Expr *value) {
    array_push(binder->loader->arena, &binder->into->pieces, {offset, value});
}

static void add_tensor_map(const Binder *binder, uint32_t offset, const Argument *map) {
    tensor_map_place(binder->loader->arena, binder->instance, offset, map->value, map->tensor);
}

static const char *kind_of(const Argument *argument) {
    if (argument->value)
        return argument->value->type == TYPE_POINTER ? "a pointer" : "a number";
    return argument->kind == NODE_LIST ? "a list" : "a map";
}

// A launcher may cast, so this is no error.
static void note_other_element(Loader *loader, const Argument *argument, const Layout *taken,
                               const char *path) {
    const CType *held = argument->type->target;
    if (taken && taken->kind == LAYOUT_NUMBER && taken->size > 1 && held && ctype_is_number(held) &&
        taken->type != held->scalar &&
        (taken->size != type_size(held->scalar) || type_is_float(taken->type) ||
         type_is_float(held->scalar)))
        c_note(loader->p, "the kernel takes '%s' as a pointer to %s, and is given one to %s", path,
               type_name(taken->type), type_name(held->scalar));
}

static void fit(const Binder *binder, const Argument *argument, const Layout *layout,
                uint32_t offset, const char *path);

void argument_list_fields(Arena *arena, const Layout *layout, uint32_t offset, bool opens_unnamed,
                          Fields *fields) {
    array_each (field, &layout->fields)
        if (field->is_base || (opens_unnamed && !field->name))
            argument_list_fields(arena, field->layout, offset + field->offset, opens_unnamed,
                                 fields);
        else
            array_push(arena, fields,
                       {field->name, offset + field->offset, .layout = field->layout});
}

static const char *names_of(Arena *arena, const Fields *fields) {
    Text names = {.arena = arena};
    array_each (field, fields)
        text_add(&names, "%s%s", names.length ? ", " : "", field->name ? field->name : "(no name)");
    return text_string(&names);
}

static void fit_field(const Binder *binder, const Argument *argument, const Field *field,
                      const char *path) {
    fit(binder, argument, field->layout, field->offset,
        field->name ? arena_format(binder->loader->arena, "%s.%s", path, field->name) : path);
}

static void fit_map(const Binder *binder, const Argument *map, const Layout *layout,
                    uint32_t offset, const char *path) {
    Loader *loader = binder->loader;
    Fields fields = {0};
    argument_list_fields(loader->arena, layout, offset, true, &fields);
    array_each (item, &map->items) {
        const Field *found = NULL; // the last, since a class's own field hides its base's
        array_each (field, &fields)
            if (strcmp(field->name, item->key->text) == 0)
                found = field;
        if (found)
            fit_field(binder, item, found, path);
        else
            c_fail(loader->p, item->key->span, "%s has no field '%s'; its fields are: %s",
                   layout->name, item->key->text, names_of(loader->arena, &fields));
    }
}

static void fit_list(const Binder *binder, const Argument *list, const Layout *layout,
                     uint32_t offset, const char *path) {
    Loader *loader = binder->loader;
    Fields fields = {0};
    argument_list_fields(loader->arena, layout, offset, false, &fields);
    if (layout->kind == LAYOUT_UNION && fields.count)
        fields.count = 1;
    // A struct that only wraps an array, as std::array does, takes the array's items.
    if (fields.count == 1 && fields.items->layout->kind == LAYOUT_ARRAY &&
        (list->items.count != 1 || list->items.items->kind == NODE_TEXT)) {
        fit_field(binder, list, fields.items, path);
        return;
    }
    if (list->items.count != fields.count)
        c_fail(loader->p, list->span, "this list has %zu items, and %s has %zu fields: %s",
               list->items.count, layout->name, fields.count, names_of(loader->arena, &fields));
    for (size_t i = 0; i < fields.count && !c_failed(loader->p); i++)
        fit_field(binder, &list->items.items[i], &fields.items[i], path);
}

// Elements after those of the list are uninitialized.
static void fit_array(const Binder *binder, const Argument *list, const Layout *layout,
                      uint32_t offset, const char *path) {
    Loader *loader = binder->loader;
    if (list->items.count > layout->count)
        c_fail(loader->p, list->span, "this list has %zu items, and '%s' has room for %u",
               list->items.count, path, layout->count);
    for (uint32_t i = 0; i < list->items.count && !c_failed(loader->p); i++)
        fit(binder, &list->items.items[i], layout->element, offset + i * layout->element->size,
            arena_format(loader->arena, "%s[%u]", path, i));
}

// A launcher's struct must not pass for one that a constructor would make of it.
static bool is_same_class(const CType *type, const Layout *layout) {
    if (!type->record)
        return strlen(layout->name) <= strlen("__nv_bfloat162") &&
               layout->fields.count == type->width;
    const char *name = type->record->declaration->name->text;
    return strncmp(layout->name, name, strlen(name)) == 0;
}

static void fit(const Binder *binder, const Argument *argument, const Layout *layout,
                uint32_t offset, const char *path) {
    Loader *loader = binder->loader;
    const Expr *value = argument->value;
    const char *advice = "";
    if (argument->tensor) {
        if (layout->kind != LAYOUT_STRUCT || layout->size != TENSOR_MAP_BYTES)
            c_fail(loader->p, argument->span,
                   "the kernel takes '%s' as %s; a tensor map is passed by value, as a CUtensorMap",
                   path, layout->name);
        add_tensor_map(binder, offset, argument);
        return;
    }
    const LaunchSite *site = binder->instance->site;
    if (site && site->copies_bytes && value &&
        (layout->kind == LAYOUT_NUMBER || layout->kind == LAYOUT_POINTER))
        launcher_require_same_bytes(loader->p, value->type,
                                    layout->kind == LAYOUT_NUMBER ? layout->type : TYPE_POINTER,
                                    argument->span);
    switch (layout->kind) {
    case LAYOUT_NUMBER:
        if (!value || value->type == TYPE_POINTER)
            break;
        add_piece(binder, offset, argument_as(loader, argument, layout->type));
        return;
    case LAYOUT_POINTER:
        advice = "; list it under `buffers`, or pass nullptr";
        if (value && site && value->op == OP_CONSTANT && !value->bits)
            value = build_null(&loader->p->builder, value->span);
        if (!value || value->type != TYPE_POINTER)
            break;
        note_other_element(loader, argument, layout->element, path);
        add_piece(binder, offset, value);
        return;
    case LAYOUT_ARRAY:
        advice = "; give its elements as a list";
        if (argument->kind != NODE_LIST)
            break;
        fit_array(binder, argument, layout, offset, path);
        return;
    case LAYOUT_STRUCT:
    case LAYOUT_UNION:
        advice = "; give its fields as a map or a list, under `source.arguments`";
        if (value || (argument->type && !is_same_class(argument->type, layout)))
            break;
        (argument->kind == NODE_MAP ? fit_map : fit_list)(binder, argument, layout, offset, path);
        return;
    case LAYOUT_OTHER: advice = "; a spec cannot set it"; break;
    }
    c_fail(loader->p, argument->span, "the kernel takes '%s' as %s, and this is %s%s", path,
           layout->name, kind_of(argument), advice);
}

static void refuse_overlap(const Binder *binder, Span span) {
    const KernelArgument *argument = binder->into;
    bool *is_set = arena_array(binder->loader->arena, bool, argument->size);
    array_each (piece, &argument->pieces)
        for (uint32_t at = piece->offset; at < piece->offset + type_size(piece->value->type);
             at++) {
            if (at >= argument->size || is_set[at]) {
                c_fail(binder->loader->p, span, "two of these fields share their bytes");
                return;
            }
            is_set[at] = true;
        }
}

static bool holds_data(const Layout *layout) {
    array_each (field, &layout->fields)
        if (holds_data(field->layout))
            return true;
    return layout->kind != LAYOUT_STRUCT;
}

static Binder start_argument(Loader *loader, Instance *instance, const char *name) {
    CompiledKernel *compiled = instance->compiled;
    const PtxParameter *parameter = &instance->entry->parameters.items[compiled->arguments.count];
    array_push(loader->arena, &compiled->arguments, {name, .size = parameter->size});
    return (Binder){loader, instance, &compiled->arguments.items[compiled->arguments.count - 1]};
}

// Optimized PTX names a parameter only to declare it, unless the code reads it.
static bool is_read(const Instance *instance, size_t index) {
    const char *name = instance->entry->parameters.items[index].name;
    const Source *ptx = instance->build->own_ptx;
    size_t length = strlen(name);
    for (const char *at = ptx->text; (at = strstr(at, name)); at += length) {
        const char *line = span_locate((Span){ptx, (uint32_t)(at - ptx->text), 0}).line_text;
        if ((at[length] < '0' || at[length] > '9') &&
            strncmp(line + strspn(line, " \t"), ".param", strlen(".param")) != 0)
            return true;
    }
    return false;
}

static void refuse_unbound(const Kernel *kernel, const Field *parameter) {
    LayoutKind kind = parameter->layout->kind;
    const char *where = !parameter->name                                 ? "`source.arguments`"
                        : strstr(parameter->layout->name, "CUtensorMap") ? "`tensor_maps`"
                        : kind == LAYOUT_POINTER                         ? "`buffers`"
                        : kind == LAYOUT_NUMBER ? "`params`, or declare it in `host`"
                                                : "`source.arguments`, with the others in order";
    c_fail(kernel->loader->p, kernel->span,
           "the kernel takes '%s', which the spec does not give; add it under %s",
           parameter->name ? parameter->name : "a parameter without a name", where);
}

void bind_cuda_arguments(Kernel *kernel, Instance *instance) {
    Loader *loader = kernel->loader;
    const Fields *parameters = &instance->build->parameters;
    const Argument *list = instance->site ? instance->arguments : kernel->arguments;
    if (parameters->count != instance->entry->parameters.count)
        c_fail(loader->p, kernel->span, "nvcc describes %zu parameters, and its PTX has %zu",
               parameters->count, instance->entry->parameters.count);
    else if (list && list->items.count != parameters->count)
        c_fail(loader->p, list->span, "there are %zu arguments, and the kernel takes %zu: %s",
               list->items.count, parameters->count, names_of(loader->arena, parameters));
    for (size_t i = 0; i < parameters->count && !c_failed(loader->p); i++) {
        const Field *parameter = &parameters->items[i];
        const char *name =
            parameter->name ? parameter->name : arena_format(loader->arena, "argument %zu", i + 1);
        Binder binder = start_argument(loader, instance, name);
        const Argument *argument =
            list ? &list->items.items[i] : argument_named(kernel, parameter->name);
        if (argument) {
            fit(&binder, argument, parameter->layout, 0, name);
            refuse_overlap(&binder, argument->span);
        } else if (holds_data(parameter->layout) && is_read(instance, i)) {
            refuse_unbound(kernel, parameter);
        }
    }
}

static uint32_t round_up_to(uint32_t offset, uint32_t align) {
    return (offset + align - 1) / align * align;
}

static uint32_t align_of(const Argument *argument) {
    uint32_t align = argument->tensor  ? TENSOR_MAP_ALIGN
                     : argument->value ? type_size(argument->value->type)
                                       : 1;
    array_each (item, &argument->items) {
        uint32_t own = align_of(item);
        align = own > align ? own : align;
    }
    return align;
}

// By C's rules, from each expression's own type. Returns where it ends.
static uint32_t lay_out(const Binder *binder, const Argument *argument, uint32_t offset) {
    uint32_t align = align_of(argument);
    offset = round_up_to(offset, align);
    if (argument->kind == NODE_MAP)
        c_fail(binder->loader->p, argument->span,
               "PTX has no names for fields; give them as a list, in order");
    if (argument->tensor) {
        add_tensor_map(binder, offset, argument);
        return offset + TENSOR_MAP_BYTES;
    }
    if (argument->value) {
        add_piece(binder, offset, argument->value);
        return offset + align;
    }
    array_each (item, &argument->items)
        offset = lay_out(binder, item, offset);
    return round_up_to(offset, align);
}

// PTX says how wide a parameter is, but not its sign, and it may declare a float as bits.
static Type type_for(const PtxParameter *parameter, Type given) {
    static const Type integers[][2] = {[1] = {TYPE_U8, TYPE_I8},
                                       [2] = {TYPE_U16, TYPE_I16},
                                       [4] = {TYPE_U32, TYPE_I32},
                                       [8] = {TYPE_U64, TYPE_I64}};
    if (type_is_float(parameter->type) && given != TYPE_POINTER)
        return parameter->type;
    return type_is_integer(given) && type_is_integer(parameter->type)
               ? integers[parameter->size][type_is_signed(given)]
               : given;
}

void bind_ptx_arguments(Kernel *kernel, Instance *instance) {
    Loader *loader = kernel->loader;
    const Argument *list = kernel->arguments;
    size_t count = instance->entry->parameters.count;
    if (!list && count)
        c_fail(loader->p, kernel->span,
               "PTX has no names for parameters; list its %zu arguments under `source.arguments`",
               count);
    else if (list && list->items.count != count)
        c_fail(loader->p, list->span, "there are %zu arguments, and the entry takes %zu",
               list->items.count, count);
    for (size_t i = 0; list && i < count && !c_failed(loader->p); i++) {
        const PtxParameter *parameter = &instance->entry->parameters.items[i];
        Argument argument = list->items.items[i];
        if (argument.value && !argument.tensor)
            argument.value =
                argument_as(loader, &argument, type_for(parameter, argument.value->type));
        Binder binder =
            start_argument(loader, instance, arena_format(loader->arena, "argument %zu", i + 1));
        uint32_t size = lay_out(&binder, &argument, 0);
        if (size != parameter->size && round_up_to(size, parameter->align) != parameter->size)
            c_fail(loader->p, argument.span,
                   "this is %u bytes, and the entry's parameter %zu is %u; each expression has the "
                   "size of its own type, so write int64_t(n) or 1.0f where that is meant",
                   size, i + 1, parameter->size);
    }
}
