// Calls of the user's functions: which overload is meant, with which template arguments.
//
// The code is taken to be valid C++. So where C++ finds a call ambiguous any answer will do, and
// where it picks a function, this picks the same one or refuses the call.
#pragma once

#include "model/front/c/parser.h"

typedef struct Call {
    Name name;
    bool has_list; // of template arguments, which may be empty
    TemplateArguments given;
    Operands arguments;
    Span span;
} Call;

// The ranks of C++'s implicit conversions.
enum {
    RANK_EXACT,
    RANK_PROMOTION,
    RANK_CONVERSION,
    RANK_USER,    // to or from a class
    RANK_LENIENT, // C++ has none, but a spec may mix types that hold the same bits
    RANK_NONE,
};

// In each of these, less is better.
typedef struct Conversion {
    unsigned rank;
    unsigned detail;  // within the rank
    unsigned binding; // among references; 0 if it is none
} Conversion;

typedef struct Parameter {
    const CType *type; // with all that was deduced filled in
    Conversion conversion;
    unsigned specificity; // more for a pattern that fewer types fit
    bool must_be_exact;   // something is deduced from it
} Parameter;

// How one function fits a call.
typedef struct Match {
    Declaration *function;
    TemplateArguments template_arguments; // one that is all zeroes takes its default
    ARRAY(Parameter) parameters;
    bool is_template, is_viable;
    Error problem; // why it is not viable; or, if it may be, why it could not be read
} Match;

// Sets errors and code aside while a function that may not be the one is read.
typedef struct Probe {
    Error *error;
    Block *block, unused;
    Position position;
    Span last;
    bool was_probing;
} Probe;

// match.c
void probe_start(Parser *p, Probe *probe, Declaration *function, Error *aside);
void probe_end(Parser *p, const Probe *probe);
Match match_function(Parser *p, const Call *call, Declaration *function);
// Moves to the first parameter.
void parse_parameters_start(Parser *p, const Declaration *function);
const CType *parse_result_type(Parser *p, const Declaration *function);

// conversion.c. The parameter's type is no longer open.
Conversion conversion_of(Parser *p, const CType *parameter, const Operand *argument);
// Negative if `a` is better, positive if `b` is, and else 0.
int conversion_compare(Conversion a, Conversion b);
// What a parameter of this pattern deduces from.
const CType *conversion_source(Parser *p, const CType *pattern, const Operand *argument);

// template.c
// Declares the function's template parameters. With `symbols`, those that have no argument yet are
// left open, to be deduced into `arguments`. False if the arguments are of the wrong kind or
// number.
bool template_bind(Parser *p, const Declaration *function, TemplateArguments *arguments,
                   Symbol ***symbols);
// The explicit specialization that takes the template's place in this call, or NULL.
Declaration *template_specialization(Parser *p, const Call *call, const Match *match);

// overload.c. The function is NULL after an error, or if CUDA's own of that name is meant.
Match overload_resolve(Parser *p, const Call *call, Found found);
// The definition that belongs to a prototype, or NULL after an error.
Declaration *overload_definition(Parser *p, const Call *call, const Match *match);

// inline.c
Call parse_callee(Parser *p, Name name); // reads any template arguments
void add_default_arguments(Parser *p, Call *call, const Match *match);
// The definition that runs, or NULL after an error. It completes the arguments of both kinds.
Declaration *call_target(Parser *p, Call *call, Match *match);
