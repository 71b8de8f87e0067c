// Small allocations that come and go during a run. As with an arena, they are never NULL.
#pragma once

#include <stddef.h>

void *heap_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *heap_resize(void *memory, size_t bytes) __attribute__((returns_nonnull));
