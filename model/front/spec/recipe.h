// A spec is read once as an outline, and again for each Spec that an engine runs. This is what is
// kept in between.
#pragma once

#include "model/front/compile/compile.h"
#include "model/front/spec/yaml/document.h"
#include "model/load.h"

enum { DEFAULT_ARCHITECTURE = 90, MAX_INSTANCES = 128 };

typedef ARRAY(const Target *) TargetList;

// A value of the host's that decides which instance of a compiled kernel is launched.
typedef struct Selector {
    const Expr *value; // a number over host variables
    // It is a bool that lets Triton specialize. A proof takes it as true only if it always is.
    bool is_specialization;
    const Expr *pointer; // if it says that this is aligned, which a run decides by its address
} Selector;

typedef ARRAY(Selector) Selectors;

enum { SELECTOR_SITE, SELECTOR_KERNEL }; // a launcher's first two

// For each selector, the bits of its value; and then params at which they have those values.
typedef ARRAY(const uint64_t *) Instances;

// Targets that share their code.
typedef struct TargetGroup {
    TargetList targets;
    const Spec *outline;
    Selectors selectors;             // in the outline's variables
    const struct Launcher *launcher; // the outline's, or NULL
    CaseList witnesses; // params at which a proof found an instance that sampling had missed
} TargetGroup;

typedef struct Recipe {
    Arena *arena;
    const Source *source;
    const Node *root;
    LoadOptions options;
    ARRAY(TargetGroup) groups;

    bool has_launcher;

    // The rest is for a compiled kernel.
    Compilation *compilation;
    bool reads_file;    // the spec's own expressions use names of the CUDA file
    const char *kernel; // CUDA: its name, with any template arguments that were bound by name
    TritonFunction *triton;
} Recipe;

// What one reading is to make.
typedef struct Variant {
    TargetList targets; // none for all that the spec lists
    bool has_kernel;    // a compiled one; an outline leaves it out
    Purpose purpose;
    Instances instances;
} Variant;

typedef struct Reading {
    Spec *spec; // NULL after an error
    Selectors selectors;
    const struct Launcher *launcher;
    bool reads_architecture;
} Reading;

// load.c
Reading recipe_read(Arena *arena, Recipe *recipe, const Variant *variant, const Control *control,
                    Error *error);

static inline int architecture_of(const Target *target) {
    return target->architecture ? target->architecture : DEFAULT_ARCHITECTURE;
}

// compiled/instances.c

// The subject of the `limits` claim that says that a proof has every instance.
extern const char instances_subject[];

// The instance that a case launches, or none if its host returns or fails.
Instances instances_of_case(Arena *arena, const TargetGroup *group, const Case *at);
// Those that sampled params and the group's witnesses launch. It stops past MAX_INSTANCES.
Instances instances_of_proof(Arena *arena, const TargetGroup *group, const Control *control);
bool instances_equal(const TargetGroup *group, const Instances *a, const Instances *b);
