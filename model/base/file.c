#include "model/base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool write_and_close(FILE *file, const Bytes parts[], size_t count) {
    if (!file)
        return false;
    bool is_written = true;
    for (size_t i = 0; i < count && is_written; i++)
        is_written = parts[i].size == 0 || fwrite(parts[i].start, parts[i].size, 1, file) == 1;
    return fclose(file) == 0 && is_written;
}

// `old` describes the file that is there now, or is NULL.
static bool replace(Arena *arena, const char *path, const struct stat *old, const Bytes parts[],
                    size_t count) {
    char resolved[PATH_MAX];
    if (realpath(path, resolved)) // a symbolic link stays, and its target changes
        path = resolved;
    const char *draft = arena_format(arena, "%s.%d.part", path, gettid());
    FILE *file = fopen(draft, "wbxe");
    if (!file)
        return false;
    if (write_and_close(file, parts, count) && (!old || chmod(draft, old->st_mode & 0777) == 0) &&
        rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

bool file_write_parts(Arena *arena, const char *path, const Bytes parts[], size_t count,
                      Error *error) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    bool is_written = exists && !S_ISREG(old.st_mode)
                          ? write_and_close(fopen(path, "wbe"), parts, count)
                          : replace(arena, path, exists ? &old : NULL, parts, count);
    return is_written ||
           error_set(error, arena, (Span){0}, "cannot write %s: %s", path, strerror(errno));
}

bool file_write(Arena *arena, const char *path, const void *bytes, size_t size, Error *error) {
    return file_write_parts(arena, path, &(Bytes){bytes, size}, 1, error);
}

bool folder_make(Arena *arena, const char *path, Error *error) {
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const char *folder = arena_string(arena, path, (size_t)(end - path));
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set(error, arena, (Span){0}, "cannot make the folder %s: %s", folder,
                             strerror(errno));
    }
    return true;
}
