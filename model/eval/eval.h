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
    const uint32_t *bases; // the case's, or those chosen for it
} Point;

// Runs the host code, and adds what it violates to the report. The point lives in `arena`.
Point *point_resolve(Arena *arena, const Spec *spec, const Case *at, Report *report);
int64_t point_integer(const Point *point, VariableId variable);
// Where a buffer starts, as OP_ADDRESS sees it.
uint64_t point_address(const Point *point, BufferId buffer);

// The integers that a buffer's `values` allows and its type holds.
typedef struct ValueRange {
    Wide least, most;
} ValueRange;

ValueRange point_value_range(const Point *point, const Buffer *buffer);
// False if no contents meet the buffer's `values`, as when too few are there to be distinct.
bool point_table_exists(const Point *point, const Buffer *buffer);

typedef enum Halt {
    HALT_NONE,
    HALT_EXITED,  // by STMT_EXIT
    HALT_ENDLESS, // a loop came back to a state that it had been in
    HALT_TIRED,   // it ran out of steps
} Halt;

// Runs code that stores nothing and waits for nobody: the host's, and that of a buffer's keys.
// It goes on after a fault. Each of the three callbacks may be NULL.
typedef struct Evaluator {
    const Point *point;
    Value *variables; // by VariableId
    uint32_t indices[INDEX_COUNT];
    uint64_t steps_left; // each turn of a loop takes one

    void (*on_fault)(void *context, const Expr *expr, const Value operands[]);
    void (*on_failed)(void *context, const Stmt *require);
    // Element `lane` of a load. Without it, what is loaded is undefined.
    Value (*on_load)(void *context, const Stmt *load, Value pointer, unsigned lane);
    void *context;

    bool has_faulted;
    Halt halt;
    const Stmt *halted_at;
} Evaluator;

Value evaluate(Evaluator *evaluator, const Expr *expr);
// False if it halted.
bool evaluate_block(Evaluator *evaluator, const Block *block);
// Undefined if it halted.
Value evaluate_code(Evaluator *evaluator, const Code *code);

bool param_allows(const Param *param, int64_t value);
// The first assumption that these params do not meet, or NULL.
const Code *spec_unmet_assumption(const Spec *spec, const int64_t *params);
// At most `limit` small cases at the edges of the params' ranges and of the sizes that the code
// mentions, smallest first. All meet the assumptions; there may be none.
CaseList spec_boundary_cases(Arena *arena, const Spec *spec, size_t limit);
