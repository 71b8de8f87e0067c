// Sends each outcome to the terminal and to every file format that was asked for.
#pragma once

#include "cli/cli.h"
#include "cli/work/outcome.h"

typedef struct Reporter Reporter;

Reporter *reporter_open(Arena *arena, const Options *options, size_t spec_count);
// Keeps nothing that belongs to the outcome.
void reporter_add(Reporter *reporter, const Outcome *outcome);
// Prints the totals and writes the files. The status speaks for all outcomes.
ExitStatus reporter_finish(Reporter *reporter, Error *error);
void reporter_close(Reporter *reporter);
