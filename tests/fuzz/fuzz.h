// What every reader promises for any input: a result, or an error that points into the file.
#pragma once

#include <stdlib.h>

#include "model/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void demand(bool condition) {
    if (!condition)
        abort();
}

static inline void demand_result_or_error(const void *result, const Error *error) {
    demand(!result != !error->message);
    const Source *source = error->span.source;
    if (source) {
        demand(error->span.offset + error->span.length <= source->size);
        demand(span_locate(error->span).line >= 1);
    }
}

// Printing walks all of the IR, so the sanitizers see any part of it that was left unset.
static inline void load_and_print(Arena *arena, const Source *source) {
    Error error = {0};
    const Spec *spec = spec_parse(arena, source, &(LoadOptions){0}, &error);
    demand_result_or_error(spec, &error);
    if (spec)
        spec_print(&(Text){.arena = arena}, spec);
}
