// Executes a statement by its row in the table of effects: each access gives obligations and an
// event, and each output is a havoc value unless more is known of it.
#include "verify/symbolic/executor.h"

// One access, with its operands evaluated.
typedef struct SymbolicAccess {
    const Stmt *stmt;
    const MemoryAccess *shape;
    const Term *rank, *offset, *size; // the last two in bytes
    const Formula *counted;           // where it counts toward `read` or `write`
} SymbolicAccess;

static const Formula *is_multiple(Logic *logic, const Term *term, Wide unit) {
    return formula_eq(logic, term_mod(logic, term, term_constant(logic, unit)),
                      term_constant(logic, 0));
}

// That a write stays where the buffer's keys allow one.
static const Formula *may_write(Executor *ex, const Buffer *buffer, const SymbolicAccess *access) {
    Logic *logic = ex->logic;
    if (buffer->write != USAGE_NEVER && !buffer->region.value)
        return formula_bool(logic, true);
    // Any byte of the access, and so any of its elements.
    const Term *byte = term_constant(logic, 0);
    const Term *offset = access->offset, *unit = term_constant(logic, type_size(buffer->type));
    if (access->size != unit || !formula_is_true(is_multiple(logic, offset, unit->constant)))
        byte =
            term_variable(logic, "byte", (Interval){0, wide_max(access->size->range.high - 1, 0)});
    const Term *element = term_div(logic, term_add(logic, offset, byte), unit);

    const Path *path = ex->state.path;
    bool was_muted = ex->is_muted;
    ex->is_muted = true;
    const Formula *is_touched =
        formula_and(logic, formula_lt(logic, byte, access->size),
                    formula_below(logic, element, execution_host_value(ex->out, buffer->count)));
    state_assume(ex, is_touched);
    const Term *rank = access->rank;
    const Formula *applies = execute_key(ex, &buffer->window, rank, element, true);
    const Formula *allowed = buffer->write == USAGE_NEVER
                                 ? formula_bool(logic, false)
                                 : execute_key(ex, &buffer->region, rank, element, true);
    ex->is_muted = was_muted;
    ex->state.path = path;
    return formula_implies(logic, formula_and(logic, is_touched, applies), allowed);
}

static void require(Executor *ex, Check check, const Buffer *buffer, const Expr *about,
                    const char *goal_text, const Formula *goal) {
    obligation_add(ex, check, buffer->name,
                   (Obligation){.site.span = about->span,
                                .goal_text = goal_text,
                                .goal = goal,
                                .source = check == CHECK_BOUNDS ? buffer : NULL});
}

static const Term *cluster_size(Executor *ex) {
    const Term *one = term_constant(ex->logic, 1), *size = one;
    for (int axis = 0; axis < 3; axis++)
        size = term_mul(
            ex->logic, size,
            term_max(ex->logic, one,
                     execution_host_value(ex->out, ex->spec->launch[LAUNCH_CLUSTER + axis])));
    return size;
}

static void require_inside(Executor *ex, const Buffer *buffer, const SymbolicAccess *access) {
    Logic *logic = ex->logic;
    const Expr *pointer = access->shape->address->pointer;
    if (buffer->is_null) {
        require(ex, CHECK_BOUNDS, buffer, pointer, "is not null", formula_bool(logic, false));
        return;
    }
    const Term *bytes =
        term_scale(logic, execution_host_value(ex->out, buffer->count), type_size(buffer->type));
    const Formula *exists =
        formula_below(logic, access->rank, execution_host_value(ex->out, ex->spec->ranks));
    if (buffer->space == SPACE_SHARED) // block b of the cluster is rank -1 - b
        exists = formula_or(logic, exists,
                            formula_below(logic,
                                          term_plus(logic, term_scale(logic, access->rank, -1), -1),
                                          cluster_size(ex)));
    require(ex, CHECK_BOUNDS, buffer, pointer,
            buffer->space == SPACE_SHARED ? "is in a block of the cluster"
                                          : "is on a rank that exists",
            exists);
    require(ex, CHECK_BOUNDS, buffer, pointer, "does not start before its buffer",
            range_goal(ex, access->offset, ANY_NATURAL));
    const Term *excess = term_sub(logic, term_add(logic, access->offset, access->size), bytes);
    obligation_add(ex, CHECK_BOUNDS, buffer->name,
                   (Obligation){.site.span = pointer->span,
                                .goal_text = "ends inside its buffer",
                                .goal = formula_le(logic, excess, term_constant(logic, 0)),
                                .source = buffer,
                                .excess = excess});
    if (access_writes(access->shape))
        require(ex, CHECK_BOUNDS, buffer, pointer, "writes only where it may",
                may_write(ex, buffer, access));
}

// A multicast touches the same bytes in each block that its mask names.
static void require_receivers(Executor *ex, const Buffer *buffer, const SymbolicAccess *access) {
    const Expr *mask = access->stmt->kind == STMT_COPY ? access->stmt->copy.multicast : NULL;
    if (mask && buffer->space == SPACE_SHARED)
        require(ex, CHECK_BOUNDS, buffer, access->shape->address->pointer,
                "goes only to blocks of the cluster",
                formula_lt(ex->logic, symbolic_c_value(ex, execute_expr(ex, mask)),
                           term_pow2(ex->logic, cluster_size(ex))));
}

static void require_aligned(Executor *ex, BufferId id, const SymbolicAccess *access) {
    const Buffer *buffer = &ex->spec->buffers.items[id];
    unsigned alignment = access->shape->alignment;
    const Term *start = access->offset;
    if (buffer->align % alignment)
        start = term_add(ex->logic, start, pointer_base(ex, id, access->rank));
    if (!buffer->is_null)
        require(ex, CHECK_ALIGNMENT, buffer, access->shape->address->pointer, "is aligned",
                is_multiple(ex->logic, start, alignment));
}

static void record_event(Executor *ex, BufferId id, const SymbolicAccess *access) {
    const Buffer *buffer = &ex->spec->buffers.items[id];
    bool is_write = access_writes(access->shape);
    Usage usage = is_write ? buffer->write : buffer->read;
    if (access->shape->kind == ACCESS_OBJECT || usage == USAGE_FREE || usage == USAGE_NEVER)
        return;
    state_assume(ex, access->counted);
    if (ex->state.path)
        array_push(ex->arena, &ex->out->events,
                   {site_here(ex, ex->span), id, is_write, access->shape->agent == AGENT_TEAM,
                    access->rank, access->offset, access->size, .inexact_loop = NULL});
}

// Adds a counter for each dimension of a tensor map's box to the path, and narrows the access to
// the element that they name. Elements outside the tensor are not touched.
static void enter_box(Executor *ex, const TensorBox *box, SymbolicAccess *access) {
    Logic *logic = ex->logic;
    access->size = term_constant(logic, type_size(box->type));
    for (unsigned axis = box->dimensions; axis-- > 0 && ex->state.path;) {
        const Term *count = symbolic_c_value(ex, execute_expr(ex, box->box[axis]));
        const Term *place = state_counter(ex, "box", UINT32_MAX - axis, count->range.high - 1);
        const Term *at =
            term_add(logic, symbolic_c_value(ex, execute_expr(ex, box->coordinates[axis])), place);
        const Term *size = symbolic_c_value(ex, execute_expr(ex, box->sizes[axis]));
        const Term *stride =
            axis ? symbolic_c_value(ex, execute_expr(ex, box->strides[axis])) : access->size;
        state_extend(ex, (Path){.counter = place->count ? (Counter){place, count} : (Counter){0},
                                .condition = formula_below(logic, at, size)});
        access->offset = term_add(logic, access->offset, term_mul(logic, at, stride));
    }
}

// That the size is not 0. A masked copy has the size `mask ? 16 : 0`: this then gives the mask, and
// leaves the size that the copy has under it.
static const Formula *is_not_empty(Logic *logic, const Term **size) {
    const Formula *is_unmasked = formula_bool(logic, true);
    for (const Atom *choice; (choice = term_atom(*size)) && choice->kind == ATOM_ITE &&
                             (choice->left->range.high <= 0 || choice->right->range.high <= 0);) {
        bool is_left = choice->right->range.high <= 0;
        is_unmasked =
            formula_and(logic, is_unmasked,
                        is_left ? choice->condition : formula_not(logic, choice->condition));
        *size = is_left ? choice->left : choice->right;
    }
    return formula_and(logic, is_unmasked, formula_nonnegative(logic, term_plus(logic, *size, -1)));
}

// An empty access obliges nothing. Its event touches nothing, and so needs no guard.
static void access_buffer(Executor *ex, BufferId id, Symbolic pointer, SymbolicAccess access) {
    const Path *path = ex->state.path;
    const Term *size = access.size;
    state_assume(ex, is_not_empty(ex->logic, &access.size));
    access.offset = symbolic_use(ex, pointer, access.shape->address->pointer);
    require_aligned(ex, id, &access);
    require_receivers(ex, &ex->spec->buffers.items[id], &access);
    if (!access.shape->box)
        require_inside(ex, &ex->spec->buffers.items[id], &access);
    ex->state.path = path;
    access.size = size;
    if (ex->step) {
        const Formula *condition = path_since(ex->logic, path, ex->step->path);
        if (access.stmt->kind == STMT_LOAD && access.stmt->access.used)
            condition =
                formula_and(ex->logic, condition, execute_condition(ex, access.stmt->access.used));
        array_push(ex->arena, &ex->step->operands,
                   {access.shape, id, condition, access.rank, access.offset, access.size});
    }
    if (access.shape->box) {
        enter_box(ex, access.shape->box, &access);
        require_inside(ex, &ex->spec->buffers.items[id], &access);
    }
    if (access_writes(access.shape) || access.shape->kind == ACCESS_OBJECT)
        forward_note_write(ex, (SharedWrite){access.stmt, id, staged_table(ex, access.stmt),
                                             .rank = access.rank, .offset = access.offset,
                                             .size = access.size});
    record_event(ex, id, &access);
}

// In bytes.
static const Term *execute_size(Executor *ex, const Stmt *stmt, const MemoryAccess *shape) {
    if (!shape->count)
        return term_constant(ex->logic, shape->unit);
    const Buffer *subject = analysis_size_subject(ex->spec, stmt, shape);
    const Term *count = symbolic_use(ex, execute_expr(ex, shape->count), shape->count);
    const Term *size = term_scale(ex->logic, count, shape->unit);
    require(ex, CHECK_BOUNDS, subject, shape->count, "is not negative",
            range_goal(ex, count, ANY_NATURAL));
    if (shape->size_multiple > 1)
        require(ex, CHECK_ALIGNMENT, subject, shape->count,
                arena_format(ex->arena, "is a multiple of %u", shape->size_multiple),
                is_multiple(ex->logic, size, shape->size_multiple));
    return size;
}

// Returns the pointer.
static Symbolic execute_access(Executor *ex, const Stmt *stmt, const MemoryAccess *shape) {
    Logic *logic = ex->logic;
    Symbolic pointer = execute_expr(ex, shape->address->pointer);
    if (ex->is_muted)
        return pointer;
    SymbolicAccess access = {stmt, shape, pointer.rank, .size = execute_size(ex, stmt, shape)};
    access.counted =
        shape->counted ? execute_condition(ex, shape->counted) : formula_bool(logic, true);
    const BufferList *targets = &shape->address->targets;
    const Path *path = ex->state.path;
    array_each (id, targets) {
        if (targets->count > 1)
            state_assume(ex, formula_eq(logic, pointer.buffer, term_constant(logic, *id)));
        if (ex->state.path)
            access_buffer(ex, *id, pointer, access);
        ex->state.path = path;
    }
    return pointer;
}

// ---- Outputs

static void bind_outputs(Executor *ex, const Stmt *stmt, Symbolic data, Symbolic pointer) {
    const Effects *effects = stmt->effects;
    for (unsigned lane = 0; lane < effects->outputs.count; lane++) {
        VariableId output = *effects->outputs.items[lane];
        Symbolic value = stmt->kind == STMT_LOAD ? contents_load(ex, stmt, pointer, lane)
                                                 : shuffle_result(ex, stmt, data);
        size_t first = ex->havocs.count;
        if (!value.bits)
            value = trace_output(ex, lane, ex->spec->variables.items[output].type,
                                 effects->accesses.count ? "a loaded value"
                                                         : "a value from other threads");
        if (stmt->kind == STMT_LOAD && first < ex->havocs.count &&
            stmt->access.address.targets.count == 1)
            ex->havocs.items[first]->loaded_from =
                &ex->spec->buffers.items[stmt->access.address.targets.items[0]];
        state_bind(ex, output, value);
    }
}

// Keeps what a store writes, for the loads that may read it.
static void hand_off(Executor *ex, const Stmt *stmt, Symbolic pointer) {
    const Access *store = &stmt->access;
    SharedWrite write = {stmt,
                         store->address.targets.items[0],
                         NO_TABLE,
                         .rank = pointer.rank,
                         .offset = symbolic_c_value(ex, pointer),
                         .size = term_constant(ex->logic, stmt->effects->accesses.items[0].unit)};
    bool was_muted = ex->is_muted;
    ex->is_muted = true; // the access itself has been recorded
    for (unsigned lane = 0; lane < store->width; lane++)
        write.values[lane] = symbolic_c_value(ex, execute_expr(ex, store->values[lane]));
    forward_note_write(ex, write);
    ex->is_muted = was_muted;
}

void execute_effect(Executor *ex, const Stmt *stmt) {
    const Effects *effects = stmt->effects;
    Symbolic data = {0}, pointer = {0};
    Step *outer = ex->step; // a key of a buffer may be run in the middle of an access
    ex->step = trace_add(ex, stmt);
    array_each (input, &effects->inputs)
        if (analysis_evaluates(ex->analysis, stmt, input)) {
            Symbolic value = execute_expr(ex, *input->value);
            data = input->use == USE_DATA ? value : data;
            if (ex->step && value.bits && !value.buffer)
                ex->step->inputs[input - effects->inputs.items] = symbolic_c_value(ex, value);
        }
    array_each (access, &effects->accesses)
        pointer = execute_access(ex, stmt, access);
    shuffle_note(ex, stmt);
    if (ex->analysis->relevance[stmt->id].is_handed_off)
        hand_off(ex, stmt, pointer);
    else if (!ex->analysis->relevance[stmt->id].is_isolated)
        bind_outputs(ex, stmt, data, pointer);
    ex->step = outer;
}
