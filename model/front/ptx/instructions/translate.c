// Writes the instructions of each basic block, where the structured layout asks for them.
#include "model/front/ptx/instructions/translator.h"

static void move_to(Translator *t, const CallFrame *frame, const Instruction *instruction) {
    Span place = instruction->place;
    if (frame != t->span_frame || place.source != t->uninlined_span.source ||
        place.offset != t->uninlined_span.offset)
        t->span = span_inlined(t->refusals->arena, place, frame->place);
    t->frame = t->span_frame = frame;
    t->uninlined_span = place;
    t->at = instruction;
    t->is_refused = false;
}

// Instructions in a row that have one guard share a branch, unless that guard may have changed.
static Block *guarded_block(Translator *t) {
    const Operand *guard = &t->at->guard;
    const Expr *condition = ptx_read(t, guard, TYPE_BOOL);
    Block *block = t->builder->block;
    Stmt *last = block->count ? block->items[block->count - 1] : NULL;
    const Operand *before =
        t->at > t->node->first && !ptx_makes_map(&t->at[-1]) ? &t->at[-1].guard : NULL;
    bool is_same = before && before->symbol == guard->symbol &&
                   before->is_negated == guard->is_negated && last && last->kind == STMT_IF;
    const Operand *written = is_same && t->at[-1].operands.count ? t->at[-1].operands.items : NULL;
    for (uint32_t at = 0; written && at <= written->count; at++)
        is_same &= (at < written->count ? &written->items[at] : written)->symbol != guard->symbol;
    if (!is_same) {
        last = build_stmt(t->builder, STMT_IF, t->span);
        last->branch.condition = condition;
    }
    return &last->branch.then;
}

static const Expr *choice_of(Translator *t, const Node *node) {
    if (!t->choices[node->chooser])
        t->choices[node->chooser] = ptx_variable(t, TYPE_U32);
    return t->choices[node->chooser];
}

static void write_code(void *context, const Node *node) {
    Translator *t = context;
    t->node = node;
    if (node->kind == NODE_CHOOSE)
        ptx_assign(t, choice_of(t, node)->variable, ptx_number(t, TYPE_U32, node->pivot), false);
    if (node->kind == NODE_CALL || node->kind == NODE_RETURN) {
        move_to(t, node->frame->caller, node->frame->call);
        (node->kind == NODE_CALL ? ptx_pass_arguments : ptx_pass_results)(t, node->frame);
    }
    for (const Instruction *at = node->first; at != node->end; at++) {
        move_to(t, node->frame, at);
        Block *outer = t->builder->block;
        if (at->guard.kind && !ptx_makes_map(at))
            build_into(t->builder, guarded_block(t));
        ptx_translate_instruction(t);
        build_into(t->builder, outer);
    }
}

static const Expr *condition(void *context, const Node *node) {
    Translator *t = context;
    t->node = node;
    if (node->ending == ENDING_CHOICE)
        return ptx_op_by(t, OP_EQUAL, choice_of(t, node), node->pivot);
    move_to(t, node->frame, node->last);
    if (node->ending == ENDING_CASE)
        return ptx_op_by(t, OP_LESS, ptx_source(t, 0, TYPE_U32), node->pivot);
    if (node->ending == ENDING_CALLEE)
        return ptx_op_by(t, OP_EQUAL, ptx_read(t, ptx_call_operands(node->last).pointer, TYPE_U64),
                         ptx_function_address(node->callee));
    return ptx_read(t, &node->last->guard, TYPE_BOOL);
}

static Span place(void *context) {
    const Translator *t = context;
    return t->span;
}

void ptx_translate(Draft *draft, Reader *reader, const Graph *graph, Refusals *refusals) {
    const Node *entry = graph->nodes.items[0];
    const Function *kernel = entry->frame->function;
    Translator t = {draft,
                    &draft->builder,
                    reader,
                    refusals,
                    arena_array(reader->arena, FrameSlot, graph->slot_count),
                    .node = entry,
                    .frame = entry->frame,
                    .kernel = entry->frame,
                    .span = kernel->instructions.count ? kernel->instructions.items->place
                                                       : kernel->entry.span};

    build_into(t.builder, &t.prologue);
    ptx_bind_arguments(&t, entry->frame);
    Block body = {0};
    build_into(t.builder, &body);
    if (!ptx_write_structured(t.builder, graph, &(NodeWriter){&t, write_code, condition, place}))
        ptx_add_refusal(refusals, t.span,
                        arena_format(reader->arena, "control flow that nests past %d levels",
                                     PTX_MAX_CONTROL_DEPTH));
    build_into(t.builder, &draft->code);
    build_append(t.builder, &t.prologue);
    build_append(t.builder, &body);
}
