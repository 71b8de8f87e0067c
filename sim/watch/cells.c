// Pages that know, for each element, its last write and all the accesses since.
#include "sim/watch/cells.h"

#include <stdlib.h>

#include "sim/heap.h"

enum { WIDEST_CELL = 16, FIRST_SIFTING = 32 };
#define IN_CROWD NO_AGENT

// Time 0 is no access.
typedef struct Stamp {
    Agent agent;
    Time time;
    uint32_t stmt;
} Stamp;

struct Cell {
    Stamp write;
    Stamp read; // if its agent is IN_CROWD, its time is the index of a crowd
};

// One statement's access by agents [first, end).
typedef struct Party {
    Agent first, end;
    Time time;
    uint32_t stmt;
} Party;

typedef struct Parties {
    Party *items;
    uint32_t count, capacity;
    Party hull;
} Parties;

// The reads and atomics since a cell's last write, and the unordered writes of the same value.
struct Crowd {
    Parties by_use[USE_COUNT];
};

// One access to one cell. Without a sight it is an old one, already checked.
typedef struct Step {
    Shadow *shadow;
    Sight *sight;
    const Visit *visit;
    Range bytes;
    Party party;
    bool repeats_value;
} Step;

static int compare_parties(const void *left, const void *right) {
    const Party *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return (a->time < b->time) - (a->time > b->time);
}

// Of an agent's accesses, only the latest matters.
static void sift(Parties *parties) {
    qsort(parties->items, parties->count, sizeof(Party), compare_parties);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < parties->count; i++)
        if (parties->items[i].first != parties->items[kept - 1].first ||
            parties->items[i].end != parties->items[kept - 1].end)
            parties->items[kept++] = parties->items[i];
    parties->count = kept;
}

static void make_room(Shadow *shadow, Parties *parties) {
    if (parties->count >= FIRST_SIFTING)
        sift(parties);
    if (2 * parties->count < parties->capacity)
        return;
    uint32_t added = parties->capacity ? parties->capacity : 2;
    parties->capacity += added;
    parties->items = heap_resize(parties->items, parties->capacity * sizeof(Party));
    *shadow->room -= added * (int64_t)sizeof(Party);
}

static inline void add_party(Shadow *shadow, Parties *parties, Party party) {
    Party *hull = &parties->hull;
    if (parties->count) {
        hull->first = party.first < hull->first ? party.first : hull->first;
        hull->end = party.end > hull->end ? party.end : hull->end;
        hull->time = party.time > hull->time ? party.time : hull->time;
        Party *last = &parties->items[parties->count - 1];
        if (last->end == party.first && last->time == party.time) {
            last->end = party.end;
            return;
        }
    } else {
        *hull = party;
    }
    if (parties->count == parties->capacity)
        make_room(shadow, parties);
    parties->items[parties->count++] = party;
}

static Party party_of(Stamp stamp) {
    return (Party){stamp.agent, stamp.agent + 1, stamp.time, stamp.stmt};
}

static Stamp new_crowd(Shadow *shadow) {
    if (shadow->crowd_count == shadow->crowd_capacity) {
        uint32_t added = shadow->crowd_capacity / 2 + 16;
        shadow->crowd_capacity += added;
        shadow->crowds = heap_resize(shadow->crowds, shadow->crowd_capacity * sizeof(Crowd));
        memset(shadow->crowds + shadow->crowd_count, 0, added * sizeof(Crowd));
        *shadow->room -= added * (int64_t)sizeof(Crowd);
    }
    for (Use use = 0; use < USE_COUNT; use++)
        shadow->crowds[shadow->crowd_count].by_use[use].count = 0;
    return (Stamp){IN_CROWD, shadow->crowd_count++, 0};
}

static inline Crowd *crowd_of(Shadow *shadow, Cell *cell) {
    Stamp lone = cell->read;
    if (lone.agent == IN_CROWD)
        return &shadow->crowds[lone.time];
    cell->read = new_crowd(shadow);
    Crowd *crowd = &shadow->crowds[cell->read.time];
    if (lone.time)
        add_party(shadow, &crowd->by_use[USE_READ], party_of(lone));
    return crowd;
}

static inline Order order_of(const Step *step, Party earlier, Pair *pair) {
    Agent lane_zero = step->sight->crew->first;
    Stretch lanes = {step->party.first - lane_zero, step->party.end - lane_zero};
    return sight_order(step->sight, lanes, earlier.first, earlier.end, earlier.time, pair);
}

static bool changes_nothing(const Step *step) {
    const Visit *visit = step->visit;
    return visit->incoming && memcmp(step->shadow->memory->bytes + step->bytes.first,
                                     visit->incoming + (step->bytes.first - visit->bytes.first),
                                     (size_t)(step->bytes.end - step->bytes.first)) == 0;
}

static Conflict report(const Step *step, Order order, Party earlier, Use use, Pair pair) {
    const Sight *sight = step->sight;
    const Crew *crew = sight->crew;
    Conflict conflict = order == ORDER_RELAXED ? CONFLICT_RELAXED : CONFLICT_RACE;
    if (use == USE_WRITE && sight->use == USE_WRITE && changes_nothing(step))
        conflict = CONFLICT_SAME_VALUE;
    if (conflict == CONFLICT_SAME_VALUE && step->shadow->race_count)
        return conflict; // a coincidence
    step->shadow->has_same_value |= conflict == CONFLICT_SAME_VALUE;
    step->shadow->race_count += conflict == CONFLICT_RACE;
    const Stmt *stmt =
        earlier.stmt == HOST_STMT ? NULL : sight->run->spec->statements.items[earlier.stmt];
    run_conflict(
        sight->run, conflict, step->shadow->memory, step->bytes,
        (Witness){pair.agent, earlier.time, stmt, use != USE_READ},
        (Witness){crew->first + pair.lane, crew->time, crew->stmt, sight->use != USE_READ});
    return conflict;
}

// Whether the access is firmly ordered after an earlier one; if not, that is reported.
static inline bool check(const Step *step, Party earlier, Use use, Conflict *conflict) {
    Pair pair;
    Order order = earlier.time ? order_of(step, earlier, &pair) : ORDER_FIRM;
    if (order != ORDER_FIRM)
        *conflict = report(step, order, earlier, use, pair);
    return order == ORDER_FIRM;
}

static inline void check_parties(const Step *step, const Crowd *crowd, Use use) {
    const Parties *parties = &crowd->by_use[use];
    Pair pair;
    if (!parties->count || order_of(step, parties->hull, &pair) == ORDER_FIRM)
        return;
    Conflict conflict = CONFLICT_RELAXED;
    for (uint32_t i = 0; i < parties->count && conflict == CONFLICT_RELAXED; i++)
        check(step, parties->items[i], use, &conflict);
}

static void write_cell(const Step *step, Cell *cell) {
    Shadow *shadow = step->shadow;
    bool may_repeat = !step->sight && step->repeats_value && cell->write.time;
    Conflict conflict = may_repeat ? CONFLICT_SAME_VALUE : CONFLICT_RACE, ignored;
    if (step->sight)
        check(step, party_of(cell->write), USE_WRITE, &conflict);
    if (cell->read.agent == IN_CROWD) {
        Crowd *crowd = &shadow->crowds[cell->read.time];
        bool is_same =
            may_repeat || (step->sight && crowd->by_use[USE_WRITE].count && changes_nothing(step));
        for (Use use = 0; use < USE_COUNT; use++) {
            if (use == USE_WRITE && is_same)
                continue;
            if (step->sight)
                check_parties(step, crowd, use);
            crowd->by_use[use].count = 0;
        }
    } else {
        if (step->sight)
            check(step, party_of(cell->read), USE_READ, &ignored);
        cell->read.time = 0;
    }
    if (conflict == CONFLICT_SAME_VALUE)
        add_party(shadow, &crowd_of(shadow, cell)->by_use[USE_WRITE], party_of(cell->write));
    cell->write = (Stamp){step->party.first, step->party.time, step->party.stmt};
}

static inline bool replaces_lone_read(const Step *step, Stamp read) {
    Pair pair;
    if (read.agent == IN_CROWD || step->party.end - step->party.first > 1)
        return false;
    return !read.time || read.agent == step->party.first ||
           (step->sight && order_of(step, party_of(read), &pair) == ORDER_FIRM);
}

static inline void read_cell(const Step *step, Cell *cell) {
    Conflict ignored;
    if (step->sight)
        check(step, party_of(cell->write), USE_WRITE, &ignored);
    if (replaces_lone_read(step, cell->read)) {
        cell->read = (Stamp){step->party.first, step->party.time, step->party.stmt};
        return;
    }
    Crowd *crowd = crowd_of(step->shadow, cell);
    if (step->sight)
        check_parties(step, crowd, USE_ATOMIC);
    add_party(step->shadow, &crowd->by_use[USE_READ], step->party);
}

static void update_cell(const Step *step, Cell *cell) {
    Conflict ignored;
    check(step, party_of(cell->write), USE_WRITE, &ignored);
    Crowd *crowd = crowd_of(step->shadow, cell);
    check_parties(step, crowd, USE_READ);
    Parties *atomics = &crowd->by_use[USE_ATOMIC];
    Pair pair;
    if (atomics->count && !step->sight->is_contended)
        step->sight->is_contended =
            order_of(step, atomics->items[atomics->count - 1], &pair) == ORDER_NONE;
    add_party(step->shadow, atomics, step->party);
}

static void apply(Step *step, int64_t index, const Entry *entry) {
    const Page *page = &step->shadow->pages[index];
    int64_t start = index << PAGE_SHIFT, width = 1 << page->cell_shift;
    int64_t piece_end = INT64_MAX;
    Agent end = entry->agent + entry->agents;
    step->party = (Party){entry->agent, end, entry->time, entry->stmt};
    if (entry->piece && entry->agents > 1) {
        int64_t piece =
            entry->first == entry->origin ? 0 : (entry->first - entry->origin) / entry->piece;
        piece_end = entry->origin + (piece + 1) * entry->piece;
        step->party.first += piece ? (uint32_t)(piece % entry->agents) : 0;
        step->party.end = step->party.first + 1;
    }
    for (int64_t at = entry->first; at < entry->end; at += width) {
        if (at == piece_end) {
            piece_end += entry->piece;
            step->party.first = step->party.end == end ? entry->agent : step->party.end;
            step->party.end = step->party.first + 1;
        }
        step->bytes = (Range){start + at, start + at + width};
        Cell *cell = &page->cells[at >> page->cell_shift];
        if (entry->use == USE_READ)
            read_cell(step, cell);
        else if (entry->use == USE_WRITE)
            write_cell(step, cell);
        else if (step->sight) // an atomic is never put in a log
            update_cell(step, cell);
    }
}

// The widest cell that no edge of the entry cuts through.
static uint8_t shift_for(const Entry *entry, unsigned shift) {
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

static Stamp copy_crowd(Shadow *shadow, uint32_t original) {
    Stamp copy = new_crowd(shadow);
    for (Use use = 0; use < USE_COUNT; use++) {
        const Parties *parties = &shadow->crowds[original].by_use[use];
        for (uint32_t i = 0; i < parties->count; i++)
            add_party(shadow, &shadow->crowds[copy.time].by_use[use], parties->items[i]);
    }
    return copy;
}

static void split_cells(Shadow *shadow, int64_t index, uint8_t shift) {
    Page *page = &shadow->pages[index];
    size_t count = cell_count(shadow, index, shift), parts = 1U << (page->cell_shift - shift);
    reserve_cells(shadow, page, count);
    for (size_t i = count; i-- > 0;) {
        Cell cell = page->cells[i / parts];
        if (cell.read.agent == IN_CROWD && i % parts)
            cell.read = copy_crowd(shadow, cell.read.time);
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
        apply(&(Step){shadow, .repeats_value = page->log[i].repeats_value}, index, &page->log[i]);
}

void cells_visit(Shadow *shadow, int64_t index, Sight *sight, const Visit *visit,
                 const Entry *entry) {
    uint8_t shift = shift_for(entry, shadow->pages[index].cell_shift);
    if (shift < shadow->pages[index].cell_shift)
        split_cells(shadow, index, shift);
    apply(&(Step){shadow, sight, .visit = visit}, index, entry);
}

void cells_free_crowds(Shadow *shadow) {
    for (uint32_t i = 0; i < shadow->crowd_capacity; i++)
        for (Use use = 0; use < USE_COUNT; use++)
            free(shadow->crowds[i].by_use[use].items);
    free(shadow->crowds);
}
