// The report files. Each is built up outcome by outcome, and written once at the end.
#pragma once

#include "cli/work/outcome.h"

typedef struct Document {
    Text body;
    Text index; // what the format gathers beside its body, if anything
    size_t spec_count;
    size_t counts[VERDICT_ERROR + 1]; // of whatever the format counts
} Document;

typedef struct Format {
    size_t path_field; // its offset in Options
    void (*add)(Document *document, const Outcome *outcome);
    void (*finish)(const Document *document, Text *file);
} Format;

extern const Format html_format, junit_format, sarif_format, trace_format;
