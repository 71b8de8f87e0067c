// Where a thread is, how it records a fault, and how it gives up when its time is over.

// Generated code leaves functions, variables and labels unused, and statements out of reach.
#pragma nv_diag_suppress 111, 177, 550

#define INLINE static __device__ __forceinline__
#define MEMBER __device__ __forceinline__
#define OUTLINE static __device__ __noinline__
#define RARELY(condition) __builtin_expect(!!(condition), 0)

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using Site = unsigned; // an index into the host's table of places in the spec

__constant__ Arguments arguments;

struct Place {
    uint3 thread, block;
    u32 rank;
    u64 linear_block;
    u32 team, team_size, group;
    u32 turns; // of all loops
};

// Several ranks share one grid, in which each has a run of blocks.
INLINE Place locate() {
    constexpr u64 layer = (u64)GRID_X * GRID_Y, blocks = layer * GRID_Z;
    if (RANKS == 1)
        return {threadIdx, blockIdx, 0, blockIdx.x + (u64)GRID_X * blockIdx.y + layer * blockIdx.z};
    u64 block = blockIdx.x % blocks;
    return {threadIdx,
            {u32(block % GRID_X), u32(block / GRID_X % GRID_Y), u32(block / layer)},
            u32(blockIdx.x / blocks),
            block};
}

// Whether this thread lies in a run of blocks, and in a box of each. If so, gives it its place.
INLINE bool joins(Place &me, u64 first_block, u64 blocks, uint3 first, uint3 extent) {
    uint3 at = {me.thread.x - first.x, me.thread.y - first.y, me.thread.z - first.z};
    me.group = u32(me.linear_block - first_block);
    me.team = at.x + extent.x * (at.y + extent.y * at.z);
    me.team_size = extent.x * extent.y * extent.z;
    return me.linear_block - first_block < blocks && at.x < extent.x && at.y < extent.y &&
           at.z < extent.z;
}

INLINE u32 thread_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

INLINE u32 threads_in_block() {
    return blockDim.x * blockDim.y * blockDim.z;
}

INLINE DeviceLog *device_log() {
    return (DeviceLog *)arguments.log;
}

OUTLINE void fault(FaultKind kind, Site site, u64 first = 0, u64 second = 0, u32 buffer = 0) {
    u32 *seen = (u32 *)arguments.seen + site, bit = 1u << kind;
    if (*(volatile u32 *)seen & bit || atomicOr(seen, bit) & bit)
        return;
    u32 slot = atomicAdd(&device_log()->fault_count, 1);
    if (slot >= MAX_FAULT_RECORDS)
        return;
    Place me = locate();
    device_log()->faults[slot] = {site,
                                  (u32)kind,
                                  buffer,
                                  me.rank,
                                  arguments.launch,
                                  {me.block.x, me.block.y, me.block.z},
                                  {me.thread.x, me.thread.y, me.thread.z},
                                  {first, second}};
}

// What follows a fault is often an endless loop or wait, so a fault shortens the time.
INLINE bool is_time_over() {
    constexpr u64 after_fault = 1000000000;
    volatile DeviceLog *log = device_log();
    u64 now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    if (!log->started)
        atomicCAS(&device_log()->started, 0, now);
    i64 spent = now - log->started;
    return spent > (i64)arguments.patience || (spent > (i64)after_fault && log->fault_count);
}

// A thread that leaves would strand the others at a named barrier, or a copy in flight. Such a
// kernel traps instead, which ends all its threads and costs the context.
OUTLINE void give_up_if_late(Site site) {
    if (!is_time_over())
        return;
    if (GIVES_UP_BY_TRAP)
        __trap();
    fault(FAULT_GAVE_UP, site);
    asm volatile("exit;");
}

INLINE void count_turn(u32 &turns, Site site) {
    if (RARELY(++turns % 1024 == 0))
        give_up_if_late(site);
}

template <class Condition> INLINE void wait_until(Site site, Condition holds) {
    for (u32 turns = 0; !holds(); count_turn(turns, site))
        __nanosleep(40);
}
