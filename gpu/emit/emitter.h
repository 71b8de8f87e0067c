// What the parts of the CUDA emitter share. Of a user's text, only the letters, digits and
// underscores of a name reach the code; the rest goes into comments, through emit_comment().
#pragma once

#include "gpu/emit/program.h"

typedef struct Emitter {
    Arena *arena;
    Program *program;
    const Spec *spec;
    Text *text;
    int depth;

    // Of the function being written.
    const Role *role; // NULL in a key
    const Stmt *stmt;
    uint32_t *mentions; // by variable: the last function that used it
    uint32_t function;
    ARRAY(VariableId) variables;
    BufferSet local_arrays;
    ARRAY(const Stmt *) scopes;
    const char *quoted_line;
} Emitter;

#define put(emitter, ...) text_add((emitter)->text, __VA_ARGS__)

// Starts a line at the current depth.
void emit_indent(Emitter *emitter);
void emit_line(Emitter *emitter, const char *format, ...) __attribute__((format(printf, 2, 3)));
void emit_comment(Emitter *emitter, const char *text, size_t length);

const char *emit_type(Type type);
// Returns the site's number.
size_t emit_site(Emitter *emitter, const Expr *expr);
// Returns the variable's name, and has the function declare it.
const char *emit_variable(Emitter *emitter, VariableId variable);
void emit_value(Emitter *emitter, Type type, Value value);
void emit_expr(Emitter *emitter, const Expr *expr);
void emit_block(Emitter *emitter, const Block *block);

// The body of a function is written between these two calls, which put the declarations first.
// `begin` returns what `end` needs.
Text *function_begin(Emitter *emitter, const Role *role);
void function_end(Emitter *emitter, Text *outer);

// The barrier of the current role's team, or NULL if that is the block's.
const char *emit_team_meeting(const Role *role);
const char *emit_group_meeting(Emitter *emitter, const Role *role);

void emit_keys(Emitter *emitter, BufferId buffer);
void emit_kernel(Emitter *emitter);
