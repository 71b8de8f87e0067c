#include "model/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 48 };

static char *extend(Text *text, size_t length) {
    while (text->capacity <= text->length + length)
        text->bytes = array_grow(text->arena, text->bytes, &text->capacity, 1);
    char *end = text->bytes + text->length;
    text->length += length;
    end[length] = '\0';
    return end;
}

void text_add_bytes(Text *text, const char *bytes, size_t length) {
    if (length)
        memcpy(extend(text, length), bytes, length);
}

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(extend(text, length), length + 1, format, arguments);
    va_end(arguments);
}

const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

bool string_is_among(const char *string, const char *const strings[], size_t count) {
    for (size_t at = 0; at < count; at++)
        if (strcmp(string, strings[at]) == 0)
            return true;
    return false;
}

const char *wide_string(Arena *arena, Wide value) {
    char digits[48];
    size_t first = sizeof digits;
    bool negative = value < 0;
    do {
        int digit = (int)(value % 10);
        digits[--first] = (char)('0' + (negative ? -digit : digit));
        value /= 10;
    } while (value);
    if (negative)
        digits[--first] = '-';
    return arena_string(arena, digits + first, sizeof digits - first);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Counts insertions, deletions, changes and swaps of neighbours, ignoring case.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best = smaller(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = smaller(best, cost[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    size_t length = strlen(suggestion->word), candidate_length = strlen(candidate);
    if (length > LONGEST_WORD || candidate_length > LONGEST_WORD)
        return;
    size_t distance = edit_distance(suggestion->word, length, candidate, candidate_length);
    bool is_near = distance <= (length + 2) / 3 && distance < length;
    if (is_near && (!suggestion->nearest || distance < suggestion->distance)) {
        suggestion->nearest = candidate;
        suggestion->distance = distance;
    }
}

const char *suggestion_text(Arena *arena, const Suggestion *suggestion) {
    return suggestion->nearest ? arena_format(arena, "; did you mean '%s'?", suggestion->nearest)
                               : "";
}
