// A map from strings to pointers, in an arena.
#pragma once

#include "model/base/arena.h"

typedef struct NameSlot {
    const char *name;
    void *value;
} NameSlot;

// All zeroes is an empty map. It keeps the names that it is given, not copies.
typedef struct Names {
    NameSlot *slots;
    size_t count, capacity;
} Names;

void *names_get(const Names *names, const char *name); // or NULL
void names_set(Arena *arena, Names *names, const char *name, void *value);
