// Sorts the steps of a trace by what they do to order.
//
// A step is taken for one of the forms below only if its row in the table of effects is just what
// that form has. So a new statement, agent or operand leaves the proofs undecided until it is
// given a meaning here.
#include "verify/order/events.h"

// The claims about signals grow with the square of their number.
enum { MOST_SIGNALS = 64 };

typedef struct Lister {
    Proof *proof;
    const Step *step;
    size_t segment;
    const Step *arrival; // at the cluster's barrier, if its wait is still to come
    bool is_discarding;  // the latest access was
} Lister;

static bool has_shape(const Step *step, size_t accesses, size_t other_inputs) {
    const Effects *effects = step->stmt->effects;
    return effects->accesses.count == accesses && effects->inputs.count == accesses + other_inputs;
}

static bool add_meeting(Lister *lister, Meeting meeting) {
    Proof *proof = lister->proof;
    meeting.step = lister->step;
    array_push(proof->arena, &proof->meetings,
               arena_copy(proof->arena, &meeting, 1, sizeof meeting));
    lister->segment += meeting.orders;
    return true;
}

static Signal *add_signal(Lister *lister, Signal signal) {
    Proof *proof = lister->proof;
    signal.step = signal.step ? signal.step : lister->step;
    signal.rank = signal.rank ? signal.rank : proof_number(proof, 0);
    array_push(proof->arena, &proof->signals, arena_copy(proof->arena, &signal, 1, sizeof signal));
    lister->segment++;
    return proof->signals.items[proof->signals.count - 1];
}

// NULL unless the step uses just one object, which is known to lie in one buffer.
static Signal *add_object_signal(Lister *lister, Signal signal) {
    const Operand *object = NULL;
    array_each (operand, &lister->step->operands) {
        if (operand->shape->kind == ACCESS_OBJECT && object)
            return NULL;
        object = operand->shape->kind == ACCESS_OBJECT ? operand : object;
    }
    if (!object || (object->shape->type != TYPE_MBARRIER && object->shape->type != TYPE_SEMAPHORE))
        return NULL;
    signal.medium = object->shape->type == TYPE_MBARRIER ? MEDIUM_MBARRIER : MEDIUM_SEMAPHORE;
    signal.buffer = object->buffer;
    signal.key = object->offset;
    if (proof_buffer(lister->proof, object->buffer)->space == SPACE_GLOBAL)
        signal.rank = object->rank;
    return add_signal(lister, signal);
}

// A `bar_sync` is an arrival, and a wait right after it.
static bool add_named_barrier(Lister *lister, const Term *id, const Term *threads, bool waits) {
    Signal signal = {.kind = SIGNAL_ARRIVE, .medium = MEDIUM_NAMED, .key = id, .arrivals = threads};
    signal.owner = add_signal(lister, signal);
    if (waits) {
        Step *after = arena_copy(lister->proof->arena, lister->step, 1, sizeof *after);
        after->position++;
        signal.step = after;
        signal.kind = SIGNAL_WAIT;
        add_signal(lister, signal);
    }
    return true;
}

static bool list_barrier(Lister *lister, const Term *first, const Term *second) {
    const Step *step = lister->step;
    const Sync *sync = &step->stmt->sync;
    size_t votes = sync->vote != NULL;
    if (sync->kind == SYNC_BLOCK && has_shape(step, 0, votes))
        return add_meeting(
            lister,
            (Meeting){.kind = MEETING_BLOCK, .orders = true, .id = proof_number(lister->proof, 0)});
    if (sync->kind == SYNC_BAR_SYNC && has_shape(step, 0, 1 + votes) && !second)
        return term_is_constant(first, NULL) &&
               add_meeting(lister, (Meeting){.kind = MEETING_BLOCK, .orders = true, .id = first});
    if ((sync->kind == SYNC_BAR_SYNC || sync->kind == SYNC_BAR_ARRIVE) &&
        has_shape(step, 0, 2 + votes))
        return add_named_barrier(lister, first, second, sync->kind == SYNC_BAR_SYNC);
    if (sync->kind == SYNC_WARP && has_shape(step, 0, first != NULL))
        return add_meeting(
            lister, (Meeting){.kind = MEETING_WARP,
                              .orders = true,
                              .mask = first ? first : proof_number(lister->proof, UINT32_MAX)});
    if ((sync->kind == SYNC_TEAM || sync->kind == SYNC_GROUP) && has_shape(step, 0, 0))
        return add_meeting(lister,
                           (Meeting){.kind = sync->kind == SYNC_TEAM ? MEETING_TEAM : MEETING_ROLE,
                                     .orders = true});
    return false;
}

// An arrival and the next wait are one meeting, if the same threads run both.
static bool list_cluster_barrier(Lister *lister) {
    const Step *step = lister->step, *arrival = lister->arrival;
    if (step->stmt->sync.kind != SYNC_CLUSTER_WAIT) {
        lister->arrival = step;
        lister->segment++;
        return !arrival && lister->proof->spec->roles.count == 1;
    }
    lister->arrival = NULL;
    return arrival && arrival->actor == step->actor && arrival->nest == step->nest &&
           arrival->path->whole == step->path->whole &&
           add_meeting(lister, (Meeting){.kind = MEETING_CLUSTER,
                                         .orders = arrival->stmt->sync.kind == SYNC_CLUSTER_ARRIVE,
                                         .arrival = arrival});
}

// A wgmma, and the commits and waits for its groups.
static bool is_of_warp_group(const Stmt *stmt) {
    if (stmt->kind != STMT_SYNC)
        return stmt->kind == STMT_MATRIX && stmt->effects->peers != SCOPE_WARP;
    SyncKind kind = stmt->sync.kind;
    return stmt->sync.unit == UNIT_MATRIX &&
           (kind == SYNC_ASYNC_COMMIT || kind == SYNC_ASYNC_WAIT || kind == SYNC_ASYNC_WAIT_READ);
}

static Meeting warp_group(Proof *proof) {
    return (Meeting){
        .kind = MEETING_GROUP, .count = proof_number(proof, WARP_GROUP_THREADS), .needs_all = true};
}

static bool list_mbarrier_use(Lister *lister, const Term *number) {
    SyncKind kind = lister->step->stmt->sync.kind;
    const Term *zero = proof_number(lister->proof, 0), *one = proof_number(lister->proof, 1);
    bool is_late = kind == SYNC_MBAR_AFTER_COPIES;
    if ((kind == SYNC_MBAR_ARRIVE || is_late) && number == one)
        return add_object_signal(lister, (Signal){.kind = SIGNAL_ARRIVE, .covers_copies = is_late});
    if ((is_late && number == zero) || kind == SYNC_MBAR_ADD_BYTES)
        return add_object_signal(lister, (Signal){.kind = SIGNAL_COPY,
                                                  .bytes = number,
                                                  .is_extra = true,
                                                  .covers_copies = is_late});
    if (kind == SYNC_MBAR_EXPECT)
        return add_object_signal(lister, (Signal){.kind = SIGNAL_ARRIVE, .bytes = number});
    if (kind == SYNC_MBAR_WAIT)
        return add_object_signal(lister, (Signal){.kind = SIGNAL_WAIT, .parity = number});
    return kind == SYNC_MBAR_INIT &&
           add_object_signal(lister, (Signal){.kind = SIGNAL_INIT, .arrivals = number});
}

static bool list_sync(Lister *lister) {
    const Step *step = lister->step;
    const Sync *sync = &step->stmt->sync;
    const Term *first = step_input(step, &sync->numbers[0]);
    if (sync->order == MEMORY_RELAXED || sync->must_not_complete)
        return false;
    if ((sync->kind == SYNC_MBAR_ARRIVE || sync->kind == SYNC_POST) && has_shape(step, 1, 0))
        return add_object_signal(lister, (Signal){.kind = SIGNAL_ARRIVE});
    if (sync->kind == SYNC_WAIT && has_shape(step, 1, 0))
        return add_object_signal(lister, (Signal){.kind = SIGNAL_WAIT});
    if (sync->kind == SYNC_MBAR_INVALIDATE && has_shape(step, 1, 0))
        return add_object_signal(lister, (Signal){.kind = SIGNAL_INVALIDATE});
    if (has_shape(step, 1, 1))
        return first && list_mbarrier_use(lister, first);
    if (sync->kind == SYNC_FENCE || sync->kind == SYNC_INIT_FENCE) // it can only add to the order
        return has_shape(step, 0, 0);
    if (step->stmt->effects->peers == SCOPE_CLUSTER)
        return has_shape(step, 0, 0) &&
               (sync->kind == SYNC_CLUSTER_ARRIVE || sync->kind == SYNC_CLUSTER_ARRIVE_RELAXED ||
                sync->kind == SYNC_CLUSTER_WAIT) &&
               list_cluster_barrier(lister);
    bool waits_for_group = sync->kind == SYNC_ASYNC_WAIT || sync->kind == SYNC_ASYNC_WAIT_READ;
    if ((waits_for_group || sync->kind == SYNC_ASYNC_COMMIT || sync->kind == SYNC_PROXY_FENCE) &&
        has_shape(step, 0, waits_for_group)) {
        array_push(lister->proof->arena, &lister->proof->async_steps, step);
        lister->segment++;
        return !is_of_warp_group(step->stmt) || add_meeting(lister, warp_group(lister->proof));
    }
    return list_barrier(lister, first, step_input(step, &sync->numbers[1]));
}

bool stmt_discards(const Spec *spec, const Stmt *stmt) {
    if (stmt->kind != STMT_STORE)
        return false;
    array_each (id, &stmt->access.address.targets)
        if (spec->buffers.items[*id].space != SPACE_LOCAL)
            return false;
    for (unsigned lane = 0; lane < stmt->access.width; lane++)
        if (stmt->access.values[lane]->op != OP_UNDEFINED)
            return false;
    return true;
}

// Each must be of the agent that `like` says: the copy unit or another, or else the thread or team.
static bool add_accesses(Lister *lister, DataAccess like) {
    Proof *proof = lister->proof;
    like.step = lister->step;
    like.discards = stmt_discards(proof->spec, like.step->stmt);
    // No bundle may reach across a loss of values.
    lister->segment += like.discards != lister->is_discarding;
    lister->is_discarding = like.discards;
    like.segment = lister->segment;
    array_each (operand, &like.step->operands) {
        const MemoryAccess *shape = operand->shape;
        bool is_own =
            !shape->box && (shape->agent == AGENT_THREAD ||
                            (shape->agent == AGENT_TEAM && like.step->stmt->kind == STMT_TEAM));
        if (shape->kind == ACCESS_OBJECT && like.copy)
            continue;
        if (!(access_reads(shape) || access_writes(shape)) || shape->packet_bytes ||
            !(access_is_async(&like) ? shape->agent == AGENT_ASYNC : is_own))
            return false;
        like.operand = operand;
        array_push(proof->arena, &proof->accesses, arena_copy(proof->arena, &like, 1, sizeof like));
    }
    return true;
}

// What a box touches in shared memory is not known if its rows are shorter than its swizzle.
static bool fills_swizzle(const Step *step, const TensorBox *box) {
    const Term *columns = step_input(step, &box->box[0]);
    return columns->range.low * type_size(box->type) >= box->swizzle || !box->swizzle;
}

// A box is taken to touch its whole tensor, which is too much for all but a proof of no race.
static bool list_copy(Lister *lister) {
    const Step *step = lister->step;
    const Copy *copy = &step->stmt->copy;
    size_t inputs =
        (copy->source_bytes ? 2 : 1) + (copy->box ? 4 * (size_t)copy->box->dimensions : 0);
    DataAccess like = {.unit = copy->unit, .needs_fence = copy->is_raw && copy->unit != UNIT_COPY};
    if (copy->is_queued || !has_shape(step, copy->through.pointer ? 3 : 2, inputs) ||
        (copy->box && !fills_swizzle(step, copy->box)))
        return false;
    like.is_grouped = !copy->through.pointer;
    if (like.is_grouped)
        return add_accesses(lister, like);
    const Term *bytes = NULL;
    array_each (operand, &step->operands)
        bytes = access_writes(operand->shape) && !operand->shape->box ? operand->size : bytes;
    like.copy =
        bytes ? add_object_signal(lister, (Signal){.kind = SIGNAL_COPY, .bytes = bytes}) : NULL;
    return like.copy && like.copy->medium == MEDIUM_MBARRIER && add_accesses(lister, like);
}

// Each thread of a wgmma is taken to read all that its warp group does, until its own wait.
static bool list_matrix(Lister *lister) {
    Proof *proof = lister->proof;
    Meeting meeting = {.kind = MEETING_WARP,
                       .mask = proof_number(proof, UINT32_MAX),
                       .count = proof_number(proof, WARP_SIZE),
                       .needs_all = true};
    if (is_of_warp_group(lister->step->stmt))
        meeting = warp_group(proof);
    return add_meeting(lister, meeting) &&
           add_accesses(lister,
                        (DataAccess){.is_grouped = true, .unit = UNIT_MATRIX, .needs_fence = true});
}

static bool list_step(Lister *lister) {
    const Step *step = lister->step;
    const Stmt *stmt = step->stmt;
    const Effects *effects = stmt->effects;
    if (stmt->kind == STMT_SYNC)
        return list_sync(lister);
    if (stmt->kind == STMT_WARP)
        return !effects->may_wait ||
               add_meeting(lister, (Meeting){.kind = MEETING_WARP,
                                             .mask = step_input(step, &stmt->warp.mask)});
    if (stmt->kind == STMT_COPY)
        return list_copy(lister);
    if (stmt->kind == STMT_MATRIX)
        return list_matrix(lister);
    return effects->peers == SCOPE_THREAD && !effects->may_wait &&
           add_accesses(lister, (DataAccess){0});
}

// Only a thread's own accesses are followed into the shared memory of another block.
static bool stays_in_reach(const Proof *proof, const Step *step) {
    array_each (operand, &step->operands)
        if (operand_is_distributed(proof, step, operand) &&
            (operand->shape->agent != AGENT_THREAD || operand->shape->kind == ACCESS_OBJECT ||
             proof_buffer(proof, operand->buffer)->space != SPACE_SHARED))
            return false;
    return true;
}

// Between launches the host refills a rank's buffers, and nothing orders that with other ranks. A
// semaphore may keep its count.
static bool stays_in_launch(const Proof *proof, const Step *step) {
    array_each (operand, &step->operands)
        if (operand->rank != step->actor->indices[INDEX_RANK] ||
            operand->shape->type == TYPE_SEMAPHORE)
            return proof->spec->launch_count <= 1;
    return true;
}

void events_list(Proof *proof) {
    Lister lister = {.proof = proof};
    array_each (step, &proof->execution->trace) {
        const Stmt *stmt = (*step)->stmt;
        lister.step = *step;
        if (stmt->kind == STMT_LOOP)
            continue;
        if (!(*step)->actor || !stays_in_reach(proof, *step) || !list_step(&lister))
            proof_refuse(proof, *step, "acts in a way that the proofs of order do not follow");
        else if (!stays_in_launch(proof, *step))
            proof_refuse(proof, *step, "reaches beyond its own launch, which is not followed");
        else if (stmt->effects->may_wait || stmt->kind == STMT_MATRIX || is_of_warp_group(stmt) ||
                 (stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_BAR_ARRIVE))
            array_push(proof->arena, &proof->waits, *step);
    }
    if (lister.arrival)
        proof_refuse(proof, lister.arrival, "has no wait after it");
    if (proof->signals.count > MOST_SIGNALS)
        proof_refuse(proof, proof->signals.items[MOST_SIGNALS]->step,
                     "is one of too many signals to follow");
    if (proof->analysis->launches > 1 && proof->waits.count)
        proof_refuse(proof, proof->waits.items[0], "waits in code that differs between launches");
}
