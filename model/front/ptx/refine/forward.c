#include "model/front/ptx/refine/forward.h"

#include <string.h>

typedef struct OpenScope {
    uint32_t label;
    uint8_t *left_with; // the state at the jumps to its end
    struct OpenScope *outer;
} OpenScope;

static uint8_t *clear_state(const ForwardAnalysis *analysis) {
    return memset(arena_alloc(analysis->arena, analysis->slot_count, 1), FORWARD_CLEAR,
                  analysis->slot_count);
}

static bool join(const ForwardAnalysis *analysis, uint8_t *state, const uint8_t *others) {
    bool has_changed = false;
    for (size_t slot = 0; slot < analysis->slot_count; slot++) {
        has_changed |= others[slot] < state[slot];
        state[slot] = others[slot] < state[slot] ? others[slot] : state[slot];
    }
    return has_changed;
}

static void analyse(const ForwardAnalysis *analysis, const Block *block, uint8_t *state,
                    OpenScope *scopes) {
    array_each (item, block) {
        const Stmt *stmt = *item;
        if (stmt->kind == STMT_LOOP) {
            uint8_t *top = clear_state(analysis), *after = clear_state(analysis);
            for (join(analysis, top, state); true; memcpy(state, top, analysis->slot_count)) {
                analyse(analysis, &stmt->loop.head, state, scopes);
                analysis->step(analysis->context, stmt, state);
                if (stmt->loop.condition->op != OP_CONSTANT || !stmt->loop.condition->bits)
                    join(analysis, after, state);
                analyse(analysis, &stmt->loop.body, state, scopes);
                analyse(analysis, &stmt->loop.step, state, scopes);
                if (!join(analysis, top, state))
                    break;
            }
            memcpy(state, after, analysis->slot_count);
            continue;
        }
        analysis->step(analysis->context, stmt, state);
        if (stmt->kind == STMT_IF) {
            uint8_t *otherwise = arena_copy(analysis->arena, state, analysis->slot_count, 1);
            analyse(analysis, &stmt->branch.then, state, scopes);
            analyse(analysis, &stmt->branch.otherwise, otherwise, scopes);
            join(analysis, state, otherwise);
        } else if (stmt->kind == STMT_SCOPE) {
            OpenScope scope = {stmt->scope.label, clear_state(analysis), scopes};
            analyse(analysis, &stmt->scope.body, state, &scope);
            join(analysis, state, scope.left_with);
        }
        for (OpenScope *scope = scopes; scope && stmt->kind == STMT_LEAVE; scope = scope->outer)
            if (scope->label == stmt->scope.label)
                join(analysis, scope->left_with, state);
        if (stmt->effects->is_jump)
            memset(state, FORWARD_CLEAR, analysis->slot_count);
    }
}

static void update_effects(Stmt *stmt, void *arena) {
    stmt_update_effects(arena, stmt);
}

void ptx_analyse_forward(const ForwardAnalysis *analysis, Draft *draft) {
    block_walk(&draft->code, update_effects, analysis->arena);
    analyse(analysis, &draft->code, clear_state(analysis), NULL);
}
