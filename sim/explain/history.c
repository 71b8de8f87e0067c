#include "sim/explain/history.h"

#include <inttypes.h>

// The first events are kept for good. The later ones go round a ring, until a little after the
// first race or deadlock.
enum { FIRST_EVENTS = 4096, LATER_EVENTS = 4096, EVENTS_AFTER_FAULT = 256 };
#define NO_WARP UINT32_MAX

// An Event before it is put into words.
typedef struct Record {
    EventKind kind;
    uint32_t rank, role, warp;
    uint64_t block;
    Time start, end;
    int64_t cause; // its number among all events
    const Stmt *stmt;
    Object object; // without memory if there is none
    int64_t phase;
    Check check;
    Span span;
} Record;

struct History {
    Record *records;
    int64_t count, limit, last_signal;
};

// What each warp of a squad has been doing since its last event.
struct Track {
    bool is_open;
    Record record;
};

History *history_new(Arena *arena) {
    History *history = arena_make(arena, History);
    *history = (History){arena_array(arena, Record, FIRST_EVENTS + LATER_EVENTS), 0, INT64_MAX, -1};
    return history;
}

static int64_t slot_of(int64_t number) {
    return number < FIRST_EVENTS ? number : FIRST_EVENTS + (number - FIRST_EVENTS) % LATER_EVENTS;
}

static void add(History *history, Record record) {
    if (history->count >= history->limit)
        return;
    if (record.kind == EVENT_SIGNAL || record.kind == EVENT_COPY)
        history->last_signal = history->count;
    history->records[slot_of(history->count++)] = record;
}

static Record record_for(const Engine *engine, const Squad *squad, uint32_t warp, EventKind kind) {
    return (Record){kind,         squad->block->rank, squad->role, warp, squad->block->index,
                    engine->time, engine->time,       .cause = -1};
}

static void name_object(Record *record, const Object *object) {
    if (!object)
        return;
    record->object = *object;
    if (object->memory->buffer->type == TYPE_MBARRIER)
        record->phase = mbarrier_phase((const Mbarrier *)object);
}

static bool has_lane_in(const Squad *squad, uint32_t warp, const Mask *lanes) {
    Stretch members = squad->layout->warps[warp];
    return mask_find(lanes, members.first, true) < members.end;
}

static void close_track(const Engine *engine, Track *track) {
    track->record.end = engine->time;
    if (track->record.kind == EVENT_WAIT)
        track->record.cause = engine->history->last_signal;
    if (track->is_open && track->record.end > track->record.start)
        add(engine->history, track->record);
    track->is_open = false;
}

static void open_track(const Engine *engine, Squad *squad, uint32_t warp, EventKind kind) {
    close_track(engine, &squad->tracks[warp]);
    squad->tracks[warp] = (Track){true, record_for(engine, squad, warp, kind)};
}

void history_start(Engine *engine, Squad *squad) {
    if (!engine->history)
        return;
    if (!squad->tracks)
        squad->tracks = arena_array(engine->arena, Track, squad->layout->warp_count);
    for (uint32_t warp = 0; warp < squad->layout->warp_count; warp++)
        if (has_lane_in(squad, warp, &squad->gang.live))
            open_track(engine, squad, warp, EVENT_RUN);
}

// A warp counts as waiting from when some of its lanes do.
void history_block(Engine *engine, Squad *squad, const Mask *lanes, Wait wait) {
    for (uint32_t warp = 0; engine->history && warp < squad->layout->warp_count; warp++) {
        Record *record = &squad->tracks[warp].record;
        if (!has_lane_in(squad, warp, lanes) || record->kind == EVENT_WAIT)
            continue;
        open_track(engine, squad, warp, EVENT_WAIT);
        record->stmt = engine->instruction->stmt;
        if (wait.kind == WAIT_MBARRIER || wait.kind == WAIT_SEMAPHORE || wait.kind == WAIT_QUEUE)
            name_object(record, wait.object);
    }
}

void history_wake(Engine *engine, Squad *squad, const Mask *lanes) {
    for (uint32_t warp = 0; engine->history && warp < squad->layout->warp_count; warp++)
        if (has_lane_in(squad, warp, lanes) && squad->tracks[warp].record.kind == EVENT_WAIT)
            open_track(engine, squad, warp, EVENT_RUN);
}

void history_retire(Engine *engine, Squad *squad) {
    if (!engine->history)
        return;
    Mask staying = squad->gang.live;
    mask_remove(&staying, &squad->gang.active.mask);
    for (uint32_t warp = 0; warp < squad->layout->warp_count; warp++)
        if (!has_lane_in(squad, warp, &staying))
            close_track(engine, &squad->tracks[warp]);
}

void history_signal(Engine *engine, const Squad *squad, const Mask *lanes, const Object *object) {
    for (uint32_t warp = 0; engine->history && warp < squad->layout->warp_count; warp++) {
        if (!has_lane_in(squad, warp, lanes))
            continue;
        Record record = record_for(engine, squad, warp, EVENT_SIGNAL);
        record.stmt = engine->instruction->stmt;
        name_object(&record, object);
        if (record.stmt->sync.kind == SYNC_MBAR_WAIT) { // it passes at once, on the last phase
            record.kind = EVENT_WAIT;
            record.phase--;
        }
        add(engine->history, record);
    }
}

void history_copy(Engine *engine, const Cta *block, const Stmt *stmt, Time issued,
                  const Object *through) {
    if (!engine->history)
        return;
    Record record = {EVENT_COPY, block->rank,  0,  NO_WARP,     block->index,
                     issued,     engine->time, -1, .stmt = stmt};
    name_object(&record, through);
    add(engine->history, record);
}

void history_fault(Engine *engine, Agent agent, const Finding *finding) {
    History *history = engine->history;
    if (!history)
        return;
    Record record = {EVENT_FAULT,
                     agent / engine->rank_agents,
                     0,
                     NO_WARP,
                     0,
                     engine->time,
                     engine->time,
                     -1,
                     .check = finding->check,
                     .span = finding->span};
    array_each (block, &engine->residents)
        for (uint32_t i = 0; i < (*block)->squad_count; i++) {
            const Squad *squad = (*block)->squads[i];
            uint32_t lane = agent - squad->cohorts.first;
            if (agent - (*block)->first < engine->block_agents)
                record.block = (*block)->index;
            if (lane < squad->layout->size) {
                record.role = squad->role;
                record.warp = squad->layout->threads[lane] / WARP_LANES;
            }
        }
    add(history, record);
    bool ends_it = finding->check == CHECK_RACE || finding->check == CHECK_DEADLOCK;
    if (ends_it && history->limit == INT64_MAX)
        history->limit = history->count < FIRST_EVENTS - EVENTS_AFTER_FAULT
                             ? FIRST_EVENTS
                             : history->count + EVENTS_AFTER_FAULT;
}

void history_stop(Engine *engine) {
    if (!engine->history)
        return;
    engine->time++;
    engine->history->last_signal = -1;
    array_each (block, &engine->residents)
        for (uint32_t i = 0; i < (*block)->squad_count; i++)
            for (uint32_t warp = 0; warp < (*block)->squads[i]->layout->warp_count; warp++)
                close_track(engine, &(*block)->squads[i]->tracks[warp]);
}

static const char *track_text(const SimRun *run, const Record *record) {
    if (record->warp == NO_WARP)
        return record->object.memory
                   ? arena_format(run->arena, "copies through %s[%" PRId64 "]",
                                  record->object.memory->buffer->name, record->object.index)
                   : "copies";
    const char *role = run->spec->roles.items[record->role].name;
    return arena_format(run->arena, "%s%swarp %u", role ? role : "", role ? ", " : "",
                        record->warp);
}

static const char *label_text(const SimRun *run, const Record *record) {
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
        text_add(&text, " %s", object_name(run, run->arena, &record->object));
    if (record->object.memory && record->object.memory->buffer->type == TYPE_MBARRIER)
        text_add(&text, ", phase %" PRId64, record->phase);
    return text_string(&text);
}

EventList sim_events(const SimRun *run) {
    EventList events = {0};
    const History *history = run->engine ? run->engine->history : NULL;
    if (!history)
        return events;
    int64_t lost = history->count - FIRST_EVENTS - LATER_EVENTS;
    lost = lost > 0 ? lost : 0;
    for (int64_t place = 0; place + lost < history->count; place++) {
        const Record *record =
            &history->records[slot_of(place < FIRST_EVENTS ? place : place + lost)];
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
