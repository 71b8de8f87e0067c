// Where each turn of a loop takes up exactly where the last one stopped, its accesses amount to one
// long access, whatever the lengths of the turns. That needs no closed form for them.
#pragma once

#include "verify/symbolic/executor.h"

// Any one turn of a loop that is left only by its test. The run is at the end of the turn.
typedef struct AnyTurn {
    const Path *entered, *top; // before the first turn, and at the top of this one
    const Formula *again;      // there is a next turn
    // These take a term from this turn to the first, and to the next.
    Substitution *first, *next;
    // The serials at which strangers start to be carried values, and to be made inside the turn.
    size_t first_carried, first_own;
    bool is_same_in_team; // all of its threads take the same turns, with the same carried values
} AnyTurn;

// Whether all threads of the team agree on these, if they agree on the carried values.
bool is_same_in_team(const Executor *ex, const AnyTurn *turn, VariableSet variables);
// Replaces the use, which the turn has made, by one for the whole loop, if that is proved right.
bool join_turns(Executor *ex, const AnyTurn *turn, Use *use);
