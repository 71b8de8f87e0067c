// Compiles variants of a Triton kernel, with the two Python programs of this folder.
#include <stdlib.h>

#include "model/front/compile/jobs.h"

extern const char triton_driver_text[], triton_slicing_text[];

static void prepare(Batch *batch) {
    const Session *session = batch->session;
    const Compilation *compilation = session->compilation;
    json_t *variants = json_array();
    array_each (job, &batch->jobs)
        json_array_append_new(variants, json_string((*job)->instance));
    json_t *request =
        json_pack("{sssssiso}", "file", compilation->file, "function", compilation->function,
                  "architecture", session->architecture, "variants", variants);
    char *text = json_dumps(request, 0);
    if (!text)
        session_fail(batch->session, "the path of a Python file must be UTF-8");
    batch_write(batch, "request.json", text ? text : "");
    free(text);
    json_decref(request);
    batch_write(batch, "driver.py", triton_driver_text);
    batch_write(batch, "slicing.py", triton_slicing_text);
    batch_add_argument(batch, batch_path(batch, "driver.py"));
}

static void collect(Batch *batch) {
    Arena *arena = batch->session->arena;
    json_t *reply = json_load_file(batch_path(batch, "reply.json"), 0, NULL);
    const json_t *inputs = json_object_get(reply, "inputs");
    for (size_t i = 0; i < batch->jobs.count; i++)
        batch->jobs.items[i]->result =
            json_incref(json_array_get(json_object_get(reply, "results"), i));
    for (size_t i = 0; i < json_array_size(inputs); i++)
        array_push(arena, &batch->inputs,
                   arena_format(arena, "%s", json_string_value(json_array_get(inputs, i))));
    json_decref(reply);
}

static const Tool *triton_tool(Arena *arena) {
    Tool *tool = arena_make(arena, Tool);
    *tool = (Tool){"Triton", arena_format(arena, "%s%s", triton_driver_text, triton_slicing_text),
                   false, prepare, collect};
    return tool;
}

static void prepare_cubin(Batch *batch) {
    batch_write(batch, "kernel.ptx", batch->jobs.items[0]->input);
    prepare(batch);
    batch_add_argument(batch, batch->jobs.items[0]->instance);
}

const Tool triton_cubin_tool = {"ptxas", "cubin 1", true, prepare_cubin, batch_collect_cubin};

static void read_function(const Session *session, const json_t *result, TritonFunction *function) {
    Arena *arena = session->compilation->arena;
    const json_t *parameters = json_object_get(result, "parameters"),
                 *notes = json_object_get(result, "notes");
    function->name = result_string(session, result, "name");
    function->cache_key = result_string(session, result, "cache_key");
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        const json_t *one = json_array_get(parameters, i);
        array_push(arena, &function->parameters,
                   {result_string(session, one, "name"), result_string(session, one, "type"),
                    result_string(session, one, "default"), result_flag(one, "constexpr"),
                    result_flag(one, "const"), result_flag(one, "on_one"),
                    result_flag(one, "on_alignment"), result_flag(one, "loaded"),
                    result_flag(one, "stored"), result_flag(one, "tuned")});
    }
    for (size_t i = 0; i < json_array_size(notes); i++)
        array_push(arena, &function->notes,
                   arena_format(arena, "%s", json_string_value(json_array_get(notes, i))));
}

// The driver takes an empty variant as the question what the function's parameters are.
bool triton_describe(Compilation *compilation, TritonFunction *function, const Control *control,
                     Error *error) {
    Session session;
    if (session_start(&session, compilation, 0, control, error)) {
        const Job *job = session_add(&session, triton_tool(session.arena), "", NULL);
        if (session_run(&session))
            read_function(&session, job->result, function);
    }
    return session_end(&session);
}

static json_t *binding_to_json(const TritonBinding *binding) {
    json_t *items = binding->is_tuple ? json_array() : NULL;
    array_each (item, &binding->items)
        json_array_append_new(items, binding_to_json(item));
    return json_pack("{ss*ss*ss*sbso*}", "name", binding->name, "type", binding->type, "value",
                     binding->value, "aligned", binding->is_multiple_of_16, "items", items);
}

static json_t *bindings_to_json(const TritonBindings *bindings) {
    json_t *object = json_object();
    array_each (binding, bindings)
        json_object_set_new(object, binding->name, binding_to_json(binding));
    return object;
}

const char *triton_variant(Arena *arena, const TritonBindings *parameters,
                           const TritonBindings *options) {
    json_t *variant = json_pack("{soso}", "parameters", bindings_to_json(parameters), "options",
                                bindings_to_json(options));
    size_t size = json_dumpb(variant, NULL, 0, JSON_COMPACT);
    char *text = arena_array(arena, char, size + 1);
    json_dumpb(variant, text, size, JSON_COMPACT);
    json_decref(variant);
    return text;
}

static void read_maps(Arena *arena, const json_t *maps, Build *build) {
    for (size_t i = 0; i < json_array_size(maps); i++) {
        const json_t *one = json_array_get(maps, i), *box = json_object_get(one, "box");
        MapEncoding map = {.swizzle = (unsigned)result_integer(one, "swizzle")};
        for (size_t axis = 0; axis < json_array_size(box); axis++)
            array_push(arena, &map.box, json_integer_value(json_array_get(box, axis)));
        array_push(arena, &build->maps, map);
    }
}

void triton_build(Session *session, Build builds[], size_t count) {
    const Tool *tool = triton_tool(session->arena);
    for (size_t i = 0; i < count; i++)
        session_add(session, tool, builds[i].name, NULL);
    if (!session_run(session))
        return;
    for (size_t i = 0; i < count; i++) {
        const json_t *result = session->jobs.items[i]->result;
        builds[i] = (Build){builds[i].name,
                            result_ptx(session, result),
                            result_string(session, result, "entry"),
                            .compiler = result_string(session, result, "compiler"),
                            result_integer(result, "registers"),
                            .threads = result_integer(result, "threads"),
                            .dynamic_shared = result_integer(result, "shared"),
                            .cluster_blocks = result_integer(result, "blocks"),
                            .is_cooperative = result_flag(result, "cooperative"),
                            .is_dependent = result_flag(result, "dependent"),
                            .scratch_bytes = result_integer(result, "scratch")};
        read_maps(session->compilation->arena, json_object_get(result, "maps"), &builds[i]);
    }
}
