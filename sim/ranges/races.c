// Finds races between accesses to ranges, lane by lane where the teams as wholes are not ordered.
#include <assert.h>

#include "sim/ranges/ranges.h"

// How weakly two accesses are ordered at worst, and the first byte at which they are.
typedef struct Clash {
    Order order;
    int64_t byte;
} Clash;

Visit *visit_new(SimRun *run, const Crew *crew, bool writes) {
    Visit *visit = arena_make(run->arena, Visit);
    *visit = (Visit){.stride = INT64_MAX,
                     .first = crew->first,
                     .lanes = crew->size,
                     .time = crew->time,
                     .writes = writes,
                     .stmt = crew->stmt};
    return visit;
}

static uint32_t lane_at(const Visit *visit, int64_t byte) {
    return (uint32_t)((byte - visit->start) / visit->stride % visit->lanes);
}

// How many bytes from here on stay with one lane.
static int64_t lane_reach(const Visit *visit, int64_t byte) {
    return visit->lanes == 1 ? INT64_MAX : visit->stride - (byte - visit->start) % visit->stride;
}

// After how many bytes the lanes repeat.
static int64_t period(const Visit *visit) {
    int64_t bytes = visit->lanes == 1 ? 1 : visit->stride * visit->lanes;
    assert(bytes > 0);
    return bytes;
}

static int64_t common_period(const Visit *a, const Visit *b) {
    int64_t divisor = period(a);
    for (int64_t rest = period(b); rest != 0;) {
        int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return period(a) / divisor * period(b);
}

static bool lanes_coincide(const Visit *a, const Visit *b) {
    return a->first == b->first && a->lanes == b->lanes && period(a) == period(b) &&
           (a->start - b->start) % period(a) == 0;
}

static Order stronger(Order a, Order b) {
    return a > b ? a : b;
}

static Order order_of_teams(const Touching *now, const Visit *earlier) {
    Agent end = earlier->first + earlier->lanes;
    Order order = crew_order_all(now->crew, earlier->first, end, earlier->time);
    if (order == ORDER_FIRM)
        return order;
    return stronger(order, clock_order(now->acquired, earlier->first, end, earlier->time));
}

static Order order_at(const Touching *now, const Visit *earlier, int64_t byte) {
    Agent agent = earlier->first + lane_at(earlier, byte);
    return stronger(crew_order(now->crew, lane_at(now->visit, byte), agent, earlier->time),
                    clock_order(now->acquired, agent, agent + 1, earlier->time));
}

// A launch's end makes all that came before it visible, so a relaxed signal is enough after it.
static bool precedes_launch(const Touching *now, const Visit *earlier) {
    return earlier->time <= now->run->ranges->begun[now->memory->rank];
}

static Clash find_clash(const Touching *now, const Visit *earlier, Range bytes) {
    Clash clash = {.order = ORDER_FIRM};
    if (!earlier || lanes_coincide(earlier, now->visit))
        return clash;
    Order enough = precedes_launch(now, earlier) ? ORDER_RELAXED : ORDER_FIRM;
    Order least = order_of_teams(now, earlier);
    if (least >= enough)
        return clash;
    int64_t length = common_period(earlier, now->visit);
    int64_t end = bytes.end - bytes.first > length ? bytes.first + length : bytes.end;
    for (int64_t byte = bytes.first; byte < end && clash.order > least;) {
        Order order = order_at(now, earlier, byte);
        if (order < enough && order < clash.order)
            clash = (Clash){order, byte};
        int64_t theirs = lane_reach(earlier, byte), ours = lane_reach(now->visit, byte);
        int64_t step = theirs < ours ? theirs : ours;
        byte = step < end - byte ? byte + step : end;
    }
    return clash;
}

static Witness witness(const Visit *visit, int64_t byte) {
    return (Witness){visit->first + lane_at(visit, byte), visit->time, visit->stmt, visit->writes};
}

static bool is_queued_read(const Visit *visit) {
    return !visit->writes && visit->stmt && visit->stmt->kind == STMT_COPY &&
           visit->stmt->copy.is_queued;
}

static void note_unfinished_copy(const Touching *now) {
    report_note(now->run->report,
                "a queued copy may still be reading %s when its kernel ends: nothing waits for it",
                now->memory->buffer->name);
}

// Reports `earlier` as this kind of conflict unless it is ordered. True if it is, however weakly.
static bool check(const Touching *now, const Visit *earlier, Range bytes, Conflict conflict) {
    Clash clash = find_clash(now, earlier, bytes);
    if (clash.order == ORDER_FIRM)
        return true;
    if (clash.order == ORDER_NONE && is_queued_read(earlier) && precedes_launch(now, earlier)) {
        note_unfinished_copy(now);
        return false;
    }
    run_conflict(now->run, clash.order == ORDER_RELAXED ? CONFLICT_RELAXED : conflict, now->memory,
                 (Range){clash.byte, bytes.end}, witness(earlier, clash.byte),
                 witness(now->visit, clash.byte));
    return clash.order == ORDER_RELAXED;
}

static void check_era(const Touching *now, const Era *era, Range bytes) {
    check(now, era->write, bytes, CONFLICT_RACE);
    for (const VisitList *list = era->rewrites; list; list = list->next)
        check(now, list->visit, bytes, CONFLICT_RACE);
    for (const VisitList *list = era->reads; list; list = list->next)
        check(now, list->visit, bytes, CONFLICT_RACE);
}

// The value is in place once any one of the writes that brought it is over.
static void check_read(const Touching *now, const Era *era, Range bytes) {
    Conflict conflict = CONFLICT_RACE;
    for (const VisitList *list = era->rewrites; list && conflict == CONFLICT_RACE;
         list = list->next)
        if (check(now, list->visit, bytes, CONFLICT_SAME_VALUE))
            conflict = CONFLICT_SAME_VALUE;
    check(now, era->write, bytes, conflict);
}

// A write that may overtake the one it repeats must still follow all that came before that one.
static void check_rewrite(const Touching *now, const Shadow *shadow, Range bytes) {
    if (!check(now, shadow->era.write, bytes, CONFLICT_SAME_VALUE))
        check_era(now, &shadow->previous, bytes);
    if (shadow->era.reads)
        check(now, shadow->era.reads->visit, bytes, CONFLICT_SAME_VALUE);
}

static void record(Touching *now, const VisitList **list) {
    if (!now->latest || now->latest->next != *list) {
        VisitList *head = arena_make(now->run->arena, VisitList);
        *head = (VisitList){now->visit, *list};
        now->latest = head;
    }
    *list = now->latest;
}

static void count_touch(const Touching *now, uint8_t *times) {
    if (now->visit->stmt && *times < 2)
        ++*times;
}

void touch_read(Touching *touching, Cell *cell) {
    Shadow *shadow = &cell->shadow;
    count_touch(touching, &shadow->reads);
    if (touching->run->options.provable_only)
        return;
    if (!touching->polls) {
        check_read(touching, &shadow->era, cell->bytes);
    } else if (shadow->repeats_flag) {
        // The flag cannot tell these packets from the ones before, so it orders nothing.
        Touching unaided = *touching;
        unaided.acquired = NULL;
        check_read(&unaided, &shadow->era, cell->bytes);
    }
    if (buffer_set_has(touching->run->written, touching->memory->id) ||
        touching->run->spec->launch_count > 1)
        record(touching, &shadow->era.reads);
}

void touch_write(Touching *touching, Cell *cell, Content content, bool changes_nothing) {
    Shadow *shadow = &cell->shadow;
    count_touch(touching, &shadow->writes);
    if (touching->run->options.provable_only) {
        shadow->content = content;
    } else if (changes_nothing) {
        check_rewrite(touching, shadow, cell->bytes);
        record(touching, &shadow->era.rewrites);
    } else {
        check_era(touching, &shadow->era, cell->bytes);
        shadow->repeats_flag = content.is_packed && content_has_flag(shadow->content, content.flag);
        shadow->content = content;
        shadow->previous = shadow->era;
        shadow->era = (Era){.write = touching->visit};
    }
}

void note_unfinished_copies(const Touching *host, const Cell *cell) {
    for (const VisitList *list = cell->shadow.era.reads; list; list = list->next)
        if (is_queued_read(list->visit) &&
            find_clash(host, list->visit, cell->bytes).order == ORDER_NONE)
            note_unfinished_copy(host);
}
