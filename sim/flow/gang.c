#include "sim/flow/gang.h"

enum { INSTRUCTION_STEPS = 16 };

void gang_init(Gang *gang, Machine *machine, const Program *program) {
    gang->program = program;
    gang->frame.machine = machine;
    gang->frame.first_variable = program->first_variable;
    gang->frame.variables = arena_array(machine->pool.arena, Column, program->slot_count);
    machine->pool.bytes += program->slot_count * sizeof(Column);
}

static void park(Gang *gang, const Mask *lanes, uint32_t pc, uint32_t group, Wait wait) {
    if (!wait.kind && group == gang->group && pc < gang->horizon)
        gang->horizon = pc;
    array_each (strand, &gang->parked)
        if (strand->pc == pc && strand->group == group && strand->wait.kind == wait.kind &&
            strand->wait.object == wait.object && strand->wait.number == wait.number) {
            mask_add(&strand->lanes, lanes);
            return;
        }
    array_push(gang->frame.machine->pool.arena, &gang->parked, {*lanes, pc, group, wait});
}

static void unpark(Gang *gang, Strand *strand) {
    *strand = gang->parked.items[--gang->parked.count];
}

static void park_active(Gang *gang) {
    if (gang->is_running)
        park(gang, &gang->active.mask, gang->pc, gang->group, (Wait){0});
    gang->is_running = false;
}

void gang_start(Gang *gang, uint32_t pc, uint32_t size, uint32_t group_size) {
    gang->live = mask_of(0, size);
    gang->is_running = gang->has_told = false;
    gang->parked.count = gang->group = 0;
    gang_forget_turns(gang);
    for (uint32_t first = 0; first < size; first += group_size) {
        Mask lanes = mask_of(first, size - first > group_size ? first + group_size : size);
        park(gang, &lanes, pc, first / group_size, (Wait){0});
    }
}

// Runs the group's strand that is furthest behind.
static bool switch_strands(Gang *gang) {
    park_active(gang);
    Strand *next = NULL;
    gang->horizon = UINT32_MAX;
    array_each (strand, &gang->parked) {
        if (strand->wait.kind || strand->group != gang->group)
            continue;
        const Strand *later = strand;
        if (!next || strand->pc < next->pc) {
            later = next;
            next = strand;
        }
        if (later && later->pc < gang->horizon)
            gang->horizon = later->pc;
    }
    if (!next)
        return false;
    gang->active.mask = next->lanes;
    gang->pc = next->pc;
    gang->is_running = active_measure(&gang->active);
    unpark(gang, next);
    return true;
}

static void deactivate(Gang *gang, const Mask *lanes) {
    mask_remove(&gang->active.mask, lanes);
    gang->is_running = active_measure(&gang->active);
}

static bool others_need(const Gang *gang, const Slot *slot) {
    array_each (strand, &gang->parked)
        if (strand->pc > slot->first && strand->pc <= slot->last)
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
void gang_assign(Gang *gang, VariableId variable, const Column *value) {
    Machine *machine = gang->frame.machine;
    Column *column = frame_variable(&gang->frame, variable);
    if (others_need(gang, program_slot(gang->program, variable))) {
        Type type = machine->point->spec->variables.items[variable].type;
        column_merge(column, &machine->pool, type, value, &gang->active);
    } else if (value->is_varied && is_temporary(machine, value)) {
        Lanes *spare = column->lanes;
        *column = *value;
        ((Column *)value)->lanes = spare;
    } else {
        column_copy(column, &machine->pool, value, &gang->active);
    }
}

static void assign(Gang *gang, const Assign *assignment) {
    bool needs_ideal = program_slot(gang->program, assignment->variable)->needs_ideal;
    gang_assign(gang, assignment->variable, gang_evaluate(gang, assignment->value, needs_ideal));
    gang->pc++;
}

// False if the owner must first hear of an undefined condition.
static bool branch(Gang *gang, const Instruction *instruction) {
    Test test;
    Share share = frame_test(&gang->frame, &gang->active, instruction->condition, &test);
    gang->has_told = test.has_undefined && !gang->has_told;
    if (gang->has_told) {
        gang->undecided = test.undefined;
        return false;
    }
    if (share == SHARE_SOME) {
        Mask others = gang->active.mask;
        mask_remove(&others, &test.holds);
        park(gang, &others, instruction->target, gang->group, (Wait){0});
        deactivate(gang, &others);
    }
    gang->pc = share == SHARE_NONE ? instruction->target : gang->pc + 1;
    return true;
}

const Instruction *gang_advance(Gang *gang) {
    Machine *machine = gang->frame.machine;
    while ((gang->is_running && gang->pc < gang->horizon) || switch_strands(gang)) {
        const Instruction *instruction = &gang->program->code.items[gang->pc];
        machine->used = 0;
        machine->steps += INSTRUCTION_STEPS;
        switch (instruction->action) {
        case ACTION_ASSIGN: assign(gang, &instruction->stmt->assign); break;
        case ACTION_BRANCH:
            if (!branch(gang, instruction))
                return instruction;
            break;
        case ACTION_JUMP: gang->pc = instruction->target; break;
        case ACTION_TURN:
            gang->pc = instruction->target;
            if (++gang->watch.turns >= gang->watch.next_look)
                return instruction;
            break;
        default: return instruction;
        }
    }
    return NULL;
}

void gang_retire(Gang *gang) {
    mask_remove(&gang->live, &gang->active.mask);
    gang->is_running = false;
}

void gang_block(Gang *gang, const Mask *lanes, Wait wait) {
    Mask stopped = *lanes; // it may be the active mask itself
    park(gang, &stopped, gang->pc, gang->group, wait);
    deactivate(gang, &stopped);
}

void gang_wake(Gang *gang, const Mask *lanes, bool retries) {
    Mask wanted = *lanes; // it may be a strand's own
    for (size_t i = gang->parked.count; i-- > 0;) {
        Strand *strand = &gang->parked.items[i];
        if (!strand->wait.kind)
            continue;
        Strand woken = *strand;
        mask_keep(&woken.lanes, &wanted);
        if (!mask_any(&woken.lanes))
            continue;
        mask_remove(&strand->lanes, &wanted);
        if (!mask_any(&strand->lanes))
            unpark(gang, strand);
        park(gang, &woken.lanes, woken.pc + !retries, woken.group, (Wait){0});
    }
}

Mask gang_waiting(const Gang *gang, unsigned kind, const void *object) {
    Mask lanes = {0};
    array_each (strand, &gang->parked)
        if (strand->wait.kind == kind && strand->wait.object == object)
            mask_add(&lanes, &strand->lanes);
    return lanes;
}

const Strand *gang_strand_of(const Gang *gang, uint32_t lane) {
    const Strand *strand = gang->parked.items;
    while (!mask_has(&strand->lanes, lane))
        strand++;
    return strand;
}

void gang_absorb(Gang *gang) {
    for (size_t i = gang->parked.count; i-- > 0;) {
        Strand *strand = &gang->parked.items[i];
        if (strand->wait.kind && strand->pc == gang->pc) {
            mask_add(&gang->active.mask, &strand->lanes);
            unpark(gang, strand);
        }
    }
    active_measure(&gang->active);
}

bool gang_can_run(const Gang *gang) {
    array_each (strand, &gang->parked)
        if (!strand->wait.kind)
            return true;
    return gang->is_running;
}

void gang_choose_group(Gang *gang, uint64_t choice) {
    park_active(gang);
    uint64_t ready = 0;
    array_each (strand, &gang->parked)
        ready += !strand->wait.kind;
    choice = ready ? choice % ready : 0;
    array_each (strand, &gang->parked)
        if (!strand->wait.kind && choice-- == 0)
            gang->group = strand->group;
}
