// The user's own kernel, with no more around it than it needs to compile.
#include "gpu/emit/program.h"

extern const char runtime_native[];

// These headers take long to compile, so each is included only if the text might need it.
static const struct {
    const char *word, *lines;
} headers[] = {
    {"half", "#include <cuda_fp16.h>\n"},
    {"bfloat16", "#include <cuda_bf16.h>\n"},

    {"fp8", "#include <cuda_fp8.h>\n"},
    {"cooperative_groups", "#include <cooperative_groups.h>\n"},
};

static const char *instance_name(Arena *arena, const Point *point) {
    const NativeKernel *native = &point->spec->native;
    Evaluator evaluator = {.point = point, .variables = point->variables};
    Text name = {.arena = arena};
    text_add(&name, "%s", native->name);
    array_each (argument, &native->template_arguments) {
        const Expr *value = argument->value;
        text_add(&name, "%s%s", argument == native->template_arguments.items ? "<" : ", ",
                 value ? number_string(arena, value->type, evaluate(&evaluator, value).bits)
                       : argument->type_name);
    }
    text_add(&name, "%s", native->template_arguments.count ? ">" : "");
    return text_string(&name);
}

CudaSource native_source(Arena *arena, const Point *point) {
    const char *own = point->spec->native.text, *instance = instance_name(arena, point);
    Text text = {.arena = arena};
    for (size_t at = 0; at < COUNT_OF(headers); at++)
        if (strstr(own, headers[at].word) || strstr(instance, headers[at].word))
            text_add(&text, "%s", headers[at].lines);
    text_add(&text, "%s\n#line 1\n%s\n", runtime_native, own);
    return (CudaSource){.text = text_string(&text), .instance = instance};
}
