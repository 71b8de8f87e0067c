#include "model/ir/finish.h"

#include <string.h>

typedef struct Finisher {
    Arena *arena;
    Spec *spec;
    Error *error;
    BufferSet *targets; // by variable
    bool targets_grew;
    const Stmt *stmt;
} Finisher;

static void number(Stmt *stmt, void *context) {
    Finisher *finisher = context;
    stmt->id = (uint32_t)finisher->spec->statements.count;
    array_push(finisher->arena, &finisher->spec->statements, stmt);
}

static void number_statements(Finisher *finisher) {
    Spec *spec = finisher->spec;
    array_each (assumption, &spec->assumptions)
        block_walk(&assumption->setup, number, finisher);
    block_walk(&spec->host, number, finisher);
    array_each (buffer, &spec->buffers) {
        const Code *codes[] = {&buffer->init_code,
                               &buffer->region,
                               &buffer->window,
                               &buffer->exempt,
                               &buffer->expect,
                               &buffer->collective.input_first,
                               &buffer->collective.output_first};
        for (size_t at = 0; at < COUNT_OF(codes); at++)
            block_walk(&codes[at]->setup, number, finisher);
    }
    array_each (role, &spec->roles)
        block_walk(&role->code, number, finisher);
}

static BufferSet targets_of(const Finisher *finisher, const Expr *pointer) {
    switch (pointer->op) {
    case OP_BUFFER: return (BufferSet)1 << pointer->buffer;
    case OP_VARIABLE: return finisher->targets[pointer->variable];
    case OP_OFFSET:
    case OP_PEER: return targets_of(finisher, pointer->operands[0]);
    case OP_SELECT:
        return targets_of(finisher, pointer->operands[1]) |
               targets_of(finisher, pointer->operands[2]);
    default: return 0;
    }
}

// Order is ignored: a variable may point wherever anything assigned to it may.
static void spread_targets(Finisher *finisher) {
    do {
        finisher->targets_grew = false;
        array_each (item, &finisher->spec->statements) {
            const Stmt *stmt = *item;
            if (stmt->kind != STMT_ASSIGN || stmt->assign.value->type != TYPE_POINTER)
                continue;
            BufferSet *known = &finisher->targets[stmt->assign.variable];
            BufferSet all = *known | targets_of(finisher, stmt->assign.value);
            finisher->targets_grew |= all != *known;
            *known = all;
        }
    } while (finisher->targets_grew);
}

static bool has_collective(const Spec *spec) {
    array_each (buffer, &spec->buffers)
        if (buffer->collective.kind != COLLECTIVE_NONE)
            return true;
    return false;
}

// Why this statement cannot use this buffer, or NULL.
static const char *misuse(const Finisher *finisher, const Address *address, const Buffer *buffer) {
    const Stmt *stmt = finisher->stmt;
    bool is_data =
        stmt->kind != STMT_SYNC && !(stmt->kind == STMT_COPY && address == &stmt->copy.through);
    if (is_data != type_is_number(buffer->type))
        return is_data ? "holds no data to read or write" : "holds data, and cannot synchronize";
    if (stmt->kind == STMT_TEAM && buffer->space == SPACE_LOCAL)
        return "belongs to one thread, so a team cannot share it";
    if (stmt->kind == STMT_ATOMIC && buffer->space == SPACE_LOCAL)
        return "belongs to one thread, and has no atomics";
    if (stmt->kind == STMT_COPY && is_data) {
        bool wants_shared = !stmt->copy.is_queued && address == &stmt->copy.destination;
        if (buffer->space != (wants_shared ? SPACE_SHARED : SPACE_GLOBAL))
            return wants_shared ? "is not in shared memory, where a bulk copy lands"
                                : "is not in global memory, as this copy needs";
    }
    return NULL;
}

static void resolve_address(Address *address, void *context) {
    Finisher *finisher = context;
    Span span = address->pointer->span;
    address->buffers = targets_of(finisher, address->pointer);
    if (!address->buffers)
        error_set(finisher->error, finisher->arena, span, "this never points into a buffer");
    for (BufferSet rest = address->buffers; rest; rest &= rest - 1) {
        const Buffer *buffer = &finisher->spec->buffers.items[__builtin_ctzll(rest)];
        const char *reason = misuse(finisher, address, buffer);
        if (reason)
            error_set(finisher->error, finisher->arena, span, "'%s' %s", buffer->name, reason);
    }
}

static void refuse_lane_access(Stmt *stmt, void *context) {
    Finisher *finisher = context;
    bool is_access = stmt->kind == STMT_LOAD || stmt->kind == STMT_STORE;
    if (!is_access && stmt->kind != STMT_ATOMIC)
        return;
    BufferSet buffers = is_access ? stmt->access.address.buffers : stmt->atomic.address.buffers;
    for (; buffers; buffers &= buffers - 1)
        if (finisher->spec->buffers.items[__builtin_ctzll(buffers)].space == SPACE_GLOBAL)
            error_set(finisher->error, finisher->arena, stmt->span,
                      "a spec that expects a collective moves global data only with team "
                      "operations and queues; for this access, write `expect` as an expression");
}

static void claim(Finisher *finisher, Check check, const char *subject) {
    array_each (known, &finisher->spec->claims)
        if (known->check == check &&
            (known->subject && subject ? strcmp(known->subject, subject) == 0
                                       : known->subject == subject))
            return;
    array_push(finisher->arena, &finisher->spec->claims, {check, subject});
}

static bool buffer_claims(const Buffer *buffer, Check check) {
    switch (check) {
    case CHECK_BOUNDS: return true;
    case CHECK_ALIGNMENT: return type_is_number(buffer->type);
    case CHECK_RACE: return buffer->space != SPACE_LOCAL;
    case CHECK_COVERAGE:
        return buffer->write == USAGE_ONCE || buffer->write == USAGE_ALL ||
               buffer->read != USAGE_FREE;
    case CHECK_OVERLAP:
        return buffer->write == USAGE_ONCE || buffer->write == USAGE_AT_MOST_ONCE ||
               buffer->read == USAGE_ONCE;
    case CHECK_RESULT: return buffer->expect.value || buffer->collective.kind != COLLECTIVE_NONE;
    default: return false;
    }
}

// The launch's own claims are already listed, since a rule that is plainly true leaves no code.
static void list_claims(Finisher *finisher) {
    Spec *spec = finisher->spec;
    claim(finisher, CHECK_OVERFLOW, NULL);
    array_each (stmt, &spec->statements)
        if ((*stmt)->kind == STMT_REQUIRE)
            claim(finisher, (*stmt)->require.check, (*stmt)->require.subject);
    array_each (buffer, &spec->buffers)
        for (Check check = 0; check < CHECK_COUNT; check++)
            if (buffer_claims(buffer, check) && (spec->roles.count || check == CHECK_BOUNDS))
                claim(finisher, check, buffer->name);
    if (spec->roles.count) {
        claim(finisher, CHECK_DEADLOCK, NULL);
        claim(finisher, CHECK_UNINITIALIZED, NULL);
    }
    __typeof__(spec->claims) ordered = {0};
    for (Check check = 0; check < CHECK_COUNT; check++)
        array_each (known, &spec->claims)
            if (known->check == check)
                array_push(finisher->arena, &ordered, *known);
    spec->claims = ordered;
}

bool spec_finish(Arena *arena, Spec *spec, Error *error) {
    Finisher finisher = {arena, spec, error,
                         .targets = arena_array(arena, BufferSet, spec->variables.count)};
    number_statements(&finisher);
    spread_targets(&finisher);
    array_each (stmt, &spec->statements) {
        finisher.stmt = *stmt;
        stmt_each_address((Stmt *)*stmt, resolve_address, &finisher);
    }
    if (has_collective(spec))
        array_each (role, &spec->roles)
            block_walk(&role->code, refuse_lane_access, &finisher);
    list_claims(&finisher);
    return !error->message;
}

const Buffer *spec_find_buffer(const Spec *spec, const char *name) {
    array_each (buffer, &spec->buffers)
        if (strcmp(buffer->name, name) == 0)
            return buffer;
    return NULL;
}
