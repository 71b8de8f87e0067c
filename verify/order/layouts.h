// An offset is mostly a part that all threads share, such as a stage, plus a part that follows from
// the bits of the thread's index, such as a swizzle. The solver is slow on the second, but that has
// few values, and so they are listed.
#pragma once

#include "verify/order/events.h"

typedef struct Piece {
    int32_t start;
    uint32_t thread; // its place in the block
} Piece;

// What the threads of a block may touch through one bundle.
typedef struct Layout {
    const Term *common;  // the rest of the offset; NULL if the pieces could not be listed
    ARRAY(Piece) pieces; // by rising start
    Wide size;           // that none of them exceeds
    // Where this holds, each piece is touched whole. NULL if there is no such condition.
    const Formula *is_complete;
    bool is_intricate; // so much that the solver would get nowhere with the offset itself
} Layout;

const Layout *layout_of(Proof *proof, const DataAccess *bundle);
// From the first byte of its pieces to the last. It must have some.
Interval layout_span(const Layout *layout);
// It follows if instances of two bundles in one block overlap, and could race there. It has no
// swizzle in it. NULL if their layouts have too many pieces.
const Formula *layouts_may_overlap(Proof *proof, const DataAccess *first, const Instance *a,
                                   const DataAccess *second, const Instance *b);
