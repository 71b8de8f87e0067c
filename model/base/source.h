// Input files, places in them, and the errors that point there.
#pragma once

#include <stdint.h>

#include "model/base/arena.h"

enum { SOURCE_MAX_BYTES = 64 << 20 };

typedef struct Source Source;

// All zeroes is no place.
typedef struct Span {
    const Source *source;
    uint32_t offset, length;
} Span;

// What a line of generated text was made from.
typedef struct Origin {
    Span span;
    const char *label; // "rank 0, block 1, op 3 (put)", or NULL
} Origin;

struct Source {
    const char *path;
    const char *text; // UTF-8 without a byte order mark; ends in NUL
    uint32_t size;
    ARRAY(uint32_t) line_starts;
    ARRAY(Origin) origins; // generated text only: one for each line
};

typedef struct Location {
    const char *path;      // NULL for no place
    uint32_t line, column; // from 1; the column counts bytes
    uint32_t length;       // the part of the span that lies on this line
    const Source *source;  // the file that it lies in
    const char *line_text; // not NUL-terminated
    uint32_t line_length;
    const char *label;
} Location;

// The first error wins: what follows one is seldom worth reading.
typedef struct Error {
    const char *message; // NULL while there is none
    Span span;
} Error;

Source *source_from_text(Arena *arena, const char *path, const char *text, size_t size);
Source *source_read(Arena *arena, const char *path, Error *error);

// Where `name` lies if it is taken relative to the folder of the file at `path`.
const char *path_beside(Arena *arena, const char *path, const char *name);

// Follows generated text back to the file that the user wrote.
Location span_locate(Span span);
Span span_join(Span first, Span last);
// The text under a span, on one line and cut to a length that suits a message.
const char *span_text(Arena *arena, Span span);

// Always returns false, so that a caller can `return error_set(...)`.
bool error_set(Error *error, Arena *arena, Span span, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
