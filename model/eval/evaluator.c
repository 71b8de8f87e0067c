// Walks expressions and statements, one value at a time.
#include <assert.h>
#include <stdlib.h>

#include "model/eval/eval.h"

// A loop is watched for a repeated state only after this many turns, so short ones pay nothing.
enum { FIRST_SNAPSHOT_TURN = 1 << 12 };

static const Value UNDEFINED = {.is_undefined = true};

static Value address_of(const Evaluator *evaluator, Value pointer) {
    uint64_t start = point_address(evaluator->point, pointer.buffer);
    return (Value){.bits = start + pointer.bits,
                   .ideal = pointer.is_lost ? 0 : start + pointer.ideal,
                   .is_lost = pointer.is_lost,
                   .is_undefined = pointer.is_undefined};
}

static bool needs_operand(Op op, unsigned index, Value first) {
    if (op == OP_BOTH || op == OP_SELECT)
        return (index == 1) == (first.bits != 0);
    return op != OP_EITHER || !first.bits;
}

static Value evaluate_operation(Evaluator *evaluator, const Expr *expr) {
    Value operands[3], result;
    operands[0] = evaluate(evaluator, expr->operands[0]);
    for (unsigned i = 1; i < op_operand_count(expr->op); i++)
        if (needs_operand(expr->op, i, operands[0]))
            operands[i] = evaluate(evaluator, expr->operands[i]);
    if (op_apply(expr, operands, &result)) {
        evaluator->has_faulted = true;
        if (evaluator->on_fault)
            evaluator->on_fault(evaluator->context, expr, operands);
    }
    return result;
}

// Without a point, only constants have a value.
static Value evaluate_input(Evaluator *evaluator, const Expr *expr) {
    if (!evaluator->point) {
        evaluator->has_faulted = true;
        return UNDEFINED;
    }
    switch (expr->op) {
    case OP_VARIABLE: return evaluator->variables[expr->variable];
    case OP_INDEX: return value_from_bits(TYPE_U32, evaluator->indices[expr->index]);
    case OP_BUFFER: return (Value){.buffer = expr->buffer, .rank = evaluator->indices[INDEX_RANK]};
    case OP_ADDRESS: return address_of(evaluator, evaluate(evaluator, expr->operands[0]));
    default: return UNDEFINED;
    }
}

Value evaluate(Evaluator *evaluator, const Expr *expr) {
    if (expr->op == OP_CONSTANT)
        return value_from_bits(expr->type, expr->bits);
    if (expr->op == OP_ADDRESS || op_operand_count(expr->op) == 0)
        return evaluate_input(evaluator, expr);
    return evaluate_operation(evaluator, expr);
}

bool expr_constant(const Expr *expr, Value *result) {
    Evaluator evaluator = {0};
    *result = evaluate(&evaluator, expr);
    return !evaluator.has_faulted;
}

// Each function below returns the statement that cuts its work short, or NULL.
static const Stmt *run_block(Evaluator *evaluator, const Block *block);

static const Stmt *halt(Evaluator *evaluator, Halt reason, const Stmt *stmt) {
    evaluator->halt = reason;
    evaluator->halted_at = stmt;
    return stmt;
}

// Brent's cycle detection: compares each state with that of the last turn that was a power of two.
static bool state_repeats(const Evaluator *evaluator, uint64_t turn, Value **snapshot) {
    if (turn < FIRST_SNAPSHOT_TURN)
        return false;
    size_t count = evaluator->point->spec->variables.count, same = 0;
    const Value *now = evaluator->variables;
    if ((turn & (turn - 1)) == 0) {
        free(*snapshot);
        *snapshot = calloc(count + 1, sizeof *now);
        if (*snapshot)
            memcpy(*snapshot, now, count * sizeof *now);
        return false;
    }
    const Value *then = *snapshot;
    while (then && same < count && then[same].bits == now[same].bits &&
           then[same].buffer == now[same].buffer && then[same].rank == now[same].rank)
        same++;
    return same == count;
}

static const Stmt *run_loop(Evaluator *evaluator, const Stmt *stmt) {
    const Loop *loop = &stmt->loop;
    const Stmt *cut = NULL;
    Value *snapshot = NULL;
    for (uint64_t turn = 1; !cut; turn++) {
        cut = run_block(evaluator, &loop->head);
        if (cut || !evaluate(evaluator, loop->condition).bits)
            break;
        if (evaluator->steps_left == 0) {
            cut = halt(evaluator, HALT_TIRED, stmt);
        } else if (state_repeats(evaluator, turn, &snapshot)) {
            cut = halt(evaluator, HALT_ENDLESS, stmt);
        } else {
            evaluator->steps_left--;
            cut = run_block(evaluator, &loop->body);
        }
        if (!cut)
            cut = run_block(evaluator, &loop->step);
    }
    free(snapshot);
    return cut;
}

static const Stmt *run_scope(Evaluator *evaluator, const Scope *scope) {
    const Stmt *cut = run_block(evaluator, &scope->body);
    return cut && cut->kind == STMT_LEAVE && cut->scope.label == scope->label ? NULL : cut;
}

static void run_load(Evaluator *evaluator, const Stmt *stmt) {
    Value pointer = evaluate(evaluator, stmt->access.address.pointer);
    for (unsigned lane = 0; lane < stmt->access.width; lane++)
        evaluator->variables[stmt->access.results[lane]] =
            evaluator->on_load ? evaluator->on_load(evaluator->context, stmt, pointer, lane)
                               : UNDEFINED;
}

static const Stmt *run_statement(Evaluator *evaluator, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_ASSIGN:
        evaluator->variables[stmt->assign.variable] = evaluate(evaluator, stmt->assign.value);
        return NULL;
    case STMT_IF:
        return run_block(evaluator, evaluate(evaluator, stmt->branch.condition).bits
                                        ? &stmt->branch.then
                                        : &stmt->branch.otherwise);
    case STMT_LOOP: return run_loop(evaluator, stmt);
    case STMT_SCOPE: return run_scope(evaluator, &stmt->scope);
    case STMT_LEAVE: return stmt;
    case STMT_EXIT: return halt(evaluator, HALT_EXITED, stmt);
    case STMT_REQUIRE:
        if (!evaluate(evaluator, stmt->require.condition).bits && evaluator->on_failed)
            evaluator->on_failed(evaluator->context, stmt);
        return NULL;
    case STMT_LOAD: run_load(evaluator, stmt); return NULL;
    default: assert(false && "only the simulator runs this statement"); return NULL;
    }
}

static const Stmt *run_block(Evaluator *evaluator, const Block *block) {
    array_each (stmt, block) {
        const Stmt *cut = run_statement(evaluator, *stmt);
        if (cut)
            return cut;
    }
    return NULL;
}

bool evaluate_block(Evaluator *evaluator, const Block *block) {
    return !run_block(evaluator, block);
}

Value evaluate_code(Evaluator *evaluator, const Code *code) {
    return evaluate_block(evaluator, &code->setup) ? evaluate(evaluator, code->value) : UNDEFINED;
}
