// Evaluates a buffer's init, region or expect for many elements at a time.
#pragma once

#include "sim/run.h"

// It serves one host thread, and only reads the run. Its loads see Memory.initial.
typedef struct Sweep Sweep;

// `extra` is an int64_t that the code assigns, such as Tolerance.terms, or NO_VARIABLE.
Sweep *sweep_new(const SimRun *run, const Code *code, VariableId extra, uint32_t rank,
                 uint32_t launch);
void sweep_free(Sweep *sweep);

// Packs the values for elements [first, first + count) into `values`, in the code's type. `extras`
// may be NULL. An element whose evaluation faults gets the value that a run goes on with.
void sweep_run(Sweep *sweep, int64_t first, int64_t count, void *values, int64_t *extras);
// Where a bool holds among these elements. A condition that is linear in `i` takes no time for
// each element, so the range may be huge.
RangeList sweep_where(Sweep *sweep, Arena *arena, Range elements);

typedef struct CodeFault {
    Check check; // overflow, bounds, alignment, assert, uninitialized, or deadlock if it never ends
    Span span;
    const char *message; // lives as long as the sweep
    int64_t element;
} CodeFault;

// The first thing that went wrong in this sweep, or NULL.
const CodeFault *sweep_fault(const Sweep *sweep);
