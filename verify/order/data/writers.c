// Guesses which instance wrote the bytes that another reads.
#include "verify/order/data/data.h"
#include "verify/order/layouts.h"
#include "verify/solve/logic/interval.h"

enum { LARGEST_UNIT = 16 };

Wide accesses_unit(Proof *proof, const BufferId *buffer) {
    Wide unit = LARGEST_UNIT;
    array_each (item, &proof->accesses) {
        const DataAccess *access = *item;
        if (buffer && access->operand->buffer != *buffer)
            continue;
        unit = wide_gcd(wide_gcd(unit, term_content(access->operand->offset)),
                        term_content(access->operand->size));
        if (access->operand->shape->agent == AGENT_TEAM)
            unit = wide_gcd(unit, access->step->stmt->team.piece_bytes);
    }
    return unit;
}

// The offset of any unit within a range.
static const Term *any_unit(Proof *proof, const Extent *range, Wide unit, Terms *variables) {
    Wide last = wide_max(range->size->range.high - 1, 0) / unit;
    const Term *index =
        term_variable(proof->logic, "within",
                      (Interval){0, range->size->range.high < UNBOUNDED ? last : UNBOUNDED});
    if (term_atom(index))
        array_push(proof->arena, variables, index);
    return term_scale(proof->logic, index, unit);
}

Reading reading_any(Proof *proof, const DataAccess *access, Wide unit) {
    Logic *logic = proof->logic;
    const Instance *a = instance_any(proof, access->step, SIDE_FIRST);
    Extent range = access_range(proof, access, a, SIDE_FIRST);
    const Term *within = any_unit(proof, &range, unit, &(Terms){0});
    const Formula *premise = ALL(proof, instance_premise(proof, a), range.condition,
                                 formula_lt(logic, within, range.size));
    if (access->operand->shape->agent == AGENT_TEAM)
        premise = ALL(proof, premise,
                      formula_eq(logic, access_owner(proof, access, within), a->thread->member));
    return (Reading){access, a, term_add(logic, range.start, within), unit, premise, false};
}

// ---- Values that are passed on

const DataAccess *access_passed_on(Proof *proof, const DataAccess *write) {
    const Step *step = write->step;
    const DataAccess *read = NULL;
    if ((step->stmt->kind != STMT_COPY && step->stmt->kind != STMT_TEAM) ||
        write->operand->shape->kind != ACCESS_WRITE || write->operand->shape->box)
        return NULL;
    array_each (access, &proof->accesses) {
        const Operand *operand = (*access)->operand;
        if ((*access)->step != step || !access_reads(operand->shape))
            continue;
        if (read || operand->shape->box || operand->size != write->operand->size)
            return NULL;
        read = *access;
    }
    return read;
}

const Step *value_load(const Proof *proof, const Term *value, Wide *offset) {
    const Atom *variable = value ? term_atom(value) : NULL;
    const Havoc *havoc = variable ? execution_havoc(proof->execution, variable) : NULL;
    const Step *load = havoc ? havoc->maker : NULL;
    if (!load || load->stmt->kind != STMT_LOAD || load->operands.count != 1)
        return NULL;
    for (*offset = 0; load->outputs[*offset] != value;)
        ++*offset;
    *offset *= type_size(load->stmt->access.type);
    return load;
}

// Where the first byte that it writes comes from, over the step's variables. It is only a guess.
static Provenance direct_origin(Proof *proof, const DataAccess *write) {
    const DataAccess *read = access_passed_on(proof, write);
    if (read)
        return (Provenance){read->operand->buffer, read->operand->rank, read->operand->offset};
    const Stmt *stmt = write->step->stmt;
    const Term *value =
        stmt->kind == STMT_STORE ? step_input(write->step, stmt->access.values) : NULL;
    for (uint32_t i = 0; value && i < value->variables.count; i++) {
        Wide offset;
        const Step *load = value_load(proof, value->variables.items[i]->term, &offset);
        if (load)
            return (Provenance){load->operands.items->buffer, load->operands.items->rank,
                                term_plus(proof->logic, load->operands.items->offset, offset)};
    }
    return (Provenance){0};
}

// ---- Guesses

bool writings_may_be_guessed(Proof *proof, const DataAccess *read) {
    BufferId buffer = read->operand->buffer;
    array_each (bundle, &proof->bundles)
        if ((*bundle)->operand->buffer == buffer && access_writes((*bundle)->operand->shape) &&
            proof_buffer(proof, buffer)->space == SPACE_SHARED && !proof->is_required &&
            layout_of(proof, *bundle)->is_intricate) {
            proof_refuse(
                proof, read->step,
                "reads through an intricate swizzle, which is followed only under `--require`");
            return false;
        }
    return true;
}

// In the reader's own iterations; in the one before, for each loop that they share; and in any,
// with the item of a ring taken as it shows or a lap on, or else in step with the reader.
unsigned writing_guess_count(const Reading *reading, const DataAccess *write) {
    return step_shared_depth(reading->instance->step, write->step) + FREE_GUESSES + 1;
}

// Where each rank writes to the one so far on in a ring of ranks, the thread on the rank that
// writes to `target`.
static const SymbolicThread *sender(Proof *proof, const SymbolicThread *thread,
                                    const DataAccess *write, const Term *target) {
    Logic *logic = proof->logic;
    const Term *own = thread->actor->indices[INDEX_RANK],
               *ranks = proof_host_value(proof, proof->spec->ranks);
    if (!term_atom(own) || thread->actor->role->rank != NO_VARIABLE)
        return thread;
    for (Wide distance = -1; distance <= 1; distance += 2)
        if (write->operand->rank == term_mod(logic, term_plus(logic, own, distance), ranks))
            return thread_on_rank(proof, thread,
                                  term_mod(logic, term_plus(logic, target, -distance), ranks));
    return thread;
}

// NULL if that guess would not come before the reader.
static const Instance *guess_instance(Proof *proof, const Reading *reading, const DataAccess *write,
                                      unsigned guess, Side side) {
    const Instance *reader = reading->instance;
    const Step *step = write->step;
    unsigned shared = step_shared_depth(reader->step, step);
    bool is_any = guess > shared, is_own = step->actor == reader->step->actor;
    bool is_earlier = (write->last ? write->last : step)->position < reader->step->position;
    if (is_any ? !proof->signals.count && !shared : !is_own || (!guess && !is_earlier))
        return NULL;
    Space space = proof_buffer(proof, write->operand->buffer)->space;
    bool may_be_remote = space == SPACE_GLOBAL && proof->signals.count && is_any;
    array_each (meeting, &proof->meetings)
        may_be_remote |=
            meeting_spans_blocks(*meeting) && buffer_spans_blocks(proof, write->operand->buffer);
    if (space == SPACE_LOCAL && !is_own)
        return NULL;
    const SymbolicThread *thread =
        space == SPACE_LOCAL
            ? reader->thread
            : thread_beside(proof, step->actor, may_be_remote ? NULL : reader->thread, side);
    if (may_be_remote)
        thread =
            sender(proof, thread, write, instance_term(reader, reading->access->operand->rank));
    if (write->operand->shape->agent == AGENT_TEAM)
        thread = thread_member(proof, thread, proof_number(proof, 0));
    const Instance *any = instance_by(proof, step, thread, side);
    const Term **iterations =
        arena_copy(proof->arena, any->iterations, nest_depth(step->nest), sizeof *iterations);
    for (unsigned i = 0; !is_any && i < shared && i <= shared - guess; i++)
        iterations[i] =
            term_plus(proof->logic, reader->iterations[i], i == shared - guess ? -1 : 0);
    return instance_at(proof, step, thread, iterations);
}

static void add_equation(Proof *proof, Wanted *wanted, const Term *target, const Term *source,
                         Wide unit) {
    Logic *logic = proof->logic;
    const Term *divisor =
        proof_number(proof, wide_gcd(wide_gcd(unit, term_content(target)), term_content(source)));
    array_push(proof->arena, &wanted->equations,
               {term_div(logic, target, divisor), term_div(logic, source, divisor)});
}

// An offset as stride * (item % stages) + rest.
typedef struct Staged {
    const Term *item, *stages, *stride;
} Staged;

static Staged staged(Proof *proof, const Instance *instance, const Term *offset) {
    Logic *logic = proof->logic;
    Atoms atoms = term_atoms(logic, offset);
    for (size_t i = atoms.count; i-- > 0;) {
        const Atom *lap = atoms.items[i];
        const Term *rest;
        bool moves = false;
        for (unsigned k = 0; lap->kind == ATOM_DIV && k < nest_depth(instance->step->nest); k++)
            moves |= term_atom(instance->iterations[k]) &&
                     term_mentions(lap->left, instance->iterations[k]);
        if (!moves)
            continue;
        const Term *slope =
            term_quotient(logic, term_quotient(logic, offset, lap->term, &rest), lap->right, &rest);
        if (slope->range.high < 0 && rest == proof_number(proof, 0))
            return (Staged){lap->left, lap->right, term_scale(logic, slope, -1)};
    }
    return (Staged){0};
}

// The item that is being read, in the writer's terms; or NULL. A factor that all items of one
// iteration share may have been cancelled from the reader's.
static const Term *item_read(Proof *proof, const Reading *reading, Staged written) {
    Logic *logic = proof->logic;
    Staged read = staged(proof, reading->instance, reading->offset);
    if (!read.item || read.stages == written.stages)
        return read.item;
    const Term *span = term_mul(logic, read.stride, read.stages), *rest;
    if (span != term_mul(logic, written.stride, written.stages))
        return NULL;
    const Term *unwound = term_add(logic, reading->offset,
                                   term_mul(logic, span, term_div(logic, read.item, read.stages)));
    return term_quotient(logic, unwound, written.stride, &rest);
}

// In a ring, the write is that of the reader's own item or, if that does not show, of the first
// lap. Where one loop counts the items, its iteration is named outright, which spares the solver.
static bool match_items(Proof *proof, Wanted *wanted, const Reading *reading,
                        const DataAccess *write, Wide laps) {
    Logic *logic = proof->logic;
    const Instance *b = wanted->instance;
    Staged written = staged(proof, b, instance_term(b, write->operand->offset));
    const Term *item = written.item ? item_read(proof, reading, written) : NULL;
    if (written.item && !item && !reading->needs_last)
        wanted->condition = formula_below(logic, written.item, written.stages);
    if (!item)
        return false;
    item = term_sub(logic, item, term_scale(logic, written.stages, laps));
    unsigned depth = nest_depth(b->step->nest);
    const Term **iterations = arena_copy(proof->arena, b->iterations, depth, sizeof *iterations);
    for (unsigned i = 0; i < depth; i++) {
        const Term *rest = term_sub(logic, written.item, iterations[i]);
        bool is_fixed = true;
        for (size_t k = 0; k < depth + b->thread->counter_count; k++) {
            const Term *counter = k < depth ? iterations[k] : b->thread->counters[k - depth];
            is_fixed &= !term_atom(counter) || !term_mentions(rest, counter);
        }
        if (is_fixed) {
            iterations[i] = term_sub(logic, item, rest);
            wanted->instance = instance_at(proof, b->step, b->thread, iterations);
            return true;
        }
    }
    add_equation(proof, wanted, item, written.item, 1);
    return true;
}

// Roles often have loops of one shape. Where the address does not say which iteration of one is
// meant, it is then the reader's. Returns false if there is no such loop.
static bool match_iterations(Proof *proof, Wanted *wanted, const Instance *reader,
                             const DataAccess *write) {
    const Instance *b = wanted->instance;
    unsigned depth = nest_depth(b->step->nest);
    const Term **iterations = arena_copy(proof->arena, b->iterations, depth, sizeof *iterations);
    for (unsigned i = 0; i < depth && i < nest_depth(reader->step->nest); i++)
        if (term_atom(iterations[i]) &&
            !term_mentions(instance_term(b, write->operand->offset), iterations[i]))
            iterations[i] = reader->iterations[i];
    wanted->instance = instance_at(proof, b->step, b->thread, iterations);
    return wanted->instance != b;
}

// Or else it is the one that passes on the value that is wanted.
static bool match_origin(Proof *proof, Wanted *wanted, const DataAccess *write, const Term *within,
                         const Provenance *hint, Wide unit) {
    Provenance direct = hint ? direct_origin(proof, write) : (Provenance){0};
    if (!direct.offset || direct.buffer != hint->buffer)
        return false;
    add_equation(proof, wanted, hint->offset,
                 term_add(proof->logic, instance_term(wanted->instance, direct.offset), within),
                 unit);
    return true;
}

Writing writing_guess(Proof *proof, const Reading *reading, const DataAccess *write, unsigned guess,
                      const Provenance *hint) {
    Logic *logic = proof->logic;
    const Instance *reader = reading->instance;
    Writing writing = {write, .exists = proof_bool(proof, false)};
    Side side = side_new(proof);
    const Instance *b = guess_instance(proof, reading, write, guess, side);
    if (!b || write->operand->shape->kind != ACCESS_WRITE || write->operand->shape->box)
        return writing;
    Wanted wanted = {side, b, .condition = proof_bool(proof, true), .anchor = reader};
    Wide laps = (Wide)guess - step_shared_depth(reader->step, write->step) - 1;
    bool is_matched = laps >= 0 && match_items(proof, &wanted, reading, write, laps);
    if (laps > 0 && !is_matched && !match_iterations(proof, &wanted, reader, write))
        return writing;
    b = wanted.instance;
    Extent range = access_range(proof, write, b, side);
    if (write->pick)
        array_push(proof->arena, &wanted.extras, side_variable(proof, side, write->pick));
    const Term *within = any_unit(proof, &range, reading->unit, &wanted.extras);
    const Term *offset = term_add(logic, range.start, within);
    const Formula *shares =
        access_shares_memory(proof, reading->access->operand, reader, write->operand, b);
    wanted.condition =
        ALL(proof, wanted.condition, range.condition, formula_lt(logic, within, range.size));

    if (!proof->signals.count) {
        const Instance *last =
            instance_at(proof, write->last ? write->last : b->step, b->thread, b->iterations);
        wanted.condition = ALL(proof, wanted.condition, instance_is_earlier(proof, last, reader));
    }
    if (!is_matched && !laps && match_origin(proof, &wanted, write, within, hint, reading->unit))
        wanted.condition = ALL(proof, wanted.condition, formula_eq(logic, offset, reading->offset));
    else
        add_equation(proof, &wanted, reading->offset, offset, reading->unit);
    if (proof_buffer(proof, write->operand->buffer)->space == SPACE_GLOBAL)
        add_equation(proof, &wanted, instance_term(reader, reading->access->operand->rank),
                     instance_term(b, write->operand->rank), 1);
    else
        wanted.condition = ALL(proof, wanted.condition, shares);
    Formulas given = {0};
    writing.exists = witness_find(proof, &wanted, &given);
    writing.facts = proof_all(proof, given.items, given.count - 1);
    writing.given = proof_all(proof, given.items, given.count);
    // The threads of a team are proved to call it alike, so the one that owns the piece does too.
    writing.instance =
        write->operand->shape->agent != AGENT_TEAM
            ? b
            : instance_at(proof, b->step,
                          thread_member(proof, b->thread, access_owner(proof, write, within)),
                          b->iterations);
    if (writing.instance != b)
        writing.given = ALL(proof, writing.given,
                            formula_implies(logic, writing.exists, writing.instance->runs));
    return writing;
}

// ---- Order

// Without signals, order leads only forward in the code. So of two accesses that do not race, the
// one that is earlier in the code comes first.
bool conflicts_prove_order(Proof *proof, const Formula *premise, const Conflict *conflicts,
                           size_t count, const Formula **refuted) {
    Orderings ways = {0};
    const Formula *is_earlier = proof_bool(proof, false);
    for (size_t i = 0; i < count; i++) {
        const Conflict *conflict = &conflicts[i];
        const Instance *a = conflict->a;
        if (conflict->first->last)
            a = instance_at(proof, conflict->first->last, a->thread, a->iterations);
        if (proof->signals.count)
            orderings_add(proof, &ways, conflict->first, a, conflict->second, conflict->b);
        if (a->step->actor == conflict->b->step->actor)
            is_earlier =
                formula_or(proof->logic, is_earlier, instance_is_earlier(proof, a, conflict->b));
    }
    if (proof->signals.count)
        return chain_prove(proof, premise, ways.items, ways.count, refuted);
    const Formula *claim = formula_implies(proof->logic, premise, is_earlier);
    Answer answer = proof_ask(proof, proof_bool(proof, true), claim, proof->effort);
    *refuted = answer == ANSWER_REFUTED ? claim : NULL;
    return answer == ANSWER_PROVED;
}
