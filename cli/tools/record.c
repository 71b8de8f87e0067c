// `sliceproof record`. The program has standard output, so all that we say goes to standard error.
#include "cli/tools/tools.h"
#include "gpu/gpu.h"

enum { MOST_LISTED = 8 };

static void summarize(Screen *screen, const Recording *recording, const char *folder) {
    size_t saved = recording->saved.count, left_out = recording->left_out.count;
    for (size_t at = 0; at < left_out && (at < MOST_LISTED || !saved); at++)
        screen_line(screen, STYLE_DOUBT, "not recorded: %s", recording->left_out.items[at]);
    if (saved && left_out > MOST_LISTED)
        screen_line(screen, STYLE_DOUBT, "and %zu more, which %s/left-out.txt lists",
                    left_out - MOST_LISTED, folder);
    for (size_t at = 0; at < saved; at++)
        screen_line(screen, STYLE_PLAIN, "recorded: %s/%s", folder, recording->saved.items[at]);
    if (saved && recording->surplus.count)
        screen_line(screen, STYLE_DOUBT,
                    "not recorded: later launches of %s%s; raise --launches, or choose with --skip",
                    recording->surplus.items[0],
                    recording->surplus.count > 1 ? " and of other kernels" : "");
    if (saved)
        screen_line(screen, STYLE_BOLD, "to replay on any machine: sliceproof check %s", folder);
    else
        screen_line(screen, STYLE_BAD, "%s, so %s was not made",
                    left_out ? "no launch could be recorded"
                             : "the program launched no matching kernel",
                    folder);
}

int tool_record(Arena *arena, const Options *options, Error *error) {
    char **command = arena_array(arena, char *, options->operands.count + 1);
    memcpy(command, options->operands.items, options->operands.count * sizeof *command);
    RecordOptions asked = {command,
                           options->record_folder,
                           options->kernel_pattern,
                           options->skipped_launches,
                           options->recorded_launches,
                           options->recorded_bytes};
    Recording recording;
    if (!asked.folder)
        error_set(error, arena, (Span){0}, "record needs -o FOLDER");
    if (error->message || !gpu_record(arena, &asked, &recording, error))
        return EXIT_BAD_INPUT;
    Screen screen = screen_open(arena, stderr, options->colour);
    summarize(&screen, &recording, asked.folder);
    screen_flush(&screen);
    return recording.exit_status;
}
