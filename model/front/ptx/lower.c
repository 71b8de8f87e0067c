// The steps from a parsed kernel to the IR.
#include <string.h>

#include "model/front/ptx/draft.h"

static void start_draft(Draft *draft, Arena *arena, const Spec *spec, const PtxLaunch *launch) {
    Spec *scratch = arena_make(arena, Spec);
    array_each (variable, &spec->variables)
        array_push(arena, &scratch->variables, *variable);
    array_each (buffer, &spec->buffers)
        array_push(arena, &scratch->buffers, *buffer);
    scratch->element = spec->element;
    *draft = (Draft){{arena, scratch, &draft->code, STORAGE_THREAD},
                     .first_variable = (VariableId)spec->variables.count,
                     .first_buffer = (BufferId)spec->buffers.count,
                     .launch = launch};
}

static void refine(Draft *draft, const PtxEntry *entry, Arena *arena, PtxKernel *kernel) {
    ptx_watch_wgmma_fences(draft, arena, kernel);
    ptx_watch_registers_in_flight(draft);
    const BufferId *homes = ptx_recover_pointers(draft);
    Block in_place = ptx_list_loads_in_place(draft, homes);
    ptx_choose_types(draft, homes);
    ptx_mark_unassigned(draft);
    ptx_fold_values(draft);
    ptx_find_waits(draft);
    ptx_settle_elections(draft, entry);
    ptx_fold_values(draft); // what only steered the code that has just gone
    if (draft->launch->is_triton)
        ptx_mark_replicas(draft, entry, &in_place);
}

typedef struct Leftovers {
    const Draft *draft;
    Refusals *refusals;
    bool is_refined;
} Leftovers;

// Only a clock or the like has a name, which says why it cannot be read. Code that was not refined
// still has the clocks that only pace its waits, so there none is held against it.
static void refuse_unforeseeable(Stmt *stmt, void *context) {
    const Leftovers *leftovers = context;
    const Variable *variables = leftovers->draft->builder.spec->variables.items;
    const char *why = stmt->kind == STMT_ASSIGN ? variables[stmt->assign.variable].name : NULL;
    if (why && (leftovers->is_refined || !(strstr(why, "%clock") || strstr(why, "%globaltimer"))))
        ptx_add_refusal(leftovers->refusals, stmt->span, why);
}

bool ptx_lower(Builder *builder, PtxModule *module, const PtxEntry *entry, const PtxLaunch *launch,
               PtxKernel *kernel, Error *error) {
    *kernel = (PtxKernel){0};
    Reader reader = {.arena = arena_new(), .module = module, .error = error};
    Refusals refusals = {.arena = builder->arena, .kernel = kernel};
    const Function *function = ptx_function(&reader, ptx_module_symbol(&reader, entry->name));
    Graph graph = {0};
    Draft draft;
    start_draft(&draft, reader.arena, builder->spec, launch);
    if (function && ptx_build_graph(&reader, function, &refusals, &graph))
        ptx_translate(&draft, &reader, &graph, &refusals);
    bool is_whole = !error->message && !kernel->refusals.count;
    if (is_whole)
        refine(&draft, entry, builder->arena, kernel);
    block_walk(&draft.code, refuse_unforeseeable, &(Leftovers){&draft, &refusals, is_whole});
    if (ptx_report_refusals(&refusals, entry, error)) {
        ptx_find_roles(&draft, entry, builder, kernel);
        ptx_export(&draft, builder, kernel);
    }
    arena_free(reader.arena);
    return !error->message;
}
