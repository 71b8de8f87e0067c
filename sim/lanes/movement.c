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

VECTORIZED Mask lanes_equal(const uint64_t *lanes, uint64_t bits, const Active *active) {
    Mask equal = {0};
    for (size_t first = active->first & ~63U; first < active->end; first += 64) {
        uint64_t word = 0;
        for (uint64_t i = 0; i < 64; i++)
            word |= (uint64_t)(lanes[first + i] == bits) << i;
        equal.words[first / 64] = word & active->mask.words[first / 64];
    }
    return equal;
}

VECTORIZED bool lanes_fit(const uint64_t *offsets, size_t count, uint64_t last, uint64_t base,
                          unsigned align) {
    uint64_t outside = 0, low_bits = 0;
    for (size_t i = 0; i < count; i++) {
        outside |= offsets[i] | (last - offsets[i]);
        low_bits |= base + offsets[i];
    }
    return !(outside >> 63) && !(low_bits & (align - 1));
}

#define GATHER(Number, widened)                                                                    \
    for (size_t i = 0; i < count; i++) {                                                           \
        Number number;                                                                             \
        memcpy(&number, bytes + offsets[i], sizeof number);                                        \
        out[i] = (uint64_t)(widened);                                                              \
    }                                                                                              \
    return

VECTORIZED void lanes_gather(uint64_t *restrict out, const uint8_t *bytes, const uint64_t *offsets,
                             size_t count, Type type) {
    switch (type) {
    case TYPE_BOOL: GATHER(uint8_t, number != 0);
    case TYPE_I8: GATHER(int8_t, (int64_t)number);
    case TYPE_I16: GATHER(int16_t, (int64_t)number);
    case TYPE_I32: GATHER(int32_t, (int64_t)number);
    default: break;
    }
    switch (type_size(type)) {
    case 1: GATHER(uint8_t, number);
    case 2: GATHER(uint16_t, number);
    case 4: GATHER(uint32_t, number);
    default: GATHER(uint64_t, number);
    }
}

#define PACK(Number, step)                                                                         \
    for (size_t i = 0; i < count; i++)                                                             \
        memcpy(out + i * (step), &(Number){(Number)lanes[i]}, sizeof(Number));                     \
    return

VECTORIZED void lanes_pack(uint8_t *restrict out, const uint64_t *lanes, size_t count,
                           unsigned size, size_t stride) {
    if (size == 4 && stride == 4) {
        PACK(uint32_t, 4);
    }
    switch (size) {
    case 1: PACK(uint8_t, stride);
    case 2: PACK(uint16_t, stride);
    case 4: PACK(uint32_t, stride);
    default: PACK(uint64_t, stride);
    }
}
