// Litmus tests whose results are published: in the chapter on the memory consistency model of the
// PTX manual, and with NVIDIA's model checker for it, NVlabs/mixedproxy.
#include "tests/ptx/kernels.h"

enum { MOST_THREADS = 3 };

typedef struct LitmusThread {
    int block;
    const char *code;    // on [x], [y] and [z], which start as 0
    const char *outcome; // sets %p if the thread has done its part of the outcome; or NULL
} LitmusThread;

#define READS(value) "setp.eq.u32 %p, %r, " #value ";"

// Thread i is thread i of its block. The last to have done its part traps.
static void expect(const char *verdict, const char *words,
                   const LitmusThread threads[MOST_THREADS]) {
    Arena *arena = arena_new();
    Text text = {.arena = arena};
    text_add(&text,
             ".version 8.6\n.target sm_90\n.address_size 64\n.global .u32 x, y, z, done;\n"
             ".entry litmus() {\n.reg .pred %%p; .reg .b32 %%r, %%s, %%me;\n"
             "mov.u32 %%r, %%ctaid.x; mov.u32 %%s, %%tid.x; mad.lo.u32 %%me, %%r, 4, %%s;\n");
    int count = 0;
    for (; count < MOST_THREADS && threads[count].code; count++)
        text_add(&text, "setp.ne.u32 %%p, %%me, %d; @%%p bra T%d;\n%s\n%s bra END;\nT%d:\n",
                 4 * threads[count].block + count, count, threads[count].code,
                 threads[count].outcome
                     ? arena_format(arena, "%s @!%%p ret;", threads[count].outcome)
                     : "",
                 count);
    text_add(
        &text,
        "ret;\nEND: atom.global.add.u32 %%r, [done], 1; setp.eq.u32 %%p, %%r, %d; @%%p trap;\n}\n",
        count - 1);
    Error error = {0};
    const Spec *spec =
        load_ptx(arena, text_string(&text),
                 "source: {file: kernel.ptx, arguments: []}\n"
                 "buffers: {unused: {type: int, size: 1}}\nlaunch: {grid: 2, block: 3}",
                 &error);
    if (!spec)
        fail_msg("%s", error.message);
    const char *found, *said = run_spec(arena, spec, &found);
    if (strcmp(found, verdict) != 0 || !strstr(said, words))
        fail_msg("wanted '%s', got '%s': %s\n%s", verdict, found, said, text_string(&text));
    arena_free(arena);
}

#define THREADS(...) ((const LitmusThread[MOST_THREADS]){__VA_ARGS__})
#define FORBIDDEN(...) expect("", "", THREADS(__VA_ARGS__))
// No interleaving has the outcome, and so the read that makes it is a race.
#define PERMITTED(words, ...) expect("assert race", words, THREADS(__VA_ARGS__))

#define SEND(scope) "st.global.u32 [x], 1; st.release." scope ".global.u32 [y], 1;"
#define WAIT(load, flag) load ".global.u32 %r, [" flag "]; setp.eq.u32 %p, %r, 0; @%p ret;"
#define RECEIVE(scope) WAIT("ld.acquire." scope, "y") "ld.global.u32 %r, [x];", READS(0)

// The manual's MP and its form with red; MP_cta, MP_gpu and ISA2.
static void message_passing(void **state) {
    (void)state;
    FORBIDDEN({0, "st.global.u32 [x], 1; fence.sys; st.relaxed.sys.global.u32 [y], 1;", NULL},
              {1, WAIT("ld.relaxed.sys", "y") "fence.sys; ld.global.u32 %r, [x];", READS(0)});
    expect("race", "reads x",
           THREADS({0, SEND("gpu"), NULL},
                   {1, "red.sys.global.add.u32 [y], 1; fence.acquire.gpu; ld.global.u32 %r, [x];",
                    READS(2)}));
    FORBIDDEN({0, SEND("cta"), NULL}, {0, RECEIVE("cta")});
    FORBIDDEN({0, SEND("gpu"), NULL}, {1, RECEIVE("gpu")});
    expect("race", "needs device scope", THREADS({0, SEND("cta"), NULL}, {1, RECEIVE("cta")}));
    FORBIDDEN({0, SEND("cta"), NULL},
              {0, WAIT("ld.acquire.cta", "y") "st.release.gpu.global.u32 [z], 1;", NULL},
              {1, WAIT("ld.acquire.gpu", "z") "ld.global.u32 %r, [x];", READS(0)});
}

#define BUFFER(block, own, fence, other)                                                           \
    {                                                                                              \
        block,                                                                                     \
            "st.relaxed.sys.global.u32 [" own "], 1;" fence                                        \
            "ld.relaxed.sys.global.u32 %r, [" other "];",                                          \
            READS(0)                                                                               \
    }
#define UPDATE(block, own, other)                                                                  \
    {                                                                                              \
        block,                                                                                     \
            "atom.add.acq_rel.gpu.global.u32 %s, [" own                                            \
            "], 1; atom.add.acq_rel.gpu.global.u32 %r, [" other "], 1;",                           \
            READS(0)                                                                               \
    }

// The manual's SB, with fence.sc and with fence.acq_rel; SB_cta, SB_rmw and SB_rmw_2. The accesses
// are relaxed, since plain ones race whatever they read.
static void store_buffering(void **state) {
    (void)state;
    FORBIDDEN(BUFFER(0, "x", "fence.sc.sys;", "y"), BUFFER(1, "y", "fence.sc.sys;", "x"));
    PERMITTED("a fence.sc of device scope is missing", BUFFER(0, "x", "fence.acq_rel.sys;", "y"),
              BUFFER(1, "y", "fence.acq_rel.sys;", "x"));
    FORBIDDEN(BUFFER(0, "x", "fence.sc.cta;", "y"), BUFFER(0, "y", "fence.sc.cta;", "x"));
    PERMITTED("of device scope", BUFFER(0, "x", "fence.sc.cta;", "y"),
              BUFFER(1, "y", "fence.sc.cta;", "x"));
    FORBIDDEN(UPDATE(0, "x", "y"), UPDATE(1, "y", "x"));
    PERMITTED("may miss the write to x", UPDATE(0, "x", "y"), BUFFER(1, "y", "", "x"));
}

#define COPY(block, from, to, value)                                                               \
    {                                                                                              \
        block,                                                                                     \
            "ld.relaxed.sys.global.u32 %r, [" from "]; st.relaxed.sys.global.u32 [" to "], " value \
            ";",                                                                                   \
            READS(1)                                                                               \
    }

// The manual's CoRR, its two tests of atomicity, and LB with and without dependencies.
static void coherence_atomicity_and_load_buffering(void **state) {
    (void)state;
    FORBIDDEN({0, "st.relaxed.sys.global.u32 [x], 1;", NULL},
              {1, WAIT("ld.relaxed.sys", "x") "ld.relaxed.sys.global.u32 %r, [x];", READS(0)});
    FORBIDDEN({0, "atom.sys.global.inc.u32 %r, [x], 9;", READS(0)},
              {1, "atom.sys.global.inc.u32 %r, [x], 9;", READS(0)});
    expect("race", "needs device scope",
           THREADS({0, "atom.cta.global.inc.u32 %r, [x], 9;", READS(0)},
                   {1, "atom.gpu.global.inc.u32 %r, [x], 9;", READS(0)}));
    FORBIDDEN(COPY(0, "x", "y", "%r"), COPY(1, "y", "x", "%r"));
    expect("race? deadlock?", "overtake", THREADS(COPY(0, "x", "y", "1"), COPY(1, "y", "x", "1")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(message_passing),
        cmocka_unit_test(store_buffering),
        cmocka_unit_test(coherence_atomicity_and_load_buffering),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
