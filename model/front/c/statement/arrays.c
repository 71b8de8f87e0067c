// Arrays that code declares, and initializers in braces.
#include "model/front/c/parser.h"
#include "model/passes/scalars.h"

enum { MAX_CELLS = 4096, LOCAL_ALIGN = 16 };

typedef struct Initial {
    int64_t place; // in scalars
    const Expr *value;
} Initial;

typedef struct Initials {
    Initial *items;
    size_t count, capacity;
    size_t frozen; // how many no longer depend on any variable that code can assign
} Initials;

typedef struct SharedArray {
    BufferId id;
    uint32_t declared_align, size_align; // the second divides its size in bytes
} SharedArray;

static int64_t parse_initial_value(Parser *p, const CType *leaf, bool is_element, int64_t place,
                                   Initials *initials) {
    Sequence sequence = c_sequence_start(p);
    Operand value = c_value_of(p, parse_assignment(p));
    if (c_sequence_end(p, sequence)) { // braces are evaluated from left to right
        Block later = c_detach(p, sequence);
        for (; initials->frozen < initials->count; initials->frozen++)
            initials->items[initials->frozen].value =
                c_pinned(p, initials->items[initials->frozen].value);
        build_append(&p->builder, &later);
    }
    // An element whose class has constructors takes one value, where a plain vector takes several.
    bool is_whole = leaf->shape != SHAPE_VECTOR || value.type->shape == SHAPE_VECTOR ||
                    (leaf->is_dim3 && is_element);
    value = c_convert(p, value, is_whole ? leaf : ctype_scalar(leaf->scalar));
    if (value.type->shape == SHAPE_POINTER)
        c_pointer_of(p, value);
    for (unsigned part = 0; part < value.type->width && !c_failed(p); part++)
        array_push(p->arena, initials, {place++, value.parts[part]});
    return place;
}

// Returns the place after the last scalar that is given.
static int64_t parse_braces(Parser *p, const CType *type, int64_t first, Initials *initials) {
    int64_t place = first, room = ctype_scalar_count(type);
    bool may_be_cut = type->shape == SHAPE_ARRAY && type->extent && !room;
    c_nest(p);
    c_expect(p, "{");
    for (size_t count = 0; c_list_continues(p, "}", count); count++) {
        if (may_be_cut && count > 0)
            c_fail(p, c_peek(p)->span,
                   "an array whose size is not a constant can only start as {0}");
        if (c_at(p, "{") && type->shape == SHAPE_ARRAY) {
            int64_t row = ctype_scalar_count(type->target);
            if (row && (place - first) % row)
                c_unsupported(p, c_peek(p)->span, "a brace in the middle of a row");
            parse_braces(p, type->target, place, initials);
            place += ctype_scalar_count(type->target);
        } else {
            place = parse_initial_value(p, ctype_leaf(type), type->shape == SHAPE_ARRAY, place,
                                        initials);
        }
        if (room && place - first > room)
            c_fail(p, p->last, "there are more values here than a %s holds",
                   ctype_name(p->arena, type));
    }
    c_unnest(p);
    return place;
}

static const Expr *zero(Parser *p, const CType *type, Span span) {
    return type->scalar == TYPE_POINTER
               ? build_null(&p->builder, span)
               : build_constant(&p->builder, type->scalar, ctype_leaf(type)->is_dim3, span);
}

Operand parse_braced_value(Parser *p, const CType *type) {
    Span start = c_peek(p)->span;
    if (type->record)
        return parse_record_value(p, type, true, start);
    if (ctype_is_opaque(type))
        return c_unsupported(p, start, "a value of a class");
    if (type->shape == SHAPE_ARRAY || ctype_is_open(type) || ctype_is_void(type))
        return c_fail(p, start, "braces here need the type of a number or a vector before them");
    Initials initials = {0};
    parse_braces(p, type, 0, &initials);
    Operand value = {.type = ctype_plain(p->arena, type), .span = c_span_since(p, start)};
    for (unsigned part = 0; part < type->width; part++)
        value.parts[part] =
            part < initials.count ? initials.items[part].value : zero(p, type, start);
    return value;
}

static void add_extents(Parser *p, Buffer *buffer, const CType *type) {
    ExprList extents = {0};
    for (; type->shape == SHAPE_ARRAY; type = type->target)
        array_push(p->arena, &extents, type->extent);
    if (type->width > 1 || !extents.count)
        array_push(p->arena, &extents, c_integer(p, TYPE_I64, type->width, buffer->span));
    host_extents(p, buffer, &extents);
}

static void add_type(Parser *p, Text *text, const CType *type) {
    for (; type; type = type->target) {
        text_add(text, " %s %d%d%d%d ", ctype_name(p->arena, type), type->is_const,
                 type->is_volatile, type->is_reference, type->is_rvalue);
        if (type->extent)
            expr_print(text, p->builder.spec, type->extent);
    }
}

// As in CUDA, a declaration that is inlined twice is one array. But each instance of a template
// has its own __shared__ ones, and instances that depend on params might or might not be one.
static const char *identity(Parser *p, const CType *type, const Token *name, bool is_shared) {
    const TemplateArguments *instance = &p->at.frame->instance;
    Text text = {.arena = p->arena}, values = text;
    text_add(&text, "%p", (const void *)name);
    bool is_constant = true;
    for (size_t i = 0; is_shared && i < instance->count; i++) {
        const Expr *value = instance->items[i].value.parts[0];
        add_type(p, &text, instance->items[i].type);
        text_add(&values, ",");
        if (value && value->op == OP_CONSTANT)
            text_add(&values, "%ju", (uintmax_t)value->bits);
        else if (value)
            expr_print(&values, p->builder.spec, value);
        is_constant &= instance->items[i].type || (value && value->op == OP_CONSTANT);
    }
    const char *family = arena_format(p->arena, "instances of %s", text_string(&text));
    const char *own = arena_format(p->arena, "%c%s", is_constant ? '=' : '?', text_string(&values));
    const char *other = names_get(&p->arrays, family);
    if (other && strcmp(other, own) != 0 && (*other == '?' || *own == '?'))
        c_unsupported(p, name->span, "a __shared__ array of two instances that depend on params");
    names_set(p->arena, &p->arrays, family, (void *)own);
    text_add(&text, "%s", own);
    if (!is_shared || !instance->count)
        add_type(p, &text, type);
    return text_string(&text);
}

static uint32_t size_alignment(const CType *type) {
    uint64_t bytes = type->shape == SHAPE_ARRAY ? size_alignment(type->target)
                                                : type->width * type_size(type->scalar);
    if (type->extent && type->extent->op == OP_CONSTANT)
        bytes *= type->extent->bits;
    bytes |= SHARED_ALIGN;
    return (uint32_t)(bytes & -bytes);
}

// The compiler packs the arrays in an order of its own, from an aligned start. So beyond what it
// is declared with, an array is sure only of an alignment that the size of every other one has.
void c_align_shared_arrays(Parser *p) {
    uint32_t least = SHARED_ALIGN, second = SHARED_ALIGN;
    array_each (array, &p->shared_arrays) {
        uint32_t larger = array->size_align < least ? least : array->size_align;
        least = array->size_align < least ? array->size_align : least;
        second = larger < second ? larger : second;
    }
    array_each (array, &p->shared_arrays) {
        uint32_t packed = array->size_align == least ? second : least;
        p->builder.spec->buffers.items[array->id].align =
            packed > array->declared_align ? packed : array->declared_align;
    }
}

static BufferId add_buffer(Parser *p, Specifiers specifiers, const CType *type, const Token *name) {
    Spec *spec = p->builder.spec;
    Buffer buffer = {name->text,
                     name->span,
                     type->scalar,
                     .space = specifiers.is_shared ? SPACE_SHARED : SPACE_LOCAL,
                     .is_static = specifiers.is_shared && !specifiers.is_extern,
                     .is_internal = true,
                     .align = specifiers.is_shared ? SHARED_ALIGN : LOCAL_ALIGN,
                     .shared_offset = NO_VARIABLE,
                     .arrivals = NO_VARIABLE,
                     .tolerance = {.terms = NO_VARIABLE}};
    bool is_taken = false;
    for (BufferId id = 0; id < spec->buffers.count; id++)
        is_taken |= (id < p->own_arrays || id >= p->first_array) &&
                    strcmp(spec->buffers.items[id].name, name->text) == 0;
    if (is_taken)
        buffer.name = arena_format(p->arena, "%s_%zu", name->text,
                                   spec->buffers.count - (p->first_array - p->own_arrays));
    if (!specifiers.is_extern) // which takes what the launch gives
        add_extents(p, &buffer, type);
    uint32_t natural = ctype_alignment(ctype_leaf(type));
    if (buffer.is_static)
        array_push(p->arena, &p->shared_arrays,
                   {(BufferId)spec->buffers.count,
                    specifiers.align > natural ? specifiers.align : natural, size_alignment(type)});
    array_push(p->arena, &spec->buffers, buffer);
    return (BufferId)spec->buffers.count - 1;
}

static void store_scalar(Parser *p, Operand array, const Expr *place, const Expr *value) {
    Operand start = c_pointer_to(p, array.parts[0], ctype_scalar(array.type->scalar));
    c_store(p, c_dereference(p, c_moved_by(p, start, place, array.span), array.span),
            c_value_from(value), array.span);
}

// A short array is filled without a loop, so that its offsets are constants.
static void fill_memory(Parser *p, Operand array, const Expr *value) {
    Span span = array.span;
    int64_t count = ctype_scalar_count(array.type);
    if (count && count <= MAX_INDEXED_SCALARS) {
        for (int64_t place = 0; place < count; place++)
            store_scalar(p, array, c_integer(p, TYPE_I64, place, span), value);
        return;
    }
    VariableId counter = build_define(&p->builder, NULL, c_integer(p, TYPE_I64, 0, span));
    const Expr *place = build_read(&p->builder, counter, span);
    Loop loop = {.condition = c_make(p, OP_LESS, TYPE_BOOL, span, place,
                                     c_scalar_count(p, array.type, span), NULL),
                 .counter = NO_VARIABLE};
    Block *outer = build_into(&p->builder, &loop.body);
    store_scalar(p, array, place, value);
    build_into(&p->builder, &loop.step);
    build_assign(&p->builder, counter,
                 c_make(p, OP_ADD, TYPE_I64, span, place, c_integer(p, TYPE_I64, 1, span), NULL),
                 span);
    build_into(&p->builder, outer);
    build_stmt(&p->builder, STMT_LOOP, span)->loop = loop;
}

Operand c_new_buffer(Parser *p, Specifiers specifiers, const CType *type, const Token *name,
                     bool is_initialized) {
    if (!type_is_number(type->scalar))
        return c_fail(p, name->span, "'%s' cannot be declared here%s", name->text,
                      type->scalar == TYPE_MBARRIER ? "; list an mbarrier under `buffers`" : "");
    if (p->builder.storage != STORAGE_THREAD)
        return c_fail(p, name->span,
                      "outside the kernel, an array is not __shared__, and its size "
                      "is a constant of at most %d",
                      MAX_CELLS);
    if (type->shape == SHAPE_ARRAY && !type->extent && !specifiers.is_extern)
        return c_fail(p, name->span, "the array '%s' needs an extent", name->text);
    const char *key =
        specifiers.is_extern ? "extern" : identity(p, type, name, specifiers.is_shared);
    Expr *start = names_get(&p->arrays, key);
    bool is_first = !start && !p->loop_depth;
    if (!start) {
        start = build_leaf(&p->builder, OP_BUFFER, TYPE_POINTER, name->span);
        start->buffer = add_buffer(p, specifiers, type, name);
        names_set(p->arena, &p->arrays, key, start);
    }
    Operand object = {PLACE_MEMORY, type, name->span, .parts = {start}};
    // A local object starts anew each time that its declaration runs.
    if (!specifiers.is_shared && !is_first && !is_initialized)
        fill_memory(p, object, build_leaf(&p->builder, OP_UNDEFINED, type->scalar, name->span));
    return object;
}

static Operand fill_cells(Parser *p, const CType *type, const Token *name,
                          const Initials *initials) {
    Operand array = c_new_cells(p, name->text, type, name->span);
    const Expr **cells = (const Expr **)array.cells.items;
    const Initial *given = initials ? initials->items : NULL;
    c_charge(p, array.cells.count);
    for (size_t place = 0; place < array.cells.count; place++) {
        bool is_given =
            given && given < initials->items + initials->count && given->place == (int64_t)place;
        const Expr *value = is_given ? given++->value
                            : initials
                                ? zero(p, type, name->span)
                                : build_leaf(&p->builder, OP_UNDEFINED, type->scalar, name->span);
        if (ctype_leaf(type)->is_const && value->op == OP_CONSTANT)
            cells[place] = value;
        else
            build_assign(&p->builder, cells[place]->variable, value, name->span);
    }
    return array;
}

// The host has no memory, a proof must know where pointers point, and a table of constants may be
// needed for an extent.
static bool suits_cells(const Parser *p, const CType *type, const Token *name) {
    int64_t count = ctype_scalar_count(type);
    if (count == 0 || count > MAX_CELLS ||
        (!type_is_number(type->scalar) && type->scalar != TYPE_POINTER))
        return false;
    if (p->builder.storage != STORAGE_THREAD || type->scalar == TYPE_POINTER)
        return true;
    return ctype_leaf(type)->is_const && !names_get(&p->at.frame->not_subscripted, name->text);
}

Operand c_declare_array(Parser *p, Specifiers specifiers, const CType *type, const Token *name) {
    Initials initials = {0};
    bool has_values = c_consume(p, "=") || c_at(p, "{");
    if (ctype_leaf(type)->record && !specifiers.is_shared)
        return record_declare_array(p, type, name, has_values);
    if (ctype_is_opaque(type))
        return c_unsupported(p, name->span, "an array of structs");
    if (ctype_is_open(type) || (has_values && specifiers.is_shared))
        return c_fail(p, name->span, "'%s' needs a type, and if it is __shared__, no initializer",
                      name->text);
    int64_t given = has_values ? parse_braces(p, type, 0, &initials) : 0;
    int64_t row = type->shape == SHAPE_ARRAY ? ctype_scalar_count(type->target) : 0;
    if (given && row && !type->extent)
        type = ctype_array(p->arena, type->target,
                           c_integer(p, TYPE_I64, (given + row - 1) / row, name->span));
    if (c_failed(p))
        return c_void_value(name->span);
    if (!specifiers.is_shared && suits_cells(p, type, name))
        return fill_cells(p, type, name, has_values ? &initials : NULL);
    Operand array = c_new_buffer(p, specifiers, type, name, has_values);
    int64_t count = ctype_scalar_count(type);
    if (c_failed(p))
        return array;
    if (ctype_leaf(type)->is_dim3)
        has_values = true;
    if (has_values && (!count || (int64_t)initials.count < count))
        fill_memory(p, array, zero(p, type, name->span));
    array_each (initial, &initials)
        store_scalar(p, array, c_integer(p, TYPE_I64, initial->place, name->span), initial->value);
    return array;
}
