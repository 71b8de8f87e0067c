#include "tests/gpu/support.h"

#include <glob.h>
#include <stdlib.h>

Gpu *gpu;

static void close_gpu(void) {
    gpu_close(gpu);
}

bool find_gpu(void) {
    gpu = gpu_open();
    const char *why = atexit(close_gpu) ? "atexit() failed" : gpu_unavailable(gpu);
    if (why)
        print_message("%s\n", why);
    return !why;
}

int arena_setup(void **state) {
    *state = arena_new();
    return 0;
}

int arena_teardown(void **state) {
    arena_free(*state);
    return 0;
}

static const Spec *loaded(const Spec *spec, const Error *error) {
    if (!spec)
        fail_msg("line %u: %s", span_locate(error->span).line, error->message);
    return spec;
}

const Spec *parse_spec(Arena *arena, const char *text) {
    Error error = {0};
    const Source *source = source_from_text(arena, "tests/gpu/inline.yaml", text, strlen(text));
    return loaded(spec_parse(arena, source, &(LoadOptions){0}, &error), &error);
}

const Spec *load_spec(Arena *arena, const char *path) {
    Error error = {0};
    return loaded(spec_load(arena, path, &(LoadOptions){0}, &error), &error);
}

const Case *first_case(const Spec *spec) {
    static const Case only = {0};
    assert_true(spec->cases.count || !spec->params.count);
    return spec->cases.count ? spec->cases.items : &only;
}

const Point *first_point(Arena *arena, const Spec *spec) {
    return point_resolve(arena, spec, first_case(spec), &(Report){.arena = arena});
}

void each_file(Arena *arena, const char *pattern, void (*visit)(Arena *arena, const char *path)) {
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t at = 0; at < found.gl_pathc; at++)
        visit(arena, arena_format(arena, "%s", found.gl_pathv[at]));
    globfree(&found);
}

void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in \"%.400s\"", part, text ? text : "(null)");
}
