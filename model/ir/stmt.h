// Statements: structured control flow, and everything that has an effect. Functions are inlined.
#pragma once

#include "model/ir/check.h"
#include "model/ir/expr.h"

enum { MAX_BUFFERS = 64, MAX_VECTOR_WIDTH = 4, TEAM_PIECE_BYTES = 16 };

typedef uint64_t BufferSet; // bit b stands for buffer b

typedef struct Stmt Stmt;
typedef ARRAY(Stmt *) Block;
typedef ARRAY(const Expr *) ExprList;

// Using an address breaks `overflow` if its offset is wrapped, and `bounds` if its rank does not
// exist. Merely computing one breaks nothing.
typedef struct Address {
    const Expr *pointer;
    BufferSet buffers; // all that it may point into; usually one
} Address;

typedef enum StmtKind {
    STMT_ASSIGN,
    STMT_IF,
    STMT_LOOP,
    STMT_SCOPE, // a block that STMT_LEAVE can jump to the end of: break, continue and return
    STMT_LEAVE,
    STMT_EXIT, // the thread ends
    STMT_REQUIRE,
    STMT_LOAD,
    STMT_STORE,
    STMT_ATOMIC,
    STMT_SHUFFLE,
    STMT_TEAM,
    STMT_COPY,
    STMT_SYNC,
} StmtKind;

typedef struct Assign {
    VariableId variable;
    const Expr *value;
} Assign;

typedef struct If {
    const Expr *condition;
    Block then, otherwise;
} If;

// while (head, condition) { body; step }. `break` leaves a scope around the loop, and `continue`
// a scope that is the whole body; those scopes exist only where they are used.
typedef struct Loop {
    Block head;
    const Expr *condition;
    Block body, step;
    VariableId counter; // the one to show in reports, or NO_VARIABLE
} Loop;

typedef struct Scope {
    uint32_t label;
    Block body; // empty in a STMT_LEAVE
} Scope;

// A named condition: a launch rule, an assert, a prove line, or the bound of one array extent.
// Execution goes on after it fails.
typedef struct Require {
    Check check;
    const char *subject; // or NULL
    const Expr *condition;
    const char *message; // each {} stands for the next of `values`
    const char *help;    // likewise, after those of the message; or NULL
    ExprList values;     // integers, evaluated only if the condition is false
} Require;

// One access of `width` elements, which must be aligned to its whole size.
typedef struct Access {
    Address address;
    Type type;
    unsigned width;
    VariableId results[MAX_VECTOR_WIDTH]; // STMT_LOAD
    const Expr *values[MAX_VECTOR_WIDTH]; // STMT_STORE
    // STMT_LOAD: it counts toward the buffer's `read` only where this holds; NULL for always.
    const Expr *counted;
} Access;

// Reads and writes one element. It counts as a write, not as a read, and integers wrap silently.
typedef struct Atomic {
    Op op; // OP_ADD, OP_MIN or OP_MAX
    Address address;
    const Expr *value; // of the element's type
    VariableId result; // the old value, or NO_VARIABLE if the code ignores it
} Atomic;

typedef enum ShuffleMode { SHUFFLE_INDEX, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_XOR } ShuffleMode;

typedef struct Shuffle {
    ShuffleMode mode;
    const Expr *mask, *value, *lane, *width; // uint32_t, any number, int, int
    VariableId result;
} Shuffle;

// With `packet_bytes` of 8 or 16, the operand takes twice the room: each 4 bytes of data are
// followed by a 4-byte flag. Writing stores `flag`; reading waits until the packet holds it, and
// orders the reader after the team operation that wrote it. Packets are aligned to their size.
typedef struct TeamOperand {
    Address address;
    unsigned packet_bytes;
    const Expr *flag; // uint32_t; packets only
} TeamOperand;

// Adds the sources left to right, rounding to `type` at each step, and stores the sum to every
// destination. One source is a plain copy of bits; no destination only waits for packets. Piece p
// goes to thread p % teamDim, which reads all its sources before it writes. All arguments are the
// same across the team. Operands are aligned to `type`. A count of 0 touches nothing.
typedef struct Team {
    Type type;
    const Expr *count;    // elements, as int64_t; a negative one breaks `bounds`
    unsigned piece_bytes; // of data, without flags
    bool saturates;       // each sum is clamped to the type's finite range
    ARRAY(TeamOperand) sources, destinations;
} Team;

// A copy by an agent that is not a thread. Through an mbarrier it is `cp.async.bulk`, with its
// addresses and size multiples of 16. Through a queue it starts after the queue's earlier work.
typedef struct Copy {
    bool is_queued;
    Address destination, source, through;
    const Expr *bytes; // int64_t
} Copy;

// X(kind, name). Numbers are int64_t.
#define SYNC_KINDS(X)                                                                              \
    X(SYNC_BLOCK, "__syncthreads")                                                                 \
    X(SYNC_WARP, "__syncwarp") /* numbers: mask */                                                 \
    X(SYNC_TEAM, "team_sync")                                                                      \
    X(SYNC_GROUP, "group_sync")                                                                    \
    X(SYNC_BLOCKS, "blocks_sync")             /* numbers: id, how many teams of this rank meet */  \
    X(SYNC_BAR_SYNC, "bar_sync")              /* numbers: id, threads */                           \
    X(SYNC_BAR_ARRIVE, "bar_arrive")          /* numbers: id, threads */                           \
    X(SYNC_MBAR_ARRIVE, "mbar_arrive")        /* objects: mbarrier */                              \
    X(SYNC_MBAR_EXPECT, "mbar_arrive_expect") /* objects: mbarrier; numbers: bytes */              \
    X(SYNC_MBAR_WAIT, "mbar_wait")            /* objects: mbarrier; numbers: parity */             \
    X(SYNC_POST, "sem_post")                  /* objects: semaphore */                             \
    X(SYNC_WAIT, "sem_wait")                                                                       \
    X(SYNC_POST_RELAXED, "sem_post_relaxed") /* ordering that rests on these two is a note */      \
    X(SYNC_WAIT_RELAXED, "sem_wait_relaxed")                                                       \
    X(SYNC_QUEUE_POST, "queue_post")   /* objects: queue, semaphore; after earlier work */         \
    X(SYNC_QUEUE_FLUSH, "queue_flush") /* objects: queue; waits for its earlier work */

typedef enum SyncKind {
#define X(kind, name) kind,
    SYNC_KINDS(X)
#undef X
        SYNC_KIND_COUNT
} SyncKind;

typedef struct Sync {
    SyncKind kind;
    Address objects[2];     // the pointer is NULL where unused
    const Expr *numbers[2]; // NULL where unused
} Sync;

struct Stmt {
    StmtKind kind;
    uint32_t id; // its place in Spec.statements
    Span span;
    union {
        Assign assign;
        If branch;
        Loop loop;
        Scope scope; // STMT_SCOPE and STMT_LEAVE
        Require require;
        Access access; // STMT_LOAD and STMT_STORE
        Atomic atomic;
        Shuffle shuffle;
        Team team;
        Copy copy;
        Sync sync;
    };
};

// An expression, with the statements that must run first. `value` is NULL if there is none.
typedef struct Code {
    Block setup;
    const Expr *value;
} Code;

const char *sync_name(SyncKind kind);

// Visits each statement, outer ones first, in source order.
void block_walk(const Block *block, void (*visit)(Stmt *stmt, void *context), void *context);
// Visits the addresses that one statement uses.
void stmt_each_address(Stmt *stmt, void (*visit)(Address *address, void *context), void *context);
