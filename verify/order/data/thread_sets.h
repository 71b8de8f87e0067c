// Sets of a block's threads, by their threadIdx.x, and the conditions that pick them.
#pragma once

#include "verify/order/data/data.h"

// A set never changes, so it may be shared. NULL is the empty one.
typedef struct ThreadSet ThreadSet;

typedef struct ThreadSets {
    Arena *arena;
    const Spec *spec;
    unsigned width; // no threadIdx.x is as large
    const ThreadSet *all;
    KnownConstants constants;
} ThreadSets;

ThreadSets thread_sets_open(Arena *arena, const Spec *spec, unsigned width);
// Returns `a` itself if it holds all of `b`.
const ThreadSet *threads_union(const ThreadSets *sets, const ThreadSet *a, const ThreadSet *b);
const ThreadSet *threads_common(const ThreadSets *sets, const ThreadSet *a, const ThreadSet *b);
// The threads whose index, XORed with `flip`, is in the set.
const ThreadSet *threads_flipped(const ThreadSets *sets, const ThreadSet *set, unsigned flip);
// Those in which the condition may be false, and those in which it may be true. Unless it depends
// on threadIdx.x alone, both are all.
void threads_split(const ThreadSets *sets, const Expr *condition, const ThreadSet *sides[2]);
