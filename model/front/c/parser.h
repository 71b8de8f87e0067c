// Parses C and lowers it to the IR in one pass. A call reads its function's tokens again, which is
// all that inlining and templates need. After an error every token is the end, so nothing checks
// for one: each function runs on to a harmless result.
#pragma once

#include "model/base/control.h"
#include "model/front/c/ctype.h"
#include "model/front/c/text/lookup.h"
#include "model/front/c/text/preprocess.h"
#include "model/launch/rules.h"

enum { MAX_NESTING = 400, MAX_WORK = 16 << 20, MAX_INLINED_WORK = 1 << 20 };

enum { SHARED_ALIGN = 128 }; // bytes, of a shared buffer or array that does not say

// Variables or constants in a row, which stand in for an object that has no address.
typedef struct Cells {
    const Expr *const *items;
    size_t count;
    const Expr *index; // int64_t; NULL for 0
} Cells;

// A subscript that must lie within its extent if the element is accessed.
typedef struct Subscript {
    const Expr *index, *extent;
    const struct Subscript *outer;
} Subscript;

typedef enum Place {
    PLACE_NONE,   // a value, in `parts`; or a pointer to `cells`
    PLACE_CELLS,  // an object in `cells`
    PLACE_MEMORY, // an object at the pointer parts[0]
    PLACE_CHOICE, // one of two objects
} Place;

typedef struct Choice Choice;

typedef struct Operand {
    Place place;
    const CType *type;
    Span span;
    const Expr *parts[MAX_VECTOR_WIDTH];
    Cells cells;
    const Subscript *subscripts;
    const Choice *choice;
    // Two kinds of value that are objects in C++, so that a reference to them must not be to a
    // copy.
    const struct Operand *referent; // that object
    bool is_copy;                   // the object is lost
    bool is_expiring;               // an object that was cast to an rvalue reference
    bool is_row;                    // an array that is an element of another
    bool is_null;                   // nullptr
} Operand;

struct Choice {
    const Expr *condition;
    Operand arms[2]; // the first if it holds; either may be a value, as a temporary is
};

typedef ARRAY(Operand) Operands;

typedef struct Symbol Symbol;
typedef struct Frame Frame;

// Where the parser stands: all that it takes to read some tokens again.
typedef struct Position {
    const Token *token;
    const Symbol *locals;
    Frame *frame;
    bool closes_template; // `>` ends the expression
    Directive *directives;
} Position;

// With neither a type nor a value, it is not known yet.
typedef struct TemplateArgument {
    const CType *type; // NULL for a value
    Operand value;
    Position written;
    Error problem; // why a launcher knows it only by its spelling, as if it were a type
} TemplateArgument;

typedef ARRAY(TemplateArgument) TemplateArguments;

struct Symbol {
    const char *name;
    Span span;
    Operand operand;
    const CType *alias;    // if it names a type
    const Found *used;     // if a using-declaration brought it in
    const CType *declared; // what decltype says, where that is not the operand's type
    bool is_host_value;    // a param, a constant, or what the host declared
    bool is_late;          // it may have no value yet when the host returns
    Position initializer;  // a const's, for extents that are worked out before the launch
    const Operands *pack;  // what a launcher's `args...` stands for
    Error problem;         // why a launcher cannot use it
    const Symbol *outer;
};

typedef struct Jump {
    uint32_t label;
    bool is_taken;
} Jump;

// How the spec's keys differ from C.
typedef struct Dialect {
    bool widens;         // params and host values are read as int64_t
    bool counts_in_64;   // so are literals
    bool is_yaml_scalar; // True is true, and 010 could mean 8 or 10
} Dialect;

// One function being inlined, or one piece of the spec.
struct Frame {
    Declaration *function; // NULL in the spec's own code
    Unit *unit;            // whose names it sees; NULL for the spec's
    const char *space;
    Dialect dialect;
    TemplateArguments instance; // with the types of its `auto` parameters
    const CType *result_type;
    Operand result;
    Block presets; // what runs before the body, for a result that is a reference
    bool has_result, ends_in_return, ends_thread;
    Jump leave, *on_break, *on_continue;
    const Symbol *block_start;
    unsigned statement_depth;
    Names in_memory, not_subscripted; // see survey_addresses
    Error refusal;                    // the first statement that a launcher could not read
};

typedef struct Parser {
    Builder builder;
    Arena *arena;
    Error *error;
    const Control *control; // may be NULL
    Position at;
    Span last;                    // of the token before
    const Token *statement_start; // of an expression whose value is not used
    Preprocessor spec_macros, file_macros;
    Unit functions, file;
    // The file as the host's compiler reads it, without __CUDA_ARCH__; NULL if that is no
    // different.
    Preprocessor *host_macros;
    Unit *host_file;
    struct Launcher *launcher; // set while one is being read
    ARRAY(const char *) imported_macros;
    Names globals;  // to Symbol
    Names imported; // names of the file that the spec lists
    Names strings;  // a launcher's literals, to their handles
    Names arrays;   // buffers that code has declared, by place and type

    Span call_span;             // of the call that is being resolved
    VariableId oldest_assigned; // see Sequence
    unsigned nesting, inlining;
    size_t work, inlined_work;
    uint32_t labels;

    const Expr *launched;                           // NULL unless the host may return
    const Expr *ranks, *launch[LAUNCH_FIELD_COUNT]; // NULL until they are known
    const Expr *team_size, *group_size;
    ExprList counts; // of elements, by BufferId
    VariableId sum_terms;

    uint32_t expression, expression_count; // the number of the full expression being read
    unsigned loop_depth;
    Span volatile_access;     // the latest in memory
    const char *approximated; // a function that was called, whose last bits are not CUDA's
    const Expr *launch_bounds;
    KernelDemands demands;
    ARRAY(struct SharedArray) shared_arrays;
    BufferId own_arrays, first_array; // those in between are of a launcher's other kernels

    bool keeps_host_apart;  // there is a `host_file` even if it is no different
    bool is_hoisting;       // an extent in the kernel is being worked out on the host
    bool is_probing;        // an overload is being tried, so a class may be named
    bool is_one_of_several; // the kernel being read may not be the one launched
    bool counts_terms;      // of each sum(), in `sum_terms`
    bool has_read_late, has_fence;
} Parser;

// stream.c
void parser_start(Parser *p, Arena *arena, Spec *spec, Error *error);
const Token *c_peek(const Parser *p);
const Token *c_next(Parser *p);
bool c_at(const Parser *p, const char *text);
bool c_at_end(const Parser *p);
bool c_consume(Parser *p, const char *text);
void c_expect(Parser *p, const char *text);
void c_expected(Parser *p, const char *what);
// True before each item of a list; reads the commas, and the mark that closes it.
bool c_list_continues(Parser *p, const char *close, size_t items_read);
void c_skip_brackets(Parser *p);
Span c_span_since(const Parser *p, Span start);
Position c_jump_to(Parser *p, Position position); // returns the one before
void c_charge(Parser *p, size_t work);

// Sets errors and code aside while something is read that may be outside the subset.
typedef struct Attempt {
    Error *error, problem;
    Block *block, code;
    Position position;
    Span last;
} Attempt;

void c_attempt(Parser *p, Attempt *attempt);
// Keeps the code. Or else it drops it, goes back to the start, and returns false.
bool c_succeeds(Parser *p, Attempt *attempt);

// Starts a full expression, and returns the number of the one around it.
uint32_t c_begin_expression(Parser *p);
void c_nest(Parser *p);
void c_unnest(Parser *p);
// Both return the int 0.
Operand c_fail(Parser *p, Span span, const char *format, ...) __attribute__((format(printf, 3, 4)));
Operand c_fail_with(Parser *p, Error error);
Operand c_unsupported(Parser *p, Span span, const char *construct);
// Adds a note to the spec, once. Unlike the notes on a file's headers, none of these is left out.
void c_note(Parser *p, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool c_failed(const Parser *p) {
    return p->error->message != NULL;
}

static inline bool c_in_file(const Parser *p) {
    return p->at.frame->unit && p->at.frame->unit->is_file;
}

// Code that runs before the launch sees the file as the host's compiler does.
static inline bool c_sees_host_file(const Parser *p) {
    return p->host_file && p->builder.storage == STORAGE_HOST && !p->is_hoisting;
}

// names.c
typedef struct Name {
    const char *qualifier, *text; // "a::b::", "::" or ""
    Span span;
    const Token *first;
} Name;

typedef struct Meaning {
    const Symbol *symbol;
    Found found;
} Meaning;

Name parse_name(Parser *p);
Viewpoint c_viewpoint(const Parser *p);
// A using-declaration of a library's name gives the name its qualifier.
Meaning c_resolve(Parser *p, Name *name);
// What a spec may also use of its file, where nothing else has the name.
Meaning c_resolve_unlisted(Parser *p, Name name);
bool name_is_standard(Name name);
Symbol *c_declare(Parser *p, const Token *name, Operand operand);
Symbol *c_declare_global(Parser *p, const char *name, Span span, Operand operand);
Operand c_read_symbol(Parser *p, const Symbol *symbol, Span span);
Operand c_unknown_name(Parser *p, Name name, const char *kind);
Position c_inside(Parser *p, Declaration *declaration, const Token *token);

// expression/constants.c
Operand c_read_declared(Parser *p, Declaration *declaration, Span span);
bool c_read_built_in(Parser *p, Name name, Operand *operand);
bool c_is_standard_macro(const char *name);
void c_offer_built_in_values(Suggestion *suggestion);

// expression/literal.c
Operand parse_number(Parser *p);
Operand parse_character(Parser *p);
int64_t c_unit_bytes(const char *name); // of KiB, MiB or GiB; 0 for any other name

// types.c
typedef struct Specifiers {
    const CType *type;
    bool is_shared, is_extern, is_static, is_typedef, is_constexpr;
    uint32_t align;
} Specifiers;

bool c_at_type(Parser *p);
bool c_at_foreign_type(Parser *p); // only while probing
Specifiers parse_specifiers(Parser *p);
// Sets *name to NULL if the declarator has none.
const CType *parse_declarator(Parser *p, const CType *base, const Token **name);
const CType *parse_type(Parser *p);
const CType *parse_decltype(Parser *p); // from its `(` on
// The type that a name of the user's stands for, or NULL. It reads any template arguments.
const CType *parse_type_meant(Parser *p, Meaning meaning, Name name);
// Reads the specifiers of a variable or a typedef of a file, and then its own declarator.
const CType *parse_declared_type(Parser *p, const Declaration *declaration, Specifiers *specifiers);
// Reads the attributes after a declarator.
void parse_trailing_attributes(Parser *p, Specifiers *specifiers);
const Expr *c_scalar_count(Parser *p, const CType *type, Span span); // int64_t

// enums.c. It gives each enumerator that it can read an Operand as its meaning.
const CType *c_enum_type(Parser *p, Declaration *enumeration);

// expression/values.c
const Expr *c_make(Parser *p, Op op, Type type, Span span, const Expr *first, const Expr *second,
                   const Expr *third);
const Expr *c_integer(Parser *p, Type type, int64_t value, Span span);
const Expr *c_converted(Parser *p, const Expr *expr, Type type);
const Expr *c_placed(Parser *p, const Expr *expr, Span span); // a copy that reports point to there
// An expression that keeps its value whatever is assigned later.
const Expr *c_pinned(Parser *p, const Expr *expr);
// The constant that the code comes to, or NULL. Its variables are those from `first` on.
const Expr *c_folded(Parser *p, const Code *code, VariableId first);
// Reads an expression, whose value is a constant if it can be worked out here.
Operand parse_folded(Parser *p, Operand (*parse)(Parser *p));
Operand c_value_from(const Expr *expr);
Operand c_pointer_to(Parser *p, const Expr *pointer, const CType *target);
Operand c_null(Parser *p, Span span);
Operand c_void_value(Span span);
Operand c_value_of(Parser *p, Operand operand); // loads it; an array becomes a pointer
const Expr *c_number_of(Parser *p, Operand operand);
const Expr *c_integer_of(Parser *p, Operand operand);
const Expr *c_pointer_of(Parser *p, Operand operand);
const Expr *c_condition_of(Parser *p, Operand operand);
const Expr *c_size_of(Parser *p, Operand operand); // as an int64_t that may not be wrapped
Operand c_convert(Parser *p, Operand operand, const CType *type);
Operand c_cast(Parser *p, Operand operand, const CType *type, Span span);
Operand c_reinterpret(Parser *p, Operand operand, const CType *type, Span span);

// expression/objects.c
Operand c_new_cells(Parser *p, const char *name, const CType *type, Span span);
Operand c_load(Parser *p, Operand object);
Operand c_store(Parser *p, Operand object, Operand value, Span span);
Operand c_address_of(Parser *p, Operand object, Span span);
Operand c_dereference(Parser *p, Operand pointer, Span span);
Operand c_moved_by(Parser *p, Operand pointer, const Expr *steps, Span span);
Operand c_subscript(Parser *p, Operand base, Operand index, Span span);
Operand c_member(Parser *p, Operand vector, const Token *name);
// The same object, or for a value the same value, whatever is assigned later.
Operand c_pin_object(Parser *p, Operand object);

// expression/references.c
bool c_is_object(const Operand *operand);
bool c_is_lvalue(const Operand *operand);
Operand c_with_referent(Parser *p, Operand value, Operand object);
// Finds the object that a reference of this type binds to. False if it binds to a temporary.
bool c_bind_reference(Parser *p, const CType *type, Operand given, Operand *object);
// Makes the variables from `first` on undefined, for code that assigns them only on some paths.
void c_preset(Parser *p, VariableId first, Block *into);

// An operand reads its variables only where it is used. So one that C++ evaluates before some code
// must be frozen, if that code assigns a variable that is older than itself.
typedef struct Sequence {
    size_t first_statement;
    VariableId first_variable, oldest_assigned;
} Sequence;

Sequence c_sequence_start(Parser *p);
bool c_sequence_end(Parser *p, Sequence sequence); // whether the code did so
Block c_detach(Parser *p, Sequence sequence);      // takes the code out of the block
void c_freeze(Parser *p, Sequence sequence, Operand *operands, size_t count);

// expression/conditional.c
Operand parse_conditional(Parser *p);
Operand c_choice(Parser *p, const Expr *condition, Operand first, Operand second, Span span);
Operand c_load_choice(Parser *p, Operand object);
void c_store_choice(Parser *p, Operand object, Operand value, Span span);
Operand c_pin_choice(Parser *p, Operand object);

// expression/operators.c
Operand c_apply_unary(Parser *p, const Token *mark, Operand operand);
Operand c_apply_binary(Parser *p, Op op, Operand left, Operand right);

// expression/binary.c
Operand parse_expression(Parser *p);
Operand parse_assignment(Parser *p);
Operand parse_binary(Parser *p);
Operands parse_arguments(Parser *p);

// expression/primary.c
Operand parse_unary(Parser *p);
Operand parse_construction(Parser *p, const CType *type, Span start);

// call/
// False, with nothing read, if none of the user's functions is meant.
bool parse_call(Parser *p, Found found, Name name, Operand *result);
// Refuses an operator that the user has overloaded for these operands.
void c_refuse_overloaded(Parser *p, const char *mark, const Operand *operands, size_t count);
bool c_is_same_parameter(Parser *p, const CType *a, const CType *b);
// The kernel's explicit specialization for these arguments, or NULL. Its template is bound.
Declaration *c_find_specialization(Parser *p, Declaration *kernel, TemplateArguments arguments);
Operand c_call_function(Parser *p, Declaration *function, Operands arguments, Span span);
Operand c_call_overloads(Parser *p, DeclarationList functions, Operands arguments, Span span);
TemplateArgument parse_template_argument(Parser *p);
// Reads a template's parameter up to its default. The type is NULL if it stands for a type.
const Token *parse_template_parameter(Parser *p, const CType **type);
void c_bind_template_parameter(Parser *p, const Token *name, const CType *type,
                               TemplateArgument argument);
const CType *parse_parameter(Parser *p, const Token **name);
void c_skip_default(Parser *p, const char *close);
// Whether the item of a list that starts here has a `...`, which only a launcher may write.
bool c_at_pack(const Parser *p, const char *close);
void c_check_function(Parser *p, Declaration *function);

// launcher/: what only a launcher may do. Each that returns a bool reads nothing if it is false.
void launcher_statement(Parser *p, void (*parse)(Parser *p));
// Takes the place of what `found` holds, where CUDA's runtime or the spec defines the name.
Found launcher_lookup(Parser *p, Name name, Found found);
bool parse_launcher_name(Parser *p, Name name, Found found, Operand *result);
bool parse_launcher_primary(Parser *p, Operand *result);
bool parse_launcher_postfix(Parser *p, Operand *operand);
// Reads a template argument or a type that is outside the subset, up to one of these marks.
const CType *parse_spelling(Parser *p, const char *ends);
const CType *launcher_function_type(void); // of a pointer to any function
const CType *parse_record_type(Parser *p, Declaration *declaration, Name name);
bool parse_static_member(Parser *p, Meaning *meaning, Name *name); // as in Traits<T>::size
Operand record_new_cells(Parser *p, const char *name, const CType *type, Span span);
Operand record_copy(Parser *p, const char *name, Operand object);
void record_assign(Parser *p, Operand object, Operand value, Span span);
// Reads what follows in braces or parentheses. Without `is_given`, it makes the default.
Operand parse_record_value(Parser *p, const CType *type, bool is_given, Span span);
// The variable that a declaration makes of this value.
Operand record_variable(Parser *p, const char *name, Operand value);
// Calls a member operator; `mark` is its first token, such as "[" or "bool". `argument` may be
// NULL.
Operand record_apply(Parser *p, Operand object, const char *mark, const Operand *argument);
Operand record_declare_array(Parser *p, const CType *type, const Token *name, bool has_values);
Operand record_element(Parser *p, Operand pointer, Span span); // that it points to
uint32_t record_size(Parser *p, const CType *type, Span span);
// A stand-in for the object's address that a variable can hold, or NULL.
const Expr *launcher_address(Parser *p, Operand object);
// Reads the call of a function that only fetches the current stream or device.
bool parse_accessor_call(Parser *p, Found found, Name name, Operand *result);
// A std::integral_constant as the number that it converts to; any other operand itself.
Operand record_unwrap(Parser *p, Operand operand);
Operand parse_variable_instance(Parser *p, Declaration *variable, Name name);
const CType *parse_alias_instance(Parser *p, Declaration *alias, Name name);
void record_start_constructor(Parser *p, const Declaration *function);

// builtins/
bool parse_built_in_call(Parser *p, Name name, Operand *result);
bool c_is_cuda_function(const char *name); // whether CUDA declares it in the global namespace
void c_offer_built_in_functions(Suggestion *suggestion);

// statement/declaration.c
void parse_declaration(Parser *p);
// Declares a variable with this value; without one, `given` is NULL.
Symbol *c_bind_name(Parser *p, const Token *name, const CType *type, const Operand *given);
void survey_addresses(Parser *p, const Token *first, const Token *end);

// statement/arrays.c
Operand c_declare_array(Parser *p, Specifiers specifiers, const CType *type, const Token *name);
Operand c_new_buffer(Parser *p, Specifiers specifiers, const CType *type, const Token *name,
                     bool is_initialized);
Operand parse_braced_value(Parser *p, const CType *type);
// Leaves each __shared__ array the alignment that it is sure to have.
void c_align_shared_arrays(Parser *p);

// statement/statement.c
void parse_statement(Parser *p);
void parse_statements(Parser *p); // up to a `}` or the end
void c_skip_statement(Parser *p);
void c_take(Parser *p, Jump *jump, Span span);
Block parse_function_body(Parser *p);
void c_append_scope(Parser *p, Jump jump, Block body, Span span);

// statement/switch.c
void parse_switch(Parser *p);

// host.c
// Adds the code to the host's, and returns its value as a constant or a variable. With `fallback`,
// the code runs only if the host did not return, and that is the value otherwise.
const Expr *host_value(Parser *p, Code code, const Expr *fallback);
VariableId host_variable(Parser *p, const Expr *value);
// Gives the next buffer its extents, of which there is at least one.
void host_extents(Parser *p, Buffer *buffer, const ExprList *extents);
const Expr *parse_hoisted(Parser *p); // an int64_t that is known before the launch
