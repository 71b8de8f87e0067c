// The roles' code, with one function for all the roles of one shape.
#include <inttypes.h>

#include "gpu/emit/emitter.h"
#include "model/base/names.h"

// With no more roles than this, each is inlined into the kernel with its own constants.
enum { FEW_ROLES = 4 };

typedef struct Sketch {
    Shape *shape;
    Constants constants;
    size_t first_site;
} Sketch;

static void emit_body(Emitter *emitter, const Role *role) {
    Text *outer = function_begin(emitter, role);
    if (emitter->shape)
        emit_line(emitter, "const Site sites = row[0];");
    emit_block(emitter, &role->code);
    function_end(emitter, outer);
}

// Writes the role without names, comments or constants, and adds its sites.
static const char *sketch_role(Emitter *emitter, const Role *role, Sketch *sketch) {
    Text *kept = emitter->text, text = {.arena = emitter->arena};
    emitter->text = &text;
    emitter->gathered = &sketch->constants;
    sketch->first_site = emitter->program->sites.count;
    put(emitter, "%d %" PRId64, role->threads,
        point_integer(emitter->program->point, role->registers));
    emit_body(emitter, role);
    emitter->gathered = NULL;
    emitter->text = kept;
    return text_string(&text);
}

static Sketch *sketch_roles(Emitter *emitter) {
    Arena *arena = emitter->arena;
    Sketch *sketches = arena_array(arena, Sketch, emitter->spec->roles.count);
    Names shapes = {0};
    for (size_t at = 0; at < emitter->spec->roles.count; at++) {
        Sketch *sketch = &sketches[at];
        const char *text = sketch_role(emitter, &emitter->spec->roles.items[at], sketch);
        Shape *shape = names_get(&shapes, text);
        if (!shape) {
            shape = arena_make(arena, Shape);
            shape->varies = arena_array(arena, bool, sketch->constants.count);
            names_set(arena, &shapes, text, shape);
        }
        array_push(arena, &shape->roles, at);
        const uint64_t *first = sketches[shape->roles.items[0]].constants.items;
        for (size_t constant = 0; constant < sketch->constants.count; constant++)
            shape->varies[constant] |= sketch->constants.items[constant] != first[constant];
        sketch->shape = shape;
    }
    return sketches;
}

// Each role's row has its first site, and then the constants that vary.
static void emit_rows(Emitter *emitter, const Shape *shape, const Sketch *sketches,
                      RoleCall *calls) {
    size_t function = shape->roles.items[0], written = 0;
    emit_line(emitter, "__device__ const u64 rows_%zu[] = {", function);
    array_each (role, &shape->roles) {
        const Sketch *sketch = &sketches[*role];
        calls[*role] = (RoleCall){shape, written++};
        put(emitter, "    %zu,", sketch->first_site);
        for (size_t constant = 0; constant < sketch->constants.count; constant++)
            if (shape->varies[constant]) {
                put(emitter, " %" PRIu64 "u,", sketch->constants.items[constant]);
                written++;
            }
        put(emitter, "\n");
    }
    emit_line(emitter, "};");
}

static void emit_function(Emitter *emitter, size_t number, const char *manner, const Shape *shape) {
    const Role *role = &emitter->spec->roles.items[number];
    if (role->name)
        emit_comment(emitter, role->name, strlen(role->name));
    emit_line(emitter, "%s void role_%zu(Place me%s) {", manner, number,
              shape ? ", const u64 *row" : "");
    emitter->shape = shape;
    emit_body(emitter, role);
    emitter->shape = NULL;
    put(emitter, "\n");
}

const RoleCall *emit_roles(Emitter *emitter) {
    size_t count = emitter->spec->roles.count;
    RoleCall *calls = arena_array(emitter->arena, RoleCall, count);
    const Sketch *sketches = count > FEW_ROLES ? sketch_roles(emitter) : NULL;
    for (size_t at = 0; at < count; at++) {
        const Shape *shape =
            sketches && sketches[at].shape->roles.count > 1 ? sketches[at].shape : NULL;
        if (shape && shape->roles.items[0] != at)
            continue;
        if (shape)
            emit_rows(emitter, shape, sketches, calls);
        emit_function(emitter, at, sketches ? "OUTLINE" : "INLINE", shape);
    }
    return calls;
}
