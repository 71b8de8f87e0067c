// A CUDA file as the subset's parser reads it: what it offers, and signatures without a compiler.
#include "model/front/spec/draft/draft.h"

static const char *full_name(Arena *arena, const Declaration *function) {
    return arena_format(arena, "%s%s", function->space, function->name->text);
}

static Strings list_kernels(Parser *p) {
    Strings kernels = {0};
    Names seen = {0};
    array_each (declaration, &p->file.declarations) {
        if ((*declaration)->kind != DECLARES_FUNCTION ||
            !declaration_says(*declaration, "__global__"))
            continue;
        const char *name = full_name(p->arena, *declaration);
        if (!names_get(&seen, name))
            array_push(p->arena, &kernels, name);
        names_set(p->arena, &seen, name, p);
    }
    return kernels;
}

static const char *joined(Arena *arena, const Strings *names) {
    Text list = {.arena = arena};
    array_each (name, names)
        text_add(&list, "%s%s", list.length ? ", " : "", *name);
    return text_string(&list);
}

// The only kernel or the only launcher; otherwise NULL, with an error that lists them.
static const char *choose_function(Draft *draft, Parser *p) {
    Strings kernels = list_kernels(p), launchers = {0};
    if (kernels.count == 1)
        return kernels.items[0];
    DeclarationList functions = draft_list_launchers(p, NULL);
    array_each (function, &functions)
        array_push(p->arena, &launchers, draft_launcher_name(p, *function));
    if (launchers.count == 1)
        return launchers.items[0];
    error_set(draft->error, p->arena, (Span){0},
              kernels.count ? "name one of the kernels of %s: %s%s%s"
                            : "no kernel was found in %s%s%s%s",
              draft->request->path, joined(p->arena, &kernels),
              launchers.count ? "; or one of their launchers: " : "", joined(p->arena, &launchers));
    return NULL;
}

// Each value of a range is another instance to compile, so a compiled kernel gets just one.
static void draft_template_value(Draft *draft, const char *name, const CType *type) {
    bool is_flag = type->scalar == TYPE_BOOL;
    draft_constant(draft, draft_name(draft, name, NULL),
                   type->enumeration ? "0"
                   : draft->says_compile
                       ? draft_guess(name, false, is_flag)
                       : arena_format(draft->arena, "{type: %s, in: [%s]}", type_name(type->scalar),
                                      is_flag ? "0, 1" : "1, 2, 4"));
}

void draft_template(Draft *draft, Parser *p, const Declaration *function) {
    p->at.token = function->template_list + 1;
    for (size_t count = 0; c_list_continues(p, ">", count); count++) {
        const CType *type;
        const Token *name = parse_template_parameter(p, &type);
        bool has_default = c_consume(p, "=");
        bool is_function = token_is(p->at.token - 1, ")"); // for the user to name
        const char *guess =
            is_function ? "name_of_a_function" : draft_guess(name ? name->text : "", true, false);
        TemplateArgument argument = {
            .type = type ? NULL : ctype_scalar(strcmp(guess, "int") == 0 ? TYPE_I32 : TYPE_F32),
            c_value_from(c_integer(p, TYPE_I32, 1, p->last)),
            p->at};
        if (has_default)
            argument = parse_template_argument(p);
        else if (name && type)
            draft_template_value(draft, name->text, type);
        else if (name)
            text_add(&draft->types, "%s%s: %s", draft->types.length ? ", " : "", name->text, guess);
        c_bind_template_parameter(p, name, type, argument);
    }
}

const Layout *draft_layout(Arena *arena, const CType *type) {
    const CType *leaf = ctype_leaf(type);
    Layout *layout = arena_make(arena, Layout);
    if (type->shape == SHAPE_POINTER)
        *layout = (Layout){LAYOUT_POINTER, .element = draft_layout(arena, type->target)};
    else if (type->shape != SHAPE_SCALAR && type_is_number(leaf->scalar) &&
             ctype_scalar_count(type)) {
        const CType *item = type->target ? type->target : ctype_scalar(type->scalar);
        *layout = (Layout){LAYOUT_ARRAY,
                           .size = (uint32_t)ctype_scalar_count(type) * type_size(leaf->scalar),
                           leaf->is_const, .element = draft_layout(arena, item),
                           (uint32_t)(ctype_scalar_count(type) / ctype_scalar_count(item))};
    } else if (type_is_number(leaf->scalar))
        *layout =
            (Layout){LAYOUT_NUMBER, .size = type_size(leaf->scalar), leaf->is_const, leaf->scalar};
    else
        *layout = (Layout){LAYOUT_OTHER, .is_const = leaf->is_const};
    return layout;
}

static Fields read_parameters(Parser *p, const Declaration *kernel) {
    Fields parameters = {0};
    p->at.token = kernel->parameters + 1;
    for (size_t count = 0; c_list_continues(p, ")", count); count++) {
        const Token *name;
        const CType *type = parse_parameter(p, &name);
        c_skip_default(p, ")");
        if (name && (type->shape == SHAPE_POINTER || ctype_is_number(type)))
            array_push(p->arena, &parameters, {name->text, .layout = draft_layout(p->arena, type)});
    }
    return parameters;
}

static void draft_from_subset(Draft *draft, Parser *p) {
    Declaration *kernel = front_find_kernel(p, draft->kernel, (Span){draft->file, 0, 0});
    if (!kernel)
        return;
    p->at = c_inside(p, kernel, kernel->first);
    if (kernel->template_list)
        draft_template(draft, p, kernel);
    draft->threads = USUAL_BLOCK;
    for (const Token *token = kernel->specifiers; token < kernel->end; token++) {
        draft->has_dynamic_shared |= token > kernel->body && token_is(token, "extern");
        if (token_is(token, "__launch_bounds__") && token_is(token + 1, "(")) {
            p->at.token = token + 2;
            expr_is_number(parse_hoisted(p), &draft->threads);
        }
    }
    Fields parameters = read_parameters(p, kernel);
    draft_parameters(draft, &parameters);
    draft->needs_arguments = false; // the subset binds only by name
}

void draft_from_cuda(Draft *draft) {
    Spec spec = {0};
    Parser parser, *p = &parser;
    Error ignored = {0}; // where nvcc is the judge of the file
    array_push(draft->arena, &spec.targets, target_find("sm_90"));
    parser_start(p, draft->arena, &spec, draft->says_compile ? &ignored : draft->error);
    p->control = &draft->request->control;
    index_cuda_file(p, draft->file, &draft->settings, (Span){draft->file, 0, 0},
                    DEFAULT_ARCHITECTURE);
    draft->kernel = draft->request->kernel ? draft->request->kernel : choose_function(draft, p);
    if (draft->error->message || (!c_failed(p) && draft_from_launcher(draft, p)))
        return;
    (draft->says_compile ? draft_from_nvcc : draft_from_subset)(draft, p);
}
