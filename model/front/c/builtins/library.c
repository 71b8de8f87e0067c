// The parts of CUDA's and C++'s libraries that are most simply said in the language itself.
#include <math.h>

#include "model/front/c/builtins/builtins.h"
#include "model/numerics/number.h"

typedef struct Definition {
    const char *names, *result, *rest;
} Definition;

static const Definition definitions[] = {
    {"__half2float", "float", "(half x) { return x; }"},
    {"__bfloat162float", "float", "(bf16 x) { return x; }"},
    {"__float2half __float2half_rn", "half", "(float x) { return x; }"},
    {"__float2bfloat16 __float2bfloat16_rn", "bf16", "(float x) { return x; }"},
    {"__int2half_rn", "half", "(int x) { return x; }"},
    {"__int2float_rn", "float", "(int x) { return x; }"},
    {"__float2int_rz", "int", "(float x) { return x; }"},
    {"__float2int_rd", "int", "(float x) { return floorf(x); }"},
    {"__float2int_ru", "int", "(float x) { return ceilf(x); }"},
    {"__half22float2 __bfloat1622float2", "float2", "(auto v) { return {v.x, v.y}; }"},
    {"__float22half2_rn", "half2", "(float2 v) { return {v.x, v.y}; }"},
    {"__floats2half2_rn", "half2", "(float x, float y) { return {x, y}; }"},
    {"__halves2half2", "half2", "(half x, half y) { return {x, y}; }"},
    {"__floats2bfloat162_rn", "nv_bfloat162", "(float x, float y) { return {x, y}; }"},
    {"__low2half", "half", "(half2 v) { return v.x; }"},
    {"__high2half", "half", "(half2 v) { return v.y; }"},
    {"__frcp_rn", "float", "(float x) { return 1.0f / x; }"},
    {"__float_as_int", "int", "(float x) { return wrapping(int(__float_as_uint(x))); }"},
    {"__int_as_float", "float", "(int x) { return __uint_as_float(x); }"},
    {"isnan", "bool", "(auto x) { return x != x; }"},
    {"isinf", "bool", "(auto x) { return fabs(double(x)) == INFINITY; }"},
    {"isfinite", "bool", "(auto x) { return fabs(double(x)) < INFINITY; }"},
    {"truncf", "float", "(float x) { return trunc(x); }"},
    {"trunc", "auto", "(auto x) { return x < 0 ? ceil(x) : floor(x); }"},
    {"roundf", "float", "(float x) { return round(x); }"},
    {"round", "auto",
     "(auto x) { auto t = trunc(x); return fabs(x - t) < 0.5f ? t : x < 0 ? t - 1 : t + 1; }"},
    {"rintf nearbyintf", "float",
     "(float x) { return copysignf(fabsf(x) < 0x1p23f ? fabsf(x) + 0x1p23f - 0x1p23f : x, x); }"},
    {"__float2int_rn", "int", "(float x) { return rintf(x); }"},
    {"copysignf", "float",
     "(float x, float y) { return __uint_as_float(__float_as_uint(x) & INT32_MAX | "
     "__float_as_uint(y) & 1u << 31); }"},
    {"cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion", "void", "() {}"},
    {"__builtin_assume", "void", "(bool holds) { assert(holds); }"},
    {"clamp", "auto", "(auto x, auto low, auto high) { return min(max(x, low), high); }"},
    {"std::clamp", "const auto &",
     "(const auto &x, const auto &low, const auto &high) { return std::min(std::max(x, low), "
     "high); }"},
    {"swap", "void", "(auto &a, auto &b) { auto kept = a; a = b; b = kept; }"},
    {"__builtin_expect", "long", "(long x, long) { return x; }"},
    {"__umulhi", "unsigned",
     "(unsigned a, unsigned b) { return uint64_t(wrapping(a)) * wrapping(b) >> 32; }"},
    {"__popc __builtin_popcount", "int",
     "(unsigned x) { int n = 0; for (int b = 0; b < 32; b++) n += x >> b & 1; return n; }"},
    {"__clz __builtin_clz", "int",
     "(unsigned x) { int n = 0; while (n < 32 && x >> (31 - n) == 0) n++; return n; }"},
    {"__ffs __builtin_ffs", "int",
     "(unsigned x) { int n = 0; while (n < 32 && !(x >> n & 1)) n++; return n < 32 ? n + 1 : 0; }"},
};

// A function of <cmath>, on `x` and perhaps `y`. The host's is the C library's own. The kernel's
// lets its indexing be checked, though its last bits are not CUDA's. Whole powers and their
// logarithms are exact, since code makes sizes of them.
typedef struct Approximation {
    const char *names; // those that end in f, or in _rn, take floats
    LibraryFunction on_host;
    const char *body;
} Approximation;

static const Approximation approximations[] = {
    {"exp __expf", LIBRARY_EXP, "return expf(x);"},
    {"log __logf", LIBRARY_LOG, "return logf(x);"},
    {"rsqrt __frsqrt_rn", LIBRARY_NONE, "return 1 / sqrt(x);"},
    {"exp2 exp2f", LIBRARY_EXP2,
     "bool is_whole = floor(x) == x && fabs(x) < 127; return is_whole ?"
     " __uint_as_float(int(x) + 127 << 23) : expf(x * 0.69314718f);"},
    {"log2 log2f __log2f", LIBRARY_LOG2,
     "float r = logf(x) * 1.44269504f; return __float_as_uint(x) & 0x7fffff ? r : rintf(r);"},
    {"log1pf", LIBRARY_LOG1P,
     "return fabsf(x) < 0.01f ? x * (1 - x / 2 + x * x / 3) : logf(1 + x);"},
    {"sin sinf __sinf", LIBRARY_SIN,
     "double r = x - 2 * M_PI * floor(x / (2 * M_PI) + 0.5), term = r, total = r;"
     " for (int k = 2; k < 24; k += 2) total += term *= -r * r / (k * (k + 1)); return total;"},
    {"cos cosf __cosf", LIBRARY_COS, "return sin(x + M_PI / 2);"},
    {"__fdividef", LIBRARY_NONE, "return x / y;"},
    {"pow powf __powf", LIBRARY_POW,
     "double a = x, b = a * a, c = b * b, d = c * c, e = d * d, f = e * e;"
     " if (floor(y) == y && fabs(y) < 64) { int k = fabs(y); double t = (k & 1 ? a : 1) * (k & 2 ? "
     "b : 1) *"
     " (k & 4 ? c : 1) * (k & 8 ? d : 1) * (k & 16 ? e : 1) * (k & 32 ? f : 1); return y < 0 ? 1 / "
     "t : t; }"
     " float size = y == 0 ? 1 : expf(y * logf(fabsf(x)));"
     " return x >= 0 ? size : floorf(y) != y ? NAN : floorf(y / 2) * 2 == y ? size : -size;"},
    {"tanh tanhf", LIBRARY_TANH,
     "float s = x * x;"
     " return s < 0.01f ? x * (1 - s / 3 + s * s * 2 / 15) : 1 - 2 / (expf(2 * x) + 1);"},
    // Abramowitz and Stegun, formula 7.1.26.
    {"erf erff", LIBRARY_ERF,
     "double t = 1 / (1 + 0.3275911 * fabsf(x)), e = 1 - expf(-x * x) * t *"
     " (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 +"
     " t * 1.061405429)))); return x < 0 ? -e : e;"},
};

static const Definition *find_definition(const char *name) {
    for (size_t i = 0; i < COUNT_OF(definitions); i++)
        if (token_is_any(&(Token){.text = name}, definitions[i].names))
            return &definitions[i];
    return NULL;
}

static const Approximation *find_approximation(const char *name) {
    for (size_t i = 0; i < COUNT_OF(approximations); i++)
        if (token_is_any(&(Token){.text = name}, approximations[i].names))
            return &approximations[i];
    return NULL;
}

bool is_library_function(const char *name) {
    return find_definition(name) || find_approximation(name);
}

// Its variables lose their names, which are none of the user's.
static Operand call_text(Parser *p, const char *text, Operands arguments, Span span) {
    Unit *unit = arena_make(p->arena, Unit);
    unit_index(p->arena, unit, lex(p->arena, snippet_at(text, span)).items);
    size_t first = p->builder.spec->variables.count, emitted = p->builder.block->count;
    Operand result = c_call_function(p, unit->declarations.items[0], arguments, span);
    for (size_t id = first; id < p->builder.spec->variables.count; id++)
        p->builder.spec->variables.items[id].name = NULL;
    for (size_t i = emitted; i < p->builder.block->count; i++)
        if (p->builder.block->items[i]->kind == STMT_LOOP)
            p->builder.block->items[i]->loop.counter = NO_VARIABLE;
    return result;
}

static Operand parse_approximation(Parser *p, Name name, const Approximation *function) {
    size_t count = function->on_host == LIBRARY_POW || strcmp(name.text, "__fdividef") == 0 ? 2 : 1;
    Operand *arguments = parse_counted_arguments(p, name, count, count);
    Span span = c_span_since(p, name.span);
    bool takes_floats = strcmp(name.text, "erf") != 0 && name.text[strlen(name.text) - 1] == 'f';
    Type type = takes_floats || name.text[0] == '_' ? TYPE_F32 : real_type(arguments, count);
    if (p->builder.storage == STORAGE_HOST && function->on_host != LIBRARY_NONE) {
        const Expr *x = c_converted(p, c_number_of(p, arguments[0]), type);
        const Expr *y = count > 1 ? c_converted(p, c_number_of(p, arguments[1]), type) : x;
        Intrinsic call = {INTRINSIC_LIBRARY, .flags = (uint8_t)function->on_host};
        return c_value_from(
            build_bounded(&p->builder, build_intrinsic(&p->builder, call, type, span, x, y, NULL)));
    }
    const char *real = type_name(type);
    const char *text = arena_format(p->arena, "%s approximation(%s x, %s y) { %s }", real, real,
                                    real, function->body);
    arguments[0] = c_value_of(p, arguments[0]);
    Operand pair[] = {arguments[0], arguments[count - 1]};
    Operand result = call_text(p, text, (Operands){pair, COUNT_OF(pair), COUNT_OF(pair)}, span);
    p->approximated = name.text;
    return result;
}

bool parse_library_call(Parser *p, Name name, Operand *result) {
    const CType *vector = strncmp(name.text, "make_", strlen("make_")) == 0
                              ? ctype_named(p->arena, name.text + strlen("make_"))
                              : NULL;
    const Approximation *approximation = find_approximation(name.text);
    const Definition *definition =
        strstr(name.qualifier, "std")
            ? find_definition(arena_format(p->arena, "std::%s", name.text))
            : NULL;
    if (!definition)
        definition = find_definition(name.text);
    if (vector) {
        *result = parse_construction(p, vector, name.span);
    } else if (approximation) {
        *result = parse_approximation(p, name, approximation);
    } else if (definition) {
        Operands arguments = parse_arguments(p);
        *result = call_text(
            p, arena_format(p->arena, "%s %s%s", definition->result, name.text, definition->rest),
            arguments, c_span_since(p, name.span));
    }
    return vector || approximation || definition;
}

static Operand numeric_limit(Parser *p, Type type, const Token *member) {
    bool is_top = token_is(member, "max");
    if (type_is_integer(type) && token_is_any(member, "max min lowest"))
        return c_value_from(
            c_integer(p, type, (int64_t)(is_top ? type_max(type) : type_min(type)), member->span));
    if (!type_is_float(type) || !token_is_any(member, "max lowest infinity epsilon"))
        return c_unsupported(p, member->span, "this member of numeric_limits");
    double value = token_is(member, "infinity")  ? INFINITY
                   : token_is(member, "epsilon") ? float_epsilon(type)
                                                 : (is_top ? 1 : -1) * float_largest(type);
    return c_value_from(build_constant(&p->builder, type, float_encode(type, value), member->span));
}

bool parse_type_trait(Parser *p, Name name, Operand *result) {
    const Token word = {.text = name.text};
    if (!token_is_any(&word, "numeric_limits is_same is_same_v"))
        return false;
    c_expect(p, "<");
    const CType *type = parse_type(p);
    const CType *other =
        token_is(&word, "numeric_limits") ? type : (c_expect(p, ","), parse_type(p));
    bool is_same = ctype_identical(type, other);
    // A type that a launcher knows only by its spelling may be another name for any.
    if (!is_same && p->launcher && (type->shape == SHAPE_FOREIGN || other->shape == SHAPE_FOREIGN))
        c_unsupported(p, name.span, "comparing a type whose definition is not known");
    c_expect(p, ">");
    *result = c_value_from(c_integer(p, TYPE_BOOL, is_same, name.span));
    if (token_is(&word, "is_same_v"))
        return true;
    c_expect(p, "::");
    if (token_is(&word, "is_same")) {
        c_expect(p, "value");
    } else {
        // The standard's template knows none of these, and gives 0 for every limit.
        if (!ctype_is_number(type) || type->enumeration ||
            (ctype_is_class(type) && c_in_file(p) && !strstr(name.qualifier, "cuda")))
            c_unsupported(
                p, name.span,
                arena_format(p->arena, "std::numeric_limits of %s", ctype_name(p->arena, type)));
        *result = numeric_limit(p, type->scalar, c_next(p));
        if (!c_failed(p))
            result->type = ctype_plain(p->arena, type);
        parse_counted_arguments(p, name, 0, 0);
    }
    return true;
}
