// A kernel on its way into the IR.
//
// It is first written into a scratch copy of the spec, with every register as an unsigned integer
// and every address as a number. That reading is already exact. The steps in refine/ then give
// values their pointer, float and signed types, and only what is left is copied to the real spec.
#pragma once

#include "model/front/ptx/flow/graph.h"

// A buffer that the kernel declares. Its extent is made only if it turns out to be used.
typedef struct Object {
    const Symbol *symbol; // NULL for dynamic shared memory
    uint64_t size;
} Object;

// A setmaxnreg.
typedef struct RegisterChange {
    const Stmt *place;
    uint32_t count;
    bool is_increase;
} RegisterChange;

// A load, store or atomic that names its state space.
typedef struct SpacedAccess {
    Stmt *stmt;
    StateSpace space;
} SpacedAccess;

typedef struct Draft {
    Builder builder; // over the scratch spec
    Block code;
    VariableId first_variable; // these two and those after them are the kernel's own
    BufferId first_buffer;
    ARRAY(Object) objects; // from `first_buffer` on
    ARRAY(RegisterChange) register_changes;
    ARRAY(SpacedAccess) spaced_accesses;
    ARRAY(Stmt *) elections; // each finds the lowest of the lanes that take part
    const Expr *has_fenced;  // the variable that each wgmma.fence sets; NULL if there is no wgmma
    const PtxLaunch *launch;
} Draft;

// Writes the draft's code. What cannot be read goes to `refusals`.
void ptx_translate(Draft *draft, Reader *reader, const Graph *graph, Refusals *refusals);

// Makes it a `race` to touch a wgmma's registers before the wait that covers it.
void ptx_watch_registers_in_flight(Draft *draft);
// Makes a wgmma with no wgmma.fence before it a `race`, and notes one whose fence comes too early.
void ptx_watch_wgmma_fences(Draft *draft, Arena *arena, PtxKernel *kernel);
// Turns the numbers that are used as addresses into pointers. Returns, for each statement in order,
// the one buffer that it accesses, or NULL_BUFFER.
const BufferId *ptx_recover_pointers(Draft *draft);
// Chooses the signed, unsigned and float types of variables, accesses and the kernel's buffers.
void ptx_choose_types(Draft *draft, const BufferId *homes);
// Marks as uninitialized the variables that may be read before they are assigned. After this, a
// variable's only assignment comes before all its reads.
void ptx_mark_unassigned(Draft *draft);
// Turns the loops that poll an mbarrier into waits.
void ptx_find_waits(Draft *draft);
// Gives an election its result where whole warps come to it, so that the prover knows the leader.
void ptx_settle_elections(Draft *draft, const PtxEntry *entry);
// The plain loads from those of the spec's buffers that the kernel also stores to.
Block ptx_list_loads_in_place(Draft *draft, const BufferId *homes);
// Sets Access.used for each of these loads whose value some threads never use.
void ptx_mark_replicas(Draft *draft, const PtxEntry *entry, const Block *loads);
void ptx_remove_dead_code(Draft *draft);
// Removes dead code, and moves a value that is read once to where it is.
void ptx_fold_values(Draft *draft);
// Names the warps that run code of their own, and writes the rules of the `registers` check.
void ptx_find_roles(Draft *draft, const PtxEntry *entry, Builder *builder, PtxKernel *kernel);
// Copies the code, and the variables and buffers that it uses, to the real spec.
void ptx_export(const Draft *draft, Builder *builder, PtxKernel *kernel);
