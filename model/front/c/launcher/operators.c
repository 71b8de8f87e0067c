// The operators of a launcher's structs: those that they define as members, subscripts of their
// arrays, and sizeof.
#include "model/front/c/launcher/launcher.h"
#include "model/passes/scalars.h"

enum { MAX_ELEMENTS = 64 };

Operand record_apply(Parser *p, Operand object, const char *mark, const Operand *argument) {
    Span span = argument ? span_join(object.span, argument->span) : object.span;
    const Symbol *member = record_find_member(p, object, "operator");
    DeclarationList functions = {0};
    for (size_t at = 0; member && at < member->used->declarations.count; at++) {
        Declaration *function = member->used->declarations.items[at];
        if (!token_is(function->name + 1, mark) ||
            (!token_is(function->name + 1, "[") && function->parameters != function->name + 2))
            continue;
        // As a function, it has no name and its result's type comes first.
        if (function->name[1].kind == TOKEN_NAME)
            function->specifiers = function->name;
        array_push(p->arena, &functions, function);
    }
    if (!functions.count)
        return c_fail(p, span, "'%s', of type %s, has no member operator %s that can be read",
                      span_text(p->arena, object.span), ctype_name(p->arena, object.type), mark);
    return c_call_overloads(
        p, functions, (Operands){(Operand *)argument, argument != NULL, argument != NULL}, span);
}

Operand record_unwrap(Parser *p, Operand operand) {
    const Record *record = operand.type->record && library_is(p, operand.type, "integral_constant")
                               ? record_of(p, operand.type, operand.span)
                               : NULL;
    return record
               ? c_read_declared(p,
                                 record_find_static(record, "value")->used->declarations.items[0],
                                 operand.span)
               : operand;
}

// ---- Arrays. An index counts whole elements.

Operand record_declare_array(Parser *p, const CType *type, const Token *name, bool has_values) {
    const CType *element = type->target;
    int64_t extent = MAX_ELEMENTS, count = 0;
    if (!element->record || (type->extent ? !expr_is_number(type->extent, &extent) : !has_values) ||
        extent < 1 || extent > MAX_ELEMENTS)
        return c_unsupported(p, name->span, "an array of structs of this shape");
    ExprList cells = {0};
    if (has_values)
        c_expect(p, "{");
    for (bool is_listed = has_values; !c_failed(p); count++) {
        is_listed = is_listed && c_list_continues(p, "}", (size_t)count);
        if (!is_listed && (count == extent || !type->extent))
            break;
        if (count == extent)
            c_fail(p, name->span, "there are more than %jd values for '%s'", (intmax_t)extent,
                   name->text);
        Operand value = !is_listed     ? record_default(p, element, has_values, name->span)
                        : c_at(p, "{") ? parse_braced_value(p, element)
                                       : c_convert(p, parse_assignment(p), element);
        array_each (cell, &value.cells)
            array_push(p->arena, &cells, *cell);
    }
    return (Operand){PLACE_CELLS,
                     ctype_array(p->arena, element, c_integer(p, TYPE_I64, count, name->span)),
                     name->span, .cells = {cells.items, cells.count, NULL}};
}

Operand record_element(Parser *p, Operand pointer, Span span) {
    size_t step = pointer.type->target->record->cell_count, count = pointer.cells.count / step;
    Operand element = {PLACE_CELLS, pointer.type->target, span,
                       .cells = {pointer.cells.items, step, NULL}};
    const Expr *index = pointer.cells.index
                            ? c_folded(p, &(Code){.value = pointer.cells.index}, NO_VARIABLE)
                            : NULL;
    if (!pointer.cells.index || (index && index->bits < count)) {
        element.cells.items += index ? index->bits * step : 0;
        return element;
    }
    index = c_pinned(p, pointer.cells.index);
    scalars_require_index(&p->builder, index, c_integer(p, TYPE_I64, (int64_t)count, span), NULL,
                          span);
    Operand chosen = element;
    for (size_t at = 1; at < count; at++) {
        element.cells.items += step;
        chosen = c_choice(p,
                          c_make(p, OP_EQUAL, TYPE_BOOL, span, index,
                                 c_integer(p, TYPE_I64, (int64_t)at, span), NULL),
                          element, chosen, span);
    }
    return chosen;
}

// ---- sizeof

static bool says_alignment(const Token *first, const Token *end) {
    while (first < end && !token_is_any(first, "alignas __align__ __attribute__"))
        first++;
    return first < end;
}

// As in `struct alignas(4) name`.
static uint32_t declared_alignment(Parser *p, const Record *record) {
    Specifiers specifiers = {.align = 1};
    Position before =
        c_jump_to(p, c_inside(p, record->declaration, record->declaration->specifiers));
    p->at.locals = record->scope;
    c_consume(p, "typedef");
    c_next(p);
    parse_trailing_attributes(p, &specifiers);
    c_jump_to(p, before);
    return specifiers.align;
}

// 0 unless the members lie with no gaps, which is the one layout that no packing can change.
static int64_t packed_size(Parser *p, const CType *type, uint32_t *align) {
    const Record *record = type->record;
    if (!record) {
        *align =
            type->scalar == TYPE_POINTER ? sizeof(uint64_t) : ctype_alignment(ctype_leaf(type));
        return ctype_scalar_count(type) * type_size(type->scalar);
    }
    if (record->gap.message || record->special.message || !record->declaration ||
        record->declaration->unit == &p->launcher->library ||
        says_alignment(record->declaration->body, record->declaration->end))
        return 0;
    int64_t size = 0;
    *align = declared_alignment(p, record);
    array_each (field, &record->fields) {
        uint32_t own = 1;
        int64_t bytes = packed_size(p, field->type, &own);
        if (!bytes || size % own)
            return 0;
        size += bytes;
        *align = own > *align ? own : *align;
    }
    return *align && size % *align == 0 ? size : 0;
}

uint32_t record_size(Parser *p, const CType *type, Span span) {
    Span last = p->last;
    int64_t size = record_of(p, type, span) ? packed_size(p, type, &(uint32_t){0}) : 0;
    p->last = last;
    if (!size)
        c_unsupported(p, span,
                      "the size of a struct with padding, or with a member that cannot be read,");
    return size ? (uint32_t)size : 1;
}
