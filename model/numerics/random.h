// The contents of `init: random`. Each 8 bytes of a buffer depend only on a key and on their place,
// so any thread can make any part. NVRTC compiles this file too, so it includes nothing.
#ifndef SLICEPROOF_RANDOM_H
#define SLICEPROOF_RANDOM_H

#ifdef __CUDACC__
#define RANDOM_FUNCTION static __device__ __forceinline__
#else
#define RANDOM_FUNCTION static inline
#endif

typedef unsigned long long RandomWord;

// Integers take any bits. Floats lie in [-1, 1).
typedef enum RandomKind {
    RANDOM_BITS,
    RANDOM_BOOL,
    RANDOM_E4M3,
    RANDOM_E5M2,
    RANDOM_F16,
    RANDOM_BF16,
    RANDOM_F32,
    RANDOM_F64
} RandomKind;

// Output `counter` of the SplitMix64 stream that starts at `key`.
RANDOM_FUNCTION RandomWord random_bits(RandomWord key, RandomWord counter) {
    RandomWord bits = key + (counter + 1) * 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return bits ^ bits >> 31;
}

RANDOM_FUNCTION RandomWord random_key(RandomWord seed, unsigned buffer, unsigned rank,
                                      unsigned launch) {
    return random_bits(random_bits(random_bits(seed, buffer), rank), launch);
}

// The encoding of a float in [-1, 1) that has `places` binary places, from the top of `bits`.
RANDOM_FUNCTION unsigned random_float(unsigned bits, int places) {
    union {
        float number;
        unsigned bits;
    } result;
    result.number = (float)((int)bits >> (31 - places)) / (float)(1 << places);
    return result.bits;
}

// Fills a word with floats of `width` bits, cut toward zero. None is subnormal.
RANDOM_FUNCTION RandomWord random_narrow(RandomWord bits, int width, int fraction_bits,
                                         unsigned bias) {
    int places = (int)bias < width ? (int)bias - 1 : width - 1;
    RandomWord word = 0;
    for (int shift = 0; shift < 64; shift += width) {
        unsigned wide = random_float((unsigned)(bits >> shift) << (32 - width), places);
        unsigned magnitude = ((wide & 0x7fffffff) - ((127 - bias) << 23)) >> (23 - fraction_bits);
        word |= (RandomWord)(wide ? wide >> 31 << (width - 1) | magnitude : 0) << shift;
    }
    return word;
}

RANDOM_FUNCTION RandomWord random_double(RandomWord bits) {
    union {
        double number;
        RandomWord bits;
    } result;
    result.number = (double)((long long)bits >> 11) / (double)(1LL << 52);
    return result.bits;
}

// Bytes [8 * index, 8 * index + 8) of a buffer, lowest first.
RANDOM_FUNCTION RandomWord random_word(RandomKind kind, RandomWord key, RandomWord index) {
    RandomWord bits = random_bits(key, index);
    switch (kind) {
    case RANDOM_BOOL: return bits & 0x0101010101010101ULL;
    case RANDOM_E4M3: return random_narrow(bits, 8, 3, 7);
    case RANDOM_E5M2: return random_narrow(bits, 8, 2, 15);
    case RANDOM_F16: return random_narrow(bits, 16, 10, 15);
    case RANDOM_BF16: return random_narrow(bits, 16, 7, 127);
    case RANDOM_F32:
        return (RandomWord)random_float((unsigned)(bits >> 32), 23) << 32 |
               random_float((unsigned)bits, 23);
    case RANDOM_F64: return random_double(bits);
    default: return bits;
    }
}

#endif
