#include "sim/flow/program.h"

#include <assert.h>

typedef struct OpenScope {
    uint32_t label;
    ARRAY(uint32_t) leaves;
    struct OpenScope *outer;
} OpenScope;

typedef struct Compiler {
    Arena *arena;
    const Spec *spec;
    SimtProgram *program;
    const LoopNest *nest;
    OpenScope *scope;
    ARRAY(uint32_t) block_ends; // by instruction: the last one of the block that holds it
    uint32_t at;
    VariableId lowest, highest;
} Compiler;

static bool receives(const Stmt *stmt) {
    return stmt->effects->peers != SCOPE_THREAD && stmt->effects->outputs.count &&
           stmt->kind != STMT_MATRIX;
}

void instruction_each_input(const Instruction *instruction, ExprVisit *visit, void *context) {
    if (instruction->condition)
        visit(instruction->condition, context);
    if (instruction->action == ACTION_ASSIGN || instruction->action == ACTION_EFFECT)
        array_each (input, &instruction->stmt->effects->inputs)
            visit(*input->value, context);
}

void instruction_each_output(const Instruction *instruction, VariableVisit *visit, void *context) {
    Action action = instruction->action;
    if (action == ACTION_ASSIGN || action == ACTION_RECEIVE ||
        (action == ACTION_EFFECT && !receives(instruction->stmt)))
        array_each (output, &instruction->stmt->effects->outputs)
            visit(**output, context);
}

void expr_each_variable(const Expr *expr, VariableVisit *visit, void *context) {
    if (expr->op == OP_VARIABLE)
        visit(expr->variable, context);
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        expr_each_variable(expr->operands[i], visit, context);
}

static uint32_t here(const Compiler *compiler) {
    return (uint32_t)compiler->program->code.count;
}

static uint32_t emit(Compiler *compiler, Action action, const Stmt *stmt, const Expr *condition) {
    array_push(compiler->arena, &compiler->program->code,
               {action, 0, stmt, condition, .nest = compiler->nest});
    array_push(compiler->arena, &compiler->block_ends, 0);
    return here(compiler) - 1;
}

static void aim(const Compiler *compiler, uint32_t jump, uint32_t target) {
    compiler->program->code.items[jump].target = target;
}

static void compile_block(Compiler *compiler, const Block *block);

static void compile_assign(Compiler *compiler, const Stmt *stmt) {
    emit(compiler, ACTION_ASSIGN, stmt, NULL);
}

static void compile_exit(Compiler *compiler, const Stmt *stmt) {
    emit(compiler, ACTION_EXIT, stmt, NULL);
}

static void compile_if(Compiler *compiler, const Stmt *stmt) {
    uint32_t skip = emit(compiler, ACTION_BRANCH, stmt, stmt->branch.condition);
    compile_block(compiler, &stmt->branch.then);
    if (stmt->branch.otherwise.count) {
        uint32_t over = emit(compiler, ACTION_JUMP, stmt, NULL);
        aim(compiler, skip, here(compiler));
        compile_block(compiler, &stmt->branch.otherwise);
        skip = over;
    }
    aim(compiler, skip, here(compiler));
}

static bool constant_of(const Expr *expr, Wide *number) {
    Value value;
    if (!type_is_integer(expr->type) || !expr_constant(expr, &value))
        return false;
    *number = value_integer(expr->type, value);
    return true;
}

// As `count >= 0` does for an unsigned count.
static bool always_holds(const Expr *condition) {
    Wide bound;
    if (constant_of(condition, &bound))
        return bound;
    if (!op_compares(condition->op) || !constant_of(condition->operands[1], &bound))
        return false;
    Type type = condition->operands[0]->type;
    switch (condition->op) {
    case OP_GREATER_EQUAL: return type_min(type) >= bound;
    case OP_LESS_EQUAL: return type_max(type) <= bound;
    default: return false;
    }
}

// A jump out of a loop has no target yet when the loop has been compiled.
static bool has_way_out(const Compiler *compiler, uint32_t head) {
    for (uint32_t at = head; at < here(compiler); at++) {
        const Instruction *instruction = &compiler->program->code.items[at];
        if (instruction->action == ACTION_EXIT ||
            (instruction->action == ACTION_JUMP && !instruction->target))
            return true;
    }
    return false;
}

static void find_block_barrier(Stmt *stmt, void *found) {
    *(bool *)found |= stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_BLOCK;
}

static void compile_loop(Compiler *compiler, const Stmt *stmt) {
    LoopNest *nest = arena_make(compiler->arena, LoopNest);
    *nest = (LoopNest){stmt, .outer = compiler->nest};
    compiler->nest = nest;
    Block *inner[MAX_INNER_BLOCKS];
    for (unsigned i = stmt_blocks(stmt, inner); i-- > 0;)
        block_walk(inner[i], find_block_barrier, &nest->is_counted);
    if (nest->is_counted) {
        nest->counter = compiler->program->counted_loops++;
        emit(compiler, ACTION_ENTER, stmt, NULL);
    }
    uint32_t head = nest->head = here(compiler);
    compile_block(compiler, &stmt->loop.head);
    uint32_t test = emit(compiler, ACTION_BRANCH, stmt, stmt->loop.condition);
    compile_block(compiler, &stmt->loop.body);
    compile_block(compiler, &stmt->loop.step);
    aim(compiler, emit(compiler, ACTION_BACK_EDGE, stmt, NULL), head);
    aim(compiler, test, here(compiler));
    nest->end = here(compiler);
    nest->has_way_out = has_way_out(compiler, head);
    nest->has_no_end = !nest->has_way_out && always_holds(stmt->loop.condition);
    compiler->nest = nest->outer;
}

static void compile_scope(Compiler *compiler, const Stmt *stmt) {
    OpenScope scope = {stmt->scope.label, .outer = compiler->scope};
    compiler->scope = &scope;
    compile_block(compiler, &stmt->scope.body);
    compiler->scope = scope.outer;
    array_each (leave, &scope.leaves)
        aim(compiler, *leave, here(compiler));
}

static void compile_leave(Compiler *compiler, const Stmt *stmt) {
    for (OpenScope *scope = compiler->scope; scope; scope = scope->outer)
        if (scope->label == stmt->scope.label) {
            array_push(compiler->arena, &scope->leaves, emit(compiler, ACTION_JUMP, stmt, NULL));
            return;
        }
}

// A statement that is not control flow is an effect, which the owner of the SIMT group carries out.
static void compile_statement(Compiler *compiler, const Stmt *stmt) {
    static void (*const control[])(Compiler *, const Stmt *) = {
        [STMT_ASSIGN] = compile_assign, [STMT_IF] = compile_if,       [STMT_LOOP] = compile_loop,
        [STMT_SCOPE] = compile_scope,   [STMT_LEAVE] = compile_leave, [STMT_EXIT] = compile_exit};
    if (stmt->kind < COUNT_OF(control) && control[stmt->kind]) {
        control[stmt->kind](compiler, stmt);
        return;
    }
    assert(!stmt->effects->is_jump);
    emit(compiler, ACTION_EFFECT, stmt, NULL);
    if (receives(stmt))
        emit(compiler, ACTION_RECEIVE, stmt, NULL);
}

static void compile_block(Compiler *compiler, const Block *block) {
    uint32_t first = here(compiler);
    array_each (stmt, block)
        compile_statement(compiler, *stmt);
    for (uint32_t at = first; at < here(compiler); at++)
        if (!compiler->block_ends.items[at])
            compiler->block_ends.items[at] = here(compiler) - 1;
}

static bool is_host(const Compiler *compiler, VariableId variable) {
    return compiler->spec->variables.items[variable].storage == STORAGE_HOST;
}

static void widen_slots(VariableId variable, void *context) {
    Compiler *compiler = context;
    if (is_host(compiler, variable))
        return;
    compiler->lowest = variable < compiler->lowest ? variable : compiler->lowest;
    compiler->highest = variable > compiler->highest ? variable : compiler->highest;
}

// A named variable lives to the end of its block, so that a report can show it.
static void note_mention(VariableId variable, void *context) {
    const Compiler *compiler = context;
    if (is_host(compiler, variable))
        return;
    VariableInfo *slot = &compiler->program->slots[variable - compiler->lowest];
    if (!slot->is_used) {
        *slot = (VariableInfo){.is_used = true, .first = compiler->at};
        if (compiler->spec->variables.items[variable].name)
            slot->last = compiler->block_ends.items[compiler->at];
    }
    slot->last = compiler->at > slot->last ? compiler->at : slot->last;
}

static void note_reads(const Expr *expr, void *context) {
    expr_each_variable(expr, note_mention, context);
}

// What is assigned before a loop and read in it is needed until the loop's last instruction.
static void extend_over_loops(const SimtProgram *program) {
    for (uint32_t at = 0; at < program->code.count; at++) {
        const Instruction *back_edge = &program->code.items[at];
        for (size_t i = 0; back_edge->action == ACTION_BACK_EDGE && i < program->slot_count; i++) {
            VariableInfo *slot = &program->slots[i];
            if (slot->first < back_edge->target && slot->last >= back_edge->target &&
                slot->last < at)
                slot->last = at;
        }
    }
}

static void lay_out_slots(Compiler *compiler, VariableId input) {
    SimtProgram *program = compiler->program;
    if (input != NO_VARIABLE)
        widen_slots(input, compiler);
    array_each (instruction, &program->code)
        instruction_each_output(instruction, widen_slots, compiler);
    if (compiler->lowest == NO_VARIABLE)
        return;
    program->first_variable = compiler->lowest;
    program->slot_count = compiler->highest - compiler->lowest + 1;
    program->slots = arena_array(compiler->arena, VariableInfo, program->slot_count);
    if (input != NO_VARIABLE)
        program->slots[input - compiler->lowest] =
            (VariableInfo){.is_used = true, .last = here(compiler)};
    for (; compiler->at < here(compiler); compiler->at++) {
        instruction_each_input(&program->code.items[compiler->at], note_reads, compiler);
        instruction_each_output(&program->code.items[compiler->at], note_mention, compiler);
    }
    extend_over_loops(program);
}

SimtProgram *program_compile(Arena *arena, const Spec *spec, const Block *block, const Expr *result,
                             VariableId input) {
    Compiler compiler = {arena, spec, arena_make(arena, SimtProgram), .lowest = NO_VARIABLE};
    compile_block(&compiler, block);
    emit(&compiler, ACTION_EXIT, NULL, result);
    lay_out_slots(&compiler, input);
    return compiler.program;
}
