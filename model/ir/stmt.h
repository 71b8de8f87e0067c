// Statements: structured control flow, and everything that has an effect. Functions are inlined.
#pragma once

#include "model/ir/check.h"
#include "model/ir/expr.h"
#include "model/ir/matrix.h"

enum { MAX_VECTOR_WIDTH = 4, TEAM_PIECE_BYTES = 16 };

typedef struct Stmt Stmt;
typedef struct Effects Effects;
typedef ARRAY(Stmt *) Block;
typedef ARRAY(const Expr *) ExprList;

// Using an address breaks `overflow` if its offset is wrapped, and `bounds` if its rank does not
// exist. Merely computing one breaks nothing.
typedef struct Address {
    const Expr *pointer;
    BufferList targets; // all that it may point into, usually one; filled in by a pass
} Address;

// The semantics of PTX's memory model. A weak access is a plain one.
typedef enum MemoryOrder {
    MEMORY_WEAK,
    MEMORY_RELAXED,
    MEMORY_ACQUIRE,
    MEMORY_RELEASE,
    MEMORY_ACQUIRE_RELEASE,
} MemoryOrder;

// A set of threads around the one that acts.
typedef enum ThreadScope {
    SCOPE_THREAD,
    SCOPE_WARP,
    SCOPE_BLOCK,
    SCOPE_CLUSTER,
    SCOPE_DEVICE,
    SCOPE_SYSTEM,
} ThreadScope;

// What a value may differ between, among the threads of one role; 0 if it is uniform.
typedef uint8_t Variation;

enum {
    VARIES_BY_THREAD = 1 << 0, // within a block
    VARIES_BY_BLOCK = 1 << 1,
    VARIES_BY_RANK = 1 << 2,
    VARIES_BY_LAUNCH = 1 << 3,
    VARIES_BY_ALL = (1 << 4) - 1,
};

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
    STMT_WARP,
    STMT_MATRIX,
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
    const Expr *array; // or NULL: a pointer, never evaluated, whose buffer a pass makes the subject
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
    // STMT_LOAD: its value can matter only where this holds, and elsewhere it races with nothing.
    // NULL for always.
    const Expr *used;
    MemoryOrder order;
    ThreadScope scope;   // unless it is weak
    uint32_t expression; // STMT_LOAD: the number of its full expression in C, or 0; see `counted`
    // STMT_LOAD: ld.global.nc. It races with every earlier write of its launch, ordered or not.
    bool is_non_coherent;
} Access;

// X(kind, name)
#define ATOMIC_KINDS(X)                                                                            \
    X(ATOMIC_ADD, "add")                                                                           \
    X(ATOMIC_MIN, "min")                                                                           \
    X(ATOMIC_MAX, "max")                                                                           \
    X(ATOMIC_AND, "and")                                                                           \
    X(ATOMIC_OR, "or")                                                                             \
    X(ATOMIC_XOR, "xor")                                                                           \
    X(ATOMIC_INCREMENT, "inc") /* to 0 from `value` or more */                                     \
    X(ATOMIC_DECREMENT, "dec") /* to `value` from 0, or from more than `value` */                  \
    X(ATOMIC_EXCHANGE, "exch")                                                                     \
    X(ATOMIC_COMPARE_EXCHANGE, "cas") /* stores `value` if the old one is `expected` */

typedef enum AtomicKind {
#define X(kind, name) kind,
    ATOMIC_KINDS(X)
#undef X
} AtomicKind;

// Reads and writes one element. It counts as a write, not as a read, and integers wrap silently.
typedef struct Atomic {
    Address address;
    const Expr *value; // of the element's type
    VariableId result; // the old value, or NO_VARIABLE if the code ignores it
    AtomicKind kind;
    const Expr *expected; // ATOMIC_COMPARE_EXCHANGE only
    MemoryOrder order;    // never weak
    ThreadScope scope;
} Atomic;

// X(kind, name, whether it has a lane and a width, the result's type or TYPE_VOID for the value's)
#define WARP_KINDS(X)                                                                              \
    X(WARP_SHUFFLE_INDEX, "shfl.idx", true, TYPE_VOID)                                             \
    X(WARP_SHUFFLE_UP, "shfl.up", true, TYPE_VOID)                                                 \
    X(WARP_SHUFFLE_DOWN, "shfl.down", true, TYPE_VOID)                                             \
    X(WARP_SHUFFLE_XOR, "shfl.bfly", true, TYPE_VOID)                                              \
    X(WARP_VOTE_ALL, "vote.all", false, TYPE_BOOL) /* these four take a bool */                    \
    X(WARP_VOTE_ANY, "vote.any", false, TYPE_BOOL)                                                 \
    X(WARP_VOTE_UNIFORM, "vote.uni", false, TYPE_BOOL)                                             \
    X(WARP_BALLOT, "vote.ballot", false, TYPE_U32)                                                 \
    X(WARP_MATCH_ANY, "match.any", false, TYPE_U32)   /* the lanes that bring the same bits */     \
    X(WARP_MATCH_ALL, "match.all", false, TYPE_U32)   /* all lanes if they do, or else 0 */        \
    X(WARP_REDUCE_ADD, "redux.add", false, TYPE_VOID) /* these six take 32-bit integers */         \
    X(WARP_REDUCE_MIN, "redux.min", false, TYPE_VOID)                                              \
    X(WARP_REDUCE_MAX, "redux.max", false, TYPE_VOID)                                              \
    X(WARP_REDUCE_AND, "redux.and", false, TYPE_VOID)                                              \
    X(WARP_REDUCE_OR, "redux.or", false, TYPE_VOID)                                                \
    X(WARP_REDUCE_XOR, "redux.xor", false, TYPE_VOID)                                              \
    X(WARP_ACTIVE_MASK, "activemask", false, TYPE_U32) /* has no mask or value, and never waits */

typedef enum WarpKind {
#define X(kind, name, is_shuffle, type) kind,
    WARP_KINDS(X)
#undef X
} WarpKind;

// The lanes of a mask exchange values. Each waits until all of them that have not exited come with
// the same kind and mask. It orders no memory.
typedef struct WarpOp {
    WarpKind kind;
    const Expr *mask, *value; // uint32_t, and any number
    const Expr *lane, *width; // int, as CUDA's shuffles take them; NULL for the other kinds
    VariableId result;
} WarpOp;

// A factor of wgmma that lies in shared memory.
typedef struct SharedFactor {
    Address start;          // of the whole rows that the descriptor reaches
    const Expr *bytes;      // int64_t: their length
    const Expr *descriptor; // uint64_t, as PTX lays it out; NULL for a factor in registers
    bool is_transposed;
} SharedFactor;

// A tensor-core instruction, which a whole warp or warpgroup executes as one. Each thread brings
// and gets its fragments, as registers of matrix_register_type(). A wgmma has its result at once,
// but reads its shared factors as work of UNIT_MATRIX.
typedef struct MatrixProduct {
    MatrixForm form;
    ExprList a, b, c;
    ARRAY(VariableId) d;
    SharedFactor shared[2]; // by MatrixRole
} MatrixProduct;

// With `packet_bytes` of 8 or 16, the operand takes twice the room: each 4 bytes of data are
// followed by a 4-byte flag. Writing stores `flag`; reading waits until the packet holds it, and
// orders the reader after the team operation that wrote it. Packets are aligned to their size.
typedef struct TeamOperand {
    Address address;
    unsigned packet_bytes;
    const Expr *flag;   // uint32_t; packets only
    unsigned alignment; // of its address, if that is more than the type's; or 0
} TeamOperand;

// Adds the sources left to right, rounding to `type` at each step, and stores the sum to every
// destination. One source is a plain copy of bits; no destination only waits for packets. Piece p
// goes to thread p % teamDim, which reads all its sources before it writes. All arguments are the
// same across the team. Operands are aligned to `type` at least. A count of 0 touches nothing.
typedef struct Team {
    Type type;
    const Expr *count;    // elements, as int64_t; a negative one breaks `bounds`
    unsigned piece_bytes; // of data, without flags
    bool saturates;       // each sum is clamped to the type's finite range
    ARRAY(TeamOperand) sources, destinations;
} Team;

// The hardware units that work beside the threads. A thread commits the work that it has given to
// one as a group, and can wait for all but its latest few groups.
typedef enum AsyncUnit {
    UNIT_BULK,   // cp.async.bulk, with or without a tensor map
    UNIT_COPY,   // cp.async
    UNIT_MATRIX, // wgmma; the work is that of a whole warp group
    UNIT_COUNT
} AsyncUnit;

enum { MAX_TENSOR_DIMENSIONS = 5 };

// A box of a tensor map, with dimensions innermost first. In shared memory it lies packed, and then
// swizzled. Elements outside `sizes` read as zero and are not written.
typedef struct TensorBox {
    const char *name; // of the map
    Type type;
    unsigned dimensions;
    unsigned swizzle; // 0, 32, 64 or 128 bytes
    bool is_stored;   // the tensor is the copy's destination, not its source
    // These are int64_t over host variables. Strides are in bytes, and strides[0] is NULL.
    const Expr *sizes[MAX_TENSOR_DIMENSIONS], *strides[MAX_TENSOR_DIMENSIONS];
    const Expr *box[MAX_TENSOR_DIMENSIONS];
    const Expr *extent;                             // bytes from the first element to past the last
    const Expr *coordinates[MAX_TENSOR_DIMENSIONS]; // int64_t: of the box's first element
} TensorBox;

// A copy by an agent that is not a thread. Through a queue it starts after the queue's earlier
// work. Otherwise `unit` makes it, at any time until the mbarrier `through` has counted its bytes
// or, if that pointer is NULL, until a wait covers its group.
//
// The addresses and size of a bulk copy are multiples of 16. With UNIT_COPY, `bytes` is the
// constant 4, 8 or 16, to which both addresses are aligned. A local source stands for the registers
// of st.async, and is read at once.
typedef struct Copy {
    bool is_queued;
    Address destination, source, through;
    const Expr *bytes; // int64_t; with a box, its whole size
    AsyncUnit unit;
    bool is_raw; // as PTX has it: either direction is allowed, and no proxy fence is included
    const Expr *source_bytes; // UNIT_COPY: int64_t, up to `bytes`; the rest is zeros. Or NULL.
    // uint32_t, or NULL: the blocks of the cluster that each get the bytes, and count them on their
    // own mbarrier, at the same offsets.
    const Expr *multicast;
    TensorBox *box;    // or NULL; the address on the tensor's side is that of its first element
    Type reduced_type; // TYPE_VOID, unless each element updates the destination atomically
    AtomicKind reduction;
} Copy;

// X(kind, name). Their operands, and whom they wait for, are rows of a table in effects.c.
#define SYNC_KINDS(X)                                                                              \
    X(SYNC_BLOCK, "__syncthreads") /* barrier 0, which all meet at one statement */                \
    X(SYNC_WARP, "__syncwarp")     /* numbers: mask */                                             \
    X(SYNC_TEAM, "team_sync")                                                                      \
    X(SYNC_GROUP, "group_sync")                                                                    \
    X(SYNC_BLOCKS, "blocks_sync")      /* numbers: id, how many teams of this rank meet */         \
    X(SYNC_BAR_SYNC, "bar_sync")       /* numbers: id, threads or NULL for all that live */        \
    X(SYNC_BAR_ARRIVE, "bar_arrive")   /* numbers: id, threads */                                  \
    X(SYNC_MBAR_INIT, "mbar_init")     /* objects: mbarrier; numbers: arrivals */                  \
    X(SYNC_MBAR_ARRIVE, "mbar_arrive") /* objects: mbarrier; numbers: count, or NULL for 1 */      \
    X(SYNC_MBAR_EXPECT, "mbar_arrive_expect") /* objects: mbarrier; numbers: bytes */              \
    X(SYNC_MBAR_WAIT, "mbar_wait")            /* objects: mbarrier; numbers: parity */             \
    X(SYNC_MBAR_TEST, "mbarrier.test_wait") /* as the wait, but only says whether it would pass */ \
    X(SYNC_MBAR_DROP,                                                                              \
      "mbarrier.arrive_drop") /* as arrive, and later phases expect that many fewer */             \
    X(SYNC_MBAR_ADD_BYTES, "mbarrier.expect_tx") /* numbers: bytes; complete_tx if negative */     \
    X(SYNC_MBAR_AFTER_COPIES, "cp.async.mbarrier.arrive") /* numbers: 1 for .noinc, else 0 */      \
    X(SYNC_MBAR_INVALIDATE, "mbarrier.inval")                                                      \
    X(SYNC_ASYNC_COMMIT, "async.commit_group") /* these three are about Sync.unit */               \
    X(SYNC_ASYNC_WAIT, "async.wait_group")     /* numbers: how many groups may stay pending */     \
    X(SYNC_ASYNC_WAIT_READ, "async.wait_group.read") /* likewise, but only for their reads */      \
    X(SYNC_FENCE, "fence.memory")                    /* of Sync.order and Sync.scope */            \
    X(SYNC_INIT_FENCE, "fence.mbarrier_init") /* releases the thread's inits to its cluster */     \
    X(SYNC_PROXY_FENCE, "fence.proxy.async")                                                       \
    X(SYNC_CLUSTER_ARRIVE, "barrier.cluster.arrive") /* for all live threads of the cluster */     \
    X(SYNC_CLUSTER_ARRIVE_RELAXED, "barrier.cluster.arrive.relaxed")                               \
    X(SYNC_CLUSTER_WAIT, "barrier.cluster.wait")                                                   \
    X(SYNC_POST, "sem_post") /* objects: semaphore */                                              \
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

// A sync object is known by its address. An mbarrier may lie in any shared buffer, once
// SYNC_MBAR_INIT has set it up; those of a buffer of TYPE_MBARRIER are set up from the start.
typedef struct Sync {
    SyncKind kind;
    Address objects[2];     // the pointer is NULL where unused
    const Expr *numbers[2]; // int64_t; NULL where unused
    // SYNC_BLOCK and SYNC_BAR_SYNC may count a bool over the threads that meet, as bar.red does.
    const Expr *vote;     // or NULL
    VariableId yes_count; // uint32_t, if there is a vote
    // SYNC_MBAR_TEST gives 1 or 0. An arrival may give the parity of the phase that it counts
    // toward.
    bool has_result;
    VariableId result; // uint32_t
    AsyncUnit unit;
    // These three are a fence's. An arrival or a wait may be MEMORY_RELAXED, and with SCOPE_BLOCK
    // it orders no memory between the threads of different blocks.
    MemoryOrder order;
    ThreadScope scope;
    bool is_sequential;     // fence.sc
    bool must_not_complete; // an arrival that may not be the last of its phase
    // A fence's, also between proxies: the state space that it leaves out, if it names the other.
    bool skips_shared, skips_global;
} Sync;

struct Stmt {
    StmtKind kind;
    uint32_t id; // its place in Spec.statements
    Span span;
    Effects *effects; // see effects.h; NULL until the front end has finished
    Variation
        varies; // of how often it runs, among threads that have not exited; filled in by a pass
    union {
        Assign assign;
        If branch;
        Loop loop;
        Scope scope; // STMT_SCOPE and STMT_LEAVE
        Require require;
        Access access; // STMT_LOAD and STMT_STORE
        Atomic atomic;
        WarpOp warp;
        MatrixProduct *product;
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

const char *atomic_name(AtomicKind kind);
const char *warp_name(WarpKind kind);
bool warp_is_shuffle(WarpKind kind);
Type warp_result_type(WarpKind kind, Type value);
const char *sync_name(SyncKind kind);

// The blocks inside a statement, in source order. Returns how many there are.
enum { MAX_INNER_BLOCKS = 3 };
unsigned stmt_blocks(const Stmt *stmt, Block *blocks[MAX_INNER_BLOCKS]);

// Visits each statement, outer ones first, in source order.
void block_walk(const Block *block, void (*visit)(Stmt *stmt, void *context), void *context);
