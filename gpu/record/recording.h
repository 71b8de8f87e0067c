// Turns what the injected library captured into specs.
#pragma once

#include "gpu/record/capture.h"
#include "sim/sim.h"

#define UNFUSED_PTX_FILE "unfused.ptx"

// What is known of a kernel's parameter.
typedef struct Parameter {
    const char *name; // or NULL
    Type type;        // of the number, or of what it points to; or TYPE_VOID
} Parameter;

typedef struct CapturedLaunch {
    const char *folder;
    const Capture *capture;
} CapturedLaunch;

// signature.c: one for each of the capture's parameters, from a C++ name or from Triton's cache. If
// that cache has the kernel's PTX with its source lines, `ptx` is replaced.
Parameter *signature_find(Arena *arena, const CapturedLaunch *launch, const Source **ptx);

// spec.c: writes the spec, its PTX and its .npy files into a folder that exists.
bool recording_write(Arena *arena, const CapturedLaunch *launch, const char *folder, Error *error);

// record.c: maps a whole file into memory, until recording_unmap(). No bytes if it cannot.
Bytes recording_map(const char *path);
void recording_unmap(Bytes file);
// Removes a folder, with all that is in it.
void recording_remove(const char *path);
