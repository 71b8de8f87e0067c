// Holds the device's run against the simulator's: faults, touches, bits and verdicts.
#include <inttypes.h>
#include <stdlib.h>

#include "gpu/check/job.h"

#define BIT(check) (1U << (check))

static const unsigned FAULTS = BIT(CHECK_OVERFLOW) | BIT(CHECK_BOUNDS) | BIT(CHECK_ALIGNMENT);
static const unsigned VERDICTS =
    BIT(CHECK_COVERAGE) | BIT(CHECK_OVERLAP) | BIT(CHECK_ASSERT) | BIT(CHECK_RESULT);

typedef struct Difference {
    int64_t index; // -1 if there is none
    uint64_t on_device, in_simulator;
} Difference;

// For bits that differ. The payload of a double's NaN is the host's own in the simulator.
static bool are_alike(Type type, uint64_t a_bits, uint64_t b_bits, Likeness likeness) {
    enum { LAST_BITS_ULPS = 16, NARROW_ULPS = 2 };
    if (!type_is_float(type))
        return false;
    double a = float_decode(type, a_bits), b = float_decode(type, b_bits);
    if (isnan(a) && isnan(b))
        return likeness != LIKE_IN_BITS || type == TYPE_F64;
    double ulps = type_size(type) < sizeof(float) ? NARROW_ULPS : LAST_BITS_ULPS;
    return likeness == LIKE_BUT_LAST_BITS &&
           fabs(a - b) <= ulps * float_epsilon(type) * fmin(fabs(a), fabs(b));
}

// Whether the word around this byte is one pointer, at the device's address and at the simulator's.
static bool is_same_pointer(const DeviceJob *job, const char *theirs, const char *ours,
                            uint64_t byte, uint64_t size) {
    int64_t word = (int64_t)(byte / sizeof(uint64_t));
    return job->is_bare && (uint64_t)word < size / sizeof(uint64_t) &&
           number_load(TYPE_U64, theirs, word) ==
               arguments_relocate(job, number_load(TYPE_U64, ours, word));
}

static Difference first_difference(DeviceJob *job, uint64_t address, const void *wanted,
                                   uint64_t bytes, Type type, Likeness likeness) {
    for (uint64_t at = 0; at < bytes; at += WINDOW_BYTES) {
        uint64_t part = bytes - at < WINDOW_BYTES ? bytes - at : WINDOW_BYTES;
        const char *ours = (const char *)wanted + at;
        const char *theirs = device_read(&job->device, address + at, part);
        if (!theirs || memcmp(ours, theirs, part) == 0)
            continue;
        for (int64_t index = 0; index < (int64_t)(part / type_size(type)); index++) {
            uint64_t a = number_load(type, theirs, index), b = number_load(type, ours, index);
            if (a != b && !are_alike(type, a, b, likeness) &&
                !is_same_pointer(job, theirs, ours, (uint64_t)index * type_size(type), part))
                return (Difference){(int64_t)(at / type_size(type)) + index, a, b};
        }
    }
    return (Difference){.index = -1};
}

static const char *element_name(const DeviceJob *job, BufferId id, uint32_t rank, int64_t index) {
    const char *name = job->spec->buffers.items[id].name;
    if (job->program.layout.ranks == 1)
        return arena_format(job->arena, "%s[%" PRId64 "]", name, index);
    return arena_format(job->arena, "%s[%" PRId64 "] on rank %" PRIu32, name, index, rank);
}

static const char *number_and_bits(const DeviceJob *job, Type type, uint64_t bits) {
    const char *number = number_string(job->arena, type, bits);
    return type_is_float(type) ? arena_format(job->arena, "%s (%#" PRIx64 ")", number, bits)
                               : number;
}

const char *compare_contents(DeviceJob *job, Likeness likeness) {
    const Layout *layout = &job->program.layout;
    for (BufferId id = 0; id < job->spec->buffers.count; id++) {
        const Buffer *buffer = &job->spec->buffers.items[id];
        if (!buffer_is_on_device(job->spec, id) || buffer->is_scratch ||
            (!job->is_bare && !job->program.summary.buffers[id].write_sizes))
            continue;
        for (uint32_t rank = 0; rank < layout->ranks; rank++) {
            const void *wanted = sim_contents(job->simulation, id, rank, false);
            Difference found =
                first_difference(job, job_address(job, id, rank), wanted,
                                 wanted ? layout->buffers[id].bytes : 0, buffer->type, likeness);
            if (found.index >= 0)
                return arena_format(job->arena, "%s is %s on the device, and %s in the simulator",
                                    element_name(job, id, rank, found.index),
                                    number_and_bits(job, buffer->type, found.on_device),
                                    number_and_bits(job, buffer->type, found.in_simulator));
        }
    }
    return NULL;
}

static void set_bits(uint64_t *words, uint64_t first, uint64_t end) {
    while (first < end) {
        uint64_t room = 64 - first % 64, count = end - first < room ? end - first : room;
        words[first / 64] |= UINT64_MAX >> (64 - count) << first % 64;
        first += count;
    }
}

// The simulator's touches, in the form of the device's map. The caller frees them.
static uint64_t *simulated_map(DeviceJob *job, BufferId id, uint32_t rank, bool writes,
                               const MapLayout *map) {
    uint64_t *words = calloc(2 * map->plane_words, sizeof *words);
    Arena *arena = arena_new();
    TouchList touches =
        words ? sim_touches(job->simulation, arena, id, rank, writes) : (TouchList){0};
    array_each (touch, &touches)
        for (unsigned plane = 0; plane < touch->times; plane++)
            set_bits(words + plane * map->plane_words,
                     (uint64_t)touch->bytes.first >> map->granule_shift,
                     (uint64_t)touch->bytes.end >> map->granule_shift);
    arena_free(arena);
    return words;
}

static const char *compare_map(DeviceJob *job, BufferId id, uint32_t rank, bool writes) {
    const BufferLayout *placed = &job->program.layout.buffers[id];
    const MapLayout *map = writes ? &placed->writes : &placed->reads;
    if (!map->plane_words)
        return NULL;
    uint64_t *wanted = simulated_map(job, id, rank, writes, map);
    if (!wanted) {
        job->device.failure = "a map of touches does not fit in this machine's memory";
        return NULL;
    }
    uint64_t bytes = 2 * map->plane_words * sizeof *wanted;
    Difference found = first_difference(job, job->arguments.memory + map->start + rank * bytes,
                                        wanted, bytes, TYPE_U64, LIKE_IN_BITS);
    free(wanted);
    if (found.index < 0)
        return NULL;
    int bit = __builtin_ctzll(found.on_device ^ found.in_simulator);
    uint64_t byte = ((uint64_t)found.index % map->plane_words * 64 + (uint64_t)bit)
                    << map->granule_shift;
    bool is_on_device = found.on_device >> bit & 1;
    return arena_format(
        job->arena, "%s is %s%s %s, but not %s",
        element_name(job, id, rank, (int64_t)(byte / type_size(job->spec->buffers.items[id].type))),
        writes ? "written" : "read",
        (uint64_t)found.index < map->plane_words ? "" : " more than once",
        is_on_device ? "on the device" : "in the simulator",
        is_on_device ? "in the simulator" : "on the device");
}

// Ranks do not wait for each other between launches, so a touch of a persistent buffer belongs to
// no one launch.
static const char *compare_touches(DeviceJob *job) {
    const char *difference = NULL;
    for (BufferId id = 0; id < job->spec->buffers.count; id++) {
        if (job->spec->buffers.items[id].is_persistent && job->spec->launch_count > 1)
            continue;
        for (uint32_t rank = 0; rank < job->program.layout.ranks; rank++)
            for (int writes = 1; writes >= 0 && !difference; writes--)
                difference = compare_map(job, id, rank, writes);
    }
    return difference;
}

static bool is_same_place(const Finding *a, const Finding *b) {
    return a->check == b->check && span_equals(a->span, b->span);
}

// The first that the simulator found among these checks, leaving out the host code's.
static const Finding *simulated(const DeviceJob *job, unsigned checks) {
    Report host = {.arena = job->arena};
    point_resolve(job->arena, job->spec, job->point->at, &host);
    array_each (finding, &job->report->findings) {
        bool is_the_hosts = false;
        array_each (other, &host.findings)
            is_the_hosts |= is_same_place(*finding, *other);
        if ((*finding)->status == STATUS_VIOLATED && checks & BIT((*finding)->check) &&
            !is_the_hosts)
            return *finding;
    }
    return NULL;
}

const char *compare_device_only(const DeviceJob *job, unsigned checks) {
    Report seen = {.arena = job->arena};
    faults_report(job, &seen);
    array_each (finding, &seen.findings)
        if (checks & BIT((*finding)->check) && !simulated(job, BIT((*finding)->check)))
            return arena_format(job->arena, "on the device, but not in the simulator, %s",
                                (*finding)->message);
    return NULL;
}

static const char *compare_simulator_only(const DeviceJob *job, unsigned checks) {
    const Finding *finding = simulated(job, checks & ~faults_checks(job));
    return finding ? arena_format(job->arena, "in the simulator, but not on the device, %s",
                                  finding->message)
                   : NULL;
}

// Why the two runs may differ without either being wrong, or NULL.
static const char *why_open(const DeviceJob *job) {
    if (simulated(job, BIT(CHECK_UNINITIALIZED)))
        return "an uninitialized value leaves the output open";
    if (report_find(job->report, CHECK_RACE, NULL, STATUS_UNKNOWN))
        return "the schedule leaves the output open";
    if (report_find(job->report, CHECK_RACE, NULL, STATUS_VIOLATED))
        return "an accepted race leaves the output open";
    return NULL;
}

bool compare_is_accepted_race(const DeviceJob *job, const Finding *finding) {
    return finding->check == CHECK_RACE && allowance_find(job->spec, finding);
}

Outcome compare_disagree(const DeviceJob *job, const char *difference) {
    const char *open = why_open(job);
    return open ? job_outcome(job, STATUS_SKIPPED, "%s: %s", open, difference)
                : (Outcome){STATUS_VIOLATED, difference};
}

// What a run does after a fault is not defined, so the two need only have one in common.
static Outcome compare_faults(const DeviceJob *job) {
    const Finding *shared = simulated(job, FAULTS & faults_checks(job));
    if (shared)
        return job_outcome(job, STATUS_PASSED, "the %s breaks `%s` too", job_device_name(job),
                           check_name(shared->check));
    const char *difference = compare_device_only(job, FAULTS);
    return compare_disagree(job, difference ? difference : compare_simulator_only(job, FAULTS));
}

bool compare_is_possible(const DeviceJob *job) {
    return job->simulation && (sim_completed(job->simulation) || simulated(job, FAULTS));
}

Outcome compare_with_simulator(DeviceJob *job) {
    if (faults_checks(job) & FAULTS || simulated(job, FAULTS))
        return compare_faults(job);
    if (job->timed_out)
        return job_outcome(job, STATUS_UNKNOWN, "the kernel did not end in time on the %s",
                           job_device_name(job));
    const char *difference = compare_touches(job);
    difference = difference ? difference : compare_contents(job, LIKE_IN_BITS);
    if (job->device.failure)
        return job_failure(job);
    if (difference && job->program.summary.depends_on_order) {
        report_note(job->report, "the order of atomics is open, so the device's output was held to "
                                 "the spec's keys instead of to the simulator's bits");
        difference = NULL;
    } else if (!difference) {
        difference = compare_simulator_only(job, VERDICTS & ~BIT(CHECK_RESULT));
    }
    difference = difference ? difference : compare_device_only(job, VERDICTS | BIT(CHECK_HARDWARE));
    if (difference)
        return compare_disagree(job, difference);
    return job_outcome(job, STATUS_PASSED, "the %s and the simulator agree", job_device_name(job));
}
