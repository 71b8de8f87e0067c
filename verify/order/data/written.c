// Proves that no value is uninitialized at all: each byte that is read has been written, and each
// lane that a shuffle names takes part. That is stricter than the check, which allows such a value
// as long as nothing uses it.
#include "verify/order/data/data.h"

static bool starts_filled(const Buffer *buffer) {
    return buffer->init != INIT_NONE;
}

// Whether the array is not declared anew between the two instances of one thread.
static bool is_kept(Proof *proof, const Formula *premise, const Conflict *flow) {
    array_each (loss, &proof->bundles) {
        if (!(*loss)->discards || (*loss)->operand->buffer != flow->second->operand->buffer ||
            (*loss)->step->actor != flow->b->step->actor)
            continue;
        const Instance *c = instance_by(proof, (*loss)->step, flow->b->thread, SIDE_THIRD);
        if (!proof_shows(proof,
                         ALL(proof, premise, c->runs, instance_is_earlier(proof, c, flow->b)),
                         instance_is_earlier(proof, c, flow->a)))
            return false;
    }
    return true;
}

// Where one of the guessed writes comes before the reading. `premise` gains their facts.
static const Formula *find_writes(Proof *proof, const Reading *reading, const Formula **premise) {
    const DataAccess *read = reading->access;
    const Formula *is_written = proof_bool(proof, false), *refuted;
    unsigned guesses = nest_depth(read->step->nest) + FREE_GUESSES + 1;
    for (unsigned guess = 0; guess < guesses; guess++)
        array_each (write, &proof->bundles) {
            if ((*write)->operand->buffer != read->operand->buffer || (*write)->discards ||
                guess >= writing_guess_count(reading, *write) || solver_should_stop(proof->solver))
                continue;
            Writing writing = writing_guess(proof, reading, *write, guess, NULL);
            Conflict conflict = {*write, writing.instance, read, reading->instance};
            if (formula_is_false(writing.exists))
                continue;
            const Formula *both = ALL(proof, reading->premise, writing.given, writing.exists);
            if (!conflicts_prove_order(proof, both, &conflict, 1, &refuted) ||
                !is_kept(proof, both, &conflict))
                continue;
            *premise = ALL(proof, *premise, writing.facts);
            is_written = formula_or(proof->logic, is_written, writing.exists);
            if (proof_shows(proof, *premise, is_written))
                return proof_bool(proof, true);
        }
    return is_written;
}

// A run minds a value that nothing wrote only if it is used. So where the claim fails, a better
// lead is that it does so in a thread that goes on to store a result.
static void lead_to_use(Proof *proof, const Instance *reader, const Formula *claim) {
    const Formula *stores = proof_bool(proof, false);
    Side side = side_new(proof);
    array_each (write, &proof->bundles) {
        const Operand *target = (*write)->operand;
        if ((*write)->step->actor != reader->step->actor || !access_writes(target->shape) ||
            proof_buffer(proof, target->buffer)->space != SPACE_GLOBAL)
            continue;
        const Instance *b = instance_by(proof, (*write)->step, reader->thread, side);
        stores = formula_or(proof->logic, stores,
                            ALL(proof, b->runs, instance_is_earlier(proof, reader, b)));
    }
    if (proof_ask(proof, stores, claim, EFFORT_LIGHT) == ANSWER_REFUTED)
        proof->doubt.is_final =
            !proof->follow_lead(proof->listener, formula_implies(proof->logic, stores, claim));
}

// A wrong guess is dear to refute, so all get a light try before any gets more.
static void prove_read(Proof *proof, const DataAccess *read) {
    if (proof->reuses_mbarriers &&
        proof_buffer(proof, read->operand->buffer)->space == SPACE_SHARED)
        proof_refuse(proof, read->step, "may read bytes that an mbarrier has had");
    if (proof->doubt.is_final || tile_is_written(proof, read) ||
        !writings_may_be_guessed(proof, read))
        return;
    Reading reading = reading_any(proof, read, accesses_unit(proof, &read->operand->buffer));
    const Formula *premise = reading.premise;
    Effort effort = proof->effort;
    proof->effort = EFFORT_LIGHT;
    const Formula *is_written = find_writes(proof, &reading, &premise);
    proof->effort = effort;
    if (!formula_is_true(is_written) && effort != EFFORT_LIGHT) {
        premise = reading.premise;
        is_written = find_writes(proof, &reading, &premise);
    }
    proof_require(proof, read->step, "reads only what has been written", premise, is_written);
    if (proof->doubt.reason && !proof->doubt.is_final)
        lead_to_use(proof, reading.instance, formula_implies(proof->logic, premise, is_written));
}

// Only a butterfly can name a lane beyond its own run of `width`.
static void prove_shuffle(Proof *proof, const Meeting *meeting) {
    Logic *logic = proof->logic;
    const Instance *a = instance_any(proof, meeting->step, SIDE_FIRST);
    const WarpOp *shuffle = &a->step->stmt->warp;
    Wide tile = meeting->tile ? meeting->tile : WARP_SIZE;
    const Term *count = proof_number(proof, tile);
    const Formula *is_inside = meeting->tile ? proof_bool(proof, true)
                                             : formula_eq(logic, instance_term(a, meeting->mask),
                                                          proof_number(proof, UINT32_MAX));
    if (tile < WARP_SIZE)
        is_inside =
            shuffle->kind == WARP_SHUFFLE_XOR
                ? formula_below(logic, instance_term(a, step_input(a->step, &shuffle->lane)), count)
                : formula_le(logic, instance_term(a, step_input(a->step, &shuffle->width)), count);
    proof_require(proof, a->step, "takes its value from a lane that is there",
                  instance_premise(proof, a),
                  ALL(proof, meeting_fills_tile(proof, a, tile), is_inside));
}

// The code of a buffer's keys reads the contents from before the launch.
static void check_key(Stmt *stmt, void *context) {
    Proof *proof = context;
    array_each (access, &stmt->effects->accesses)
        array_each (id, &access->address->targets)
            if (!starts_filled(proof_buffer(proof, *id)) && !proof_buffer(proof, *id)->is_null)
                proof_refuse(proof, &(Step){.stmt = stmt}, "reads a buffer that has no `init`");
}

void written_prove(Proof *proof) {
    const Stmt *use = proof_unassigned_use(proof);
    if (use && use->effects)
        proof_refuse(proof, &(Step){.stmt = use}, "may read a variable that has no value");
    else if (use)
        proof->doubt = (Doubt){.reason = "a buffer's key may read a variable that has no value",
                               .is_final = true};
    array_each (buffer, &proof->spec->buffers) {
        const Code *keys[] = {&buffer->init_code, &buffer->region, &buffer->window, &buffer->exempt,
                              &buffer->expect};
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            block_walk(&keys[i]->setup, check_key, proof);
    }
    array_each (meeting, &proof->meetings) {
        const Stmt *stmt = (*meeting)->step->stmt;
        if (stmt->kind == STMT_WARP && warp_is_shuffle(stmt->warp.kind))
            prove_shuffle(proof, *meeting);
    }
    array_each (access, &proof->bundles)
        if (access_reads((*access)->operand->shape) && !proof->doubt.is_final &&
            !starts_filled(proof_buffer(proof, (*access)->operand->buffer)))
            prove_read(proof, *access);
}
