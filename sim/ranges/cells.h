// The shadow of one memory: ranges of bytes that share their content and their history.
#pragma once

#include "sim/order/clock.h"
#include "sim/ranges/content.h"

// One operand of one transfer. Byte x fell to lane (x - start) / stride % lanes.
typedef struct Visit {
    int64_t start, stride;
    Agent first;
    uint32_t lanes;
    Time time;
    bool writes;
    const Stmt *stmt; // NULL for the host
    Clock *released;  // what a reader of its packets learns; NULL for plain data
} Visit;

// Newest first. Lists are immutable, so cells share their tails.
typedef struct VisitList {
    const Visit *visit;
    const struct VisitList *next;
} VisitList;

// The accesses to a range while it held one value.
typedef struct Era {
    const Visit *write;        // NULL for what was there before the run
    const VisitList *rewrites; // later writes that changed nothing
    const VisitList *reads;
} Era;

typedef struct Shadow {
    Content content;
    Era era, previous;
    bool repeats_flag;     // the previous era's packets had this flag too
    uint8_t writes, reads; // in this launch: 0, 1, or 2 for more
} Shadow;

typedef struct Cell {
    Range bytes;
    Shadow shadow;
    struct Cell *next;
    struct Cell *below[2]; // a treap by position
    uint32_t priority;
} Cell;

// The cells cover the memory without gaps. An empty memory has none.
typedef struct Cells {
    Arena *arena;
    Cell *root, *first;
    Cell *spare; // linked by `next`
    uint64_t made;
} Cells;

Cells cells_new(Arena *arena, int64_t size, Content content);
// The cell that holds a byte, or NULL past the end.
Cell *cells_find(const Cells *cells, int64_t byte);
// Splits cells at both ends of a range that is not empty, and returns the first one within it.
Cell *cells_carve(Cells *cells, Range bytes);
// Joins equal neighbours, from `cell` up to byte `end`.
void cells_join(Cells *cells, Cell *cell, int64_t end);

// Whether a walk along `next` is still short of byte `end`.
static inline bool cell_is_before(const Cell *cell, int64_t end) {
    return cell && cell->bytes.first < end;
}

static inline Range cell_part(const Cell *cell, Range bytes) {
    return (Range){cell->bytes.first > bytes.first ? cell->bytes.first : bytes.first,
                   cell->bytes.end < bytes.end ? cell->bytes.end : bytes.end};
}
