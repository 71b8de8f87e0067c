#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <z3.h>

#include "tests/logic/notation.h"
#include "verify/solve/logic/exhaust.h"

static const char sizes[] = "m in 1..32768; n in 1..1<<30; p in 1..1024; i in 0..1<<30;"
                            "j in 0..1<<30; k in 0..20; a in 0..7; b in 0..7; s in -100..100;";

static Query ask(Notation *notation, const char *claim, const char *minimize) {
    const Term *smallest = minimize ? term_of(notation, minimize) : NULL;
    Query query = {.label = "claim",
                   .claim = formula_of(notation, claim),
                   .minimize = &smallest,
                   .minimize_count = smallest != NULL};
    solver_decide(notation->solver, &query, 1);
    if (query.valuation)
        assert_false(valuation_satisfies(query.valuation, query.claim));
    return query;
}

static void proves_nonlinear_claims(void **state) {
    (void)state;
    static const char *const claims[] = {
        "i < m && j < n => i * n + j < m * n",
        "i < m * n => i / n < m",
        "i < m * n => i % n * m + i / n < m * n",
        "ceil_div(n, p) * p >= n",
        "i < p => (i + 1) * n / p <= n",
        "i * n / p <= (i + 1) * n / p",
        "i < p => (i + 1) * (n / p) + min(i + 1, n % p) <= n",
        "i / p / m == i / (p * m)",
        "n % 16 == 0 => i * n % 16 == 0",
        "n % p == 0 => i * n % p == 0",
        "j <= i && i < m => i * (i + 1) / 2 + j < m * (m + 1) / 2",
        "(a ^ b) < 8 && ((a ^ b) ^ b) == a",
        "i < 1 << k => (i & (1 << k) - 1) == i",
        "s % p >= 0 && s / p * p <= s",
    };
    for (size_t i = 0; i < COUNT_OF(claims); i++) {
        Notation *notation = notation_new(sizes);
        if (ask(notation, claims[i], NULL).answer != ANSWER_PROVED)
            fail_msg("not proved: %s\n", claims[i]);
        notation_free(notation);
    }
}

static void finds_the_smallest_counterexample(void **state) {
    (void)state;
    static const struct {
        const char *claim;
        int64_t smallest_n;
    } cases[] = {
        {"n / p * p >= n", 1},
        {"n % 1009 != 613 || n % 1013 != 77", 135819},
        {"i < p => (i + 1) * n < 1 << 32", 1 << 22},
        {"n * n < 1 << 31", 46341},
        {"ceil_div(n, p) <= 65535", 65536},
        {"m * n * p < 1 << 40", 32768},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Notation *notation = notation_new(sizes);
        Query query = ask(notation, cases[i].claim, "n");
        assert_int_equal(query.answer, ANSWER_REFUTED);
        assert_int_equal(valuation_get(query.valuation, term_of(notation, "n")),
                         cases[i].smallest_n);
        assert_true(query.minimal);
        notation_free(notation);
    }
}

static void keeps_to_what_tables_promise(void **state) {
    (void)state;
    Notation *notation = notation_new(sizes);
    Table table = {"any", {-1000, 1000}, term_of(notation, "m"), .max = term_of(notation, "p")};
    declare_table(notation, table);
    table.name = "sorted";
    table.sorted = true;
    declare_table(notation, table);
    assert_int_equal(ask(notation, "i < m => any[i] <= p", NULL).answer, ANSWER_PROVED);
    assert_int_equal(ask(notation, "any[i] <= p", NULL).answer, ANSWER_REFUTED);
    assert_int_equal(ask(notation, "i + 1 < m => sorted[i] <= sorted[i + 1]", NULL).answer,
                     ANSWER_PROVED);
    assert_int_equal(ask(notation, "any[0] < 500 && a * a != 49", NULL).answer, ANSWER_REFUTED);
    Query query = ask(notation, "i + 1 < m => any[i] <= any[i + 1]", NULL);
    assert_int_equal(query.answer, ANSWER_REFUTED);
    assert_int_equal(valuation_entries(query.valuation)->count, 2);
    notation_free(notation);
}

// Each claim is sharp: its twin is false at one point, or only by way of the wide variable.
static void tries_all_values_of_small_variables(void **state) {
    (void)state;
    static const char *const twins[][2] = {
        {"((t * 16 & 2032) ^ (t * 2 & 48)) + w % 3 * 4096 <= 10224",
         "((t * 16 & 2032) ^ (t * 2 & 48)) + w % 3 * 4096 < 10224"},
        {"t < 127 => (t ^ t / 8) != 112", "t < 128 => (t ^ t / 8) != 112"},
        {"t + w < 127 => (t ^ t / 8) != 112", "t - w < 127 => (t ^ t / 8) != 112"},
        {"(0 - t % 2 & 8256) % 64 == 0", "(0 - t % 2 & 8256) % 128 == 0"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(twins); i++) {
        Notation *notation = notation_new("t in 0..127; w in 0..1000000;");
        Problem problem = problem_of_claim(notation->logic, formula_bool(notation->logic, true),
                                           formula_of(notation, twins[i / 2][i % 2]));
        if (i % 2 ==
            (formula_is_false(problem.failure) || problem_is_exhausted(notation->logic, problem)))
            fail_msg("wrong: %s", twins[i / 2][i % 2]);
        notation_free(notation);
    }
}

static void uses_the_assumptions(void **state) {
    (void)state;
    Notation *notation = notation_new(sizes);
    assert_int_equal(ask(notation, "n / p * p == n", NULL).answer, ANSWER_REFUTED);
    solver_assume(notation->solver, formula_of(notation, "n % p == 0"));
    assert_int_equal(ask(notation, "n / p * p == n", NULL).answer, ANSWER_PROVED);
    notation_free(notation);
}

// True, and beyond any of the lemmas.
static const char fermat[] = "m * m * m + p * p * p != n * n * n";

static void gives_up_when_the_budget_is_spent(void **state) {
    (void)state;
    Notation *notation = notation_new(sizes);
    assert_false(solver_prove(notation->solver, "", formula_of(notation, fermat), EFFORT_LIGHT));
    notation_free(notation);
}

static void stops_at_the_deadline(void **state) {
    (void)state;
    Notation *notation = notation_new(sizes);
    Query query = {.label = "", .claim = formula_of(notation, fermat), .effort = EFFORT_HEAVY};
    notation->control.deadline = clock_seconds() + 0.05;
    solver_decide(notation->solver, &query, 1);
    assert_int_equal(query.answer, ANSWER_STOPPED);
    notation_free(notation);
}

static void gives_the_same_points_for_any_number_of_jobs(void **state) {
    (void)state;
    static const char *const claims[] = {"n % 1009 != 613 || n * p < 1 << 36",
                                         "m * p != 30011 * 7 + n", "i * p != 1000003 + j * m"};
    Wide points[2][COUNT_OF(claims)];
    for (unsigned jobs = 1; jobs <= 2; jobs++) {
        Notation *notation = notation_new(sizes);
        notation->control.jobs = jobs;
        Query queries[COUNT_OF(claims)];
        for (size_t i = 0; i < COUNT_OF(claims); i++)
            queries[i] = (Query){.label = "", .claim = formula_of(notation, claims[i])};
        solver_decide(notation->solver, queries, COUNT_OF(claims));
        for (size_t i = 0; i < COUNT_OF(claims); i++) {
            assert_int_equal(queries[i].answer, ANSWER_REFUTED);
            assert_true(valuation_term(queries[i].valuation, term_of(notation, "n + 3 * p + 5 * i"),
                                       &points[jobs - 1][i]));
        }
        notation_free(notation);
    }
    assert_memory_equal(points[0], points[1], sizeof points[0]);
}

static size_t count_dumps(const char *folder, const char *pattern, const char *wanted) {
    Arena *arena = arena_new();
    glob_t found;
    assert_int_equal(glob(arena_format(arena, "%s/%s", folder, pattern), 0, NULL, &found), 0);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const Source *script = source_read(arena, found.gl_pathv[i], &(Error){0});
        Z3_config config = Z3_mk_config();
        Z3_context context = Z3_mk_context(config);
        count += !strcmp(Z3_eval_smtlib2_string(context, script->text), wanted);
        Z3_del_context(context);
        Z3_del_config(config);
        assert_int_equal(remove(found.gl_pathv[i]), 0);
    }
    globfree(&found);
    arena_free(arena);
    return count;
}

static void dumps_what_another_solver_can_check(void **state) {
    (void)state;
    char folder[] = "/tmp/sliceproof-XXXXXX";
    assert_non_null(mkdtemp(folder));
    Notation *notation = notation_new("a in 0..7; b in 1..7; c in 0..3;");
    Solver *solver = solver_new(notation->logic, &notation->control, folder);
    assert_true(solver_prove(solver, "true/\n(", formula_of(notation, "a * a != 2 * b * b"),
                             EFFORT_NORMAL));
    assert_false(solver_prove(solver, "false", formula_of(notation, "min(a / b, 1 << c) != 4"),
                              EFFORT_NORMAL));
    assert_null(solver_failure(solver));
    assert_int_equal(count_dumps(folder, "*.linear.smt2", "unsat\n"), 1);
    assert_int_equal(count_dumps(folder, "*true*.smt2", "unsat\n"), 1);
    assert_int_equal(count_dumps(folder, "*false.smt2", "sat\n"), 1);
    assert_int_equal(remove(folder), 0);
    solver_free(solver);
    notation_free(notation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proves_nonlinear_claims),
        cmocka_unit_test(finds_the_smallest_counterexample),
        cmocka_unit_test(keeps_to_what_tables_promise),
        cmocka_unit_test(tries_all_values_of_small_variables),
        cmocka_unit_test(uses_the_assumptions),
        cmocka_unit_test(gives_up_when_the_budget_is_spent),
        cmocka_unit_test(stops_at_the_deadline),
        cmocka_unit_test(dumps_what_another_solver_can_check),
        cmocka_unit_test(gives_the_same_points_for_any_number_of_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
