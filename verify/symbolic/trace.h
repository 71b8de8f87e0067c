// What a symbolic execution records for the proofs of order: every statement that has an effect, in
// the order of the code. A thread runs the steps in that order, but for the loops around them.
#pragma once

#include "verify/solve/logic/term.h"

typedef struct Actor Actor;
typedef struct Path Path;

// A loop that was run for one arbitrary iteration. An unrolled loop leaves only its steps.
typedef struct Nest {
    const struct Nest *outer;
    unsigned depth;        // 1 for the outermost
    const Term *iteration; // a variable, or 0 if there is no other
    const Term *count;     // of its iterations, where it has any; NULL if that is not known
    const Path *top;       // where its body starts
    const Path *again;     // leads from there to another iteration; NULL if none does
    bool is_exact;         // the path allows only the iterations that are taken
    Terms changes;         // of each value that it carries and that stays within its type
} Nest;

// One access of a statement, where it falls in one buffer.
typedef struct Operand {
    const MemoryAccess *shape;
    BufferId buffer;
    const Formula *condition;         // it is into this buffer; see also Access.used
    const Term *rank, *offset, *size; // the last two in bytes
} Operand;

// A loop is a step too. It lies in its own nest, on the path that leads to another iteration.
typedef struct Step {
    const Stmt *stmt;
    size_t position;    // rises from step to step, and leaves room for one between them
    const Actor *actor; // NULL on the host
    const Path *path;
    const Nest *nest;               // the innermost, or NULL
    const Term **inputs, **outputs; // as the effects list them, where they are followed
    ARRAY(Operand) operands;
} Step;

typedef ARRAY(const Step *) Trace;

static inline unsigned nest_depth(const Nest *nest) {
    return nest ? nest->depth : 0;
}

// The value of the input that lies at this place of the statement; NULL if it has none.
static inline const Term *step_input(const Step *step, const Expr *const *place) {
    const Effects *effects = step->stmt->effects;
    for (size_t i = 0; i < effects->inputs.count; i++)
        if (effects->inputs.items[i].value == place)
            return step->inputs[i];
    return NULL;
}
