// The condition of an #if or one of its kin.
#include "model/base/text.h"
#include "model/front/c/text/directives.h"

static const char attribute_tests[] = "__has_attribute __has_cpp_attribute __has_builtin";
static const char known_attributes[] =
    "aligned always_inline const deprecated fallthrough likely maybe_unused nodiscard noinline "
    "noreturn pure unlikely unused __builtin_clz __builtin_expect __builtin_ffs __builtin_popcount "
    "__builtin_unreachable";

static void note_undefined(Preprocessor *preprocessor, const Token *token, const char *what) {
    if (preprocessor->lists_unknown) {
        if (!string_is_among(what, preprocessor->unknown.items, preprocessor->unknown.count))
            array_push(preprocessor->arena, &preprocessor->unknown, what);
        return;
    }
    Location place = span_locate(token->span);
    preprocessor_note(preprocessor,
                      "%s:%u tests %s, which only the build's compiler knows, and it counts as 0; "
                      "`compile: true` under `source` reads the file as the build does",
                      place.path, place.line, what);
}

// Whether a compiler or a header that was skipped may well define it.
static bool may_be_predefined(const char *name) {
    static const char *const signs[] = {"__cpp_",  "__CUDA_ARCH_FEAT", "__CUDA_ARCH_SPECIFIC",
                                        "__GLIBC", "__COUNTER__",      "_VERSION"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(name, signs[i]))
            return !strstr(name, "HIP") && !strstr(name, "ROCM");
    return false;
}

static bool is_defined(Preprocessor *preprocessor, const Token *name) {
    if (macro_find(preprocessor, name->text) || preprocessor->language->has_macro(name->text) ||
        token_is_any(name, attribute_tests) ||
        token_is_any(name, "__has_include __LINE__ __FILE__ assert"))
        return true;
    if (may_be_predefined(name->text))
        note_undefined(preprocessor, name, name->text);
    return false;
}

// The value of `test(operand)`, where `test` is no macro.
static bool passes(Preprocessor *preprocessor, const Token *test, TokenRange operand) {
    if (token_is(test, "__has_include")) {
        Header header = header_find(preprocessor, test, operand);
        if (header.path || !header.name || header_is_standard(header.name))
            return true;
        preprocessor_note(preprocessor,
                          "__has_include did not find \"%s\"; if the build has it, list its folder "
                          "under `source.include`",
                          header.name);
        return false;
    }
    if (token_is_any(test, attribute_tests) && token_is_any(operand.first, known_attributes))
        return true;
    note_undefined(preprocessor, test,
                   arena_format(preprocessor->arena, "%s(%s)", test->text, operand.first->text));
    return false;
}

// Replaces the name at `token`, and its operand, with a number. Returns the token after them.
static const Token *add_number(Preprocessor *preprocessor, const Token *token, Tokens *condition) {
    bool is_call = token_is(token + 1, "(");
    const Token *end = is_call || token_is(token, "defined") ? token_skip(token + 1) : token + 1;
    unsigned value;
    if (token_is(token, "defined"))
        value = is_defined(preprocessor, token + 1 + is_call);
    else if (is_call)
        value = passes(preprocessor, token, (TokenRange){token + 2, end - 1});
    else if (token_is(token, "__LINE__"))
        value = span_locate(token->span).line;
    else
        value = !is_defined(preprocessor, token) && token_is(token, "true");
    array_push(preprocessor->arena, condition,
               {TOKEN_NUMBER, .text = arena_format(preprocessor->arena, "%u", value),
                .span = token->span});
    return end;
}

bool condition_holds(Preprocessor *preprocessor, TokenRange line) {
    Arena *arena = preprocessor->arena;
    const Token *word = line.first++;
    if (!token_is_any(word, "if elif"))
        return line.first < line.end &&
               is_defined(preprocessor, line.first) == token_is_any(word, "ifdef elifdef");
    Tokens expanded = {0}, condition = {0};
    macro_expand(preprocessor, (MacroInput){line, .is_condition = true}, &expanded);
    Token last = {TOKEN_END, .text = "", .span = line.end[-1].span};
    array_push(arena, &expanded, last);
    for (const Token *token = expanded.items; token->kind != TOKEN_END;)
        if (token->kind == TOKEN_NAME && !preprocessor->language->has_macro(token->text) &&
            !token_is_any(token, "and or not bitand bitor xor compl not_eq"))
            token = add_number(preprocessor, token, &condition);
        else
            array_push(arena, &condition, *token++);
    array_push(arena, &condition, last);
    return preprocessor->language->holds(arena, condition.items, preprocessor->error);
}
