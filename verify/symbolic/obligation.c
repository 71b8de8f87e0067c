// Questions that are asked during the run, obligations that are kept for later, and the strangers
// that both may mention.
#include <string.h>

#include "verify/symbolic/executor.h"

size_t claim_find(const Spec *spec, Check check, const char *subject) {
    size_t place = 0;
    for (; place < spec->claims.count; place++) {
        const Claim *claim = &spec->claims.items[place];
        if (claim->check == check &&
            (claim->subject == subject ||
             (claim->subject && subject && strcmp(claim->subject, subject) == 0)))
            break;
    }
    return place;
}

// ---- Strangers

const Term *stranger_new(Executor *ex, const char *what, bool is_data, Interval range) {
    const Term *variable = term_variable(ex->logic, "unknown", range);
    if (!term_atom(variable))
        return variable;
    Stranger *stranger = arena_make(ex->arena, Stranger);
    *stranger = (Stranger){ex->strangers.count, ex->span, what, is_data, .is_uniform = ex->is_host};
    array_push(ex->arena, &ex->strangers, stranger);
    map_put(&ex->stranger_of, term_atom(variable)->id, stranger);
    return variable;
}

const Stranger *execution_stranger(const Execution *execution, const Atom *variable) {
    return map_get(&execution->executor->stranger_of, variable->id);
}

bool strangers_are_older(const Executor *ex, VariableSet variables, size_t serial) {
    for (uint32_t i = 0; i < variables.count; i++) {
        const Stranger *stranger = execution_stranger(ex->out, variables.items[i]);
        if (stranger && stranger->serial >= serial)
            return false;
    }
    return true;
}

bool mentions_data(const Executor *ex, VariableSet variables) {
    for (uint32_t i = 0; i < variables.count; i++) {
        const Stranger *stranger = execution_stranger(ex->out, variables.items[i]);
        if (stranger && stranger->is_data)
            return true;
    }
    return false;
}

void strangers_learn(Executor *ex, size_t first, const Formula *holds) {
    if (formula_is_true(holds) || !ex->state.path)
        return;
    Lemma *lemma = arena_make(ex->arena, Lemma);
    *lemma = (Lemma){ex->state.path, holds, .is_assumed = false};
    for (size_t serial = first; serial < ex->strangers.count; serial++)
        array_push(ex->arena, &ex->strangers.items[serial]->lemmas, lemma);
}

typedef struct Recall {
    Execution *execution;
    const Path *path;
    Map seen;
    Formulas known;
    bool is_for_good;
} Recall;

static void recall_about(Recall *recall, VariableSet variables) {
    Logic *logic = recall->execution->logic;
    for (uint32_t i = 0; i < variables.count; i++) {
        const Stranger *stranger = execution_stranger(recall->execution, variables.items[i]);
        for (size_t k = 0; stranger && k < stranger->lemmas.count; k++) {
            Lemma *lemma = stranger->lemmas.items[k];
            if (lemma->is_assumed || !map_add(&recall->seen, (uintptr_t)lemma))
                continue;
            const Formula *known = path_starts_with(recall->path, lemma->path)
                                       ? lemma->holds
                                       : formula_implies(logic, lemma->path->whole, lemma->holds);
            array_push(logic_arena(logic), &recall->known, known);
            lemma->is_assumed = recall->is_for_good;
            recall_about(recall, known->variables);
        }
    }
}

const Formula *execution_knowledge(Execution *execution, const Path *path, const Formula *about) {
    Recall recall = {execution, path, .seen.arena = logic_arena(execution->logic)};
    recall_about(&recall, about->variables);
    return formula_all(execution->logic, recall.known.items, recall.known.count);
}

void strangers_assume(Executor *ex, VariableSet variables) {
    Recall recall = {ex->out, ex->root, .seen.arena = ex->arena, .is_for_good = true};
    recall_about(&recall, variables);
    array_each (known, &recall.known)
        solver_assume(ex->out->solver, *known);
}

const Formula *execution_claim(Execution *execution, const Path *path, const Formula *goal) {
    const Formula *claim = formula_implies(execution->logic, path->whole, goal);
    const Formula *known = execution_knowledge(execution, path, claim);
    return formula_is_true(known) ? claim : formula_implies(execution->logic, known, claim);
}

// ---- Questions and obligations

static bool is_plain(const Executor *ex, const Formula *goal) {
    if (formula_is_true(goal) || !ex->state.path)
        return true;
    const Path *proved = map_get(&ex->proved_on, goal->id);
    return proved && path_starts_with(ex->state.path, proved);
}

bool holds_here(Executor *ex, const Formula *goal, Effort effort) {
    if (is_plain(ex, goal))
        return true;
    if (ex->is_guessing && !strangers_are_older(ex, goal->variables, ex->first_guessed))
        return !formula_is_false(goal);
    if (!solver_prove(ex->out->solver, "step", execution_claim(ex->out, ex->state.path, goal),
                      effort))
        return false;
    map_put(&ex->proved_on, goal->id, ex->state.path);
    return true;
}

Site site_here(const Executor *ex, Span span) {
    return (Site){span.source ? span : ex->span, ex->actor, ex->state.path, ex->trail,
                  ex->loop_depth > 0};
}

static void record(Executor *ex, Check check, const char *subject, Obligation obligation) {
    if (ex->is_muted || is_plain(ex, obligation.goal))
        return;
    obligation.claim = claim_find(ex->spec, check, subject);
    obligation.site = site_here(ex, obligation.site.span);
    if (obligation.claim < ex->spec->claims.count)
        array_push(ex->arena, &ex->out->obligations, obligation);
}

void oblige(Executor *ex, Check check, const char *subject, Span span, const char *wish,
            const Formula *goal) {
    record(ex, check, subject, (Obligation){.site.span = span, .wish = wish, .goal = goal});
}

void oblige_contained(Executor *ex, Span span, const char *wish, const Formula *goal) {
    record(ex, CHECK_OVERFLOW, NULL,
           (Obligation){.site.span = span, .wish = wish, .goal = goal, .is_contained = true});
}

void leave_lead(Executor *ex, const Formula *goal) {
    record(ex, CHECK_OVERFLOW, NULL, (Obligation){.goal = goal, .is_lead = true});
}
