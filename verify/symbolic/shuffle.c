// What a shuffle of an integer gives, where a warp or a segment of one makes it together: the value
// as another lane has it, or at least a value in the same range.
#include "verify/symbolic/forward.h"

// Whether threadIdx.x / 32 tells the warps of a row apart, and each has its lanes in order.
static bool has_plain_warps(Executor *ex) {
    const Term *x = ex->actor->indices[INDEX_THREAD_X], *team = ex->actor->indices[INDEX_TEAM];
    const Term *width = execution_host_value(ex->out, ex->spec->launch[LAUNCH_BLOCK]);
    bool is_first_row = team == x && ex->actor->role->threads != THREADS_PADDING;
    return term_atom(x) && (is_first_row || term_content(width) % WARP_SIZE == 0);
}

// ---- Broadcasts of what a warp shares

// Writes threadIdx.x as a warp's first thread and `lane`.
static Substitution *in_warp(Executor *ex, const Term **lane) {
    Logic *logic = ex->logic;
    Substitution *split = substitution_new(logic);
    const Term *warp = term_variable(logic, "warp", ANY_NATURAL);
    *lane = term_variable(logic, "lane", (Interval){0, WARP_SIZE - 1});
    substitution_bind(split, ex->actor->indices[INDEX_THREAD_X],
                      term_add(logic, term_scale(logic, warp, WARP_SIZE), *lane));
    return split;
}

// Whether the form of the path shows that all lanes of a warp get here together.
static bool takes_whole_warps(Executor *ex, const Stmt *stmt) {
    if (!has_plain_warps(ex))
        return false;
    const Term *lane;
    const Formula *guard =
        formula_substitute(in_warp(ex, &lane), path_domain(ex->logic, ex->state.path).guard);
    return !formula_mentions(guard, lane) &&
           (!(stmt->varies & VARIES_BY_THREAD) ||
            (!ex->loop_depth && havocs_are_older(ex, guard->variables, 0)));
}

void shuffle_note_parting(Executor *ex, const Stmt *stmt) {
    Shuffles *shuffles = &ex->shuffles;
    if (!ex->analysis->follows_shuffles || ex->is_muted || !(stmt->varies & VARIES_BY_THREAD) ||
        shuffles->parted == ex->actor || takes_whole_warps(ex, stmt))
        return;
    shuffles->parted = ex->actor;
    shuffles->parts_in_loop |= ex->loop_depth && shuffles->broadcasts_in_loop == ex->actor;
}

// Kernels pass a warp's number through a shuffle, to tell the compiler that it is uniform. Lane 0
// must be at the same shuffle, so it may not have ended, or run one that the others did not.
static bool is_same_in_warp(Executor *ex, const Stmt *stmt, Symbolic value) {
    Shuffles *shuffles = &ex->shuffles;
    const Term *lane;
    if (shuffles->parted == ex->actor || (ex->loop_depth && shuffles->parts_in_loop) ||
        !takes_whole_warps(ex, stmt) || !havocs_are_older(ex, value.bits->variables, 0) ||
        value.bits != value.ideal || value.cut != TYPE_VOID)
        return false;
    const Term *split = term_substitute(in_warp(ex, &lane), value.bits);
    if (term_mentions(split, lane))
        return false;
    if (ex->loop_depth)
        shuffles->broadcasts_in_loop = ex->actor;
    return true;
}

// ---- Convergence

// The lanes form segments of this size, and each reads from its own.
static unsigned segment_size(const WarpOp *warp) {
    int64_t width, flipped;
    if (!warp->width || !expr_is_number(warp->width, &width) || width < 2 || width > WARP_SIZE ||
        (width & (width - 1)))
        return WARP_SIZE;
    bool may_leave = warp->kind == WARP_SHUFFLE_XOR &&
                     !(expr_is_number(warp->lane, &flipped) && flipped >= 0 && flipped < width);
    return may_leave ? WARP_SIZE : (unsigned)width;
}

// threadIdx.x of that lane of this segment.
static const Term *thread_at(Executor *ex, const Term *lane, unsigned size) {
    Logic *logic = ex->logic;
    const Term *segment =
        term_div(logic, ex->actor->indices[INDEX_THREAD_X], term_constant(logic, size));
    return term_add(logic, term_scale(logic, segment, size), lane);
}

// Whether all lanes of a segment take the current path if one does. They then take it in the same
// iterations if the loops around it are exact, which shuffle_check() sees to.
static bool is_converged(Executor *ex, unsigned size) {
    Logic *logic = ex->logic;
    const Term *x = ex->actor->indices[INDEX_THREAD_X];
    const Formula *path = ex->state.path->whole;
    if (ex->spec->roles.count > 1 || ex->spec->pad_axis >= 0 || !has_plain_warps(ex) ||
        forward_has_private_havoc(ex, path->variables))
        return false;
    const Term *other = thread_at(ex, state_counter(ex, "lane", UINT32_MAX / 2, size - 1), size);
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
    unsigned *together = &ex->shuffles.together;
    if (!ex->analysis->follows_shuffles || !analysis_may_diverge(stmt) || ex->is_muted)
        return;
    shuffle_note_parting(ex, stmt);
    while (*together > 1 && !is_converged(ex, *together))
        *together = *together > segment_size(&stmt->warp) ? segment_size(&stmt->warp) : 1;
}

bool shuffle_check(Executor *ex) {
    Shuffles *shuffles = &ex->shuffles;
    array_each (innermost, &shuffles->nests)
        for (const Nest *nest = *innermost; nest; nest = nest->outer)
            shuffles->together = nest->is_exact ? shuffles->together : 1;
    bool holds = shuffles->widest_followed <= shuffles->together &&
                 !(shuffles->broadcasts_in_loop && shuffles->parts_in_loop);
    shuffles->widest_followed = 0;
    shuffles->broadcasts_in_loop = NULL;
    return holds;
}

// ---- Results

static const Term *source_lane(Executor *ex, const WarpOp *warp, unsigned size) {
    int64_t width;
    if (warp->kind != WARP_SHUFFLE_INDEX || !expr_is_number(warp->width, &width) || width != size)
        return havoc_new(ex, "a value from other threads", true, (Interval){0, size - 1});
    bool was_muted = ex->is_muted;
    ex->is_muted = true;
    const Term *lane = symbolic_c_value(ex, execute_expr(ex, warp->lane));
    ex->is_muted = was_muted;
    return term_mod(ex->logic, lane, term_constant(ex->logic, size));
}

// A choice has forgotten what is known of its branches, as of the two indices in a step of argmax.
static Interval range_of_choices(Executor *ex, const Term *value, int depth) {
    enum { DEEPEST_CHOICE = 8 };
    Interval known = range_here(ex, value);
    const Atom *choice = term_atom(value);
    if (!choice || choice->kind != ATOM_ITE || depth == DEEPEST_CHOICE)
        return known;
    Interval both =
        interval_intersect(known, interval_union(range_of_choices(ex, choice->left, depth + 1),
                                                 range_of_choices(ex, choice->right, depth + 1)));
    return both.low <= both.high ? both : known;
}

// A sum that a loop has bounded has no range of its own, so this tries one that leaves room for a
// whole warp's.
static Interval range_in_all_lanes(Executor *ex, const Term *value, Type type) {
    Interval known = range_of_choices(ex, value, 0), share = interval_of_type(type);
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
    unsigned size = segment_size(&stmt->warp);
    if (size > ex->shuffles.together || !type_is_integer(stmt->warp.value->type) ||
        !is_converged(ex, size))
        return (Symbolic){0};
    if (size > ex->shuffles.widest_followed)
        ex->shuffles.widest_followed = size;
    const Term *value = symbolic_c_value(ex, data);
    if (!forward_has_private_havoc(ex, value->variables)) {
        Interval range = range_here(ex, value);
        value = term_replace(ex->logic, value, ex->actor->indices[INDEX_THREAD_X],
                             thread_at(ex, source_lane(ex, &stmt->warp, size), size));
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
