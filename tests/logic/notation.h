// Terms and formulas written as C, for tests. Division rounds down.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/seeds.h"
#include "verify/solve/logic/solver.h"

typedef struct Binding {
    const char *name;
    const Term *term;
    const Table *table;
} Binding;

typedef struct Notation {
    Logic *logic;
    Control control;
    Solver *solver;
    ARRAY(Binding) bindings;
    const char *at;
} Notation;

// Declarations are `name in LOW..HIGH` or `name = term`, each ended by a semicolon.
Notation *notation_new(const char *declarations);
void notation_free(Notation *notation);
void declare(Notation *notation, const char *declarations);
void declare_table(Notation *notation, Table table);
const Term *term_of(Notation *notation, const char *text);
const Formula *formula_of(Notation *notation, const char *text);

// A seeded number from `low` to `high`.
int pick(uint64_t *seed, int low, int high);
