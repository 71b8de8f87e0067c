// Kernels as a launcher names them, and their launches.
#include "model/front/c/call/call.h"
#include "model/front/c/launcher/launcher.h"

const CType *launcher_function_type(void) {
    static const CType function = {SHAPE_FOREIGN, .width = 1, .spelling = "a function"};
    static const CType pointer = {SHAPE_POINTER, TYPE_POINTER, 1, .target = &function};
    return &pointer;
}

bool launcher_at_launch(const Token *token) {
    return token_is(token, "<<") && token_is(token + 1, "<");
}

// ---- Which kernel is meant

// Its definitions, or if the file has none its prototypes. A specialization is no overload.
static DeclarationList overloads_in(Parser *p, Found found) {
    DeclarationList lists[2] = {0};
    array_each (function, &found.declarations)
        if (declaration_is_function(*function) && !declaration_specializes(*function))
            array_push(p->arena, &lists[!(*function)->body], *function);
    return lists[!lists[0].count];
}

// Whether a template parameter from `first` on may be deduced from the kernel's arguments.
static bool may_deduce_from(const Declaration *kernel, size_t first) {
    const Token *list = kernel->template_list, *close = list ? token_skip_angles(list) - 1 : NULL;
    size_t place = 0;
    for (const Token *token = list ? list + 1 : NULL; token && token < close;
         token = token_is(token, "<") ? token_skip_angles(token) : token_skip(token)) {
        place += token_is(token, ",");
        bool is_name = token->kind == TOKEN_NAME && token_is_any(token + 1, ", = >");
        for (const Token *use = kernel->parameters, *end = token_skip(use);
             is_name && place >= first && use < end; use++)
            if (token_is(use, token->text))
                return true;
    }
    return false;
}

static const char *signature_of(Parser *p, const Match *match) {
    Text text = {.arena = p->arena};
    array_each (parameter, &match->parameters) {
        const char *type = ctype_spelling(p->arena, parameter->type);
        if (!type)
            c_unsupported(p, match->function->name->span, "choosing this overload of a kernel");
        text_add(&text, "%s%s", text.length ? ", " : "", type ? type : "");
    }
    return arena_format(p->arena, "(%s)", text_string(&text));
}

// nvcc chooses among a compiled kernel's specializations by itself.
static NamedKernel resolve(Parser *p, Call *call, Found found, bool is_overloaded) {
    p->call_span = call->span;
    Match match = overload_resolve(p, call, found);
    if (!match.function)
        c_fail(p, call->span, "no kernel '%s' fits this launch", call->name.text);
    if (!match.function || c_failed(p))
        return (NamedKernel){0};
    if (!p->launcher->is_compiled)
        return (NamedKernel){call_target(p, call, &match), .arguments = match.template_arguments};
    add_default_arguments(p, call, &match);
    return (NamedKernel){match.function, match.template_arguments,
                         .signature = is_overloaded ? signature_of(p, &match) : NULL};
}

// Without a call, its defaults are filled in as far as they can be read, so that it is known again.
static NamedKernel as_written(Parser *p, const Call *call, Declaration *function) {
    TemplateArguments complete = {0};
    array_each (given, &call->given)
        array_push(p->arena, &complete, *given);
    Probe probe;
    Error problem;
    probe_start(p, &probe, function, &problem);
    template_bind(p, function, &complete, NULL);
    probe_end(p, &probe);
    return (NamedKernel){function, .arguments = problem.message ? call->given : complete};
}

static NamedKernel choose_kernel(Parser *p, Call *call, Found found, bool has_arguments) {
    DeclarationList overloads = overloads_in(p, found);
    if (!has_arguments && overloads.count != 1)
        c_unsupported(p, call->span, "naming an overloaded kernel other than in its launch");
    if (c_failed(p))
        return (NamedKernel){0};
    if (!has_arguments)
        return as_written(p, call, overloads.items[0]);
    Attempt attempt;
    size_t given = call->arguments.count;
    c_attempt(p, &attempt);
    NamedKernel kernel = resolve(p, call, found, overloads.count > 1);
    if (c_succeeds(p, &attempt))
        return kernel;
    // A signature that only nvcc can read does no harm where no argument has a say in the choice.
    call->arguments.count = given;
    bool is_named_whole = p->launcher->is_compiled && (overloads.count == 1 || call->has_list);
    array_each (overload, &overloads)
        is_named_whole &= !may_deduce_from(*overload, call->given.count);
    if (is_named_whole && overloads.count > 1) // as with enable_if; nvcc refuses an ambiguous name
        return (NamedKernel){overloads.items[0], .arguments = call->given};
    if (is_named_whole)
        return as_written(p, call, overloads.items[0]);
    c_fail_with(p, attempt.problem);
    return kernel;
}

static const char *identity_of(Parser *p, const NamedKernel *kernel) {
    Text text = {.arena = p->arena};
    text_add(&text, "%s%s%s", kernel->function->space, kernel->function->name->text,
             kernel->signature ? kernel->signature : "");
    if (!p->launcher->is_compiled)
        text_add(&text, " %p", (void *)kernel->function);
    array_each (argument, &kernel->arguments) {
        const char *spelling = spell_argument(p, argument);
        text_add(&text, ", %s", spelling ? spelling : "");
        if (!spelling && !c_failed(p))
            expr_print(&text, p->builder.spec, argument->value.parts[0]);
    }
    return text_string(&text);
}

// One instance has one handle, so that what is set for it in one place is found in another.
static uint32_t handle_of(Parser *p, NamedKernel kernel) {
    Launcher *launcher = p->launcher;
    size_t count = 0, place = 0;
    while (count < kernel.arguments.count &&
           (kernel.arguments.items[count].type || kernel.arguments.items[count].value.type))
        count++;
    for (size_t i = count; i < kernel.arguments.count; i++)
        if (kernel.arguments.items[i].type || kernel.arguments.items[i].value.type)
            c_unsupported(p, p->last, "a template default that is no constant, before an argument");
    kernel.arguments.count = count;
    kernel.identity = identity_of(p, &kernel);
    if (c_failed(p))
        return HANDLE_OTHER_KERNEL;
    while (place < launcher->kernels.count &&
           strcmp(launcher->kernels.items[place].identity, kernel.identity) != 0)
        place++;
    c_charge(p, place / 16);
    bool is_new = place == launcher->kernels.count;
    if (is_new) {
        array_push(p->arena, &launcher->kernels, kernel);
        launcher->kernels.items[place].arguments.items =
            arena_copy(p->arena, kernel.arguments.items, count, sizeof(TemplateArgument));
    }
    for (size_t i = 0; i < count; i++) {
        const Expr *value = kernel.arguments.items[i].value.parts[0],
                   **kept = launcher->kernels.items[place].arguments.items[i].value.parts;
        if (!value || value->op == OP_CONSTANT)
            continue;
        if (is_new)
            *kept = launcher_variable(p, build_constant(&p->builder, value->type, 0, value->span));
        build_assign(&p->builder, (*kept)->variable, value, value->span);
    }
    return HANDLE_FIRST_KERNEL + (uint32_t)place;
}

static bool is_wanted(Parser *p, const Declaration *kernel) {
    const char *wanted = p->launcher->wanted;
    if (!wanted)
        return true;
    const char *name = arena_format(p->arena, "::%s%s", kernel->space, kernel->name->text),
               *end = arena_format(p->arena, "::%s", wanted + strspn(wanted, ":"));
    return strlen(name) >= strlen(end) && strcmp(name + strlen(name) - strlen(end), end) == 0;
}

// ---- Launches

static Operand parse_setting(Parser *p, const CType *type) {
    return c_pin_object(
        p, c_convert(p, c_at(p, "{") ? parse_braced_value(p, type) : parse_assignment(p), type));
}

// Which stream it is does not matter to one launch.
static void skip_stream(Parser *p) {
    const Token *first = c_peek(p);
    while (!c_at_end(p) && !c_at(p, ";") &&
           !(c_at(p, ">") && token_is(c_peek(p) + 1, ">") && token_is(c_peek(p) + 2, ">") &&
             token_is(c_peek(p) + 3, "(")))
        c_skip_brackets(p);
    launcher_require_no_effect(p, (TokenRange){first, p->at.token});
}

void parse_launch_shapes(Parser *p, LaunchSite *site) {
    for (int first = SITE_GRID; first <= SITE_BLOCK; first += 3) {
        if (first == SITE_BLOCK)
            c_expect(p, ",");
        Span start = c_peek(p)->span;
        Operand shape = parse_setting(p, ctype_named(p->arena, "dim3"));
        for (int axis = 0; axis < 3; axis++)
            site->values[first + axis] =
                c_placed(p, shape.parts[c_failed(p) ? 0 : axis], c_span_since(p, start));
    }
}

void parse_launch_shared_bytes(Parser *p, LaunchSite *site) {
    site->values[SITE_SHARED_BYTES] = c_consume(p, ",")
                                          ? parse_setting(p, ctype_scalar(TYPE_U64)).parts[0]
                                          : c_integer(p, TYPE_U64, 0, p->last);
}

static void parse_configuration(Parser *p, LaunchSite *site) {
    p->at.token += 2;
    parse_launch_shapes(p, site);
    parse_launch_shared_bytes(p, site);
    if (c_consume(p, ","))
        skip_stream(p);
    for (int mark = 0; mark < 3; mark++)
        c_expect(p, ">");
}

static Operand keep_argument(Parser *p, Operand argument) {
    argument = c_value_of(p, argument);
    if (argument.type->shape == SHAPE_POINTER)
        c_pointer_of(p, argument);
    if (c_failed(p))
        return argument;
    for (unsigned i = 0; i < MAX_VECTOR_WIDTH && argument.parts[i]; i++)
        argument.parts[i] = launcher_keep(p, c_placed(p, argument.parts[i], argument.span));
    const Expr **cells = arena_array(p->arena, const Expr *, argument.cells.count);
    for (size_t i = 0; i < argument.cells.count; i++)
        cells[i] = launcher_keep(p, c_placed(p, argument.cells.items[i], argument.span));
    argument.cells.items = cells;
    return argument;
}

static void refuse_second_launch(Parser *p, Span span) {
    Launcher *launcher = p->launcher;
    bool has_earlier = p->loop_depth > 0;
    array_each (site, &launcher->sites)
        has_earlier |= !site->refusal.message;
    if (!has_earlier)
        return;
    Block refusal = {0};
    Block *outer = build_into(&p->builder, &refusal);
    launcher_refuse(
        p, (Error){launcher->wanted
                       ? "this is a second launch on one path, and a spec checks one; narrow the "
                         "params, or give `launch` in place of `launcher`"
                       : "this is a second launch on one path, and a spec checks one; name the "
                         "kernel that is meant as `source.kernel`, or narrow the params",
                   span});
    build_into(&p->builder, outer);
    build_if(&p->builder, c_converted(p, launcher->site, TYPE_BOOL), refusal, (Block){0});
}

static void read_attributes(Parser *p, const Expr *kernel) {
    Span span = kernel->span;
    array_each (call, &p->launcher->attribute_calls) {
        Block set = {0};
        Block *outer = build_into(&p->builder, &set);
        build_assign(&p->builder, p->launcher->attributes[call->attribute]->variable,
                     build_read(&p->builder, call->value, span), span);
        build_into(&p->builder, outer);
        build_if(&p->builder,
                 c_make(p, OP_EQUAL, TYPE_BOOL, span, build_read(&p->builder, call->kernel, span),
                        kernel, NULL),
                 set, (Block){0});
    }
}

static void add_site(Parser *p, const Expr *kernel, LaunchSite site) {
    Launcher *launcher = p->launcher;
    Span span = site.span;
    refuse_second_launch(p, span);
    for (int i = 0; i < SITE_VALUE_COUNT; i++) {
        site.values[i] = c_pinned(p, c_size_of(p, c_value_from(site.values[i])));
        build_assign(&p->builder, launcher->values[i]->variable, site.values[i], span);
    }
    array_each (argument, &site.arguments)
        *argument = keep_argument(p, *argument);
    read_attributes(p, kernel);
    array_push(p->arena, &launcher->sites, site);
    build_assign(&p->builder, launcher->kernel->variable, kernel, span);
    build_assign(&p->builder, launcher->site->variable,
                 c_integer(p, TYPE_I32, (int64_t)launcher->sites.count, span), span);
}

LaunchSite launcher_new_site(Parser *p, Span span) {
    LaunchSite site = {.span = span};
    for (int i = 0; i < SITE_VALUE_COUNT; i++)
        site.values[i] =
            c_integer(p, TYPE_I64, i != SITE_SHARED_BYTES && i < SITE_HAS_CLUSTER, span);
    return site;
}

void launcher_launch(Parser *p, const Expr *kernel, LaunchSite site) {
    if (c_failed(p))
        return;
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    add_site(p, kernel, site);
    build_into(&p->builder, outer);
    if (!p->launcher->wanted)
        build_append(&p->builder, &code);
    else
        build_if(&p->builder,
                 c_make(p, OP_NOT_EQUAL, TYPE_BOOL, site.span, kernel,
                        launcher_handle(p, HANDLE_OTHER_KERNEL, site.span), NULL),
                 code, (Block){0});
}

Operand parse_launch(Parser *p, Operand kernel) {
    const Expr *pointer = c_pinned(p, c_pointer_of(p, kernel));
    LaunchSite site = launcher_new_site(p, kernel.span);
    parse_configuration(p, &site);
    site.span = c_span_since(p, kernel.span);
    site.arguments = parse_arguments(p);
    launcher_launch(p, pointer, site);
    return c_void_value(site.span);
}

bool parse_kernel(Parser *p, Name name, Found found, Operand *result) {
    DeclarationList overloads = overloads_in(p, found);
    const Token *after = overloads.count && c_at(p, "<") ? token_skip_angles(c_peek(p)) : c_peek(p);
    if (!overloads.count ||
        (!launcher_at_launch(after) && !declaration_says(overloads.items[0], "__global__")))
        return false;
    Call call = parse_callee(p, name);
    bool is_launched = launcher_at_launch(c_peek(p)), is_meant = is_wanted(p, overloads.items[0]);
    LaunchSite site = launcher_new_site(p, name.span);
    if (is_launched) {
        parse_configuration(p, &site);
        site.span = c_span_since(p, name.span);
        call.arguments = parse_arguments(p);
    }
    NamedKernel kernel = is_meant ? choose_kernel(p, &call, found, is_launched) : (NamedKernel){0};
    const Expr *handle = launcher_handle(
        p, kernel.function && !c_failed(p) ? handle_of(p, kernel) : HANDLE_OTHER_KERNEL, call.span);
    site.arguments = call.arguments;
    if (is_launched && is_meant && !c_failed(p))
        add_site(p, handle, site);
    *result = is_launched ? c_void_value(site.span)
                          : (Operand){.type = launcher_function_type(), call.span, {handle}};
    return true;
}

// The other attributes are hints.
Operand parse_set_attribute(Parser *p, Name name) {
    static const char *const names[ATTRIBUTE_COUNT] = {
        "cudaFuncAttributeMaxDynamicSharedMemorySize",
        "cudaFuncAttributeNonPortableClusterSizeAllowed"};
    c_expect(p, "(");
    const Expr *kernel = c_pointer_of(p, parse_assignment(p));
    AttributeCall call = {.kernel = build_define(&p->builder, NULL, kernel)};
    c_expect(p, ",");
    Name attribute = parse_name(p);
    c_expect(p, ",");
    const Expr *value = c_size_of(p, c_convert(p, parse_assignment(p), ctype_scalar(TYPE_I32)));
    c_expect(p, ")");
    while (call.attribute < ATTRIBUTE_COUNT && strcmp(names[call.attribute], attribute.text) != 0)
        call.attribute++;
    if (call.attribute < ATTRIBUTE_COUNT) {
        call.value = launcher_variable(p, c_integer(p, TYPE_I64, 0, value->span))->variable;
        build_assign(&p->builder, call.value, value, value->span);
        array_push(p->arena, &p->launcher->attribute_calls, call);
    } else if (strcmp(attribute.text, "cudaFuncAttributePreferredSharedMemoryCarveout") != 0) {
        c_unsupported(p, attribute.span, "this attribute of a kernel");
    }
    return c_void_value(name.span);
}
