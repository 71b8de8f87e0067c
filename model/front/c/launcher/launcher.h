// Reads a host function that launches kernels.
//
// It becomes host code. Each `<<<...>>>` is a site, which leaves its number, its kernel and its
// operands in host variables. A statement that cannot be read is a site too, with a refusal in
// place of a launch, and so is a second launch on one path. So a launcher may hold any C++ on the
// paths that the params do not take, and which sites they reach is found, and proved, as it is for
// the instances of a compiled kernel.
#pragma once

#include "model/front/c/front.h"

// What is no buffer, but can be pointed to. Until the launcher has been read, it is an OP_BUFFER
// with one of these numbers.
enum {
    HANDLE_STRING = 1 << 30,                       // whose text is not known
    HANDLE_STREAM,                                 // or anything else that may or may not be null
    HANDLE_OTHER_KERNEL,                           // one whose launches are not asked for
    HANDLE_FIRST_KERNEL,                           // plus its place in Launcher.kernels
    HANDLE_FIRST_TEXT = HANDLE_STRING + (1 << 28), // plus its number among Parser.strings
    HANDLE_FIRST_LIST = HANDLE_STRING + (1 << 29), // plus its place in Launcher.attribute_lists
};

// A kernel with its template arguments. Those at the end that it lacks take their defaults.
typedef struct NamedKernel {
    Declaration *function;
    TemplateArguments arguments; // a value is a constant or a host variable
    const char *signature;       // "(int, float *)" if the name is overloaded; else NULL
    const char *identity;
} NamedKernel;

enum {
    SITE_GRID,
    SITE_BLOCK = SITE_GRID + 3,
    SITE_SHARED_BYTES = SITE_BLOCK + 3,
    SITE_CLUSTER,
    SITE_HAS_CLUSTER = SITE_CLUSTER + 3, // from here on, each is 0 or 1
    SITE_COOPERATIVE,
    SITE_DEPENDENT,
    SITE_VALUE_COUNT
};

typedef struct LaunchSite {
    Span span;
    Error refusal;                        // if it has a message, there is nothing more
    const Expr *values[SITE_VALUE_COUNT]; // int64_t
    Operands arguments;                   // over host variables
    bool copies_bytes;                    // of the arguments, where a call would convert them
} LaunchSite;

typedef enum KernelAttribute {
    ATTRIBUTE_SHARED_LIMIT,
    ATTRIBUTE_NON_PORTABLE_CLUSTER,
    ATTRIBUTE_COUNT
} KernelAttribute;

// A call of cudaFuncSetAttribute. Its variables are 0 unless it has run.
typedef struct AttributeCall {
    KernelAttribute attribute;
    VariableId kernel, value;
} AttributeCall;

typedef struct Launcher {
    Declaration *function;
    const char *wanted; // the only kernel whose launches count, or NULL for all
    bool is_compiled;

    // The results. Each expression is a constant or a host variable.
    ARRAY(LaunchSite) sites;
    ARRAY(NamedKernel) kernels;
    const Expr *site;                        // int: 0 for none, or a site's place from 1
    const Expr *kernel;                      // int: a handle
    const Expr *values[SITE_VALUE_COUNT];    // of the site that was reached
    const Expr *attributes[ATTRIBUTE_COUNT]; // int64_t: its kernel's, or -1; NULL if never set

    Block presets, code, *outer;
    Position before;
    Jump stop;
    ARRAY(AttributeCall) attribute_calls;
    Operands attribute_lists; // of cudaLaunchAttribute
    const Expr *const
        *temporary;    // the cells of the object that was last made, until it gets a name
    Span statement;    // the first token of the user's statement that is being read
    Error lost_launch; // of the first statement that could not be read, and declares or may launch
    Unit library;
    Names used_names; // those of the library that the user's code has named
    Names records;    // by spelling, to CType
} Launcher;

// launcher.c. In between, the caller declares the function's parameters.
void launcher_start(Parser *p, Launcher *launcher);
void launcher_finish(Parser *p);
const Expr *launcher_handle(Parser *p, uint32_t handle, Span span);
// A new variable that holds `preset` until the launcher assigns it.
const Expr *launcher_variable(Parser *p, const Expr *preset);
// A copy of a value as it is now, which can be read once the launcher has ended.
const Expr *launcher_keep(Parser *p, const Expr *value);
// The span, unless it is in the library's text: then that of the user's statement.
Span launcher_place(const Parser *p, Span span);
// Ends the launcher at a site that is an error if the params reach it.
void launcher_refuse(Parser *p, Error refusal);
// Ends it as a failed check does, unless the condition holds.
void launcher_require(Parser *p, const Expr *condition, Span span, const char *message);

// sites.c
bool parse_kernel(Parser *p, Name name, Found found, Operand *result);
bool launcher_at_launch(const Token *token);
Operand parse_launch(Parser *p, Operand kernel);             // through a variable
LaunchSite launcher_new_site(Parser *p, Span span);          // of one thread, with no attributes
void parse_launch_shapes(Parser *p, LaunchSite *site);       // "grid, block"
void parse_launch_shared_bytes(Parser *p, LaunchSite *site); // ", bytes" if that follows
void launcher_launch(Parser *p, const Expr *kernel, LaunchSite site);
Operand parse_set_attribute(Parser *p, Name name);

// configured.c
void parse_configured_launch(Parser *p, Name name);

// addresses.c
bool parse_address_list(Parser *p); // false if the statement is no `void *name[] = {&a, ...};`
void parse_launch_by_addresses(Parser *p, Name name, bool is_cooperative);

// library.c
void library_index(Parser *p);
Declaration *library_find(Parser *p, const char *space, const char *name);
const CType *library_type(Parser *p, const char *space, const char *name);
bool library_is(const Parser *p, const CType *type, const char *name); // this struct of the library
// What a std::optional holds; any other type itself.
const CType *library_held_type(Parser *p, const CType *type);
bool found_is_defined(Found found);

// tensors.c: without `sizes`, `data` is a whole buffer; without `strides`, it is contiguous.
void tensor_fill(Parser *p, Operand tensor, Operand data, const ExprList *sizes,
                 const ExprList *strides);

// runtime.c
bool runtime_is_stream(const CType *type);
Operand runtime_string(Parser *p, const char *literal, Span span); // with its quotes; or NULL
Operand runtime_stream(Parser *p, Span span);

// unread.c
// How an error ends that a spec can mend. A draft takes this advice.
#define TARGET_ADVICE "; make `target` one device, such as h100"
#define STAND_IN_ADVICE "; in its place, the spec can give " // one of these, and a name in quotes:
#define NUMBER_STAND_IN "a param"
#define FLAG_STAND_IN "a bool param"
#define POINTER_STAND_IN "a buffer"
#define TENSOR_STAND_IN "a tensor's buffer"
// Whether the function, or one that it mentions, has a `<<<`.
bool launcher_may_launch(Parser *p, const Declaration *function);
bool launcher_takes_only_values(const Declaration *function);
// Fails unless code that was skipped, such as a stream, can neither launch nor assign a variable.
void launcher_require_no_effect(Parser *p, TokenRange code);
// Where a parameter's default or the next parameter starts, whatever its type is.
const Token *launcher_parameter_end(const Token *token);
// A name that is an error to use. `why` completes "'x' is needed here, and ...".
void launcher_declare_unknown(Parser *p, const Token *name, const char *why);
const char *launcher_cause(Parser *p, Error problem); // "line 3 cannot be read: ..."

// spelling.c
const CType *launcher_foreign_type(Parser *p, const char *spelling);
const char *spell_number(Arena *arena, Type type, uint64_t bits);
// NULL if it is a value that is no constant.
const char *spell_argument(Parser *p, const TemplateArgument *argument);

// pointers.c: takes the pointer variables out of the launcher's code.
typedef struct Pointers Pointers;
Pointers *pointers_split(Parser *p, Block *code, Block *presets);
const Expr *pointers_origin(Pointers *pointers, const Expr *pointer); // int: its handle, if any
// The pointer as the kernel gets it, or NULL if it may be a handle.
const Expr *pointers_rebuild(Pointers *pointers, const Expr *pointer);

// records.c
typedef struct RecordField {
    const char *name; // NULL for the base class
    const CType *type;
    size_t first, count; // of its cells; none if it has a problem
    Declaration *declaration;
    const Token *initializer; // its `=` or `{`, or NULL
    Error problem;
} RecordField;

// An object is a row of cells, of which the first is a constant so that there always is one. The
// cells of a field that the spec does not give are OP_UNDEFINED.
typedef struct Record {
    Declaration *declaration; // NULL if it is not defined
    const Symbol *scope;      // its template's parameters, and then its static members
    ARRAY(RecordField) fields;
    DeclarationList methods, constructors;
    size_t cell_count;
    bool is_read, is_open;
    Error problem;     // why nothing of it can be used
    Error gap;         // why `fields` is not all that it holds
    Error special;     // why objects cannot be made or copied
    Declaration *call; // a lambda's
} Record;

const Record *record_of(Parser *p, const CType *type, Span span); // NULL after an error
const Symbol *record_find_static(const Record *record, const char *name);
// Adds a symbol for each of these members to the parser's locals.
void record_declare_members(Parser *p, const DeclarationList *members);

// objects.c
Operand record_field(Parser *p, Operand object, const RecordField *field);
const Symbol *record_find_member(Parser *p, Operand object, const char *name); // or NULL
Operand record_member(Parser *p, Operand object, const char *name); // a field that it must have
Operand parse_member(Parser *p, Operand object);
Operand record_default(Parser *p, const CType *type, bool zeroes, Span span);

// lambdas.c
Operand parse_lambda(Parser *p);
