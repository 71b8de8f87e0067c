// Runs a search in a child process, and brings back what it finds.
#pragma once

#include "verify/solve/logic/search.h"
#include "verify/solve/logic/workers.h"

// In a child that has just been forked, and so has the search in its memory. If the search ends in
// a proof, the linear problems go to `proof_path`, unless that is NULL.
void remote_search(Logic *logic, ModelSearch *search, const char *proof_path, int channel);
// A short try in the resident, which gets a copy of the search's cases. Returns what that sent.
Text remote_try(Resident *resident, Logic *logic, Arena *arena, const ModelSearch *search,
                const char *proof_path, const Control *control);
// Puts into the query the last whole point and the answer, if the child got as far as those.
void remote_read(Logic *logic, const ModelSearch *search, const char *bytes, size_t size,
                 Query *query);
