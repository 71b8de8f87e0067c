#include "sim/watch/touch_map.h"

#include <stdlib.h>
#include <string.h>

// A search skips this many words at a time.
enum { STRIDE_WORDS = 8 };

bool touch_map_open(TouchMap *touch_map, int64_t size) {
    size_t words = (size_t)size / 64 + 1;
    *touch_map = (TouchMap){.once = calloc(2 * words, sizeof(uint64_t))};
    touch_map->again = touch_map->once ? touch_map->once + words : NULL;
    return touch_map->once;
}

void touch_map_close(TouchMap *touch_map) {
    free(touch_map->once);
    *touch_map = (TouchMap){0};
}

void touch_map_clear(TouchMap *touch_map) {
    for (int64_t word = touch_map->hull.first; word < touch_map->hull.end; word++)
        if (touch_map->once[word])
            touch_map->once[word] = touch_map->again[word] = 0;
    touch_map->hull = (Range){0};
}

static void widen(Range *hull, Range words) {
    if (hull->first == hull->end || words.first < hull->first)
        hull->first = words.first;
    if (words.end > hull->end)
        hull->end = words.end;
}

static inline uint64_t add_word(TouchMap *touch_map, int64_t word, uint64_t bits) {
    uint64_t repeated = touch_map->once[word] & bits;
    touch_map->once[word] |= bits;
    if (repeated)
        touch_map->again[word] |= repeated;
    return repeated;
}

bool touch_map_add_words(TouchMap *touch_map, Range bytes) {
    int64_t first = bytes.first >> 6, last = (bytes.end - 1) >> 6;
    uint64_t head = ~0ULL << (bytes.first & 63), tail = ~0ULL >> (63 - ((bytes.end - 1) & 63));
    widen(&touch_map->hull, (Range){first, last + 1});
    if (first == last)
        return add_word(touch_map, first, head & tail);
    uint64_t repeated = add_word(touch_map, first, head) | add_word(touch_map, last, tail);
    uint64_t *once = touch_map->once, earlier = 0;
    for (int64_t word = first + 1; word < last; word++)
        earlier |= once[word];
    for (int64_t word = first + 1; earlier && word < last; word++)
        touch_map->again[word] |= once[word];
    memset(once + first + 1, 0xff, (size_t)(last - first - 1) * sizeof *once);
    return repeated | earlier;
}

static bool are_all(const uint64_t words[STRIDE_WORDS], uint64_t word) {
    uint64_t differences = 0;
    for (int i = 0; i < STRIDE_WORDS; i++)
        differences |= words[i] ^ word;
    return !differences;
}

static int64_t find_bit(const uint64_t *words, Range bytes, bool is_set) {
    uint64_t wanted = ~0ULL << (bytes.first & 63), flip = is_set ? 0 : ~0ULL;
    for (int64_t word = bytes.first >> 6; word << 6 < bytes.end; word++, wanted = ~0ULL) {
        while ((word + STRIDE_WORDS) << 6 < bytes.end && are_all(words + word, flip)) {
            word += STRIDE_WORDS;
            wanted = ~0ULL;
        }
        uint64_t found = (words[word] ^ flip) & wanted;
        if (found) {
            int64_t byte = (word << 6) + __builtin_ctzll(found);
            return byte < bytes.end ? byte : bytes.end;
        }
    }
    return bytes.end;
}

int64_t touch_map_find_gap(const TouchMap *touch_map, Range bytes) {
    return touch_map->once ? find_bit(touch_map->once, bytes, false) : bytes.first;
}

int64_t touch_map_find_repeat(const TouchMap *touch_map, Range bytes) {
    return find_bit(touch_map->again, bytes, true);
}

TouchList touch_map_touches(const TouchMap *touch_map, Arena *arena, Range bytes) {
    TouchList touches = {0};
    int64_t end = bytes.end < 64 * touch_map->hull.end ? bytes.end : 64 * touch_map->hull.end;
    int64_t at =
        bytes.first > 64 * touch_map->hull.first ? bytes.first : 64 * touch_map->hull.first;
    while (at < end && (at = find_bit(touch_map->once, (Range){at, end}, true)) < end) {
        int64_t gap = find_bit(touch_map->once, (Range){at, end}, false);
        while (at < gap) {
            bool is_repeated = touch_map->again[at >> 6] >> (at & 63) & 1;
            int64_t next = find_bit(touch_map->again, (Range){at, gap}, !is_repeated);
            array_push(arena, &touches, {{at, next}, is_repeated ? 2 : 1});
            at = next;
        }
    }
    return touches;
}

bool touch_map_meets(const TouchMap *a, const TouchMap *b) {
    int64_t end = a->hull.end < b->hull.end ? a->hull.end : b->hull.end;
    for (int64_t word = a->hull.first > b->hull.first ? a->hull.first : b->hull.first; word < end;
         word++)
        if (a->once[word] & b->once[word])
            return true;
    return false;
}

void touch_map_absorb(TouchMap *touch_map, const TouchMap *other) {
    if (other->hull.first == other->hull.end)
        return;
    widen(&touch_map->hull, other->hull);
    for (int64_t word = other->hull.first; word < other->hull.end; word++) {
        if (other->once[word])
            add_word(touch_map, word, other->once[word]);
        if (other->again[word])
            touch_map->again[word] |= other->again[word];
    }
}
