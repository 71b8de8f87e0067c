// Holds the proofs of order to the simulator, on specs whose every point can be run: no point may
// break a check that is proved. The prover itself runs nothing here.
//
// TRUST_SPECS and TRUST_FIRST say how many specs to try, and the seed of the first. TRUST_SECONDS
// ends the run early, and TRUST_KIND keeps it to one letter of KINDS.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/order/support.h"

enum { DEFAULT_SPECS = 32, SECONDS_FOR_EACH = 10, STEP_LIMIT = 1 << 22, MOST_VALUES = 7 };
enum { SCORE_EVERY = 250 };

// The seeds take these in turn: a kernel of random barriers, a PTX pipeline with a few slips, and a
// right spec with one.
static const char KINDS[] = "bpbpbpbs";

typedef struct Score {
    unsigned specs, broken, wrong;
    unsigned proved[CHECK_COUNT];
} Score;

typedef struct Trial {
    const Spec *spec;
    const char *text;
    Report proof;
    uint64_t points;
    bool is_broken, is_wrong;
} Trial;

typedef struct Originals {
    Strings specs, pipelines;
} Originals;

static unsigned setting(const char *name, unsigned otherwise) {
    const char *text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 10) : otherwise;
}

// Past a fault of order a run leaves accesses out, and so says nothing of the other checks.
static const Finding *refutation(const Report *proof, const Report *run) {
    bool is_ordered = true;
    array_each (seen, &run->findings)
        is_ordered &= (*seen)->status != STATUS_VIOLATED || !is_check_of_order((*seen)->check);
    array_each (item, &run->findings) {
        const Finding *seen = *item;
        if (seen->status == STATUS_VIOLATED && (is_ordered || is_check_of_order(seen->check)) &&
            (all_are(proof, seen->check, STATUS_PROVED) ||
             (seen->subject && report_find(proof, seen->check, seen->subject, STATUS_PROVED))))
            return seen;
    }
    return NULL;
}

static void judge_point(Trial *trial, const int64_t *params) {
    Report run = {.arena = arena_new()};
    simulate_case(NULL, trial->spec, &(Case){params, .seed = ++trial->points}, &(Control){0},
                  STEP_LIMIT, &run);
    const Finding *seen = refutation(&trial->proof, &run);
    trial->is_broken |= report_verdict(&run) == VERDICT_VIOLATED;
    trial->is_wrong = seen != NULL;
    if (seen)
        printf("a run breaks `%s`, which is proved:\n%s%s", check_name(seen->check), trial->text,
               report_text(trial->spec, &run));
    arena_free(run.arena);
}

static void judge_points(Trial *trial, int64_t *params, size_t place) {
    if (place == trial->spec->params.count) {
        if (!spec_unmet_assumption(trial->spec, params))
            judge_point(trial, params);
        return;
    }
    const Param *param = &trial->spec->params.items[place];
    for (params[place] = param->min; params[place] <= param->max && !trial->is_wrong;
         params[place]++)
        if (param_allows(param, params[place]))
            judge_points(trial, params, place + 1);
}

static void judge(Trial *trial, Score *score) {
    const Spec *spec = trial->spec;
    verify_symbolically(spec,
                        &(VerifyOptions){.control.deadline = clock_seconds() + SECONDS_FOR_EACH},
                        &trial->proof);
    bool has_proof = false;
    array_each (finding, &trial->proof.findings)
        has_proof |= is_check_of_order((*finding)->check) && (*finding)->status == STATUS_PROVED;
    if (has_proof)
        judge_points(trial, arena_array(trial->proof.arena, int64_t, spec->params.count), 0);
    for (Check check = 0; check < CHECK_COUNT; check++)
        score->proved[check] += all_are(&trial->proof, check, STATUS_PROVED);
    score->specs++;
    score->broken += trial->is_broken;
    score->wrong += trial->is_wrong;
}

// Keeps the least few values of each param, and most of the first, which counts the items.
static const Spec *narrowed(Spec *spec) {
    if (!spec)
        return NULL;
    array_each (param, &spec->params) {
        int64_t values = param == spec->params.items ? MOST_VALUES
                         : spec->params.count == 2   ? 3
                                                     : 2;
        if (param->max > param->min + (values - 1) * param->multiple_of)
            param->max = param->min + (values - 1) * param->multiple_of;
    }
    spec->cases.count = 0;
    return spec;
}

static const char *any_of(Dice *dice, const Strings *texts) {
    return texts->items[roll(dice, (int)texts->count)];
}

static Trial draw_trial(Arena *arena, unsigned seed, const Originals *originals) {
    const char *kind = getenv("TRUST_KIND");
    kind = kind ? kind : &KINDS[seed % strlen(KINDS)];
    Dice dice = {seed, 0};
    Trial trial = {.proof.arena = arena};
    while (!trial.spec) {
        if (*kind == 'p') {
            const char *original = any_of(&dice, &originals->pipelines);
            trial.text = mutate_pipeline(arena, &dice, original);
            if (strcmp(trial.text, original) != 0)
                trial.spec = pipeline_spec(arena, trial.text, MOST_VALUES);
            continue;
        }
        trial.text = *kind == 'b' ? generate_barriers(arena, &dice)
                                  : mutate_order(arena, &dice, any_of(&dice, &originals->specs));
        trial.spec = narrowed(try_spec(arena, trial.text));
    }
    return trial;
}

static void add_texts(Arena *arena, Strings *texts, const char *pattern) {
    Strings paths = files_matching(arena, pattern);
    array_each (path, &paths)
        array_push(arena, texts, file_text(arena, *path));
}

static void print_score(const Score *score) {
    printf("%u specs, %u seen to break a check; proved: race in %u, deadlock in %u, "
           "uninitialized in %u, result in %u; %u wrong\n",
           score->specs, score->broken, score->proved[CHECK_RACE], score->proved[CHECK_DEADLOCK],
           score->proved[CHECK_UNINITIALIZED], score->proved[CHECK_RESULT], score->wrong);
}

static void no_proof_is_wrong(void **state) {
    Originals originals = {0};
    add_texts(*state, &originals.specs, "tests/order/pairs/*.yaml");
    add_texts(*state, &originals.specs, "tests/bench/order/*_fixed.yaml");
    add_texts(*state, &originals.pipelines, "tests/order/pipelines/*.ptx");
    unsigned first = setting("TRUST_FIRST", 0), count = setting("TRUST_SPECS", DEFAULT_SPECS);
    double seconds = setting("TRUST_SECONDS", 0), started = clock_seconds();
    Score score = {0};
    for (unsigned seed = first;
         seed < first + count && (seconds <= 0 || clock_seconds() < started + seconds); seed++) {
        Arena *arena = arena_new();
        Trial trial = draw_trial(arena, seed, &originals);
        judge(&trial, &score);
        if (trial.is_wrong)
            printf("that was seed %u\n", seed);
        if (score.specs % SCORE_EVERY == 0)
            print_score(&score);
        fflush(stdout);
        arena_free(arena);
    }
    print_score(&score);
    assert_int_equal(score.wrong, 0);
    assert_true(score.proved[CHECK_RACE] >= score.specs / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_proof_is_wrong)};
    return cmocka_run_group_tests(tests, arena_setup, arena_teardown);
}
