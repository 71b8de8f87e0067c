#include "model/front/spec/draft/draft.h"

#include <ctype.h>

enum { LONGEST_ARRAY = 16 };

static void add_scalar(Text *text, const char *words) {
    size_t plain = 0;
    while (isalnum((unsigned char)words[plain]) || (words[plain] && strchr("_./", words[plain])))
        plain++;
    if (plain && !words[plain]) {
        text_add(text, "%s", words);
        return;
    }
    text_add(text, "\"");
    for (const char *byte = words; *byte; byte++)
        if (*byte == '"' || *byte == '\\' || (unsigned char)*byte < ' ')
            text_add(text, "\\x%02x", (unsigned)*byte);
        else
            text_add_bytes(text, byte, 1);
    text_add(text, "\"");
}

const char *draft_name(Draft *draft, const char *name, const char *owner) {
    const char *chosen = name;
    if (owner && names_get(&draft->names, name))
        chosen = name = arena_format(draft->arena, "%s_%s", owner, name);
    for (int i = 2; names_get(&draft->names, chosen) || name_is_reserved(chosen); i++)
        chosen = arena_format(draft->arena, "%s%d", name, i);
    names_set(draft->arena, &draft->names, chosen, draft);
    return chosen;
}

static bool suggests_size(const char *name) {
    static const char *const signs[] = {"num", "size", "count", "len", "total", "elem"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasestr(name, signs[i]))
            return true;
    return strcasecmp(name, "n") == 0;
}

void draft_constant(Draft *draft, const char *name, const char *value) {
    text_add(&draft->params, "  %s: %s\n", name, value);
}

void draft_number(Draft *draft, const char *name, Type type) {
    if (type_is_float(type)) {
        draft_constant(draft, name, type == TYPE_F64 ? "0.5" : "0.5f");
        return;
    }
    const char *range = type == TYPE_BOOL     ? "in: [0, 1]"
                        : type_size(type) < 4 ? "min: 1, max: 127"
                                              : "min: 1, max: 1 << 20";
    text_add(&draft->params, "  %s: {type: %s, %s}\n", name, type_name(type), range);
    if (type != TYPE_BOOL && (!draft->size || (suggests_size(name) && !suggests_size(draft->size))))
        draft->size = name;
}

// The one type of number that a layout is made of, or void.
static Type only_number(const Layout *layout) {
    if (layout->kind == LAYOUT_ARRAY)
        return only_number(layout->element);
    Type type = layout->fields.count ? only_number(layout->fields.items->layout) : layout->type;
    array_each (field, &layout->fields)
        if (only_number(field->layout) != type)
            return TYPE_VOID;
    return type;
}

static void draft_pointer(Draft *draft, const char *name, const Layout *target) {
    if (target && target->kind == LAYOUT_POINTER) {
        const char *rows = draft_name(draft, arena_format(draft->arena, "%s_data", name), NULL);
        draft_pointer(draft, rows, target->element);
        array_push(draft->arena, &draft->buffers, {name, .rows = rows});
        return;
    }
    Type type = target && only_number(target) != TYPE_VOID ? only_number(target) : TYPE_U8;
    uint32_t width = target && target->size ? target->size / type_size(type) : 1;
    array_push(draft->arena, &draft->buffers,
               {name, type, width, .is_written = !target || !target->is_const});
}

const char *draft_value(Draft *draft, const Layout *layout, const char *name, const char *owner) {
    Text text = {.arena = draft->arena};
    switch (layout->kind) {
    case LAYOUT_NUMBER:
        draft_number(draft, name = draft_name(draft, name, owner), layout->type);
        return name;
    case LAYOUT_POINTER:
        draft_pointer(draft, name = draft_name(draft, name, owner), layout->element);
        return name;
    case LAYOUT_ARRAY:
        for (uint32_t i = 0; i < layout->count && i < LONGEST_ARRAY; i++)
            text_add(&text, "%s%s", i ? ", " : "",
                     draft_value(draft, layout->element,
                                 arena_format(draft->arena, "%s%u", name, i), owner));
        return arena_format(draft->arena, "[%s]", text_string(&text));
    case LAYOUT_STRUCT:
    case LAYOUT_UNION:
    case LAYOUT_OTHER: break;
    }
    Fields fields = {0};
    argument_list_fields(draft->arena, layout, 0, true, &fields);
    uint32_t end = 0; // of a union's members, only the first is given
    array_each (field, &fields)
        if (field->layout->kind != LAYOUT_OTHER && field->offset >= end) {
            text_add(&text, "%s%s: %s", text.length ? ", " : "", field->name,
                     draft_value(draft, field->layout, field->name, name));
            end = field->offset + field->layout->size;
        }
    return arena_format(draft->arena, "{%s}", text_string(&text));
}

void draft_parameters(Draft *draft, const Fields *parameters) {
    array_each (parameter, parameters) {
        const char *name = parameter->name ? parameter->name : "unnamed";
        const char *argument = draft_value(draft, parameter->layout, name, NULL);
        draft->needs_arguments |= strcmp(argument, name) != 0 || !parameter->name;
        array_push(draft->arena, &draft->arguments, argument);
    }
}

static void add_key(Text *text, const char *key, const char *value) {
    if (!value)
        return;
    text_add(text, "  %s: ", key);
    add_scalar(text, value);
    text_add(text, "\n");
}

static void write_source(Text *text, const Draft *draft) {
    const DraftRequest *request = draft->request;
    text_add(text, "spec: 1\nsource:\n");
    add_key(text, "file", request->path);
    add_key(text, "compile", draft->says_compile ? "true" : NULL);
    add_key(text, "launcher", draft->launcher);
    add_key(text, "kernel", draft->kernel);
    add_key(text, "database", request->database);
    if (draft->types.length)
        text_add(text, "  types: {%s}\n", text_string(&draft->types));
    for (size_t i = 0; i < request->folders.count; i++) {
        text_add(text, i ? ", " : "  include: [");
        add_scalar(text, request->folders.items[i]);
        text_add(text, i + 1 < request->folders.count ? "" : "]\n");
    }
    for (size_t i = 0; i < request->macros.count; i++) {
        text_add(text, i ? ", " : "  defines: {");
        add_scalar(text, request->macros.items[i].name);
        text_add(text, ": ");
        add_scalar(text, request->macros.items[i].value);
        text_add(text, i + 1 < request->macros.count ? "" : "}\n");
    }
    if (draft->needs_arguments && source_kind_of(request->path) == SOURCE_PTX)
        text_add(text, "  %s: each argument, with its own type. A list is a struct.\n", draft_mark);
    for (size_t i = 0; (draft->needs_arguments || draft->launcher) && i < draft->arguments.count;
         i++)
        text_add(text, "%s    %s%s\n", i ? "" : "  arguments:\n", draft->launcher ? "" : "- ",
                 draft->arguments.items[i]);
}

static void write_buffer(Text *text, const DraftBuffer *buffer, const char *size) {
    size = buffer->shape ? buffer->shape : size;
    if (buffer->rows) {
        text_add(text, "  %s: {type: pointer, size: %s, init: %s + i}\n", buffer->name, size,
                 buffer->rows);
        return;
    }
    text_add(text, "  %s: {type: %s, size: %s", buffer->name, type_name(buffer->type), size);
    if (buffer->width > 1)
        text_add(text, " * %u", buffer->width);
    text_add(text, ", init: random%s}\n", buffer->is_written ? ", write: once" : "");
}

const char *draft_write(const Draft *draft) {
    Text text = {.arena = draft->arena};
    text_add(&text, "# Fill in what each TODO line asks for, and then delete that line.\n");
    if (draft->remark)
        text_add(&text, "# %.*s.\n", (int)strcspn(draft->remark, "\r\n"), draft->remark);
    write_source(&text, draft);
    if (draft->target)
        text_add(&text, "%s: the device, which the launcher asks about.\ntarget: %s\n", draft_mark,
                 draft->target);
    if (draft->functions.length)
        text_add(&text, "%s: what each returns. The file does not define them.\nfunctions: |\n%s",
                 draft_mark, text_string(&draft->functions));
    if (draft->params.length)
        text_add(&text, "%s: the values that your %s.\nparams:\n%s", draft_mark,
                 draft->launcher ? "callers pass" : "launcher allows", text_string(&draft->params));
    if (draft->buffers.count)
        text_add(&text,
                 "%s: each type and size. Add `expect` to check an output's values.\nbuffers:\n",
                 draft_mark);
    array_each (buffer, &draft->buffers)
        write_buffer(&text, buffer, draft->size ? draft->size : "256");
    if (draft->launcher)
        return text_string(&text);
    text_add(&text, "%s: the %s, as your launcher works it out.\nlaunch:\n", draft_mark,
             draft->threads ? "launch" : "grid");
    const char *threads = arena_format(draft->arena, "%jd", (intmax_t)draft->threads);
    if (draft->size && (draft->tile || draft->threads))
        text_add(&text, "  grid: ceil_div(%s, %s)\n", draft->size,
                 draft->tile ? draft->tile : threads);
    else
        text_add(&text, "  grid: 1\n");
    if (draft->threads)
        text_add(&text, "  block: %s\n", threads);
    if (draft->has_dynamic_shared)
        text_add(&text, "  shared_bytes: %s * sizeof(float)\n", threads);
    return text_string(&text);
}

static void read_settings(Draft *draft, SourceKind kind) {
    const DraftRequest *request = draft->request;
    if (kind != SOURCE_CUDA &&
        (request->database || request->folders.count || request->macros.count))
        error_set(draft->error, draft->arena, (Span){0}, "-I, -D and -p are for a CUDA file");
    if (request->database)
        database_read(&draft->settings, request->database, request->path, (Span){0}, draft->error);
    array_each (folder, &request->folders)
        settings_add_folder(&draft->settings, *folder, *folder);
    array_each (macro, &request->macros)
        settings_add_macro(&draft->settings, macro->name, macro->value);
}

const char *spec_draft(Arena *arena, const DraftRequest *request, Error *error) {
    Text empty = {.arena = arena};
    Draft draft = {arena,
                   request,
                   error,
                   source_read(arena, request->path, error),
                   {arena, .unsafe = NULL},
                   .types = empty,
                   .params = empty,
                   .functions = empty};
    SourceKind kind = source_kind_of(request->path);
    read_settings(&draft, kind);
    if (error->message)
        return NULL;
    switch (kind) {
    case SOURCE_CUDA:
        draft.says_compile = !request->avoids_compiler && compiler_is_installed(arena, kind);
        draft_from_cuda(&draft);
        break;
    case SOURCE_PTX: draft_from_ptx(&draft); break;
    case SOURCE_TRITON: draft_from_triton(&draft); break;
    }
    return error->message ? NULL : draft_write(&draft);
}
