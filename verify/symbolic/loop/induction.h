// Proves a guess at a loop by induction on its turns, and carries the run past the loop.
#pragma once

#include "verify/symbolic/loop/guess.h"

// Returns whether the turns that were recorded are exactly those that are taken.
bool summarize_loop(Executor *ex, Guess *guess);
