// Holds the explorer of orders to PTX's axioms, on random litmus tests. Every execution of a test
// is listed, by the order of its writes and the write that each read takes.
#include "tests/properties/dice.h"
#include "tests/ptx/kernels.h"

enum { MOST_EVENTS = 16, MOST_THREADS = 4, LOCATIONS = 2, MOST_ACCESSES = 7, INITIAL = -1 };

typedef enum OperationKind { LOAD, SPIN, STORE, ADD, SWAP, FENCE, PLAIN } OperationKind;

// A PLAIN one writes to a further location, if its thread's last read gave `operand`. A SPIN loads
// until it does not get 0. A strong FENCE is fence.sc, and the others acquire and release.
typedef struct Operation {
    OperationKind kind;
    int thread, location;
    bool is_strong;
    uint32_t operand;
} Operation;

typedef uint16_t Relation[MOST_EVENTS]; // by event: a bit for each that it leads to

typedef struct Litmus {
    Operation events[MOST_EVENTS];
    int count, threads;
    uint32_t wanted[MOST_EVENTS]; // what each read gives in the outcome that is asked about
    bool has_plain;               // then the question is whether it has a race

    int place[MOST_EVENTS];           // of a write, in its location's order
    int source[MOST_EVENTS];          // of a read: a write, or INITIAL
    bool can_fail, can_fail_in_order; // the second with no read or write before its own causes
} Litmus;

static bool reads(const Operation *event) {
    return event->kind != STORE && event->kind < FENCE;
}

static bool writes(const Operation *event) {
    return event->kind >= STORE && event->kind < FENCE;
}

static uint32_t value_read(const Litmus *test, int read) {
    int write = test->source[read];
    if (write == INITIAL)
        return 0;
    const Operation *event = &test->events[write];
    uint32_t old = event->kind == STORE ? 0 : value_read(test, write);
    return event->kind == SWAP && old ? old : old + event->operand;
}

// Returns whether it has a cycle.
static bool close_relation(Relation relation, int count) {
    bool has_cycle = false;
    for (int middle = 0; middle < count; middle++)
        for (int from = 0; from < count; from++)
            if (relation[from] >> middle & 1)
                relation[from] |= relation[middle];
    for (int event = 0; event < count; event++)
        has_cycle |= relation[event] >> event & 1;
    return has_cycle;
}

static int rank_of(const Litmus *test, int event) {
    if (writes(&test->events[event]))
        return 2 * test->place[event];
    return test->source[event] == INITIAL ? -1 : 2 * test->place[test->source[event]] + 1;
}

static bool communicates(const Litmus *test, int from, int to) {
    const Operation *a = &test->events[from], *b = &test->events[to];
    return a->kind < FENCE && b->kind < FENCE && a->location == b->location &&
           rank_of(test, from) < rank_of(test, to);
}

static bool in_program_order(const Litmus *test, int from, int to) {
    return from < to && test->events[from].thread == test->events[to].thread;
}

// The access itself, if it releases or acquires; or the nearest fence in that direction; or -1.
static int pattern_end(const Litmus *test, int access, int direction) {
    if (test->events[access].is_strong)
        return access;
    for (int at = access; at >= 0 && at < test->count; at += direction)
        if (test->events[at].thread == test->events[access].thread &&
            test->events[at].kind == FENCE)
            return at;
    return -1;
}

static void relate(Relation relation, int from, int to, bool holds) {
    if (holds && from >= 0 && to >= 0)
        relation[from] |= (uint16_t)(1 << to);
}

static bool fences_have_order(const Litmus *test, const Relation before) {
    Relation order = {0};
    for (int a = 0; a < test->count; a++)
        for (int b = 0; b < test->count; b++)
            for (int f = 0; communicates(test, a, b) && f < test->count; f++)
                for (int g = 0; before[f] >> a & 1 && g < test->count; g++)
                    relate(order, f, g,
                           before[b] >> g & 1 && test->events[f].kind == FENCE &&
                               test->events[g].kind == FENCE && test->events[f].is_strong &&
                               test->events[g].is_strong);
    return !close_relation(order, test->count);
}

static bool plain_runs(const Litmus *test, int event) {
    for (int at = event; at >= 0 && test->events[at].thread == test->events[event].thread; at--)
        if (reads(&test->events[at]))
            return test->events[event].kind == PLAIN &&
                   value_read(test, at) == test->events[event].operand;
    return test->events[event].kind == PLAIN;
}

static bool fails(const Litmus *test, const Relation before) {
    bool has_race = false, is_wanted = !test->has_plain;
    for (int a = 0; a < test->count; a++) {
        is_wanted &= !reads(&test->events[a]) || value_read(test, a) == test->wanted[a];
        for (int b = 0; b < a; b++)
            has_race |= plain_runs(test, a) && plain_runs(test, b) &&
                        !((before[a] >> b | before[b] >> a) & 1);
    }
    return has_race || is_wanted;
}

static void judge_execution(Litmus *test) {
    Relation before = {0}, causes = {0}, kept = {0};
    for (int b = 0; b < test->count; b++) {
        const Operation *event = &test->events[b];
        if (event->kind == SPIN && !value_read(test, b))
            return;
        for (int a = 0; a < test->count; a++) {
            relate(before, a, b, in_program_order(test, a, b));
            relate(causes, a, b, in_program_order(test, a, b));
            relate(causes, a, b, writes(&test->events[a]) && communicates(test, a, b));
            relate(kept, a, b,
                   in_program_order(test, a, b) &&
                       (test->events[a].kind == SPIN || test->events[a].kind == FENCE ||
                        (test->events[a].is_strong && reads(&test->events[a])) ||
                        event->kind == FENCE || (event->is_strong && writes(event))));
        }
        for (int at = b; reads(&test->events[at]) && test->source[at] != INITIAL;) {
            at = test->source[at];
            relate(kept, at, b, true);
            relate(before, pattern_end(test, at, -1), pattern_end(test, b, 1), true);
        }
    }
    if (close_relation(before, test->count) || close_relation(kept, test->count) ||
        !fails(test, before))
        return;
    for (int a = 0; a < test->count; a++)
        for (int b = 0; b < test->count; b++)
            if (before[a] >> b & 1 && communicates(test, b, a))
                return;
    if (!fences_have_order(test, before))
        return;
    test->can_fail = true;
    test->can_fail_in_order |= !close_relation(causes, test->count);
}

static void choose_sources(Litmus *test, int read) {
    while (read < test->count && test->events[read].kind > SPIN)
        read++;
    if (read == test->count) {
        judge_execution(test);
        return;
    }
    for (int write = INITIAL; write < test->count; write++)
        if (write == INITIAL || (writes(&test->events[write]) &&
                                 test->events[write].location == test->events[read].location)) {
            test->source[read] = write;
            choose_sources(test, read + 1);
        }
}

// `placed` has a bit for each write that has its place, the last of which is `last`.
static void order_writes(Litmus *test, int location, unsigned placed, int last) {
    bool has_any = false;
    for (int write = 0; write < test->count; write++) {
        if (!writes(&test->events[write]) || test->events[write].location != location ||
            placed >> write & 1)
            continue;
        has_any = true;
        test->place[write] = __builtin_popcount(placed);
        test->source[write] = last;
        order_writes(test, location, placed | 1U << write, write);
    }
    if (!has_any && location + 1 < LOCATIONS)
        order_writes(test, location + 1, 0, INITIAL);
    else if (!has_any)
        choose_sources(test, 0);
}

// A spin waits for an earlier thread, so that it ends.
static Litmus random_litmus(Dice *dice) {
    Litmus test = {.threads = 2 + (int)dice_below(dice, MOST_THREADS - 1),
                   .has_plain = dice_below(dice, 2)};
    unsigned strength = dice_below(dice, 4), written = 0;
    for (int thread = 0; thread < test.threads; thread++) {
        unsigned written_before = written;
        for (int left = (MOST_ACCESSES + thread) / test.threads; left > 0;) {
            Operation event = {(OperationKind)dice_below(dice, PLAIN + test.has_plain), thread,
                               (int)dice_below(dice, LOCATIONS), dice_below(dice, 3) < strength};
            if (event.kind == SPIN && !(written_before >> event.location & 1))
                event.kind = LOAD;
            if (event.kind >= FENCE && test.count >= MOST_EVENTS - MOST_ACCESSES)
                continue;
            event.operand = dice_below(dice, 2) + (event.kind != PLAIN);
            written |= (unsigned)writes(&event) << event.location;
            left -= event.kind < FENCE;
            test.wanted[test.count] = dice_below(dice, 3);
            test.events[test.count++] = event;
        }
    }
    return test;
}

// Most outcomes need a value that nothing writes, so it asks about one that has its writes.
static void choose_outcome(Litmus *test, Dice *dice) {
    int last[LOCATIONS] = {INITIAL, INITIAL}, turn = (int)dice_below(dice, (size_t)test->count);
    for (int i = 0; i < test->count; i++) {
        int at = (i + turn) % test->count;
        test->source[at] = last[test->events[at].location];
        if (writes(&test->events[at]))
            last[test->events[at].location] = at;
    }
    for (int at = 0; at < test->count; at++) {
        int other = (int)dice_below(dice, (size_t)test->count);
        if (test->events[at].kind <= SPIN && test->events[other].kind < FENCE &&
            test->events[other].location == test->events[at].location)
            test->source[at] = writes(&test->events[other]) ? other : INITIAL;
        test->wanted[at] = value_read(test, at);
    }
}

static void write_event(Text *text, const Litmus *test, int at) {
    const Operation *event = &test->events[at];
    const char *order = !event->is_strong      ? "relaxed"
                        : event->kind <= SPIN  ? "acquire"
                        : event->kind == STORE ? "release"
                                               : "acq_rel";
    int offset = 4 * event->location;
    switch (event->kind) {
    case LOAD: text_add(text, "ld.%s.gpu.u32 %%v, [%%m+%d];", order, offset); break;
    case SPIN:
        text_add(text, "S%d: ld.%s.gpu.u32 %%v, [%%m+%d]; setp.eq.u32 %%p, %%v, 0; @%%p bra S%d;",
                 at, order, offset, at);
        break;
    case STORE: text_add(text, "st.%s.gpu.u32 [%%m+%d], %u;", order, offset, event->operand); break;
    case ADD:
        text_add(text, "atom.%s.gpu.add.u32 %%v, [%%m+%d], %u;", order, offset, event->operand);
        break;
    case SWAP:
        text_add(text, "atom.%s.gpu.cas.b32 %%v, [%%m+%d], 0, %u;", order, offset, event->operand);
        break;
    case FENCE: text_add(text, "fence.%s.gpu;", event->is_strong ? "sc" : "acq_rel"); break;
    case PLAIN:
        text_add(text, "setp.eq.u32 %%p, %%v, %u; setp.eq.or.u32 %%p, %%v, 99, %%p; ",
                 event->operand);
        text_add(text, "@%%p st.u32 [%%data], %d;", at + 1);
        break;
    }
    if (reads(event))
        text_add(text, " setp.ne.or.u32 %%other, %%v, %u, %%other;", test->wanted[at]);
    text_add(text, "\n");
}

// Each block is one thread. Those that have read what is wanted take a ticket, and the last traps.
static const char *litmus_text(Arena *arena, const Litmus *test) {
    Text text = {.arena = arena};
    text_add(&text, ".version 8.4\n.target sm_90\n.address_size 64\n"
                    ".entry litmus(.param .u64 m, .param .u64 data) {\n"
                    ".reg .pred %%p, %%other; .reg .b32 %%v, %%me; .reg .b64 %%m, %%data;\n"
                    "ld.param.u64 %%m, [m]; ld.param.u64 %%data, [data]; mov.u32 %%me, %%ctaid.x;\n"
                    "mov.u32 %%v, 99; setp.eq.u32 %%other, %%v, 0;\n");
    for (int at = 0, thread = 0; thread < test->threads; thread++) {
        text_add(&text, "setp.ne.u32 %%p, %%me, %d; @%%p bra T%d;\n", thread, thread);
        for (; at < test->count && test->events[at].thread == thread; at++)
            write_event(&text, test, at);
        text_add(&text, "T%d:\n", thread);
    }
    text_add(
        &text,
        "@%%other ret; atom.add.u32 %%v, [%%m+8], 1; setp.eq.u32 %%p, %%v, %d; @%%p trap;\n}\n",
        test->threads - !test->has_plain);
    return text_string(&text);
}

static void the_verdict_is_that_of_the_axioms(void **state) {
    (void)state;
    unsigned seeds = seed_count(300), failing = 0, open = 0;
    for (unsigned seed = 0; seed < seeds; seed++) {
        Arena *arena = arena_new();
        Dice dice = {.seed = seed};
        Litmus test = random_litmus(&dice);
        choose_outcome(&test, &dice);
        order_writes(&test, 0, 0, INITIAL);
        const char *ptx = litmus_text(arena, &test), *verdict;
        Error error = {0};
        const Spec *spec = load_ptx(
            arena, ptx,
            arena_format(arena,
                         "source: {file: kernel.ptx, arguments: [m, data]}\n"
                         "buffers: {m: {type: int, size: 3, init: 0}, data: {type: int, size: 1}}\n"
                         "launch: {grid: %d, block: 1}",
                         test.threads),
            &error);
        if (!spec)
            fail_msg("%s\n%s", error.message, ptx);
        const char *words = run_spec(arena, spec, &verdict);
        bool is_ok = !*words, is_open = strcmp(verdict, "race? deadlock?") == 0;
        if (is_open ? test.can_fail_in_order : is_ok == test.can_fail)
            fail_msg("seed %u gives '%s', though it can%s fail:\n%s%s", seed, verdict,
                     test.can_fail ? "" : "not", ptx, words);
        failing += test.can_fail;
        open += is_open;
        arena_free(arena);
    }
    assert_in_range(failing, seeds / 8, seeds / 2);
    assert_in_range(open, 0, seeds / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_verdict_is_that_of_the_axioms)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
