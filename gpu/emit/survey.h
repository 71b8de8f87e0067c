// What a spec's kernel does, as far as it shapes the program that checks it.
#pragma once

#include "model/model.h"

typedef struct RoleSurvey {
    bool syncs_team, syncs_group;
    bool waits_for_blocks; // its blocks must be resident together with others
} RoleSurvey;

typedef struct Survey {
    BufferSet written, read;
    BufferSet consulted; // by the keys of some buffer, which see its initial contents
    // Of each buffer, the sizes of all accesses, joined by `|`.
    unsigned write_sizes[MAX_BUFFERS], read_sizes[MAX_BUFFERS];
    RoleSurvey *roles;
    size_t team_operands; // the most that one operation has
    const Team *sum;      // one of the team operations that add, or NULL
    bool has_unlike_sums;
    bool must_not_leave;   // named barriers and bulk copies count on every thread
    bool depends_on_order; // through the result of an atomic, or the rounding of one
    bool is_inexact;       // it calls expf, logf or rsqrtf
    bool can_narrow;       // threads past the first warp only help with team operations
} Survey;

Survey survey_for_device(Arena *arena, const Point *point);

static inline bool set_has(BufferSet set, BufferId buffer) {
    return set >> buffer & 1;
}
