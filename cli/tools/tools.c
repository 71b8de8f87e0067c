#include "cli/tools/tools.h"

#include "cli/work/cases.h"
#include "gpu/gpu.h"

// Each of these returns the text to print, or NULL after setting the error.

static const char *draft_spec(Arena *arena, const Options *options, Error *error) {
    const char *path = options->operands.items[0], *kernel = options->operands.items[1];
    const Source *cuda = source_read(arena, path, error);
    return cuda ? spec_draft(arena, cuda, path, kernel, error) : NULL;
}

static const char *import_plan(Arena *arena, const Options *options, Error *error) {
    const Source *plan = source_read(arena, options->operands.items[0], error);
    const Source *spec = plan ? plan_import(arena, plan, &options->plan, error) : NULL;
    return spec ? spec->text : NULL;
}

static const Spec *load(Arena *arena, const Options *options, Error *error) {
    LoadOptions loading = options_for_loading(arena, options);
    return spec_load(arena, options->operands.items[0], &loading, error);
}

static const char *print_ir(Arena *arena, const Options *options, Error *error) {
    const Spec *spec = load(arena, options, error);
    if (!spec)
        return NULL;
    Text text = {.arena = arena};
    spec_print(&text, spec);
    return text_string(&text);
}

static const char *emit_cuda(Arena *arena, const Options *options, Error *error) {
    const Spec *spec = load(arena, options, error);
    if (!spec)
        return NULL;
    Report report = {.arena = arena};
    Control control = {.deadline = options->timeout > 0 ? clock_seconds() + options->timeout : 0};
    CaseList cases = cases_choose(spec, options, &control, &report);
    const char *cuda = report.error.message ? NULL : gpu_emit(spec, cases.items, &report);
    *error = report.error;
    if (!cuda)
        error_set(error, arena, spec->launch_span, "this case launches no kernel");
    return error->message ? NULL : cuda;
}

static const char *generate(Arena *arena, const Options *options, Error *error) {
    switch (options->command) {
    case COMMAND_INIT: return draft_spec(arena, options, error);
    case COMMAND_IMPORT: return import_plan(arena, options, error);
    case COMMAND_IR: return print_ir(arena, options, error);
    default: return emit_cuda(arena, options, error);
    }
}

bool tool_run(Arena *arena, const Options *options, Error *error) {
    Screen screen = screen_open(arena, stdout, options->colour);
    if (options->shows_help) {
        show_help(&screen, options->command);
    } else if (options->shows_version) {
        screen_line(&screen, STYLE_PLAIN, "sliceproof " SLICEPROOF_VERSION);
    } else if (options->command == COMMAND_TARGETS) {
        show_targets(&screen, options->prints_json);
    } else if (options->command == COMMAND_EXPLAIN) {
        show_check(&screen, options->operands.count ? options->operands.items[0] : NULL, error);
    } else {
        const char *text = generate(arena, options, error);
        // A file must get the very bytes; a terminal must not be steered by them.
        if (text)
            text_add(&screen.text, "%s", is_terminal(stdout) ? harmless_lines(arena, text) : text);
    }
    screen_flush(&screen);
    return !error->message;
}
