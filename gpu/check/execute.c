// Runs the checked program: for each launch, it fills the buffers, runs the kernel and has_checks
// them.
#include <inttypes.h>
#include <stdlib.h>

#include "gpu/check/job.h"

enum { HELPER_THREADS = 256, HELPER_BLOCKS_PER_SM = 16, MOST_RANKS = 65535 };

// How long after its timeout has run out a kernel has to end by itself.
static const double GRACE_SECONDS = 2;

static Outcome check_shape(const DeviceJob *job) {
    const Layout *layout = &job->program.layout;
    const DeviceFacts *facts = device_facts(job->gpu);
    if (job->spec->compiled)
        return (Outcome){STATUS_PASSED, NULL};
    if (layout->grid[0] > INT32_MAX || layout->ranks > MOST_RANKS)
        return job_outcome(job, STATUS_SKIPPED, "the blocks of all ranks do not fit in one grid");
    if (layout->shared_bytes > facts->shared_opt_in)
        return job_outcome(job, STATUS_SKIPPED,
                           "the checked kernel needs %" PRIu64
                           " bytes of shared memory, and the %s has "
                           "%" PRIu64,
                           layout->shared_bytes, facts->name, facts->shared_opt_in);
    return (Outcome){STATUS_PASSED, NULL};
}

static Compiled write_and_compile(DeviceJob *job) {
    program_write(job->arena, &job->program);
    return job_build(job, job->program.source);
}

Outcome job_compile(DeviceJob *job) {
    Program *program = &job->program;
    *program = program_plan(job->arena, job->point, device_facts(job->gpu)->sm_count);
    program->is_speculative &= !job->needs_rerun;
    Outcome shape = check_shape(job);
    if (shape.status != STATUS_PASSED)
        return shape;
    Compiled compiled = write_and_compile(job);
    if (program->moves_registers && (compiled.failure || compiled.dropped)) {
        report_note(job->report, "the checked kernel ran without setmaxnreg: %s",
                    compiled.failure ? compiled.failure : compiled.dropped);
        program->moves_registers = false;
        compiled = write_and_compile(job);
    }
    job->cubin = compiled.cubin;
    return compiled.failure ? job_compile_failure(job, "the checked kernel", &compiled) : shape;
}

uint64_t job_address(const DeviceJob *job, BufferId buffer, uint32_t rank) {
    const BufferLayout *placed = &job->program.layout.buffers[buffer];
    return job->arguments.memory + placed->start + rank * placed->rank_stride;
}

static uint64_t barrier_bytes(const DeviceJob *job) {
    return sizeof(uint64_t) * job->program.layout.ranks *
           (BLOCKS_SYNC_IDS + job->spec->roles.count);
}

// One allocation holds the buffers, the maps, the barriers, the log and the sites, in that order.
Outcome job_prepare(DeviceJob *job) {
    const Program *program = &job->program;
    Device *device = &job->device;
    device_load(device, MODULE_GENERATED, job->cubin);
    if (program->case_values.count)
        device_write(device, device_find(device, MODULE_GENERATED, "case_values"),
                     program->case_values.items, program->case_values.count * sizeof(int64_t));
    if (device->failure)
        return job_failure(job);
    uint64_t barriers = program->layout.memory_bytes, log = barriers + barrier_bytes(job);
    uint64_t seen = log + sizeof(DeviceLog), end = seen + sizeof(unsigned) * program->sites.count;
    uint64_t start = device_allocate(device, end);
    job->arguments = (Arguments){start, start + log, start + seen, .barriers = start + barriers};
    if (device->failure)
        return job_outcome(job, STATUS_SKIPPED, "the case needs %.1f GiB on the %s: %s",
                           (double)end / 0x1p30, job_device_name(job), device->failure);
    return (Outcome){STATUS_PASSED, NULL};
}

static double run_kernel(DeviceJob *job, const char *name, KernelLaunch *launch) {
    Device *device = &job->device;
    double timeout = job_timeout(job);
    job->arguments.timeout = (uint64_t)(timeout * 1e9);
    launch->seconds = timeout + GRACE_SECONDS;
    device_write(device, device_find(device, MODULE_GENERATED, "arguments"), &job->arguments,
                 sizeof(Arguments));
    device_set(device, job->arguments.log + offsetof(DeviceLog, started), 0, sizeof(uint64_t));
    return device_launch(device, MODULE_GENERATED, name, launch, NULL);
}

static int64_t element_count(const DeviceJob *job, BufferId id) {
    return point_integer(job->point, job->spec->buffers.items[id].count);
}

static void run_helper(DeviceJob *job, const char *kind, BufferId id) {
    int64_t blocks = element_count(job, id) / HELPER_THREADS + 1;
    int64_t enough = (int64_t)HELPER_BLOCKS_PER_SM * device_facts(job->gpu)->sm_count;
    KernelLaunch launch = {.fields = {[LAUNCH_GRID] = blocks < enough ? blocks : enough,
                                      job->program.layout.ranks,
                                      1,
                                      [LAUNCH_BLOCK] = HELPER_THREADS,
                                      1,
                                      1}};
    run_kernel(job, arena_format(job->arena, "%s_%" PRIu32, kind, id), &launch);
}

static bool is_loaded(const DeviceJob *job, BufferId id) {
    array_each (file, &job->options->loads)
        if (strcmp(file->buffer, job->spec->buffers.items[id].name) == 0)
            return true;
    return false;
}

static void upload(DeviceJob *job, BufferId id, uint32_t rank) {
    uint64_t bytes = job->program.layout.buffers[id].bytes, to = job_address(job, id, rank);
    if (is_loaded(job, id)) {
        device_write(&job->device, to, sim_contents(job->simulation, id, rank, true), bytes);
        return;
    }
    void *table = malloc(bytes + 1);
    if (!table) {
        job->device.failure = "a table does not fit in this machine's memory";
        return;
    }
    sim_table(job->point, id, rank, job->arguments.launch, table);
    device_write(&job->device, to, table, bytes);
    free(table);
}

// The keys go on seeing the simulator's addresses, in the copy of the initial contents.
static void relocate_table(DeviceJob *job, BufferId id, uint32_t rank) {
    uint64_t bytes = job->program.layout.buffers[id].bytes, start = job_address(job, id, rank);
    for (uint64_t done = 0; done < bytes; done += WINDOW_BYTES) {
        uint64_t part = bytes - done < WINDOW_BYTES ? bytes - done : WINDOW_BYTES;
        uint64_t *words = device_read(&job->device, start + done, part);
        for (size_t at = 0; words && at < part / sizeof *words; at++)
            words[at] = arguments_relocate(job, words[at]);
        device_copy(&job->device, start + done, 0, part);
    }
}

static void fill_buffer(DeviceJob *job, BufferId id) {
    const Buffer *buffer = &job->spec->buffers.items[id];
    const Layout *layout = &job->program.layout;
    const BufferLayout *placed = &layout->buffers[id];
    if (!buffer_is_on_device(job->spec, id) || !placed->bytes ||
        (buffer->is_persistent && job->arguments.launch))
        return;
    uint64_t start = job_address(job, id, 0);
    uint64_t span = (layout->ranks - 1) * placed->rank_stride + placed->bytes;
    if (is_loaded(job, id) || buffer_is_table(job->point, id))
        for (uint32_t rank = 0; rank < layout->ranks; rank++)
            upload(job, id, rank);
    else if (buffer_has_fill(job->point, id))
        run_helper(job, "fill", id);
    else
        device_set(&job->device, start, 0, span);
    if (placed->initial_start != placed->start)
        device_copy(&job->device, job->arguments.memory + placed->initial_start, start, span);
    for (uint32_t rank = 0; job->is_bare && buffer->holds_pointers && rank < layout->ranks; rank++)
        relocate_table(job, id, rank);
}

void job_fill(DeviceJob *job, uint32_t launch) {
    job->arguments.launch = launch;
    for (BufferId id = 0; id < job->spec->buffers.count; id++)
        fill_buffer(job, id);
}

static ElementReport check_from(DeviceJob *job, BufferId id, int64_t from) {
    uint64_t address = job->arguments.log + offsetof(DeviceLog, elements);
    job->arguments.from = from;
    device_set(&job->device, address, 0, sizeof(ElementReport));
    run_helper(job, "check", id);
    const ElementReport *elements = device_read(&job->device, address, sizeof(ElementReport));
    return elements ? *elements : (ElementReport){0};
}

// A second look, from the first bad element on, finds where that run of them ends.
static void check_buffer(DeviceJob *job, BufferId id) {
    ElementReport whole = check_from(job, id, 0);
    for (ElementError error = 0; error < ELEMENT_ERROR_KINDS; error++) {
        if (!whole.counts[error].count)
            continue;
        int64_t first = (int64_t)~whole.counts[error].first_with;
        ElementReport rest = check_from(job, id, first);
        uint64_t end = ~rest.counts[error].first_without;
        uint64_t rank_end =
            (uint64_t)((first / element_count(job, id) + 1) * element_count(job, id));
        array_push(job->arena, &job->errors,
                   {id,
                    error,
                    job->arguments.launch,
                    (int64_t)whole.counts[error].count,
                    {first, (int64_t)(end < rank_end ? end : rank_end)},
                    rest.found,
                    rest.expected});
    }
}

void job_check_buffers(DeviceJob *job) {
    bool is_last = job->arguments.launch + 1 == job->spec->launch_count;
    for (BufferId id = 0; id < job->spec->buffers.count; id++) {
        const Buffer *buffer = &job->spec->buffers.items[id];
        if (buffer_has_checks(buffer) && (is_last || !buffer->is_persistent))
            check_buffer(job, id);
    }
}

static int by_site(const void *left, const void *right) {
    const FaultRecord *a = left, *b = right;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

static void read_faults(DeviceJob *job) {
    const DeviceLog *log = device_read(&job->device, job->arguments.log, sizeof(DeviceLog));
    job->faults.count = 0;
    job->needs_rerun = log && log->needs_rerun;
    for (size_t at = 0; log && at < log->fault_count && at < MAX_FAULT_RECORDS; at++) {
        array_push(job->arena, &job->faults, log->faults[at]);
        job->timed_out |= log->faults[at].kind == FAULT_TIMED_OUT;
    }
    if (job->faults.count)
        qsort(job->faults.items, job->faults.count, sizeof(FaultRecord), by_site);
}

static KernelLaunch checked_launch(const Layout *layout) {
    KernelLaunch launch = {
        .fields = {
            [LAUNCH_SHARED_BYTES] = (int64_t)layout->shared_bytes, [LAUNCH_SHARED_OPT_IN] = true}};
    memcpy(launch.fields + LAUNCH_GRID, layout->grid, sizeof layout->grid);
    memcpy(launch.fields + LAUNCH_BLOCK, layout->block, sizeof layout->block);
    return launch;
}

// What could block for ever is not launched.
static Outcome check_kernel(DeviceJob *job, const KernelLaunch *launch) {
    const Program *program = &job->program;
    KernelFacts kernel = device_inspect(&job->device, MODULE_GENERATED, "checked", launch);
    int64_t registers = job->point->launch[LAUNCH_REGISTERS];
    int64_t room = (int64_t)kernel.blocks_per_sm * device_facts(job->gpu)->sm_count;
    if (job->device.failure)
        return job_failure(job);
    if (program->moves_registers && kernel.registers < program_fewest_registers(program))
        return job_outcome(job, STATUS_SKIPPED,
                           "the compiler gave the kernel %d registers, not %" PRId64
                           ", so setmaxnreg could wait for ever",
                           kernel.registers, registers);
    if (program->layout.waiting_blocks > room)
        return job_outcome(job, STATUS_SKIPPED,
                           "%" PRId64 " blocks wait for each other, and %" PRId64
                           " fit on the %s at once",
                           program->layout.waiting_blocks, room, job_device_name(job));
    return (Outcome){STATUS_PASSED, NULL};
}

static void run_launch(DeviceJob *job, uint32_t number, KernelLaunch *launch) {
    uint64_t maps = job->arguments.memory + job->program.layout.maps_start;
    job_fill(job, number);
    device_set(&job->device, maps, 0, job->arguments.log - maps);
    job->kernel_seconds = run_kernel(job, "checked", launch);
    read_faults(job);
    if (!job->timed_out && !job->needs_rerun)
        job_check_buffers(job);
    read_faults(job);
}

Outcome job_execute(DeviceJob *job) {
    KernelLaunch launch = checked_launch(&job->program.layout);
    job->errors.count = 0;
    job->timed_out = job->needs_rerun = false;
    Outcome fit = job_prepare(job);
    if (fit.status == STATUS_PASSED)
        fit = check_kernel(job, &launch);
    if (fit.status != STATUS_PASSED)
        return fit;
    for (uint32_t number = 0; number < job->spec->launch_count && !job->timed_out; number++)
        run_launch(job, number, &launch);
    return job->device.failure ? job_failure(job) : fit;
}
