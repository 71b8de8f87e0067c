// `buffers`: their types, sizes and places.
#include "model/front/spec/loader.h"
#include "model/launch/formula.h"

enum { GLOBAL_ALIGN = 256, MAX_ARRIVALS = (1 << 20) - 1, MAX_ALIGN = 1 << 30 };

static const char buffer_keys[] = "type size space align init values write read region except "
                                  "expect tolerance arrivals persistent alias offset";
static const char content_keys[] = "init values write read region except expect tolerance";

static ExprList read_extents(Loader *loader, const Node *node, const char *what) {
    const Node *size = node_required(loader, node, "size", what);
    ExprList extents = {0};
    size_t count;
    const Node *const *items = node_items(&size, &count);
    if (size && (count < 1 || count > MAX_EXTENTS))
        c_fail(loader->p, size->span, "a size has 1 to %d extents", MAX_EXTENTS);
    for (size_t i = 0; i < count && !c_failed(loader->p); i++)
        array_push(loader->arena, &extents, read_meant_value(loader, items[i], TYPE_I64));
    return extents;
}

static bool says_pointer(const Node *type) {
    return strcmp(type->text, "pointer") == 0;
}

static Type read_element_type(Loader *loader, const Node *node) {
    if (says_pointer(node))
        return TYPE_U64;
    const CType *type = front_type(loader->p, node_snippet(loader, node));
    if (type->shape != SHAPE_SCALAR || ctype_is_void(type))
        c_fail(loader->p, node->span,
               "a buffer holds scalars, not %s; cast its pointer in the kernel",
               ctype_name(loader->arena, type));
    return type->scalar;
}

static uint32_t read_align(Loader *loader, const Node *node, const Buffer *buffer) {
    if (!node && buffer->type == TYPE_MBARRIER)
        return type_size(buffer->type);
    if (!node)
        return buffer->space == SPACE_SHARED ? SHARED_ALIGN : GLOBAL_ALIGN;
    Wide align = read_number(loader, node_snippet(loader, node));
    if (align < 1 || align > MAX_ALIGN || (align & (align - 1)))
        c_fail(loader->p, node->span, "`align` must be a power of two");
    return (uint32_t)align;
}

static VariableId read_arrivals(Loader *loader, const Node *node, const char *name) {
    const Expr *count = read_meant_value(loader, node, TYPE_I64);
    Rules *rules = &(Rules){&loader->p->builder, CHECK_LIMITS, loader->spec->targets.items[0]->name,
                            loader->p->launched};
    rule_require(rules, count->span, rule_within(rules, count, 1, MAX_ARRIVALS),
                 arena_format(loader->arena, "'%s' expects {} arrivals, outside 1 to %d", name,
                              MAX_ARRIVALS),
                 NULL, count);
    return host_variable(loader->p, count);
}

static void read_place(Loader *loader, const Node *node, Buffer *buffer, const char *what) {
    static const Word spaces[] = {{"global", SPACE_GLOBAL}, {"shared", SPACE_SHARED}, {0}};
    const Node *space = node_get(node, "space");
    bool is_barrier = buffer->type == TYPE_MBARRIER;
    buffer->space = space        ? (Space)node_word(loader, space, "space", spaces)
                    : is_barrier ? SPACE_SHARED
                                 : SPACE_GLOBAL;
    if (space && !type_is_number(buffer->type) && is_barrier != (buffer->space == SPACE_SHARED))
        c_fail(loader->p, space->span, "this is always in %s memory",
               is_barrier ? "shared" : "global");
    if (buffer->space == SPACE_SHARED && loader->spec->is_compiled)
        c_fail(loader->p, node->span,
               "a compiled kernel declares its own shared memory; give the size of its "
               "`extern __shared__` as `shared_bytes` under `launch`");
    buffer->align = read_align(loader, node_get(node, "align"), buffer);
    buffer->is_persistent = node_flag(loader, node_get(node, "persistent"));
    if (buffer->space == SPACE_SHARED)
        node_refuse_keys(loader, node,
                         "init values write read region except expect tolerance persistent",
                         "is for global buffers");
    if (!type_is_number(buffer->type))
        node_refuse_keys(loader, node,
                         buffer->type == TYPE_SEMAPHORE ? content_keys + strlen("init ")
                                                        : content_keys,
                         "is for buffers of numbers");
    if (!is_barrier)
        node_refuse_keys(loader, node, "arrivals", "is for an mbarrier");
    else if (node_required(loader, node, "arrivals", what))
        buffer->arrivals = read_arrivals(loader, node_get(node, "arrivals"), buffer->name);
    node_refuse_keys(loader, node, "offset", "is for an alias");
}

static const Expr *start_of(Loader *loader, BufferId buffer, Span span) {
    Expr *start = build_leaf(&loader->p->builder, OP_BUFFER, TYPE_POINTER, span);
    start->buffer = buffer;
    return start;
}

static void declare_buffer(Loader *loader, const Entry *entry, View *view, const char *what) {
    Parser *p = loader->p;
    Spec *spec = loader->spec;
    const Node *node = entry->value;
    if (!node_required(loader, node, "type", what))
        return;
    Buffer buffer = {entry->key->text,
                     entry->key->span,
                     read_element_type(loader, node_get(node, "type")),
                     .shared_offset = NO_VARIABLE,
                     .arrivals = NO_VARIABLE,
                     .tolerance = {.terms = NO_VARIABLE}};
    buffer.holds_pointers = says_pointer(node_get(node, "type"));
    if (buffer.holds_pointers) {
        node_refuse_keys(loader, node, "space values write region except expect tolerance",
                         "is not for a table of pointers, which holds what its `init` gives");
        node_required(loader, node, "init", what);
    }
    read_place(loader, node, &buffer, what);
    ExprList extents = read_extents(loader, node, what);
    if (c_failed(p))
        return;
    host_extents(p, &buffer, &extents);
    *view = (View){(BufferId)spec->buffers.count, .count = p->counts.items[spec->buffers.count]};
    array_push(loader->arena, &spec->buffers, buffer);
    c_declare_global(
        p, buffer.name, buffer.span,
        c_pointer_to(p, start_of(loader, view->buffer, buffer.span), ctype_scalar(buffer.type)));
}

// An offset that depends on the rank is held to this on the first rank and the last.
static void require_inside(Loader *loader, const Node *offset, const View *view, const Node *name) {
    Parser *p = loader->p;
    Rules *rules =
        &(Rules){&p->builder, CHECK_BOUNDS, loader->spec->buffers.items[view->buffer].name, NULL};
    const Expr *ranks[] = {rule_int(rules, 0), rule_sub(rules, p->ranks, rule_int(rules, 1))},
               *room = p->counts.items[view->buffer];
    for (size_t i = 0; i < (offset ? COUNT_OF(ranks) : 1); i++) {
        p->at.locals = &(Symbol){"rankIdx", name->span, .operand = c_value_from(ranks[i])};
        const Expr *first = offset ? read_meant_value(loader, offset, TYPE_I64) : ranks[0];
        p->at.locals = NULL;
        const Expr *starts_inside =
            rule_and(rules, rule_le(rules, ranks[0], first), rule_le(rules, first, room));
        rule_require(rules, name->span,
                     rule_and(rules, starts_inside,
                              rule_le(rules, view->count, rule_sub(rules, room, first))),
                     arena_format(loader->arena,
                                  "'%s' takes {} elements from {} on, and its buffer has {}",
                                  name->text),
                     NULL, view->count, first, room);
    }
}

static void declare_alias(Loader *loader, const Entry *entry, View *view, const Names *views,
                          const char *what) {
    Parser *p = loader->p;
    const Node *node = entry->value, *target = node_get(node, "alias"),
               *offset = node_get(node, "offset");
    const View *whole = names_get(views, node_text(loader, target));
    if (!whole || !whole->count || whole->is_alias) {
        c_fail(p, target->span, "an alias names a buffer that is not itself an alias");
        return;
    }
    const Buffer *buffer = &loader->spec->buffers.items[whole->buffer];
    node_refuse_keys(loader, node, "space align arrivals persistent values",
                     "belongs to the buffer that is aliased");
    if (buffer->space != SPACE_GLOBAL ||
        (node_get(node, "type") &&
         read_element_type(loader, node_get(node, "type")) != buffer->type))
        c_fail(p, node->span, "an alias is a part of a global buffer, and has its type");
    ExprList extents = read_extents(loader, node, what);
    Code first = offset ? read_code(loader, offset, dialect_as_meant, STORAGE_ELEMENT, TYPE_I64)
                        : (Code){.value = loader_int(loader, 0, node->span)};
    if (extents.count != 1 || first.setup.count)
        c_fail(p, node->span, "an alias has one extent, and an offset that calls no function");
    if (c_failed(p) || !extents.count)
        return;
    *view = (View){whole->buffer, first.value, extents.items[0], true};
    require_inside(loader, offset, view, entry->key);
    Span span = entry->key->span;
    Operand start =
        c_pointer_to(p, start_of(loader, view->buffer, span), ctype_scalar(buffer->type));
    c_declare_global(p, entry->key->text, span,
                     offset ? c_moved_by(p, start, view->first, span) : start);
}

void read_buffers(Loader *loader) {
    const Node *buffers = node_get(loader->root, "buffers");
    loader->spec->element =
        build_variable(&(Builder){loader->arena, loader->spec, NULL, STORAGE_ELEMENT}, "i",
                       TYPE_I64, loader->root->span);
    if (!buffers || !node_check_map(loader, buffers, "`buffers`"))
        return;
    for (int wants_alias = 0; wants_alias < 2; wants_alias++)
        array_each (entry, &buffers->entries) {
            const char *what = arena_format(loader->arena, "the buffer '%s'", entry->key->text);
            node_check_identifier(loader, entry->key);
            if (!node_check_keys(loader, entry->value, what, buffer_keys) ||
                (node_get(entry->value, "alias") != NULL) != wants_alias)
                continue;
            View *view = arena_make(loader->arena, View);
            if (wants_alias)
                declare_alias(loader, entry, view, &loader->views, what);
            else
                declare_buffer(loader, entry, view, what);
            names_set(loader->arena, &loader->views, entry->key->text, view);
        }
    loader->spec->own_buffer_count = loader->spec->buffers.count;
}

void read_buffer_contents(Loader *loader) {
    const Node *buffers = node_get(loader->root, "buffers");
    for (size_t i = 0; buffers && i < buffers->entries.count && !c_failed(loader->p); i++) {
        const Entry *entry = &buffers->entries.items[i];
        read_contents(loader, entry->value, names_get(&loader->views, entry->key->text),
                      &loader->views);
    }
}
