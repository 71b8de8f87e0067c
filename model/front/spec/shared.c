// Lays out shared memory, and works out how much the launch needs.
#include "model/front/spec/loader.h"
#include "model/launch/formula.h"

// Past any limit, and small enough that no sum of sizes can overflow.
static const Expr *bytes_of(Loader *loader, Rules *rules, const Buffer *buffer) {
    const Expr *count = loader->p->counts.items[buffer - loader->spec->buffers.items];
    count = rule_select(rules, rule_le(rules, count, rule_int(rules, 0)), rule_int(rules, 0),
                        rule_min(rules, count, rule_int(rules, INT64_C(1) << 48)));
    return rule_mul(rules, count, rule_int(rules, type_size(buffer->type)));
}

// The most aligned come first, so that little is lost between them.
static const Expr *lay_out(Loader *loader, bool is_static, BufferId first) {
    Rules *rules = &(Rules){.builder = &loader->p->builder};
    const Expr *end = rule_int(rules, 0);
    for (uint32_t align = UINT32_C(1) << 31; align; align /= 2)
        array_each (buffer, &loader->spec->buffers) {
            if (buffer->space != SPACE_SHARED || buffer->is_static != is_static ||
                buffer->align != align || !buffer->extents.count ||
                buffer < loader->spec->buffers.items + first)
                continue;
            const Expr *start = loader_settle(
                loader, rule_round_up(rules, end, is_static ? type_size(buffer->type) : align));
            if (!is_static)
                buffer->shared_offset = host_variable(loader->p, start);
            end = loader_settle(loader, rule_add(rules, start, bytes_of(loader, rules, buffer)));
        }
    return end;
}

// An extern __shared__ array takes what the launch gives beyond the spec's own shared buffers.
static void size_extern_array(Loader *loader, const Expr *used) {
    Rules *rules = &(Rules){.builder = &loader->p->builder};
    array_each (buffer, &loader->spec->buffers) {
        if (buffer->extents.count)
            continue;
        if (!loader->has_shared_bytes)
            c_fail(loader->p, buffer->span,
                   "an extern __shared__ array needs `shared_bytes` under `launch`");
        const Expr *start = loader_settle(loader, rule_round_up(rules, used, buffer->align));
        const Expr *given = loader->launch.values[LAUNCH_SHARED_BYTES];
        const Expr *count = rule_select(rules, rule_le(rules, given, start), rule_int(rules, 0),
                                        rule_div(rules, rule_sub(rules, given, start),
                                                 rule_int(rules, type_size(buffer->type))));
        buffer->shared_offset = host_variable(loader->p, start);
        buffer->count = host_variable(loader->p, loader_settle(loader, count));
        array_push(loader->arena, &buffer->extents, buffer->count);
    }
}

const Expr *static_shared_from(Loader *loader, BufferId first) {
    return lay_out(loader, true, first);
}

// Only the arrays of the kernel that is launched count.
static const Expr *static_shared(Loader *loader) {
    Rules *rules = &(Rules){.builder = &loader->p->builder};
    const Expr *bytes = NULL;
    array_each (path, &loader->paths)
        bytes = bytes ? loader_settle(loader, rule_select(rules, path->condition,
                                                          path->static_shared_bytes, bytes))
                      : path->static_shared_bytes;
    return bytes ? bytes : lay_out(loader, true, 0);
}

const Expr *settle_shared(Loader *loader) {
    Rules *rules = &(Rules){.builder = &loader->p->builder};
    if (loader->spec->is_compiled) // its compiler has laid it out
        return rule_int(rules, 0);
    const Expr **values = loader->launch.values, *needed = lay_out(loader, false, 0);
    size_extern_array(loader, needed);
    if (!loader->has_shared_bytes)
        values[LAUNCH_SHARED_BYTES] = c_placed(loader->p, needed, loader->spec->launch_span);
    const Expr *further = values[LAUNCH_STATIC_SHARED_BYTES], *arrays = static_shared(loader);
    if (arrays->op != OP_CONSTANT || arrays->bits)
        values[LAUNCH_STATIC_SHARED_BYTES] =
            loader_settle(loader, build_op(rules->builder, OP_ADD, TYPE_I64, further->span, further,
                                           arrays, NULL));
    return needed;
}
