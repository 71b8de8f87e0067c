#include "verify/checks/attempt.h"

#include <string.h>

Prover prover_new(const Spec *spec, const Control *control, bool keeps_branches) {
    Arena *arena = arena_new();
    Analysis *analysis = analysis_new(arena, spec, keeps_branches);
    Runner *runner = arena_make(arena, Runner);
    *runner = (Runner){arena, spec, analysis, .control = control};
    return (Prover){arena, spec, control, NULL, analysis, runner, .distrusted.arena = arena};
}

void prover_finish(Prover *prover, Report *report) {
    if (prover->failure)
        error_set(&report->error, report->arena, (Span){0}, "%s", prover->failure);
    resident_stop(&prover->resident);
    arena_free(prover->arena);
}

Attempt attempt_open(Prover *prover, const Box *box, Results *results) {
    Logic *logic = logic_new();
    Solver *solver = solver_new(logic, prover->control, prover->dump_folder);
    solver_share_resident(solver, &prover->resident);
    prover->attempts++;
    Execution *execution = execution_start(prover->analysis, box, &prover->distrusted, solver);
    return (Attempt){prover,
                     prover->spec,
                     box,
                     results,
                     .logic = logic,
                     .arena = logic_arena(logic),
                     .solver = solver,
                     .execution = execution,
                     .confirmer = {execution, box, prover->runner, .results = results}};
}

void attempt_close(Attempt *attempt) {
    Prover *prover = attempt->prover;
    const char *failure = solver_failure(attempt->solver);
    if (failure && !prover->failure)
        prover->failure = arena_string(prover->arena, failure, strlen(failure));
    prover->runner->forwarding = (Forwarding){0};
    solver_free(attempt->solver);
    logic_free(attempt->logic);
}

// The havoc value to blame. One that comes from data goes first, since no narrower box would help.
static const Havoc *find_cause(const Attempt *attempt, const Formula *about) {
    const Havoc *cause = NULL;
    for (uint32_t i = 0; about && i < about->variables.count; i++) {
        const Havoc *havoc = execution_havoc(attempt->execution, about->variables.items[i]);
        if (havoc && !havoc->definition && (!cause || havoc->is_data > cause->is_data))
            cause = havoc;
    }
    return cause;
}

static const char *help_for(const Attempt *attempt, const Havoc *cause) {
    const Buffer *buffer = cause ? cause->loaded_from : NULL;
    if (!cause || !cause->is_data)
        return "narrow a param's range, or pin it with --set";
    if (buffer && buffer->space == SPACE_GLOBAL && !buffer->is_internal &&
        type_is_integer(buffer->type) && !buffer->values.are_known &&
        !attempt->prover->analysis->is_written[buffer - attempt->spec->buffers.items])
        return arena_format(attempt->results->arena, "say what %s holds, with `values`",
                            buffer->name);
    return "clamp or test the value before it is used, or accept this with `allow` once runs have "
           "passed";
}

void attempt_leave_open(Attempt *attempt, size_t claim, Span span, const Formula *about,
                        const char *format, ...) {
    OpenObligation *open = &attempt->open[claim];
    if (open_affects_others(open) || !attempt->wanted[claim])
        return;
    Arena *arena = attempt->results->arena;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(arena, format, arguments);
    va_end(arguments);
    const Havoc *cause = find_cause(attempt, about);
    if (solver_should_stop(attempt->solver))
        message = arena_format(arena, "%s before the time ran out", message);
    else if (solver_is_exhausted(attempt->solver) && !(cause && cause->is_data))
        message = arena_format(arena, "%s before the solver ran out of memory or processor time",
                               message);
    else if (cause)
        message = arena_format(arena, "%s: it depends on %s, from line %u", message, cause->what,
                               span_locate(cause->span).line);
    *open = (OpenObligation){message,
                             span,
                             cause && cause->is_data,
                             false,
                             box_text(arena, attempt->spec, attempt->box),
                             help_for(attempt, cause)};
}

// An execution that stopped early has not listed all obligations, so it proves nothing.
static bool has_given_up(Attempt *attempt, bool in_host) {
    const char *reason = attempt->execution->given_up;
    const Spec *spec = attempt->spec;
    for (size_t claim = 0; reason && claim < spec->claims.count; claim++) {
        Check check = spec->claims.items[claim].check;
        if (check_is_provable(check) && (in_host || !check_guards_launch(check)))
            attempt_leave_open(attempt, claim, (Span){0}, NULL, "could not follow %s", reason);
    }
    return reason != NULL;
}

bool attempt_prove(Attempt *attempt, bool is_host_only) {
    Execution *execution = attempt->execution;
    size_t overflow = claim_find(attempt->spec, CHECK_OVERFLOW, NULL);
    execute_host(execution);
    if (has_given_up(attempt, true))
        return false;
    const Formula *starts = safety_decide(attempt, 0);
    attempt->results->host_may_overflow |= open_affects_others(&attempt->open[overflow]);
    if (!attempt->spec->roles.count || formula_is_false(starts) || is_host_only)
        return !is_host_only;

    size_t first = execution->obligations.count;
    solver_assume(attempt->solver, starts);
    execute_kernel(execution);
    if (has_given_up(attempt, false))
        return false;
    attempt->prover->runner->forwarding = execution->forwarding;
    safety_decide(attempt, first);
    usage_decide(attempt);
    for (BufferId id = 0; id < attempt->spec->buffers.count; id++)
        attempt->results->is_followed[id] |= execution->is_followed[id];
    return !execution->has_free_inputs;
}
