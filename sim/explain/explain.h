// Puts what the executor finds into words.
#pragma once

#include "sim/engine/engine.h"

static inline const Stmt *strand_stmt(const Squad *squad, const Strand *strand) {
    return squad->gang.program->code.items[strand->pc].stmt;
}

static inline Range range_overlap(Range a, Range b) {
    return (Range){a.first > b.first ? a.first : b.first, a.end < b.end ? a.end : b.end};
}

// violations.c

// Each of these adds a violation for the caller to give a message, with the thread and its values
// filled in. If the cause is already known it is only counted, and they return NULL.

// `count` lanes of the squad that runs, of which `lane` is the first.
Finding *lane_violation(Engine *engine, uint32_t lane, uint32_t count, Check check,
                        const char *subject, Span span);
Finding *crew_violation(Engine *engine, const Crew *crew, uint32_t lane, Check check,
                        const char *subject, Span span);
// At the statement where a strand stands.
Finding *strand_violation(Engine *engine, const Squad *squad, const Strand *strand, uint32_t lane,
                          Check check, const char *subject);
// By a thread that has moved on since, so without values.
Finding *agent_violation(Engine *engine, Agent agent, Check check, const char *subject, Span span);

// The violation of this cause, or NULL.
Finding *find_violation(const Report *report, Check check, const char *subject, Span span);
// Makes way for a finding that something does happen, in place of one that it could.
void withdraw_violation(Report *report, Check check, const char *subject, Span span);
// Fills in the thread and its values, as they are at instruction `pc`.
void describe_lane(const Engine *engine, Finding *finding, const Squad *squad, uint32_t pc,
                   uint32_t lane);
// "y[3, 17] on rank 1", in the report's arena.
const char *byte_name(const SimRun *run, const Memory *memory, int64_t byte);

// These are about the squad that runs.
void report_negative_size(Engine *engine, uint32_t lane, BufferId buffer, const Expr *expr,
                          int64_t size);
void report_ragged_size(Engine *engine, uint32_t lane, BufferId buffer, const Expr *expr,
                        int64_t size);
void report_misuse(Engine *engine, uint32_t lane, const char *message);

// undefined.c

// `fate` ends the sentence "an uninitialized value ...".
void report_undefined(Engine *engine, const Mask *lanes, const Expr *expr, const char *fate);
void report_undefined_bytes(Engine *engine, const Crew *crew, uint32_t lane, const Memory *memory,
                            int64_t byte, const char *fate);

// deadlock.c

// Nobody can run, and some have not ended.
void report_deadlock(Engine *engine);
void report_endless_loop(Engine *engine, const Squad *squad);
void report_strand_misuse(Engine *engine, const Squad *squad, const Strand *strand,
                          const char *message);
void report_divergent_barrier(Engine *engine, const Squad *first_squad, const Strand *first,
                              const Squad *second_squad, const Strand *second);
// The strand could reach a barrier while `other` has not yet come to that barrier's previous use.
void report_early_arrival(Engine *engine, const Squad *squad, const Strand *strand, Agent other,
                          const char *barrier);

// writers.c

// Notes who writes the elements that the trial's probe asks about.
void probe_write(const Engine *engine, const Area *area, const Crew *crew, const Visit *visit);
