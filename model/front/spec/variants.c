// From a file to its outline, and from the outline to the Specs that engines run.
#include <jansson.h>
#include <string.h>

#include "model/front/spec/recipe.h"

static void group_by_architecture(Recipe *recipe, const Spec *outline) {
    array_each (target, &outline->targets) {
        TargetGroup *group = NULL;
        array_each (known, &recipe->groups)
            if (architecture_of(known->targets.items[0]) == architecture_of(*target))
                group = known;
        if (!group) {
            array_push(recipe->arena, &recipe->groups, {0});
            group = &recipe->groups.items[recipe->groups.count - 1];
        }
        array_push(recipe->arena, &group->targets, *target);
    }
}

// The subset's parser reads a compiled CUDA file only if the spec's expressions cannot do without.
static Reading read_outline(Recipe *recipe, Error *error) {
    const Control *control = &recipe->options.control;
    Reading outline = recipe_read(recipe->arena, recipe, &(Variant){0}, control, error);
    if (outline.spec || recipe->reads_file || !recipe->compilation ||
        recipe->compilation->kind != SOURCE_CUDA)
        return outline;
    Error second = {0};
    recipe->reads_file = true;
    outline = recipe_read(recipe->arena, recipe, &(Variant){0}, control, &second);
    if (outline.spec || second.span.source == recipe->source)
        *error = second;
    return outline;
}

Spec *spec_parse(Arena *arena, const Source *source, const LoadOptions *options, Error *error) {
    Recipe *recipe = arena_make(arena, Recipe);
    *recipe = (Recipe){arena, source, yaml_read(arena, source, error), .options = *options};
    recipe->options.settings.items =
        arena_copy(arena, options->settings.items, options->settings.count, sizeof(Setting));
    Reading outline = recipe->root ? read_outline(recipe, error) : (Reading){0};
    if (!outline.spec)
        return NULL;
    if (outline.spec->is_compiled || outline.reads_architecture)
        group_by_architecture(recipe, outline.spec);
    else
        array_push(arena, &recipe->groups, {0});
    array_each (group, &recipe->groups) {
        Reading own = recipe->groups.count == 1
                          ? outline
                          : recipe_read(arena, recipe, &(Variant){.targets = group->targets},
                                        &options->control, error);
        if (!own.spec)
            return NULL;
        group->outline = own.spec;
        group->selectors = own.selectors;
        group->launcher = own.launcher;
    }
    return outline.spec;
}

// A spec may be written as JSON too, so the two are told apart by their outermost keys.
static bool is_plan(const Source *source) {
    const char *dot = strrchr(source->path, '.');
    bool is_named_so = dot && strcasecmp(dot, ".json") == 0;
    bool is_json = source->text[strspn(source->text, " \t\r\n")] == '{';
    if (!strstr(source->text, "\"spec\""))
        return is_named_so || (is_json && strstr(source->text, "\"gpus\""));
    json_t *root = is_json ? json_loadb(source->text, source->size, 0, NULL) : NULL;
    bool has_plan_keys =
        root && (json_object_get(root, "gpus") || (is_named_so && !json_object_get(root, "spec")));
    json_decref(root);
    return has_plan_keys;
}

const Spec *spec_load(Arena *arena, const char *path, const LoadOptions *options, Error *error) {
    const Source *source = source_read(arena, path, error);
    if (!source || !is_plan(source))
        return source ? spec_parse(arena, source, options, error) : NULL;
    const Source *imported = plan_import(arena, source, &options->plan, error);
    Spec *spec = imported ? spec_parse(arena, imported, options, error) : NULL;
    if (spec) {
        spec->path = source->path;
        spec->is_plan = true;
    }
    return spec;
}

// Otherwise the outline has the kernel.
static bool has_instances(const Spec *spec) {
    return spec->is_compiled || spec->recipe->has_launcher;
}

static const Spec *with_kernel(Arena *arena, const TargetGroup *group, Purpose purpose,
                               Instances instances, const Control *control, Error *error) {
    Variant variant = {group->targets, true, purpose, instances};
    return recipe_read(arena, group->outline->recipe, &variant, control, error).spec;
}

SpecList spec_for_proof(Arena *arena, const Spec *spec, const Control *control, Error *error) {
    SpecList specs = {0};
    array_each (group, &spec->recipe->groups) {
        const Spec *own =
            !has_instances(spec)
                ? group->outline
                : with_kernel(arena, group, PURPOSE_PROOF,
                              instances_of_proof(arena, group, control), control, error);
        if (!own)
            return (SpecList){0};
        array_push(arena, &specs, own);
    }
    return specs;
}

// What a case says of the spec's own buffers holds in every Spec. Other buffers differ from one to
// the next, and start at a multiple of any alignment.
static Case case_for(Arena *arena, const Spec *from, const Spec *to, const Case *at) {
    Case moved = *at;
    if (at->bases && from != to) {
        uint32_t *bases = arena_array(arena, uint32_t, to->buffers.count);
        for (size_t i = 0; i < to->buffers.count && i < from->buffers.count; i++) {
            const Buffer *old = &from->buffers.items[i], *new = &to->buffers.items[i];
            if (strcmp(old->name, new->name) == 0 && old->align == new->align)
                bases[i] = at->bases[i];
        }
        moved.bases = bases;
    }
    return moved;
}

static Instances instances_at(Arena *arena, const TargetGroup *group, const Spec *from,
                              const Case *at) {
    Case own = case_for(arena, from, group->outline, at);
    return instances_of_case(arena, group, &own);
}

SpecAtCaseList spec_for_case(Arena *arena, const Spec *spec, const Case *at, const Control *control,
                             Error *error) {
    SpecAtCaseList runs = {0};
    array_each (group, &spec->recipe->groups) {
        const Spec *own = !has_instances(spec)
                              ? group->outline
                              : with_kernel(arena, group, PURPOSE_RUN,
                                            instances_at(arena, group, spec, at), control, error);
        if (!own)
            return (SpecAtCaseList){0};
        array_push(arena, &runs, {own, case_for(arena, spec, own, at)});
    }
    return runs;
}

Bytes spec_assemble(const Spec *spec, int architecture, const Control *control, Error *error) {
    return compile_cubin(spec->recipe->compilation, architecture, spec->compiled->ptx, control,
                         error);
}

const char *spec_variant(Arena *arena, const Spec *spec, const Case *at) {
    if (!spec->is_compiled)
        return NULL;
    Text text = {.arena = arena};
    array_each (group, &spec->recipe->groups) {
        Instances instances = instances_at(arena, group, spec, at);
        text_add(&text, "%zu:", instances.count);
        for (size_t i = 0; instances.count && i < group->selectors.count; i++)
            text_add(&text, "%jx ", (uintmax_t)instances.items[0][i]);
    }
    return text_string(&text);
}

// Whether the case launches an instance that the proof lacked.
static bool add_witness(const Spec *proof, const Case *at) {
    Recipe *recipe = proof->recipe;
    TargetGroup *group = recipe->groups.items;
    while (group->targets.count && group->targets.items[0] != proof->targets.items[0])
        group++;
    Arena *arena = arena_new();
    Instances before = instances_of_proof(arena, group, &(Control){0});
    array_push(recipe->arena, &group->witnesses,
               {arena_copy(recipe->arena, at->params, proof->params.count, sizeof *at->params),
                .bases = case_for(recipe->arena, proof, group->outline, at).bases});
    Instances after = instances_of_proof(arena, group, &(Control){0});
    bool is_new = !instances_equal(group, &before, &after);
    arena_free(arena);
    return is_new;
}

bool spec_review_proof(const Spec *proof, Report *report) {
    const Finding *doubt = NULL;
    size_t kept = 0;
    array_each (finding, &report->findings) {
        const char *subject = (*finding)->subject;
        if (!subject || strcmp(subject, instances_subject) != 0)
            report->findings.items[kept++] = *finding;
        else if ((*finding)->status != STATUS_PROVED)
            doubt = *finding;
    }
    report->findings.count = kept;
    if (doubt && doubt->status == STATUS_VIOLATED && add_witness(proof, doubt->at))
        return false;
    array_each (finding, &report->findings)
        if (doubt && (*finding)->status == STATUS_PROVED) {
            (*finding)->status = STATUS_UNKNOWN;
            (*finding)->message =
                proof->recipe->has_launcher
                    ? "it holds for the launches that were found, but it is not proved that the "
                      "params take no other path through the launcher"
                    : "it holds for the compiled instances, but it is not proved that "
                      "the params reach no other";
        }
    return true;
}
