// Further runs of a case, under other schedules.
#pragma once

#include "sim/engine/engine.h"

// A mode that knows, from a plain run, which phase each doubtful wait is meant for.
RunMode search_mode_of_schedule(const SimRun *plain, uint64_t schedule);
// Points a run's wrong results at the wait that passed early in it, if one did.
void blame_early_pass(const SimRun *run);

// The schedule decides which post some wait takes. That is a doubt, unless `may_clear` and a
// conservative run shows that it makes no difference.
void weigh_contended_semaphores(const SimRun *run, bool may_clear);

// Looks for a schedule that shows what the run did not, and adds that to its report: a first race
// or deadlock, the race behind a hang, or a wrong output.
void search_schedules(const SimRun *run);

// A run's options, for a further run that shows no progress.
SimOptions search_quiet_options(const SimRun *run);

// orders.c. Tries each order of the strong accesses that the run found to matter. It adds what
// they violate to the report, and if they are all that the schedule decides, clears the doubt.
void explore_orders(const SimRun *run);
