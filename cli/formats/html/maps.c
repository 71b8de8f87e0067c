#include <inttypes.h>
#include <string.h>

#include "cli/formats/html/drawings.h"
#include "cli/report/wording.h"

enum { ROW_CELLS = 64, CELL_PIXELS = 14, LABEL_PIXELS = 90 };

// A map of one long row is folded, so that its cells stay large enough to point at.
typedef struct Grid {
    const BufferMap *map;
    int64_t width, count; // cells
    double cell_pixels;
} Grid;

static Grid open_grid(Text *out, const BufferMap *map, const char *label) {
    Grid grid = {.map = map, .width = map->width, .count = map->height * map->width};
    if (map->rows == 1 && map->width > ROW_CELLS)
        grid.width = ROW_CELLS;
    grid.cell_pixels = grid.width > ROW_CELLS
                           ? (double)(ROW_CELLS * CELL_PIXELS) / (double)grid.width
                           : (double)CELL_PIXELS;
    int64_t height = (grid.count + grid.width - 1) / grid.width;
    text_add(out, "<svg class=\"map\" role=\"img\" width=\"%.0f\" height=\"%" PRId64 "\"",
             (double)LABEL_PIXELS + grid.cell_pixels * (double)grid.width, height * CELL_PIXELS);
    markup_attribute(out, "aria-label", label);
    text_add(out, ">");
    for (int64_t y = 0; y < height; y++)
        text_add(out, "<text x=\"%d\" y=\"%" PRId64 "\" class=\"axis\">%s%" PRId64 "</text>",
                 LABEL_PIXELS - 6, (y + 1) * CELL_PIXELS - 3, map->rows == 1 ? "" : "row ",
                 map->rows == 1 ? y * grid.width * map->cell_columns : y * map->cell_rows);
    return grid;
}

// Opens the rectangle of cells that lie in one row of the grid, and its title.
static void open_cells(Text *out, const Grid *grid, Range cells, const char *classes) {
    const BufferMap *map = grid->map;
    text_add(out,
             "<rect x=\"%g\" y=\"%" PRId64 "\" width=\"%g\" height=\"%d\" class=\"%s\"><title>",
             (double)LABEL_PIXELS + (double)(cells.first % grid->width) * grid->cell_pixels,
             cells.first / grid->width * CELL_PIXELS,
             (double)(cells.end - cells.first) * grid->cell_pixels, CELL_PIXELS, classes);
    int64_t first = map_first_element(map, cells.first);
    text_add(out, "from [");
    if (map->rows > 1)
        text_add(out, "%" PRId64 ", ", first / map->columns);
    text_add(out, "%" PRId64 "]: ", first % map->columns);
}

static void close_cells(Text *out, const char *remark) {
    markup_add(out, "%s", remark);
    text_add(out, "</title></rect>");
}

// Returns how many elements are marked.
static int64_t add_marks(Text *out, const Grid *grid, const BufferMap *map, const char *class,
                         const char *meaning) {
    int64_t total = 0;
    for (int64_t first = 0, end; first < grid->count; first = end) {
        int64_t marked = map->marked[first], size = map_cell_size(map, first);
        for (end = first + 1; marked == size && end < grid->count && end % grid->width &&
                              map->marked[end] == map_cell_size(map, end);
             end++)
            marked = size += map->marked[end];
        total += marked;
        if (!marked)
            continue;
        open_cells(out, grid, (Range){first, end},
                   arena_format(out->arena, "%s%s", class, marked < size ? " partly" : ""));
        close_cells(
            out, arena_format(out->arena, "%" PRId64 " of %" PRId64 " %s", marked, size, meaning));
    }
    return total;
}

static void add_scale(Text *out, const BufferMap *map) {
    if (map->rows > 1)
        text_add(out, "%" PRId64 " rows of %" PRId64 "; a cell is %" PRId64 " &times; %" PRId64 ".",
                 map->rows, map->columns, map->cell_rows, map->cell_columns);
    else
        text_add(out, "%" PRId64 " elements; a cell is %" PRId64 ".", map->columns,
                 map->cell_columns);
}

void draw_affected(Text *out, const BufferMap *map) {
    text_add(out, "<figure>");
    Grid grid = open_grid(out, map, "the affected elements");
    text_add(out, "<rect x=\"%d\" width=\"100%%\" height=\"100%%\" class=\"none\"/>", LABEL_PIXELS);
    add_marks(out, &grid, map, "gap", "affected");
    text_add(out, "</svg><figcaption>");
    add_scale(out, map);
    text_add(out, "</figcaption></figure>");
}

static uint32_t warp_of(const Point *point, const ThreadPlace *place) {
    const int64_t *block = &point->launch[LAUNCH_BLOCK];
    const uint32_t *index = place->thread;
    return (uint32_t)((index[0] + block[0] * (index[1] + block[1] * index[2])) / WARP_SIZE);
}

static const char *writer_text(Arena *arena, const Point *point, const Writer *writer) {
    const ThreadPlace *place = &writer->thread;
    if (!place->is_known)
        return "no writer";
    Text text = {.arena = arena};
    text_add(&text, "%s, warp %u", block_text(arena, place), warp_of(point, place));
    if (place->role)
        text_add(&text, ", %s", place->role);
    if (writer->stmt)
        text_add(&text, ", line %u", span_locate(writer->stmt->span).line);
    array_each (counter, &writer->counters)
        text_add(&text, ", %s = %" PRId64, counter->name, counter->value);
    return text_string(&text);
}

// One class for each way of colouring. Neighbours on any axis of the grid get different colours.
static const char *writer_classes(Arena *arena, const Point *point, const Writer *writer) {
    const ThreadPlace *place = &writer->thread;
    if (!place->is_known)
        return "none";
    uint32_t block = place->block[0] + 3 * place->block[1] + 5 * place->block[2] + 3 * place->rank;
    return arena_format(arena, "b%u w%u s%u", block % PALETTE_SIZE,
                        warp_of(point, place) % PALETTE_SIZE,
                        writer->stmt ? span_locate(writer->stmt->span).line % PALETTE_SIZE : 0);
}

static void add_writers(Text *out, const Grid *grid, const Point *point, const Writer *writers) {
    for (int64_t first = 0, end; first < grid->count; first = end) {
        const char *text = writer_text(out->arena, point, &writers[first]);
        for (end = first + 1; end < grid->count && end % grid->width; end++)
            if (strcmp(text, writer_text(out->arena, point, &writers[end])) != 0)
                break;
        open_cells(out, grid, (Range){first, end},
                   writer_classes(out->arena, point, &writers[first]));
        close_cells(out, text);
    }
}

void draw_buffer(Text *out, const Point *point, const BufferPicture *picture) {
    const Buffer *buffer = picture->buffer;
    const char *name = point_integer(point, point->spec->ranks) > 1
                           ? arena_format(out->arena, "%s on rank %u", buffer->name, picture->rank)
                           : buffer->name;
    // What the spec allows is shown too, but not as a fault.
    bool forbids_overlaps = buffer->write == USAGE_ONCE || buffer->write == USAGE_AT_MOST_ONCE;
    const char *gap = picture->lacks_coverage ? "gap" : "none";
    const char *overlap = forbids_overlaps ? "overlap" : "rewritten";

    text_add(out, "<figure class=\"buffer\">");
    markup_element(out, "h4", "Who wrote %s", name);
    Grid grid = open_grid(out, picture->gaps, name);
    add_writers(out, &grid, point, picture->writers);
    int64_t gaps = add_marks(out, &grid, picture->gaps, gap, "never written");
    int64_t overlaps = add_marks(out, &grid, picture->overlaps, overlap, "written again");
    text_add(out, "</svg><figcaption>");
    add_scale(out, picture->gaps);
    if (gaps)
        text_add(out, " <i class=\"%s\"></i>%" PRId64 " never written.", gap, gaps);
    if (overlaps)
        text_add(out, " <i class=\"%s\"></i>%" PRId64 " written more than once.", overlap,
                 overlaps);
    text_add(out, "</figcaption></figure>\n");
}
