// The names in an Itanium C++ symbol. Types are stepped over, and never spelled.
#include <ctype.h>
#include <string.h>

#include "model/front/ptx/ptx.h"

// Reads a length and that many characters. Returns NULL if they are not there.
static const char *read_identifier(const char **at, size_t *length) {
    *length = 0;
    for (; isdigit((unsigned char)**at) && *length < 100000; (*at)++)
        *length = *length * 10 + (size_t)(**at - '0');
    const char *identifier = *at;
    if (!*length || strnlen(identifier, *length) < *length)
        return NULL;
    *at += *length;
    return identifier;
}

// At an `I`: returns what follows the template arguments, or NULL.
static const char *past_arguments(const char *at) {
    size_t depth = 0, length;
    do {
        if (!*at)
            return NULL;
        if (isdigit((unsigned char)*at)) {
            if (!read_identifier(&at, &length))
                return NULL;
            continue;
        }
        char code = *at++;
        if (strchr("STA", code)) { // a substitution, a template parameter or an extent
            size_t digits = strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
            at += at[digits] == '_' ? digits + 1 : *at != 0;
        } else if (code == 'L' && islower((unsigned char)*at)) { // a number of a built-in type
            at += strcspn(at, "E");
            depth++;
        } else {
            depth += strchr("INLJXF", code) != NULL;
            depth -= code == 'E';
        }
    } while (depth);
    return at;
}

// An entity in a function is `_ZZ`, the function, `E`, its own name, and perhaps a number that
// tells it from others. The function's signature can be anything, so the name is found from the
// end.
static const char *local_name(Arena *arena, const char *mangled) {
    for (const char *end = mangled + strlen(mangled); end > mangled; end--) {
        const char *at = end, *name;
        size_t length;
        if (end[-1] == 'E' && (name = read_identifier(&at, &length)) &&
            !at[strspn(at, "_$0123456789")])
            return arena_string(arena, name, length);
    }
    return mangled;
}

const char *ptx_source_name(Arena *arena, const char *mangled) {
    const char *demoted = strstr(mangled, "$__cuda_local_var_");
    const char *own = demoted ? strstr(demoted, "const_") : NULL;
    if (own)
        return own + strlen("const_");
    if (strncmp(mangled, "_ZZ", 3) == 0)
        return local_name(arena, mangled);
    if (strncmp(mangled, "_ZTV", 4) == 0)
        return arena_format(
            arena, "%s::vtable",
            ptx_source_name(arena,
                            arena_format(arena, "_Z%s", mangled + 4 + strspn(mangled + 4, "TV"))));
    if (strncmp(mangled, "_Z", 2) != 0)
        return mangled;
    bool is_nested = mangled[2] == 'N';
    Text text = {.arena = arena};
    for (const char *at = mangled + 2 + is_nested; at;) {
        at += strspn(at, "LKVRO"); // linkage, and a member's qualifiers
        size_t length;
        const char *name = read_identifier(&at, &length);
        if (!name)
            break;
        if (strncmp(name, "_GLOBAL__N", 10) != 0 && strncmp(name, "_INTERNAL", 9) != 0)
            text_add(&text, "%s%.*s", text.length ? "::" : "", (int)length, name);
        at = !is_nested ? NULL : *at == 'I' ? past_arguments(at) : at;
    }
    return text.length ? text_string(&text) : mangled;
}
