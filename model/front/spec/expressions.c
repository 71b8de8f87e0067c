// The values of keys that hold one expression.
#include <math.h>

#include "model/eval/eval.h"
#include "model/front/spec/loader.h"

const Dialect dialect_as_written = {.is_yaml_scalar = true};
const Dialect dialect_as_meant = {.widens = true, .is_yaml_scalar = true};
const Dialect dialect_as_number = {.widens = true, .counts_in_64 = true, .is_yaml_scalar = true};

const Expr *loader_int(Loader *loader, int64_t value, Span span) {
    return c_integer(loader->p, TYPE_I64, value, span);
}

Operand read_operand(Loader *loader, const Node *node, Dialect dialect, Block *setup) {
    Parser *p = loader->p;
    Block *outer = build_into(&p->builder, setup);
    Operand operand = front_expression(p, node_snippet(loader, node), dialect);
    build_into(&p->builder, outer);
    return operand;
}

Code read_code(Loader *loader, const Node *node, Dialect dialect, Storage storage, Type type) {
    Parser *p = loader->p;
    Code code = {0};
    Builder before = p->builder;
    p->builder.storage = storage;
    p->builder.block = &code.setup;
    p->has_read_late = false;
    Operand operand = front_expression(p, node_snippet(loader, node), dialect);
    code.value = type == TYPE_VOID ? c_size_of(p, operand)
                                   : c_convert(p, operand, ctype_scalar(type)).parts[0];
    p->builder = before;
    return code;
}

static const Expr *settle(Loader *loader, Code code, VariableId first, const Expr *fallback) {
    const Expr *known = c_folded(loader->p, &code, first);
    return known ? known : host_value(loader->p, code, fallback);
}

const Expr *read_launch_value(Loader *loader, const Node *node, int64_t fallback) {
    VariableId first = (VariableId)loader->spec->variables.count;
    Code code = read_code(loader, node, dialect_as_written, STORAGE_HOST, TYPE_VOID);
    return settle(loader, code, first, loader_int(loader, fallback, code.value->span));
}

const Expr *read_launch_flag(Loader *loader, const Node *node) {
    Code code = read_code(loader, node, dialect_as_written, STORAGE_HOST, TYPE_BOOL);
    code.value = c_converted(loader->p, code.value, TYPE_I64);
    return host_value(loader->p, code, loader_int(loader, 0, code.value->span));
}

const Expr *read_meant_value(Loader *loader, const Node *node, Type type) {
    Parser *p = loader->p;
    VariableId first = (VariableId)loader->spec->variables.count;
    Code code = read_code(loader, node, dialect_as_meant, STORAGE_HOST,
                          type == TYPE_I64 ? TYPE_VOID : type);
    return settle(loader, code, first,
                  p->has_read_late ? build_constant(&p->builder, type, 0, code.value->span) : NULL);
}

const Expr *read_if_constant(Loader *loader, Snippet snippet, Dialect dialect) {
    Parser *p = loader->p;
    Code code = {0};
    VariableId first = (VariableId)loader->spec->variables.count;
    Block *outer = build_into(&p->builder, &code.setup);
    code.value = c_number_of(p, front_expression(p, snippet, dialect));
    build_into(&p->builder, outer);
    return c_folded(p, &code, first);
}

Wide read_number(Loader *loader, Snippet snippet) {
    Parser *p = loader->p;
    const Expr *known = read_if_constant(loader, snippet, dialect_as_number);
    if (!known) {
        c_fail(p, snippet.span, "'%s' is not a constant that fits in 64 bits", snippet.text);
        return 0;
    }
    if (type_is_integer(known->type))
        return integer_decode(known->type, known->bits);
    double number = float_decode(known->type, known->bits);
    if (number == floor(number) && fabs(number) < 0x1p63)
        return (int64_t)number;
    c_fail(p, snippet.span, "'%s' is not a whole number", snippet.text);
    return 0;
}

const Expr *loader_settle(Loader *loader, const Expr *value) {
    return host_value(loader->p, (Code){.value = value}, NULL);
}
