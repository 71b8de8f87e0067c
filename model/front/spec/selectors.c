// The host's values that decide which instance of a kernel is launched.
#include "model/front/spec/compiled/compiled.h"
#include "model/launch/formula.h"

size_t selector_add(Loader *loader, Selector selector) {
    if (!argument_is_on_host(selector.value))
        c_fail(loader->p, selector.value->span,
               "this is compiled into the kernel, so it must be a number that the host knows");
    array_push(loader->arena, &loader->selectors, selector);
    return loader->selectors.count - 1;
}

const Expr *selectors_condition(Loader *loader, const uint64_t *selected, bool of_specializations) {
    Parser *p = loader->p;
    Rules *rules = &(Rules){.builder = &p->builder};
    const Expr *all = NULL;
    for (size_t i = 0; i < loader->selectors.count; i++) {
        const Selector *selector = &loader->selectors.items[i];
        const Expr *value = selector->value;
        if (value->op == OP_CONSTANT || selector->is_specialization != of_specializations ||
            (of_specializations && !selected[i]))
            continue;
        Type type = type_promoted(value->type);
        const Expr *wanted = build_constant(&p->builder, value->type, selected[i], value->span);
        all = rule_and(rules, all,
                       of_specializations ? value
                                          : c_make(p, OP_EQUAL, TYPE_BOOL, value->span,
                                                   c_converted(p, value, type),
                                                   c_converted(p, wanted, type), NULL));
    }
    return all ? host_value(p, (Code){.value = all}, c_integer(p, TYPE_BOOL, false, all->span))
               : NULL;
}

// Sampling found the instances and the specializations, so the prover must show that it missed
// none.
void selectors_require(Loader *loader, const Expr *const conditions[], Span span) {
    Parser *p = loader->p;
    const Instances *instances = &loader->variant->instances;
    Rules *rules = &(Rules){&p->builder, CHECK_LIMITS, instances_subject, p->launched};
    const Expr *any = c_integer(p, TYPE_BOOL, instances->count == 1 && !conditions[0], span);
    for (size_t i = 0; i < instances->count && conditions[i]; i++)
        any = rule_or(rules, any, conditions[i]);
    const Expr *specialized =
        instances->count ? selectors_condition(loader, instances->items[0], true) : NULL;
    rule_require(rules, span, rule_and(rules, specialized, any),
                 "these params reach an instance that was not compiled", NULL);
}

void selectors_limit(Loader *loader, Span span) {
    if (loader->variant->instances.count > MAX_INSTANCES)
        c_fail(loader->p, span,
               "the params reach more instances of this kernel than the limit of %d; narrow those "
               "that are compiled into it",
               MAX_INSTANCES);
}
