// A buffer that no argument leads to may stand for the __constant__ or __device__ variable of its
// name, as if the host copied it there before each launch, and back afterwards.
#include "model/front/spec/compiled/compiled.h"
#include "model/launch/formula.h"

static void mark_buffers(const Expr *expr, bool *is_passed) {
    if (expr->op == OP_BUFFER && expr->buffer != NULL_BUFFER)
        is_passed[expr->buffer] = true;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        mark_buffers(expr->operands[at], is_passed);
}

BufferList variables_offered(Loader *loader, const CompiledKernel *compiled) {
    const Spec *spec = loader->spec;
    bool *is_passed = arena_array(loader->arena, bool, spec->buffers.count);
    array_each (argument, &compiled->arguments)
        array_each (piece, &argument->pieces)
            mark_buffers(piece->value, is_passed);
    array_each (map, &compiled->tensor_maps)
        mark_buffers(map->base, is_passed);
    array_each (buffer, &spec->buffers)
        if (buffer->holds_pointers)
            mark_buffers(buffer->init_code.value, is_passed);
    BufferList offered = {0};
    for (BufferId id = 0; id < spec->buffers.count; id++) {
        const Buffer *buffer = &spec->buffers.items[id];
        if (!is_passed[id] && !buffer->is_internal && buffer->space == SPACE_GLOBAL &&
            type_is_number(buffer->type))
            array_push(loader->arena, &offered, id);
    }
    return offered;
}

void variables_bind(Loader *loader, const Instance *instance, const PtxVariable *variable) {
    Buffer *buffer = &loader->spec->buffers.items[variable->buffer];
    array_push(loader->arena, &instance->compiled->variables, {variable->buffer, variable->symbol});
    if (variable->align < type_size(buffer->type))
        c_fail(loader->p, buffer->span,
               "the kernel's variable '%s' is aligned to %u bytes, too few for a %s", buffer->name,
               variable->align, type_name(buffer->type));
    buffer->align = variable->align < buffer->align ? variable->align : buffer->align;

    Builder *builder = &loader->p->builder;
    Block *outer = build_into(builder, &loader->launch_code);
    int64_t room = (int64_t)(variable->size / type_size(buffer->type));
    const Expr *count = build_read(builder, buffer->count, buffer->span);
    array_each (target, &loader->spec->targets) {
        Rules *rules = &(Rules){builder, CHECK_LIMITS, (*target)->name, instance->condition};
        rule_require(rules, buffer->span, rule_le(rules, count, rule_int(rules, room)),
                     arena_format(loader->arena,
                                  "%s has {} elements, and the kernel's variable has room for %jd",
                                  buffer->name, (intmax_t)room),
                     NULL, count);
    }
    build_into(builder, outer);
}
