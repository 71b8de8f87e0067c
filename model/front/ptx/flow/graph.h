// The control-flow graph of a kernel, with every call inlined.
#pragma once

#include "model/front/ptx/refusals.h"
#include "model/front/ptx/syntax/syntax.h"

// One inlined copy of a function.
typedef struct CallFrame {
    const Function *function;
    const struct CallFrame *caller; // NULL for the kernel
    const Instruction *call;
    Span place; // of the call, with the calls that led to it
    unsigned depth;
    size_t first_slot; // Symbol.slot counts from here
} CallFrame;

typedef enum NodeKind {
    NODE_CODE,
    NODE_CALL,   // passes the arguments into `frame`
    NODE_RETURN, // passes its results back
    NODE_CHOOSE, // makes `pivot` the choice, for the ENDING_CHOICE that follows
} NodeKind;

typedef enum Ending {
    ENDING_JUMP,
    ENDING_BRANCH, // to the first successor if the guard of `last` holds, or else to the second
    ENDING_CASE,   // to the first if the index of the brx `last` is below `pivot`
    ENDING_CHOICE, // to the first if the choice is `pivot`
    ENDING_CALLEE, // to the first if the call `last` is through a pointer to `callee`
    ENDING_TRAP,   // the kernel has failed
    ENDING_FINISH,
} Ending;

typedef struct Node Node;
typedef ARRAY(Node *) NodeList;

// A basic block.
struct Node {
    NodeKind kind;
    const CallFrame *frame;
    const Instruction *first, *end; // none of these branches
    Ending ending;
    const Instruction *last;
    uint32_t pivot;
    const Symbol *callee;
    uint32_t chooser; // of a choice: which of the loops with several entries it is about
    Node *successors[2];
    // A branch into code that only traps is no edge, but an assertion. That code runs if the guard
    // of `last` is `traps_if`, and then the thread goes on with the one successor.
    const Node *trap;
    bool traps_if;

    uint32_t order; // in reverse postorder, from 1
    NodeList predecessors;
    Node *dominator;
    uint32_t tree_first, tree_size; // the nodes that it dominates, numbered in preorder
    Node *loop;                     // the header of the innermost loop that it is in, or NULL
    Node *outer_loop, *loop_exit;   // of a header; the exit is where its last test leads

    // Those that are laid out after it, or after its loop, and that are reached by leaving a scope.
    NodeList followers, loop_followers;
    bool is_follower;
    uint32_t label;
};

typedef struct Graph {
    NodeList nodes; // those that can be reached, in reverse postorder
    const Node *finish;
    size_t slot_count;
} Graph;

// False after an error.
bool ptx_build_graph(Reader *reader, const Function *kernel, Refusals *refusals, Graph *graph);
// Fills in the second group of Node's fields. False if too many loops have several entries.
bool ptx_find_loops(Arena *arena, Node *entry, Graph *graph);
// Needs the nodes' order and predecessors, and leaves them out of date.
void ptx_give_one_entry(Arena *arena, Node *header, uint32_t chooser);

static inline bool node_dominates(const Node *above, const Node *below) {
    return below->tree_first - above->tree_first < above->tree_size;
}

static inline bool node_is_in_loop(const Node *node, const Node *header) {
    const Node *loop = node->loop;
    while (loop && loop->order > header->order)
        loop = loop->outer_loop;
    return loop == header;
}

// The parts of a call instruction. A list that it lacks has no items.
typedef struct CallOperands {
    Operand results, arguments;
    Symbol *callee;         // NULL if it is not called by name
    const Operand *pointer; // NULL if it is not called through a register
} CallOperands;

CallOperands ptx_call_operands(const Instruction *call);

// Those functions whose address the kernel may come by.
SymbolList ptx_addressed_functions(Reader *reader, const Function *kernel);
bool ptx_call_fits(const CallOperands *call, const Function *function);
uint64_t ptx_function_address(const Symbol *function);

// What the structured code is filled with.
typedef struct NodeWriter {
    void *context;
    void (*write_code)(void *context, const Node *node);
    const Expr *(*condition)(void *context, const Node *node);
    Span (*place)(void *context); // of what was written last
} NodeWriter;

// Lays the graph out as loops, branches and scopes. False if they nest past the limit.
bool ptx_write_structured(Builder *builder, const Graph *graph, const NodeWriter *writer);
