// Control flow, apart from loops. Every other statement is executed by its effects alone.
#include "verify/symbolic/executor.h"

enum { MOST_STEPS = 1 << 22, STEPS_BETWEEN_CLOCK_READS = 256 };

static void execute_if(Executor *ex, const Stmt *stmt) {
    const If *branch = &stmt->branch;
    Span span = branch->condition->span.source ? branch->condition->span : stmt->span;
    const Formula *condition = execute_condition(ex, branch->condition);
    State before = ex->state;
    state_assume(ex, condition);
    edge_record(ex, stmt, EDGE_TRUE, span, NULL);
    execute_block(ex, &branch->then);
    State then = ex->state;
    ex->state = before;
    state_assume(ex, formula_not(ex->logic, condition));
    edge_record(ex, stmt, EDGE_FALSE, span, NULL);
    execute_block(ex, &branch->otherwise);
    ex->state = state_merge(ex, then, ex->state);
    upcoming_recognize_merged(ex);
}

// The latest jump is merged first, since the current path forked from its path last.
void execute_join_jumps(Executor *ex, size_t first, uint32_t label) {
    for (size_t i = ex->jumps.count; i-- > first;)
        if (ex->jumps.items[i].label == label)
            ex->state = state_merge(ex, ex->jumps.items[i].state, ex->state);
    size_t kept = first;
    for (size_t i = first; i < ex->jumps.count; i++)
        if (ex->jumps.items[i].label != label)
            ex->jumps.items[kept++] = ex->jumps.items[i];
    ex->jumps.count = kept;
}

static void execute_scope(Executor *ex, const Scope *scope) {
    size_t first = ex->jumps.count;
    execute_block(ex, &scope->body);
    execute_join_jumps(ex, first, scope->label);
}

static void leave(Executor *ex, uint32_t label) {
    array_push(ex->arena, &ex->jumps, {label, ex->state});
    ex->state.path = NULL;
}

static void execute_exit(Executor *ex, const Stmt *stmt) {
    if (ex->actor && ex->actor->role)
        shuffle_note_parting(ex, stmt);
    leave(ex, EXIT_LABEL);
}

static void execute_require(Executor *ex, const Stmt *stmt) {
    const Require *require = &stmt->require;
    obligation_add(
        ex, require->check, require->subject,
        (Obligation){.site.span = stmt->span,
                     .goal_text = require->check == CHECK_ASSERT ? "holds" : "is allowed",
                     .goal = execute_condition(ex, require->condition)});
}

static bool may_go_on(Executor *ex) {
    if (++ex->steps > MOST_STEPS)
        ex->out->given_up = "loops that nest so deeply";
    else if (ex->steps % STEPS_BETWEEN_CLOCK_READS == 0 && solver_should_stop(ex->out->solver))
        ex->out->given_up = "all of the code";
    if (ex->out->given_up)
        ex->state.path = NULL;
    return ex->state.path != NULL;
}

static bool can_skip(const Executor *ex, const Stmt *stmt) {
    const Relevance *relevance = &ex->analysis->relevance[stmt->id];
    return relevance->is_isolated && (relevance->is_unchecked || ex->is_muted);
}

void execute_stmt(Executor *ex, const Stmt *stmt) {
    ex->started[stmt->id] = ex->steps;
    if (!ex->state.path || can_skip(ex, stmt) || !may_go_on(ex))
        return;
    ex->span = stmt->span;
    if (stmt->kind == STMT_ASSIGN)
        state_bind(ex, stmt->assign.variable,
                   upcoming_recognize(ex, execute_expr(ex, stmt->assign.value)));
    else if (stmt->kind == STMT_IF)
        execute_if(ex, stmt);
    else if (stmt->kind == STMT_LOOP)
        execute_loop(ex, stmt);
    else if (stmt->kind == STMT_SCOPE)
        execute_scope(ex, &stmt->scope);
    else if (stmt->kind == STMT_REQUIRE)
        execute_require(ex, stmt);
    else if (stmt->kind == STMT_LEAVE)
        leave(ex, stmt->scope.label);
    else if (stmt->effects->is_jump)
        execute_exit(ex, stmt);
    else
        execute_effect(ex, stmt);
}

void execute_block(Executor *ex, const Block *block) {
    array_each (stmt, block)
        execute_stmt(ex, *stmt);
}

Symbolic execute_at_element(Executor *ex, const Code *code, const Term *rank, const Term *element) {
    Checkpoint checkpoint = checkpoint_take(ex);
    const Actor *actor = ex->actor;
    Span span = ex->span;
    Actor *reader = arena_make(ex->arena, Actor);
    for (Index index = 0; index < INDEX_COUNT; index++)
        reader->indices[index] = index == INDEX_RANK ? rank : term_constant(ex->logic, 0);
    ex->actor = reader;
    state_bind(ex, ex->spec->element, symbolic_exact(element));
    execute_block(ex, &code->setup);
    Symbolic result = execute_expr(ex, code->value);
    checkpoint.obligations = ex->out->obligations.count;
    checkpoint_restore(ex, &checkpoint);
    ex->actor = actor;
    ex->span = span;
    return result;
}

const Formula *execute_key(Executor *ex, const Code *code, const Term *rank, const Term *element,
                           bool otherwise) {
    return code->value ? symbolic_is_set(ex, execute_at_element(ex, code, rank, element))
                       : formula_bool(ex->logic, otherwise);
}
