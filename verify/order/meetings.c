// Barriers and warp instructions, which are never counted: it is enough that threads reach them
// evenly. Then those who meet are at one instance of one step, and the blocked thread that is
// earliest in the code waits for nobody.
#include "verify/order/events.h"
#include "verify/solve/logic/interval.h"

enum { BARRIER_IDS = 16 };

static const Formula *mask_has(Proof *proof, const Term *mask, const SymbolicThread *thread) {
    Logic *logic = proof->logic;
    const Term *lane = term_mod(logic, thread->linear, proof_number(proof, WARP_SIZE));
    Wide bits;
    if (!term_is_constant(mask, &bits))
        return formula_not(logic,
                           proof_is_multiple(proof, term_div(logic, mask, term_pow2(logic, lane)),
                                             proof_number(proof, 2)));
    if (bits == UINT32_MAX)
        return proof_bool(proof, true);
    const Formula *has = proof_bool(proof, false);
    for (int first = 0, end = 0; first < WARP_SIZE; first = ++end) {
        while (end < WARP_SIZE && bits >> end & 1)
            end++;
        if (end > first)
            has = formula_or(logic, has, formula_within(logic, lane, (Interval){first, end - 1}));
    }
    return has;
}

// The ballot of a whole warp that gave the mask, or NULL.
static const Step *ballot_of(const Proof *proof, const Term *mask) {
    const Havoc *havoc =
        mask && term_atom(mask) ? execution_havoc(proof->execution, term_atom(mask)) : NULL;
    const Step *step = havoc ? havoc->maker : NULL;
    return step && step->stmt->kind == STMT_WARP && step->stmt->warp.kind == WARP_BALLOT &&
                   step_input(step, &step->stmt->warp.mask) == proof_number(proof, UINT32_MAX) &&
                   step_input(step, &step->stmt->warp.value) && step_is_exact(step)
               ? step
               : NULL;
}

// As cooperative groups cut a warp into tiles.
static Wide tile_of_mask(Proof *proof, const Meeting *meeting) {
    Logic *logic = proof->logic;
    const Instance *a = instance_any(proof, meeting->step, SIDE_FIRST);
    const Term *mask = instance_term(a, meeting->mask);
    Wide bits;
    if (!valuation_term(valuation_new(proof->arena), mask, &bits) || bits <= 0 || bits > UINT32_MAX)
        return 0;
    Wide tile = __builtin_popcount((uint32_t)bits);
    const Term *lane = term_mod(logic, a->thread->linear, proof_number(proof, WARP_SIZE));
    const Term *first = term_sub(logic, lane, term_mod(logic, lane, proof_number(proof, tile)));
    const Term *run = term_scale(logic, term_pow2(logic, first), ((Wide)1 << tile) - 1);
    return WARP_SIZE % tile == 0 &&
                   proof_shows(proof, proof_bool(proof, true), formula_eq(logic, mask, run))
               ? tile
               : 0;
}

// Whether the mask, at this instance, has a thread of the same warp. The ballot that made it lies
// earlier, and is proved to be reached evenly.
static const Formula *names_lane(Proof *proof, const Meeting *meeting, const Instance *instance,
                                 const SymbolicThread *thread) {
    const Term *mask = meeting->mask, *tile = proof_number(proof, meeting->tile);
    if (meeting->tile == WARP_SIZE)
        return proof_bool(proof, true);
    if (meeting->tile)
        return formula_eq(proof->logic, term_div(proof->logic, instance->thread->linear, tile),
                          term_div(proof->logic, thread->linear, tile));
    const Step *ballot = ballot_of(proof, mask);
    if (!ballot)
        return mask_has(proof, instance_term(instance, mask), thread);
    const Instance *vote = instance_at(proof, ballot, thread, instance->iterations);
    return ALL(proof, vote->runs,
               formula_lt(proof->logic, proof_number(proof, 0),
                          instance_term(vote, step_input(ballot, &ballot->stmt->warp.value))));
}

static const Term *group_of(Proof *proof, const Meeting *meeting, const SymbolicThread *thread) {
    return term_div(proof->logic, term_plus(proof->logic, thread->member, meeting->shift),
                    meeting->count);
}

const Formula *meeting_includes(Proof *proof, const Meeting *meeting, const Instance *instance,
                                const SymbolicThread *thread) {
    const SymbolicThread *own = instance->thread;
    if (thread->actor != own->actor)
        return proof_bool(proof, false);
    switch (meeting->kind) {
    case MEETING_WARP:
        return ALL(proof, thread_shares_warp(proof, own, thread),
                   names_lane(proof, meeting, instance, thread));
    case MEETING_GROUP:
        return ALL(proof, thread_shares_block(proof, own, thread),
                   formula_eq(proof->logic, group_of(proof, meeting, own),
                              group_of(proof, meeting, thread)));
    case MEETING_CLUSTER: return thread_shares_cluster(proof, own, thread);
    case MEETING_ROLE: return formula_eq(proof->logic, own->rank, thread->rank);
    case MEETING_TEAM:
    case MEETING_BLOCK: break;
    }
    return thread_shares_block(proof, own, thread);
}

// That another thread runs the same instance of the step, and with the same value of `agreed`.
static const Formula *runs_too(Proof *proof, const Instance *instance, const SymbolicThread *thread,
                               const Instance *anchor, const Term *agreed) {
    const Instance *other = instance_at(proof, instance->step, thread, instance->iterations);
    const Formula *runs = instance_surely_runs(proof, other, anchor);
    return agreed ? ALL(proof, runs,
                        formula_eq(proof->logic, instance_term(instance, agreed),
                                   instance_term(other, agreed)))
                  : runs;
}

// Those in a ballot get one mask from it.
const Formula *meeting_is_joined(Proof *proof, const Meeting *meeting, const Instance *instance,
                                 const SymbolicThread *thread, const Instance *anchor) {
    return runs_too(proof, instance, thread, anchor,
                    meeting->tile || ballot_of(proof, meeting->mask) ? NULL : meeting->mask);
}

// ---- Groups at named barriers

// The `count` places of the team around the instance's thread are whole warps, which all run it.
static const Formula *fills_group(Proof *proof, const Instance *instance, const Term *count,
                                  Wide shift, const Term *agreed) {
    Logic *logic = proof->logic;
    const Term *size = proof_number(proof, WARP_SIZE), *member = instance->thread->member;
    const Term *first =
        term_sub(logic, member, term_mod(logic, term_plus(logic, member, shift), count));
    const Term *end = term_add(logic, first, count);
    const SymbolicThread *other =
        thread_beside(proof, instance->step->actor, instance->thread, SIDE_SECOND);
    const Formula *is_inside = ALL(proof, other->exists, formula_le(logic, first, other->member),
                                   formula_lt(logic, other->member, end));
    const Formula *is_beside =
        formula_eq(logic, term_div(logic, member, size), term_div(logic, other->member, size));
    return ALL(
        proof, formula_nonnegative(logic, first),
        formula_le(logic, end, thread_team_size(proof, instance->step->actor)),
        formula_implies(logic, is_inside,
                        ALL(proof, runs_too(proof, instance, other, instance, agreed),
                            formula_implies(logic, is_beside,
                                            thread_shares_warp(proof, instance->thread, other)))));
}

const Formula *meeting_fills_tile(Proof *proof, const Instance *instance, Wide tile) {
    const SymbolicThread *thread = instance->thread;
    const Term *count = proof_number(proof, tile);
    return ALL(
        proof, fills_group(proof, instance, count, 0, NULL),
        proof_is_multiple(proof, term_sub(proof->logic, thread->linear, thread->member), count));
}

static Meeting *guess_group(Proof *proof, const Signal *wait) {
    const Instance *instance = instance_any(proof, wait->owner->step, SIDE_FIRST);
    const Term *count = wait->arrivals;
    if (instance_term(instance, count) != count)
        return NULL;
    Wide last_shift = count->count ? 0 : wide_min(count->constant, (Wide)WARP_SIZE * WARP_SIZE) - 1;
    for (Wide shift = 0; shift <= last_shift; shift += WARP_SIZE)
        if (proof_shows(proof, instance_premise(proof, instance),
                        fills_group(proof, instance, count, shift, wait->key))) {
            Meeting group = {instance->step, MEETING_GROUP,  .orders = true,  .id = wait->key,
                             .count = count, .shift = shift, .is_whole = true};
            return arena_copy(proof->arena, &group, 1, sizeof group);
        }
    return NULL;
}

// Whether the arrival can be at this group's barrier only as one of the same group.
static bool leaves_alone(Proof *proof, const Meeting *group, const Signal *arrival,
                         const Meeting *its_group) {
    const Instance *a = instance_any(proof, group->step, SIDE_FIRST);
    const Instance *b = instance_beside(proof, arrival->step, a, SIDE_SECOND);
    bool is_alike =
        its_group && its_group->count == group->count && its_group->shift == group->shift;
    return proof_shows(
        proof,
        ALL(proof, instance_premise(proof, a), instance_premise(proof, b),
            thread_shares_block(proof, a->thread, b->thread),
            formula_eq(proof->logic, instance_term(a, group->id), instance_term(b, arrival->key))),
        is_alike ? meeting_includes(proof, group, a, b->thread) : proof_bool(proof, false));
}

static bool is_named_arrival(const Signal *signal) {
    return signal->medium == MEDIUM_NAMED && signal->kind == SIGNAL_ARRIVE;
}

void meetings_find_groups(Proof *proof) {
    size_t count = proof->signals.count, kept = 0;
    Signal **signals = proof->signals.items;
    Meeting **groups = arena_array(proof->arena, Meeting *, count + 1); // by the arrival
    for (size_t i = 1; i < count; i++)
        if (signals[i]->medium == MEDIUM_NAMED && signals[i]->kind == SIGNAL_WAIT)
            groups[i - 1] = guess_group(proof, signals[i]);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < count && groups[i]; k++)
                if (is_named_arrival(signals[k]) &&
                    !leaves_alone(proof, groups[i], signals[k], groups[k])) {
                    groups[i] = NULL;
                    has_changed = true;
                }
    }
    for (size_t i = 0; i < count; i++) {
        if (groups[i])
            array_push(proof->arena, &proof->meetings, groups[i++]);
        else
            signals[kept++] = signals[i];
    }
    proof->signals.count = kept;
}

// ---- Even arrival

static void require_no_other_role(Proof *proof, const Instance *a) {
    array_each (wait, &proof->waits) {
        if ((*wait)->actor == a->step->actor)
            continue;
        const Instance *b = instance_beside(proof, *wait, a, SIDE_SECOND);
        proof_require(proof, a->step, "does not wait for another role",
                      ALL(proof, instance_premise(proof, a), instance_premise(proof, b)),
                      formula_not(proof->logic, thread_shares_block(proof, a->thread, b->thread)));
    }
}

// A thread that skips it must end without waiting for anything again.
static void require_even(Proof *proof, Meeting *meeting, const Instance *a) {
    static const char TEXT[] = "is reached evenly by the threads that meet there";
    const Actor *actor = a->step->actor;
    const SymbolicThread *other = meeting_spans_blocks(meeting)
                                      ? thread_any(proof, actor, SIDE_SECOND)
                                      : thread_beside(proof, actor, a->thread, SIDE_SECOND);
    const Formula *premise = ALL(proof, instance_premise(proof, a), other->exists,
                                 meeting_includes(proof, meeting, a, other));
    const Formula *whole = meeting_is_joined(proof, meeting, a, other, a);
    meeting->is_whole = proof_shows(proof, premise, whole);
    if (meeting->is_whole)
        return;
    if (meeting->kind == MEETING_TEAM || meeting->kind == MEETING_ROLE) {
        proof_require(proof, a->step, TEXT, premise, whole);
        return;
    }
    // What decides a step may be the same for all threads, and yet have no closed form.
    Variation among = VARIES_BY_THREAD | (meeting->kind == MEETING_CLUSTER ? VARIES_BY_BLOCK : 0);
    if (!(a->step->stmt->varies & among) &&
        (!meeting->mask || !meeting->mask->count || meeting->tile))
        return;
    array_each (wait, &proof->waits) {
        if ((*wait)->actor != actor || proof->doubt.is_final)
            continue;
        const Instance *b = instance_by(proof, *wait, other, SIDE_SECOND);
        proof_require(proof, a->step, TEXT,
                      ALL(proof, premise, instance_premise(proof, b),
                          formula_not(proof->logic, instance_is_earlier(proof, b, a))),
                      meeting_is_joined(proof, meeting, a, other, b));
    }
}

// ---- Arguments

static void require_warp_arguments(Proof *proof, const Meeting *meeting, const Instance *a) {
    const Stmt *stmt = a->step->stmt;
    const Formula *premise = instance_premise(proof, a);
    proof_require(proof, a->step, "has its own thread in its mask", premise,
                  names_lane(proof, meeting, a, a->thread));
    const Term *width = stmt->kind == STMT_WARP ? step_input(a->step, &stmt->warp.width) : NULL;
    if (!width)
        return;
    const Formula *is_legal = proof_bool(proof, false);
    for (Wide legal = 1; legal <= WARP_SIZE; legal *= 2)
        is_legal = formula_or(
            proof->logic, is_legal,
            formula_eq(proof->logic, instance_term(a, width), proof_number(proof, legal)));
    proof_require(proof, a->step, "has a width of 1, 2, 4, 8, 16 or 32", premise, is_legal);
}

// `count` is NULL for a barrier of the whole block.
static void require_barrier_arguments(Proof *proof, const Step *step, const Term *id,
                                      const Term *count) {
    Logic *logic = proof->logic;
    const Instance *a = instance_any(proof, step, SIDE_FIRST);
    id = instance_term(a, id);
    const Formula *is_legal = formula_below(logic, id, proof_number(proof, BARRIER_IDS));
    if (count) {
        count = instance_term(a, count);
        is_legal = ALL(proof, is_legal, formula_lt(logic, proof_number(proof, 0), count),
                       proof_is_multiple(proof, count, proof_number(proof, WARP_SIZE)));
        array_each (other, &proof->meetings)
            if ((*other)->kind == MEETING_BLOCK)
                is_legal =
                    ALL(proof, is_legal, formula_not(logic, formula_eq(logic, id, (*other)->id)));
    }
    proof_require(proof, step, "has a legal count, and an id of its own",
                  instance_premise(proof, a), is_legal);
}

static void require_team_agrees(Proof *proof, const DataAccess *access) {
    const Instance *a = instance_any(proof, access->step, SIDE_FIRST);
    const SymbolicThread *other = thread_beside(proof, a->step->actor, a->thread, SIDE_SECOND);
    const Operand *operand = access->operand;
    const Term *is_there =
        term_ite(proof->logic, operand->condition, proof_number(proof, 1), proof_number(proof, 0));
    proof_require(proof, a->step, "is called alike by the whole team",
                  ALL(proof, instance_premise(proof, a), other->exists),
                  ALL(proof, runs_too(proof, a, other, a, operand->rank),
                      runs_too(proof, a, other, a, operand->offset),
                      runs_too(proof, a, other, a, operand->size),
                      runs_too(proof, a, other, a, is_there)));
}

// The threads of a warp group must also pass the same descriptors, and be one in the hardware.
static void require_all_there(Proof *proof, Meeting *meeting, const Instance *a) {
    const Effects *effects = a->step->stmt->effects;
    const Term *shift = term_sub(proof->logic, a->thread->linear, a->thread->member);
    const Formula *is_whole =
        ALL(proof, fills_group(proof, a, meeting->count, 0, NULL),
            meeting->kind == MEETING_WARP ? proof_bool(proof, true)
                                          : proof_is_multiple(proof, shift, meeting->count));
    for (size_t i = 0; i < effects->inputs.count; i++)
        if (effects->inputs.items[i].use == USE_CONTROL)
            is_whole =
                ALL(proof, is_whole, fills_group(proof, a, meeting->count, 0, a->step->inputs[i]));
    proof_require(proof, a->step, "is run by all of its threads alike", instance_premise(proof, a),
                  is_whole);
    meeting->is_whole = true;
}

// A warp gathers at a named barrier before it counts as arrived.
static void add_gathering(Proof *proof, const Signal *arrival) {
    const Instance *a = instance_any(proof, arrival->step, SIDE_FIRST);
    require_barrier_arguments(proof, a->step, arrival->key, arrival->arrivals);
    proof_require(proof, a->step, "is reached by whole warps", instance_premise(proof, a),
                  fills_group(proof, a, proof_number(proof, WARP_SIZE), 0, arrival->key));
    Meeting gathering = {a->step, MEETING_WARP, .mask = proof_number(proof, UINT32_MAX),
                         .is_whole = true};
    array_push(proof->arena, &proof->meetings,
               arena_copy(proof->arena, &gathering, 1, sizeof gathering));
}

void meetings_prove(Proof *proof) {
    array_each (item, &proof->meetings) {
        Meeting *meeting = *item;
        if (proof->doubt.is_final)
            return;
        const Instance *a = instance_any(proof, meeting->step, SIDE_FIRST);
        if (meeting->mask)
            meeting->tile = tile_of_mask(proof, meeting);
        if (meeting->id)
            require_barrier_arguments(proof, meeting->step, meeting->id, meeting->count);
        if (meeting->needs_all)
            require_all_there(proof, meeting, a);
        else if (meeting->kind == MEETING_WARP)
            require_warp_arguments(proof, meeting, a);
        if (meeting->kind == MEETING_BLOCK)
            require_no_other_role(proof, a);
        if (!meeting->is_whole)
            require_even(proof, meeting, a);
    }
    array_each (signal, &proof->signals)
        if (is_named_arrival(*signal))
            add_gathering(proof, *signal);
    array_each (access, &proof->accesses)
        if ((*access)->operand->shape->agent == AGENT_TEAM)
            require_team_agrees(proof, *access);
}
