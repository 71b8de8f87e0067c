// Reads PTX into the IR. This is the only header of the folder that others include.
#pragma once

#include "model/ir/build.h"

typedef struct PtxModule PtxModule;

typedef struct PtxParameter {
    const char *name; // as the PTX has it, such as kernel_param_0
    uint32_t size, align;
    Type type; // as declared, with .b32 as TYPE_U32; TYPE_VOID for an array, which a struct is
} PtxParameter;

// A kernel's signature. An attribute that it does not state is 0.
typedef struct PtxEntry {
    const char *name; // mangled, if it is C++
    Span span;        // in the PTX
    ARRAY(PtxParameter) parameters;
    uint32_t required_block[3]; // .reqntid
    uint32_t max_block[3];      // .maxntid; only the product is a limit
    uint32_t min_blocks_per_sm, max_registers;
    uint32_t required_cluster[3], max_cluster_blocks;
    bool needs_cluster; // .explicitcluster
} PtxEntry;

// Finds where each function and variable lies, and reads none of them. Relative paths in .file
// directives start at `folder`. Returns NULL, with an error, if the text is no PTX module. Spans
// point into the arena, so it must outlive any spec that a kernel is lowered into.
PtxModule *ptx_open(Arena *arena, const Source *text, const char *folder, Error *error);

const char *ptx_target(const PtxModule *module); // such as "sm_90a"
size_t ptx_entry_count(const PtxModule *module);
const char *ptx_entry_name(const PtxModule *module, size_t index);
// The function whose address the variable starts with, or NULL.
const char *ptx_function_in(PtxModule *module, const char *variable);
// Returns NULL, with an error, if there is none of exactly that name or its signature is malformed.
const PtxEntry *ptx_entry(PtxModule *module, const char *name, Error *error);
// A module that holds only this entry and what it uses, without debugging data but its lines.
const char *ptx_extract(PtxModule *module, const char *entry);

// What an entry's PTX leaves open about the last bits of its results.
typedef struct PtxRounding {
    const char *fused; // the module, line for line, with what ptxas fuses as `fma`; NULL if nothing
    bool depends_on_order; // it adds floats atomically
} PtxRounding;

PtxRounding ptx_settle_rounding(PtxModule *module, const char *entry);

// "ops::norm" for _ZN3ops4normIfEEvPT_, and "tile" for a variable declared in a function: the name
// in the source, without template arguments or parameters. Any other name is returned as it is.
const char *ptx_source_name(Arena *arena, const char *mangled);

typedef TensorMapArgument PtxTensorMap;

// Each Expr is an integer over host variables. Constants make for simpler code.
typedef struct PtxLaunch {
    const KernelArgument *arguments; // one for each parameter
    const Expr *grid[3], *block[3];
    const Expr *dynamic_shared_bytes; // the size of extern __shared__
    Block *host;                      // takes the statements that size the kernel's own variables
    const Expr *cluster[3];           // 1 on each axis if the launch has no clusters
    ARRAY(PtxTensorMap) tensor_maps;
    int64_t registers; // of each thread at the launch, as ptxas counts them; 0 or less if not known
    const Expr *condition;      // host bool: this entry is the one launched; NULL for always
    const Expr *is_cooperative; // not 0 if it is; NULL for never
    bool is_triton;     // the author wrote for a whole block, and the compiler laid out its threads
    BufferList offered; // each may stand for the variable of its name, if that has no initializer
} PtxLaunch;

// A variable that one of the offered buffers stands for.
typedef struct PtxVariable {
    BufferId buffer;
    const char *symbol;
    uint64_t size;
    uint32_t align;
} PtxVariable;

// Something that cannot be read, once for each cause and source line.
typedef struct PtxRefusal {
    const char *what; // such as "the instruction 'tex.2d'"
    Span span;
} PtxRefusal;

typedef struct PtxKernel {
    int64_t static_shared_bytes; // of the variables that it uses, with the padding between them
    const char *warp_roles[MAX_BLOCK_WARPS]; // by warp, such as "warps 4-11 at line 52"; NULL where
                                             // it has none
    ARRAY(const char *) notes;               // for the report
    ARRAY(PtxRefusal) refusals;              // the error lists these too
    ARRAY(PtxVariable) variables;
} PtxKernel;

// Appends the entry's code to the builder's block, and a buffer for each variable that it uses to
// the builder's spec. The dynamic shared memory's buffer has its size, and its offset of 0. It may
// be called for several entries with one spec.
bool ptx_lower(Builder *builder, PtxModule *module, const PtxEntry *entry, const PtxLaunch *launch,
               PtxKernel *kernel, Error *error);
