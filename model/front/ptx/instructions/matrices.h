// What the handlers of tensor-core instructions share.
#pragma once

#include "model/front/ptx/instructions/translator.h"

enum { MOST_MATRIX_TYPES = 4 };

typedef struct MatrixQualifiers {
    unsigned m, n, k;                 // 0 where the shape does not give it
    Type types[MOST_MATRIX_TYPES];    // as they are written; tf32 is TYPE_F32
    unsigned type_count, tf32_places; // a bit for each type that is tf32
} MatrixQualifiers;

// Takes .sync, .aligned, the shape and the types.
MatrixQualifiers ptx_take_matrix_qualifiers(Translator *t);
// The form that they name, in which the accumulator's type comes first. Takes .satfinite.
MatrixForm ptx_take_matrix_form(Translator *t, const MatrixQualifiers *given, bool is_wgmma);
// Whether the tensor cores multiply these types into that accumulator.
bool ptx_are_matrix_types(const MatrixForm *form);

// A vector of that many registers, each read as a MatrixProduct holds it. Empty if it is refused.
ExprList ptx_read_fragment(Translator *t, size_t index, Type element, unsigned count);
void ptx_write_fragment(Translator *t, size_t index, const ExprList *values);
// Appends the statement, and its results to `d`.
void ptx_multiply_matrices(Translator *t, MatrixProduct product, ExprList *d);

Handler ptx_mma, ptx_wgmma, ptx_wmma, ptx_move_matrix, ptx_load_matrix, ptx_store_matrix;
