// The checks that a spec is held to.
#pragma once

#include <stdbool.h>

typedef enum Check {
    CHECK_LIMITS,
    CHECK_PADDING,
    CHECK_ROLES,
    CHECK_REGISTERS,
    CHECK_OVERFLOW,
    CHECK_BOUNDS,
    CHECK_ALIGNMENT,
    CHECK_COVERAGE,
    CHECK_OVERLAP,
    CHECK_ASSERT,
    CHECK_RACE,
    CHECK_DEADLOCK,
    CHECK_UNINITIALIZED,
    CHECK_RESULT,
    CHECK_HARDWARE,
    CHECK_COUNT
} Check;

const char *check_name(Check check);
const char *check_meaning(Check check); // what holds when it passes

// A launch that breaks one of these does not start.
static inline bool check_guards_launch(Check check) {
    return check <= CHECK_REGISTERS;
}

static inline bool check_is_provable(Check check) {
    return check <= CHECK_ASSERT;
}
