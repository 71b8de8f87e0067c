#include "sim/state/kernel.h"

#include <limits.h>

typedef struct Summarizer {
    KernelCode *kernel;
    const SimRun *run;
    bool goes_beyond_atomics; // that are relaxed and reach every thread
} Summarizer;

static void add_strong_access(Summarizer *summarizer, const MemoryAccess *access, BufferUse *use,
                              bool is_global) {
    KernelCode *kernel = summarizer->kernel;
    kernel->uses_scope[access->scope] = true;
    use->has_narrow_scope |= (access->scope == SCOPE_CLUSTER && is_global) ||
                             (access->scope == SCOPE_BLOCK &&
                              (is_global || summarizer->run->point->launch[LAUNCH_HAS_CLUSTER]));
    use->is_ordered |= access->kind != ACCESS_UPDATE || use->has_narrow_scope;
    summarizer->goes_beyond_atomics |= use->is_ordered || access->order != MEMORY_RELAXED;
    use->has_strong_loads |= access->kind == ACCESS_READ;
    use->strong_unit =
        !use->strong_unit || use->strong_unit == access->unit ? access->unit : UINT_MAX;
}

static void add_access(Summarizer *summarizer, const Effects *effects, const MemoryAccess *access,
                       BufferId id) {
    KernelCode *kernel = summarizer->kernel;
    BufferUse *use = &summarizer->run->uses[id];
    bool is_global = summarizer->run->spec->buffers.items[id].space == SPACE_GLOBAL;
    if (access->kind == ACCESS_OBJECT) {
        kernel->has_queues |= access->type == TYPE_QUEUE;
        kernel->has_grid_objects |= is_global;
        use->counts_copies |= access->type == TYPE_QUEUE || effects->accesses.count > 1;
        return;
    }
    use->is_read |= access_reads(access);
    use->is_written |= access_writes(access);
    use->is_updated |= access->kind == ACCESS_UPDATE;
    use->is_observed |= access->kind != ACCESS_UPDATE || effects->outputs.count;
    const Stmt *stmt = effects->stmt;
    use->atomic_kinds |= stmt->kind == STMT_ATOMIC ? 1U << stmt->atomic.kind : 0;
    use->is_touched_by_threads |= access->agent == AGENT_THREAD;
    use->is_touched_by_proxy |=
        stmt->kind == STMT_COPY && stmt->copy.is_raw && stmt->copy.unit == UNIT_BULK;
    kernel->uses_channel[CHANNEL_GLOBAL_FENCED] |= is_global && buffer_crosses_proxies(use);
    kernel->has_packets |= access->packet_bytes != 0;
    if (access->order != MEMORY_WEAK && access->agent == AGENT_THREAD &&
        summarizer->run->spec->buffers.items[id].space != SPACE_LOCAL)
        add_strong_access(summarizer, access, use, is_global);
    switch (access->agent) {
    case AGENT_THREAD: kernel->moves_ranges &= !is_global; break;
    case AGENT_TEAM: kernel->moves_ranges &= is_global; break;
    case AGENT_ASYNC: kernel->moves_ranges &= !is_global; __attribute__((fallthrough));
    case AGENT_QUEUE: use->is_touched_async = true; break;
    }
}

static void add_channels(KernelCode *kernel, const Stmt *stmt) {
    bool *uses = kernel->uses_channel;
    bool is_sync = stmt->kind == STMT_SYNC;
    bool is_async =
        stmt->effects->accesses.count && stmt->effects->accesses.items->agent == AGENT_ASYNC;
    AsyncUnit unit = stmt->kind == STMT_COPY ? stmt->copy.unit : UNIT_MATRIX;
    bool is_in_bulk_group = is_async && unit == UNIT_BULK && !stmt->copy.through.pointer;
    uses[CHANNEL_COPY] |= is_async && unit == UNIT_COPY;
    uses[CHANNEL_BULK_READ] |= is_in_bulk_group;
    uses[CHANNEL_BULK_WRITE] |= is_in_bulk_group;
    uses[CHANNEL_MATRIX] |=
        (is_async && unit == UNIT_MATRIX) || (is_sync && stmt->sync.unit == UNIT_MATRIX);
    uses[CHANNEL_FENCED] |=
        is_async && (unit == UNIT_MATRIX || (unit == UNIT_BULK && stmt->copy.is_raw));
}

static void add_statement(Stmt *stmt, void *context) {
    Summarizer *summarizer = context;
    const Effects *effects = stmt->effects;
    if (stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_FENCE)
        summarizer->goes_beyond_atomics = summarizer->kernel->uses_scope[stmt->sync.scope] = true;
    summarizer->kernel->has_grid_objects |=
        effects->peers == SCOPE_DEVICE || effects->peers == SCOPE_SYSTEM;
    if (stmt->kind == STMT_MATRIX && type_is_float(stmt->product->form.a))
        array_each (target, &summarizer->run->spec->targets)
            if ((*target)->architecture / 10 != 9)
                report_note(summarizer->run->report,
                            "the tensor cores' results have Hopper's bits; those of %s may differ "
                            "in the last places",
                            (*target)->name);
    add_channels(summarizer->kernel, stmt);
    array_each (access, &effects->accesses)
        array_each (id, &access->address->targets)
            add_access(summarizer, effects, access, *id);
}

// What one role stores in a buffer can steer another.
static void trace_influence(const KernelCode *kernel, const Spec *spec, bool steering[],
                            bool spares_retries) {
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t role = 0; role < spec->roles.count; role++)
            has_grown |= program_trace_influence(kernel->programs[role], steering, spares_retries);
    }
}

// A wrong guess only costs a retry, so its load is watched as a strong one is.
static void watch_guesses(const SimRun *run, const SimtProgram *program) {
    array_each (instruction, &program->code)
        if (instruction->is_in_retry_loop && instruction->action == ACTION_EFFECT &&
            instruction->stmt->kind == STMT_LOAD)
            run->uses[*instruction->stmt->access.address.targets.items].has_strong_loads = true;
}

void kernel_code_open(KernelCode *kernel, SimRun *run, const bool *explores) {
    const Spec *spec = run->spec;
    bool *steering = arena_array(run->arena, bool, spec->buffers.count);
    *kernel = (KernelCode){.programs = arena_array(run->arena, SimtProgram *, spec->roles.count),
                           .moves_ranges = true};
    run->uses = arena_array(run->arena, BufferUse, spec->buffers.count);
    Summarizer summarizer = {kernel, .run = run};
    for (size_t role = 0; role < spec->roles.count; role++) {
        const Block *code = &spec->roles.items[role].code;
        block_walk(code, add_statement, &summarizer);
        kernel->programs[role] = program_compile(run->arena, spec, code, NULL, NO_VARIABLE);
        program_find_retry_loops(run->arena, kernel->programs[role]);
    }
    kernel->uses_channel[CHANNEL_COPY_FENCED] =
        kernel->uses_channel[CHANNEL_COPY] && kernel->uses_channel[CHANNEL_FENCED];
    trace_influence(kernel, spec, steering, true);
    for (size_t role = 0; role < spec->roles.count; role++)
        watch_guesses(run, kernel->programs[role]);
    trace_influence(kernel, spec, steering, false);
    for (size_t id = 0; id < spec->buffers.count; id++) {
        BufferUse *use = &run->uses[id];
        kernel->steers_by_memory |= steering[id] && use->is_written;
        use->is_ordered |= summarizer.goes_beyond_atomics && steering[id] && use->strong_unit;
        use->is_ordered |= explores && explores[id];
        kernel->has_memory_order |= use->is_ordered;
    }
    kernel->is_coupled = kernel->has_grid_objects || kernel->has_memory_order;
}
