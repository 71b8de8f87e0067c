// Turns a Triton kernel's arguments into the parameters of its PTX, as Triton's launcher does.
#include "model/front/spec/compiled/compiled.h"
#include "model/launch/formula.h"

typedef struct TritonLauncher {
    Kernel *kernel;
    Loader *loader;
    Instance *instance;
    size_t descriptors; // how many have been passed
} TritonLauncher;

static void add_value(const TritonLauncher *launcher, const char *name, const Expr *value) {
    Arena *arena = launcher->loader->arena;
    KernelArgument argument = {name, .size = type_size(value->type)};
    array_push(arena, &argument.pieces, {0, value});
    array_push(arena, &launcher->instance->compiled->arguments, argument);
}

// The sizes and then the strides, outermost first. The strides count elements.
static void add_shape(const TritonLauncher *launcher, const TensorBox *box, Type size_type) {
    Loader *loader = launcher->loader;
    Span span = launcher->kernel->span;
    for (unsigned axis = box->dimensions; axis-- > 0;)
        add_value(launcher, box->name,
                  argument_as(loader, &(Argument){.value = box->sizes[axis]}, size_type));
    const Expr *element = loader_int(loader, type_size(box->type), span);
    for (unsigned axis = box->dimensions; --axis > 0;)
        add_value(launcher, box->name,
                  loader_settle(loader, c_make(loader->p, OP_DIVIDE, TYPE_I64, span,
                                               box->strides[axis], element, NULL)));
    add_value(launcher, box->name, loader_int(loader, 1, span));
}

static void add_tensor_map(const TritonLauncher *launcher, const Argument *map,
                           const MapEncoding *encoding) {
    Loader *loader = launcher->loader;
    TensorBox box = *map->tensor;
    if (box.swizzle && box.swizzle != encoding->swizzle)
        c_fail(loader->p, map->span,
               "Triton gives '%s' a swizzle of %u; leave `swizzle` out, since Triton chooses it",
               box.name, encoding->swizzle);
    if (encoding->box.count != box.dimensions) {
        c_fail(loader->p, map->span, "Triton gives '%s' a box of %zu dimensions", box.name,
               encoding->box.count);
        return;
    }
    box.swizzle = encoding->swizzle;
    for (unsigned axis = 0; axis < box.dimensions; axis++)
        box.box[axis] = loader_int(loader, encoding->box.items[axis], map->span);
    array_push(loader->arena, &launcher->instance->compiled->arguments,
               {box.name, .size = TENSOR_MAP_BYTES});
    tensor_map_place(loader->arena, launcher->instance, 0, map->value, &box);
}

// Before Hopper, Triton compiles a descriptor into a pointer, and masks the accesses itself.
static void add_descriptor(TritonLauncher *launcher, const Argument *map) {
    const Build *build = launcher->instance->build;
    if (launcher->descriptors < build->maps.count) {
        add_tensor_map(launcher, map, &build->maps.items[launcher->descriptors++]);
    } else {
        const Expr *pads_with_nan = c_integer(launcher->loader->p, TYPE_BOOL, false, map->span);
        add_value(launcher, map->tensor->name, map->value);
        add_shape(launcher, map->tensor, TYPE_I64);
        add_value(launcher, map->tensor->name, pads_with_nan);
    }
    add_shape(launcher, map->tensor, TYPE_I32);
}

static void add_slot(TritonLauncher *launcher, const TritonSlot *slot, const char *name) {
    array_each (item, &slot->items)
        add_slot(launcher, item, name);
    if (slot->argument.tensor)
        add_descriptor(launcher, &slot->argument);
    else if (triton_binding_of(launcher->kernel, slot, launcher->instance->selected).type)
        add_value(launcher, name, slot->argument.value);
}

// Each block has its share, for the tensor maps that it makes. Only a GPU needs the memory.
static const Expr *scratch_of(const TritonLauncher *launcher) {
    Loader *loader = launcher->loader;
    const Instance *instance = launcher->instance;
    Span span = launcher->kernel->span;
    Builder *builder = &loader->p->builder;
    Rules *rules = &(Rules){builder, CHECK_LIMITS, loader->spec->targets.items[0]->name, NULL};
    int64_t share = instance->build->scratch_bytes * instance->build->cluster_blocks;
    const Expr *programs = rule_volume(rules, &loader->launch.values[LAUNCH_GRID]);
    const Expr *fits = rule_le(rules, programs, rule_int(rules, INT32_MAX / share));
    Block *outer = build_into(builder, &loader->launch_code);
    rule_require(rules, span,
                 instance->condition ? rule_or(rules, rule_not(rules, instance->condition), fits)
                                     : fits,
                 "the tensor descriptors of {} programs take more than the 2 GiB that Triton can "
                 "address",
                 NULL, programs);
    build_into(builder, outer);
    if (loader->variant->purpose == PURPOSE_PROOF)
        return build_null(builder, span);
    const Expr *size =
        rule_select(rules, rule_within(rules, programs, 1, INT32_MAX / share),
                    rule_mul(rules, programs, rule_int(rules, share)), rule_int(rules, 0));
    Buffer scratch = {"triton_scratch",
                      span,
                      TYPE_U8,
                      SPACE_GLOBAL,
                      .is_scratch = true,
                      .align = TENSOR_MAP_BYTES,
                      .count = build_define(builder, NULL, size)};
    array_push(loader->arena, &scratch.extents, scratch.count);
    Expr *start = build_leaf(builder, OP_BUFFER, TYPE_POINTER, span);
    start->buffer = (BufferId)loader->spec->buffers.count;
    array_push(loader->arena, &loader->spec->buffers, scratch);
    return start;
}

void bind_triton_arguments(Kernel *kernel, Instance *instance) {
    Loader *loader = kernel->loader;
    TritonLauncher launcher = {kernel, loader, .instance = instance};
    array_each (slot, &kernel->parameters)
        add_slot(&launcher, slot, slot->binding.name);
    const Expr *null = build_null(&loader->p->builder, kernel->span);
    add_value(&launcher, "scratch", instance->build->scratch_bytes ? scratch_of(&launcher) : null);
    add_value(&launcher, "profile_scratch", null);
    size_t count = instance->entry->parameters.count;
    if (instance->compiled->arguments.count != count)
        c_fail(loader->p, kernel->span, "Triton's PTX has %zu parameters, where %zu were expected",
               count, instance->compiled->arguments.count);
}
