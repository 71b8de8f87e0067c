// Holds each access to the space and the type of the buffers that it may reach.
#include "model/ir/effects.h"
#include "model/passes/passes.h"

// Why this access cannot be made to this buffer, or NULL.
static const char *misuse(const Stmt *stmt, const MemoryAccess *access, const Buffer *buffer) {
    bool holds_data = type_is_number(buffer->type);
    if (buffer->is_null)
        return NULL;
    if (access->kind == ACCESS_OBJECT) {
        if (!holds_data)
            return buffer->type == access->type ? NULL : "holds another kind of sync object";
        if (access->type == TYPE_MBARRIER)
            return buffer->space == SPACE_SHARED
                       ? NULL
                       : "is not in shared memory, where an mbarrier lies";
        return "holds data, and cannot synchronize";
    }
    if (!holds_data)
        return "holds no data to read or write";
    if (access->agent == AGENT_TEAM && buffer->space == SPACE_LOCAL)
        return "belongs to one thread, so a team cannot share it";
    if (access->kind == ACCESS_UPDATE && buffer->space == SPACE_LOCAL)
        return "belongs to one thread, and has no atomics";
    if (stmt->kind == STMT_COPY && access->kind == ACCESS_READ && stmt->copy.unit == UNIT_COPY &&
        stmt->copy.through.pointer)
        return NULL; // st.async
    if (access->agent == AGENT_ASYNC && (stmt->kind != STMT_COPY || stmt->copy.is_raw))
        return buffer->space == SPACE_LOCAL ? "belongs to one thread, so no other unit can reach it"
                                            : NULL;
    if (access->agent == AGENT_ASYNC && access->kind == ACCESS_WRITE)
        return buffer->space == SPACE_SHARED ? NULL
                                             : "is not in shared memory, where a bulk copy lands";
    if ((access->agent == AGENT_ASYNC || access->agent == AGENT_QUEUE) &&
        buffer->space != SPACE_GLOBAL)
        return "is not in global memory, as this copy needs";
    return NULL;
}

static bool has_collective(const Spec *spec) {
    array_each (buffer, &spec->buffers)
        if (buffer->collective.kind != COLLECTIVE_NONE)
            return true;
    return false;
}

typedef struct SpaceChecker {
    Arena *arena;
    const Spec *spec;
    Error *error;
    const Buffer *initialized; // whose `init` is being checked, or NULL
} SpaceChecker;

// A collective is judged by where whole ranges came from, which a single thread's access would
// hide.
static void refuse_thread_access(Stmt *stmt, void *context) {
    SpaceChecker *checker = context;
    array_each (access, &stmt->effects->accesses)
        array_each (id, &access->address->targets)
            if (access->agent == AGENT_THREAD && access->kind != ACCESS_OBJECT &&
                checker->spec->buffers.items[*id].space == SPACE_GLOBAL)
                error_set(
                    checker->error, checker->arena, stmt->span,
                    "a spec that expects a collective moves global data only with team "
                    "operations and queues; for this access, write `expect` as an expression");
}

static void check_key_load(Stmt *stmt, void *context) {
    SpaceChecker *checker = context;
    array_each (access, &stmt->effects->accesses)
        array_each (id, &access->address->targets) {
            const Buffer *read = &checker->spec->buffers.items[*id];
            if (read->space != SPACE_GLOBAL)
                error_set(checker->error, checker->arena, stmt->span,
                          "'%s' is in shared memory, which only the kernel sees", read->name);
            else if (checker->initialized && read >= checker->initialized && !read->is_null)
                error_set(checker->error, checker->arena, stmt->span,
                          "`init` can read only the buffers listed before its own");
        }
}

static void check_key(Block *setup, const Expr **value, void *checker) {
    if (value)
        block_walk(setup, check_key_load, checker);
}

bool pass_check_spaces(Arena *arena, Spec *spec, Error *error) {
    array_each (stmt, &spec->statements)
        array_each (access, &(*stmt)->effects->accesses) {
            Span span = access->address->pointer->span;
            if (!access->address->targets.count)
                error_set(error, arena, span, "this never points into a buffer");
            array_each (id, &access->address->targets) {
                const Buffer *buffer = &spec->buffers.items[*id];
                const char *reason = misuse(*stmt, access, buffer);
                if (reason)
                    error_set(error, arena, span, "'%s' %s", buffer->name, reason);
            }
        }
    SpaceChecker checker = {arena, spec, .error = error};
    spec_each_code(spec, check_key, &checker);
    array_each (buffer, &spec->buffers)
        block_walk(&buffer->init_code.setup, check_key_load,
                   &(SpaceChecker){arena, spec, error, buffer});
    if (has_collective(spec))
        array_each (role, &spec->roles)
            block_walk(&role->code, refuse_thread_access, &checker);
    return false;
}
