// What the prover learns from a spec's text alone, once, for the symbolic and the concrete runs.
#pragma once

#include "model/model.h"

typedef ARRAY(VariableId) VariableList;

// What some code may do, with all that it holds.
typedef struct Scan {
    VariableList assigned;   // each once
    ARRAY(BufferId) touched; // likewise
    bool may_leave;          // for a scope around it, or by ending the thread
    bool has_block_barrier;
    bool reads_launch;  // INDEX_LAUNCH
    int64_t alike_from; // all threads of a team from this place on do the same
} Scan;

// How much a statement matters to the checks. Most of a kernel only computes data, which no proof
// needs to follow.
typedef struct Relevance {
    bool is_dead;       // it can break no check, it ends, and nothing that it assigns is live
    bool is_unchecked;  // nothing in it can break a check
    bool is_isolated;   // it assigns nothing that is live after it, and does not jump out
    bool is_handed_off; // a store that a live load may get its value from
    bool ignores_data;  // its USE_DATA inputs need not be evaluated
    bool leaves_more;   // a loop assigns something that is live after it, but not at its top
    // Of a loop: the variables that it assigns and that are live at its top. NULL stands for all.
    const VariableList *carried;
} Relevance;

typedef ARRAY(const Stmt *) StmtList;

// How a load from shared memory may get its value from a store, across a block barrier. Each time
// the load runs, the block around `first` has just run from there to the barrier.
typedef struct Handoff {
    const Stmt *first; // holds the earliest of the stores
    StmtList stores;   // the candidates, latest first
    StmtList
        rivals; // all that may write the buffer between those stores and the load, them included
} Handoff;

// The handoffs that a symbolic execution has proved to take place.
typedef struct Forwarding {
    const Stmt **stores; // by the id of a load: its store, or NULL. It is NULL if there are none.
    bool has_other_writers; // than the first thread of a block
} Forwarding;

typedef struct Analysis {
    Arena *arena;
    const Spec *spec;
    const Scan *roles;        // one for each of Spec.roles
    Relevance *relevance;     // by statement; all zeroes outside the host's and the roles' code
    const Scan **scans;       // by statement; use analysis_scan()
    const Handoff **handoffs; // by statement: NULL unless it is a load that has one
    const Handoff **stagings; // likewise, from copies of a table that have finished
    bool *is_written;         // by buffer
    unsigned launches;        // how many of them differ
    bool host_has_loops;
    bool follows_shuffles; // the result of some full shuffle of an integer is live
    bool
        keeps_branches; // every branch and choice counts as a check, even one that only steers data
    bool keeps_order;   // so does every loop, and every statement that is not an assignment
    bool keeps_data;    // so do the values that are stored
} Analysis;

Analysis *analysis_new(Arena *arena, const Spec *spec, bool keeps_branches);
// A copy that keeps what the proofs of order need.
Analysis *analysis_for_order(const Analysis *plain, bool keeps_data);
const Scan *analysis_scan(Analysis *analysis, const Stmt *stmt);
// Fills in `handoffs` and `stagings`.
void analysis_find_handoffs(Analysis *analysis);
// Whether all live threads of a block meet at the statement, and order their accesses by it.
bool analysis_is_block_barrier(const Stmt *stmt);
// Fills in `relevance`.
void analysis_find_relevance(Analysis *analysis);

// Whether the buffer is a table: nothing writes it, and `values` or a pointer's `init` says what it
// holds.
bool analysis_is_table(const Analysis *analysis, BufferId buffer);
// Whether the statement is a cp.async from a table of integers.
bool analysis_copies_table(const Analysis *analysis, const Stmt *stmt);
// Whether some values of its variables could make the expression break `overflow`. PTX defines a
// shift by any count, and its reader tests those that C does not.
bool analysis_may_fault(const Expr *expr, bool is_ptx);
// Whether the statement is a shuffle among all 32 lanes.
bool analysis_is_full_shuffle(const Stmt *stmt);
// Whether it is a shuffle that may name all 32 lanes, and that some of them may not come to.
bool analysis_may_diverge(const Stmt *stmt);
// Whether the statement gives every lane of a warp the value of the first.
bool analysis_is_broadcast(const Stmt *stmt);
// The buffer against which a negative size of this access is reported.
const Buffer *analysis_size_subject(const Spec *spec, const Stmt *stmt, const MemoryAccess *access);

// Whether a run must evaluate this input by itself, apart from the statement's accesses.
static inline bool analysis_evaluates(const Analysis *analysis, const Stmt *stmt,
                                      const Input *input) {
    return input->use == USE_CONTROL ||
           (input->use == USE_DATA && !analysis->relevance[stmt->id].ignores_data);
}
