// Tries every order of the strong accesses to some buffers that can make a difference.
//
// A location keeps all the values that were written to it, as messages, and a read may take any
// that its thread does not know to be replaced. So nothing is gained by running a thread early. In
// a run, each thread stops at such an access, and when nothing else can go on, the first of them
// chooses: it reads one of the messages, writes the next, or waits for another thread's. The search
// over those choices is depth first, and each run replays the choices before its last.
//
// A wait is tried only if a run has shown a write that could have come first, as in dynamic
// partial-order reduction. A run ends once it reaches a state that the search has been in.
#pragma once

#include "sim/explore/polls.h"

// What a thread may do beside reading a message, which its index stands for.
enum { OPTION_WRITE = INT32_MAX, OPTION_WAIT = INT32_MAX - 1 };

#define TOO_MANY_ORDERS                                                                            \
    "the order of these strong accesses matters, and there are too many orders to try at this "    \
    "size"

typedef struct Step Step;
typedef ARRAY(Step *) StepList;

// A thread has chosen to wait for this message.
typedef struct MessageWait {
    Agent agent;
    uint32_t message;
} MessageWait;

// All that has happened at one location in a run.
typedef struct History {
    uint64_t key; // the same in every run
    const Allocation *allocation;
    uint64_t serial; // of the block, if it lies in shared memory
    int64_t offset;
    unsigned unit;
    StrongLocation *location;
    ARRAY(Message *) messages;
    StepList writers; // by message; NULL for what a plain store or the host has put there
    uint32_t oldest;  // the last such message, before which none can be read
    StepList steps;   // those that are done, in order
    StepList pending;
    ARRAY(MessageWait) waits;
} History;

// One thread's strong access.
struct Step {
    Agent agent;
    ResidentTeam *team; // while it is pending
    uint32_t lane;
    uint64_t block; // its serial
    const Stmt *stmt;
    History *history;
    Clock *known;      // what happens before it
    Time fenced_until; // its thread's accesses up to then cannot come after it
    bool releases;     // something, at least to its own block
    bool is_awaited;   // its thread's next strong write depends on what it reads

    Poll poll;
    uint32_t fed; // the first message that the poll has not seen
    bool has_context;
    uint64_t context; // its block's digest, if no other thread there has a step pending; or 0
    size_t cycle, cycle_end; // the steps of a loop that its block has just gone round in vain

    Time time;            // 0 until it is done
    size_t place, choice; // in OrderRun.steps, and in Explorer.choices
    uint32_t message;
    bool writes;
    bool could_spin;         // for ever, on the last message that does not come after it
    const Step *cause_of[2]; // the last step that it was found to lead to: at all, and bindingly
};

// A state that a block has been in at a strong access, with no lasting effect since.
typedef struct Visit {
    uint64_t digest;
    size_t first_step;
} Visit;

typedef struct BlockRecord {
    ARRAY(Visit) visits;
    bool has_stepped;
    bool is_opaque; // since then it has used a barrier or a unit whose state no digest covers
} BlockRecord;

// One thread's fence.sc.
typedef struct SequentialFence {
    StrongAccess at;
    ThreadScope scope;
    Clock *known;
} SequentialFence;

// A point at which the runs part.
typedef struct Choice {
    IndexList options;
    size_t taken;
    bool may_wait;       // OPTION_WAIT is among them
    uint64_t digest;     // of the state before it, or 0 if that is not known
    size_t futile_count; // how much of Explorer.futile was known when it was first met
} Choice;

// Something that a thread did in some run. A run that ends in a known state is held against these,
// in place of the steps that it would have taken.
typedef struct Sighting {
    Agent agent;
    Poller poller;
    PollState state;  // one in which it accessed the location; or else
    Message *message; // what it wrote there, without its releases
} Sighting;

typedef ARRAY(Sighting) SightingList;

// A map from digests to pointers. All zeroes is an empty one.
typedef struct DigestMap {
    Names names;
} DigestMap;

void *digest_map_get(const DigestMap *map, uint64_t digest);
void digest_map_set(Arena *arena, DigestMap *map, uint64_t digest, void *value);

// What lasts from run to run.
typedef struct Explorer {
    Arena *arena;
    Lookahead lookahead;
    Liveness *liveness; // by role
    bool *explores;     // by buffer
    bool *shows_order;  // by buffer: the order of its atomics shows in data, if it steers nothing
    uint64_t most_steps;
    Mask *readers;   // by buffer: the lanes that have been seen to read, rather than to write
    bool has_learnt; // of a further buffer or reader, so that the search must start over

    // The first search takes an atomic that changes nothing for a load, and ignores the order of
    // fence.sc. That only adds runs. If one of those is all that fails, a second search is exact.
    bool is_exact;
    bool merges_states;
    unsigned runs;
    ARRAY(Choice) choices;
    DigestMap states;
    DigestMap sightings; // a SightingList by History.key
    DigestMap sighted;
    // Contents on which a block only goes round a loop. Each maps to its place in the order in
    // which they were found.
    DigestMap futile;
    size_t futile_count;

    const char *doubt; // why not every order is covered, or NULL
    Span doubt_span;
    bool has_given_up;
} Explorer;

struct OrderRun {
    Explorer *explorer;
    size_t depth; // how many choices it has made
    ARRAY(History *) histories;
    StepList pending;          // in the order of their agents
    StepList granted;          // they are about to be done, as one statement
    StepList steps;            // done
    ARRAY(BlockRecord) blocks; // by serial
    ARRAY(SequentialFence) fences;
    DigestList futile; // what it has found
    bool is_merged;    // it has ended in a known state
};

// steps.c

void explorer_doubt(Explorer *explorer, Span span, const char *reason);
// Before an effect: stops the active lanes that must wait for their step. False if none is left.
bool order_admits(Engine *engine, ResidentTeam *team, const Stmt *stmt);
// After it.
void order_record(Engine *engine, ResidentTeam *team, const Stmt *stmt);
// Nothing else can run. False if no thread can take a step either.
bool order_take_step(Engine *engine);
// Whether a thread is left waiting for a message only because it has passed others by.
bool order_is_dead_end(const OrderRun *order);
void order_run_free(OrderRun *order);

// histories.c

// The location that a lane's pointer leads to, or NULL if it is not explored.
History *history_at(Engine *engine, const ResidentTeam *team, Value pointer,
                    const MemoryAccess *access);
// Adds what the location holds, as written by a step; or with none, if that is news.
void history_update(Engine *engine, History *history, Step *writer);
// The oldest message that a thread with this clock may read.
uint32_t history_floor(const History *history, const Clock *known, Agent agent);

static inline bool clock_knows_step(const Clock *known, Agent self, const Step *step) {
    return step->agent == self ||
           clock_order(known, step->agent, step->agent + 1, step->time) != ORDER_NONE;
}

// Every order of arrival at the barrier of grid.sync() has the same outcome.
static inline bool history_is_grid_barrier(const History *history) {
    return history->allocation->memory->buffer->is_scratch &&
           history->allocation->memory->buffer->is_internal;
}

// cycles.c

// Notes what a statement does to its block's record.
void cycles_note_effect(Engine *engine, const ResidentTeam *team, const Stmt *stmt);
// Shows a pending step the messages that are new to it.
void step_catch_up(Engine *engine, Step *step);
// Whether the step's block has just gone round a loop in vain. If so, its pending steps are put to
// sleep, or the run is stopped.
bool cycles_detect(Engine *engine, const Step *step);
bool step_is_asleep(const OrderRun *order, const Step *step);
// As poll_feed(), unless the step's block is known to spin on this message.
void step_feed(Engine *engine, Step *step, uint32_t index, const Message *message, bool is_latest);
BlockRecord *block_record(Engine *engine, uint64_t serial);

// digest.c

// Of where a block's threads stand and what they hold, but not of what they know.
uint64_t digest_block(Engine *engine, const Cta *block);
// Of all that has a say in the rest of the run, and in what it reports. 0 if there is none.
uint64_t digest_run(Engine *engine);

// rivals.c

// After a run: adds a wait to each choice that another thread's write could have come before.
void find_rivals(Engine *engine);

// consistency.c

// Whether the run's reads agree with some order of its fence.sc.
bool order_respects_fences(Engine *engine);
// Whether it took an atomic for a load, though a later write would have carried on its release.
bool order_drops_release(const OrderRun *order);
// A read that sees an older value than any interleaving would give it, or NULL.
const Step *order_find_stale_read(Engine *engine);
