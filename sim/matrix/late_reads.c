// Under some schedules a wgmma reads shared memory as late as it may, to show what a race does to
// the numbers.
//
// Its result was given out at its issue, since the code may copy those registers before it waits.
// So it is worked out again at the wait, and wherever the old result is still held, it is replaced.
#include <stdlib.h>

#include "sim/matrix/matrix.h"

bool matrix_reads_late(const Engine *engine) {
    return engine->mode.schedule % 2;
}

void matrix_release(IssuedProduct *product) {
    free(product->a);
    free(product->c);
    free(product->d);
}

static void replace_in_registers(Engine *engine, ResidentTeam *team, uint32_t lane,
                                 const IssuedProduct *product, const uint32_t *result) {
    const MatrixProduct *how = product->stmt->product;
    Column *old = machine_temporary(&engine->machine), *fresh = machine_temporary(&engine->machine);
    column_open(old, &engine->machine.pool);
    column_open(fresh, &engine->machine.pool);
    FragmentLayout layout = fragment_layout(&how->form, MATRIX_C);
    for (unsigned at = 0; at < how->d.count; at++) {
        fragments_deal(&layout, product->d, NULL, at, lane, old);
        fragments_deal(&layout, result, NULL, at, lane, fresh);
        size_t bytes = WARP_GROUP_THREADS * sizeof *old->lanes->bits;
        // All zeroes is too likely to be held by chance.
        if (memcmp(old->lanes->bits + lane, old->lanes->bits + lane + 1,
                   bytes - sizeof *old->lanes->bits) == 0)
            continue;
        for (size_t slot = 0; slot < team->simt.program->slot_count; slot++) {
            Column *held = &team->simt.frame.variables[slot];
            if (held->is_varying &&
                memcmp(held->lanes->bits + lane, old->lanes->bits + lane, bytes) == 0)
                memcpy(held->lanes->bits + lane, fresh->lanes->bits + lane, bytes);
        }
    }
}

void matrix_read_late(Engine *engine, ResidentTeam *team, uint32_t lane, IssuedProduct *products,
                      size_t count) {
    const MatrixForm *form = &products->stmt->product->form;
    size_t bytes = sizeof(uint32_t) * form->m * form->n;
    uint32_t b[TENSOR_MOST_K * TENSOR_MOST_N], *result = products->c;
    bool lacks[TENSOR_MOST_N];
    if (!products->tiles[MATRIX_B].allocation)
        return;
    if (products->tiles[MATRIX_A].allocation)
        shared_tile_read(engine, products->stmt, MATRIX_A, &products->tiles[MATRIX_A],
                         &(Factor){products->a, lacks});
    shared_tile_read(engine, products->stmt, MATRIX_B, &products->tiles[MATRIX_B],
                     &(Factor){b, lacks});
    tensor_core_multiply(form, form->m, products->a, b, result);
    if (memcmp(result, products->d, bytes) == 0)
        return;
    for (IssuedProduct *later = products + 1; later < products + count; later++)
        if (later->stmt->product->form.n == form->n && memcmp(later->c, products->d, bytes) == 0)
            memcpy(later->c, result, bytes);
    replace_in_registers(engine, team, lane, products, result);
}
