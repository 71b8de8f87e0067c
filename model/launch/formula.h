// Arithmetic for writing rules. It works in int64_t and bool, and folds what is constant. Nothing
// here is checked for faults: a rule guards each product and divisor with the rules before it.
#pragma once

#include "model/ir/build.h"

typedef struct Rules {
    Builder *builder;
    Check check;
    const char *subject;
    const Expr *guard; // a rule applies only where this holds; NULL for everywhere
} Rules;

const Expr *number(Rules *rules, int64_t value);
const Expr *plus(Rules *rules, const Expr *a, const Expr *b);
const Expr *minus(Rules *rules, const Expr *a, const Expr *b);
const Expr *multiplied(Rules *rules, const Expr *a, const Expr *b);
const Expr *over(Rules *rules, const Expr *a, const Expr *b);
const Expr *least(Rules *rules, const Expr *a, const Expr *b);
const Expr *over_rounded_up(Rules *rules, const Expr *a, const Expr *b);
const Expr *rounded_up(Rules *rules, const Expr *a, int64_t multiple);
const Expr *product_of_three(Rules *rules, const Expr *const factors[3]);

const Expr *equal(Rules *rules, const Expr *a, const Expr *b);
const Expr *at_most(Rules *rules, const Expr *a, const Expr *b);
const Expr *within(Rules *rules, const Expr *a, int64_t low, int64_t high);
const Expr *divides(Rules *rules, const Expr *divisor, const Expr *a);
const Expr *is_set(Rules *rules, const Expr *flag);
const Expr *negation(Rules *rules, const Expr *a);
// `a` may be NULL, for no condition.
const Expr *both(Rules *rules, const Expr *a, const Expr *b);
const Expr *either(Rules *rules, const Expr *a, const Expr *b);
const Expr *choose(Rules *rules, const Expr *condition, const Expr *a, const Expr *b);

// The rules that follow apply only where this holds too.
void assume(Rules *rules, const Expr *condition);

// One value follows for each {} of the message and then of the help, which may be NULL.
// Returns the condition.
const Expr *require(Rules *rules, Span span, const Expr *condition, const char *message,
                    const char *help, ...);
