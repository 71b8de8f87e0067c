// Loads specs from text, and runs their host code.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "model/model.h"

// A spec's first lines and its last, with the keys under test between them.
#define HEAD "spec: 1\n"
#define LAUNCH "launch: {grid: 1, block: 32}\n"

extern Arena *arena;
int open_arena(void **state);
int close_arena(void **state);

const Spec *load_with(const char *text, const LoadOptions *options);
const Spec *load_text(const char *text);
// The error must hold `words`, and lie on `line` unless that is 0.
void assert_refused(const char *text, unsigned line, const char *words);
void assert_holds(const char *text, const char *words);

// The ids of the checks that the host code violates at these params, each followed by a space.
const char *violations_at(const Spec *spec, const int64_t *params);
const Point *point_at(const Spec *spec, const int64_t *params);
// The last host variable of that name, as "type value".
const char *host_variable_text(const Point *point, const char *name);
const char *ir_of(const Spec *spec);
const char *repeated(const char *text, size_t times);
