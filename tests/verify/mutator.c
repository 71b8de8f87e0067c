#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tests/verify/random_spec.h"

typedef struct Token {
    const char *start;
    int length;
} Token;

typedef ARRAY(Token) Tokens;

// Each word may be replaced by another of its row.
static const char *const KINDRED[][5] = {
    {"<", "<=", "!=", ">"},
    {">", ">=", "==", "<"},
    {"+", "-", "*"},
    {"/", "%", "*"},
    {"+=", "-=", "="},
    {"++", "--"},
    {"&&", "||"},
    {">>", "<<"},
    {"&", "|", "^"},
    {"min", "max"},
    {"break", "continue", "return"},
    {"threadIdx", "blockIdx"},
    {"blockDim", "gridDim"},
    {"int", "uint32_t", "uint8_t", "int8_t"},
};

static bool is_word(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static bool is_operator(char character) {
    return character && strchr("<>=!+-*/%&|^", character);
}

// The tokens of the indented lines under a key.
static void add_tokens(Arena *arena, const char *text, const char *key, Tokens *tokens) {
    const char *at = strstr(text, key);
    for (at = at ? at + strlen(key) : ""; *at && (*at != '\n' || at[1] == ' ');) {
        bool (*belongs)(char) = is_word(*at) ? is_word : is_operator;
        int length = 0;
        while (belongs(at[length]))
            length++;
        if (length)
            array_push(arena, tokens, {at, length});
        at += length ? length : 1;
    }
}

static const char *kindred_of(Dice *dice, const char *word) {
    for (size_t row = 0; row < COUNT_OF(KINDRED); row++) {
        int count = 0;
        bool has_word = false;
        for (; KINDRED[row][count]; count++)
            has_word |= strcmp(KINDRED[row][count], word) == 0;
        if (has_word)
            return KINDRED[row][roll(dice, count)];
    }
    return NULL;
}

static const char *replacement(Arena *arena, Dice *dice, const Tokens *tokens, Token token) {
    const char *word = arena_string(arena, token.start, (size_t)token.length);
    const char *kindred = kindred_of(dice, word);
    if (kindred)
        return kindred;
    if (isdigit((unsigned char)*word))
        return arena_format(arena, "%lld", strtoll(word, NULL, 0) + (roll(dice, 2) ? 1 : -1));
    if (roll(dice, 2))
        return arena_format(arena, "(%s %s)", word, PICK(dice, "+ 1", "- 1", "/ 2", "* 2"));
    Token other = tokens->items[roll(dice, (int)tokens->count)];
    return arena_string(arena, other.start, (size_t)other.length);
}

const char *mutate_spec(Arena *arena, Dice *dice, const char *text) {
    Tokens tokens = {0};
    add_tokens(arena, text, "\nfunctions: |", &tokens);
    add_tokens(arena, text, "\nhost: |", &tokens);
    add_tokens(arena, text, "\nkernel: |", &tokens);
    if (!tokens.items)
        return text;
    Token token = tokens.items[roll(dice, (int)tokens.count)];
    return arena_format(arena, "%.*s%s%s", (int)(token.start - text), text,
                        replacement(arena, dice, &tokens, token), token.start + token.length);
}
