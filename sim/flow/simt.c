#include "sim/flow/simt.h"

#include <assert.h>

enum { INSTRUCTION_STEPS = 16 };

void simt_init(SimtGroup *simt, Machine *machine, const SimtProgram *program) {
    simt->program = program;
    simt->frame.machine = machine;
    simt->frame.first_variable = program->first_variable;
    simt->frame.variables = arena_array(machine->pool.arena, Column, program->slot_count);
    simt->iterations = arena_array(machine->pool.arena, Column, program->counted_loops);
    machine->pool.bytes += program->slot_count * sizeof(Column);
}

static void park(SimtGroup *simt, const Mask *lanes, uint32_t pc, uint32_t unit, Wait wait) {
    if (!wait.kind && unit == simt->unit && pc < simt->horizon)
        simt->horizon = pc;
    array_each (split, &simt->parked)
        if (split->pc == pc && split->unit == unit && split->wait.kind == wait.kind &&
            split->wait.object == wait.object && split->wait.number == wait.number) {
            mask_add(&split->lanes, lanes);
            return;
        }
    array_push(simt->frame.machine->pool.arena, &simt->parked, {*lanes, pc, unit, wait});
}

static void unpark(SimtGroup *simt, Split *split) {
    *split = simt->parked.items[--simt->parked.count];
}

static void park_active(SimtGroup *simt) {
    if (simt->is_running)
        park(simt, &simt->active.mask, simt->pc, simt->unit, (Wait){0});
    simt->is_running = false;
}

void simt_start(SimtGroup *simt, uint32_t pc, uint32_t size, uint32_t unit_size) {
    simt->live = mask_of(0, size);
    simt->is_running = simt->has_told = false;
    simt->parked.count = simt->unit = 0;
    simt_reset_loop_watch(simt);
    for (uint32_t first = 0; first < size; first += unit_size) {
        Mask lanes = mask_of(first, size - first > unit_size ? first + unit_size : size);
        park(simt, &lanes, pc, first / unit_size, (Wait){0});
    }
}

// Runs the group's split that is furthest behind.
static bool switch_strands(SimtGroup *simt) {
    park_active(simt);
    Split *next = NULL;
    simt->horizon = UINT32_MAX;
    array_each (split, &simt->parked) {
        if (split->wait.kind || split->unit != simt->unit)
            continue;
        const Split *later = split;
        if (!next || split->pc < next->pc) {
            later = next;
            next = split;
        }
        if (later && later->pc < simt->horizon)
            simt->horizon = later->pc;
    }
    if (!next)
        return false;
    simt->active.mask = next->lanes;
    simt->pc = next->pc;
    simt->is_running = active_measure(&simt->active);
    unpark(simt, next);
    return true;
}

static void deactivate(SimtGroup *simt, const Mask *lanes) {
    mask_remove(&simt->active.mask, lanes);
    simt->is_running = active_measure(&simt->active);
}

static bool others_need(const SimtGroup *simt, const VariableInfo *slot) {
    array_each (split, &simt->parked)
        if (split->pc > slot->first && split->pc <= slot->last)
            return true;
    return false;
}

static bool is_temporary(const Machine *machine, const Column *column) {
    for (size_t i = machine->used; i-- > 0;)
        if (machine->temporaries.items[i] == column)
            return true;
    return false;
}

// Where no other lane needs the variable, it is replaced whole, and so it stays common if it is.
void simt_assign(SimtGroup *simt, VariableId variable, const Column *value) {
    Machine *machine = simt->frame.machine;
    Column *column = frame_variable(&simt->frame, variable);
    if (others_need(simt, program_slot(simt->program, variable))) {
        Type type = machine->point->spec->variables.items[variable].type;
        column_merge(column, &machine->pool, type, value, &simt->active);
    } else if (value->is_varying && is_temporary(machine, value)) {
        Lanes *spare = column->lanes;
        *column = *value;
        ((Column *)value)->lanes = spare;
    } else {
        column_copy(column, &machine->pool, value, &simt->active);
    }
}

static void assign(SimtGroup *simt, const Assign *assignment) {
    bool needs_ideal = program_slot(simt->program, assignment->variable)->needs_ideal;
    simt_assign(simt, assignment->variable, simt_evaluate(simt, assignment->value, needs_ideal));
    simt->pc++;
}

// Where all paths from the current branch meet again, if they only assign variables; or else 0.
static uint32_t end_of_selection(const SimtGroup *simt) {
    const Instruction *code = simt->program->code.items;
    uint32_t end = code[simt->pc].target;
    for (uint32_t at = simt->pc + 1; at < end; at++)
        if (code[at].action == ACTION_BRANCH || code[at].action == ACTION_JUMP)
            end = code[at].target > end ? code[at].target : end;
        else if (code[at].action != ACTION_ASSIGN)
            return 0;
    return end;
}

// A compiler is free to make a branch of a ?:, so in its code a branch that only selects values
// passes an undefined condition on to them, as ?: does. False if this is no such branch.
static bool select_undefined(SimtGroup *simt, const Mask *undefined) {
    uint32_t end = simt->frame.machine->point->spec->compiled ? end_of_selection(simt) : 0;
    if (!end)
        return false;
    Mask others = simt->active.mask;
    mask_remove(&others, undefined);
    if (mask_any(&others))
        park(simt, &others, simt->pc, simt->unit, (Wait){0});
    deactivate(simt, &others);
    for (; simt->pc < end; simt->pc++) {
        const Instruction *instruction = &simt->program->code.items[simt->pc];
        if (instruction->action == ACTION_ASSIGN)
            simt_assign(simt, instruction->stmt->assign.variable, &(Column){.has_undefined = true});
    }
    return true;
}

// False if the owner must first hear of an undefined condition.
static bool branch(SimtGroup *simt, const Instruction *instruction) {
    Test test;
    Share share = frame_test(&simt->frame, &simt->active, instruction->condition, &test);
    if (test.has_undefined && select_undefined(simt, &test.undefined))
        return true;
    simt->has_told = test.has_undefined && !simt->has_told;
    if (simt->has_told) {
        simt->undecided = test.undefined;
        return false;
    }
    if (share == SHARE_SOME) {
        Mask others = simt->active.mask;
        mask_remove(&others, &test.holds);
        park(simt, &others, instruction->target, simt->unit, (Wait){0});
        deactivate(simt, &others);
    }
    simt->pc = share == SHARE_NONE ? instruction->target : simt->pc + 1;
    return true;
}

static void count_iteration(SimtGroup *simt, const LoopNest *nest, bool is_first) {
    Machine *machine = simt->frame.machine;
    const Active *active = &simt->active;
    Column *counts = &simt->iterations[nest->counter], *next = machine_temporary(machine);
    column_set_bits(next, is_first ? 0 : counts->uniform.bits + 1);
    if (!is_first && counts->is_varying) {
        uint64_t *bits = column_open(next, &machine->pool);
        for (uint32_t lane = active->first; lane < active->end; lane++)
            bits[lane] = counts->lanes->bits[lane] + 1;
    }
    if (others_need(simt, &(VariableInfo){.first = nest->head - 1, .last = nest->end - 1}))
        column_merge(counts, &machine->pool, TYPE_U64, next, active);
    else
        column_copy(counts, &machine->pool, next, active);
}

const LoopNest *simt_find_unlike_iteration(const SimtGroup *simt, uint32_t pc, const Mask *lanes,
                                           uint32_t *other) {
    for (const LoopNest *nest = simt->program->code.items[pc].nest; nest; nest = nest->outer) {
        assert(nest->is_counted);
        Active unlike = {.mask = *lanes};
        if (!simt->iterations[nest->counter].is_varying || !active_measure(&unlike))
            continue;
        Mask alike = column_alike(&simt->iterations[nest->counter], &unlike);
        mask_remove(&unlike.mask, &alike);
        *other = mask_first(&unlike.mask);
        if (*other < MAX_LANES)
            return nest;
    }
    return NULL;
}

const Instruction *simt_advance(SimtGroup *simt) {
    Machine *machine = simt->frame.machine;
    while ((simt->is_running && simt->pc < simt->horizon) || switch_strands(simt)) {
        const Instruction *instruction = &simt->program->code.items[simt->pc];
        machine->used = 0;
        machine->steps += INSTRUCTION_STEPS;
        switch (instruction->action) {
        case ACTION_ASSIGN: assign(simt, &instruction->stmt->assign); break;
        case ACTION_BRANCH:
            if (!branch(simt, instruction))
                return instruction;
            break;
        case ACTION_JUMP: simt->pc = instruction->target; break;
        case ACTION_ENTER:
            count_iteration(simt, instruction->nest, true);
            simt->pc++;
            break;
        case ACTION_BACK_EDGE:
            if (instruction->nest->is_counted)
                count_iteration(simt, instruction->nest, false);
            simt->pc = instruction->target;
            if (++simt->watch.iterations >= simt->watch.next_look)
                return instruction;
            break;
        case ACTION_EXIT:
        case ACTION_EFFECT:
        case ACTION_RECEIVE: return instruction;
        }
    }
    return NULL;
}

void simt_retire(SimtGroup *simt) {
    mask_remove(&simt->live, &simt->active.mask);
    simt->is_running = false;
}

void simt_block(SimtGroup *simt, const Mask *lanes, Wait wait) {
    Mask stopped = *lanes; // it may be the active mask itself
    park(simt, &stopped, simt->pc, simt->unit, wait);
    deactivate(simt, &stopped);
}

void simt_wake(SimtGroup *simt, const Mask *lanes, bool retries) {
    Mask wanted = *lanes; // it may be a split's own
    for (size_t i = simt->parked.count; i-- > 0;) {
        Split *split = &simt->parked.items[i];
        if (!split->wait.kind)
            continue;
        Split woken = *split;
        mask_keep(&woken.lanes, &wanted);
        if (!mask_any(&woken.lanes))
            continue;
        mask_remove(&split->lanes, &wanted);
        if (!mask_any(&split->lanes))
            unpark(simt, split);
        park(simt, &woken.lanes, woken.pc + !retries, woken.unit, (Wait){0});
    }
}

Mask simt_waiting(const SimtGroup *simt, unsigned kind, const void *object) {
    Mask lanes = {0};
    array_each (split, &simt->parked)
        if (split->wait.kind == kind && split->wait.object == object)
            mask_add(&lanes, &split->lanes);
    return lanes;
}

const Split *simt_split_of(const SimtGroup *simt, uint32_t lane) {
    const Split *split = simt->parked.items;
    while (!mask_has(&split->lanes, lane))
        split++;
    return split;
}

void simt_absorb(SimtGroup *simt, const Mask *among) {
    for (size_t i = simt->parked.count; i-- > 0;) {
        Split *split = &simt->parked.items[i];
        if (split->wait.kind && split->pc == simt->pc && mask_within(&split->lanes, among)) {
            mask_add(&simt->active.mask, &split->lanes);
            unpark(simt, split);
        }
    }
    active_measure(&simt->active);
}

bool simt_can_run(const SimtGroup *simt) {
    array_each (split, &simt->parked)
        if (!split->wait.kind)
            return true;
    return simt->is_running;
}

void simt_choose_unit(SimtGroup *simt, uint64_t choice) {
    park_active(simt);
    uint64_t ready = 0;
    array_each (split, &simt->parked)
        ready += !split->wait.kind;
    choice = ready ? choice % ready : 0;
    array_each (split, &simt->parked)
        if (!split->wait.kind && choice-- == 0)
            simt->unit = split->unit;
}
