// `kernel`: one piece of code, or roles that share out the threads.
#include "model/front/spec/loader.h"
#include "model/launch/formula.h"
#include "model/passes/residency.h"

typedef struct Sizes {
    const Expr *blocks, *teams[3]; // teams: by Threads
    const Expr *waiting;           // the largest group whose blocks wait for each other, or NULL
    bool waits_for_grid;
    Block compiled_code; // it is read first, since a compiler may choose the block
} Sizes;

static VariableId variable_of(Loader *loader, const Expr *value) {
    return value ? host_variable(loader->p, value) : NO_VARIABLE;
}

static const Expr *optional_value(Loader *loader, const Node *node, const char *key) {
    return node_get(node, key) ? read_launch_value(loader, node_get(node, key), 0) : NULL;
}

static void read_placement(Loader *loader, const Node *node, RoleValues *role, const Sizes *sizes) {
    static const Word teams[] = {
        {"all", THREADS_ALL}, {"compute", THREADS_COMPUTE}, {"padding", THREADS_PADDING}, {0}};
    const Node *blocks = node_get(node, "blocks"), *threads = node_get(node, "threads");
    role->threads = (Threads)node_word(loader, threads, "`threads`", teams);
    if (threads && role->threads == THREADS_PADDING && loader->launch.pad_axis < 0)
        c_fail(loader->p, threads->span, "there are no padding threads: `launch` has no `pad`");
    role->rank = optional_value(loader, node, "rank");
    role->registers = optional_value(loader, node, "registers");
    role->is_whole_grid = !blocks;
    node_check_keys(loader, blocks, "`blocks`", "first count");
    role->first_block = optional_value(loader, blocks, "first");
    if (!role->first_block)
        role->first_block = loader_int(loader, 0, role->span);
    role->block_count =
        blocks ? read_launch_value(loader, node_required(loader, blocks, "count", "`blocks`"), 0)
               : sizes->blocks;
}

// `code` is NULL for the kernel of the user's file.
static void add_role(Loader *loader, RoleValues values, const Node *code, Sizes *sizes) {
    Parser *p = loader->p;
    p->team_size = sizes->teams[values.threads];
    p->group_size = values.block_count;

    Role role = {values.name, values.span, values.threads, values.is_whole_grid,
                 .rank = variable_of(loader, values.rank)};
    role.first_block = variable_of(loader, values.first_block);
    role.block_count = variable_of(loader, values.block_count);
    role.team_size = variable_of(loader, p->team_size);
    role.registers = variable_of(loader, values.registers);
    role.code = loader->spec->is_compiled ? sizes->compiled_code
                : code                    ? front_kernel(p, node_snippet(loader, code))
                : loader->launcher        ? read_launched_subset(loader)
                                          : read_source_kernel(loader);
    p->team_size = p->group_size = NULL;
    Residency residency = residency_of(loader->arena, &role.code);
    sizes->waits_for_grid |= residency == RESIDENCY_GRID;
    if (residency == RESIDENCY_GROUP)
        sizes->waiting =
            !sizes->waiting
                ? values.block_count
                : loader_settle(loader, c_make(p, OP_MAX, TYPE_I64, values.span, sizes->waiting,
                                               values.block_count, NULL));
    values.name = values.name ? values.name : "the kernel";
    array_push(loader->arena, &loader->roles, values);
    array_push(loader->arena, &loader->spec->roles, role);
}

static void read_named_role(Loader *loader, const Entry *entry, Sizes *sizes) {
    const Node *node = entry->value;
    RoleValues values = {entry->key->text, .span = entry->key->span};
    const char *what = arena_format(loader->arena, "the role '%s'", values.name);
    if (strpbrk(values.name, "{}();"))
        c_fail(loader->p, values.span,
               "YAML reads this code as a map; quote it, or start it with `|`");
    if (node->kind != NODE_TEXT)
        node_check_keys(loader, node, what, "code rank blocks threads registers");
    read_placement(loader, node, &values, sizes);
    const Node *code = node->kind == NODE_TEXT ? node : node_required(loader, node, "code", what);
    if (!c_failed(loader->p))
        add_role(loader, values, code, sizes);
}

void read_roles(Loader *loader) {
    Parser *p = loader->p;
    const Node *kernel = node_get(loader->root, "kernel");
    const Node *from_file = node_get(node_get(loader->root, "source"), "kernel");
    if (loader->launcher) {
        from_file = node_get(node_get(loader->root, "source"), "launcher");
        node_refuse_keys(loader, loader->root, "tensor_maps",
                         "cannot be passed through a launcher");
        start_launched_kernels(loader);
    }
    if (loader->spec->is_compiled && !from_file)
        from_file = node_get(node_get(loader->root, "source"), "file");
    if (!loader->spec->is_compiled)
        node_refuse_keys(loader, loader->root, "tensor_maps", "is for a compiled kernel");
    if (kernel && from_file)
        c_fail(p, kernel->span, "the kernel is given here and under `source`; keep one");
    if (kernel && kernel->entries.count > MAX_ROLES)
        c_fail(p, kernel->span, "there are more roles than the limit of %d", MAX_ROLES);
    if ((!kernel && !from_file) || c_failed(p))
        return;
    Sizes sizes = {.compiled_code =
                       loader->spec->is_compiled ? read_compiled_kernel(loader) : (Block){0}};
    if (loader->spec->is_compiled && !loader->variant->has_kernel)
        return;
    sizes.blocks = loader_settle(loader, launch_blocks(&p->builder, &loader->launch));
    for (Threads threads = THREADS_ALL; threads <= THREADS_PADDING; threads++)
        sizes.teams[threads] =
            loader_settle(loader, launch_team_size(&p->builder, &loader->launch, threads));
    if (kernel && kernel->kind == NODE_MAP) {
        array_each (entry, &kernel->entries)
            read_named_role(loader, entry, &sizes);
    } else {
        RoleValues values = {.span = kernel ? kernel->span : from_file->span};
        read_placement(loader, NULL, &values, &sizes);
        add_role(loader, values, kernel, &sizes);
    }
    loader->launch.waiting_blocks = sizes.waits_for_grid ? sizes.blocks : sizes.waiting;
}
