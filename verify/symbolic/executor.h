// The state of a symbolic run, and the steps that its parts share.
#pragma once

#include "verify/solve/logic/interval.h"
#include "verify/symbolic/execution.h"

// A number or a pointer. A bool is 0 or 1, and a float is its encoding.
typedef struct Symbolic {
    const Term *bits; // the C value once it is cut, or a pointer's offset; NULL if not known
    const Term *ideal;
    Type cut; // the type that `bits` has yet to be cut to, or TYPE_VOID
    const Term *buffer, *rank;
} Symbolic;

typedef struct Binding {
    const struct Binding *earlier;
    uint32_t depth;
    VariableId variable;
    Symbolic value;
} Binding;

// Both lists share their tails, so a copy costs nothing.
typedef struct State {
    const Path *path; // NULL where no thread gets
    const Binding *bindings;
} State;

// Threads that have jumped, and wait to be merged in at the end of their scope.
typedef struct PendingJump {
    uint32_t label;
    State state;
} PendingJump;

#define EXIT_LABEL UINT32_MAX

// What is known of some havoc values, on the path where they were made.
typedef struct Lemma {
    const Path *path;
    const Formula *holds;
    bool is_assumed; // the solver has it already
} Lemma;

#define NO_TABLE UINT32_MAX

// A write to shared memory, as one execution of its statement made it.
typedef struct SharedWrite {
    const Stmt *stmt;
    BufferId buffer;
    BufferId table; // of which it copies whole entries, or NO_TABLE
    const Path *path;
    const Nest *nest;
    const Term *rank, *offset, *size;
    const Term *values[MAX_VECTOR_WIDTH]; // of a store that is handed off
    uint64_t step;                        // Executor.steps at the time
} SharedWrite;

// A load that has been given a store's value, if no other write gets in between.
typedef struct ForwardedLoad {
    const Stmt *load;
    StmtList stores; // that have been accounted for; none for the entry of a table
    const Handoff *handoff;
    BufferId table; // or NO_TABLE
    const Path *path;
    const Term *offset;
} ForwardedLoad;

// A product of a thread's value and a number that may be the host's reciprocal of a divisor.
typedef struct Product {
    const Term *value, *multiplier;
} Product;

// The closed form that a ring's counter or phase bit has in the next iteration.
typedef struct Upcoming {
    const struct Upcoming *next;
    VariableId variable;
    const Term *iteration, *form;
} Upcoming;

// What the shuffles that have been followed rest on.
typedef struct Shuffles {
    unsigned together;         // aligned groups of this many lanes come to each shuffle as one
    unsigned widest_followed;  // the largest segment that has been taken to do so
    ARRAY(const Nest *) nests; // around those that were taken to be converged
    const Actor *parted;       // the latest in which some lanes of a warp may have left the others
    const Actor *broadcasts_in_loop; // the latest that has relied, in a loop, on lanes not parting
    bool parts_in_loop;              // after such a broadcast, and so before the next iteration's
} Shuffles;

struct Executor {
    Execution *out;
    const Spec *spec;
    Logic *logic;
    Arena *arena;
    Analysis *analysis;
    const Map *distrusted;

    const Symbolic **globals; // by VariableId: the host's, as of its last outermost statement
    const Path *root;
    const Actor *actor;
    State state;
    ARRAY(PendingJump) jumps;
    const LoopFrame *frame;
    const Nest *nest;
    const Upcoming *upcoming; // of the innermost loop that is being proved by induction
    Step *step;               // of the statement that is running, if it goes into the trace
    uint32_t actor_count;
    Span span; // of the statement that is running

    bool is_host;
    bool is_muted;    // nothing is recorded
    bool is_guessing; // muted, and nothing may rest on what it finds
    // While guessing, a goal that mentions a havoc value from this serial on is taken to hold.
    size_t first_guessed;
    uint32_t loop_depth;
    uint64_t steps;

    uint64_t *started;                        // by statement: `steps` when it was last reached
    ARRAY(const SharedWrite *) shared_writes; // with those of tries that were rolled back
    ARRAY(const SharedWrite *) sources; // that a load may get its value from, and without those
    ARRAY(ForwardedLoad) forwarded;
    Map refused; // by statement: loads whose forwarding has turned out to be wrong
    Shuffles shuffles;
    ARRAY(Product) products;
    uint32_t first_of_kernel; // variables with a lower id are the host's

    ARRAY(Havoc *) havocs;
    Map havoc_of;       // by the id of its variable
    Map proved_on;      // a Path, by the id of a goal
    Map limits;         // Terms, by VariableId: what loops have compared it with
    Map ranges;         // what is noted of a term, by its id
    Map bit_operations; // by the id of the result
    Map buffer_orders;  // a havoc value for each pair of buffers that has been compared
    Map counters;       // a variable, by its place and range
};

// How much had been recorded, so that a failed try can be rolled back.
typedef struct Checkpoint {
    State state;
    const LoopFrame *frame;
    size_t obligations, events, edges, trace, jumps, sources;
} Checkpoint;

// ---- state.c

Checkpoint checkpoint_take(const Executor *ex);
void checkpoint_restore(Executor *ex, const Checkpoint *checkpoint);
// NULL if nothing has been assigned to it.
const Symbolic *state_find(const Executor *ex, State state, VariableId variable);
void state_bind(Executor *ex, VariableId variable, Symbolic value);
void state_set_global(Executor *ex, VariableId variable, Symbolic value);
// Moves the bindings to `globals`. No other state may be in use.
void state_commit(Executor *ex);
// The two must be for different threads or params.
State state_merge(Executor *ex, State first, State second);
void state_assume(Executor *ex, const Formula *condition);
// Adds a step to the path, of which the caller has set the counter, condition and flags.
void state_extend(Executor *ex, Path step);
bool path_starts_with(const Path *path, const Path *start);
// The same variable for the same place and range, so that roles with like code share obligations.
const Term *state_counter(Executor *ex, const char *name, uint32_t place, Wide last);

// ---- obligation.c

// Whether the goal is proved to hold on the current path.
bool path_proves(Executor *ex, const Formula *goal, Effort effort);
// Of the obligation, the caller sets the span, the goal, its text and the flags.
void obligation_add(Executor *ex, Check check, const char *subject, Obligation obligation);
// Obliges the expression not to break `overflow`. Returns whether the execution may suppose so.
bool obligation_no_overflow(Executor *ex, const Expr *expr, const char *goal_text,
                            const Formula *goal);
// Records a goal that need not hold, as a place to look for an overflow.
void obligation_add_hint(Executor *ex, const Formula *goal);
bool execution_distrusts(const Executor *ex, const void *source);
// Records that the current path has just taken an edge.
void edge_record(Executor *ex, const void *origin, EdgeKind kind, Span span, const Term *iteration);
Site site_here(const Executor *ex, Span span);
const Term *havoc_new(Executor *ex, const char *what, bool is_data, Interval range);
// Whether all havoc values among these were made before that serial.
bool havocs_are_older(const Executor *ex, VariableSet variables, size_t serial);
bool havocs_include_data(const Executor *ex, VariableSet variables);
// Records what holds here of the havoc values from that serial on.
void havocs_learn(Executor *ex, size_t first, const Formula *holds);

// Makes the lemmas about these havoc values permanent assumptions of the solver.
void havocs_assume(Executor *ex, VariableSet variables);

// ---- trace.c

// Adds a step for the statement, on the current path. Returns NULL if no trace is being kept.
Step *trace_add(Executor *ex, const Stmt *stmt);
// An output of the current step that is not followed. A float is known by its encoding.
Symbolic trace_output(Executor *ex, unsigned place, Type type, const char *what);

// ---- range.c

Interval range_here(Executor *ex, const Term *term);
// The range must follow from the current path.
void range_note(Executor *ex, const Term *term, Interval range);
// What remains to be shown, on the current path, for the term to lie in the range.
const Formula *range_goal(Executor *ex, const Term *term, Interval wanted);
// Of the result without bounds.
Interval range_of_operation(Op op, Interval a, Interval b);

// ---- arithmetic.c

Interval interval_of_type(Type type);
Symbolic symbolic_exact(const Term *value);
Symbolic symbolic_truth(Executor *ex, const Formula *formula);
// Any value of the type that is not wrapped.
Symbolic symbolic_havoc(Executor *ex, Type type, const char *what, bool is_data);
Symbolic symbolic_choose(Executor *ex, Type type, const Formula *condition, Symbolic then,
                         Symbolic otherwise);
// Drops a cut that is proved to change nothing here.
Symbolic symbolic_settle(Executor *ex, Symbolic value);
const Term *symbolic_c_value(Executor *ex, Symbolic value);
const Formula *symbolic_is_set(Executor *ex, Symbolic value);
const Formula *symbolic_is_unwrapped(Executor *ex, Symbolic value);
// Obliges the expression's value not to be wrapped, and returns it.
const Term *symbolic_use(Executor *ex, Symbolic value, const Expr *expr);
Symbolic symbolic_convert(Executor *ex, Symbolic value, Type from, Type to);
// A pointer's offset, or an int64_t, moved by `steps` times `stride`.
Symbolic symbolic_move(Executor *ex, Symbolic from, Symbolic steps, Wide stride);
// Arithmetic, shifts and bit operations on integers.
Symbolic symbolic_apply(Executor *ex, const Expr *expr, Symbolic left, Symbolic right);

// ---- bits.c

// OP_AND, OP_OR or OP_XOR.
const Term *bits_apply(Executor *ex, Op op, const Term *left, const Term *right);
// That the term is not 0, if bits_apply() has made it and can say so in simpler terms; or else
// NULL.
const Formula *bits_are_nonzero(Executor *ex, const Term *term);

// ---- floats.c

// A bitcast, a magnitude or a comparison of magnitudes, as arithmetic on encodings. Its `bits` are
// NULL for any other operation.
Symbolic symbolic_apply_to_encodings(Executor *ex, const Expr *expr, const Symbolic operands[]);
// The integer that a float expression is cut to, where its rounding is known not to matter. NULL
// if that is not known.
const Term *symbolic_truncated_float(Executor *ex, const Expr *expr);

// ---- expression.c

Symbolic execute_expr(Executor *ex, const Expr *expr);
const Formula *execute_condition(Executor *ex, const Expr *expr);

// ---- pointer.c

// Where a buffer starts.
const Term *pointer_base(Executor *ex, BufferId id, const Term *rank);
Symbolic pointer_to_buffer(Executor *ex, BufferId buffer);
// OP_OFFSET, OP_PEER, OP_ADDRESS, OP_POINTER and OP_DISTANCE.
Symbolic pointer_apply(Executor *ex, const Expr *expr, Symbolic first, Symbolic second);
// Negative, 0 or positive as the first pointer lies below, at or above the second.
const Term *pointer_difference(Executor *ex, Op comparison, Symbolic first, Symbolic second);

// ---- contents.c

// What lane `lane` of a load gives.
Symbolic contents_load(Executor *ex, const Stmt *load, Symbolic pointer, unsigned lane);
// Any entry of the table, or 0.
Symbolic contents_any_entry(Executor *ex, BufferId table, Type type);

// ---- forward.c, exchange.c, staged.c and rivals.c

// Records a write, if it is one to shared memory that a forwarded load may have to know of.
void forward_note_write(Executor *ex, SharedWrite write);
// The value that another thread has stored where the load reads, if that is known.
Symbolic forward_load(Executor *ex, const Stmt *load, Symbolic pointer, unsigned lane);
// The table of which the statement copies whole entries here, or NO_TABLE.
BufferId staged_table(Executor *ex, const Stmt *stmt);
// What the load gives, if it is known to read what such copies have left.
Symbolic staged_load(Executor *ex, const Stmt *load, Symbolic pointer, unsigned lane);
// Once the kernel has been executed: whether no other write gets between any forwarded load and its
// store. If not, the kernel must be executed again, and those loads are then not forwarded.
bool forward_check(Executor *ex);

// ---- shuffle.c

// To be called for each statement with an effect.
void shuffle_note(Executor *ex, const Stmt *stmt);
// The lanes that run this shuffle or exit are no longer in step with those that do not.
void shuffle_note_parting(Executor *ex, const Stmt *stmt);
// What the statement gives for this data, if it is a shuffle and something is known of that.
Symbolic shuffle_result(Executor *ex, const Stmt *stmt, Symbolic data);
// As forward_check(): if false, the kernel must be executed again, and only the shuffles
// of segments that stay together are then followed.
bool shuffle_check(Executor *ex);

// ---- reciprocal.c

void reciprocal_note_product(Executor *ex, const Term *left, const Term *right);
// If `dividend / divisor` completes a division by a multiplier, the plain quotient; or else NULL.
const Term *reciprocal_quotient(Executor *ex, const Term *dividend, const Term *divisor);

// ---- loop/upcoming.c

// The value, as one of the upcoming forms if it is proved to equal that here.
Symbolic upcoming_recognize(Executor *ex, Symbolic value);
// The same for the carried variables, once two branches have been merged.
void upcoming_recognize_merged(Executor *ex);

// ---- statement.c, effect.c and loop/loop.c

void execute_stmt(Executor *ex, const Stmt *stmt);
void execute_block(Executor *ex, const Block *block);
// Merges into the current state the pending jumps to this label, from `first` on.
void execute_join_jumps(Executor *ex, size_t first, uint32_t label);
// The value of one of a buffer's keys at one element.
Symbolic execute_at_element(Executor *ex, const Code *code, const Term *rank, const Term *element);
// A condition from a buffer's keys, at one element; `otherwise` if there is no such key.
const Formula *execute_key(Executor *ex, const Code *code, const Term *rank, const Term *element,
                           bool otherwise);
// Any statement that touches memory or other threads.
void execute_effect(Executor *ex, const Stmt *stmt);
void execute_loop(Executor *ex, const Stmt *stmt);
