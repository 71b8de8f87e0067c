// Recognizes a carried value's next closed form where an iteration computes it.
//
// A pipelined loop steps its stage counter first, and then uses it. As the code has it, the stage
// is a choice that holds a remainder, in every address and barrier. By its form it is `k % stages`.
#include "verify/symbolic/loop/summary.h"

static bool has_cases(Logic *logic, const Term *term, const Term *iteration) {
    Atoms atoms = term_atoms(logic, term);
    array_each (atom, &atoms)
        if (((*atom)->kind == ATOM_ITE || (*atom)->kind == ATOM_AND) &&
            term_mentions((*atom)->term, iteration))
            return true;
    return false;
}

const Upcoming *upcoming_list(const Summary *s, const Term *iteration) {
    const Upcoming *list = NULL;
    array_each (carried, &s->guess->carried) {
        if (!carried->form || !carried->is_cyclic || !term_atom(iteration))
            continue;
        const Term *form = summary_form_at(s, carried, term_plus(s->logic, iteration, 1));
        if (!has_cases(s->logic, form, iteration))
            list = arena_copy(s->ex->arena, &(Upcoming){list, carried->variable, iteration, form},
                              1, sizeof *list);
    }
    return list;
}

static bool may_be(Logic *logic, const Term *term, const Upcoming *upcoming) {
    for (uint32_t i = 0; i < term->variables.count; i++)
        if (!term_mentions(upcoming->form, term->variables.items[i]->term))
            return false;
    return has_cases(logic, term, upcoming->iteration);
}

static bool recognize(Executor *ex, const Upcoming *upcoming, Symbolic *value) {
    if (!value->bits || value->bits != value->ideal || !may_be(ex->logic, value->bits, upcoming) ||
        !path_proves(ex, formula_eq(ex->logic, value->bits, upcoming->form), EFFORT_LIGHT))
        return false;
    value->bits = value->ideal = upcoming->form;
    return true;
}

Symbolic upcoming_recognize(Executor *ex, Symbolic value) {
    for (const Upcoming *upcoming = ex->upcoming; upcoming; upcoming = upcoming->next)
        if (recognize(ex, upcoming, &value))
            break;
    return value;
}

void upcoming_recognize_merged(Executor *ex) {
    for (const Upcoming *upcoming = ex->upcoming; upcoming; upcoming = upcoming->next) {
        const Symbolic *known = state_find(ex, ex->state, upcoming->variable);
        Symbolic value = known ? *known : (Symbolic){0};
        if (recognize(ex, upcoming, &value))
            state_bind(ex, upcoming->variable, value);
    }
}
