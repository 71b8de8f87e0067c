// Threads whose counters are terms.
#include <string.h>

#include "verify/order/instance.h"

Side side_new(Proof *proof) {
    return FIXED_SIDES + proof->sides++;
}

// Equal lists of words get equal keys, and others never do. The empty list's is 0.
uint32_t key_extend(Proof *proof, uint32_t key, uint32_t word) {
    uint64_t pair = (uint64_t)key << 32 | word;
    const uint32_t *known = map_get(&proof->keys, pair);
    if (!known) {
        known = arena_copy(proof->arena, &(uint32_t){(uint32_t)proof->keys.count + 1}, 1,
                           sizeof *known);
        map_put(&proof->keys, pair, known);
    }
    return *known;
}

const Term *side_variable(Proof *proof, Side side, const Term *counter) {
    if (!term_atom(counter))
        return counter;
    uint64_t key = (uint64_t)(side + 1) << 32 | counter->id;
    if (!map_get(&proof->variables, key))
        map_put(&proof->variables, key,
                term_variable(proof->logic, term_atom(counter)->name, counter->range));
    return map_get(&proof->variables, key);
}

static Domain domain_of(Proof *proof, const Actor *actor) {
    return path_domain(proof->logic, actor->start);
}

static const Term *linear_block(Proof *proof, const Actor *actor) {
    const Term *group = actor->indices[INDEX_GROUP];
    return actor->role->is_whole_grid
               ? group
               : term_add(proof->logic, proof_host_value(proof, actor->role->first_block), group);
}

const Term *actor_linear_thread(Proof *proof, const Actor *actor) {
    const Term *linear = proof_number(proof, 0);
    for (int axis = 2; axis >= 0; axis--) {
        const Term *extent = proof_host_value(proof, proof->spec->launch[LAUNCH_BLOCK + axis]);
        linear = term_add(proof->logic, term_mul(proof->logic, linear, extent),
                          actor->indices[INDEX_THREAD_X + axis]);
    }
    return linear;
}

Substitution *thread_renaming(Proof *proof, const SymbolicThread *thread) {
    Domain domain = domain_of(proof, thread->actor);
    Substitution *renaming = substitution_new(proof->logic);
    substitution_assume(renaming, proof->supposed);
    for (size_t i = 0; i < domain.counter_count; i++)
        substitution_bind(renaming, domain.counters[i].variable, thread->counters[i]);
    return renaming;
}

static const SymbolicThread *thread_at(Proof *proof, const Actor *actor, const Term **counters) {
    Domain domain = domain_of(proof, actor);
    SymbolicThread thread = {actor, .counters = counters, .counter_count = domain.counter_count,
                             .block_counter_count = domain.counter_count - actor->threads.count};
    thread.block_key = thread.key = key_extend(proof, 0, actor->number);
    for (size_t i = 0; i < domain.counter_count; i++) {
        thread.key = key_extend(proof, thread.key, counters[i]->id);
        thread.block_key = i < thread.block_counter_count ? thread.key : thread.block_key;
    }
    if (map_get(&proof->threads, thread.key))
        return map_get(&proof->threads, thread.key);

    Substitution *renaming = thread_renaming(proof, &thread);
    thread.rank = term_substitute(renaming, actor->indices[INDEX_RANK]);
    thread.block = term_substitute(renaming, linear_block(proof, actor));
    thread.linear = term_substitute(renaming, actor_linear_thread(proof, actor));
    thread.member = term_substitute(renaming, actor->indices[INDEX_TEAM]);
    // Terms were simplified with the counters' ranges, so they mean nothing outside those.
    thread.exists = ALL(proof, proof->supposed, formula_substitute(renaming, actor->start->whole));
    for (size_t i = 0; i < domain.counter_count; i++)
        thread.exists =
            ALL(proof, thread.exists,
                formula_within(proof->logic, counters[i], domain.counters[i].variable->range));
    map_put(&proof->threads, thread.key, arena_copy(proof->arena, &thread, 1, sizeof thread));
    return map_get(&proof->threads, thread.key);
}

// Whether equal counters mean the same block of the same rank.
static bool count_blocks_alike(Proof *proof, const Actor *a, const Actor *b) {
    if (a == b)
        return true;
    Domain first = domain_of(proof, a), second = domain_of(proof, b);
    size_t count = first.counter_count - a->threads.count;
    return a->indices[INDEX_RANK] == b->indices[INDEX_RANK] &&
           linear_block(proof, a) == linear_block(proof, b) &&
           count == second.counter_count - b->threads.count &&
           (!count || !memcmp(first.counters, second.counters, count * sizeof *first.counters));
}

const SymbolicThread *thread_beside(Proof *proof, const Actor *actor, const SymbolicThread *other,
                                    Side side) {
    Domain domain = domain_of(proof, actor);
    size_t shared =
        other && count_blocks_alike(proof, actor, other->actor) ? other->block_counter_count : 0;
    const Term **counters = arena_array(proof->arena, const Term *, domain.counter_count);
    for (size_t i = 0; i < domain.counter_count; i++)
        counters[i] = i < shared ? other->counters[i]
                                 : side_variable(proof, side, domain.counters[i].variable);
    return thread_at(proof, actor, counters);
}

const SymbolicThread *thread_any(Proof *proof, const Actor *actor, Side side) {
    return thread_beside(proof, actor, NULL, side);
}

const SymbolicThread *thread_member(Proof *proof, const SymbolicThread *thread,
                                    const Term *member) {
    if (member == thread->member)
        return thread;
    Domain domain = domain_of(proof, thread->actor);
    const Term **counters =
        arena_copy(proof->arena, thread->counters, thread->counter_count, sizeof *counters);
    for (size_t i = domain.counter_count; i-- > thread->block_counter_count;) {
        const Term *count = domain.counters[i].count;
        counters[i] =
            i > thread->block_counter_count ? term_mod(proof->logic, member, count) : member;
        member = term_div(proof->logic, member, count);
    }
    return thread_at(proof, thread->actor, counters);
}

const SymbolicThread *thread_on_rank(Proof *proof, const SymbolicThread *thread, const Term *rank) {
    const Term **counters =
        arena_copy(proof->arena, thread->counters, thread->counter_count, sizeof *counters);
    counters[0] = rank;
    return thread_at(proof, thread->actor, counters);
}

static const Formula *counters_agree(Proof *proof, const SymbolicThread *a, const SymbolicThread *b,
                                     size_t count) {
    const Formula *agree = proof_bool(proof, true);
    for (size_t i = 0; i < count; i++)
        agree = ALL(proof, agree, formula_eq(proof->logic, a->counters[i], b->counters[i]));
    return agree;
}

const Formula *thread_shares_block(Proof *proof, const SymbolicThread *a, const SymbolicThread *b) {
    if (count_blocks_alike(proof, a->actor, b->actor))
        return counters_agree(proof, a, b, a->block_counter_count);
    return ALL(proof, formula_eq(proof->logic, a->rank, b->rank),
               formula_eq(proof->logic, a->block, b->block));
}

static const Term *cluster_extent(Proof *proof, int axis) {
    return term_max(proof->logic, proof_number(proof, 1),
                    proof_host_value(proof, proof->spec->launch[LAUNCH_CLUSTER + axis]));
}

static const Term *block_index(Proof *proof, const SymbolicThread *thread, int axis) {
    return term_substitute(thread_renaming(proof, thread),
                           thread->actor->indices[INDEX_BLOCK_X + axis]);
}

const Term *thread_block_in_cluster(Proof *proof, const SymbolicThread *thread) {
    Logic *logic = proof->logic;
    const Term *place = proof_number(proof, 0);
    for (int axis = 2; axis >= 0; axis--) {
        const Term *extent = cluster_extent(proof, axis);
        place = term_add(logic, term_mul(logic, place, extent),
                         term_mod(logic, block_index(proof, thread, axis), extent));
    }
    return place;
}

const Formula *thread_shares_cluster(Proof *proof, const SymbolicThread *a,
                                     const SymbolicThread *b) {
    Logic *logic = proof->logic;
    const Formula *shares = formula_eq(logic, a->rank, b->rank);
    for (int axis = 0; axis < 3; axis++) {
        const Term *extent = cluster_extent(proof, axis);
        shares = ALL(proof, shares,
                     formula_eq(logic, term_div(logic, block_index(proof, a, axis), extent),
                                term_div(logic, block_index(proof, b, axis), extent)));
    }
    return shares;
}

const Formula *thread_shares_warp(Proof *proof, const SymbolicThread *a, const SymbolicThread *b) {
    Logic *logic = proof->logic;
    const Term *size = proof_number(proof, WARP_SIZE);
    return ALL(
        proof, thread_shares_block(proof, a, b),
        formula_eq(logic, term_div(logic, a->linear, size), term_div(logic, b->linear, size)));
}

const Formula *thread_is_same(Proof *proof, const SymbolicThread *a, const SymbolicThread *b) {
    return a->actor == b->actor ? counters_agree(proof, a, b, a->counter_count)
                                : proof_bool(proof, false);
}

const Term *thread_team_size(Proof *proof, const Actor *actor) {
    Domain domain = domain_of(proof, actor);
    const Term *size = proof_number(proof, 1);
    for (size_t i = domain.counter_count - actor->threads.count; i < domain.counter_count; i++)
        size = term_mul(proof->logic, size, domain.counters[i].count);
    return size;
}
