// C's preprocessor. It reads the headers that it finds, and notes what it had to do without.
#pragma once

#include "model/base/names.h"
#include "model/front/c/text/token.h"

enum { MAX_READ_TOKENS = 8 << 20, MAX_EXPANDED_TOKENS = 4 << 20, MAX_MACRO_DEPTH = 200 };

// What the preprocessor asks of the parser.
typedef struct Language {
    bool (*holds)(Arena *arena, const Token *condition, Error *error); // evaluates an #if
    bool (*has_macro)(const char *name); // one of the standard headers', such as INT_MAX
} Language;

// Its macros last from one snippet to the next.
typedef struct Preprocessor {
    Arena *arena;
    Error *error;
    const Language *language;
    bool follows_includes;
    ARRAY(const char *) folders; // searched for headers, after that of the including file

    const char *missing_header; // the first in quotes that was not found
    bool reads_architecture;    // __CUDA_ARCH__ or one of its kin is mentioned in live text
    ARRAY(const char *) notes;
    // Where nvcc reads the kernels, what an #if tests and only nvcc knows is listed, with no note.
    bool lists_unknown;
    ARRAY(const char *) unknown;

    Names macros, pushed_macros, headers;
    size_t read_tokens, expanded_tokens;
    unsigned macro_depth, include_depth;
} Preprocessor;

// The last token is a TOKEN_END, after an error too.
Tokens preprocess(Preprocessor *preprocessor, Snippet snippet);
bool preprocessor_defines(const Preprocessor *preprocessor, const char *name);
// Adds a note for the report, unless it is there already or there are many.
void preprocessor_note(Preprocessor *preprocessor, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
