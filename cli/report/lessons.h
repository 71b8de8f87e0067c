// What each check demands, what usually breaks it, and what to do then.
#pragma once

#include "model/ir/check.h"

typedef struct Lesson {
    const char *rule, *causes, *cure;
} Lesson;

extern const Lesson lessons[CHECK_COUNT];
