// A block of statements laid out as a list with jumps, so that lanes can stop anywhere in it.
#pragma once

#include "model/model.h"

typedef enum Action {
    ACTION_ASSIGN,
    ACTION_BRANCH,    // to `target` where `condition` does not hold
    ACTION_JUMP,      // forward
    ACTION_ENTER,     // before a loop whose iterations are counted
    ACTION_BACK_EDGE, // back to the head of a loop
    ACTION_EXIT,      // `stmt` is NULL at the program's end
    ACTION_EFFECT,    // any other statement
    ACTION_RECEIVE,   // follows a statement whose result comes from other lanes
} Action;

typedef struct LoopNest {
    const Stmt *loop;
    const struct LoopNest *outer;
    bool has_way_out;   // other than its condition
    bool has_no_end;    // the types alone make its condition true, and nothing jumps out of it
    uint32_t head, end; // its instructions
    // Threads must meet at a __syncthreads() in the same iteration, so a loop that has one counts
    // them.
    bool is_counted;
    uint32_t counter; // its place in SimtGroup.iterations
} LoopNest;

typedef struct Instruction {
    Action action;
    uint32_t target;
    const Stmt *stmt;
    const Expr *condition;
    const LoopNest *nest;  // the innermost loop around it, or NULL
    bool is_in_retry_loop; // of one whose values steer nothing else; or it loads the first guess
} Instruction;

// Instructions [first, end) try a compare-and-swap until it succeeds, and do nothing else.
typedef struct RetryLoop {
    uint32_t first, end;
    uint32_t guess; // the load of the value to expect at first
} RetryLoop;

#define NO_GUESS UINT32_MAX

// What is known of one variable.
typedef struct VariableInfo {
    bool is_used;
    bool steers;          // it has a say in which way a branch goes
    bool needs_ideal;     // something depends on whether it is wrapped
    uint32_t first, last; // a lane needs its value only at these instructions and between them
} VariableInfo;

typedef struct SimtProgram {
    ARRAY(Instruction) code;
    VariableId first_variable;
    size_t slot_count;
    VariableInfo *slots;
    bool shuffles_steer; // a value from another lane has a say in a branch
    uint32_t counted_loops;
    ARRAY(RetryLoop) retry_loops;
} SimtProgram;

// If there is a `result`, it is evaluated last, by the ACTION_EXIT that ends the program.
// `input` is a variable that the caller sets, or NO_VARIABLE.
SimtProgram *program_compile(Arena *arena, const Spec *spec, const Block *block, const Expr *result,
                             VariableId input);

// NULL for a host variable.
static inline VariableInfo *program_slot(const SimtProgram *program, VariableId variable) {
    size_t place = variable - program->first_variable;
    return place < program->slot_count && program->slots[place].is_used ? &program->slots[place]
                                                                        : NULL;
}

typedef void ExprVisit(const Expr *expr, void *context);
typedef void VariableVisit(VariableId variable, void *context);

// The whole expressions that an instruction evaluates, and the variables that it assigns.
void instruction_each_input(const Instruction *instruction, ExprVisit *visit, void *context);
void instruction_each_output(const Instruction *instruction, VariableVisit *visit, void *context);
void expr_each_variable(const Expr *expr, VariableVisit *visit, void *context);

// The access of a load, a store or an atomic, if it is strong; or else NULL.
static inline const MemoryAccess *stmt_strong_access(const Stmt *stmt) {
    bool is_access =
        stmt->kind == STMT_LOAD || stmt->kind == STMT_STORE || stmt->kind == STMT_ATOMIC;
    const MemoryAccess *access = is_access ? stmt->effects->accesses.items : NULL;
    return access && access->order != MEMORY_WEAK ? access : NULL;
}

// retries.c

void program_find_retry_loops(Arena *arena, SimtProgram *program);
void program_mark_retry_loop(SimtProgram *program, const RetryLoop *loop, bool is_one_atomic);

// influence.c

// Sets `steers` and `needs_ideal` of the variables, and marks in `steering` the buffers whose
// contents have a say in a branch. Returns whether it marked any more of those. If it
// `spares_retries`, the branches of a retry loop count only once something that it assigns steers,
// and the loop then loses its mark.
bool program_trace_influence(SimtProgram *program, bool steering[], bool spares_retries);
// Whether something uses what the instruction at `pc` reads, before the next strong write.
bool program_awaits(const SimtProgram *program, uint32_t pc);
