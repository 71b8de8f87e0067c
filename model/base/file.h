// Output files, which are written whole or not at all.
#pragma once

#include "model/base/source.h"

typedef struct Bytes {
    const void *start;
    size_t size;
} Bytes;

// Each returns false, and sets an error that names the path and the cause, if it fails.

// Writes the parts one after another. Until all are written, what was at `path` stays as it was.
// A device or a pipe, such as /dev/stdout, is written to directly.
bool file_write_parts(Arena *arena, const char *path, const Bytes parts[], size_t count,
                      Error *error);
bool file_write(Arena *arena, const char *path, const void *bytes, size_t size, Error *error);
// Makes a folder, and those above it, unless they exist.
bool folder_make(Arena *arena, const char *path, Error *error);
