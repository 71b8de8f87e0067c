// `source.launcher`: the launch that a host function of the user's file makes.
#include "model/front/spec/loader.h"
#include "model/launch/formula.h"

static void copy_values(const Expr *const from[SITE_VALUE_COUNT],
                        const Expr *to[LAUNCH_FIELD_COUNT]) {
    for (int axis = 0; axis < 3; axis++) {
        to[LAUNCH_GRID + axis] = from[SITE_GRID + axis];
        to[LAUNCH_BLOCK + axis] = to[LAUNCH_COMPUTE + axis] = from[SITE_BLOCK + axis];
    }
    to[LAUNCH_SHARED_BYTES] = from[SITE_SHARED_BYTES];
}

static void copy_attributes(const Expr *const from[SITE_VALUE_COUNT],
                            const Expr *to[LAUNCH_FIELD_COUNT]) {
    memcpy(to + LAUNCH_CLUSTER, from + SITE_CLUSTER, 3 * sizeof *to);
    to[LAUNCH_HAS_CLUSTER] = from[SITE_HAS_CLUSTER];
    to[LAUNCH_COOPERATIVE] = from[SITE_COOPERATIVE];
    to[LAUNCH_DEPENDENT] = from[SITE_DEPENDENT];
}

void launched_values(const LaunchSite *site, const Expr *values[LAUNCH_FIELD_COUNT]) {
    copy_values(site->values, values);
}

// The flag is set if the spec says so, or if the attribute was set to at least `least`.
static void add_attribute(Loader *loader, LaunchField field, KernelAttribute attribute,
                          int64_t least) {
    Rules *rules = &(Rules){.builder = &loader->p->builder};
    const Expr *value = loader->launcher->attributes[attribute],
               **flag = &loader->launch.values[field];
    if (value)
        *flag =
            loader_settle(loader, rule_select(rules, rule_le(rules, rule_int(rules, least), value),
                                              rule_int(rules, 1), *flag));
}

void read_launcher(Loader *loader) {
    if (!loader->recipe->has_launcher)
        return;
    Parser *p = loader->p;
    const Node *source = node_get(loader->root, "source"), *name = node_get(source, "launcher"),
               *wanted = node_get(source, "kernel"), *launch = node_get(loader->root, "launch");
    Launcher *launcher = arena_make(loader->arena, Launcher);
    *launcher = (Launcher){front_find_launcher(p, node_text(loader, name), name->span),
                           wanted ? node_text(loader, wanted) : NULL,
                           .is_compiled = loader->spec->is_compiled};
    if (wanted && strpbrk(launcher->wanted, "</"))
        c_fail(p, wanted->span, "the launcher chooses the instance; give only the kernel's name");
    if (launch && node_check_map(loader, launch, "`launch`"))
        node_refuse_keys(
            loader, launch,
            "grid block shared_bytes compute pad required_block cluster preferred_cluster tvm",
            "is the launcher's to choose");
    if (c_failed(p))
        return;
    bind_launcher(loader, launcher);
    launcher_finish(p);
    if (c_failed(p))
        return;
    loader->launcher = launcher;
    copy_values(launcher->values, loader->launch.values);
    copy_attributes(launcher->values, loader->launch.values);
    read_launch(loader, launch ? launch : &(Node){NODE_MAP, .span = name->span});
    add_attribute(loader, LAUNCH_SHARED_OPT_IN, ATTRIBUTE_SHARED_LIMIT, 0);
    add_attribute(loader, LAUNCH_NON_PORTABLE_CLUSTER, ATTRIBUTE_NON_PORTABLE_CLUSTER, 1);
    loader->spec->launch_span =
        launcher->sites.count == 1 ? launcher->sites.items->span : name->span;
}

void start_launched_kernels(Loader *loader) {
    Parser *p = loader->p;
    const Launcher *launcher = loader->launcher;
    Span span = loader->spec->launch_span;
    p->launched = loader_settle(loader, c_converted(p, launcher->site, TYPE_BOOL));
    bool is_fixed = launcher->sites.count == 1 && launcher->kernels.count == 1 &&
                    !launcher->sites.items->refusal.message;
    selector_add(loader,
                 (Selector){.value = is_fixed ? c_integer(p, TYPE_I32, 1, span) : launcher->site});
    selector_add(loader,
                 (Selector){.value = is_fixed ? c_integer(p, TYPE_I32, HANDLE_FIRST_KERNEL, span)
                                              : launcher->kernel});
    array_each (kernel, &launcher->kernels)
        array_each (argument, &kernel->arguments)
            if (launcher->is_compiled && !argument->type &&
                argument->value.parts[0]->op != OP_CONSTANT)
                selector_add(loader, (Selector){.value = argument->value.parts[0]});
}

static const char *params_of(const Loader *loader, const uint64_t *selected) {
    Text text = {.arena = loader->arena};
    const uint64_t *value = selected + loader->selectors.count;
    array_each (param, &loader->spec->params)
        text_add(&text, "%s%s = %jd", text.length ? ", " : " (reached at ", param->name,
                 (intmax_t)*value++);
    text_add(&text, "%s", text.length ? ")" : "");
    return text_string(&text);
}

Launched launched_by(Loader *loader, const uint64_t *selected) {
    const Launcher *launcher = loader->launcher;
    const LaunchSite *site = &launcher->sites.items[selected[SELECTOR_SITE] - 1];
    uint64_t kernel = selected[SELECTOR_KERNEL] - HANDLE_FIRST_KERNEL;
    if (site->refusal.message || kernel >= launcher->kernels.count)
        c_fail(loader->p, site->refusal.message ? site->refusal.span : site->span, "%s%s",
               site->refusal.message ? site->refusal.message : "what is launched here is no kernel",
               params_of(loader, selected));
    if (c_failed(loader->p))
        return (Launched){0};
    if (loader->variant->instances.count == 1)
        loader->spec->launch_span = site->span;
    return (Launched){site, &launcher->kernels.items[kernel]};
}

static void shared_limit_rules(Loader *loader, const Launch *launch, const Target *target) {
    const Expr *limit = loader->launcher->attributes[ATTRIBUTE_SHARED_LIMIT],
               *dynamic = launch->values[LAUNCH_SHARED_BYTES],
               *fixed = launch->values[LAUNCH_STATIC_SHARED_BYTES];
    if (!limit || !target->architecture)
        return;
    Rules *rules = &(Rules){&loader->p->builder, CHECK_LIMITS, target->name, NULL};
    const Expr *most = rule_int(rules, target->shared_opt_in), *room = rule_sub(rules, most, fixed);
    rule_assume(rules, rule_le(rules, rule_int(rules, 0), limit));
    rule_assume(rules, rule_le(rules, dynamic, room)); // or else that is the finding
    rule_require(
        rules, dynamic->span, rule_le(rules, limit, room),
        "cudaFuncSetAttribute fails: it asks for {} dynamic bytes beside {} static, past the "
        "limit of {} in all",
        NULL, limit, fixed, most);
    rule_require(rules, dynamic->span, rule_le(rules, dynamic, limit),
                 "dynamic shared memory is {} bytes, past the {} that cudaFuncSetAttribute allowed",
                 NULL, dynamic, limit);
}

// Each path has its own, so that a finding points at its launch.
void launched_rules(Loader *loader, const Target *target) {
    Builder *builder = &loader->p->builder;
    array_each (path, &loader->paths) {
        Launch launch = loader->launch;
        launched_values(path->site, launch.values);
        if (!loader->spec->is_compiled) {
            launch.launch_bounds = path->launch_bounds;
            launch.demands = path->demands;
        }
        Block code = {0};
        Block *outer = build_into(builder, &code);
        limit_rules(builder, &launch, target);
        shared_limit_rules(loader, &launch, target);
        build_into(builder, outer);
        if (path->condition)
            build_if(builder, path->condition, code, (Block){0});
        else
            build_append(builder, &code);
    }
}
