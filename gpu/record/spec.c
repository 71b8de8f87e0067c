// Writes one captured launch as an ordinary spec. Each allocation is a buffer, and every word that
// pointed into one is written as a pointer into that buffer.
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "gpu/record/recording.h"

typedef struct SavedBuffer {
    const char *name;
    Type type;
    Bytes before, after;
    bool is_table; // it holds only pointers
} SavedBuffer;

typedef struct SpecWriter {
    Arena *arena;
    const Capture *capture;
    const Parameter *parameters;
    SavedBuffer *buffers;
    PtxRounding rounding;
    Text notes;
} SpecWriter;

static uint64_t word_at(const void *bytes, size_t offset, size_t size) {
    uint64_t word = 0;
    memcpy(&word, (const char *)bytes + offset, size);
    return word;
}

static const CapturedTensorMap *tensor_map_at(const Capture *capture, uint64_t offset) {
    for (uint32_t at = 0; at < capture->tensor_map_count; at++)
        if (capture->tensor_maps[at].offset == offset)
            return &capture->tensor_maps[at];
    return NULL;
}

// By CUtensorMapDataType. Those that flush or round what they copy have none.
static Type tensor_map_type(const CapturedTensorMap *map) {
    static const Type types[] = {TYPE_U8,  TYPE_U16, TYPE_U32, TYPE_I32, TYPE_U64,
                                 TYPE_I64, TYPE_F16, TYPE_F32, TYPE_F64, TYPE_BF16};
    return map->type < COUNT_OF(types) ? types[map->type] : TYPE_VOID;
}

// A suffix keeps it apart from C's keywords and the built-in names.
static const char *buffer_name(const SpecWriter *writer, const char *wanted) {
    for (const char *at = wanted; at && *at; at++)
        if (!isalpha((unsigned char)*at) && *at != '_' &&
            (at == wanted || !isdigit((unsigned char)*at)))
            return NULL;
    return !wanted || strstr(wanted, "_ptr") ? wanted
                                             : arena_format(writer->arena, "%s_ptr", wanted);
}

// The first pointer into an allocation gives it its name and its type.
static void claim(SpecWriter *writer, uint64_t address, const char *name, Type type) {
    int index = capture_find(writer->capture, address);
    if (index < 0)
        return;
    SavedBuffer *buffer = &writer->buffers[index];
    for (uint32_t at = 0; name && at < writer->capture->allocation_count; at++)
        name =
            writer->buffers[at].name && strcmp(writer->buffers[at].name, name) == 0 ? NULL : name;
    buffer->name = buffer->name ? buffer->name : name;
    if (buffer->type == TYPE_VOID && type != TYPE_VOID &&
        buffer->before.size % type_size(type) == 0)
        buffer->type = type;
}

static bool is_table(const SpecWriter *writer, const SavedBuffer *buffer) {
    size_t pointers = 0, others = buffer->before.size % sizeof(uint64_t);
    for (size_t at = 0;
         buffer->before.size <= CAPTURE_TABLE_BYTES && at + sizeof(uint64_t) <= buffer->before.size;
         at += sizeof(uint64_t)) {
        uint64_t word = word_at(buffer->before.start, at, sizeof word);
        pointers += capture_find(writer->capture, word) >= 0;
        others += word && capture_find(writer->capture, word) < 0;
    }
    return pointers && !others;
}

static bool is_changed(const SpecWriter *writer, const SavedBuffer *buffer) {
    return !*writer->capture->failure &&
           memcmp(buffer->before.start, buffer->after.start, buffer->before.size) != 0;
}

#define NOTE(format, ...) text_add(&writer->notes, "  - \"" format "\"\n", __VA_ARGS__)
#define UNFOLLOWED_ADVICE                                                                          \
    "an access through one breaks bounds; pass that memory as an argument, or write the spec by "  \
    "hand"

// What a replay cannot show, and what to do about it.
static void note_gaps(SpecWriter *writer) {
    const Capture *capture = writer->capture;
    Text pools = {.arena = writer->arena};
    if (*capture->failure)
        NOTE("%s, so there is no output to compare", capture->failure);
    if (writer->rounding.fused)
        NOTE("%s has the multiply-adds fused as ptxas does by default; for a program built with "
             "`ptxas --fmad=false`, make `file` %s",
             CAPTURE_PTX_FILE, UNFUSED_PTX_FILE);
    if (writer->rounding.depends_on_order)
        NOTE("the order of atomic additions decides the last bits, so the floats that it wrote "
             "have a `%s`",
             "tolerance");
    if (capture->has_unsaved_variable)
        NOTE("a __device__ or __constant__ variable was not saved, and keeps its first value: give "
             "it its own in %s",
             CAPTURE_PTX_FILE);
    if (capture->has_pointer_in_variable)
        NOTE("a variable in %s holds a pointer to memory that was not saved: " UNFOLLOWED_ADVICE,
             CAPTURE_PTX_FILE);
    for (uint32_t at = 0; at < capture->allocation_count; at++) {
        const SavedBuffer *buffer = &writer->buffers[at];
        if (capture->allocations[at].may_be_pool)
            text_add(&pools, "%s%s", pools.length ? ", " : "", buffer->name);
        if (capture->allocations[at].holds_pointers && !buffer->is_table)
            NOTE("%s holds pointers that were saved as plain numbers: " UNFOLLOWED_ADVICE,
                 buffer->name);
        if (buffer->is_table && is_changed(writer, buffer))
            NOTE("the kernel changed %s, a table of pointers, which is not compared", buffer->name);
    }
    if (pools.length)
        NOTE("the bounds of %s may be loose, since a library's allocator may have pooled them; for "
             "PyTorch, record with PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync",
             text_string(&pools));
}

static void describe_buffers(SpecWriter *writer) {
    const Capture *capture = writer->capture;
    for (uint32_t at = 0; at < capture->tensor_map_count; at++)
        claim(writer, capture->tensor_maps[at].address, NULL,
              tensor_map_type(&capture->tensor_maps[at]));
    for (uint32_t at = 0; at < capture->parameter_count; at++) {
        const char *name = buffer_name(writer, writer->parameters[at].name);
        if (capture->parameters[at].size == sizeof(uint64_t))
            claim(writer,
                  word_at(capture->arguments, capture->parameters[at].start, sizeof(uint64_t)),
                  name ? name : arena_format(writer->arena, "argument%" PRIu32, at + 1),
                  writer->parameters[at].type);
    }
    for (uint32_t at = 0; at < capture->allocation_count; at++) {
        SavedBuffer *buffer = &writer->buffers[at];
        buffer->name =
            buffer->name ? buffer->name : arena_format(writer->arena, "buffer%" PRIu32, at + 1);
        if (buffer->type == TYPE_VOID)
            buffer->type = buffer->before.size % sizeof(uint32_t) ? TYPE_U8 : TYPE_U32;
        buffer->is_table = is_table(writer, buffer);
    }
}

// NULL if the word points into no allocation. With TYPE_VOID, the pointer has any type.
static const char *pointer_text(const SpecWriter *writer, uint64_t word, Type wanted) {
    int index = capture_find(writer->capture, word);
    if (index < 0)
        return NULL;
    const SavedBuffer *buffer = &writer->buffers[index];
    uint64_t offset = word - writer->capture->allocations[index].start;
    uint64_t size = buffer->is_table ? sizeof word : type_size(buffer->type);
    const char *pointer =
        !offset         ? buffer->name
        : offset % size ? arena_format(writer->arena, "(char *)%s + %" PRIu64, buffer->name, offset)
                        : arena_format(writer->arena, "%s + %" PRIu64, buffer->name, offset / size);
    bool is_right = wanted == TYPE_VOID || (wanted == buffer->type && offset % size == 0);
    return is_right ? pointer
                    : arena_format(writer->arena, "(%s *)(%s)", type_name(wanted), pointer);
}

// A list, whose items lay out these very bytes.
static void write_bytes(const SpecWriter *writer, Text *text, CapturedRange bytes) {
    const Capture *capture = writer->capture;
    uint64_t end = bytes.start + bytes.size, unit = 1;
    while (unit < sizeof(uint32_t) && bytes.size % (2 * unit) == 0)
        unit *= 2;
    for (uint64_t at = bytes.start, items = 0; at < end; items++) {
        const CapturedTensorMap *map = tensor_map_at(capture, at);
        bool is_word =
            (at - bytes.start) % sizeof(uint64_t) == 0 && bytes.size % sizeof(uint64_t) == 0;
        const char *pointer =
            is_word
                ? pointer_text(writer, word_at(capture->arguments, at, sizeof(uint64_t)), TYPE_VOID)
                : NULL;
        text_add(text, "%s", !items ? "[" : items % 6 ? ", " : ",\n       ");
        if (map)
            text_add(text, "map%td", map - capture->tensor_maps + 1);
        else if (pointer)
            text_add(text, "%s", pointer);
        else if (unit == sizeof(uint32_t))
            text_add(text, "%" PRIu64 "u", word_at(capture->arguments, at, unit));
        else
            text_add(text, "uint%" PRIu64 "_t(%" PRIu64 ")", 8 * unit,
                     word_at(capture->arguments, at, unit));
        at += map ? TENSOR_MAP_BYTES : pointer ? sizeof(uint64_t) : unit;
    }
    text_add(text, "]");
}

// A float is written as its bits, since PTX may declare it either way.
static void write_argument(const SpecWriter *writer, Text *text, uint32_t index) {
    const Capture *capture = writer->capture;
    const Parameter *parameter = &writer->parameters[index];
    CapturedRange bytes = capture->parameters[index];
    uint64_t word =
        bytes.size <= sizeof word ? word_at(capture->arguments, bytes.start, bytes.size) : 0;
    const char *pointer = bytes.size == sizeof word ? pointer_text(writer, word, TYPE_VOID) : NULL;
    const CapturedTensorMap *map = tensor_map_at(capture, bytes.start);
    bool is_number =
        !pointer && parameter->type != TYPE_VOID && type_size(parameter->type) == bytes.size;
    text_add(text, "    - ");
    if (map && bytes.size == TENSOR_MAP_BYTES)
        text_add(text, "map%td", map - capture->tensor_maps + 1);
    else if (pointer)
        text_add(text, "%s", pointer);
    else if (is_number && type_is_integer(parameter->type))
        text_add(text, "(%s)%s", type_name(parameter->type),
                 word >> 63 ? arena_format(writer->arena, "%" PRIu64 "u", word)
                            : number_string(writer->arena, parameter->type, word));
    else if (bytes.size == sizeof word)
        text_add(text, "[%" PRIu64 "ull]", word);
    else
        write_bytes(writer, text, bytes);
    if (!pointer && buffer_name(writer, parameter->name))
        text_add(text, " # %s", parameter->name);
    if (is_number && type_is_float(parameter->type))
        text_add(text, " # %s", number_string(writer->arena, parameter->type, word));
    text_add(text, "\n");
}

// Entries [first, end) of a table of pointers, as a shallow tree of choices.
static const char *table_text(const SpecWriter *writer, const SavedBuffer *table, size_t first,
                              size_t end) {
    size_t middle = (first + end) / 2;
    if (end - first > 1)
        return arena_format(writer->arena, "i < %zu ? (%s) : (%s)", middle,
                            table_text(writer, table, first, middle),
                            table_text(writer, table, middle, end));
    const char *pointer = pointer_text(
        writer, word_at(table->before.start, first * sizeof(uint64_t), sizeof(uint64_t)),
        TYPE_VOID);
    return arena_format(writer->arena, "(char *)(%s)", pointer ? pointer : "nullptr");
}

// The rounding errors of a sum of n terms grow as the root of n, in steps of its partial sums. Each
// block is taken to add to an element once, or each thread to one element if that is more.
static const char *tolerance_text(const SpecWriter *writer, const SavedBuffer *buffer) {
    const Capture *capture = writer->capture;
    if (!writer->rounding.depends_on_order || !type_is_float(buffer->type) ||
        !is_changed(writer, buffer))
        return "";
    int64_t count = (int64_t)(buffer->after.size / type_size(buffer->type));
    double largest = 0, blocks = 1, threads = 1;
    for (int64_t at = 0; at < count; at++) {
        double value =
            number_double(buffer->type, number_load(buffer->type, buffer->after.start, at));
        largest = isfinite(value) ? fmax(largest, fabs(value)) : largest;
    }
    for (int axis = 0; axis < 3; axis++) {
        blocks *= capture->grid[axis];
        threads *= capture->block[axis];
    }
    double terms = blocks * fmax(1, threads / (double)count);
    return arena_format(writer->arena, ", tolerance: {abs: %.2e}",
                        sqrt(terms) * float_epsilon(buffer->type) * largest);
}

// A table's `init` may name only the buffers above it, and what a table leads to was found later.
static void write_buffers(const SpecWriter *writer, Text *text) {
    const SavedBuffer *end = writer->buffers + writer->capture->allocation_count;
    text_add(text, "%s", end > writer->buffers ? "buffers:\n" : "");
    for (const SavedBuffer *buffer = writer->buffers; buffer < end; buffer++)
        if (!buffer->is_table)
            text_add(text, "  %s: {type: %s, size: %zu%s}\n", buffer->name, type_name(buffer->type),
                     buffer->before.size / type_size(buffer->type), tolerance_text(writer, buffer));
    for (const SavedBuffer *buffer = end; buffer-- > writer->buffers;) {
        size_t count = buffer->before.size / sizeof(uint64_t);
        if (buffer->is_table)
            text_add(text, "  %s: {type: pointer, size: %zu, init: \"%s\"}\n", buffer->name, count,
                     table_text(writer, buffer, 0, count));
    }
}

static void write_list(Text *text, const char *key, const void *numbers, size_t size,
                       size_t count) {
    text_add(text, "%s: [", key);
    for (size_t at = 0; at < count; at++)
        text_add(text, "%s%" PRIu64, at ? ", " : "", word_at(numbers, at * size, size));
    text_add(text, "]");
}

static bool write_tensor_map(const SpecWriter *writer, Text *text, const CapturedTensorMap *map,
                             Error *error) {
    Type type = tensor_map_type(map);
    const char *pointer = pointer_text(writer, map->address, type);
    bool is_plain =
        pointer && type != TYPE_VOID && !map->interleave && !map->fill && map->swizzle <= 3;
    for (uint32_t axis = 0; axis < map->axis_count; axis++)
        is_plain &= map->steps[axis] == 1;
    if (!is_plain)
        return error_set(error, writer->arena, (Span){0},
                         "a spec cannot state one of its tensor maps: it interleaves, steps, fills "
                         "with NaN or converts");
    text_add(text, "  map%td: {buffer: %s", map - writer->capture->tensor_maps + 1, pointer);
    write_list(text, ", size", map->sizes, sizeof *map->sizes, map->axis_count);
    if (map->axis_count > 1)
        write_list(text, ", strides", map->strides, sizeof *map->strides, map->axis_count - 1);
    write_list(text, ", box", map->box, sizeof *map->box, map->axis_count);
    text_add(text, ", swizzle: %u}\n", map->swizzle ? 16U << map->swizzle : 0);
    return true;
}

static void write_launch(const Capture *capture, Text *text) {
    write_list(text, "launch:\n  grid", capture->grid, sizeof *capture->grid, 3);
    write_list(text, "\n  block", capture->block, sizeof *capture->block, 3);
    if (capture->cluster[0])
        write_list(text, "\n  cluster", capture->cluster, sizeof *capture->cluster, 3);
    text_add(text, "\n  shared_bytes: %" PRIu32 "\n%s%s%s%s", capture->shared_bytes,
             capture->opts_in ? "  shared_opt_in: true\n" : "",
             capture->has_large_clusters ? "  non_portable_cluster: true\n" : "",
             capture->is_cooperative ? "  cooperative: true\n" : "",
             capture->is_dependent ? "  dependent_launch: true\n" : "");
}

// The first row of this very device, or else that of its architecture.
static const char *target_name(const SpecWriter *writer) {
    for (size_t at = 0; at < target_count(); at++)
        if (target_at(at)->architecture == writer->capture->architecture &&
            target_at(at)->sm_count == writer->capture->sm_count)
            return target_at(at)->name;
    return arena_format(writer->arena, "sm_%d", writer->capture->architecture);
}

static bool write_array(const SpecWriter *writer, const char *folder, const char *file, Type type,
                        Bytes items, Error *error) {
    NpyShape shape = {{(int64_t)(items.size / type_size(type))}, 1};
    Bytes parts[] = {npy_header(writer->arena, type, &shape), items};
    return file_write_parts(writer->arena, arena_format(writer->arena, "%s/%s", folder, file),
                            parts, COUNT_OF(parts), error);
}

// A buffer that the kernel left alone is compared with the file that it is loaded from.
static bool write_contents(const SpecWriter *writer, Text *text, const char *folder, Error *error) {
    Text before = {.arena = writer->arena}, after = {.arena = writer->arena};
    for (uint32_t at = 0; at < writer->capture->allocation_count; at++) {
        const SavedBuffer *buffer = &writer->buffers[at];
        if (buffer->is_table)
            continue;
        bool has_after = !*writer->capture->failure;
        bool differs = is_changed(writer, buffer);
        const char *first = arena_format(writer->arena, "%s.before.npy", buffer->name);
        const char *last =
            differs ? arena_format(writer->arena, "%s.after.npy", buffer->name) : first;
        if (!write_array(writer, folder, first, buffer->type, buffer->before, error) ||
            (differs && !write_array(writer, folder, last, buffer->type, buffer->after, error)))
            return false;
        text_add(&before, "    %s: %s\n", buffer->name, first);
        if (has_after)
            text_add(&after, "    %s: %s\n", buffer->name, last);
    }
    text_add(text, "recording:\n  version: %d\n  before:\n%s  after:\n%s", RECORDING_VERSION,
             text_string(&before), text_string(&after));
    return true;
}

static bool write_spec(SpecWriter *writer, const char *folder, Error *error) {
    const Capture *capture = writer->capture;
    Text text = {.arena = writer->arena};
    describe_buffers(writer);
    note_gaps(writer);
    text_add(&text,
             "spec: 1\nabout: Launch %" PRIu64
             " of this kernel, as recorded on the %s.\ntarget: %s\n%s%s",
             capture->ordinal, capture->device, target_name(writer),
             writer->notes.length ? "notes:\n" : "", text_string(&writer->notes));
    text_add(&text, "source:\n  file: " CAPTURE_PTX_FILE "\n  kernel: \"%s\"\n  arguments:%s\n",
             capture->kernel, capture->parameter_count ? "" : " []");
    for (uint32_t at = 0; at < capture->parameter_count; at++)
        write_argument(writer, &text, at);
    write_buffers(writer, &text);
    text_add(&text, "%s", capture->tensor_map_count ? "tensor_maps:\n" : "");
    for (uint32_t at = 0; at < capture->tensor_map_count; at++)
        if (!write_tensor_map(writer, &text, &capture->tensor_maps[at], error))
            return false;
    write_launch(capture, &text);
    return write_contents(writer, &text, folder, error) &&
           file_write(writer->arena, arena_format(writer->arena, "%s/spec.yaml", folder),
                      text_string(&text), text.length, error);
}

static bool write_code(const SpecWriter *writer, const Source *ptx, const char *folder,
                       Error *error) {
    Arena *arena = writer->arena;
    const char *fused = writer->rounding.fused;
    return file_write(
               arena,
               arena_format(arena, "%s/%s", folder, fused ? UNFUSED_PTX_FILE : CAPTURE_PTX_FILE),
               ptx->text, ptx->size, error) &&
           (!fused || file_write(arena, arena_format(arena, "%s/" CAPTURE_PTX_FILE, folder), fused,
                                 strlen(fused), error));
}

bool recording_write(Arena *arena, const CapturedLaunch *launch, const char *folder, Error *error) {
    const Capture *capture = launch->capture;
    const Source *ptx =
        source_read(arena, arena_format(arena, "%s/" CAPTURE_PTX_FILE, launch->folder), error);
    if (!ptx)
        return false;
    SpecWriter writer = {arena, capture, signature_find(arena, launch, &ptx),
                         arena_array(arena, SavedBuffer, capture->allocation_count),
                         .notes.arena = arena};
    PtxModule *module =
        ptx_open(arena, ptx, ".", &(Error){0}); // a replay says what is wrong with it
    if (module)
        writer.rounding = ptx_settle_rounding(module, capture->kernel);
    for (uint32_t at = 0; at < capture->allocation_count; at++) {
        SavedBuffer *buffer = &writer.buffers[at];
        buffer->before =
            recording_map(arena_format(arena, "%s/%" PRIu32 ".before", launch->folder, at));
        buffer->after =
            recording_map(arena_format(arena, "%s/%" PRIu32 ".after", launch->folder, at));
        if (buffer->before.size != capture->allocations[at].size ||
            (!*capture->failure && buffer->after.size != buffer->before.size))
            error_set(error, arena, (Span){0}, "its memory was not saved whole");
    }
    bool is_written = !error->message && write_spec(&writer, folder, error) &&
                      write_code(&writer, ptx, folder, error);
    for (uint32_t at = 0; at < capture->allocation_count; at++) {
        recording_unmap(writer.buffers[at].before);
        recording_unmap(writer.buffers[at].after);
    }
    return is_written;
}
