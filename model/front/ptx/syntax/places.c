// Turns .file and .loc directives into places in the user's source.
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "model/base/file.h"
#include "model/front/ptx/syntax/module.h"

// A path that has one of these in it is a library's.
static const char *const LIBRARY_FOLDERS[] = {
    "/targets/x86_64-linux/",
    "/targets/sbsa-linux/",
    "/cuda/include/",
    "/bin/../include/",
    "/usr/include/",
    "/usr/lib/",
    "/include/c++/",
    "/cccl/",
    "/cub/",
    "/thrust/",
    "/include/cute/",
    "/include/cutlass/",
    "/triton/language/",
    "/torch/include/",
    "/include/cuda/std/",
};

typedef struct Position {
    SourceFile *file; // or NULL
    uint32_t line, column;
} Position;

void ptx_parse_file(PtxModule *module, Lexer *lexer) {
    SourceFile *file = arena_make(module->arena, SourceFile);
    Span start = lexer->last;
    file->number = ptx_expect_count(lexer);
    file->path = ptx_expect_string(lexer);
    if (lexer->token.kind == LEXEME_STRING) // the first was its folder
        file->path = arena_format(module->arena, "%s/%s", file->path, ptx_expect_string(lexer));
    while (ptx_accept(lexer, ","))
        ptx_expect_kind(lexer, LEXEME_INTEGER, "the file's time or size");
    file->directive = span_join(start, lexer->last);
    array_push(module->arena, &module->files, file);
    const char *slash = strrchr(file->path, '/');
    names_set(module->arena, &module->files_by_key,
              arena_format(module->arena, "/%u", file->number), file);
    names_set(module->arena, &module->files_by_key, slash ? slash + 1 : file->path, file);
}

static const Source *open_file(PtxModule *module, SourceFile *file) {
    if (file->was_opened)
        return file->source;
    file->was_opened = true;
    const char *path = file->path;
    if (*path != '/' && module->folder && *module->folder && strcmp(module->folder, ".") != 0)
        path = arena_format(module->arena, "%s/%s", module->folder, path);
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    Source *source = source_read(module->arena, path_normalize(module->arena, path), &(Error){0});
    for (size_t at = 0; source && at < COUNT_OF(LIBRARY_FOLDERS); at++)
        source->is_library |= strstr(file->path, LIBRARY_FOLDERS[at]) != NULL;
    return file->source = source;
}

static bool is_inside_word(Span span) {
    const char *at = span.source ? span.source->text + span.offset : NULL;
    return at && span.offset && (isalnum((unsigned char)at[-1]) || at[-1] == '_') &&
           (isalnum((unsigned char)*at) || *at == '_');
}

// Triton's columns point at the last operand of an expression, so its places are whole lines. So is
// one whose column is plainly wrong, as nvcc's may be after a macro.
static Span locate(PtxModule *module, Position position) {
    const Source *source = position.file ? open_file(module, position.file) : NULL;
    if (!source)
        return (Span){0};
    const char *extension = strrchr(source->path, '.');
    bool is_python = extension && strcmp(extension, ".py") == 0;
    Span span = source_line(source, position.line, is_python ? 0 : position.column);
    return is_inside_word(span) ? source_line(source, position.line, 0) : span;
}

static Position parse_position(PtxModule *module, Lexer *lexer, const char **key) {
    uint32_t file = ptx_expect_count(lexer), line = ptx_expect_count(lexer);
    uint32_t column = ptx_expect_count(lexer);
    char number[16];
    snprintf(number, sizeof number, "/%u", file);
    *key = arena_format(lexer->arena, "%u %u %u", file, line, column);
    return (Position){names_get(&module->files_by_key, number), line, column};
}

// Triton names the callers only in a comment: `// a.py:1:2 @[ b.py:3:4 @[ c.py:5:6 ] ]`.
static Span callers_in_comment(PtxModule *module, Arena *arena, const char *comment,
                               unsigned depth) {
    const char *open = memmem(comment, strcspn(comment, "\r\n"), "@[ ", 3);
    if (!open || depth == PTX_MAX_NESTING)
        return (Span){0};
    const char *name = open + 3, *end = name + strcspn(name, ":\r\n");
    const char *slash = memrchr(name, '/', (size_t)(end - name));
    name = slash ? slash + 1 : name;
    Position position = {
        .file = names_get(&module->files_by_key, arena_string(arena, name, (size_t)(end - name)))};
    for (const char *digit = end + (*end == ':'); *digit >= '0' && *digit <= '9'; digit++)
        position.line = position.line * 10 + (uint32_t)(*digit - '0');
    return span_inlined(module->arena, locate(module, position),
                        callers_in_comment(module, arena, end, depth + 1));
}

static bool is_too_deep(Span span) {
    unsigned depth = 0;
    for (; span.source && depth < PTX_MAX_NESTING; span = span_caller(span))
        depth++;
    return span.source;
}

void ptx_parse_loc(PtxModule *module, Lexer *lexer, Places *places) {
    const char *key, *caller_key;
    Position position = parse_position(module, lexer, &key);
    Span caller = {0};
    if (ptx_accept(lexer, ",")) {
        ptx_expect(lexer, "function_name");
        while (!ptx_at_end(lexer) && !ptx_accept(lexer, "inlined_at"))
            ptx_next(lexer);
        Position call = parse_position(module, lexer, &caller_key);
        const Span *known = names_get(&places->by_position, caller_key);
        caller = known && !is_too_deep(*known) ? *known : locate(module, call);
    } else if (!ptx_on_same_line(lexer)) {
        caller =
            callers_in_comment(module, lexer->arena, module->text->text + lexer->last.offset, 0);
    }
    Span place = span_inlined(module->arena, locate(module, position), caller);
    names_set(lexer->arena, &places->by_position, key,
              arena_copy(lexer->arena, &place, 1, sizeof place));
    if (position.line) // line 0 is code that belongs to no one line
        places->current = place;
}
