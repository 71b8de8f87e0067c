// Runs the checked program: for each launch, it fills the buffers, runs the kernel and judges them.
#include <inttypes.h>
#include <stdlib.h>

#include "gpu/check/trial.h"
#include "sim/data/table.h"

enum { HELPER_THREADS = 256, HELPER_BLOCKS_PER_SM = 16, MOST_RANKS = 65535 };

// How long after its patience has run out a kernel has to end by itself.
static const double GRACE_SECONDS = 2;

static Ruling check_shape(const Trial *trial) {
    const Layout *layout = &trial->program.layout;
    const DeviceFacts *facts = device_facts(trial->gpu);
    if (layout->grid[0] > INT32_MAX || layout->ranks > MOST_RANKS)
        return ruling(trial, STATUS_SKIPPED, "the blocks of all ranks do not fit in one grid");
    if (layout->shared_bytes > facts->shared_opt_in)
        return ruling(trial, STATUS_SKIPPED,
                      "the checked kernel needs %" PRIu64 " bytes of shared memory, and the %s has "
                      "%" PRIu64,
                      layout->shared_bytes, facts->name, facts->shared_opt_in);
    return (Ruling){STATUS_PASSED, NULL};
}

static Compiled write_and_compile(Trial *trial) {
    program_write(trial->arena, &trial->program);
    return trial_build(trial, trial->program.source);
}

Ruling trial_compile(Trial *trial) {
    Program *program = &trial->program;
    *program = program_plan(trial->arena, trial->point, device_facts(trial->gpu)->sm_count);
    program->is_hopeful &= !trial->is_in_doubt;
    Ruling shape = check_shape(trial);
    if (shape.status != STATUS_PASSED)
        return shape;
    Compiled compiled = write_and_compile(trial);
    if (program->moves_registers && (compiled.failure || compiled.dropped)) {
        report_note(trial->report, "the checked kernel ran without setmaxnreg: %s",
                    compiled.failure ? compiled.failure : compiled.dropped);
        program->moves_registers = false;
        compiled = write_and_compile(trial);
    }
    trial->cubin = compiled.cubin;
    return compiled.failure ? ruling_on_compile(trial, "the checked kernel", &compiled) : shape;
}

uint64_t trial_address(const Trial *trial, BufferId buffer, uint32_t rank) {
    const BufferLayout *placed = &trial->program.layout.buffers[buffer];
    return trial->arguments.memory + placed->start + rank * placed->rank_stride;
}

static uint64_t barrier_bytes(const Trial *trial) {
    return sizeof(uint64_t) * trial->program.layout.ranks *
           (BLOCKS_SYNC_IDS + trial->spec->roles.count);
}

// One allocation holds the buffers, the maps, the barriers, the log and the sites, in that order.
static uint64_t allocate(Trial *trial) {
    uint64_t barriers = trial->program.layout.memory_bytes, log = barriers + barrier_bytes(trial);
    uint64_t seen = log + sizeof(DeviceLog),
             end = seen + sizeof(unsigned) * trial->program.sites.count;
    uint64_t start = device_allocate(&trial->device, end);
    trial->arguments = (Arguments){start, start + log, start + seen, .barriers = start + barriers};
    return end;
}

void trial_load(Trial *trial) {
    const Program *program = &trial->program;
    device_load(&trial->device, trial->cubin);
    if (program->givens.count)
        device_write(&trial->device, device_find(&trial->device, "givens"), program->givens.items,
                     program->givens.count * sizeof(int64_t));
}

static double run_kernel(Trial *trial, const char *name, KernelLaunch *launch) {
    Device *device = &trial->device;
    double patience = trial_patience(trial);
    trial->arguments.patience = (uint64_t)(patience * 1e9);
    launch->seconds = patience + GRACE_SECONDS;
    device_write(device, device_find(device, "arguments"), &trial->arguments, sizeof(Arguments));
    device_clear(device, trial->arguments.log + offsetof(DeviceLog, started), sizeof(uint64_t));
    return device_launch(device, name, launch);
}

static int64_t element_count(const Trial *trial, BufferId id) {
    return point_integer(trial->point, trial->spec->buffers.items[id].count);
}

static void run_helper(Trial *trial, const char *kind, BufferId id) {
    int64_t blocks = element_count(trial, id) / HELPER_THREADS + 1;
    int64_t enough = (int64_t)HELPER_BLOCKS_PER_SM * device_facts(trial->gpu)->sm_count;
    KernelLaunch launch = {.fields = {[LAUNCH_GRID] = blocks < enough ? blocks : enough,
                                      trial->program.layout.ranks,
                                      1,
                                      [LAUNCH_BLOCK] = HELPER_THREADS,
                                      1,
                                      1}};
    run_kernel(trial, arena_format(trial->arena, "%s_%" PRIu32, kind, id), &launch);
}

static bool is_loaded(const Trial *trial, BufferId id) {
    array_each (file, &trial->options->loads)
        if (strcmp(file->buffer, trial->spec->buffers.items[id].name) == 0)
            return true;
    return false;
}

static void upload(Trial *trial, BufferId id, uint32_t rank) {
    uint64_t bytes = trial->program.layout.buffers[id].bytes, to = trial_address(trial, id, rank);
    if (is_loaded(trial, id)) {
        device_write(&trial->device, to, sim_contents(trial->run, id, rank, true), bytes);
        return;
    }
    void *table = malloc(bytes + 1);
    if (!table) {
        trial->device.failure = "a table does not fit in this machine's memory";
        return;
    }
    sim_table(trial->point, id, rank, trial->arguments.launch, table);
    device_write(&trial->device, to, table, bytes);
    free(table);
}

static void fill_buffer(Trial *trial, BufferId id) {
    const Buffer *buffer = &trial->spec->buffers.items[id];
    const Layout *layout = &trial->program.layout;
    const BufferLayout *placed = &layout->buffers[id];
    if (buffer->space != SPACE_GLOBAL || !placed->bytes ||
        (buffer->is_persistent && trial->arguments.launch))
        return;
    uint64_t start = trial_address(trial, id, 0);
    uint64_t span = (layout->ranks - 1) * placed->rank_stride + placed->bytes;
    if (is_loaded(trial, id) || buffer_is_table(trial->point, id))
        for (uint32_t rank = 0; rank < layout->ranks; rank++)
            upload(trial, id, rank);
    else if (buffer_has_fill(trial->point, id))
        run_helper(trial, "fill", id);
    else
        device_clear(&trial->device, start, span);
    if (placed->initial_start != placed->start)
        device_copy(&trial->device, trial->arguments.memory + placed->initial_start, start, span);
}

void trial_fill(Trial *trial, uint32_t launch) {
    trial->arguments.launch = launch;
    for (BufferId id = 0; id < trial->spec->buffers.count; id++)
        fill_buffer(trial, id);
}

static Judgement judge_from(Trial *trial, BufferId id, int64_t from) {
    uint64_t address = trial->arguments.log + offsetof(DeviceLog, judgement);
    trial->arguments.from = from;
    device_clear(&trial->device, address, sizeof(Judgement));
    run_helper(trial, "judge", id);
    const Judgement *judgement = device_read(&trial->device, address, sizeof(Judgement));
    return judgement ? *judgement : (Judgement){0};
}

// A second look, from the first flawed element on, finds where that run of them ends.
static void judge_buffer(Trial *trial, BufferId id) {
    Judgement whole = judge_from(trial, id, 0);
    for (Flaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        if (!whole.tallies[flaw].count)
            continue;
        int64_t first = (int64_t)~whole.tallies[flaw].first_with;
        Judgement rest = judge_from(trial, id, first);
        uint64_t end = ~rest.tallies[flaw].first_without;
        uint64_t rank_end =
            (uint64_t)((first / element_count(trial, id) + 1) * element_count(trial, id));
        array_push(trial->arena, &trial->flaws,
                   {id,
                    flaw,
                    trial->arguments.launch,
                    (int64_t)whole.tallies[flaw].count,
                    {first, (int64_t)(end < rank_end ? end : rank_end)},
                    rest.found,
                    rest.expected});
    }
}

void trial_judge(Trial *trial) {
    bool is_last = trial->arguments.launch + 1 == trial->spec->launch_count;
    for (BufferId id = 0; id < trial->spec->buffers.count; id++) {
        const Buffer *buffer = &trial->spec->buffers.items[id];
        if (buffer_has_judge(buffer) && (is_last || !buffer->is_persistent))
            judge_buffer(trial, id);
    }
}

static int by_site(const void *left, const void *right) {
    const FaultRecord *a = left, *b = right;
    if (a->site != b->site)
        return a->site < b->site ? -1 : 1;
    return (int)a->kind - (int)b->kind;
}

static void read_faults(Trial *trial) {
    const DeviceLog *log = device_read(&trial->device, trial->arguments.log, sizeof(DeviceLog));
    trial->faults.count = 0;
    trial->is_in_doubt = log && log->is_in_doubt;
    for (size_t at = 0; log && at < log->fault_count && at < MAX_FAULT_RECORDS; at++) {
        array_push(trial->arena, &trial->faults, log->faults[at]);
        trial->gave_up |= log->faults[at].kind == FAULT_GAVE_UP;
    }
    if (trial->faults.count)
        qsort(trial->faults.items, trial->faults.count, sizeof(FaultRecord), by_site);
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
static Ruling check_kernel(Trial *trial, const KernelLaunch *launch) {
    const Program *program = &trial->program;
    KernelFacts kernel = device_inspect(&trial->device, "checked", launch);
    int64_t registers = trial->point->launch[LAUNCH_REGISTERS];
    int64_t room = (int64_t)kernel.blocks_per_sm * device_facts(trial->gpu)->sm_count;
    if (trial->device.failure)
        return ruling_on_failure(trial);
    if (program->moves_registers && kernel.registers < program_fewest_registers(program))
        return ruling(trial, STATUS_SKIPPED,
                      "the compiler gave the kernel %d registers, not %" PRId64
                      ", so setmaxnreg could wait for ever",
                      kernel.registers, registers);
    if (program->layout.waiting_blocks > room)
        return ruling(trial, STATUS_SKIPPED,
                      "%" PRId64 " blocks wait for each other, and %" PRId64
                      " fit on the %s at once",
                      program->layout.waiting_blocks, room, trial_device_name(trial));
    return (Ruling){STATUS_PASSED, NULL};
}

static void run_launch(Trial *trial, uint32_t number, KernelLaunch *launch) {
    uint64_t maps = trial->arguments.memory + trial->program.layout.maps_start;
    trial_fill(trial, number);
    device_clear(&trial->device, maps, trial->arguments.log - maps);
    trial->kernel_seconds = run_kernel(trial, "checked", launch);
    read_faults(trial);
    if (!trial->gave_up && !trial->is_in_doubt)
        trial_judge(trial);
    read_faults(trial);
}

Ruling trial_execute(Trial *trial) {
    KernelLaunch launch = checked_launch(&trial->program.layout);
    trial->flaws.count = 0;
    trial->gave_up = trial->is_in_doubt = false;
    trial_load(trial);
    Ruling fit = check_kernel(trial, &launch);
    if (fit.status != STATUS_PASSED)
        return fit;
    uint64_t bytes = allocate(trial);
    if (trial->device.failure)
        return ruling(trial, STATUS_SKIPPED, "the case needs %.1f GiB on the %s: %s",
                      (double)bytes / 0x1p30, trial_device_name(trial), trial->device.failure);
    for (uint32_t number = 0; number < trial->spec->launch_count && !trial->gave_up; number++)
        run_launch(trial, number, &launch);
    return trial->device.failure ? ruling_on_failure(trial) : fit;
}
