// Finds the loops that retry a compare-and-swap until it succeeds, as a floating-point maximum or
// a fetch-and-update does. Such a loop ends in every order, and so acts as one atomic.
#include "sim/flow/program.h"

// What is known of a value in a walk round the loop. Two with one name have the same bits.
typedef struct Token {
    uint64_t name;
    bool is_constant; // then `name` is its bits
    bool is_current;  // it has been read from the location since the last try
} Token;

typedef struct Walk {
    const SimtProgram *program;
    const Instruction *swap;
    Token *tokens; // by slot
    uint64_t names;
} Walk;

static Token fresh(Walk *walk) {
    return (Token){.name = ++walk->names};
}

static void forget_tokens(Walk *walk) {
    for (size_t slot = 0; slot < walk->program->slot_count; slot++)
        walk->tokens[slot] = fresh(walk);
}

static Token constant(uint64_t bits) {
    return (Token){bits, .is_constant = true};
}

static Token token_of(Walk *walk, const Expr *expr) {
    if (expr->op == OP_CONSTANT)
        return constant(expr->bits);
    if (expr->op == OP_VARIABLE && program_slot(walk->program, expr->variable))
        return walk->tokens[expr->variable - walk->program->first_variable];
    Token in[3] = {0};
    Value values[3], result;
    unsigned count = expr_operand_count(expr);
    bool are_constant = count && type_is_number(expr->type);
    for (unsigned i = 0; i < count; i++) {
        in[i] = token_of(walk, expr->operands[i]);
        values[i] = value_from_bits(expr->operands[i]->type, in[i].name);
        are_constant &= in[i].is_constant && type_is_number(expr->operands[i]->type);
    }
    if (are_constant && !op_apply(expr, values, &result))
        return constant(result.bits);
    bool is_on_integers = count && type_is_integer(expr->operands[0]->type);
    bool keeps_bits = expr->op == OP_BITCAST || expr->op == OP_WRAPPING ||
                      (expr->op == OP_CONVERT && is_on_integers && type_is_integer(expr->type) &&
                       type_size(expr->type) >= type_size(walk->swap->stmt->atomic.value->type));
    if (keeps_bits)
        return in[0];
    if ((expr->op == OP_EQUAL || expr->op == OP_NOT_EQUAL) && is_on_integers &&
        in[0].name == in[1].name && in[0].is_constant == in[1].is_constant)
        return constant(expr->op == OP_EQUAL);
    if (expr->op == OP_SELECT && in[0].is_constant)
        return in[in[0].name ? 1 : 2];
    for (unsigned i = 0; (expr->op == OP_BOTH || expr->op == OP_EITHER) && i < 2; i++)
        if (in[i].is_constant && in[i].name == (expr->op == OP_EITHER))
            return in[i];
    return fresh(walk);
}

static bool is_swap(const Instruction *instruction) {
    return instruction->action == ACTION_EFFECT && instruction->stmt->kind == STMT_ATOMIC &&
           instruction->stmt->atomic.kind == ATOMIC_COMPARE_EXCHANGE &&
           instruction->stmt->atomic.result != NO_VARIABLE;
}

// Whether it is a load or a compare-and-swap in the one buffer that the swap can reach.
static bool reads_with(const Instruction *instruction, const Instruction *swap) {
    if (!is_swap(instruction) &&
        (instruction->action != ACTION_EFFECT || instruction->stmt->kind != STMT_LOAD))
        return false;
    const BufferList *own = &instruction->stmt->effects->accesses.items->address->targets,
                     *other = &swap->stmt->atomic.address.targets;
    return own->count == 1 && other->count == 1 && *own->items == *other->items;
}

static void assign_token(Walk *walk, const Instruction *instruction, bool is_sure) {
    const Stmt *stmt = instruction->stmt;
    Token token = instruction->action == ACTION_ASSIGN && is_sure
                      ? token_of(walk, stmt->assign.value)
                      : fresh(walk);
    token.is_current |= is_sure && reads_with(instruction, walk->swap) && stmt_strong_access(stmt);
    array_each (output, &stmt->effects->outputs)
        walk->tokens[**output - walk->program->first_variable] = token;
}

typedef enum WalkEnd { WALK_LEAVES, WALK_RETRIES, WALK_UNCLEAR } WalkEnd;

// From `pc` up to the swap. Where a branch is not known, it passes the ways out of the loop by.
static WalkEnd walk_to_swap(Walk *walk, uint32_t pc) {
    const Instruction *code = walk->program->code.items;
    const LoopNest *nest = walk->swap->nest;
    bool has_turned = pc <= walk->swap - code;
    for (uint32_t unsure_until = 0; pc < nest->end;) {
        const Instruction *instruction = &code[pc];
        bool is_sure = pc++ >= unsure_until;
        if (instruction == walk->swap)
            return is_sure ? WALK_RETRIES : WALK_UNCLEAR;
        if (instruction->action == ACTION_BACK_EDGE) {
            if (has_turned)
                return WALK_UNCLEAR;
            has_turned = true;
            pc = nest->head;
            unsure_until = 0;
        } else if (instruction->action == ACTION_EXIT && is_sure) {
            return WALK_LEAVES;
        } else if (instruction->action == ACTION_BRANCH || instruction->action == ACTION_JUMP) {
            Token holds =
                instruction->condition ? token_of(walk, instruction->condition) : constant(0);
            if (holds.is_constant && is_sure)
                pc = holds.name ? pc : instruction->target;
            else if (instruction->target < nest->end && instruction->target > unsure_until)
                unsure_until = instruction->target;
        } else if (instruction->action != ACTION_EXIT) {
            assign_token(walk, instruction, is_sure);
        }
    }
    return WALK_LEAVES;
}

static WalkEnd walk_one_try(Walk *walk, bool succeeds) {
    const Atomic *atomic = &walk->swap->stmt->atomic;
    forget_tokens(walk);
    if (walk_to_swap(walk, walk->swap->nest->head) != WALK_RETRIES)
        return WALK_UNCLEAR;
    Token result = succeeds ? token_of(walk, atomic->expected) : fresh(walk);
    for (size_t slot = 0; slot < walk->program->slot_count; slot++)
        walk->tokens[slot].is_current = false;
    result.is_current = true;
    walk->tokens[atomic->result - walk->program->first_variable] = result;
    return walk_to_swap(walk, (uint32_t)(walk->swap - walk->program->code.items) + 1);
}

typedef struct Mention {
    VariableId variable;
    bool is_found;
} Mention;

static void find_mention(VariableId variable, void *context) {
    Mention *mention = context;
    mention->is_found |= variable == mention->variable;
}

static bool moves_address(const Instruction *instruction, const Instruction *swap) {
    Mention mention = {0};
    for (size_t i = 0; instruction->stmt && i < instruction->stmt->effects->outputs.count; i++) {
        mention.variable = *instruction->stmt->effects->outputs.items[i];
        expr_each_variable(swap->stmt->atomic.address.pointer, find_mention, &mention);
    }
    return mention.is_found;
}

// Whether no other thread can tell how often it runs, except by the swap.
static bool is_quiet(const Instruction *instruction, const Instruction *swap) {
    const Stmt *stmt = instruction->stmt;
    if (instruction->action == ACTION_EFFECT)
        return (reads_with(instruction, swap) && stmt_strong_access(stmt)) ||
               stmt->kind == STMT_REQUIRE ||
               (stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_FENCE);
    if (instruction->action == ACTION_BACK_EDGE)
        return instruction->nest == swap->nest;
    return instruction->action != ACTION_RECEIVE && instruction->action != ACTION_ENTER;
}

// A success ends the loop, and a failure tries again with what the location has come to hold.
static bool retries_until_success(Walk *walk) {
    const Instruction *swap = walk->swap;
    for (uint32_t pc = swap->nest->head; pc < swap->nest->end; pc++) {
        const Instruction *instruction = &walk->program->code.items[pc];
        if (!is_quiet(instruction, swap) || moves_address(instruction, swap) ||
            (is_swap(instruction) && instruction != swap))
            return false;
    }
    return walk_one_try(walk, true) == WALK_LEAVES && walk_one_try(walk, false) == WALK_RETRIES &&
           token_of(walk, swap->stmt->atomic.expected).is_current;
}

// The end of the code from `first` on that holds the loop and all paths out of it, or 0 if that is
// not quiet. Threads may end there only if they all do.
static uint32_t end_of_paths(const SimtProgram *program, uint32_t first, const Instruction *swap) {
    const Instruction *code = program->code.items;
    uint32_t end = swap->nest->end;
    bool exits = false;
    for (uint32_t pc = first; pc < end; pc++) {
        if (!is_quiet(&code[pc], swap))
            return 0;
        exits |= code[pc].action == ACTION_EXIT;
        end = code[pc].target > end ? code[pc].target : end;
    }
    return !exits || code[end].action == ACTION_EXIT ? end : 0;
}

// Whether the load at `pc` gives the first try the value to expect.
static bool loads_guess(Walk *walk, uint32_t pc) {
    const Instruction *code = walk->program->code.items;
    if (!reads_with(&code[pc], walk->swap) || is_swap(&code[pc]) || code[pc].stmt->access.width > 1)
        return false;
    forget_tokens(walk);
    walk->tokens[*code[pc].stmt->access.results - walk->program->first_variable].is_current = true;
    while (!is_swap(&code[++pc]))
        if (code[pc].action == ACTION_ASSIGN)
            assign_token(walk, &code[pc], true);
    return token_of(walk, code[pc].stmt->atomic.expected).is_current;
}

// Compilers put a test, or the first try, between the load of the guess and the loop.
static RetryLoop retry_loop_around(Walk *walk) {
    const SimtProgram *program = walk->program;
    const Instruction *code = program->code.items, *swap = walk->swap;
    uint32_t first = swap->nest->head;
    RetryLoop loop = {first, end_of_paths(program, first, swap), NO_GUESS};
    for (uint32_t pc = first; pc-- > 0 && loop.guess == NO_GUESS;) {
        bool is_guess = loads_guess(walk, pc);
        if (code[pc].action == ACTION_BRANCH || is_swap(&code[pc]))
            first = pc;
        if ((is_guess || is_swap(&code[pc])) && end_of_paths(program, first, swap))
            loop = (RetryLoop){first, end_of_paths(program, first, swap), is_guess ? pc : NO_GUESS};
        if (!is_quiet(&code[pc], swap) && code[pc].stmt->kind != STMT_LOAD)
            break;
    }
    return loop;
}

void program_find_retry_loops(Arena *arena, SimtProgram *program) {
    array_each (swap, &program->code) {
        if (!is_swap(swap) || !swap->nest)
            continue;
        Walk walk = {program, swap, .tokens = arena_array(arena, Token, program->slot_count)};
        RetryLoop loop = retries_until_success(&walk) ? retry_loop_around(&walk) : (RetryLoop){0};
        if (!loop.end)
            continue;
        array_push(arena, &program->retry_loops, loop);
        program_mark_retry_loop(program, &loop, true);
    }
}

void program_mark_retry_loop(SimtProgram *program, const RetryLoop *loop, bool is_one_atomic) {
    for (uint32_t pc = loop->first; pc < loop->end; pc++)
        program->code.items[pc].is_in_retry_loop = is_one_atomic;
    if (loop->guess != NO_GUESS)
        program->code.items[loop->guess].is_in_retry_loop = is_one_atomic;
}
