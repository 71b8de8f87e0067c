// The host has no pointer variables. So each one of a launcher becomes two numbers: its origin,
// which says what it points into, and its offset in bytes.
#include <assert.h>

#include "model/front/c/launcher/launcher.h"

// Null is 0, and a handle is its own number. The others count from 1.
typedef struct PointerOrigin {
    int32_t number;
    const Expr *start;
} PointerOrigin;

// All that a pointer may be, in any order of the code.
typedef struct Reach {
    ARRAY(PointerOrigin) origins;
    bool is_moved; // an uninitialized pointer is one with an uninitialized offset
} Reach;

typedef struct Split {
    Reach reach;
    VariableId origin, offset;
} Split;

struct Pointers {
    Parser *p;
    Split *variables; // by VariableId
    ExprList starts;
    bool has_grown;
};

static bool depends_on_rank(const Expr *expr) {
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        if (depends_on_rank(expr->operands[at]))
            return true;
    return expr->op == OP_INDEX || expr->op == OP_PEER;
}

// What the spec gives may differ by rank, and then the host cannot take it apart.
static bool is_start(const Expr *pointer) {
    return pointer->op == OP_BUFFER || pointer->op == OP_PEER || pointer->op == OP_POINTER ||
           (pointer->op == OP_OFFSET && depends_on_rank(pointer->operands[1])) ||
           (pointer->op == OP_SELECT && depends_on_rank(pointer->operands[0]));
}

static bool is_handle(const Expr *start) {
    return start->op == OP_BUFFER && start->buffer >= HANDLE_STRING && start->buffer != NULL_BUFFER;
}

static int32_t number_of(Pointers *pointers, const Expr *start) {
    if (start->op == OP_BUFFER && start->buffer >= HANDLE_STRING)
        return is_handle(start) ? (int32_t)start->buffer : 0;
    array_each (known, &pointers->starts)
        if (start->op == OP_BUFFER ? expr_is_same_node(*known, start) : *known == start)
            return (int32_t)(known - pointers->starts.items) + 1;
    array_push(pointers->p->arena, &pointers->starts, start);
    return (int32_t)pointers->starts.count;
}

static void add_origin(Pointers *pointers, Reach *reach, PointerOrigin origin) {
    c_charge(pointers->p, 1 + reach->origins.count / 16);
    array_each (known, &reach->origins)
        if (known->number == origin.number)
            return;
    array_push(pointers->p->arena, &reach->origins, origin);
}

static void add_reach(Pointers *pointers, Reach *reach, const Expr *pointer) {
    if (is_start(pointer)) {
        add_origin(pointers, reach, (PointerOrigin){number_of(pointers, pointer), pointer});
    } else if (pointer->op == OP_VARIABLE) {
        const Reach other = pointers->variables[pointer->variable].reach;
        array_each (origin, &other.origins)
            add_origin(pointers, reach, *origin);
        reach->is_moved |= other.is_moved;
    } else if (pointer->op == OP_SELECT) {
        add_reach(pointers, reach, pointer->operands[1]);
        add_reach(pointers, reach, pointer->operands[2]);
    } else {
        assert(pointer->op == OP_OFFSET || pointer->op == OP_UNDEFINED);
        reach->is_moved = true;
        if (pointer->op == OP_OFFSET)
            add_reach(pointers, reach, pointer->operands[0]);
    }
}

static Reach reach_of(Pointers *pointers, const Expr *pointer) {
    Reach reach = {0};
    add_reach(pointers, &reach, pointer);
    return reach;
}

static bool assigns_pointer(const Stmt *stmt) {
    return stmt->kind == STMT_ASSIGN && stmt->assign.value->type == TYPE_POINTER;
}

static void widen(Stmt *stmt, void *context) {
    Pointers *pointers = context;
    if (!assigns_pointer(stmt))
        return;
    Reach *reach = &pointers->variables[stmt->assign.variable].reach, before = *reach;
    add_reach(pointers, reach, stmt->assign.value);
    pointers->has_grown |=
        reach->origins.count != before.origins.count || reach->is_moved != before.is_moved;
}

static const Expr *without_pointers(Pointers *pointers, const Expr *number);

static const Expr *op(Pointers *pointers, Op code, Type type, const Expr *a, const Expr *b,
                      const Expr *c) {
    return build_op(&pointers->p->builder, code, type, a->span, a, b, c);
}

const Expr *pointers_origin(Pointers *pointers, const Expr *pointer) {
    Parser *p = pointers->p;
    if (is_start(pointer))
        return c_integer(p, TYPE_I32, number_of(pointers, pointer), pointer->span);
    if (pointer->op == OP_VARIABLE)
        return build_read(&p->builder, pointers->variables[pointer->variable].origin,
                          pointer->span);
    if (pointer->op == OP_SELECT)
        return op(pointers, OP_SELECT, TYPE_I32, without_pointers(pointers, pointer->operands[0]),
                  pointers_origin(pointers, pointer->operands[1]),
                  pointers_origin(pointers, pointer->operands[2]));
    return pointer->op == OP_OFFSET
               ? pointers_origin(pointers, pointer->operands[0])
               : build_leaf(&p->builder, OP_UNDEFINED, TYPE_I32, pointer->span);
}

static const Expr *offset_of(Pointers *pointers, const Expr *pointer) {
    Parser *p = pointers->p;
    Span span = pointer->span;
    if (!reach_of(pointers, pointer).is_moved)
        return c_integer(p, TYPE_I64, 0, span);
    if (pointer->op == OP_VARIABLE)
        return build_read(&p->builder, pointers->variables[pointer->variable].offset, span);
    if (pointer->op == OP_UNDEFINED)
        return build_leaf(&p->builder, OP_UNDEFINED, TYPE_I64, span);
    if (pointer->op == OP_SELECT)
        return op(pointers, OP_SELECT, TYPE_I64, without_pointers(pointers, pointer->operands[0]),
                  offset_of(pointers, pointer->operands[1]),
                  offset_of(pointers, pointer->operands[2]));
    const Expr *bytes =
        op(pointers, OP_MULTIPLY, TYPE_I64, without_pointers(pointers, pointer->operands[1]),
           c_integer(p, TYPE_I64, pointer->stride, span), NULL);
    return build_op(&p->builder, OP_ADD, TYPE_I64, span, offset_of(pointers, pointer->operands[0]),
                    bytes, NULL);
}

const Expr *pointers_rebuild(Pointers *pointers, const Expr *pointer) {
    Parser *p = pointers->p;
    Reach reach = reach_of(pointers, pointer);
    const Expr *start = NULL;
    array_each (origin, &reach.origins) {
        if (is_handle(origin->start))
            return NULL;
        const Expr *own = c_placed(p, origin->start, pointer->span);
        start = !start ? own
                       : op(pointers, OP_SELECT, TYPE_POINTER,
                            op(pointers, OP_EQUAL, TYPE_BOOL, pointers_origin(pointers, pointer),
                               c_integer(p, TYPE_I32, origin->number, pointer->span), NULL),
                            own, start);
    }
    if (!start || !reach.is_moved)
        return start ? start : build_leaf(&p->builder, OP_UNDEFINED, TYPE_POINTER, pointer->span);
    Expr *moved = build_op(&p->builder, OP_OFFSET, TYPE_POINTER, pointer->span, start,
                           offset_of(pointers, pointer), NULL);
    moved->stride = 1;
    return moved;
}

static bool can_be_compared(Pointers *pointers, const Expr *pointer, const Expr *other) {
    Reach reach = reach_of(pointers, pointer);
    bool is_null = other->op == OP_BUFFER && other->buffer == NULL_BUFFER, can = true;
    array_each (origin, &reach.origins)
        can &= origin->number != HANDLE_STREAM &&
               (is_null || (origin->number != HANDLE_STRING && origin->start->op == OP_BUFFER));
    return can;
}

static const Expr *compare(Pointers *pointers, const Expr *comparison) {
    const Expr *a = comparison->operands[0], *b = comparison->operands[1];
    if (!can_be_compared(pointers, a, b) || !can_be_compared(pointers, b, a))
        c_fail(pointers->p, comparison->span, "the spec does not say how these pointers compare");
    const Expr *same = op(pointers, OP_EQUAL, TYPE_BOOL, pointers_origin(pointers, a),
                          pointers_origin(pointers, b), NULL);
    if (reach_of(pointers, a).is_moved || reach_of(pointers, b).is_moved)
        same = op(
            pointers, OP_BOTH, TYPE_BOOL, same,
            op(pointers, OP_EQUAL, TYPE_BOOL, offset_of(pointers, a), offset_of(pointers, b), NULL),
            NULL);
    return comparison->op == OP_EQUAL ? same : op(pointers, OP_NOT, TYPE_BOOL, same, NULL, NULL);
}

// An address stays in the host's code, as that of a buffer plus an offset.
static const Expr *without_pointers(Pointers *pointers, const Expr *number) {
    const Expr *operands[3] = {0};
    if ((number->op == OP_EQUAL || number->op == OP_NOT_EQUAL) &&
        number->operands[0]->type == TYPE_POINTER)
        return compare(pointers, number);
    for (unsigned at = 0; at < expr_operand_count(number); at++) {
        const Expr *operand = number->operands[at];
        operands[at] = operand->type == TYPE_POINTER ? pointers_rebuild(pointers, operand)
                                                     : without_pointers(pointers, operand);
        if (!operands[at] || depends_on_rank(operands[at])) {
            c_fail(pointers->p, operand->span, "the spec does not give the host this address");
            return number;
        }
    }
    return build_with_operands(&pointers->p->builder, number, operands);
}

static void split_assignment(Pointers *pointers, const Stmt *stmt) {
    Builder *builder = &pointers->p->builder;
    const Split *split = &pointers->variables[stmt->assign.variable];
    const Expr *value = stmt->assign.value, *origin = pointers_origin(pointers, value);
    if (split->reach.is_moved) {
        origin = c_pinned(pointers->p, origin); // each of the two may read the other
        build_assign(builder, split->offset, offset_of(pointers, value), stmt->span);
    }
    build_assign(builder, split->origin, origin, stmt->span);
}

static void rewrite(Pointers *pointers, Block *block) {
    Parser *p = pointers->p;
    Block rewritten = {0};
    Block *outer = build_into(&p->builder, &rewritten);
    array_each (item, block) {
        Stmt *stmt = *item;
        if (assigns_pointer(stmt)) {
            split_assignment(pointers, stmt);
            continue;
        }
        const Expr **value = stmt->kind == STMT_ASSIGN    ? &stmt->assign.value
                             : stmt->kind == STMT_IF      ? &stmt->branch.condition
                             : stmt->kind == STMT_LOOP    ? &stmt->loop.condition
                             : stmt->kind == STMT_REQUIRE ? &stmt->require.condition
                                                          : NULL;
        if (value)
            *value = without_pointers(pointers, *value);
        for (size_t i = 0; stmt->kind == STMT_REQUIRE && i < stmt->require.values.count; i++)
            stmt->require.values.items[i] =
                without_pointers(pointers, stmt->require.values.items[i]);
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            rewrite(pointers, inner[at]);
        array_push(p->arena, &rewritten, stmt);
    }
    build_into(&p->builder, outer);
    *block = rewritten;
}

Pointers *pointers_split(Parser *p, Block *code, Block *presets) {
    const Spec *spec = p->builder.spec;
    size_t count = spec->variables.count;
    Pointers *pointers = arena_make(p->arena, Pointers);
    *pointers = (Pointers){p, .variables = arena_array(p->arena, Split, count)};
    do {
        pointers->has_grown = false;
        block_walk(code, widen, pointers);
    } while (pointers->has_grown && !c_failed(p));
    Block *outer = build_into(&p->builder, presets);
    for (size_t id = 0; id < count; id++) {
        Variable variable = spec->variables.items[id];
        Split *split = &pointers->variables[id];
        if (variable.type != TYPE_POINTER || variable.storage != STORAGE_HOST)
            continue;
        split->origin = build_define(&p->builder, NULL, c_integer(p, TYPE_I32, 0, variable.span));
        if (split->reach.is_moved)
            split->offset =
                build_define(&p->builder, NULL, c_integer(p, TYPE_I64, 0, variable.span));
    }
    build_into(&p->builder, outer);
    rewrite(pointers, code);
    return pointers;
}
