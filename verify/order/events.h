// What the steps of a trace mean for order: accesses to data, meetings, and signals.
#pragma once

#include "verify/order/instance.h"

struct DataAccess {
    const Step *step;
    const Operand *operand;
    const Signal *copy; // if the copy unit makes it, and only this signal's phase says when it ends
    size_t segment;     // steps of one segment have no meeting or signal between them
    bool is_grouped;    // or else a unit makes it, and a wait for the unit's group ends it
    AsyncUnit unit;
    bool needs_fence; // it sees a thread's store only behind a proxy fence
    bool discards;    // see stmt_discards()

    // A bundle stands for several accesses of one segment. Its step is that of the first.
    const Step *last;   // NULL unless it is a bundle
    ARRAY(Wide) shifts; // of each one's offset from the first's
    const Term *pick;   // counts steps of `stride` from `least`; NULL if all shifts are 0
    Wide least, stride;
};

static inline bool access_is_async(const DataAccess *access) {
    return access->copy || access->is_grouped;
}

// It may read what was there before the launch, even after a write that is ordered before it.
static inline bool access_is_non_coherent(const DataAccess *access) {
    return access->step->stmt->kind == STMT_LOAD && access->step->stmt->access.is_non_coherent;
}

// An atomic that may leave the value as it is, and whose result is used, is a load. As one, it may
// miss a write that nothing orders before it.
static inline bool access_may_only_read(const DataAccess *access) {
    const Stmt *stmt = access->step->stmt;
    if (stmt->kind != STMT_ATOMIC || stmt->atomic.result == NO_VARIABLE)
        return false;
    const Expr *value = stmt->atomic.value;
    return stmt->atomic.kind == ATOMIC_ADD
               ? value->op == OP_CONSTANT && !value->bits
               : stmt->atomic.kind != ATOMIC_INCREMENT && stmt->atomic.kind != ATOMIC_DECREMENT;
}

// Whether the two cannot race where one thread makes both.
static inline bool accesses_keep_thread_order(const DataAccess *a, const DataAccess *b) {
    return !access_is_async(a) && !access_is_async(b) && !access_is_non_coherent(a) &&
           !access_is_non_coherent(b);
}

// Some bytes, where a condition holds.
typedef struct Extent {
    const Term *start, *size;
    const Formula *condition;
} Extent;

typedef enum MeetingKind {
    MEETING_WARP,  // the lanes of a mask that have not ended
    MEETING_GROUP, // `count` neighbouring threads of a team, at a named barrier
    MEETING_TEAM,
    MEETING_BLOCK,   // the threads of the block that have not ended
    MEETING_CLUSTER, // and likewise of the cluster
    MEETING_ROLE,    // the role's threads on this rank
} MeetingKind;

// A step at which threads wait for each other, and which they reach in the same iterations.
struct Meeting {
    const Step *step;
    MeetingKind kind;
    bool orders;         // accesses on either side of it
    const Term *mask;    // MEETING_WARP
    Wide tile;           // MEETING_WARP: the mask has the aligned run of so many lanes; or 0
    const Term *id;      // of the hardware's barrier, or NULL
    const Term *count;   // MEETING_GROUP
    Wide shift;          // MEETING_GROUP: what makes the first thread's place a multiple of `count`
    bool needs_all;      // a tensor-core instruction: all `count` threads must be there
    bool is_whole;       // if one thread in its scope takes it, all do
    const Step *arrival; // MEETING_CLUSTER: only what lies before this step is ordered
};

static inline bool meeting_spans_blocks(const Meeting *meeting) {
    return meeting->kind == MEETING_CLUSTER || meeting->kind == MEETING_ROLE;
}

typedef enum SignalKind {
    SIGNAL_ARRIVE,
    SIGNAL_WAIT,
    SIGNAL_COPY, // or anything else that holds a phase back without being one of its arrivals
    SIGNAL_INIT,
    SIGNAL_INVALIDATE,
} SignalKind;

typedef enum Medium { MEDIUM_MBARRIER, MEDIUM_NAMED, MEDIUM_SEMAPHORE } Medium;
typedef struct Ring Ring;

// A use of an object that counts arrivals. Its terms are over the step's variables.
struct Signal {
    const Step *step;
    SignalKind kind;
    Medium medium;
    BufferId buffer;        // unless the medium is a named barrier
    const Term *rank, *key; // the object's offset, or its id
    const Term *parity;     // of a wait on an mbarrier
    const Term *bytes;      // that are expected or copied, or NULL
    bool is_extra;          // SIGNAL_COPY: it adds to what the phase expects, before its owner
    bool covers_copies;     // it takes effect once its thread's earlier cp.async are over
    const Term *arrivals;   // of an init, or at a named barrier

    // These are guessed, and then proved; see rings/rings.h.
    Ring *ring;
    const Term *base, *ticket;
    const Term *seat, *first_seat; // of an arrival
    Wide spacing, lane;            // only threads at `lane` modulo `spacing` of the team run it
    const Term *time;              // of a wait, if its ticket does not say when it is due
    const Signal *owner;           // of a copy: the arrival that expects its bytes
};

static inline bool signal_has_ticket(const Signal *signal) {
    return signal->kind != SIGNAL_INIT && signal->kind != SIGNAL_INVALIDATE;
}

// ---- events.c

// Whether it only takes the values out of a local array, as a declaration does that runs again.
bool stmt_discards(const Spec *spec, const Stmt *stmt);
// Sorts the trace into the proof's lists. A step that fits none of them leaves a doubt.
void events_list(Proof *proof);

// ---- agreement.c

// Fills in Proof.agreed, and what that rests on. No instance may have been made yet.
void agreement_find(Proof *proof);

// ---- bundles.c

void bundles_list(Proof *proof);
// The bytes that an instance names. The side has the variables that choose among a bundle's.
Extent access_range(Proof *proof, const DataAccess *access, const Instance *instance, Side side);
// The place in the team of the thread that takes the byte at that distance into the range.
const Term *access_owner(Proof *proof, const DataAccess *access, const Term *within);
// The bytes that its own thread touches: the range or, for a team, any one byte of its pieces.
Extent access_extent(Proof *proof, const DataAccess *access, const Instance *instance, Side side);
const Formula *extents_overlap(Proof *proof, Extent a, Extent b);
// It follows from that, and knows of an exclusive or only its high bits and that it is one to one.
const Formula *extents_may_overlap(Proof *proof, Extent a, Extent b);
// Whether the two name the same copy of their buffer.
const Formula *access_shares_memory(Proof *proof, const Operand *first, const Instance *a,
                                    const Operand *second, const Instance *b);

// ---- clusters.c

// Whether it may lie in the shared memory of another block.
bool operand_is_distributed(const Proof *proof, const Step *step, const Operand *operand);
// Whether threads of two blocks may touch the same bytes of it.
bool buffer_spans_blocks(const Proof *proof, BufferId buffer);
// The block of the cluster whose shared memory it names.
const Term *operand_block(Proof *proof, const Operand *operand, const Instance *instance);
// The block that a bundle reaches into has started by then, and has not ended.
void clusters_prove_presence(Proof *proof, const DataAccess *access);

// ---- counters.c

// What follows, under the premise, for the numbers from atomic counters that two offsets are made
// of.
const Formula *counters_tell_apart(Proof *proof, const Formula *premise, const DataAccess *first,
                                   const Instance *a, const DataAccess *second, const Instance *b);

// ---- meetings.c

// Finds the named barriers at which fixed groups of threads meet, and takes them from the signals.
void meetings_find_groups(Proof *proof);
// Proves that threads reach them evenly, and call team operations alike.
void meetings_prove(Proof *proof);
// That the lanes of a tile of a warp all run the step, if one does.
const Formula *meeting_fills_tile(Proof *proof, const Instance *instance, Wide tile);
// Whether those who take this instance of it wait there for the thread.
const Formula *meeting_includes(Proof *proof, const Meeting *meeting, const Instance *instance,
                                const SymbolicThread *thread);
// That a thread which it includes takes the same instance of it, given that the anchor runs.
const Formula *meeting_is_joined(Proof *proof, const Meeting *meeting, const Instance *instance,
                                 const SymbolicThread *thread, const Instance *anchor);

// ---- before.c

// Where the thread of that instance arrives at the meeting.
const Instance *meeting_arrival(Proof *proof, const Meeting *meeting, const Instance *instance);
// Given that both run: the first happens before the second, in one thread or through one meeting.
const Formula *meetings_order(Proof *proof, const Instance *a, const Instance *b);

// ---- async.c

// An instance in the thread of an access, from which on the access is over where a condition holds.
typedef struct Milestone {
    const Instance *instance;
    const Formula *condition;
} Milestone;

typedef ARRAY(Milestone) Milestones;

// A cp.async reads no more than it writes.
void async_prove_sizes(Proof *proof);
// The waits that cover a unit's work, near it or near the instance that is to come after it.
Milestones async_completions(Proof *proof, const DataAccess *access, const Instance *work,
                             const Instance *next);
// The proxy fences for a buffer in the anchor's thread: just after it if the direction is 1, and
// just before it if it is -1.
Milestones async_fences(Proof *proof, BufferId buffer, const Instance *anchor, int direction);

// ---- loops.c

// Those of the host, or else those of the kernel.
void loops_prove_ending(Proof *proof, bool on_host);

// ---- races.c

// `is_written_once` says that no byte of it is, as `overlap` has proved.
void races_prove(Proof *proof, BufferId buffer, bool is_written_once);
