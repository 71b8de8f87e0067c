// Shows that a block has filled a tile before it reads that, by laying the pieces of the writes
// over those of the read.
#include <string.h>

#include "verify/order/data/data.h"
#include "verify/order/layouts.h"
#include "verify/solve/logic/interval.h"

enum { MOST_PLACES = 32, MOST_ITERATIONS = 16, MOST_TILE_BYTES = 1 << 18 };

typedef struct Tile {
    const DataAccess *read;
    const Instance *reader;
    const Formula *premise;
    const Term *start; // the common part of the read's offset, given the premise
    Interval span;     // from there
    bool *is_missing;  // by the byte of the span
} Tile;

static size_t tile_bytes(const Tile *tile) {
    return (size_t)(tile->span.high - tile->span.low + 1);
}

static bool is_filled(const Tile *tile) {
    return !memchr(tile->is_missing, true, tile_bytes(tile));
}

// Returns whether the layout, at that distance, has a byte that is missing.
static bool lay_over(Tile *tile, const Layout *layout, Wide distance, bool fills) {
    bool has_any = false;
    array_each (piece, &layout->pieces) {
        Wide first = piece->start + distance - tile->span.low;
        Wide end = wide_min(first + layout->size, (Wide)tile_bytes(tile));
        first = wide_max(first, 0);
        if (first >= end)
            continue;
        has_any |= memchr(tile->is_missing + first, true, (size_t)(end - first)) != NULL;
        if (fills)
            memset(tile->is_missing + first, false, (size_t)(end - first));
    }
    return has_any;
}

// All threads must agree on where the write's pieces lie, and on whether they make it.
static void fill_from(Proof *proof, Tile *tile, const DataAccess *write, const Term **iterations) {
    const Layout *layout = layout_of(proof, write);
    const Step *step = write->step;
    const Instance *b = instance_at(
        proof, step, thread_beside(proof, step->actor, tile->reader->thread, SIDE_SECOND),
        iterations);
    const Instance *other = instance_at(
        proof, step, thread_beside(proof, step->actor, tile->reader->thread, SIDE_THIRD),
        iterations);
    const Term *start = instance_term(b, layout->common);
    const Formula *is_made = instance_formula(b, layout->is_complete), *refuted;
    Wide distance;
    if (!term_is_constant(term_sub(proof->logic, start, tile->start), &distance) ||
        is_made != instance_formula(other, layout->is_complete) ||
        start != instance_term(other, layout->common) || !lay_over(tile, layout, distance, false))
        return;
    for (const Nest *nest = step->nest; nest; nest = nest->outer)
        is_made =
            ALL(proof, is_made,
                formula_within(proof->logic, iterations[nest->depth - 1], nest->iteration->range));
    Conflict conflict = {write, b, tile->read, tile->reader};
    if (proof_shows(proof, tile->premise, is_made) &&
        conflicts_prove_order(proof, ALL(proof, tile->premise, b->runs), &conflict, 1, &refuted))
        lay_over(tile, layout, distance, true);
}

// The outer loops are in the reader's iterations, and the next is in one of its first few.
static void fill_from_iterations(Proof *proof, Tile *tile, const DataAccess *write, unsigned kept) {
    unsigned depth = nest_depth(write->step->nest);
    const Term **iterations = arena_array(proof->arena, const Term *, depth);
    Wide last = kept < depth ? step_nest(write->step, kept + 1)->iteration->range.high : 0;
    for (Wide turn = 0; turn <= wide_min(last, MOST_ITERATIONS - 1) && !is_filled(tile); turn++) {
        for (unsigned i = 0; i < depth; i++)
            iterations[i] =
                i < kept ? tile->reader->iterations[i] : proof_number(proof, i == kept ? turn : 0);
        fill_from(proof, tile, write, iterations);
    }
}

static bool fill(Proof *proof, Tile *tile) {
    const Step *step = tile->read->step;
    for (unsigned kept = nest_depth(step->nest) + 1; kept-- > 0;)
        array_each (item, &proof->bundles) {
            const DataAccess *write = *item;
            if (write->operand->buffer == tile->read->operand->buffer &&
                write->operand->shape->kind == ACCESS_WRITE && write->step->actor == step->actor &&
                step_shared_depth(step, write->step) >= kept && step_is_exact(write->step) &&
                !is_filled(tile) && layout_of(proof, write)->is_complete)
                fill_from_iterations(proof, tile, write, kept);
        }
    return is_filled(tile);
}

// Each stage of a ring is a case of its own, since each is first written in another iteration.
static bool fill_each_place(Proof *proof, const Tile *tile) {
    Logic *logic = proof->logic;
    const Buffer *buffer = proof_buffer(proof, tile->read->operand->buffer);
    const Term *varying = term_plus(logic, tile->start, -tile->start->constant);
    Wide unit = term_content(varying), constant = tile->start->constant;
    Wide bytes = proof_host_value(proof, buffer->count)->range.high * type_size(buffer->type);
    if (!unit)
        return false;
    const Term *steps = term_div(logic, varying, proof_number(proof, unit));
    Interval places = interval_intersect(
        steps->range, (Interval){-wide_floor_div(constant + tile->span.high, unit),
                                 wide_floor_div(bytes - 1 - constant - tile->span.low, unit)});
    if (places.high - places.low >= MOST_PLACES)
        return false;
    for (Wide place = places.low; place <= places.high; place++) {
        Tile part = *tile;
        part.premise =
            ALL(proof, tile->premise, formula_eq(logic, steps, proof_number(proof, place)));
        part.start = proof_number(proof, unit * place + constant);
        part.is_missing =
            arena_copy(proof->arena, tile->is_missing, tile_bytes(tile), sizeof(bool));
        if (!proof_shows(proof, part.premise, proof_bool(proof, false)) && !fill(proof, &part))
            return false;
    }
    return true;
}

bool tile_is_written(Proof *proof, const DataAccess *read) {
    if (proof_buffer(proof, read->operand->buffer)->space != SPACE_SHARED ||
        buffer_spans_blocks(proof, read->operand->buffer))
        return false;
    const Layout *layout = layout_of(proof, read);
    if (!layout->common || !layout->pieces.count)
        return layout->common;
    const Instance *a = instance_any(proof, read->step, SIDE_FIRST);
    Tile tile = {
        read, a,
        ALL(proof, instance_premise(proof, a), access_range(proof, read, a, SIDE_FIRST).condition),
        instance_term(a, layout->common), .span = layout_span(layout)};
    if (tile.span.high - tile.span.low >= MOST_TILE_BYTES)
        return false;
    tile.is_missing = arena_array(proof->arena, bool, tile_bytes(&tile));
    array_each (piece, &layout->pieces)
        memset(tile.is_missing + (piece->start - tile.span.low), true, (size_t)layout->size);
    return fill(proof, &tile) || fill_each_place(proof, &tile);
}
