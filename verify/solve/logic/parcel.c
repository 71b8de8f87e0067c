// A parcel is a list of numbers: the nodes in order of creation, and then what was put into it. A
// node is named by its id, and NULL by NO_NODE.
#include "verify/solve/logic/parcel.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "verify/solve/logic/interval.h"
#include "verify/solve/logic/store.h"

enum { NO_NODE = -1 };

typedef enum NodeKind { NODE_TABLE, NODE_ATOM, NODE_MONOMIAL, NODE_TERM, NODE_FORMULA } NodeKind;

typedef struct Node {
    uint32_t id;
    NodeKind kind;
    const void *address;
} Node;

struct Parcel {
    Arena *arena;
    const Logic *logic;
    Map seen;
    ARRAY(Node) nodes;
    Text contents;
};

Parcel *parcel_new(Arena *arena, const Logic *logic) {
    Parcel parcel = {arena, logic, .seen.arena = arena, .contents.arena = arena};
    return arena_copy(arena, &parcel, 1, sizeof parcel);
}

// ---- Listing the nodes

static bool list_node(Parcel *parcel, Node node) {
    bool is_new = map_add(&parcel->seen, node.id);
    if (is_new)
        array_push(parcel->arena, &parcel->nodes, node);
    return is_new;
}

static void list_term(Parcel *parcel, const Term *term);

static void list_formula(Parcel *parcel, const Formula *formula) {
    if (!formula || !list_node(parcel, (Node){formula->id, NODE_FORMULA, formula}))
        return;
    list_term(parcel, formula->term);
    for (uint32_t i = 0; i < formula->count; i++)
        list_formula(parcel, formula->parts[i]);
}

static void list_atom(Parcel *parcel, const Atom *atom) {
    const Table *table = atom->table;
    if (!list_node(parcel, (Node){atom->id, NODE_ATOM, atom}))
        return;
    list_term(parcel, atom->left);
    list_term(parcel, atom->right);
    list_formula(parcel, atom->condition);
    if (table && list_node(parcel, (Node){table->id, NODE_TABLE, table})) {
        list_term(parcel, table->size);
        list_term(parcel, table->min);
        list_term(parcel, table->max);
    }
}

static void list_term(Parcel *parcel, const Term *term) {
    if (!term || !list_node(parcel, (Node){term->id, NODE_TERM, term}))
        return;
    for (uint32_t i = 0; i < term->count; i++) {
        const Monomial *monomial = term->summands[i].monomial;
        if (list_node(parcel, (Node){monomial->id, NODE_MONOMIAL, monomial}))
            for (uint32_t k = 0; k < monomial->degree; k++)
                list_atom(parcel, monomial->factors[k]);
    }
}

// ---- Writing

#define ID_OF(node) ((node) ? (Wide)(node)->id : NO_NODE)
#define PUT(text, ...)                                                                             \
    text_add_bytes(text, (const char *)(Wide[]){__VA_ARGS__}, sizeof((Wide[]){__VA_ARGS__}))

void parcel_put_number(Parcel *parcel, Wide number) {
    PUT(&parcel->contents, number);
}

void parcel_put_formula(Parcel *parcel, const Formula *formula) {
    list_formula(parcel, formula);
    parcel_put_number(parcel, formula->id);
}

void parcel_put_terms(Parcel *parcel, Terms terms) {
    parcel_put_number(parcel, (Wide)terms.count);
    array_each (term, &terms) {
        assert(*term);
        list_term(parcel, *term);
        parcel_put_number(parcel, (*term)->id);
    }
}

static void write_node(Text *out, const Node *node) {
    const Table *table = node->address;
    const Atom *atom = node->address;
    const Monomial *monomial = node->address;
    const Term *term = node->address;
    const Formula *formula = node->address;
    PUT(out, node->id, node->kind);
    switch (node->kind) {
    case NODE_TABLE:
        PUT(out, table->range.low, table->range.high, ID_OF(table->size), ID_OF(table->min),
            ID_OF(table->max), table->sorted, table->distinct);
        text_add_bytes(out, (const char *)&node->address, sizeof node->address);
        break;
    case NODE_ATOM:
        PUT(out, atom->range.low, atom->range.high, atom->kind, atom->depth, ID_OF(atom->left),
            ID_OF(atom->right), ID_OF(atom->condition), ID_OF(atom->table));
        break;
    case NODE_MONOMIAL:
        PUT(out, monomial->degree);
        for (uint32_t i = 0; i < monomial->degree; i++)
            PUT(out, monomial->factors[i]->id);
        break;
    case NODE_TERM:
        PUT(out, term->range.low, term->range.high, term->constant, term->count);
        for (uint32_t i = 0; i < term->count; i++)
            PUT(out, term->summands[i].coefficient, term->summands[i].monomial->id);
        break;
    case NODE_FORMULA:
        PUT(out, formula->kind, ID_OF(formula->term), formula->count);
        for (uint32_t i = 0; i < formula->count; i++)
            PUT(out, formula->parts[i]->id);
        break;
    }
}

static int compare_nodes(const void *left, const void *right) {
    uint32_t a = ((const Node *)left)->id, b = ((const Node *)right)->id;
    return (a > b) - (a < b);
}

Text parcel_seal(Parcel *parcel) {
    Text out = {.arena = parcel->arena};
    if (parcel->nodes.count)
        qsort(parcel->nodes.items, parcel->nodes.count, sizeof(Node), compare_nodes);
    PUT(&out, parcel->logic->next_id, parcel->logic->inner_depth, (Wide)parcel->nodes.count);
    array_each (node, &parcel->nodes)
        write_node(&out, node);
    text_add_bytes(&out, parcel->contents.bytes, parcel->contents.length);
    return out;
}

// ---- Reading

static void take_bytes(ParcelReader *reader, void *bytes, size_t size) {
    memcpy(bytes, reader->next, size);
    reader->next += size;
}

Wide parcel_take_number(ParcelReader *reader) {
    Wide number;
    take_bytes(reader, &number, sizeof number);
    return number;
}

static const void *take_node(ParcelReader *reader) {
    Wide id = parcel_take_number(reader);
    const void *copy = id == NO_NODE ? NULL : map_get(&reader->copies, (uint64_t)id);
    assert((copy || id == NO_NODE) && "operands are older than their users");
    return copy;
}

static Interval take_range(ParcelReader *reader) {
    Wide low = parcel_take_number(reader);
    return (Interval){low, parcel_take_number(reader)};
}

static const Table *read_table(ParcelReader *reader) {
    Table shape = {"table", .range = take_range(reader)};
    shape.size = take_node(reader);
    shape.min = take_node(reader);
    shape.max = take_node(reader);
    shape.sorted = parcel_take_number(reader) != 0;
    shape.distinct = parcel_take_number(reader) != 0;
    const Table *table = table_new(reader->logic, shape);
    const void *origin;
    take_bytes(reader, (void *)&origin, sizeof origin);
    map_put(&reader->origins, table->id, origin);
    return table;
}

static const Atom *read_atom(ParcelReader *reader) {
    Atom shape = {.name = "variable", .range = take_range(reader)};
    shape.kind = (AtomKind)parcel_take_number(reader);
    shape.depth = (uint32_t)parcel_take_number(reader);
    shape.left = take_node(reader);
    shape.right = take_node(reader);
    shape.condition = take_node(reader);
    shape.table = take_node(reader);
    return term_atom(store_atom(reader->logic, shape));
}

// This and the next go by the constructors that sort, so no copy is out of its normal form.
static const Monomial *read_monomial(ParcelReader *reader) {
    const Term *product = term_constant(reader->logic, 1);
    for (Wide degree = parcel_take_number(reader); degree > 0; degree--)
        product = term_mul(reader->logic, product, ((const Atom *)take_node(reader))->term);
    assert(product->count == 1);
    return product->summands[0].monomial;
}

static const Term *read_term(ParcelReader *reader) {
    Interval range = take_range(reader);
    Wide constant = parcel_take_number(reader);
    uint32_t count = (uint32_t)parcel_take_number(reader);
    Summand *summands = arena_array(reader->logic->arena, Summand, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        summands[i].coefficient = parcel_take_number(reader);
        summands[i].monomial = take_node(reader);
    }
    Term *term = (Term *)term_collect(reader->logic, constant, summands, count);
    term->range = interval_intersect(term->range, range);
    return term;
}

static const Formula *read_formula(ParcelReader *reader) {
    FormulaKind kind = (FormulaKind)parcel_take_number(reader);
    const Term *term = take_node(reader);
    uint32_t count = (uint32_t)parcel_take_number(reader);
    const Formula **parts = arena_array(reader->logic->arena, const Formula *, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = take_node(reader);
    return store_formula(reader->logic, kind, term, parts, count);
}

static const void *read_node(ParcelReader *reader) {
    switch ((NodeKind)parcel_take_number(reader)) {
    case NODE_TABLE: return read_table(reader);
    case NODE_ATOM: return read_atom(reader);
    case NODE_MONOMIAL: return read_monomial(reader);
    case NODE_TERM: return read_term(reader);
    case NODE_FORMULA: break;
    }
    return read_formula(reader);
}

ParcelReader parcel_open(Logic *logic, const char *bytes) {
    ParcelReader reader = {logic, bytes, {.arena = logic->arena}, {.arena = logic->arena}};
    // A depth is an id of the sender's, and a new variable must be deeper than all of them.
    logic->next_id = (uint32_t)parcel_take_number(&reader);
    logic->inner_depth = (uint32_t)parcel_take_number(&reader);
    for (Wide count = parcel_take_number(&reader); count > 0; count--) {
        uint64_t id = (uint64_t)parcel_take_number(&reader);
        map_put(&reader.copies, id, read_node(&reader));
    }
    return reader;
}

const Formula *parcel_take_formula(ParcelReader *reader) {
    return take_node(reader);
}

Terms parcel_take_terms(ParcelReader *reader) {
    Terms terms = {0};
    for (Wide count = parcel_take_number(reader); count > 0; count--)
        array_push(reader->logic->arena, &terms, take_node(reader));
    return terms;
}
