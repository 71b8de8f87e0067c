// A value for each variable, and the values of terms and formulas there.
#pragma once

#include "verify/logic/term.h"

typedef struct TableEntry {
    const Table *table;
    Wide index, value;
} TableEntry;

typedef ARRAY(TableEntry) TableEntries;
typedef struct Point Point;

Point *point_new(Arena *arena);
void point_set(Point *point, const Term *variable, Wide value);
// A variable that was never set has the value in its range that is nearest to 0.
Wide point_get(const Point *point, const Term *variable);
void point_set_entry(Point *point, TableEntry entry);
const TableEntries *point_entries(const Point *point);

// These return false if a value leaves 125 bits, or if a table entry that they need is not set.
bool point_term(Point *point, const Term *term, Wide *value);
bool point_formula(Point *point, const Formula *formula, bool *value);
// Whether the formula has a value there, and that value is true.
bool point_satisfies(Point *point, const Formula *formula);
