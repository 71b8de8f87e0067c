// The stretch of a run that leads up to its first fault, or else its start. The scheduler's steps
// say nothing of real time, so each moment at which something happens gets the same width.
#include <stdlib.h>
#include <string.h>

#include "cli/formats/html/drawings.h"
#include "cli/report/wording.h"

enum { MOST_EVENTS = 240, MOST_TRACKS = 32, EVENTS_AFTER_FAULT = 24 };
enum {
    MOMENT_PIXELS = 12,
    VIEW_PIXELS = 800,
    ROW_PIXELS = 22,
    LABEL_PIXELS = 230,
    LETTER_PIXELS = 7
};

typedef struct Timeline {
    Arena *arena;
    const EventList *events;
    int *rows; // for each event, its track from 1; 0 if it is not shown
    Words tracks;
    ARRAY(uint64_t) moments; // in rising order
    size_t shown_count;
    int moment_pixels;
} Timeline;

static int compare_moments(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void show_event(Timeline *timeline, size_t at) {
    const Event *event = &timeline->events->items[at];
    const char *track = arena_format(timeline->arena, "%s: %s",
                                     event_block_text(timeline->arena, event), event->track);
    size_t row = 0;
    while (row < timeline->tracks.count && strcmp(timeline->tracks.items[row], track) != 0)
        row++;
    if (timeline->rows[at] || row == MOST_TRACKS || timeline->shown_count == MOST_EVENTS)
        return;
    if (row == timeline->tracks.count)
        array_push(timeline->arena, &timeline->tracks, track);
    timeline->rows[at] = (int)row + 1;
    timeline->shown_count++;
    array_push(timeline->arena, &timeline->moments, event->start);
    array_push(timeline->arena, &timeline->moments, event->end);
}

static void choose_events(Timeline *timeline) {
    const EventList *events = timeline->events;
    size_t fault = 0;
    while (fault < events->count && events->items[fault].kind != EVENT_FAULT)
        fault++;
    if (fault == events->count) {
        for (size_t at = 0; at < events->count && timeline->shown_count < MOST_EVENTS; at++)
            show_event(timeline, at);
        return;
    }
    for (size_t at = fault; at < events->count && at <= fault + EVENTS_AFTER_FAULT; at++)
        show_event(timeline, at);
    for (size_t at = fault; at-- > 0 && timeline->shown_count < MOST_EVENTS;)
        show_event(timeline, at);
}

static int compare_tracks(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_in_order(Timeline *timeline) {
    Words *tracks = &timeline->tracks;
    if (!tracks->items)
        return;
    const char **unsorted =
        arena_copy(timeline->arena, tracks->items, tracks->count, sizeof(char *));
    qsort(tracks->items, tracks->count, sizeof *tracks->items, compare_tracks);
    for (int *row = timeline->rows; row < timeline->rows + timeline->events->count; row++) {
        const char **sorted = *row ? bsearch(&unsorted[*row - 1], tracks->items, tracks->count,
                                             sizeof *tracks->items, compare_tracks)
                                   : NULL;
        *row = sorted ? (int)(sorted - tracks->items) + 1 : 0;
    }

    uint64_t *moments = timeline->moments.items;
    qsort(moments, timeline->moments.count, sizeof *moments, compare_moments);
    size_t kept = 0;
    array_each (moment, &timeline->moments)
        if (!kept || *moment != moments[kept - 1])
            moments[kept++] = *moment;
    timeline->moments.count = kept;
    bool fits = kept && kept * MOMENT_PIXELS < VIEW_PIXELS;
    timeline->moment_pixels = fits ? VIEW_PIXELS / (int)kept : MOMENT_PIXELS;
}

static int x_of(const Timeline *timeline, uint64_t moment) {
    const uint64_t *found = bsearch(&moment, timeline->moments.items, timeline->moments.count,
                                    sizeof moment, compare_moments);
    return (int)(found - timeline->moments.items) * timeline->moment_pixels;
}

static const char *event_text(Arena *arena, const Event *event) {
    Location location = span_locate(event->span);
    if (location.label)
        return arena_format(arena, "%s, at %s", event->label, location.label);
    return location.path ? arena_format(arena, "%s, at line %u", event->label, location.line)
                         : event->label;
}

static void add_event(Text *out, const Timeline *timeline, size_t at) {
    const Event *event = &timeline->events->items[at];
    int x = x_of(timeline, event->start), y = (timeline->rows[at] - 1) * ROW_PIXELS;
    int width = event->end > event->start ? x_of(timeline, event->end) - x : MOMENT_PIXELS / 2;
    text_add(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" class=\"%s\">", x, y + 2,
             width, ROW_PIXELS - 4, event_kind_name(event->kind));
    markup_element(out, "title", "%s", event_text(out->arena, event));
    text_add(out, "</rect>");
    if (width < 8 * LETTER_PIXELS)
        return;
    text_add(out, "<text x=\"%d\" y=\"%d\" class=\"on\">", x + 3, y + 15);
    markup_add(out, "%.*s", width / LETTER_PIXELS - 1, event->label);
    text_add(out, "</text>");
}

static void add_arrow(Text *out, const Timeline *timeline, size_t at) {
    const Event *wait = &timeline->events->items[at];
    if (wait->cause < 0 || !timeline->rows[wait->cause])
        return;
    text_add(out, "<path d=\"M%d %dL%d %d\" class=\"release\"/>",
             x_of(timeline, timeline->events->items[wait->cause].end),
             timeline->rows[wait->cause] * ROW_PIXELS - ROW_PIXELS / 2, x_of(timeline, wait->end),
             timeline->rows[at] * ROW_PIXELS - ROW_PIXELS / 2);
}

static void add_caption(Text *out, const Timeline *timeline) {
    text_add(out, "<figcaption>");
    for (EventKind kind = 0; kind <= EVENT_FAULT; kind++)
        text_add(out, "<i class=\"%s\"></i>%s ", event_kind_name(kind), event_kind_name(kind));
    text_add(out, "&mdash; a line joins a signal to the wait that it ended. This is one schedule, "
                  "in order but not to scale; <code>--trace</code> writes more of it.");
    for (size_t at = 0; at < timeline->events->count; at++) {
        const Event *event = &timeline->events->items[at];
        if (timeline->rows[at] && event->kind == EVENT_FAULT)
            markup_element(out, "p class=\"violated\"", "%s: %s",
                           timeline->tracks.items[timeline->rows[at] - 1],
                           event_text(out->arena, event));
    }
    text_add(out, "</figcaption>");
}

void draw_timeline(Text *out, const EventList *events) {
    bool has_order = false, has_fault = false;
    array_each (event, events) {
        has_order |= event->kind != EVENT_RUN && event->kind != EVENT_FAULT;
        has_fault |= event->kind == EVENT_FAULT;
    }
    if (!has_order)
        return;
    Timeline timeline = {out->arena, events, .rows = arena_array(out->arena, int, events->count)};
    choose_events(&timeline);
    put_in_order(&timeline);

    size_t height = timeline.tracks.count * ROW_PIXELS;
    text_add(out, "<figure class=\"timeline\"><h4>Timeline</h4><div class=\"tracks\">");
    text_add(out, "<svg width=\"%d\" height=\"%zu\">", LABEL_PIXELS, height);
    for (size_t row = 0; row < timeline.tracks.count; row++)
        markup_element(out,
                       arena_format(out->arena, "text x=\"%d\" y=\"%zu\" class=\"axis\"",
                                    LABEL_PIXELS - 6, row * ROW_PIXELS + 15),
                       "%s", timeline.tracks.items[row]);
    // A box that runs from right to left opens scrolled to its right end, where the fault is.
    text_add(out,
             "</svg><div dir=\"%s\"><svg role=\"img\" aria-label=\"timeline\" direction=\"ltr\" "
             "width=\"%zu\" height=\"%zu\">",
             has_fault ? "rtl" : "ltr", timeline.moments.count * (size_t)timeline.moment_pixels,
             height);
    for (int pass = 0; pass < 2; pass++) // faults lie on top
        for (size_t at = 0; at < events->count; at++)
            if (timeline.rows[at] && (events->items[at].kind == EVENT_FAULT) == pass)
                add_event(out, &timeline, at);
    for (size_t at = 0; at < events->count; at++)
        if (timeline.rows[at])
            add_arrow(out, &timeline, at);
    text_add(out, "</svg></div></div>");
    add_caption(out, &timeline);
    text_add(out, "</figure>\n");
}
