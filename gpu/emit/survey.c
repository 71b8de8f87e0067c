#include "gpu/emit/survey.h"

enum { WARP_LANES = 32, BULK_UNIT = 16 };

typedef struct Surveyor {
    const Spec *spec;
    Survey *survey;
    RoleSurvey *role;
} Surveyor;

static bool is_inexact(const Expr *expr) {
    return expr->op == OP_EXP || expr->op == OP_LOG || expr->op == OP_RSQRT;
}

static bool tells_threads_apart(const Expr *expr) {
    return expr->op == OP_INDEX && (expr->index <= INDEX_THREAD_Z || expr->index == INDEX_TEAM);
}

static bool expr_has(const Expr *expr, bool (*is_wanted)(const Expr *)) {
    if (!expr)
        return false;
    for (unsigned at = 0; at < op_operand_count(expr->op); at++)
        if (expr_has(expr->operands[at], is_wanted))
            return true;
    return is_wanted(expr);
}

static bool team_has(const Team *team, bool (*is_wanted)(const Expr *)) {
    bool has = expr_has(team->count, is_wanted);
    array_each (source, &team->sources)
        has |= expr_has(source->address.pointer, is_wanted);
    array_each (destination, &team->destinations)
        has |= expr_has(destination->address.pointer, is_wanted);
    return has;
}

// Looks at the expressions that decide what a statement computes or where it goes.
static bool stmt_has(const Stmt *stmt, bool (*is_wanted)(const Expr *)) {
    bool has = false;
    switch (stmt->kind) {
    case STMT_ASSIGN: return expr_has(stmt->assign.value, is_wanted);
    case STMT_IF: return expr_has(stmt->branch.condition, is_wanted);
    case STMT_LOOP: return expr_has(stmt->loop.condition, is_wanted);
    case STMT_REQUIRE: return expr_has(stmt->require.condition, is_wanted);
    case STMT_ATOMIC: return expr_has(stmt->atomic.value, is_wanted);
    case STMT_SHUFFLE: return expr_has(stmt->shuffle.value, is_wanted);
    case STMT_TEAM: return team_has(&stmt->team, is_wanted);
    case STMT_STORE:
        for (unsigned lane = 0; lane < stmt->access.width; lane++)
            has |= expr_has(stmt->access.values[lane], is_wanted);
        return has;
    default: return false;
    }
}

static void add_access(Surveyor *surveyor, const Address *address, unsigned size, bool writes) {
    Survey *survey = surveyor->survey;
    *(writes ? &survey->written : &survey->read) |= address->buffers;
    for (BufferSet rest = address->buffers; rest; rest &= rest - 1)
        (writes ? survey->write_sizes : survey->read_sizes)[__builtin_ctzll(rest)] |= size;
}

static bool is_global(const Spec *spec, const Address *address) {
    for (BufferSet rest = address->buffers; rest; rest &= rest - 1)
        if (spec->buffers.items[__builtin_ctzll(rest)].space == SPACE_GLOBAL)
            return true;
    return false;
}

static void survey_sum(Survey *survey, const Team *team) {
    const Team *other = survey->sum;
    survey->has_unlike_sums |=
        other && (other->type != team->type || other->saturates != team->saturates);
    survey->sum = team;
}

static void survey_team(Surveyor *surveyor, const Team *team) {
    size_t operands = team->sources.count + team->destinations.count;
    if (operands > surveyor->survey->team_operands)
        surveyor->survey->team_operands = operands;
    if (team->sources.count > 1 && team->destinations.count)
        survey_sum(surveyor->survey, team);
    array_each (source, &team->sources) {
        add_access(surveyor, &source->address, type_size(team->type) | source->packet_bytes, false);
        surveyor->role->waits_for_blocks |= source->packet_bytes != 0;
    }
    array_each (to, &team->destinations)
        add_access(surveyor, &to->address, type_size(team->type) | to->packet_bytes, true);
}

static void survey_sync(Surveyor *surveyor, const Sync *sync) {
    RoleSurvey *role = surveyor->role;
    switch (sync->kind) {
    case SYNC_TEAM: role->syncs_team = true; break;
    case SYNC_GROUP: role->syncs_group = role->waits_for_blocks = true; break;
    case SYNC_BLOCKS: role->syncs_team = role->waits_for_blocks = true; break;
    case SYNC_BAR_SYNC:
    case SYNC_BAR_ARRIVE: surveyor->survey->must_not_leave = true; break;
    case SYNC_WAIT:
    case SYNC_WAIT_RELAXED:
        role->waits_for_blocks |= is_global(surveyor->spec, &sync->objects[0]);
        break;
    default: break;
    }
}

static void survey_statement(Stmt *stmt, void *context) {
    Surveyor *surveyor = context;
    Survey *survey = surveyor->survey;
    survey->is_inexact |= stmt_has(stmt, is_inexact);
    if (stmt->kind == STMT_LOAD || stmt->kind == STMT_STORE) {
        add_access(surveyor, &stmt->access.address,
                   stmt->access.width * type_size(stmt->access.type), stmt->kind == STMT_STORE);
    } else if (stmt->kind == STMT_ATOMIC) {
        const Atomic *atomic = &stmt->atomic;
        add_access(surveyor, &atomic->address, type_size(atomic->value->type), true);
        survey->depends_on_order |= atomic->result != NO_VARIABLE ||
                                    (atomic->op == OP_ADD && type_is_float(atomic->value->type));
    } else if (stmt->kind == STMT_COPY) {
        unsigned unit = stmt->copy.is_queued ? 1 : BULK_UNIT;
        add_access(surveyor, &stmt->copy.source, unit, false);
        add_access(surveyor, &stmt->copy.destination, unit, true);
        survey->must_not_leave |= !stmt->copy.is_queued;
    } else if (stmt->kind == STMT_TEAM) {
        survey_team(surveyor, &stmt->team);
    } else if (stmt->kind == STMT_SYNC) {
        survey_sync(surveyor, &stmt->sync);
    }
}

// `teamIdx == 3`, `teamIdx < 8`, or a conjunction that starts with one.
static bool picks_from_first_warp(const Expr *condition) {
    if (condition->op == OP_BOTH)
        return picks_from_first_warp(condition->operands[0]) ||
               picks_from_first_warp(condition->operands[1]);
    Value bound;
    return (condition->op == OP_EQUAL || condition->op == OP_LESS) &&
           tells_threads_apart(condition->operands[0]) &&
           expr_constant(condition->operands[1], &bound) && bound.bits < WARP_LANES;
}

static bool only_helps(const Block *block);

static bool stmt_only_helps(const Stmt *stmt) {
    if (stmt->kind == STMT_IF && picks_from_first_warp(stmt->branch.condition))
        return only_helps(&stmt->branch.otherwise);
    if (stmt_has(stmt, tells_threads_apart))
        return false;
    switch (stmt->kind) {
    case STMT_IF: return only_helps(&stmt->branch.then) && only_helps(&stmt->branch.otherwise);
    case STMT_LOOP:
        return only_helps(&stmt->loop.head) && only_helps(&stmt->loop.body) &&
               only_helps(&stmt->loop.step);
    case STMT_SCOPE: return only_helps(&stmt->scope.body);
    case STMT_SYNC: return stmt->sync.kind <= SYNC_BLOCKS;
    default: return stmt->kind <= STMT_REQUIRE || stmt->kind == STMT_TEAM;
    }
}

static bool only_helps(const Block *block) {
    array_each (stmt, block)
        if (!stmt_only_helps(*stmt))
            return false;
    return true;
}

static void add_loaded(Stmt *stmt, void *buffers) {
    if (stmt->kind == STMT_LOAD)
        *(BufferSet *)buffers |= stmt->access.address.buffers;
}

static BufferSet code_buffers(const Code *code) {
    BufferSet buffers = 0;
    block_walk(&code->setup, add_loaded, &buffers);
    return buffers;
}

Survey survey_for_device(Arena *arena, const Point *point) {
    const Spec *spec = point->spec;
    Survey survey = {.roles = arena_array(arena, RoleSurvey, spec->roles.count),
                     .team_operands = 2,
                     .can_narrow = point->launch[LAUNCH_BLOCK + 1] == 1 &&
                                   point->launch[LAUNCH_BLOCK + 2] == 1};
    Surveyor surveyor = {spec, &survey, survey.roles};
    array_each (role, &spec->roles) {
        block_walk(&role->code, survey_statement, &surveyor);
        survey.can_narrow &= role->threads == THREADS_ALL && role->registers == NO_VARIABLE &&
                             only_helps(&role->code);
        surveyor.role++;
    }
    array_each (buffer, &spec->buffers) {
        survey.consulted |= code_buffers(&buffer->init_code) | code_buffers(&buffer->region) |
                            code_buffers(&buffer->window) | code_buffers(&buffer->exempt) |
                            code_buffers(&buffer->expect);
        if (buffer->collective.kind != COLLECTIVE_NONE)
            survey.consulted |= (BufferSet)1 << buffer->collective.input;
    }
    return survey;
}
