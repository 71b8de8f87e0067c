// The shape and the number formats of a tensor-core instruction, and which thread holds what.
#pragma once

#include <stdint.h>

#include "model/ir/target.h"
#include "model/ir/type.h"

// d[m][n] = c[m][n] + a[m][k] * b[k][n]. An `a` or `b` of TYPE_F32 is read as tf32.
typedef struct MatrixForm {
    bool is_wgmma; // four warps do it, asynchronously; else it is one warp's mma.sync
    uint16_t m, n, k;
    Type a, b, accumulator;
    bool saturates; // integers: the sum is clamped, where it would wrap
    bool negates;   // floats: a is negated first
} MatrixForm;

typedef enum MatrixRole { MATRIX_A, MATRIX_B, MATRIX_C } MatrixRole;

typedef struct MatrixCell {
    unsigned row, column;
} MatrixCell;

static inline unsigned matrix_threads(const MatrixForm *form) {
    return form->is_wgmma ? WARP_GROUP_THREADS : WARP_SIZE;
}

static inline Type matrix_register_type(Type element) {
    return element == TYPE_F32 ? TYPE_F32 : TYPE_U32;
}

Type matrix_element_type(const MatrixForm *form, MatrixRole role);
// A thread's fragment is packed into registers of 32 bits, the first element in the lowest.
unsigned matrix_fragment_registers(const MatrixForm *form, MatrixRole role);
// Where an element of a thread's fragment lies. It is the sum of a part for each of the two.
MatrixCell matrix_cell(const MatrixForm *form, MatrixRole role, unsigned thread, unsigned element);
