// Makes IR nodes. It checks no types: the validator does, once the front end has finished.
#pragma once

#include "model/ir/spec.h"

typedef struct Builder {
    Arena *arena;
    Spec *spec;
    Block *block;    // where statements go
    Storage storage; // of new variables
} Builder;

// Operands past the operation's count are NULL.
Expr *build_op(Builder *builder, Op op, Type type, Span span, const Expr *first, const Expr *second,
               const Expr *third);
Expr *build_leaf(Builder *builder, Op op, Type type, Span span);
const Expr *build_constant(Builder *builder, Type type, uint64_t bits, Span span);
const Expr *build_read(Builder *builder, VariableId variable, Span span);
const Expr *build_null(Builder *builder, Span span);
const Expr *build_intrinsic(Builder *builder, Intrinsic intrinsic, Type type, Span span,
                            const Expr *first, const Expr *second, const Expr *third);
// A copy of a node with other operands, or the node itself if they are its own.
const Expr *build_with_operands(Builder *builder, const Expr *expr, const Expr *const operands[3]);

VariableId build_variable(Builder *builder, const char *name, Type type, Span span);
Stmt *build_stmt(Builder *builder, StmtKind kind, Span span);
void build_assign(Builder *builder, VariableId variable, const Expr *value, Span span);
// A new variable that holds the value.
VariableId build_define(Builder *builder, const char *name, const Expr *value);
// The expression, or if it is large a variable that holds it, so that no engine recurses far.
const Expr *build_bounded(Builder *builder, const Expr *expr);
void build_if(Builder *builder, const Expr *condition, Block then, Block otherwise);
void build_append(Builder *builder, const Block *statements);

// Sends statements to another block, and returns the one that they went to before.
Block *build_into(Builder *builder, Block *block);
