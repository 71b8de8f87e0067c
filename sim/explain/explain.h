// Puts what the executor finds into words.
#pragma once

#include "sim/state/engine.h"

// A compiler leaves no types on the arrays that the code declares.
static inline bool buffer_is_bytes(const Buffer *buffer) {
    return buffer->is_internal && buffer->type == TYPE_U8 && buffer->extents.count <= 1;
}

static inline Range range_overlap(Range a, Range b) {
    return (Range){a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
}

// violations.c

// Each of these adds a violation for the caller to give a message, with the thread and its values
// filled in. If the cause is already known it is only counted, and they return NULL.

// `count` lanes of the team that runs, of which `lane` is the first.
Finding *lane_violation(Engine *engine, uint32_t lane, uint32_t count, Check check,
                        const char *subject, Span span);
Finding *accessor_violation(Engine *engine, const Accessor *accessor, uint32_t lane, Check check,
                            const char *subject, Span span);
// At the statement where a split stands.
Finding *split_violation(Engine *engine, const ResidentTeam *team, const Split *split,
                         uint32_t lane, Check check, const char *subject);
// By a thread that has moved on since, so without values.
Finding *agent_violation(Engine *engine, Agent agent, Check check, const char *subject, Span span);

// The violation of this cause, or NULL.
Finding *find_violation(const Report *report, Check check, const char *subject, Span span);
// Makes way for a finding that something does happen, in place of one that it could.
void withdraw_violation(Report *report, Check check, const char *subject, Span span);
// Fills in the thread and its values, as they are at instruction `pc`.
void describe_lane(const Engine *engine, Finding *finding, const ResidentTeam *team, uint32_t pc,
                   uint32_t lane);
// "y[3, 17] on rank 1", in the report's arena.
const char *byte_name(const SimRun *run, const Memory *memory, int64_t byte);

// These are about the team that runs.
void report_negative_size(Engine *engine, uint32_t lane, BufferId buffer, const Expr *expr,
                          int64_t size);
void report_ragged_size(Engine *engine, uint32_t lane, BufferId buffer, const Expr *expr,
                        int64_t size);
void report_misuse(Engine *engine, uint32_t lane, const char *message);

// undefined.c

// `fate` ends the sentence "an uninitialized value ...".
void report_undefined(Engine *engine, const Mask *lanes, const Expr *expr, const char *fate);
// The byte holds none, and meets this fate; or with none, a copy gives it none.
void report_undefined_bytes(Engine *engine, const Accessor *accessor, uint32_t lane,
                            const Memory *memory, int64_t byte, const char *fate);

// fences.c. NULL unless strong accesses lie between the two statements, which are both known.
const char *fence_help(const SimRun *run, const RacingAccess *earlier, const RacingAccess *later);
// A strong read has seen an older value than any interleaving gives it, and something has failed.
void report_stale_read(Engine *engine, const Memory *memory, int64_t byte, RacingAccess missed,
                       RacingAccess read);
