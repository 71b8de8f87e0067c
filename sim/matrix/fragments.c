// Moves a matrix between the registers of the threads that hold it and one array.
#include "sim/matrix/matrix.h"

static unsigned place_of(const MatrixForm *form, MatrixRole role, unsigned thread,
                         unsigned element) {
    MatrixCell cell = matrix_cell(form, role, thread, element);
    return cell.row * (role == MATRIX_A ? form->k : form->n) + cell.column;
}

FragmentLayout fragment_layout(const MatrixForm *form, MatrixRole role) {
    FragmentLayout layout = {form, role, .threads = matrix_threads(form)};
    unsigned in_line = place_of(form, role, 1, 0), line = place_of(form, role, 4, 0),
             warp = place_of(form, role, WARP_SIZE, 0);
    for (unsigned thread = 0; thread < layout.threads; thread++)
        layout.offsets[thread] =
            thread % 4 * in_line + thread % WARP_SIZE / 4 * line + thread / WARP_SIZE * warp;
    return layout;
}

void fragments_collect(const FragmentLayout *layout, const Column *column, unsigned index,
                       uint32_t lane, uint32_t *restrict matrix, bool *undefined) {
    unsigned bits = 8 * type_size(matrix_element_type(layout->form, layout->role));
    for (unsigned part = 0, count = 32 / bits; part < count; part++) {
        size_t first = place_of(layout->form, layout->role, 0, index * count + part);
        for (unsigned thread = 0; thread < layout->threads; thread++)
            matrix[first + layout->offsets[thread]] =
                (uint32_t)(column_bits(column, lane + thread) >> part * bits) &
                UINT32_MAX >> (32 - bits);
        for (unsigned thread = 0; column->has_undefined && thread < layout->threads; thread++)
            undefined[first + layout->offsets[thread]] = column_is_undefined(column, lane + thread);
    }
}

void fragments_deal(const FragmentLayout *layout, const uint32_t *matrix, const bool *undefined,
                    unsigned index, uint32_t lane, Column *column) {
    unsigned bits = 8 * type_size(layout->form->accumulator);
    uint64_t *held = &column->lanes->bits[lane];
    Mask lacking = {0};
    memset(held, 0, layout->threads * sizeof *held);
    for (unsigned part = 0, count = 32 / bits; part < count; part++) {
        size_t first = place_of(layout->form, MATRIX_C, 0, index * count + part);
        for (unsigned thread = 0; thread < layout->threads; thread++)
            held[thread] |= (uint64_t)matrix[first + layout->offsets[thread]] << part * bits;
        for (unsigned thread = 0; undefined && thread < layout->threads; thread++)
            if (undefined[first + layout->offsets[thread]])
                mask_put(&lacking, lane + thread, true);
    }
    if (undefined)
        column_mark_undefined(column, &lacking);
}
