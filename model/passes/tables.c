// Shows a proof the integers in a local table: a buffer that is only written at constant offsets,
// outside every branch and loop. A compiler makes one of a struct argument whose arrays it indexes.
// Its fields differ in size, so it stays in memory. Each load is followed by a choice among the
// values that were stored, which gives what the load gave.
#include <assert.h>

#include "model/ir/build.h"
#include "model/ir/effects.h"
#include "model/passes/constants.h"
#include "model/passes/passes.h"

enum { MAX_CELLS = 128 };

typedef struct Cell {
    int64_t offset;
    const Expr *value;
} Cell;

typedef struct Table {
    size_t writes, fixed_writes;
    bool is_indexed;
    ARRAY(Cell) cells; // what it holds at the statement in hand
} Table;

typedef struct Forwarder {
    Builder builder;
    KnownConstants constants;
    Table *tables; // by BufferId
} Forwarder;

// The buffer of a load or a store that may reach only one, or NULL.
static Table *sole_target(const Forwarder *forwarder, const Stmt *stmt, StmtKind kind) {
    return stmt->kind == kind && stmt->access.address.targets.count == 1
               ? &forwarder->tables[stmt->access.address.targets.items[0]]
               : NULL;
}

static bool is_fixed(const Forwarder *forwarder, const Stmt *stmt, int64_t *offset) {
    return constants_know(&forwarder->constants, stmt->access.address.pointer, offset) &&
           *offset >= 0 && *offset <= INT32_MAX;
}

static bool is_forwarded(const Forwarder *forwarder, const Table *table) {
    return table && table->is_indexed && table->writes == table->fixed_writes &&
           forwarder->builder.spec->buffers.items[table - forwarder->tables].space == SPACE_LOCAL;
}

static void survey(Forwarder *forwarder, const Spec *spec) {
    assert(forwarder->tables);
    int64_t offset;
    array_each (stmt, &spec->statements) {
        array_each (access, &(*stmt)->effects->accesses)
            array_each (id, &access->address->targets)
                forwarder->tables[*id].writes += access->kind != ACCESS_READ;
        Table *table = sole_target(forwarder, *stmt, STMT_LOAD);
        if (table && type_is_integer((*stmt)->access.type) && !is_fixed(forwarder, *stmt, &offset))
            table->is_indexed = true;
    }
    array_each (role, &spec->roles)
        array_each (stmt, &role->code) {
            Table *table = sole_target(forwarder, *stmt, STMT_STORE);
            if (table && is_fixed(forwarder, *stmt, &offset))
                table->fixed_writes++;
        }
}

static void enter(Builder *builder, Table *table, int64_t offset, const Expr *value) {
    size_t kept = 0;
    array_each (cell, &table->cells)
        if (cell->offset >= offset + type_size(value->type) ||
            offset >= cell->offset + type_size(cell->value->type))
            table->cells.items[kept++] = *cell;
    table->cells.count = kept;
    if (!type_is_integer(value->type) || type_size(value->type) < sizeof(int32_t) ||
        value->op == OP_UNDEFINED || kept == MAX_CELLS)
        return;
    // Memory holds bytes, and so forgets a wrap.
    value = build_op(builder, OP_WRAPPING, value->type, value->span, value, NULL, NULL);
    array_push(builder->arena, &table->cells,
               {offset, build_read(builder, build_define(builder, NULL, value), value->span)});
}

static void choose_cell(Builder *builder, const Table *table, const Stmt *load, const Expr *place) {
    const Access *access = &load->access;
    Span span = load->span;
    int64_t size = type_size(access->type);
    for (unsigned lane = 0; lane < access->width; lane++) {
        const Expr *chosen = build_read(builder, access->results[lane], span), *loaded = chosen;
        array_each (cell, &table->cells) {
            const Expr *value = cell->value;
            if (type_size(value->type) != size)
                continue;
            if (value->type != access->type)
                value = build_op(builder, OP_BITCAST, access->type, span, value, NULL, NULL);
            const Expr *start =
                build_constant(builder, TYPE_I64, (uint64_t)(cell->offset - lane * size), span);
            const Expr *is_there = build_op(builder, OP_EQUAL, TYPE_BOOL, span, place, start, NULL);
            chosen = build_bounded(
                builder, build_op(builder, OP_SELECT, access->type, span, is_there, value, chosen));
        }
        if (chosen != loaded)
            build_assign(builder, access->results[lane], chosen, span);
    }
}

// How many bytes into its buffer a load starts. The load may assign a variable that this reads.
static const Expr *place_of(Builder *builder, const Stmt *load) {
    const Address *address = &load->access.address;
    Expr *start = build_leaf(builder, OP_BUFFER, TYPE_POINTER, load->span);
    start->buffer = address->targets.items[0];
    const Expr *distance =
        build_op(builder, OP_DISTANCE, TYPE_I64, load->span, address->pointer, start, NULL);
    return build_read(builder, build_define(builder, NULL, distance), load->span);
}

static void forward_block(Forwarder *forwarder, Block *block) {
    Builder *builder = &forwarder->builder;
    Block old = *block, *inner[MAX_INNER_BLOCKS];
    *block = (Block){0};
    Block *outer = build_into(builder, block);
    array_each (item, &old) {
        Stmt *stmt = *item;
        const Access *access = &stmt->access;
        for (unsigned at = 0, count = stmt_blocks(stmt, inner); at < count; at++)
            forward_block(forwarder, inner[at]);
        Table *read = sole_target(forwarder, stmt, STMT_LOAD),
              *written = sole_target(forwarder, stmt, STMT_STORE);
        bool is_read = is_forwarded(forwarder, read) && type_is_integer(access->type);
        const Expr *place = is_read ? place_of(builder, stmt) : NULL;
        array_push(builder->arena, block, stmt);
        int64_t offset;
        if (place)
            choose_cell(builder, read, stmt, place);
        else if (is_forwarded(forwarder, written) && is_fixed(forwarder, stmt, &offset))
            for (unsigned lane = 0; lane < access->width; lane++, offset += type_size(access->type))
                enter(builder, written, offset, access->values[lane]);
    }
    build_into(builder, outer);
}

bool pass_forward_tables(Arena *arena, Spec *spec, Error *error) {
    (void)error;
    Forwarder forwarder = {{arena, spec, NULL, STORAGE_THREAD},
                           constants_find(arena, spec),
                           arena_array(arena, Table, spec->buffers.count)};
    survey(&forwarder, spec);
    bool forwards_any = false;
    for (BufferId id = 0; id < spec->buffers.count; id++)
        forwards_any |= is_forwarded(&forwarder, &forwarder.tables[id]);
    for (size_t at = 0; forwards_any && at < spec->roles.count; at++) {
        for (BufferId id = 0; id < spec->buffers.count; id++)
            forwarder.tables[id].cells.count = 0;
        forward_block(&forwarder, &spec->roles.items[at].code);
    }
    return forwards_any;
}
