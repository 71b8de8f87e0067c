#include "model/base/control.h"

#include <time.h>

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool control_should_stop(const Control *control) {
    return (control->cancelled && atomic_load(control->cancelled)) ||
           (control->deadline > 0 && clock_seconds() >= control->deadline);
}

void control_progress(const Control *control, const char *stage, uint64_t done, uint64_t total) {
    if (control->progress)
        control->progress(control->listener, stage, done, total);
}
