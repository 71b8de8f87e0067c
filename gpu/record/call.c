#include "gpu/record/call.h"

#include <inttypes.h>

Call call_at(Arena *arena, const Spec *spec, const Case *at) {
    Call call = {.point = point_resolve(arena, spec, at, &(Report){.arena = arena})};
    for (size_t index = 0; spec->compiled && index < spec->compiled->arguments.count; index++)
        array_push(arena, &call.arguments, spec->compiled->arguments.items[index]);
    array_each (given, &spec->native.arguments) {
        KernelArgument argument = {.size = type_size(given->value->type)};
        array_push(arena, &argument.pieces, {0, given->value});
        array_push(arena, &call.arguments, argument);
    }
    return call;
}

Value call_value(const Call *call, const Expr *expr) {
    return evaluate(&(Evaluator){.point = call->point, .variables = call->point->variables}, expr);
}

int64_t call_buffer_bytes(const Call *call, BufferId id) {
    const Buffer *buffer = &call->point->spec->buffers.items[id];
    return point_integer(call->point, buffer->count) * type_size(buffer->type);
}

uint64_t call_bits(const Call *call, const KernelArgument *argument, uint32_t offset, unsigned size,
                   const Expr **pointer) {
    uint64_t bits = 0;
    array_each (piece, &argument->pieces) {
        uint64_t word = call_value(call, piece->value).bits;
        if (piece->value->type == TYPE_POINTER && piece->offset == offset)
            *pointer = piece->value;
        for (unsigned byte = 0; byte < type_size(piece->value->type); byte++)
            if (piece->offset + byte - offset < size)
                bits |= (word >> 8 * byte & UINT8_MAX) << 8 * (piece->offset + byte - offset);
    }
    return bits;
}

// ---- Comparing two

// A pointer of the spec's, and the recorded one in its place.
typedef struct Pairing {
    const char *name;
    BufferId ours, theirs;
    int64_t start; // where our buffer would start in theirs
} Pairing;

typedef struct Comparison {
    Arena *arena;
    const Call *call, *recorded;
    ARRAY(Pairing) pairings;
    Differences differences;
} Comparison;

#define DIFFER(...)                                                                                \
    array_push(comparison->arena, &comparison->differences,                                        \
               arena_format(comparison->arena, __VA_ARGS__))

static void compare_shapes(Comparison *comparison) {
    static const char *const names[] = {"grid", "block", "cluster"};
    static const LaunchField fields[] = {LAUNCH_GRID, LAUNCH_BLOCK, LAUNCH_CLUSTER};
    const int64_t *ours = comparison->call->point->launch,
                  *theirs = comparison->recorded->point->launch;
    for (size_t at = 0; at < COUNT_OF(fields); at++) {
        const int64_t *a = ours + fields[at], *b = theirs + fields[at];
        if (memcmp(a, b, 3 * sizeof *a) != 0)
            DIFFER("the %s is (%" PRId64 ", %" PRId64 ", %" PRId64 "), and was (%" PRId64
                   ", %" PRId64 ", %" PRId64 ")",
                   names[at], a[0], a[1], a[2], b[0], b[1], b[2]);
    }
    if (ours[LAUNCH_SHARED_BYTES] != theirs[LAUNCH_SHARED_BYTES])
        DIFFER("shared_bytes is %" PRId64 ", and was %" PRId64, ours[LAUNCH_SHARED_BYTES],
               theirs[LAUNCH_SHARED_BYTES]);
    if (ours[LAUNCH_COOPERATIVE] && !theirs[LAUNCH_COOPERATIVE])
        DIFFER("the launch is cooperative, and was not");
    if (!ours[LAUNCH_DEPENDENT] && theirs[LAUNCH_DEPENDENT])
        DIFFER("the launch waits for the kernel before it, and was a dependent launch");
}

// A proof takes the buffers to lie apart, and each to be all of one piece.
static void compare_pairings(Comparison *comparison, const Pairing *first, const Pairing *second) {
    bool shares = first->theirs == second->theirs;
    if (first->ours == second->ours && !(shares && first->start == second->start))
        DIFFER("%s and %s point into one buffer, and did not lie so", first->name, second->name);
    if (first->ours != second->ours && shares &&
        first->start < second->start + call_buffer_bytes(comparison->call, second->ours) &&
        second->start < first->start + call_buffer_bytes(comparison->call, first->ours))
        DIFFER("%s and %s have a buffer each, and overlapped", first->name, second->name);
}

// An allocator may give more room than was asked for, so only too little is a difference.
static void compare_pointers(Comparison *comparison, const char *name, Value ours, Value theirs) {
    const Buffer *buffer = &comparison->call->point->spec->buffers.items[ours.buffer];
    Pairing pairing = {name, ours.buffer, theirs.buffer, (int64_t)(theirs.bits - ours.bits)};
    int64_t room = call_buffer_bytes(comparison->call, ours.buffer) - (int64_t)ours.bits;
    int64_t had = call_buffer_bytes(comparison->recorded, theirs.buffer) - (int64_t)theirs.bits;
    if (room > had)
        DIFFER("%s has %" PRId64 " bytes after it, and had %" PRId64, name, room, had);
    if (pairing.start < 0)
        DIFFER("%s has %" PRIu64 " bytes before it, and had %" PRIu64, name, ours.bits,
               theirs.bits);
    else if (pairing.start % buffer->align)
        DIFFER("%s is aligned to %" PRIu32 " bytes, and was only to %" PRId64, buffer->name,
               buffer->align, pairing.start & -pairing.start);
    array_each (earlier, &comparison->pairings)
        compare_pairings(comparison, earlier, &pairing);
    array_push(comparison->arena, &comparison->pairings, pairing);
}

static void compare_piece(Comparison *comparison, size_t index, const ArgumentPiece *piece) {
    Arena *arena = comparison->arena;
    const Call *call = comparison->call, *recorded = comparison->recorded;
    const char *name = call->arguments.items[index].name;
    Type type = piece->value->type;
    const Expr *pointer = NULL;
    uint64_t bits = call_bits(recorded, &recorded->arguments.items[index], piece->offset,
                              type_size(type), &pointer);
    Value ours = call_value(call, piece->value);
    name = name ? name : arena_format(arena, "argument %zu", index + 1);
    name =
        piece->offset ? arena_format(arena, "byte %" PRIu32 " of %s", piece->offset, name) : name;
    bool is_pointer =
        type == TYPE_POINTER && !call->point->spec->buffers.items[ours.buffer].is_null;
    if (is_pointer != (pointer != NULL))
        DIFFER("%s %s", name,
               pointer ? "points to no buffer, and did" : "points to a buffer, and did not");
    else if (is_pointer)
        compare_pointers(comparison, name, ours, call_value(recorded, pointer));
    else if (type != TYPE_POINTER &&
             value_from_bits(type, bits).bits != value_from_bits(type, ours.bits).bits)
        DIFFER("%s is %s, and was %s", name, value_string(arena, type, ours),
               value_string(arena, type, value_from_bits(type, bits)));
}

// The driver moves elements of one size alike, whatever their type.
static const char *describe_map(Arena *arena, const Call *call, const TensorBox *box) {
    static const char *const keys[] = {"size", "strides", "box"};
    const Expr *const *lists[] = {box->sizes, box->strides, box->box};
    Text text = {.arena = arena};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        text_add(&text, "%s: [", keys[list]);
        for (unsigned axis = 0; axis < box->dimensions; axis++)
            if (lists[list][axis])
                text_add(&text, "%" PRIu64 "%s", call_value(call, lists[list][axis]).bits,
                         axis + 1 < box->dimensions ? ", " : "");
        text_add(&text, "], ");
    }
    return arena_format(arena, "{%sswizzle: %u} over %u-byte elements", text_string(&text),
                        box->swizzle, type_size(box->type));
}

static void compare_map(Comparison *comparison, const TensorMapArgument *ours) {
    const Call *call = comparison->call, *recorded = comparison->recorded;
    const char *name = arena_format(comparison->arena, "the tensor map '%s'", ours->box.name);
    array_each (theirs, &recorded->point->spec->compiled->tensor_maps) {
        if (theirs->argument != ours->argument || theirs->offset != ours->offset)
            continue;
        const char *is = describe_map(comparison->arena, call, &ours->box),
                   *was = describe_map(comparison->arena, recorded, &theirs->box);
        if (strcmp(is, was) != 0)
            DIFFER("%s is %s, and was %s", name, is, was);
        compare_pointers(comparison, name, call_value(call, ours->base),
                         call_value(recorded, theirs->base));
        return;
    }
    DIFFER("no tensor map was passed in place of '%s'", ours->box.name);
}

static void compare_calls(Comparison *comparison) {
    const Call *call = comparison->call, *recorded = comparison->recorded;
    const CompiledKernel *compiled = call->point->spec->compiled;
    if (call->point->outcome == POINT_SKIPS || call->point->outcome == POINT_FAULTED) {
        DIFFER("the host launches nothing");
        return;
    }
    compare_shapes(comparison);
    if (call->arguments.count && call->arguments.count != recorded->arguments.count) {
        DIFFER("there are %zu arguments, and were %zu", call->arguments.count,
               recorded->arguments.count);
        return;
    }
    for (size_t at = 0; at < call->arguments.count; at++)
        array_each (piece, &call->arguments.items[at].pieces)
            compare_piece(comparison, at, piece);
    for (size_t at = 0; compiled && at < compiled->tensor_maps.count; at++)
        compare_map(comparison, &compiled->tensor_maps.items[at]);
}

Differences call_compare(Arena *arena, const Call *call, const Call *recorded) {
    Comparison comparison = {arena, call, .recorded = recorded};
    compare_calls(&comparison);
    return comparison.differences;
}
