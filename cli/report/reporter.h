// Sends each outcome to the terminal and to every file format that was asked for.
#pragma once

#include "cli/cli.h"
#include "cli/work/outcome.h"

typedef struct Reporter Reporter;

// Returns NULL, and sets the error, if a file has nowhere to go.
Reporter *reporter_open(Arena *arena, const Options *options, size_t spec_count, Error *error);
// Keeps nothing that belongs to the outcome.
void reporter_add(Reporter *reporter, const Outcome *outcome);
// Prints the totals and writes the files. The status speaks for all outcomes.
ExitStatus reporter_finish(Reporter *reporter, Error *error);
