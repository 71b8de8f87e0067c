// Runs nvcc or Triton on the user's file, and keeps what they make in a cache. This is the only
// header of the folder that others include.
#pragma once

#include "model/base/control.h"
#include "model/base/file.h"
#include "model/base/names.h"
#include "model/ir/type.h"

typedef ARRAY(const char *) Strings;

typedef enum SourceKind { SOURCE_CUDA, SOURCE_PTX, SOURCE_TRITON } SourceKind;

// One file, and how it is compiled.
typedef struct Compilation {
    Arena *arena; // holds the results
    SourceKind kind;
    const char *folder;        // where the compiler runs; absolute
    const char *file;          // absolute
    const char *function;      // Triton only
    Strings flags;             // for nvcc, in the order in which it gets them
    Span span;                 // where a compiler's error is reported
    Names digests;             // of the files that have been checked against the cache
    const char *cache_trouble; // why results could not be kept, or NULL
} Compilation;

typedef enum LayoutKind {
    LAYOUT_NUMBER,
    LAYOUT_POINTER,
    LAYOUT_ARRAY,
    LAYOUT_STRUCT,
    LAYOUT_UNION,
    LAYOUT_OTHER, // void, a bit-field, a pointer to a member
} LayoutKind;

typedef struct Layout Layout;

// A kernel's parameter, or a member of a struct.
typedef struct Field {
    const char *name; // NULL if it has none
    uint32_t offset;
    bool is_base; // a base class
    const Layout *layout;
} Field;

typedef ARRAY(Field) Fields;

// A C++ type, as the compiler laid it out.
struct Layout {
    LayoutKind kind;
    const char *name;
    uint32_t size;
    bool is_const;
    Type type;             // a number's
    const Layout *element; // an array's, or a pointer's target; NULL behind a third pointer
    uint32_t count;        // an array's
    Fields fields;
};

// How Triton encodes the tensor map of a descriptor. It may move a block as several boxes.
typedef struct MapEncoding {
    unsigned swizzle;
    ARRAY(int64_t) box; // innermost first
} MapEncoding;

// One instance of the kernel. The caller fills in its name.
typedef struct Build {
    // CUDA: the kernel with its template arguments. PTX: the entry. Triton: from triton_variant().
    const char *name;
    const Source *ptx; // the entry and what it uses
    const char *entry;
    const Source *own_ptx;            // CUDA: from the user's own flags, where `ptx` is the proof's
    const char *compiler;             // with its version and flags
    int64_t registers, static_shared; // as ptxas allots them; -1 if there is no ptxas
    Fields parameters;                // CUDA only
    int64_t threads, dynamic_shared;  // from here on, Triton only
    int64_t cluster_blocks;
    bool is_cooperative, is_dependent;
    int64_t scratch_bytes;   // of global memory, for each block
    ARRAY(MapEncoding) maps; // by descriptor among the arguments; none where the target has no TMA
} Build;

// A proof reads a less optimized build of a CUDA file, whose loops keep their shape.
typedef enum Purpose { PURPOSE_SIGNATURE, PURPOSE_PROOF, PURPOSE_RUN } Purpose;

// Compiles those that are not in the cache, several at a time.
bool compile_builds(Compilation *compilation, int architecture, Purpose purpose, Build builds[],
                    size_t count, const Control *control, Error *error);
// Machine code for a device, in which nothing is fused that the PTX leaves apart. Its start is NULL
// after an error.
Bytes compile_cubin(Compilation *compilation, int architecture, const Source *ptx,
                    const Control *control, Error *error);
bool compiler_is_installed(Arena *arena, SourceKind kind);
SourceKind source_kind_of(const char *path); // by its suffix
// The same file from any folder. Links in its last part stay, as a compiler would see them.
const char *path_absolute(Arena *arena, const char *path);

// flags.c

typedef struct Define {
    const char *name, *text;
} Define;

// What a CUDA file is built with. The subset's parser needs only the macros and the folders.
typedef struct BuildSettings {
    Arena *arena;
    Strings flags; // all of it, for nvcc
    ARRAY(Define) macros;
    Strings folders;
    const char *unsafe; // the first flag that nvcc's own shell would take for a command, or NULL
    bool has_rival;     // the database builds the file with other flags too
} BuildSettings;

#define UNSAFE_FLAG_MESSAGE "nvcc would hand '%s' to a shell, which might run a part of it"

void settings_add_macro(BuildSettings *settings, const char *name, const char *text);
// `name` is how nvcc finds the folder from where it runs, and `path` how this process does.
void settings_add_folder(BuildSettings *settings, const char *name, const char *path);
// Flags as nvcc takes them, whose relative paths start at `folder`.
void settings_add_flags(BuildSettings *settings, const Strings *flags, const char *folder);
// The value of the option at flags[*at] if it is `name`: -Ix, -I=x or -I x. It moves past a
// separate value. NULL for any other option.
const char *flag_value(const Strings *flags, size_t *at, const char *name);

// database.c

// The flags with each --options-file replaced by what it holds, so that the cache's key has that.
Strings flags_expand(Arena *arena, const Strings *flags, const char *folder, Error *error);

// Adds what a compile_commands.json, or the one in that folder, says of the file. It leaves out the
// flags that choose outputs and architectures.
bool database_read(BuildSettings *settings, const char *database, const char *file, Span span,
                   Error *error);

// triton.c

typedef struct TritonParameter {
    const char *name;
    const char *type;          // what its annotation fixes, such as "i64"; or NULL
    const char *default_value; // as Python shows it, or NULL
    bool is_constexpr, is_const;
    bool specializes_on_one, specializes_on_alignment;
    bool is_loaded, is_stored; // as far as the function's own text shows
    bool is_tuned;             // an autotuner or a heuristic may choose it
} TritonParameter;

typedef struct TritonFunction {
    const char *name; // of the only one in the file, if the compilation names none
    ARRAY(TritonParameter) parameters;
    const char *cache_key; // Triton's hash of its code and its globals; NULL if that fails
    Strings notes;         // what had to be guessed in order to load it
} TritonFunction;

typedef struct TritonBinding TritonBinding;
typedef ARRAY(TritonBinding) TritonBindings;

// How one parameter, item of a tuple or option is compiled.
struct TritonBinding {
    const char *name;  // NULL for an item, unless its tuple is a named one
    const char *type;  // such as "*fp16"; NULL for a constant
    const char *value; // a constant's, as a Python expression; NULL for its default
    bool is_multiple_of_16;
    bool is_tuple;
    TritonBindings items;
};

bool triton_describe(Compilation *compilation, TritonFunction *function, const Control *control,
                     Error *error);
const char *triton_variant(Arena *arena, const TritonBindings *parameters,
                           const TritonBindings *options);
