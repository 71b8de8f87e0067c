#include "verify/plan/program.h"

enum { MOST_RANKS = 1024, MOST_THREADS = 1024 };

typedef struct Reader {
    Programs *programs;
    Execution *execution;
    Logic *logic;
    Arena *arena;
    Map points;
    Map flags;        // by launch
    const Step *step; // that is being read
} Reader;

const char *step_title(Arena *arena, const Step *step) {
    Location place = span_locate(step->stmt->span);
    return place.label
               ? place.label
               : arena_format(arena, "the `%s` at line %u", step->stmt->effects->name, place.line);
}

static void refuse(Reader *reader, const char *text) {
    if (!reader->programs->refusal)
        reader->programs->refusal =
            reader->step ? arena_format(reader->arena, "%s %s",
                                        step_title(reader->arena, reader->step), text)
                         : text;
}

static Wide fixed(Reader *reader, const Term *term, Wide least, Wide most, const char *otherwise) {
    Wide value;
    if (term && term_is_constant(term, &value) && value >= least && value <= most)
        return value;
    refuse(reader, otherwise);
    return least;
}

// Any other variable, such as a thread's index or a value that was not followed, could differ
// between the threads or the instances that one action stands for.
static void require_uniform(Reader *reader, VariableSet variables, const Term *iteration) {
    const Execution *execution = reader->execution;
    for (uint32_t i = 0; i < variables.count; i++) {
        const Term *variable = variables.items[i]->term;
        bool is_known = iteration && variable == iteration;
        for (size_t k = 0; k < execution->spec->params.count; k++)
            is_known |= term_mentions(execution->params[k], variable);
        if (!is_known)
            refuse(reader, "depends on more than the params");
    }
}

// ---- Operands

static uint32_t memory_of(Reader *reader, const Operand *operand) {
    const Spec *spec = reader->execution->spec;
    if (!formula_is_true(operand->condition) ||
        spec->buffers.items[operand->buffer].space != SPACE_GLOBAL)
        refuse(reader, "does not name one global buffer");
    Wide rank = fixed(reader, operand->rank, 0, reader->programs->ranks - 1, "names no fixed rank");
    return program_memory(spec, (uint32_t)rank, operand->buffer);
}

static SyncPoint *point_at(Reader *reader, uint64_t key) {
    Programs *programs = reader->programs;
    SyncPoint *point = (SyncPoint *)map_get(&reader->points, key);
    if (point)
        return point;
    point = arena_make(reader->arena, SyncPoint);
    point->id = (uint32_t)programs->points.count;
    array_push(reader->arena, &programs->points, point);
    map_put(&reader->points, key, point);
    return point;
}

static void read_object(Reader *reader, Action *action, const Operand *operand) {
    const Spec *spec = reader->execution->spec;
    const Buffer *buffer = &spec->buffers.items[operand->buffer];
    Wide offset = fixed(reader, operand->offset, 0, UINT32_MAX, "names no fixed object");
    size_t known = reader->programs->points.count;
    SyncPoint *point = point_at(reader, key_of_pair(memory_of(reader, operand), (uint32_t)offset));
    if (buffer->type != operand->shape->type)
        refuse(reader, "takes other bytes for an object");
    if (buffer->type == TYPE_QUEUE) {
        action->queue = point;
        return;
    }
    action->point = point;
    if (!buffer->is_persistent && spec->launch_count > 1)
        refuse(reader, "uses a semaphore that is reset between launches");
    if (point->id == known)
        point->initial =
            fixed(reader,
                  execution_init(reader->execution, buffer, operand->rank,
                                 term_constant(reader->logic, offset / type_size(buffer->type))),
                  INT32_MIN, INT32_MAX, "uses a semaphore whose first value is not fixed");
}

// From here on a flag is known by its launch. Zeroed memory must not pass for packets.
static void read_flag(Reader *reader, const Program *program, size_t at) {
    const Team *team = &reader->step->stmt->team;
    size_t sources = team->sources.count;
    const TeamOperand *operand =
        at < sources ? &team->sources.items[at] : &team->destinations.items[at - sources];
    const Term *flag = step_input(reader->step, &operand->flag);
    fixed(reader, flag, 1, UINT32_MAX, "has no fixed flag above 0");
    if (flag && !map_get(&reader->flags, program->launch))
        map_put(&reader->flags, program->launch, flag);
    for (uint32_t launch = 0; launch < reader->execution->spec->launch_count; launch++)
        if ((map_get(&reader->flags, launch) == flag) != (launch == program->launch))
            refuse(reader, "has a flag that does not tell its launch");
}

static void read_operands(Reader *reader, const Program *program, Action *action) {
    const Step *step = action->step;
    if (step->operands.count != step->stmt->effects->accesses.count)
        refuse(reader, "does not name one global buffer");
    for (size_t at = 0; at < step->operands.count && !reader->programs->refusal; at++) {
        const Operand *operand = &step->operands.items[at];
        const MemoryAccess *shape = operand->shape;
        Type type = reader->execution->spec->buffers.items[operand->buffer].type;
        if (shape->kind == ACCESS_OBJECT) {
            read_object(reader, action, operand);
            continue;
        }
        if (type == TYPE_SEMAPHORE || type == TYPE_QUEUE)
            refuse(reader, "takes an object for data");
        if (shape->packet_bytes)
            read_flag(reader, program, at);
        unsigned piece = shape->agent == AGENT_TEAM ? step->stmt->team.piece_bytes : 0;
        uint32_t memory = memory_of(reader, operand);
        const Term *iteration = action->count ? step->nest->iteration : NULL;
        require_uniform(reader, operand->offset->variables, iteration);
        require_uniform(reader, operand->size->variables, iteration);
        const ByteRange *range = range_add(&reader->programs->ranges, memory, operand->offset,
                                           operand->size, iteration, action->count);
        array_push(reader->arena, &action->accesses,
                   {memory, range, access_writes(shape), shape->packet_bytes,
                    shape->packet_bytes ? 2 * piece : piece});
    }
}

// ---- Actions

// False if a plan has no such statement.
static bool find_kind(const Stmt *stmt, ActionKind *kind) {
    static const struct {
        SyncKind sync;
        ActionKind kind;
    } syncs[] = {{SYNC_BLOCK, ACTION_BLOCK_BARRIER},
                 {SYNC_BLOCKS, ACTION_GRID_BARRIER},
                 {SYNC_POST, ACTION_POST},
                 {SYNC_POST_RELAXED, ACTION_POST},
                 {SYNC_WAIT, ACTION_WAIT},
                 {SYNC_WAIT_RELAXED, ACTION_WAIT},
                 {SYNC_QUEUE_POST, ACTION_QUEUED_POST},
                 {SYNC_QUEUE_FLUSH, ACTION_FLUSH}};
    for (size_t at = 0; stmt->kind == STMT_SYNC && at < COUNT_OF(syncs); at++)
        if (syncs[at].sync == stmt->sync.kind) {
            *kind = syncs[at].kind;
            return true;
        }
    *kind = stmt->kind == STMT_TEAM ? ACTION_TRANSFER : ACTION_QUEUED_COPY;
    return stmt->kind == STMT_TEAM || (stmt->kind == STMT_COPY && stmt->copy.is_queued);
}

// The path to the step in its loop's first iteration. The rest of it is the same in the others.
static const Formula *read_loop(Reader *reader, Action *action) {
    Logic *logic = reader->logic;
    const Step *step = action->step;
    const Nest *nest = step->nest;
    bool is_counted = nest && !nest->outer && nest->is_exact && nest->count;
    if (nest && !is_counted)
        refuse(reader, "lies in a loop that is nested, or whose count is not known");
    if (!is_counted || reader->programs->refusal || !term_atom(nest->iteration))
        return path_since(logic, step->path, step->actor->start);
    action->count = nest->count;
    require_uniform(reader, nest->count->variables, NULL);
    const Formula *enters = formula_replace(logic, path_since(logic, nest->top, step->actor->start),
                                            nest->iteration, term_constant(logic, 0));
    return formula_and(logic, enters, path_since(logic, step->path, nest->top));
}

// Parts the guard into what picks a thread, and what the params decide.
static void read_guard(Reader *reader, const Program *program, Action *action) {
    Logic *logic = reader->logic;
    const Term *place = action->step->actor->indices[INDEX_TEAM];
    const Formula *picks = action->runs = formula_bool(logic, true);
    Formulas parts = formula_conjuncts(logic, read_loop(reader, action));
    array_each (part, &parts) {
        const Formula **side =
            term_atom(place) && formula_mentions(*part, place) ? &picks : &action->runs;
        *side = formula_and(logic, *side, *part);
    }
    require_uniform(reader, action->runs->variables, NULL);

    bool needs_all = action->kind == ACTION_TRANSFER || action_is_barrier(action);
    action->lane = needs_all ? ALL_LANES : 0;
    while (action->lane < program->threads &&
           picks != formula_eq(logic, place, term_constant(logic, action->lane)))
        action->lane++;
    if (needs_all ? !formula_is_true(picks) : action->lane == program->threads)
        refuse(reader,
               needs_all ? "is not run by a whole block" : "is not run by one fixed thread");
}

static void read_step(Reader *reader, Program *program, const Step *step) {
    Action action = {.step = reader->step = step};
    if (step->stmt->kind == STMT_LOOP) {
        read_loop(reader, &action);
        return;
    }
    if (!find_kind(step->stmt, &action.kind))
        refuse(reader, "is nothing that a plan does");
    read_guard(reader, program, &action);
    read_operands(reader, program, &action);
    if (action.kind == ACTION_GRID_BARRIER) {
        const Sync *sync = &step->stmt->sync;
        Wide id =
            fixed(reader, step_input(step, &sync->numbers[0]), 0, UINT32_MAX, "has no fixed id");
        action.point = point_at(reader, key_of_pair(UINT32_MAX - program->rank, (uint32_t)id));
        action.teams =
            fixed(reader, step_input(step, &sync->numbers[1]), 1, UINT32_MAX, "has no fixed count");
    }
    array_push(reader->arena, &program->actions, action);
}

static Program start_program(Reader *reader, const Actor *actor, uint32_t launch) {
    Execution *execution = reader->execution;
    const Role *role = actor->role;
    const char *otherwise = "is in a role that is not one whole block of a fixed size and rank";
    fixed(reader, execution_host_value(execution, role->block_count), 1, 1, otherwise);
    if (role->threads != THREADS_ALL)
        refuse(reader, otherwise);
    Wide rank =
        fixed(reader, actor->indices[INDEX_RANK], 0, reader->programs->ranks - 1, otherwise);
    Wide threads =
        fixed(reader, execution_host_value(execution, role->team_size), 1, MOST_THREADS, otherwise);
    return (Program){role, (uint32_t)rank, launch, .threads = (uint32_t)threads};
}

// Where no role reads its launch's number, the trace has one launch, which stands for each.
static void read_launch(Reader *reader, uint32_t launch, uint32_t traced) {
    Programs *programs = reader->programs;
    const Actor *actor = NULL;
    array_each (item, &reader->execution->trace) {
        const Step *step = reader->step = *item;
        if (programs->refusal || !step->actor ||
            step->actor->indices[INDEX_LAUNCH]->constant != traced)
            continue;
        if (step->actor != actor)
            array_push(reader->arena, &programs->items,
                       start_program(reader, actor = step->actor, launch));
        read_step(reader, &programs->items.items[programs->items.count - 1], step);
    }
}

Programs *programs_read(Execution *execution, unsigned traced_launches) {
    Logic *logic = execution->logic;
    Map empty = {.arena = execution->arena};
    Programs *programs = arena_make(execution->arena, Programs);
    *programs = (Programs){execution, logic, .ranges = range_set_new(execution)};
    Reader reader = {programs, execution, logic, execution->arena, empty, .flags = empty};
    programs->everything = range_add(&programs->ranges, 0, term_constant(logic, 0),
                                     term_constant(logic, INT64_MAX), NULL, NULL);
    programs->ranks =
        (uint32_t)fixed(&reader, execution_host_value(execution, execution->spec->ranks), 1,
                        MOST_RANKS, "the number of ranks is not fixed");
    for (uint32_t launch = 0; launch < execution->spec->launch_count; launch++)
        read_launch(&reader, launch, launch % traced_launches);
    return programs;
}
