// Judges a run that has failed: could a GPU make it, and could an interleaving?
#include "sim/explore/explore.h"

enum { PAIR_STEPS = 4 };

// A fence.sc, with what lies around it at each location. It must come before another if an access
// after it comes before one that is before the other, in the order of their location's messages.
typedef struct Divider {
    SequentialFence fence;
    const Step *step;                    // that it stands right before, if it is imagined
    uint32_t *last_before, *first_after; // by history: ranks
    bool is_left;
} Divider;

typedef ARRAY(Divider) DividerList;

// A read lies between the write of its message and the next.
static uint32_t rank_of(const Step *step) {
    return 2 * step->message + !step->writes;
}

static bool happens_before(Agent agent, Time time, const Clock *known, Agent later, Time now) {
    return agent == later ? time < now : clock_order(known, agent, agent + 1, time) != ORDER_NONE;
}

static void add_divider(Engine *engine, DividerList *list, SequentialFence fence, const Step *at) {
    const OrderRun *order = engine->mode.order;
    size_t count = order->histories.count;
    Divider divider = {fence, at, arena_array(engine->arena, uint32_t, count),
                       arena_array(engine->arena, uint32_t, count), .is_left = true};
    bool has_before = false, has_after = false;
    for (size_t i = 0; i < count; i++) {
        divider.first_after[i] = UINT32_MAX;
        array_each (item, &order->histories.items[i]->steps) {
            const Step *step = *item;
            uint32_t rank = rank_of(step);
            if (rank > divider.last_before[i] &&
                happens_before(step->agent, step->time, fence.known, fence.at.agent, fence.at.time))
                divider.last_before[i] = rank;
            if (rank < divider.first_after[i] &&
                (step == at || happens_before(fence.at.agent, fence.at.time, step->known,
                                              step->agent, step->time)))
                divider.first_after[i] = rank;
        }
        has_before |= divider.last_before[i] != 0;
        has_after |= divider.first_after[i] != UINT32_MAX;
    }
    engine->machine.steps += PAIR_STEPS * order->steps.count;
    if (has_before && has_after)
        array_push(engine->arena, list, divider);
}

static bool must_precede(const Divider *a, const Divider *b, size_t histories) {
    unsigned level =
        (a->fence.scope < b->fence.scope ? a->fence.scope : b->fence.scope) - SCOPE_BLOCK;
    if (a->fence.at.domains[level] != b->fence.at.domains[level])
        return false;
    for (size_t i = 0; i < histories; i++)
        if (a->first_after[i] < b->last_before[i])
            return true;
    return false;
}

// Takes out each that can come first or last. Those that are left have no order.
static bool has_cycle(Engine *engine, DividerList *list) {
    size_t histories = engine->mode.order->histories.count, left = list->count;
    for (size_t before = 0; left && left != before;) {
        before = left;
        array_each (divider, list) {
            bool follows = false, precedes = false;
            for (size_t i = 0; divider->is_left && !(follows && precedes) && i < list->count; i++) {
                const Divider *other = &list->items[i];
                follows |= other->is_left && must_precede(other, divider, histories);
                precedes |= other->is_left && must_precede(divider, other, histories);
                engine->machine.steps += PAIR_STEPS * histories;
            }
            left -= divider->is_left && !(follows && precedes);
            divider->is_left &= follows && precedes;
        }
    }
    return left;
}

static bool is_stale(const Step *step) {
    return !step->writes && step->message + 1 < step->history->messages.count;
}

static bool has_stale_read(const OrderRun *order) {
    array_each (step, &order->steps)
        if (is_stale(*step))
            return true;
    return false;
}

bool order_respects_fences(Engine *engine) {
    if (!has_stale_read(engine->mode.order))
        return true;
    DividerList list = {0};
    array_each (fence, &engine->mode.order->fences)
        add_divider(engine, &list, *fence, NULL);
    return !has_cycle(engine, &list);
}

bool order_drops_release(const OrderRun *order) {
    array_each (item, &order->steps) {
        const Step *step = *item;
        if (step->writes || step->stmt->kind != STMT_ATOMIC || !step->releases)
            continue;
        array_each (other, &step->history->steps)
            if ((*other)->message > step->message &&
                (step->fenced_until || (*other)->block == step->block))
                return !order->explorer->is_exact;
    }
    return false;
}

// A run is an interleaving if it could have a fence.sc before every access.
const Step *order_find_stale_read(Engine *engine) {
    if (!has_stale_read(engine->mode.order))
        return NULL;
    DividerList list = {0};
    array_each (item, &engine->mode.order->steps) {
        const Step *step = *item;
        add_divider(
            engine, &list,
            (SequentialFence){{.agent = step->agent, step->time}, SCOPE_SYSTEM, step->known}, step);
    }
    has_cycle(engine, &list);
    for (size_t i = list.count; i-- > 0;)
        if (list.items[i].is_left && is_stale(list.items[i].step))
            return list.items[i].step;
    return NULL;
}
