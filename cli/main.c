#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#include "cli/cli.h"

static atomic_bool interrupted;

static void interrupt(int number) {
    (void)number;
    atomic_store(&interrupted, true);
}

int main(int count, char **arguments) {
    // The first signal asks the work to stop. A second one finds the default action.
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return cli_run(count, arguments, &interrupted);
}
