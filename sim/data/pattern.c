#include "sim/data/pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PERIOD = 1024, LEAST_REPEATS = 3 };

static int by_value(const void *a, const void *b) {
    int64_t left = ((const Observation *)a)->value, right = ((const Observation *)b)->value;
    return (left > right) - (left < right);
}

// Leaves each value once, in rising order, and wrong if it ever was. Returns how many there are.
static size_t merge(Observation *observations, size_t count) {
    qsort(observations, count, sizeof *observations, by_value);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept && observations[kept - 1].value == observations[i].value)
            observations[kept - 1].is_wrong |= observations[i].is_wrong;
        else
            observations[kept++] = observations[i];
    return kept;
}

// "2, 6..7", or NULL if that would be long.
static const char *runs_text(Arena *arena, const Observation *values, size_t count) {
    Text text = {.arena = arena};
    size_t runs = 0;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && values[end].is_wrong == values[first].is_wrong;)
            end++;
        if (!values[first].is_wrong)
            continue;
        if (++runs > PATTERN_MAX_RUNS)
            return NULL;
        text_add(&text, "%s%" PRId64, runs > 1 ? ", " : "", values[first].value);
        if (end - first > 1)
            text_add(&text, "..%" PRId64, values[end - 1].value);
    }
    return text_string(&text);
}

// The wrong values' remainders, if they tell the wrong values from the right ones among them.
static const char *remainders_text(Arena *arena, const Observation *values, size_t count,
                                   int64_t period) {
    enum { UNSEEN, RIGHT, WRONG };
    uint8_t seen[LONGEST_PERIOD] = {UNSEEN};
    for (size_t i = 0; i < count; i++) {
        uint8_t *state = &seen[values[i].value % period], now = values[i].is_wrong ? WRONG : RIGHT;
        if (*state != UNSEEN && *state != now)
            return NULL;
        *state = now;
    }
    Observation remainders[LONGEST_PERIOD];
    size_t remainder_count = 0;
    for (int64_t remainder = 0; remainder < period; remainder++)
        if (seen[remainder] != UNSEEN)
            remainders[remainder_count++] = (Observation){remainder, seen[remainder] == WRONG};
    return runs_text(arena, remainders, remainder_count);
}

// `values` starts and ends with a wrong one.
static const char *periodic_text(Arena *arena, const char *name, const Observation *values,
                                 size_t count) {
    if (values[0].value < 0)
        return NULL;
    int64_t width = values[count - 1].value - values[0].value;
    for (int64_t period = 2; period <= LONGEST_PERIOD && period * (LEAST_REPEATS - 1) <= width;
         period++) {
        const char *remainders = remainders_text(arena, values, count, period);
        if (remainders)
            return arena_format(arena, "%s %% %" PRId64 " = %s", name, period, remainders);
    }
    return NULL;
}

const char *pattern_find(Arena *arena, const char *name, Observation *observations, size_t count) {
    count = merge(observations, count);
    size_t first = count, last = 0, wrong_count = 0;
    for (size_t i = 0; i < count; i++)
        if (observations[i].is_wrong) {
            first = wrong_count++ ? first : i;
            last = i;
        }
    if (wrong_count == 0 || wrong_count == count)
        return NULL;
    const char *runs = runs_text(arena, observations, count);
    if (runs)
        return arena_format(arena, "%s = %s", name, runs);
    const char *periodic = periodic_text(arena, name, observations + first, last - first + 1);
    if (periodic || last - first >= count / 2)
        return periodic;
    return arena_format(arena, "%s is within %" PRId64 "..%" PRId64, name,
                        observations[first].value, observations[last].value);
}
