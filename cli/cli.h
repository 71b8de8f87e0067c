// The command line: options, the order of work, and every report format.
#pragma once

#include <stdatomic.h>

typedef enum ExitStatus {
    EXIT_OK = 0,
    EXIT_VIOLATED = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_UNDECIDED = 3,
    EXIT_NO_GPU = 77,
    EXIT_INTERRUPTED = 130,
} ExitStatus;

// Does what the arguments say. Long work stops soon after `interrupted` is set.
ExitStatus cli_run(int count, char **arguments, const atomic_bool *interrupted);
