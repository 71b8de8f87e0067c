#include "sim/ranges/cells.h"

static Cell *new_cell(Cells *cells, Range bytes, const Shadow *shadow) {
    Cell *cell = cells->spare ? cells->spare : arena_make(cells->arena, Cell);
    cells->spare = cell->next;
    *cell = (Cell){
        .bytes = bytes, .shadow = *shadow, .priority = (uint32_t)random_bits(0, cells->made++)};
    return cell;
}

Cells cells_new(Arena *arena, int64_t size, Content content) {
    Cells cells = {.arena = arena};
    if (size > 0)
        cells.root = cells.first =
            new_cell(&cells, (Range){0, size}, &(Shadow){.content = content});
    return cells;
}

Cell *cells_find(const Cells *cells, int64_t byte) {
    Cell *cell = cells->root;
    while (cell && (byte < cell->bytes.first || byte >= cell->bytes.end))
        cell = cell->below[byte >= cell->bytes.end];
    return cell;
}

static void insert(Cell **link, Cell *cell) {
    while (*link && (*link)->priority > cell->priority)
        link = &(*link)->below[cell->bytes.first > (*link)->bytes.first];
    // The subtree that it displaces is dealt out to its two sides.
    Cell **sides[2] = {&cell->below[0], &cell->below[1]};
    for (Cell *rest = *link; rest;) {
        bool is_after = rest->bytes.first > cell->bytes.first;
        *sides[is_after] = rest;
        sides[is_after] = &rest->below[!is_after];
        rest = rest->below[!is_after];
    }
    *sides[0] = *sides[1] = NULL;
    *link = cell;
}

static void unlink_cell(Cell **link, const Cell *cell) {
    while (*link != cell)
        link = &(*link)->below[cell->bytes.first > (*link)->bytes.first];
    Cell *sides[2] = {cell->below[0], cell->below[1]};
    while (sides[0] && sides[1]) {
        bool takes_after = sides[1]->priority > sides[0]->priority;
        *link = sides[takes_after];
        link = &(*link)->below[!takes_after];
        sides[takes_after] = *link;
    }
    *link = sides[0] ? sides[0] : sides[1];
}

// Returns the cell that starts at `byte`, or NULL at the end of the memory.
static Cell *split(Cells *cells, int64_t byte) {
    Cell *cell = cells_find(cells, byte);
    if (!cell || cell->bytes.first == byte)
        return cell;
    Cell *rest = new_cell(cells, (Range){byte, cell->bytes.end}, &cell->shadow);
    rest->next = cell->next;
    cell->next = rest;
    cell->bytes.end = byte;
    insert(&cells->root, rest);
    return rest;
}

Cell *cells_carve(Cells *cells, Range bytes) {
    Cell *first = split(cells, bytes.first);
    if (first->bytes.end != bytes.end)
        split(cells, bytes.end);
    return first;
}

static bool eras_equal(const Era *a, const Era *b) {
    return a->write == b->write && a->rewrites == b->rewrites && a->reads == b->reads;
}

static bool shadows_equal(const Shadow *a, const Shadow *b) {
    return eras_equal(&a->era, &b->era) && eras_equal(&a->previous, &b->previous) &&
           content_equal(a->content, b->content) && a->repeats_flag == b->repeats_flag &&
           a->writes == b->writes && a->reads == b->reads;
}

void cells_join(Cells *cells, Cell *cell, int64_t end) {
    while (cell_is_before(cell->next, end)) {
        Cell *next = cell->next;
        if (!shadows_equal(&cell->shadow, &next->shadow)) {
            cell = next;
            continue;
        }
        unlink_cell(&cells->root, next);
        cell->bytes.end = next->bytes.end;
        cell->next = next->next;
        next->next = cells->spare;
        cells->spare = next;
    }
}
