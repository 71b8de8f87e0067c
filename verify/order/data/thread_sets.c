#include "verify/order/data/thread_sets.h"

#include <assert.h>
#include <string.h>

enum { WORD_BITS = 64, WORDS = MAX_BLOCK_THREADS / WORD_BITS, LARGEST_CONDITION = 64 };

struct ThreadSet {
    uint64_t words[WORDS];
};

static bool has(const ThreadSet *set, unsigned thread) {
    return set->words[thread / WORD_BITS] >> thread % WORD_BITS & 1;
}

static void put(ThreadSet *set, unsigned thread) {
    set->words[thread / WORD_BITS] |= UINT64_C(1) << thread % WORD_BITS;
}

// `like` is returned in place of an equal set.
static const ThreadSet *keep(const ThreadSets *sets, const ThreadSet *set, const ThreadSet *like) {
    if (memcmp(set, &(ThreadSet){0}, sizeof *set) == 0)
        return NULL;
    return like && memcmp(set, like, sizeof *set) == 0
               ? like
               : arena_copy(sets->arena, set, 1, sizeof *set);
}

const ThreadSet *threads_union(const ThreadSets *sets, const ThreadSet *a, const ThreadSet *b) {
    if (!a || !b || a == b)
        return a ? a : b;
    ThreadSet either;
    for (size_t i = 0; i < WORDS; i++)
        either.words[i] = a->words[i] | b->words[i];
    return keep(sets, &either, a);
}

const ThreadSet *threads_common(const ThreadSets *sets, const ThreadSet *a, const ThreadSet *b) {
    if (!a || !b)
        return NULL;
    ThreadSet both;
    for (size_t i = 0; i < WORDS; i++)
        both.words[i] = a->words[i] & b->words[i];
    return keep(sets, &both, a);
}

const ThreadSet *threads_flipped(const ThreadSets *sets, const ThreadSet *set, unsigned flip) {
    assert(flip < WARP_SIZE);
    ThreadSet flipped = {0};
    for (unsigned thread = 0; set && thread < sets->width; thread++)
        if (has(set, thread ^ flip))
            put(&flipped, thread);
    return keep(sets, &flipped, set);
}

// False if the value depends on more than threadIdx.x, or if working it out faults.
static bool value_in(const ThreadSets *sets, const Expr *expr, unsigned thread, int *nodes_left,
                     Value *value) {
    if (--*nodes_left < 0 || expr->type == TYPE_POINTER || expr->op == OP_UNDEFINED)
        return false;
    if (expr->op == OP_VARIABLE) {
        const Expr *definition = sets->constants.definitions[expr->variable];
        return definition &&
               sets->spec->variables.items[expr->variable].storage == STORAGE_THREAD &&
               value_in(sets, definition, thread, nodes_left, value);
    }
    if (expr->op == OP_INDEX) {
        *value = value_from_bits(expr->type, thread);
        return expr->index == INDEX_THREAD_X;
    }
    if (expr->op == OP_CONSTANT)
        return expr_constant(expr, value);
    Value operands[COUNT_OF(expr->operands)] = {0};
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (!value_in(sets, expr->operands[i], thread, nodes_left, &operands[i]))
            return false;
    return expr_operand_count(expr) && !op_apply(expr, operands, value);
}

void threads_split(const ThreadSets *sets, const Expr *condition, const ThreadSet *sides[2]) {
    sides[0] = sides[1] = sets->all;
    ThreadSet found[2] = {0};
    for (unsigned thread = 0; thread < sets->width; thread++) {
        Value value;
        if (!value_in(sets, condition, thread, &(int){LARGEST_CONDITION}, &value))
            return;
        put(&found[value.bits != 0], thread);
    }
    for (int side = 0; side < 2; side++)
        sides[side] = keep(sets, &found[side], sets->all);
}

ThreadSets thread_sets_open(Arena *arena, const Spec *spec, unsigned width) {
    assert(width >= 1 && width <= MAX_BLOCK_THREADS);
    ThreadSet *all = arena_array(arena, ThreadSet, 1);
    for (unsigned thread = 0; thread < width; thread++)
        put(all, thread);
    return (ThreadSets){arena, spec, width, all, constants_find(arena, spec)};
}
