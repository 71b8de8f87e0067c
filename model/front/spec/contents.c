// What a buffer holds before and after the launch, and how the kernel must use it.
#include "model/front/spec/loader.h"
#include "model/ir/effects.h"
#include "model/launch/formula.h"

typedef struct Contents {
    Loader *loader;
    const Node *node;
    const View *view;
    Buffer *buffer;
} Contents;

static const Expr *element_of(const Contents *contents) {
    Parser *p = contents->loader->p;
    return build_read(&p->builder, contents->loader->spec->element, contents->node->span);
}

static const Expr *index_in_view(const Contents *contents) {
    const Expr *element = element_of(contents), *first = contents->view->first;
    if (!first || (first->op == OP_CONSTANT && !first->bits))
        return element;
    return build_op(&contents->loader->p->builder, OP_SUBTRACT, TYPE_I64, first->span, element,
                    first, NULL);
}

static Code read_element_code(const Contents *contents, const Node *node, Type type) {
    Parser *p = contents->loader->p;
    if (!node)
        return (Code){0};
    p->at.locals = &(Symbol){"i", node->span, .operand = c_value_from(index_in_view(contents))};
    Code code = read_code(contents->loader, node, dialect_as_meant, STORAGE_ELEMENT, type);
    p->at.locals = NULL;
    return code;
}

// The table's elements take the type of the expression, so that code can follow them.
static Code read_addresses(const Contents *contents, const Node *node) {
    Loader *loader = contents->loader;
    Parser *p = loader->p;
    Code code = {0};
    Builder before = p->builder;
    p->builder = (Builder){p->arena, loader->spec, &code.setup, STORAGE_ELEMENT};
    p->at.locals = &(Symbol){"i", node->span, .operand = c_value_from(index_in_view(contents))};
    Operand pointer = front_expression(p, node_snippet(loader, node), dialect_as_meant);
    code.value =
        c_make(p, OP_ADDRESS, TYPE_U64, pointer.span, c_pointer_of(p, pointer), NULL, NULL);
    p->at.locals = NULL;
    p->builder = before;
    Symbol *table = names_get(&p->globals, contents->buffer->name);
    if (!c_failed(p))
        table->operand.type = ctype_const(p->arena, ctype_pointer(p->arena, pointer.type));
    return code;
}

static void read_init(const Contents *contents) {
    const Node *node = node_get(contents->node, "init");
    Buffer *buffer = contents->buffer;
    if (!node)
        return;
    bool is_random = strcmp(node->text, "random") == 0, is_counter = buffer->type == TYPE_SEMAPHORE;
    if (buffer->init != INIT_NONE || (contents->view->is_alias && !is_random))
        c_fail(contents->loader->p, node->span,
               "an alias can only make all of its buffer `random`, if that has no `init`");
    if (is_random && is_counter)
        c_fail(contents->loader->p, node->span, "a semaphore starts at a count, not at random");
    if (is_random && buffer->holds_pointers)
        c_fail(contents->loader->p, node->span, "say where each pointer points, as in `x + i * n`");
    buffer->init = is_random ? INIT_RANDOM : INIT_CODE;
    if (buffer->holds_pointers)
        buffer->init_code = read_addresses(contents, node);
    else if (!is_random)
        buffer->init_code = read_element_code(contents, node, is_counter ? TYPE_I32 : buffer->type);
}

// What a bound in `values` reads.
typedef struct BoundReads {
    const Contents *contents;
    bool varies; // by entry
} BoundReads;

static void note_bound_reads(BoundReads *reads, const Expr *expr) {
    Loader *loader = reads->contents->loader;
    for (unsigned at = 0; at < expr_operand_count(expr); at++)
        note_bound_reads(reads, expr->operands[at]);
    reads->varies |= expr->op == OP_BUFFER ||
                     (expr->op == OP_VARIABLE && expr->variable == loader->spec->element);
    if (expr->op != OP_BUFFER)
        return;
    const Buffer *table = expr->buffer < reads->contents->view->buffer
                              ? &loader->spec->buffers.items[expr->buffer]
                              : NULL;
    if (!table || !table->values.are_known || table->init != INIT_RANDOM)
        c_fail(loader->p, expr->span,
               "a bound in `values` can read only a buffer that is listed earlier, and has "
               "`values` and no other `init`");
}

static void note_bound_statement(Stmt *stmt, void *context) {
    BoundReads *reads = context;
    stmt_update_effects(reads->contents->loader->arena, stmt);
    array_each (input, &stmt->effects->inputs)
        note_bound_reads(reads, *input->value);
}

// A bound that differs between entries goes to `each`, and `fallback` is then the table's.
static VariableId read_value_bound(const Contents *contents, const Node *node, Wide fallback,
                                   Code *each) {
    Loader *loader = contents->loader;
    BoundReads reads = {contents, .varies = false};
    if (node && each && !names_get(&loader->p->globals, "i")) {
        Code code = read_element_code(contents, node, TYPE_I64);
        if (!c_failed(loader->p)) {
            block_walk(&code.setup, note_bound_statement, &reads);
            note_bound_reads(&reads, code.value);
        }
        *each = reads.varies ? code : (Code){0};
    }
    return host_variable(
        loader->p, node && !reads.varies
                       ? read_meant_value(loader, node, TYPE_I64)
                       : loader_int(loader, fallback > INT64_MAX ? INT64_MAX : (int64_t)fallback,
                                    contents->node->span));
}

static void read_values(const Contents *contents) {
    Loader *loader = contents->loader;
    const Node *node = node_get(contents->node, "values");
    Buffer *buffer = contents->buffer;
    if (!node ||
        !node_check_keys(loader, node, "`values`", "min max multiple_of sentinel sorted distinct"))
        return;
    if (!type_is_integer(buffer->type)) {
        c_fail(loader->p, node->span, "`values` is for buffers of integers");
        return;
    }
    Values values = {true, .has_sentinel = node_get(node, "sentinel") != NULL};
    values.min =
        read_value_bound(contents, node_get(node, "min"), type_min(buffer->type), &values.least);
    values.max =
        read_value_bound(contents, node_get(node, "max"), type_max(buffer->type), &values.most);
    values.multiple = read_value_bound(contents, node_get(node, "multiple_of"), 1, NULL);
    values.sentinel = read_value_bound(contents, node_get(node, "sentinel"), 0, NULL);
    values.sorted = node_flag(loader, node_get(node, "sorted"));
    values.distinct = node_flag(loader, node_get(node, "distinct"));
    if (values.sorted && values.has_sentinel)
        c_fail(loader->p, node->span, "a table with a `sentinel` cannot be `sorted`");
    if ((values.sorted || values.distinct) && (values.least.value || values.most.value))
        c_fail(loader->p, node->span,
               "a table whose bounds differ between entries cannot be `sorted` or `distinct`");
    buffer->values = values;
    if (buffer->init == INIT_NONE)
        buffer->init = INIT_RANDOM;
}

static Code first_of(Loader *loader, const View *view, Span span) {
    return (Code){.value = view->first ? view->first : loader_int(loader, 0, span)};
}

static void read_collective(const Contents *contents, const Node *node, const Names *views) {
    static const Word kinds[] = {
        {"allreduce", COLLECTIVE_ALLREDUCE},         {"allgather", COLLECTIVE_ALLGATHER},
        {"reducescatter", COLLECTIVE_REDUCESCATTER}, {"alltoall", COLLECTIVE_ALLTOALL},
        {"sendrecv", COLLECTIVE_SENDRECV},           {0}};
    Loader *loader = contents->loader;
    if (!node_get(node, "collective"))
        node_text(loader, node);
    node_check_keys(loader, node, "`expect`", "collective of distance");
    const Node *of = node_required(loader, node, "of", "`expect`"),
               *distance = node_get(node, "distance");
    const View *input = names_get(views, node_text(loader, of));
    if (!input || loader->spec->buffers.items[input->buffer].type != contents->buffer->type) {
        c_fail(loader->p, (of ? of : node)->span, "`of` names a buffer of the same type");
        return;
    }
    contents->buffer->collective = (Collective){
        (CollectiveKind)node_word(loader, node_get(node, "collective"), "collective", kinds),
        input->buffer,
        host_variable(loader->p, input->count),
        first_of(loader, input, node->span),
        first_of(loader, contents->view, node->span),
        distance ? (int64_t)read_number(loader, node_snippet(loader, distance)) : 1};
}

static void read_expect(const Contents *contents, const Names *views) {
    Parser *p = contents->loader->p;
    const Node *node = node_get(contents->node, "expect");
    Buffer *buffer = contents->buffer;
    if (!node)
        return;
    buffer->expect_span = node->span;
    if (node->kind == NODE_MAP) {
        read_collective(contents, node, views);
        return;
    }
    Block setup = {0};
    Builder builder = {p->arena, p->builder.spec, &setup, STORAGE_ELEMENT};
    p->sum_terms = NO_VARIABLE;
    p->counts_terms = true;
    Code code = read_element_code(contents, node, buffer->type);
    p->counts_terms = false;
    buffer->tolerance.terms = p->sum_terms;
    if (p->sum_terms != NO_VARIABLE)
        build_assign(&builder, p->sum_terms, loader_int(contents->loader, 0, node->span),
                     node->span);
    build_append(&builder, &code.setup);
    buffer->expect = (Code){setup, code.value};
}

static VariableId read_margin(Loader *loader, const Node *tolerance, const char *key) {
    const Node *node = node_get(tolerance, key);
    const Expr *margin = node ? read_meant_value(loader, node, TYPE_F64)
                              : build_constant(&loader->p->builder, TYPE_F64, 0, tolerance->span);
    if (margin->op == OP_CONSTANT && (int64_t)margin->bits < 0)
        c_fail(loader->p, margin->span, "a tolerance cannot be negative");
    return host_variable(loader->p, margin);
}

static void read_tolerance(const Contents *contents) {
    Loader *loader = contents->loader;
    const Node *node = node_get(contents->node, "tolerance");
    Tolerance *tolerance = &contents->buffer->tolerance;
    if (!node)
        return;
    if (!node_get(contents->node, "expect") && !node_get(loader->root, "recording"))
        c_fail(loader->p, node->span, "`tolerance` needs an `expect`");
    tolerance->kind = strcmp(node->text, "auto") == 0 ? TOLERANCE_AUTO : TOLERANCE_GIVEN;
    if (tolerance->kind == TOLERANCE_AUTO ||
        !node_check_keys(loader, node, "`tolerance`, unless it is `auto`,", "abs rel"))
        return;
    tolerance->absolute = read_margin(loader, node, "abs");
    tolerance->relative = read_margin(loader, node, "rel");
}

static Usage read_usage(const Contents *contents, const char *key, const Word *words, Span *span) {
    const Node *node = node_get(contents->node, key);
    if (node)
        *span = node->span;
    return (Usage)node_word(contents->loader, node,
                            arena_format(contents->loader->arena, "`%s`", key), words);
}

static void read_demands(const Contents *contents, const Names *views) {
    static const Word writes[] = {{"once", USAGE_ONCE},
                                  {"all", USAGE_ALL},
                                  {"at_most_once", USAGE_AT_MOST_ONCE},
                                  {"never", USAGE_NEVER},
                                  {0}};
    static const Word reads[] = {{"once", USAGE_ONCE}, {"all", USAGE_ALL}, {0}};
    Buffer *buffer = contents->buffer;
    Parser *p = contents->loader->p;
    buffer->write = read_usage(contents, "write", writes, &buffer->write_span);
    buffer->read = read_usage(contents, "read", reads, &buffer->read_span);
    buffer->exempt = read_element_code(contents, node_get(contents->node, "except"), TYPE_BOOL);
    read_expect(contents, views);
    read_tolerance(contents);
    if (!contents->view->is_alias)
        return;
    Rules *rules = &(Rules){.builder = &p->builder};
    const Expr *index = index_in_view(contents);
    buffer->window.value = rule_and(rules, rule_le(rules, rule_int(rules, 0), index),
                                    rule_not(rules, rule_le(rules, contents->view->count, index)));
}

void read_contents(Loader *loader, const Node *node, const View *view, const Names *views) {
    Buffer *buffer = &loader->spec->buffers.items[view->buffer];
    Contents contents = {loader, node, view, buffer};
    read_init(&contents);
    read_values(&contents);
    const Node *region = node_get(node, "region");
    if (region && buffer->region.value)
        c_fail(loader->p, region->span, "'%s' and its aliases have one `region` among them",
               buffer->name);
    if (region)
        buffer->region = read_element_code(&contents, region, TYPE_BOOL);

    bool makes_demands = false;
    array_each (entry, &node->entries)
        makes_demands |=
            token_is_any(&(Token){.text = entry->key->text}, "write read except expect tolerance");
    if (makes_demands &&
        (buffer->write_span.source || buffer->read_span.source || buffer->expect_span.source))
        c_fail(loader->p, node->span,
               "only one of '%s' and its aliases can have `write`, `read` or `expect`",
               buffer->name);
    if (makes_demands)
        read_demands(&contents, views);
}
