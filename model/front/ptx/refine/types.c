// Gives variables, accesses and the kernel's own buffers the types that their uses call for. Every
// expression keeps its C value.
#include <assert.h>

#include "model/front/ptx/instructions/translator.h"
#include "model/front/ptx/refine/readings.h"
#include "model/numerics/number.h"

typedef struct Typing {
    Builder *builder;
    Readings readings;
    const BufferId *homes;
    Type *floats;         // by variable: the float type that it is made or used as, or TYPE_VOID
    bool *has_unsigned;   // by variable: something other than a signed number is assigned to it
    bool *has_negation;   // by variable: as when a loop counts up from -n to 0
    bool *has_fixed_type; // by variable: its statement or its buffer says what it is
} Typing;

static Type with_sign(Type type, bool is_signed) {
    return type_integer(8 * type_size(type), is_signed);
}

static Type *type_of(const Typing *typing, VariableId variable) {
    return &typing->builder->spec->variables.items[variable].type;
}

// The type of the elements that an access moves, if its buffer is the spec's and says so.
static Type element_type(const Typing *typing, const Stmt *stmt) {
    BufferId home = typing->homes[stmt->id];
    if (home >= typing->readings.solver->draft->first_buffer)
        return TYPE_VOID;
    Type type = typing->builder->spec->buffers.items[home].type;
    bool suits = type_is_number(type) && type != TYPE_BOOL &&
                 type_size(type) == type_size(stmt->access.type);
    return suits ? type : TYPE_VOID;
}

static Type float_type_of(const Typing *typing, const Expr *expr) {
    if (type_is_float(expr->type))
        return expr->type;
    if (expr->op == OP_BITCAST)
        return float_type_of(typing, expr->operands[0]);
    if (expr->op != OP_SELECT)
        return expr->op == OP_VARIABLE ? typing->floats[expr->variable] : TYPE_VOID;
    Type first = float_type_of(typing, expr->operands[1]);
    return first ? first : float_type_of(typing, expr->operands[2]);
}

static void mark_float(Typing *typing, VariableId variable, Type type) {
    if (type_is_float(type) && !typing->floats[variable] && !typing->readings.variables[variable]) {
        typing->floats[variable] = type;
        ptx_facts_changed(typing->readings.solver, variable);
    }
}

// `type` is what the value is used as.
static void mark_uses(Typing *typing, const Expr *expr, Type type) {
    if (draft_owns(typing->readings.solver->draft, expr))
        mark_float(typing, expr->variable, type);
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        mark_uses(typing, expr->operands[at],
                  expr->op == OP_BITCAST        ? expr->type
                  : expr->op == OP_SELECT && at ? type
                                                : TYPE_VOID);
}

static bool is_copy(const Stmt *stmt) {
    return stmt->kind == STMT_ASSIGN ||
           (stmt->kind == STMT_WARP && warp_is_shuffle(stmt->warp.kind));
}

static void find_floats(Stmt *stmt, void *context) {
    Typing *typing = context;
    const Effects *effects = stmt->effects;
    Type type = TYPE_VOID;
    if (stmt->kind == STMT_LOAD || stmt->kind == STMT_STORE)
        type = element_type(typing, stmt);
    array_each (input, &effects->inputs)
        if (input->use == USE_DATA && is_copy(stmt))
            type = float_type_of(typing, *input->value);
    array_each (output, &effects->outputs) {
        mark_float(typing, **output, type);
        type = is_copy(stmt) ? typing->floats[**output] : type;
    }
    array_each (input, &effects->inputs)
        mark_uses(typing, *input->value, input->use == USE_DATA ? type : TYPE_VOID);
}

static Type preferred_type(const Typing *typing, VariableId variable) {
    Type type = *type_of(typing, variable);
    if (!type_is_integer(type) || type == TYPE_BOOL)
        return type;
    if (typing->floats[variable])
        return typing->floats[variable];
    bool is_bits = typing->readings.contents[variable] == CONTENT_BITS;
    return with_sign(type,
                     !typing->has_unsigned[variable] || typing->has_negation[variable] ||
                         (is_bits && reading_is_signed(typing->readings.variables[variable])));
}

static void type_outputs(Typing *typing, Stmt *stmt) {
    if (stmt->kind == STMT_LOAD) {
        Type given = element_type(typing, stmt);
        stmt->access.type = given ? given : preferred_type(typing, stmt->access.results[0]);
        array_each (output, &stmt->effects->outputs) {
            *type_of(typing, **output) = stmt->access.type;
            typing->has_fixed_type[**output] = given != TYPE_VOID;
        }
    } else {
        array_each (output, &stmt->effects->outputs)
            if (is_copy(stmt))
                *type_of(typing, **output) = preferred_type(typing, **output);
    }
}

static const Expr *unary(Typing *typing, Op op, Type type, const Expr *value) {
    assert(value);
    return build_op(typing->builder, op, type, value->span, value, NULL, NULL);
}

// The same bits as another type of the same size. An integer keeps its ideal value.
static const Expr *coerce(Typing *typing, const Expr *value, Type type) {
    const Expr *inner = value->operands[0];
    if (value->type == type)
        return value;
    bool is_relabelled = is_integer_conversion(value) && type_size(inner->type) == type_size(type);
    if (is_relabelled ||
        (value->op == OP_BITCAST && (type_is_float(type) || !type_is_integer(inner->type))))
        return coerce(typing, inner, type);
    if (value->op == OP_UNDEFINED)
        return build_leaf(typing->builder, OP_UNDEFINED, type, value->span);
    if (value->op == OP_CONSTANT && ptx_content_of(&typing->readings, value) == CONTENT_SMALL)
        return build_constant(typing->builder, type, value->bits, value->span);
    if (type_is_integer(type) && type_is_integer(value->type))
        return unary(typing, OP_CONVERT, type, value);
    if (value->op == OP_CONSTANT)
        return build_constant(typing->builder, type, number_bitcast(type, value->bits),
                              value->span);
    if (value->op == OP_SELECT && type_is_float(type))
        return build_op(typing->builder, OP_SELECT, type, value->span, inner,
                        coerce(typing, value->operands[1], type),
                        coerce(typing, value->operands[2], type));
    return unary(typing, OP_BITCAST, type, value);
}

// The same bits, with the ideal value that they have in `type`.
static const Expr *reread(Typing *typing, const Expr *value, Type type) {
    if (value->op == OP_CONSTANT)
        return build_constant(typing->builder, type, integer_cut(type, value->bits), value->span);
    return value->type == type ? value : unary(typing, OP_BITCAST, type, value);
}

static const Expr *rewrite_read(Typing *typing, const Expr *read, Reading reading) {
    const Expr *value = build_read(typing->builder, read->variable, read->span);
    bool keeps_sign = reading == READING_NONE ||
                      (reading == READING_TERM && typing->has_fixed_type[read->variable]);
    if (!keeps_sign && ptx_content_of(&typing->readings, read) == CONTENT_BITS)
        value = reread(typing, value, with_sign(read->type, reading_is_signed(reading)));
    return coerce(typing, value, read->type);
}

// An operation on bits, whose operands are rewritten, in the type that it is read as.
static const Expr *retype_source(Typing *typing, const Expr *expr, Type type) {
    const Expr *operands[2] = {0};
    switch (expr->op) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_COMPLEMENT:
    case OP_WRAPPING:
        for (unsigned at = 0; at < expr_operand_count(expr); at++)
            operands[at] = expr->operands[at]->op == OP_CONSTANT
                               ? reread(typing, expr->operands[at], type)
                               : coerce(typing, expr->operands[at], type);
        return build_op(typing->builder, expr->op, type, expr->span, operands[0], operands[1],
                        NULL);
    case OP_BITCAST: return unary(typing, OP_BITCAST, type, expr->operands[0]);
    case OP_SELECT: return expr;
    case OP_CONVERT:
        if (type_size(expr->operands[0]->type) > type_size(type))
            return unary(typing, OP_WRAPPING, type, coerce(typing, expr, type));
        return type_size(expr->operands[0]->type) == type_size(type) ? expr
                                                                     : reread(typing, expr, type);
    default: return reread(typing, expr, type);
    }
}

static const Expr *rewrite(Typing *typing, const Expr *expr, Reading reading) {
    if (draft_owns(typing->readings.solver->draft, expr))
        return rewrite_read(typing, expr, reading);
    const Expr *operands[3] = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++) {
        const Expr *operand = expr->operands[at];
        bool is_mask = operand->op == OP_CONSTANT && expr->op != OP_SELECT;
        operands[at] = is_mask ? operand
                               : rewrite(typing, operand,
                                         ptx_operand_reading(&typing->readings, expr, at, reading));
    }
    bool is_relabelling = operands[0] && is_integer_conversion(expr) &&
                          type_size(expr->type) == type_size(operands[0]->type);
    if (is_relabelling || (expr->op == OP_BITCAST && type_is_float(expr->type)))
        return coerce(typing, operands[0], expr->type);
    const Expr *result = expr->implicit && expr->op == OP_CONVERT
                             ? unary(typing, OP_CONVERT, expr->type, operands[0])
                             : build_with_operands(typing->builder, expr, operands);
    if (reading == READING_NONE || ptx_content_of(&typing->readings, expr) != CONTENT_BITS)
        return result;
    return coerce(typing,
                  retype_source(typing, result, with_sign(expr->type, reading_is_signed(reading))),
                  expr->type);
}

static const Expr *assigned_value(Typing *typing, const Assign *assign) {
    Reading reading = typing->readings.variables[assign->variable];
    // A counter that starts at -1 is easier to prove things of than one that starts at 2^32 - 1.
    if (reading == READING_NONE && assign->value->op == OP_CONSTANT &&
        typing->readings.contents[assign->variable] == CONTENT_NUMBER)
        reading = READING_TERM;
    return coerce(typing, rewrite(typing, assign->value, reading),
                  *type_of(typing, assign->variable));
}

// A buffer that is declared as bytes gets the narrowest type that it is accessed as.
static void note_access(Typing *typing, const Stmt *stmt, Type type, Type *narrowest) {
    const Draft *draft = typing->readings.solver->draft;
    BufferId home = typing->homes[stmt->id];
    if (home == NULL_BUFFER || home < draft->first_buffer)
        return;
    Type *known = &narrowest[home - draft->first_buffer];
    if (!*known || type_size(type) < type_size(*known) ||
        (type_size(type) == type_size(*known) && type_is_float(type)))
        *known = type;
}

static void rewrite_statement(Typing *typing, Stmt *stmt, Type *narrowest) {
    Type data = TYPE_VOID;
    if (stmt->kind == STMT_STORE) {
        data = element_type(typing, stmt);
        data = data ? data : float_type_of(typing, stmt->access.values[0]);
        data = stmt->access.type = data ? data : stmt->access.type;
    } else if (stmt->kind == STMT_WARP && is_copy(stmt)) {
        data = *type_of(typing, stmt->warp.result);
    }
    array_each (input, &stmt->effects->inputs) {
        const Expr *value = stmt->kind == STMT_ASSIGN
                                ? assigned_value(typing, &stmt->assign)
                                : rewrite(typing, *input->value, READING_NONE);
        *input->value = data && input->use == USE_DATA ? coerce(typing, value, data) : value;
    }
    stmt_update_effects(typing->builder->arena, stmt);
    if (stmt->kind == STMT_LOAD || stmt->kind == STMT_STORE || stmt->kind == STMT_ATOMIC)
        note_access(typing, stmt, stmt->effects->accesses.items->type, narrowest);
}

void ptx_choose_types(Draft *draft, const BufferId *homes) {
    Solver solver;
    ptx_start_solver(&solver, draft);
    Typing typing = {&draft->builder,          ptx_find_readings(&solver), homes,
                     draft_table(draft, Type), draft_table(draft, bool),   draft_table(draft, bool),
                     draft_table(draft, bool)};
    ptx_solve(&solver, false, find_floats, &typing);
    array_each (item, &solver.statements) {
        const Expr *value = (*item)->kind == STMT_ASSIGN ? (*item)->assign.value : NULL;
        bool is_signed =
            value && is_integer_conversion(value) && type_is_signed(value->operands[0]->type);
        array_each (output, &(*item)->effects->outputs) {
            typing.has_unsigned[**output] |= !is_signed;
            typing.has_negation[**output] |= value && value->op == OP_NEGATE;
        }
    }
    array_each (stmt, &solver.statements)
        type_outputs(&typing, *stmt);
    Type *narrowest = arena_array(draft->builder.arena, Type, draft->objects.count);
    array_each (stmt, &solver.statements)
        rewrite_statement(&typing, *stmt, narrowest);
    for (size_t at = 0; at < draft->objects.count; at++) {
        Buffer *buffer = &draft->builder.spec->buffers.items[draft->first_buffer + at];
        uint64_t aligned = draft->objects.items[at].size | buffer->align;
        if (buffer->type == TYPE_U8 && narrowest[at] && aligned % type_size(narrowest[at]) == 0)
            buffer->type = narrowest[at];
    }
}
