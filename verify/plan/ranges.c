// The shares of block groups make many ranges, and each pair of them a query. But their ends mostly
// lie in one order at every size, and to prove that takes one query for each end.
#include "verify/plan/ranges.h"

#include <stdlib.h>

enum { MOST_NEIGHBOURS_TRIED = 4 };

// The start or the end of a range. It is proved to lie between its neighbours, which may be NULL.
typedef struct Boundary {
    const Term *term;
    Wide example; // its value at large params
    struct Boundary *below, *above;
    const void *mark;
} Boundary;

typedef struct Layout {
    ARRAY(Boundary *) boundaries;
    Map by_term;
    bool is_linked;
} Layout;

RangeSet range_set_new(Execution *execution) {
    Logic *logic = execution->logic;
    Map empty = {.arena = execution->arena};
    RangeSet set = {execution, .spans = empty, .ranges = empty, .overlaps = empty,
                    .layouts = empty};
    set.iterations[0] = term_variable(logic, "iteration", ANY_NATURAL);
    set.iterations[1] = term_variable(logic, "other_iteration", ANY_NATURAL);
    set.byte = term_variable(logic, "byte", ANY_NATURAL);
    return set;
}

static const Term *range_end(Logic *logic, const ByteRange *range, int side) {
    return term_add(logic, range->start[side], range->size[side]);
}

static void add_boundary(RangeSet *set, uint32_t memory, const Term *term) {
    Arena *arena = set->execution->arena;
    Layout *layout = (Layout *)map_get(&set->layouts, memory);
    if (!layout) {
        layout = arena_make(arena, Layout);
        layout->by_term.arena = arena;
        map_put(&set->layouts, memory, layout);
    }
    if (map_get(&layout->by_term, term->id))
        return;
    Boundary *boundary = arena_make(arena, Boundary);
    boundary->term = term;
    array_push(arena, &layout->boundaries, boundary);
    map_put(&layout->by_term, term->id, boundary);
}

// The first range that was added under the key.
static const ByteRange *intern(RangeSet *set, Map *map, uint64_t key, ByteRange range) {
    range.id = (uint32_t)map->count;
    if (!map_get(map, key))
        map_put(map, key, arena_copy(set->execution->arena, &range, 1, sizeof range));
    return map_get(map, key);
}

const ByteRange *range_add(RangeSet *set, uint32_t memory, const Term *start, const Term *size,
                           const Term *iteration, const Term *count) {
    Logic *logic = set->execution->logic;
    ByteRange range = {0};
    for (int side = 0; side < 2; side++) {
        const Term *own = set->iterations[side];
        range.start[side] = count ? term_replace(logic, start, iteration, own) : start;
        range.size[side] = count ? term_replace(logic, size, iteration, own) : size;
        range.is_touched[side] =
            formula_and(logic, formula_nonnegative(logic, term_plus(logic, range.size[side], -1)),
                        count ? formula_lt(logic, own, count) : formula_bool(logic, true));
    }
    if (!count) {
        add_boundary(set, memory, start);
        add_boundary(set, memory, range_end(logic, &range, 0));
    }
    const ByteRange *span =
        intern(set, &set->spans, key_of_pair(range.start[0]->id, range.size[0]->id), range);
    return intern(set, &set->ranges, key_of_pair(span->id, range.is_touched[0]->id), range);
}

static int compare_boundaries(const void *left, const void *right) {
    const Boundary *a = *(Boundary *const *)left, *b = *(Boundary *const *)right;
    return a->example != b->example ? (a->example > b->example) - (a->example < b->example)
                                    : (a->term->id > b->term->id) - (a->term->id < b->term->id);
}

static bool is_proved_below(const RangeSet *set, const Boundary *low, const Boundary *high) {
    return solver_prove(set->execution->solver, "plan layout",
                        formula_le(set->execution->logic, low->term, high->term), EFFORT_LIGHT);
}

static void link_boundaries(RangeSet *set, Layout *layout) {
    Valuation *large = valuation_new(set->execution->arena);
    array_each (item, &layout->boundaries) {
        VariableSet variables = (*item)->term->variables;
        for (uint32_t i = 0; i < variables.count; i++)
            valuation_set(large, variables.items[i]->term, variables.items[i]->range.high);
        valuation_term(large, (*item)->term, &(*item)->example);
    }
    Boundary **sorted = layout->boundaries.items;
    size_t count = layout->boundaries.count;
    qsort(sorted, count, sizeof *sorted, compare_boundaries);
    for (size_t at = 0; at < count; at++)
        for (size_t step = 1; step <= MOST_NEIGHBOURS_TRIED; step++) {
            Boundary *here = sorted[at];
            if (!here->above && at + step < count && is_proved_below(set, here, sorted[at + step]))
                here->above = sorted[at + step];
            if (!here->below && step <= at && is_proved_below(set, sorted[at - step], here))
                here->below = sorted[at - step];
        }
    layout->is_linked = true;
}

// Whether the chain up from the one meets the chain down from the other.
static bool lies_below(RangeSet *set, uint32_t memory, const Term *low, const Term *high) {
    Layout *layout = (Layout *)map_get(&set->layouts, memory);
    Boundary *first = layout ? (Boundary *)map_get(&layout->by_term, low->id) : NULL;
    const Boundary *second = layout ? map_get(&layout->by_term, high->id) : NULL;
    if (!first || !second)
        return false;
    if (!layout->is_linked)
        link_boundaries(set, layout);
    for (Boundary *up = first; up && up->example <= second->example; up = up->above)
        up->mark = first;
    for (const Boundary *down = second; down && down->example >= first->example; down = down->below)
        if (down->mark == first)
            return true;
    return false;
}

const Formula *ranges_overlap(RangeSet *set, uint32_t memory, const ByteRange *a,
                              const ByteRange *b) {
    Logic *logic = set->execution->logic;
    const Formula *known = map_get(&set->overlaps, key_of_pair(a->id, b->id));
    if (known)
        return known;
    const Term *a_end = range_end(logic, a, 0), *b_end = range_end(logic, b, 1);
    const Formula *parts[] = {formula_lt(logic, a->start[0], b_end),
                              formula_lt(logic, b->start[1], a_end), a->is_touched[0],
                              b->is_touched[1]};
    known = formula_all(logic, parts, COUNT_OF(parts));
    if (!formula_is_false(known) && a != b &&
        (lies_below(set, memory, a_end, b->start[1]) ||
         lies_below(set, memory, b_end, a->start[0])))
        known = formula_bool(logic, false);
    map_put(&set->overlaps, key_of_pair(a->id, b->id), known);
    return known;
}

const Formula *range_has_byte(Logic *logic, const ByteRange *range, int side, const Term *byte) {
    return formula_below(logic, term_sub(logic, byte, range->start[side]), range->size[side]);
}

const Term *range_any_byte(const RangeSet *set, const ByteRange *range) {
    return term_add(set->execution->logic, range->start[0], set->byte);
}
