#include "model/ir/effects.h"

enum { BULK_COPY_ALIGNMENT = 16, BOX_ALIGNMENT = 128 };

static const SyncTraits syncs[SYNC_KIND_COUNT] = {
    [SYNC_BLOCK] = {{0}, 0, SCOPE_BLOCK, MEMORY_ACQUIRE_RELEASE, true},
    [SYNC_WARP] = {{0}, 1, SCOPE_WARP, MEMORY_ACQUIRE_RELEASE, true},
    [SYNC_TEAM] = {{0}, 0, SCOPE_BLOCK, MEMORY_ACQUIRE_RELEASE, true},
    [SYNC_GROUP] = {{0}, 0, SCOPE_DEVICE, MEMORY_ACQUIRE_RELEASE, true},
    [SYNC_BLOCKS] = {{0}, 2, SCOPE_DEVICE, MEMORY_ACQUIRE_RELEASE, true},
    [SYNC_BAR_SYNC] = {{0}, 2, SCOPE_BLOCK, MEMORY_ACQUIRE_RELEASE, true},
    [SYNC_BAR_ARRIVE] = {{0}, 2, SCOPE_BLOCK, MEMORY_RELEASE, false},
    [SYNC_MBAR_INIT] = {{TYPE_MBARRIER}, 1, SCOPE_THREAD, MEMORY_WEAK, false},
    [SYNC_MBAR_ARRIVE] = {{TYPE_MBARRIER}, 0, SCOPE_BLOCK, MEMORY_RELEASE, false},
    [SYNC_MBAR_EXPECT] = {{TYPE_MBARRIER}, 1, SCOPE_BLOCK, MEMORY_RELEASE, false},
    [SYNC_MBAR_WAIT] = {{TYPE_MBARRIER}, 1, SCOPE_BLOCK, MEMORY_ACQUIRE, true},
    [SYNC_MBAR_TEST] = {{TYPE_MBARRIER}, 1, SCOPE_BLOCK, MEMORY_ACQUIRE, false},
    [SYNC_MBAR_DROP] = {{TYPE_MBARRIER}, 0, SCOPE_BLOCK, MEMORY_RELEASE, false},
    [SYNC_MBAR_ADD_BYTES] = {{TYPE_MBARRIER}, 1, SCOPE_BLOCK, MEMORY_RELAXED, false},
    [SYNC_MBAR_AFTER_COPIES] = {{TYPE_MBARRIER}, 1, SCOPE_BLOCK, MEMORY_RELEASE, false},
    [SYNC_MBAR_INVALIDATE] = {{TYPE_MBARRIER}, 0, SCOPE_THREAD, MEMORY_WEAK, false},
    [SYNC_ASYNC_COMMIT] = {{0}, 0, SCOPE_THREAD, MEMORY_WEAK, false},
    [SYNC_ASYNC_WAIT] = {{0}, 1, SCOPE_THREAD, MEMORY_ACQUIRE, false},
    [SYNC_ASYNC_WAIT_READ] = {{0}, 1, SCOPE_THREAD, MEMORY_ACQUIRE, false},
    [SYNC_FENCE] = {{0}, 0, SCOPE_THREAD, MEMORY_ACQUIRE_RELEASE, false},
    [SYNC_INIT_FENCE] = {{0}, 0, SCOPE_THREAD, MEMORY_RELEASE, false},
    [SYNC_PROXY_FENCE] = {{0}, 0, SCOPE_THREAD, MEMORY_WEAK, false},
    [SYNC_CLUSTER_ARRIVE] = {{0}, 0, SCOPE_CLUSTER, MEMORY_RELEASE, false},
    [SYNC_CLUSTER_ARRIVE_RELAXED] = {{0}, 0, SCOPE_CLUSTER, MEMORY_RELAXED, false},
    [SYNC_CLUSTER_WAIT] = {{0}, 0, SCOPE_CLUSTER, MEMORY_ACQUIRE, true},
    [SYNC_POST] = {{TYPE_SEMAPHORE}, 0, SCOPE_SYSTEM, MEMORY_RELEASE, false},
    [SYNC_WAIT] = {{TYPE_SEMAPHORE}, 0, SCOPE_SYSTEM, MEMORY_ACQUIRE, true},
    [SYNC_POST_RELAXED] = {{TYPE_SEMAPHORE}, 0, SCOPE_SYSTEM, MEMORY_RELAXED, false},
    [SYNC_WAIT_RELAXED] = {{TYPE_SEMAPHORE}, 0, SCOPE_SYSTEM, MEMORY_RELAXED, true},
    [SYNC_QUEUE_POST] = {{TYPE_QUEUE, TYPE_SEMAPHORE}, 0, SCOPE_SYSTEM, MEMORY_RELEASE, false},
    [SYNC_QUEUE_FLUSH] = {{TYPE_QUEUE}, 0, SCOPE_DEVICE, MEMORY_ACQUIRE, true},
};

const SyncTraits *sync_traits(SyncKind kind) {
    return &syncs[kind];
}

// Makes room for one more item. These lists are many and short, so they start smaller than
// array_push() would have them.
#define APPEND(arena, list, ...)                                                                   \
    do {                                                                                           \
        if (!(list)->capacity) {                                                                   \
            (list)->items = arena_alloc(arena, 1, sizeof *(list)->items);                          \
            (list)->capacity = 1;                                                                  \
        }                                                                                          \
        array_push(arena, list, __VA_ARGS__);                                                      \
    } while (0)

static void input(Arena *arena, Effects *effects, const char *label, const Expr **value,
                  InputUse use, Type type) {
    if (*value)
        APPEND(arena, &effects->inputs, {value, use, type, label});
}

static void output(Arena *arena, Effects *effects, VariableId *variable) {
    if (*variable != NO_VARIABLE)
        APPEND(arena, &effects->outputs, variable);
}

// A unit defaults to one element, and the alignment to the unit.
static void touch(Arena *arena, Effects *effects, const char *label, MemoryAccess access) {
    access.unit = access.unit ? access.unit : type_size(access.type);
    access.alignment = access.alignment ? access.alignment : access.unit;
    access.size_multiple = access.size_multiple ? access.size_multiple : 1;
    input(arena, effects, label, &access.address->pointer, USE_ADDRESS, TYPE_POINTER);
    APPEND(arena, &effects->accesses, access);
}

static void describe_require(Arena *arena, Effects *effects, Require *require) {
    effects->detail = check_name(require->check);
    input(arena, effects, " ", &require->condition, USE_CONTROL, TYPE_BOOL);
    array_each (value, &require->values)
        input(arena, effects, " ", value, USE_MESSAGE, TYPE_VOID);
}

static void describe_access(Arena *arena, Effects *effects, Access *access, AccessKind kind) {
    effects->detail = type_name(access->type);
    touch(arena, effects, " at ",
          (MemoryAccess){&access->address, kind, .type = access->type,
                         .unit = access->width * type_size(access->type),
                         .counted = access->counted, .order = access->order,
                         .scope = access->scope});
    for (unsigned at = 0; at < access->width; at++)
        if (kind == ACCESS_READ)
            output(arena, effects, &access->results[at]);
        else
            input(arena, effects, at ? ", " : " of ", &access->values[at], USE_DATA, access->type);
    input(arena, effects, " counted if ", &access->counted, USE_CONTROL, TYPE_BOOL);
    input(arena, effects, " used if ", &access->used, USE_CONTROL, TYPE_BOOL);
}

static void describe_atomic(Arena *arena, Effects *effects, Atomic *atomic) {
    Type type = atomic->value->type;
    effects->detail = atomic_name(atomic->kind);
    touch(arena, effects, " at ",
          (MemoryAccess){&atomic->address, ACCESS_UPDATE, .type = type, .order = atomic->order,
                         .scope = atomic->scope});
    input(arena, effects, " of ", &atomic->value, USE_DATA, type);
    input(arena, effects, " if ", &atomic->expected, USE_DATA, type);
    output(arena, effects, &atomic->result);
}

static void describe_warp(Arena *arena, Effects *effects, WarpOp *warp) {
    effects->peers = SCOPE_WARP;
    effects->may_wait = warp->kind != WARP_ACTIVE_MASK;
    input(arena, effects, " mask ", &warp->mask, USE_CONTROL, TYPE_U32);
    input(arena, effects, " of ", &warp->value, USE_DATA, TYPE_VOID);
    input(arena, effects, " lane ", &warp->lane, USE_CONTROL, TYPE_I32);
    input(arena, effects, " width ", &warp->width, USE_CONTROL, TYPE_I32);
    output(arena, effects, &warp->result);
}

static void describe_matrix(Arena *arena, Effects *effects, MatrixProduct *product) {
    const MatrixForm *form = &product->form;
    ExprList *fragments[] = {&product->a, &product->b, &product->c};
    effects->peers = form->is_wgmma ? SCOPE_BLOCK : SCOPE_WARP;
    for (MatrixRole role = MATRIX_A; role <= MATRIX_C; role++)
        array_each (value, fragments[role])
            input(arena, effects, value == fragments[role]->items ? " of " : ", ", value, USE_DATA,
                  matrix_register_type(matrix_element_type(form, role)));
    for (SharedFactor *factor = product->shared; factor < product->shared + 2; factor++) {
        input(arena, effects, " described by ", &factor->descriptor, USE_CONTROL, TYPE_U64);
        input(arena, effects, " bytes ", &factor->bytes, USE_SIZE, TYPE_I64);
        if (factor->descriptor)
            touch(arena, effects, " at ",
                  (MemoryAccess){&factor->start, ACCESS_READ, AGENT_ASYNC, TYPE_U8, factor->bytes,
                                 .alignment = BULK_COPY_ALIGNMENT});
    }
    array_each (result, &product->d)
        output(arena, effects, result);
}

static void describe_team_operand(Arena *arena, Effects *effects, const Team *team,
                                  TeamOperand *operand, AccessKind kind) {
    MemoryAccess access = {&operand->address,
                           kind,
                           AGENT_TEAM,
                           team->type,
                           team->count,
                           .alignment = operand->alignment,
                           .packet_bytes = operand->packet_bytes};
    if (operand->packet_bytes) {
        access.unit = 2 * type_size(team->type);
        access.alignment = operand->packet_bytes;
        effects->peers = SCOPE_SYSTEM;
        effects->may_wait |= kind == ACCESS_READ;
    }
    touch(arena, effects, kind == ACCESS_READ ? " from " : " to ", access);
    input(arena, effects, " flag ", &operand->flag, USE_CONTROL, TYPE_U32);
}

static void describe_team(Arena *arena, Effects *effects, Team *team) {
    effects->detail = type_name(team->type);
    input(arena, effects, " count ", &team->count, USE_SIZE, TYPE_I64);
    array_each (source, &team->sources)
        describe_team_operand(arena, effects, team, source, ACCESS_READ);
    array_each (destination, &team->destinations)
        describe_team_operand(arena, effects, team, destination, ACCESS_WRITE);
}

static void describe_box(Arena *arena, Effects *effects, TensorBox *box, MemoryAccess *tensor,
                         MemoryAccess *packed) {
    effects->detail = box->name;
    for (unsigned at = 0; at < box->dimensions; at++) {
        input(arena, effects, " at ", &box->coordinates[at], USE_CONTROL, TYPE_I64);
        input(arena, effects, " box ", &box->box[at], USE_CONTROL, TYPE_I64);
        input(arena, effects, " of ", &box->sizes[at], USE_CONTROL, TYPE_I64);
        input(arena, effects, " stride ", &box->strides[at], USE_CONTROL, TYPE_I64);
    }
    input(arena, effects, " within ", &box->extent, USE_SIZE, TYPE_I64);
    tensor->box = box;
    tensor->count = box->extent;
    tensor->size_multiple = 1;
    packed->alignment = BOX_ALIGNMENT;
}

static void describe_copy(Arena *arena, Effects *effects, Copy *copy) {
    unsigned alignment = copy->is_queued           ? 1
                         : copy->unit == UNIT_COPY ? (unsigned)copy->bytes->bits
                                                   : BULK_COPY_ALIGNMENT;
    AccessAgent agent = copy->is_queued ? AGENT_QUEUE : AGENT_ASYNC;
    effects->peers = copy->is_queued         ? SCOPE_SYSTEM
                     : copy->multicast       ? SCOPE_CLUSTER
                     : copy->through.pointer ? SCOPE_BLOCK
                                             : SCOPE_THREAD;
    input(arena, effects, " ", &copy->bytes, USE_SIZE, TYPE_I64);
    input(arena, effects, " reading ", &copy->source_bytes, USE_SIZE, TYPE_I64);
    input(arena, effects, " for blocks ", &copy->multicast, USE_CONTROL, TYPE_U32);
    MemoryAccess from = {&copy->source,
                         ACCESS_READ,
                         agent,
                         TYPE_U8,
                         copy->source_bytes ? copy->source_bytes : copy->bytes,
                         .alignment = alignment};
    MemoryAccess to = {&copy->destination,
                       copy->reduced_type ? ACCESS_UPDATE : ACCESS_WRITE,
                       agent,
                       TYPE_U8,
                       copy->bytes,
                       .alignment = alignment,
                       .size_multiple = alignment};
    if (copy->box)
        describe_box(arena, effects, copy->box, copy->box->is_stored ? &to : &from,
                     copy->box->is_stored ? &from : &to);
    touch(arena, effects, " from ", from);
    touch(arena, effects, " to ", to);
    if (copy->through.pointer)
        touch(arena, effects, " through ",
              (MemoryAccess){&copy->through, ACCESS_OBJECT,
                             .type = copy->is_queued ? TYPE_QUEUE : TYPE_MBARRIER,
                             .order = MEMORY_RELEASE, .scope = effects->peers});
}

static void describe_sync(Arena *arena, Effects *effects, Sync *sync) {
    const SyncTraits *traits = sync_traits(sync->kind);
    effects->peers = traits->peers;
    effects->may_wait = traits->may_wait;
    static const char *const scopes[] = {[SCOPE_BLOCK] = "block",
                                         [SCOPE_CLUSTER] = "cluster",
                                         [SCOPE_DEVICE] = "device",
                                         [SCOPE_SYSTEM] = "system"};
    if (sync->kind == SYNC_FENCE)
        effects->detail = scopes[sync->scope];
    if (sync->skips_shared || sync->skips_global)
        effects->detail = sync->skips_shared ? "global" : "shared";
    for (size_t at = 0; at < COUNT_OF(sync->objects) && traits->objects[at] != TYPE_VOID; at++)
        touch(arena, effects, " ",
              (MemoryAccess){&sync->objects[at], ACCESS_OBJECT, .type = traits->objects[at],
                             .order = traits->order, .scope = traits->peers});
    for (size_t at = 0; at < COUNT_OF(sync->numbers); at++)
        input(arena, effects, " ", &sync->numbers[at], USE_CONTROL, TYPE_I64);
    input(arena, effects, " count ", &sync->vote, USE_DATA, TYPE_BOOL);
    if (sync->vote)
        output(arena, effects, &sync->yes_count);
    if (sync->has_result)
        output(arena, effects, &sync->result);
}

// Fills in all but the name, which it returns.
static const char *describe(Arena *arena, Effects *effects, Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_ASSIGN:
        input(arena, effects, " ", &stmt->assign.value, USE_DATA, TYPE_VOID);
        output(arena, effects, &stmt->assign.variable);
        return "set";
    case STMT_IF:
        input(arena, effects, " ", &stmt->branch.condition, USE_CONTROL, TYPE_BOOL);
        return "if";
    case STMT_LOOP:
        input(arena, effects, " ", &stmt->loop.condition, USE_CONTROL, TYPE_BOOL);
        return "loop";
    case STMT_SCOPE: return "scope";
    case STMT_LEAVE: effects->is_jump = true; return "leave";
    case STMT_EXIT: effects->is_jump = true; return "exit";
    case STMT_REQUIRE: describe_require(arena, effects, &stmt->require); return "require";
    case STMT_LOAD: describe_access(arena, effects, &stmt->access, ACCESS_READ); return "load";
    case STMT_STORE: describe_access(arena, effects, &stmt->access, ACCESS_WRITE); return "store";
    case STMT_ATOMIC: describe_atomic(arena, effects, &stmt->atomic); return "atomic";
    case STMT_WARP: describe_warp(arena, effects, &stmt->warp); return warp_name(stmt->warp.kind);
    case STMT_MATRIX:
        describe_matrix(arena, effects, stmt->product);
        return stmt->product->form.is_wgmma ? "wgmma" : "mma";
    case STMT_TEAM: describe_team(arena, effects, &stmt->team); return "team";
    case STMT_COPY: describe_copy(arena, effects, &stmt->copy); return "copy";
    case STMT_SYNC: describe_sync(arena, effects, &stmt->sync); return sync_name(stmt->sync.kind);
    }
    __builtin_unreachable();
}

void stmt_update_effects(Arena *arena, Stmt *stmt) {
    // A copy of a statement starts out with the effects of the original.
    if (!stmt->effects || stmt->effects->stmt != stmt)
        stmt->effects = arena_make(arena, Effects);
    Effects *effects = stmt->effects;
    *effects = (Effects){stmt, .inputs = effects->inputs, .outputs = effects->outputs,
                         .accesses = effects->accesses};
    effects->inputs.count = effects->outputs.count = effects->accesses.count = 0;
    effects->name = describe(arena, effects, stmt);
}
