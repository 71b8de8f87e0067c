#include "sim/flow/liveness.h"

typedef struct Transfer {
    const SimtProgram *program;
    uint64_t *set;
    bool has_live_output;
} Transfer;

static void kill_output(VariableId variable, void *context) {
    Transfer *transfer = context;
    size_t slot = variable - transfer->program->first_variable;
    transfer->has_live_output |= transfer->set[slot / 64] >> slot % 64 & 1;
    transfer->set[slot / 64] &= ~(UINT64_C(1) << slot % 64);
}

static void need_variable(VariableId variable, void *context) {
    const Transfer *transfer = context;
    size_t slot = variable - transfer->program->first_variable;
    if (program_slot(transfer->program, variable))
        transfer->set[slot / 64] |= UINT64_C(1) << slot % 64;
}

static void need_input(const Expr *expr, void *transfer) {
    expr_each_variable(expr, need_variable, transfer);
}

// Returns whether `set` has grown.
static bool unite(uint64_t *set, const uint64_t *more, size_t words) {
    uint64_t added = 0;
    for (size_t i = 0; i < words; i++) {
        added |= more[i] & ~set[i];
        set[i] |= more[i];
    }
    return added;
}

Liveness liveness_of(Arena *arena, const SimtProgram *program) {
    size_t words = program->slot_count / 64 + 1;
    uint64_t *sets = arena_array(arena, uint64_t, program->code.count * words);
    uint64_t *set = arena_array(arena, uint64_t, words);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t pc = program->code.count; pc-- > 0;) {
            const Instruction *instruction = &program->code.items[pc];
            Action action = instruction->action;
            bool jumps = action == ACTION_JUMP || action == ACTION_BACK_EDGE;
            memset(set, 0, words * sizeof *set);
            if (jumps || action == ACTION_BRANCH)
                unite(set, sets + instruction->target * words, words);
            if (!jumps && action != ACTION_EXIT)
                unite(set, sets + (pc + 1) * words, words);
            Transfer transfer = {program, .set = set};
            instruction_each_output(instruction, kill_output, &transfer);
            if (action != ACTION_ASSIGN || transfer.has_live_output)
                instruction_each_input(instruction, need_input, &transfer);
            has_grown |= unite(sets + pc * words, set, words);
        }
    }
    return (Liveness){program, words, sets};
}

VariableId liveness_next(const Liveness *liveness, uint32_t pc, VariableId from) {
    VariableId first = liveness->program->first_variable;
    size_t slot = from > first ? from - first : 0;
    uint64_t wanted = UINT64_MAX << slot % 64;
    for (size_t word = slot / 64; word < liveness->words; word++, wanted = UINT64_MAX) {
        uint64_t found = liveness->sets[pc * liveness->words + word] & wanted;
        if (found)
            return first + (VariableId)(64 * word) + (VariableId)__builtin_ctzll(found);
    }
    return NO_VARIABLE;
}
