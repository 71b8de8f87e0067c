// Work that a thread hands to a unit, and later waits for in groups; and the proxy fence, without
// which a unit may not see a thread's store.
#include "verify/order/events.h"

enum { MOST_PENDING = 8 };

static bool is_sync(const Step *step, SyncKind kind) {
    return step->stmt->sync.kind == kind;
}

// Whether the anchor's own guard has all the conjuncts of the instance's.
static bool runs_with(Proof *proof, const Instance *instance, const Instance *anchor) {
    return ALL(proof, anchor->runs, instance_surely_runs(proof, instance, anchor)) == anchor->runs;
}

// That the work's thread commits more than `pending` groups between the work and `later`. It walks
// back from there, one commit at a time.
static const Formula *is_committed(Proof *proof, const DataAccess *access, const Instance *work,
                                   const Instance *later, Wide pending) {
    const Formula *is_so = proof_bool(proof, false);
    bool has_sure_one = false;
    for (size_t i = proof->async_steps.count; i-- > 0;) {
        const Step *step = proof->async_steps.items[i];
        bool is_behind = step->position < later->step->position;
        if (!is_sync(step, SYNC_ASYNC_COMMIT) || step->stmt->sync.unit != access->unit ||
            step->actor != work->step->actor || (is_behind && has_sure_one))
            continue;
        Instances near = instances_near(proof, step, work->thread, later, -1);
        array_each (item, &near) {
            const Instance *commit = *item;
            const Formula *lies_between = ALL(proof, instance_surely_runs(proof, commit, work),
                                              instance_is_earlier(proof, work, commit),
                                              instance_is_earlier(proof, commit, later));
            if (pending && !formula_is_false(lies_between))
                lies_between = ALL(proof, lies_between,
                                   is_committed(proof, access, work, commit, pending - 1));
            is_so = formula_or(proof->logic, is_so, lies_between);
            has_sure_one |= is_behind && runs_with(proof, commit, later);
            if (is_behind && has_sure_one &&
                step_shared_depth(step, later->step) == nest_depth(later->step->nest))
                return is_so;
        }
    }
    return is_so;
}

static void add_milestone(Proof *proof, Milestones *milestones, const Instance *instance,
                          const Formula *condition) {
    array_each (known, milestones)
        if (known->instance == instance)
            return;
    if (!formula_is_false(condition))
        array_push(proof->arena, milestones, {instance, condition});
}

static bool covers(const Step *wait, const DataAccess *access, Wide *pending) {
    const Sync *sync = &wait->stmt->sync;
    return wait->actor == access->step->actor && sync->unit == access->unit &&
           (is_sync(wait, SYNC_ASYNC_WAIT) ||
            (is_sync(wait, SYNC_ASYNC_WAIT_READ) && !access_writes(access->operand->shape))) &&
           term_is_constant(step_input(wait, sync->numbers), pending) && *pending >= 0 &&
           *pending <= MOST_PENDING;
}

Milestones async_completions(Proof *proof, const DataAccess *access, const Instance *work,
                             const Instance *next) {
    Milestones completions = {0};
    array_each (step, &proof->async_steps) {
        Wide pending;
        if (!covers(*step, access, &pending))
            continue;
        Instances waits = instances_near(proof, *step, work->thread, work, 1);
        // Work that may stay pending for a while is covered in a later iteration.
        for (size_t i = 0, count = waits.count; pending && i < count; i++) {
            Instances later = instances_near(proof, *step, work->thread, waits.items[i], 1);
            array_each (wait, &later)
                array_push(proof->arena, &waits, *wait);
        }
        Instances before = next->step->actor == work->step->actor
                               ? instances_near(proof, *step, work->thread, next, -1)
                               : (Instances){0};
        array_each (wait, &before)
            array_push(proof->arena, &waits, *wait);
        array_each (wait, &waits)
            add_milestone(proof, &completions, *wait,
                          ALL(proof, instance_surely_runs(proof, *wait, work),
                              is_committed(proof, access, work, *wait, pending)));
    }
    return completions;
}

static bool is_fence_for(const Proof *proof, const Step *step, BufferId buffer) {
    const Sync *sync = &step->stmt->sync;
    return is_sync(step, SYNC_PROXY_FENCE) &&
           !(proof_buffer(proof, buffer)->space == SPACE_GLOBAL ? sync->skips_global
                                                                : sync->skips_shared);
}

Milestones async_fences(Proof *proof, BufferId buffer, const Instance *anchor, int direction) {
    Milestones fences = {0};
    array_each (step, &proof->async_steps) {
        if (!is_fence_for(proof, *step, buffer) || (*step)->actor != anchor->step->actor)
            continue;
        Instances near = instances_near(proof, *step, anchor->thread, anchor, direction);
        array_each (fence, &near)
            add_milestone(proof, &fences, *fence,
                          ALL(proof, instance_surely_runs(proof, *fence, anchor),
                              direction > 0 ? instance_is_earlier(proof, anchor, *fence)
                                            : instance_is_earlier(proof, *fence, anchor)));
    }
    return fences;
}

void async_prove_sizes(Proof *proof) {
    array_each (item, &proof->accesses) {
        const DataAccess *access = *item;
        const Stmt *stmt = access->step->stmt;
        if (stmt->kind != STMT_COPY || !stmt->copy.source_bytes ||
            !access_reads(access->operand->shape))
            continue;
        const Instance *a = instance_any(proof, access->step, SIDE_FIRST);
        proof_require(proof, access->step, "reads no more than its own size",
                      instance_premise(proof, a),
                      formula_le(proof->logic, instance_term(a, access->operand->size),
                                 proof_number(proof, (Wide)stmt->copy.bytes->bits)));
    }
}
