// The PTX manual asks for a wgmma.fence before a warpgroup's first wgmma, and between any other
// access to a register and a wgmma that uses it.
//
// No compiler leaves out the first, so a run that lacks it has a `race`. The second is a note:
// compilers do move code across the fence, and ptxas then inserts another.
#include <string.h>

#include "model/front/ptx/refine/forward.h"

// A slot has this from an access until the next fence.
enum { UNFENCED = 0 };

typedef struct Fences {
    Draft *draft;
    uint32_t *slots; // by variable; 0 for those that reach no wgmma
    uint32_t count;
    bool has_grown;
    bool may_lack_first;
    const Stmt *too_early; // a wgmma with an access since its fence, or NULL
} Fences;

// Slot 1 stands for the start of the kernel.
enum { START_SLOT = 1 };

// An accumulator is chosen between its register and 0.
static VariableId register_of(const Expr *operand) {
    return copied_variable(operand->op == OP_SELECT ? operand->operands[1] : operand);
}

static void give_slot(Fences *fences, VariableId variable) {
    if (variable != NO_VARIABLE && !fences->slots[variable]) {
        fences->slots[variable] = fences->count++;
        fences->has_grown = true;
    }
}

static void find_slots(Stmt *stmt, void *context) {
    Fences *fences = context;
    if (stmt->kind == STMT_ASSIGN && fences->slots[stmt->assign.variable])
        give_slot(fences, copied_variable(stmt->assign.value));
    if (!stmt_is_wgmma(stmt))
        return;
    array_each (factor, &stmt->product->a)
        give_slot(fences, register_of(*factor));
    array_each (sum, &stmt->product->c)
        give_slot(fences, register_of(*sum));
}

static void check_registers(Fences *fences, const Stmt *wgmma, const ExprList *operands,
                            const uint8_t *state) {
    array_each (operand, operands)
        if (!fences->too_early && register_of(*operand) != NO_VARIABLE &&
            state[fences->slots[register_of(*operand)]] == UNFENCED &&
            state[START_SLOT] != UNFENCED)
            fences->too_early = wgmma;
}

// Only writes are followed. A compiler sets a register to a constant wherever it likes.
static void step(void *context, const Stmt *stmt, uint8_t *state) {
    Fences *fences = context;
    const Expr *value = stmt->kind == STMT_ASSIGN ? stmt->assign.value : NULL;
    if (value && stmt->assign.variable == fences->draft->has_fenced->variable) {
        memset(state, FORWARD_CLEAR, fences->count);
        state[START_SLOT] = value->bits ? FORWARD_CLEAR : UNFENCED;
        return;
    }
    uint8_t written = UNFENCED;
    if (stmt_is_wgmma(stmt)) {
        fences->may_lack_first |= state[START_SLOT] == UNFENCED;
        check_registers(fences, stmt, &stmt->product->a, state);
        check_registers(fences, stmt, &stmt->product->c, state);
        written = FORWARD_CLEAR;
    } else if (value && copied_variable(value) != NO_VARIABLE) {
        written = state[fences->slots[copied_variable(value)]];
    } else if (value && value->op == OP_CONSTANT) {
        written = FORWARD_CLEAR;
    }
    array_each (output, &stmt->effects->outputs)
        state[fences->slots[**output]] = written;
}

static void require_fences(Draft *draft, Block *block) {
    Block old = *block, *outer = build_into(&draft->builder, block);
    *block = (Block){0};
    array_each (item, &old) {
        Stmt *stmt = *item;
        if (stmt_is_wgmma(stmt))
            build_stmt(&draft->builder, STMT_REQUIRE, stmt->span)->require = (Require){
                CHECK_RACE, NULL,
                build_read(&draft->builder, draft->has_fenced->variable, stmt->span),
                .message =
                    "no wgmma.fence comes before this wgmma, so its registers may not be ready",
                .help =
                    "have all four warps run wgmma.fence.sync.aligned before each batch of wgmma"};
        array_push(draft->builder.arena, block, stmt);
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            require_fences(draft, inner[at]);
    }
    build_into(&draft->builder, outer);
}

void ptx_watch_wgmma_fences(Draft *draft, Arena *arena, PtxKernel *kernel) {
    if (!draft->has_fenced)
        return;
    Fences fences = {draft, draft_table(draft, uint32_t), .count = START_SLOT + 1};
    do {
        fences.has_grown = false;
        block_walk(&draft->code, find_slots, &fences);
    } while (fences.has_grown);
    ptx_analyse_forward(&(ForwardAnalysis){draft->builder.arena, fences.count, step, &fences},
                        draft);
    if (fences.may_lack_first)
        require_fences(draft, &draft->code);
    if (fences.too_early)
        array_push(
            arena, &kernel->notes,
            arena_format(arena,
                         "a register of the wgmma on line %u is written after the last "
                         "wgmma.fence, which PTX does not allow; ptxas inserts a fence itself",
                         span_locate(fences.too_early->span).line));
}
