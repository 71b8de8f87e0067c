// Holds clocks to plain vectors of times, under random operations.
#include "sim/order/clock.h"
#include "tests/sim/harness.h"

enum { AGENTS = 200, CLOCKS = 5, OPERATIONS_TRIED = 4000 };

typedef struct Pair {
    Clock *clock;
    Time firm[AGENTS], relaxed[AGENTS];
} Pair;

static uint64_t rolls;
// Entry i of a vector stands for `width` agents, from base + i * width on.
static Agent base, width;

static Agent agent_at(uint32_t entry) {
    return base + entry * width;
}

static uint32_t roll(uint32_t sides) {
    return (uint32_t)(random_bits(5, rolls++) % sides);
}

static Time pick(bool is_greater, Time a, Time b) {
    return (a > b) == is_greater ? a : b;
}

static void combine(Pair *pair, const Pair *other, bool is_join) {
    if (is_join)
        clock_join(&pair->clock, other->clock);
    else
        clock_meet(&pair->clock, other->clock);
    for (Agent agent = 0; agent < AGENTS; agent++) {
        pair->firm[agent] = pick(is_join, pair->firm[agent], other->firm[agent]);
        pair->relaxed[agent] = pick(is_join, pair->relaxed[agent], other->relaxed[agent]);
    }
}

static void learn(Pair *pair, Time time) {
    Agent first = roll(AGENTS), end = first + 1 + roll(roll(40) ? 1 : AGENTS - first);
    clock_learn(&pair->clock, (Segment){agent_at(first), agent_at(end), time, time});
    for (Agent agent = first; agent < end; agent++) {
        pair->firm[agent] = pick(true, pair->firm[agent], time);
        pair->relaxed[agent] = pick(true, pair->relaxed[agent], time);
    }
}

static void weaken(Pair *pair) {
    Agent first = roll(AGENTS), count = 1 + roll(AGENTS - first);
    clock_weaken(&pair->clock, agent_at(first), agent_at(first + count));
    memset(pair->firm + first, 0, count * sizeof(Time));
}

static void mirror(Pair *pair) {
    Agent from = roll(AGENTS), to = roll(AGENTS), count = 1 + roll(AGENTS - pick(true, from, to));
    clock_mirror(&pair->clock, agent_at(from), agent_at(to), count * width);
    Pair old = *pair;
    for (Agent i = 0; i < count; i++) {
        pair->firm[to + i] = pick(true, old.firm[to + i], old.firm[from + i]);
        pair->relaxed[to + i] = pick(true, old.relaxed[to + i], old.firm[from + i]);
    }
}

static void compare(const Pair *pair, const Pair *other) {
    Agent self = roll(AGENTS), gap = NO_AGENT, first_known = NO_AGENT;
    for (Agent agent = AGENTS; agent-- > 0;) {
        Segment known = clock_floor(pair->clock, agent_at(agent), agent_at(agent + 1));
        assert_int_equal(known.time, pair->firm[agent]);
        assert_int_equal(known.relaxed_time, pair->relaxed[agent]);
        if (pair->relaxed[agent] < other->relaxed[agent] && (agent != self || width > 1))
            gap = agent_at(agent) + (agent == self);
        first_known = agent >= self && pair->relaxed[agent] ? agent_at(agent) : first_known;
    }
    assert_int_equal(clock_first_gap(pair->clock, other->clock, agent_at(self)), gap);
    assert_int_equal(clock_first_known(pair->clock, agent_at(self)), first_known);
}

static void try_operations(void) {
    Pair pairs[CLOCKS] = {0};
    for (Time step = 0; step < OPERATIONS_TRIED; step++) {
        Pair *pair = &pairs[roll(CLOCKS)], *other = &pairs[roll(CLOCKS)];
        uint32_t kind = roll(100);
        if (kind < 80) {
            learn(pair, 1 + step / 16 + roll(3));
        } else if (kind < 94) {
            combine(pair, other, kind < 92);
        } else if (kind < 98) {
            (kind < 96 ? weaken : mirror)(pair);
        } else if (kind == 98) {
            clock_relax(&pair->clock);
            memset(pair->firm, 0, sizeof pair->firm);
        } else {
            clock_drop(pair->clock);
            *pair = (Pair){0};
        }
        compare(pair, other);
    }
    for (size_t i = 0; i < CLOCKS; i++)
        clock_drop(pairs[i].clock);
}

// Wide entries make deep trees, and segments that straddle their parts.
static void clocks_agree_with_vectors(void **state) {
    (void)state;
    static const Agent layouts[][2] = {
        {0, 1}, {4000, 1}, {0, 32}, {65000, 37}, {0, NO_AGENT / AGENTS}, {NO_AGENT - AGENTS, 1}};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        base = layouts[i][0];
        width = layouts[i][1];
        try_operations();
    }
}

// Each link of a chain keeps its clock. Without sharing, these would take 20 GB.
static void a_chain_of_clocks_shares_its_nodes(void **state) {
    (void)state;
    enum { LINKS = 50000, THREADS = 96 };
    static Clock *links[LINKS];
    Clock *all = NULL;
    for (Time link = 1; link < LINKS; link++) {
        clock_join(&links[link], links[link - 1]);
        clock_learn(&links[link], (Segment){link * THREADS, (link + 1) * THREADS, link, link});
        clock_join(&all, links[link]);
        assert_int_equal(clock_first_gap(links[link - 1], all, NO_AGENT), link * THREADS);
    }
    assert_int_equal(clock_segment(all, 777 * THREADS).time, 777);
    for (Time link = 1; link < LINKS; link++)
        clock_drop(links[link]);
    clock_drop(all);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(clocks_agree_with_vectors),
                                       cmocka_unit_test(a_chain_of_clocks_shares_its_nodes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
