// Ties .npy files to buffers: --load, --compare and --save.
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/data/data.h"
#include "sim/data/npy.h"

static NpyShape buffer_shape(const SimRun *run, const Buffer *buffer, uint32_t ranks) {
    NpyShape shape = {.extents = {ranks}, .axis_count = ranks > 1};
    array_each (extent, &buffer->extents)
        if (shape.axis_count < NPY_MAX_AXES)
            shape.extents[shape.axis_count++] = point_integer(run->point, *extent);
        else
            shape.extents[NPY_MAX_AXES - 1] *= point_integer(run->point, *extent);
    return shape;
}

static NpyShape without_ones(const NpyShape *shape) {
    NpyShape squeezed = {0};
    for (size_t axis = 0; axis < shape->axis_count; axis++)
        if (shape->extents[axis] != 1)
            squeezed.extents[squeezed.axis_count++] = shape->extents[axis];
    return squeezed;
}

// Axes of extent 1 do not count. A flat file fits any shape, and a flat buffer any file.
static bool shape_fits(const SimRun *run, const Memory *memory, const NpyArray *array,
                       uint32_t ranks) {
    if (array->count != memory->count * ranks)
        return false;
    NpyShape own = buffer_shape(run, memory->buffer, ranks), given = without_ones(&array->shape);
    own = without_ones(&own);
    if (array->shape.axis_count <= 1)
        return true;
    if (memory->buffer->extents.count == 1)
        return ranks == 1 || given.extents[0] == ranks;
    return memcmp(own.extents, given.extents, sizeof own.extents) == 0;
}

// The param that a host variable merely repeats, or NULL.
static const Param *param_behind(const Spec *spec, VariableId variable) {
    array_each (stmt, &spec->host) {
        if ((*stmt)->kind != STMT_ASSIGN || (*stmt)->assign.variable != variable)
            continue;
        const Expr *value = (*stmt)->assign.value;
        while (value->op == OP_EXACT || value->op == OP_CONVERT)
            value = value->operands[0];
        variable = value->op == OP_VARIABLE ? value->variable : NO_VARIABLE;
        break;
    }
    array_each (param, &spec->params)
        if (param->variable == variable)
            return param;
    return NULL;
}

// The options that would give the buffer the file's shape, as far as its extents are params.
static const char *case_advice(const SimRun *run, const Buffer *buffer, const NpyShape *shape) {
    Text options = {.arena = run->arena};
    size_t axes = buffer->extents.count;
    for (size_t axis = 0; axis < axes && axes + (run->ranks > 1) == shape->axis_count; axis++) {
        const Param *param = param_behind(run->spec, buffer->extents.items[axis]);
        if (param)
            text_add(&options, " --set %s=%" PRId64, param->name,
                     shape->extents[axis + (run->ranks > 1)]);
    }
    if (options.length)
        return arena_format(run->arena, "; try%s", text_string(&options));
    return run->spec->params.count ? "; choose the case with --set" : "";
}

static const char *misfit(const SimRun *run, const Memory *memory, const NpyArray *array) {
    Arena *arena = run->arena;
    const Buffer *buffer = memory->buffer;
    if (!npy_holds(array, buffer->type)) {
        NpyArray own = npy_describe(buffer->type);
        return arena_format(arena, "it holds %s, but the type of %s is %s, which is %s in NumPy",
                            npy_type_name(arena, array), buffer->name, type_name(buffer->type),
                            own.kind == 'V' ? arena_format(arena, "void%u or a view as uint%u",
                                                           8 * own.item_size, 8 * own.item_size)
                                            : npy_type_name(arena, &own));
    }
    if (shape_fits(run, memory, array, 1) || shape_fits(run, memory, array, run->ranks))
        return NULL;
    NpyShape own = buffer_shape(run, buffer, run->ranks);
    return arena_format(arena, "its shape is %s, but in this case the shape of %s is %s%s%s",
                        npy_shape_text(arena, &array->shape), buffer->name,
                        npy_shape_text(arena, &own), run->ranks > 1 ? ", ranks first" : "",
                        case_advice(run, buffer, &array->shape));
}

// Each returns why the file cannot be used, or NULL.

static const char *unpack(SimRun *run, const Memory *memory, Bytes file, Tensor *tensor) {
    NpyArray array;
    const char *problem = npy_parse(run->arena, file.start, file.size, &array);
    if (!problem)
        problem = misfit(run, memory, &array);
    if (problem)
        return problem;
    tensor->bytes = data_hold(run, (uint64_t)array.count * array.item_size);
    if (!tensor->bytes)
        return strerror(ENOMEM);
    npy_unpack(&array, tensor->bytes);
    for (int64_t i = 0; array.kind == 'b' && i < array.count; i++)
        tensor->bytes[i] = tensor->bytes[i] != 0;
    tensor->rank_stride = array.count == memory->count ? 0 : memory->size;
    return NULL;
}

// A case may be run several times, so the file cannot be a pipe.
static const char *read_open_file(SimRun *run, const Memory *memory, int file, Tensor *tensor) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return "it is not a regular file";
    size_t size = (size_t)status.st_size;
    if (size == 0)
        return "it is empty";
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        return strerror(errno);
    const char *problem = unpack(run, memory, (Bytes){bytes, size}, tensor);
    munmap(bytes, size);
    return problem;
}

static const char *read_tensor(SimRun *run, const Memory *memory, const char *path,
                               Tensor *tensor) {
    if (tensor->path)
        return arena_format(run->arena, "%s was given for it already", tensor->path);
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return strerror(errno);
    const char *problem = read_open_file(run, memory, file, tensor);
    close(file);
    tensor->path = path;
    return problem;
}

static const char *why_not_held(const SimRun *run, const char *name) {
    const Buffer *buffer = spec_find_buffer(run->spec, name);
    if (buffer && buffer->space != SPACE_GLOBAL)
        return "only a global buffer has contents outside the kernel";
    if (buffer)
        return "the simulator does not keep the bytes of this buffer";
    Suggestion suggestion = {.word = name};
    array_each (known, &run->spec->buffers)
        suggestion_offer(&suggestion, known->name);
    return arena_format(run->arena, "there is no such buffer%s",
                        suggestion_text(run->arena, &suggestion));
}

static bool bind_file(SimRun *run, const BufferFile *file, bool is_compared) {
    const Buffer *buffer = spec_find_buffer(run->spec, file->buffer);
    BufferId id = buffer ? (BufferId)(buffer - run->spec->buffers.items) : 0;
    BufferData *store = &run->data->stores[id];
    const char *problem = buffer && run->data->stores[id].has_bytes
                              ? read_tensor(run, run_memory(run, id, 0), file->path,
                                            is_compared ? &store->compared : &store->loaded)
                              : why_not_held(run, file->buffer);
    return !problem ||
           error_set(&run->report->error, run->report->arena, buffer ? buffer->span : (Span){0},
                     is_compared ? "cannot compare %s with %s: %s" : "cannot load %s from %s: %s",
                     file->buffer, file->path, problem);
}

bool files_open(SimRun *run) {
    array_each (file, &run->options.loads)
        if (!bind_file(run, file, false))
            return false;
    array_each (file, &run->options.compares)
        if (!bind_file(run, file, true))
            return false;
    return true;
}

static bool save_buffer(const SimRun *run, BufferId id, const char *folder, Report *report) {
    const Buffer *buffer = &run->spec->buffers.items[id];
    NpyShape shape = buffer_shape(run, buffer, run->ranks);
    Bytes *parts = arena_array(report->arena, Bytes, 1 + run->ranks);
    parts[0] = npy_header(report->arena, buffer->type, &shape);
    for (uint32_t rank = 0; rank < run->ranks; rank++) {
        const Memory *memory = run_memory(run, id, rank);
        parts[1 + rank] = (Bytes){memory->bytes, (size_t)memory->size};
    }
    const char *path = arena_format(report->arena, "%s/%s.npy", folder, buffer->name);
    return file_write_parts(report->arena, path, parts, 1 + run->ranks, &report->error);
}

bool sim_save(const SimRun *run, const char *folder, Report *report) {
    if (!run->data || !run->data->is_open) {
        report_note(report, "nothing was saved in %s, since the kernel did not run", folder);
        return true;
    }
    if (!folder_make(report->arena, folder, &report->error))
        return false;
    for (BufferId id = 0; id < run->spec->buffers.count; id++) {
        if (run->spec->buffers.items[id].is_internal || run->spec->buffers.items[id].is_scratch)
            continue;
        if (run_is_byteless(run, id))
            report_note(report, "%s was not saved, since the simulator does not keep its bytes",
                        run->spec->buffers.items[id].name);
        else if (run->data->stores[id].has_bytes && !save_buffer(run, id, folder, report))
            return false;
    }
    return true;
}
