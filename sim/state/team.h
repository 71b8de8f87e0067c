// The blocks and teams that are resident, and the memory that they touch.
#pragma once

#include "sim/flow/simt.h"
#include "sim/order/team_clocks.h"
#include "sim/state/grid.h"
#include "sim/watch/shadow.h"
#include "sim/watch/touch_map.h"

enum { MAX_BLOCK_TEAMS = 2 };

typedef struct ResidentTeam ResidentTeam;
typedef struct Cta Cta;
typedef struct WarpExchange WarpExchange; // sim/sync/warps.c
typedef struct NamedBarrier NamedBarrier; // sim/sync/named.c
typedef struct AsyncGroups AsyncGroups;   // sim/sync/groups.c
typedef struct Mbarrier Mbarrier;         // sim/sync/mbarrier.c
typedef struct MatrixGroups MatrixGroups; // sim/matrix/groups.c
typedef struct Track Track;               // sim/state/timeline.c

// Each mbarrier, semaphore and queue starts with this. It is known by its address.
typedef struct SyncObject {
    Type type;
    const Memory *memory;
    int64_t offset; // in bytes
    uint32_t rank;
    uint64_t generation; // the block or the launch that its state belongs to
    int64_t phase;       // how many an mbarrier has completed
} SyncObject;

// "full[2]", or "the mbarrier at byte 16 of smem".
const char *sync_object_name(const SimRun *run, Arena *arena, const SyncObject *object);

// Packets that one transfer wrote, and what a reader of them comes to know.
typedef struct PacketWrite {
    Range bytes;
    Clock *clock;
} PacketWrite;

// One instance of a buffer: on a rank, in a block, or for all the lanes of a team.
struct Allocation {
    Memory *memory;
    Cta *block;            // if it is shared
    uint64_t base;         // its address
    uint8_t *undefined;    // shared and local: not 0 for each byte that holds no value
    int64_t defined_until; // shared: no byte before this one is undefined
    Shadow *shadow;        // NULL if nothing can race here

    TouchMap reads, writes; // in this launch
    TouchMap ever;          // the writes of all launches, where `writes` does not tell
    RangeList region;       // in bytes, if the buffer has a region
    RangeList judged;       // the bytes to which `write` and `read` apply
    bool has_overlap[2];    // by whether it is one of writes
    Finding *overlap[2];
    bool is_probed;
    bool assumes_one_write; // of each byte; only a second one could race

    SyncObject **objects; // by offset, in units of their size; NULL until one is used
    Range mbarrier_bytes; // holds those that have been initialized among data
    ARRAY(PacketWrite) packet_writes;
    ARRAY(ResidentTeam *) pollers; // those that wait for packets here
};

// The team of one role in one block.
struct ResidentTeam {
    SimtGroup simt;
    Cta *block;
    uint32_t role;
    const TeamLayout *layout;
    TeamClocks clocks;
    Allocation *locals; // by buffer

    bool is_ready;           // it is in the engine's list of those that can run
    bool is_at_grid_barrier; // it has been counted there
    bool may_diverge; // its lanes do their shares of a team operation without waiting for all
    uint64_t changes_seen;
    uint32_t awaited_flag; // of the packet that it last waited for
    AsyncGroups *groups;
    Mask cluster_arrived, cluster_owes_wait; // in this phase; and since their last wait
    WarpExchange *exchange;
    MatrixGroups *matrix_groups;
    Column inbox;             // what a warp statement or a barrier gave to the lanes that it let go
    uint32_t *mbarrier_waits; // by lane: how many it has passed
    Track *tracks;            // by warp, if a timeline is kept
    ResidentTeam *next_spare;
};

// The latest access to a block's shared memory by some agents that are not its threads.
// The block must know of it before it ends.
typedef struct OutsideAccess {
    Segment agents;
    const Stmt *stmt;
    const Memory *memory;
} OutsideAccess;

// Blocks that are resident together. Without clusters, each block is one.
typedef struct Cluster {
    Cta *blocks[MAX_CLUSTER_BLOCKS];
    uint32_t running_count;
    Clock *gathering, *completed; // of its barrier
    // These order what threads do, but not their memory.
    Time relaxed_arrivals[MAX_CLUSTER_BLOCKS]; // by block: its last at that barrier with .relaxed
    bool has_weak_signals; // by copies, waits for wgmma, and mbarriers of too narrow a scope
    struct Cluster *next_spare;
} Cluster;

// One thread block.
struct Cta {
    uint32_t rank;
    uint64_t index, serial; // its linear index, and how many blocks have started before it
    Agent first;
    ResidentTeam *teams[MAX_BLOCK_TEAMS];
    uint32_t team_count, running_count;
    Allocation *shared; // by buffer
    NamedBarrier *named;
    Cluster *cluster;
    bool has_ended;
    bool has_met_after_exits; // at a barrier, without some threads that had ended
    bool has_new_fences;      // or relaxed reads of releases, since all its threads last met
    uint32_t open_tests;      // of mbarriers, by lanes that have not waited there since
    const Stmt *last_test;
    ARRAY(struct Mbarrier *) unfenced; // in a cluster: no fence has released their setup yet
    ARRAY(OutsideAccess) outside_accesses;
    Clock *departed; // what its threads knew when they ended, once there are such accesses
    uint64_t steps;
    size_t place; // in the engine's list of residents
};

typedef enum WaitKind {
    WAIT_BARRIER = 1, // of its block; the number is how many threads meet there, or 0 for all
    WAIT_WARP,        // the number tells which calls can meet
    WAIT_TEAM,
    WAIT_GRID,
    WAIT_CLUSTER,
    WAIT_MBARRIER,
    WAIT_SEMAPHORE,
    WAIT_QUEUE,
    WAIT_TEAMMATES, // to do a team operation as one
    WAIT_ALIGNED,   // at a tensor-core instruction; the number tells which warp or warpgroup
    WAIT_PACKET,
    WAIT_STEP,   // for its place in the order that the run follows
    WAIT_CHANGE, // it spins on memory that nobody has changed
} WaitKind;

static inline Clock *team_clock(const ResidentTeam *team, uint32_t lane) {
    Accessor accessor = {.clocks = team->clocks.items, .class_count = team->clocks.count};
    return accessor_class(&accessor, lane)->clock;
}

static inline const Stmt *split_stmt(const ResidentTeam *team, const Split *split) {
    return team->simt.program->code.items[split->pc].stmt;
}
