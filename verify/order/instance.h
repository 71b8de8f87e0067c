// An instance is one run of a step: by one thread, in one iteration of each loop around it.
#pragma once

#include "verify/order/proof.h"
#include "verify/solve/cover/system.h"

// One thread of an actor. Equal counters give the same pointer.
typedef struct SymbolicThread {
    const Actor *actor;
    uint32_t key, block_key;
    const Term **counters; // the rank's and the block's, and then the thread's own
    size_t counter_count, block_counter_count;
    const Term *rank, *block; // the block's linear index in the grid
    const Term *linear;       // its place in the block, which decides its warp and lane
    const Term *member;       // its place in the team
    const Formula *exists;
} SymbolicThread;

typedef struct Instance {
    const Step *step;
    const SymbolicThread *thread;
    const Term **iterations; // outermost first
    Substitution *renaming;
    bool has_havocs;      // values that the execution did not follow, which are its own
    const Formula *runs;  // true if it runs; the converse holds if its loops are exact
    const Formula *known; // of its havoc values, if it runs
} Instance;

typedef ARRAY(const Instance *) Instances;

// Instances on different sides have different variables. Claims that use the same sides share their
// formulas, and so their answers.
typedef uint32_t Side;
enum { SIDE_FIRST, SIDE_SECOND, SIDE_THIRD, FIXED_SIDES };

Side side_new(Proof *proof);

// ---- threads.c

uint32_t key_extend(Proof *proof, uint32_t key, uint32_t word);
// The variable that stands for a counter on one side.
const Term *side_variable(Proof *proof, Side side, const Term *counter);
const SymbolicThread *thread_any(Proof *proof, const Actor *actor, Side side);
// Together with thread_shares_block(), any thread of the other's block.
const SymbolicThread *thread_beside(Proof *proof, const Actor *actor, const SymbolicThread *other,
                                    Side side);
// The thread at another place of the same team.
const SymbolicThread *thread_member(Proof *proof, const SymbolicThread *thread, const Term *member);
// The same thread on another rank. The actor must have a counter for its rank.
const SymbolicThread *thread_on_rank(Proof *proof, const SymbolicThread *thread, const Term *rank);
const Formula *thread_shares_block(Proof *proof, const SymbolicThread *a, const SymbolicThread *b);
const Formula *thread_shares_cluster(Proof *proof, const SymbolicThread *a,
                                     const SymbolicThread *b);
const Term *thread_block_in_cluster(Proof *proof, const SymbolicThread *thread);
const Formula *thread_shares_warp(Proof *proof, const SymbolicThread *a, const SymbolicThread *b);
const Formula *thread_is_same(Proof *proof, const SymbolicThread *a, const SymbolicThread *b);
// SymbolicThread.linear, over the actor's own counters.
const Term *actor_linear_thread(Proof *proof, const Actor *actor);
const Term *thread_team_size(Proof *proof, const Actor *actor);
// Binds the actor's counters to the thread's.
Substitution *thread_renaming(Proof *proof, const SymbolicThread *thread);

// ---- instance.c

// The nest around the step at a depth from 1.
const Nest *step_nest(const Step *step, unsigned depth);
unsigned step_shared_depth(const Step *a, const Step *b);
bool step_is_exact(const Step *step);
// Values that the execution did not follow, and that need not be the same for all threads.
bool variables_have_havocs(const Proof *proof, VariableSet variables);

const Instance *instance_at(Proof *proof, const Step *step, const SymbolicThread *thread,
                            const Term *const *iterations);
// In any iterations.
const Instance *instance_by(Proof *proof, const Step *step, const SymbolicThread *thread,
                            Side side);
// By any thread, in any iterations.
const Instance *instance_any(Proof *proof, const Step *step, Side side);
// By any thread of the other's block, as thread_beside() gives it.
const Instance *instance_beside(Proof *proof, const Step *step, const Instance *other, Side side);
// Those by one thread that lie just after the anchor if the direction is 1, or just before it if it
// is -1: in the same iterations, or one on or back in one loop that they share.
Instances instances_near(Proof *proof, const Step *step, const SymbolicThread *thread,
                         const Instance *anchor, int direction);

// A term of the step, at this instance.
const Term *instance_term(const Instance *instance, const Term *term);
const Formula *instance_formula(const Instance *instance, const Formula *formula);
// What may be supposed of an instance that runs.
const Formula *instance_premise(Proof *proof, const Instance *instance);
// A condition under which it runs unless its thread stops short of it, given that the anchor runs.
const Formula *instance_surely_runs(Proof *proof, const Instance *instance, const Instance *anchor);
// Whether the code has the first before the second. Both must be of one actor.
const Formula *instance_is_earlier(Proof *proof, const Instance *a, const Instance *b);
const Formula *instance_is_same(Proof *proof, const Instance *a, const Instance *b);

// ---- witness.c

typedef ARRAY(Equation) Equations;

// What is wanted of an instance whose variables on one side are still to be chosen.
typedef struct Wanted {
    Side side;
    const Instance *instance;
    Terms extras; // further variables to choose
    const Formula *condition;
    Equations equations;
    const Instance *anchor; // one that runs, for the sake of loops that are not exact; or NULL
} Wanted;

// Those of the instance's counters and iterations that are variables of the side.
Terms witness_variables(Proof *proof, const Instance *instance, Side side);
// Returns a condition under which they can be chosen so that it runs and is as wanted. `given`
// gains the definitions of the new variables in it.
const Formula *witness_condition(Proof *proof, const Wanted *wanted, Formulas *given);
// The same, and last `given` gains that they are so chosen.
const Formula *witness_find(Proof *proof, const Wanted *wanted, Formulas *given);
