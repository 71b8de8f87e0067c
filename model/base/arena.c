#include "model/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 64 * 1024, FIRST_CAPACITY = 4 };

typedef struct Chunk {
    struct Chunk *older;
    alignas(max_align_t) char bytes[];
} Chunk;

struct Arena {
    Chunk *newest;
    char *unused;
    size_t unused_bytes;
};

static _Noreturn void out_of_memory(void) {
    fputs("sliceproof: out of memory\n", stderr);
    abort();
}

static void *allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    if (!memory)
        out_of_memory();
    return memory;
}

Arena *arena_new(void) {
    return allocate(sizeof(Arena));
}

void arena_free(Arena *arena) {
    if (!arena)
        return;
    while (arena->newest) {
        Chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    free(arena);
}

static char *add_chunk(Arena *arena, size_t bytes) {
    Chunk *chunk = allocate(sizeof(Chunk) + bytes);
    chunk->older = arena->newest;
    arena->newest = chunk;
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)1 << 62)
        out_of_memory();
    bytes = (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    if (!arena->unused || bytes > arena->unused_bytes) {
        arena->unused = add_chunk(arena, CHUNK_BYTES);
        arena->unused_bytes = CHUNK_BYTES;
    }
    char *memory = arena->unused;
    arena->unused += bytes;
    arena->unused_bytes -= bytes;
    return memory;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    if (length < 0)
        out_of_memory();
    char *text = arena_string(arena, formatted, (size_t)length);
    free(formatted);
    return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *array_grow(Arena *arena, void *items, size_t *capacity, size_t size) {
    size_t old_capacity = *capacity;
    *capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    void *grown = arena_alloc(arena, *capacity, size);
    return old_capacity ? memcpy(grown, items, old_capacity * size) : grown;
}
