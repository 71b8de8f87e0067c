// Values that are worked out once, before the launch.
#include "model/front/c/parser.h"
#include "model/launch/formula.h"

static Builder on_host(const Parser *p) {
    return (Builder){p->arena, p->builder.spec, &p->builder.spec->host, STORAGE_HOST};
}

const Expr *host_value(Parser *p, Code code, const Expr *fallback) {
    Builder host = on_host(p);
    Span span = code.value->span;
    const Expr *constant = code.setup.count ? NULL : c_folded(p, &code, NO_VARIABLE);
    if (constant)
        return constant;
    if (!fallback || !p->launched) {
        build_append(&host, &code.setup);
        return build_read(&host, build_define(&host, NULL, code.value), span);
    }
    VariableId variable = build_define(&host, NULL, fallback);
    Block *outer = build_into(&host, &code.setup);
    build_assign(&host, variable, code.value, span);
    build_into(&host, outer);
    build_if(&host, p->launched, code.setup, (Block){0});
    return build_read(&host, variable, span);
}

VariableId host_variable(Parser *p, const Expr *value) {
    Builder host = on_host(p);
    return value->op == OP_VARIABLE ? value->variable : build_define(&host, NULL, value);
}

void host_extents(Parser *p, Buffer *buffer, const ExprList *extents) {
    Builder host = on_host(p);
    Rules *rules = &(Rules){&host, CHECK_BOUNDS, buffer->name, NULL};
    const Expr *count = extents->items[0];
    array_each (extent, extents) {
        Span span = (*extent)->span;
        array_push(p->arena, &buffer->extents, host_variable(p, *extent));
        rule_require(rules, span, rule_le(rules, rule_int(rules, 0), *extent),
                     arena_format(p->arena, "'%s' has an extent of {}", buffer->name), NULL,
                     *extent);
        if (extent > extents->items)
            count = build_op(&host, OP_MULTIPLY, TYPE_I64, span_join(count->span, span), count,
                             *extent, NULL);
    }
    if (extents->count > 1)
        count = host_value(p, (Code){.value = count}, NULL);
    buffer->count = host_variable(p, count);
    while (p->counts.count <= p->builder.spec->buffers.count)
        array_push(p->arena, &p->counts, NULL);
    p->counts.items[p->builder.spec->buffers.count] = count;
}

const Expr *parse_hoisted(Parser *p) {
    Parser before = *p;
    Code code = {0};
    VariableId first = (VariableId)p->builder.spec->variables.count;
    p->builder.block = &code.setup;
    p->builder.storage = STORAGE_HOST;
    p->is_hoisting = before.builder.storage != STORAGE_HOST || before.is_hoisting;
    p->at.closes_template = p->has_read_late = false;
    code.value = c_size_of(p, c_value_from(c_integer_of(p, parse_conditional(p))));
    bool is_late = p->has_read_late;
    p->builder = before.builder;
    p->is_hoisting = before.is_hoisting;
    p->at.closes_template = before.at.closes_template;
    p->has_read_late |= before.has_read_late;

    const Expr *constant = c_folded(p, &code, first);
    if (constant)
        return constant;
    if (p->builder.storage == STORAGE_HOST)
        return c_fail(p, code.value->span, "outside the kernel, an extent must be a constant")
            .parts[0];
    return host_value(p, code,
                      is_late || p->is_one_of_several ? c_integer(p, TYPE_I64, 0, code.value->span)
                                                      : NULL);
}
