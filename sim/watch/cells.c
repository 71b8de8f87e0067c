// Pages that know, for each element, its last write and all the accesses since.
#include "sim/watch/cells.h"

#include <stdlib.h>

#include "sim/heap.h"

enum { WIDEST_CELL = 16, FIRST_PRUNING = 32 };
#define IN_SET NO_AGENT

// Time 0 is no access.
typedef struct Epoch {
    Agent agent;
    Time time;
    uint32_t stmt;
} Epoch;

struct Cell {
    Epoch write;
    Epoch read; // if its agent is IN_SET, its time is the index of an access set
};

// One statement's access by agents [first, end).
typedef struct EpochRange {
    Agent first, end;
    Time time;
    uint32_t stmt;
} EpochRange;

typedef struct EpochList {
    EpochRange *items;
    uint32_t count, capacity;
    EpochRange hull;
} EpochList;

// The reads and atomics since a cell's last write, and the unordered writes of the same value.
struct AccessSet {
    EpochList by_use[DATA_ACCESS_KINDS];
};

// One access to one cell. Without a context it is an old one, already checked.
typedef struct CellAccess {
    Shadow *shadow;
    AccessContext *context;
    const LaneAccess *access;
    Range bytes;
    EpochRange epochs;
    bool repeats_value;
} CellAccess;

static int compare_list(const void *left, const void *right) {
    const EpochRange *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->time < b->time) - (a->time > b->time);
}

// Of an agent's accesses, only the latest matters.
static void prune(EpochList *list) {
    qsort(list->items, list->count, sizeof(EpochRange), compare_list);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < list->count; i++)
        if (list->items[i].first != list->items[kept - 1].first ||
            list->items[i].end != list->items[kept - 1].end)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static void make_room(Shadow *shadow, EpochList *list) {
    if (list->count >= FIRST_PRUNING)
        prune(list);
    if (2 * list->count < list->capacity)
        return;
    uint32_t added = list->capacity ? list->capacity : 2;
    list->capacity += added;
    list->items = heap_resize(list->items, list->capacity * sizeof(EpochRange));
    *shadow->room -= added * (int64_t)sizeof(EpochRange);
}

static inline void add_epochs(Shadow *shadow, EpochList *list, EpochRange epochs) {
    EpochRange *hull = &list->hull;
    if (list->count) {
        hull->first = epochs.first < hull->first ? epochs.first : hull->first;
        hull->end = epochs.end > hull->end ? epochs.end : hull->end;
        hull->time = epochs.time > hull->time ? epochs.time : hull->time;
        EpochRange *last = &list->items[list->count - 1];
        if (last->end == epochs.first && last->time == epochs.time) {
            last->end = epochs.end;
            return;
        }
    } else {
        *hull = epochs;
    }
    if (list->count == list->capacity)
        make_room(shadow, list);
    list->items[list->count++] = epochs;
}

static EpochRange epochs_of(Epoch epoch) {
    return (EpochRange){epoch.agent, epoch.agent + 1, epoch.time, epoch.stmt};
}

static Epoch new_set(Shadow *shadow) {
    if (shadow->set_count == shadow->set_capacity) {
        uint32_t added = shadow->set_capacity / 2 + 16;
        shadow->set_capacity += added;
        shadow->sets = heap_resize(shadow->sets, shadow->set_capacity * sizeof(AccessSet));
        memset(shadow->sets + shadow->set_count, 0, added * sizeof(AccessSet));
        *shadow->room -= added * (int64_t)sizeof(AccessSet);
    }
    for (unsigned use = 0; use < DATA_ACCESS_KINDS; use++)
        shadow->sets[shadow->set_count].by_use[use].count = 0;
    return (Epoch){IN_SET, shadow->set_count++, 0};
}

static inline AccessSet *set_of(Shadow *shadow, Cell *cell) {
    Epoch lone = cell->read;
    if (lone.agent == IN_SET)
        return &shadow->sets[lone.time];
    cell->read = new_set(shadow);
    AccessSet *set = &shadow->sets[cell->read.time];
    if (lone.time)
        add_epochs(shadow, &set->by_use[ACCESS_READ], epochs_of(lone));
    return set;
}

static inline HappensBefore order_of(const CellAccess *at_cell, EpochRange earlier,
                                     UnorderedPair *pair) {
    Agent lane_zero = at_cell->context->accessor->first;
    LaneRange lanes = {at_cell->epochs.first - lane_zero, at_cell->epochs.end - lane_zero};
    return shadow_order(at_cell->context, lanes, earlier.first, earlier.end, earlier.time, pair);
}

static bool changes_nothing(const CellAccess *at_cell) {
    const LaneAccess *access = at_cell->access;
    return access->incoming &&
           memcmp(at_cell->shadow->memory->bytes + at_cell->bytes.first,
                  access->incoming + (at_cell->bytes.first - access->bytes.first),
                  (size_t)(at_cell->bytes.end - at_cell->bytes.first)) == 0;
}

static Conflict report(const CellAccess *at_cell, HappensBefore order, EpochRange earlier,
                       AccessKind use, UnorderedPair pair) {
    const AccessContext *context = at_cell->context;
    const Accessor *accessor = context->accessor;
    Conflict conflict = order == ORDER_RELAXED ? CONFLICT_RELAXED : CONFLICT_RACE;
    if (use == ACCESS_WRITE && context->use == ACCESS_WRITE && changes_nothing(at_cell))
        conflict = CONFLICT_SAME_VALUE;
    if (conflict == CONFLICT_SAME_VALUE && at_cell->shadow->race_count)
        return conflict; // a coincidence
    at_cell->shadow->has_same_value |= conflict == CONFLICT_SAME_VALUE;
    at_cell->shadow->race_count += conflict == CONFLICT_RACE;
    const Stmt *stmt =
        earlier.stmt == HOST_STMT ? NULL : context->run->spec->statements.items[earlier.stmt];
    run_conflict(context->run, conflict, at_cell->shadow->memory, at_cell->bytes,
                 (RacingAccess){pair.agent, earlier.time, stmt, use != ACCESS_READ},
                 (RacingAccess){accessor->first + pair.lane, accessor->time, accessor->stmt,
                                context->use != ACCESS_READ});
    return conflict;
}

// Whether the access is firmly ordered after an earlier one; if not, that is reported.
static inline bool check(const CellAccess *at_cell, EpochRange earlier, AccessKind use,
                         Conflict *conflict) {
    UnorderedPair pair;
    HappensBefore order = earlier.time ? order_of(at_cell, earlier, &pair) : ORDER_FIRM;
    if (order != ORDER_FIRM)
        *conflict = report(at_cell, order, earlier, use, pair);
    return order == ORDER_FIRM;
}

static inline void check_list(const CellAccess *at_cell, const AccessSet *set, AccessKind use) {
    const EpochList *list = &set->by_use[use];
    UnorderedPair pair;
    if (!list->count || order_of(at_cell, list->hull, &pair) == ORDER_FIRM)
        return;
    Conflict conflict = CONFLICT_RELAXED;
    for (uint32_t i = 0; i < list->count && conflict == CONFLICT_RELAXED; i++)
        check(at_cell, list->items[i], use, &conflict);
}

static void write_cell(const CellAccess *at_cell, Cell *cell) {
    Shadow *shadow = at_cell->shadow;
    bool may_repeat = !at_cell->context && at_cell->repeats_value && cell->write.time;
    Conflict conflict = may_repeat ? CONFLICT_SAME_VALUE : CONFLICT_RACE, ignored;
    if (at_cell->context)
        check(at_cell, epochs_of(cell->write), ACCESS_WRITE, &conflict);
    if (cell->read.agent == IN_SET) {
        AccessSet *set = &shadow->sets[cell->read.time];
        bool is_same = may_repeat || (at_cell->context && set->by_use[ACCESS_WRITE].count &&
                                      changes_nothing(at_cell));
        for (unsigned use = 0; use < DATA_ACCESS_KINDS; use++) {
            if (use == ACCESS_WRITE && is_same)
                continue;
            if (at_cell->context)
                check_list(at_cell, set, use);
            set->by_use[use].count = 0;
        }
    } else {
        if (at_cell->context)
            check(at_cell, epochs_of(cell->read), ACCESS_READ, &ignored);
        cell->read.time = 0;
    }
    if (conflict == CONFLICT_SAME_VALUE)
        add_epochs(shadow, &set_of(shadow, cell)->by_use[ACCESS_WRITE], epochs_of(cell->write));
    cell->write = (Epoch){at_cell->epochs.first, at_cell->epochs.time, at_cell->epochs.stmt};
}

static inline bool replaces_lone_read(const CellAccess *at_cell, Epoch read) {
    UnorderedPair pair;
    if (read.agent == IN_SET || at_cell->epochs.end - at_cell->epochs.first > 1)
        return false;
    return !read.time || read.agent == at_cell->epochs.first ||
           (at_cell->context && order_of(at_cell, epochs_of(read), &pair) == ORDER_FIRM);
}

static inline void read_cell(const CellAccess *at_cell, Cell *cell) {
    Conflict ignored;
    if (at_cell->context)
        check(at_cell, epochs_of(cell->write), ACCESS_WRITE, &ignored);
    if (replaces_lone_read(at_cell, cell->read)) {
        cell->read = (Epoch){at_cell->epochs.first, at_cell->epochs.time, at_cell->epochs.stmt};
        return;
    }
    AccessSet *set = set_of(at_cell->shadow, cell);
    if (at_cell->context)
        check_list(at_cell, set, ACCESS_UPDATE);
    add_epochs(at_cell->shadow, &set->by_use[ACCESS_READ], at_cell->epochs);
}

static void update_cell(const CellAccess *at_cell, Cell *cell) {
    Conflict ignored;
    check(at_cell, epochs_of(cell->write), ACCESS_WRITE, &ignored);
    AccessSet *set = set_of(at_cell->shadow, cell);
    check_list(at_cell, set, ACCESS_READ);
    EpochList *atomics = &set->by_use[ACCESS_UPDATE];
    UnorderedPair pair;
    if (atomics->count && !at_cell->context->is_contended)
        at_cell->context->is_contended =
            order_of(at_cell, atomics->items[atomics->count - 1], &pair) == ORDER_NONE;
    add_epochs(at_cell->shadow, atomics, at_cell->epochs);
}

static void apply(CellAccess *at_cell, int64_t index, const LogEntry *entry) {
    const Page *page = &at_cell->shadow->pages[index];
    int64_t start = index << PAGE_SHIFT, width = 1 << page->cell_shift;
    int64_t piece_end = INT64_MAX;
    Agent end = entry->agent + entry->agents;
    at_cell->epochs = (EpochRange){entry->agent, end, entry->time, entry->stmt};
    if (entry->piece && entry->agents > 1) {
        int64_t piece =
            entry->first == entry->origin ? 0 : (entry->first - entry->origin) / entry->piece;
        piece_end = entry->origin + (piece + 1) * entry->piece;
        at_cell->epochs.first += piece ? (uint32_t)(piece % entry->agents) : 0;
        at_cell->epochs.end = at_cell->epochs.first + 1;
    }
    for (int64_t at = entry->first; at < entry->end; at += width) {
        if (at == piece_end) {
            piece_end += entry->piece;
            at_cell->epochs.first = at_cell->epochs.end == end ? entry->agent : at_cell->epochs.end;
            at_cell->epochs.end = at_cell->epochs.first + 1;
        }
        at_cell->bytes = (Range){start + at, start + at + width};
        Cell *cell = &page->cells[at >> page->cell_shift];
        if (entry->use == ACCESS_READ)
            read_cell(at_cell, cell);
        else if (entry->use == ACCESS_WRITE)
            write_cell(at_cell, cell);
        else if (at_cell->context) // an atomic is never put in a log
            update_cell(at_cell, cell);
    }
}

// The widest cell that no edge of the entry cuts through.
static uint8_t shift_for(const LogEntry *entry, unsigned shift) {
    uint64_t edges = 1U << shift | entry->first | entry->end;
    if (entry->piece && entry->agents > 1)
        edges |= entry->piece | (uint64_t)entry->origin;
    return (uint8_t)__builtin_ctzll(edges);
}

static size_t cell_count(const Shadow *shadow, int64_t index, unsigned shift) {
    int64_t bytes = shadow->memory->size - (index << PAGE_SHIFT);
    return (size_t)((bytes < PAGE_BYTES ? bytes : PAGE_BYTES) + WIDEST_CELL - 1) / WIDEST_CELL *
           (WIDEST_CELL >> shift);
}

static void reserve_cells(Shadow *shadow, Page *page, size_t count) {
    if (count <= page->cell_capacity)
        return;
    *shadow->room -= (int64_t)((count - page->cell_capacity) * sizeof(Cell));
    page->cells = heap_resize(page->cells, count * sizeof(Cell));
    page->cell_capacity = (uint16_t)count;
}

static Epoch copy_set(Shadow *shadow, uint32_t original) {
    Epoch copy = new_set(shadow);
    for (unsigned use = 0; use < DATA_ACCESS_KINDS; use++) {
        const EpochList *list = &shadow->sets[original].by_use[use];
        for (uint32_t i = 0; i < list->count; i++)
            add_epochs(shadow, &shadow->sets[copy.time].by_use[use], list->items[i]);
    }
    return copy;
}

static void split_cells(Shadow *shadow, int64_t index, uint8_t shift) {
    Page *page = &shadow->pages[index];
    size_t count = cell_count(shadow, index, shift), parts = 1U << (page->cell_shift - shift);
    reserve_cells(shadow, page, count);
    for (size_t i = count; i-- > 0;) {
        Cell cell = page->cells[i / parts];
        if (cell.read.agent == IN_SET && i % parts)
            cell.read = copy_set(shadow, cell.read.time);
        page->cells[i] = cell;
    }
    page->cell_shift = shift;
}

void cells_expand(Shadow *shadow, int64_t index) {
    Page *page = &shadow->pages[index];
    page->cell_shift = (uint8_t)__builtin_ctz(WIDEST_CELL);
    for (unsigned i = 0; i < page->count; i++)
        page->cell_shift = shift_for(&page->log[i], page->cell_shift);
    size_t count = cell_count(shadow, index, page->cell_shift);
    reserve_cells(shadow, page, count);
    memset(page->cells, 0, count * sizeof(Cell));
    page->has_cells = true;
    for (unsigned i = 0; i < page->count; i++)
        apply(&(CellAccess){shadow, .repeats_value = page->log[i].repeats_value}, index,
              &page->log[i]);
}

void cells_access(Shadow *shadow, int64_t index, AccessContext *context, const LaneAccess *access,
                  const LogEntry *entry) {
    uint8_t shift = shift_for(entry, shadow->pages[index].cell_shift);
    if (shift < shadow->pages[index].cell_shift)
        split_cells(shadow, index, shift);
    apply(&(CellAccess){shadow, context, .access = access}, index, entry);
}

void cells_free_sets(Shadow *shadow) {
    for (uint32_t i = 0; i < shadow->set_capacity; i++)
        for (unsigned use = 0; use < DATA_ACCESS_KINDS; use++)
            free(shadow->sets[i].by_use[use].items);
    free(shadow->sets);
}

static void visit_epochs(EpochRange epochs, uint64_t shape, AccessKind use, PastAccessVisit *visit,
                         void *context) {
    for (Agent agent = epochs.first; epochs.time && agent < epochs.end; agent++)
        visit(context, &(PastAccess){shape, use, agent, agent + 1, epochs.time});
}

void cells_each_access(Shadow *shadow, int64_t index, uint64_t place, PastAccessVisit *visit,
                       void *context) {
    const Page *page = &shadow->pages[index];
    for (size_t i = 0; i < cell_count(shadow, index, page->cell_shift); i++) {
        const Cell *cell = &page->cells[i];
        uint64_t shape = random_bits(place + page->cell_shift, i);
        visit_epochs(epochs_of(cell->write), shape, ACCESS_WRITE, visit, context);
        if (cell->read.agent != IN_SET)
            visit_epochs(epochs_of(cell->read), shape, ACCESS_READ, visit, context);
        for (unsigned use = 0; cell->read.agent == IN_SET && use < DATA_ACCESS_KINDS; use++) {
            EpochList *list = &shadow->sets[cell->read.time].by_use[use];
            if (list->count)
                prune(list);
            array_each (epochs, list)
                visit_epochs(*epochs, shape, use, visit, context);
        }
    }
}
