// Proves a claim about a few small variables, such as a thread's index, by trying all their values.
//
// A swizzled address is a dozen bit fields of that index. Z3 has to take each apart, where
// evaluation needs a microsecond.
#pragma once

#include "verify/solve/logic/normalize.h"

// Whether the problem has no solution, as shown by a thousand points or so. What mentions other
// variables is taken at whichever end of its range favours a solution.
bool problem_is_exhausted(Logic *logic, Problem problem);
