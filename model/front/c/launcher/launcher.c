// The start and the end of a launcher, and the variables that outlast it.
#include "model/front/c/launcher/launcher.h"

#include "model/front/c/call/call.h"

const Expr *launcher_handle(Parser *p, uint32_t handle, Span span) {
    Expr *leaf = build_leaf(&p->builder, OP_BUFFER, TYPE_POINTER, span);
    leaf->buffer = handle;
    return leaf;
}

const Expr *launcher_variable(Parser *p, const Expr *preset) {
    Block *outer = build_into(&p->builder, &p->launcher->presets);
    VariableId variable = build_define(&p->builder, NULL, preset);
    build_into(&p->builder, outer);
    return build_read(&p->builder, variable, preset->span);
}

// A pointer gets its preset when it is split.
const Expr *launcher_keep(Parser *p, const Expr *value) {
    if (value->type == TYPE_POINTER || value->op == OP_CONSTANT || value->op == OP_UNDEFINED)
        return c_pinned(p, value);
    const Expr *kept =
        launcher_variable(p, build_constant(&p->builder, value->type, 0, value->span));
    build_assign(&p->builder, kept->variable, value, value->span);
    return kept;
}

Span launcher_place(const Parser *p, Span span) {
    const Launcher *launcher = p->launcher;
    return span_equals(span, launcher->function->name->span) && launcher->statement.source
               ? launcher->statement
               : span;
}

void launcher_refuse(Parser *p, Error refusal) {
    Launcher *launcher = p->launcher;
    Span span = refusal.span = launcher_place(p, refusal.span);
    array_push(p->arena, &launcher->sites, {span, .refusal = refusal});
    build_assign(&p->builder, launcher->site->variable,
                 c_integer(p, TYPE_I32, (int64_t)launcher->sites.count, span), span);
    c_take(p, &launcher->stop, span);
}

// It is one of the launch's limits, so nothing else is judged where it fails.
void launcher_require(Parser *p, const Expr *condition, Span span, const char *message) {
    Block stop = {0};
    span = launcher_place(p, span);
    condition = c_pinned(p, condition);
    build_stmt(&p->builder, STMT_REQUIRE, span)->require = (Require){
        CHECK_LIMITS, p->launcher->function->name->text, condition, message,
        .help = "if callers never ask for this, narrow the params or say so under `assume`"};
    Block *outer = build_into(&p->builder, &stop);
    c_take(p, &p->launcher->stop, span);
    build_into(&p->builder, outer);
    if (condition->op != OP_CONSTANT)
        build_if(&p->builder, condition, (Block){0}, stop);
    else if (!condition->bits)
        build_append(&p->builder, &stop);
}

void launcher_start(Parser *p, Launcher *launcher) {
    Declaration *function = launcher->function;
    Span span = function->name->span;
    p->launcher = launcher;
    launcher->outer = build_into(&p->builder, &launcher->code);
    launcher->before = c_jump_to(p, c_inside(p, function, function->first));
    launcher->site = launcher_variable(p, c_integer(p, TYPE_I32, 0, span));
    launcher->kernel =
        build_read(&p->builder, build_variable(&p->builder, NULL, TYPE_POINTER, span), span);
    LaunchSite none = launcher_new_site(p, span);
    for (int i = 0; i < SITE_VALUE_COUNT; i++)
        launcher->values[i] = launcher_variable(p, none.values[i]);
    for (int i = 0; i < ATTRIBUTE_COUNT; i++)
        launcher->attributes[i] = launcher_variable(p, c_integer(p, TYPE_I64, -1, span));
    library_index(p);
}

// ---- What is known of the results

// A value that is kept on one path only is 0 on the others, and a proof would have to see through
// that. So where a variable is just a copy, its source takes its place.
typedef struct Copies {
    Parser *p;
    uint32_t *assignments; // by variable; one in a loop counts as several
    const Expr **sources;  // by variable: a constant, or a variable that never changes; or NULL
    size_t count;
} Copies;

static void count_assignment(Stmt *stmt, void *context) {
    Copies *copies = context;
    if (stmt->kind == STMT_ASSIGN)
        copies->assignments[stmt->assign.variable]++;
}

static void count_loop(Stmt *stmt, void *copies) {
    Block *inner[MAX_INNER_BLOCKS];
    for (unsigned at = 0; stmt->kind == STMT_LOOP && at < stmt_blocks(stmt, inner); at++)
        block_walk(inner[at], count_assignment, copies);
}

static const Expr *with_sources(const Copies *copies, const Expr *expr) {
    if (expr->op == OP_VARIABLE && expr->variable < copies->count &&
        copies->sources[expr->variable])
        return c_placed(copies->p, copies->sources[expr->variable], expr->span);
    const Expr *operands[3] = {0};
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        operands[at] = with_sources(copies, expr->operands[at]);
    return build_with_operands(&copies->p->builder, expr, operands);
}

static void find_source(Stmt *stmt, void *context) {
    Copies *copies = context;
    if (stmt->kind != STMT_ASSIGN || copies->assignments[stmt->assign.variable] > 1)
        return;
    const Expr *value = with_sources(copies, stmt->assign.value);
    copies->sources[stmt->assign.variable] =
        value->op == OP_VARIABLE && copies->assignments[value->variable] <= 1
            ? value
            : c_folded(copies->p, &(Code){.value = value}, NO_VARIABLE);
}

static Copies find_copies(Parser *p, const Block *code) {
    size_t count = p->builder.spec->variables.count;
    Copies copies = {p, arena_array(p->arena, uint32_t, count),
                     arena_array(p->arena, const Expr *, count), count};
    block_walk(code, count_assignment, &copies);
    block_walk(code, count_loop, &copies);
    block_walk(code, find_source, &copies);
    return copies;
}

// A source is now read whichever path is taken.
static void preset_sources(Copies *copies, const Expr *expr) {
    Parser *p = copies->p;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        preset_sources(copies, expr->operands[at]);
    if (expr->op != OP_VARIABLE || expr->variable >= copies->count ||
        copies->assignments[expr->variable] != 1)
        return;
    copies->assignments[expr->variable]++;
    Block *outer = build_into(&p->builder, &p->launcher->presets);
    build_assign(&p->builder, expr->variable,
                 build_constant(&p->builder, expr->type, 0, expr->span), expr->span);
    build_into(&p->builder, outer);
}

static const Expr *settle_operand(Copies *copies, Pointers *pointers, LaunchSite *site,
                                  const Expr *value) {
    const Expr *whole = value->type == TYPE_POINTER ? pointers_rebuild(pointers, value) : value;
    if (!whole) {
        error_set(
            &site->refusal, copies->p->arena, value->span,
            "the kernel is given a stream, a string or a function, which a spec does not have");
        return value;
    }
    whole = with_sources(copies, whole);
    preset_sources(copies, whole);
    return whole;
}

static void settle_site(Copies *copies, Pointers *pointers, LaunchSite *site) {
    array_each (argument, &site->arguments) {
        for (unsigned i = 0; i < MAX_VECTOR_WIDTH && argument->parts[i]; i++)
            argument->parts[i] = settle_operand(copies, pointers, site, argument->parts[i]);
        const Expr **cells = (const Expr **)argument->cells.items;
        for (size_t i = 0; i < argument->cells.count; i++)
            cells[i] = settle_operand(copies, pointers, site, cells[i]);
    }
    for (int i = 0; i < SITE_VALUE_COUNT; i++) {
        const Expr *value = with_sources(copies, site->values[i]);
        site->values[i] =
            c_placed(copies->p, value->op == OP_CONSTANT ? value : copies->p->launcher->values[i],
                     site->values[i]->span);
    }
}

// A value is a constant if it is the same at every site.
static void settle_values(Launcher *launcher) {
    for (int i = 0; i < SITE_VALUE_COUNT; i++) {
        const Expr *first = NULL;
        bool is_same = true;
        array_each (site, &launcher->sites) {
            if (!site->values[i])
                continue;
            first = first ? first : site->values[i];
            is_same &= expr_is_same_node(first, site->values[i]);
        }
        launcher->values[i] = first && is_same ? first : launcher->values[i];
    }
}

static void settle(Parser *p) {
    Launcher *launcher = p->launcher;
    Pointers *pointers = pointers_split(p, &launcher->code, &launcher->presets);
    Copies copies = find_copies(p, &launcher->code);
    array_each (site, &launcher->sites)
        if (!site->refusal.message)
            settle_site(&copies, pointers, site);
    settle_values(launcher);
    launcher->kernel = pointers_origin(pointers, launcher->kernel);
    for (int i = 0; i < ATTRIBUTE_COUNT; i++) {
        bool is_set = false;
        array_each (call, &launcher->attribute_calls)
            is_set |= call->attribute == (KernelAttribute)i;
        launcher->attributes[i] = is_set ? launcher->attributes[i] : NULL;
    }
}

// ---- The body

static void require_a_launch(Parser *p, const Launcher *launcher) {
    array_each (site, &launcher->sites)
        if (!site->refusal.message)
            return;
    const Token *name = launcher->function->name;
    if (launcher->sites.count)
        c_fail_with(p, launcher->lost_launch.message ? launcher->lost_launch
                                                     : launcher->sites.items->refusal);
    else if (launcher->wanted)
        c_fail(p, name->span, "'%s' launches no kernel called '%s'", name->text, launcher->wanted);
    else
        c_fail(p, name->span, "'%s' launches no kernel", name->text);
}

static void parse_body(Parser *p, Declaration *function) {
    Frame *frame = p->at.frame;
    function->is_open = true;
    frame->result_type = parse_result_type(p, function);
    Block body = parse_function_body(p);
    function->is_open = false;
    build_append(&p->builder, &frame->presets);
    c_append_scope(p, frame->leave, body, function->name->span);
    const char *result = frame->has_result ? frame->result.type->enumeration : NULL;
    if (result && strcmp(result, "cudaError") == 0)
        launcher_require(p,
                         c_make(p, OP_NOT, TYPE_BOOL, function->name->span,
                                c_condition_of(p, frame->result), NULL, NULL),
                         function->name->span, "the launcher returns an error");
}

void launcher_finish(Parser *p) {
    Launcher *launcher = p->launcher;
    Span span = launcher->function->name->span;
    parse_body(p, launcher->function);
    require_a_launch(p, launcher);
    if (!c_failed(p))
        settle(p);
    c_jump_to(p, launcher->before);
    Block whole = {0};
    build_into(&p->builder, &whole);
    c_append_scope(p, launcher->stop, launcher->code, span);
    build_into(&p->builder, launcher->outer);
    build_append(&p->builder, &launcher->presets);
    if (p->launched)
        build_if(&p->builder, p->launched, whole, (Block){0});
    else
        build_append(&p->builder, &whole);
    p->launcher = NULL;
}
