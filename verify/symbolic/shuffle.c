// What a shuffle of an integer gives, where the whole warp makes it together: the value as another
// lane has it, or at least a value in the same range.
#include "verify/symbolic/forward.h"

// Whether threadIdx.x / 32 tells the warps of a row apart, and each has its lanes in order.
static bool has_plain_warps(Executor *ex) {
    const Term *x = ex->actor->indices[INDEX_THREAD_X], *team = ex->actor->indices[INDEX_TEAM];
    const Term *width = execution_host_value(ex->out, ex->spec->launch[LAUNCH_BLOCK]);
    bool is_first_row = team == x && ex->actor->role->threads != THREADS_PADDING;
    return term_atom(x) && (is_first_row || term_content(width) % WARP_SIZE == 0);
}

// Whether all threads of a warp get here together, and with the same value. Kernels pass a warp's
// number through a shuffle, to tell the compiler that it is uniform.
static bool is_same_in_warp(Executor *ex, const Stmt *stmt, Symbolic value) {
    Logic *logic = ex->logic;
    Substitution *in_warp = substitution_new(logic);
    const Term *lane = term_variable(logic, "lane", (Interval){0, WARP_SIZE - 1});
    substitution_bind(
        in_warp, ex->actor->indices[INDEX_THREAD_X],
        term_add(logic, term_scale(logic, term_variable(logic, "warp", ANY_NATURAL), WARP_SIZE),
                 lane));
    const Formula *guard = formula_substitute(in_warp, path_domain(logic, ex->state.path).guard);
    bool is_converged = !(stmt->varies & VARIES_BY_THREAD) ||
                        (!ex->loop_depth && havocs_are_older(ex, guard->variables, 0));
    return is_converged && !formula_mentions(guard, lane) &&
           havocs_are_older(ex, value.bits->variables, 0) && value.bits == value.ideal &&
           value.cut == TYPE_VOID && !term_mentions(term_substitute(in_warp, value.bits), lane);
}

// ---- Convergence

// threadIdx.x of that lane of this warp.
static const Term *thread_at(Executor *ex, const Term *lane) {
    Logic *logic = ex->logic;
    const Term *warp =
        term_div(logic, ex->actor->indices[INDEX_THREAD_X], term_constant(logic, WARP_SIZE));
    return term_add(logic, term_scale(logic, warp, WARP_SIZE), lane);
}

// Whether all 32 lanes take the current path if one does. They then take it in the same iterations
// if the loops around it are exact, which shuffle_check() sees to.
static bool is_converged(Executor *ex) {
    Logic *logic = ex->logic;
    const Term *x = ex->actor->indices[INDEX_THREAD_X];
    const Formula *path = ex->state.path->whole;
    if (ex->spec->roles.count > 1 || ex->spec->pad_axis >= 0 || !has_plain_warps(ex) ||
        forward_has_private_havoc(ex, path->variables))
        return false;
    const Term *other = thread_at(ex, state_counter(ex, "lane", UINT32_MAX / 2, WARP_SIZE - 1));
    const Formula *follows = formula_and(logic, formula_within(logic, other, x->range),
                                         formula_replace(logic, path, x, other));
    if (!path_proves(ex, follows, EFFORT_LIGHT))
        return false;
    if (ex->nest && !ex->is_guessing)
        array_push(ex->arena, &ex->shuffles.nests, ex->nest);
    return true;
}

// Lanes may meet at different statements, so one shuffle that some lanes skip puts all in doubt.
void shuffle_note(Executor *ex, const Stmt *stmt) {
    if (ex->analysis->follows_shuffles && analysis_may_diverge(stmt) && !ex->is_muted &&
        !ex->shuffles.may_diverge)
        ex->shuffles.may_diverge = !is_converged(ex);
}

bool shuffle_check(Executor *ex) {
    Shuffles *shuffles = &ex->shuffles;
    array_each (innermost, &shuffles->nests)
        for (const Nest *nest = *innermost; nest; nest = nest->outer)
            shuffles->may_diverge |= !nest->is_exact;
    bool holds = !shuffles->are_followed || !shuffles->may_diverge;
    shuffles->are_followed = false;
    return holds;
}

// ---- Results

static const Term *source_lane(Executor *ex, const WarpOp *warp) {
    int64_t width;
    if (warp->kind != WARP_SHUFFLE_INDEX || !expr_is_number(warp->width, &width) ||
        width != WARP_SIZE)
        return havoc_new(ex, "a value from other threads", true, (Interval){0, WARP_SIZE - 1});
    bool was_muted = ex->is_muted;
    ex->is_muted = true;
    const Term *lane = symbolic_c_value(ex, execute_expr(ex, warp->lane));
    ex->is_muted = was_muted;
    return term_mod(ex->logic, lane, term_constant(ex->logic, WARP_SIZE));
}

// A sum that a loop has bounded has no range of its own, so this tries one that leaves room for a
// whole warp's.
static Interval range_in_all_lanes(Executor *ex, const Term *value, Type type) {
    Interval known = range_here(ex, value), share = interval_of_type(type);
    share = (Interval){share.low / WARP_SIZE, share.high / WARP_SIZE};
    if (type_is_signed(type) && (known.low <= type_min(type) || known.high >= type_max(type)) &&
        path_proves(ex, range_goal(ex, value, share), EFFORT_LIGHT)) {
        known = interval_intersect(known, share);
        range_note(ex, value, known);
    }
    return known;
}

Symbolic shuffle_result(Executor *ex, const Stmt *stmt, Symbolic data) {
    if (!analysis_is_full_shuffle(stmt) || !data.bits || !has_plain_warps(ex))
        return (Symbolic){0};
    if (analysis_is_broadcast(stmt) && is_same_in_warp(ex, stmt, data))
        return data;
    if (ex->shuffles.may_diverge || !type_is_integer(stmt->warp.value->type) || !is_converged(ex))
        return (Symbolic){0};
    ex->shuffles.are_followed = true;
    const Term *value = symbolic_c_value(ex, data);
    if (!forward_has_private_havoc(ex, value->variables)) {
        Interval range = range_here(ex, value);
        value = term_replace(ex->logic, value, ex->actor->indices[INDEX_THREAD_X],
                             thread_at(ex, source_lane(ex, &stmt->warp)));
        range_note(ex, value, range);
        return symbolic_exact(value);
    }
    Interval range = range_in_all_lanes(ex, value, stmt->warp.value->type);
    size_t first = ex->havocs.count;
    Symbolic result = trace_output(ex, 0, stmt->warp.value->type, "a value from other threads");
    havocs_learn(ex, first, formula_within(ex->logic, result.bits, range));
    range_note(ex, result.bits, range);
    return result;
}
