// Strings: building them, writing wide numbers, and finding the nearest known word.
#pragma once

#include "model/base/arena.h"

// Holds every value of every C integer type, and the product of two signed ones.
__extension__ typedef __int128 Wide;

// Starts as `Text text = {.arena = arena}`.
typedef struct Text {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_add_bytes(Text *text, const char *bytes, size_t length);
const char *text_string(const Text *text);

bool string_is_among(const char *string, const char *const strings[], size_t count);

const char *wide_string(Arena *arena, Wide value);

// Finds the candidate that `word` most likely stands for. Starts as `{.word = word}`.
typedef struct Suggestion {
    const char *word;
    const char *nearest; // NULL while nothing is near
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);
// "; did you mean 'x'?", or "" if nothing was near.
const char *suggestion_text(Arena *arena, const Suggestion *suggestion);
