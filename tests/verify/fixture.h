// Loads a spec and proves it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "verify/verify.h"

typedef ARRAY(const char *) Strings;

// NULL if the text is no valid spec.
Spec *try_spec(Arena *arena, const char *text);
Spec *spec_of(Arena *arena, const char *text);
const char *file_text(Arena *arena, const char *path);
// The files that match a pattern, in order. There must be some.
Strings files_matching(Arena *arena, const char *pattern);
Report report_of(Arena *arena, const Spec *spec, VerifyOptions options);
// One line for each finding.
const char *report_text(const Spec *spec, const Report *report);

// For a group whose tests share an arena as their state.
int arena_setup(void **state);
int arena_teardown(void **state);
