// CMocka, and an arena as the state of a group of tests.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/base/arena.h"

static inline int open_arena(void **state) {
    *state = arena_new();
    return 0;
}

static inline int close_arena(void **state) {
    arena_free(*state);
    return 0;
}
