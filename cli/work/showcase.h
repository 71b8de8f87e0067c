// Runs the most telling point again, keeping all that --html, --trace and --save need of it.
#pragma once

#include "cli/work/outcome.h"

// The outcome is settled. `first_run` is the first case that was run, or NULL.
void showcase(Outcome *outcome, const Options *options, const Case *first_run, SimOptions running);
