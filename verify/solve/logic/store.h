// Keeps one copy of each monomial, term, atom and formula. It simplifies nothing.
#pragma once

#include "verify/solve/logic/interval.h"
#include "verify/solve/logic/map.h"

// Past these, a product is left unexpanded.
enum { MAX_DEGREE = 12, MAX_PRODUCT_SUMMANDS = 512 };

struct Logic {
    Arena *arena;
    Map monomials, terms, atoms, formulas; // by hash
    uint32_t next_id;
    uint32_t inner_depth; // atoms of less depth are made of params alone; only a hint
    const Formula *truth, *falsehood;
};

const Monomial *store_monomial(Logic *logic, const Atom *const *factors, uint32_t degree);
// The monomial if it has been made before, or NULL.
const Monomial *store_find_monomial(Logic *logic, const Atom *const *factors, uint32_t degree);
// The summands are in order, and none is 0.
const Term *store_term(Logic *logic, Wide constant, const Summand *summands, uint32_t count);
// The same with the summands in any order, which it changes. NULL if a coefficient overflows.
const Term *term_collect(Logic *logic, Wide constant, Summand *summands, uint32_t count);
// Takes the kind, operands, name and range from `shape`. A variable is always new.
const Term *store_atom(Logic *logic, Atom shape);
// A new variable that stands for the atom, or for a part of it.
const Term *term_variable_for(Logic *logic, const Atom *atom, const char *name, Interval range);
const Formula *store_formula(Logic *logic, FormulaKind kind, const Term *term,
                             const Formula *const *parts, uint32_t count);

// Applies the operation of `shape` to its operands, and simplifies.
const Term *term_operation(Logic *logic, const Atom *shape);

// Merges the factors of two monomials into `product`, which has room for 2 * MAX_DEGREE.
uint32_t monomial_merge(const Monomial *left, const Monomial *right, const Atom **product);
// Whether `divisor` divides `monomial`. The quotient is NULL if it is 1.
bool monomial_divide(Logic *logic, const Monomial *monomial, const Monomial *divisor,
                     const Monomial **quotient);
// 0 if the term lacks the monomial.
Wide term_coefficient(const Term *term, const Monomial *monomial);
bool variables_include(VariableSet set, const Atom *variable);

// What is nonlinear in a formula.
typedef struct Products {
    Map factors;   // the ids of the atoms that are multiplied or divided by
    size_t weight; // the degrees of its products, added up
} Products;

Products formula_products(Logic *logic, const Formula *formula);
