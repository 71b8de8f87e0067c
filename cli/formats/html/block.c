#include <inttypes.h>

#include "cli/formats/html/drawings.h"

enum { MOST_THREADS = 2048 };
enum { LANE_PIXELS = 6, ROW_PIXELS = 22, GAP_PIXELS = 6, LABEL_PIXELS = 90 };

static bool is_padding(const Point *point, int64_t thread) {
    int axis = point->spec->pad_axis;
    if (axis < 0)
        return false;
    const int64_t *block = &point->launch[LAUNCH_BLOCK];
    for (int inner = 0; inner < axis; inner++)
        thread /= block[inner];
    return thread % block[axis] >= point->launch[LAUNCH_COMPUTE + axis];
}

static void add_warp(Text *out, const Point *point, int64_t warp, int64_t thread_count) {
    int64_t start = warp * WARP_SIZE;
    int64_t stop = start + WARP_SIZE < thread_count ? start + WARP_SIZE : thread_count;
    int64_t x = LABEL_PIXELS + warp % WARP_GROUP_WARPS * (WARP_SIZE * LANE_PIXELS + GAP_PIXELS);
    int64_t y = warp / WARP_GROUP_WARPS * ROW_PIXELS;
    for (int64_t first = start, end; first < stop; first = end) {
        bool pads = is_padding(point, first);
        for (end = first + 1; end < stop && is_padding(point, end) == pads;)
            end++;
        text_add(out,
                 "<rect x=\"%" PRId64 "\" y=\"%" PRId64 "\" width=\"%" PRId64 "\" height=\"%d\" "
                 "class=\"%s\"><title>threads %" PRId64 " to %" PRId64 "</title></rect>",
                 x + (first - start) * LANE_PIXELS, y, (end - first) * LANE_PIXELS, ROW_PIXELS - 4,
                 pads ? "padding" : "compute", first, end - 1);
    }
    text_add(out, "<text x=\"%" PRId64 "\" y=\"%" PRId64 "\" class=\"on\">warp %" PRId64 "</text>",
             x + 4, y + 13, warp);
    if (warp % WARP_GROUP_WARPS == 0)
        text_add(out, "<text x=\"%d\" y=\"%" PRId64 "\" class=\"axis\">group %" PRId64 "</text>",
                 LABEL_PIXELS - 6, y + 13, warp / WARP_GROUP_WARPS);
}

static void add_legend(Text *out, const Point *point, Threads threads, const char *class) {
    text_add(out, " <i class=\"%s\"></i>%s", class, class);
    array_each (role, &point->spec->roles) {
        if (role->threads != threads || !role->name)
            continue;
        markup_add(out, ": %s", role->name);
        if (role->registers != NO_VARIABLE)
            text_add(out, ", %" PRId64 " registers", point_integer(point, role->registers));
    }
    text_add(out, ".");
}

static void add_warp_roles(Text *out, const CompiledKernel *kernel) {
    const char *const *roles = kernel->warp_roles;
    for (size_t warp = 0; warp < COUNT_OF(kernel->warp_roles); warp++)
        if (roles[warp] && (!warp || roles[warp] != roles[warp - 1]))
            markup_add(out, " A role: %s.", roles[warp]);
}

void draw_block(Text *out, const Point *point) {
    if (point->outcome != POINT_LAUNCHES && point->outcome != POINT_REFUSED)
        return;
    const int64_t *block = &point->launch[LAUNCH_BLOCK];
    int64_t thread_count = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (block[axis] < 1 || block[axis] > MOST_THREADS / thread_count)
            return;
        thread_count *= block[axis];
    }
    int64_t warp_count = (thread_count + WARP_SIZE - 1) / WARP_SIZE;
    text_add(out,
             "<figure class=\"block\"><h4>The block</h4><svg role=\"img\" aria-label=\"the warps "
             "of a block\" width=\"%d\" height=\"%" PRId64 "\">",
             LABEL_PIXELS + WARP_GROUP_WARPS * (WARP_SIZE * LANE_PIXELS + GAP_PIXELS),
             (warp_count + WARP_GROUP_WARPS - 1) / WARP_GROUP_WARPS * ROW_PIXELS);
    for (int64_t warp = 0; warp < warp_count; warp++)
        add_warp(out, point, warp, thread_count);
    text_add(out, "</svg><figcaption>%" PRId64 " &times; %" PRId64 " &times; %" PRId64 " threads.",
             block[0], block[1], block[2]);
    if (point->spec->pad_axis >= 0) {
        add_legend(out, point, THREADS_COMPUTE, "compute");
        add_legend(out, point, THREADS_PADDING, "padding");
    }
    if (point->spec->compiled)
        add_warp_roles(out, point->spec->compiled);
    text_add(out, "</figcaption></figure>\n");
}
