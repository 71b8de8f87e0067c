// The types that C code speaks of. The IR knows only their scalars.
#pragma once

#include "model/ir/build.h"

typedef enum Shape {
    SHAPE_SCALAR, // void too
    SHAPE_VECTOR,
    SHAPE_POINTER,
    SHAPE_ARRAY,
    SHAPE_OPEN,    // `auto`, or a template's parameter that is yet to be deduced
    SHAPE_FOREIGN, // a class or a string: no object has it, but an overload that takes it can be
                   // ruled out
    SHAPE_RECORD,  // a struct or a lambda, which only a launcher may use
} Shape;

typedef struct CType {
    Shape shape;
    Type scalar;    // TYPE_POINTER for a pointer; an array's is that of its elements
    unsigned width; // scalars in a vector; 1 otherwise
    bool is_const, is_volatile, is_reference;
    bool is_rvalue; // the reference is written &&
    // char, long long or nullptr_t, which C++ tells from int8_t, int64_t and void *
    bool is_twin;
    bool is_scoped;          // an enum class
    bool is_dim3;            // members that are not given are 1
    const char *enumeration; // an enum's name, whose address is its identity; `scalar` is its base
    const char *spelling;    // a class's name at the end of its file, or NULL; it is its identity
    struct Record *record;
    const struct CType *target;
    const Expr *extent;           // an array's: an int64_t constant or host variable; NULL for []
    const struct CType **deduced; // where the answer goes, if it stands for a template's parameter
} CType;

const CType *ctype_scalar(Type type);
const CType *ctype_twin(Type type); // the same as ctype_scalar, where C++ has only one
const CType *ctype_member(Arena *arena, const CType *vector);
const CType *ctype_pointer(Arena *arena, const CType *target);
const CType *ctype_array(Arena *arena, const CType *element, const Expr *extent);
const CType *ctype_const(Arena *arena, const CType *type);
const CType *ctype_volatile(Arena *arena, const CType *type);
const CType *ctype_reference(Arena *arena, const CType *type, bool is_rvalue);
// What a reference refers to; any other type itself.
const CType *ctype_referred(Arena *arena, const CType *type);
// Without its outer qualifiers and reference.
const CType *ctype_plain(Arena *arena, const CType *type);
// What an array of any rank is made of; any other type itself.
const CType *ctype_leaf(const CType *type);

// A type of <stdint.h> or CUDA that is spelt as one name, or NULL.
const CType *ctype_named(Arena *arena, const char *name);
void ctype_offer_names(Suggestion *suggestion);

static inline bool ctype_is_number(const CType *type) {
    return type->shape == SHAPE_SCALAR && type_is_number(type->scalar);
}

static inline bool ctype_is_void(const CType *type) {
    return type->shape == SHAPE_SCALAR && type->scalar == TYPE_VOID;
}

// Whether its size is unknown.
static inline bool ctype_is_opaque(const CType *type) {
    return ctype_leaf(type)->shape == SHAPE_FOREIGN || ctype_leaf(type)->shape == SHAPE_RECORD;
}

// CUDA's small floats and its vectors are classes, which C++ converts and looks up by other rules.
static inline bool ctype_is_class(const CType *type) {
    return type->shape == SHAPE_VECTOR ||
           (type->shape == SHAPE_SCALAR && type_is_float(type->scalar) &&
            type_size(type->scalar) < 4);
}

// Whether they hold the same bits with the same meaning.
bool ctype_same(const CType *a, const CType *b);
// Whether C++ tells them apart by nothing but qualifiers and references.
bool ctype_similar(const CType *a, const CType *b);
bool ctype_identical(const CType *a, const CType *b);
bool ctype_is_open(const CType *type);
// Fills in what is open in `pattern` from `actual`. NULL if their shapes differ.
const CType *ctype_deduce(Arena *arena, const CType *pattern, const CType *actual);
// How many scalars it holds; 0 if that is not a constant, and at most INT32_MAX.
int64_t ctype_scalar_count(const CType *type);
unsigned ctype_alignment(const CType *type); // of a number or a vector
const char *ctype_name(Arena *arena, const CType *type);
// As CUDA C++ writes it outside any namespace, with its qualifiers. NULL if it has no such name.
const char *ctype_spelling(Arena *arena, const CType *type);

// C's integer promotion, and the contract's rule for the small floats.
Type type_promoted(Type type);
Type type_common(Type a, Type b);
// The type of an operation's result, which is held in `type`.
const CType *ctype_result(Type type, const CType *a, const CType *b);
