// Finds the loads from shared memory that follow a store and a block barrier, as in
// `if (threadIdx.x == 0) count = n; __syncthreads(); ... count ...`.
//
// Two statements can run at the same time only if the same barrier can be the last one before both.
// So each statement gets the set of such barriers, as a mask. Barriers share the mask's bits once
// there are more than it has, which can only make more statements seem concurrent.
#include <assert.h>

#include "verify/analysis/analysis.h"
#include "verify/solve/logic/map.h"

enum { MOST_STORES = 8, MOST_ITEMS_SEARCHED = 4096, MASK_BITS = 64 };

typedef uint64_t BarrierMask;

// A statement's place, and that of the statement around it.
typedef struct Nesting {
    const Block *block;
    size_t index;
    const struct Nesting *outer;
} Nesting;

typedef struct HandoffSearch {
    Analysis *analysis;
    Arena *arena;
    BarrierMask *last_barriers; // by statement
    Map at_label;               // a BarrierMask: those of the jumps to it
    uint32_t *last_inside;      // by statement: the highest id in it
    StmtList *writers;          // by buffer
    unsigned barriers;          // met so far in this pass
    bool has_grown;
    bool exits_in_loop; // and then it is not known which threads are left
} HandoffSearch;

// ---- Barrier intervals

static BarrierMask flow_block(HandoffSearch *search, const Block *block, BarrierMask mask);

static BarrierMask *mask_at_label(HandoffSearch *search, uint32_t label) {
    if (!map_get(&search->at_label, label))
        map_put(&search->at_label, label, arena_make(search->arena, BarrierMask));
    return (BarrierMask *)map_get(&search->at_label, label);
}

static void flow_into(HandoffSearch *search, const Stmt *stmt, BarrierMask mask) {
    search->has_grown |= (mask & ~search->last_barriers[stmt->id]) != 0;
    search->last_barriers[stmt->id] |= mask;
}

// Returns the mask after the statement.
static BarrierMask flow_stmt(HandoffSearch *search, const Stmt *stmt, BarrierMask mask) {
    flow_into(search, stmt, mask);
    if (stmt->kind == STMT_IF)
        return flow_block(search, &stmt->branch.then, mask) |
               flow_block(search, &stmt->branch.otherwise, mask);
    if (stmt->kind == STMT_LOOP) {
        mask = flow_block(search, &stmt->loop.head, search->last_barriers[stmt->id]);
        flow_into(search, stmt,
                  flow_block(search, &stmt->loop.step, flow_block(search, &stmt->loop.body, mask)));
        return mask;
    }
    if (stmt->kind == STMT_SCOPE) {
        mask = flow_block(search, &stmt->scope.body, mask);
        return mask | *mask_at_label(search, stmt->scope.label);
    }
    if (stmt->kind == STMT_LEAVE)
        *mask_at_label(search, stmt->scope.label) |= mask;
    if (analysis_is_block_barrier(stmt)) // bit 0 stands for the start of the kernel
        return (BarrierMask)2 << search->barriers++ % (MASK_BITS - 1);
    return stmt->effects->is_jump ? 0 : mask;
}

static BarrierMask flow_block(HandoffSearch *search, const Block *block, BarrierMask mask) {
    array_each (stmt, block)
        mask = flow_stmt(search, *stmt, mask);
    return mask;
}

// ---- Stores

// Lists the writers, and returns the highest id in the block, or `last` if it is empty.
static uint32_t index_block(HandoffSearch *search, const Block *block, uint32_t last,
                            bool is_in_loop) {
    array_each (item, block) {
        const Stmt *stmt = *item;
        Block *inner[MAX_INNER_BLOCKS];
        assert(stmt->id >= last && "ids rise in source order");
        last = stmt->id;
        array_each (access, &stmt->effects->accesses)
            array_each (id, &access->address->targets)
                if (access_writes(access) || access->kind == ACCESS_OBJECT)
                    array_push(search->arena, &search->writers[*id], stmt);
        search->exits_in_loop |=
            is_in_loop && stmt->kind == STMT_EXIT && stmt->varies & VARIES_BY_THREAD;
        for (unsigned i = 0, count = stmt_blocks(stmt, inner); i < count; i++)
            last = index_block(search, inner[i], last, is_in_loop || stmt->kind == STMT_LOOP);
        search->last_inside[stmt->id] = last;
    }
    return last;
}

// Adds the stores in the statement that are like the load, latest first.
static void add_stores(const HandoffSearch *search, const Stmt *stmt, const Access *load,
                       StmtList *stores) {
    const Access *store = &stmt->access;
    Block *inner[MAX_INNER_BLOCKS];
    if (stmt->kind == STMT_STORE && stores->count < MOST_STORES &&
        store->address.targets.count == 1 &&
        store->address.targets.items[0] == load->address.targets.items[0] &&
        type_is_integer(store->type) && type_size(store->type) == type_size(load->type))
        array_push(search->analysis->arena, stores, stmt);
    for (unsigned i = stmt_blocks(stmt, inner); i-- > 0;)
        for (size_t k = inner[i]->count; k-- > 0;)
            add_stores(search, inner[i]->items[k], load, stores);
}

static bool may_leave(const HandoffSearch *search, const Stmt *stmt) {
    return stmt->effects->is_jump || (search->last_inside[stmt->id] > stmt->id &&
                                      analysis_scan(search->analysis, stmt)->may_leave);
}

// Looks back from a place for the nearest barrier that has stores just before it.
static bool find_stores(const HandoffSearch *search, const Nesting *place, const Stmt *load,
                        Handoff *handoff) {
    bool is_before_barrier = false;
    for (size_t i = place->index; i-- > 0 && place->index - i < MOST_ITEMS_SEARCHED;) {
        const Stmt *item = place->block->items[i];
        size_t before = handoff->stores.count;
        if (analysis_is_block_barrier(item) || may_leave(search, item)) {
            if (before)
                break;
            is_before_barrier =
                analysis_is_block_barrier(item) && !(item->varies & VARIES_BY_THREAD);
        } else if (is_before_barrier) {
            add_stores(search, item, &load->access, &handoff->stores);
            handoff->first = handoff->stores.count > before ? item : handoff->first;
        }
    }
    return handoff->stores.count > 0;
}

// ---- Copies

// Adds the copies in the statement that lie in no loop, and bring entries of the load's size.
static void add_copies(const HandoffSearch *search, const Stmt *stmt, const Access *load,
                       StmtList *copies) {
    const Analysis *analysis = search->analysis;
    Block *inner[MAX_INNER_BLOCKS];
    if (analysis_copies_table(analysis, stmt) && copies->count < MOST_STORES &&
        stmt->copy.destination.targets.items[0] == load->address.targets.items[0] &&
        type_size(analysis->spec->buffers.items[stmt->copy.source.targets.items[0]].type) ==
            type_size(load->type))
        array_push(analysis->arena, copies, stmt);
    for (unsigned i = stmt->kind == STMT_LOOP ? 0 : stmt_blocks(stmt, inner); i-- > 0;)
        for (size_t k = inner[i]->count; k-- > 0;)
            add_copies(search, inner[i]->items[k], load, copies);
}

static bool is_about_copies(const Stmt *stmt, SyncKind kind) {
    return stmt->kind == STMT_SYNC && stmt->sync.kind == kind && stmt->sync.unit == UNIT_COPY;
}

// Looks back from a place for a barrier, a wait before that, and the copies that the wait covers.
static bool find_copies(const HandoffSearch *search, const Nesting *place, const Stmt *load,
                        Handoff *staging) {
    bool is_before_barrier = false;
    int64_t commits_needed = INT64_MAX, pending;
    for (size_t i = place->index; i-- > 0 && place->index - i < MOST_ITEMS_SEARCHED;) {
        const Stmt *item = place->block->items[i];
        size_t before = staging->stores.count;
        if (may_leave(search, item)) {
            if (before)
                break;
            is_before_barrier = false;
            commits_needed = INT64_MAX;
        } else if (analysis_is_block_barrier(item)) {
            is_before_barrier |= !(item->varies & VARIES_BY_THREAD);
        } else if (is_before_barrier && is_about_copies(item, SYNC_ASYNC_WAIT) &&
                   expr_is_number(item->sync.numbers[0], &pending) && pending < commits_needed) {
            commits_needed = pending + 1;
        } else if (commits_needed > 0) {
            commits_needed -= is_about_copies(item, SYNC_ASYNC_COMMIT);
        } else {
            add_copies(search, item, &load->access, &staging->stores);
            staging->first = staging->stores.count > before ? item : staging->first;
        }
    }
    return staging->stores.count > 0;
}

// ---- Rivals

static bool is_asynchronous(const Stmt *stmt) {
    array_each (access, &stmt->effects->accesses)
        if (access->agent == AGENT_ASYNC || access->agent == AGENT_QUEUE)
            return true;
    return false;
}

typedef bool Finder(const HandoffSearch *search, const Nesting *place, const Stmt *load,
                    Handoff *handoff);

static const Handoff *find_handoff(HandoffSearch *search, const Stmt *load, const Nesting *place,
                                   Finder *find) {
    Analysis *analysis = search->analysis;
    Handoff handoff = {0};
    uint32_t last = load->id;
    for (; !find(search, place, load, &handoff); place = place->outer) {
        if (!place->outer)
            return NULL;
        const Stmt *around = place->outer->block->items[place->outer->index];
        last = around->kind == STMT_LOOP ? search->last_inside[around->id] : last;
    }
    BarrierMask stored = 0, loaded = search->last_barriers[load->id];
    array_each (store, &handoff.stores)
        stored |= search->last_barriers[(*store)->id];
    if (stored & loaded) // the next iteration's store may race with the load
        return NULL;
    array_each (item, &search->writers[load->access.address.targets.items[0]]) {
        const Stmt *writer = *item;
        if ((writer->id >= handoff.first->id && writer->id <= last) ||
            search->last_barriers[writer->id] & (stored | loaded) || is_asynchronous(writer))
            array_push(analysis->arena, &handoff.rivals, writer);
    }
    return arena_copy(analysis->arena, &handoff, 1, sizeof handoff);
}

static bool is_shared_load(const Spec *spec, const Stmt *stmt) {
    const BufferList *targets = &stmt->access.address.targets;
    return stmt->kind == STMT_LOAD && type_is_integer(stmt->access.type) && targets->count == 1 &&
           spec->buffers.items[targets->items[0]].space == SPACE_SHARED;
}

static void search_block(HandoffSearch *search, const Block *block, const Nesting *outer) {
    for (Nesting place = {block, 0, outer}; place.index < block->count; place.index++) {
        const Stmt *stmt = block->items[place.index];
        Block *inner[MAX_INNER_BLOCKS];
        if (is_shared_load(search->analysis->spec, stmt)) {
            search->analysis->handoffs[stmt->id] = find_handoff(search, stmt, &place, find_stores);
            search->analysis->stagings[stmt->id] = find_handoff(search, stmt, &place, find_copies);
        }
        for (unsigned i = 0, count = stmt_blocks(stmt, inner); i < count; i++)
            search_block(search, inner[i], &place);
    }
}

// With several roles, the threads of one block do not all run the same statements.
void analysis_find_handoffs(Analysis *analysis) {
    const Spec *spec = analysis->spec;
    if (spec->roles.count != 1 || !analysis->roles[0].has_block_barrier)
        return;
    const Block *code = &spec->roles.items[0].code;
    Arena *arena = arena_new();
    HandoffSearch search = {analysis,
                            arena,
                            arena_array(arena, BarrierMask, spec->statements.count),
                            {.arena = arena},
                            arena_array(arena, uint32_t, spec->statements.count),
                            arena_array(arena, StmtList, spec->buffers.count),
                            .has_grown = true};
    index_block(&search, code, 0, false);
    while (search.has_grown) {
        search.has_grown = false;
        search.barriers = 0;
        flow_block(&search, code, 1);
    }
    if (!search.exits_in_loop)
        search_block(&search, code, NULL);
    arena_free(arena);
}
