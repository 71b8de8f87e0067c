// `recording`: the buffers' contents before and after a launch that `sliceproof record` saved.
#include <unistd.h>

#include "model/front/spec/loader.h"

static void read_files(Loader *loader, const Node *map, const char *what, BufferFiles *files) {
    if (!map || !node_check_map(loader, map, what))
        return;
    array_each (entry, &map->entries) {
        if (!spec_find_buffer(loader->spec, entry->key->text))
            c_fail(loader->p, entry->key->span, "there is no buffer '%s'", entry->key->text);
        array_push(loader->arena, files,
                   {entry->key->text, path_beside(loader->arena, loader->spec->path,
                                                  node_text(loader, entry->value))});
    }
}

void read_recording_version(Loader *loader) {
    const Node *node = node_get(loader->root, "recording");
    if (!node || !node_check_map(loader, node, "`recording`"))
        return;
    const Node *version = node_required(loader, node, "version", "`recording`");
    if (version && read_number(loader, node_snippet(loader, version)) != RECORDING_VERSION)
        c_fail(loader->p, version->span,
               "this sliceproof reads recordings of version %d; a newer one made this",
               RECORDING_VERSION);
}

void read_recording(Loader *loader) {
    const Node *node = node_get(loader->root, "recording");
    if (!node)
        return;
    node_check_keys(loader, node, "`recording`", "version before after");
    loader->spec->is_recorded = true;
    const char *left_out = path_beside(loader->arena, loader->spec->path, "../left-out.txt");
    if (access(left_out, F_OK) == 0)
        array_push(loader->arena, &loader->spec->notes,
                   arena_format(loader->arena, "other launches could not be recorded: see %s",
                                path_normalize(loader->arena, left_out)));
    read_files(loader, node_get(node, "before"), "`before`", &loader->spec->recorded_before);
    read_files(loader, node_get(node, "after"), "`after`", &loader->spec->recorded_after);
    array_each (entry, &node->entries)
        if (strcmp(entry->key->text, "after") == 0 && loader->spec->recorded_before.count &&
            !loader->spec->recorded_after.count)
            loader->spec->missing_output = entry->key->span;
}
