// Changes the variables of a formula so that its equations hold by construction. A linear solver
// cannot multiply `i = q * d + r` by `n`; once `i` is replaced everywhere, it need not.
#pragma once

#include "verify/logic/term.h"

typedef struct Normalized {
    const Formula *formula; // satisfiable exactly if the original is
    Terms tracked;          // the given terms, over the new variables
} Normalized;

// With `thorough`, every dividend that is a factor of a product is replaced, and not only those
// whose quotient is one too.
Normalized normalize(Logic *logic, const Formula *formula, Terms tracked, bool thorough);
