// The user's own CUDA file: its functions, and a kernel whose parameters bind to the spec by name.
#include <stdlib.h>

#include "model/front/c/front.h"

// What nvcc defines for C++17 on 64-bit Linux, as far as code tends to test it.
static const char predefined[] =
    "#define __CUDACC__ 1\n#define __NVCC__ 1\n#define __cplusplus 201703L\n"
    "#define __CUDACC_VER_MAJOR__ 12\n#define __CUDACC_VER_MINOR__ 8\n"
    "#define CUDA_VERSION 12080\n#define CUDART_VERSION 12080\n"
    "#define __GNUC__ 12\n#define __GNUC_MINOR__ 2\n#define __GNUG__ 12\n#define __STDC__ 1\n"
    "#define __linux__ 1\n#define __unix__ 1\n#define __x86_64__ 1\n"
    "#define __LP64__ 1\n#define _LP64 1\n#define __WORDSIZE 64\n#define __CHAR_BIT__ 8\n"
    "#define __SIZEOF_INT__ 4\n#define __SIZEOF_LONG__ 8\n#define __SIZEOF_LONG_LONG__ 8\n"
    "#define __SIZEOF_POINTER__ 8\n#define __SIZEOF_SIZE_T__ 8\n"
    "#define __ORDER_LITTLE_ENDIAN__ 1234\n#define __ORDER_BIG_ENDIAN__ 4321\n"
    "#define __BYTE_ORDER__ 1234\n#define __cpp_constexpr 201603L\n"
    "#define __cpp_if_constexpr 201606L\n#define __cpp_inline_variables 201606L\n"
    "#define __CUDA_ARCH_LIST__ %d\n%s";

extern const char launcher_dispatch_text[];

static void read_file(Parser *p, Preprocessor *macros, Unit *unit, const Source *file,
                      Snippet defines, int architecture) {
    const char *device =
        unit == &p->file ? arena_format(p->arena, "#define __CUDA_ARCH__ %d\n", 10 * architecture)
                         : "";
    const char *text = arena_format(p->arena, predefined, 10 * architecture, device);
    preprocess(macros, snippet_at(text, (Span){file, 0, 0}));
    preprocess(macros, snippet_at(launcher_dispatch_text, (Span){file, 0, 0}));
    preprocess(macros, defines);
    unit_index(p->arena, unit, preprocess(macros, snippet_of_file(file)).items);
}

void front_file(Parser *p, const Source *file, Snippet defines, int architecture) {
    if (memchr(file->text, '\0', file->size))
        c_fail(p, (Span){file, 0, 0}, "this is not UTF-8 text; save the file as UTF-8");
    Preprocessor unused = p->file_macros;
    read_file(p, &p->file_macros, &p->file, file, defines, architecture);
    if (!p->file_macros.reads_architecture && !p->keeps_host_apart)
        return;
    p->host_macros = arena_copy(p->arena, &unused, 1, sizeof unused);
    p->host_file = arena_copy(p->arena, &(Unit){.is_file = true}, 1, sizeof(Unit));
    read_file(p, p->host_macros, p->host_file, file, defines, architecture);
}

static Name split_name(Parser *p, const char *text, Span span) {
    const char *colon = strrchr(text, ':'), *last = colon ? colon + 1 : text;
    text += strspn(text, ":");
    return (Name){arena_string(p->arena, text, last > text ? (size_t)(last - text) : 0), last,
                  .span = span};
}

static DeclarationList find_in(Parser *p, Unit *unit, const char *text, Span span) {
    Name name = split_name(p, text, span);
    DeclarationList all = unit_find(p->arena, unit, name.qualifier, name.text), found = {0};
    array_each (declaration, &all)
        if ((*declaration)->kind != DECLARES_PROTOTYPE)
            array_push(p->arena, &found, *declaration);
    if (found.count)
        return found;
    Suggestion suggestion = {.word = name.text};
    array_each (declaration, &unit->declarations)
        if ((*declaration)->kind == DECLARES_FUNCTION && !token_is((*declaration)->name, name.text))
            suggestion_offer(&suggestion, (*declaration)->name->text);
    c_fail(p, span, "the file defines no function '%s'%s", text,
           suggestion_text(p->arena, &suggestion));
    return found;
}

DeclarationList front_find(Parser *p, const char *text, Span span) {
    return find_in(p, &p->file, text, span);
}

void front_import(Parser *p, const char *text, Span span) {
    Name name = split_name(p, text, span);
    if (!*name.qualifier && preprocessor_defines(&p->file_macros, name.text))
        array_push(p->arena, &p->imported_macros, name.text);
    else if (front_find(p, text, span).count)
        names_set(p->arena, &p->imported, name.text, (void *)name.qualifier);
}

// A macro from a header that was not read may stand for __global__.
static bool may_be_kernel(const Declaration *declaration) {
    for (const Token *word = declaration->specifiers; word < declaration->name; word++)
        if (token_is(word, "__global__") || token_is_capitals(word))
            return declaration->kind == DECLARES_FUNCTION;
    return false;
}

// `name/2` is the second function of that name in the file.
static Declaration *find_one(Parser *p, Unit *unit, const char *text, Span span) {
    const char *name = arena_string(p->arena, text, strcspn(text, "/")), *slash = strchr(text, '/');
    DeclarationList found = find_in(p, unit, name, span);
    size_t place = slash ? strtoul(slash + 1, NULL, 10) : found.count == 1;
    Text choices = {.arena = p->arena};
    for (size_t i = 1; i <= found.count; i++) {
        Declaration *function = found.items[found.count - i];
        if (i == place)
            return function;
        text_add(&choices, "%s%s/%zu for line %u", i > 1 ? ", " : "", name, i,
                 span_locate(function->name->span).line);
    }
    c_fail(p, span, "say which '%s' is meant: %s", name, text_string(&choices));
    return NULL;
}

Declaration *front_find_kernel(Parser *p, const char *text, Span span) {
    Declaration *function = find_one(p, &p->file, text, span);
    if (function && !may_be_kernel(function))
        c_fail(p, span, "'%s' is not a __global__ function%s", function->name->text,
               function->kind == DECLARES_FUNCTION && !declaration_says(function, "__device__")
                   ? "; if it launches one, name it as `launcher`"
                   : "");
    return c_failed(p) ? NULL : function;
}

Declaration *front_find_launcher(Parser *p, const char *text, Span span) {
    Declaration *function = find_one(p, p->host_file ? p->host_file : &p->file, text, span);
    if (function &&
        (function->kind != DECLARES_FUNCTION || declaration_says(function, "__global__")))
        c_fail(p, span, "'%s' is not a host function%s", function->name->text,
               function->kind == DECLARES_FUNCTION ? "; name it as `kernel`" : "");
    return c_failed(p) ? NULL : function;
}

bool front_is_mentioned(const Declaration *function, const Token *name) {
    for (const Token *token = name ? function->body : function->end; token < function->end; token++)
        if (token_is(token, name->text))
            return true;
    return false;
}

static const Symbol *find_in_spec(Parser *p, const Token *name) {
    return name ? names_get(&p->globals, name->text) : NULL;
}

static void refuse_unbound(Parser *p, const Token *name, const char *where) {
    c_fail(p, name ? name->span : p->last,
           "the kernel takes '%s', which the spec does not give; add it under %s",
           name ? name->text : "a parameter without a name", where);
}

const CType *front_deduce_type(Parser *p, const Declaration *function, const char *parameter) {
    bool is_meant = false;
    for (const Token *token = function->parameters + 1; token < function->body; token++) {
        is_meant = (is_meant && !token_is(token, ",")) || token_is(token, parameter);
        const Symbol *symbol =
            is_meant && token_is_any(token + 1, ", ) [") ? find_in_spec(p, token) : NULL;
        if (symbol)
            return ctype_plain(p->arena, symbol->operand.type->target ? symbol->operand.type->target
                                                                      : symbol->operand.type);
    }
    return NULL;
}

static const Expr *on_host(Parser *p, Operand operand, const CType *type) {
    const Expr *value = c_number_of(p, c_convert(p, operand, type));
    if (value->op == OP_VARIABLE &&
        p->builder.spec->variables.items[value->variable].storage == STORAGE_HOST)
        return value;
    bool cannot_fault = value->op == OP_CONVERT && value->operands[0]->op == OP_VARIABLE;
    return host_value(p, (Code){.value = value},
                      cannot_fault ? NULL
                                   : build_constant(&p->builder, value->type, 0, value->span));
}

// One with neither a type nor a value is not given.
static TemplateArgument given_argument(Parser *p, const Declaration *kernel,
                                       const KernelBinding *binding, size_t place,
                                       const Token *name, bool is_type) {
    const TemplateArguments *given = &binding->template_arguments;
    TemplateArgument argument = {.written = p->at};
    if (binding->arguments && place < given->count) {
        argument.type = given->items[place].type;
        argument.value = given->items[place].value;
        if (given->items[place].problem.message)
            c_fail_with(p, given->items[place].problem);
    } else if (!binding->arguments && name && is_type) {
        argument.type = names_get(binding->types, name->text);
        argument.type = argument.type ? argument.type : front_deduce_type(p, kernel, name->text);
    } else if (!binding->arguments && find_in_spec(p, name)) {
        argument.value = c_read_symbol(p, find_in_spec(p, name), name->span);
    }
    if (argument.type && ctype_is_opaque(argument.type))
        c_unsupported(
            p, p->last,
            arena_format(p->arena, "the class '%s'", ctype_name(p->arena, argument.type)));
    return argument;
}

static void bind_template(Parser *p, Declaration *kernel, const KernelBinding *binding) {
    NativeKernel *native = &p->builder.spec->native;
    TemplateArguments arguments = {0};
    p->at.token = kernel->template_list + 1;
    for (size_t count = 0; c_list_continues(p, ">", count); count++) {
        const CType *type;
        const Token *name = parse_template_parameter(p, &type);
        TemplateArgument argument = given_argument(p, kernel, binding, count, name, !type);
        bool is_given = argument.type || argument.value.type;
        if (!is_given && c_consume(p, "="))
            argument = parse_template_argument(p);
        else if (!is_given)
            refuse_unbound(p, name, type ? "`params`" : "`source.types`");
        c_skip_default(p, ">");
        if (c_failed(p))
            return;
        NativeArgument passed = {
            .type_name = argument.type ? ctype_spelling(p->arena, argument.type) : NULL};
        if (type && !argument.type) {
            passed.value = on_host(p, argument.value, type);
            Operand value = c_value_from(passed.value);
            value.type = ctype_const(p->arena, ctype_is_open(type) ? value.type : type);
            c_declare(p, name, value)->declared = ctype_plain(p->arena, value.type);
        } else {
            c_bind_template_parameter(p, name, type, argument);
        }
        array_push(p->arena, &native->template_arguments, passed);
        if (passed.value && passed.value->op == OP_CONSTANT)
            argument.value = c_value_from(passed.value);
        array_push(p->arena, &arguments, argument);
    }
    const Declaration *special =
        arguments.count && !c_failed(p) ? c_find_specialization(p, kernel, arguments) : NULL;
    if (special)
        c_fail(p, special->name->span,
               "for these template arguments the kernel is this specialization; name it by its "
               "place in the file, as in '%s/2', or add `compile: true` under `source`",
               kernel->name->text);
}

Operand front_pass_buffer(Parser *p, Operand buffer, const CType *type, const Token *name) {
    const char *taker = p->launcher ? "launcher" : "kernel";
    const CType *held = buffer.type->target, *taken = ctype_leaf(type->target);
    if (!held)
        return c_fail(p, name->span, "the %s takes '%s' as a pointer; list it under `buffers`",
                      taker, name->text);
    bool is_raw = ctype_is_void(taken) || ctype_is_opaque(taken) || ctype_is_void(held) ||
                  taken->width > 1 || type_size(taken->scalar) == 1;
    if (taken->scalar != held->scalar && !is_raw)
        return c_fail(p, name->span, "the %s takes '%s' as %s, and the spec's buffer holds %s",
                      taker, name->text, ctype_name(p->arena, type), ctype_name(p->arena, held));
    return c_cast(p, buffer, type, name->span);
}

static void bind_parameter(Parser *p, const Declaration *kernel, const Operand *given,
                           bool copies_bytes) {
    const Token *name;
    const CType *type = parse_parameter(p, &name);
    const Symbol *symbol = find_in_spec(p, name);
    bool is_pointer = type->shape == SHAPE_POINTER;
    Operand value = c_value_from(c_integer(p, TYPE_I32, 0, p->last));
    if (!is_pointer && !ctype_is_number(type))
        c_unsupported(
            p, p->last,
            arena_format(p->arena, "a kernel parameter of type %s", ctype_name(p->arena, type)));
    if (given && copies_bytes)
        launcher_require_same_bytes(p, given->type->scalar, type->scalar, given->span);
    if (given && copies_bytes && is_pointer)
        value = c_cast(p, *given, type, given->span);
    else if (given)
        value = c_convert(p, *given, type);
    else if (symbol && is_pointer)
        value = front_pass_buffer(p, c_read_symbol(p, symbol, name->span), type, name);
    else if (symbol)
        value = c_read_symbol(p, symbol, name->span);
    else if (c_consume(p, "="))
        value = c_value_of(p, parse_assignment(p));
    else if (is_pointer || front_is_mentioned(kernel, name))
        refuse_unbound(p, name, is_pointer ? "`buffers`" : "`params`, or declare it in `host`");
    c_skip_default(p, ")");
    if (c_failed(p))
        return;
    if (!is_pointer)
        value = c_value_from(on_host(p, value, type));
    const Expr *passed = value.is_null ? c_integer(p, TYPE_U64, 0, value.span) : value.parts[0];
    array_push(p->arena, &p->builder.spec->native.arguments, {.value = passed});
    c_bind_name(p, name, type, &value);
}

Block front_file_kernel(Parser *p, Declaration *kernel, const KernelBinding *binding) {
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    p->builder.storage = STORAGE_THREAD;
    Position before = c_jump_to(p, c_inside(p, kernel, kernel->first));
    p->at.frame->ends_thread = true;
    declaration_use(kernel);
    survey_addresses(p, kernel->body, kernel->end);
    if (kernel->template_list)
        bind_template(p, kernel, binding);
    front_read_attributes(p, kernel);
    p->at.token = kernel->parameters;
    c_expect(p, "(");
    if (c_at(p, "void") && token_is(c_peek(p) + 1, ")"))
        c_next(p);
    const Operands *given = binding->arguments;
    size_t count = 0;
    for (; c_list_continues(p, ")", count); count++)
        bind_parameter(p, kernel, given && count < given->count ? &given->items[count] : NULL,
                       binding->copies_bytes);
    if (given && count != given->count)
        c_fail(p, kernel->name->span, "'%s' takes %zu arguments, and is launched with %zu",
               kernel->name->text, count, given->count);
    Block body = parse_function_body(p);
    build_append(&p->builder, &body);
    c_jump_to(p, before);
    p->builder.storage = STORAGE_HOST;
    build_into(&p->builder, outer);

    NativeKernel *native = &p->builder.spec->native;
    Text name = {.arena = p->arena};
    text_add(&name, "%s%s", kernel->space, kernel->name->text);
    for (const Token *token = kernel->name + 1; token < kernel->parameters; token++)
        text_add(&name, " %s", token->text);
    native->name = text_string(&name);
    native->text = unit_used_text(p->arena, &p->file);
    return code;
}
