// The search over the orders of the strong accesses; see sim/explore/explore.h.
#include "sim/engine/search.h"
#include "sim/explore/explore.h"

// The search is bounded in steps, not in time, so that it ends alike on every machine. Setting a
// run up counts too.
static const uint64_t MOST_STEPS = UINT64_C(1) << 32;
// For the further search, over atomics that steer nothing.
static const uint64_t MOST_DATA_STEPS = UINT64_C(1) << 26;
enum { RUN_STEPS = 1 << 16, STATEMENT_STEPS = 1 << 10, BYTES_PER_STEP = 8 };

typedef enum RunOutcome { RUN_PASSES, RUN_FAILS, RUN_MAY_FAIL } RunOutcome;

static const char *step_text(const SimRun *run, Arena *arena, const Step *step) {
    const Message *message = step->history->messages.items[step->message];
    const Type type = stmt_strong_access(step->stmt)->type;
    Value value = value_from_bits(type, number_load(type, message->contents.bytes, 0));
    return arena_format(arena, "%s %s %s at line %u", agent_name(run, arena, step->agent),
                        step->writes ? "writes" : "reads", value_string(arena, type, value),
                        span_locate(step->stmt->span).line);
}

// Only the steps at which the run had a choice tell it from others.
static const char *order_text(const SimRun *run, Arena *arena, const OrderRun *order) {
    enum { SHOWN = 8 };
    Text text = {.arena = arena};
    size_t shown = 0;
    text_add(&text, "this happens if the strong accesses come in this order:");
    array_each (item, &order->steps) {
        const Step *step = *item;
        bool is_plain = order->explorer->choices.items[step->choice].options.count == 1 &&
                        !step->history->waits.count;
        if (!is_plain && shown++ < SHOWN)
            text_add(&text, "%s %s", shown > 1 ? ";" : "", step_text(run, arena, step));
    }
    text_add(&text, "%s", shown > SHOWN ? "; and so on" : "");
    return shown ? text_string(&text)
                 : "this happens if each strong read sees the oldest value that it may";
}

static bool is_news(const Report *known, const Finding *finding) {
    return finding->status == STATUS_VIOLATED &&
           !report_find(known, finding->check, NULL, STATUS_VIOLATED);
}

static bool has_news(const Report *known, const Report *found) {
    array_each (finding, &found->findings)
        if (is_news(known, *finding))
            return true;
    return false;
}

static void adopt_findings(const SimRun *plain, const SimRun *run) {
    Report *report = plain->report;
    const Step *stale = order_find_stale_read(run->engine);
    const Step *missed = stale ? stale->history->writers.items[stale->message + 1] : NULL;
    if (missed && !report_find(run->report, CHECK_RACE, NULL, STATUS_VIOLATED))
        report_stale_read(run->engine, stale->history->allocation->memory, stale->history->offset,
                          (RacingAccess){missed->agent, missed->time, missed->stmt, true},
                          (RacingAccess){stale->agent, stale->time, stale->stmt, false});
    array_each (finding, &run->report->findings) {
        if (!is_news(report, *finding))
            continue;
        Finding *copy = finding_copy(report->arena, plain->spec, *finding);
        array_push(report->arena, &copy->details,
                   order_text(run, report->arena, run->engine->mode.order));
        array_push(report->arena, &report->findings, copy);
    }
}

// Returns whether the run has found a further buffer whose order matters.
static bool learn_buffers(const Explorer *explorer, const Engine *engine) {
    bool has_any = false;
    for (BufferId id = 0; id < engine->run->spec->buffers.count; id++) {
        const BufferState *state = &engine->memory.buffers[id];
        has_any |= state->depends_on_order && !explorer->explores[id];
        explorer->explores[id] |= state->depends_on_order;
        explorer->shows_order[id] |= state->has_racing_atomics && state->has_telling_atomic;
    }
    return has_any;
}

static void note_doubts(Explorer *explorer, const Engine *engine, Span span) {
    const ScheduleDependence *dependence = &engine->dependence;
    if (dependence->reason)
        explorer_doubt(explorer, dependence->span, dependence->reason);
    if (dependence->contended.count)
        explorer_doubt(explorer, dependence->contended_span,
                       "the schedule decides which post this wait takes");
    Stop stop = engine->budget.stop;
    if (stop && stop != STOP_ABANDONED && stop != STOP_DEADLOCK) {
        explorer_doubt(explorer, span,
                       "the orders of the strong accesses take too long to try at this size");
        explorer->has_given_up = true;
    }
}

// Makes one run, and notes the choices that it calls for.
static RunOutcome try_order(Explorer *explorer, const SimRun *plain, uint64_t *spent) {
    Report report = {.arena = arena_new()};
    OrderRun order = {.explorer = explorer};
    SimOptions options = search_quiet_options(plain);
    options.step_limit = explorer->most_steps - *spent;
    RunMode mode = {.order = &order, .explores = explorer->explores};
    SimRun *run = run_once(plain->spec, plain->at, &options, &mode, &report);
    Engine *engine = run->engine;
    if (learn_buffers(explorer, engine))
        explorer->has_learnt = true;
    else
        note_doubts(explorer, engine, plain->engine->dependence.span);
    RunOutcome outcome = RUN_PASSES;
    if (!explorer->has_given_up)
        find_rivals(engine);
    if (has_news(plain->report, &report))
        outcome = !order_drops_release(&order) && order_respects_fences(engine) ? RUN_FAILS
                                                                                : RUN_MAY_FAIL;
    if (outcome == RUN_FAILS)
        adopt_findings(plain, run);
    array_each (key, &order.futile)
        if (!digest_map_get(&explorer->futile, *key)) {
            size_t *place = arena_make(explorer->arena, size_t);
            *place = explorer->futile_count++;
            digest_map_set(explorer->arena, &explorer->futile, *key, place);
        }
    *spent += engine->machine.steps + explorer->lookahead.steps + RUN_STEPS +
              STATEMENT_STEPS * plain->spec->statements.count +
              plain->shadow_bytes / BYTES_PER_STEP;
    explorer->lookahead.steps = 0;
    explorer->runs++;
    order_run_free(&order);
    sim_run_free(run);
    arena_free(report.arena);
    return outcome;
}

// Moves on to the deepest choice with an option left. False if there is none.
static bool backtrack(Explorer *explorer) {
    for (; explorer->choices.count; explorer->choices.count--) {
        Choice *choice = &explorer->choices.items[explorer->choices.count - 1];
        if (++choice->taken < choice->options.count)
            return true;
    }
    return false;
}

static void start_over(Explorer *explorer) {
    explorer->choices.count = 0;
    explorer->states = (DigestMap){0};
    explorer->has_learnt = false;
}

// A digest covers what lies in blocks and buffers, and nothing that blocks share beside those.
static bool states_have_digests(const Engine *engine) {
    const SimRun *run = engine->run;
    return run->ranks == 1 && run->spec->launch_count == 1 && engine->grid.cluster_blocks == 1 &&
           !engine->kernel.has_grid_objects && !run->is_ranged;
}

static Explorer explorer_open(Arena *arena, const SimRun *plain) {
    const Spec *spec = plain->spec;
    return (Explorer){arena,
                      {plain->point, .variables = arena_copy(arena, plain->point->variables,
                                                             spec->variables.count, sizeof(Value))},
                      NULL,
                      arena_array(arena, bool, spec->buffers.count),
                      arena_array(arena, bool, spec->buffers.count),
                      MOST_STEPS,
                      arena_array(arena, Mask, spec->buffers.count),
                      .merges_states = states_have_digests(plain->engine)};
}

// Returns whether an order fails.
static bool search(Explorer *explorer, const SimRun *plain) {
    explorer->liveness = arena_array(explorer->arena, Liveness, plain->spec->roles.count);
    for (size_t role = 0; role < plain->spec->roles.count; role++)
        explorer->liveness[role] =
            liveness_of(explorer->arena, plain->engine->kernel.programs[role]);
    for (uint64_t spent = 0; !explorer->has_given_up;) {
        RunOutcome outcome = try_order(explorer, plain, &spent);
        if (outcome == RUN_FAILS)
            return true;
        if (outcome == RUN_MAY_FAIL && !explorer->is_exact) {
            explorer->is_exact = explorer->has_learnt = true;
            explorer->merges_states = false;
            explorer->futile = (DigestMap){0};
        }
        if (explorer->has_learnt)
            start_over(explorer);
        else if (!backtrack(explorer))
            break;
        explorer->has_given_up |= spent >= explorer->most_steps;
    }
    if (explorer->has_given_up)
        explorer_doubt(explorer, plain->engine->dependence.span, TOO_MANY_ORDERS);
    return false;
}

// Atomics that steer nothing can still put a wrong value in an output or an address. Most kernels
// have far too many of them, so a search that gives up leaves the verdict as it was. Returns
// whether it has covered all that it set out to, and found no failure.
static bool search_data_orders(Explorer *explorer, const SimRun *plain) {
    bool has_more = false;
    for (BufferId id = 0; id < plain->spec->buffers.count; id++) {
        has_more |= explorer->shows_order[id] && !explorer->explores[id];
        explorer->explores[id] |= explorer->shows_order[id];
    }
    if (!has_more || plain->engine->machine.steps > MOST_DATA_STEPS / 2)
        return false;
    start_over(explorer);
    explorer->most_steps = MOST_DATA_STEPS;
    return !search(explorer, plain) && !explorer->has_given_up;
}

void explore_orders(const SimRun *run) {
    ScheduleDependence *dependence = &run->engine->dependence;
    Arena *arena = arena_new();
    Explorer explorer = explorer_open(arena, run);
    bool is_steered = learn_buffers(&explorer, run->engine);
    if (is_steered ? !search(&explorer, run) : !dependence->reason) {
        // Only where threads signal each other can a write that overtakes another mislead one.
        if (!explorer.doubt && !(search_data_orders(&explorer, run) && is_steered))
            explorer.doubt = NULL;
        dependence->reason = explorer.doubt ? arena_format(run->arena, "%s", explorer.doubt) : NULL;
        dependence->span = explorer.doubt_span;
    }
    arena_free(arena);
}
