// Traces back from branches, and from addresses and sizes, to the variables that feed them.
// The order of statements is ignored, so the answer errs toward "it does".
#include "sim/flow/program.h"
#include "sim/lanes/evaluate.h"

typedef struct InfluenceTracer {
    SimtProgram *program;
    bool *steering; // by buffer
    bool spares_retries;
    bool has_grown, has_new_buffer, output_steers;
} InfluenceTracer;

static void raise_flag(InfluenceTracer *tracer, bool *flag) {
    tracer->has_grown |= !*flag;
    *flag = true;
}

static void mark_steering(VariableId variable, void *context) {
    InfluenceTracer *tracer = context;
    VariableInfo *slot = program_slot(tracer->program, variable);
    if (slot)
        raise_flag(tracer, &slot->steers);
}

static void mark_steering_reads(const Expr *expr, void *tracer) {
    expr_each_variable(expr, mark_steering, tracer);
}

static void ask_whether_steers(VariableId variable, void *context) {
    InfluenceTracer *tracer = context;
    tracer->output_steers |= program_slot(tracer->program, variable)->steers;
}

static bool writes_steering(const InfluenceTracer *tracer, const Effects *effects) {
    array_each (access, &effects->accesses)
        array_each (id, &access->address->targets)
            if (access_writes(access) && tracer->steering[*id])
                return true;
    return false;
}

// If what an instruction gives has a say in a branch, so has all that it reads.
static void trace_steering(InfluenceTracer *tracer, const Instruction *instruction) {
    tracer->output_steers = instruction->action == ACTION_BRANCH &&
                            !(tracer->spares_retries && instruction->is_in_retry_loop);
    instruction_each_output(instruction, ask_whether_steers, tracer);
    if (tracer->output_steers && instruction->action == ACTION_RECEIVE) {
        tracer->program->shuffles_steer = true;
        instruction--;
    }
    const Effects *effects =
        instruction->action == ACTION_EFFECT ? instruction->stmt->effects : NULL;
    if (!tracer->output_steers && !(effects && writes_steering(tracer, effects)))
        return;
    instruction_each_input(instruction, mark_steering_reads, tracer);
    for (size_t i = 0; effects && i < effects->accesses.count; i++)
        array_each (id, &effects->accesses.items[i].address->targets)
            if (access_reads(&effects->accesses.items[i])) {
                tracer->has_new_buffer |= !tracer->steering[*id];
                raise_flag(tracer, &tracer->steering[*id]);
            }
}

static void trace_ideal(InfluenceTracer *tracer, const Expr *expr, bool is_needed) {
    is_needed = expr->op == OP_EXACT || expr->type == TYPE_POINTER ||
                (is_needed && expr_carries_ideal(expr));
    VariableInfo *slot =
        expr->op == OP_VARIABLE ? program_slot(tracer->program, expr->variable) : NULL;
    if (slot && is_needed)
        raise_flag(tracer, &slot->needs_ideal);
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        trace_ideal(tracer, expr->operands[i], is_needed);
}

static void trace_unneeded_ideal(const Expr *expr, void *tracer) {
    trace_ideal(tracer, expr, false);
}

static void trace_needed_ideal(const Expr *expr, void *tracer) {
    trace_ideal(tracer, expr, true);
}

static bool uses_ideals(const SimtProgram *program, const Instruction *instruction) {
    return instruction->action == ACTION_ASSIGN &&
           program_slot(program, instruction->stmt->assign.variable)->needs_ideal;
}

static void weigh_retry_loop(InfluenceTracer *tracer, const RetryLoop *loop) {
    const Instruction *code = tracer->program->code.items;
    tracer->output_steers = false;
    for (uint32_t pc = loop->first; pc < loop->end; pc++)
        instruction_each_output(&code[pc], ask_whether_steers, tracer);
    if (loop->guess != NO_GUESS)
        instruction_each_output(&code[loop->guess], ask_whether_steers, tracer);
    if (tracer->output_steers && code[loop->first].is_in_retry_loop) {
        program_mark_retry_loop(tracer->program, loop, false);
        tracer->has_grown = true;
    }
}

bool program_trace_influence(SimtProgram *program, bool steering[], bool spares_retries) {
    InfluenceTracer tracer = {program, .spares_retries = spares_retries, .has_grown = true};
    tracer.steering = steering;
    while (tracer.has_grown) {
        tracer.has_grown = false;
        for (size_t at = program->code.count; at-- > 0;) {
            const Instruction *instruction = &program->code.items[at];
            trace_steering(&tracer, instruction);
            instruction_each_input(instruction,
                                   uses_ideals(program, instruction) ? trace_needed_ideal
                                                                     : trace_unneeded_ideal,
                                   &tracer);
        }
        for (size_t i = 0; spares_retries && i < program->retry_loops.count; i++)
            weigh_retry_loop(&tracer, &program->retry_loops.items[i]);
    }
    return tracer.has_new_buffer;
}

enum { MOST_DEPENDENTS = 32 };

// The variables that depend on one read.
typedef struct Dependents {
    VariableId items[MOST_DEPENDENTS];
    size_t count;
    bool is_read;
} Dependents;

static void add_dependent(VariableId variable, void *context) {
    Dependents *dependents = context;
    if (dependents->count < MOST_DEPENDENTS)
        dependents->items[dependents->count++] = variable;
}

static void find_dependent(VariableId variable, void *context) {
    Dependents *dependents = context;
    for (size_t i = 0; i < dependents->count; i++)
        dependents->is_read |= dependents->items[i] == variable;
}

static void find_dependents_in(const Expr *expr, void *dependents) {
    expr_each_variable(expr, find_dependent, dependents);
}

bool program_awaits(const SimtProgram *program, uint32_t pc) {
    Dependents dependents = {0};
    instruction_each_output(&program->code.items[pc], add_dependent, &dependents);
    while (dependents.count && ++pc < program->code.count) {
        const Instruction *instruction = &program->code.items[pc];
        dependents.is_read = false;
        instruction_each_input(instruction, find_dependents_in, &dependents);
        if (dependents.is_read && instruction->action != ACTION_ASSIGN)
            return true;
        if (dependents.is_read)
            instruction_each_output(instruction, add_dependent, &dependents);
        const MemoryAccess *access =
            instruction->action == ACTION_EFFECT ? stmt_strong_access(instruction->stmt) : NULL;
        if (instruction->action == ACTION_BACK_EDGE || (access && access_writes(access)))
            break;
    }
    return false;
}
