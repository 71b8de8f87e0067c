// cp.async, and the bulk and tensor copies.
#include "model/front/ptx/instructions/translator.h"

// A copy that is being read, and the operand that comes next.
typedef struct CopyReader {
    Copy copy;
    size_t next;
    StateSpace to, from;
} CopyReader;

static void add_copy(Translator *t, Copy copy) {
    if (!t->is_refused)
        build_stmt(t->builder, STMT_COPY, t->span)->copy = copy;
}

static bool take_group_operation(Translator *t, AsyncUnit unit) {
    enum { COMMIT, WAIT, WAIT_ALL };
    int mode = PTX_TAKE_ONE(t, ".commit_group", ".wait_group", ".wait_all");
    if (mode < 0)
        return false;
    if (t->at->operands.count != (mode == WAIT))
        ptx_refuse(t, NULL);
    bool only_reads = unit == UNIT_BULK && ptx_take(t, ".read");
    if (mode != WAIT)
        ptx_add_sync(t, (Sync){SYNC_ASYNC_COMMIT, .unit = unit});
    if (mode != COMMIT)
        ptx_add_sync(t, (Sync){only_reads ? SYNC_ASYNC_WAIT_READ : SYNC_ASYNC_WAIT, .unit = unit,
                               .numbers = {mode == WAIT ? ptx_count_operand(t, 0)
                                                        : ptx_number(t, TYPE_I64, 0)}});
    return true;
}

void ptx_arrive_after_copies(Translator *t) {
    bool counts_as_arrival = ptx_take(t, ".noinc");
    if (!ptx_take(t, ".async") || !ptx_take(t, ".mbarrier") || !ptx_take(t, ".arrive"))
        ptx_refuse(t, NULL);
    ptx_add_sync(t, (Sync){SYNC_MBAR_AFTER_COPIES,
                           {{.pointer = ptx_pointer_operand(t, 0, ptx_take_space(t))}},
                           .numbers = {ptx_number(t, TYPE_I64, counts_as_arrival)}});
}

// The fourth operand is how many bytes to read, or a predicate that says to read none.
static void copy_piece(Translator *t) {
    size_t count = t->at->operands.count - ptx_take(t, ".L2::cache_hint");
    ptx_take_cache_hints(t);
    StateSpace to = ptx_take_space(t), from = ptx_take_space(t);
    Copy copy = {.destination.pointer = ptx_pointer_operand(t, 0, to),
                 .source.pointer = ptx_pointer_operand(t, 1, from),
                 .bytes = ptx_count_operand(t, 2),
                 .unit = UNIT_COPY,
                 .is_raw = true};
    uint64_t size = copy.bytes->op == OP_CONSTANT ? copy.bytes->bits : 0;
    if (to != STATE_SHARED || from != STATE_GLOBAL || (count != 3 && count != 4) || t->types[0] ||
        (size != 4 && size != 8 && size != 16))
        ptx_refuse(t, NULL);
    const Operand *limit = ptx_operand(t, 3);
    if (count == 4 && limit->kind == OPERAND_SYMBOL && limit->symbol->type &&
        limit->symbol->type->element == TYPE_BOOL)
        copy.source_bytes =
            ptx_select(t, ptx_source(t, 3, TYPE_BOOL), ptx_number(t, TYPE_I64, 0), copy.bytes);
    else if (count == 4)
        copy.source_bytes = ptx_count_operand(t, 3);
    if (count == 4 && copy.source_bytes->op == OP_CONSTANT && copy.source_bytes->bits == size)
        copy.source_bytes = NULL;
    add_copy(t, copy);
}

// It is a copy out of the thread's registers, for which a local variable stands.
void ptx_send_to_block(Translator *t, StateSpace space, unsigned width, int reduction) {
    enum { WIDEST = 16 };
    const DataType *type = t->types[0];
    unsigned bytes = width * type->bits / 8;
    if (!ptx_take(t, ".mbarrier::complete_tx::bytes") || t->at->operands.count != 3 ||
        (space != STATE_GENERIC && space != STATE_SHARED) || type->bits < 32 || bytes > WIDEST) {
        ptx_refuse(t, NULL);
        return;
    }
    Symbol *registers = arena_make(t->builder->arena, Symbol);
    *registers = (Symbol){SYMBOL_VARIABLE, "local",       t->span,        .type = type,
                          STATE_LOCAL,     .size = bytes, .align = bytes, .is_array = true};
    const Expr *source =
        ptx_pointer_at(t, ptx_to_generic(t, STATE_LOCAL, ptx_address_of(t, registers)));
    Access access = {{.pointer = source}, type_integer(type->bits, false), .width = width};
    const Operand *values = ptx_items(t, ptx_operand(t, 1), OPERAND_VECTOR, width);
    for (unsigned at = 0; at < width; at++)
        access.values[at] = ptx_read(t, &values[at], access.type);
    build_stmt(t->builder, STMT_STORE, t->span)->access = access;
    add_copy(t, (Copy){.destination.pointer = ptx_pointer_operand(t, 0, space),
                       .source.pointer = source,
                       .through.pointer = ptx_pointer_operand(t, 2, space),
                       .bytes = ptx_number(t, TYPE_I64, bytes),
                       .unit = UNIT_COPY,
                       .is_raw = true,
                       .reduced_type = reduction < 0 ? TYPE_VOID : type->element,
                       .reduction = reduction < 0 ? ATOMIC_ADD : (AtomicKind)reduction});
}

// What follows the addresses and the size: the mbarrier, the blocks, and a cache policy.
static void read_completion(Translator *t, CopyReader *reader) {
    int mode = PTX_TAKE_ONE(t, ".bulk_group", ".mbarrier::complete_tx::bytes");
    if (mode == 1)
        reader->copy.through.pointer = ptx_pointer_operand(t, reader->next++, STATE_SHARED);
    if (ptx_take(t, ".multicast::cluster"))
        reader->copy.multicast = ptx_cast(t, TYPE_U32, ptx_source(t, reader->next++, TYPE_U16));
    reader->next += ptx_take(t, ".L2::cache_hint");
    bool is_store = reader->to == STATE_GLOBAL && reader->from == STATE_SHARED;
    bool is_load = reader->to == STATE_SHARED &&
                   (reader->from == STATE_GLOBAL || reader->from == STATE_SHARED);
    if ((mode == 1 ? !is_load : !is_store) || mode < 0 || reader->next != t->at->operands.count)
        ptx_refuse(t, NULL);
}

static Copy with_map(Translator *t, Copy copy, const PtxTensorMap *map, const TensorBox *given) {
    TensorBox *box = copy.box = arena_copy(t->builder->arena, &map->box, 1, sizeof map->box);
    box->is_stored = given->is_stored;
    (box->is_stored ? &copy.destination : &copy.source)->pointer = map->base;
    copy.bytes = ptx_number(t, TYPE_I64, type_size(box->type));
    for (unsigned at = 0; at < box->dimensions; at++) {
        box->coordinates[at] = given->coordinates[at];
        copy.bytes = ptx_op(t, OP_MULTIPLY, copy.bytes, box->box[at]);
    }
    const Expr *misfit = ptx_op_by(t, OP_AND, box->coordinates[0], 16 / type_size(box->type) - 1);
    ptx_require(t, CHECK_ALIGNMENT, ptx_op_by(t, OP_EQUAL, misfit, 0),
                "this box starts at no multiple of 16 bytes in its innermost dimension");
    copy.reduced_type = copy.reduced_type ? box->type : TYPE_VOID;
    return copy;
}

// A map is known by its address in the kernel's arguments. If that is computed, each map that it
// may be gets a branch.
static void copy_through_map(Translator *t, Copy copy, const Expr *address,
                             const TensorBox *given) {
    const PtxLaunch *launch = t->draft->launch;
    PtxTensorMap made;
    if (ptx_find_made_map(t, address, &made) && made.box.dimensions == given->dimensions) {
        add_copy(t, with_map(t, copy, &made, given));
        return;
    }
    if (t->made_maps.count && !launch->tensor_maps.count)
        ptx_refuse(t, "a tensor descriptor that is carried through a loop, a branch or memory");
    Block *outer = t->builder->block;
    bool may_match = false, must_match = false;
    for (size_t at = 0; at < launch->tensor_maps.count && !must_match; at++) {
        const PtxTensorMap *map = &launch->tensor_maps.items[at];
        const Expr *matches = ptx_points_to_argument(t, address, map->argument, map->offset);
        if (map->box.dimensions != given->dimensions ||
            (matches->op == OP_CONSTANT && !matches->bits))
            continue;
        may_match = true;
        must_match = matches->op == OP_CONSTANT;
        If *branch = must_match ? NULL : &build_stmt(t->builder, STMT_IF, t->span)->branch;
        if (branch)
            build_into(t->builder, &branch->then);
        add_copy(t, with_map(t, copy, map, given));
        if (branch) {
            branch->condition = matches;
            build_into(t->builder, &branch->otherwise);
        }
    }
    if (!may_match)
        ptx_refuse(t, arena_format(t->builder->arena,
                                   "a tensor copy whose map is no argument from `tensor_maps` with "
                                   "%u dimension%s",
                                   given->dimensions, given->dimensions == 1 ? "" : "s"));
    if (!must_match)
        ptx_require(t, CHECK_BOUNDS, ptx_number(t, TYPE_BOOL, false),
                    "this copy's address is not that of a tensor map with its dimensions");
    build_into(t->builder, outer);
}

static void copy_box(Translator *t, CopyReader *reader) {
    int dimensions = 1 + PTX_TAKE_ONE(t, ".1d", ".2d", ".3d", ".4d", ".5d");
    ptx_take(t, ".tile");
    TensorBox given = {.dimensions = (unsigned)dimensions, .is_stored = reader->to == STATE_GLOBAL};
    const Operand *tensor = ptx_items(t, ptx_operand(t, !given.is_stored), OPERAND_ADDRESS, 2);
    const Operand *coordinates = ptx_items(t, &tensor[1], OPERAND_VECTOR, given.dimensions);
    for (unsigned at = 0; at < given.dimensions; at++)
        given.coordinates[at] = ptx_cast(t, TYPE_I64, ptx_read(t, &coordinates[at], TYPE_I32));
    for (unsigned at = 0; given.is_stored && at < given.dimensions; at++)
        ptx_require(t, CHECK_BOUNDS, ptx_op_by(t, OP_GREATER_EQUAL, given.coordinates[at], 0),
                    "this stores a box at a negative coordinate, which only a load may have");
    (given.is_stored ? &reader->copy.source : &reader->copy.destination)->pointer =
        ptx_pointer_operand(t, given.is_stored, STATE_SHARED);
    reader->next = 2;
    read_completion(t, reader);
    if (reader->from == reader->to || t->untaken)
        ptx_refuse(t, NULL);
    if (!t->is_refused)
        copy_through_map(t, reader->copy, ptx_generic_address(t, &tensor[0], STATE_GENERIC),
                         &given);
}

static void copy_in_bulk(Translator *t, bool reduces) {
    CopyReader reader = {{.unit = UNIT_BULK, .is_raw = true}, .next = 3};
    reader.to = ptx_take_space(t);
    reader.from = ptx_take_space(t);
    bool is_tensor = ptx_take(t, ".tensor");
    if (reduces) {
        int kind = PTX_TAKE_ONE(t, ".add", ".min", ".max", ".and", ".or", ".xor", ".inc", ".dec");
        ptx_take(t, ".noftz");
        reader.copy.reduction = kind < 0 ? ATOMIC_ADD : (AtomicKind)kind;
        reader.copy.reduced_type = t->types[0] ? t->types[0]->element : TYPE_U8; // or the map's
        if (kind < 0)
            ptx_refuse(t, NULL);
    }
    if ((t->types[0] != NULL) != (reduces && !is_tensor))
        ptx_refuse(t, NULL);
    if (is_tensor) {
        copy_box(t, &reader);
        return;
    }
    reader.copy.destination.pointer = ptx_pointer_operand(t, 0, reader.to);
    reader.copy.source.pointer = ptx_pointer_operand(t, 1, reader.from);
    if (reader.from == STATE_SHARED && reader.to == STATE_SHARED)
        ptx_require_own_block(t, ptx_bits(t, reader.copy.source.pointer));
    reader.copy.bytes = ptx_count_operand(t, 2);
    read_completion(t, &reader);
    add_copy(t, reader.copy);
}

void ptx_copy(Translator *t) {
    bool reduces = ptx_take(t, ".reduce"), is_bulk = ptx_take(t, ".bulk");
    if (!ptx_take(t, ".async") || (reduces && !is_bulk))
        ptx_refuse(t, NULL);
    if (is_bulk && ptx_take(t, ".prefetch"))
        t->untaken = 0; // whatever it fetches, only the cache sees it
    else if (take_group_operation(t, is_bulk ? UNIT_BULK : UNIT_COPY))
        return;
    else if (is_bulk)
        copy_in_bulk(t, reduces);
    else
        copy_piece(t);
}
