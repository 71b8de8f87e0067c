// Finds the arithmetic of hashes and random generators, whose wraps are meant.
//
// Each value has a growth: by how many bits the odd factors on its way have scaled what it was made
// from. Once that fills the word, the least change at the start wraps the result, which is so of no
// index. A loop that multiplies again and again gets there too. But a hash is masked or divided
// before it serves as an index, so what only ever goes whole into an address is none.
#include "model/ir/effects.h"
#include "model/passes/idioms/rewriter.h"

enum {
    // A smaller factor in a loop is more likely the radix of a transform or the degree of a tree.
    LEAST_HASH_FACTOR = 17,
    // A constant looks random if it nearly fills its word, and its bits change this often.
    RANDOM_SPARE_BITS = 6,
    RANDOM_BIT_CHANGES = 8,
};

// The magnitude of a constant operand that is odd, or 0.
static uint64_t odd_operand(const Expr *expr) {
    for (unsigned at = 0; at < 2; at++) {
        const Expr *operand = expr->operands[at];
        operand = operand->op == OP_CONVERT ? operand->operands[0] : operand;
        if (operand->op != OP_CONSTANT || !type_is_integer(operand->type) || !(operand->bits & 1))
            continue;
        uint64_t mask = low_mask(type_bits(expr->type)), bits = operand->bits & mask,
                 negated = -bits & mask;
        return bits < negated ? bits : negated;
    }
    return 0;
}

static bool looks_random(uint64_t magnitude, unsigned width) {
    return magnitude >> (width - RANDOM_SPARE_BITS) &&
           __builtin_popcountll(magnitude ^ magnitude >> 1) >= RANDOM_BIT_CHANGES;
}

static unsigned larger(unsigned a, unsigned b) {
    return a > b ? a : b;
}

// At most the width of the expression's type.
static unsigned growth_of(const uint8_t *growths, const Expr *expr) {
    const Expr *const *operands = expr->operands;
    if (!type_is_integer(expr->type) || type_size(expr->type) < 4)
        return 0;
    unsigned width = type_bits(expr->type), growth;
    switch (expr->op) {
    case OP_VARIABLE: return growths[expr->variable];
    case OP_CONVERT:
    case OP_BITCAST:
    case OP_WRAPPING:
    case OP_NEGATE:
    case OP_SHIFT_LEFT:
        growth = type_size(operands[0]->type) < type_size(expr->type)
                     ? 0
                     : growth_of(growths, operands[0]);
        break;
    case OP_SELECT: return larger(growth_of(growths, operands[1]), growth_of(growths, operands[2]));
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_OR:
    case OP_XOR: {
        uint64_t odd = odd_operand(expr);
        growth = larger(growth_of(growths, operands[0]), growth_of(growths, operands[1]));
        if (expr->op == OP_MULTIPLY && odd >= LEAST_HASH_FACTOR)
            growth += 63 - (unsigned)__builtin_clzll(odd);
        if (growth && looks_random(odd, width))
            return width;
        break;
    }
    default: return 0;
    }
    return growth < width ? growth : width;
}

typedef struct Sweep {
    uint8_t *growths;
    bool has_grown;
} Sweep;

static void grow(Stmt *stmt, void *context) {
    Sweep *sweep = context;
    unsigned growth = stmt->kind == STMT_ASSIGN ? growth_of(sweep->growths, stmt->assign.value) : 0;
    if (growth && growth > sweep->growths[stmt->assign.variable]) {
        sweep->growths[stmt->assign.variable] = (uint8_t)growth;
        sweep->has_grown = true;
    }
}

void hashes_follow(Rewriter *rewriter, Stmt *stmt) {
    Sweep sweep = {rewriter->growths, true};
    while (stmt->kind == STMT_LOOP && sweep.has_grown) {
        sweep.has_grown = false;
        block_walk(&(Block){&stmt, 1, 1}, grow, &sweep);
    }
    grow(stmt, &sweep);
}

Fate fate_of_input(const Fate *fates, const Stmt *stmt) {
    return stmt->kind == STMT_ASSIGN ? fates[stmt->assign.variable] : FATE_OTHER;
}

Fate fate_of_operand(const Expr *expr, unsigned index, Fate fate) {
    switch (expr->op) {
    case OP_OFFSET: return index ? FATE_ADDRESS : FATE_OTHER;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_CONVERT: return type_is_integer(expr->type) ? fate : FATE_OTHER;
    case OP_SHIFT_LEFT: return index ? FATE_OTHER : fate;
    default: return op_compares(expr->op) ? FATE_COMPARED : FATE_OTHER;
    }
}

// Returns whether any variable's fate has changed.
static bool spread_fate(Fate *fates, const Expr *expr, Fate fate) {
    bool has_changed = expr->op == OP_VARIABLE && fate > fates[expr->variable];
    if (has_changed)
        fates[expr->variable] = fate;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        has_changed |= spread_fate(fates, expr->operands[at], fate_of_operand(expr, at, fate));
    return has_changed;
}

Fate *hashes_find_fates(Arena *arena, const Spec *spec) {
    Fate *fates = arena_array(arena, Fate, spec->variables.count);
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t at = spec->statements.count; at--;) {
            const Stmt *stmt = spec->statements.items[at];
            array_each (input, &stmt->effects->inputs)
                has_changed |= spread_fate(fates, *input->value, fate_of_input(fates, stmt));
        }
    }
    return fates;
}

const Expr *mark_hash(Rewriter *rewriter, const Expr *expr) {
    bool may_wrap =
        expr->op == OP_ADD || expr->op == OP_SUBTRACT || expr->op == OP_MULTIPLY ||
        expr->op == OP_NEGATE || expr->op == OP_SHIFT_LEFT ||
        (expr->op == OP_CONVERT && type_size(expr->type) < type_size(expr->operands[0]->type));
    return may_wrap && rewriter->fate != FATE_ADDRESS &&
                   growth_of(rewriter->growths, expr) == type_bits(expr->type)
               ? make_wrapping(rewriter, expr)
               : NULL;
}
