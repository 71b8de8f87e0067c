// Names that code reads but does not declare: CUDA's own, and the constants of a file.
#include <float.h>
#include <math.h>

#include "model/eval/eval.h"
#include "model/front/c/parser.h"

#define LIMITS(stem, type, min, max)                                                               \
    {stem "_MIN", type, min}, {                                                                    \
        stem "_MAX", type, max                                                                     \
    }

static const struct {
    const char *name;
    Type type;
    int64_t value;
} integers[] = {
    {"true", TYPE_BOOL, 1},
    {"false", TYPE_BOOL, 0},
    {"warpSize", TYPE_I32, WARP_SIZE},
    {"CHAR_BIT", TYPE_I32, 8},
    LIMITS("INT8", TYPE_I32, INT8_MIN, INT8_MAX),
    LIMITS("INT16", TYPE_I32, INT16_MIN, INT16_MAX),
    LIMITS("SHRT", TYPE_I32, INT16_MIN, INT16_MAX),
    LIMITS("INT32", TYPE_I32, INT32_MIN, INT32_MAX),
    LIMITS("INT", TYPE_I32, INT32_MIN, INT32_MAX),
    LIMITS("INT64", TYPE_I64, INT64_MIN, INT64_MAX),
    LIMITS("LONG", TYPE_I64, INT64_MIN, INT64_MAX),
    LIMITS("LLONG", TYPE_I64, INT64_MIN, INT64_MAX),
    LIMITS("PTRDIFF", TYPE_I64, INT64_MIN, INT64_MAX),
    LIMITS("INTPTR", TYPE_I64, INT64_MIN, INT64_MAX),
    {"UINT8_MAX", TYPE_I32, UINT8_MAX},
    {"UCHAR_MAX", TYPE_I32, UINT8_MAX},
    {"UINT16_MAX", TYPE_I32, UINT16_MAX},
    {"USHRT_MAX", TYPE_I32, UINT16_MAX},
    {"UINT32_MAX", TYPE_U32, UINT32_MAX},
    {"UINT_MAX", TYPE_U32, UINT32_MAX},
    {"UINT64_MAX", TYPE_U64, -1},
    {"ULONG_MAX", TYPE_U64, -1},
    {"ULLONG_MAX", TYPE_U64, -1},
    {"UINTPTR_MAX", TYPE_U64, -1},
    {"SIZE_MAX", TYPE_U64, -1},
};

static const struct {
    const char *name;
    Type type;
    double value;
} floats[] = {
    {"INFINITY", TYPE_F32, INFINITY},
    {"CUDART_INF_F", TYPE_F32, INFINITY},
    {"NAN", TYPE_F32, NAN},
    {"FLT_MAX", TYPE_F32, FLT_MAX},
    {"FLT_MIN", TYPE_F32, FLT_MIN},
    {"FLT_EPSILON", TYPE_F32, FLT_EPSILON},
    {"DBL_MAX", TYPE_F64, DBL_MAX},
    {"DBL_MIN", TYPE_F64, DBL_MIN},
    {"DBL_EPSILON", TYPE_F64, DBL_EPSILON},
    {"M_PI", TYPE_F64, M_PI},
};

typedef enum Where { IN_INDEX, IN_LAUNCH, IN_TEAM_SIZE, IN_GROUP_SIZE, IN_RANKS } Where;

typedef struct Coordinate {
    const char *name;
    Where where;
    unsigned first, width;
} Coordinate;

static const Coordinate coordinates[] = {
    {"threadIdx", IN_INDEX, INDEX_THREAD_X, 3},
    {"blockIdx", IN_INDEX, INDEX_BLOCK_X, 3},
    {"teamIdx", IN_INDEX, INDEX_TEAM, 1},
    {"groupIdx", IN_INDEX, INDEX_GROUP, 1},
    {"rankIdx", IN_INDEX, INDEX_RANK, 1},
    {"launchIdx", IN_INDEX, INDEX_LAUNCH, 1},
    {"blockDim", IN_LAUNCH, LAUNCH_BLOCK, 3},
    {"gridDim", IN_LAUNCH, LAUNCH_GRID, 3},
    {"computeDim", IN_LAUNCH, LAUNCH_COMPUTE, 3},
    {"teamDim", IN_TEAM_SIZE, 0, 1},
    {"groupDim", IN_GROUP_SIZE, 0, 1},
    {"rankDim", IN_RANKS, 0, 1},
};

// NULL where it has no value.
static const Expr *coordinate_part(Parser *p, const Coordinate *coordinate, unsigned axis,
                                   Span span) {
    Storage storage = p->builder.storage;
    if (coordinate->where == IN_INDEX) {
        Expr *index = build_leaf(&p->builder, OP_INDEX, TYPE_U32, span);
        index->index = coordinate->first + axis;
        bool exists =
            storage == STORAGE_THREAD || (storage == STORAGE_ELEMENT && index->index == INDEX_RANK);
        return exists ? index : NULL;
    }
    const Expr *size = coordinate->where == IN_LAUNCH      ? p->launch[coordinate->first + axis]
                       : coordinate->where == IN_TEAM_SIZE ? p->team_size
                       : coordinate->where == IN_RANKS     ? p->ranks
                                                           : p->group_size;
    if (!size || size->op == OP_CONSTANT)
        return size ? c_integer(p, TYPE_U32, (int64_t)size->bits, span) : NULL;
    return c_make(p, OP_CONVERT, TYPE_U32, span, build_read(&p->builder, size->variable, span),
                  NULL, NULL);
}

static Operand read_coordinate(Parser *p, const Coordinate *coordinate, Span span) {
    const Frame *frame = p->at.frame;
    if (frame->unit && !c_in_file(p) && !declaration_says(frame->function, "__device__"))
        return c_fail(p, span, "a function sees only its arguments; pass '%s' as one",
                      coordinate->name);
    Operand operand = {.span = span};
    operand.type = coordinate->width == 1
                       ? ctype_scalar(TYPE_U32)
                       : ctype_named(p->arena, coordinate->where == IN_INDEX ? "uint3" : "dim3");
    for (unsigned axis = 0; axis < coordinate->width; axis++) {
        operand.parts[axis] = coordinate_part(p, coordinate, axis, span);
        if (!operand.parts[axis])
            return c_fail(p, span, "'%s' has no value here; it has one in the kernel",
                          coordinate->name);
    }
    return operand;
}

bool c_read_built_in(Parser *p, Name name, Operand *operand) {
    const Token word = {TOKEN_NAME, .text = name.text};
    operand->type = NULL;
    for (size_t i = 0; i < COUNT_OF(coordinates); i++)
        if (token_is(&word, coordinates[i].name))
            *operand = read_coordinate(p, &coordinates[i], name.span);
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        if (token_is(&word, integers[i].name)) {
            Dialect dialect = p->at.frame->dialect;
            Type type = integers[i].type;
            if (dialect.counts_in_64 && type != TYPE_U64)
                type = type == TYPE_U32 && !dialect.is_yaml_scalar ? TYPE_U64 : TYPE_I64;
            *operand = c_value_from(c_integer(p, type, integers[i].value, name.span));
        }
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        if (token_is(&word, floats[i].name))
            *operand = c_value_from(build_constant(&p->builder, floats[i].type,
                                                   float_encode(floats[i].type, floats[i].value),
                                                   name.span));
    if (p->at.frame->dialect.is_yaml_scalar && token_is_any(&word, "True TRUE False FALSE"))
        *operand = c_value_from(c_integer(p, TYPE_BOOL, name.text[0] == 'T', name.span));
    if (operand->type && strstr(name.text, "LLONG"))
        operand->type = ctype_twin(operand->type->scalar);
    if (token_is_any(&word, "nullptr NULL"))
        *operand = c_null(p, name.span);
    return operand->type != NULL;
}

bool c_is_standard_macro(const char *name) {
    const Token word = {TOKEN_NAME, .text = name};
    bool is_known = token_is(&word, "NULL");
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        is_known |= token_is(&word, integers[i].name);
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        is_known |= token_is(&word, floats[i].name);
    return is_known && token_is_capitals(&word);
}

void c_offer_built_in_values(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(coordinates); i++)
        suggestion_offer(suggestion, coordinates[i].name);
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        suggestion_offer(suggestion, integers[i].name);
}

static Operand read_enumerator(Parser *p, Declaration *enumerator, Span span) {
    if (!enumerator->whole->is_open)
        c_enum_type(p, enumerator->whole);
    if (!enumerator->meaning || c_failed(p))
        return c_unsupported(p, enumerator->name->span,
                             arena_format(p->arena, "the value of '%s'", enumerator->name->text));
    return c_read_declared(p, enumerator, span);
}

static Operand parse_file_variable(Parser *p, Declaration *declaration) {
    if (declaration->template_list)
        return c_unsupported(p, declaration->name->span, "a variable template");
    Specifiers specifiers;
    const CType *type = parse_declared_type(p, declaration, &specifiers);
    if (!specifiers.is_shared && !(ctype_leaf(type)->is_const && (c_at(p, "=") || c_at(p, "{"))))
        return c_unsupported(
            p, declaration->name->span,
            arena_format(p->arena, "'%s', a global that is no constant,", declaration->name->text));
    if (specifiers.is_shared || type->shape == SHAPE_ARRAY)
        return c_declare_array(p, specifiers, type, declaration->name);
    c_consume(p, "=");
    Operand value =
        c_convert(p, c_at(p, "{") ? parse_braced_value(p, type) : parse_assignment(p), type);
    value.type = ctype_const(p->arena, value.type);
    return value;
}

Operand c_read_declared(Parser *p, Declaration *declaration, Span span) {
    const Operand *known = declaration->meaning;
    if (declaration->kind != DECLARES_VARIABLE && declaration->kind != DECLARES_ENUMERATOR)
        return c_fail(p, span, "'%s' is %s, where a value is needed", declaration->name->text,
                      declaration_is_function(declaration) ? "a function" : "a type");
    if (known)
        return (Operand){.type = known->type, span, .parts = {c_placed(p, known->parts[0], span)}};
    if (declaration->kind == DECLARES_ENUMERATOR)
        return read_enumerator(p, declaration, span);
    if (declaration->is_open)
        return c_fail(p, span, "'%s' is defined by itself", declaration->name->text);
    declaration->is_used = declaration->is_open = true;
    Code code = {0};
    VariableId first = (VariableId)p->builder.spec->variables.count;
    Block *outer = build_into(&p->builder, &code.setup);
    Position before = c_jump_to(p, c_inside(p, declaration, declaration->specifiers));
    p->inlining++;
    Operand operand = parse_file_variable(p, declaration);
    p->inlining--;
    c_jump_to(p, before);
    build_into(&p->builder, outer);
    declaration->is_open = false;
    p->last = operand.span = span;

    code.value =
        operand.place == PLACE_NONE && ctype_is_number(operand.type) ? operand.parts[0] : NULL;
    const Expr *constant = code.value ? c_folded(p, &code, first) : NULL;
    if (!constant) {
        build_append(&p->builder, &code.setup);
        return operand;
    }
    operand.parts[0] = constant;
    declaration->meaning = arena_copy(p->arena, &operand, 1, sizeof operand);
    return c_read_declared(p, declaration, span);
}
