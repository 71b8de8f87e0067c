// Holds the device's run against the simulator's: faults, touches, bits and verdicts.
#include <inttypes.h>
#include <stdlib.h>

#include "gpu/check/trial.h"

#define BIT(check) (1U << (check))

static const unsigned FAULTS = BIT(CHECK_OVERFLOW) | BIT(CHECK_BOUNDS) | BIT(CHECK_ALIGNMENT);
static const unsigned VERDICTS =
    BIT(CHECK_COVERAGE) | BIT(CHECK_OVERLAP) | BIT(CHECK_ASSERT) | BIT(CHECK_RESULT);

typedef struct Difference {
    int64_t index; // -1 if there is none
    uint64_t on_device, in_simulator;
} Difference;

static bool are_both_nan(Type type, uint64_t a, uint64_t b) {
    return type_is_float(type) && isnan(float_decode(type, a)) && isnan(float_decode(type, b));
}

static Difference first_difference(Trial *trial, uint64_t address, const void *wanted,
                                   uint64_t bytes, Type type, bool any_nan) {
    for (uint64_t at = 0; at < bytes; at += WINDOW_BYTES) {
        uint64_t part = bytes - at < WINDOW_BYTES ? bytes - at : WINDOW_BYTES;
        const char *ours = (const char *)wanted + at;
        const char *theirs = device_read(&trial->device, address + at, part);
        if (!theirs || memcmp(ours, theirs, part) == 0)
            continue;
        for (int64_t index = 0; index < (int64_t)(part / type_size(type)); index++) {
            uint64_t a = number_load(type, theirs, index), b = number_load(type, ours, index);
            if (a != b && !(any_nan && are_both_nan(type, a, b)))
                return (Difference){(int64_t)(at / type_size(type)) + index, a, b};
        }
    }
    return (Difference){.index = -1};
}

static const char *element_name(const Trial *trial, BufferId id, uint32_t rank, int64_t index) {
    const char *name = trial->spec->buffers.items[id].name;
    if (trial->program.layout.ranks == 1)
        return arena_format(trial->arena, "%s[%" PRId64 "]", name, index);
    return arena_format(trial->arena, "%s[%" PRId64 "] on rank %" PRIu32, name, index, rank);
}

static const char *number_and_bits(const Trial *trial, Type type, uint64_t bits) {
    const char *number = number_string(trial->arena, type, bits);
    return type_is_float(type) ? arena_format(trial->arena, "%s (%#" PRIx64 ")", number, bits)
                               : number;
}

// The payload of a double's NaN is the host's own in the simulator.
const char *compare_contents(Trial *trial, bool any_nan) {
    const Layout *layout = &trial->program.layout;
    for (BufferSet rest = trial->program.survey.written; rest; rest &= rest - 1) {
        BufferId id = (BufferId)__builtin_ctzll(rest);
        const Buffer *buffer = &trial->spec->buffers.items[id];
        for (uint32_t rank = 0; buffer->space == SPACE_GLOBAL && rank < layout->ranks; rank++) {
            const void *wanted = sim_contents(trial->run, id, rank, false);
            Difference found = first_difference(trial, trial_address(trial, id, rank), wanted,
                                                wanted ? layout->buffers[id].bytes : 0,
                                                buffer->type, any_nan || buffer->type == TYPE_F64);
            if (found.index >= 0)
                return arena_format(trial->arena, "%s is %s on the device, and %s in the simulator",
                                    element_name(trial, id, rank, found.index),
                                    number_and_bits(trial, buffer->type, found.on_device),
                                    number_and_bits(trial, buffer->type, found.in_simulator));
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
static uint64_t *simulated_map(Trial *trial, BufferId id, uint32_t rank, bool writes,
                               const MapLayout *map) {
    uint64_t *words = calloc(2 * map->plane_words, sizeof *words);
    Arena *arena = arena_new();
    TouchList touches = words ? sim_touches(trial->run, arena, id, rank, writes) : (TouchList){0};
    array_each (touch, &touches)
        for (unsigned plane = 0; plane < touch->times; plane++)
            set_bits(words + plane * map->plane_words,
                     (uint64_t)touch->bytes.first >> map->granule_shift,
                     (uint64_t)touch->bytes.end >> map->granule_shift);
    arena_free(arena);
    return words;
}

static const char *compare_map(Trial *trial, BufferId id, uint32_t rank, bool writes) {
    const BufferLayout *placed = &trial->program.layout.buffers[id];
    const MapLayout *map = writes ? &placed->writes : &placed->reads;
    if (!map->plane_words)
        return NULL;
    uint64_t *wanted = simulated_map(trial, id, rank, writes, map);
    if (!wanted) {
        trial->device.failure = "a map of touches does not fit in this machine's memory";
        return NULL;
    }
    uint64_t bytes = 2 * map->plane_words * sizeof *wanted;
    Difference found = first_difference(trial, trial->arguments.memory + map->start + rank * bytes,
                                        wanted, bytes, TYPE_U64, false);
    free(wanted);
    if (found.index < 0)
        return NULL;
    int bit = __builtin_ctzll(found.on_device ^ found.in_simulator);
    uint64_t byte = ((uint64_t)found.index % map->plane_words * 64 + (uint64_t)bit)
                    << map->granule_shift;
    bool is_on_device = found.on_device >> bit & 1;
    return arena_format(
        trial->arena, "%s is %s%s %s, but not %s",
        element_name(trial, id, rank,
                     (int64_t)(byte / type_size(trial->spec->buffers.items[id].type))),
        writes ? "written" : "read",
        (uint64_t)found.index < map->plane_words ? "" : " more than once",
        is_on_device ? "on the device" : "in the simulator",
        is_on_device ? "in the simulator" : "on the device");
}

// Ranks do not wait for each other between launches, so a touch of a persistent buffer belongs to
// no one launch.
static const char *compare_touches(Trial *trial) {
    const char *difference = NULL;
    for (BufferId id = 0; id < trial->spec->buffers.count; id++) {
        if (trial->spec->buffers.items[id].is_persistent && trial->spec->launch_count > 1)
            continue;
        for (uint32_t rank = 0; rank < trial->program.layout.ranks; rank++)
            for (int writes = 1; writes >= 0 && !difference; writes--)
                difference = compare_map(trial, id, rank, writes);
    }
    return difference;
}

static bool is_same_place(const Finding *a, const Finding *b) {
    return a->check == b->check && a->span.source == b->span.source &&
           a->span.offset == b->span.offset;
}

// The first that the simulator found among these checks, leaving out the host code's.
static const Finding *simulated(const Trial *trial, unsigned checks) {
    Report host = {.arena = trial->arena};
    point_resolve(trial->arena, trial->spec, trial->point->at, &host);
    array_each (finding, &trial->report->findings) {
        bool is_the_hosts = false;
        array_each (other, &host.findings)
            is_the_hosts |= is_same_place(*finding, *other);
        if ((*finding)->status == STATUS_VIOLATED && checks & BIT((*finding)->check) &&
            !is_the_hosts)
            return *finding;
    }
    return NULL;
}

const char *seen_by_device_alone(const Trial *trial, unsigned checks) {
    Report seen = {.arena = trial->arena};
    sightings_report(trial, &seen);
    array_each (finding, &seen.findings)
        if (checks & BIT((*finding)->check) && !simulated(trial, BIT((*finding)->check)))
            return arena_format(trial->arena, "on the device, but not in the simulator, %s",
                                (*finding)->message);
    return NULL;
}

static const char *seen_by_simulator_alone(const Trial *trial, unsigned checks) {
    const Finding *finding = simulated(trial, checks & ~sightings_checks(trial));
    return finding ? arena_format(trial->arena, "in the simulator, but not on the device, %s",
                                  finding->message)
                   : NULL;
}

// Why the two runs may differ without either being wrong, or NULL.
static const char *why_open(const Trial *trial) {
    if (simulated(trial, BIT(CHECK_UNINITIALIZED)))
        return "an uninitialized value leaves the output open";
    if (report_find(trial->report, CHECK_RACE, NULL, STATUS_UNKNOWN))
        return "the schedule leaves the output open";
    return NULL;
}

static Ruling disagree(const Trial *trial, const char *difference) {
    const char *open = why_open(trial);
    return open ? ruling(trial, STATUS_SKIPPED, "%s: %s", open, difference)
                : (Ruling){STATUS_VIOLATED, difference};
}

// What a run does after a fault is not defined, so the two need only have one in common.
static Ruling compare_faults(const Trial *trial) {
    const Finding *shared = simulated(trial, FAULTS & sightings_checks(trial));
    if (shared)
        return ruling(trial, STATUS_PASSED, "the %s breaks `%s` too", trial_device_name(trial),
                      check_name(shared->check));
    const char *difference = seen_by_device_alone(trial, FAULTS);
    return disagree(trial, difference ? difference : seen_by_simulator_alone(trial, FAULTS));
}

bool can_compare(const Trial *trial) {
    return trial->run && (sim_completed(trial->run) || simulated(trial, FAULTS));
}

Ruling compare_with_simulator(Trial *trial) {
    if (sightings_checks(trial) & FAULTS || simulated(trial, FAULTS))
        return compare_faults(trial);
    if (trial->gave_up)
        return ruling(trial, STATUS_UNKNOWN, "the kernel did not end in time on the %s",
                      trial_device_name(trial));
    const char *difference = compare_touches(trial);
    difference = difference ? difference : compare_contents(trial, false);
    if (trial->device.failure)
        return ruling_on_failure(trial);
    if (difference && trial->program.survey.depends_on_order) {
        report_note(trial->report,
                    "the order of atomics is open, so the device's output was held to "
                    "the spec's keys instead of to the simulator's bits");
        difference = NULL;
    } else if (!difference) {
        difference = seen_by_simulator_alone(trial, VERDICTS & ~BIT(CHECK_RESULT));
    }
    difference =
        difference ? difference : seen_by_device_alone(trial, VERDICTS | BIT(CHECK_HARDWARE));
    if (difference)
        return disagree(trial, difference);
    return ruling(trial, STATUS_PASSED, "the %s and the simulator agree", trial_device_name(trial));
}
