// Work that a thread hands to another agent: a copy, a queue's post or a wgmma.
//
// That agent knows what the thread knew then, and nothing is ordered after its work but through an
// mbarrier, a queue or a wait for its group. So races are found whenever the work is done, and the
// plain schedule does it at once. Other schedules put it off, as long as those waits allow.
#pragma once

#include "sim/memory/memory.h"

typedef struct AsyncWork AsyncWork;
typedef void AsyncPerform(Engine *engine, AsyncWork *work, void *data);

struct AsyncWork {
    const Stmt *stmt;
    Cta *block; // the issuer's; NULL if the work may outlive it
    Agent agent;
    Time issued, time;  // its accesses bear the second
    Clock *clock;       // what the issuer knew
    bool is_in_order;   // it follows the earlier work of its agent
    bool repeats_reads; // another copy of the same multicast counts them toward `read`
    bool needs_fence;   // it sees threads' stores only through a proxy fence
};

// Work by one lane, whose agent is still to be set.
AsyncWork async_of_lane(const Engine *engine, ResidentTeam *team, uint32_t lane);
// Gives up the work's clock. `perform` is called once, now or later, with a copy of the data.
void async_submit(Engine *engine, AsyncWork *work, AsyncPerform *perform, void *data, size_t size);

// The work as it makes an access.
typedef struct AsyncAccessor {
    Accessor accessor;
    ClockClass known;
    bool repeats_reads;
} AsyncAccessor;

// Accesses by `as->accessor` to the allocation, between these two, are held to the work's proxy
// fence.
void async_begin_access(Engine *engine, const AsyncWork *work, const Allocation *allocation,
                        AsyncAccessor *as, bool writes);
void async_end_access(Engine *engine, const AsyncAccessor *as);

// These check and make the accesses of work that is being performed, to bytes that are in bounds.
// `undefined` has a byte for each of `bytes`, which is 1 where there is no value; either may be
// NULL for a read. That returns whether any is undefined, and then alone sets `undefined`.
bool async_read(Engine *engine, const AsyncWork *work, Allocation *allocation, Range range,
                uint8_t *bytes, uint8_t *undefined);
// With an `undefined` of NULL, all have values. A copy that reduces updates each element.
void async_write(Engine *engine, const AsyncWork *work, Allocation *allocation, Range range,
                 const uint8_t *bytes, const uint8_t *undefined);
// The same for a plain copy, which may carry packets.
void async_move(Engine *engine, const AsyncWork *work, const TransferPlace *source,
                const TransferPlace *destination, int64_t bytes);

// A lane's agent in a channel.
Agent async_agent(const Engine *engine, const ResidentTeam *team, uint32_t lane, Channel channel);

PendingWork *pending_work_new(Arena *arena);
void pending_work_free(PendingWork *pending);
bool async_is_pending(const PendingWork *pending);
// Performs one piece of work, which the schedule chooses. False if there is none.
bool async_do_one(Engine *engine);
// Performs what these lanes issued in a channel until then.
void async_finish_lanes(Engine *engine, const ResidentTeam *team, const Mask *lanes,
                        Channel channel, Time until);
// Performs what a block issued, or what lands in it, before its memory is given to another.
void async_finish_block(Engine *engine, const Cta *block);
