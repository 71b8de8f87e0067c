// Scalar replacement: a proof knows nothing of what memory holds, so a local buffer becomes
// variables where it can. That is so if only plain loads and stores reach it, and either
//  - all lie at constant offsets, and any two that overlap cover the same bytes; or
//  - it is a short array of integers, and all take one whole element.
// The buffer stays listed, since pointers to it may still be worked out and compared.
#include "model/passes/scalars.h"

#include "model/ir/effects.h"
#include "model/passes/constants.h"
#include "model/passes/passes.h"

enum { MAX_OBJECT_BYTES = 4096 };

// A block of code. What it has stored is surely there until it ends.
typedef struct Region {
    bool is_open;
} Region;

// The bytes that one variable stands for.
typedef struct Slot {
    Type type;
    int64_t offset;
    const Region *stored_in;
    bool may_be_unset; // where it is read
    const Expr *variable;
} Slot;

typedef struct Object {
    int64_t bytes;
    Slot **slots;       // by byte; NULL if it stays in memory
    const Role *holder; // whose variables its slots have now
} Object;

typedef struct Replacer {
    Builder builder;
    Object *objects; // by BufferId
    KnownConstants constants;
    const Role *role;
    Block *prelude; // comes before the role's outermost statement that is being rewritten
} Replacer;

// Whether the access always takes the same bytes, and those without a fault.
static bool is_fixed(const Replacer *replacer, const Object *object, const Access *access,
                     int64_t *offset) {
    int64_t bytes = (int64_t)access->width * type_size(access->type);
    return constants_know(&replacer->constants, access->address.pointer, offset) && *offset >= 0 &&
           *offset <= object->bytes - bytes && *offset % bytes == 0;
}

// The slot of exactly these bytes. If another overlaps them, the object stays in memory.
static Slot *claim_slot(Replacer *replacer, Object *object, int64_t offset, Type type) {
    Slot *slot = object->slots ? object->slots[offset] : NULL;
    if (slot && slot->offset == offset && type_size(slot->type) == type_size(type))
        return slot;
    slot = arena_copy(replacer->builder.arena, &(Slot){type, .offset = offset}, 1, sizeof *slot);
    for (int64_t byte = offset; object->slots && byte < offset + type_size(type); byte++)
        if (object->slots[byte])
            object->slots = NULL;
        else
            object->slots[byte] = slot;
    return slot;
}

static void survey_access(Replacer *replacer, Object *object, const Stmt *stmt,
                          const Region *region) {
    const Access *access = &stmt->access;
    int64_t size = type_size(access->type), offset = 0, count = access->width;
    bool is_indexed = !is_fixed(replacer, object, access, &offset);
    if (is_indexed) {
        offset = 0;
        count = object->bytes / size;
        if (access->width > 1 || !type_is_integer(access->type) || object->bytes % size ||
            count > MAX_INDEXED_SCALARS)
            object->slots = NULL;
    }
    for (int64_t lane = 0; lane < count && object->slots; lane++) {
        Slot *slot = claim_slot(replacer, object, offset + lane * size, access->type);
        if (slot->stored_in && slot->stored_in->is_open)
            continue;
        if (stmt->kind == STMT_STORE && !is_indexed)
            slot->stored_in = region;
        else
            slot->may_be_unset = true;
    }
    // One choice among the elements needs them to be of one type.
    for (int64_t at = 0; is_indexed && object->slots && at < object->bytes; at += size)
        object->slots[at]->type = object->slots[0]->type;
}

static void survey_block(Replacer *replacer, const Block *block) {
    Region *region = arena_copy(replacer->builder.arena, &(Region){true}, 1, sizeof *region);
    array_each (item, block) {
        const Stmt *stmt = *item;
        bool is_plain = stmt->kind == STMT_LOAD || stmt->kind == STMT_STORE;
        array_each (access, &stmt->effects->accesses)
            array_each (id, &access->address->targets) {
                Object *object = &replacer->objects[*id];
                if (!is_plain || access->address->targets.count > 1)
                    object->slots = NULL;
                if (object->slots)
                    survey_access(replacer, object, stmt, region);
            }
        Block *inner[MAX_INNER_BLOCKS];
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            survey_block(replacer, inner[at]);
    }
    region->is_open = false;
}

// A variable that is given a value too early would be carried through every loop on the way.
static void create_variables(Replacer *replacer, Object *object, const Buffer *buffer) {
    Builder *builder = &replacer->builder;
    Block *outer = build_into(builder, replacer->prelude);
    object->holder = replacer->role;
    for (int64_t offset = 0; offset < object->bytes; offset++) {
        Slot *slot = object->slots[offset];
        if (!slot || slot->offset != offset)
            continue;
        unsigned size = type_size(slot->type);
        const char *name = size == object->bytes ? buffer->name : NULL;
        if (!name && size == type_size(buffer->type))
            name = arena_format(builder->arena, "%s[%jd]", buffer->name, (intmax_t)offset / size);
        VariableId variable = build_variable(builder, name, slot->type, buffer->span);
        slot->variable = build_read(builder, variable, buffer->span);
        if (slot->may_be_unset)
            build_assign(builder, variable,
                         build_leaf(builder, OP_UNDEFINED, slot->type, buffer->span), buffer->span);
    }
    build_into(builder, outer);
}

static const Expr *as_type(Builder *builder, const Expr *value, Type type) {
    return value->type == type
               ? value
               : build_op(builder, OP_BITCAST, type, value->span, value, NULL, NULL);
}

static const Expr *held(Builder *builder, const Expr *value) {
    return build_read(builder, build_define(builder, NULL, value), value->span);
}

static const Expr *with_number(Builder *builder, Op op, const Expr *value, uint64_t number) {
    return build_op(builder, op, op_compares(op) ? TYPE_BOOL : TYPE_I64, value->span, value,
                    build_constant(builder, TYPE_I64, number, value->span), NULL);
}

// The element that a pointer is at. Unless that is plain from the way it is written, it follows
// from the distance to the start, which must then be a whole number of elements.
static const Expr *element_index(Builder *builder, const Access *access, const Expr *start) {
    const Expr *pointer = access->address.pointer;
    unsigned size = type_size(access->type);
    Span span = pointer->span;
    bool is_subscript = pointer->op == OP_OFFSET && pointer->operands[0]->op == OP_BUFFER &&
                        pointer->stride == size;
    const Expr *steps = is_subscript
                            ? pointer->operands[1]
                            : build_op(builder, OP_DISTANCE, TYPE_I64, span, pointer, start, NULL);
    steps = held(builder, build_op(builder, OP_EXACT, TYPE_I64, span, steps, NULL, NULL));
    if (is_subscript || size == 1)
        return steps;
    Require *require = &build_stmt(builder, STMT_REQUIRE, span)->require;
    *require = (Require){
        CHECK_ALIGNMENT, NULL,
        with_number(builder, OP_EQUAL, with_number(builder, OP_REMAINDER, steps, size), 0),
        arena_format(builder->arena, "an access of %u bytes starts at byte {}", size),
        .array = start};
    array_push(builder->arena, &require->values, steps);
    return held(builder, with_number(builder, OP_DIVIDE, steps, size));
}

static void replace_indexed(Builder *builder, const Object *object, const Stmt *stmt) {
    const Access *access = &stmt->access;
    size_t size = type_size(access->type), count = (size_t)object->bytes / size;
    const Expr *elements[MAX_INDEXED_SCALARS];
    for (size_t at = 0; at < count; at++)
        elements[at] = object->slots[at * size]->variable;
    Expr *start = build_leaf(builder, OP_BUFFER, TYPE_POINTER, stmt->span);
    start->buffer = access->address.targets.items[0];
    const Expr *index = element_index(builder, access, start);
    scalars_require_index(builder, index, build_constant(builder, TYPE_I64, count, stmt->span),
                          start, stmt->span);
    if (stmt->kind == STMT_LOAD)
        build_assign(builder, access->results[0],
                     as_type(builder, scalars_read(builder, elements, count, index), access->type),
                     stmt->span);
    else
        scalars_write(builder, elements, count, 1, index,
                      held(builder, as_type(builder, access->values[0], object->slots[0]->type)),
                      stmt->span);
}

// False if the statement stays as it is.
static bool replace_access(Replacer *replacer, const Stmt *stmt) {
    Builder *builder = &replacer->builder;
    const Access *access = &stmt->access;
    if ((stmt->kind != STMT_LOAD && stmt->kind != STMT_STORE) || !access->address.targets.count)
        return false;
    BufferId id = access->address.targets.items[0];
    Object *object = &replacer->objects[id];
    if (!object->slots)
        return false;
    if (object->holder != replacer->role)
        create_variables(replacer, object, &builder->spec->buffers.items[id]);
    int64_t offset;
    if (!is_fixed(replacer, object, access, &offset)) {
        replace_indexed(builder, object, stmt);
        return true;
    }
    for (unsigned lane = 0; lane < access->width; lane++, offset += type_size(access->type)) {
        const Expr *variable = object->slots[offset]->variable;
        if (stmt->kind == STMT_LOAD)
            build_assign(builder, access->results[lane], as_type(builder, variable, access->type),
                         stmt->span);
        else
            build_assign(builder, variable->variable,
                         as_type(builder, access->values[lane], variable->type), stmt->span);
    }
    return true;
}

static void rewrite_statement(Replacer *replacer, Stmt *stmt, Block *into) {
    Block *inner[MAX_INNER_BLOCKS];
    for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++) {
        Block rewritten = {0};
        array_each (item, inner[at])
            rewrite_statement(replacer, *item, &rewritten);
        *inner[at] = rewritten;
    }
    build_into(&replacer->builder, into);
    if (!replace_access(replacer, stmt))
        array_push(replacer->builder.arena, into, stmt);
}

bool pass_replace_scalars(Arena *arena, Spec *spec, Error *error) {
    (void)error;
    Replacer replacer = {{arena, spec, NULL, STORAGE_THREAD},
                         arena_array(arena, Object, spec->buffers.count),
                         .constants = constants_find(arena, spec)};
    for (BufferId id = 0; id < spec->buffers.count; id++) {
        const Buffer *buffer = &spec->buffers.items[id];
        int64_t count, size = type_size(buffer->type);
        if (buffer->space == SPACE_LOCAL &&
            constants_know(&replacer.constants, replacer.constants.definitions[buffer->count],
                           &count) &&
            count > 0 && count <= MAX_OBJECT_BYTES / size)
            replacer.objects[id] =
                (Object){count * size, .slots = arena_array(arena, Slot *, (size_t)(count * size))};
    }
    array_each (role, &spec->roles)
        survey_block(&replacer, &role->code);
    bool replaces_any = false;
    for (BufferId id = 0; id < spec->buffers.count; id++)
        replaces_any |= replacer.objects[id].slots != NULL;
    for (size_t at = 0; replaces_any && at < spec->roles.count; at++) {
        Role *role = &spec->roles.items[at];
        Block code = {0};
        replacer.role = role;
        replacer.prelude = &code;
        array_each (stmt, &role->code)
            rewrite_statement(&replacer, *stmt, &code);
        role->code = code;
    }
    return replaces_any;
}
