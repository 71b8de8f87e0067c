// The .param space. Its values stay out of memory, so that pointers and sizes keep their identity.
#include <inttypes.h>
#include <stdlib.h>

#include "model/front/ptx/instructions/translator.h"

Parameter *ptx_parameter(Translator *t, const CallFrame *frame, const Symbol *symbol) {
    FrameSlot *slot = ptx_slot(t, frame, symbol);
    if (!slot->parameter) {
        slot->parameter = arena_make(t->builder->arena, Parameter);
        *slot->parameter = (Parameter){.symbol = symbol, .name = "argument"};
    }
    return slot->parameter;
}

static unsigned size_of(const ArgumentPiece *piece) {
    return piece->value->type == TYPE_POINTER ? 8 : type_size(piece->value->type);
}

static int by_offset(const void *first, const void *second) {
    const ArgumentPiece *a = first, *b = second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

void ptx_bind_arguments(Translator *t, const CallFrame *kernel) {
    Arena *arena = t->builder->arena;
    const SymbolList *symbols = &kernel->function->parameters;
    for (size_t at = 0; at < symbols->count; at++) {
        if (symbols->items[at]->space != STATE_PARAM) {
            ptx_refuse(t, "a kernel's parameter in a register");
            continue;
        }
        const KernelArgument *argument = &t->draft->launch->arguments[at];
        Parameter *parameter = ptx_parameter(t, kernel, symbols->items[at]);
        parameter->is_kernel_argument = true;
        parameter->name =
            argument->name ? argument->name : arena_format(arena, "argument %zu", at + 1);
        array_each (piece, &argument->pieces)
            array_push(arena, &parameter->pieces, {piece->offset, ptx_keep(t, piece->value)});
        if (parameter->pieces.count)
            qsort(parameter->pieces.items, parameter->pieces.count, sizeof(ArgumentPiece),
                  by_offset);
    }
}

// The index of the first piece that ends after `offset`.
static size_t first_piece(const Parameter *parameter, uint64_t offset) {
    size_t low = 0, high = parameter->pieces.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const ArgumentPiece *piece = &parameter->pieces.items[middle];
        if (piece->offset + size_of(piece) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Bytes that were not given are uninitialized, or a gap if they lie beside some that were.
static const Expr *read_bytes(Translator *t, const Parameter *parameter, uint64_t offset,
                              unsigned size) {
    Type type = type_integer(8 * size, false);
    size_t index = first_piece(parameter, offset);
    const ArgumentPiece *piece =
        index < parameter->pieces.count ? &parameter->pieces.items[index] : NULL;
    if (!piece || piece->offset >= offset + size)
        return build_leaf(t->builder, OP_UNDEFINED, type, t->span);
    if (piece->offset <= offset && offset + size <= piece->offset + size_of(piece))
        return ptx_slice(t, ptx_bits(t, piece->value), 8 * (unsigned)(offset - piece->offset),
                         type);
    const Expr *halves[2];
    uint64_t missing = 0;
    for (unsigned at = 0; at < 2; at++) {
        const Expr *half = read_bytes(t, parameter, offset + at * size / 2, size / 2);
        bool is_gap = half->op == OP_UNDEFINED;
        halves[at] = is_gap ? ptx_number(t, half->type, 0) : half;
        missing |= (is_gap ? (UINT64_C(1) << 4 * size) - 1 : ptx_gaps_in(t, half).missing)
                   << at * 4 * size;
    }
    const Expr *whole = ptx_pack(t, halves, 2);
    return missing ? ptx_with_gaps(t, whole, missing) : whole;
}

// A search by halves among the places from `first` up to `end`, each of `size` bytes.
static const Expr *read_one_of(Translator *t, const Parameter *parameter, const Expr *offset,
                               unsigned size, uint64_t first, uint64_t end) {
    if (end - first <= 1)
        return read_bytes(t, parameter, first * size, size);
    uint64_t middle = first + (end - first) / 2;
    const Expr *low = read_one_of(t, parameter, offset, size, first, middle);
    const Expr *high = read_one_of(t, parameter, offset, size, middle, end);
    if (low->op == OP_UNDEFINED && high->op == OP_UNDEFINED)
        return low;
    return ptx_select(t, ptx_op_by(t, OP_LESS, offset, middle * size), low, high);
}

// A constant, plus perhaps the address at which a buffer starts.
typedef struct FixedAddress {
    const Expr *start;
    uint64_t offset;
} FixedAddress;

// Adds the value to `sum`. False if it has another form.
static bool add_fixed(Translator *t, const Expr *value, FixedAddress *sum, unsigned *steps) {
    enum { MOST_STEPS = 64 };
    uint64_t bits;
    const Expr *found = ptx_look_through(t, value);
    if (++*steps > MOST_STEPS)
        return false;
    if (ptx_is_constant(t, found, &bits)) {
        sum->offset += bits;
        return true;
    }
    switch (found->op) {
    case OP_VARIABLE: return found != value && add_fixed(t, found, sum, steps);
    case OP_BUFFER: return !sum->start && (sum->start = found);
    case OP_ADDRESS:
    case OP_POINTER: return add_fixed(t, found->operands[0], sum, steps);
    case OP_ADD:
        return add_fixed(t, found->operands[0], sum, steps) &&
               add_fixed(t, found->operands[1], sum, steps);
    case OP_SUBTRACT:
        if (!ptx_is_constant(t, found->operands[1], &bits))
            return false;
        sum->offset -= bits;
        return add_fixed(t, found->operands[0], sum, steps);
    default: return false;
    }
}

static bool is_fixed(Translator *t, const Expr *value, FixedAddress *address) {
    *address = (FixedAddress){0};
    return add_fixed(t, value, address, &(unsigned){0});
}

const Expr *ptx_load_parameter(Translator *t, const Parameter *parameter, const Expr *offset,
                               Type type) {
    enum { MOST_PLACES = 4096 };
    unsigned size = type_size(type);
    uint64_t places = parameter->symbol->size / size;
    FixedAddress known;
    if (is_fixed(t, offset, &known) && !known.start && known.offset / size < places &&
        known.offset % size == 0)
        return ptx_bitcast(t, type, read_bytes(t, parameter, known.offset, size));
    if (places > MOST_PLACES) {
        ptx_refuse(t, arena_format(t->builder->arena,
                                   "a computed index into a parameter of more than %d elements",
                                   MOST_PLACES));
        return ptx_number(t, type, 0);
    }
    offset = ptx_keep(t, offset);
    ptx_require(t, CHECK_BOUNDS, ptx_op_by(t, OP_LESS, offset, places * size),
                arena_format(t->builder->arena, "this reads outside the %" PRIu64 " bytes of %s",
                             parameter->symbol->size, parameter->name));
    ptx_require(t, CHECK_ALIGNMENT,
                ptx_op_by(t, OP_EQUAL, ptx_op_by(t, OP_AND, offset, size - 1), 0),
                arena_format(t->builder->arena, "this read of %s is not aligned to its %u bytes",
                             parameter->name, size));
    return ptx_bitcast(t, type, read_one_of(t, parameter, offset, size, 0, places));
}

// Each place that is stored to gets a variable. A call passes a parameter by sharing them.
void ptx_store_parameter(Translator *t, Parameter *parameter, uint64_t offset, const Expr *value) {
    Pieces *pieces = &parameter->pieces;
    value = ptx_bits(t, value);
    unsigned size = type_size(value->type);
    size_t index = first_piece(parameter, offset);
    bool overlaps = index < pieces->count && pieces->items[index].offset < offset + size;
    if (parameter->is_kernel_argument || offset / size >= parameter->symbol->size / size ||
        (overlaps &&
         (pieces->items[index].offset != offset || size_of(&pieces->items[index]) != size))) {
        ptx_refuse(t, NULL);
        return;
    }
    if (!overlaps) {
        array_push(t->builder->arena, pieces, {0});
        for (size_t at = pieces->count - 1; at > index; at--)
            pieces->items[at] = pieces->items[at - 1];
        pieces->items[index] = (ArgumentPiece){(uint32_t)offset, ptx_variable(t, value->type)};
    }
    parameter->last_stored = value;
    ptx_assign(t, pieces->items[index].value->variable, value, false);
}

Parameter *ptx_parameter_within(Translator *t, const Expr *address) {
    if (address->op == OP_VARIABLE) {
        const Definition *definition = ptx_definition(t, address->variable);
        return definition ? definition->within : NULL;
    }
    bool carries = address->op == OP_ADD || address->op == OP_SUBTRACT || address->op == OP_OR ||
                   address->op == OP_SELECT || address->op == OP_CONVERT;
    Parameter *within = NULL;
    for (unsigned at = 0; carries && at < expr_operand_count(address); at++) {
        Parameter *found = ptx_parameter_within(t, address->operands[at]);
        if (found && within && found != within)
            ptx_refuse(t, "an address that may lie in either of two parameters");
        within = found ? found : within;
    }
    return within;
}

// A kernel's argument never changes, so one copy serves all.
const Expr *ptx_spill_parameter(Translator *t, Parameter *parameter) {
    if (parameter->copy)
        return parameter->copy;
    Symbol *copy = arena_copy(t->builder->arena, parameter->symbol, 1, sizeof *copy);
    copy->space = STATE_LOCAL;
    copy->name = parameter->name;
    const Expr *start = ptx_address_of(t, copy);
    Block *outer =
        build_into(t->builder, parameter->is_kernel_argument ? &t->prologue : t->builder->block);
    array_each (piece, &parameter->pieces) {
        const Expr *address =
            ptx_to_generic(t, STATE_LOCAL, ptx_op_by(t, OP_ADD, start, piece->offset));
        const Expr *value = ptx_bits(t, piece->value);
        build_stmt(t->builder, STMT_STORE, t->span)->access =
            (Access){{.pointer = ptx_pointer_at(t, address)}, value->type, 1, .values = {value}};
    }
    build_into(t->builder, outer);
    parameter->copy = parameter->is_kernel_argument ? start : NULL;
    return start;
}

const Expr *ptx_points_to_argument(Translator *t, const Expr *address, size_t argument,
                                   uint32_t offset) {
    const Expr *copy =
        ptx_parameter(t, t->kernel, t->kernel->function->parameters.items[argument])->copy;
    if (!copy)
        return ptx_number(t, TYPE_BOOL, false);
    const Expr *wanted = ptx_op_by(t, OP_ADD, ptx_to_generic(t, STATE_LOCAL, copy), offset);
    FixedAddress given, own;
    if (is_fixed(t, address, &given) && is_fixed(t, wanted, &own))
        return ptx_number(t, TYPE_BOOL, given.start == own.start && given.offset == own.offset);
    return ptx_op(t, OP_EQUAL, address, wanted);
}
