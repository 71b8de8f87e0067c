// Reads a spec's keys, in the order in which they can see each other.
#include "model/front/spec/loader.h"
#include "model/launch/formula.h"
#include "model/passes/passes.h"

enum { FORMAT_VERSION = 1 };

static const char spec_keys[] =
    "spec name about notes target params assume functions source host "
    "prove ranks launches buffers launch kernel cases allow recording tensor_maps";

static void read_version(Loader *loader) {
    const Node *node = node_get(loader->root, "spec");
    if (!node) {
        node_check_keys(loader, loader->root, "the spec", spec_keys);
        c_fail(loader->p, loader->root->span, "a spec needs the line `spec: %d`", FORMAT_VERSION);
    } else if (read_number(loader, node_snippet(loader, node)) != FORMAT_VERSION) {
        c_fail(loader->p, node->span,
               "this spec is of format version %s, and this sliceproof reads version %d",
               node->text, FORMAT_VERSION);
    }
}

static const char *stem_of(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path,
               *dot = strrchr(name, '.');
    return arena_string(arena, name, dot && dot > name ? (size_t)(dot - name) : strlen(name));
}

static void read_texts(Loader *loader) {
    Spec *spec = loader->spec;
    const Node *name = node_get(loader->root, "name"), *notes = node_get(loader->root, "notes");
    spec->name = node_is_empty(name) ? stem_of(loader->arena, spec->path) : node_text(loader, name);
    spec->about = node_text(loader, node_get(loader->root, "about"));
    size_t count;
    const Node *const *items = node_items(&notes, &count);
    for (size_t i = 0; i < count; i++)
        array_push(loader->arena, &spec->notes, node_text(loader, items[i]));
}

static void add_target(Loader *loader, const Node *node) {
    const Target *target = target_find(node_text(loader, node));
    array_each (known, &loader->spec->targets)
        if (*known == target)
            return;
    if (target) {
        array_push(loader->arena, &loader->spec->targets, target);
        return;
    }
    Text all = {.arena = loader->arena};
    for (size_t i = 0; i < target_count(); i++)
        text_add(&all, "%s%s", i ? ", " : "", target_at(i)->name);
    c_fail(loader->p, node->span, "unknown target '%s'; the targets are %s", node->text,
           text_string(&all));
}

static void read_targets(Loader *loader) {
    array_each (target, &loader->variant->targets)
        array_push(loader->arena, &loader->spec->targets, *target);
    if (loader->spec->targets.count)
        return;
    const Node *list = node_get(loader->root, "target");
    size_t count;
    const Node *const *items = node_items(&list, &count);
    for (size_t i = 0; i < count && !c_failed(loader->p); i++)
        add_target(loader, items[i]);
    if (!loader->spec->targets.count)
        array_push(loader->arena, &loader->spec->targets, target_find("sm_90"));
}

static void read_functions_and_params(Loader *loader) {
    front_functions(loader->p, node_snippet(loader, node_get(loader->root, "functions")));
    read_params(loader);
    front_check_functions(loader->p);
}

static void read_assumptions(Loader *loader) {
    const Node *list = node_get(loader->root, "assume");
    size_t count;
    const Node *const *items = node_items(&list, &count);
    for (size_t i = 0; i < count; i++)
        array_push(loader->arena, &loader->spec->assumptions,
                   read_code(loader, items[i], dialect_as_meant, STORAGE_HOST, TYPE_BOOL));
}

static void read_host(Loader *loader) {
    front_host(loader->p, node_snippet(loader, node_get(loader->root, "host")));
}

static void read_ranks(Loader *loader) {
    Parser *p = loader->p;
    const Node *ranks = node_get(loader->root, "ranks"),
               *launches = node_get(loader->root, "launches");
    Wide launch_count = launches ? read_number(loader, node_snippet(loader, launches)) : 1;
    if (launches && (launch_count < 1 || launch_count > MAX_LAUNCHES))
        c_fail(p, launches->span, "`launches` is from 1 to %d", MAX_LAUNCHES);
    loader->spec->launch_count = (unsigned)launch_count;

    p->ranks = loader->launch.ranks =
        ranks ? read_launch_value(loader, ranks, 1) : loader_int(loader, 1, loader->root->span);
    loader->spec->ranks = host_variable(p, p->ranks);
    Rules *rules = &(Rules){&p->builder, CHECK_LIMITS, loader->spec->targets.items[0]->name, NULL};
    const Expr *is_sane = rule_require(
        rules, p->ranks->span, rule_within(rules, p->ranks, 1, MAX_RANKS),
        "there are {} ranks, outside 1 to {}", NULL, p->ranks, rule_int(rules, MAX_RANKS));
    if (is_sane->op == OP_CONSTANT && !is_sane->bits)
        c_fail(p, p->ranks->span, "`ranks` is from 1 to %d", MAX_RANKS);
}

static void read_launch_key(Loader *loader) {
    const Node *launch = loader->recipe->has_launcher
                             ? NULL
                             : node_required(loader, loader->root, "launch", "a spec");
    if (launch)
        read_launch(loader, launch);
}

// A line that speaks of what the host declares after a `return` holds only if it did not return.
static void read_proofs(Loader *loader) {
    Parser *p = loader->p;
    const Node *list = node_get(loader->root, "prove");
    size_t count;
    const Node *const *items = node_items(&list, &count);
    for (size_t i = 0; i < count; i++) {
        Code code = read_code(loader, items[i], dialect_as_meant, STORAGE_HOST, TYPE_BOOL);
        Span span = code.value->span;
        Block *outer = build_into(&p->builder, &code.setup);
        build_stmt(&p->builder, STMT_REQUIRE, span)->require =
            (Require){CHECK_ASSERT, NULL, code.value,
                      .message = arena_format(p->arena, "`%s` is false", items[i]->text)};
        build_into(&p->builder, outer);
        if (p->has_read_late)
            build_if(&p->builder, p->launched, code.setup, (Block){0});
        else
            build_append(&p->builder, &code.setup);
    }
}

// A draft marks what only the kernel's author can know.
static void find_todo(Loader *loader) {
    const Source *source = loader->spec->source;
    for (const char *at = source->text; (at = strstr(at, draft_mark)); at++)
        if (at == source->text || strchr("\n ", at[-1])) {
            loader->spec->todo =
                (Span){source, (uint32_t)(at - source->text), (uint32_t)strcspn(at, "\r\n")};
            return;
        }
}

Reading recipe_read(Arena *arena, Recipe *recipe, const Variant *variant, const Control *control,
                    Error *error) {
    static void (*const steps[])(Loader * loader) = {
        read_texts,       read_targets,  read_source_file,     read_functions_and_params,
        read_assumptions, read_host,     read_ranks,           read_launch_key,
        read_buffers,     read_launcher, read_buffer_contents, read_proofs,
        read_roles,       finish_launch, read_cases,           read_allow,
        read_recording,   find_todo};
    Spec *spec = arena_make(arena, Spec);
    *spec = (Spec){recipe->source->path, .source = recipe->source, .recipe = recipe};
    Parser parser;
    parser_start(&parser, arena, spec, error);
    parser.control = control;
    Loader loader = {&parser,           arena, spec, &recipe->options, recipe->root, recipe,
                     .variant = variant};
    if (node_check_map(&loader, loader.root, "a spec")) {
        read_version(&loader);
        read_recording_version(&loader);
    }
    node_check_keys(&loader, loader.root, "the spec", spec_keys);
    for (size_t i = 0; i < COUNT_OF(steps) && !c_failed(&parser); i++)
        steps[i](&loader);
    front_finish(&parser);
    bool is_read = !c_failed(&parser) && spec_finish(arena, spec, error);
    return (Reading){is_read ? spec : NULL, loader.selectors, loader.launcher,
                     parser.file_macros.reads_architecture};
}
