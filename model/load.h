// From a file to a Spec.
#pragma once

#include "model/ir/spec.h"

// --set NAME=VALUE
typedef struct Setting {
    const char *name, *value;
} Setting;

// What an MSCCL++ plan leaves open. All zeroes is the default.
typedef struct PlanOptions {
    Type dtype;
    unsigned packet_bytes;
    bool splits_on_device;
} PlanOptions;

typedef struct LoadOptions {
    ARRAY(Setting) settings;
    PlanOptions plan;
} LoadOptions;

// Each returns NULL, and sets the error, on bad input. The result lives in the arena.

// Reads a spec, or a plan if the file is one.
const Spec *spec_load(Arena *arena, const char *path, const LoadOptions *options, Error *error);
// Reads the text of a spec.
Spec *spec_parse(Arena *arena, const Source *source, const LoadOptions *options, Error *error);
// Drafts a spec for a __global__ function. `file` is how the draft names the CUDA file.
const char *spec_draft(Arena *arena, const Source *cuda, const char *file, const char *kernel,
                       Error *error);

// Writes the spec that a plan stands for. Each line's origin is its place in the plan.
Source *plan_import(Arena *arena, const Source *plan, const PlanOptions *options, Error *error);
