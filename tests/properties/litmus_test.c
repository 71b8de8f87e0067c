// PTX's memory model in the subset, on the standard litmus shapes and the idioms built from them.
#include "tests/numerics/trial.h"

#include <stdio.h>
#include <string.h>

static Trial *run_kernel(int blocks, int threads, const char *code) {
    return trial_run(
        trial_load("buffers:\n"
                   "  flag: {type: int, size: 8, init: 0}\n"
                   "  data: {type: int, size: 8, init: 0}\n"
                   "  out: {type: int, size: 8, init: 0}\n"
                   "launch: {grid: %d, block: %d}\n"
                   "kernel: |\n  int me = blockIdx.x * blockDim.x + threadIdx.x;\n  %s\n",
                   blocks, threads, code));
}

static void expect(Trial *trial, Verdict verdict, const char *words) {
    assert_verdict(trial, verdict);
    if (words)
        assert_says(trial, words);
    trial_free(trial);
}

static Trial *pass_message(int blocks, const char *before, const char *after) {
    char code[400];
    assert_true(
        snprintf(code, sizeof code,
                 "if (me == 1) { data[0] = 7; %s; atomicExch(flag, 1); }\n"
                 "  if (me == 0) { while (!atomicAdd(flag, 0)) {} %s; assert(data[0] == 7); }",
                 before, after) > 0);
    return run_kernel(blocks, 2 / blocks, code);
}

static void message_passing_needs_both_fences(void **state) {
    (void)state;
    expect(pass_message(2, "__threadfence()", "__threadfence()"), VERDICT_OK, NULL);
    expect(pass_message(2, "", "__threadfence()"), VERDICT_VIOLATED,
           "put __threadfence() after line 9 and before the signal");
    expect(pass_message(2, "__threadfence()", ""), VERDICT_VIOLATED,
           "put __threadfence() after the signal is read on line 10");
}

static void a_fence_reaches_only_its_scope(void **state) {
    (void)state;
    expect(pass_message(1, "__threadfence_block()", "__threadfence_block()"), VERDICT_OK, NULL);
    expect(pass_message(1, "__threadfence_block()", "__threadfence_system()"), VERDICT_OK, NULL);
    expect(pass_message(2, "__threadfence_block()", "__threadfence()"), VERDICT_VIOLATED,
           "a fence of device scope is missing");
    expect(pass_message(2, "__threadfence()", "__threadfence_block()"), VERDICT_VIOLATED,
           "a fence of device scope is missing");
}

static void a_write_after_the_fence_is_not_released(void **state) {
    (void)state;
    expect(pass_message(2, "__threadfence(); data[0] += 0", "__threadfence()"), VERDICT_VIOLATED,
           "data[0]");
}

// Each block raises its flag and looks at the other's. Both enter only if both read a stale 0.
static void store_buffering_is_forbidden_only_with_fences_that_reach(void **state) {
    (void)state;
#define STORE_BUFFERING(fence)                                                                     \
    "atomicExch(flag + me, 1); " fence "; if (!atomicAdd(flag + 1 - me, 0)) data[0] = me + 1;"
    expect(run_kernel(2, 1, STORE_BUFFERING("__threadfence()")), VERDICT_OK, NULL);
    expect(run_kernel(2, 1, STORE_BUFFERING("__threadfence_block()")), VERDICT_VIOLATED, "data[0]");
}

static void the_last_block_sees_all(void **state) {
    (void)state;
#define LAST_BLOCK(rest)                                                                           \
    "data[me] = me; __threadfence(); int ticket = atomicAdd(flag, 1); __threadfence(); " rest
    expect(run_kernel(4, 1,
                      LAST_BLOCK("if (ticket == 3) { *flag = 0; assert(data[0] + data[1] + data[2] "
                                 "+ data[3] == 6); }")),
           VERDICT_OK, NULL);
    // These go wrong in some orders only, and not in the plain one.
    expect(run_kernel(4, 1, LAST_BLOCK("if (me == 3 && ticket > 1) out[0] = data[2];")),
           VERDICT_VIOLATED, "data[2]");
    expect(run_kernel(4, 1, LAST_BLOCK("if (me == 0 && ticket == 3) out[8] = 1;")),
           VERDICT_VIOLATED, "in this order");
    expect(run_kernel(7, 1, LAST_BLOCK("if (ticket == 6) out[0] = data[0];")), VERDICT_OK, NULL);
    expect(run_kernel(2, 32, "if (atomicAdd(flag, 1) == 63) out[0] = 1;"), VERDICT_UNKNOWN,
           "too many orders");
}

static void a_lock_orders_its_holders(void **state) {
    (void)state;
#define LOCKED(inside)                                                                             \
    "while (atomicCAS(flag, 0, 1)) {} __threadfence(); " inside "; atomicExch(flag, 0);"
    expect(run_kernel(3, 1, LOCKED("data[0]++; __threadfence()")), VERDICT_OK, NULL);
    expect(run_kernel(1, 3, LOCKED("data[0]++; __threadfence()")), VERDICT_OK, NULL);
    expect(run_kernel(3, 1, LOCKED("data[0]++")), VERDICT_VIOLATED, "data[0]");
    expect(run_kernel(
               3, 1,
               LOCKED("data[0] = 10 * data[0] + me + 1; assert(data[0] != 312); __threadfence()")),
           VERDICT_VIOLATED, "is false");
}

static void a_value_that_passes_can_be_missed(void **state) {
    (void)state;
    expect(run_kernel(2, 1,
                      "if (me) { atomicExch(flag, 1); __threadfence(); atomicExch(flag, 2); }\n"
                      "  else while (atomicAdd(flag, 0) != 1) {}"),
           VERDICT_VIOLATED, "would end the loop");
}

static void a_barrier_may_lie_between_the_fence_and_the_signal(void **state) {
    (void)state;
#define FENCED_BLOCK(before, after)                                                                \
    "__shared__ bool last; data[me] = me; " before                                                 \
    "; if (!threadIdx.x) last = atomicAdd(flag, 1) == 3;"                                          \
    " __syncthreads(); " after                                                                     \
    "; if (last) out[threadIdx.x] = data[1] + data[3] + data[5] + data[7];"
    expect(run_kernel(4, 2, FENCED_BLOCK("__threadfence(); __syncthreads()", "__threadfence()")),
           VERDICT_OK, "a fence in another thread than the signal");
    expect(run_kernel(4, 2, FENCED_BLOCK("__threadfence()", "__threadfence()")), VERDICT_VIOLATED,
           "data[1]");
    expect(run_kernel(4, 2,
                      FENCED_BLOCK("if (!threadIdx.x) __threadfence(); __syncthreads()",
                                   "__threadfence()")),
           VERDICT_VIOLATED, "data[1]");
    expect(run_kernel(4, 2, FENCED_BLOCK("__threadfence(); __syncthreads()", "")), VERDICT_VIOLATED,
           "data[1]");
}

// As Triton has it: one thread tries the lock, and tells its block.
static void a_block_can_spin_as_one(void **state) {
    (void)state;
#define BLOCK_LOCK(inside, unlock)                                                                 \
    "__shared__ int old; do { __syncthreads(); if (!threadIdx.x) { int got = atomicCAS(flag, 0, "  \
    "1); old = got; "                                                                              \
    "__threadfence(); } __syncthreads(); } while (old); if (threadIdx.x) { " inside                \
    "; } __syncthreads(); "                                                                        \
    "if (!threadIdx.x) { __threadfence(); " unlock "; }"
    expect(run_kernel(4, 2, BLOCK_LOCK("data[0]++", "atomicExch(flag, 0)")), VERDICT_OK, NULL);
    expect(run_kernel(4, 2, BLOCK_LOCK("assert(data[0]++ != 1 || me != 7)", "atomicExch(flag, 0)")),
           VERDICT_VIOLATED, "is false");
    expect(run_kernel(3, 2, BLOCK_LOCK("data[0]++", "if (me != 4) atomicExch(flag, 0)")),
           VERDICT_VIOLATED, "would end the loop");
}

static void a_look_back_may_stop_at_any_block(void **state) {
    (void)state;
#define LOOK_BACK(fence)                                                                           \
    "data[me] = 1; __threadfence(); atomicExch(flag + me, 1); int sum = 1;"                        \
    " for (int at = me - 1; at >= 0; at--) { int seen; while (!(seen = atomicOr(flag + at, 0))) "  \
    "{}"                                                                                           \
    " if (seen == 2) { __threadfence(); sum += out[at]; break; } " fence "; sum += data[at]; }"    \
    " assert(sum == me + 1); out[me] = sum; __threadfence(); atomicExch(flag + me, 2);"
    expect(run_kernel(5, 1, LOOK_BACK("__threadfence()")), VERDICT_OK, NULL);
    expect(run_kernel(5, 1, LOOK_BACK("")), VERDICT_VIOLATED, "data[");
}

// A block that passes late learns of more than the barrier promises, which must hide no race.
static void a_grid_barrier_orders_only_what_comes_before_it(void **state) {
    (void)state;
#define MEET(count)                                                                                \
    " __threadfence(); atomicAdd(flag, 1); while (atomicOr(flag, 0) < " #count                     \
    ") {} __threadfence(); "
    expect(run_kernel(4, 1,
                      "data[me] = me;" MEET(4) "int got = data[3 - me];" MEET(8) "data[me] = got;"),
           VERDICT_OK, NULL);
    expect(run_kernel(4, 1,
                      MEET(4) "if (me == 3) data[0] = 1; if (me == 0) out[0] = data[0];" MEET(8)),
           VERDICT_VIOLATED, "data[0]");
}

static void relaxed_tickets_hand_out_each_item_once(void **state) {
    (void)state;
    expect(run_kernel(3, 1, "for (int at; (at = atomicAdd(flag, 1)) < 4;) out[at] = me + 1;"),
           VERDICT_OK, NULL);
    expect(run_kernel(3, 1,
                      "for (int at; (at = atomicAdd(flag, 1)) < 4;) assert(me != 2 || at != 1);"),
           VERDICT_VIOLATED, "is false");
}

static void a_retry_loop_is_one_atomic(void **state) {
    (void)state;
#define RETRY(more, rest)                                                                          \
    "int old = *data, assumed; do { assumed = old; old = atomicCAS(data, assumed, assumed + me); " \
    "} "                                                                                           \
    "while (old != assumed" more "); " rest
    expect(run_kernel(4, 64, RETRY("", "")), VERDICT_OK, NULL);
    expect(run_kernel(4, 64,
                      "int old = *data; while (old < me) { int assumed = old; "
                      "old = atomicCAS(data, assumed, me); if (old == assumed) break; }"),
           VERDICT_OK, NULL);
    // Its guess still races with a store. These loops are more than a retry.
    expect(run_kernel(4, 64, RETRY("", "if (me == 7) *data = 0;")), VERDICT_VIOLATED, "data[0]");
    expect(run_kernel(2, 1, RETRY("", "if (old) out[0] = 1;")), VERDICT_VIOLATED, "data[0]");
    expect(run_kernel(2, 1, RETRY(" || old == 7", "")), VERDICT_VIOLATED, "data[0]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(message_passing_needs_both_fences),
        cmocka_unit_test(a_fence_reaches_only_its_scope),
        cmocka_unit_test(a_write_after_the_fence_is_not_released),
        cmocka_unit_test(store_buffering_is_forbidden_only_with_fences_that_reach),
        cmocka_unit_test(the_last_block_sees_all),
        cmocka_unit_test(a_lock_orders_its_holders),
        cmocka_unit_test(a_value_that_passes_can_be_missed),
        cmocka_unit_test(a_barrier_may_lie_between_the_fence_and_the_signal),
        cmocka_unit_test(a_block_can_spin_as_one),
        cmocka_unit_test(a_look_back_may_stop_at_any_block),
        cmocka_unit_test(a_grid_barrier_orders_only_what_comes_before_it),
        cmocka_unit_test(relaxed_tickets_hand_out_each_item_once),
        cmocka_unit_test(a_retry_loop_is_one_atomic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
