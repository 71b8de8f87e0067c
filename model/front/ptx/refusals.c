#include "model/front/ptx/refusals.h"

#include <stdlib.h>
#include <string.h>

void ptx_add_refusal(Refusals *refusals, Span span, const char *what) {
    Arena *arena = refusals->arena;
    Location place = span_locate(span);
    char *key = arena_format(arena, "%s:%u %s", place.path, place.line, what);
    if (names_get(&refusals->seen, key))
        return;
    names_set(arena, &refusals->seen, key, key);
    array_push(arena, &refusals->kernel->refusals, {key + strlen(key) - strlen(what), span});
}

static int by_line(const void *first, const void *second) {
    const PtxRefusal *a = first, *b = second;
    Location here = span_locate(a->span), there = span_locate(b->span);
    int order = strcmp(here.path, there.path);
    order = order ? order : (here.line > there.line) - (here.line < there.line);
    return order ? order : strcmp(a->what, b->what);
}

void ptx_add_note(Refusals *refusals, Span span, const char *what) {
    array_each (note, &refusals->kernel->notes)
        if (strstr(*note, what))
            return;
    array_push(refusals->arena, &refusals->kernel->notes,
               arena_format(refusals->arena, "line %u: %s", span_locate(span).line, what));
}

bool ptx_report_refusals(Refusals *refusals, const PtxEntry *entry, Error *error) {
    PtxRefusal *items = refusals->kernel->refusals.items;
    size_t count = refusals->kernel->refusals.count;
    if (!count || error->message)
        return !error->message;
    qsort(items, count, sizeof *items, by_line);
    Text text = {.arena = refusals->arena};
    text_add(&text, "%s uses what is not supported:", ptx_source_name(text.arena, entry->name));
    for (size_t at = 0; at < count; at++) {
        Location place = span_locate(items[at].span);
        text_add(&text, "\n  %s:%u: %s", place.path, place.line, items[at].what);
    }
    // error_set() would cut a long list short.
    *error = (Error){text_string(&text), items[0].span};
    return false;
}
