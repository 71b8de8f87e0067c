// Answers a query by the cheapest means that will do: the cache, simple reasoning, sampling, or Z3.
#include "verify/solve/logic/solver.h"

#include <ctype.h>
#include <string.h>

#include "verify/solve/logic/definitions.h"
#include "verify/solve/logic/evident.h"
#include "verify/solve/logic/exhaust.h"
#include "verify/solve/logic/linear.h"
#include "verify/solve/logic/remote.h"
#include "verify/solve/logic/sample.h"
#include "verify/solve/logic/smtlib.h"
#include "verify/solve/logic/store.h"

// The limit on time is far above what any budget takes. It ends a Z3 that has stopped counting.
enum { SAMPLES = 96, WORKER_CPU_SECONDS = 60, MOST_LABEL_BYTES = 80 };

struct Solver {
    Logic *logic;
    const Control *control;
    const char *dump_folder;
    const Formula *assumptions;
    Map memory; // of Job, by the id of its formula
    unsigned dumped;
    const char *failure;
    bool is_exhausted;
    Resident *resident, own_resident;
};

typedef struct Job {
    Query query;
    ModelSearch search;
    bool settled;
    const char *dump_stem;
} Job;

typedef struct JobQueue {
    Solver *solver;
    ARRAY(Job *) jobs;
    bool stop_at_failure;
} JobQueue;

Solver *solver_new(Logic *logic, const Control *control, const char *dump_folder) {
    Arena *arena = arena_new();
    Solver *solver = arena_make(arena, Solver);
    *solver = (Solver){logic, control, dump_folder, logic->truth, .memory.arena = arena};
    solver->resident = &solver->own_resident;
    return solver;
}

void solver_share_resident(Solver *solver, Resident *resident) {
    solver->resident = resident;
}

void solver_free(Solver *solver) {
    if (!solver)
        return;
    resident_stop(&solver->own_resident);
    arena_free(solver->memory.arena);
}

void solver_assume(Solver *solver, const Formula *fact) {
    solver->assumptions = formula_and(solver->logic, solver->assumptions, fact);
    solver->logic->inner_depth = solver->logic->next_id;
}

// ---- Dumps

static const char *dump_stem(Solver *solver, const char *label) {
    Text stem = {.arena = solver->memory.arena};
    text_add(&stem, "%s/%04u-", solver->dump_folder, ++solver->dumped);
    for (size_t i = 0; label[i] && i < MOST_LABEL_BYTES; i++)
        text_add(&stem, "%c", isalnum((unsigned char)label[i]) ? label[i] : '_');
    return text_string(&stem);
}

static void dump(Solver *solver, const char *stem, const char *suffix, const char *script) {
    Arena *arena = solver->logic->arena;
    Error error = {0};
    if (!file_write(arena, arena_format(arena, "%s%s", stem, suffix), script, strlen(script),
                    &error))
        solver->failure = error.message;
}

static void dump_job(Solver *solver, const Job *job, const Formula *formula) {
    static const char *const answers[] = {
        [ANSWER_OPEN] = "unknown",
        [ANSWER_PROVED] = "unsat",
        [ANSWER_REFUTED] = "sat",
        [ANSWER_STOPPED] = "unknown",
    };
    Arena *arena = arena_new();
    const char *comment =
        arena_format(arena, "%s: %s; the claim is %s", job->query.label, answers[job->query.answer],
                     formula_text(arena, job->query.claim));
    dump(solver, job->dump_stem, ".smt2", smtlib_script(solver->logic, arena, formula, comment));
    arena_free(arena);
}

// ---- Jobs

static const char *proof_path(const Solver *solver, const Job *job) {
    return job->dump_stem ? arena_format(solver->memory.arena, "%s.linear.smt2", job->dump_stem)
                          : NULL;
}

static void run_job(void *owner, size_t task, int channel) {
    const JobQueue *queue = owner;
    Job *job = queue->jobs.items[task];
    remote_search(queue->solver->logic, &job->search, proof_path(queue->solver, job), channel);
}

static bool finish_job(void *owner, size_t task, const char *bytes, size_t size, WorkerEnd end) {
    const JobQueue *queue = owner;
    Arena *arena = queue->solver->logic->arena;
    Job *job = queue->jobs.items[task];
    Query *query = &job->query;
    query->answer = solver_should_stop(queue->solver) ? ANSWER_STOPPED : ANSWER_OPEN;
    remote_read(queue->solver->logic, &job->search, bytes, size, query);
    if (end == WORKER_CRASHED)
        queue->solver->failure =
            arena_format(arena,
                         "the solver crashed on a query about %s. This is a bug in sliceproof or "
                         "in Z3; --dump-smt saves the queries",
                         query->label);
    queue->solver->is_exhausted |= end == WORKER_EXHAUSTED;
    job->settled = true;
    return !queue->stop_at_failure || query->answer == ANSWER_PROVED;
}

static void add_variables(Logic *logic, Terms *variables, Map *seen, const Term *term) {
    for (uint32_t i = 0; term && i < term->variables.count; i++)
        if (map_add(seen, term->variables.items[i]->id))
            array_push(logic->arena, variables, term->variables.items[i]->term);
}

static Terms variables_of(Logic *logic, const ModelSearch *search) {
    Terms variables = {0};
    Map seen = {.arena = logic->arena};
    Atoms atoms = formula_atoms(logic, search->formula);
    array_each (atom, &atoms) {
        const Table *table = (*atom)->table;
        add_variables(logic, &variables, &seen, (*atom)->term);
        add_variables(logic, &variables, &seen, table ? table->size : NULL);
        add_variables(logic, &variables, &seen, table ? table->min : NULL);
        add_variables(logic, &variables, &seen, table ? table->max : NULL);
    }
    array_each (term, &search->minimize)
        add_variables(logic, &variables, &seen, *term);
    return variables;
}

static int strength(Effort effort) {
    return effort == EFFORT_LIGHT ? 0 : effort == EFFORT_NORMAL ? 1 : 2;
}

static bool answers_query(const Job *known, const Query *query) {
    if (known->query.answer == ANSWER_PROVED)
        return true;
    if (known->query.answer == ANSWER_OPEN &&
        strength(known->query.effort) < strength(query->effort))
        return false;
    return !query->minimize_count || (query->minimize_count == known->search.minimize.count &&
                                      !memcmp(query->minimize, known->search.minimize.items,
                                              query->minimize_count * sizeof *query->minimize));
}

static const Formula *counterexamples(const Solver *solver, const Formula *claim) {
    return formula_and(solver->logic, solver->assumptions, formula_not(solver->logic, claim));
}

// Settles the job if that needs no worker, and otherwise prepares its search.
static void try_cheaply(Solver *solver, Job *job) {
    Logic *logic = solver->logic;
    Query *query = &job->query;
    ModelSearch *search = &job->search;
    Problem problem = problem_of_claim(logic, solver->assumptions, query->claim);
    job->settled = true;
    query->answer = ANSWER_PROVED;
    if (problem_is_exhausted(logic, problem) || problem_is_evidently_unsolvable(logic, problem))
        return;
    search->start = query->valuation = sample_point(logic, search->formula, SAMPLES);
    query->minimal = query->valuation && !query->minimize_count;
    if (!query->minimal) {
        search->variables = variables_of(logic, search);
        array_each (variable, &search->variables)
            array_push(logic->arena, &problem.tracked, *variable);
        search->problem = problem;
        if (!query->valuation)
            search->cases = problem_open_cases(logic, problem);
        if (!query->valuation && !search->cases.count)
            return;
    }
    query->answer = query->valuation ? ANSWER_REFUTED : ANSWER_OPEN;
    job->settled = query->minimal;
}

// Most queries that need Z3 need a millisecond or two of it, which is far less than a fork takes.
static void try_shortly(Solver *solver, Job *job) {
    Query *query = &job->query;
    Arena *scratch = arena_new();
    Text reply = remote_try(solver->resident, solver->logic, scratch, &job->search,
                            proof_path(solver, job), solver->control);
    remote_read(solver->logic, &job->search, reply.bytes, reply.length, query);
    arena_free(scratch);
    job->search.start = query->valuation;
    query->minimal = query->valuation && !query->minimize_count;
    job->settled = query->answer == ANSWER_PROVED || query->minimal;
}

static Job *job_for(Solver *solver, const Query *query) {
    Arena *arena = solver->memory.arena;
    const Formula *formula = counterexamples(solver, query->claim);
    Job *job = (Job *)map_get(&solver->memory, formula->id);
    if (job && answers_query(job, query))
        return job;
    job = arena_make(arena, Job);
    job->query = (Query){.label = query->label,
                         .claim = query->claim,
                         .effort = query->effort,
                         .minimize_count = query->minimize_count};
    job->search = (ModelSearch){.formula = formula, .effort = query->effort};
    for (size_t i = 0; i < query->minimize_count; i++)
        array_push(arena, &job->search.minimize, query->minimize[i]);
    if (solver->dump_folder && !formula_is_false(formula))
        job->dump_stem = dump_stem(solver, query->label);
    map_put(&solver->memory, formula->id, job);
    try_cheaply(solver, job);
    if (!job->settled && !job->search.start)
        try_shortly(solver, job);
    return job;
}

static void run_queue(JobQueue *queue) {
    Solver *solver = queue->solver;
    if (!queue->jobs.count)
        return;
    linear_start();
    WorkerTasks tasks = {queue->jobs.count, WORKER_CPU_SECONDS, queue, run_job, finish_job};
    int failure = workers_run(&tasks, solver->control);
    if (failure)
        solver->failure = arena_format(solver->logic->arena, "cannot start a solver process: %s",
                                       strerror(failure));
}

static void enlist(JobQueue *queue, Job *job) {
    array_each (other, &queue->jobs)
        if (*other == job)
            return;
    if (!job->settled)
        array_push(queue->solver->memory.arena, &queue->jobs, job);
}

static void report(Solver *solver, Job *job, Query *query) {
    Logic *logic = solver->logic;
    query->answer = job->query.answer;
    query->valuation = job->query.valuation;
    query->minimal = job->query.minimal;
    if (query->answer == ANSWER_OPEN && !job->settled && solver_should_stop(solver))
        query->answer = ANSWER_STOPPED;
    if (job->dump_stem && job->settled) {
        const Formula *formula = job->search.formula;
        dump_job(solver, job, formula_and(logic, table_promises(logic, formula), formula));
        job->dump_stem = NULL;
    }
}

static bool decide(Solver *solver, Query *queries, size_t count, bool stop_at_failure) {
    JobQueue queue = {.solver = solver, .stop_at_failure = stop_at_failure};
    Job **jobs = arena_array(solver->memory.arena, Job *, count);
    for (size_t i = 0; i < count && !solver_should_stop(solver); i++) {
        jobs[i] = job_for(solver, &queries[i]);
        enlist(&queue, jobs[i]);
        if (stop_at_failure && jobs[i]->query.answer == ANSWER_REFUTED)
            break;
    }
    run_queue(&queue);
    bool proved = true;
    for (size_t i = 0; i < count; i++) {
        queries[i].answer = solver_should_stop(solver) ? ANSWER_STOPPED : ANSWER_OPEN;
        queries[i].valuation = NULL;
        if (jobs[i] && (proved || !stop_at_failure))
            report(solver, jobs[i], &queries[i]);
        proved &= queries[i].answer == ANSWER_PROVED;
    }
    return proved;
}

void solver_decide(Solver *solver, Query *queries, size_t count) {
    decide(solver, queries, count, false);
}

bool solver_prove_all(Solver *solver, Query *queries, size_t count) {
    return decide(solver, queries, count, true);
}

bool solver_prove(Solver *solver, const char *label, const Formula *claim, Effort effort) {
    return decide(solver, &(Query){.label = label, .claim = claim, .effort = effort}, 1, true);
}

Logic *solver_logic(const Solver *solver) {
    return solver->logic;
}

const Formula *solver_assumptions(const Solver *solver) {
    return solver->assumptions;
}

bool solver_should_stop(const Solver *solver) {
    return control_should_stop(solver->control);
}

const char *solver_failure(const Solver *solver) {
    return solver->failure;
}

bool solver_is_exhausted(const Solver *solver) {
    return solver->is_exhausted;
}
