// The libraries that launchers are written against, as the subset can read them: library/ has their
// text. What it defines takes the place of a header's, whether or not that was read.
#include "model/front/c/launcher/launcher.h"

extern const char launcher_cuda_text[], launcher_standard_text[], launcher_torch_text[];

void library_index(Parser *p) {
    Launcher *launcher = p->launcher;
    const char *text = arena_format(p->arena, "%s%s%s", launcher_cuda_text, launcher_standard_text,
                                    launcher_torch_text);
    unit_index(p->arena, &launcher->library,
               lex(p->arena, snippet_at(text, launcher->function->name->span)).items);
}

static Found find_in(Parser *p, Unit *unit, const char *space, const char *name) {
    Found found = unit_lookup(p->arena, unit, (Viewpoint){.space = ""}, space, name);
    found.is_global = false;
    return found;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// The library's namespace for one that the user's code names.
static const char *own_space(Parser *p, const char *space) {
    space += strspn(space, ":");
    if (!starts_with(space, "at::") && !starts_with(space, "c10::") &&
        !starts_with(space, "torch::"))
        return space;
    const char *type = strstr(space, "::ScalarType::");
    type = type ? type : strstr(space, "::DeviceType::");
    return arena_format(p->arena, "c10%s", type ? type : "::");
}

static Found find_own(Parser *p, Name name, Found found) {
    Launcher *launcher = p->launcher;
    const Declaration *theirs = found.declarations.count ? found.declarations.items[0] : NULL;
    const char *space = theirs ? theirs->space : found.library ? found.library : name.qualifier;
    Found own = theirs && theirs->scope
                    ? (Found){0}
                    : find_in(p, &launcher->library, own_space(p, space), name.text);
    if (!own.declarations.count && !theirs && !*space && c_in_file(p) &&
        p->at.frame->unit->uses_std)
        own = find_in(p, &launcher->library, "std::", name.text);
    if (!own.declarations.count && !theirs && !*space &&
        token_is(&(Token){.text = name.text}, "device_of"))
        own = find_in(p, &launcher->library, "c10::", name.text); // found by its argument
    if (!own.declarations.count || own.declarations.items[0]->kind != DECLARES_ALIAS ||
        !token_is_any(own.declarations.items[0]->name, "Half BFloat16"))
        return own;
    // A compiled kernel takes PyTorch's own class.
    Found header = find_in(p, launcher->function->unit, "c10::", name.text);
    return header.declarations.count ? header : own;
}

Found launcher_lookup(Parser *p, Name name, Found found) {
    Found own = find_own(p, name, found);
    if (own.declarations.count) {
        if (p->at.frame->unit != &p->launcher->library)
            names_set(p->arena, &p->launcher->used_names, name.text, p);
        return own;
    }
    Found given = find_in(p, &p->functions, "", name.text);
    bool is_library = *name.qualifier && name_is_standard(name);
    return given.declarations.count && !found_is_defined(found) && !is_library ? given : found;
}

bool found_is_defined(Found found) {
    array_each (declaration, &found.declarations)
        if ((*declaration)->kind != DECLARES_PROTOTYPE)
            return true;
    return false;
}

Declaration *library_find(Parser *p, const char *space, const char *name) {
    return find_in(p, &p->launcher->library, space, name).declarations.items[0];
}

const CType *library_type(Parser *p, const char *space, const char *name) {
    Meaning meaning = {.found = find_in(p, &p->launcher->library, space, name)};
    return parse_type_meant(p, meaning, (Name){"", name, .span = p->last});
}

bool library_is(const Parser *p, const CType *type, const char *name) {
    const Declaration *record = type->record ? type->record->declaration : NULL;
    return record && record->unit == &p->launcher->library && token_is(record->name, name);
}

const CType *library_held_type(Parser *p, const CType *type) {
    const Record *record = library_is(p, type, "optional") ? record_of(p, type, p->last) : NULL;
    return record && record->fields.items->type ? record->fields.items->type : type;
}
