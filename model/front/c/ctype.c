#include "model/front/c/ctype.h"

#include <string.h>

typedef struct Spelling {
    const char *name;
    Type type;
} Spelling;

static const Spelling scalar_names[] = {
    {"int8_t", TYPE_I8},          {"uint8_t", TYPE_U8},         {"int16_t", TYPE_I16},
    {"uint16_t", TYPE_U16},       {"int32_t", TYPE_I32},        {"uint32_t", TYPE_U32},
    {"int64_t", TYPE_I64},        {"uint64_t", TYPE_U64},       {"size_t", TYPE_U64},
    {"ssize_t", TYPE_I64},        {"ptrdiff_t", TYPE_I64},      {"intptr_t", TYPE_I64},
    {"uintptr_t", TYPE_U64},      {"intmax_t", TYPE_I64},       {"uintmax_t", TYPE_U64},
    {"uint", TYPE_U32},           {"ushort", TYPE_U16},         {"ulong", TYPE_U64},
    {"bool", TYPE_BOOL},          {"void", TYPE_VOID},          {"float", TYPE_F32},
    {"double", TYPE_F64},         {"half", TYPE_F16},           {"__half", TYPE_F16},
    {"bf16", TYPE_BF16},          {"__nv_bfloat16", TYPE_BF16}, {"nv_bfloat16", TYPE_BF16},
    {"fp8_e4m3", TYPE_E4M3},      {"__nv_fp8_e4m3", TYPE_E4M3}, {"fp8_e5m2", TYPE_E5M2},
    {"__nv_fp8_e5m2", TYPE_E5M2}, {"mbarrier", TYPE_MBARRIER},  {"semaphore", TYPE_SEMAPHORE},
    {"queue", TYPE_QUEUE},
};

// A vector's name is one of these and its width.
static const Spelling vector_stems[] = {
    {"float", TYPE_F32},        {"double", TYPE_F64},    {"int", TYPE_I32},
    {"uint", TYPE_U32},         {"char", TYPE_I8},       {"uchar", TYPE_U8},
    {"short", TYPE_I16},        {"ushort", TYPE_U16},    {"longlong", TYPE_I64},
    {"long", TYPE_I64},         {"ulonglong", TYPE_U64}, {"ulong", TYPE_U64},
    {"half", TYPE_F16},         {"__half", TYPE_F16},    {"__nv_bfloat16", TYPE_BF16},
    {"nv_bfloat16", TYPE_BF16},
};

const CType *ctype_scalar(Type type) {
#define SCALAR(type) [type] = { SHAPE_SCALAR, type, .width = 1 }
    static const CType scalars[TYPE_COUNT] = {
        SCALAR(TYPE_VOID),     SCALAR(TYPE_BOOL),      SCALAR(TYPE_I8),   SCALAR(TYPE_U8),
        SCALAR(TYPE_I16),      SCALAR(TYPE_U16),       SCALAR(TYPE_I32),  SCALAR(TYPE_U32),
        SCALAR(TYPE_I64),      SCALAR(TYPE_U64),       SCALAR(TYPE_E4M3), SCALAR(TYPE_E5M2),
        SCALAR(TYPE_F16),      SCALAR(TYPE_BF16),      SCALAR(TYPE_F32),  SCALAR(TYPE_F64),
        SCALAR(TYPE_MBARRIER), SCALAR(TYPE_SEMAPHORE), SCALAR(TYPE_QUEUE)};
#undef SCALAR
    return &scalars[type == TYPE_POINTER ? TYPE_VOID : type];
}

static CType *keep(Arena *arena, CType type) {
    return arena_copy(arena, &type, 1, sizeof type);
}

const CType *ctype_twin(Type type) {
    static const CType twins[] = {{SHAPE_SCALAR, TYPE_I8, 1, .is_twin = true},
                                  {SHAPE_SCALAR, TYPE_I64, 1, .is_twin = true},
                                  {SHAPE_SCALAR, TYPE_U64, 1, .is_twin = true}};
    for (size_t at = 0; at < COUNT_OF(twins); at++)
        if (twins[at].scalar == type)
            return &twins[at];
    return ctype_scalar(type);
}

const CType *ctype_member(Arena *arena, const CType *vector) {
    return keep(arena, (CType){SHAPE_SCALAR, vector->scalar, 1, vector->is_const,
                               vector->is_volatile, .is_twin = vector->is_twin});
}

const CType *ctype_pointer(Arena *arena, const CType *target) {
    return keep(arena, (CType){SHAPE_POINTER, TYPE_POINTER, 1, .target = target});
}

const CType *ctype_array(Arena *arena, const CType *element, const Expr *extent) {
    return keep(arena,
                (CType){SHAPE_ARRAY, element->scalar, 1, .target = element, .extent = extent});
}

const CType *ctype_const(Arena *arena, const CType *type) {
    if (type->is_const || type->is_reference)
        return type;
    CType *copy = keep(arena, *type);
    copy->is_const = true;
    if (type->shape == SHAPE_ARRAY)
        copy->target = ctype_const(arena, type->target);
    return copy;
}

const CType *ctype_volatile(Arena *arena, const CType *type) {
    CType *copy = keep(arena, *type);
    copy->is_volatile |= !type->is_reference;
    if (type->shape == SHAPE_ARRAY && !type->is_reference)
        copy->target = ctype_volatile(arena, type->target);
    return copy;
}

const CType *ctype_reference(Arena *arena, const CType *type, bool is_rvalue) {
    CType *copy = keep(arena, *type);
    copy->is_rvalue = is_rvalue && (type->is_rvalue || !type->is_reference);
    copy->is_reference = true;
    return copy;
}

const CType *ctype_referred(Arena *arena, const CType *type) {
    if (!type->is_reference)
        return type;
    CType *copy = keep(arena, *type);
    copy->is_reference = copy->is_rvalue = false;
    return copy;
}

const CType *ctype_plain(Arena *arena, const CType *type) {
    if (!type->is_const && !type->is_volatile && !type->is_reference)
        return type;
    CType *copy = keep(arena, *type);
    copy->is_const = copy->is_volatile = copy->is_reference = copy->is_rvalue = false;
    return copy;
}

const CType *ctype_leaf(const CType *type) {
    while (type->shape == SHAPE_ARRAY)
        type = type->target;
    return type;
}

const CType *ctype_named(Arena *arena, const char *name) {
    for (size_t at = 0; at < COUNT_OF(scalar_names); at++)
        if (name[0] == scalar_names[at].name[0] && strcmp(name, scalar_names[at].name) == 0)
            return ctype_scalar(scalar_names[at].type);
    if (strcmp(name, "dim3") == 0)
        return keep(arena, (CType){SHAPE_VECTOR, TYPE_U32, 3, .is_dim3 = true});
    size_t stem = strlen(name) - (*name != '\0');
    unsigned width = (unsigned)(name[stem] - '0');
    for (size_t at = 0; width >= 2 && width <= MAX_VECTOR_WIDTH && at < COUNT_OF(vector_stems);
         at++) {
        Spelling known = vector_stems[at];
        bool is_pair_only = known.type == TYPE_F16 || known.type == TYPE_BF16;
        if (strlen(known.name) == stem && strncmp(name, known.name, stem) == 0 &&
            (width == 2 || !is_pair_only))
            return keep(arena, (CType){SHAPE_VECTOR, known.type, width,
                                       .is_twin = strstr(name, "longlong") != NULL});
    }
    return NULL;
}

void ctype_offer_names(Suggestion *suggestion) {
    suggestion_offer(suggestion, "int");
    for (size_t at = 0; at < COUNT_OF(scalar_names); at++)
        suggestion_offer(suggestion, scalar_names[at].name);
}

bool ctype_same(const CType *a, const CType *b) {
    return a->shape == b->shape && a->scalar == b->scalar && a->width == b->width &&
           a->record == b->record &&
           strcmp(a->spelling ? a->spelling : "", b->spelling ? b->spelling : "") == 0 &&
           (!a->target || ctype_same(a->target, b->target));
}

static bool extents_differ(const Expr *a, const Expr *b) {
    return a && b && a->op == OP_CONSTANT && b->op == OP_CONSTANT && a->bits != b->bits;
}

bool ctype_similar(const CType *a, const CType *b) {
    return ctype_same(a, b) && (a->shape != SHAPE_FOREIGN || a->spelling) &&
           a->is_twin == b->is_twin && a->is_dim3 == b->is_dim3 &&
           a->enumeration == b->enumeration && !extents_differ(a->extent, b->extent) &&
           (!a->target || ctype_similar(a->target, b->target));
}

bool ctype_identical(const CType *a, const CType *b) {
    return ctype_similar(a, b) && a->is_const == b->is_const && a->is_volatile == b->is_volatile &&
           a->is_reference == b->is_reference && a->is_rvalue == b->is_rvalue &&
           (!a->target || ctype_identical(a->target, b->target));
}

bool ctype_is_open(const CType *type) {
    return type->shape == SHAPE_OPEN || (type->target && ctype_is_open(type->target));
}

const CType *ctype_deduce(Arena *arena, const CType *pattern, const CType *actual) {
    if (!ctype_is_open(pattern))
        return pattern;
    CType *type = keep(arena, *pattern);
    if (pattern->shape == SHAPE_OPEN) {
        *type = *actual;
        type->is_const &= !pattern->is_const;
        type->is_volatile &= !pattern->is_volatile;
        if (pattern->deduced && !*pattern->deduced)
            *pattern->deduced = keep(arena, *type);
        type->is_const |= pattern->is_const;
        type->is_volatile |= pattern->is_volatile;
        return pattern->is_reference ? ctype_reference(arena, type, pattern->is_rvalue) : type;
    }
    type->target = actual->shape == pattern->shape
                       ? ctype_deduce(arena, pattern->target, actual->target)
                       : NULL;
    if (type->target && type->shape == SHAPE_ARRAY)
        type->scalar = type->target->scalar;
    return type->target ? type : NULL;
}

int64_t ctype_scalar_count(const CType *type) {
    if (type->shape != SHAPE_ARRAY)
        return type->width;
    int64_t extent;
    if (!type->extent || !expr_is_number(type->extent, &extent) || extent < 0)
        return 0;
    Wide count = (Wide)extent * ctype_scalar_count(type->target);
    return count < INT32_MAX ? (int64_t)count : INT32_MAX;
}

// CUDA aligns a vector to its size up to 16 bytes, and one of three members only as a scalar.
unsigned ctype_alignment(const CType *type) {
    enum { WIDEST_ALIGNMENT = 16 };
    unsigned bytes = type_size(type->scalar) * (type->width == 3 ? 1 : type->width);
    return bytes < WIDEST_ALIGNMENT ? bytes : WIDEST_ALIGNMENT;
}

const char *ctype_name(Arena *arena, const CType *type) {
    switch (type->shape) {
    case SHAPE_SCALAR:
        return type->enumeration          ? type->enumeration
               : !type->is_twin           ? type_name(type->scalar)
               : type->scalar == TYPE_I8  ? "char"
               : type->scalar == TYPE_I64 ? "long long"
                                          : "unsigned long long";
    case SHAPE_POINTER:
        return arena_format(arena, type->target->is_const ? "%s const *" : "%s *",
                            ctype_name(arena, type->target));
    case SHAPE_FOREIGN: return type->spelling ? type->spelling : "a string or class";
    case SHAPE_RECORD: return type->spelling ? type->spelling : "a lambda";
    case SHAPE_ARRAY: return arena_format(arena, "%s[]", ctype_name(arena, type->target));
    case SHAPE_OPEN: return "auto";
    case SHAPE_VECTOR: break;
    }
    const Spelling *stem = vector_stems;
    while (stem->type != type->scalar || (strstr(stem->name, "longlong") && !type->is_twin))
        stem++;
    return type->is_dim3 ? "dim3" : arena_format(arena, "%s%u", stem->name, type->width);
}

static const char *unqualified_spelling(Arena *arena, const CType *type) {
    static const char *const scalars[TYPE_COUNT] = {
        [TYPE_VOID] = "void",         [TYPE_BOOL] = "bool",          [TYPE_I8] = "signed char",
        [TYPE_U8] = "unsigned char",  [TYPE_I16] = "short",          [TYPE_U16] = "unsigned short",
        [TYPE_I32] = "int",           [TYPE_U32] = "unsigned",       [TYPE_I64] = "long",
        [TYPE_U64] = "unsigned long", [TYPE_E4M3] = "__nv_fp8_e4m3", [TYPE_E5M2] = "__nv_fp8_e5m2",
        [TYPE_F16] = "__half",        [TYPE_BF16] = "__nv_bfloat16", [TYPE_F32] = "float",
        [TYPE_F64] = "double"};
    switch (type->shape) {
    case SHAPE_SCALAR:
        return type->enumeration || type->is_twin ? ctype_name(arena, type) : scalars[type->scalar];
    case SHAPE_VECTOR: return ctype_name(arena, type);
    case SHAPE_FOREIGN:
    case SHAPE_RECORD: return type->spelling;
    case SHAPE_ARRAY:
    case SHAPE_OPEN: return NULL;
    case SHAPE_POINTER: break;
    }
    const char *target = ctype_spelling(arena, type->target);
    return type->is_twin ? "decltype(nullptr)"
           : target      ? arena_format(arena, "%s *", target)
                         : NULL;
}

const char *ctype_spelling(Arena *arena, const CType *type) {
    const char *plain = unqualified_spelling(arena, type);
    return !plain ? NULL
                  : arena_format(arena, "%s%s%s%s", plain, type->is_const ? " const" : "",
                                 type->is_volatile ? " volatile" : "",
                                 !type->is_reference ? ""
                                 : type->is_rvalue   ? " &&"
                                                     : " &");
}

Type type_promoted(Type type) {
    if (type_is_float(type))
        return type < TYPE_F32 ? TYPE_F32 : type;
    return type < TYPE_I32 ? TYPE_I32 : type;
}

// The types are listed in the order of C's ranks.
Type type_common(Type a, Type b) {
    if (a == b && (a == TYPE_F16 || a == TYPE_BF16))
        return a;
    a = type_promoted(a);
    b = type_promoted(b);
    return a > b ? a : b;
}

const CType *ctype_result(Type type, const CType *a, const CType *b) {
    bool is_long_long =
        (a->is_twin && a->scalar != TYPE_I8) || (b->is_twin && b->scalar != TYPE_I8);
    return is_long_long ? ctype_twin(type) : ctype_scalar(type);
}
