#include "sim/ranges/content.h"

#include <stdlib.h>
#include <string.h>

// No collective adds more, and it keeps a long accumulation from taking quadratic time.
enum { MAX_ADDENDS = 1024, FIRST_CAPACITY = 64 };

static const Mix ZERO = {.kind = MIX_SUM};
static const Mix UNWRITTEN = {.kind = MIX_UNWRITTEN};
static const Mix GARBLED = {.kind = MIX_GARBLED};

Content content_zero(void) {
    return (Content){.mix = &ZERO};
}

Content content_unwritten(void) {
    return (Content){.mix = &UNWRITTEN};
}

Content content_garbled(void) {
    return (Content){.mix = &GARBLED};
}

static const Mix **find_slot(const Mixes *mixes, const Addend addends[], size_t count) {
    uint64_t hash = 0;
    for (const Addend *addend = addends; addend < addends + count; addend++)
        hash = random_bits(hash + (uint64_t)addend->offset + addend->times,
                           random_key(0, addend->buffer, addend->rank, addend->launch));
    for (;; hash++) {
        const Mix **slot = &mixes->slots[hash & (mixes->capacity - 1)];
        if (!*slot || ((*slot)->count == count &&
                       memcmp((*slot)->addends, addends, count * sizeof *addends) == 0))
            return slot;
    }
}

static void grow(Mixes *mixes) {
    Mixes old = *mixes;
    mixes->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    mixes->slots = arena_array(mixes->arena, const Mix *, mixes->capacity);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at])
            *find_slot(mixes, old.slots[at]->addends, old.slots[at]->count) = old.slots[at];
}

static const Mix *intern(Mixes *mixes, const Addend addends[], size_t count) {
    if (2 * mixes->count >= mixes->capacity)
        grow(mixes);
    const Mix **slot = find_slot(mixes, addends, count);
    if (!*slot) {
        Mix *mix = arena_make(mixes->arena, Mix);
        mix->count = (uint32_t)count;
        mix->addends = arena_copy(mixes->arena, addends, count, sizeof *addends);
        *slot = mix;
        mixes->count++;
    }
    return *slot;
}

static int compare_addends(const void *left, const void *right) {
    const Addend *a = left, *b = right;
    if (a->buffer != b->buffer)
        return a->buffer < b->buffer ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->launch != b->launch)
        return a->launch < b->launch ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

Content content_of(Mixes *mixes, Addend addends[], size_t count) {
    if (count == 0)
        return content_zero();
    qsort(addends, count, sizeof *addends, compare_addends);
    size_t kept = 1;
    for (size_t at = 1; at < count; at++) {
        Addend *last = &addends[kept - 1];
        if (compare_addends(last, &addends[at]) != 0)
            addends[kept++] = addends[at];
        else if (__builtin_add_overflow(last->times, addends[at].times, &last->times))
            return content_garbled();
    }
    if (kept > MAX_ADDENDS)
        return content_garbled();
    int64_t shift = addends[0].offset;
    for (size_t at = 0; at < kept; at++)
        addends[at].offset -= shift;
    return (Content){.mix = intern(mixes, addends, kept), .shift = shift};
}

Content content_add(Mixes *mixes, const Content terms[], size_t count) {
    mixes->pending.count = 0;
    for (const Content *term = terms; term < terms + count; term++) {
        if (term->is_packed || term->mix->kind != MIX_SUM)
            return content_garbled();
        for (uint32_t at = 0; at < term->mix->count; at++) {
            Addend addend = term->mix->addends[at];
            addend.offset += term->shift;
            array_push(mixes->arena, &mixes->pending, addend);
        }
    }
    return content_of(mixes, mixes->pending.items, mixes->pending.count);
}

Content content_moved(Content content, int64_t distance) {
    if (content.is_packed && distance % PACKET_PAIR_BYTES != 0)
        return content_garbled();
    if (content.mix->count > 0)
        content.shift -= content.is_packed ? distance / 2 : distance;
    return content;
}

Content content_packed(Content data, uint32_t flag) {
    Content packets = data.is_packed ? content_garbled() : data;
    packets.is_packed = true;
    packets.flag = flag;
    return packets;
}

Content content_unpacked(Content packets) {
    return (Content){.mix = packets.mix, .shift = packets.shift};
}

bool content_equal(Content a, Content b) {
    return a.mix == b.mix && a.shift == b.shift && a.is_packed == b.is_packed && a.flag == b.flag;
}

bool content_has_flag(Content content, uint32_t flag) {
    return content.is_packed ? content.flag == flag : flag == 0 && content.mix == &ZERO;
}

int64_t content_source(Content content, const Addend *addend, int64_t position) {
    return (content.is_packed ? position / 2 : position) + content.shift + addend->offset;
}
