// Holds clocks to plain vectors of times, under random operations.
#include "sim/order/clock.h"
#include "tests/sim/harness.h"

enum { AGENTS = 48, CLOCKS = 5, OPERATIONS_TRIED = 40000 };

typedef struct Pair {
    Clock *clock;
    Time firm[AGENTS], relaxed[AGENTS];
} Pair;

static uint64_t rolls;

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
    Agent first = roll(AGENTS), end = first + 1 + roll(roll(4) ? 1 : AGENTS - first);
    clock_learn(&pair->clock, (Segment){first, end, time, time});
    for (Agent agent = first; agent < end; agent++) {
        pair->firm[agent] = pick(true, pair->firm[agent], time);
        pair->relaxed[agent] = pick(true, pair->relaxed[agent], time);
    }
}

static void compare(const Pair *pair, const Pair *other) {
    Agent self = roll(AGENTS), gap = NO_AGENT;
    for (Agent agent = AGENTS; agent-- > 0;) {
        Segment known = clock_floor(pair->clock, agent, agent + 1);
        assert_int_equal(known.time, pair->firm[agent]);
        assert_int_equal(known.relaxed_time, pair->relaxed[agent]);
        gap = agent != self && pair->relaxed[agent] < other->relaxed[agent] ? agent : gap;
    }
    assert_int_equal(clock_first_gap(pair->clock, other->clock, self), gap);
    bool is_equal = memcmp(pair->firm, other->firm, sizeof pair->firm) == 0 &&
                    memcmp(pair->relaxed, other->relaxed, sizeof pair->relaxed) == 0;
    assert_int_equal(clock_equal(pair->clock, other->clock), is_equal);
}

static void clocks_agree_with_vectors(void **state) {
    (void)state;
    Pair pairs[CLOCKS] = {0};
    for (Time step = 0; step < OPERATIONS_TRIED; step++) {
        Pair *pair = &pairs[roll(CLOCKS)], *other = &pairs[roll(CLOCKS)];
        uint32_t kind = roll(20);
        if (kind < 12) {
            learn(pair, 1 + step / 16 + roll(3));
        } else if (kind < 18) {
            combine(pair, other, kind < 17);
        } else if (kind == 18) {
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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(clocks_agree_with_vectors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
