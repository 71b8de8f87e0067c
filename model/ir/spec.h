// A whole spec as one typed program. It is immutable once loaded, so threads may share it.
#pragma once

#include "model/ir/stmt.h"
#include "model/ir/target.h"

typedef enum Storage {
    STORAGE_HOST,    // one for the launch: params, and all that Spec.assumptions and .host assign
    STORAGE_THREAD,  // one for each thread; always assigned before it is read
    STORAGE_ELEMENT, // one for each evaluation of a buffer's init, region or expect
} Storage;

typedef struct Variable {
    const char *name; // NULL for a temporary; not unique
    Type type;
    Storage storage;
    Span span;
    Variation varies; // STORAGE_THREAD only; filled in by a pass
} Variable;

// A param that a proof ranges over. Constants are folded into the code and are not listed.
typedef struct Param {
    const char *name;
    VariableId variable;
    Span span;
    int64_t min, max;       // both are values that it can take; equal if it is pinned
    int64_t multiple_of;    // at least 1
    ARRAY(int64_t) choices; // if any, the only values, in rising order
} Param;

typedef enum Space { SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL } Space;

// A shared or a local object lies at its space's base plus a 32-bit address that is not 0. No
// global buffer lies there.
#define SHARED_WINDOW (UINT64_C(1) << 36)
#define LOCAL_WINDOW (UINT64_C(2) << 36)
#define CODE_WINDOW (UINT64_C(3) << 36)
// From this bit on, a shared address counts the blocks of the cluster from 1; 0 is one's own.
enum { CLUSTER_SHIFT = 24 };

typedef enum Usage { USAGE_FREE, USAGE_ONCE, USAGE_ALL, USAGE_AT_MOST_ONCE, USAGE_NEVER } Usage;
typedef enum Init { INIT_NONE, INIT_RANDOM, INIT_CODE, INIT_BYTES } Init;
typedef enum ToleranceKind { TOLERANCE_NONE, TOLERANCE_GIVEN, TOLERANCE_AUTO } ToleranceKind;

typedef struct Tolerance {
    ToleranceKind kind;
    VariableId absolute, relative; // host doubles, if given
    VariableId terms; // element int64_t: after `expect` has run, how many terms its sums had
} Tolerance;

// What is known of an integer input's initial contents.
typedef struct Values {
    bool are_known;
    VariableId min, max; // host int64_t
    bool sorted, distinct;
    VariableId multiple; // host int64_t; one below 1 counts as 1
    // An entry may also be this host int64_t, any number of times. Such a table is not sorted.
    bool has_sentinel;
    VariableId sentinel;
    // int64_t: bounds of one entry, which may read earlier tables. Where they cross, it is `least`.
    // A table that has either is neither sorted nor distinct.
    Code least, most;
} Values;

typedef enum CollectiveKind {
    COLLECTIVE_NONE,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_REDUCESCATTER,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_SENDRECV,
} CollectiveKind;

// An expectation that is checked by where each range came from, in any order of addition.
// The kernel touches global memory only through STMT_TEAM and STMT_COPY.
typedef struct Collective {
    CollectiveKind kind;
    BufferId input;
    VariableId input_count;         // host int64_t: elements that each rank brings
    Code input_first, output_first; // int64_t, by INDEX_RANK: where they lie in their buffers
    int64_t distance;               // sendrecv: rank r receives from rank r - distance
} Collective;

// Each Code here may read Spec.element, INDEX_RANK and host variables. Its loads see initial
// contents. A buffer that aliases another is folded into it and is not listed.
typedef struct Buffer {
    const char *name;
    Span span;
    Type type;
    Space space;
    bool is_static;     // a __shared__ array, as against dynamic shared memory
    bool is_persistent; // it keeps its contents from one launch to the next
    bool is_internal;   // the code declares it, or it is null: it is none of the spec's own
    bool is_scratch; // the launcher gives it for the compiler's own use: its contents mean nothing
    bool is_null;    // global, of no bytes, at address 0: where the null pointer points
    bool holds_pointers; // uint64_t addresses, which `init_code` gives
    uint32_t align;
    ARRAY(VariableId) extents; // host int64_t, row-major
    VariableId count;          // host int64_t: their product
    VariableId shared_offset;  // host int64_t: dynamic shared memory only; its first byte there
    VariableId arrivals;       // host int64_t: an mbarrier's only

    Init init;
    Code init_code;            // of `type`; int for a semaphore
    ARRAY(uint8_t) init_bytes; // a variable's initializer; the bytes after these are 0
    Values values;
    Usage write, read;
    Code region; // bool: outside it, write, read and expect do not apply, and a write is an error
    Code window; // bool: outside it, write, read and expect do not apply
    Code exempt; // bool: these elements need not be written
    Code expect; // of `type`
    Tolerance tolerance;
    Collective collective;
    Span write_span, read_span, expect_span;
} Buffer;

// With padding, a thread computes if its index on Spec.pad_axis is below the compute extent.
typedef enum Threads { THREADS_ALL, THREADS_COMPUTE, THREADS_PADDING } Threads;

typedef struct Role {
    const char *name; // NULL if the kernel has no named roles
    Span span;
    Threads threads;
    bool is_whole_grid;
    VariableId rank;                                // host int64_t, or NO_VARIABLE for all ranks
    VariableId first_block, block_count, team_size; // host int64_t
    VariableId registers;                           // host int64_t, or NO_VARIABLE
    Block code;
} Role;

typedef struct NativeArgument {
    const Expr *value;     // an OP_BUFFER, or a number over host variables; NULL for a type
    const char *type_name; // a template's type argument, as CUDA spells it
} NativeArgument;

// A kernel taken from the user's CUDA file, for compiling as it stands.
typedef struct NativeKernel {
    const char *name; // with its namespaces; NULL if the kernel is written in the spec
    const char *text; // the kernel and the declarations that it needs, without #include lines
    ARRAY(NativeArgument) template_arguments, arguments;
    bool is_approximate; // it calls a function whose last bits the IR does not match
} NativeKernel;

// A number over host variables, or a pointer, at its byte offset in an argument. It takes the size
// of its type, and a pointer takes 8 bytes.
typedef struct ArgumentPiece {
    uint32_t offset;
    const Expr *value;
} ArgumentPiece;

typedef struct KernelArgument {
    const char *name; // in the source, or NULL
    uint32_t size;
    ARRAY(ArgumentPiece) pieces; // bytes that none covers are uninitialized
} KernelArgument;

// A CUtensorMap that lies in an argument.
typedef struct TensorMapArgument {
    size_t argument;
    uint32_t offset;  // within it
    const Expr *base; // a pointer over host variables
    TensorBox box;    // without coordinates
} TensorMapArgument;

// A __constant__ or __device__ variable that a buffer of the spec stands for.
typedef struct BoundVariable {
    BufferId buffer;
    const char *symbol; // as the PTX names it
} BoundVariable;

// What it takes to launch the user's own PTX. The shapes and the dynamic shared memory are in
// Spec.launch.
typedef struct CompiledKernel {
    const Source *ptx;
    const char *entry;               // as the PTX names it
    ARRAY(KernelArgument) arguments; // one for each parameter of the entry
    ARRAY(TensorMapArgument) tensor_maps;
    ARRAY(BoundVariable) variables;
    const char *warp_roles[MAX_BLOCK_WARPS]; // by warp, such as "warps 4-11 at line 52"; NULL where
                                             // it has none
} CompiledKernel;

// A finding that the user has accepted.
typedef struct Allowance {
    Check check;
    const char *subject; // or NULL for any
    uint32_t line;       // or 0 for any
    const char *reason;
    Span span;
} Allowance;

typedef struct TableEntry {
    BufferId buffer;
    int64_t index, value;
} TableEntry;

// All that decides one run.
typedef struct Case {
    const int64_t *params; // one for each of Spec.params
    // For each buffer, its base address modulo 256, or NULL to have them chosen from the seed.
    const uint32_t *bases;
    ARRAY(TableEntry) entries; // fixed contents of buffers with `values`; the rest is filled in
    const char *schedule;      // as the simulator printed it, or NULL
    uint64_t seed;
    Span span;
} Case;

typedef ARRAY(Case) CaseList;

// One line of every report: a check, and what it is about.
typedef struct Claim {
    Check check;
    const char *subject; // a buffer, a target for `limits`, or NULL
} Claim;

// A .npy file with a buffer's contents.
typedef struct BufferFile {
    const char *buffer, *path;
} BufferFile;

typedef ARRAY(BufferFile) BufferFiles;

enum { RECORDING_VERSION = 1 };

typedef struct Spec {
    const char *path, *name, *about;
    const Source *source;
    bool is_plan;
    ARRAY(const char *) notes; // from loading, for the report
    ARRAY(const Target *) targets;
    ARRAY(Variable) variables;
    ARRAY(const Stmt *) statements;
    ARRAY(Param) params;
    ARRAY(Code) assumptions; // bool, over params

    // The user's host code, then the sizes, the prove lines, the launch values and their rules.
    // It assigns every host variable named in this file, and has no loads, stores or indices.
    Block host;
    // Host bool. If it is false no thread runs, but buffers are still held to write, read and
    // expect. The kernel also does not run if a STMT_REQUIRE that guards the launch fails.
    VariableId is_launched;
    VariableId launch[LAUNCH_FIELD_COUNT]; // host int64_t
    Span launch_span;
    int pad_axis;     // 0 to 2, or -1 without padding
    VariableId ranks; // host int64_t
    // Each rank runs its kernel this many times, without waiting for the other ranks. Around each
    // launch, its buffers that are not persistent are filled and then checked.
    unsigned launch_count;

    ARRAY(Buffer) buffers; // the spec's own, then the arrays that the code declares
    VariableId element;    // element int64_t: `i`
    ARRAY(Role) roles;     // none if there is no kernel
    NativeKernel native;
    // The kernel goes through a compiler. Then there are no roles until model/load.h adds them.
    bool is_compiled;
    const char *compiler;           // its name, version and flags, once it has run
    const CompiledKernel *compiled; // in the Spec of one case; otherwise NULL
    struct Recipe *recipe;          // what model/load.h needs to read the spec again
    size_t own_buffer_count;        // those listed under `buffers`, which come first
    ARRAY(Allowance) allowances;
    bool is_recorded; // it is one launch of a real program, to be replayed and not proved
    BufferFiles recorded_before, recorded_after;
    Span missing_output; // its empty `after`, if the launch did not finish on the GPU
    Span todo; // the first line of a draft that its author has yet to fill in, or no place
    CaseList cases;
    ARRAY(Claim) claims;
} Spec;

// Returns NULL if there is none of that name.
const Buffer *spec_find_buffer(const Spec *spec, const char *name);

// Visits each block that is not inside a statement: the assumptions', the host's, those of the
// buffers' keys, and the roles'. `value` is the place of the result of a Code, or NULL.
void spec_each_code(Spec *spec, void (*visit)(Block *block, const Expr **value, void *context),
                    void *context);
// Lists the statements in Spec.statements, and brings their ids and effects up to date.
void spec_index(Arena *arena, Spec *spec);

Variation expr_variation(const Spec *spec, const Expr *expr);

// The IR as text, for tests and for `sliceproof ir`.
void spec_print(Text *text, const Spec *spec);
void expr_print(Text *text, const Spec *spec, const Expr *expr);
