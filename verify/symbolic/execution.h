// Executes a spec symbolically, for all the params of a box at once, and lists what must be proved.
//
// The execution supposes that nothing has overflowed so far, and makes that an obligation at each
// step. It agrees with a real run up to a thread's first overflow. So if the `overflow` obligations
// hold, there is no first one, and all the others speak of the real run.
#pragma once

#include "verify/analysis/analysis.h"
#include "verify/solve/cover/cover.h"
#include "verify/solve/logic/map.h"
#include "verify/symbolic/box.h"
#include "verify/symbolic/trace.h"

// The loops and branches that lead to a statement, innermost first.
typedef struct Path {
    const struct Path *parent;
    uint32_t depth;
    Counter counter; // that starts here, if it has a variable
    const Formula *condition;
    bool may_be_implied;  // by the steps after it, and so worth a try at dropping
    const Formula *whole; // all conditions and counts up to here
} Path;

// The threads of one role in one launch.
typedef struct Actor {
    const Role *role;
    const Term *indices[INDEX_COUNT];
    Terms threads;     // the counters that tell a team's threads apart
    const Path *start; // has a counter for each of its indices that varies
    uint32_t number;   // of this actor among all
} Actor;

// A variable's value at the top of a loop.
typedef struct Induction {
    VariableId variable;
    const Term *form; // over LoopFrame.iteration
} Induction;

// The loops that a thread has entered, latest first, with what a concrete run needs to fast-forward
// them.
typedef struct LoopFrame {
    const struct LoopFrame *earlier;
    const Stmt *loop;
    const Path *path;
    const Term *iteration, *reached; // the variable, and the iteration that matters
    const Formula *is_taken;         // holds for exactly the iterations that run; NULL if not known
    ARRAY(Induction) inductions;
} LoopFrame;

// A statement, as the threads that get there see it.
typedef struct Site {
    Span span;
    const Actor *actor; // NULL outside the kernel
    const Path *path;
    const LoopFrame *frame;
    bool is_in_loop; // in any iteration of one, as against in a known iteration
} Site;

typedef struct Obligation {
    size_t claim; // in Spec.claims
    Site site;
    const char *goal_text; // completes "could not prove that `code` ..."
    const Formula *goal;
    const void *source; // the Expr or Buffer to distrust if it stays open, or NULL
    const Term
        *excess; // if the goal is that an access ends in its buffer: by how many bytes it does not
    bool is_contained; // no other obligation supposes that it holds
    bool is_hint;      // it need not hold, but where it fails a check may fail too
} Obligation;

// A read or write that counts toward `coverage` or `overlap`.
typedef struct Event {
    Site site;
    BufferId buffer;
    bool is_write, is_team;
    const Term *rank, *offset, *size; // the last two in bytes
    const Stmt
        *inexact_loop; // a loop around it that may take fewer iterations than the path allows
} Event;

typedef enum EdgeKind { EDGE_TRUE, EDGE_FALSE, EDGE_ITERATION, EDGE_START } EdgeKind;

// A step of control flow that some threads take: a side of a branch, an iteration, a role's start.
typedef struct Edge {
    const void *origin; // the Stmt, Expr or Role
    EdgeKind kind;
    Site site;
    const Term *iteration; // of EDGE_ITERATION: its number, from 0
} Edge;

// A variable that stands for a value which the execution could not follow.
typedef struct Havoc {
    size_t serial;
    Span span;
    const char *what;          // "a loaded value"
    bool is_data;              // no choice of params would tell it
    const Buffer *loaded_from; // if it is a load from one buffer; else NULL
    bool is_uniform;           // the host made it, so all threads see the same
    // Optional. Wherever `defined_where` holds, `definition` holds for one value only, which is the
    // real one. Elsewhere the value does not matter.
    const Formula *definition, *defined_where;
    ARRAY(struct Lemma *) lemmas;
    // It has one value for each thread of the actor, in each iteration of the nest.
    const Actor *actor;
    const Nest *nest;
    const Step *maker; // the step whose output it is, if the trace has that
} Havoc;

// Where a buffer starts on one rank.
typedef struct Base {
    BufferId buffer;
    const Term *rank, *address;
} Base;

// What a buffer with `values` holds on one rank.
typedef struct Contents {
    BufferId buffer;
    const Term *rank;
    // An entry is `step` times the table's, or `sentinel` where the table's is above `last`.
    const Table *table;
    const Term *step, *last, *sentinel; // the last is NULL if there is none
} Contents;

typedef struct Executor Executor;

typedef struct Execution {
    const Spec *spec;
    Logic *logic;
    Arena *arena; // the logic's
    Solver *solver;
    const Term **params;
    ARRAY(Obligation) obligations;
    ARRAY(Event) events;
    ARRAY(Edge) edges; // only if the analysis keeps every branch
    Trace trace;       // only if it keeps order
    Forwarding forwarding;
    ARRAY(Base) bases;
    ARRAY(Contents) contents;
    bool *is_followed; // by buffer: the execution has taken a loaded value from what is known of it
    bool has_free_inputs; // addresses, tables or roundings, of which a concrete run tries just one
    Terms ranks;          // each rank's number, or one variable that stands for any of them
    const char *given_up; // what could not be followed, so that the lists are not whole; or NULL
    Executor *executor;
} Execution;

// Gives the solver the box and the assumptions. The result lives in the arena of its logic.
//
// `distrusted` has the addresses of Exprs that are not supposed to be free of overflow, and of
// Buffers whose contents are not followed. Their values become havoc values, so that an obligation
// that cannot be proved leaves the others standing.
Execution *execution_start(Analysis *analysis, const Box *box, const Map *distrusted,
                           Solver *solver);
void execute_host(Execution *execution);
// The solver must by now assume that the host's rules let the launch start.
void execute_kernel(Execution *execution);

const Term *execution_host_value(Execution *execution, VariableId variable);
// That an element lies in the buffer's region and window; with `is_required`, that it is also not
// exempt from being written.
const Formula *execution_element_counts(Execution *execution, const Buffer *buffer,
                                        const Term *rank, const Term *element, bool is_required);

// What one element of a buffer starts from, or NULL if that is not followed.
const Term *execution_init(Execution *execution, const Buffer *buffer, const Term *rank,
                           const Term *element);
// What each element of a buffer starts from, if that is the same for all; or else NULL.
const Term *execution_uniform_init(Execution *execution, const Buffer *buffer);
// What `expect` gives an element, or NULL if that is not followed. `counts` is where it applies.
// Its obligations join the execution's.
const Term *execution_expected(Execution *execution, const Buffer *buffer, const Term *rank,
                               const Term *element, const Formula **counts);

// That the goal holds on the path, given what is known of the havoc values in both.
const Formula *execution_claim(Execution *execution, const Path *path, const Formula *goal);
// What is known on the path of the havoc values in a formula.
const Formula *execution_knowledge(Execution *execution, const Path *path, const Formula *about);
const Havoc *execution_havoc(const Execution *execution, const Atom *variable); // or NULL
// What the path adds to one that it starts with; false if there is no path.
const Formula *path_since(Logic *logic, const Path *path, const Path *start);
Domain path_domain(Logic *logic, const Path *path);

// The place in Spec.claims, or their count if there is no such claim.
size_t claim_find(const Spec *spec, Check check, const char *subject);
