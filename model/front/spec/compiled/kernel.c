// Compiles the instances of a kernel, and lowers each under the condition that it is launched.
#include <assert.h>

#include "model/front/spec/compiled/compiled.h"
#include "model/launch/formula.h"

enum { MAX_LISTED_ENTRIES = 20 };

static SourceKind kind_of(const Kernel *kernel) {
    return kernel->loader->recipe->compilation->kind;
}

const char *find_ptx_entry(Arena *arena, const PtxModule *module, const char *wanted, Span span,
                           Error *error) {
    const char *found = NULL;
    size_t matches = 0, count = ptx_entry_count(module);
    Text all = {.arena = arena}, matching = all;
    for (size_t i = 0; i < count; i++) {
        const char *name = ptx_entry_name(module, i), *plain = ptx_source_name(arena, name);
        if (wanted && strcmp(name, wanted) == 0)
            return name;
        if (i < MAX_LISTED_ENTRIES)
            text_add(&all, "%s%s", i ? ", " : "", plain);
        const char *last = strrchr(plain, ':');
        if (wanted && strcmp(plain, wanted) != 0 && !(last && strcmp(last + 1, wanted) == 0))
            continue;
        if (matches++ < MAX_LISTED_ENTRIES)
            text_add(&matching, "%s%s", found ? ", " : "", name);
        found = name;
    }
    if (!count)
        error_set(error, arena, span, "this PTX has no entry");
    else if (!matches)
        error_set(error, arena, span, "this PTX has no entry '%s'; it has: %s", wanted,
                  text_string(&all));
    else if (matches > 1)
        error_set(error, arena, span, "name the kernel that is meant: %s", text_string(&matching));
    return matches == 1 ? found : NULL;
}

// Relative paths in a PTX file's line table are most likely those of its own folder.
static void open_ptx_file(Kernel *kernel, Instance *instance) {
    Loader *loader = kernel->loader;
    const Source *text = read_named_file(loader);
    instance->module = text
                           ? ptx_open(loader->arena, text,
                                      path_beside(loader->arena, text->path, "."), loader->p->error)
                           : NULL;
    if (!instance->module)
        return;
    const Node *name = node_get(kernel->source, "kernel");
    const char *entry =
        find_ptx_entry(loader->arena, instance->module, name ? node_text(loader, name) : NULL,
                       kernel->span, loader->p->error);
    if (!entry || !ptx_entry(instance->module, entry, loader->p->error))
        return;
    const char *own = ptx_extract(instance->module, entry);
    *instance->build = (Build){
        entry, source_from_text(loader->arena, text->path, own, strlen(own)), entry,
        .compiler = arena_format(loader->arena, "PTX for %s", ptx_target(instance->module))};
}

static void name_instance(Kernel *kernel, Instance *instance) {
    switch (kind_of(kernel)) {
    case SOURCE_CUDA:
        if (kernel->loader->launcher)
            name_launched_instance(kernel->loader, instance);
        else
            instance->build->name = name_cuda_instance(kernel, instance->selected);
        break;
    case SOURCE_PTX: open_ptx_file(kernel, instance); break;
    case SOURCE_TRITON:
        instance->build->name = name_triton_instance(kernel, instance->selected);
        break;
    }
}

static void bind_instance(Kernel *kernel, Instance *instance) {
    Loader *loader = kernel->loader;
    const Build *build = instance->build;
    if (!instance->module)
        instance->module = ptx_open(loader->arena, build->ptx, loader->recipe->compilation->folder,
                                    loader->p->error);
    if (instance->module)
        instance->entry = ptx_entry(instance->module, build->entry, loader->p->error);
    if (!instance->entry)
        return;
    instance->compiled = arena_make(loader->arena, CompiledKernel);
    *instance->compiled = (CompiledKernel){build->ptx, .entry = build->entry};
    switch (kind_of(kernel)) {
    case SOURCE_CUDA: bind_cuda_arguments(kernel, instance); break;
    case SOURCE_PTX: bind_ptx_arguments(kernel, instance); break;
    case SOURCE_TRITON: bind_triton_arguments(kernel, instance); break;
    }
}

static Block lower_instance(Kernel *kernel, const Instance *instance) {
    Loader *loader = kernel->loader;
    const Expr *values[LAUNCH_FIELD_COUNT];
    memcpy(values, loader->launch.values, sizeof values);
    if (instance->site)
        launched_values(instance->site, values);
    Block code = {0};
    Builder builder = {loader->arena, loader->spec, &code, STORAGE_THREAD};
    PtxLaunch launch = instance->launch;
    assert(instance->compiled);
    launch.arguments = instance->compiled->arguments.items;
    launch.dynamic_shared_bytes = values[LAUNCH_SHARED_BYTES];
    launch.is_cooperative = values[LAUNCH_COOPERATIVE];
    launch.host = &loader->spec->host;
    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] = values[LAUNCH_GRID + axis];
        launch.block[axis] = values[LAUNCH_BLOCK + axis];
        launch.cluster[axis] = values[LAUNCH_CLUSTER + axis];
    }
    if (is_triton(loader)) {
        launch.is_triton = true;
        launch.block[0] = loader_int(loader, instance->build->threads, kernel->span);
        launch.dynamic_shared_bytes =
            loader_int(loader, instance->build->dynamic_shared, kernel->span);
    }
    launch.registers = instance->build->registers;
    launch.condition = instance->condition;
    launch.offered = variables_offered(loader, instance->compiled);
    PtxKernel lowered = {0};
    ptx_lower(&builder, instance->module, instance->entry, &launch, &lowered, loader->p->error);
    memcpy(instance->compiled->warp_roles, lowered.warp_roles, sizeof lowered.warp_roles);
    array_each (variable, &lowered.variables)
        variables_bind(loader, instance, variable);
    array_each (note, &lowered.notes)
        c_note(loader->p, "%s", *note);
    if (instance->build->static_shared < 0)
        instance->build->static_shared = lowered.static_shared_bytes;
    return code;
}

static Block lower_all(Kernel *kernel, const Instance instances[], size_t count) {
    Loader *loader = kernel->loader;
    Block *codes = arena_array(loader->arena, Block, count), rest = {0};
    for (size_t i = 0; i < count && !c_failed(loader->p); i++)
        codes[i] = lower_instance(kernel, &instances[i]);
    if (count == 1) // that it is the one launched is required, or known
        return codes[0];
    Builder builder = {loader->arena, loader->spec, &rest, STORAGE_THREAD};
    for (size_t i = 0; i < count; i++)
        build_if(&builder, instances[i].condition, codes[i], (Block){0});
    return rest;
}

static void describe_builds(Loader *loader, const Build builds[], size_t count) {
    const Compilation *compilation = loader->recipe->compilation;
    Text text = {.arena = loader->arena};
    for (size_t i = 0; i < count; i++)
        if (!strstr(text_string(&text), builds[i].compiler))
            text_add(&text, "%s%s", i ? "; " : "", builds[i].compiler);
    loader->spec->compiler = count ? text_string(&text) : NULL;
    if (count && builds->registers < 0)
        c_note(loader->p,
               "nvcc was not found, so the kernel's registers are not known to `limits`");
    if (compilation->cache_trouble)
        c_note(loader->p,
               "the compiled kernel was not cached: %s; SLICEPROOF_CACHE names another folder",
               compilation->cache_trouble);
}

static Block compile_and_lower(Kernel *kernel) {
    Loader *loader = kernel->loader;
    const Variant *variant = loader->variant;
    size_t count = variant->instances.count;
    selectors_limit(loader, kernel->span);
    const Expr **conditions = arena_array(loader->arena, const Expr *, count);
    Build *builds = arena_array(loader->arena, Build, count);
    Instance *instances = arena_array(loader->arena, Instance, count);
    for (size_t i = 0; i < count && !c_failed(loader->p); i++) {
        instances[i] = (Instance){variant->instances.items[i], .build = &builds[i]};
        name_instance(kernel, &instances[i]);
        if (variant->purpose == PURPOSE_PROOF)
            conditions[i] = instances[i].condition =
                selectors_condition(loader, instances[i].selected, false);
    }
    if (!c_failed(loader->p))
        compile_builds(loader->recipe->compilation, architecture_of(loader->spec->targets.items[0]),
                       variant->purpose, builds, count, loader->p->control, loader->p->error);
    for (size_t i = 0; i < count && !c_failed(loader->p); i++)
        bind_instance(kernel, &instances[i]);
    if (c_failed(loader->p))
        return (Block){0};
    if (variant->purpose == PURPOSE_PROOF)
        selectors_require(loader, conditions, kernel->span);
    else if (count)
        loader->spec->compiled = instances->compiled;
    if (variant->purpose == PURPOSE_PROOF && is_triton(loader) && count)
        note_triton_hints(kernel, instances->selected);
    describe_builds(loader, builds, count);
    demands_settle_launch(kernel, instances, count);
    Block code = lower_all(kernel, instances, count);
    demands_add(kernel, instances, count);
    return code;
}

Block read_compiled_kernel(Loader *loader) {
    Kernel kernel = {loader, node_get(loader->root, "source"),
                     .span = loader->recipe->compilation->span};
    if (loader->launcher)
        return loader->variant->has_kernel ? compile_and_lower(&kernel) : (Block){0};
    read_tensor_maps(&kernel);
    const Node *list = node_get(kernel.source, "arguments");
    if (list && list->kind != NODE_LIST)
        c_fail(loader->p, list->span, "`arguments` is a list, with one item for each parameter");
    Argument arguments = list ? read_argument(&kernel, list) : (Argument){0};
    kernel.arguments = list ? &arguments : NULL;
    if (c_failed(loader->p))
        return (Block){0};
    switch (kind_of(&kernel)) {
    case SOURCE_CUDA: read_cuda_name(&kernel); break;
    case SOURCE_PTX: break;
    case SOURCE_TRITON: read_triton_slots(&kernel); break;
    }
    return loader->variant->has_kernel && !c_failed(loader->p) ? compile_and_lower(&kernel)
                                                               : (Block){0};
}
