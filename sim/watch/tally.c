#include "sim/watch/tally.h"

#include <stdlib.h>

bool tally_open(Tally *tally, int64_t size) {
    size_t words = (size_t)size / 64 + 1;
    *tally = (Tally){.once = calloc(2 * words, sizeof(uint64_t))};
    tally->again = tally->once ? tally->once + words : NULL;
    return tally->once;
}

void tally_close(Tally *tally) {
    free(tally->once);
    *tally = (Tally){0};
}

void tally_clear(Tally *tally) {
    for (int64_t word = tally->hull.first; word < tally->hull.end; word++)
        if (tally->once[word])
            tally->once[word] = tally->again[word] = 0;
    tally->hull = (Range){0};
}

static void widen(Range *hull, Range words) {
    if (hull->first == hull->end || words.first < hull->first)
        hull->first = words.first;
    if (words.end > hull->end)
        hull->end = words.end;
}

static inline uint64_t add_word(Tally *tally, int64_t word, uint64_t bits) {
    uint64_t repeated = tally->once[word] & bits;
    tally->once[word] |= bits;
    if (repeated)
        tally->again[word] |= repeated;
    return repeated;
}

bool tally_add_words(Tally *tally, Range bytes) {
    int64_t first = bytes.first >> 6, last = (bytes.end - 1) >> 6;
    uint64_t head = ~0ULL << (bytes.first & 63), tail = ~0ULL >> (63 - ((bytes.end - 1) & 63));
    widen(&tally->hull, (Range){first, last + 1});
    if (first == last)
        return add_word(tally, first, head & tail);
    uint64_t repeated = add_word(tally, first, head) | add_word(tally, last, tail);
    for (int64_t word = first + 1; word < last; word++)
        repeated |= add_word(tally, word, ~0ULL);
    return repeated;
}

static int64_t find_bit(const uint64_t *words, Range bytes, bool is_set) {
    uint64_t wanted = ~0ULL << (bytes.first & 63), flip = is_set ? 0 : ~0ULL;
    for (int64_t word = bytes.first >> 6; word << 6 < bytes.end; word++, wanted = ~0ULL) {
        uint64_t found = (words[word] ^ flip) & wanted;
        if (found) {
            int64_t byte = (word << 6) + __builtin_ctzll(found);
            return byte < bytes.end ? byte : bytes.end;
        }
    }
    return bytes.end;
}

int64_t tally_find_gap(const Tally *tally, Range bytes) {
    return tally->once ? find_bit(tally->once, bytes, false) : bytes.first;
}

int64_t tally_find_repeat(const Tally *tally, Range bytes) {
    return find_bit(tally->again, bytes, true);
}

TouchList tally_touches(const Tally *tally, Arena *arena, Range bytes) {
    TouchList touches = {0};
    int64_t end = bytes.end < 64 * tally->hull.end ? bytes.end : 64 * tally->hull.end;
    int64_t at = bytes.first > 64 * tally->hull.first ? bytes.first : 64 * tally->hull.first;
    while (at < end && (at = find_bit(tally->once, (Range){at, end}, true)) < end) {
        int64_t gap = find_bit(tally->once, (Range){at, end}, false);
        while (at < gap) {
            bool is_repeated = tally->again[at >> 6] >> (at & 63) & 1;
            int64_t next = find_bit(tally->again, (Range){at, gap}, !is_repeated);
            array_push(arena, &touches, {{at, next}, is_repeated ? 2 : 1});
            at = next;
        }
    }
    return touches;
}

bool tally_meets(const Tally *a, const Tally *b) {
    int64_t end = a->hull.end < b->hull.end ? a->hull.end : b->hull.end;
    for (int64_t word = a->hull.first > b->hull.first ? a->hull.first : b->hull.first; word < end;
         word++)
        if (a->once[word] & b->once[word])
            return true;
    return false;
}

void tally_absorb(Tally *tally, const Tally *other) {
    if (other->hull.first == other->hull.end)
        return;
    widen(&tally->hull, other->hull);
    for (int64_t word = other->hull.first; word < other->hull.end; word++) {
        if (other->once[word])
            add_word(tally, word, other->once[word]);
        if (other->again[word])
            tally->again[word] |= other->again[word];
    }
}
