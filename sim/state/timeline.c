#include "sim/state/timeline.h"

#include <inttypes.h>

// The first events are kept for good. The later ones go round a ring, until a little after the
// first race or deadlock.
enum { FIRST_EVENTS = 4096, LATER_EVENTS = 4096, EVENTS_AFTER_FAULT = 256 };
#define NO_WARP UINT32_MAX

// An Event before it is put into words.
typedef struct RawEvent {
    EventKind kind;
    uint32_t rank, role, warp;
    uint64_t block;
    Time start, end;
    int64_t cause; // its number among all events
    const Stmt *stmt;
    SyncObject object; // without memory if there is none
    Check check;
    Span span;
} RawEvent;

struct Timeline {
    RawEvent *records;
    int64_t count, limit, last_signal;
};

// What each warp of a team has been doing since its last event.
struct Track {
    bool is_open;
    RawEvent record;
};

Timeline *timeline_new(Arena *arena) {
    Timeline *timeline = arena_make(arena, Timeline);
    *timeline =
        (Timeline){arena_array(arena, RawEvent, FIRST_EVENTS + LATER_EVENTS), 0, INT64_MAX, -1};
    return timeline;
}

static int64_t slot_of(int64_t number) {
    return number < FIRST_EVENTS ? number : FIRST_EVENTS + (number - FIRST_EVENTS) % LATER_EVENTS;
}

static void add(Timeline *timeline, RawEvent record) {
    if (timeline->count >= timeline->limit)
        return;
    if (record.kind == EVENT_SIGNAL || record.kind == EVENT_COPY)
        timeline->last_signal = timeline->count;
    timeline->records[slot_of(timeline->count++)] = record;
}

static RawEvent record_for(const Engine *engine, const ResidentTeam *team, uint32_t warp,
                           EventKind kind) {
    return (RawEvent){kind,
                      team->block->rank,
                      team->role,
                      warp,
                      team->block->index,
                      engine->now.time,
                      engine->now.time,
                      .cause = -1};
}

static bool has_lane_in(const ResidentTeam *team, uint32_t warp, const Mask *lanes) {
    LaneRange members = team->layout->warps[warp];
    return mask_find(lanes, members.first, true) < members.end;
}

static void close_track(const Engine *engine, Track *track) {
    track->record.end = engine->now.time;
    if (track->record.kind == EVENT_WAIT)
        track->record.cause = engine->timeline->last_signal;
    if (track->is_open && track->record.end > track->record.start)
        add(engine->timeline, track->record);
    track->is_open = false;
}

static void open_track(const Engine *engine, ResidentTeam *team, uint32_t warp, EventKind kind) {
    close_track(engine, &team->tracks[warp]);
    team->tracks[warp] = (Track){true, record_for(engine, team, warp, kind)};
}

void timeline_start(Engine *engine, ResidentTeam *team) {
    if (!engine->timeline)
        return;
    if (!team->tracks)
        team->tracks = arena_array(engine->arena, Track, team->layout->warp_count);
    for (uint32_t warp = 0; warp < team->layout->warp_count; warp++)
        if (has_lane_in(team, warp, &team->simt.live))
            open_track(engine, team, warp, EVENT_RUN);
}

// A warp counts as waiting from when some of its lanes do.
void timeline_block(Engine *engine, ResidentTeam *team, const Mask *lanes, Wait wait) {
    for (uint32_t warp = 0; engine->timeline && warp < team->layout->warp_count; warp++) {
        RawEvent *record = &team->tracks[warp].record;
        if (!has_lane_in(team, warp, lanes) || record->kind == EVENT_WAIT)
            continue;
        open_track(engine, team, warp, EVENT_WAIT);
        record->stmt = engine->now.instruction->stmt;
        if (wait.kind == WAIT_MBARRIER || wait.kind == WAIT_SEMAPHORE || wait.kind == WAIT_QUEUE)
            record->object = *(const SyncObject *)wait.object;
    }
}

void timeline_wake(Engine *engine, ResidentTeam *team, const Mask *lanes) {
    for (uint32_t warp = 0; engine->timeline && warp < team->layout->warp_count; warp++)
        if (has_lane_in(team, warp, lanes) && team->tracks[warp].record.kind == EVENT_WAIT)
            open_track(engine, team, warp, EVENT_RUN);
}

void timeline_retire(Engine *engine, ResidentTeam *team) {
    if (!engine->timeline)
        return;
    Mask staying = team->simt.live;
    mask_remove(&staying, &team->simt.active.mask);
    for (uint32_t warp = 0; warp < team->layout->warp_count; warp++)
        if (!has_lane_in(team, warp, &staying))
            close_track(engine, &team->tracks[warp]);
}

void timeline_signal(Engine *engine, const ResidentTeam *team, const Mask *lanes,
                     const SyncObject *object) {
    for (uint32_t warp = 0; engine->timeline && warp < team->layout->warp_count; warp++) {
        if (!has_lane_in(team, warp, lanes))
            continue;
        RawEvent record = record_for(engine, team, warp, EVENT_SIGNAL);
        record.stmt = engine->now.instruction->stmt;
        record.object = object ? *object : record.object;
        if (record.stmt->sync.kind == SYNC_MBAR_WAIT) { // it passes at once, on the last phase
            record.kind = EVENT_WAIT;
            record.object.phase--;
        }
        add(engine->timeline, record);
    }
}

void timeline_copy(Engine *engine, const Cta *block, const Stmt *stmt, Time issued,
                   const SyncObject *through) {
    if (!engine->timeline)
        return;
    RawEvent record = {EVENT_COPY, block->rank,      0,  NO_WARP,     block->index,
                       issued,     engine->now.time, -1, .stmt = stmt};
    record.object = through ? *through : record.object;
    add(engine->timeline, record);
}

void timeline_fault(Engine *engine, Agent agent, const Finding *finding) {
    Timeline *timeline = engine->timeline;
    if (!timeline)
        return;
    RawEvent record = {EVENT_FAULT,
                       agent / engine->grid.rank_agents,
                       0,
                       NO_WARP,
                       0,
                       engine->now.time,
                       engine->now.time,
                       -1,
                       .check = finding->check,
                       .span = finding->span};
    array_each (block, &engine->queue.residents)
        for (uint32_t i = 0; i < (*block)->team_count; i++) {
            const ResidentTeam *team = (*block)->teams[i];
            uint32_t lane = agent - team->clocks.first;
            if (agent - (*block)->first < engine->grid.block_agents)
                record.block = (*block)->index;
            if (lane < team->layout->size) {
                record.role = team->role;
                record.warp = team->layout->threads[lane] / WARP_SIZE;
            }
        }
    add(timeline, record);
    bool ends_it = finding->check == CHECK_RACE || finding->check == CHECK_DEADLOCK;
    if (ends_it && timeline->limit == INT64_MAX)
        timeline->limit = timeline->count < FIRST_EVENTS - EVENTS_AFTER_FAULT
                              ? FIRST_EVENTS
                              : timeline->count + EVENTS_AFTER_FAULT;
}

void timeline_stop(Engine *engine) {
    if (!engine->timeline)
        return;
    engine->now.time++;
    engine->timeline->last_signal = -1;
    array_each (block, &engine->queue.residents)
        for (uint32_t i = 0; i < (*block)->team_count; i++)
            for (uint32_t warp = 0; warp < (*block)->teams[i]->layout->warp_count; warp++)
                close_track(engine, &(*block)->teams[i]->tracks[warp]);
}

static const char *track_text(const SimRun *run, const RawEvent *record) {
    if (record->warp == NO_WARP)
        return record->object.memory ? arena_format(run->arena, "copies through %s",
                                                    sync_object_name(&(SimRun){.ranks = 1},
                                                                     run->arena, &record->object))
                                     : "copies";
    const char *role = run->spec->roles.items[record->role].name;
    return arena_format(run->arena, "%s%swarp %u", role ? role : "", role ? ", " : "",
                        record->warp);
}

static const char *label_text(const SimRun *run, const RawEvent *record) {
    const Stmt *stmt = record->stmt;
    if (!stmt)
        return record->kind == EVENT_FAULT ? check_name(record->check) : "runs";
    if (stmt->kind != STMT_SYNC && stmt->kind != STMT_COPY)
        return span_text(run->arena, stmt->span);
    Text text = {.arena = run->arena};
    text_add(&text, "%s",
             stmt->kind == STMT_SYNC ? sync_name(stmt->sync.kind)
             : stmt->copy.is_queued  ? "queue_copy"
                                     : "bulk_copy");
    if (record->object.memory)
        text_add(&text, " %s", sync_object_name(run, run->arena, &record->object));
    if (record->object.type == TYPE_MBARRIER)
        text_add(&text, ", phase %" PRId64, record->object.phase);
    return text_string(&text);
}

EventList sim_events(const SimRun *run) {
    EventList events = {0};
    const Timeline *timeline = run->engine ? run->engine->timeline : NULL;
    if (!timeline)
        return events;
    int64_t lost = timeline->count - FIRST_EVENTS - LATER_EVENTS;
    lost = lost > 0 ? lost : 0;
    for (int64_t place = 0; place + lost < timeline->count; place++) {
        const RawEvent *record =
            &timeline->records[slot_of(place < FIRST_EVENTS ? place : place + lost)];
        int64_t cause = record->cause;
        if (cause >= FIRST_EVENTS)
            cause = cause - lost >= FIRST_EVENTS ? cause - lost : -1;
        array_push(run->arena, &events,
                   {record->kind, record->rank, record->block, track_text(run, record),
                    label_text(run, record), record->stmt ? record->stmt->span : record->span,
                    record->start, record->end, cause});
    }
    return events;
}
