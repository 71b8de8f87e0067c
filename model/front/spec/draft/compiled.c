// A kernel's signature from nvcc, from PTX, or from Triton.
#include <ctype.h>

#include "model/front/spec/draft/draft.h"

static Compilation compilation_of(const Draft *draft, SourceKind kind) {
    Arena *arena = draft->arena;
    return (Compilation){arena,
                         kind,
                         path_absolute(arena, "."),
                         path_absolute(arena, draft->request->path),
                         kind == SOURCE_TRITON ? draft->kernel : NULL,
                         .flags = draft->settings.flags};
}

static bool mentions(const char *name, const char *const signs[]) {
    for (; *signs; signs++)
        if (strcasestr(name, *signs))
            return true;
    return false;
}

const char *draft_guess(const char *name, bool is_type, bool is_flag) {
    if (is_type)
        return mentions(name, (const char *[]){"index", "idx", "int", "size", "off", NULL})
                   ? "int"
                   : "float";
    return is_flag                                                     ? "true"
           : mentions(name, (const char *[]){"thread", "block", NULL}) ? "256"
                                                                       : "1";
}

// Gives a template's parameters likely values. Returns the instance to compile.
static const char *guess_instance(Draft *draft, const Declaration *function) {
    Text written = {.arena = draft->arena}, compiled = written;
    TemplateParameters parameters = template_parameters(draft->arena, function);
    array_each (parameter, &parameters) {
        if (parameter->fallback)
            break;
        const char *value = draft_guess(parameter->name, parameter->is_type,
                                        token_is(parameter->first, "bool")),
                   *name = value, *comma = written.length ? ", " : "";
        if (!parameter->is_type) {
            name = draft_name(draft, parameter->name, NULL);
            draft_constant(draft, name, value);
        }
        text_add(&written, "%s%s", comma, template_value(draft->arena, parameter, name));
        text_add(&compiled, "%s%s", comma, template_value(draft->arena, parameter, value));
    }
    const char *name = arena_format(draft->arena, "%s%s", function->space, function->name->text);
    draft->kernel = arena_format(draft->arena, "%s<%s>", name, text_string(&written));
    return arena_format(draft->arena, "%s<%s>", name, text_string(&compiled));
}

static const PtxEntry *read_entry(Draft *draft, PtxModule *module, const char *name) {
    const PtxEntry *entry = module && name ? ptx_entry(module, name, draft->error) : NULL;
    if (!entry)
        return NULL;
    const uint32_t *shape = entry->required_block[0] ? entry->required_block : entry->max_block;
    draft->threads = shape[0] ? shape[0] : USUAL_BLOCK;
    draft->has_dynamic_shared = strstr(ptx_extract(module, name), ".extern .shared");
    return entry;
}

void draft_from_nvcc(Draft *draft, Parser *p) {
    if (draft->settings.unsafe)
        error_set(draft->error, draft->arena, (Span){0}, UNSAFE_FLAG_MESSAGE,
                  draft->settings.unsafe);
    if (draft->error->message)
        return;
    const Declaration *function =
        strchr(draft->kernel, '<') ? NULL : template_find_function(p, draft->kernel);
    bool is_guessed = function && function->template_list;
    if (function && !is_guessed)
        draft->kernel = arena_format(draft->arena, "%s%s", function->space, function->name->text);
    Build build = {.name = is_guessed ? guess_instance(draft, function) : draft->kernel};
    Compilation compilation = compilation_of(draft, SOURCE_CUDA);
    if (compile_builds(&compilation, DEFAULT_ARCHITECTURE, PURPOSE_RUN, &build, 1,
                       &draft->request->control, draft->error)) {
        read_entry(draft, ptx_open(draft->arena, build.ptx, ".", draft->error), build.entry);
        draft_parameters(draft, &build.parameters);
    } else if (is_guessed) {
        draft->error->message = arena_format(
            draft->arena, "%s\n'%s' was a guess; name the kernel with its template arguments",
            draft->error->message, build.name);
    }
}

// PTX has no types to speak of: 64 bits are taken for a pointer, and a struct for a row of words.
static const char *draft_ptx_parameter(Draft *draft, const PtxParameter *parameter, size_t place) {
    if (parameter->type == TYPE_VOID) {
        Text words = {.arena = draft->arena};
        bool has_words = parameter->size % 4 == 0;
        for (uint32_t at = 0; at < parameter->size; at += has_words ? 4 : 1)
            text_add(&words, "%s%s", at ? ", " : "", has_words ? "0" : "uint8_t(0)");
        return arena_format(draft->arena, "[%s]", text_string(&words));
    }
    const char *name = arena_format(draft->arena, "arg%zu", place);
    if (parameter->type == TYPE_U64)
        array_push(draft->arena, &draft->buffers, {name, TYPE_F32, .width = 1});
    else
        draft_number(draft, name, parameter->type == TYPE_U32 ? TYPE_I32 : parameter->type);
    return name;
}

void draft_from_ptx(Draft *draft) {
    PtxModule *module = ptx_open(draft->arena, draft->file, ".", draft->error);
    if (!module)
        return;
    draft->kernel = draft->request->kernel;
    const PtxEntry *entry =
        read_entry(draft, module,
                   find_ptx_entry(draft->arena, module, draft->kernel, (Span){0}, draft->error));
    draft->needs_arguments = true;
    for (size_t i = 0; entry && i < entry->parameters.count; i++)
        array_push(draft->arena, &draft->arguments,
                   draft_ptx_parameter(draft, &entry->parameters.items[i], i + 1));
}

static void draft_constexpr(Draft *draft, const char *name) {
    bool is_tile = mentions(name, (const char *[]){"block", "tile", NULL}) ||
                   (name[0] == 'B' && isupper((unsigned char)name[1]) && !name[2]);
    draft_constant(draft, name, is_tile ? "128" : "1");
    if (is_tile && !draft->tile)
        draft->tile = name;
}

void draft_from_triton(Draft *draft) {
    draft->kernel = draft->request->kernel ? draft->request->kernel : "";
    Compilation compilation = compilation_of(draft, SOURCE_TRITON);
    TritonFunction function = {0};
    triton_describe(&compilation, &function, &draft->request->control, draft->error);
    draft->kernel = function.name;
    array_each (parameter, &function.parameters) {
        const char *name = parameter->name;
        if (parameter->default_value && parameter->is_constexpr)
            continue;
        if (parameter->is_constexpr)
            draft_constexpr(draft, name);
        else if (parameter->is_loaded || parameter->is_stored || strcasestr(name, "ptr"))
            array_push(draft->arena, &draft->buffers,
                       {name, TYPE_F32, 1, .is_written = parameter->is_stored});
        else
            draft_number(draft, name,
                         mentions(name, (const char *[]){"eps", "scale", "alpha", "beta", NULL})
                             ? TYPE_F32
                             : TYPE_I32);
    }
}
