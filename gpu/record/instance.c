// A C++ symbol names its template arguments. A Triton kernel has one name for all its constexprs
// and types, so only its instructions tell its instances apart.
#include "gpu/record/instance.h"

#include <ctype.h>
#include <stdlib.h>

#include "gpu/record/image.h"
#include "gpu/record/recording.h"

typedef ARRAY(const char *) Spellings;

// "float" and "4" of "void lib::scale<float, 4>(float*)"; none if there is no such list.
static Spellings template_arguments_of(Arena *arena, const char *symbol) {
    Spellings arguments = {0};
    char *text = image_demangle(symbol);
    const char *name = ptx_source_name(arena, symbol), *colon = strrchr(name, ':');
    const char *open =
        text ? strstr(text, arena_format(arena, "%s<", colon ? colon + 1 : name)) : NULL;
    int depth = 1;
    for (const char *start = open ? strchr(open, '<') + 1 : "", *at = start; *at && depth; at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (depth == 0 || (depth == 1 && *at == ',')) {
            array_push(arena, &arguments, arena_string(arena, start, (size_t)(at - start)));
            start = at + strlen(", ");
        }
    }
    free(text);
    return arguments;
}

// As in "4ul", "true" and "(Mode)1".
static uint64_t number_of(const char *spelling) {
    const char *cast = strrchr(spelling, ')');
    return strcmp(spelling, "true") == 0 ? 1 : strtoull(cast ? cast + 1 : spelling, NULL, 10);
}

static const char *compare_template_arguments(Arena *arena, const Call *call, const char *symbol,
                                              Differences *differences) {
    const NativeKernel *native = &call->point->spec->native;
    Spellings theirs = template_arguments_of(arena, symbol);
    if (theirs.count != native->template_arguments.count)
        return arena_format(arena, "its template arguments may not be those of %s", symbol);
    const char *doubt = NULL;
    for (size_t at = 0; at < theirs.count; at++) {
        const NativeArgument *ours = &native->template_arguments.items[at];
        const char *was = theirs.items[at];
        if (!ours->value) {
            if (strcmp(ours->type_name, was) != 0) // one type may have two spellings
                doubt = arena_format(arena, "template argument %zu is %s, and was %s", at + 1,
                                     ours->type_name, was);
            continue;
        }
        Type type = ours->value->type;
        Value is = value_from_bits(type, call_value(call, ours->value).bits);
        if (is.bits != value_from_bits(type, number_of(was)).bits)
            array_push(arena, differences,
                       arena_format(arena, "template argument %zu is %s, and was %s", at + 1,
                                    value_string(arena, type, is), was));
    }
    return doubt;
}

// Without spaces, comments, labels and directives, which depend on where the code was kept.
static const char *instructions_of(Arena *arena, const Source *ptx) {
    Text text = {.arena = arena};
    for (const char *line = ptx->text; *line; line += strcspn(line, "\n"), line += !!*line) {
        line += strspn(line, " \t");
        size_t length = strcspn(line, "/;\n");
        for (size_t at = 0; *line != '.' && line[length] == ';' && at <= length; at++)
            if (!isspace((unsigned char)line[at]))
                text_add(&text, "%c", line[at]);
    }
    return text_string(&text);
}

static const char *compare_instructions(Arena *arena, const Source *ours, const Spec *recorded) {
    const Source *unfused =
        source_read(arena, path_beside(arena, recorded->path, UNFUSED_PTX_FILE), &(Error){0});
    const Source *theirs = unfused ? unfused : recorded->compiled->ptx;
    return strcmp(instructions_of(arena, ours), instructions_of(arena, theirs)) == 0
               ? NULL
               : "the kernel's instructions are others: a constexpr, a type or an option differs, "
                 "or else its source or Triton has changed since";
}

const char *instance_compare(Arena *arena, const Call *call, const Call *recorded,
                             Differences *differences) {
    const Spec *spec = call->point->spec;
    const char *symbol = recorded->point->spec->compiled->entry;
    if (call->point->outcome == POINT_SKIPS || call->point->outcome == POINT_FAULTED)
        return NULL;
    if (!spec->compiled)
        return spec->native.name ? compare_template_arguments(arena, call, symbol, differences)
                                 : NULL;
    if (spec->compiler && strncmp(spec->compiler, "Triton", strlen("Triton")) == 0)
        return compare_instructions(arena, spec->compiled->ptx, recorded->point->spec);
    // An anonymous namespace is mangled anew by each build, and the rest of the symbol is not.
    const char *entry = spec->compiled->entry;
    char *ours = image_demangle(entry), *theirs = image_demangle(symbol);
    if (strcmp(ours ? ours : entry, theirs ? theirs : symbol) != 0)
        array_push(arena, differences,
                   arena_format(arena, "the instance is %s, and was %s", entry, symbol));
    free(ours);
    free(theirs);
    return NULL;
}
