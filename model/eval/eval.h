// The meaning of the IR, one value at a time. Every faster or symbolic reading is held to this one.
#pragma once

#include "model/base/control.h"
#include "model/findings/report.h"
#include "model/numerics/number.h"

typedef struct Value {
    uint64_t bits; // as in Expr.bits; a pointer's byte offset
    Wide ideal;    // integers and pointers
    bool is_lost;  // the ideal value is not known, so it counts as wrapped from here on
    bool is_undefined;
    BufferId buffer; // pointers
    int64_t rank;
} Value;

Value value_from_bits(Type type, uint64_t bits);  // not wrapped
Value value_from_integer(Type type, Wide number); // cut to the type, with `number` as its ideal
Value value_from_double(Type type, double number);
Wide value_integer(Type type, Value value); // the C value
double value_double(Type type, Value value);
bool value_is_wrapped(Type type, Value value);
const char *value_string(Arena *arena, Type type, Value value);

// Applies any operation that has operands, except OP_ADDRESS. Returns why it faults, or NULL. The
// result of a fault is not wrapped, so that one cause is reported once.
const char *op_apply(const Expr *expr, const Value operands[], Value *result);
// The message for an operation that faults: "`n * 4` overflows int: 1073741824 * 4 is 4294967296".
const char *op_describe_fault(Arena *arena, const Expr *expr, const Value operands[]);

// Evaluates an expression that reads no variable, index or buffer. False if it does, or faults.
bool expr_constant(const Expr *expr, Value *result);

// The text of a failed rule's message, and of its help if it has one, given its values.
void require_describe(Arena *arena, const Require *require, const Wide values[],
                      const char **message, const char **help);

typedef enum PointOutcome {
    POINT_LAUNCHES,
    POINT_SKIPS,   // the host returned early
    POINT_REFUSED, // a rule that guards the launch failed; all values are still set
    POINT_FAULTED, // the host's own arithmetic or a size went wrong, or it did not end
} PointOutcome;

// A spec at one case, after its host code has run.
typedef struct Point {
    const Spec *spec;
    const Case *at;
    PointOutcome outcome;
    Value *variables; // by VariableId
    int64_t launch[LAUNCH_FIELD_COUNT];
    const uint32_t *bases;         // the case's, or those chosen for it
    const uint32_t *shared_starts; // by BufferId: where each shared buffer lies in its block
} Point;

// Runs the host code, and adds what it violates to the report. The point lives in `arena`.
Point *point_resolve(Arena *arena, const Spec *spec, const Case *at, Report *report);
int64_t point_integer(const Point *point, VariableId variable);

typedef enum Halt {
    HALT_NONE,
    HALT_EXITED,      // by STMT_EXIT
    HALT_ENDLESS,     // a loop came back to a state that it had been in
    HALT_OUT_OF_FUEL, // it ran out of steps, or the control said to stop
    HALT_ABANDONED,   // by a hook, or at a jump that may or may not have left the whole block
} Halt;

// The loops that the evaluator is in, innermost first.
typedef struct OpenLoop {
    const struct OpenLoop *outer;
    const Stmt *stmt;
} OpenLoop;

// Runs the code of one thread, of the host or of a buffer's keys. It goes on after a fault. Memory
// and other threads are left to the hooks, each of which may be NULL, and may set `halt`.
typedef struct Evaluator {
    const Point *point;
    Value *variables; // by VariableId
    uint32_t indices[INDEX_COUNT];
    uint64_t steps_left;    // each iteration of a loop takes one
    const Control *control; // or NULL

    void (*on_fault)(void *context, const Expr *expr, const Value operands[]);
    void (*on_failed)(void *context, const Stmt *require);
    // Element `lane` of a load. Without it, what is loaded is undefined.
    Value (*on_load)(void *context, const Stmt *load, Value pointer, unsigned lane);
    // Runs a statement that touches memory or other threads, in place of `on_load`.
    void (*on_effect)(void *context, const Stmt *stmt);
    // Called before each statement, which is skipped if it returns false.
    bool (*on_statement)(void *context, const Stmt *stmt);
    void (*on_assigned)(void *context, const Assign *assign);
    // Stands in for a statement whose course depends on an undefined value, and returns whether it
    // may have jumped out. If so, the statement around it is undecided too. Without this hook, the
    // bits of the undefined value decide.
    bool (*on_undecided)(void *context, const Stmt *stmt);
    void *context;

    bool has_faulted;
    Halt halt;
    const Stmt *halted_at;
    const OpenLoop *loops;
    unsigned undefined_choices; // how many of the choices around an operation are undefined
} Evaluator;

// Whether it gave up before the code ended.
static inline bool evaluator_gave_up(const Evaluator *evaluator) {
    return evaluator->halt != HALT_NONE && evaluator->halt != HALT_EXITED;
}

Value evaluate(Evaluator *evaluator, const Expr *expr);
// False if it halted.
bool evaluate_block(Evaluator *evaluator, const Block *block);
// Undefined if it halted.
Value evaluate_code(Evaluator *evaluator, const Code *code);

// ---- values.c

// What a buffer's `values` allows and its type holds, in steps: an entry that is not the sentinel
// is point_value_step() times one of these.
typedef struct ValueRange {
    Wide least, most;
} ValueRange;

ValueRange point_value_range(const Point *point, const Buffer *buffer);
int64_t point_value_step(const Point *point, const Buffer *buffer);
int64_t point_sentinel(const Point *point, const Buffer *buffer);
bool point_is_sentinel(const Point *point, const Buffer *buffer, Wide value);
// False if no contents meet the buffer's `values`, as when too few are there to be distinct.
bool point_table_exists(const Point *point, const Buffer *buffer);
// The range of one entry, which is never empty. Sets `has_faulted` if a bound cannot be worked out.
ValueRange evaluate_entry_range(Evaluator *evaluator, const Buffer *buffer, int64_t index);

// ---- Params

// How many of its choices are less than the value, whatever its range.
size_t param_choices_below(const Param *param, Wide value);
bool param_allows(const Param *param, int64_t value);
// The first assumption that these params do not meet, or NULL.
const Code *spec_unmet_assumption(const Spec *spec, const int64_t *params);
// At most `limit` small cases at the edges of the params' ranges and of the sizes that the code
// mentions, smallest first. All meet the assumptions; there may be none.
CaseList spec_boundary_cases(Arena *arena, const Spec *spec, size_t limit);
