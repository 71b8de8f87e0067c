// Pointers and addresses. A pointer is a buffer, a rank and an offset. Its address adds a variable
// for where the buffer starts, of which only the alignment is known.
#include <assert.h>

#include "verify/symbolic/executor.h"

// Devices have virtual addresses of 57 bits at most, and far less shared and local memory than 32
// bits could address.
static const Wide GLOBAL_LIMIT = (Wide)1 << 57, WINDOW_LIMIT = (Wide)1 << 30;

// A compiled kernel's shared memory starts after the driver's kilobyte, and its static arrays, of
// 48 KiB at most, come first.
static Wide latest_start(const Spec *spec, const Buffer *buffer) {
    const Wide reserved = 1 << 10, most_static = 48 << 10;
    if (buffer->space != SPACE_SHARED || !buffer->is_internal || !spec->is_compiled)
        return buffer->space == SPACE_GLOBAL ? GLOBAL_LIMIT : WINDOW_LIMIT;
    array_each (other, &spec->buffers)
        if (other->is_static)
            return reserved + most_static;
    return 2 * reserved;
}

// What an address holds of the block in the cluster that a negative rank names.
static Interval cluster_bits(const Buffer *buffer, const Term *rank) {
    if (buffer->space != SPACE_SHARED || rank->range.low >= 0)
        return (Interval){0, 0};
    Wide least = wide_max(-rank->range.high, 0), most = -rank->range.low;
    return most > UINT8_MAX ? (Interval){0, (Wide)UINT8_MAX << CLUSTER_SHIFT}
                            : (Interval){least << CLUSTER_SHIFT, most << CLUSTER_SHIFT};
}

const Term *pointer_base(Executor *ex, BufferId id, const Term *rank) {
    Logic *logic = ex->logic;
    const Buffer *buffer = &ex->spec->buffers.items[id];
    if (buffer->is_null)
        return term_constant(logic, 0);
    ex->out->has_free_inputs = true;
    bool is_fixed = term_is_constant(rank, NULL);
    array_each (base, &ex->out->bases)
        if (base->buffer == id && base->rank == rank && is_fixed)
            return base->address;
    Wide align = wide_max(buffer->align, 1);
    Interval range = {1, wide_max(latest_start(ex->spec, buffer) / align, 1)};
    Interval block = cluster_bits(buffer, rank);
    range = (Interval){range.low + block.low / align, range.high + block.high / align};
    const Term *slot = is_fixed ? term_variable(logic, "base", range)
                                : havoc_new(ex, "an address on another rank", false, range);
    Wide window = buffer->space == SPACE_GLOBAL   ? 0
                  : buffer->space == SPACE_SHARED ? SHARED_WINDOW
                                                  : LOCAL_WINDOW;
    const Term *address = term_plus(logic, term_scale(logic, slot, align), window);
    array_push(ex->arena, &ex->out->bases, {id, rank, address});
    return address;
}

Symbolic pointer_to_buffer(Executor *ex, BufferId buffer) {
    const Term *zero = term_constant(ex->logic, 0);
    return (Symbolic){zero, zero, .buffer = term_constant(ex->logic, buffer),
                      .rank = ex->actor ? ex->actor->indices[INDEX_RANK] : zero};
}

// The start of whichever buffer the term names.
static const Term *base_of(Executor *ex, const Term *buffer, const Term *rank) {
    const Atom *choice = term_atom(buffer);
    if (choice && choice->kind == ATOM_ITE)
        return term_ite(ex->logic, choice->condition, base_of(ex, choice->left, rank),
                        base_of(ex, choice->right, rank));
    if (term_is_constant(buffer, NULL) && buffer->constant >= 0 &&
        buffer->constant < (Wide)ex->spec->buffers.count)
        return pointer_base(ex, (BufferId)buffer->constant, rank);
    return havoc_new(ex, "an address", havocs_include_data(ex, buffer->variables),
                     (Interval){0, GLOBAL_LIMIT});
}

// As an int64_t.
static Symbolic address_of(Executor *ex, Symbolic pointer) {
    return symbolic_move(ex, symbolic_exact(base_of(ex, pointer.buffer, pointer.rank)), pointer, 1);
}

// ---- From an address

// How many bases the term mentions, and one of them.
static size_t count_bases(const Executor *ex, const Term *address, Base *found) {
    size_t count = 0;
    array_each (base, &ex->out->bases)
        if (term_mentions(address, base->address->variables.items[0]->term)) {
            *found = *base;
            count++;
        }
    return count;
}

static Symbolic offset_from(Executor *ex, Base base, Symbolic address) {
    Symbolic pointer = symbolic_move(ex, address, symbolic_exact(base.address), -1);
    pointer.buffer = term_constant(ex->logic, base.buffer);
    pointer.rank = base.rank;
    return pointer;
}

// An access that is proved to lie inside a buffer does so, however the buffer was chosen. Only a
// comparison with null needs more: that the address is not 0.
static Symbolic to_pointer(Executor *ex, const Expr *expr, Symbolic address) {
    Logic *logic = ex->logic;
    const BufferList *targets = expr->targets;
    Symbolic null = pointer_to_buffer(ex, targets->items[targets->count - 1]);
    if (targets->count == 1 || term_is_constant(address.bits, NULL))
        return offset_from(ex, (Base){targets->items[targets->count - 1], null.rank, null.bits},
                           address);
    for (uint32_t i = 0; i < address.bits->count; i++) {
        const Atom *choice = address.bits->summands[i].monomial->factors[0];
        if (choice->kind != ATOM_ITE || count_bases(ex, choice->left, &(Base){0}) +
                                                count_bases(ex, choice->right, &(Base){0}) ==
                                            0)
            continue;
        Symbolic sides[2] = {address, address};
        for (int side = 0; side < 2; side++) {
            const Term *branch = side ? choice->right : choice->left;
            sides[side].bits = term_replace(logic, address.bits, choice->term, branch);
            sides[side].ideal = term_replace(logic, address.ideal, choice->term, branch);
            sides[side] = to_pointer(ex, expr, sides[side]);
        }
        return symbolic_choose(ex, TYPE_POINTER, choice->condition, sides[0], sides[1]);
    }
    bool is_data = havocs_include_data(ex, address.bits->variables);
    Base base = {targets->items[0], null.rank, NULL};
    size_t count = count_bases(ex, address.bits, &base);
    if (!count && targets->count == 2)
        base.address = pointer_base(ex, base.buffer, base.rank);
    if (base.address && count <= 1 &&
        path_proves(ex, range_goal(ex, address.bits, (Interval){1, UINT64_MAX}), EFFORT_NORMAL))
        return offset_from(ex, base, address);
    return symbolic_havoc(ex, TYPE_POINTER,
                          is_data ? "a loaded pointer" : "a pointer made from a number", is_data);
}

// ---- Operations

static Symbolic move_to_rank(Executor *ex, Symbolic pointer, Symbolic rank) {
    const Formula *is_sound = symbolic_is_unwrapped(ex, rank);
    pointer.rank = rank.ideal;
    if (path_proves(ex, is_sound, EFFORT_NORMAL))
        return pointer;
    pointer.rank = symbolic_c_value(ex, rank);
    pointer.ideal = term_ite(ex->logic, is_sound, pointer.ideal,
                             havoc_new(ex, "a wrapped rank", false, ANY_INTEGER));
    return pointer;
}

static const Formula *share_buffer(Logic *logic, Symbolic first, Symbolic second) {
    return formula_and(logic, formula_eq(logic, first.buffer, second.buffer),
                       formula_eq(logic, first.rank, second.rank));
}

static Symbolic distance(Executor *ex, Symbolic to, Symbolic from) {
    if (!path_proves(ex, share_buffer(ex->logic, to, from), EFFORT_LIGHT))
        return symbolic_move(ex, address_of(ex, to), address_of(ex, from), -1);
    to.buffer = to.rank = NULL;
    return symbolic_move(ex, to, from, -1);
}

Symbolic pointer_apply(Executor *ex, const Expr *expr, Symbolic first, Symbolic second) {
    switch (expr->op) {
    case OP_OFFSET: return symbolic_move(ex, first, second, expr->stride);
    case OP_PEER: return move_to_rank(ex, first, second);
    case OP_ADDRESS: return symbolic_convert(ex, address_of(ex, first), TYPE_I64, TYPE_U64);
    case OP_DISTANCE: return distance(ex, first, second);
    default: assert(expr->op == OP_POINTER);
    }
    if (first.cut != TYPE_VOID && type_size(first.cut) < sizeof(uint64_t))
        first.bits = symbolic_c_value(ex, first);
    first.cut = TYPE_VOID;
    return to_pointer(ex, expr, first);
}

// 1 if the first buffer lies above the second, and 0 if below. Either may be so, but it stays so.
static const Term *lies_above(Executor *ex, Symbolic first, Symbolic second) {
    static const char WHAT[] = "which of two buffers lies below the other";
    Logic *logic = ex->logic;
    ex->out->has_free_inputs = true;
    if (first.buffer->count || second.buffer->count || first.rank != second.rank ||
        first.rank->count)
        return havoc_new(ex, WHAT, true, (Interval){0, 1});
    if (first.buffer->constant > second.buffer->constant)
        return term_sub(logic, term_constant(logic, 1), lies_above(ex, second, first));
    const Term *pair =
        term_plus(logic,
                  term_scale(logic,
                             term_plus(logic, term_scale(logic, first.rank, UINT32_MAX),
                                       first.buffer->constant),
                             UINT32_MAX),
                  second.buffer->constant);
    if (!map_get(&ex->buffer_orders, pair->id)) {
        map_put(&ex->buffer_orders, pair->id, havoc_new(ex, WHAT, true, (Interval){0, 1}));
        ex->havocs.items[ex->havocs.count - 1]->is_uniform = true;
    }
    return map_get(&ex->buffer_orders, pair->id);
}

// Pointers into different buffers are unequal.
const Term *pointer_difference(Executor *ex, Op comparison, Symbolic first, Symbolic second) {
    Logic *logic = ex->logic;
    const Formula *is_shared = share_buffer(logic, first, second);
    const Term *within = term_sub(logic, symbolic_c_value(ex, first), symbolic_c_value(ex, second));
    if (comparison == OP_EQUAL || comparison == OP_NOT_EQUAL)
        return term_ite(logic, is_shared, within, term_constant(logic, 1));
    if (path_proves(ex, is_shared, EFFORT_LIGHT))
        return within;
    return term_ite(logic, is_shared, within,
                    term_plus(logic, term_scale(logic, lies_above(ex, first, second), 2), -1));
}
