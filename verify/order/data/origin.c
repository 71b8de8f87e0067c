// Proves `result` where `expect` only moves values. It follows what each write stores back through
// loads and copies, to a number or to a place in an input, which must be the one in `expect`.
#include <assert.h>

#include "verify/order/data/data.h"
#include "verify/solve/logic/interval.h"

enum { MOST_HOPS = 4 };

static const char TEXT[] = "passes on the value that is expected";

// What some bytes of an output must hold.
typedef struct Goal {
    Proof *proof;
    Wide unit;
    Provenance origin; // where they come from, if its offset is set
    const Term *value; // or else the number that they are part of
    const Term *part;  // and where in it they start
    Type type;
    unsigned hops; // through memory, so far
} Goal;

static void follow_write(Goal goal, const Formula *premise, const DataAccess *write,
                         const Instance *instance, const Term *offset);

static bool is_impossible(Proof *proof, const Formula *premise) {
    return proof_shows(proof, premise, proof_bool(proof, false));
}

// ---- Reads

// Each write of the bytes is the given one, is before that, or is after the reading.
static bool has_no_other_writer(Proof *proof, const Reading *reading, const Formula *premise,
                                const Writing *last, const Formula **refuted) {
    const Operand *from = reading->access->operand;
    Extent bytes = {reading->offset, proof_number(proof, reading->unit), proof_bool(proof, true)};
    array_each (item, &proof->accesses) {
        const DataAccess *write = *item;
        if (write->operand->buffer != from->buffer || !access_writes(write->operand->shape))
            continue;
        const Instance *other =
            buffer_spans_blocks(proof, from->buffer)
                ? instance_any(proof, write->step, SIDE_THIRD)
                : instance_beside(proof, write->step, reading->instance, SIDE_THIRD);
        const Formula *overlaps =
            ALL(proof, premise, instance_premise(proof, other),
                access_shares_memory(proof, from, reading->instance, write->operand, other),
                extents_may_overlap(proof, bytes, access_extent(proof, write, other, SIDE_THIRD)));
        if (last && last->access == write)
            overlaps =
                ALL(proof, overlaps,
                    formula_not(proof->logic, instance_is_same(proof, other, last->instance)));
        Conflict conflicts[] = {
            {reading->access, reading->instance, write, other},
            {write, other, last ? last->access : NULL, last ? last->instance : NULL}};
        if (!conflicts_prove_order(proof, overlaps, conflicts, last ? 2 : 1, refuted))
            return false;
    }
    return true;
}

// Follows the guessed write wherever it is the last before the reading, and returns where it is
// not.
static const Formula *follow_guess(Goal goal, const Reading *reading, const Formula *rest,
                                   const DataAccess *write, unsigned guess) {
    Proof *proof = goal.proof;
    Writing writing =
        writing_guess(proof, reading, write, guess, goal.origin.offset ? &goal.origin : NULL);
    if (formula_is_false(writing.exists))
        return rest;
    Extent bytes = {reading->offset, proof_number(proof, reading->unit), proof_bool(proof, true)};
    const Formula *overlaps =
        extents_may_overlap(proof, bytes, access_range(proof, write, writing.instance, SIDE_THIRD));
    const Formula *premise = ALL(proof, rest, writing.given, writing.exists, overlaps), *refuted;
    Conflict conflict = {write, writing.instance, reading->access, reading->instance};
    if (is_impossible(proof, premise) ||
        !conflicts_prove_order(proof, premise, &conflict, 1, &refuted) ||
        !has_no_other_writer(proof, reading, premise, &writing, &refuted))
        return rest;
    goal.hops++;
    follow_write(goal, premise, write, writing.instance, reading->offset);
    rest = ALL(proof, rest, writing.facts, formula_not(proof->logic, writing.exists));
    return is_impossible(proof, rest) ? proof_bool(proof, false) : rest;
}

// A write may be the last only where no later one is, as a prologue's is. So a guess that fails is
// tried once more, if others have since left less.
static const Formula *follow_guesses(Goal goal, const Reading *reading) {
    typedef struct Try {
        const DataAccess *write;
        unsigned guess;
        const Formula *failed_on;
    } Try;

    Proof *proof = goal.proof;
    ARRAY(Try) tries = {0};
    for (unsigned guess = 0; guess <= nest_depth(reading->instance->step->nest) + FREE_GUESSES;
         guess++)
        for (size_t i = proof->accesses.count; i-- > 0;) {
            const DataAccess *write = proof->accesses.items[i];
            if (write->operand->buffer == reading->access->operand->buffer &&
                guess < writing_guess_count(reading, write))
                array_push(proof->arena, &tries, {.write = write, guess});
        }
    const Formula *rest = reading->premise;
    for (size_t i = 0; i < tries.count && !formula_is_false(rest) && !proof->doubt.is_final &&
                       !solver_should_stop(proof->solver);
         i++) {
        Try try = tries.items[i];
        const Formula *before = rest;
        if (try.failed_on != rest)
            rest = follow_guess(goal, reading, rest, try.write, try.guess);
        if (rest == before && !try.failed_on)
            array_push(proof->arena, &tries, {try.write, try.guess, rest});
    }
    return rest;
}

static void follow_read(Goal goal, const Reading *reading) {
    Proof *proof = goal.proof;
    Logic *logic = proof->logic;
    const Step *step = reading->instance->step;
    assert(reading->access);
    const Operand *from = reading->access->operand;
    const Formula *refuted;
    if (!writings_may_be_guessed(proof, reading->access))
        return;
    if (proof->reuses_mbarriers)
        proof_refuse(proof, step, "may read bytes that an mbarrier has had");
    if (goal.hops > MOST_HOPS)
        proof_refuse(proof, step, "reads a value that has been passed on too often to follow");
    const Formula *rest = follow_guesses(goal, reading);
    if (formula_is_false(rest) || proof->doubt.is_final)
        return;
    const Buffer *buffer = proof_buffer(proof, from->buffer);
    const Formula *is_origin = proof_bool(proof, false);
    if (goal.origin.offset && goal.origin.buffer == from->buffer && buffer->init != INIT_NONE &&
        buffer->space == SPACE_GLOBAL)
        is_origin =
            ALL(proof, formula_eq(logic, goal.origin.offset, reading->offset),
                formula_eq(logic, goal.origin.rank, instance_term(reading->instance, from->rank)));
    proof_require(proof, step, "reads the value that is expected", rest, is_origin);
    if (!proof->doubt.reason && !has_no_other_writer(proof, reading, rest, NULL, &refuted))
        proof_fail(proof, step, "reads its input before that is overwritten", refuted);
}

// ---- Writes

static const DataAccess *access_of(const Proof *proof, const Step *load) {
    array_each (access, &proof->accesses)
        if ((*access)->step == load)
            return *access;
    return NULL;
}

static bool has_havocs(const Proof *proof, const Term *term) {
    for (uint32_t i = 0; i < term->variables.count; i++)
        if (execution_havoc(proof->execution, term->variables.items[i]))
            return true;
    return false;
}

// `part` is where the bytes start in the value.
static void follow_value(Goal goal, const Formula *premise, const Instance *store,
                         const Term *value, const Term *part) {
    Proof *proof = goal.proof;
    Logic *logic = proof->logic;
    const Atom *choice = value ? term_atom(value) : NULL;
    Type type = store->step->stmt->access.type;
    Wide offset;
    const Step *load = value_load(proof, value, &offset);
    if (formula_is_false(premise) || proof->doubt.is_final)
        return;
    if (choice && choice->kind == ATOM_ITE && has_havocs(proof, value)) {
        const Formula *condition = instance_formula(store, choice->condition);
        follow_value(goal, ALL(proof, premise, condition), store, choice->left, part);
        follow_value(goal, ALL(proof, premise, formula_not(logic, condition)), store, choice->right,
                     part);
    } else if (load && type_size(load->stmt->access.type) == type_size(type) &&
               access_of(proof, load)) {
        const Instance *reader = instance_at(proof, load, store->thread, store->iterations);
        const Term *start =
            term_plus(logic, instance_term(reader, load->operands.items->offset), offset);
        follow_read(goal, &(Reading){access_of(proof, load), reader, term_add(logic, start, part),
                                     goal.unit,
                                     ALL(proof, premise, instance_premise(proof, reader)), true});
    } else if (value && !has_havocs(proof, value)) {
        proof_require(proof, store->step, TEXT, premise,
                      !goal.value || type != goal.type
                          ? proof_bool(proof, false)
                          : ALL(proof, formula_eq(logic, part, goal.part),
                                formula_eq(logic, instance_term(store, value), goal.value)));
    } else if (!is_impossible(proof, premise)) {
        proof_refuse(proof, store->step, "stores a computed value, which only a run can check");
    }
}

static void follow_write(Goal goal, const Formula *premise, const DataAccess *write,
                         const Instance *instance, const Term *offset) {
    Proof *proof = goal.proof;
    Logic *logic = proof->logic;
    const Stmt *stmt = write->step->stmt;
    const Term *within = term_sub(logic, offset, instance_term(instance, write->operand->offset));
    const DataAccess *read = access_passed_on(proof, write);
    if (read) {
        const Term *source =
            term_add(logic, instance_term(instance, read->operand->offset), within);
        follow_read(goal, &(Reading){read, instance, source, goal.unit, premise, true});
    } else if (stmt->kind == STMT_STORE) {
        Wide size = type_size(stmt->access.type);
        for (unsigned lane = 0; lane < stmt->access.width; lane++) {
            const Term *part = term_plus(logic, within, -(Wide)lane * size);
            follow_value(goal,
                         ALL(proof, premise, formula_below(logic, part, proof_number(proof, size))),
                         instance, step_input(write->step, &stmt->access.values[lane]),
                         size == goal.unit ? proof_number(proof, 0) : part);
        }
    } else {
        proof_refuse(proof, write->step, "stores a computed value, which only a run can check");
    }
}

// ---- What is expected

// `here` turns the element and the rank of `expect` into those that are being written.
static void follow_expected(Goal goal, const Reading *written, const Formula *premise,
                            const Term *value, Substitution *here) {
    Proof *proof = goal.proof;
    Logic *logic = proof->logic;
    const Atom *choice = term_atom(value);
    Wide offset;
    const Step *load = value_load(proof, value, &offset);
    if (choice && choice->kind == ATOM_ITE && has_havocs(proof, value)) {
        const Formula *condition = formula_substitute(here, choice->condition);
        follow_expected(goal, written, ALL(proof, premise, condition), choice->left, here);
        follow_expected(goal, written, ALL(proof, premise, formula_not(logic, condition)),
                        choice->right, here);
        return;
    }
    if (load && type_size(load->stmt->access.type) == type_size(goal.type)) {
        const Operand *source = load->operands.items;
        const Term *start = term_plus(logic, term_substitute(here, source->offset), offset);
        goal.origin = (Provenance){source->buffer, term_substitute(here, source->rank),
                                   term_add(logic, start, goal.part)};
    } else if (!has_havocs(proof, value)) {
        goal.value = term_substitute(here, value);
    } else {
        proof->doubt = (Doubt){.reason = ORIGIN_NOT_PLAIN, .is_final = true};
        return;
    }
    follow_write(goal, premise, written->access, written->instance, written->offset);
}

// Each value that is loaded or stored holds whole units.
static Wide unit_of_values(Proof *proof, const Buffer *buffer) {
    Wide unit = wide_gcd(accesses_unit(proof, NULL), type_size(buffer->type));
    array_each (access, &proof->accesses) {
        const Stmt *stmt = (*access)->step->stmt;
        if (stmt->kind == STMT_LOAD || stmt->kind == STMT_STORE)
            unit = wide_gcd(unit, type_size(stmt->access.type));
    }
    return unit;
}

void origin_prove(Proof *proof, BufferId id) {
    Logic *logic = proof->logic;
    Execution *execution = proof->execution;
    const Buffer *buffer = proof_buffer(proof, id);
    const Term *element = term_variable(logic, "i", (Interval){0, INT64_MAX});
    const Term *rank = execution->ranks.count == 1
                           ? execution->ranks.items[0]
                           : term_variable(logic, "rank", (Interval){0, INT32_MAX});
    const Term *size = proof_number(proof, type_size(buffer->type));
    const Formula *counts;
    size_t first = execution->obligations.count;
    const Term *expected = execution_expected(execution, buffer, rank, element, &counts);
    if (!expected || !proof_excludes_overflow(proof, first)) {
        proof->doubt = (Doubt){.reason = ORIGIN_NOT_PLAIN, .is_final = true};
        return;
    }
    Wide unit = unit_of_values(proof, buffer);
    array_each (write, &proof->accesses) {
        const Operand *to = (*write)->operand;
        if (to->buffer != id || !access_writes(to->shape) || proof->doubt.is_final)
            continue;
        Reading written = reading_any(proof, *write, unit);
        Substitution *here = substitution_new(logic);
        substitution_bind(here, element, term_div(logic, written.offset, size));
        if (term_atom(rank))
            substitution_bind(here, rank, instance_term(written.instance, to->rank));
        Goal goal = {proof, unit, .part = term_mod(logic, written.offset, size),
                     .type = buffer->type};
        follow_expected(goal, &written,
                        ALL(proof, written.premise, formula_substitute(here, counts)), expected,
                        here);
    }
}

// ---- A first look

static bool computes_floats(const Expr *expr) {
    bool moves = expr->op == OP_VARIABLE || expr->op == OP_CONSTANT || expr->op == OP_SELECT ||
                 (expr->op == OP_CONVERT && expr->operands[0]->op == OP_CONSTANT);
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (computes_floats(expr->operands[i]))
            return true;
    return type_is_float(expr->type) && !moves;
}

static void note_computing(Stmt *stmt, void *computes) {
    *(bool *)computes |= stmt->kind == STMT_LOOP;
    array_each (input, &stmt->effects->inputs)
        *(bool *)computes |= computes_floats(*input->value);
}

bool origin_is_plain(const Buffer *buffer) {
    bool computes = !buffer->expect.value || computes_floats(buffer->expect.value);
    block_walk(&buffer->expect.setup, note_computing, &computes);
    return !computes;
}
