#include "tests/logic/notation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "verify/solve/logic/map.h"

typedef const Term *Operation(Logic *, const Term *, const Term *);

static const Term *number(Logic *logic, const Formula *formula) {
    return term_ite(logic, formula, term_constant(logic, 1), term_constant(logic, 0));
}

static const Formula *truth(Logic *logic, const Term *term) {
    const Atom *atom = term_atom(term);
    if (atom && atom->condition && term == number(logic, atom->condition))
        return atom->condition;
    if (atom && atom->condition && term == number(logic, formula_not(logic, atom->condition)))
        return formula_not(logic, atom->condition);
    return formula_not(logic, formula_eq(logic, term, term_constant(logic, 0)));
}

#define OPERATION(name, formula)                                                                   \
    static const Term *name(Logic *logic, const Term *a, const Term *b) {                          \
        return number(logic, formula);                                                             \
    }

OPERATION(implies, formula_implies(logic, truth(logic, a), truth(logic, b)))
OPERATION(either, formula_or(logic, truth(logic, a), truth(logic, b)))
OPERATION(both, formula_and(logic, truth(logic, a), truth(logic, b)))
OPERATION(equal, formula_eq(logic, a, b))
OPERATION(unequal, formula_not(logic, formula_eq(logic, a, b)))
OPERATION(at_most, formula_le(logic, a, b))
OPERATION(at_least, formula_le(logic, b, a))
OPERATION(less, formula_lt(logic, a, b))
OPERATION(greater, formula_lt(logic, b, a))

static const Term *shift_left(Logic *logic, const Term *a, const Term *b) {
    return term_mul(logic, a, term_pow2(logic, b));
}

static const Term *ceil_div(Logic *logic, const Term *a, const Term *b) {
    return term_div(logic, term_plus(logic, term_add(logic, a, b), -1), b);
}

// A symbol comes before those that begin it.
static const struct {
    const char *symbol;
    int precedence;
    Operation *apply;
} operators[] = {
    {"=>", 1, implies}, {"||", 2, either},  {"&&", 3, both},     {"==", 4, equal},
    {"!=", 4, unequal}, {"<=", 4, at_most}, {">=", 4, at_least}, {"<<", 6, shift_left},
    {"<", 4, less},     {">", 4, greater},  {"|", 5, term_or},   {"^", 5, term_xor},
    {"&", 5, term_and}, {"+", 7, term_add}, {"-", 7, term_sub},  {"*", 8, term_mul},
    {"/", 8, term_div}, {"%", 8, term_mod},
};

static bool take(Notation *notation, const char *symbol) {
    notation->at += strspn(notation->at, " \n");
    if (strncmp(notation->at, symbol, strlen(symbol)) != 0)
        return false;
    notation->at += strlen(symbol);
    return true;
}

static const char *take_name(Notation *notation) {
    take(notation, "");
    const char *start = notation->at;
    while (isalnum((unsigned char)*notation->at) || *notation->at == '_')
        notation->at++;
    return arena_string(logic_arena(notation->logic), start, (size_t)(notation->at - start));
}

static const Term *parse(Notation *notation, int precedence);

static const Term *parse_until(Notation *notation, const char *end) {
    const Term *term = parse(notation, 0);
    if (!take(notation, end))
        fail_msg("expected %s at: %s", end, notation->at);
    return term;
}

static const Term *parse_operand(Notation *notation) {
    Logic *logic = notation->logic;
    if (take(notation, "("))
        return parse_until(notation, ")");
    if (take(notation, "-"))
        return term_scale(logic, parse_operand(notation), -1);
    const char *name = take_name(notation);
    if (isdigit((unsigned char)*name))
        return term_constant(logic, strtoll(name, NULL, 0));
    if (take(notation, "(")) {
        const Term *left = parse_until(notation, ",");
        Operation *apply = !strcmp(name, "min")   ? term_min
                           : !strcmp(name, "max") ? term_max
                                                  : ceil_div;
        return apply(logic, left, parse_until(notation, ")"));
    }
    array_each (binding, &notation->bindings)
        if (!strcmp(binding->name, name))
            return take(notation, "[")
                       ? term_lookup(logic, binding->table, parse_until(notation, "]"))
                       : binding->term;
    fail_msg("unknown name '%s' before: %s", name, notation->at);
    abort();
}

static const Term *parse(Notation *notation, int precedence) {
    const Term *left = parse_operand(notation);
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (!take(notation, operators[i].symbol))
            continue;
        if (operators[i].precedence <= precedence) {
            notation->at -= strlen(operators[i].symbol);
            return left;
        }
        left = operators[i].apply(notation->logic, left, parse(notation, operators[i].precedence));
        i = SIZE_MAX;
    }
    if (precedence || !take(notation, "?"))
        return left;
    const Term *then = parse_until(notation, ":");
    return term_ite(notation->logic, truth(notation->logic, left), then, parse(notation, 0));
}

const Term *term_of(Notation *notation, const char *text) {
    notation->at = text;
    const Term *term = parse(notation, 0);
    assert_string_equal(notation->at, "");
    return term;
}

const Formula *formula_of(Notation *notation, const char *text) {
    return truth(notation->logic, term_of(notation, text));
}

void declare(Notation *notation, const char *declarations) {
    for (notation->at = declarations; take(notation, "") && *notation->at;) {
        Binding binding = {.name = take_name(notation)};
        if (take(notation, "in")) {
            Wide low = parse_until(notation, "..")->constant;
            Interval range = {low, parse_until(notation, ";")->constant};
            binding.term = term_variable(notation->logic, binding.name, range);
        } else {
            assert_true(take(notation, "="));
            binding.term = parse_until(notation, ";");
        }
        array_push(logic_arena(notation->logic), &notation->bindings, binding);
    }
}

void declare_table(Notation *notation, Table table) {
    array_push(logic_arena(notation->logic), &notation->bindings,
               (Binding){table.name, .table = table_new(notation->logic, table)});
}

Notation *notation_new(const char *declarations) {
    Logic *logic = logic_new();
    Notation *notation = arena_make(logic_arena(logic), Notation);
    *notation = (Notation){.logic = logic, .control.jobs = 2};
    notation->solver = solver_new(logic, &notation->control, NULL);
    declare(notation, declarations);
    return notation;
}

void notation_free(Notation *notation) {
    solver_free(notation->solver);
    logic_free(notation->logic);
}

int pick(uint64_t *seed, int low, int high) {
    *seed = hash_mix(*seed, 0x9e3779b9);
    return low + (int)((*seed >> 16) % (uint64_t)(high - low + 1));
}
