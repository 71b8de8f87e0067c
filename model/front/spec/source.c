// `source`: the file beside the spec, and how it is to be read.
#include <sys/stat.h>

#include "model/front/spec/loader.h"

static const char source_keys[] =
    "file compile kernel launcher functions types arguments defines include "
    "flags database options constants runtime cache_key";

static const char *path_of(Loader *loader, const Node *node) {
    return path_beside(loader->arena, loader->spec->path, node_text(loader, node));
}

static void read_defines(Loader *loader, const Node *defines, BuildSettings *settings) {
    if (defines && node_check_map(loader, defines, "`defines`"))
        array_each (entry, &defines->entries) {
            // As with -D, the name may be followed by a macro's parameters.
            Node name = *entry->key;
            const char *list = name.text + strcspn(name.text, "(");
            name.text = arena_string(loader->arena, name.text, (size_t)(list - name.text));
            node_check_identifier(loader, &name);
            if (*list && (strpbrk(list, "\r\n=") || strcspn(list, ")") + 1 != strlen(list)))
                c_fail(loader->p, name.span, "a macro's parameters are written as in STORE(p, v)");
            if (strpbrk(node_text(loader, entry->value), "\r\n"))
                c_fail(loader->p, entry->value->span, "a macro's text is one line");
            settings_add_macro(settings, entry->key->text, entry->value->text);
        }
}

static void read_folders(Loader *loader, const Node *list, BuildSettings *settings) {
    size_t count;
    const Node *const *items = node_items(&list, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = path_of(loader, items[i]);
        struct stat folder;
        if (stat(path, &folder) != 0 || !S_ISDIR(folder.st_mode))
            c_fail(loader->p, items[i]->span, "%s is not a folder", path);
        settings_add_folder(settings, items[i]->text, path);
    }
}

static void read_flags(Loader *loader, const Node *list, BuildSettings *settings) {
    Strings flags = {0};
    size_t count;
    const Node *const *items = node_items(&list, &count);
    for (size_t i = 0; i < count; i++)
        array_push(loader->arena, &flags, node_text(loader, items[i]));
    if (count == 1 && list->kind == NODE_TEXT && strstr(list->text, " -"))
        c_fail(loader->p, list->span,
               "`flags` is a list, with one argument in each item: [-a, -b]");
    const char *folder = path_beside(loader->arena, loader->spec->path, ".");
    Error error = {0};
    flags = flags_expand(settings->arena, &flags, folder, &error);
    if (list && error.message)
        c_fail(loader->p, list->span, "%s", error.message);
    settings_add_flags(settings, &flags, folder);
}

// What the spec says comes after what the database does, so that it wins.
static BuildSettings read_settings(Loader *loader, const Node *node, Arena *arena) {
    BuildSettings settings = {.arena = arena};
    const Node *database = node_get(node, "database");
    if (database)
        database_read(&settings, path_of(loader, database), path_of(loader, node_get(node, "file")),
                      database->span, loader->p->error);
    if (settings.has_rival)
        c_note(loader->p,
               "the database builds this file in several ways, and only the first is checked");
    read_folders(loader, node_get(node, "include"), &settings);
    read_defines(loader, node_get(node, "defines"), &settings);
    read_flags(loader, node_get(node, "flags"), &settings);
    return settings;
}

const Source *read_named_file(Loader *loader) {
    const Node *node = node_get(node_get(loader->root, "source"), "file");
    const char *path = path_of(loader, node);
    Error error = {0};
    struct stat file;
    const Source *source = NULL;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        c_fail(loader->p, node->span, "%s is not a file", path);
    else if (!(source = source_read(loader->arena, path, &error)))
        c_fail(loader->p, node->span, "%s", error.message);
    return source;
}

void index_source_file(Loader *loader, Parser *p) {
    const Node *node = node_get(loader->root, "source"), *defines = node_get(node, "defines");
    const Source *file = read_named_file(loader);
    BuildSettings settings = read_settings(loader, node, loader->arena);
    if (!c_failed(loader->p))
        index_cuda_file(p, file, &settings, defines ? defines->span : node->span,
                        architecture_of(loader->spec->targets.items[0]));
}

void index_cuda_file(Parser *p, const Source *file, const BuildSettings *settings, Span span,
                     int architecture) {
    Text lines = {.arena = p->arena};
    array_each (macro, &settings->macros)
        text_add(&lines, "#undef %.*s\n#define %s %s\n", (int)strcspn(macro->name, "("),
                 macro->name, macro->name, macro->text);
    array_each (folder, &settings->folders)
        array_push(p->arena, &p->file_macros.folders, *folder);
    front_file(p, file, snippet_at(text_string(&lines), span), architecture);
}

static void check_kind(Loader *loader, const Node *node, SourceKind kind) {
    const Node *compile = node_get(node, "compile");
    if (kind != SOURCE_CUDA && compile && !node_flag(loader, compile))
        c_fail(loader->p, compile->span, "only a CUDA file can be read without its compiler");
    if (kind != SOURCE_CUDA)
        node_refuse_keys(loader, node, "launcher functions types defines include database",
                         "is for a CUDA file");
    if (kind == SOURCE_TRITON)
        node_refuse_keys(loader, node, "flags", "is for nvcc; Triton takes `options`");
    else
        node_refuse_keys(loader, node, "options constants runtime cache_key",
                         "is for a Triton kernel");
    bool has_launcher = loader->recipe->has_launcher;
    if (!loader->spec->is_compiled)
        node_refuse_keys(loader, node, has_launcher ? "flags" : "arguments flags",
                         "needs `compile: true`");
    else if (kind != SOURCE_PTX && !has_launcher)
        node_required(loader, node, "kernel", "`source`, to be compiled,");
}

static void start_compilation(Loader *loader, const Node *node, SourceKind kind) {
    Recipe *recipe = loader->recipe;
    Arena *arena = recipe->arena;
    const Node *file = node_get(node, "file"), *kernel = node_get(node, "kernel");
    if (recipe->has_launcher)
        kernel = node_get(node, "launcher");
    if (!read_named_file(loader))
        return;
    BuildSettings settings = read_settings(loader, node, arena);
    if (settings.unsafe)
        c_fail(loader->p, node->span, UNSAFE_FLAG_MESSAGE, settings.unsafe);
    // Where no flag can hold a path, specs in any folder share the file's entries in the cache.
    const char *beside = path_of(loader, file);
    array_each (flag, &settings.flags)
        beside = strncmp(*flag, "-D", 2) == 0 ? beside : loader->spec->path;
    const char *folder = path_absolute(arena, path_beside(arena, beside, "."));
    if (c_failed(loader->p))
        return;
    recipe->compilation = arena_make(arena, Compilation);
    *recipe->compilation = (Compilation){arena,
                                         kind,
                                         folder,
                                         path_absolute(arena, path_of(loader, file)),
                                         kind == SOURCE_TRITON ? node_text(loader, kernel) : NULL,
                                         settings.flags,
                                         .span = (kernel ? kernel : file)->span};
}

void read_source_file(Loader *loader) {
    const Node *node = node_get(loader->root, "source");
    if (!node || !node_check_keys(loader, node, "`source`", source_keys) ||
        !node_required(loader, node, "file", "`source`"))
        return;
    SourceKind kind = source_kind_of(node_text(loader, node_get(node, "file")));
    loader->spec->is_compiled = kind != SOURCE_CUDA || node_flag(loader, node_get(node, "compile"));
    loader->recipe->has_launcher = node_get(node, "launcher") != NULL;
    loader->p->file_macros.lists_unknown =
        loader->recipe->has_launcher && loader->spec->is_compiled;
    // What the kernel uses of its file is written out for `gpu`, without the launcher's part.
    loader->p->keeps_host_apart = loader->recipe->has_launcher && !loader->spec->is_compiled;
    check_kind(loader, node, kind);
    if (loader->spec->is_compiled && !loader->recipe->compilation && !c_failed(loader->p))
        start_compilation(loader, node, kind);
    const Node *functions = node_get(node, "functions");
    loader->recipe->reads_file |=
        !loader->spec->is_compiled || functions || loader->recipe->has_launcher;
    if (loader->recipe->reads_file && !c_failed(loader->p))
        index_source_file(loader, loader->p);
    size_t count;
    const Node *const *items = node_items(&functions, &count);
    for (size_t i = 0; i < count && !c_failed(loader->p); i++)
        front_import(loader->p, node_text(loader, items[i]), items[i]->span);
}

Block read_source_kernel(Loader *loader) {
    const Node *node = node_get(loader->root, "source");
    const Node *name = node_get(node, "kernel"), *given = node_get(node, "types");
    Names types = {0};
    if (given && node_check_map(loader, given, "`types`"))
        array_each (entry, &given->entries)
            names_set(loader->arena, &types, entry->key->text,
                      (void *)front_type(loader->p, node_snippet(loader, entry->value)));
    Declaration *kernel = front_find_kernel(loader->p, node_text(loader, name), name->span);
    return kernel ? front_file_kernel(loader->p, kernel, &(KernelBinding){.types = &types})
                  : (Block){0};
}
