// The expressions that a compiled kernel is given, as arguments or to select an instance.
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "model/eval/eval.h"
#include "model/front/spec/compiled/compiled.h"
#include "model/ir/effects.h"

bool argument_is_on_host(const Expr *expr) {
    for (unsigned i = 0; i < expr_operand_count(expr); i++)
        if (!argument_is_on_host(expr->operands[i]))
            return false;
    return expr->op != OP_INDEX && expr->type != TYPE_POINTER;
}

typedef struct HostCheck {
    Arena *arena;
    bool holds;
} HostCheck;

static void check_on_host(Stmt *stmt, void *context) {
    HostCheck *check = context;
    stmt_update_effects(check->arena, stmt);
    array_each (input, &stmt->effects->inputs)
        check->holds &= argument_is_on_host(*input->value);
}

// It is read as a buffer's keys are, so that it may name buffers and `rankIdx`. Whatever statements
// it needs then move to the host, and must do without those.
Argument read_expression(Loader *loader, Snippet snippet) {
    Parser *p = loader->p;
    Spec *spec = loader->spec;
    size_t first = spec->variables.count;
    Code code = {0};
    Builder before = p->builder;
    p->builder.storage = STORAGE_ELEMENT;
    p->builder.block = &code.setup;
    Operand operand = front_expression(p, snippet, dialect_as_written);
    bool is_pointer = operand.type->shape == SHAPE_POINTER;
    code.value = operand.is_null ? build_null(&p->builder, operand.span)
                 : is_pointer    ? c_pointer_of(p, operand)
                                 : c_number_of(p, operand);
    p->builder = before;
    for (size_t i = first; i < spec->variables.count; i++)
        spec->variables.items[i].storage = STORAGE_HOST;

    HostCheck check = {loader->arena, true};
    block_walk(&code.setup, check_on_host, &check);
    if (!check.holds)
        c_fail(p, snippet.span, "this must be known before the launch, so it cannot read a buffer");
    assert(code.value);
    const Expr *value = c_failed(p) ? code.value : c_folded(p, &code, (VariableId)first);
    if (!value && argument_is_on_host(code.value))
        value = host_value(p, code, build_constant(&p->builder, code.value->type, 0, snippet.span));
    else if (!value && code.setup.count)
        host_value(p, (Code){code.setup, loader_int(loader, 0, snippet.span)},
                   loader_int(loader, 0, snippet.span));
    return (Argument){NODE_TEXT, snippet.span, .value = value ? value : code.value, operand.type};
}

Argument read_argument(Kernel *kernel, const Node *node) {
    Loader *loader = kernel->loader;
    const Argument *map =
        node->kind == NODE_TEXT ? names_get(&kernel->tensor_maps, node->text) : NULL;
    if (map)
        return *map;
    if (node->kind == NODE_TEXT && loader->recipe->has_launcher && node->text[0] == '"') {
        Operand string = runtime_string(loader->p, node->text, node->span);
        if (strchr(node->text + 1, '"') != node->text + strlen(node->text) - 1)
            c_fail(loader->p, node->span, "a string is one literal, as in '\"auto\"'");
        return (Argument){NODE_TEXT, node->span, .value = string.parts[0], string.type};
    }
    if (node->kind == NODE_TEXT)
        return read_expression(
            loader, node->is_plain && token_is_any(&(Token){.text = node->text}, "null None")
                        ? snippet_at("nullptr", node->span)
                        : node_snippet(loader, node));
    Argument whole = {node->kind, .span = node->span};
    array_each (item, &node->items)
        array_push(loader->arena, &whole.items, read_argument(kernel, *item));
    array_each (entry, &node->entries) {
        if (node->is_plain && entry->value->kind == NODE_TEXT && !entry->value->length)
            c_fail(loader->p, entry->key->span,
                   "'%s' has no value; put a space after a colon, and quote an expression with a "
                   "comma",
                   entry->key->text);
        Argument field = read_argument(kernel, entry->value);
        field.key = entry->key;
        array_push(loader->arena, &whole.items, field);
    }
    return whole;
}

const Argument *argument_named(Kernel *kernel, const char *name) {
    Loader *loader = kernel->loader;
    const Symbol *symbol = name ? names_get(&loader->p->globals, name) : NULL;
    if (!symbol)
        return name ? names_get(&kernel->tensor_maps, name) : NULL;
    Argument *argument = arena_make(loader->arena, Argument);
    Span span = symbol->span;
    if (symbol->operand.type->shape != SHAPE_VECTOR) {
        *argument = read_expression(loader, snippet_at(name, span));
        return argument;
    }
    *argument = (Argument){NODE_LIST, .span = span};
    for (unsigned i = 0; i < symbol->operand.type->width; i++) {
        const char *member = arena_format(loader->arena, "%s.%c", name, "xyzw"[i]);
        array_push(loader->arena, &argument->items,
                   read_expression(loader, snippet_at(member, span)));
    }
    return argument;
}

bool names_a_host_value(const Loader *loader, const char *name) {
    const Symbol *symbol = names_get(&loader->p->globals, name);
    return symbol && symbol->is_host_value && !symbol->alias;
}

const Expr *argument_as(Loader *loader, const Argument *argument, Type type) {
    const Expr *value = c_converted(loader->p, argument->value, type);
    return value != argument->value && argument_is_on_host(value) ? loader_settle(loader, value)
                                                                  : value;
}

// The shortest digits that give the value back, so that 0.1f is 0.1 to Python too.
static const char *float_text(Arena *arena, Type type, uint64_t bits, bool is_python) {
    double number = float_decode(type, bits);
    if (!isfinite(number))
        return arena_format(arena, is_python ? "float('%g')" : "%g", number);
    const char *text = "";
    for (int digits = 1; digits <= 17; digits++) {
        text = arena_format(arena, "%#.*g", digits, number);
        if (float_encode(type, strtod(text, NULL)) == bits)
            break;
    }
    return is_python || type == TYPE_F64 ? text : arena_format(arena, "%sf", text);
}

const char *selector_text(Loader *loader, const uint64_t *selected, size_t index) {
    static const char *const truths[2][2] = {{"false", "true"}, {"False", "True"}};
    Type type = loader->selectors.items[index].value->type;
    bool is_python = is_triton(loader);
    if (type == TYPE_BOOL)
        return truths[is_python][selected[index] != 0];
    if (type_is_float(type))
        return float_text(loader->arena, type, selected[index], is_python);
    if (!is_python)
        return spell_number(loader->arena, type, selected[index]);
    Wide number = integer_decode(type, selected[index]);
    return arena_format(loader->arena, number < 0 ? "(%s)" : "%s",
                        wide_string(loader->arena, number));
}
