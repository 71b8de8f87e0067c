// Collects what cannot be read, so that all of it is reported at once, and what is worth a note.
#pragma once

#include "model/base/names.h"
#include "model/front/ptx/ptx.h"

typedef struct Refusals {
    Arena *arena; // outlives the lowering
    PtxKernel *kernel;
    Names seen;
} Refusals;

void ptx_add_refusal(Refusals *refusals, Span span, const char *what);
// Notes something about a place, unless the same has been noted of another.
void ptx_add_note(Refusals *refusals, Span span, const char *what);
// Returns true if there are none.
bool ptx_report_refusals(Refusals *refusals, const PtxEntry *entry, Error *error);
