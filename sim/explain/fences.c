// Says which fence a race lacks, where the code passes a flag or a ticket between its two sides.
#include "sim/explain/explain.h"

static bool scope_covers(ThreadScope scope, ThreadScope needed) {
    return scope == needed || scope == SCOPE_SYSTEM ||
           (scope == SCOPE_DEVICE && needed != SCOPE_SYSTEM) ||
           (scope == SCOPE_CLUSTER && needed == SCOPE_BLOCK);
}

static bool share_a_buffer(const MemoryAccess *a, const MemoryAccess *b) {
    array_each (mine, &a->address->targets)
        array_each (theirs, &b->address->targets)
            if (*mine == *theirs)
                return true;
    return false;
}

// Whether the access has the semantics itself, or a fence between the two statements has them.
static bool is_fenced(const Spec *spec, const MemoryAccess *access, const Stmt *first,
                      const Stmt *last, MemoryOrder order, ThreadScope needed) {
    bool has = access->order == order || access->order == MEMORY_ACQUIRE_RELEASE;
    for (uint32_t id = first->id; id < last->id; id++) {
        const Stmt *stmt = spec->statements.items[id];
        has |= stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_FENCE &&
               scope_covers(stmt->sync.scope, needed) &&
               (stmt->sync.order == order || stmt->sync.order == MEMORY_ACQUIRE_RELEASE);
    }
    return has;
}

static uint32_t line_of(const Stmt *stmt) {
    return span_locate(stmt->span).line;
}

// The first strong write after one statement, and the last strong read of its buffer before the
// other.
static bool find_signal(const Spec *spec, const Stmt *earlier, const Stmt *later,
                        const Stmt **write, const Stmt **read) {
    for (size_t id = earlier->id + 1; id < spec->statements.count; id++) {
        const MemoryAccess *sent = stmt_strong_access(*write = spec->statements.items[id]);
        for (size_t other = later->id; sent && access_writes(sent) && other-- > 0;) {
            const MemoryAccess *seen = stmt_strong_access(*read = spec->statements.items[other]);
            if (seen && (*read)->effects->outputs.count && share_a_buffer(sent, seen))
                return true;
        }
    }
    return false;
}

// The narrowest scope that holds two threads.
typedef struct Reach {
    ThreadScope scope;
    const char *name, *fence;
} Reach;

static Reach reach_between(const SimRun *run, Agent first, Agent second) {
    ThreadPlace a = agent_place(run, first), b = agent_place(run, second);
    if (a.rank != b.rank)
        return (Reach){SCOPE_SYSTEM, "system", "__threadfence_system()"};
    if (memcmp(a.block, b.block, sizeof a.block) != 0)
        return (Reach){SCOPE_DEVICE, "device", "__threadfence()"};
    return (Reach){SCOPE_BLOCK, "block", "__threadfence_block()"};
}

// What keeps a signal from ordering two statements, or NULL if the text shows nothing.
static const char *signal_help(const SimRun *run, Reach reach, const Stmt *earlier,
                               const Stmt *write, const Stmt *read, const Stmt *later) {
    Arena *arena = run->report->arena;
    const MemoryAccess *sent = stmt_strong_access(write), *seen = stmt_strong_access(read);
    if (!scope_covers(sent->scope, reach.scope) || !scope_covers(seen->scope, reach.scope))
        return arena_format(
            arena, "the access on line %u needs %s scope, to reach the other thread",
            line_of(scope_covers(sent->scope, reach.scope) ? read : write), reach.name);
    bool releases = is_fenced(run->spec, sent, earlier, write, MEMORY_RELEASE, reach.scope);
    bool acquires = is_fenced(run->spec, seen, read, later, MEMORY_ACQUIRE, reach.scope);
    if (releases && acquires)
        return NULL;
    Text text = {.arena = arena};
    text_add(&text, "a fence of %s scope is missing: put %s", reach.name, reach.fence);
    if (!releases)
        text_add(&text, " after line %u and before the signal on line %u%s", line_of(earlier),
                 line_of(write), acquires ? "" : ", and");
    if (!acquires)
        text_add(&text, " after the signal is read on line %u and before line %u", line_of(read),
                 line_of(later));
    return text_string(&text);
}

const char *fence_help(const SimRun *run, const RacingAccess *earlier, const RacingAccess *later) {
    const Stmt *write = earlier->stmt, *read = later->stmt;
    bool are_strong = stmt_strong_access(write) && stmt_strong_access(read);
    if (!are_strong && !find_signal(run->spec, earlier->stmt, later->stmt, &write, &read))
        return NULL;
    const char *help = signal_help(run, reach_between(run, earlier->agent, later->agent),
                                   earlier->stmt, write, read, later->stmt);
    return help ? help
                : arena_format(run->report->arena,
                               "if lines %u and %u are meant to order them, a barrier must lie "
                               "between each of those and any other thread that it speaks for",
                               line_of(write), line_of(read));
}

void report_stale_read(Engine *engine, const Memory *memory, int64_t byte, RacingAccess missed,
                       RacingAccess read) {
    const SimRun *run = engine->run;
    Arena *arena = run->report->arena;
    Finding *finding =
        agent_violation(engine, read.agent, CHECK_RACE, memory->buffer->name, read.stmt->span);
    if (!finding)
        return;
    const char *writer = agent_name(run, arena, missed.agent);
    finding->message = arena_format(
        arena, "%s may miss the write to %s by %s, though no interleaving of the threads would",
        agent_name(run, arena, read.agent), byte_name(run, memory, byte), writer);
    array_push(arena, &finding->remarks,
               {missed.stmt->span, arena_format(arena, "%s writes it here", writer)});
    Reach reach = reach_between(run, missed.agent, read.agent);
    const Stmt *sent, *seen;
    if (find_signal(run->spec, missed.stmt, read.stmt, &sent, &seen))
        finding->help = signal_help(run, reach, missed.stmt, sent, seen, read.stmt);
    if (!finding->help)
        finding->help = arena_format(
            arena,
            "a fence.sc of %s scope is missing: put %s after line %u in one thread and before line "
            "%u in the other; releases and acquires do not keep a read after a write",
            reach.name, reach.fence, line_of(missed.stmt), line_of(read.stmt));
}
