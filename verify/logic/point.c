#include "verify/logic/point.h"

#include "verify/logic/interval.h"
#include "verify/logic/map.h"

// The value of a variable, or the remembered value of another atom or of a formula.
typedef struct Cell {
    Wide value;
    uint64_t generation; // in which a remembered value was worked out
    bool defined;
} Cell;

struct Point {
    Arena *arena;
    Map cells; // by id
    uint64_t generation;
    TableEntries entries;
};

Point *point_new(Arena *arena) {
    Point *point = arena_make(arena, Point);
    *point = (Point){.arena = arena, .cells.arena = arena, .generation = 1};
    return point;
}

static Cell *cell_of(Point *point, uint32_t id) {
    Cell *cell = (Cell *)map_get(&point->cells, id);
    if (!cell) {
        cell = arena_make(point->arena, Cell);
        map_put(&point->cells, id, cell);
    }
    return cell;
}

void point_set(Point *point, const Term *variable, Wide value) {
    cell_of(point, term_atom(variable)->id)->value = value;
    point->generation++;
}

static Wide variable_value(const Point *point, const Atom *variable) {
    const Cell *cell = map_get(&point->cells, variable->id);
    return cell ? cell->value : wide_max(variable->range.low, wide_min(variable->range.high, 0));
}

Wide point_get(const Point *point, const Term *variable) {
    return variable_value(point, term_atom(variable));
}

static TableEntry *find_entry(const Point *point, const Table *table, Wide index) {
    array_each (entry, &point->entries)
        if (entry->table == table && entry->index == index)
            return entry;
    return NULL;
}

void point_set_entry(Point *point, TableEntry entry) {
    TableEntry *known = find_entry(point, entry.table, entry.index);
    if (known)
        *known = entry;
    else
        array_push(point->arena, &point->entries, entry);
    point->generation++;
}

const TableEntries *point_entries(const Point *point) {
    return &point->entries;
}

static bool evaluate_operation(Point *point, const Atom *atom, Wide *value) {
    if (atom->kind == ATOM_ITE) {
        bool condition;
        return point_formula(point, atom->condition, &condition) &&
               point_term(point, condition ? atom->left : atom->right, value);
    }
    Wide left;
    Wide right = 0;
    if (!point_term(point, atom->left, &left) ||
        (atom->right && !point_term(point, atom->right, &right)))
        return false;
    const TableEntry *entry;
    switch (atom->kind) {
    case ATOM_DIV: *value = wide_floor_div(left, wide_max(right, 1)); return true;
    case ATOM_AND: return wide_add(left & right, 0, value);
    case ATOM_POW2:
        *value = (Wide)1 << (unsigned)wide_max(0, wide_min(left, POW2_MAX_EXPONENT));
        return true;
    case ATOM_LOOKUP:
        entry = find_entry(point, atom->table, left);
        *value = entry ? entry->value : 0;
        return entry != NULL;
    case ATOM_SUM: return wide_add(left, right, value);
    default: return wide_mul(left, right, value);
    }
}

static bool evaluate_atom(Point *point, const Atom *atom, Wide *value) {
    if (atom->kind == ATOM_VARIABLE) {
        *value = variable_value(point, atom);
        return true;
    }
    Cell *cell = cell_of(point, atom->id);
    if (cell->generation != point->generation) {
        cell->defined = evaluate_operation(point, atom, &cell->value);
        cell->generation = point->generation;
    }
    *value = cell->value;
    return cell->defined;
}

bool point_term(Point *point, const Term *term, Wide *value) {
    Wide sum = term->constant;
    for (uint32_t i = 0; i < term->count; i++) {
        const Monomial *monomial = term->summands[i].monomial;
        Wide product = term->summands[i].coefficient;
        for (uint32_t k = 0; k < monomial->degree; k++) {
            Wide factor;
            if (!evaluate_atom(point, monomial->factors[k], &factor) ||
                !wide_mul(product, factor, &product))
                return false;
        }
        if (!wide_add(sum, product, &sum))
            return false;
    }
    *value = sum;
    return true;
}

// One part can decide a junction although others have no value.
static bool evaluate_junction(Point *point, const Formula *formula, bool *value) {
    bool deciding = formula->kind == FORMULA_OR;
    bool defined = true;
    for (uint32_t i = 0; i < formula->count; i++) {
        if (!point_formula(point, formula->parts[i], value))
            defined = false;
        else if (*value == deciding)
            return true;
    }
    *value = !deciding;
    return defined;
}

bool point_formula(Point *point, const Formula *formula, bool *value) {
    if (formula->term) {
        Wide number = 0;
        bool defined = point_term(point, formula->term, &number);
        *value = number >= 0;
        return defined;
    }
    Cell *cell = cell_of(point, formula->id);
    if (cell->generation != point->generation) {
        cell->defined = evaluate_junction(point, formula, value);
        cell->value = *value;
        cell->generation = point->generation;
    }
    *value = cell->value != 0;
    return cell->defined;
}

bool point_satisfies(Point *point, const Formula *formula) {
    bool value;
    return point_formula(point, formula, &value) && value;
}
