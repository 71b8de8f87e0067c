#include "sim/explore/polls.h"

// Past either limit, a thread is taken to have left its loop, and is run for real.
enum { MOST_STATES = 32, MOST_INSTRUCTIONS = 256 };
enum { INSTRUCTION_STEPS = 32, LEAVES = MOST_STATES };

// What one read does to a thread, up to its next effect.
typedef struct Move {
    uint32_t pc;
    bool polls; // it stands at the same address again
    bool writes;
    uint64_t state;
    uint64_t outcome; // the state, and the semantics of the access and of the fences on the way
} Move;

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)bytes + at,
               size - at < sizeof word ? size - at : sizeof word);
        digest = digest_add(digest, word);
    }
    return digest;
}

uint64_t digest_variable(const Liveness *liveness, const Spec *spec, VariableId variable,
                         Value value) {
    Type type = spec->variables.items[variable].type;
    uint64_t digest = digest_add(variable, value.bits);
    if (type == TYPE_POINTER)
        digest = digest_add(digest_add(digest, value.buffer), (uint64_t)value.rank);
    if (!type_is_float(type) && program_slot(liveness->program, variable)->needs_ideal)
        digest = digest_add(digest + value.is_lost, (uint64_t)(value.ideal >> 64)) +
                 (uint64_t)value.ideal;
    return digest + value.is_undefined;
}

bool digests_hold(const DigestList *digests, uint64_t digest) {
    array_each (held, digests)
        if (*held == digest)
            return true;
    return false;
}

static const Instruction *instruction_at(const Poller *poller, uint32_t pc) {
    return &poller->liveness->program->code.items[pc];
}

static uint64_t digest_state(const Poller *poller, uint32_t pc) {
    const Lookahead *lookahead = poller->lookahead;
    uint64_t digest = pc;
    liveness_each (variable, poller->liveness, pc)
        digest = digest_add(digest, digest_variable(poller->liveness, lookahead->point->spec,
                                                    variable, lookahead->variables[variable]));
    return digest;
}

static PollState save_state(Arena *arena, const Poller *poller, uint32_t pc) {
    PollState state = {pc, .digest = digest_state(poller, pc)};
    liveness_each (variable, poller->liveness, pc)
        array_push(arena, &state.values, poller->lookahead->variables[variable]);
    poller->lookahead->steps += INSTRUCTION_STEPS * state.values.count;
    return state;
}

static Evaluator restore_state(const Poller *poller, const PollState *state) {
    Lookahead *lookahead = poller->lookahead;
    Evaluator evaluator = {lookahead->point, .variables = lookahead->variables};
    memcpy(evaluator.indices, poller->indices, sizeof evaluator.indices);
    const Value *next = state->values.items;
    liveness_each (variable, poller->liveness, state->pc)
        lookahead->variables[variable] = *next++;
    lookahead->steps += INSTRUCTION_STEPS * state->values.count;
    return evaluator;
}

Poll poll_open(Arena *arena, const Poller *poller, const ResidentTeam *team, uint32_t lane) {
    Poll poll = {.poller = *poller};
    const LaneFrame *frame = &team->simt.frame;
    for (Index index = 0; index < INDEX_COUNT; index++)
        poll.poller.indices[index] = (uint32_t)column_bits(&frame->indices[index], lane);
    liveness_each (variable, poller->liveness, team->simt.pc)
        poller->lookahead->variables[variable] = frame_get(frame, variable, lane);
    array_push(arena, &poll.states, save_state(arena, poller, team->simt.pc));
    return poll;
}

static Value contents_value(const Contents *contents, Type type, unsigned part) {
    Value value = value_from_bits(type, number_load(type, contents->bytes, part));
    value.is_undefined = contents->is_undefined;
    return value;
}

static Move make_access(const Poller *poller, Evaluator *evaluator, uint32_t pc,
                        const Contents *contents) {
    const Stmt *stmt = instruction_at(poller, pc)->stmt;
    const MemoryAccess *access = stmt->effects->accesses.items;
    Move move = {pc + 1, .writes = stmt->kind == STMT_STORE,
                 .outcome = digest_add(access->order, access->scope)};
    if (stmt->kind == STMT_ATOMIC) {
        const Atomic *atomic = &stmt->atomic;
        uint64_t old = number_load(access->type, contents->bytes, 0);
        uint64_t written =
            atomic_apply(atomic->kind, access->type,
                         evaluator->point->spec->buffers.items[poller->pointer.buffer].space, old,
                         evaluate(evaluator, atomic->value).bits,
                         atomic->expected ? evaluate(evaluator, atomic->expected).bits : 0);
        move.writes = written != old || contents->is_undefined;
        move.outcome = digest_add(move.outcome, move.writes ? written : 0) + move.writes;
    }
    for (unsigned part = 0; part < stmt->effects->outputs.count; part++)
        evaluator->variables[*stmt->effects->outputs.items[part]] =
            contents_value(contents, access->type, part);
    return move;
}

static bool polls_again(const Poller *poller, Evaluator *evaluator, const Stmt *stmt) {
    if (stmt->kind != STMT_LOAD && stmt->kind != STMT_ATOMIC)
        return false;
    const MemoryAccess *access = stmt->effects->accesses.items;
    if (access->order == MEMORY_WEAK || access->unit != poller->unit)
        return false;
    Value pointer = evaluate(evaluator, access->address->pointer);
    return !pointer.is_undefined && pointer.buffer == poller->pointer.buffer &&
           pointer.rank == poller->pointer.rank && pointer.bits == poller->pointer.bits;
}

// False at an instruction that only a real run can carry out.
static bool advance(const Poller *poller, Evaluator *evaluator, Move *move) {
    const Instruction *instruction = instruction_at(poller, move->pc);
    const Stmt *stmt = instruction->stmt;
    Value value = {.bits = true};
    switch (instruction->action) {
    case ACTION_ASSIGN:
        if (liveness_has(poller->liveness, move->pc + 1, stmt->assign.variable)) {
            Value assigned = evaluate(evaluator, stmt->assign.value);
            if (!evaluator->has_faulted)
                evaluator->variables[stmt->assign.variable] = assigned;
        }
        break;
    case ACTION_BRANCH: value = evaluate(evaluator, instruction->condition); break;
    case ACTION_JUMP: value.bits = false; break;
    case ACTION_BACK_EDGE:
        if (instruction->nest->is_counted)
            return false;
        value.bits = false;
        break;
    case ACTION_EFFECT:
        if (stmt->kind == STMT_REQUIRE) {
            value = evaluate(evaluator, stmt->require.condition);
            if (!value.bits)
                return false;
        } else if (stmt->kind == STMT_SYNC && stmt->sync.kind == SYNC_FENCE) {
            move->outcome = digest_add(digest_add(move->outcome, stmt->sync.order),
                                       2 * stmt->sync.scope + stmt->sync.is_sequential);
        } else {
            move->polls = polls_again(poller, evaluator, stmt) && !evaluator->has_faulted;
            return false;
        }
        break;
    case ACTION_ENTER:
    case ACTION_EXIT:
    case ACTION_RECEIVE: return false;
    }
    if (value.is_undefined || evaluator->has_faulted)
        return false;
    move->pc = value.bits ? move->pc + 1 : instruction->target;
    return true;
}

// From the variables that the evaluator holds, and it leaves there those that the move ends with.
static Move make_move(const Poller *poller, Evaluator *evaluator, uint32_t pc,
                      const Contents *contents) {
    Move move = make_access(poller, evaluator, pc, contents);
    for (unsigned count = 0; count < MOST_INSTRUCTIONS && advance(poller, evaluator, &move);
         count++)
        poller->lookahead->steps += INSTRUCTION_STEPS;
    move.writes |= poller->keeps_silent_writes && !move.polls &&
                   instruction_at(poller, pc)->stmt->kind == STMT_ATOMIC;
    move.state = digest_state(poller, move.pc);
    move.outcome = digest_add(move.outcome, move.state);
    return move;
}

bool poll_state_writes(const Poller *poller, const PollState *state, const Contents *contents) {
    Evaluator evaluator = restore_state(poller, state);
    Move move = {state->pc, .polls = true, .state = state->digest};
    for (unsigned count = 0; count < MOST_STATES && move.polls && !move.writes; count++) {
        uint64_t before = move.state;
        move = make_move(poller, &evaluator, move.pc, contents);
        move.polls &= move.state != before;
    }
    return move.writes;
}

bool poll_next_store(const Poll *poll, Value *pointer, unsigned *unit) {
    const Poller *poller = &poll->poller;
    Evaluator evaluator = restore_state(poller, poll->states.items);
    Move move =
        make_move(poller, &evaluator, poll->states.items->pc, &(Contents){.is_undefined = true});
    const Instruction *next = instruction_at(poller, move.pc);
    if (next->action != ACTION_EFFECT || next->stmt->kind != STMT_STORE)
        return false;
    *pointer = evaluate(&evaluator, next->stmt->access.address.pointer);
    *unit = next->stmt->effects->accesses.items->unit;
    return !pointer->is_undefined;
}

static void offer(Arena *arena, Poll *poll, uint32_t via) {
    for (size_t i = 1; i < poll->states.count; i++)
        poll->states.items[i].is_offered |= poll->states.items[i].via == via;
    array_push(arena, &poll->options, via);
}

// The place of the state that a move has reached, or LEAVES if there is no room for it. A state of
// an earlier epoch may know more than this one, and so cannot stand for it.
static uint32_t find_state(Arena *arena, Poll *poll, Move move, uint32_t via) {
    uint32_t place = 0;
    for (; place < poll->states.count; place++) {
        const PollState *state = &poll->states.items[place];
        if (state->digest == move.state && (!place || state->epoch == poll->epoch))
            return place;
    }
    if (place == MOST_STATES)
        return LEAVES;
    PollState state = save_state(arena, &poll->poller, move.pc);
    state.via = via;
    state.epoch = poll->epoch;
    array_push(arena, &poll->states, state);
    return place;
}

static bool never_leaves(const Poll *poll, const uint32_t *next, uint32_t place) {
    for (size_t count = 0; count <= poll->states.count; count++, place = next[place])
        if (place == LEAVES || poll->states.items[place].is_offered)
            return false;
    return true;
}

void poll_pass_over(Poll *poll, const Message *message) {
    if (!message->carries_on) {
        poll->epoch++;
        poll->exits.count = 0;
    }
    poll->may_write = false;
    poll->is_stuck = true;
}

// A thread that leaves on an older message knows no more, and can read all that it otherwise could.
// So it shows every race and every outcome that it would show if it left alike on this one.
void poll_feed(Arena *arena, Poll *poll, uint32_t index, const Message *message, bool is_latest) {
    poll_pass_over(poll, message);
    uint32_t next[MOST_STATES];
    Move direct = {0};
    for (uint32_t place = 0; place < poll->states.count; place++) {
        PollState state = poll->states.items[place];
        next[place] = LEAVES;
        if (state.is_offered)
            continue;
        Evaluator evaluator = restore_state(&poll->poller, &state);
        Move move = make_move(&poll->poller, &evaluator, state.pc, &message->contents);
        uint32_t via = place ? state.via : index;
        direct = place ? direct : move;
        if (move.polls && !move.writes)
            next[place] = find_state(arena, poll, move, via);
        bool is_new = move.writes ? is_latest && move.outcome != direct.outcome
                                  : !digests_hold(&poll->exits, move.outcome);
        if (next[place] != LEAVES || !is_new)
            continue;
        offer(arena, poll, via);
        if (!place)
            array_push(arena, &poll->exits, move.outcome);
    }
    poll->may_write = direct.writes && is_latest;
    poll->is_stuck = false;
    for (uint32_t place = 0; place < poll->states.count; place++)
        poll->is_stuck |= never_leaves(poll, next, place);
}

uint64_t poll_digest(const Poll *poll) {
    uint64_t digest = 2U * poll->may_write + poll->is_stuck;
    array_each (state, &poll->states)
        digest += digest_add(state->digest, 2U * state->is_offered + (state->epoch == poll->epoch));
    array_each (exit, &poll->exits)
        digest += *exit;
    return digest;
}
