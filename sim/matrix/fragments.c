// Moves a matrix between the registers of the threads that hold it and one array.
#include "sim/matrix/matrix.h"

static unsigned place_of(const MatrixForm *form, MatrixRole role, unsigned thread,
                         unsigned element) {
    MatrixCell cell = matrix_cell(form, role, thread, element);
    return cell.row * (role == MATRIX_A ? form->k : form->n) + cell.column;
}

// How far a thread's elements lie from those of thread 0.
typedef struct ThreadSteps {
    unsigned in_line, line, warp;
} ThreadSteps;

static ThreadSteps thread_steps(const MatrixForm *form, MatrixRole role) {
    return (ThreadSteps){place_of(form, role, 1, 0), place_of(form, role, 4, 0),
                         place_of(form, role, WARP_SIZE, 0)};
}

static unsigned thread_offset(ThreadSteps steps, unsigned thread) {
    return thread % 4 * steps.in_line + thread % WARP_SIZE / 4 * steps.line +
           thread / WARP_SIZE * steps.warp;
}

void fragments_collect(const MatrixForm *form, MatrixRole role, const Column *column,
                       unsigned index, uint32_t lane, uint32_t *matrix, bool *undefined) {
    unsigned bits = 8 * type_size(matrix_element_type(form, role)), count = 32 / bits;
    ThreadSteps steps = thread_steps(form, role);
    for (unsigned part = 0; part < count; part++) {
        unsigned first = place_of(form, role, 0, index * count + part);
        for (unsigned thread = 0, threads = matrix_threads(form); thread < threads; thread++) {
            unsigned place = first + thread_offset(steps, thread);
            matrix[place] = (uint32_t)(column_bits(column, lane + thread) >> part * bits) &
                            UINT32_MAX >> (32 - bits);
            undefined[place] = column_is_undefined(column, lane + thread);
        }
    }
}

void fragments_deal(const MatrixForm *form, const uint32_t *matrix, const bool *undefined,
                    unsigned index, uint32_t lane, Column *column) {
    unsigned bits = 8 * type_size(form->accumulator), count = 32 / bits;
    ThreadSteps steps = thread_steps(form, MATRIX_C);
    Mask lacking = {0};
    for (unsigned part = 0; part < count; part++) {
        unsigned first = place_of(form, MATRIX_C, 0, index * count + part);
        for (unsigned thread = 0, threads = matrix_threads(form); thread < threads; thread++) {
            unsigned place = first + thread_offset(steps, thread);
            uint64_t *held = &column->lanes->bits[lane + thread];
            *held = (part ? *held : 0) | (uint64_t)matrix[place] << part * bits;
            if (undefined && undefined[place])
                mask_put(&lacking, lane + thread, true);
        }
    }
    if (undefined)
        column_mark_undefined(column, &lacking);
}
