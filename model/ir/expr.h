// Expressions: pure, typed trees. They touch no memory and change no variable.
//
// An integer has two values: its C value, and its ideal value, which is what unbounded integers
// give. It is wrapped while they differ. Both travel through variables; a number loaded from
// memory or shuffled is not wrapped. A pointer's byte offset has an ideal value too.
#pragma once

#include "model/base/source.h"
#include "model/ir/intrinsic.h"
#include "model/ir/type.h"

typedef uint32_t VariableId;
typedef uint32_t BufferId;
#define NO_VARIABLE UINT32_MAX
// How a front end spells the null pointer's buffer. No engine sees it: a pass gives it a real one.
#define NULL_BUFFER UINT32_MAX

typedef ARRAY(BufferId) BufferList; // in rising order

// X(op, operands, spelling). Unless a line says otherwise, operands have the result's type, which
// is at least 32 bits wide if it is an integer, and the operation applies to C values and to ideal
// values alike. "Faults" means that it breaks `overflow`; a run then goes on with the result cut
// to the type, or with 0 after a division by zero or a bad shift. Signed results fault when the
// result of the C values does not fit.
#define OPERATIONS(X)                                                                              \
    X(OP_CONSTANT, 0, "constant")   /* `bits` */                                                   \
    X(OP_VARIABLE, 0, "variable")   /* `variable` */                                               \
    X(OP_INDEX, 0, "index")         /* `index`, as uint32_t */                                     \
    X(OP_BUFFER, 0, "buffer")       /* the start of `buffer` on this rank */                       \
    X(OP_UNDEFINED, 0, "undefined") /* uninitialized; its bits are 0 in a run */                   \
    X(OP_CONVERT, 1, "convert")     /* any number to any; see below */                             \
    X(OP_BITCAST, 1, "bitcast")     /* between numbers of one size; not wrapped */                 \
    X(OP_WRAPPING, 1, "wrapping")   /* the C value; not wrapped */                                 \
    X(OP_EXACT, 1, "exact")         /* the C value; faults if it is wrapped */                     \
    X(OP_NEGATE, 1, "-")                                                                           \
    X(OP_ADD, 2, "+")                                                                              \
    X(OP_SUBTRACT, 2, "-")                                                                         \
    X(OP_MULTIPLY, 2, "*")                                                                         \
    X(OP_DIVIDE, 2, "/")          /* toward zero; faults on 0, and on MIN / -1 */                  \
    X(OP_REMAINDER, 2, "%")       /* likewise; not wrapped if the divisor is a power of two */     \
    X(OP_CEIL_DIV, 2, "ceil_div") /* toward positive infinity; faults as OP_DIVIDE does */         \
    X(OP_MIN, 2, "min")           /* on floats, fminf */                                           \
    X(OP_MAX, 2, "max")                                                                            \
    X(OP_ABS, 1, "abs")                                                                            \
    X(OP_SHIFT_LEFT, 2, "<<")  /* times 2^count; the count has its own integer type, is */         \
    X(OP_SHIFT_RIGHT, 2, ">>") /* taken at its C value, and faults outside [0, width) */           \
    X(OP_AND, 2, "&")          /* these four work on C values; not wrapped */                      \
    X(OP_OR, 2, "|")                                                                               \
    X(OP_XOR, 2, "^")                                                                              \
    X(OP_COMPLEMENT, 1, "~")                                                                       \
    X(OP_EQUAL, 2, "==")     /* these compare the C values of two promoted integers, */            \
    X(OP_NOT_EQUAL, 2, "!=") /* floats, doubles or pointers, and give bool */                      \
    X(OP_LESS, 2, "<")                                                                             \
    X(OP_LESS_EQUAL, 2, "<=")                                                                      \
    X(OP_GREATER, 2, ">")                                                                          \
    X(OP_GREATER_EQUAL, 2, ">=")                                                                   \
    X(OP_NOT, 1, "!")   /* on bool */                                                              \
    X(OP_BOTH, 2, "&&") /* on bool; the second is evaluated only if needed */                      \
    X(OP_EITHER, 2, "||")                                                                          \
    X(OP_SELECT, 3, "?:") /* a bool, then two of any type; evaluates the chosen one */             \
    X(OP_FMA, 3, "fma")   /* on half, bf16, float or double; rounds once */                        \
    X(OP_SQRT, 1, "sqrt") /* on float or double */                                                 \
    X(OP_FLOOR, 1, "floor")                                                                        \
    X(OP_CEIL, 1, "ceil")                                                                          \
    X(OP_EXP, 1, "expf") /* these three are on float, and not exact on a GPU */                    \
    X(OP_LOG, 1, "logf")                                                                           \
    X(OP_RSQRT, 1, "rsqrtf")                                                                       \
    X(OP_INTRINSIC, 0, "intrinsic") /* `intrinsic`, which says how many operands; not wrapped */   \
    X(OP_OFFSET, 2, "offset")       /* a pointer plus an int64_t times `stride`; never faults */   \
    X(OP_PEER, 2, "peer")           /* a pointer moved to the rank that an int64_t names */        \
    X(OP_ADDRESS, 1, "address")     /* a pointer's address, as uint64_t */                         \
    X(OP_POINTER, 1, "pointer")     /* the pointer that has this uint64_t address; see below */    \
    X(OP_DISTANCE, 2, "distance")   /* one pointer less another, in bytes, as int64_t */

// OP_CONVERT keeps the ideal value from integer to integer. To bool it tests the C value. From
// float to integer it truncates and saturates, as a GPU does. NaN gives 0, or the top bit alone if
// either type has 64 bits.
//
// With OP_PEER, a shared pointer may take the rank -1 - b, which names block b of its cluster.
//
// Memory holds a pointer as its address. OP_POINTER undoes OP_ADDRESS for the buffers in `targets`,
// which are those whose addresses can reach its operand, and null. Any address takes the nearest.

typedef enum Op {
#define X(op, operands, spelling) op,
    OPERATIONS(X)
#undef X
        OP_COUNT
} Op;

// What tells one thread from another. Sizes, such as blockDim, are host variables.
typedef enum Index {
    INDEX_THREAD_X,
    INDEX_THREAD_Y,
    INDEX_THREAD_Z,
    INDEX_BLOCK_X,
    INDEX_BLOCK_Y,
    INDEX_BLOCK_Z,
    INDEX_TEAM,  // the place among the role's threads of this block, x fastest
    INDEX_GROUP, // the linear block index less the role's first block
    INDEX_RANK,
    INDEX_LAUNCH,
    INDEX_COUNT
} Index;

// Nodes may be shared, but the size of the tree under each one is bounded by the front end.
typedef struct Expr {
    Op op;
    Type type;
    bool implicit; // an OP_CONVERT that C would make by itself, so that CUDA output can omit it
    bool trusted;  // written by the front end where it cannot fault or wrap
    uint16_t depth;
    uint32_t size; // nodes in the tree
    Span span;
    const struct Expr *operands[3];
    union {
        uint64_t bits; // an integer extended to 64 bits by its sign, or a float's encoding
        VariableId variable;
        Index index;
        BufferId buffer;
        uint32_t stride;
        Intrinsic intrinsic;
        BufferList *targets; // filled in by a pass
    };
} Expr;

// 0 for OP_INTRINSIC: to walk a tree, use expr_operand_count().
unsigned op_operand_count(Op op);
bool op_compares(Op op);

static inline unsigned expr_operand_count(const Expr *expr) {
    return !expr->operands[0] ? 0 : !expr->operands[1] ? 1 : !expr->operands[2] ? 2 : 3;
}

// Whether the expression is an integer constant as it stands, and which.
bool expr_is_number(const Expr *expr, int64_t *number);
// Whether two nodes do the same with their operands.
bool expr_is_same_node(const Expr *a, const Expr *b);
bool expr_reads(const Expr *expr, VariableId variable);

const char *op_spelling(Op op);
const char *index_name(Index index);
