// Puts claims to the solver, and keeps the reason for the first that fails.
#include "verify/order/proof.h"

#include <string.h>

enum { LONGEST_QUOTE = 60 };

const Term *proof_number(const Proof *proof, Wide value) {
    return term_constant(proof->logic, value);
}

const Formula *proof_bool(const Proof *proof, bool value) {
    return formula_bool(proof->logic, value);
}

const Term *proof_host_value(const Proof *proof, VariableId variable) {
    return execution_host_value(proof->execution, variable);
}

const Buffer *proof_buffer(const Proof *proof, BufferId id) {
    return &proof->spec->buffers.items[id];
}

const Formula *proof_all(const Proof *proof, const Formula *const *parts, size_t count) {
    return formula_all(proof->logic, parts, count);
}

const Formula *proof_is_multiple(const Proof *proof, const Term *term, const Term *unit) {
    return formula_eq(proof->logic, term_mod(proof->logic, term, unit), proof_number(proof, 0));
}

const Formula *proof_beyond(const Proof *proof, const Formula *formula, const Formula *known) {
    Formulas conjuncts = formula_conjuncts(proof->logic, formula);
    Formulas others = formula_conjuncts(proof->logic, known);
    array_each (conjunct, &conjuncts)
        array_each (other, &others)
            *conjunct = *conjunct == *other ? proof_bool(proof, true) : *conjunct;
    return proof_all(proof, conjuncts.items, conjuncts.count);
}

static Query decide(Proof *proof, const Formula *claim, Effort effort) {
    Query query = {"order", claim, effort, .answer = ANSWER_PROVED};
    if (!formula_is_true(claim))
        solver_decide(proof->solver, &query, 1);
    return query;
}

Answer proof_ask(Proof *proof, const Formula *premise, const Formula *conclusion, Effort effort) {
    return decide(proof, formula_implies(proof->logic, premise, conclusion), effort).answer;
}

bool proof_shows(Proof *proof, const Formula *premise, const Formula *conclusion) {
    return proof_ask(proof, premise, conclusion, EFFORT_LIGHT) == ANSWER_PROVED;
}

Valuation *proof_example(Proof *proof, const Formula *formula) {
    return decide(proof, formula_not(proof->logic, formula), EFFORT_LIGHT).valuation;
}

bool proof_excludes_overflow(Proof *proof, size_t first) {
    Execution *execution = proof->execution;
    for (size_t i = first; i < execution->obligations.count; i++) {
        const Obligation *obligation = &execution->obligations.items[i];
        if (proof->spec->claims.items[obligation->claim].check == CHECK_OVERFLOW &&
            !obligation->is_contained && !obligation->is_hint &&
            decide(proof, execution_claim(execution, obligation->site.path, obligation->goal),
                   EFFORT_NORMAL)
                    .answer != ANSWER_PROVED)
            return false;
    }
    return true;
}

const char *proof_quote(const Proof *proof, const Step *step) {
    Span span = step->stmt->span;
    const char *name = step->stmt->effects->name;
    if (!span.source)
        return arena_format(proof->arena, "a generated `%s`", name);
    const char *code = span_text(proof->arena, span);
    bool is_short = *code && strlen(code) <= LONGEST_QUOTE && !strchr(code, '\n');
    return arena_format(proof->arena, "%s`%s` at line %u", is_short ? "" : "the ",
                        is_short ? code : name, span_locate(span).line);
}

void proof_fail(Proof *proof, const Step *step, const char *text, const Formula *refuted) {
    Doubt *doubt = &proof->doubt;
    bool is_late = solver_should_stop(proof->solver);
    if (!doubt->reason) {
        doubt->reason =
            arena_format(proof->arena, "could not prove that %s %s%s", proof_quote(proof, step),
                         text, is_late ? " before the time for proofs of order ran out" : "");
        doubt->may_split = !refuted && proof->effort != EFFORT_LIGHT;
    }
    doubt->is_final |= is_late || !refuted || !proof->follow_lead(proof->listener, refuted);
}

void proof_require(Proof *proof, const Step *step, const char *text, const Formula *premise,
                   const Formula *conclusion) {
    if (proof->doubt.is_final)
        return;
    const Formula *claim = formula_implies(proof->logic, premise, conclusion);
    Answer answer = decide(proof, claim, proof->effort).answer;
    if (answer != ANSWER_PROVED)
        proof_fail(proof, step, text, answer == ANSWER_REFUTED ? claim : NULL);
}

void proof_refuse(Proof *proof, const Step *step, const char *text) {
    if (!proof->doubt.reason)
        proof->doubt.reason = arena_format(proof->arena, "%s %s", proof_quote(proof, step), text);
    proof->doubt.is_final = true;
}
