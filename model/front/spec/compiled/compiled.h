// What the readers of a compiled kernel's keys share.
//
// A reading goes in three steps. It lists the selectors, the host values that the code depends on.
// It names and compiles the instance for each choice of their values. And it binds the arguments to
// each instance, and lowers its PTX under the condition that the selectors have those values.
#pragma once

#include "model/front/ptx/ptx.h"
#include "model/front/spec/loader.h"

// An argument as the spec gives it: one expression, or a list or map of further ones.
typedef struct Argument Argument;
typedef ARRAY(Argument) Arguments;

struct Argument {
    NodeKind kind;
    Span span;
    const Node *key;   // in a map
    const Expr *value; // an expression's: a number over host variables, or a pointer
    const CType *type;
    const TensorBox *tensor; // a tensor map's, whose `value` is its base
    Arguments items;
};

typedef struct TritonSlot TritonSlot;

// One parameter, item of a tuple or option of a Triton kernel, and the selectors that decide how it
// is compiled.
struct TritonSlot {
    TritonBinding binding;
    Argument argument;                            // if it is passed at run time
    size_t constant, is_null, is_one, is_aligned; // each NO_SELECTOR where it has none
    size_t block[MAX_TENSOR_DIMENSIONS];          // a descriptor's shape, innermost first
    ARRAY(TritonSlot) items;                      // a tuple's
};

#define NO_SELECTOR SIZE_MAX

typedef struct Kernel {
    Loader *loader;
    const Node *source;
    Span span;
    const Argument *arguments; // the list under `arguments`, or NULL to bind them by name
    Strings name;              // CUDA's: each selector's value goes between two of these
    ARRAY(TritonSlot) parameters, options;
    Names tensor_maps; // to Argument
} Kernel;

// One instance, on its way from a name to code.
typedef struct Instance {
    const uint64_t *selected;
    const LaunchSite *site; // a launcher's, with the list of its arguments; or NULL
    const Argument *arguments;
    Build *build;
    const Expr *condition; // that it is the one launched; NULL if it is the only one
    PtxModule *module;
    const PtxEntry *entry;
    CompiledKernel *compiled;
    PtxLaunch launch;
} Instance;

// values.c
bool argument_is_on_host(const Expr *expr);
Argument read_argument(Kernel *kernel, const Node *node);
Argument read_expression(Loader *loader, Snippet snippet);
// The buffer, tensor map, param or host value of that name, or NULL.
const Argument *argument_named(Kernel *kernel, const char *name);
bool names_a_host_value(const Loader *loader, const char *name);
// The argument as a call would convert it.
const Expr *argument_as(Loader *loader, const Argument *argument, Type type);
// A selector's value as a literal of C++ or of Python.
const char *selector_text(Loader *loader, const uint64_t *selected, size_t index);

// facts.c: each is a bool.
const Expr *fact_is_equal_to(Parser *p, const Expr *number, int64_t value);
const Expr *fact_is_multiple_of(Parser *p, const Expr *number, int64_t divisor);
const Expr *fact_is_null_pointer(Parser *p, const Expr *pointer);
const Expr *fact_is_aligned_to_16(Parser *p, const Expr *pointer); // wherever its buffer may lie

// tensor_maps.c
enum { TENSOR_MAP_BYTES = 128 };

void read_tensor_maps(Kernel *kernel);
// The map lies at this offset in the instance's last argument so far.
void tensor_map_place(Arena *arena, Instance *instance, uint32_t offset, const Expr *base,
                      const TensorBox *box);

// arguments.c
// The fields of base classes count as the struct's own, and so may those of a member with no name.
void argument_list_fields(Arena *arena, const Layout *layout, uint32_t offset, bool opens_unnamed,
                          Fields *fields);
void bind_cuda_arguments(Kernel *kernel, Instance *instance);
void bind_ptx_arguments(Kernel *kernel, Instance *instance);

// variables.c
BufferList variables_offered(Loader *loader, const CompiledKernel *compiled);
void variables_bind(Loader *loader, const Instance *instance, const PtxVariable *variable);

// template.c
typedef struct TemplateParameter {
    const Token *first;
    const char *name;
    bool is_type;
    const char *fallback; // its default, or NULL
} TemplateParameter;

typedef ARRAY(TemplateParameter) TemplateParameters;

// In a file that the parser has indexed as far as it could: its error is dropped. NULL if none.
const Declaration *template_find_function(Parser *p, const char *name);
TemplateParameters template_parameters(Arena *arena, const Declaration *function);
// A value in the form that this parameter takes.
const char *template_value(Arena *arena, const TemplateParameter *parameter, const char *value);
void read_cuda_name(Kernel *kernel);
const char *name_cuda_instance(const Kernel *kernel, const uint64_t *selected);

// launched.c
void name_launched_instance(Loader *loader, Instance *instance);

// triton.c
void read_triton_slots(Kernel *kernel);
const char *name_triton_instance(const Kernel *kernel, const uint64_t *selected);
void note_triton_hints(const Kernel *kernel, const uint64_t *selected);
TritonBinding triton_binding_of(const Kernel *kernel, const TritonSlot *slot,
                                const uint64_t *selected);

// triton_launcher.c
void bind_triton_arguments(Kernel *kernel, Instance *instance);

// kernel.c
// The entry that a mangled or a source name stands for; with NULL, the only one.
const char *find_ptx_entry(Arena *arena, const PtxModule *module, const char *wanted, Span span,
                           Error *error);

// demands.c
// The first comes before the code is lowered, and the second after.
void demands_settle_launch(Kernel *kernel, const Instance instances[], size_t count);
void demands_add(Kernel *kernel, const Instance instances[], size_t count);
