// Looks ahead from a strong access: which of the values that a thread could read there would take
// it somewhere new? A value on which it only spins adds no order to try, and neither does one that
// leads where an older one does.
#pragma once

#include "sim/flow/liveness.h"
#include "sim/state/strong.h"

typedef ARRAY(uint32_t) IndexList;
typedef ARRAY(uint64_t) DigestList;

// Runs single threads on the reference evaluator.
typedef struct Lookahead {
    const Point *point;
    Value *variables; // by VariableId
    uint64_t steps;
} Lookahead;

// One thread, and the address that it accesses.
typedef struct Poller {
    Lookahead *lookahead;
    const Liveness *liveness;
    uint32_t indices[INDEX_COUNT];
    Value pointer;
    unsigned unit;
    bool keeps_silent_writes; // an atomic that changes nothing writes too, unless it only spins
} Poller;

// The thread stands at a strong access to that address.
typedef struct PollState {
    uint32_t pc;
    uint64_t digest;
    ARRAY(Value) values; // of the variables that are live there
    uint32_t via;        // the first message that it has read on the way here
    uint32_t epoch;
    bool is_offered; // `via` has become an option, which stands for all that follows it
} PollState;

// What the messages so far offer to a thread.
typedef struct Poll {
    Poller poller;
    ARRAY(PollState) states; // the first is where it really stands
    DigestList exits;        // the places outside the loop that it has been offered
    uint32_t epoch;          // counts the messages that release less than the one before
    IndexList options;       // the messages that are worth reading, oldest first
    bool may_write;          // after the latest message
    bool is_stuck;           // it could spin on the latest message for ever
} Poll;

static inline uint64_t digest_add(uint64_t digest, uint64_t more) {
    return random_bits(digest, more);
}

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);
uint64_t digest_variable(const Liveness *liveness, const Spec *spec, VariableId variable,
                         Value value);
bool digests_hold(const DigestList *digests, uint64_t digest);

// For a lane that stands at the poller's access.
Poll poll_open(Arena *arena, const Poller *poller, const ResidentTeam *team, uint32_t lane);
// Offers the next message. Only the latest can be written after.
void poll_feed(Arena *arena, Poll *poll, uint32_t index, const Message *message, bool is_latest);
// For a message that is known to lead nowhere.
void poll_pass_over(Poll *poll, const Message *message);
// All that is left to decide for it.
uint64_t poll_digest(const Poll *poll);

// Whether the thread would write, if it read these contents for as long as it stays at the address.
bool poll_state_writes(const Poller *poller, const PollState *state, const Contents *contents);
// Whether the thread's next effect is a store, whatever it reads. If so, sets its address and size.
bool poll_next_store(const Poll *poll, Value *pointer, unsigned *unit);
