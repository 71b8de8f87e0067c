// What each instruction reads and assigns.
#include "sim/flow/program.h"

typedef struct Visitor {
    ExprVisit *visit;
    void *context;
} Visitor;

static void offer(const Visitor *visitor, const Expr *expr) {
    if (expr)
        visitor->visit(expr, visitor->context);
}

static void offer_address(Address *address, void *visitor) {
    offer(visitor, address->pointer);
}

static void offer_numbers(const Visitor *visitor, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_REQUIRE:
        offer(visitor, stmt->require.condition);
        array_each (value, &stmt->require.values)
            offer(visitor, *value);
        break;
    case STMT_LOAD: offer(visitor, stmt->access.counted); break;
    case STMT_STORE:
        for (unsigned i = 0; i < stmt->access.width; i++)
            offer(visitor, stmt->access.values[i]);
        break;
    case STMT_ATOMIC: offer(visitor, stmt->atomic.value); break;
    case STMT_SHUFFLE:
        offer(visitor, stmt->shuffle.mask);
        offer(visitor, stmt->shuffle.value);
        offer(visitor, stmt->shuffle.lane);
        offer(visitor, stmt->shuffle.width);
        break;
    case STMT_TEAM:
        offer(visitor, stmt->team.count);
        array_each (operand, &stmt->team.sources)
            offer(visitor, operand->flag);
        array_each (operand, &stmt->team.destinations)
            offer(visitor, operand->flag);
        break;
    case STMT_COPY: offer(visitor, stmt->copy.bytes); break;
    case STMT_SYNC:
        offer(visitor, stmt->sync.numbers[0]);
        offer(visitor, stmt->sync.numbers[1]);
        break;
    default: break;
    }
}

void instruction_each_input(const Instruction *instruction, ExprVisit *visit, void *context) {
    Visitor visitor = {visit, context};
    offer(&visitor, instruction->condition);
    if (instruction->action == ACTION_ASSIGN)
        offer(&visitor, instruction->stmt->assign.value);
    if (instruction->action == ACTION_EFFECT) {
        stmt_each_address((Stmt *)instruction->stmt, offer_address, &visitor);
        offer_numbers(&visitor, instruction->stmt);
    }
}

void instruction_each_output(const Instruction *instruction, VariableVisit *visit, void *context) {
    const Stmt *stmt = instruction->stmt;
    if (instruction->action == ACTION_ASSIGN)
        visit(stmt->assign.variable, context);
    if (instruction->action == ACTION_RECEIVE)
        visit(stmt->shuffle.result, context);
    if (instruction->action != ACTION_EFFECT)
        return;
    if (stmt->kind == STMT_ATOMIC && stmt->atomic.result != NO_VARIABLE)
        visit(stmt->atomic.result, context);
    for (unsigned i = 0; stmt->kind == STMT_LOAD && i < stmt->access.width; i++)
        visit(stmt->access.results[i], context);
}

void expr_each_variable(const Expr *expr, VariableVisit *visit, void *context) {
    if (expr->op == OP_VARIABLE)
        visit(expr->variable, context);
    for (unsigned i = 0; i < 3 && expr->operands[i]; i++)
        expr_each_variable(expr->operands[i], visit, context);
}
