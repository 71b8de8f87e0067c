// Holds a spec's launch to recorded ones. A recording has no params, so they are searched for among
// the numbers that it does have.
#include <glob.h>

#include "gpu/gpu.h"
#include "gpu/record/call.h"
#include "gpu/record/instance.h"

enum { MOST_POINTS = 100000, FINALISTS = 3 };

typedef ARRAY(int64_t) Numbers;

typedef struct Matcher {
    Arena *arena;
    const Spec *spec;
    const Control *control;
    Call recorded;
    Numbers scalars, sizes; // the recorded integer arguments, and its buffers' bytes
    Numbers *candidates;    // for each param
    struct {
        int64_t *params;
        int score;
    } best[FINALISTS];
} Matcher;

static bool has_number(const Numbers *numbers, int64_t wanted) {
    array_each (number, numbers)
        if (*number == wanted)
            return true;
    return false;
}

static void list_numbers(Matcher *matcher) {
    const Call *call = &matcher->recorded;
    const Expr *pointer = NULL;
    array_each (argument, &call->arguments)
        array_each (piece, &argument->pieces)
            for (unsigned size = sizeof(int32_t);
                 piece->value->type != TYPE_POINTER && size <= sizeof(int64_t); size *= 2) {
                uint64_t bits = call_bits(call, argument, piece->offset, size, &pointer);
                array_push(matcher->arena, &matcher->scalars,
                           size == sizeof(int32_t) ? (int32_t)bits : (int64_t)bits);
            }
    array_each (map, &call->point->spec->compiled->tensor_maps)
        for (unsigned axis = 0; axis < map->box.dimensions; axis++)
            array_push(matcher->arena, &matcher->scalars,
                       (int64_t)call_value(call, map->box.sizes[axis]).bits);
    for (BufferId id = 0; id < call->point->spec->own_buffer_count; id++)
        array_push(matcher->arena, &matcher->sizes, call_buffer_bytes(call, id));
}

static void offer(Matcher *matcher, size_t param, int64_t value) {
    if (param_allows(&matcher->spec->params.items[param], value) &&
        !has_number(&matcher->candidates[param], value))
        array_push(matcher->arena, &matcher->candidates[param], value);
}

// The likeliest come first: arguments, extents, and then the factors of the buffers' sizes.
static void list_candidates(Matcher *matcher, size_t param) {
    const Param *range = &matcher->spec->params.items[param];
    const int64_t *launch = matcher->recorded.point->launch;
    array_each (scalar, &matcher->scalars)
        offer(matcher, param, *scalar);
    for (int field = LAUNCH_GRID; field < LAUNCH_BLOCK + 3; field++)
        offer(matcher, param, launch[field]);
    array_each (choice, &range->choices)
        offer(matcher, param, *choice);
    array_each (size, &matcher->sizes)
        for (int64_t element = 1; element <= (int64_t)sizeof(uint64_t) && *size % element == 0;
             element *= 2) {
            offer(matcher, param, *size / element);
            array_each (scalar, &matcher->scalars)
                if (*scalar > 0 && *size / element % *scalar == 0)
                    offer(matcher, param, *size / element / *scalar);
        }
    offer(matcher, param, range->min);
}

// How much of the recording a point accounts for. It compiles nothing, so it cannot tell which
// argument is which.
static int score_of(const Matcher *matcher, const int64_t *params) {
    const Spec *spec = matcher->spec;
    if (spec_unmet_assumption(spec, params))
        return 0;
    Arena *arena = arena_new();
    const Point *point =
        point_resolve(arena, spec, &(Case){.params = params}, &(Report){.arena = arena});
    int score = 1;
    for (size_t at = 0; at < spec->params.count; at++)
        score += has_number(&matcher->scalars, params[at]);
    for (int field = LAUNCH_GRID; point->outcome != POINT_FAULTED && field < LAUNCH_BLOCK + 3;
         field++)
        score += point->launch[field] == matcher->recorded.point->launch[field];
    for (BufferId id = 0; point->outcome != POINT_FAULTED && id < spec->own_buffer_count; id++)
        score += 2 * has_number(&matcher->sizes, call_buffer_bytes(&(Call){.point = point}, id));
    arena_free(arena);
    return score;
}

// False if it did not get through all combinations of the candidates.
static bool search(Matcher *matcher) {
    size_t count = matcher->spec->params.count,
           *digits = arena_array(matcher->arena, size_t, count + 1);
    int64_t *params = arena_array(matcher->arena, int64_t, count + 1);
    for (int tried = 0; !digits[count]; tried++) {
        if (tried == MOST_POINTS || control_should_stop(matcher->control))
            return false;
        for (size_t at = 0; at < count; at++)
            params[at] = matcher->candidates[at].items[digits[at]];
        int score = score_of(matcher, params), place = FINALISTS;
        for (; place > 0 && score > matcher->best[place - 1].score; place--)
            if (place < FINALISTS)
                matcher->best[place] = matcher->best[place - 1];
        if (place < FINALISTS) {
            matcher->best[place].params =
                arena_copy(matcher->arena, params, count + 1, sizeof *params);
            matcher->best[place].score = score;
        }
        size_t carry = 0;
        while (++digits[carry] == (carry < count ? matcher->candidates[carry].count : 0))
            digits[carry++] = 0;
    }
    return true;
}

static const char *last_name(const char *name) {
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

// A kernel that is written in the spec has no name, and stands for any.
static bool is_same_kernel(Arena *arena, const Spec *spec, const Spec *recorded) {
    const char *name =
        spec->compiled ? ptx_source_name(arena, spec->compiled->entry) : spec->native.name;
    return !name || strcmp(last_name(name),
                           last_name(ptx_source_name(arena, recorded->compiled->entry))) == 0;
}

// False if the recording is of another kernel, or on an error.
static bool match_launch(Matcher *matcher, const char *path, Report *report) {
    const Spec *spec = matcher->spec;
    Arena *arena = matcher->arena;
    list_numbers(matcher);
    matcher->candidates = arena_array(arena, Numbers, spec->params.count);
    for (size_t param = 0; param < spec->params.count; param++)
        list_candidates(matcher, param);
    bool is_complete = search(matcher);
    Differences fewest = {0};
    const int64_t *nearest = NULL;
    const char *doubt = NULL; // whether the nearest is the recorded instance
    for (size_t at = 0;
         at < FINALISTS && matcher->best[at].params && (!nearest || fewest.count || doubt); at++) {
        SpecAtCase *point = spec_for_case(arena, spec, &(Case){.params = matcher->best[at].params},
                                          matcher->control, &report->error)
                                .items;
        if (!point)
            return false;
        if (!is_same_kernel(arena, point->spec, matcher->recorded.point->spec))
            continue; // a launcher may launch another at other params
        Call call = call_at(arena, point->spec, &point->at);
        Differences differences = call_compare(arena, &call, &matcher->recorded);
        const char *own_doubt = instance_compare(arena, &call, &matcher->recorded, &differences);
        if (!nearest || differences.count < fewest.count || (!differences.count && !own_doubt)) {
            doubt = own_doubt;
            fewest = differences;
            nearest = matcher->best[at].params;
        }
    }
    if (!nearest && matcher->best[0].params)
        return false;
    if (nearest && !fewest.count && doubt) {
        report_add(report, CHECK_ASSERT, path, STATUS_UNKNOWN, spec->launch_span,
                   "the launch fits the recorded one, but %s", doubt);
    } else if (nearest && !fewest.count) {
        report_add(report, CHECK_ASSERT, path, STATUS_PASSED, (Span){0},
                   "the launch is the recorded one");
    } else if (!nearest || !is_complete) {
        report_add(report, CHECK_ASSERT, path, STATUS_UNKNOWN, spec->launch_span,
                   "no params were found that give the recorded launch; name some with --set");
    } else {
        Finding *finding = report_violation(
            report, spec, &(Case){.params = nearest}, CHECK_ASSERT, path, spec->launch_span,
            "the launch is not the recorded one: at the nearest params, %s", fewest.items[0]);
        for (size_t at = 1; finding && at < fewest.count; at++)
            array_push(arena, &finding->details, fewest.items[at]);
    }
    return true;
}

void gpu_check_against(const Spec *spec, const char *folder, const Control *control,
                       Report *report) {
    Arena *arena = report->arena;
    glob_t found = {0};
    size_t matched = 0;
    Text pattern = {.arena = arena};
    for (const char *at = folder; *at; at++)
        text_add(&pattern, "%s%c", *at == '/' ? "" : "\\", *at);
    glob(arena_format(arena, "%s/{,*/}spec.yaml", text_string(&pattern)), GLOB_BRACE, NULL, &found);
    for (size_t at = 0; at < found.gl_pathc && !report->error.message; at++) {
        const char *path = arena_format(arena, "%s", found.gl_pathv[at]);
        const Spec *outline =
            spec_load(arena, path, &(LoadOptions){.control = *control}, &report->error);
        if (!outline || !outline->is_recorded || outline->params.count)
            continue;
        SpecAtCase *point =
            spec_for_case(arena, outline, &(Case){0}, control, &report->error).items;
        if (point && point->spec->compiled)
            matched += match_launch(&(Matcher){arena, spec, control,
                                               .recorded = call_at(arena, point->spec, &point->at)},
                                    path, report);
    }
    globfree(&found);
    if (!matched && !report->error.message)
        error_set(&report->error, arena, spec->launch_span,
                  "%s holds no recorded launch of this kernel", folder);
}
