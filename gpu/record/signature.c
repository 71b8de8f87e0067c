// PTX has neither the names nor the types of a kernel's pointers. Reports read better with them, so
// they are taken from where they survive. Nothing that is checked depends on them.
#include <glob.h>
#include <stdlib.h>

#include "gpu/record/image.h"
#include "gpu/record/recording.h"

// As a demangler and Triton spell them.
static Type type_named(const char *word) {
    static const struct {
        const char *cpp, *triton;
        Type type;
    } names[] = {{"float", "f32", TYPE_F32},
                 {"double", "f64", TYPE_F64},
                 {"__half", "f16", TYPE_F16},
                 {"c10::Half", "", TYPE_F16},
                 {"__nv_bfloat16", "bf16", TYPE_BF16},
                 {"c10::BFloat16", "", TYPE_BF16},
                 {"__nv_fp8_e4m3", "f8E4M3FN", TYPE_E4M3},
                 {"__nv_fp8_e5m2", "f8E5M2", TYPE_E5M2},
                 {"float2", "", TYPE_F32},
                 {"float4", "", TYPE_F32},
                 {"__half2", "", TYPE_F16},
                 {"signed char", "i8", TYPE_I8},
                 {"unsigned char", "i1", TYPE_U8},
                 {"bool", "", TYPE_U8},
                 {"short", "i16", TYPE_I16},
                 {"unsigned short", "", TYPE_U16},
                 {"int", "i32", TYPE_I32},
                 {"unsigned int", "", TYPE_U32},
                 {"long", "i64", TYPE_I64},
                 {"long long", "", TYPE_I64},
                 {"unsigned long", "", TYPE_U64},
                 {"unsigned long long", "", TYPE_U64}};
    for (size_t at = 0; *word && at < COUNT_OF(names); at++)
        if (strcmp(word, names[at].cpp) == 0 || strcmp(word, names[at].triton) == 0)
            return names[at].type;
    return TYPE_VOID;
}

// Walks "void scale<2>(float const*, int)" back from its end.
static void read_cpp_signature(Arena *arena, const Capture *capture, Parameter *parameters) {
    char *text = image_demangle(capture->kernel);
    uint32_t left = capture->parameter_count;
    int depth = 0;
    for (size_t at = text ? strlen(text) : 0; left && at--;) {
        depth += (text[at] == ')' || text[at] == '>') - (text[at] == '(' || text[at] == '<');
        if (depth > 1 || (depth == 1 && text[at] != ','))
            continue;
        const char *start = text + at + 1 + (text[at] == ',');
        char *word = arena_string(arena, start, strcspn(start, "*,)")),
             *qualifier = strstr(word, " const");
        if (qualifier)
            *qualifier = 0;
        parameters[--left].type = type_named(word);
        if (depth == 0)
            break;
    }
    free(text);
}

// "tt.func public @add(%x: !tt.ptr<f32> {...}, %n: i32 ...)". Triton adds two pointers of its own,
// and turns a tensor descriptor into several parameters.
static void read_triton_signature(Arena *arena, const char *ttir, const Capture *capture,
                                  Parameter *parameters) {
    enum { HIDDEN_PARAMETERS = 2 };
    const char *start = strstr(ttir, "tt.func public @");
    const char *line = start ? arena_string(arena, start, strcspn(start, "\n")) : "";
    ARRAY(Parameter) found = {0};
    for (const char *at = line; (at = strchr(at, '%'));) {
        const char *name = arena_string(arena, at + 1, strcspn(at + 1, ":"));
        at += 1 + strlen(name);
        at += strspn(at, ": ");
        at += strncmp(at, "!tt.ptr<", strlen("!tt.ptr<")) == 0 ? strlen("!tt.ptr<") : 0;
        array_push(arena, &found, {name, type_named(arena_string(arena, at, strcspn(at, " ,>)")))});
    }
    if (found.count && found.count + HIDDEN_PARAMETERS == capture->parameter_count &&
        !strstr(line, "tensordesc"))
        memcpy(parameters, found.items, found.count * sizeof *parameters);
}

// The path, less its suffix, of the cached cubin that has the very bytes which were loaded.
static const char *find_in_triton_cache(Arena *arena, const CapturedLaunch *launch) {
    const Capture *capture = launch->capture;
    const char *home = getenv("TRITON_HOME") ? getenv("TRITON_HOME") : getenv("HOME");
    const char *cache = *capture->triton_cache
                            ? capture->triton_cache
                            : arena_format(arena, "%s/.triton/cache", home ? home : "");
    Bytes loaded = recording_map(arena_format(arena, "%s/" CAPTURE_CUBIN_FILE, launch->folder));
    const char *stem = NULL;
    glob_t cubins = {0};
    if (loaded.size)
        glob(arena_format(arena, "%s/*/%s.cubin", cache, capture->kernel), 0, NULL, &cubins);
    for (size_t at = 0; !stem && at < cubins.gl_pathc; at++) {
        const char *path = cubins.gl_pathv[at];
        Bytes cached = recording_map(path);
        if (cached.size >= loaded.size && memcmp(cached.start, loaded.start, loaded.size) == 0)
            stem = arena_string(arena, path, strlen(path) - strlen(".cubin"));
        recording_unmap(cached);
    }
    globfree(&cubins);
    recording_unmap(loaded);
    return stem;
}

Parameter *signature_find(Arena *arena, const CapturedLaunch *launch, const Source **ptx) {
    Parameter *parameters = arena_array(arena, Parameter, launch->capture->parameter_count);
    const char *stem = find_in_triton_cache(arena, launch);
    if (!stem) {
        read_cpp_signature(arena, launch->capture, parameters);
        return parameters;
    }
    const Source *cached = source_read(arena, arena_format(arena, "%s.ptx", stem), &(Error){0});
    const Source *ttir = source_read(arena, arena_format(arena, "%s.ttir", stem), &(Error){0});
    *ptx = cached ? cached : *ptx;
    if (ttir)
        read_triton_signature(arena, ttir->text, launch->capture, parameters);
    return parameters;
}
