// The kernels that a launcher reaches, as the subset reads them.
#include "model/front/spec/loader.h"

// The launcher saw the file as the host's compiler does, and the kernel is the device's.
static Declaration *on_device(Parser *p, const Declaration *kernel, Span span) {
    Declaration *found = NULL;
    size_t count = 0;
    for (Declaration *at = names_get(&p->file.latest, kernel->name->text); at; at = at->namesake)
        if (at->kind == DECLARES_FUNCTION && span_equals(at->name->span, kernel->name->span) &&
            strcmp(at->space, kernel->space) == 0) {
            found = at;
            count++;
        }
    if (count != 1)
        c_fail(p, span, "the file has no one definition of this '%s' for the device",
               kernel->name->text);
    return c_failed(p) ? NULL : found;
}

// Each kernel has its own arrays, its own attributes and its own blockDim.
static Block lower_launch(Loader *loader, Launched launched, const Expr *condition) {
    Parser *p = loader->p;
    Declaration *kernel = on_device(p, launched.kernel->function, launched.site->span);
    if (!kernel)
        return (Block){0};
    const Expr *any = p->launched;
    p->launched = condition ? condition : any;
    p->first_array = (BufferId)loader->spec->buffers.count;
    p->arrays = (Names){0};
    p->launch_bounds = NULL;
    p->demands = (KernelDemands){0};
    launched_values(launched.site, p->launch);
    Block code =
        front_file_kernel(p, kernel,
                          &(KernelBinding){.template_arguments = launched.kernel->arguments,
                                           &launched.site->arguments,
                                           launched.site->copies_bytes});
    c_align_shared_arrays(p);
    p->shared_arrays.count = 0;
    p->launched = any;
    array_push(loader->arena, &loader->paths,
               {condition, launched.site, static_shared_from(loader, p->first_array),
                p->launch_bounds, p->demands});
    return code;
}

Block read_launched_subset(Loader *loader) {
    Parser *p = loader->p;
    const Variant *variant = loader->variant;
    size_t count = variant->instances.count;
    Span span = loader->spec->launch_span;
    const Expr **conditions = arena_array(loader->arena, const Expr *, count);
    Block all = {0};
    Builder builder = {loader->arena, loader->spec, &all, STORAGE_THREAD};
    selectors_limit(loader, span);
    p->own_arrays = p->first_array = (BufferId)loader->spec->buffers.count;
    p->is_one_of_several = true;
    for (size_t i = 0; i < count && !c_failed(p); i++) {
        Launched launched = launched_by(loader, variant->instances.items[i]);
        if (variant->purpose == PURPOSE_PROOF)
            conditions[i] = selectors_condition(loader, variant->instances.items[i], false);
        Block code = launched.site ? lower_launch(loader, launched, conditions[i]) : (Block){0};
        if (count == 1) // that it is the one launched is required, or known
            all = code;
        else
            build_if(&builder, conditions[i], code, (Block){0});
    }
    if (variant->has_kernel && variant->purpose == PURPOSE_PROOF && !c_failed(p))
        selectors_require(loader, conditions, span);
    if (count > 1)
        loader->spec->native = (NativeKernel){0};
    return all;
}
