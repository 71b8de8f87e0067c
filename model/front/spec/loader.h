// What the readers of a spec's keys share.
#pragma once

#include "model/front/c/launcher/launcher.h"
#include "model/front/spec/recipe.h"
#include "model/launch/rules.h"

enum { MAX_PARAMS = 256, MAX_ROLES = 4096, MAX_EXTENTS = 16, MAX_RANKS = 1024, MAX_LAUNCHES = 16 };

// One of a launcher's launches, which has rules of its own.
typedef struct LaunchPath {
    const Expr *condition; // NULL if it is the only one
    const LaunchSite *site;
    // The rest is for a kernel in the subset.
    const Expr *static_shared_bytes, *launch_bounds;
    KernelDemands demands;
} LaunchPath;

typedef struct Loader {
    Parser *p;
    Arena *arena;
    Spec *spec;
    const LoadOptions *options;
    const Node *root;
    Recipe *recipe;
    const Variant *variant;
    ARRAY(Param) declared; // as they were before --set
    Names pinned;
    Names constants; // to Expr
    Launch launch;
    bool has_shared_bytes;
    Block launch_code; // rules that wait for the end of the host's code
    ARRAY(RoleValues) roles;
    Selectors selectors;
    Names views;        // to View
    Launcher *launcher; // once it has been read
    ARRAY(LaunchPath) paths;
} Loader;

static const char draft_mark[] = "# TODO(draft)";

static inline bool is_triton(const Loader *loader) {
    return loader->spec->is_compiled && loader->recipe->compilation->kind == SOURCE_TRITON;
}

// keys.c. A node may be NULL where its key was left out.
typedef struct Word {
    const char *text;
    int meaning;
} Word;

// `keys` are separated by spaces. False, with an error, unless it is a map of those alone.
bool node_check_keys(Loader *loader, const Node *map, const char *what, const char *keys);
bool node_check_map(Loader *loader, const Node *node, const char *what);
const Node *node_required(Loader *loader, const Node *map, const char *key, const char *what);
bool node_is_empty(const Node *node);
const char *node_text(Loader *loader, const Node *node);
// A list's items, or the node itself as the only one.
const Node *const *node_items(const Node *const *node, size_t *count);
// `words` ends in one without text.
int node_word(Loader *loader, const Node *node, const char *what, const Word *words);
bool node_flag(Loader *loader, const Node *node);
bool name_is_reserved(const char *name);
void node_check_identifier(Loader *loader, const Node *key);
// With an error for each of `keys` that the map has: "`key` " and then `why`.
void node_refuse_keys(Loader *loader, const Node *map, const char *keys, const char *why);
Snippet node_snippet(Loader *loader, const Node *node);

// expressions.c
extern const Dialect dialect_as_written, dialect_as_meant, dialect_as_number;

Operand read_operand(Loader *loader, const Node *node, Dialect dialect, Block *setup);
// With void for `type`, it is an int64_t that may not be wrapped.
Code read_code(Loader *loader, const Node *node, Dialect dialect, Storage storage, Type type);
// An int64_t, as a constant or a host variable. It is `fallback` if the host returned.
const Expr *read_launch_value(Loader *loader, const Node *node, int64_t fallback);
const Expr *read_launch_flag(Loader *loader, const Node *node);
// Likewise, for a key that says what is meant, launched or not.
const Expr *read_meant_value(Loader *loader, const Node *node, Type type);
const Expr *read_if_constant(Loader *loader, Snippet snippet, Dialect dialect); // or NULL
// A constant expression, worked out in 64 bits.
Wide read_number(Loader *loader, Snippet snippet);
const Expr *loader_int(Loader *loader, int64_t value, Span span);
const Expr *loader_settle(Loader *loader, const Expr *value); // as a constant or a host variable

// One for each part of a spec.
void read_source_file(Loader *loader);
// Has the subset's parser index the CUDA file, with the macros and folders of `source`.
void index_source_file(Loader *loader, Parser *p);
void index_cuda_file(Parser *p, const Source *file, const BuildSettings *settings, Span span,
                     int architecture);
const Source *read_named_file(Loader *loader); // `source.file`
Block read_source_kernel(Loader *loader);
void read_params(Loader *loader);
int64_t read_param_value(Loader *loader, const Param *param, Snippet snippet);
void refuse_unknown_param(Loader *loader, const char *name, Span span);
Block read_compiled_kernel(Loader *loader); // it also sets what the kernel adds to the launch
void read_cases(Loader *loader);
void read_allow(Loader *loader);
void read_recording_version(Loader *loader); // first, since a newer one may have any keys
void read_recording(Loader *loader);
void read_launch(Loader *loader, const Node *node);
void read_tvm(Loader *loader, const Node *launch);
void read_buffers(Loader *loader);
void read_buffer_contents(Loader *loader);
void read_roles(Loader *loader);
const Expr *settle_shared(Loader *loader); // returns the dynamic bytes that the buffers need
const Expr *static_shared_from(Loader *loader, BufferId first); // the bytes of those arrays
void finish_launch(Loader *loader);

// selectors.c
size_t selector_add(Loader *loader, Selector selector);
// That the selectors of one kind have these values. NULL where it always holds.
const Expr *selectors_condition(Loader *loader, const uint64_t *selected, bool of_specializations);
// Has a proof show that the params reach no instance but those whose conditions these are.
void selectors_require(Loader *loader, const Expr *const conditions[], Span span);
void selectors_limit(Loader *loader, Span span); // refuses too many instances

// launcher/launcher.c
void read_launcher(Loader *loader);
// Adds the selectors, and makes `launched` the launcher's.
void start_launched_kernels(Loader *loader);

typedef struct Launched {
    const LaunchSite *site; // NULL after an error
    const NamedKernel *kernel;
} Launched;

Launched launched_by(Loader *loader, const uint64_t *selected);
// Puts a site's grid, block and shared bytes among a launch's values.
void launched_values(const LaunchSite *site, const Expr *values[LAUNCH_FIELD_COUNT]);
void launched_rules(Loader *loader, const Target *target);

// launcher/parameters.c. It starts the launcher.
void bind_launcher(Loader *loader, Launcher *launcher);

// launcher/subset.c
Block read_launched_subset(Loader *loader);

// contents.c: what a buffer holds, and how it must be used. An alias has a view of another's.
typedef struct View {
    BufferId buffer;
    const Expr *first; // an alias's first element, which may depend on the rank; or NULL
    const Expr *count;
    bool is_alias;
} View;

void read_contents(Loader *loader, const Node *node, const View *view, const Names *views);
