// Cuts functions into basic blocks, with a new copy of a function for each call.
#include "model/front/ptx/flow/graph.h"

#include <assert.h>
#include <string.h>

enum { SLOTS_PER_INSTRUCTION = 8 }; // declarations count toward the limit too, at this rate

typedef struct Cutter {
    Reader *reader;
    Refusals *refusals;
    const Function *kernel;
    size_t size, slot_count;
    Node *finish;
    NodeList nodes;
    const SymbolList *addressed; // the functions; NULL until a call needs them
} Cutter;

// The nodes of one frame, by the instruction that starts each. The last is where it returns to.
typedef struct Body {
    const CallFrame *frame;
    Node **starts;
} Body;

static Node *cut_function(Cutter *cutter, CallFrame frame, Node *after);

static Node *new_node(Cutter *cutter, const CallFrame *frame, Node *successor) {
    Node *node = arena_make(cutter->reader->arena, Node);
    *node = (Node){NODE_CODE, frame, .successors = {successor}};
    array_push(cutter->reader->arena, &cutter->nodes, node);
    return node;
}

static bool charge(Cutter *cutter, size_t instructions) {
    cutter->size += instructions;
    return cutter->size <= PTX_MAX_INSTRUCTIONS ||
           error_set(cutter->reader->error, cutter->refusals->arena, cutter->kernel->entry.span,
                     "with its calls inlined, this kernel is past the limit of %d instructions",
                     PTX_MAX_INSTRUCTIONS);
}

static Span place_of(Cutter *cutter, const CallFrame *frame, const Instruction *instruction) {
    return span_inlined(cutter->refusals->arena, instruction->place, frame->place);
}

static void refuse(Cutter *cutter, const Body *body, const Instruction *at, const char *what) {
    ptx_add_refusal(cutter->refusals, place_of(cutter, body->frame, at), what);
}

static Node *node_at(Cutter *cutter, const Body *body, size_t position) {
    if (!body->starts[position])
        body->starts[position] = new_node(cutter, body->frame, NULL);
    return body->starts[position];
}

static bool is(const Instruction *instruction, const char *name) {
    return strcmp(instruction->name, name) == 0;
}

static Symbol *symbol_of(const Operand *operand, SymbolKind kind) {
    return operand->kind == OPERAND_SYMBOL && operand->symbol->kind == kind ? operand->symbol
                                                                            : NULL;
}

CallOperands ptx_call_operands(const Instruction *call) {
    CallOperands parts = {0};
    const Operand *operands = call->operands.items;
    size_t at = 0, count = call->operands.count;
    if (at < count && operands[at].kind == OPERAND_LIST)
        parts.results = operands[at++];
    const Operand *target = at < count ? &operands[at++] : NULL;
    if (at < count && operands[at].kind == OPERAND_LIST)
        parts.arguments = operands[at++];
    if (target && at == count)
        parts.callee = symbol_of(target, SYMBOL_FUNCTION);
    if (target && at + 1 == count && symbol_of(target, SYMBOL_REGISTER)) // and a prototype
        parts.pointer = target;
    return parts;
}

// The function that a call inlines, or NULL if the call is an instruction like any other.
static const Function *inlined_function(Cutter *cutter, const Instruction *instruction) {
    Symbol *callee = is(instruction, "call") ? ptx_call_operands(instruction).callee : NULL;
    const Function *function = callee ? ptx_function(cutter->reader, callee) : NULL;
    return function && function->has_body ? function : NULL;
}

static bool traps(const Instruction *instruction) {
    Symbol *callee = is(instruction, "call") ? ptx_call_operands(instruction).callee : NULL;
    return !instruction->guard.kind &&
           (is(instruction, "trap") || (callee && strcmp(callee->name, "__assertfail") == 0));
}

static bool branches(Cutter *cutter, const Instruction *instruction) {
    return is(instruction, "bra") || is(instruction, "brx") || is(instruction, "ret") ||
           is(instruction, "exit") || inlined_function(cutter, instruction) ||
           (is(instruction, "call") && ptx_call_operands(instruction).pointer);
}

static Node *cut_call(Cutter *cutter, const Body *body, const Instruction *call,
                      const Function *function, Node *next) {
    const CallFrame *caller = body->frame, *same = caller;
    assert(caller && function);
    while (same && same->function != function)
        same = same->caller;
    if (same || caller->depth == PTX_MAX_NESTING) {
        refuse(cutter, body, call,
               same ? "a recursive call"
                    : arena_format(cutter->reader->arena, "calls that nest past %d levels",
                                   PTX_MAX_NESTING));
        return next;
    }
    Node *back = new_node(cutter, NULL, next);
    CallFrame frame = {function, caller, call, place_of(cutter, caller, call),
                       .depth = caller->depth + 1};
    Node *start = cut_function(cutter, frame, back);
    start->kind = NODE_CALL;
    back->kind = NODE_RETURN;
    back->frame = start->frame;
    return start;
}

// Tries each function that the pointer may hold. Past them, the instruction itself fails.
static Node *cut_indirect_call(Cutter *cutter, const Body *body, const Instruction *call,
                               Node *next) {
    Reader *reader = cutter->reader;
    if (!cutter->addressed) {
        SymbolList functions = ptx_addressed_functions(reader, cutter->kernel);
        cutter->addressed = arena_copy(reader->arena, &functions, 1, sizeof functions);
    }
    CallOperands operands = ptx_call_operands(call);
    Node *rest = new_node(cutter, body->frame, NULL);
    rest->first = call;
    rest->end = call + 1;
    rest->ending = ENDING_TRAP;
    array_each (callee, cutter->addressed) {
        const Function *function = ptx_function(reader, *callee);
        if (!function || !ptx_call_fits(&operands, function) || !charge(cutter, 1))
            continue;
        if (!function->has_body)
            refuse(cutter, body, call, "a call that may lead to code which is not in the PTX");
        Node *test = new_node(cutter, body->frame, cut_call(cutter, body, call, function, next));
        test->ending = ENDING_CALLEE;
        test->last = call;
        test->callee = *callee;
        test->successors[1] = rest;
        rest = test;
    }
    return rest;
}

static Node *cut_label(Cutter *cutter, const Body *body, const Instruction *at,
                       const Operand *operand) {
    const Symbol *label = operand ? symbol_of(operand, SYMBOL_LABEL) : NULL;
    if (!label)
        refuse(cutter, body, at, "a branch that names no label");
    return label ? node_at(cutter, body, label->position) : cutter->finish;
}

// A search by halves among the cases from `first` up to `end`.
static Node *cut_cases(Cutter *cutter, const Body *body, const Instruction *brx,
                       const OperandList *targets, uint32_t first, uint32_t end) {
    if (end - first == 1)
        return cut_label(cutter, body, brx, &targets->items[first]);
    Node *node = new_node(cutter, body->frame, NULL);
    node->ending = ENDING_CASE;
    node->last = brx;
    node->pivot = first + (end - first) / 2;
    node->successors[0] = cut_cases(cutter, body, brx, targets, first, node->pivot);
    node->successors[1] = cut_cases(cutter, body, brx, targets, node->pivot, end);
    return node;
}

// Where an instruction that branches leads, if its guard holds.
static Node *cut_target(Cutter *cutter, const Body *body, const Instruction *at, Node *next) {
    const OperandList *operands = &at->operands;
    for (unsigned index = 0; index < at->qualifier_count; index++)
        if (strcmp(at->qualifiers[index], ".uni") != 0 &&
            strcmp(at->qualifiers[index], ".idx") != 0)
            refuse(cutter, body, at, "a branch with an unknown qualifier");
    if (is(at, "call") && ptx_call_operands(at).pointer)
        return cut_indirect_call(cutter, body, at, next);
    if (is(at, "call"))
        return cut_call(cutter, body, at, inlined_function(cutter, at), next);
    if (is(at, "bra"))
        return cut_label(cutter, body, at, operands->count == 1 ? operands->items : NULL);
    if (!is(at, "brx"))
        return is(at, "ret") ? body->starts[body->frame->function->instructions.count]
                             : cutter->finish;
    const Symbol *table =
        operands->count == 2 ? symbol_of(&operands->items[1], SYMBOL_TARGETS) : NULL;
    if (!table || !table->targets.count || !charge(cutter, table->targets.count))
        return cut_label(cutter, body, at, NULL);
    // The instruction itself checks that its index is in the table.
    Node *check = new_node(cutter, body->frame, NULL);
    check->first = at;
    check->end = at + 1;
    check->successors[0] =
        cut_cases(cutter, body, at, &table->targets, 0, (uint32_t)table->targets.count);
    return check;
}

// Returns the position after the block.
static size_t cut_block(Cutter *cutter, const Body *body, size_t position) {
    const Instruction *code = body->frame->function->instructions.items;
    size_t count = body->frame->function->instructions.count;
    Node *node = node_at(cutter, body, position);
    node->first = node->end = code + position;
    do {
        const Instruction *at = &code[position++];
        if (branches(cutter, at)) {
            Node *next = node_at(cutter, body, position);
            node->last = at;
            node->ending = at->guard.kind ? ENDING_BRANCH : ENDING_JUMP;
            node->successors[0] = cut_target(cutter, body, at, next);
            node->successors[1] = at->guard.kind ? next : NULL;
            return position;
        }
        node->end++;
        if (traps(at)) {
            node->ending = ENDING_TRAP;
            return position;
        }
    } while (position < count && !code[position].is_labelled);
    node->successors[0] = node_at(cutter, body, position);
    return position;
}

// Returns an empty node that leads into the function.
static Node *cut_function(Cutter *cutter, CallFrame frame, Node *after) {
    Arena *arena = cutter->reader->arena;
    size_t count = frame.function->instructions.count;
    frame.first_slot = cutter->slot_count;
    cutter->slot_count += frame.function->slot_count;
    Body body = {arena_copy(arena, &frame, 1, sizeof frame), NULL};
    if (!charge(cutter, count + frame.function->slot_count / SLOTS_PER_INSTRUCTION))
        return new_node(cutter, body.frame, after);
    body.starts = arena_array(arena, Node *, count + 1);
    body.starts[count] = after;
    for (size_t position = 0; position < count && !cutter->reader->error->message;)
        position = cut_block(cutter, &body, position);
    return new_node(cutter, body.frame, node_at(cutter, &body, 0));
}

static bool only_jumps(const Node *node) {
    return node->kind == NODE_CODE && node->first == node->end && node->ending == ENDING_JUMP &&
           !node->trap;
}

// Follows blocks that only jump. The bound keeps an empty endless loop as it is.
static Node *destination(Node *node) {
    for (int hops = 0; node && only_jumps(node) && hops < 16; hops++)
        node = node->successors[0];
    return node;
}

static void simplify(Cutter *cutter, Node *node) {
    Node **next = node->successors;
    next[0] = destination(next[0]);
    next[1] = destination(next[1]);
    for (int side = 0; side < 2 && node->ending == ENDING_BRANCH; side++)
        if (next[side]->ending == ENDING_TRAP &&
            charge(cutter, (size_t)(next[side]->end - next[side]->first))) {
            node->trap = next[side];
            node->traps_if = side == 0;
            node->ending = ENDING_JUMP;
            next[0] = next[1 - side];
        }
    if (next[1] == next[0] && next[0])
        node->ending = ENDING_JUMP;
    if (node->ending == ENDING_JUMP)
        next[1] = NULL;
}

bool ptx_build_graph(Reader *reader, const Function *kernel, Refusals *refusals, Graph *graph) {
    Cutter cutter = {reader, refusals, kernel, .size = 0};
    cutter.finish = new_node(&cutter, NULL, NULL);
    cutter.finish->ending = ENDING_FINISH;
    Node *entry = cut_function(&cutter, (CallFrame){.function = kernel}, cutter.finish);
    for (size_t at = 0; at < cutter.nodes.count && !reader->error->message; at++)
        simplify(&cutter, cutter.nodes.items[at]);
    if (reader->error->message)
        return false;
    graph->finish = cutter.finish;
    graph->slot_count = cutter.slot_count;
    return ptx_find_loops(reader->arena, entry, graph) ||
           error_set(reader->error, refusals->arena, kernel->entry.span,
                     "this kernel is past the limit of %d loops with several entries",
                     PTX_MAX_TANGLED_LOOPS);
}
