// The loops that move lanes about without changing them.
#include "sim/lanes/kernels.h"

VECTORIZED void lanes_fill(uint64_t *out, uint64_t bits, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = bits;
}

VECTORIZED void lanes_count(uint64_t *out, uint64_t first, size_t count) {
    for (size_t i = 0; i < count; i++)
        out[i] = first + i;
}

VECTORIZED void lanes_merge(uint64_t *restrict into, const uint64_t *from, const Active *active) {
    for (size_t first = active->first & ~63U; first < active->end; first += 64) {
        uint64_t word = active->mask.words[first / 64];
        for (uint64_t i = 0; word && i < 64; i++)
            into[first + i] ^= (into[first + i] ^ from[first + i]) & -(word >> i & 1);
    }
}

VECTORIZED Mask lanes_between(const uint64_t *lanes, uint64_t low, uint64_t high, bool is_negated,
                              const Active *active) {
    Mask found = {0};
    for (size_t first = active->first & ~63U; first < active->end; first += 64) {
        uint64_t word = 0;
        for (uint64_t i = 0; i < 64; i++)
            word |= (uint64_t)(lanes[first + i] - low <= high - low) << i;
        found.words[first / 64] = (is_negated ? ~word : word) & active->mask.words[first / 64];
    }
    return found;
}

VECTORIZED Fit lanes_fit(const uint64_t *offsets, size_t count, Limits limits) {
    uint64_t outside = 0, low_bits = 0, gaps = 0, next = offsets[0];
    for (size_t i = 0; i < count; i++, next += limits.size) {
        outside |= offsets[i] | (limits.last - offsets[i]);
        low_bits |= limits.base + offsets[i];
        gaps |= offsets[i] ^ next;
    }
    if (outside >> 63 || low_bits & (limits.align - 1))
        return FIT_NONE;
    return gaps ? FIT_SCATTERED : FIT_IN_A_ROW;
}

#define LOAD(Number, offset, widened)                                                              \
    _Pragma("GCC unroll 4") for (size_t i = 0; i < count; i++) {                                   \
        Number number;                                                                             \
        memcpy(&number, bytes + (offset), sizeof number);                                          \
        out[i] = (uint64_t)(widened);                                                              \
    }                                                                                              \
    return

#define LOAD_BY_TYPE(offset)                                                                       \
    switch (type) {                                                                                \
    case TYPE_BOOL: LOAD(uint8_t, offset, number != 0);                                            \
    case TYPE_I8: LOAD(int8_t, offset, (int64_t)number);                                           \
    case TYPE_I16: LOAD(int16_t, offset, (int64_t)number);                                         \
    case TYPE_I32: LOAD(int32_t, offset, (int64_t)number);                                         \
    case TYPE_U8:                                                                                  \
    case TYPE_E4M3:                                                                                \
    case TYPE_E5M2: LOAD(uint8_t, offset, number);                                                 \
    case TYPE_U16:                                                                                 \
    case TYPE_F16:                                                                                 \
    case TYPE_BF16: LOAD(uint16_t, offset, number);                                                \
    case TYPE_U32:                                                                                 \
    case TYPE_F32: LOAD(uint32_t, offset, number);                                                 \
    default: LOAD(uint64_t, offset, number);                                                       \
    }

VECTORIZED void lanes_load(uint64_t *restrict out, const uint8_t *bytes, size_t count, Type type) {
    LOAD_BY_TYPE(i * sizeof number)
}

void lanes_gather(uint64_t *restrict out, const uint8_t *bytes, const uint64_t *offsets,
                  size_t count, Type type) {
    LOAD_BY_TYPE(offsets[i])
}

#define STORE(Number, offset)                                                                      \
    for (size_t i = 0; i < count; i++)                                                             \
        memcpy(bytes + (offset), &(Number){(Number)lanes[i]}, sizeof(Number));                     \
    return

#define STORE_BY_SIZE(offset)                                                                      \
    switch (size) {                                                                                \
    case 1: STORE(uint8_t, offset);                                                                \
    case 2: STORE(uint16_t, offset);                                                               \
    case 4: STORE(uint32_t, offset);                                                               \
    default: STORE(uint64_t, offset);                                                              \
    }

void lanes_scatter(uint8_t *restrict bytes, const uint64_t *offsets, const uint64_t *lanes,
                   size_t count, unsigned size){STORE_BY_SIZE(offsets[i])}

VECTORIZED void lanes_pack(uint8_t *restrict bytes, const uint64_t *lanes, size_t count,
                           unsigned size, size_t stride) {
    if (stride == size)
        STORE_BY_SIZE(i * size)
    STORE_BY_SIZE(i * stride)
}
