// Guesses a tensor's type and shape from what its launcher asks of it.
#include <stdlib.h>

#include "model/front/spec/draft/draft.h"

static const char *const axes[] = {"batch", "heads", "rows", "cols"};

typedef struct Clues {
    Type type;
    size_t least_rank, rank; // 0 where nothing says
    bool is_written;
} Clues;

static Type type_spelled(Arena *arena, const Token *word) {
    static const Word torch_names[] = {
        {"int", TYPE_I32},        {"Int", TYPE_I32},      {"kInt", TYPE_I32},
        {"kInt32", TYPE_I32},     {"long", TYPE_I64},     {"Long", TYPE_I64},
        {"kLong", TYPE_I64},      {"kInt64", TYPE_I64},   {"Half", TYPE_F16},
        {"kHalf", TYPE_F16},      {"kFloat16", TYPE_F16}, {"BFloat16", TYPE_BF16},
        {"kBFloat16", TYPE_BF16}, {"Float", TYPE_F32},    {"kFloat", TYPE_F32},
        {"kFloat32", TYPE_F32}};
    while (token_is(word + 1, "::"))
        word += 2;
    for (size_t i = 0; i < COUNT_OF(torch_names); i++)
        if (token_is(word, torch_names[i].text))
            return (Type)torch_names[i].meaning;
    const CType *type = ctype_named(arena, word->text);
    return type && ctype_is_number(type) ? type->scalar : TYPE_VOID;
}

static void read_clue(Arena *arena, const Token *method, Clues *clues) {
    const Token *after = method + 1, *past = token_skip(after);
    bool is_compared = token_is(after, "(") && token_is(past, "==");
    if (token_is_any(method, "size stride") && token_is(after, "(")) {
        bool is_from_end = token_is(after + 1, "-");
        size_t rank = strtoul(after[1 + is_from_end].text, NULL, 10) + !is_from_end;
        clues->least_rank = rank > clues->least_rank ? rank : clues->least_rank;
    } else if (token_is(method, "dim") && is_compared && !clues->rank) {
        clues->rank = strtoul(past[1].text, NULL, 10);
    } else if (!clues->type && token_is_any(method, "scalar_type dtype") && is_compared) {
        clues->type = type_spelled(arena, past + 1);
    } else if (!clues->type && strstr(method->text, "data_ptr") && token_is(after, "<")) {
        clues->type = type_spelled(arena, after + 1);
    }
    clues->is_written |= token_is(method, "mutable_data_ptr");
}

void draft_tensor(Draft *draft, const Declaration *launcher, const char *name, const char *buffer) {
    Clues clues = {0};
    for (const Token *token = launcher->body; token + 3 < launcher->end; token++)
        if (token_is(token, name) && token_is_any(token + 1, ". ->"))
            read_clue(draft->arena, token + 2, &clues);
    size_t rank = clues.rank ? clues.rank : clues.least_rank > 2 ? clues.least_rank : 2;
    Text shape = {.arena = draft->arena};
    for (size_t at = rank < COUNT_OF(axes) ? COUNT_OF(axes) - rank : 0; at < COUNT_OF(axes); at++) {
        const char *axis = names_get(&draft->axes, axes[at]);
        if (!axis) {
            axis = draft_name(draft, axes[at], NULL);
            names_set(draft->arena, &draft->axes, axes[at], (void *)axis);
            draft_constant(draft, axis, "{min: 1, max: 4096}");
        }
        text_add(&shape, "%s%s", shape.length ? ", " : "[", axis);
    }
    array_push(draft->arena, &draft->buffers,
               {buffer, clues.type ? clues.type : TYPE_F32, 1, clues.is_written,
                .shape = arena_format(draft->arena, "%s]", text_string(&shape))});
}
