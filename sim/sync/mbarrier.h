// The inside of an mbarrier.
#pragma once

#include "sim/sync/sync.h"

enum { MBARRIER_MOST_BYTES = (1 << 20) - 1, MBARRIER_MOST_ARRIVALS = (1 << 20) - 1 };

// Neighbouring threads that have passed a wait.
typedef struct PassedWait {
    Segment threads;
    const Stmt *stmt;
} PassedWait;

struct Mbarrier {
    SyncObject object;
    Cta *block;
    uint32_t first_agent; // of its buffer, counted from the block's
    int64_t expected, pending, bytes;
    bool has_copies, has_bad_parity;
    Time fenced_at; // when its initializer first ran fence.mbarrier_init, or 0
    // What is known to be over: so far in this phase, in the last one, and in the one before that.
    Clock *gathering, *completed, *previous;
    // What other blocks release to it is only relaxed in those. Here it is firm, for a wait whose
    // scope holds them.
    Clock *gathering_remote, *completed_remote;
    // An expect_tx or a cp.async.mbarrier.arrive that is no arrival adds to what a phase waits for,
    // and must come before the phase can end, as must an arrival with .noComplete. So an arrival
    // must follow it, or else, if bytes were due already, a copy.
    Clock *extended_for_arrival, *extended_for_copy;
    Clock *later_arrivals;    // what those since the first such extension knew
    const Stmt *extender;     // the last
    Clock *waits;             // every thread's last wait
    const Stmt *stray;        // an arrival that the schedule could put in another phase, or NULL
    ARRAY(PassedWait) passes; // since the last phase completed

    Mask tested[MAX_BLOCK_TEAMS]; // by team: the lanes that have tested it since their last wait
    const Stmt *init;             // NULL in a buffer of mbarriers
    const Stmt *overwriter;       // of its bytes, since `init`; or NULL
    Clock *initializer;           // the action of `init` alone
};

// The lanes of one team that pass one wait together.
typedef struct Waiters {
    ResidentTeam *team;
    const Split *split;
} Waiters;

// The waiters see that the last phase has completed.
void mbarrier_pass(Engine *engine, Mbarrier *barrier, Waiters waiters);
// Adds what a signal's sender knows to the phase. That is `released` too, as far as it goes.
void mbarrier_gather_weakly(Engine *engine, Mbarrier *barrier, Clock *known, Clock *released);
// Ends each phase that has all its arrivals and bytes.
void mbarrier_complete_phases(Engine *engine, Mbarrier *barrier, const Stmt *completer);
// The schedule decides which phase a statement counts toward. That makes no difference if it comes
// after every wait.
void mbarrier_note_stray(Engine *engine, Mbarrier *barrier, const Stmt *stmt, bool follows_waits);
