// What the loader asks of the C front end: whole pieces of a spec.
#pragma once

#include "model/front/c/parser.h"

// Each reads one expression, and adds its statements to the builder's block.
Operand front_expression(Parser *p, Snippet snippet, Dialect dialect);
bool front_condition_holds(Arena *arena, const Token *condition, Error *error);
const CType *front_type(Parser *p, Snippet snippet);

void front_functions(Parser *p, Snippet snippet);
void front_check_functions(Parser *p); // whether they are called or not
// Runs first on the host, and makes what it declares visible everywhere.
void front_host(Parser *p, Snippet snippet);
Block front_kernel(Parser *p, Snippet snippet);
// What can be said only once all code has been read.
void front_finish(Parser *p);

// The user's CUDA file, compiled for this architecture. `defines` is a list of #define lines.
void front_file(Parser *p, const Source *file, Snippet defines, int architecture);
// Finds the functions of the file that the text stands for.
DeclarationList front_find(Parser *p, const char *text, Span span);
void front_import(Parser *p, const char *text, Span span);
Declaration *front_find_kernel(Parser *p, const char *text, Span span);
Declaration *front_find_launcher(Parser *p, const char *text, Span span);
// The type of the first buffer or value of the spec that the function takes as this type parameter.
const CType *front_deduce_type(Parser *p, const Declaration *function, const char *parameter);
bool front_is_mentioned(const Declaration *function, const Token *name); // in its body
// Casts a buffer for a parameter of a pointer type, unless its elements are plainly others.
Operand front_pass_buffer(Parser *p, Operand buffer, const CType *type, const Token *name);
// Sets the parser's launch bounds and demands. The kernel's template is bound.
void front_read_attributes(Parser *p, const Declaration *kernel);

// What a kernel's parameters get: a launcher's arguments, or else the spec's values by name.
typedef struct KernelBinding {
    const Names *types; // to CType: the type parameters that no buffer reveals
    TemplateArguments template_arguments;
    const Operands *arguments; // NULL to bind by name
    bool copies_bytes;         // of the arguments, where a call would convert them
} KernelBinding;

Block front_file_kernel(Parser *p, Declaration *kernel, const KernelBinding *binding);
// Fails unless the bytes of an argument mean the same as its parameter's type.
void launcher_require_same_bytes(Parser *p, Type given, Type taken, Span span);
