// Drafts the spec of a kernel from its signature. What only its author knows is marked TODO.
#pragma once

#include "model/front/spec/compiled/compiled.h"

enum { USUAL_BLOCK = 256 };

typedef struct DraftBuffer {
    const char *name;
    Type type;
    uint32_t width; // elements for each of the kernel's own
    bool is_written;
    const char *rows;  // for a table of pointers, the buffer that it points into
    const char *shape; // a tensor's size, or NULL
} DraftBuffer;

typedef struct Draft {
    Arena *arena;
    const DraftRequest *request;
    Error *error;
    const Source *file;
    BuildSettings settings;

    const char *kernel, *launcher; // either may be NULL
    const char *target;            // or NULL for the default
    const char *remark;            // on the launcher, or NULL
    bool says_compile;
    Text types, params, functions;
    Names axes; // the params that tensors' shapes share
    ARRAY(DraftBuffer) buffers;
    Strings arguments;    // a launcher's are only those that cannot bind by name, each with its key
    bool needs_arguments; // they cannot all bind by name
    Names names;
    const char *size; // the param that most likely counts the elements
    const char *tile; // what one block covers, if not one element for each thread
    int64_t threads;  // 0 where the compiler chooses
    bool has_dynamic_shared;
} Draft;

// draft.c
// `name`, or one like it if that is taken or reserved.
const char *draft_name(Draft *draft, const char *name, const char *owner);
void draft_number(Draft *draft, const char *name, Type type);
void draft_constant(Draft *draft, const char *name, const char *value);
// Drafts the params and buffers that a parameter needs, and returns its argument in YAML.
const char *draft_value(Draft *draft, const Layout *layout, const char *name, const char *owner);
void draft_parameters(Draft *draft, const Fields *parameters);
const char *draft_write(const Draft *draft);

// subset.c
void draft_from_cuda(Draft *draft);
void draft_template(Draft *draft, Parser *p, const Declaration *function);
const Layout *draft_layout(Arena *arena, const CType *type);

// launcher.c
// The host functions that name this kernel, or with NULL any, and launch one.
DeclarationList draft_list_launchers(Parser *p, const char *kernel);
const char *draft_launcher_name(Parser *p, const Declaration *function);
// False, with no more than a remark, unless Draft.kernel is a launcher or has one that can be read.
bool draft_from_launcher(Draft *draft, Parser *p);

// tensors.c: a parameter of the launcher that is a PyTorch tensor.
void draft_tensor(Draft *draft, const Declaration *launcher, const char *name, const char *buffer);

// compiled.c
// A likely value of a template's parameter, or for a type its name.
const char *draft_guess(const char *name, bool is_type, bool is_flag);
void draft_from_nvcc(Draft *draft, Parser *p);
void draft_from_ptx(Draft *draft);
void draft_from_triton(Draft *draft);
