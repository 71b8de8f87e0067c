// `source`: the CUDA file beside the spec.
#include <sys/stat.h>

#include "model/spec/loader.h"

enum { DEFAULT_ARCHITECTURE = 90 };

static Snippet read_defines(Loader *loader, const Node *defines, Span span) {
    Text text = {.arena = loader->arena};
    if (defines && check_map(loader, defines, "`defines`"))
        array_each (entry, &defines->entries) {
            check_identifier(loader, entry->key);
            if (strpbrk(text_of(loader, entry->value), "\r\n"))
                fail(loader->p, entry->value->span, "a macro's text is one line");
            text_add(&text, "#define %s %s\n", entry->key->text, entry->value->text);
        }
    return snippet_at(text_string(&text), defines ? defines->span : span);
}

static const Source *read_file(Loader *loader, const Node *node) {
    const char *name = text_of(loader, node), *from = loader->spec->path,
               *slash = strrchr(from, '/');
    int folder = slash && *name != '/' ? (int)(slash + 1 - from) : 0;
    const char *path = arena_format(loader->arena, "%.*s%s", folder, from, name);
    Error error = {0};
    struct stat file;
    const Source *source = NULL;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        fail(loader->p, node->span, "%s is not a file", path);
    else if (!(source = source_read(loader->arena, path, &error)))
        fail(loader->p, node->span, "%s", error.message);
    return source;
}

void read_source_file(Loader *loader) {
    const Node *node = node_get(loader->root, "source");
    if (!node || !check_keys(loader, node, "`source`", "file functions kernel types defines") ||
        !required(loader, node, "file", "`source`"))
        return;
    const Source *file = read_file(loader, node_get(node, "file"));
    if (!file)
        return;
    int architecture = loader->spec->targets.items[0]->architecture;
    front_file(loader->p, file, read_defines(loader, node_get(node, "defines"), node->span),
               architecture ? architecture : DEFAULT_ARCHITECTURE);
    const Node *functions = node_get(node, "functions");
    size_t count;
    const Node *const *items = items_of(&functions, &count);
    for (size_t i = 0; i < count && !failed(loader->p); i++)
        front_import(loader->p, text_of(loader, items[i]), items[i]->span);
}

Block read_source_kernel(Loader *loader) {
    const Node *node = node_get(loader->root, "source");
    const Node *name = node_get(node, "kernel"), *given = node_get(node, "types");
    Names types = {0};
    if (given && check_map(loader, given, "`types`"))
        array_each (entry, &given->entries)
            names_set(loader->arena, &types, entry->key->text,
                      (void *)front_type(loader->p, snippet_of(loader, entry->value)));
    Declaration *kernel = front_find_kernel(loader->p, text_of(loader, name), name->span);
    return kernel ? front_file_kernel(loader->p, kernel, &types) : (Block){0};
}
