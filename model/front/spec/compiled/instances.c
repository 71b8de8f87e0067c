// Finds the instances of a compiled kernel that the params reach, by running the host's code.
// Each one found is truly launched. That none is missing is left to the prover.
#include <stdlib.h>
#include <string.h>

#include "model/eval/address.h"
#include "model/front/spec/recipe.h"

enum { FIRST_VALUES = 20, RANDOM_POINTS = 200, TRITON_DIVISOR = 16 };

const char instances_subject[] = "compiled instances";

typedef struct Sampler {
    Arena *arena;
    const TargetGroup *group;
    const Control *control;
    Instances found; // their specializations are left to `holds`
    uint64_t *holds; // by selector: the specialization has held at every point
} Sampler;

static uint64_t *new_instance(Arena *arena, const TargetGroup *group, const Case *at) {
    size_t first = group->selectors.count, params = group->outline->params.count;
    uint64_t *selected = arena_array(arena, uint64_t, first + params);
    for (size_t i = 0; at && i < params; i++)
        selected[first + i] = (uint64_t)at->params[i];
    return selected;
}

// False if nothing is launched at this case.
static bool select_at(const TargetGroup *group, const Case *at, bool uses_addresses,
                      uint64_t selected[]) {
    Report report = {.arena = arena_new()};
    const Point *point = point_resolve(report.arena, group->outline, at, &report);
    bool is_reached = point->outcome == POINT_LAUNCHES || point->outcome == POINT_REFUSED;
    is_reached = is_reached && point_integer(point, group->outline->is_launched);
    Evaluator evaluator = {point, .variables = point->variables};
    for (size_t i = 0; is_reached && i < group->selectors.count; i++) {
        const Selector *selector = &group->selectors.items[i];
        selected[i] = evaluate(&evaluator, selector->value).bits;
        if (selected[i] || !selector->pointer || !uses_addresses)
            continue;
        Value pointer = evaluate(&evaluator, selector->pointer);
        selected[i] = address_of_pointer(point, pointer).bits % TRITON_DIVISOR == 0;
    }
    arena_free(report.arena);
    return is_reached;
}

Instances instances_of_case(Arena *arena, const TargetGroup *group, const Case *at) {
    Instances instances = {0};
    uint64_t *selected = new_instance(arena, group, at);
    if (select_at(group, at, true, selected))
        array_push(arena, &instances, selected);
    return instances;
}

static bool is_over(const Sampler *sampler) {
    return sampler->found.count > MAX_INSTANCES || control_should_stop(sampler->control);
}

// Returns the number of the instance that this case launches, or SIZE_MAX.
static size_t sample_case(Sampler *sampler, const Case *at) {
    const Selectors *selectors = &sampler->group->selectors;
    uint64_t *selected = new_instance(sampler->arena, sampler->group, at);
    if (is_over(sampler) || spec_unmet_assumption(sampler->group->outline, at->params) ||
        !select_at(sampler->group, at, false, selected))
        return SIZE_MAX;
    for (size_t i = 0; i < selectors->count; i++)
        if (selectors->items[i].is_specialization) {
            sampler->holds[i] &= selected[i];
            selected[i] = 0;
        }
    for (size_t i = 0; i < sampler->found.count; i++)
        if (memcmp(sampler->found.items[i], selected, selectors->count * sizeof *selected) == 0)
            return i;
    array_push(sampler->arena, &sampler->found, selected);
    return sampler->found.count - 1;
}

static size_t sample(Sampler *sampler, const int64_t *params) {
    return sample_case(sampler, &(Case){.params = params});
}

// A param's values are numbered from 0, in rising order.
static uint64_t last_place(const Param *param) {
    return param->choices.count
               ? param->choices.count - 1
               : ((uint64_t)param->max - (uint64_t)param->min) / (uint64_t)param->multiple_of;
}

static int64_t value_at(const Param *param, uint64_t place) {
    return param->choices.count
               ? param->choices.items[place]
               : (int64_t)((uint64_t)param->min + place * (uint64_t)param->multiple_of);
}

typedef struct Sweep {
    Sampler *sampler;
    int64_t *params;
    size_t index; // of the one that changes
} Sweep;

static size_t sample_place(const Sweep *sweep, uint64_t place) {
    const Param *param = &sweep->sampler->group->outline->params.items[sweep->index];
    sweep->params[sweep->index] = value_at(param, place);
    return sample(sweep->sampler, sweep->params);
}

// Launchers choose by thresholds, so bisection finds the instances that lie between two samples.
static void find_steps(const Sweep *sweep, uint64_t low, size_t at_low, uint64_t high,
                       size_t at_high) {
    for (size_t steps = 0; at_low != at_high && low + 1 < high && steps < MAX_INSTANCES; steps++) {
        uint64_t end = high;
        size_t at_end = at_high;
        while (low + 1 < end) {
            uint64_t middle = low + (end - low) / 2;
            size_t at_middle = sample_place(sweep, middle);
            *(at_middle == at_low ? &low : &end) = middle;
            at_end = at_middle == at_low ? at_end : at_middle;
        }
        low = end;
        at_low = at_end;
    }
}

static void sweep_param(Sampler *sampler, const int64_t *start, size_t index) {
    const Spec *spec = sampler->group->outline;
    Sweep sweep = {sampler, arena_copy(sampler->arena, start, spec->params.count, sizeof *start),
                   index};
    const Param *param = &spec->params.items[index];
    uint64_t last = last_place(param),
             dense = param->choices.count ? 2 * MAX_INSTANCES : FIRST_VALUES;
    size_t before = sample_place(&sweep, 0);
    for (uint64_t place = 0; place < last && !is_over(sampler);) {
        uint64_t step = place < dense ? 1 : place, next = last - place < step ? last : place + step;
        size_t known = sampler->found.count, after = sample_place(&sweep, next);
        if (sampler->found.count > known && before != SIZE_MAX)
            find_steps(&sweep, place, before, next, after);
        place = next;
        before = after;
    }
}

// Every magnitude is as likely as any other.
static void sample_at_random(Sampler *sampler) {
    const Spec *spec = sampler->group->outline;
    int64_t *params = arena_array(sampler->arena, int64_t, spec->params.count);
    for (uint64_t point = 0; point < RANDOM_POINTS; point++) {
        for (size_t i = 0; i < spec->params.count; i++) {
            uint64_t last = last_place(&spec->params.items[i]), bits = random_bits(point, i);
            unsigned width = last ? 64 - (unsigned)__builtin_clzll(last) : 1;
            uint64_t place = random_bits(bits, 0) >> (63 - bits % width);
            params[i] = value_at(&spec->params.items[i], place < last ? place : last);
        }
        sample(sampler, params);
    }
}

static void sample_all(Sampler *sampler) {
    const Spec *spec = sampler->group->outline;
    int64_t *least = arena_array(sampler->arena, int64_t, spec->params.count);
    for (size_t i = 0; i < spec->params.count; i++)
        least[i] = spec->params.items[i].min;
    const int64_t *start = spec->cases.count ? spec->cases.items->params : least;
    for (size_t i = 0; i < spec->params.count; i++)
        sweep_param(sampler, start, i);
    sample(sampler, least);
    array_each (at, &spec->cases)
        sample(sampler, at->params);
    sample_at_random(sampler);
    array_each (at, &sampler->group->witnesses)
        sample_case(sampler, at);
}

Instances instances_of_proof(Arena *arena, const TargetGroup *group, const Control *control) {
    const Selectors *selectors = &group->selectors;
    Sampler sampler = {arena, group, control, .holds = new_instance(arena, group, NULL)};
    bool is_constant = true;
    for (size_t i = 0; i < selectors->count; i++) {
        const Expr *value = selectors->items[i].value;
        is_constant &= value->op == OP_CONSTANT;
        sampler.holds[i] = value->op == OP_CONSTANT ? value->bits : true;
    }
    if (is_constant) {
        array_push(arena, &sampler.found, sampler.holds);
        return sampler.found;
    }
    sample_all(&sampler);
    array_each (selected, &sampler.found)
        for (size_t i = 0; i < selectors->count; i++)
            if (selectors->items[i].is_specialization)
                ((uint64_t *)*selected)[i] = sampler.holds[i];
    return sampler.found;
}

bool instances_equal(const TargetGroup *group, const Instances *a, const Instances *b) {
    bool are_equal = a->count == b->count;
    for (size_t i = 0; are_equal && i < a->count; i++)
        are_equal =
            memcmp(a->items[i], b->items[i], group->selectors.count * sizeof(uint64_t)) == 0;
    return are_equal;
}
