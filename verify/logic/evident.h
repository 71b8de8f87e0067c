// Refutes a formula without a solver, where adding up a few of its inequalities is enough.
#pragma once

#include "verify/logic/term.h"

// Tries the last conjunct hardest, since a negated claim ends with its conclusion.
bool evidently_impossible(Logic *logic, const Formula *formula);
bool evidently_implies(Logic *logic, const Formula *premise, const Formula *conclusion);
