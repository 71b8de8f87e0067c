// Built-in functions by which threads meet: barriers, shuffles, atomics and copies in flight.
#include "model/front/c/builtins/builtins.h"
#include "model/ir/effects.h"
#include "model/launch/rules.h"

static const struct {
    const char *name;
    WarpKind kind;
} warp_functions[] = {{"__shfl_sync", WARP_SHUFFLE_INDEX},
                      {"__shfl_up_sync", WARP_SHUFFLE_UP},
                      {"__shfl_down_sync", WARP_SHUFFLE_DOWN},
                      {"__shfl_xor_sync", WARP_SHUFFLE_XOR},
                      {"__ballot_sync", WARP_BALLOT},
                      {"__any_sync", WARP_VOTE_ANY},
                      {"__all_sync", WARP_VOTE_ALL}};

static const struct {
    const char *name;
    AtomicKind kind;
} atomics[] = {{"atomicAdd", ATOMIC_ADD},
               {"atomicSub", ATOMIC_ADD},
               {"atomicMin", ATOMIC_MIN},
               {"atomicMax", ATOMIC_MAX},
               {"atomicAnd", ATOMIC_AND},
               {"atomicOr", ATOMIC_OR},
               {"atomicXor", ATOMIC_XOR},
               {"atomicInc", ATOMIC_INCREMENT},
               {"atomicDec", ATOMIC_DECREMENT},
               {"atomicExch", ATOMIC_EXCHANGE},
               {"atomicCAS", ATOMIC_COMPARE_EXCHANGE}};

static const struct {
    const char *name;
    ThreadScope scope;
} fences[] = {{"__threadfence_block", SCOPE_BLOCK},
              {"__threadfence", SCOPE_DEVICE},
              {"__threadfence_system", SCOPE_SYSTEM}};

// An mbarrier may also lie among the bytes of an array.
static Address object_address(Parser *p, Operand operand, Type type) {
    const CType *target = operand.type->target;
    bool is_raw = target && type == TYPE_MBARRIER &&
                  (ctype_is_void(target) || type_is_integer(target->scalar));
    if (!target || (target->scalar != type && !is_raw))
        c_fail(p, operand.span, "'%s' is of type %s, where a pointer to a%s %s is needed",
               span_text(p->arena, operand.span), ctype_name(p->arena, operand.type),
               type == TYPE_MBARRIER ? "n" : "", type_name(type));
    return (Address){.pointer = c_pointer_of(p, operand)};
}

static void parse_sync(Parser *p, Name name, SyncKind kind) {
    const SyncTraits *traits = sync_traits(kind);
    unsigned objects = traits->objects[1] ? 2 : traits->objects[0] != TYPE_VOID;
    unsigned count = objects + traits->number_count;
    Operand *arguments = parse_counted_arguments(p, name, kind == SYNC_WARP ? 0 : count, count);
    Sync sync = {.kind = kind};
    for (unsigned i = 0; i < objects; i++)
        sync.objects[i] = object_address(p, arguments[i], traits->objects[i]);
    if (kind == SYNC_WARP)
        *arguments = ctype_is_void(arguments->type)
                         ? c_value_from(c_integer(p, TYPE_U32, -1, name.span))
                         : c_value_from(c_converted(p, c_integer_of(p, *arguments), TYPE_U32));
    for (unsigned i = 0; i < traits->number_count; i++)
        sync.numbers[i] = kind == SYNC_MBAR_EXPECT
                              ? c_size_of(p, arguments[objects + i])
                              : c_converted(p, c_integer_of(p, arguments[objects + i]), TYPE_I64);
    build_stmt(&p->builder, STMT_SYNC, c_span_since(p, name.span))->sync = sync;
}

static void parse_copy(Parser *p, Name name, bool is_queued) {
    Operand *arguments = parse_counted_arguments(p, name, 4, 4), *moved = arguments + is_queued;
    Copy copy = {.is_queued = is_queued};
    copy.destination.pointer = c_pointer_of(p, moved[0]);
    copy.source.pointer = c_pointer_of(p, moved[1]);
    copy.bytes = c_size_of(p, moved[2]);
    copy.through = is_queued ? object_address(p, arguments[0], TYPE_QUEUE)
                             : object_address(p, arguments[3], TYPE_MBARRIER);
    build_stmt(&p->builder, STMT_COPY, c_span_since(p, name.span))->copy = copy;
}

static Operand parse_vote(Parser *p, Name name, WarpKind kind) {
    Operand *arguments = parse_counted_arguments(p, name, 2, 2);
    Span span = c_span_since(p, name.span);
    WarpOp vote = {.kind = kind, .mask = c_converted(p, c_integer_of(p, arguments[0]), TYPE_U32)};
    // CUDA takes the predicate as an int.
    const Expr *predicate = c_number_of(p, arguments[1]);
    vote.value = c_converted(
        p, predicate->type == TYPE_BOOL ? predicate : c_converted(p, predicate, TYPE_I32),
        TYPE_BOOL);
    vote.result = build_variable(&p->builder, NULL, warp_result_type(kind, TYPE_BOOL), span);
    build_stmt(&p->builder, STMT_WARP, span)->warp = vote;
    const Expr *result = build_read(&p->builder, vote.result, span);
    return c_value_from(c_converted(p, result, type_promoted(result->type)));
}

static Operand parse_shuffle(Parser *p, Name name, WarpKind kind) {
    Operand *arguments = parse_counted_arguments(p, name, 3, 4);
    Span span = c_span_since(p, name.span);
    WarpOp shuffle = {.kind = kind,
                      .mask = c_converted(p, c_integer_of(p, arguments[0]), TYPE_U32)};
    Operand value = c_value_of(p, arguments[1]);
    if (value.type->shape != SHAPE_VECTOR) {
        const Expr *number = c_number_of(p, value);
        Type type = type_common(number->type, number->type);
        value.type = ctype_result(type, value.type, value.type);
        value.parts[0] = c_converted(p, number, type);
    }
    shuffle.lane = c_converted(p, c_integer_of(p, arguments[2]), TYPE_I32);
    shuffle.width = ctype_is_void(arguments[3].type)
                        ? c_integer(p, TYPE_I32, WARP_SIZE, span)
                        : c_converted(p, c_integer_of(p, arguments[3]), TYPE_I32);
    for (unsigned part = 0; part < value.type->width; part++) {
        shuffle.value = value.parts[part];
        shuffle.result = build_variable(&p->builder, NULL, shuffle.value->type, span);
        build_stmt(&p->builder, STMT_WARP, span)->warp = shuffle;
        value.parts[part] = build_read(&p->builder, shuffle.result, span);
    }
    return value;
}

static Operand parse_atomic(Parser *p, Name name, AtomicKind kind) {
    bool is_statement = name.first == p->statement_start;
    size_t count = kind == ATOMIC_COMPARE_EXCHANGE ? 3 : 2;
    Operand *arguments = parse_counted_arguments(p, name, count, count);
    Span span = c_span_since(p, name.span);
    Operand pointer = c_value_of(p, arguments[0]);
    Atomic atomic = {.address = {.pointer = c_pointer_of(p, pointer)},
                     .result = NO_VARIABLE,
                     .kind = kind,
                     .order = MEMORY_RELAXED,
                     .scope = SCOPE_DEVICE};
    if (c_failed(p))
        return pointer;
    Type type = pointer.type->target->scalar;
    bool subtracts = strcmp(name.text, "atomicSub") == 0;
    bool takes_floats = (kind == ATOMIC_ADD && !subtracts && type_size(type) > 1) ||
                        (kind == ATOMIC_EXCHANGE && type == TYPE_F32);
    bool counts = kind == ATOMIC_INCREMENT || kind == ATOMIC_DECREMENT;
    if (!ctype_is_number(pointer.type->target) || (counts && type != TYPE_U32) ||
        (type_is_float(type) ? !takes_floats : type_size(type) < sizeof(int32_t)))
        return c_fail(p, span, "CUDA has no %s on %s", name.text,
                      ctype_name(p->arena, pointer.type->target));
    if (kind == ATOMIC_COMPARE_EXCHANGE)
        atomic.expected = c_converted(p, c_number_of(p, arguments[1]), type);
    atomic.value = c_converted(p, c_number_of(p, arguments[count - 1]), type);
    if (subtracts) {
        const Expr *bits = c_converted(p, atomic.value, TYPE_U64);

        atomic.value = c_converted(p, c_make(p, OP_NEGATE, TYPE_U64, span, bits, NULL, NULL), type);
    }
    if (!is_statement || !c_at(p, ";"))
        atomic.result = build_variable(&p->builder, NULL, type, span);
    build_stmt(&p->builder, STMT_ATOMIC, span)->atomic = atomic;
    return atomic.result == NO_VARIABLE
               ? c_void_value(span)
               : c_value_from(build_read(&p->builder, atomic.result, span));
}

static bool is_called(Parser *p, Name name, const char *function) {
    if (strcmp(name.text, function) != 0)
        return false;
    c_require_kernel(p, name);
    return true;
}

bool parse_thread_call(Parser *p, Name name, Operand *result) {
    for (SyncKind kind = 0; kind < SYNC_KIND_COUNT; kind++)
        if (is_called(p, name, sync_name(kind))) {
            parse_sync(p, name, kind);
            return true;
        }
    for (size_t i = 0; i < COUNT_OF(fences); i++)
        if (is_called(p, name, fences[i].name)) {
            parse_counted_arguments(p, name, 0, 0);
            p->has_fence = true;
            build_stmt(&p->builder, STMT_SYNC, c_span_since(p, name.span))->sync =
                (Sync){SYNC_FENCE, .order = MEMORY_ACQUIRE_RELEASE, .scope = fences[i].scope,
                       .is_sequential = true};
            return true;
        }
    for (size_t i = 0; i < COUNT_OF(warp_functions); i++)
        if (is_called(p, name, warp_functions[i].name)) {
            WarpKind kind = warp_functions[i].kind;
            *result = (warp_is_shuffle(kind) ? parse_shuffle : parse_vote)(p, name, kind);
            return true;
        }
    for (size_t i = 0; i < COUNT_OF(atomics); i++)
        if (is_called(p, name, atomics[i].name)) {
            *result = parse_atomic(p, name, atomics[i].kind);
            return true;
        }
    bool is_queued = is_called(p, name, "queue_copy");
    if (!is_queued && !is_called(p, name, "bulk_copy"))
        return false;
    parse_copy(p, name, is_queued);
    return true;
}

void offer_thread_functions(Suggestion *suggestion) {
    for (SyncKind kind = 0; kind < SYNC_KIND_COUNT; kind++)
        suggestion_offer(suggestion, sync_name(kind));
    for (size_t i = 0; i < COUNT_OF(warp_functions); i++)
        suggestion_offer(suggestion, warp_functions[i].name);
    for (size_t i = 0; i < COUNT_OF(atomics); i++)
        suggestion_offer(suggestion, atomics[i].name);
    for (size_t i = 0; i < COUNT_OF(fences); i++)
        suggestion_offer(suggestion, fences[i].name);
    suggestion_offer(suggestion, "bulk_copy");
    suggestion_offer(suggestion, "queue_copy");
}
