// Holds the prover to the simulator, on random specs whose points can be run: `proved` must
// mean that no point fails, and every counterexample must fail.
//
// TRUST_SPECS and TRUST_FIRST say how many specs to try, and the seed of the first. TRUST_SHOW
// prints those that are left undecided, or that fail at a smaller point than was given.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sim/sim.h"
#include "tests/seeds.h"
#include "tests/verify/fixture.h"
#include "tests/verify/random_spec.h"

enum { DEFAULT_SPECS = 64, STEP_LIMIT = 1 << 13, SECONDS_FOR_EACH = 8, WIDE_RANGE = 1 << 20 };

typedef struct Score {
    unsigned specs, proved, violated, unknown, proved_claims, wrong, not_smallest;
} Score;

// One spec, with what the prover says of it.
typedef struct Trial {
    Arena *arena;
    const Spec *spec;
    Report proof;
    const char *objection;
    bool is_full; // runs could help the proofs
    bool has_smaller;
} Trial;

static unsigned setting(const char *name, unsigned otherwise) {
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 10) : otherwise;
}

static Report simulate(const Spec *spec, const Case *at, uint64_t steps) {
    Report report = {.arena = arena_new()};
    SimRun *run =
        sim_run(spec, at, &(SimOptions){.provable_only = true, .step_limit = steps}, &report);
    if (run)
        sim_run_free(run);
    return report;
}

static bool is_smaller(const Spec *spec, const int64_t *params, const int64_t *other) {
    for (size_t i = 0; i < spec->params.count; i++)
        if (llabs(params[i]) != llabs(other[i]))
            return llabs(params[i]) < llabs(other[i]);
    return false;
}

// Whether there are counterexamples, and these params are smaller than all of them.
static bool comes_first(const Trial *trial, const int64_t *params) {
    array_each (finding, &trial->proof.findings)
        if ((*finding)->at && !is_smaller(trial->spec, params, (*finding)->at->params))
            return false;
    return report_verdict(&trial->proof) == VERDICT_VIOLATED;
}

static bool is_safe(const Trial *trial, const int64_t *params) {
    array_each (finding, &trial->proof.findings)
        for (size_t i = 0; (*finding)->safe.param && i < trial->spec->params.count; i++)
            if (strcmp((*finding)->safe.param, trial->spec->params.items[i].name) == 0)
                return params[i] >= (*finding)->safe.min && params[i] <= (*finding)->safe.max &&
                       (!(*finding)->safe.multiple_of ||
                        params[i] % (*finding)->safe.multiple_of == 0);
    return false;
}

static void judge_point(Trial *trial, const Case *at) {
    Report run = simulate(trial->spec, at, STEP_LIMIT);
    array_each (item, &run.findings) {
        const Finding *seen = *item;
        if (seen->status != STATUS_VIOLATED || !check_is_provable(seen->check))
            continue;
        if (report_find(&trial->proof, seen->check, seen->subject, STATUS_PROVED) ||
            is_safe(trial, at->params))
            trial->objection = arena_format(trial->arena, "a run breaks what is proved:\n%s",
                                            report_text(trial->spec, &run));
        trial->has_smaller |= trial->is_full && comes_first(trial, at->params);
    }
    arena_free(run.arena);
}

// A host loop that goes on for billions of iterations would make every run slow.
static bool host_ends(const Trial *trial, const int64_t *params) {
    const Spec *spec = trial->spec;
    Point point = {spec, .variables = arena_array(trial->arena, Value, spec->variables.count)};
    for (size_t i = 0; i < spec->params.count; i++) {
        VariableId variable = spec->params.items[i].variable;
        point.variables[variable] =
            value_from_integer(spec->variables.items[variable].type, params[i]);
    }
    Evaluator evaluator = {&point, point.variables, .steps_left = STEP_LIMIT};
    return evaluate_block(&evaluator, &spec->host) || evaluator.halt == HALT_EXITED;
}

// A narrow range is run in full. A wide one is run beside its ends, beside 0, where the types end,
// and where the prover says that something changes.
static int64_t next_value(const Trial *trial, size_t place, int64_t value) {
    const Param *param = &trial->spec->params.items[place];
    if (param->max - param->min < WIDE_RANGE)
        return value + 1;
    ARRAY(int64_t) marks = {0};
    const int64_t usual[] = {
        param->min, 0, 128, 256, 1 << 16, 1 << 30, INT64_C(1) << 31, INT64_C(1) << 32, param->max};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        array_push(trial->arena, &marks, usual[i]);
    array_each (finding, &trial->proof.findings)
        if ((*finding)->at)
            array_push(trial->arena, &marks, (*finding)->at->params[place]);
    int64_t next = param->max + 1;
    array_each (mark, &marks)
        for (int64_t near = *mark - 1; near <= *mark + 1; near++)
            next = near > value && near < next ? near : next;
    return next;
}

static void judge_points(Trial *trial, int64_t *params, size_t place, uint64_t *seed) {
    const Spec *spec = trial->spec;
    if (place == spec->params.count) {
        if (!spec_unmet_assumption(spec, params) && host_ends(trial, params))
            judge_point(trial, &(Case){params, .seed = ++*seed});
        return;
    }
    const Param *param = &spec->params.items[place];
    for (params[place] = param->min; params[place] <= param->max;
         params[place] = next_value(trial, place, params[place]))
        if (param_allows(param, params[place]))
            judge_points(trial, params, place + 1, seed);
}

// A run that is cut short may not have come to the violation.
static void judge_counterexample(Trial *trial, const Finding *finding) {
    Report run = simulate(trial->spec, finding->at, STEP_LIMIT);
    bool is_cut_short = report_verdict(&run) == VERDICT_ERROR ||
                        report_find(&run, finding->check, finding->subject, STATUS_UNKNOWN) ||
                        report_find(&run, finding->check, finding->subject, STATUS_SKIPPED);
    if (!is_cut_short && !report_find(&run, finding->check, finding->subject, STATUS_VIOLATED))
        trial->objection = arena_format(trial->arena, "a run does not confirm %s:\n%s",
                                        check_name(finding->check), report_text(trial->spec, &run));
    arena_free(run.arena);
}

static void judge(Arena *arena, const Spec *spec, unsigned seed, Score *score) {
    VerifyOptions options = {.control.deadline = clock_seconds() + SECONDS_FOR_EACH};
    Trial trial = {arena, spec, .proof.arena = arena, .is_full = seed / 2 % 4 == 0};
    (trial.is_full ? verify_spec : verify_symbolically)(spec, &options, &trial.proof);
    judge_points(&trial, arena_array(arena, int64_t, spec->params.count), 0, &(uint64_t){0});
    array_each (finding, &trial.proof.findings) {
        score->proved_claims += (*finding)->status == STATUS_PROVED;
        if ((*finding)->status == STATUS_VIOLATED)
            judge_counterexample(&trial, *finding);
    }
    Verdict verdict = report_verdict(&trial.proof);
    score->specs++;
    score->proved += verdict == VERDICT_OK;
    score->violated += verdict == VERDICT_VIOLATED;
    score->unknown += verdict == VERDICT_UNKNOWN;
    score->wrong += trial.objection != NULL;
    score->not_smallest += trial.has_smaller;
    if (trial.objection ||
        ((verdict == VERDICT_UNKNOWN || trial.has_smaller) && getenv("TRUST_SHOW")))
        printf("---- seed %u\n%s%s%s\n", seed, spec->source->text, report_text(spec, &trial.proof),
               trial.objection     ? trial.objection
               : trial.has_smaller ? "a smaller point fails"
                                   : "it is undecided");
    fflush(stdout);
}

// Keeps the least few values of each param.
static void narrow(Spec *spec) {
    int64_t values = spec->params.count < 2 ? 40 : spec->params.count == 2 ? 12 : 5;
    array_each (param, &spec->params) {
        if (param->min < 0 && param->max > 0)
            param->min = param->min < -values / 2 ? -values / 2 : param->min;
        if (!param->choices.count && param->max > param->min + (values - 1) * param->multiple_of)
            param->max = param->min + (values - 1) * param->multiple_of;
    }
    spec->cases.count = 0;
}

static Spec *draw_spec(Arena *arena, unsigned seed, const Strings *originals) {
    Dice dice = {seed};
    for (;;) {
        const char *original = originals->items[roll(&dice, (int)originals->count)];
        const char *text =
            seed % 2 ? mutate_spec(arena, &dice, original) : generate_spec(arena, &dice);
        Spec *spec = strcmp(text, original) != 0 ? try_spec(arena, text) : NULL;
        if (spec && seed % 2)
            narrow(spec);
        if (spec)
            return spec;
    }
}

static void no_answer_is_wrong(void **state) {
    Strings originals = files_matching(*state, "tests/verify/kernels/*.yaml");
    array_each (original, &originals)
        *original = file_text(*state, *original);
    unsigned first = setting("TRUST_FIRST", 0),
             count = setting("TRUST_SPECS", DEFAULT_SPECS / SEED_DIVISOR);
    Score score = {0};
    for (unsigned seed = first; seed < first + count; seed++) {
        Arena *arena = arena_new();
        judge(arena, draw_spec(arena, seed, &originals), seed, &score);
        arena_free(arena);
    }
    printf("%u specs: %u proved, %u violated, %u unknown; %u claims proved; %u wrong answers; %u "
           "with a smaller counterexample\n",
           score.specs, score.proved, score.violated, score.unknown, score.proved_claims,
           score.wrong, score.not_smallest);
    assert_int_equal(score.wrong, 0);
    assert_true(score.unknown <= 1 + score.specs / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_answer_is_wrong)};
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
