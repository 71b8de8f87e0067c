// Objects of a launcher's structs: making, copying and reaching into them.
#include <assert.h>

#include "model/front/c/call/call.h"
#include "model/front/c/launcher/launcher.h"

Operand record_new_cells(Parser *p, const char *name, const CType *type, Span span) {
    const Record *record = record_of(p, type, span);
    if (!record)
        return c_new_cells(p, name, ctype_scalar(TYPE_I32), span);
    const Expr **cells = arena_array(p->arena, const Expr *, record->cell_count);
    cells[0] = c_integer(p, TYPE_BOOL, false, span);
    c_charge(p, record->cell_count);
    array_each (field, &record->fields) {
        if (!field->count)
            continue;
        const char *label =
            name && field->name ? arena_format(p->arena, "%s.%s", name, field->name) : name;
        Operand part = c_new_cells(p, label, field->type, span);
        for (size_t i = 0; i < field->count; i++)
            cells[field->first + i] = part.cells.items[i < part.cells.count ? i : 0];
    }
    return (Operand){PLACE_CELLS, type, span, .cells = {cells, record->cell_count, NULL}};
}

static void copy_cells(Parser *p, Cells to, Cells from, Span span) {
    for (size_t i = 0; i < to.count && !c_failed(p); i++) {
        if (to.items[i]->op == OP_UNDEFINED)
            c_unsupported(p, span, "assigning to a struct of which the spec gives only a part");
        if (to.items[i]->op != OP_VARIABLE)
            continue;
        if (to.items[i]->variable < p->oldest_assigned)
            p->oldest_assigned = to.items[i]->variable;
        build_assign(&p->builder, to.items[i]->variable, from.items[i], span);
    }
}

static bool is_plain_record(Parser *p, const CType *type, Span span) {
    const Record *record = type->record ? record_of(p, type, span) : NULL;
    if (record && record->special.message)
        c_fail_with(p, record->special);
    return record && !c_failed(p);
}

Operand record_copy(Parser *p, const char *name, Operand object) {
    if (!is_plain_record(p, object.type, object.span))
        return c_fail(p, object.span, "unreadable");
    Operand copy = record_new_cells(p, name, object.type, object.span);
    const Expr **cells = (const Expr **)copy.cells.items;
    for (size_t i = 0; i < copy.cells.count && !c_failed(p); i++)
        if (object.cells.items[i]->op != OP_VARIABLE)
            cells[i] = object.cells.items[i];
        else
            build_assign(&p->builder, cells[i]->variable, object.cells.items[i], object.span);
    return copy;
}

// As in C++, a temporary becomes the variable, so that a pointer to one of its members stays good.
Operand record_variable(Parser *p, const char *name, Operand value) {
    if (value.cells.items != p->launcher->temporary)
        return record_copy(p, name, value);
    p->launcher->temporary = NULL;
    value.is_expiring = false;
    return value;
}

void record_assign(Parser *p, Operand object, Operand value, Span span) {
    if (is_plain_record(p, object.type, span))
        copy_cells(p, object.cells, value.cells, span);
}

Operand record_field(Parser *p, Operand object, const RecordField *field) {
    const CType *type = object.type->is_const ? ctype_const(p->arena, field->type) : field->type;
    return (Operand){PLACE_CELLS, type, object.span,
                     .cells = {object.cells.items + field->first, field->count, NULL}};
}

// ---- Members

// Declares the object's fields and methods, as its own functions see them.
static void declare_members(Parser *p, Operand object) {
    const Record *record = object.type->record;
    array_each (field, &record->fields) {
        const Token *name =
            arena_copy(p->arena, &(Token){TOKEN_NAME, .text = field->name, .span = object.span}, 1,
                       sizeof(Token));
        p->at.frame->block_start = p->at.locals;
        if (!field->name)
            declare_members(p, record_field(p, object, field));
        else if (field->problem.message)
            launcher_declare_unknown(p, name, launcher_cause(p, field->problem));
        else if (object.cells.items[field->first]->op == OP_UNDEFINED)
            launcher_declare_unknown(
                p, name,
                "the spec does not give it; add it to its struct under `source.arguments`");
        else
            c_declare(p, name, record_field(p, object, field));
    }
    DeclarationList methods = {0};
    array_each (method, &record->methods)
        array_push(p->arena, &methods, arena_copy(p->arena, *method, 1, sizeof **method));
    record_declare_members(p, &methods);
}

static const Symbol *scope_of(Parser *p, Operand object) {
    const Record *record = object.type->record;
    assert(record);
    Position before = c_jump_to(p, c_inside(p, record->declaration, p->at.token));
    p->at.locals = record->scope;
    c_charge(p, record->fields.count + record->methods.count);
    Operand address = {
        .type = ctype_pointer(p->arena, object.type), object.span, .cells = object.cells};
    c_declare(p, &(Token){TOKEN_NAME, .text = "this", .span = object.span}, address);
    declare_members(p, object);
    return c_jump_to(p, before).locals;
}

const Symbol *record_find_member(Parser *p, Operand object, const char *name) {
    if (object.place != PLACE_CELLS || !object.type->record)
        c_fail(p, object.span,
               "the spec does not give the struct '%s'; list its fields as a map under "
               "`source.arguments`",
               span_text(p->arena, object.span));
    const Record *record = c_failed(p) ? NULL : record_of(p, object.type, object.span);
    const Symbol *member = record && !record->call ? scope_of(p, object) : NULL;
    while (member && strcmp(name, member->name) != 0)
        member = member->outer;
    return member;
}

Operand record_member(Parser *p, Operand object, const char *name) {
    const Symbol *member = record_find_member(p, object, name);
    return member ? c_read_symbol(p, member, object.span)
                  : c_new_cells(p, NULL, ctype_scalar(TYPE_I32), object.span);
}

// A field of one of several objects is one of their fields.
static Operand chosen_field(Parser *p, Operand object, const Token *word) {
    if (object.place != PLACE_CHOICE) {
        const Symbol *member = record_find_member(p, object, word->text);
        return member && !member->used
                   ? c_read_symbol(p, member, object.span)
                   : c_unsupported(p, word->span, "this member of one of several objects");
    }
    return c_choice(p, object.choice->condition, chosen_field(p, object.choice->arms[0], word),
                    chosen_field(p, object.choice->arms[1], word),
                    span_join(object.span, word->span));
}

Operand parse_member(Parser *p, Operand object) {
    c_consume(p, "template");
    const Token *word = c_next(p);
    Span span = span_join(object.span, word->span);
    if (object.place == PLACE_CHOICE)
        return chosen_field(p, object, word);
    const Symbol *member = record_find_member(p, object, word->text);
    if (!member)
        return c_fail(p, word->span, "'%s', of type %s, has no member '%s' that can be read",
                      span_text(p->arena, object.span), ctype_name(p->arena, object.type),
                      word->text);
    if (!member->used)
        return c_read_symbol(p, member, span);
    Declaration *first = member->used->declarations.items[0];
    Operand result = c_void_value(span);
    if (!declaration_is_function(first))
        return c_read_declared(p, first, span);
    parse_call(p, *member->used, (Name){"::", word->text, span, word}, &result);
    return result;
}

// ---- Making objects

static void initialize_members(Parser *p, Operand object, size_t first, bool zeroes);

static void fill(Parser *p, Operand object, bool zeroes) {
    for (size_t i = 0; i < object.cells.count; i++) {
        const Expr *cell = object.cells.items[i];
        bool is_dim3 = ctype_leaf(object.type)->is_dim3;
        if (cell->op == OP_VARIABLE)
            build_assign(&p->builder, cell->variable,
                         !zeroes && !is_dim3
                             ? build_leaf(&p->builder, OP_UNDEFINED, cell->type, object.span)
                         : cell->type == TYPE_POINTER
                             ? build_null(&p->builder, object.span)
                             : build_constant(&p->builder, cell->type, is_dim3, object.span),
                         object.span);
    }
}

static bool is_defaulted(const Declaration *constructor) {
    return !constructor->body && token_is(constructor->end - 2, "default");
}

static DeclarationList constructors_for(Parser *p, Operand object) {
    DeclarationList list = {0};
    const Symbol *scope = scope_of(p, object);
    array_each (constructor, &object.type->record->constructors) {
        if (is_defaulted(*constructor))
            continue;
        Declaration *own = arena_copy(p->arena, *constructor, 1, sizeof *own);
        own->specifiers = own->name;
        own->scope = scope;
        own->meaning = arena_copy(p->arena, &object, 1, sizeof object);
        array_push(p->arena, &list, own);
    }
    return list;
}

static void construct(Parser *p, Operand object, Operands arguments, bool zeroes) {
    bool has_default = false;
    array_each (constructor, &object.type->record->constructors)
        has_default |= is_defaulted(*constructor);
    DeclarationList constructors = constructors_for(p, object);
    c_nest(p);
    if (arguments.count == 1 && ctype_same(arguments.items->type, object.type))
        record_assign(p, object, c_value_of(p, arguments.items[0]), object.span);
    else if (!arguments.count && (has_default || !constructors.count))
        initialize_members(p, object, 0, zeroes);
    else if (constructors.count)
        c_call_overloads(p, constructors, arguments, object.span);
    else
        c_fail(p, object.span, "'%s' has no constructor", ctype_name(p->arena, object.type));
    c_unnest(p);
}

static void initialize_by_default(Parser *p, Operand object, bool zeroes) {
    if (object.type->record)
        construct(p, object, (Operands){0}, zeroes);
    else
        fill(p, object, zeroes);
}

// Reads one value, or a list in braces. An array whose braces are left out takes several values.
static void parse_field_value(Parser *p, Operand field) {
    static const Token nameless = {TOKEN_NAME, .text = "member"};
    field.type = ctype_plain(p->arena, field.type);
    if (field.type->shape != SHAPE_ARRAY) {
        c_store(p, field, c_at(p, "{") ? parse_braced_value(p, field.type) : parse_assignment(p),
                p->last);
    } else if (c_at(p, "{")) {
        copy_cells(p, field.cells, c_declare_array(p, (Specifiers){0}, field.type, &nameless).cells,
                   p->last);
    } else {
        const CType *leaf = ctype_plain(p->arena, ctype_leaf(field.type));
        fill(p, field, true);
        for (size_t at = 0; at < field.cells.count && !c_at_end(p); at += leaf->width) {
            if (at && (!c_at(p, ",") || token_is(c_peek(p) + 1, "}")))
                break;
            if (at)
                c_next(p);
            parse_field_value(p, (Operand){PLACE_CELLS, leaf, field.span,
                                           .cells = {field.cells.items + at, leaf->width, NULL}});
        }
    }
}

static void initialize_member(Parser *p, Operand object, const RecordField *field, bool zeroes) {
    if (!field->count)
        return;
    if (!field->initializer) {
        initialize_by_default(p, record_field(p, object, field), zeroes);
        return;
    }
    Span last = p->last;
    const Symbol *scope = scope_of(p, object);
    Position before = c_jump_to(p, c_inside(p, field->declaration, field->initializer));
    p->at.locals = scope;
    c_consume(p, "=");
    parse_field_value(p, record_field(p, object, field));
    c_jump_to(p, before);
    p->last = last;
}

static void initialize_members(Parser *p, Operand object, size_t first, bool zeroes) {
    const Record *record = object.type->record;
    for (size_t i = first; i < record->fields.count && !c_failed(p); i++)
        initialize_member(p, object, &record->fields.items[i], zeroes);
}

// The brackets that follow the member's name in the constructor's list, or NULL.
static const Token *find_initializer(Parser *p, const Declaration *constructor,
                                     const Record *record, const RecordField *wanted) {
    const Token *token = token_skip(constructor->parameters);
    while (token < constructor->body && !token_is(token, ":"))
        token = token_skip(token);
    for (; token < constructor->body; token = token_skip(token)) {
        if (!token_is_any(token, "( {"))
            continue;
        const RecordField *named = NULL;
        array_each (field, &record->fields)
            if (field->name ? token_is(token - 1, field->name)
                            : !token_is(token - 1, constructor->name->text))
                named = field;
        if (!named)
            c_unsupported(p, token[-1].span, "this initializer of a constructor");
        if (named == wanted)
            return token;
    }
    return NULL;
}

void record_start_constructor(Parser *p, const Declaration *function) {
    Operand object = *(const Operand *)function->meaning;
    const Record *record = object.type->record;
    array_each (field, &record->fields) {
        const Token *open = find_initializer(p, function, record, field);
        if (!open || !field->count) {
            initialize_member(p, object, field, false);
            continue;
        }
        Operand member = record_field(p, object, field);
        member.type = ctype_plain(p->arena, member.type);
        p->at.token = open;
        if (token_is(open, "{"))
            parse_field_value(p, member);
        else if (token_is(open + 1, ")"))
            initialize_by_default(p, member, true);
        else
            c_store(p, member, parse_construction(p, member.type, open->span), open->span);
    }
}

static void parse_aggregate(Parser *p, Operand object) {
    const Record *record = object.type->record;
    size_t next = 0;
    c_expect(p, "{");
    for (size_t count = 0; c_list_continues(p, "}", count); count++) {
        const Token *name = c_consume(p, ".") ? c_next(p) : NULL;
        for (; name && next < record->fields.count; next++) {
            const RecordField *field = &record->fields.items[next];
            if (field->name && token_is(name, field->name))
                break;
            initialize_member(p, object, field, true);
        }
        if (name)
            c_consume(p, "=");
        if (next == record->fields.count)
            c_fail(p, p->last, "'%s' has no member for this value",
                   ctype_name(p->arena, object.type));
        else if (name ? !record->fields.items[next].count : record->gap.message != NULL)
            c_fail_with(p, record->gap);
        else
            parse_field_value(p, record_field(p, object, &record->fields.items[next++]));
    }
    initialize_members(p, object, next, true);
}

static Operands parse_braced_arguments(Parser *p) {
    Operands arguments = {0};
    c_expect(p, "{");
    while (c_list_continues(p, "}", arguments.count))
        array_push(p->arena, &arguments, c_pin_object(p, c_value_of(p, parse_assignment(p))));
    return arguments;
}

Operand record_default(Parser *p, const CType *type, bool zeroes, Span span) {
    if (!is_plain_record(p, type, span) || type->record->call)
        return c_unsupported(p, span, "making this object");
    Operand object = record_new_cells(p, NULL, ctype_plain(p->arena, type), span);
    initialize_by_default(p, object, zeroes);
    return object;
}

Operand parse_record_value(Parser *p, const CType *type, bool is_given, Span span) {
    if (!is_plain_record(p, type, span) || type->record->call)
        return c_unsupported(p, span, "making this object");
    Operand object = record_new_cells(p, NULL, ctype_plain(p->arena, type), span);
    bool is_aggregate = true, closes_template = p->at.closes_template;
    array_each (constructor, &type->record->constructors)
        is_aggregate &= is_defaulted(*constructor);
    p->at.closes_template = false;
    c_nest(p);
    if (c_failed(p) || !is_given)
        initialize_by_default(p, object, false);
    else if (c_at(p, "{") && is_aggregate)
        parse_aggregate(p, object);
    else
        construct(p, object, c_at(p, "{") ? parse_braced_arguments(p) : parse_arguments(p), true);
    c_unnest(p);
    p->at.closes_template = closes_template;
    object.is_expiring = true;
    p->launcher->temporary = object.cells.items;
    object.span = is_given ? c_span_since(p, span) : span;
    return object;
}
