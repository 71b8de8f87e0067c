// Obeys the directives of one piece of text, and expands the rest.
#include "model/base/text.h"
#include "model/front/c/text/directives.h"

enum { MAX_NOTES = 8, MAX_INCLUDE_DEPTH = 200 };

typedef struct Branch {
    Span span;
    bool is_live, is_settled; // settled: no later arm is taken
} Branch;

typedef struct File {
    Tokens tokens;
    bool is_read_once; // it said `#pragma once`
} File;

// What `#pragma push_macro` saved.
typedef struct PushedMacro {
    Macro *macro;
    struct PushedMacro *earlier;
} PushedMacro;

typedef struct Reader {
    Preprocessor *preprocessor;
    File *file;
    const Token *token;
    Tokens *out;
    ARRAY(Branch) branches;
    const char *unroll;
} Reader;

static void read_file(Preprocessor *preprocessor, File *file, Tokens *out);

bool preprocessor_defines(const Preprocessor *preprocessor, const char *name) {
    return names_get(&preprocessor->macros, name) != NULL;
}

void preprocessor_note(Preprocessor *preprocessor, const char *format, ...) {
    if (preprocessor->notes.count > MAX_NOTES)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vformat(preprocessor->arena, format, arguments);
    va_end(arguments);
    if (string_is_among(note, preprocessor->notes.items, preprocessor->notes.count))
        return;
    array_push(preprocessor->arena, &preprocessor->notes,
               preprocessor->notes.count < MAX_NOTES ? note
                                                     : "more of the file was not found or known");
}

static void count_tokens(Preprocessor *preprocessor, size_t count, Span span) {
    preprocessor->read_tokens += count;
    if (count > MAX_TOKENS || preprocessor->read_tokens > MAX_READ_TOKENS)
        error_set(preprocessor->error, preprocessor->arena, span,
                  "the code is past the limit of %d tokens in one piece, or %d in all", MAX_TOKENS,
                  MAX_READ_TOKENS);
}

static File *lex_file(Preprocessor *preprocessor, Snippet snippet) {
    File *file = arena_make(preprocessor->arena, File);
    file->tokens = lex(preprocessor->arena, snippet);
    count_tokens(preprocessor, file->tokens.count, file->tokens.items[file->tokens.count - 1].span);
    return file;
}

static bool is_live(const Reader *reader) {
    return !reader->branches.count || reader->branches.items[reader->branches.count - 1].is_live;
}

static void obey_conditional(Reader *reader, TokenRange line) {
    Preprocessor *preprocessor = reader->preprocessor;
    const Token *word = line.first;
    if (token_is_any(word, "if ifdef ifndef"))
        array_push(preprocessor->arena, &reader->branches, {word->span, false, !is_live(reader)});
    if (!reader->branches.count) {
        error_set(preprocessor->error, preprocessor->arena, word->span, "this #%s has no #if",
                  word->text);
    } else if (token_is(word, "endif")) {
        reader->branches.count--;
    } else {
        Branch *branch = &reader->branches.items[reader->branches.count - 1];
        branch->is_live =
            !branch->is_settled && (token_is(word, "else") || condition_holds(preprocessor, line));
        branch->is_settled |= branch->is_live;
    }
}

// A header that is not found belongs to a library: its names are unknown if they are used.
static void obey_include(Reader *reader, const Token *word, TokenRange name) {
    enum { GUARDED_TOKENS_FOR_ONE = 32, TOKENS_FOR_A_SEARCH = 32 };
    Preprocessor *preprocessor = reader->preprocessor;
    Arena *arena = preprocessor->arena;
    Header header = header_find(preprocessor, word, name);
    if (!header.path && header.is_quoted && !header_is_standard(header.name)) {
        if (!preprocessor->missing_header)
            preprocessor->missing_header = header.name;
        preprocessor_note(preprocessor, "the header \"%s\" was not %s", header.name,
                          preprocessor->follows_includes
                              ? "found, so its macros count as undefined; list its folder under "
                                "`source.include`"
                              : "read: only a file under `source` can include one");
    }
    if (!header.path)
        return;
    File *file = names_get(&preprocessor->headers, header.identity);
    const Source *source = file ? NULL : source_read(arena, header.path, preprocessor->error);
    if (source) {
        file = lex_file(preprocessor, snippet_of_file(source));
        names_set(arena, &preprocessor->headers, header.identity, file);
    }
    if (!file || file->is_read_once)
        return;
    if (++preprocessor->include_depth > MAX_INCLUDE_DEPTH)
        error_set(preprocessor->error, arena, word->span,
                  "headers nest past the limit of %d levels", MAX_INCLUDE_DEPTH);
    size_t before = reader->out->count;
    read_file(preprocessor, file, reader->out);
    preprocessor->include_depth--;
    if (!source)
        count_tokens(preprocessor,
                     reader->out->count - before + file->tokens.count / GUARDED_TOKENS_FOR_ONE +
                         TOKENS_FOR_A_SEARCH,
                     word->span);
}

static void push_or_pop_macro(Preprocessor *preprocessor, bool is_push, const char *quoted) {
    Arena *arena = preprocessor->arena;
    const char *name = arena_string(arena, quoted + 1, strlen(quoted) - 2);
    PushedMacro *top = names_get(&preprocessor->pushed_macros, name);
    if (is_push) {
        PushedMacro pushed = {names_get(&preprocessor->macros, name), top};
        top = arena_copy(arena, &pushed, 1, sizeof pushed);
    } else if (top) {
        names_set(arena, &preprocessor->macros, name, top->macro);
        top = top->earlier;
    }
    names_set(arena, &preprocessor->pushed_macros, name, top);
}

// Other pragmas steer warnings and optimization, and change no meaning in the subset.
static void obey_pragma(Reader *reader, TokenRange words) {
    Preprocessor *preprocessor = reader->preprocessor;
    const Token *word = words.first;
    reader->file->is_read_once |= token_is(word, "once");
    if (token_is_any(word, "push_macro pop_macro") && word + 2 < words.end &&
        word[2].kind == TOKEN_STRING)
        push_or_pop_macro(preprocessor, token_is(word, "push_macro"), word[2].text);
    if (!token_is(word, "unroll"))
        return;
    Tokens expanded = {0};
    macro_expand(preprocessor, (MacroInput){.text = words}, &expanded);
    Text text = {.arena = preprocessor->arena};
    array_each (token, &expanded)
        text_add(&text, "%s%s", token->follows_space ? " " : "", token->text);
    reader->unroll = text_string(&text);
}

static void obey(Reader *reader, TokenRange line) {
    Preprocessor *preprocessor = reader->preprocessor;
    const Token *word = line.first;
    TokenRange rest = {word + 1, line.end};
    bool has_rest = rest.first < rest.end;
    if (token_is_any(word, "if ifdef ifndef elif elifdef elifndef else endif"))
        obey_conditional(reader, line);
    else if (!is_live(reader))
        return;
    else if (has_rest && token_is(word, "define"))
        macro_define(preprocessor, rest);
    else if (has_rest && token_is(word, "undef"))
        names_set(preprocessor->arena, &preprocessor->macros, rest.first->text, NULL);
    else if (has_rest && token_is(word, "pragma"))
        obey_pragma(reader, rest);
    else if (token_is(word, "include"))
        obey_include(reader, word, rest);
    else if (token_is(word, "error"))
        preprocessor_note(preprocessor,
                          "the #error at %s:%u was reached; if the build defines a macro that "
                          "avoids it, give that under `source.defines`",
                          span_locate(word->span).path, span_locate(word->span).line);
    else if (!token_is_any(word, "pragma warning line"))
        error_set(preprocessor->error, preprocessor->arena, word->span,
                  "'#%s' is no directive of C; a comment in code starts with //", word->text);
}

static bool starts_directive(const Token *token) {
    return token->starts_line && token_is(token, "#");
}

// Obeys directives up to the next live text, and returns that. It is empty at the end.
static TokenRange next_text(void *context) {
    Reader *reader = context;
    while (reader->token->kind != TOKEN_END && !reader->preprocessor->error->message) {
        const Token *first = reader->token, *end = first + 1;
        bool is_directive = starts_directive(first);
        while (end->kind != TOKEN_END &&
               (is_directive ? !end->starts_line : !starts_directive(end)))
            end++;
        reader->token = end;
        if (is_directive && first + 1 < end)
            obey(reader, (TokenRange){first + 1, end});
        else if (!is_directive && is_live(reader))
            return (TokenRange){first, end};
    }
    return (TokenRange){0};
}

static void read_file(Preprocessor *preprocessor, File *file, Tokens *out) {
    Reader reader = {preprocessor, file, file->tokens.items, .out = out};
    for (TokenRange text = next_text(&reader); text.first; text = next_text(&reader)) {
        const char *unroll = reader.unroll;
        size_t start = out->count;
        macro_expand(preprocessor, (MacroInput){text, false, next_text, &reader}, out);
        if (start < out->count)
            out->items[start].unroll = unroll;
        reader.unroll = NULL;
    }
    if (reader.branches.count)
        error_set(preprocessor->error, preprocessor->arena, reader.branches.items->span,
                  "this #if has no #endif");
}

// `_Pragma("unroll")` and its kin, which macros write in place of `#pragma`. One that would change
// a macro stays, for the parser to refuse.
static void take_out_pragmas(Arena *arena, Tokens *tokens) {
    Token *kept = tokens->items;
    const char *unroll = NULL;
    for (const Token *token = kept, *end = kept + tokens->count; token < end; token++) {
        if (end - token > 3 && token_is(token, "_Pragma") && token_is(token + 1, "(") &&
            token[2].kind == TOKEN_STRING && token_is(token + 3, ")") &&
            !strstr(token[2].text, "_macro")) {
            const char *words = arena_string(arena, token[2].text + 1, strlen(token[2].text) - 2);
            bool is_unroll = strncmp(words, "unroll", strlen("unroll")) == 0;
            if (is_unroll &&
                !words[strlen("unroll") + strspn(words + strlen("unroll"), " 0123456789")])
                unroll = words;
            token += 3;
            continue;
        }
        *kept = *token;
        kept->unroll = unroll ? unroll : kept->unroll;
        kept++;
        unroll = NULL;
    }
    tokens->count = (size_t)(kept - tokens->items);
}

Tokens preprocess(Preprocessor *preprocessor, Snippet snippet) {
    File *file = lex_file(preprocessor, snippet);
    if (!preprocessor->macros.count && !memchr(snippet.text, '#', snippet.length))
        return file->tokens;
    Tokens out = {0};
    read_file(preprocessor, file, &out);
    array_push(preprocessor->arena, &out, file->tokens.items[file->tokens.count - 1]);
    take_out_pragmas(preprocessor->arena, &out);
    return out;
}
