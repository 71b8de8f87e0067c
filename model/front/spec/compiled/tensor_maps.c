// `tensor_maps`: the arguments of cuTensorMapEncodeTiled, and the rules that the driver holds them
// to.
#include <assert.h>

#include "model/front/spec/compiled/compiled.h"
#include "model/launch/formula.h"

enum { GRANULE = 16, MAX_BOX = 256, STRIDE_BITS = 40 };

// Triton passes a size as an int too, and cuts a block into boxes that the driver takes.
enum { TRITON_MAX_BLOCK = 1 << 20, TRITON_MAX_SIZE = INT32_MAX };

static void read_list(Loader *loader, const Node *node, const char *key, size_t wanted,
                      const Expr *values[]) {
    const Node *list = node_get(node, key);
    size_t count;
    const Node *const *items = node_items(&list, &count);
    if (count != wanted)
        c_fail(loader->p, (list ? list : node)->span,
               "`%s` needs %zu values here, with the innermost dimension first%s", key, wanted,
               strcmp(key, "strides") == 0 ? " and left out, since its elements lie packed" : "");
    for (size_t i = 0; i < wanted && !c_failed(loader->p); i++)
        values[i] = read_launch_value(loader, items[i], GRANULE);
}

static const Expr *extent_of(Loader *loader, const TensorBox *box, Span span) {
    Parser *p = loader->p;
    const Expr *element = loader_int(loader, type_size(box->type), span), *extent = element;
    for (unsigned i = 0; i < box->dimensions; i++) {
        const Expr *last = c_make(p, OP_SUBTRACT, TYPE_I64, span, box->sizes[i],
                                  loader_int(loader, 1, span), NULL);
        const Expr *reach =
            c_make(p, OP_MULTIPLY, TYPE_I64, span, last, i ? box->strides[i] : element, NULL);
        extent = c_make(p, OP_ADD, TYPE_I64, span, extent, reach, NULL);
    }
    return loader_settle(loader, extent);
}

static int64_t longest_side(const Loader *loader) {
    return is_triton(loader) ? TRITON_MAX_BLOCK : MAX_BOX;
}

static void require_dimension(Loader *loader, Rules *rules, const TensorBox *box, unsigned i,
                              const char *name) {
    Arena *arena = loader->arena;
    const Expr *size = box->sizes[i], *stride = box->strides[i], *side = box->box[i];
    assert(size && side);
    rule_require(
        rules, size->span,
        rule_within(rules, size, 1, is_triton(loader) ? TRITON_MAX_SIZE : INT64_C(1) << 32),
        arena_format(arena, "%s has a size of {}, outside 1 to %s", name,
                     is_triton(loader) ? "2^31 - 1" : "2^32"),
        NULL, size);
    rule_require(rules, side->span, rule_within(rules, side, 1, longest_side(loader)),
                 arena_format(arena, "%s has a box side of {}, outside 1 to %jd", name,
                              (intmax_t)longest_side(loader)),
                 NULL, side);
    if (!stride)
        return;
    rule_require(rules, stride->span,
                 rule_within(rules, stride, 0, (INT64_C(1) << STRIDE_BITS) - 1),
                 arena_format(arena, "%s has a stride of {} bytes, outside 0 to 2^%d - 1", name,
                              STRIDE_BITS),
                 NULL, stride);
    rule_require(rules, stride->span, rule_divides(rules, rule_int(rules, GRANULE), stride),
                 arena_format(arena, "%s has a stride of {} bytes, which is no multiple of %d",
                              name, GRANULE),
                 "pad each row, or keep such sizes from this kernel", stride);
}

static void require_valid(Loader *loader, const Argument *map, const Target *target) {
    const TensorBox *box = map->tensor;
    Arena *arena = loader->arena;
    Rules *rules = &(Rules){&loader->p->builder, CHECK_LIMITS, target->name, NULL};
    const char *name = arena_format(arena, "the tensor map '%s'", box->name);
    bool is_supported = architecture_of(target) >= 90 || is_triton(loader);
    rule_require(rules, map->span, c_integer(loader->p, TYPE_BOOL, is_supported, map->span),
                 "a tensor map needs sm_90 or later", NULL);
    const Expr *is_aligned = fact_is_aligned_to_16(loader->p, map->value);
    rule_require(
        rules, map->value->span, is_aligned,
        arena_format(arena, "%s starts at an address that may be no multiple of %d", name, GRANULE),
        NULL);
    for (unsigned i = 0; i < box->dimensions; i++)
        require_dimension(loader, rules, box, i, name);
    rule_assume(rules, rule_within(rules, box->box[0], 1, longest_side(loader)));
    const Expr *row = rule_mul(rules, box->box[0], rule_int(rules, type_size(box->type)));
    rule_require(rules, box->box[0]->span, rule_divides(rules, rule_int(rules, GRANULE), row),
                 arena_format(arena,
                              "a row of the box of %s is {} bytes, which is no multiple of %d",
                              name, GRANULE),
                 NULL, row);
    if (box->swizzle && !is_triton(loader))
        rule_require(rules, box->box[0]->span, rule_le(rules, row, rule_int(rules, box->swizzle)),
                     arena_format(arena,
                                  "a row of the box of %s is {} bytes, more than its swizzle of %u",
                                  name, box->swizzle),
                     NULL, row);
}

static unsigned read_swizzle(Loader *loader, const Node *node) {
    Wide bytes = node ? read_number(loader, node_snippet(loader, node)) : 0;
    if (node && bytes != 0 && bytes != 32 && bytes != 64 && bytes != 128)
        c_fail(loader->p, node->span, "`swizzle` is 0, 32, 64 or 128");
    return (unsigned)bytes;
}

static void read_map(Kernel *kernel, const Entry *entry) {
    Loader *loader = kernel->loader;
    Parser *p = loader->p;
    const Node *node = entry->value, *sizes = node_get(node, "size");
    const char *name = entry->key->text,
               *what = arena_format(loader->arena, "the tensor map '%s'", name);
    node_check_identifier(loader, entry->key);
    if (names_get(&p->globals, name))
        c_fail(p, entry->key->span, "'%s' is already the name of a buffer or a value", name);
    if (!node_check_keys(loader, node, what, "buffer size strides box swizzle") ||
        !node_required(loader, node, "buffer", what) || !node_required(loader, node, "size", what))
        return;
    Argument map = read_expression(loader, node_snippet(loader, node_get(node, "buffer")));
    if (map.value->type != TYPE_POINTER || !ctype_is_number(map.type->target) ||
        !argument_is_on_host(fact_is_aligned_to_16(p, map.value)))
        c_fail(p, map.span, "`buffer` is a pointer to numbers, such as `x` or `x + offset`");
    size_t count;
    node_items(&sizes, &count);
    if (count < 1 || count > MAX_TENSOR_DIMENSIONS)
        c_fail(p, sizes->span, "a tensor map has 1 to %d dimensions", MAX_TENSOR_DIMENSIONS);
    if (c_failed(p))
        return;
    TensorBox *box = arena_make(loader->arena, TensorBox);
    *box = (TensorBox){name, map.type->target->scalar, (unsigned)count,
                       .swizzle = read_swizzle(loader, node_get(node, "swizzle"))};
    read_list(loader, node, "size", count, box->sizes);
    read_list(loader, node, "strides", count - 1, box->strides + 1);
    read_list(loader, node, "box", count, box->box);
    if (c_failed(p))
        return;
    box->extent = extent_of(loader, box, node->span);
    map.tensor = box;
    map.span = entry->key->span;
    Block *outer = build_into(&p->builder, &loader->launch_code);
    array_each (target, &loader->spec->targets)
        require_valid(loader, &map, *target);
    build_into(&p->builder, outer);
    names_set(loader->arena, &kernel->tensor_maps, name,
              arena_copy(loader->arena, &map, 1, sizeof map));
}

void tensor_map_place(Arena *arena, Instance *instance, uint32_t offset, const Expr *base,
                      const TensorBox *box) {
    TensorMapArgument placed = {instance->compiled->arguments.count - 1, offset, base, *box};
    array_push(arena, &instance->launch.tensor_maps, placed);
    array_push(arena, &instance->compiled->tensor_maps, placed);
}

void read_tensor_maps(Kernel *kernel) {
    Loader *loader = kernel->loader;
    const Node *maps = node_get(loader->root, "tensor_maps");
    if (!maps || !node_check_map(loader, maps, "`tensor_maps`"))
        return;
    array_each (entry, &maps->entries)
        if (!c_failed(loader->p))
            read_map(kernel, entry);
}
