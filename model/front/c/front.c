#include "model/front/c/front.h"

static Tokens start(Parser *p, Snippet snippet, Frame frame) {
    array_each (name, &p->imported_macros) {
        void *macro = c_sees_host_file(p) ? names_get(&p->host_macros->macros, *name) : NULL;
        names_set(p->arena, &p->spec_macros.macros, *name,
                  macro ? macro : names_get(&p->file_macros.macros, *name));
    }
    Tokens tokens = preprocess(&p->spec_macros, snippet);
    p->at = (Position){tokens.items, p->at.locals,
                       .frame = arena_copy(p->arena, &frame, 1, sizeof frame),
                       .directives = p->functions.directives};
    p->last = (Span){0};
    return tokens;
}

static void expect_end(Parser *p, const char *what) {
    if (!c_at_end(p))
        c_expected(p, what);
}

Operand front_expression(Parser *p, Snippet snippet, Dialect dialect) {
    start(p, snippet, (Frame){.dialect = dialect});
    if (c_at_end(p))
        return c_fail(p, snippet.span, "a value is missing here");
    Operand operand = c_value_of(p, parse_conditional(p));
    if (c_at(p, ","))
        c_fail(p, c_peek(p)->span, "one value is needed here; a list goes in brackets, as [a, b]");
    expect_end(p, "the end of the expression");
    return operand;
}

bool front_condition_holds(Arena *arena, const Token *condition, Error *error) {
    Spec spec = {0};
    Parser p;
    parser_start(&p, arena, &spec, error);
    p.at.token = condition;
    p.at.frame->dialect.counts_in_64 = true;
    Code code = {.value = c_condition_of(&p, parse_conditional(&p))};
    code.setup = spec.host;
    expect_end(&p, "the end of the condition");
    const Expr *holds = c_folded(&p, &code, 0);
    if (!holds)
        c_fail(&p, condition->span, "this condition cannot be worked out");
    return holds && holds->bits;
}

const CType *front_type(Parser *p, Snippet snippet) {
    static const char *const tensor_names[][2] = {{"float16 fp16 f16", "half"},
                                                  {"bfloat16", "bf16"},
                                                  {"float32 fp32 f32", "float"},
                                                  {"float64 fp64 f64", "double"}};
    start(p, snippet, (Frame){0});
    for (size_t i = 0; i < COUNT_OF(tensor_names); i++)
        if (token_is_any(c_peek(p), tensor_names[i][0]) && !c_at_type(p))
            c_fail(p, snippet.span, "unknown type '%s'; did you mean '%s'?", c_peek(p)->text,
                   tensor_names[i][1]);
    const CType *type = parse_type(p);
    expect_end(p, "the end of the type");
    return type;
}

static void check_declaration(Parser *p, Declaration *declaration) {
    const Declaration *earlier = declaration->namesake;
    if (declaration->kind == DECLARES_RECORD)
        c_unsupported(p, declaration->first->span, "a struct or class");
    else if (declaration->kind == DECLARES_FUNCTION && !declaration->template_list)
        c_check_function(p, declaration);
    else if (declaration->kind == DECLARES_VARIABLE && earlier)
        c_fail(p, declaration->name->span, "'%s' is declared twice", declaration->name->text);
}

void front_functions(Parser *p, Snippet snippet) {
    unit_index(p->arena, &p->functions, start(p, snippet, (Frame){0}).items);
}

void front_check_functions(Parser *p) {
    array_each (declaration, &p->functions.declarations)
        check_declaration(p, *declaration);
    array_each (stray, &p->functions.strays)
        if (!token_is(*stray, "static_assert"))
            c_fail(p, (*stray)->span, "%s",
                   (*stray)->kind == TOKEN_BAD ? (*stray)->text
                                               : "expected a function or a constant here");
}

static Block parse_code(Parser *p, Snippet snippet, Frame frame) {
    Block code = {0};
    Block *outer = build_into(&p->builder, &code);
    p->at.locals = NULL;
    Tokens tokens = start(p, snippet, frame);
    survey_addresses(p, tokens.items, tokens.items + tokens.count);
    parse_statements(p);
    if (!c_at_end(p))
        c_fail(p, c_peek(p)->span, "this '}' closes nothing");
    build_into(&p->builder, outer);
    return code;
}

// Variables from `first` on are the host's own. Those that are late hold 0 if it returned.
static void publish(Parser *p, const Symbol *symbol, VariableId first) {
    Symbol *global = c_declare_global(p, symbol->name, symbol->span, symbol->operand);
    global->alias = symbol->alias;
    global->used = symbol->used;
    if (symbol->operand.place == PLACE_CHOICE)
        c_unsupported(p, symbol->span, "a reference to one of two objects, at the top of `host`,");
    global->is_late = symbol->is_late && p->at.frame->leave.is_taken;
    for (size_t i = 0; global->is_late && i < symbol->operand.cells.count; i++) {
        const Expr *cell = symbol->operand.cells.items[i];
        if (cell->op == OP_VARIABLE && cell->variable >= first && type_is_number(cell->type))
            build_assign(&p->builder, cell->variable,
                         build_constant(&p->builder, cell->type, 0, cell->span), cell->span);
    }
}

void front_host(Parser *p, Snippet snippet) {
    VariableId first = (VariableId)p->builder.spec->variables.count;
    Block code = parse_code(p, snippet, (Frame){0});
    Jump leave = p->at.frame->leave;
    for (const Symbol *symbol = p->at.locals; symbol; symbol = symbol->outer)
        publish(p, symbol, first);
    p->at.locals = NULL;
    if (leave.is_taken) {
        Span span = snippet.span;
        VariableId launched = build_define(&p->builder, NULL, c_integer(p, TYPE_BOOL, false, span));
        Block *outer = build_into(&p->builder, &code);
        build_assign(&p->builder, launched, c_integer(p, TYPE_BOOL, true, span), span);
        build_into(&p->builder, outer);
        p->launched = build_read(&p->builder, launched, span);
    }
    c_append_scope(p, leave, code, snippet.span);
}

Block front_kernel(Parser *p, Snippet snippet) {
    p->builder.storage = STORAGE_THREAD;
    Block code = parse_code(p, snippet, (Frame){.ends_thread = true});
    p->builder.storage = STORAGE_HOST;
    p->at.locals = NULL;
    return code;
}

static void note_unknown_macros(Parser *p) {
    Text names = {.arena = p->arena};
    array_each (name, &p->file_macros.unknown)
        text_add(&names, "%s%s", names.length ? ", " : "", *name);
    if (names.length)
        c_note(
            p,
            "the launcher is read without nvcc, so in its file's conditions these count as 0: %s",
            text_string(&names));
}

void front_finish(Parser *p) {
    Spec *spec = p->builder.spec;
    note_unknown_macros(p);
    array_each (note, &p->file_macros.notes)
        array_push(p->arena, &spec->notes, *note);
    array_each (note, &p->spec_macros.notes)
        array_push(p->arena, &spec->notes, *note);
    // The subset takes it for a plain access, which would be a false race where it is a flag.
    if (p->has_fence && p->volatile_access.source)
        c_fail(p, p->volatile_access,
               "a volatile access in a kernel with fences is outside the subset; use an atomic, or "
               "`compile: true` under `source`");
    c_align_shared_arrays(p);
    spec->native.is_approximate = p->approximated != NULL;
    if (p->approximated)
        array_push(
            p->arena, &spec->notes,
            arena_format(p->arena, "%s is approximated to about six digits", p->approximated));
}
