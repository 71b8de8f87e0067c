// A Triton kernel's parameters and options, specialized as Triton's own launcher would.
#include "model/front/spec/compiled/compiled.h"

enum { DIVISOR = 16 };

static const char *const triton_names[TYPE_COUNT] = {
    [TYPE_BOOL] = "u1",   [TYPE_I8] = "i8",        [TYPE_U8] = "u8",      [TYPE_I16] = "i16",
    [TYPE_U16] = "u16",   [TYPE_I32] = "i32",      [TYPE_U32] = "u32",    [TYPE_I64] = "i64",
    [TYPE_U64] = "u64",   [TYPE_E4M3] = "fp8e4nv", [TYPE_E5M2] = "fp8e5", [TYPE_F16] = "fp16",
    [TYPE_BF16] = "bf16", [TYPE_F32] = "fp32",     [TYPE_F64] = "fp64",   [TYPE_POINTER] = "i64"};

static size_t add_fact(Loader *loader, const Expr *fact, const Expr *pointer) {
    return argument_is_on_host(fact) ? selector_add(loader, (Selector){fact, true, pointer})
                                     : NO_SELECTOR;
}

static TritonSlot new_slot(const char *name) {
    return (TritonSlot){{.name = name},
                        .constant = NO_SELECTOR,
                        .is_null = NO_SELECTOR,
                        .is_one = NO_SELECTOR,
                        .is_aligned = NO_SELECTOR};
}

static void pass_pointer(Loader *loader, const TritonParameter *parameter, TritonSlot *slot) {
    const Expr *pointer = slot->argument.value;
    const char *element = triton_names[slot->argument.type->target->scalar];
    slot->binding.type = parameter->type
                             ? parameter->type
                             : arena_format(loader->arena, "*%s%s", parameter->is_const ? "k" : "",
                                            element ? element : "u8");
    slot->is_null =
        selector_add(loader, (Selector){.value = fact_is_null_pointer(loader->p, pointer)});
    if (parameter->specializes_on_alignment)
        slot->is_aligned = add_fact(loader, fact_is_aligned_to_16(loader->p, pointer), pointer);
}

static bool may_fit_int(const Spec *spec, const Expr *value) {
    array_each (param, &spec->params)
        if (value->op == OP_VARIABLE && value->variable == param->variable)
            return param->min <= INT32_MAX;
    return value->op != OP_CONSTANT || (int64_t)value->bits == (int32_t)value->bits;
}

// Triton passes every Python float as fp32, unless the parameter's annotation says otherwise.
static void pass_number(Loader *loader, const TritonParameter *parameter, TritonSlot *slot) {
    Type type = type_is_float(slot->argument.value->type) ? TYPE_F32 : slot->argument.value->type;
    for (Type named = 0; parameter->type && named < TYPE_COUNT; named++)
        if (named != TYPE_POINTER && triton_names[named] &&
            strcmp(parameter->type, triton_names[named]) == 0)
            type = named;
    if (parameter->type && *parameter->type == '*')
        c_fail(loader->p, slot->argument.span, "the kernel takes '%s' as a pointer",
               parameter->name);
    const Expr *value = slot->argument.value = argument_as(loader, &slot->argument, type);
    slot->binding.type = triton_names[type];
    if (!type_is_integer(type) || type == TYPE_BOOL)
        return;
    if (!parameter->type && type_size(type) == 8 && may_fit_int(loader->spec, value))
        c_note(loader->p,
               "'%s' was compiled with 64 bits, but Triton's launcher gives a value below 2^31 "
               "only 32, with which a product may overflow; to check that, make it an `int`",
               parameter->name);
    if (parameter->specializes_on_one)
        slot->is_one = add_fact(
            loader,
            fact_is_equal_to(loader->p, c_converted(loader->p, value, type_promoted(type)), 1),
            NULL);
    if (parameter->specializes_on_alignment)
        slot->is_aligned = add_fact(loader, fact_is_multiple_of(loader->p, value, DIVISOR), NULL);
}

static void pass_descriptor(Loader *loader, TritonSlot *slot) {
    const TensorBox *box = slot->argument.tensor;
    for (unsigned axis = 0; axis < box->dimensions; axis++)
        slot->block[axis] = selector_add(loader, (Selector){.value = box->box[axis]});
}

static void pass(Loader *loader, const TritonParameter *parameter, const Argument *argument,
                 TritonSlot *slot);

// Triton specializes every item, whatever the parameter says.
static void pass_tuple(Loader *loader, const TritonParameter *parameter, TritonSlot *slot) {
    const TritonParameter plain = {parameter->name, .specializes_on_one = true,
                                   .specializes_on_alignment = true};
    slot->binding.is_tuple = true;
    array_each (item, &slot->argument.items) {
        TritonSlot inner = new_slot(item->key ? item->key->text : NULL);
        pass(loader, &plain, item, &inner);
        array_push(loader->arena, &slot->items, inner);
    }
}

static void pass(Loader *loader, const TritonParameter *parameter, const Argument *argument,
                 TritonSlot *slot) {
    slot->argument = *argument;
    if (!argument->value)
        pass_tuple(loader, parameter, slot);
    else if (argument->tensor)
        pass_descriptor(loader, slot);
    else if (argument->value->type == TYPE_POINTER)
        pass_pointer(loader, parameter, slot);
    else
        pass_number(loader, parameter, slot);
}

static void refuse_unbound(const Kernel *kernel, const TritonParameter *parameter) {
    c_fail(kernel->loader->p, kernel->span,
           "the kernel takes '%s', which the spec does not give; add it under %s", parameter->name,
           parameter->is_constexpr ? "`params`, or under `source.constants` if it is no number"
           : kernel->arguments     ? "`source.arguments`"
                                   : "`buffers` or `params`, or declare it in `host`");
}

static bool is_made_variable(Kernel *kernel, const TritonParameter *parameter) {
    const Node *list = node_get(kernel->source, "runtime");
    size_t count;
    const Node *const *items = node_items(&list, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(node_text(kernel->loader, items[i]), parameter->name) == 0) {
            c_note(kernel->loader->p,
                   "the constexpr '%s' was compiled as an argument, so that one build covers all "
                   "its values",
                   parameter->name);
            return true;
        }
    return false;
}

static TritonSlot read_parameter(Kernel *kernel, const TritonParameter *parameter, size_t *listed) {
    Loader *loader = kernel->loader;
    TritonSlot slot = new_slot(parameter->name);
    const Node *constant = node_get(node_get(kernel->source, "constants"), parameter->name);
    if (constant) {
        slot.binding.value = node_text(loader, constant);
        return slot;
    }
    const Argument *list = kernel->arguments, *argument = NULL;
    if (parameter->is_constexpr || !list)
        argument = argument_named(kernel, parameter->name);
    else if (*listed < list->items.count)
        argument = &list->items.items[(*listed)++];
    const char *fallback = parameter->default_value;
    if (!argument && fallback && parameter->is_tuned)
        c_note(loader->p, "'%s' takes its default of %s, though the kernel's tuner may choose it",
               parameter->name, fallback);
    if (argument && parameter->is_constexpr && argument->value &&
        !is_made_variable(kernel, parameter)) {
        slot.constant = selector_add(loader, (Selector){.value = argument->value});
    } else if (argument) {
        pass(loader, parameter, argument, &slot);
    } else if (!fallback) {
        refuse_unbound(kernel, parameter);
    } else if (!parameter->is_constexpr && strchr("-0123456789TF", *fallback) &&
               !strpbrk(fallback, "i(")) {
        Argument number = read_expression(loader, snippet_at(fallback, kernel->span));
        pass(loader, parameter, &number, &slot);
    }
    return slot;
}

static void check_constants(Kernel *kernel, const TritonFunction *function) {
    Loader *loader = kernel->loader;
    const Node *constants = node_get(kernel->source, "constants");
    Text names = {.arena = loader->arena};
    array_each (parameter, &function->parameters)
        text_add(&names, "%s%s", names.length ? " " : "", parameter->name);
    node_check_keys(loader, constants, "`constants`", text_string(&names));
    const Node *list = node_get(kernel->source, "runtime");
    size_t count;
    const Node *const *items = node_items(&list, &count);
    for (size_t i = 0; i < count; i++)
        if (!token_is_any(&(Token){.text = node_text(loader, items[i])}, text_string(&names)))
            c_fail(loader->p, items[i]->span, "the kernel has no parameter '%s'", items[i]->text);
}

static void check_cache_key(Kernel *kernel, const TritonFunction *function) {
    const Node *wanted = node_get(kernel->source, "cache_key");
    if (wanted && function->cache_key &&
        strcmp(node_text(kernel->loader, wanted), function->cache_key) != 0)
        c_fail(kernel->loader->p, wanted->span,
               "the file gives another '%s' than the one that was launched: its code or its "
               "globals depend on the GPU, were set at run time, or have been edited\n"
               "to check the kernel as the file gives it, delete `cache_key` from the spec",
               function->name);
}

// A word that the spec does not know, or text in Python's quotes, is a string.
static TritonSlot read_option(Loader *loader, const Entry *entry) {
    TritonSlot slot = new_slot(entry->key->text);
    const char *text = node_text(loader, entry->value);
    bool is_word = *text >= 'a' && !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789")];
    if (*text == '\'' || *text == '"' || strcmp(text, "None") == 0)
        slot.binding.value = text;
    else if (is_word && strncmp(slot.binding.name, "num_", strlen("num_")) != 0 &&
             !names_a_host_value(loader, text) &&
             !token_is_any(&(Token){.text = text}, "true false"))
        slot.binding.value = arena_format(loader->arena, "'%s'", text);
    else
        slot.constant = selector_add(
            loader,
            (Selector){.value = read_expression(loader, node_snippet(loader, entry->value)).value});
    return slot;
}

void read_triton_slots(Kernel *kernel) {
    Loader *loader = kernel->loader;
    Recipe *recipe = loader->recipe;
    if (!recipe->triton) {
        recipe->triton = arena_make(recipe->arena, TritonFunction);
        triton_describe(recipe->compilation, recipe->triton, loader->p->control, loader->p->error);
    }
    array_each (note, &recipe->triton->notes)
        c_note(loader->p, "%s", *note);
    check_constants(kernel, recipe->triton);
    check_cache_key(kernel, recipe->triton);
    size_t listed = 0;
    Text names = {.arena = loader->arena};
    array_each (parameter, &recipe->triton->parameters) {
        size_t before = listed;
        array_push(loader->arena, &kernel->parameters, read_parameter(kernel, parameter, &listed));
        if (listed > before)
            text_add(&names, "%s%s", before ? ", " : "", parameter->name);
    }
    if (kernel->arguments && listed < kernel->arguments->items.count)
        c_fail(loader->p, kernel->arguments->span,
               "there are %zu arguments, and beside its constexprs the kernel takes %zu: %s",
               kernel->arguments->items.count, listed, text_string(&names));
    const Node *options = node_get(kernel->source, "options");
    if (options && node_check_map(loader, options, "`options`"))
        array_each (entry, &options->entries)
            array_push(loader->arena, &kernel->options, read_option(loader, entry));
}

static bool is_set(const uint64_t *selected, size_t selector) {
    return selector != NO_SELECTOR && selected[selector];
}

// The variants of a kernel do the same unless a hint is false: then one with wider accesses may
// fault where the proof's does not.
void note_triton_hints(const Kernel *kernel, const uint64_t *selected) {
    Loader *loader = kernel->loader;
    Text names = {.arena = loader->arena};
    array_each (slot, &kernel->parameters)
        if (slot->is_aligned != NO_SELECTOR && !selected[slot->is_aligned] &&
            loader->selectors.items[slot->is_aligned].value->op != OP_CONSTANT)
            text_add(&names, "%s%s", names.length ? ", " : "", slot->binding.name);
    const Source *file = read_named_file(loader);
    if (file && strstr(file->text, ".assume("))
        c_note(loader->p, "a proof does not check tl.assume; where one is false, the variant that "
                          "a launch picks may do anything");
    if (file && names.length &&
        (strstr(file->text, "multiple_of(") || strstr(file->text, "max_contiguous(")))
        c_note(loader->p,
               "the proof is of the variant that takes none of %s for a multiple of 16; a "
               "false tl.multiple_of or tl.max_contiguous may show only in another, which a "
               "case or `multiple_of: 16` selects",
               text_string(&names));
}

// Such as "tensordesc<fp16[128, 64]>", with the outermost side first.
static const char *descriptor_type(Loader *loader, const TritonSlot *slot,
                                   const uint64_t *selected) {
    const TensorBox *box = slot->argument.tensor;
    Text text = {.arena = loader->arena};
    text_add(&text, "tensordesc<%s[", triton_names[box->type]);
    for (unsigned axis = box->dimensions; axis-- > 0;)
        text_add(&text, "%s%s", selector_text(loader, selected, slot->block[axis]),
                 axis ? ", " : "]>");
    return text_string(&text);
}

TritonBinding triton_binding_of(const Kernel *kernel, const TritonSlot *slot,
                                const uint64_t *selected) {
    TritonBinding binding = slot->binding;
    array_each (item, &slot->items)
        array_push(kernel->loader->arena, &binding.items,
                   triton_binding_of(kernel, item, selected));
    if (slot->argument.tensor)
        binding.type = descriptor_type(kernel->loader, slot, selected);
    else if (slot->constant != NO_SELECTOR)
        binding.value = selector_text(kernel->loader, selected, slot->constant);
    else if (is_set(selected, slot->is_null) || is_set(selected, slot->is_one))
        binding =
            (TritonBinding){binding.name, .value = is_set(selected, slot->is_one) ? "1" : "None"};
    else
        binding.is_multiple_of_16 = is_set(selected, slot->is_aligned);
    return binding;
}

const char *name_triton_instance(const Kernel *kernel, const uint64_t *selected) {
    Arena *arena = kernel->loader->arena;
    TritonBindings parameters = {0}, options = {0};
    array_each (slot, &kernel->parameters)
        array_push(arena, &parameters, triton_binding_of(kernel, slot, selected));
    array_each (slot, &kernel->options)
        array_push(arena, &options, triton_binding_of(kernel, slot, selected));
    return triton_variant(arena, &parameters, &options);
}
