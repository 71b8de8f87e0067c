// What the rules that undo a compiler's idioms share.
//
// Each rule keeps an expression's C value exactly. What it changes is the ideal value, back to what
// the source had, and the form, to one that the prover reasons about well.
#pragma once

#include "model/ir/build.h"
#include "model/passes/definitions.h"
#include "model/passes/known_bits.h"

// Where a value ends up, past sums and products. Of two fates, the later one here counts.
typedef enum Fate { FATE_COMPARED, FATE_ADDRESS, FATE_OTHER } Fate;

typedef struct Rewriter {
    Builder builder;
    KnownBits known;
    uint8_t *growths; // by variable, the most so far; see hashes.c
    Fate *fates;      // by variable
    const Definitions *definitions;
    Span span; // of the expression that is being replaced
    Fate fate; // likewise
    bool has_changed;
} Rewriter;

// Returns an expression of the same type, or NULL if the rule does not apply.
typedef const Expr *Rule(Rewriter *rewriter, const Expr *expr);

// ---- Matching

// The operation that gives an expression its bits: past variables, and past changes of sign.
const Expr *match_origin(const Rewriter *rewriter, const Expr *expr);
// That operation if it is `op`, or else NULL.
const Expr *match_op(const Rewriter *rewriter, const Expr *expr, Op op);
// An integer constant, read as signed at the width of the expression's type.
bool match_constant(const Rewriter *rewriter, const Expr *expr, int64_t *value);
// The other operand of an `op` that has a constant one, or NULL. Only a commutative operation's
// first operand may be the constant.
const Expr *match_with_constant(const Rewriter *rewriter, const Expr *expr, Op op, int64_t *value);
// The operand of a right shift by a constant, or NULL.
const Expr *match_shift_right(const Rewriter *rewriter, const Expr *expr, bool is_signed,
                              int64_t *count);
bool match_same(const Rewriter *rewriter, const Expr *a, const Expr *b);

// ---- Building

// Of 32 bits at least, as arithmetic is.
static inline Type promoted_with_sign(Type type, bool is_signed) {
    return type_integer(type_bits(type) > 32 ? 64 : 32, is_signed);
}

const Expr *make_as(Rewriter *rewriter, Type type, const Expr *value);
const Expr *make_wrapping(Rewriter *rewriter, const Expr *value);
// A constant of any integer type, whose ideal value is `value`.
const Expr *make_number(Rewriter *rewriter, Type type, int64_t value);
// The operands are converted to `type`.
const Expr *make_binary(Rewriter *rewriter, Op op, Type type, const Expr *a, const Expr *b);
// The same in unsigned arithmetic, which never faults, and converted back.
const Expr *make_modular(Rewriter *rewriter, Op op, Type type, const Expr *a, const Expr *b);

// ---- bits.c

Rule undo_disjoint_or;
Rule undo_complement;
Rule undo_negative_mask;
Rule undo_trimmed_constants;
Rule undo_joined_test;
Rule mark_intended_wrap;

// ---- hashes.c

Fate *hashes_find_fates(Arena *arena, const Spec *spec);
Fate fate_of_input(const Fate *fates, const Stmt *stmt);
Fate fate_of_operand(const Expr *expr, unsigned index, Fate fate);
// Takes in what a statement assigns, or all that a loop will.
void hashes_follow(Rewriter *rewriter, Stmt *stmt);
Rule mark_hash;

// ---- division.c

Rule undo_magic_division;
Rule undo_shift_division;
