// Finds the statements that matter to the checks, by a backward analysis of strong liveness: a
// variable is live if a check, or an assignment to a live variable, may read it.
//
// Each loop remembers what is live at its top, and the whole code is passed over until none of
// those sets grows. So nested loops cost no more than loops in a row.
#include <assert.h>
#include <string.h>

#include "verify/analysis/analysis.h"
#include "verify/solve/logic/map.h"

enum { WORD_BITS = 64 };

// A set of variables, as bits.
typedef uint64_t *LiveSet;

typedef struct Liveness {
    Analysis *analysis;
    Arena *arena;
    size_t words;         // in a set
    ARRAY(LiveSet) spare; // sets that are not in use
    Map at_label;         // a LiveSet: at the end of the scope with that label
    Map at_top;           // a LiveSet, by the id of a loop
    LiveSet at_exit;
    bool is_ptx, has_grown;
} Liveness;

static bool set_has(const uint64_t *set, VariableId variable) {
    return set[variable / WORD_BITS] >> variable % WORD_BITS & 1;
}

static void set_put(LiveSet set, VariableId variable, bool is_member) {
    uint64_t bit = UINT64_C(1) << variable % WORD_BITS, *word = &set[variable / WORD_BITS];
    *word = is_member ? *word | bit : *word & ~bit;
}

// Returns whether it grew.
static bool set_join(const Liveness *pass, LiveSet set, const uint64_t *more) {
    uint64_t added = 0;
    for (size_t i = 0; i < pass->words; i++) {
        added |= more[i] & ~set[i];
        set[i] |= more[i];
    }
    return added != 0;
}

static LiveSet set_assign(const Liveness *pass, LiveSet set, const uint64_t *other) {
    return memcpy(set, other, pass->words * sizeof *set);
}

static LiveSet set_new(const Liveness *pass) {
    return arena_array(pass->arena, uint64_t, pass->words);
}

static LiveSet set_copy(Liveness *pass, const uint64_t *other) {
    return set_assign(
        pass, pass->spare.count ? pass->spare.items[--pass->spare.count] : set_new(pass), other);
}

static void set_release(Liveness *pass, LiveSet set) {
    array_push(pass->arena, &pass->spare, set);
}

static void add_reads(LiveSet live, const Expr *expr) {
    if (expr->op == OP_VARIABLE)
        set_put(live, expr->variable, true);
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        add_reads(live, expr->operands[i]);
}

// Each function below turns what is live after its code into what is live before it.
static Relevance pass_block(Liveness *pass, const Block *block, LiveSet live);

static const Relevance IRRELEVANT = {true, true, true, .ignores_data = true};

static Relevance combined(Relevance a, Relevance b) {
    return (Relevance){a.is_dead && b.is_dead, a.is_unchecked && b.is_unchecked,
                       .is_isolated = a.is_isolated && b.is_isolated};
}

// A condition matters if it may fault, or if what it controls does.
static Relevance pass_condition(const Liveness *pass, const Expr *condition, Relevance controlled,
                                LiveSet live) {
    if (pass->analysis->keeps_branches || analysis_may_fault(condition, pass->is_ptx))
        controlled.is_dead = controlled.is_unchecked = false;
    if (!controlled.is_dead)
        add_reads(live, condition);
    return controlled;
}

static Relevance pass_if(Liveness *pass, const If *branch, LiveSet live) {
    LiveSet then = set_copy(pass, live);
    Relevance sides = pass_block(pass, &branch->then, then);
    sides = combined(sides, pass_block(pass, &branch->otherwise, live));
    set_join(pass, live, then);
    set_release(pass, then);
    return pass_condition(pass, branch->condition, sides, live);
}

static bool is_isolated(const Liveness *pass, const Stmt *stmt, const uint64_t *after) {
    const Scan *scan = analysis_scan(pass->analysis, stmt);
    array_each (variable, &scan->assigned)
        if (set_has(after, *variable))
            return false;
    return !scan->may_leave;
}

// A loop is never dead, since a concrete run has to see it end.
static Relevance pass_loop(Liveness *pass, const Stmt *stmt, LiveSet live) {
    const Loop *loop = &stmt->loop;
    LiveSet top = (LiveSet)map_get(&pass->at_top, stmt->id);
    if (!top)
        map_put(&pass->at_top, stmt->id, top = set_new(pass));
    bool isolated = is_isolated(pass, stmt, live);
    LiveSet inside = set_copy(pass, top), after = set_copy(pass, live);
    Relevance whole = pass_block(pass, &loop->step, inside);
    whole = combined(whole, pass_block(pass, &loop->body, inside));
    set_join(pass, live, inside);
    set_release(pass, inside);
    whole.is_dead = false;
    whole.is_unchecked &= !pass->analysis->keeps_order;
    whole = pass_condition(pass, loop->condition, whole, live);
    whole = combined(whole, pass_block(pass, &loop->head, live));
    pass->has_grown |= set_join(pass, top, live);
    whole.is_isolated = isolated;
    array_each (variable, &analysis_scan(pass->analysis, stmt)->assigned)
        whole.leaves_more |= set_has(after, *variable) && !set_has(top, *variable);
    set_release(pass, after);
    return whole;
}

static Relevance pass_scope(Liveness *pass, const Stmt *stmt, LiveSet live) {
    LiveSet after = set_copy(pass, live);
    map_put(&pass->at_label, stmt->scope.label, after);
    Relevance whole = pass_block(pass, &stmt->scope.body, live);
    whole.is_isolated = is_isolated(pass, stmt, after);
    set_release(pass, after);
    return whole;
}

static Relevance pass_jump(const Liveness *pass, const Stmt *stmt, LiveSet live) {
    const uint64_t *target =
        stmt->kind == STMT_LEAVE ? map_get(&pass->at_label, stmt->scope.label) : pass->at_exit;
    assert(target && "a jump lies inside its scope");
    set_assign(pass, live, target);
    return (Relevance){.is_unchecked = true};
}

static bool has_choice(const Expr *expr) {
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (has_choice(expr->operands[i]))
            return true;
    return expr->op == OP_SELECT;
}

// The stores that a live load may get its value from are live too.
static void mark_stores(Liveness *pass, const Handoff *handoff) {
    array_each (store, &handoff->stores) {
        pass->has_grown |= !pass->analysis->relevance[(*store)->id].is_handed_off;
        pass->analysis->relevance[(*store)->id].is_handed_off = true;
    }
}

static Relevance pass_simple(Liveness *pass, const Stmt *stmt, LiveSet live) {
    const Effects *effects = stmt->effects;
    Relevance result = IRRELEVANT;
    result.is_unchecked = !effects->accesses.count && stmt->kind != STMT_REQUIRE;
    result.is_unchecked &= !pass->analysis->keeps_order || stmt->kind == STMT_ASSIGN;
    result.ignores_data &= !pass->analysis->keeps_data || stmt->kind != STMT_STORE;
    array_each (output, &effects->outputs)
        result.is_isolated &= !set_has(live, **output);
    array_each (output, &effects->outputs)
        set_put(live, **output, false);
    array_each (input, &effects->inputs)
        if (analysis_may_fault(*input->value, pass->is_ptx) ||
            (pass->analysis->keeps_branches && has_choice(*input->value))) {
            result.is_unchecked = false;
            result.ignores_data &= input->use != USE_DATA;
        }
    if (pass->analysis->handoffs[stmt->id] && !result.is_isolated)
        mark_stores(pass, pass->analysis->handoffs[stmt->id]);
    if (pass->analysis->relevance[stmt->id].is_handed_off) {
        result.is_handed_off = true;
        result.is_isolated = result.ignores_data = false;
    }
    // Any other statement's outputs are havoc values, whatever its data.
    bool makes_mask =
        pass->analysis->keeps_order && stmt->kind == STMT_WARP && stmt->warp.kind == WARP_BALLOT;
    bool passes_integer = analysis_is_full_shuffle(stmt) && type_is_integer(stmt->warp.value->type);
    if (stmt->kind == STMT_ASSIGN || analysis_is_broadcast(stmt) || passes_integer || makes_mask)
        result.ignores_data &= result.is_isolated;
    if (passes_integer && !result.is_isolated && !pass->analysis->follows_shuffles)
        pass->analysis->follows_shuffles = pass->has_grown = true;
    result.is_unchecked &= !(pass->analysis->follows_shuffles && analysis_may_diverge(stmt));
    result.is_dead = result.is_unchecked && result.is_isolated;
    array_each (input, &effects->inputs)
        if (!result.is_dead && (input->use != USE_DATA || !result.ignores_data))
            add_reads(live, *input->value);
    return result;
}

static Relevance pass_stmt(Liveness *pass, const Stmt *stmt, LiveSet live) {
    if (stmt->kind == STMT_IF)
        return pass_if(pass, &stmt->branch, live);
    if (stmt->kind == STMT_LOOP)
        return pass_loop(pass, stmt, live);
    if (stmt->kind == STMT_SCOPE)
        return pass_scope(pass, stmt, live);
    return stmt->effects->is_jump ? pass_jump(pass, stmt, live) : pass_simple(pass, stmt, live);
}

static Relevance pass_block(Liveness *pass, const Block *block, LiveSet live) {
    Relevance whole = IRRELEVANT;
    for (size_t i = block->count; i-- > 0;) {
        const Stmt *stmt = block->items[i];
        pass->analysis->relevance[stmt->id] = pass_stmt(pass, stmt, live);
        whole = combined(whole, pass->analysis->relevance[stmt->id]);
    }
    return whole;
}

// Returns what is live at the start.
static LiveSet pass_code(Liveness *pass, const Block *code, LiveSet at_exit) {
    LiveSet live = set_new(pass);
    pass->at_exit = at_exit;
    do {
        pass->has_grown = false;
        pass_block(pass, code, set_assign(pass, live, at_exit));
    } while (pass->has_grown);
    return live;
}

// The host's results are declared outside its loops.
static void add_host_results(const Block *block, LiveSet results) {
    array_each (stmt, block) {
        Block *inner[MAX_INNER_BLOCKS];
        array_each (output, &(*stmt)->effects->outputs)
            set_put(results, **output, true);
        for (unsigned i = (*stmt)->kind == STMT_LOOP ? 0 : stmt_blocks(*stmt, inner); i-- > 0;)
            add_host_results(inner[i], results);
    }
}

static void list_carried(const Liveness *pass, const Stmt *loop, const uint64_t *top) {
    Analysis *analysis = pass->analysis;
    VariableList *carried = arena_make(analysis->arena, VariableList);
    array_each (variable, &analysis_scan(analysis, loop)->assigned)
        if (set_has(top, *variable))
            array_push(analysis->arena, carried, *variable);
    analysis->relevance[loop->id].carried = carried;
}

void analysis_find_relevance(Analysis *analysis) {
    const Spec *spec = analysis->spec;
    Map empty = {.arena = arena_new()};
    Liveness pass = {analysis,          empty.arena,     spec->variables.count / WORD_BITS + 1,
                     .at_label = empty, .at_top = empty, .is_ptx = spec->is_compiled};
    LiveSet none = set_new(&pass), after_host = set_new(&pass);
    array_each (role, &spec->roles)
        set_join(&pass, after_host, pass_code(&pass, &role->code, none));
    pass.is_ptx = false;
    add_host_results(&spec->host, after_host);
    pass_code(&pass, &spec->host, after_host);
    array_each (stmt, &spec->statements) {
        const uint64_t *top = map_get(&pass.at_top, (*stmt)->id);
        if (top)
            list_carried(&pass, *stmt, top);
    }
    arena_free(pass.arena);
}
