// `launch`: its values, and where its rules go.
#include "model/front/spec/loader.h"
#include "model/launch/formula.h"

static const char launch_keys[] =
    "grid block compute pad cluster preferred_cluster required_block shared_bytes "
    "static_shared_bytes registers shared_opt_in non_portable_cluster cooperative "
    "dependent_launch tvm";

static const struct {
    const char *key;
    LaunchField field, is_given;
} dimensions[] = {
    {"grid", LAUNCH_GRID, LAUNCH_FIELD_COUNT},
    {"block", LAUNCH_BLOCK, LAUNCH_FIELD_COUNT},
    {"compute", LAUNCH_COMPUTE, LAUNCH_FIELD_COUNT},
    {"cluster", LAUNCH_CLUSTER, LAUNCH_HAS_CLUSTER},
    {"preferred_cluster", LAUNCH_PREFERRED_CLUSTER, LAUNCH_HAS_PREFERRED_CLUSTER},
    {"required_block", LAUNCH_REQUIRED_BLOCK, LAUNCH_HAS_REQUIRED_BLOCK},
};

static const Word numbers[] = {{"shared_bytes", LAUNCH_SHARED_BYTES},
                               {"static_shared_bytes", LAUNCH_STATIC_SHARED_BYTES},
                               {"registers", LAUNCH_REGISTERS}};

static const Word flags[] = {{"shared_opt_in", LAUNCH_SHARED_OPT_IN},
                             {"non_portable_cluster", LAUNCH_NON_PORTABLE_CLUSTER},
                             {"cooperative", LAUNCH_COOPERATIVE},
                             {"dependent_launch", LAUNCH_DEPENDENT}};

// A dim3 that the host declared gives all three.
static bool read_dim3(Loader *loader, const Node *node, const Expr **extents) {
    Parser *p = loader->p;
    const Symbol *symbol = names_get(&p->globals, node->text);
    if (strncmp(node->text, "dim3", strlen("dim3")) != 0 &&
        !(symbol && symbol->operand.type->is_dim3))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        Code code = {0};
        Operand value = read_operand(loader, node, dialect_as_written, &code.setup);
        Block *outer = build_into(&p->builder, &code.setup);
        code.value =
            c_size_of(p, c_value_from(value.parts[axis] ? value.parts[axis]
                                                        : loader_int(loader, 1, node->span)));
        build_into(&p->builder, outer);
        extents[axis] = host_value(p, code, loader_int(loader, 1, node->span));
    }
    return true;
}

static void read_dimension(Loader *loader, const Node *node, const Expr **extents) {
    size_t count = 1;
    const Node *const *items = node->kind == NODE_LIST ? node_items(&node, &count) : &node;
    if (count < 1 || count > 3)
        c_fail(loader->p, node->span, "a dimension has one to three extents, and this has %zu",
               count);
    if (read_dim3(loader, node, extents))
        return;
    for (size_t axis = 0; axis < 3; axis++)
        extents[axis] = axis < count ? read_launch_value(loader, items[axis], 1)
                                     : loader_int(loader, 1, node->span);
}

static void copy_dimension(const Expr **values, LaunchField to, LaunchField from) {
    memcpy(values + to, values + from, 3 * sizeof *values);
}

static bool is_one_thread(const Expr *const *block) {
    int64_t extent;
    for (int axis = 0; axis < 3; axis++)
        if (!expr_is_number(block[axis], &extent) || extent != 1)
            return false;
    return true;
}

static void add_claim(Loader *loader, Check check, const char *subject) {
    array_push(loader->arena, &loader->spec->claims, {check, subject});
}

static const Expr *read_padding(Loader *loader, const Node *pad) {
    static const Word axes[] = {{"x", 0}, {"y", 1}, {"z", 2}, {0}};
    Parser *p = loader->p;
    node_check_keys(loader, pad, "`pad`", "axis threads multiple_of");
    loader->launch.pad_axis =
        node_word(loader, node_required(loader, pad, "axis", "`pad`"), "axis", axes);
    const Node *threads = node_get(pad, "threads"), *multiple = node_get(pad, "multiple_of");
    if (!threads == !multiple)
        c_fail(p, pad->span, "`pad` takes either `threads` or `multiple_of`");
    Padding padding = {0};
    *(threads ? &padding.threads : &padding.multiple_of) =
        read_launch_value(loader, threads ? threads : multiple, 1);
    Code code = {0};
    Block *outer = build_into(&p->builder, &code.setup);
    code.value = padded_extent(&p->builder, &loader->launch, padding, pad->span);
    build_into(&p->builder, outer);
    return host_value(p, code, loader_int(loader, 1, pad->span));
}

static void settle_block(Loader *loader, const Node *node) {
    const Expr **values = loader->launch.values, *padded[3];
    const Node *pad = node_get(node, "pad");
    bool has_compute = values[LAUNCH_COMPUTE] != NULL;
    if (values[LAUNCH_REQUIRED_BLOCK] &&
        (values[LAUNCH_BLOCK] ? is_one_thread(values + LAUNCH_BLOCK) : !has_compute))
        copy_dimension(values, LAUNCH_BLOCK, LAUNCH_REQUIRED_BLOCK);
    if (!has_compute && (pad || !values[LAUNCH_BLOCK])) {
        c_fail(loader->p, node->span,
               pad ? "`pad` needs `compute`, the block without padding"
                   : "`launch` needs the key 'block'");
        return;
    }
    if (!has_compute) {
        copy_dimension(values, LAUNCH_COMPUTE, LAUNCH_BLOCK);
        return;
    }
    memcpy(padded, values + LAUNCH_COMPUTE, sizeof padded);
    if (pad) {
        const Expr *extent = read_padding(loader, pad);
        padded[loader->launch.pad_axis] = extent;
    }
    if (!values[LAUNCH_BLOCK])
        memcpy(values + LAUNCH_BLOCK, padded, sizeof padded);
    Block *outer = build_into(&loader->p->builder, &loader->launch_code);
    padding_rules(&loader->p->builder, &loader->launch, padded);
    build_into(&loader->p->builder, outer);
    add_claim(loader, CHECK_PADDING, NULL);
}

static void check_cooperative(Loader *loader) {
    const Expr *flag = loader->launch.values[LAUNCH_COOPERATIVE];
    array_each (target, &loader->spec->targets)
        if (!(*target)->sm_count && (flag->op != OP_CONSTANT || flag->bits))
            c_fail(loader->p, flag->span,
                   "a cooperative launch must fit on a device; make the target one, such as h100, "
                   "not %s",
                   (*target)->name);
}

void read_launch(Loader *loader, const Node *node) {
    const Expr **values = loader->launch.values;
    if (!node_check_keys(loader, node, "`launch`", launch_keys))
        return;
    loader->launch.pad_axis = -1;
    if (is_triton(loader))
        node_refuse_keys(
            loader, node,
            "block compute pad cluster preferred_cluster required_block shared_bytes "
            "static_shared_bytes registers tvm",
            "is Triton's to choose; give `num_warps` and the like under `source.options`");
    for (size_t i = 0; i < COUNT_OF(dimensions); i++) {
        const Node *given = node_get(node, dimensions[i].key);
        if (given)
            read_dimension(loader, given, values + dimensions[i].field);
        if (given && dimensions[i].is_given != LAUNCH_FIELD_COUNT)
            values[dimensions[i].is_given] = loader_int(loader, 1, given->span);
    }
    for (const Word *word = numbers; word < numbers + COUNT_OF(numbers); word++)
        if (node_get(node, word->text))
            values[word->meaning] = read_launch_value(loader, node_get(node, word->text), 0);
    for (const Word *word = flags; word < flags + COUNT_OF(flags); word++)
        if (node_get(node, word->text))
            values[word->meaning] = read_launch_flag(loader, node_get(node, word->text));
    if (node_get(node, "tvm"))
        read_tvm(loader, node);
    if (!values[LAUNCH_GRID])
        node_required(loader, node, "grid", "`launch`");
    if (!is_triton(loader))
        settle_block(loader, node);

    loader->has_shared_bytes = values[LAUNCH_SHARED_BYTES] != NULL;
    values[LAUNCH_HAS_REGISTERS] = loader_int(loader, values[LAUNCH_REGISTERS] != NULL, node->span);
    for (int field = 0; field < LAUNCH_FIELD_COUNT; field++) {
        if (!values[field])
            values[field] = loader_int(loader, field < LAUNCH_SHARED_BYTES, node->span);
        // Triton's block is known only once the kernel has been compiled.
        if (!is_triton(loader) || field < LAUNCH_BLOCK)
            loader->p->launch[field] = values[field];
    }
    check_cooperative(loader);
    loader->spec->launch_span = node->span;
    loader->spec->pad_axis = loader->launch.pad_axis;
}

static void add_rules(Loader *loader, const Expr *shared_needed) {
    Builder *builder = &loader->p->builder;
    const Expr *shared = loader->launch.values[LAUNCH_SHARED_BYTES];
    array_each (target, &loader->spec->targets) {
        add_claim(loader, CHECK_LIMITS, (*target)->name);
        if (loader->paths.count)
            launched_rules(loader, *target);
        else
            limit_rules(builder, &loader->launch, *target);
        instruction_rules(builder, loader->spec, *target);
        Rules *rules = &(Rules){builder, CHECK_LIMITS, (*target)->name, NULL};
        if (loader->has_shared_bytes && (shared_needed->op != OP_CONSTANT || shared_needed->bits))
            rule_require(rules, shared->span, rule_le(rules, shared_needed, shared),
                         "shared_bytes is {}, and the shared buffers need {}", NULL, shared,
                         shared_needed);
    }
    if (!loader->roles.count)
        return;
    add_claim(loader, CHECK_ROLES, NULL);
    bool sets_registers = false;
    array_each (role, &loader->roles)
        sets_registers |= role->registers != NULL;
    if (sets_registers)
        add_claim(loader, CHECK_REGISTERS, NULL);
    if (!role_rules(builder, &loader->launch, loader->roles.items, loader->roles.count))
        c_fail(loader->p, loader->roles.items->span,
               "too many of these roles might overlap; give them constant `blocks`");
}

void finish_launch(Loader *loader) {
    Parser *p = loader->p;
    Spec *spec = loader->spec;
    const Expr *shared_needed = settle_shared(loader);
    for (int field = 0; field < LAUNCH_FIELD_COUNT; field++)
        spec->launch[field] = host_variable(p, loader->launch.values[field]);
    spec->is_launched = host_variable(
        p, p->launched ? p->launched : c_integer(p, TYPE_BOOL, true, spec->launch_span));
    if (p->launch_bounds)
        loader->launch.launch_bounds = p->launch_bounds;
    if (!spec->is_compiled)
        loader->launch.demands = p->demands;

    Block *outer = build_into(&p->builder, &loader->launch_code);
    add_rules(loader, shared_needed);
    build_into(&p->builder, outer);
    if (p->launched)
        build_if(&p->builder, p->launched, loader->launch_code, (Block){0});
    else
        build_append(&p->builder, &loader->launch_code);
}
