// The statements by which threads wait for each other, and the copies that run beside them.
#pragma once

#include "sim/state/timeline.h"
#include "sim/sync/async.h"

typedef struct GridBarrier GridBarrier;
typedef struct Semaphore Semaphore;

// The active lanes that make one call with the same arguments.
typedef struct Callers {
    Engine *engine;
    ResidentTeam *team;
    const Stmt *stmt;
    const MemoryAccess *accesses; // of its objects
    Active lanes;
    Value objects[2];
    int64_t numbers[2];
} Callers;

// sync.c

void run_sync(Engine *engine, ResidentTeam *team, const Stmt *stmt);
// Where lanes find the result of the statement that they wait in. Its `undefined` is always valid.
Column *team_inbox(Engine *engine, ResidentTeam *team);
// Gives these lanes one value there.
void team_send(Engine *engine, ResidentTeam *team, const Mask *lanes, uint64_t bits,
               bool is_undefined);
// At an ACTION_RECEIVE.
void team_receive(ResidentTeam *team, const Stmt *stmt);
// One lane's value of an argument.
Value lane_argument(ResidentTeam *team, const Expr *expr, uint32_t lane);
// Some lanes have ended, which may be what a barrier was waiting for.
void sync_notice_exit(Engine *engine, ResidentTeam *team);
// The object that an address leads to, whose state takes `size` bytes. If `is_new`, the caller must
// set it up: it is zeroed only the first time. NULL, with a finding, if the pointer is bad.
void *find_object(Engine *engine, const MemoryAccess *access, Value pointer, uint32_t lane,
                  size_t size, bool *is_new);
// Its memory takes part in races only with the host, which refills it between launches.
void object_touch(Engine *engine, const SyncObject *object, const Accessor *accessor,
                  uint32_t lane);

// block_barriers.c

void run_block_barrier(const Callers *callers);
void block_barriers_settle(Engine *engine, Cta *block);
void block_barriers_reset(Cta *block);
const char *block_barrier_describe(Arena *arena, const NamedBarrier *barrier);

// team_barriers.c

GridBarriers *grid_barriers_new(const SimRun *run);
void run_team_barrier(const Callers *callers);
void run_grid_barrier(const Callers *callers);
// If this is a wait at one of those two, lets the team go if it can. Returns whether it went.
bool team_barriers_settle(Engine *engine, ResidentTeam *team, Wait wait);
const char *grid_barrier_describe(Arena *arena, const GridBarrier *barrier);

// warps.c

void run_warp_barrier(const Callers *callers);
void run_warp_statement(Engine *engine, ResidentTeam *team, const Stmt *stmt);
void warps_settle(Engine *engine, ResidentTeam *team);

// mbarrier.c, mbarrier_setup.c and mbarrier_calls.c

Mbarrier *find_mbarrier(Engine *engine, const MemoryAccess *access, Value pointer,
                        const Mask *lanes);
void run_mbarrier_init(const Callers *callers);
void run_init_fence(const Callers *callers);
void run_mbarrier_arrival(const Callers *callers);
void run_mbarrier_wait(const Callers *callers);
void run_mbarrier_test(const Callers *callers);
void run_mbarrier_add_bytes(const Callers *callers);
void run_mbarrier_after_copies(const Callers *callers);
void run_mbarrier_invalidate(const Callers *callers);
Agent mbarrier_agent(const Mbarrier *barrier);
// A copy has landed.
void mbarrier_count_bytes(Engine *engine, Mbarrier *barrier, const AsyncWork *copy, int64_t bytes);
// At a block's end: a test that no wait has followed may have steered its thread.
void mbarriers_note_open_tests(Engine *engine, const Cta *block);
// If the barrier may have run ahead of an endless wait, says why in its finding and returns true.
bool mbarrier_explain_overrun(Engine *engine, const Mbarrier *barrier, Finding *finding);
const char *mbarrier_describe(const SimRun *run, Arena *arena, const Mbarrier *barrier);

// semaphore.c

Semaphore *find_semaphore(Engine *engine, const MemoryAccess *access, Value pointer, uint32_t lane);
void run_semaphore(const Callers *callers);
// `clock` knows the poster's own actions, and is given up.
void semaphore_post(Engine *engine, Semaphore *semaphore, Agent poster, Clock *clock);
// Lets in the waiters of one semaphore that has held them back. False if there is none.
bool semaphores_grant_one(Engine *engine);
const char *semaphore_describe(const SimRun *run, Arena *arena, const Semaphore *semaphore);
Semaphores *semaphores_new(Arena *arena);
void semaphores_free(Semaphores *semaphores);

// copies.c and queues.c

void run_copy(Engine *engine, ResidentTeam *team, const Stmt *stmt);
void run_queued_copy(Engine *engine, ResidentTeam *team, const Stmt *stmt);
void run_queue(const Callers *callers);

// groups.c

void run_group_commit(const Callers *callers);
void run_group_wait(const Callers *callers);
void groups_reset(ResidentTeam *team);

// proxies.c

void run_proxy_fence(const Callers *callers);
// Leaves firm, of what the work's issuer knew, only what an access to this memory can rely on.
void proxy_keep_fenced(const Engine *engine, const AsyncWork *work, const Memory *memory,
                       Clock **clock);

// cluster_barrier.c

void run_cluster_barrier(const Callers *callers);
void cluster_barrier_settle(Engine *engine, Cluster *cluster);
void cluster_barrier_reset(Cluster *cluster);

// deadlock.c

// Nobody can run, and some have not ended.
void report_deadlock(Engine *engine);
void report_endless_loop(Engine *engine, const ResidentTeam *team);
void report_split_misuse(Engine *engine, const ResidentTeam *team, const Split *split,
                         const char *message);
void report_divergent_barrier(Engine *engine, const ResidentTeam *first_team, const Split *first,
                              const ResidentTeam *second_team, const Split *second);
void report_unlike_iterations(Engine *engine, const ResidentTeam *team, const Split *split,
                              const LoopNest *loop, uint32_t other);
// The split could reach a barrier while `other` has not yet come to that barrier's previous use.
void report_early_arrival(Engine *engine, const ResidentTeam *team, const Split *split, Agent other,
                          const char *barrier);
