// Spots a loop that has come back to a state that it was in before.
#include "sim/flow/gang.h"

// A snapshot is taken at each power of two, and the next eighth of that many turns are held against
// it. Short loops pay nothing and long ones little, yet a cycle of any length is found in the end.
enum { FIRST_SNAPSHOT = 128, WINDOW_SHARE = 8, LONGEST_PAUSE = 1024 };

void gang_forget_turns(Gang *gang) {
    gang->watch = (LoopWatch){.next_look = FIRST_SNAPSHOT};
}

static uint64_t digest_lane(const Gang *gang, uint32_t lane, uint64_t digest) {
    const Program *program = gang->program;
    digest = random_bits(digest, lane);
    for (size_t i = 0; i < program->slot_count; i++) {
        const Slot *slot = &program->slots[i];
        if (!slot->steers || slot->first >= gang->pc || slot->last < gang->pc)
            continue;
        Value value = column_get(&gang->frame.variables[i], TYPE_POINTER, lane);
        digest = random_bits(digest + value.buffer + ((uint64_t)value.rank << 32), value.bits);
    }
    return digest;
}

static uint64_t digest_lanes(const Gang *gang) {
    uint64_t digest = 0;
    mask_each (lane, &gang->active.mask)
        digest = digest_lane(gang, lane, digest);
    return digest;
}

bool gang_repeats(Gang *gang) {
    LoopWatch *watch = &gang->watch;
    uint64_t first_lane = digest_lane(gang, gang->active.first, gang->pc);
    bool repeats = false;
    if (watch->turns >= 2 * watch->taken_at) {
        watch->taken_at = watch->turns;
        watch->first_lane = first_lane;
        watch->all_lanes = digest_lanes(gang);
    } else {
        repeats = first_lane == watch->first_lane && digest_lanes(gang) == watch->all_lanes;
    }
    uint64_t pause = 2 * watch->taken_at - watch->turns;
    if (watch->turns - watch->taken_at < watch->taken_at / WINDOW_SHARE)
        pause = 1;
    watch->next_look = watch->turns + (pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE);
    return repeats;
}
