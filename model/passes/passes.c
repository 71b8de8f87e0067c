#include "model/passes/passes.h"

#include "model/ir/validate.h"

static const struct {
    const char *name;
    Pass *run;
    bool is_for_compiled_code;
} passes[] = {
    {"defining null", pass_define_null, false},
    {"finding the targets of local accesses", pass_find_targets, false},
    {"replacing scalars", pass_replace_scalars, false},
    {"forwarding tables", pass_forward_tables, true},
    {"finding loop exits", pass_find_loop_exits, true},
    {"undoing idioms", pass_undo_idioms, true},
    {"rewriting latches", pass_rewrite_latches, true},
    {"removing dead values", pass_remove_dead_values, true},
    {"finding pointer targets", pass_find_targets, false},
    {"checking spaces", pass_check_spaces, false},
    {"counting reads", pass_count_reads, false},
    {"finding uniformity", pass_find_uniformity, false},
    {"listing claims", pass_list_claims, false},
};

static bool settle(Arena *arena, Spec *spec, const char *author, Error *error) {
    spec_index(arena, spec);
    return spec_validate(arena, spec, author, error);
}

bool spec_finish(Arena *arena, Spec *spec, Error *error) {
    settle(arena, spec, "the front end", error);
    for (size_t at = 0; at < COUNT_OF(passes) && !error->message; at++)
        if ((spec->is_compiled || !passes[at].is_for_compiled_code) &&
            passes[at].run(arena, spec, error) && !error->message)
            settle(arena, spec, passes[at].name, error);
    return !error->message;
}
