// Reads and writes operands. A register is a variable of the unsigned type of its width.
#include "model/front/ptx/instructions/translator.h"
#include "model/numerics/number.h"

static const Operand NO_OPERAND;

const Operand *ptx_operand(const Translator *t, size_t index) {
    return index < t->at->operands.count ? &t->at->operands.items[index] : &NO_OPERAND;
}

FrameSlot *ptx_slot(Translator *t, const CallFrame *frame, const Symbol *symbol) {
    return &t->slots[frame->first_slot + symbol->slot];
}

static bool is_register(const Operand *operand) {
    return operand->kind == OPERAND_SYMBOL && operand->symbol->kind == SYMBOL_REGISTER &&
           !operand->symbol->is_array;
}

bool ptx_is_never_written(const Operand *operand) {
    return is_register(operand) && !operand->symbol->write_count;
}

static const Expr *register_of(Translator *t, const Symbol *symbol) {
    FrameSlot *slot = ptx_slot(t, t->frame, symbol);
    if (!slot->read)
        slot->read = ptx_variable(t, symbol->type->element == TYPE_BOOL
                                         ? TYPE_BOOL
                                         : type_integer(symbol->type->bits, false));
    return slot->read;
}

// A copy of a leaf, perhaps seen as another type, costs no more to repeat than to read.
static bool is_alias(const Expr *value) {
    for (; expr_operand_count(value) == 1; value = value->operands[0])
        if ((value->op != OP_BITCAST && value->op != OP_CONVERT && value->op != OP_ADDRESS) ||
            (value->op == OP_CONVERT &&
             type_size(value->type) != type_size(value->operands[0]->type)) ||
            value->size > 3)
            return false;
    return !expr_operand_count(value);
}

static const Expr *misfit(Translator *t, const Operand *operand, Type type) {
    bool is_unsupported = operand->kind == OPERAND_SYMBOL && operand->symbol->why;
    ptx_refuse(t, is_unsupported ? operand->symbol->why : NULL);
    return ptx_number(t, type, 0);
}

static const Expr *read_symbol(Translator *t, const Operand *operand) {
    const Symbol *symbol = operand->symbol;
    if (symbol->kind == SYMBOL_SPECIAL)
        return ptx_special_register(t, symbol->name);
    if (symbol->kind == SYMBOL_VARIABLE)
        return ptx_address_of(t, symbol);
    if (symbol->kind == SYMBOL_FUNCTION)
        return ptx_number(t, TYPE_U64, ptx_function_address(symbol));
    if (!is_register(operand))
        return NULL;
    const Expr *read = register_of(t, symbol), *value = ptx_look_through(t, read);
    // A constant would forget what it is an offset into, or which of its bytes were not given.
    const Definition *definition = ptx_definition(t, read->variable);
    return is_alias(value) && !definition->within && !definition->gaps.missing ? value : read;
}

static const Expr *read_float(Translator *t, const Operand *operand, Type type) {
    Type given = operand->kind == OPERAND_FLOAT ? TYPE_F32 : TYPE_F64;
    if (type_size(type) == type_size(given))
        return ptx_bitcast(t, type, ptx_number(t, given, operand->bits));
    if (type == TYPE_U32) // .b32
        return ptx_number(t, type, number_convert(given, TYPE_F32, operand->bits));
    if (!type_is_float(type))
        return misfit(t, operand, type);
    return ptx_number(t, type, number_convert(given, type, operand->bits));
}

static const Expr *displaced(Translator *t, const Expr *base, uint64_t offset) {
    base = ptx_promoted(t, base);
    return (int64_t)offset < 0 ? ptx_op_by(t, OP_SUBTRACT, base, -offset)
                               : ptx_op_by(t, OP_ADD, base, offset);
}

const Expr *ptx_read(Translator *t, const Operand *operand, Type type) {
    if (operand->kind == OPERAND_INTEGER)
        return type_is_float(type) && operand->bits ? misfit(t, operand, type)
                                                    : ptx_number(t, type, operand->bits);
    if (operand->kind == OPERAND_FLOAT || operand->kind == OPERAND_DOUBLE)
        return read_float(t, operand, type);
    if (operand->kind == OPERAND_VECTOR && operand->count == 1)
        return ptx_read(t, operand->items, type);
    const Expr *value = operand->kind == OPERAND_SYMBOL ? read_symbol(t, operand) : NULL;
    if (!value || (value->type == TYPE_BOOL) != (type == TYPE_BOOL) ||
        type_size(value->type) < type_size(type) ||
        (type == TYPE_BOOL ? operand->bits != 0 : operand->is_negated))
        return misfit(t, operand, type);
    if (type == TYPE_BOOL)
        return operand->is_negated ? ptx_op(t, OP_NOT, value, NULL) : value;
    if (operand->bits)
        value = displaced(t, value, operand->bits);
    if (type_size(value->type) == type_size(type))
        return ptx_bitcast(t, type, value);
    // To keep a byte, or a float's bits, is to pick a field. Any other cut may lose a number.
    if (type_is_float(type) || type_size(type) == 1)
        return ptx_slice(t, value, 0, type);
    const Expr *part = ptx_packed_part(t, value, 0, type);
    return part ? part : ptx_cast(t, type, value);
}

const Expr *ptx_source(Translator *t, size_t index, Type type) {
    return ptx_read(t, ptx_operand(t, index), type);
}

const Expr *ptx_source_element(Translator *t, size_t index, const DataType *type,
                               unsigned element) {
    if (type->count == 1)
        return ptx_source(t, index, type->element);
    const Expr *whole = ptx_source(t, index, type_integer(type->bits, false));
    return ptx_slice(t, whole, element * type->bits / type->count, type->element);
}

const Operand *ptx_items(Translator *t, const Operand *operand, OperandKind kind, unsigned count) {
    enum { MOST_ITEMS = 256 };
    static const Operand NONE[MOST_ITEMS];
    bool is_group = operand->kind == kind;
    if ((is_group ? operand->count : 1) == count)
        return is_group ? operand->items : operand;
    ptx_refuse(t, NULL);
    return NONE;
}

void ptx_write(Translator *t, const Operand *operand, const Expr *value) {
    if (operand->kind == OPERAND_VECTOR && operand->count == 1)
        operand = operand->items;
    if (operand->kind == OPERAND_SINK)
        return;
    Type type = is_register(operand) ? register_of(t, operand->symbol)->type : TYPE_VOID;
    if (!type || operand->is_negated || operand->bits ||
        (type == TYPE_BOOL) != (value->type == TYPE_BOOL) ||
        type_size(type) < type_size(value->type)) {
        misfit(t, operand, TYPE_U32);
        return;
    }
    value = ptx_cast(t, type, type_is_integer(value->type) ? value : ptx_bits(t, value));
    array_push(t->builder->arena, &t->results, {operand, value});
}

void ptx_result(Translator *t, const Expr *value) {
    ptx_write(t, ptx_operand(t, 0), value);
}

static bool reads_earlier_result(Translator *t, size_t index) {
    for (size_t at = 0; at < index; at++)
        if (expr_reads(t->results.items[index].value,
                       register_of(t, t->results.items[at].operand->symbol)->variable))
            return true;
    return false;
}

void ptx_assign_results(Translator *t) {
    for (size_t at = 0; at < t->results.count; at++) {
        PendingResult *result = &t->results.items[at];
        if (!reads_earlier_result(t, at))
            continue;
        const Expr *copy = ptx_variable(t, result->value->type);
        ptx_assign(t, copy->variable, result->value, true);
        result->value = copy;
    }
    array_each (result, &t->results) {
        const Symbol *symbol = result->operand->symbol;
        ptx_assign(t, register_of(t, symbol)->variable, result->value,
                   symbol->write_count == 1 && !t->at->guard.kind);
    }
    t->results.count = 0;
}

bool ptx_mentions(const Operand *operand, const Symbol *symbol) {
    for (uint32_t at = 0; at < operand->count; at++)
        if (ptx_mentions(&operand->items[at], symbol))
            return true;
    return operand->kind == OPERAND_SYMBOL && operand->symbol == symbol;
}
