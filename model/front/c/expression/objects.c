// Objects in variables and in memory: finding, reading and writing them.
#include "model/eval/eval.h"
#include "model/front/c/parser.h"
#include "model/passes/scalars.h"

Operand c_new_cells(Parser *p, const char *name, const CType *type, Span span) {
    if (type->record)
        return record_new_cells(p, name, type, span);
    size_t count = (size_t)ctype_scalar_count(type);
    const Expr **cells = arena_array(p->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        const char *label = name;
        if (name && type->shape == SHAPE_VECTOR)
            label = arena_format(p->arena, "%s.%c", name, "xyzw"[i]);
        else if (name && type->shape == SHAPE_ARRAY)
            label = arena_format(p->arena, "%s[%zu]", name, i);
        VariableId variable = build_variable(&p->builder, label, type->scalar, span);
        cells[i] = build_read(&p->builder, variable, span);
    }
    return (Operand){PLACE_CELLS, type, span, .cells = {cells, count, NULL}};
}

static bool constant_index(const Expr *index, int64_t *number) {
    Value value = {0};
    if (index && (!expr_constant(index, &value) || value_is_wrapped(TYPE_I64, value)))
        return false;
    *number = (int64_t)value.bits;
    return true;
}

static void check_subscripts(Parser *p, const Operand *object) {
    for (const Subscript *subscript = object->subscripts; subscript; subscript = subscript->outer) {
        int64_t place, size;
        if (!constant_index(subscript->index, &place) ||
            !expr_is_number(subscript->extent, &size) || place < 0 || place >= size)
            scalars_require_index(&p->builder, subscript->index, subscript->extent,
                                  object->place == PLACE_MEMORY ? object->parts[0] : NULL,
                                  object->span);
    }
}

// The index of an object's first cell: in *first if it is a constant, and else as the result.
static const Expr *locate_cells(Parser *p, const Operand *object, int64_t *first) {
    int64_t last = (int64_t)object->cells.count - object->type->width;
    if (constant_index(object->cells.index, first) && *first >= 0 && *first <= last)
        return NULL;
    const Expr *index = c_pinned(p, c_size_of(p, c_value_from(object->cells.index)));
    scalars_require_index(&p->builder, index, c_integer(p, TYPE_I64, last + 1, object->span), NULL,
                          object->span);
    c_charge(p, object->cells.count);
    return index;
}

static void load_cells(Parser *p, const Operand *object, Operand *value) {
    int64_t first = 0;
    size_t places = object->cells.count - object->type->width + 1;
    const Expr *index = locate_cells(p, object, &first);
    for (unsigned part = 0; part < object->type->width; part++) {
        const Expr *const *cells = object->cells.items + part;
        value->parts[part] = index ? scalars_read(&p->builder, cells, places, index)
                                   : c_placed(p, cells[first], object->span);
    }
}

static void store_cells(Parser *p, const Operand *object, const Operand *value, Span span) {
    int64_t first = 0;
    const Expr *index = locate_cells(p, object, &first), *parts[MAX_VECTOR_WIDTH];
    unsigned width = object->type->width;
    if (object->cells.items[0]->variable < p->oldest_assigned)
        p->oldest_assigned = object->cells.items[0]->variable;
    for (unsigned part = 0; part < width; part++)
        parts[part] = index || width > 1 ? c_pinned(p, value->parts[part]) : value->parts[part];
    for (unsigned part = 0; part < width; part++) {
        const Expr *const *cells = object->cells.items + part;
        if (index)
            scalars_write(&p->builder, cells, object->cells.count - width + 1, width, index,
                          parts[part], span);
        else
            build_assign(&p->builder, cells[first]->variable, parts[part], span);
    }
}

static const Expr *offset(Parser *p, const Expr *pointer, const Expr *steps, uint32_t stride,
                          Span span) {
    if (pointer->depth > MAX_NESTING / 4)
        pointer = c_pinned(p, pointer);
    Expr *expr = build_op(&p->builder, OP_OFFSET, TYPE_POINTER, span, pointer, steps, NULL);
    expr->stride = stride;
    return expr;
}

static Access access_at(Parser *p, const Operand *object, unsigned part) {
    Type type = object->type->scalar == TYPE_POINTER ? TYPE_U64 : object->type->scalar;
    if (p->launcher)
        c_fail(p, object->span,
               "the host cannot reach into a buffer; for its own data, give a list or a map under "
               "`source.arguments`");
    if (!type_is_number(type))
        c_fail(p, object->span, "a %s in memory cannot be read or written directly",
               type_name(type));
    if (object->type->is_volatile)
        p->volatile_access = object->span;
    const Expr *pointer = object->parts[0];
    if (part)
        pointer = offset(p, pointer, c_integer(p, TYPE_I64, part, object->span), type_size(type),
                         object->span);
    return (Access){{.pointer = pointer},
                    type,
                    .width = c_failed(p) ? 1 : ctype_alignment(object->type) / type_size(type)};
}

static void load_memory(Parser *p, const Operand *object, Operand *value) {
    for (unsigned part = 0; part < object->type->width;) {
        Access access = access_at(p, object, part);
        access.expression = p->expression;
        for (unsigned lane = 0; lane < access.width; lane++) {
            access.results[lane] = build_variable(&p->builder, NULL, access.type, object->span);
            value->parts[part++] = build_read(&p->builder, access.results[lane], object->span);
        }
        build_stmt(&p->builder, STMT_LOAD, object->span)->access = access;
    }
    if (object->type->shape == SHAPE_POINTER)
        value->parts[0] =
            c_make(p, OP_POINTER, TYPE_POINTER, object->span, value->parts[0], NULL, NULL);
}

static void store_memory(Parser *p, const Operand *object, const Operand *value, Span span) {
    if (p->builder.storage != STORAGE_THREAD)
        c_fail(p, span, "only the kernel may write to a buffer");
    for (unsigned part = 0; part < object->type->width;) {
        Access access = access_at(p, object, part);
        for (unsigned lane = 0; lane < access.width; lane++)
            access.values[lane] = value->parts[part++];
        if (object->type->shape == SHAPE_POINTER)
            access.values[0] = c_make(p, OP_ADDRESS, TYPE_U64, span, value->parts[0], NULL, NULL);
        build_stmt(&p->builder, STMT_STORE, object->span)->access = access;
    }
}

Operand c_load(Parser *p, Operand object) {
    if (object.place == PLACE_CHOICE)
        return c_load_choice(p, object);
    if (object.type->record && object.place == PLACE_CELLS) {
        object = object.is_expiring ? object : record_copy(p, NULL, object);
        object.type = ctype_plain(p->arena, object.type);
        object.is_expiring = true;
        return object;
    }
    Operand value = {.type = ctype_plain(p->arena, object.type), .span = object.span};
    check_subscripts(p, &object);
    if (object.place == PLACE_CELLS)
        load_cells(p, &object, &value);
    else
        load_memory(p, &object, &value);
    return c_failed(p) ? c_fail(p, object.span, "unreadable") : value;
}

Operand c_store(Parser *p, Operand object, Operand value, Span span) {
    bool is_record = object.place == PLACE_CELLS && object.type->record;
    bool is_constant =
        object.place == PLACE_CELLS && !is_record && object.cells.items[0]->op != OP_VARIABLE;
    if (object.type->is_const || is_constant)
        return c_fail(p, object.span, "'%s' is read-only here", span_text(p->arena, object.span));
    if (object.place == PLACE_NONE || object.type->shape == SHAPE_ARRAY)
        return c_fail(p, object.span, "'%s' cannot be assigned to",
                      span_text(p->arena, object.span));
    value = c_convert(p, value, object.type);
    if (object.type->shape == SHAPE_POINTER)
        c_pointer_of(p, value);
    if (c_failed(p))
        return value;
    if (is_record) {
        record_assign(p, object, value, span);
        return object;
    }
    int64_t place;
    if (object.place == PLACE_CELLS && constant_index(object.cells.index, &place)) {
        check_subscripts(p, &object);
        store_cells(p, &object, &value, span);
        object.span = span;
        return object;
    }
    // The store may change what the value, and the way to the object, are worked out from.
    if (object.place != PLACE_MEMORY) {
        value = c_pin_object(p, value);
        object = c_pin_object(p, object);
    }
    check_subscripts(p, &object);
    if (object.place == PLACE_CHOICE)
        c_store_choice(p, object, value, span);
    else if (object.place == PLACE_CELLS)
        store_cells(p, &object, &value, span);
    else
        store_memory(p, &object, &value, span);
    value.span = span;
    return c_with_referent(p, value, object);
}

Operand c_address_of(Parser *p, Operand object, Span span) {
    if (object.referent)
        object = *object.referent;
    if (object.place == PLACE_NONE && object.type == launcher_function_type())
        return object;
    if (object.place == PLACE_CHOICE && !c_failed(p)) {
        const Expr *first = c_pointer_of(p, c_address_of(p, object.choice->arms[0], span));
        const Expr *second = c_pointer_of(p, c_address_of(p, object.choice->arms[1], span));
        return c_pointer_to(
            p, c_make(p, OP_SELECT, TYPE_POINTER, span, object.choice->condition, first, second),
            object.type);
    }
    if (object.place == PLACE_NONE && object.type->is_const && ctype_is_number(object.type) &&
        object.parts[0]->op == OP_CONSTANT) {
        const Expr **cell = arena_copy(p->arena, object.parts, 1, sizeof(const Expr *));
        object = (Operand){PLACE_CELLS, object.type, span, .cells = {cell, 1, NULL}};
    }
    if (object.place == PLACE_NONE)
        return c_fail(p, span, "'%s' has no address", span_text(p->arena, object.span));
    const Expr *handle = object.type->record ? launcher_address(p, object) : NULL;
    return (Operand){PLACE_NONE,
                     ctype_pointer(p->arena, object.type),
                     span,
                     {handle ? handle : object.parts[0]},
                     .cells = object.cells};
}

Operand c_dereference(Parser *p, Operand pointer, Span span) {
    if (pointer.type->record)
        return record_apply(p, pointer, "*", NULL);
    pointer = c_value_of(p, pointer);
    if (!pointer.cells.count)
        c_pointer_of(p, pointer);
    if (c_failed(p) || ctype_is_void(pointer.type->target))
        return c_fail(p, span, "a void pointer needs a cast before it is used");
    if (pointer.cells.count && pointer.type->target->record)
        return record_element(p, pointer, span);
    return (Operand){pointer.cells.count ? PLACE_CELLS : PLACE_MEMORY,
                     pointer.type->target,
                     span,
                     {pointer.parts[0]},
                     .cells = pointer.cells};
}

static const Expr *scaled(Parser *p, const Expr *steps, const Expr *factor) {
    int64_t number;
    if (expr_is_number(factor, &number) && number == 1)
        return steps;
    return c_make(p, OP_MULTIPLY, TYPE_I64, steps->span, steps, factor, NULL);
}

Operand c_moved_by(Parser *p, Operand pointer, const Expr *steps, Span span) {
    const CType *target = pointer.type->target;
    if (ctype_is_opaque(target) && !target->record)
        return c_unsupported(p, span, "arithmetic on a pointer to a class");
    steps = c_converted(p, steps, TYPE_I64);
    pointer.span = span;
    pointer.is_null = false;
    if (pointer.cells.count) {
        const Expr *index =
            target->record ? steps : scaled(p, steps, c_scalar_count(p, target, span));
        pointer.parts[0] = NULL;
        pointer.cells.index = pointer.cells.index ? c_make(p, OP_ADD, TYPE_I64, span,
                                                           pointer.cells.index, index, NULL)
                                                  : index;
    } else if (target->record) {
        pointer.parts[0] = offset(p, pointer.parts[0], steps, record_size(p, target, span), span);
    } else if (target->shape == SHAPE_ARRAY) {
        pointer.parts[0] =
            offset(p, pointer.parts[0], scaled(p, steps, c_scalar_count(p, target, span)),
                   type_size(target->scalar), span);
    } else {
        pointer.parts[0] =
            offset(p, pointer.parts[0], steps, target->width * type_size(target->scalar), span);
    }
    return pointer;
}

// The last subscript of a plain array is held by the bounds of its buffer. In an array of arrays,
// one that strays into the next row is not.
Operand c_subscript(Parser *p, Operand base, Operand index, Span span) {
    const CType *array = base.type;
    const Subscript *outer = base.subscripts;
    bool is_row = array->shape == SHAPE_ARRAY && array->extent && base.is_row;
    base = c_value_of(p, base);
    const Expr *steps = c_converted(p, c_integer_of(p, index), TYPE_I64);
    if (!base.cells.count)
        c_pointer_of(p, base);
    if (c_failed(p))
        return base;
    Operand element = c_dereference(p, c_moved_by(p, base, steps, span), span);
    element.is_row = true;
    element.subscripts = outer;
    if (is_row)
        element.subscripts =
            arena_copy(p->arena, &(Subscript){steps, array->extent, outer}, 1, sizeof(Subscript));
    return element;
}

Operand c_member(Parser *p, Operand vector, const Token *name) {
    static const char members[] = "xyzw";
    const char *found = name->text[0] && !name->text[1] ? strchr(members, name->text[0]) : NULL;
    if (vector.type->shape != SHAPE_VECTOR || !found || found - members >= vector.type->width)
        return c_fail(p, name->span, "'%s', of type %s, has no member '%s'",
                      span_text(p->arena, vector.span), ctype_name(p->arena, vector.type),
                      name->text);
    Span span = span_join(vector.span, name->span);
    const CType *scalar = ctype_member(p->arena, vector.type);
    if (vector.place == PLACE_CHOICE) {
        Operand part =
            c_choice(p, vector.choice->condition, c_member(p, vector.choice->arms[0], name),
                     c_member(p, vector.choice->arms[1], name), span);
        part.type = scalar;
        return part;
    }
    if (vector.place == PLACE_NONE)
        return (Operand){.type = ctype_plain(p->arena, scalar),
                         span,
                         {c_placed(p, vector.parts[found - members], span)},
                         .is_copy = c_is_object(&vector)};
    const Subscript *subscripts = vector.subscripts;
    vector.type = scalar;
    Operand part = c_dereference(p,
                                 c_moved_by(p, c_address_of(p, vector, span),
                                            c_integer(p, TYPE_I64, found - members, span), span),
                                 span);
    part.subscripts = subscripts;
    return part;
}

Operand c_pin_object(Parser *p, Operand object) {
    if (object.place == PLACE_CHOICE)
        return c_pin_choice(p, object);
    if (object.referent)
        object = c_with_referent(p, object, c_pin_object(p, *object.referent));
    int64_t place;
    check_subscripts(p, &object);
    object.subscripts = NULL;
    for (unsigned part = 0; part < MAX_VECTOR_WIDTH && object.parts[part]; part++)
        object.parts[part] = c_pinned(p, object.parts[part]);
    if (!constant_index(object.cells.index, &place))
        object.cells.index = c_pinned(p, object.cells.index);
    return object;
}
