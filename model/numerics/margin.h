// How far a number may lie from the expected one. NVRTC compiles this file too.
#ifndef SLICEPROOF_MARGIN_H
#define SLICEPROOF_MARGIN_H

#ifdef __CUDACC__
#define MARGIN_FUNCTION static __device__ __forceinline__
#else
#include <math.h>
#define MARGIN_FUNCTION static inline
#endif

// A number passes within `absolute + relative * |expected|`. All zeroes asks for equality.
typedef struct Margin {
    double absolute, relative;
} Margin;

// Adds room for a sum of terms near 1 in size, made in a type whose epsilon is `step`.
// docs/numerics.md gives the reasons for the figures.
MARGIN_FUNCTION Margin margin_for_terms(Margin fixed, double step, long long terms) {
    double root = sqrt(terms > 1 ? (double)terms : 1.0);
    fixed.absolute += step * (12 + 4 * root * sqrt(root));
    fixed.relative += step * (15 + root);
    return fixed;
}

#endif
