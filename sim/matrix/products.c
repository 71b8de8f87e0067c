// Works out mma.sync and wgmma. An element of the result is undefined if its accumulator is, or
// anything in its row of a or its column of b.
#include "sim/heap.h"
#include "sim/matrix/matrix.h"

enum { MOST_M = 64, MOST_ELEMENTS = MOST_M * TENSOR_MOST_N, PRODUCTS_PER_STEP = 2 };

// The matrices of one warp or warpgroup.
typedef struct Matrices {
    uint32_t a[MOST_M * TENSOR_MOST_K], b[TENSOR_MOST_K * TENSOR_MOST_N], d[MOST_ELEMENTS];
    bool a_lacks[MOST_M], b_lacks[TENSOR_MOST_N], d_lacks[MOST_ELEMENTS];
} Matrices;

typedef struct Product {
    Engine *engine;
    ResidentTeam *team;
    const Stmt *stmt;
    Matrices *operands;
    Active group;
} Product;

bool matrix_gather(ResidentTeam *team, unsigned threads) {
    SimtGroup *simt = &team->simt;
    const Stmt *stmt = simt->program->code.items[simt->pc].stmt;
    Mask arrived = simt->active.mask, present = simt_waiting(simt, WAIT_ALIGNED, stmt);
    mask_add(&present, &arrived);
    for (uint32_t lane = mask_first(&arrived); lane < MAX_LANES; lane = mask_first(&arrived)) {
        Mask group = mask_of(lane / threads * threads, lane / threads * threads + threads),
             own = arrived;
        mask_keep(&own, &group);
        mask_remove(&arrived, &group);
        if (mask_within(&group, &present))
            simt_absorb(simt, &group);
        else
            simt_block(simt, &own, (Wait){WAIT_ALIGNED, (void *)stmt, lane / threads});
    }
    return simt->is_running = active_measure(&simt->active);
}

static void collect(const Product *product, MatrixRole role, const ExprList *registers,
                    uint32_t *matrix, bool *lacks) {
    LaneFrame *frame = &product->team->simt.frame;
    const MatrixForm *form = &product->stmt->product->form;
    FragmentLayout layout = fragment_layout(form, role);
    memset(lacks, 0,
           (size_t)(role == MATRIX_B ? form->k : form->m) * (role == MATRIX_A ? form->k : form->n));
    size_t used = frame->machine->used;
    for (unsigned at = 0; at < registers->count; at++) {
        frame->machine->used = used;
        fragments_collect(&layout,
                          frame_evaluate(frame, &product->group, registers->items[at], false), at,
                          product->group.first, matrix, lacks);
    }
}

static void collect_factor(const Product *product, MatrixRole role, const ExprList *registers,
                           Factor *factor) {
    const MatrixForm *form = &product->stmt->product->form;
    bool *lacks = product->operands->d_lacks; // not yet in use
    unsigned lines = role == MATRIX_A ? form->m : form->n;
    collect(product, role, registers, factor->elements, lacks);
    memset(factor->is_undefined, 0, lines);
    for (unsigned at = 0; at < lines * form->k; at++)
        if (lacks[at])
            factor->is_undefined[role == MATRIX_A ? at / form->k : at % form->n] = true;
}

// Each of some warps reads these lines, so only what all of them know counts.
static void watch_lines(const Product *product, MatrixRole role, const SharedTile *tile,
                        LaneRange warps, Range lines) {
    Engine *engine = product->engine;
    Time now = engine->now.time;
    AsyncWork work = {product->stmt,
                      product->team->block,
                      async_agent(engine, product->team, product->group.first, CHANNEL_MATRIX),
                      now,
                      now,
                      .needs_fence = true};
    for (uint32_t lane = warps.first; lane < warps.end; lane += WARP_SIZE) {
        Mask warp = mask_of(lane, lane + WARP_SIZE);
        Clock *own = NULL;
        team_clocks_release(&product->team->clocks, &warp, now, &own);
        (lane == warps.first ? clock_join : clock_meet)(&work.clock, own);
        clock_drop(own);
    }
    AsyncAccessor reader;
    async_begin_access(engine, &work, tile->allocation, &reader, false);
    lifetime_check(engine, tile->allocation, &reader.accessor, (LaneRange){0, 1});
    shared_tile_watch(engine, &reader.accessor, role, tile, lines);
    async_end_access(engine, &reader);
    clock_drop(work.clock);
}

// A warp reads only its own rows of a, but all of b.
static void watch_factor(const Product *product, MatrixRole role, const SharedTile *tile) {
    enum { WARP_ROWS = MOST_M * WARP_SIZE / WARP_GROUP_THREADS };
    LaneRange group = {product->group.first, product->group.end};
    if (role == MATRIX_B) {
        watch_lines(product, role, tile, group, (Range){0, product->stmt->product->form.n});
        return;
    }
    for (uint32_t lane = group.first, row = 0; lane < group.end;
         lane += WARP_SIZE, row += WARP_ROWS)
        watch_lines(product, role, tile, (LaneRange){lane, lane + WARP_SIZE},
                    (Range){row, row + WARP_ROWS});
}

static SharedTile load_factor(const Product *product, MatrixRole role, Factor *factor) {
    const MatrixProduct *how = product->stmt->product;
    if (!how->shared[role].descriptor) {
        collect_factor(product, role, role == MATRIX_A ? &how->a : &how->b, factor);
        return (SharedTile){0};
    }
    Engine *engine = product->engine;
    SharedTile tile =
        shared_tile_find(engine, product->team, product->stmt, role, product->group.first);
    if (!tile.allocation) { // As after any access out of bounds, the run goes on with zeros.
        unsigned lines = role == MATRIX_A ? how->form.m : how->form.n;
        memset(factor->elements, 0, sizeof(uint32_t) * lines * how->form.k);
        memset(factor->is_undefined, 0, lines);
        return tile;
    }
    watch_factor(product, role, &tile);
    shared_tile_read(engine, product->stmt, role, &tile, factor);
    return tile;
}

static uint32_t *copy_of(const uint32_t *elements, size_t count) {
    return memcpy(heap_resize(NULL, count * sizeof *elements), elements, count * sizeof *elements);
}

// Returns whether some element of the result is undefined.
static bool multiply(const Product *product) {
    const MatrixProduct *how = product->stmt->product;
    const MatrixForm *form = &how->form;
    Matrices *operands = product->operands;
    Factor a = {operands->a, operands->a_lacks}, b = {operands->b, operands->b_lacks};
    IssuedProduct issued = {product->stmt, .time = product->engine->now.time};
    issued.tiles[MATRIX_A] = load_factor(product, MATRIX_A, &a);
    issued.tiles[MATRIX_B] = load_factor(product, MATRIX_B, &b);
    size_t count = (size_t)form->m * form->n;
    collect(product, MATRIX_C, &how->c, operands->d, operands->d_lacks);

    bool is_kept = form->is_wgmma && matrix_reads_late(product->engine);
    if (is_kept) {
        issued.a = copy_of(a.elements, (size_t)form->m * form->k);
        issued.c = copy_of(operands->d, count);
    }
    tensor_core_multiply(form, form->m, a.elements, b.elements, operands->d);
    issued.d = is_kept ? copy_of(operands->d, count) : NULL;
    if (form->is_wgmma)
        matrix_issue(product->engine, product->team, product->group.first, issued);
    product->engine->machine.steps += count * form->k / PRODUCTS_PER_STEP;

    if (memchr(a.is_undefined, true, form->m) || memchr(b.is_undefined, true, form->n))
        for (size_t at = 0; at < count; at++)
            operands->d_lacks[at] |= a.is_undefined[at / form->n] || b.is_undefined[at % form->n];
    return memchr(operands->d_lacks, true, count);
}

void run_matrix_product(Engine *engine, ResidentTeam *team, const Stmt *stmt) {
    const MatrixProduct *how = stmt->product;
    unsigned threads = matrix_threads(&how->form);
    if (!matrix_gather(team, threads))
        return;
    // No result is assigned until every group has read its operands, which may be the same
    // variables.
    Column *results[TENSOR_MOST_N / 2];
    for (size_t at = 0; at < how->d.count; at++)
        column_open(results[at] = machine_temporary(&engine->machine), &engine->machine.pool);
    Product product = {engine, team, stmt,
                       .operands = (Matrices *)memory_scratch(&engine->memory, sizeof(Matrices))};
    FragmentLayout layout = fragment_layout(&how->form, MATRIX_C);
    const Mask *active = &team->simt.active.mask;
    for (uint32_t lane = mask_first(active); lane < MAX_LANES;
         lane = mask_find(active, lane + threads, true)) {
        product.group = (Active){mask_of(lane, lane + threads), lane, lane + threads};
        bool has_undefined = multiply(&product);
        for (unsigned at = 0; at < how->d.count; at++)
            fragments_deal(&layout, product.operands->d,
                           has_undefined ? product.operands->d_lacks : NULL, at, lane, results[at]);
    }
    for (size_t at = 0; at < how->d.count; at++)
        simt_assign(&team->simt, how->d.items[at], results[at]);
}
