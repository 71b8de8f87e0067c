// The checked kernel: a function for each role, and the dispatch of threads to roles.
#include <inttypes.h>

#include "gpu/emit/emitter.h"

// Past this many roles, compiling each by itself is quicker.
enum { MAX_INLINED_ROLES = 4 };

static int64_t host_value(const Emitter *emitter, VariableId variable) {
    return point_integer(emitter->program->point, variable);
}

static void emit_role(Emitter *emitter, const Role *role, size_t number) {
    bool is_inlined =
        emitter->spec->roles.count <= MAX_INLINED_ROLES || emitter->program->moves_registers;
    if (role->name)
        emit_comment(emitter, role->name, strlen(role->name));
    emit_line(emitter, "%s void role_%zu(Place me) {", is_inlined ? "INLINE" : "OUTLINE", number);
    Text *outer = function_begin(emitter, role);
    emit_block(emitter, &role->code);
    function_end(emitter, outer);
    put(emitter, "\n");
}

// A team is a box within the block.
typedef struct Box {
    int64_t first[3], extent[3];
} Box;

static Box team_box(const Emitter *emitter, const Role *role) {
    const int64_t *block = emitter->program->layout.block;
    const int64_t *compute = emitter->program->point->launch + LAUNCH_COMPUTE;
    int axis = emitter->spec->pad_axis;
    Box box = {.extent = {block[0], block[1], block[2]}};
    if (role->threads == THREADS_PADDING && axis < 0) {
        box.extent[0] = 0;
    } else if (role->threads == THREADS_PADDING) {
        box.first[axis] = compute[axis];
        box.extent[axis] -= compute[axis];
    } else if (role->threads == THREADS_COMPUTE && axis >= 0) {
        box.extent[axis] = compute[axis];
    }
    return box;
}

static void emit_membership(Emitter *emitter, const Role *role, const Box *box) {
    const int64_t *first = box->first, *extent = box->extent;
    emit_indent(emitter);
    put(emitter, "if (");
    if (role->rank != NO_VARIABLE)
        put(emitter, "me.rank == %" PRId64 " && ", host_value(emitter, role->rank));
    put(emitter,
        "joins(me, %" PRId64 ", %" PRId64 ", {%" PRId64 ", %" PRId64 ", %" PRId64 "}, {%" PRId64
        ", %" PRId64 ", %" PRId64 "})) {\n",
        host_value(emitter, role->first_block), host_value(emitter, role->block_count), first[0],
        first[1], first[2], extent[0], extent[1], extent[2]);
}

static void emit_dispatch(Emitter *emitter, const Role *role, size_t number) {
    const Program *program = emitter->program;
    const RoleSurvey *surveyed = &program->survey.roles[number];
    Box box = team_box(emitter, role);
    emit_membership(emitter, role, &box);
    emitter->depth++;
    if (program->moves_registers && role->registers != NO_VARIABLE)
        emit_line(emitter, "take_registers<%" PRId64 ", %" PRId64 ">();",
                  host_value(emitter, role->registers), program->point->launch[LAUNCH_REGISTERS]);
    emit_line(emitter, "role_%zu(me);", number);
    if (surveyed->syncs_team && emit_team_meeting(role))
        emit_line(emitter, "%s.leave();", emit_team_meeting(role));
    if (surveyed->syncs_group)
        emit_line(emitter, "%s.leave();", emit_group_meeting(emitter, role));
    emit_line(emitter, "return;");
    emitter->depth--;
    emit_line(emitter, "}");
}

// Shared memory starts as zeroes, as it does in the simulator.
static void emit_shared_setup(Emitter *emitter) {
    const Spec *spec = emitter->spec;
    if (!emitter->program->layout.shared_bytes)
        return;
    emit_line(emitter, "clear_shared(%" PRIu64 ");", emitter->program->layout.shared_bytes);
    for (BufferId id = 0; id < spec->buffers.count; id++)
        if (spec->buffers.items[id].type == TYPE_MBARRIER)
            emit_line(emitter, "mbar_init_all(%" PRIu32 ", %" PRId64 ");", id,
                      host_value(emitter, spec->buffers.items[id].arrivals));
}

static void emit_declaration(Emitter *emitter) {
    const Program *program = emitter->program;
    put(emitter, "extern \"C\" __global__ void ");
    if (program->moves_registers)
        put(emitter, "__maxnreg__(%" PRId64 ")", program->point->launch[LAUNCH_REGISTERS]);
    else if (program->layout.blocks_per_sm > 1)
        put(emitter, "__launch_bounds__(%" PRId64 ", %" PRId64 ")", program->layout.threads,
            program->layout.blocks_per_sm);
    else
        put(emitter, "__launch_bounds__(%" PRId64 ")", program->layout.threads);
    put(emitter, " checked() {\n");
}

void emit_kernel(Emitter *emitter) {
    const Role *roles = emitter->spec->roles.items;
    size_t count = emitter->spec->roles.count;
    for (size_t at = 0; at < count; at++)
        emit_role(emitter, &roles[at], at);
    emit_declaration(emitter);
    emitter->depth++;
    emit_shared_setup(emitter);
    emit_line(emitter, "Place me = locate();");
    for (size_t at = 0; at < count; at++)
        emit_dispatch(emitter, &roles[at], at);
    emitter->depth--;
    emit_line(emitter, "}");
}
