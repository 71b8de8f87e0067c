// Loads, stores and atomics.
#include <string.h>

#include "model/front/ptx/instructions/translator.h"

typedef struct Semantics {
    StateSpace space;
    MemoryOrder order;
    ThreadScope scope;
    unsigned width; // in elements
    bool has_policy;
} Semantics;

StateSpace ptx_take_space(Translator *t) {
    for (unsigned at = 0; at < t->at->qualifier_count; at++) {
        StateSpace space = ptx_state_space(t->at->qualifiers[at]);
        if (space && space != STATE_REGISTER && ptx_take(t, t->at->qualifiers[at]))
            return space;
    }
    return STATE_GENERIC;
}

// These change how fast an access is, and nothing else.
void ptx_take_cache_hints(Translator *t) {
    PTX_TAKE_ONE(t, ".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt");
    for (unsigned at = 0; at < t->at->qualifier_count; at++)
        if (strncmp(t->at->qualifiers[at], ".L1", 3) == 0 ||
            strncmp(t->at->qualifiers[at], ".L2", 3) == 0)
            ptx_take(t, t->at->qualifiers[at]);
}

static Semantics take_semantics(Translator *t, MemoryOrder usual) {
    static const ThreadScope SCOPES[] = {SCOPE_BLOCK, SCOPE_CLUSTER, SCOPE_DEVICE, SCOPE_SYSTEM};
    int order = PTX_TAKE_ONE(t, ".weak", ".relaxed", ".acquire", ".release", ".acq_rel");
    int scope = PTX_TAKE_ONE(t, ".cta", ".cluster", ".gpu", ".sys");
    int vector = PTX_TAKE_ONE(t, ".v2", ".v4", ".v8");
    Semantics how = {ptx_take_space(t), order < 0 ? usual : (MemoryOrder)order,
                     scope < 0 ? SCOPE_DEVICE : SCOPES[scope], vector < 0 ? 1 : 2U << vector,
                     ptx_take(t, ".L2::cache_hint")};
    if (ptx_take(t, ".volatile") || ptx_take(t, ".mmio")) {
        how.order = MEMORY_RELAXED;
        how.scope = SCOPE_SYSTEM;
    }
    how.scope = how.order == MEMORY_WEAK ? SCOPE_THREAD : how.scope;
    ptx_take_cache_hints(t);
    return how;
}

static const Operand *address_operand(Translator *t, size_t index) {
    if (ptx_operand(t, index)->kind != OPERAND_ADDRESS)
        ptx_refuse(t, NULL);
    return ptx_items(t, ptx_operand(t, index), OPERAND_ADDRESS, 1);
}

static const Symbol *variable_in(const Operand *operand) {
    bool is_variable = operand->kind == OPERAND_SYMBOL && operand->symbol->kind == SYMBOL_VARIABLE;
    return is_variable ? operand->symbol : NULL;
}

// An address in 32 or 64 bits, as its register has it.
static const Expr *read_address(Translator *t, const Operand *operand) {
    bool is_narrow = operand->kind == OPERAND_SYMBOL && operand->symbol->kind == SYMBOL_REGISTER &&
                     operand->symbol->type->bits == 32;
    return ptx_read(t, operand, is_narrow ? TYPE_U32 : TYPE_U64);
}

// A variable that is named stands for its address in whichever space is asked for.
const Expr *ptx_generic_address(Translator *t, const Operand *operand, StateSpace space) {
    const Symbol *variable = variable_in(operand);
    if (variable && space && space != variable->space)
        ptx_refuse(t, NULL);
    space = variable ? variable->space : space;
    const Expr *address = read_address(t, operand);
    if (space != STATE_PARAM)
        return ptx_to_generic(t, space, address);
    Parameter *within =
        variable ? ptx_parameter(t, t->frame, variable) : ptx_parameter_within(t, address);
    if (within && within->is_kernel_argument)
        address = ptx_op(t, OP_ADD, ptx_spill_parameter(t, within), ptx_cast(t, TYPE_U64, address));
    return ptx_to_generic(t, STATE_LOCAL, address);
}

// Plain .shared is .shared::cta.
static const Expr *accessed_address(Translator *t, const Operand *operand, StateSpace space) {
    const Expr *address = ptx_generic_address(t, operand, space);
    if (space == STATE_SHARED && !instruction_has(t->at, ".shared::cluster"))
        ptx_require_own_block(t, address);
    return address;
}

const Expr *ptx_pointer_operand(Translator *t, size_t index, StateSpace space) {
    return ptx_pointer_at(t, accessed_address(t, address_operand(t, index), space));
}

const Expr *ptx_access_address(Translator *t, size_t index) {
    return accessed_address(t, address_operand(t, index), ptx_take_space(t));
}

// The type that an access moves: packed types and floats of 16 bits go as their bits.
static Type moved_type(const DataType *type) {
    return type->element == TYPE_F32 || type->element == TYPE_F64
               ? type->count == 1 ? type->element : TYPE_U64
               : type_integer(type->bits, false);
}

static Semantics take_access(Translator *t) {
    Semantics how = take_semantics(t, MEMORY_WEAK);
    if (how.width > MAX_VECTOR_WIDTH || t->at->operands.count != 2U + how.has_policy)
        ptx_refuse(t, NULL);
    how.width = how.width > MAX_VECTOR_WIDTH ? 1 : how.width;
    return how;
}

static Stmt *add_access(Translator *t, StmtKind kind, StateSpace space) {
    Stmt *stmt = build_stmt(t->builder, kind, t->span);
    if (space != STATE_GENERIC && space != STATE_PARAM)
        array_push(t->builder->arena, &t->draft->spaced_accesses, {stmt, space});
    return stmt;
}

static bool is_unused(const Translator *t, const Operand *result) {
    array_each (other, &t->frame->function->instructions)
        array_each (operand, &other->operands)
            if (result->kind == OPERAND_SYMBOL && other != t->at &&
                ptx_mentions(operand, result->symbol))
                return false;
    return true;
}

// A compiler loads three floats of an aligned variable as four, since the padding after it cannot
// fault. Returns how many elements of such a load lie inside, and the whole width for any other.
static unsigned width_without_padding(Translator *t, const Operand *from, const Operand *results,
                                      unsigned width, unsigned size) {
    const Symbol *variable = variable_in(from);
    uint64_t bytes = (uint64_t)width * size;
    if (!variable || variable->align % bytes || from->bits % bytes ||
        from->bits >= variable->size || variable->size - from->bits >= bytes)
        return width;
    unsigned inside = (unsigned)(variable->size - from->bits) / size;
    for (unsigned at = inside; at < width; at++)
        if (!is_unused(t, &results[at]))
            return width;
    return inside ? inside : width;
}

void ptx_load(Translator *t) {
    Semantics how = take_access(t);
    bool is_non_coherent = how.space == STATE_GLOBAL && ptx_take(t, ".nc");
    Type type = moved_type(t->types[0]);
    Type extended = type_is_signed(t->types[0]->element) ? t->types[0]->element : type;
    const Operand *results = ptx_items(t, ptx_operand(t, 0), OPERAND_VECTOR, how.width);
    const Operand *from = address_operand(t, 1);
    const Symbol *variable = variable_in(from);
    const Parameter *parameter = NULL;
    const Expr *offset = ptx_number(t, TYPE_U64, from->bits);
    if (variable && variable->space == STATE_PARAM) {
        parameter = ptx_parameter(t, t->frame, variable);
    } else if (how.space == STATE_PARAM && !variable) {
        offset = ptx_cast(t, TYPE_U64, read_address(t, from));
        parameter = ptx_parameter_within(t, offset);
    }
    for (unsigned at = 0; parameter && at < how.width; at++) {
        const Expr *place = ptx_op_by(t, OP_ADD, offset, (uint64_t)at * type_size(type));
        ptx_write(t, &results[at], ptx_load_parameter(t, parameter, place, extended));
    }
    if (parameter)
        return;
    const Expr *address = accessed_address(t, from, how.space);
    unsigned width = width_without_padding(t, from, results, how.width, type_size(type));
    unsigned step = width == how.width ? width : 1;
    for (unsigned first = 0; first < width; first += step) {
        const Expr *place = ptx_op_by(t, OP_ADD, address, (uint64_t)first * type_size(type));
        Access access = {{.pointer = ptx_pointer_at(t, place)},
                         type,
                         step,
                         .order = how.order,
                         .scope = how.scope,
                         .is_non_coherent = is_non_coherent};
        for (unsigned at = 0; at < step; at++) {
            access.results[at] = ptx_temporary(t, type);
            ptx_write(t, &results[first + at],
                      ptx_cast(t, extended, build_read(t->builder, access.results[at], t->span)));
        }
        add_access(t, STMT_LOAD, how.space)->access = access;
    }
}

void ptx_store(Translator *t) {
    if (ptx_take(t, ".async")) {
        Semantics how = take_semantics(t, MEMORY_WEAK);
        ptx_send_to_block(t, how.space, how.width, -1);
        return;
    }
    Semantics how = take_access(t);
    Type type = moved_type(t->types[0]);
    const Operand *to = address_operand(t, 0);
    const Operand *values = ptx_items(t, ptx_operand(t, 1), OPERAND_VECTOR, how.width);
    const Symbol *variable = variable_in(to);
    Access access = {.type = type, .width = how.width, .order = how.order, .scope = how.scope};
    for (unsigned at = 0; at < how.width; at++)
        access.values[at] = ptx_read(t, &values[at], type);
    if (variable && variable->space == STATE_PARAM) {
        for (unsigned at = 0; at < how.width; at++)
            ptx_store_parameter(t, ptx_parameter(t, t->frame, variable),
                                to->bits + (uint64_t)at * type_size(type), access.values[at]);
        return;
    }
    if (how.space == STATE_PARAM || how.space == STATE_CONST)
        ptx_refuse(t, NULL);
    access.address.pointer = ptx_pointer_at(t, accessed_address(t, to, how.space));
    add_access(t, STMT_STORE, how.space)->access = access;
}

// Each element of a packed or vector atomic is atomic by itself, but all must be aligned as one.
void ptx_atomic(Translator *t) {
    int kind = PTX_TAKE_ONE(t, ".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec",
                            ".exch", ".cas"); // in the order of AtomicKind
    Semantics how = take_semantics(t, MEMORY_RELAXED);
    if (!t->row->variant && kind >= 0 && kind < ATOMIC_EXCHANGE && ptx_take(t, ".async")) {
        ptx_send_to_block(t, how.space, how.width, kind);
        return;
    }
    const DataType *type = t->types[0];
    bool returns = t->row->variant, compares = kind == ATOMIC_COMPARE_EXCHANGE;
    bool is_arithmetic = kind == ATOMIC_ADD || kind == ATOMIC_MIN || kind == ATOMIC_MAX;
    ptx_take(t, ".noftz");
    if (kind < 0 || how.order == MEMORY_WEAK || (type_is_float(type->element) && !is_arithmetic) ||
        t->at->operands.count != 2U + returns + compares + how.has_policy ||
        (how.space != STATE_GENERIC && how.space != STATE_GLOBAL && how.space != STATE_SHARED)) {
        ptx_refuse(t, NULL);
        return;
    }
    const Operand *values =
        ptx_items(t, ptx_operand(t, 1U + returns + compares), OPERAND_VECTOR, how.width);
    const Operand *results =
        returns ? ptx_items(t, ptx_operand(t, 0), OPERAND_VECTOR, how.width) : NULL;
    const Expr *address = accessed_address(t, address_operand(t, returns), how.space);
    unsigned size = type_size(type->element), whole = size * type->count * how.width;
    if (whole > size)
        ptx_require(
            t, CHECK_ALIGNMENT, ptx_op_by(t, OP_EQUAL, ptx_op_by(t, OP_AND, address, whole - 1), 0),
            arena_format(t->builder->arena, "this atomic is not aligned to its %u bytes", whole));
    for (unsigned item = 0; item < how.width; item++) {
        const Expr *value = ptx_read(t, &values[item], type_integer(type->bits, false)), *old[2];
        for (unsigned at = 0; at < type->count; at++) {
            uint64_t offset = (uint64_t)(item * type->count + at) * size;
            Atomic atomic = {
                .address.pointer = ptx_pointer_at(t, ptx_op_by(t, OP_ADD, address, offset)),
                .value = ptx_slice(t, value, 8 * size * at, type->element),
                .result = ptx_temporary(t, type->element),
                .kind = (AtomicKind)kind,
                .expected = compares ? ptx_source(t, 1U + returns, type->element) : NULL,
                .order = how.order,
                .scope = how.scope};
            add_access(t, STMT_ATOMIC, how.space)->atomic = atomic;
            old[at] = build_read(t->builder, atomic.result, t->span);
        }
        if (results)
            ptx_write(t, &results[item], ptx_pack(t, old, type->count));
    }
}

// The operand passes through a pointer, which tells later steps that it is an address.
void ptx_convert_address(Translator *t) {
    bool is_to_space = ptx_take(t, ".to");
    StateSpace space = ptx_take_space(t);
    if (!space || (is_to_space && space == STATE_PARAM))
        ptx_refuse(t, NULL);
    const Expr *generic =
        ptx_generic_address(t, ptx_operand(t, 1), is_to_space ? STATE_GENERIC : space);
    generic = ptx_bits(t, ptx_pointer_at(t, generic));
    ptx_result(t, ptx_cast(t, t->types[0]->element,
                           is_to_space ? ptx_from_generic(t, space, generic) : generic));
}

void ptx_test_space(Translator *t) {
    StateSpace space = ptx_take_space(t);
    const Expr *window = ptx_keep(t, ptx_op_by(t, OP_SHIFT_RIGHT, ptx_source(t, 1, TYPE_U64), 32));
    const Expr *is_shared = ptx_op_by(t, OP_EQUAL, window, SHARED_WINDOW >> 32);
    const Expr *is_local = ptx_op_by(t, OP_EQUAL, window, LOCAL_WINDOW >> 32);
    if (space == STATE_SHARED && !instruction_has(t->at, ".shared::cluster"))
        is_shared = ptx_select(t, ptx_is_in_own_block(t, ptx_source(t, 1, TYPE_U64)), is_shared,
                               ptx_number(t, TYPE_BOOL, false));
    if (space == STATE_GLOBAL)
        ptx_result(t, ptx_op(t, OP_NOT, ptx_op(t, OP_EITHER, is_shared, is_local), NULL));
    else if (space == STATE_SHARED || space == STATE_LOCAL)
        ptx_result(t, space == STATE_SHARED ? is_shared : is_local);
    else
        ptx_refuse(t, NULL);
}

// A prefetch never faults, and a cache policy is only ever handed to an access.
void ptx_cache_hint(Translator *t) {
    ptx_take_space(t);
    ptx_take_cache_hints(t);
    PTX_TAKE_ONE(t, ".fractional", ".range", ".cvt", ".tensormap");
    if (t->row->variant)
        ptx_result(t, ptx_number(t, TYPE_U64, 0));
}
