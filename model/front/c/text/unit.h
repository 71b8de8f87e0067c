// An index of what a file declares. Only brackets and a few keywords are read here, so the file may
// hold any C++: a declaration is parsed when it is used.
#pragma once

#include "model/base/names.h"
#include "model/front/c/text/token.h"

typedef enum DeclarationKind {
    DECLARES_FUNCTION,
    DECLARES_PROTOTYPE,
    DECLARES_VARIABLE,
    DECLARES_ALIAS,
    DECLARES_ENUM,
    DECLARES_ENUMERATOR,
    DECLARES_RECORD,    // a struct, class or union
    DECLARES_NAMESPACE, // or another name for one
    DECLARES_USING,     // a using-declaration
} DeclarationKind;

typedef struct Unit Unit;
typedef struct Directive Directive;
typedef ARRAY(struct Declaration *) DeclarationList;

typedef struct Declaration {
    DeclarationKind kind;
    Unit *unit;
    const char *space; // its namespaces, as "a::b::"
    const Token *first, *end, *name;
    const Token *template_list; // the `<`, or NULL
    const Token *specifiers;
    const Token *parameters;      // a function's `(`; a `<` comes before it in a specialization
    const Token *body;            // of a function or an enum
    struct Declaration *whole;    // an enumerator's enum
    struct Declaration *next;     // an enum's first enumerator, or the one after an enumerator
    struct Declaration *namesake; // the one before it with the same name
    Directive *directives;        // those that come before it
    const char *path;        // a namespace's own, or NULL if it is a library's; a using's qualifier
    DeclarationList targets; // what a using-declaration brings in
    bool is_used, is_open;   // open: being parsed
    const void *meaning;     // kept by the parser
    const struct Symbol *scope; // a member's or a lambda's: the names around it
} Declaration;

struct Unit {
    Names latest; // to Declaration
    DeclarationList declarations;
    Directive *directives;
    DeclarationList operators;   // its overloaded operators
    size_t work;                 // steps that lookups have taken
    ARRAY(const Token *) strays; // where something starts that declares no name
    bool uses_std;               // a `using` names the standard library
    bool is_file;                // as against a spec's `functions`
};

void unit_index(Arena *arena, Unit *unit, const Token *tokens);
// Indexes what a struct declares between its braces. A constructor has the struct's name.
void unit_index_members(Arena *arena, Unit *members, const Declaration *record);
// Whether the word stands before the declaration's name.
bool declaration_says(const Declaration *declaration, const char *word);
static inline bool declaration_specializes(const Declaration *declaration) {
    return declaration->template_list && token_is(declaration->template_list + 1, ">");
}

static inline bool declaration_is_type(const Declaration *declaration) {
    return declaration->kind == DECLARES_ALIAS || declaration->kind == DECLARES_ENUM ||
           declaration->kind == DECLARES_RECORD;
}

static inline bool declaration_is_function(const Declaration *declaration) {
    return declaration->kind == DECLARES_FUNCTION || declaration->kind == DECLARES_PROTOTYPE;
}

// Marks a function as one that the excerpt needs.
void declaration_use(Declaration *function);
// Whether it takes a list in parentheses that says nothing about types.
bool token_is_attribute(const Token *token);

// The used declarations as CUDA that compiles by itself.
const char *unit_used_text(Arena *arena, const Unit *unit);
