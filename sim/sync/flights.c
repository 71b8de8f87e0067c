// Work that a thread hands to another agent: bulk copies, and the copies and posts of a queue.
//
// That agent knows what the thread knew then, and nothing is ordered after its work but through
// the mbarrier or the queue. So races are found whenever the work is done, and the plain schedule
// does it at once. Other schedules put it off.
#include "sim/engine/memory.h"
#include "sim/explain/history.h"
#include "sim/sync/sync.h"

enum { BULK_ALIGN = 16, COPY_PIECE_BYTES = 16 };

struct Queue {
    Object object;
    Agent agent;
    Clock *clock;
    uint32_t pending;
    ARRAY(Squad *) flushers;
};

struct Flight {
    const Stmt *stmt;
    Cta *block;
    Clock *clock; // what its issuer knew, its own actions included
    Time issued;
    Queue *queue;      // or NULL for a bulk copy
    Mbarrier *barrier; // or NULL
    Semaphore *posted; // or NULL for a copy
    Place source, destination;
    int64_t bytes;
    Flight *next_spare;
};

static Queue *find_queue(Engine *engine, const Expr *expr, Value pointer, uint32_t lane) {
    bool is_new;
    Queue *queue = find_object(engine, expr, pointer, lane, sizeof *queue, &is_new);
    if (queue && !queue->agent) {
        const Object *object = &queue->object;
        queue->agent = object->rank * engine->rank_agents +
                       engine->first_agents[object->memory->id] + (uint32_t)object->index;
        engine_hold(engine, &queue->clock);
    }
    return queue;
}

static void learn_from_queue(const Engine *engine, const Queue *queue, Squad *squad,
                             const Mask *lanes) {
    Clock *known = clock_keep(queue->clock);
    clock_learn(&known, (Segment){queue->agent, queue->agent + 1, engine->time, engine->time});
    cohorts_acquire(&squad->cohorts, lanes, known);
    clock_drop(known);
}

static void release_flushers(Engine *engine, Queue *queue) {
    array_each (squad, &queue->flushers) {
        Mask lanes = gang_waiting(&(*squad)->gang, WAIT_QUEUE, queue);
        learn_from_queue(engine, queue, *squad, &lanes);
        squad_wake(engine, *squad, &lanes, false);
    }
    queue->flushers.count = 0;
}

static void land(Engine *engine, const Flight *flight) {
    Queue *queue = flight->queue;
    if (queue)
        clock_join(&queue->clock, flight->clock);
    Cohort cohort = {0, 1, queue ? queue->clock : flight->clock};
    Crew crew = {queue ? queue->agent : mbarrier_agent(flight->barrier),
                 1,
                 engine_tick(engine, flight->stmt),
                 flight->stmt,
                 &cohort,
                 1};
    engine->changes++;
    history_copy(engine, flight->block, flight->stmt, flight->issued,
                 queue ? &queue->object : (const Object *)flight->barrier);
    if (flight->posted) {
        object_touch(engine, (const Object *)flight->posted, &crew, 0);
        semaphore_post(engine, flight->posted, crew.first, crew_release(&crew));
    } else if (flight->destination.memory) {
        Transfer transfer = {TYPE_U8,
                             flight->bytes,
                             COPY_PIECE_BYTES,
                             false,
                             &flight->source,
                             &flight->destination,
                             1,
                             1};
        move_data(engine, flight->block, &crew, &transfer);
    }
    if (flight->barrier)
        mbarrier_count_bytes(engine, flight->barrier, flight->clock, flight->bytes, flight->stmt);
    if (queue && --queue->pending == 0)
        release_flushers(engine, queue);
    clock_drop(flight->clock);
}

static void issue(Engine *engine, Squad *squad, uint32_t lane, Flight flight) {
    Mask alone = mask_of(lane, lane + 1);
    cohorts_release(&squad->cohorts, &alone, engine->time, &flight.clock);
    flight.block = squad->block;
    flight.issued = engine->time;
    if (flight.queue)
        flight.queue->pending++;
    if (!engine->trial.schedule) {
        land(engine, &flight);
        return;
    }
    Flight *kept = engine->spare_flights;
    if (kept)
        engine->spare_flights = kept->next_spare;
    else
        kept = arena_make(engine->arena, Flight);
    *kept = flight;
    array_push(engine->arena, &engine->flights, kept);
}

static void land_at(Engine *engine, size_t index) {
    Flight **flights = engine->flights.items, *flight = flights[index];
    memmove(flights + index, flights + index + 1,
            (--engine->flights.count - index) * sizeof flight);
    land(engine, flight);
    flight->next_spare = engine->spare_flights;
    engine->spare_flights = flight;
}

bool flights_land_one(Engine *engine) {
    if (!engine->flights.count)
        return false;
    size_t chosen = engine_random(engine) % engine->flights.count, first = 0;
    const Queue *queue = engine->flights.items[chosen]->queue;
    while (queue && engine->flights.items[first]->queue != queue)
        first++;
    land_at(engine, queue ? first : chosen);
    return true;
}

void flights_finish(Engine *engine, const Cta *block) {
    for (size_t i = engine->flights.count; i-- > 0;)
        if (engine->flights.items[i]->barrier && engine->flights.items[i]->block == block)
            land_at(engine, i);
}

void flights_free(Engine *engine) {
    array_each (flight, &engine->flights)
        clock_drop((*flight)->clock);
}

static Value argument(Squad *squad, const Expr *expr, uint32_t lane) {
    Active alone = {mask_of(lane, lane + 1), lane, lane + 1};
    Frame *frame = &squad->gang.frame;
    frame->machine->used = 0;
    return column_get(frame_evaluate(frame, &alone, expr, true), expr->type, lane);
}

static bool locate(Engine *engine, Squad *squad, uint32_t lane, const Reach *reach, Place *place) {
    Value pointer = argument(squad, reach->pointer, lane);
    const Area *area = reach->bytes ? check_address(engine, reach, pointer, lane) : NULL;
    *place = (Place){area ? area->memory : NULL, .offset = (int64_t)pointer.bits};
    return area;
}

// False if the copy cannot be made.
static bool locate_copy(Engine *engine, Squad *squad, uint32_t lane, Flight *flight) {
    const Copy *copy = &flight->stmt->copy;
    unsigned align = copy->is_queued ? 1 : BULK_ALIGN;
    BufferId written = argument(squad, copy->destination.pointer, lane).buffer;
    if (flight->bytes < 0) {
        report_negative_size(engine, lane, written, copy->bytes, flight->bytes);
        return false;
    }
    if (flight->bytes % align)
        report_ragged_size(engine, lane, written, copy->bytes, flight->bytes);
    Reach from = {copy->source.pointer, flight->bytes, align, "reads"};
    Reach to = {copy->destination.pointer, flight->bytes, align, "writes"};
    bool has_source = locate(engine, squad, lane, &from, &flight->source);
    return locate(engine, squad, lane, &to, &flight->destination) && has_source;
}

void run_copy(Engine *engine, Squad *squad, const Stmt *stmt) {
    const Copy *copy = &stmt->copy;
    Mask lanes = squad->gang.active.mask;
    mask_each (lane, &lanes) {
        Value bytes = argument(squad, copy->bytes, lane);
        if (!check_number(engine, copy->bytes, bytes, lane))
            continue;
        Flight flight = {stmt, .bytes = (int64_t)bytes.bits};
        Value through = argument(squad, copy->through.pointer, lane);
        if (copy->is_queued)
            flight.queue = find_queue(engine, copy->through.pointer, through, lane);
        else
            flight.barrier = find_mbarrier(engine, copy->through.pointer, through, lane);
        bool is_located = locate_copy(engine, squad, lane, &flight);
        if (is_located && (flight.queue || flight.barrier)) {
            issue(engine, squad, lane, flight);
        } else if (flight.barrier && flight.bytes > 0) {
            // The bytes still count, so that one fault does not also show as a deadlock.
            flight.destination.memory = NULL;
            issue(engine, squad, lane, flight);
        }
    }
}

void run_queue(const Callers *callers) {
    Engine *engine = callers->engine;
    Squad *squad = callers->squad;
    const Sync *sync = &callers->stmt->sync;
    uint32_t first = callers->lanes.first;
    Queue *queue = find_queue(engine, sync->objects[0].pointer, callers->objects[0], first);
    if (!queue)
        return;
    if (sync->kind == SYNC_QUEUE_POST) {
        Semaphore *posted =
            find_semaphore(engine, sync->objects[1].pointer, callers->objects[1], first);
        mask_each (lane, &callers->lanes.mask)
            if (posted)
                issue(engine, squad, lane,
                      (Flight){callers->stmt, .queue = queue, .posted = posted});
    } else if (queue->pending) {
        array_push(engine->arena, &queue->flushers, squad);
        squad_block(engine, squad, &callers->lanes.mask, (Wait){WAIT_QUEUE, queue, 0});
    } else {
        learn_from_queue(engine, queue, squad, &callers->lanes.mask);
    }
}
