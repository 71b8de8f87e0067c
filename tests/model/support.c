#include "support.h"

Arena *arena;

int open_arena(void **state) {
    (void)state;
    arena = arena_new();
    return 0;
}

int close_arena(void **state) {
    (void)state;
    arena_free(arena);
    return 0;
}

static const Spec *try_load(const char *text, const LoadOptions *options, Error *error) {
    return spec_parse(arena,
                      source_from_text(arena, "tests/model/files/spec.yaml", text, strlen(text)),
                      options, error);
}

const Spec *load_with(const char *text, const LoadOptions *options) {
    Error error = {0};
    const Spec *spec = try_load(text, options, &error);
    if (!spec)
        fail_msg("line %u: %s\n%s", span_locate(error.span).line, error.message, text);
    return spec;
}

const Spec *load_text(const char *text) {
    return load_with(text, &(LoadOptions){0});
}

void assert_refused(const char *text, unsigned line, const char *words) {
    Error error = {0};
    if (try_load(text, &(LoadOptions){0}, &error))
        fail_msg("accepted, where '%s' was expected:\n%.600s", words, text);
    else if (!strstr(error.message, words) || (line && span_locate(error.span).line != line))
        fail_msg("line %u: %s\nexpected line %u: %s\n%.600s", span_locate(error.span).line,
                 error.message, line, words, text);
}

void assert_holds(const char *text, const char *words) {
    if (!strstr(text, words))
        fail_msg("'%s' is not in:\n%s", words, text);
}

static const Point *resolve_into(const Spec *spec, const int64_t *params, Report *report) {
    Case *at = arena_make(arena, Case);
    at->params = params;
    return point_resolve(arena, spec, at, report);
}

const char *violations_at(const Spec *spec, const int64_t *params) {
    Report report = {.arena = arena};
    resolve_into(spec, params, &report);
    Text text = {.arena = arena};
    for (Check check = 0; check < CHECK_COUNT; check++) {
        bool is_violated = false;
        array_each (finding, &report.findings)
            is_violated |= (*finding)->check == check && (*finding)->status == STATUS_VIOLATED;
        if (is_violated)
            text_add(&text, "%s ", check_name(check));
    }
    return text_string(&text);
}

const Point *point_at(const Spec *spec, const int64_t *params) {
    return resolve_into(spec, params, &(Report){.arena = arena});
}

const char *host_variable_text(const Point *point, const char *name) {
    for (size_t i = point->spec->variables.count; i-- > 0;) {
        const Variable *variable = &point->spec->variables.items[i];
        if (variable->name && strcmp(variable->name, name) == 0)
            return arena_format(arena, "%s %s", type_name(variable->type),
                                number_string(arena, variable->type, point->variables[i].bits));
    }
    return "none";
}

const char *ir_of(const Spec *spec) {
    Text text = {.arena = arena};
    spec_print(&text, spec);
    return text_string(&text);
}

const char *repeated(const char *text, size_t times) {
    Text all = {.arena = arena};
    for (size_t i = 0; i < times; i++)
        text_add_bytes(&all, text, strlen(text));
    return text_string(&all);
}
