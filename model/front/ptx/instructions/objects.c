// Variables in memory, and the addresses of the state spaces. Each variable is a buffer of its own.
#include <string.h>

#include "model/front/ptx/instructions/translator.h"

enum { LEAST_DYNAMIC_ALIGN = 16, MAX_ADDRESS_TABLE_WORDS = 256, MAX_ADDRESS_CHAIN = 16 };

static const Expr *start_of(Translator *t, const Symbol *variable, unsigned depth);

static uint64_t window_of(StateSpace space) {
    return space == STATE_SHARED ? SHARED_WINDOW : space == STATE_LOCAL ? LOCAL_WINDOW : 0;
}

const Expr *ptx_pointer_at(Translator *t, const Expr *address) {
    if (address->op == OP_ADDRESS)
        return address->operands[0];
    return build_op(t->builder, OP_POINTER, TYPE_POINTER, t->span, address, NULL, NULL);
}

const Expr *ptx_to_generic(Translator *t, StateSpace space, const Expr *address) {
    const Expr *value = ptx_look_through(t, address);
    if (value->op == OP_SUBTRACT && value->operands[1]->op == OP_CONSTANT &&
        value->operands[1]->bits == window_of(space))
        return value->operands[0];
    return ptx_op_by(t, OP_ADD, ptx_cast(t, TYPE_U64, address), window_of(space));
}

const Expr *ptx_from_generic(Translator *t, StateSpace space, const Expr *address) {
    return ptx_op_by(t, OP_SUBTRACT, address, window_of(space));
}

// The word at `offset` of an initializer that holds addresses.
static const Expr *initial_word(Translator *t, const Symbol *variable, uint32_t offset,
                                unsigned depth) {
    array_each (address, &variable->relocations) {
        if (address->offset != offset)
            continue;
        const Symbol *target = ptx_module_symbol(t->reader, address->name);
        if (target && target->kind == SYMBOL_FUNCTION)
            return ptx_number(t, TYPE_U64, ptx_function_address(target));
        if (!target || target->kind != SYMBOL_VARIABLE || window_of(target->space) ||
            depth == MAX_ADDRESS_CHAIN) {
            ptx_refuse(t, "a variable that starts with an address outside global memory");
            break;
        }
        Expr *pointer =
            build_op(t->builder, OP_OFFSET, TYPE_POINTER, t->span, start_of(t, target, depth + 1),
                     ptx_number(t, TYPE_I64, (uint64_t)address->addend), NULL);
        pointer->stride = 1;
        return ptx_bits(t, pointer);
    }
    uint64_t bits = 0;
    for (uint32_t at = 0; at < 8 && offset + at < variable->initial.count; at++)
        bits |= (uint64_t)variable->initial.items[offset + at] << 8 * at;
    return ptx_number(t, TYPE_U64, bits);
}

// The initializer as an expression of the element's index.
static const Expr *initial_words(Translator *t, const Symbol *variable, unsigned depth) {
    bool is_table = variable->size % 8 == 0 && variable->size / 8 <= MAX_ADDRESS_TABLE_WORDS;
    array_each (address, &variable->relocations) // one may be given byte by byte
        is_table &=
            address->shift == address->offset % 8 * 8 && (address->size == 8 || address->size == 1);
    const Expr *words = ptx_number(t, TYPE_U64, 0);
    if (!is_table) {
        ptx_refuse(t, "a large or packed variable that starts with addresses in it");
        return words;
    }
    const Expr *index = build_read(t->builder, t->builder->spec->element, t->span);
    for (uint32_t word = (uint32_t)variable->size / 8; word-- > 0;)
        words = ptx_select(t, ptx_op_by(t, OP_EQUAL, index, word),
                           initial_word(t, variable, 8 * word, depth), words);
    return words;
}

static bool is_dynamic(const Symbol *variable) {
    return variable->space == STATE_SHARED && variable->is_extern && !variable->size;
}

static Buffer buffer_for(Translator *t, const Symbol *variable) {
    Buffer buffer = {ptx_source_name(t->builder->arena, variable->name),
                     t->span,
                     variable->type->count == 1 ? variable->type->element : TYPE_U8,
                     .is_internal = true,
                     .align = variable->align,
                     .shared_offset = NO_VARIABLE,
                     .arrivals = NO_VARIABLE,
                     .tolerance = {.terms = NO_VARIABLE}};
    if (variable->space == STATE_SHARED) {
        buffer.space = SPACE_SHARED;
        buffer.is_static = !is_dynamic(variable);
    } else if (variable->space == STATE_GLOBAL || variable->space == STATE_CONST) {
        buffer.is_persistent = true;
        buffer.write = variable->space == STATE_CONST ? USAGE_NEVER : USAGE_FREE;
        buffer.write_span = t->span;
        buffer.init = INIT_BYTES;
        buffer.init_bytes.items = variable->initial.items;
        buffer.init_bytes.count = variable->initial.count;
    } else {
        buffer.space = SPACE_LOCAL;
    }
    if (strncmp(variable->name, "__local_depot", strlen("__local_depot")) == 0)
        buffer.name = "local";
    return buffer;
}

// The start of the spec's buffer that stands for a variable which the host fills, or NULL.
static Expr *offered_start(Translator *t, const Symbol *variable) {
    if (window_of(variable->space) || variable->space == STATE_PARAM || variable->is_extern ||
        variable->initial.count || variable->relocations.count)
        return NULL;
    Arena *arena = t->refusals->arena;
    PtxKernel *kernel = t->refusals->kernel;
    const char *name = ptx_source_name(arena, variable->name), *scope = strrchr(name, ':');
    array_each (id, &t->draft->launch->offered) {
        if (strcmp(t->builder->spec->buffers.items[*id].name, scope ? scope + 1 : name) != 0)
            continue;
        array_each (known, &kernel->variables)
            if (known->buffer == *id)
                ptx_refuse(t, arena_format(arena, "two variables for one buffer, as '%s'", name));
        array_push(
            arena, &kernel->variables,
            {*id, arena_format(arena, "%s", variable->name), variable->size, variable->align});
        Expr *start = build_leaf(t->builder, OP_BUFFER, TYPE_POINTER, t->span);
        start->buffer = *id;
        return start;
    }
    if (variable->space == STATE_CONST)
        ptx_add_note(t->refusals, t->span,
                     arena_format(arena,
                                  "the __constant__ '%s' holds zeros in a run; if the host fills "
                                  "it, list a buffer of that name",
                                  name));
    return NULL;
}

// All arrays of dynamic shared memory are one.
static const Expr *start_of(Translator *t, const Symbol *variable, unsigned depth) {
    Arena *arena = t->builder->arena;
    Spec *spec = t->builder->spec;
    const char *key = is_dynamic(variable) ? "" : arena_format(arena, "%p", (const void *)variable);
    Expr *start = names_get(&t->objects, key);
    if (!start && (start = offered_start(t, variable))) {
        names_set(arena, &t->objects, key, start);
    } else if (!start) {
        start = build_leaf(t->builder, OP_BUFFER, TYPE_POINTER, t->span);
        start->buffer = (BufferId)spec->buffers.count;
        names_set(arena, &t->objects, key, start);
        array_push(arena, &spec->buffers, buffer_for(t, variable));
        array_push(arena, &t->draft->objects,
                   {is_dynamic(variable) ? NULL : variable, variable->size});
        const Expr *words = variable->relocations.count ? initial_words(t, variable, depth) : NULL;
        Buffer *buffer = &spec->buffers.items[start->buffer];
        if (words) {
            buffer->type = TYPE_U64;
            buffer->init = INIT_CODE;
            buffer->init_code.value = words;
            buffer->holds_pointers = true;
        }
    }
    uint32_t *align = &spec->buffers.items[start->buffer].align;
    if (is_dynamic(variable))
        *align = *align > variable->align ? *align : variable->align;
    if (is_dynamic(variable) && *align < LEAST_DYNAMIC_ALIGN)
        *align = LEAST_DYNAMIC_ALIGN;
    if (variable->is_extern && !is_dynamic(variable))
        ptx_refuse(t, arena_format(arena, "the variable '%s', which another file defines",
                                   ptx_source_name(arena, variable->name)));
    return start;
}

// A kernel argument has no memory, and so its address is just the offset within it.
const Expr *ptx_address_of(Translator *t, const Symbol *variable) {
    if (variable->space != STATE_PARAM)
        return ptx_from_generic(t, variable->space, ptx_bits(t, start_of(t, variable, 0)));
    Parameter *parameter = ptx_parameter(t, t->frame, variable);
    return parameter->is_kernel_argument ? ptx_number(t, TYPE_U64, 0)
                                         : ptx_spill_parameter(t, parameter);
}

const char *ptx_string_at(Translator *t, const Expr *address) {
    address = ptx_look_through(t, address);
    const Expr *start = address->op == OP_ADDRESS ? address->operands[0] : address;
    if (start->op != OP_BUFFER || start->buffer == NULL_BUFFER ||
        start->buffer < t->draft->first_buffer)
        return NULL;
    const Buffer *buffer = &t->builder->spec->buffers.items[start->buffer];
    if (!buffer->init_bytes.count)
        return NULL;
    return arena_string(t->builder->arena, (const char *)buffer->init_bytes.items,
                        buffer->init_bytes.count);
}
