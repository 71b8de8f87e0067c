// What a run keeps of strong accesses and fences, as PTX's memory model calls atomics, `volatile`,
// acquires and releases. A kernel whose only such accesses are relaxed atomics needs none of it.
#pragma once

#include "sim/state/engine.h"

enum { SCOPE_LEVELS = SCOPE_SYSTEM - SCOPE_BLOCK + 1 }; // level 0 is the block

// One thread's strong access. All zeroes is none.
typedef struct StrongAccess {
    Agent agent;
    Time time;
    const Stmt *stmt;
    uint32_t domains[SCOPE_LEVELS]; // tell its block, cluster, device and system from others
} StrongAccess;

// What an acquire learns, if its thread lies in this domain and its scope has this level.
typedef struct Release {
    unsigned level;
    uint32_t domain;
    Clock *clock;
} Release;

typedef ARRAY(Release) ReleaseList;

// The bytes of one access.
typedef struct Contents {
    uint8_t bytes[MAX_VECTOR_WIDTH * sizeof(uint64_t)];
    bool is_undefined;
} Contents;

// What one write has left at a location, for those who read it.
typedef struct Message {
    Contents contents;
    ReleaseList releases;
    bool carries_on; // it releases all that the message before it does
} Message;

typedef struct StrongLocation {
    ReleaseList releases;    // of the last store, and of the atomics since
    struct History *history; // if its orders are explored
    // Who has written it; who has done so by a store or an atomic that steers; who has loaded it.
    Clock *writers, *deciders, *readers;
    StrongAccess write, read;
    // With these two as well, some earlier access is at hand wherever a scope is too narrow.
    StrongAccess foreign_write; // the last by another block than that of `write`
    StrongAccess narrow;        // the last whose scope is less than the device
} StrongLocation;

// All that a thread knew and did up to a time.
typedef struct Snapshot {
    Clock *clock;
    Time time;
} Snapshot;

typedef struct StrongThread {
    Snapshot released[SCOPE_LEVELS]; // at its last releasing fence of each level, or of a wider one
    Clock *borrowed[SCOPE_LEVELS];   // likewise, of the threads that it has met at a barrier since
    Clock *pending[SCOPE_LEVELS];    // what its relaxed reads have found, for a fence to acquire
    const StrongLocation *observed;  // by its last read
    Time observed_at;
    const Message *source; // what the access that it is about to make must read, or NULL
    bool source_is_stale;
} StrongThread;

// Each is all zeroes at first.
StrongLocation *strong_location(Engine *engine, const Allocation *allocation, int64_t offset);
StrongThread *strong_thread(Engine *engine, Agent agent);

// NULL if there is none.
Release *releases_find(const ReleaseList *releases, unsigned level, uint32_t domain);
// What a lane of the team that runs does now.
StrongAccess strong_access_by(const Engine *engine, const ResidentTeam *team, uint32_t lane);

void strong_records_free(Engine *engine);

// Whether a strong write to these bytes comes before the running thread's access because that
// thread, or one before it, has read the latest value there.
bool strong_is_observed(Engine *engine, const Memory *memory, int64_t byte, RacingAccess write,
                        Agent agent);
