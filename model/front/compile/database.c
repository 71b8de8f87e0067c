// A file's flags from a compilation database, as CMake, Ninja, Meson and Bear write it.
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

#include "model/front/compile/compile.h"

enum { MAX_RESPONSE_DEPTH = 8 };

// These choose what is written, or for which architecture, and the tool chooses that itself.
static const char *const dropped_alone[] = {
    "-c",      "--compile", "-ptx",
    "--ptx",   "-cubin",    "--cubin",
    "-fatbin", "--fatbin",  "-M",
    "-MM",     "-MD",       "-MMD",
    "-MP",     "-dlto",     "-lto",
    "-keep",   "--keep",    "-g",
    "-shared", "-E",        "--generate-dependencies-with-compile"};
static const char *const dropped_with_value[] = {"-o",        "--output-file",
                                                 "-x",        "--x",
                                                 "-MF",       "--dependency-output",
                                                 "-MT",       "--dependency-target-name",
                                                 "-arch",     "--gpu-architecture",
                                                 "-code",     "--gpu-code",
                                                 "-gencode",  "--generate-code",
                                                 "-t",        "--threads",
                                                 "-Werror",   "--Werror",
                                                 "-keep-dir", "--keep-dir",
                                                 "-Xfatbin",  "--fatbin-options",
                                                 "-odir",     "--output-directory"};
// Each is `-c -rdc=true`.
static const char *const relocatable[] = {"-dc", "--device-c"};
// The next word is a flag of another tool, even if nvcc has one of its name.
static const char *const hand_on[] = {
    "-Xcompiler",       "--compiler-options", "-Xptxas",          "--ptxas-options", "-Xlinker",
    "--linker-options", "-Xnvlink",           "--nvlink-options", "-Xcudafe",        "-Xcicc"};
static const char *const take_a_path[] = {
    "-I", "--include-path", "-isystem", "--system-include", "-include", "--pre-include"};

typedef struct Command {
    Arena *arena;
    const char *directory;
    struct stat file;
    bool keeps_all; // only files of options are replaced
    Strings flags;
    Error *error;
    bool has_rival;
} Command;

// Splits as a shell does, and expands nothing.
static Strings split_words(Arena *arena, const char *at) {
    static const char spaces[] = " \t\r\n";
    Strings words = {0};
    while (*(at += strspn(at, spaces))) {
        Text word = {.arena = arena};
        for (char quote = 0; *at && (quote || !strchr(spaces, *at)); at++) {
            if (quote ? *at == quote : *at == '"' || *at == '\'') {
                quote = (char)(quote ? '\0' : *at);
                continue;
            }
            at += *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1])));
            text_add_bytes(&word, at, 1);
        }
        array_push(arena, &words, text_string(&word));
    }
    return words;
}

static const char *path_in(const Command *command, const char *name) {
    return *name == '/' ? name : arena_format(command->arena, "%s/%s", command->directory, name);
}

static bool names_the_file(const Command *command, const char *name) {
    struct stat file;
    return stat(path_in(command, name), &file) == 0 && file.st_dev == command->file.st_dev &&
           file.st_ino == command->file.st_ino;
}

static bool is_dropped(const Command *command, const Strings *words, size_t *at) {
    if (string_is_among(words->items[*at], dropped_alone, COUNT_OF(dropped_alone)))
        return true;
    for (size_t i = 0; i < COUNT_OF(dropped_with_value); i++)
        if (flag_value(words, at, dropped_with_value[i]))
            return true;
    return names_the_file(command, words->items[*at]);
}

// The compiler will run in another folder. A header that is not there may be on the search path.
static bool add_path_flag(Command *command, const Strings *words, size_t *at) {
    for (size_t i = 0; i < COUNT_OF(take_a_path); i++) {
        const char *name = flag_value(words, at, take_a_path[i]);
        if (!name)
            continue;
        struct stat file;
        const char *path = path_in(command, name);
        array_push(command->arena, &command->flags, take_a_path[i]);
        array_push(command->arena, &command->flags, stat(path, &file) == 0 ? path : name);
        return true;
    }
    return false;
}

static const char *response_file(const Strings *words, size_t *at) {
    const char *name = flag_value(words, at, "--options-file");
    name = name ? name : flag_value(words, at, "-optf");
    return name || *words->items[*at] != '@' ? name : words->items[*at] + 1;
}

static void add_words(Command *command, const Strings *words, size_t first, unsigned depth) {
    for (size_t at = first; at < words->count && !command->error->message; at++) {
        const char *name = response_file(words, &at);
        if (name && depth == MAX_RESPONSE_DEPTH) {
            error_set(command->error, command->arena, (Span){0},
                      "files of options nest deeper than the limit of %d", MAX_RESPONSE_DEPTH);
        } else if (name) {
            const Source *file =
                source_read(command->arena, path_in(command, name), command->error);
            Strings inner = split_words(command->arena, file ? file->text : "");
            add_words(command, &inner, 0, depth + 1);
        } else if (string_is_among(words->items[at], hand_on, COUNT_OF(hand_on)) &&
                   at + 1 < words->count) {
            array_push(command->arena, &command->flags, words->items[at++]);
            array_push(command->arena, &command->flags, words->items[at]);
        } else if (string_is_among(words->items[at], relocatable, COUNT_OF(relocatable))) {
            array_push(command->arena, &command->flags, "-rdc=true");
        } else if (command->keeps_all ||
                   (!is_dropped(command, words, &at) && !add_path_flag(command, words, &at))) {
            array_push(command->arena, &command->flags, words->items[at]);
        }
    }
}

Strings flags_expand(Arena *arena, const Strings *flags, const char *folder, Error *error) {
    Command command = {arena, folder, .keeps_all = true, .error = error};
    add_words(&command, flags, 0, 0);
    return command.flags;
}

static const char *copy_of(Arena *arena, const json_t *text) {
    return arena_format(arena, "%s", json_is_string(text) ? json_string_value(text) : "");
}

static Strings words_of(Arena *arena, const json_t *entry) {
    const json_t *list = json_object_get(entry, "arguments");
    Strings words = {0};
    for (size_t i = 0; i < json_array_size(list); i++)
        array_push(arena, &words, copy_of(arena, json_array_get(list, i)));
    return list ? words : split_words(arena, copy_of(arena, json_object_get(entry, "command")));
}

// A launcher, such as ccache, may come before the compiler.
static size_t first_flag(const Strings *words) {
    for (size_t at = 0; at + 1 < words->count && *words->items[at] != '-'; at++)
        if (strstr(basename(words->items[at]), "nvcc"))
            return at + 1;
    return 0;
}

static bool are_same(const Strings *a, const Strings *b) {
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

// It takes the file's first command, and notes whether another has other flags.
static void read_entry(Command *command, const json_t *entries, const char *path,
                       const char *file) {
    Arena *arena = command->arena;
    const char *other_compiler = NULL;
    Command taken = {0};
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        command->directory =
            path_beside(arena, path, copy_of(arena, json_object_get(entry, "directory")));
        if (!names_the_file(command, copy_of(arena, json_object_get(entry, "file"))))
            continue;
        Strings words = words_of(arena, entry);
        size_t first = first_flag(&words);
        if (!first) {
            other_compiler = words.count ? words.items[0] : "an empty command";
        } else if (!taken.directory) {
            taken = *command;
            add_words(&taken, &words, first, 0);
        } else {
            Command other = {arena, command->directory, command->file, .error = &(Error){0}};
            add_words(&other, &words, first, 0);
            taken.has_rival |= !are_same(&taken.flags, &other.flags);
        }
    }
    if (taken.directory) {
        *command = taken;
        return;
    }
    if (other_compiler)
        error_set(command->error, arena, (Span){0}, "%s builds %s with %s, not with nvcc", path,
                  file, other_compiler);
    error_set(command->error, arena, (Span){0},
              "%s has no command for %s; for a header, name a .cu file that includes it", path,
              file);
}

bool database_read(BuildSettings *settings, const char *database, const char *file, Span span,
                   Error *error) {
    Arena *arena = settings->arena;
    struct stat status;
    if (stat(database, &status) == 0 && S_ISDIR(status.st_mode))
        database = arena_format(arena, "%s/compile_commands.json", database);
    Error cause = {0};
    Command command = {arena, .error = &cause};
    const Source *text = source_read(arena, database, &cause);
    json_error_t problem;
    json_t *entries = text ? json_loadb(text->text, text->size, 0, &problem) : NULL;
    if (text && !entries)
        error_set(&cause, arena, span, "%s:%d: %s", database, problem.line, problem.text);
    else if (text && !json_is_array(entries))
        error_set(&cause, arena, span, "%s is no list of commands", database);
    stat(file, &command.file);
    read_entry(&command, entries, path_absolute(arena, database), file);
    json_decref(entries);
    if (cause.message)
        return error_set(error, arena, span, "%s", cause.message);
    settings->has_rival = command.has_rival;
    settings_add_flags(settings, &command.flags, command.directory);
    return true;
}
