// Writes the spec that a plan stands for. Expressions are C text, and live in the arena.
#pragma once

#include "model/base/names.h"
#include "model/front/plan/plan.h"
#include "model/load.h"

enum { VECTOR_BYTES = 16, WORD_BYTES = 4 };

// Lines of text, each with its place in the plan.
typedef struct Lines {
    Text text;
    ARRAY(Origin) origins;
} Lines;

// What the code of a block, or of the whole plan, turned out to need.
typedef struct Needs {
    bool flag, scratch, scratch_base, share, head, semaphores, queues;
    bool signals[CHANNEL_SWITCH];
} Needs;

// A semaphore, or one direction of a channel.
typedef struct PlanCounter PlanCounter;
typedef ARRAY(PlanCounter *) PlanCounters;

typedef struct PlanWriter {
    Arena *arena;
    const Plan *plan;
    PlanOptions options;
    bool ranks_agree; // on their chunk counts, so that the host code can work out the sizes
    PlanCounters counters;

    Lines *lines;
    unsigned depth;
    Origin origin;
    const char *comment; // for the end of the next line, or NULL
    Needs needs;

    Names locals, slice_locals; // by their values: those of the role, and of its current pipeline

    uint32_t rank;
    const PlanOp *pipeline, *op; // being written
} PlanWriter;

void write_line(PlanWriter *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void write_lines(PlanWriter *writer, const Lines *lines);
// Writes a line that ends in a brace or a colon, and indents what follows until write_close().
void write_open(PlanWriter *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
// `line` may be NULL.
void write_close(PlanWriter *writer, const char *line);

const char *c_number(PlanWriter *writer, uint64_t value); // with 64 bits, unless it is 0
// These leave out a factor of 1 and a term of 0. A `term` must bind at least as tightly as `*`.
const char *c_times(PlanWriter *writer, uint64_t factor, const char *term);
const char *c_plus(PlanWriter *writer, const char *left, const char *right);
const char *c_cut(PlanWriter *writer, const char *value); // to 32 bits
// Declares a uint32_t with this value, unless the code has one already, and returns its name.
const char *c_local(PlanWriter *writer, const char *stem, const char *value);
// `values[index]`, for an index from `first` to before `end`, as a shallow tree of choices.
const char *c_table(PlanWriter *writer, const char *index, const char *const values[], size_t first,
                    size_t end);
// Adds an item to a list with commas.
void c_append(Text *list, const char *item);

// The message sizes that the executor accepts, as each rank's input in bytes.
typedef struct Sizes {
    uint64_t min, max, step;
} Sizes;

// False, with the error set, if it accepts none.
bool plan_sizes(const PlanWriter *writer, Sizes *sizes, Error *error);
// The bytes from one of a rank's scratch slots to the next at most, or 0 if there is no limit.
uint32_t plan_slot_bytes(const Plan *plan, const PlanRank *rank);
void write_params(PlanWriter *writer, Sizes sizes);
void write_cases(PlanWriter *writer, Sizes sizes);
// Declares `chunk` and the scratch layout, for one rank.
void write_layout(PlanWriter *writer, const PlanRank *rank, bool with_scratch);
// An op that runs into the next scratch slot once chunks outgrow the slots, or NULL.
const PlanOp *plan_slot_overrun(const PlanWriter *writer);
void write_buffers(PlanWriter *writer);
// For sendrecv: how far the plan sends.
uint32_t plan_distance(const Plan *plan);

PlanCounters plan_counters(PlanWriter *writer);
// NULL unless some counter may gain from launch to launch.
const char *plan_surplus_note(PlanWriter *writer);
// Whether a semaphore may lose. If so, the host code gets its totals, and `prove` a line on them.
bool plan_may_run_out(const PlanWriter *writer);
void write_counter_totals(PlanWriter *writer);
void write_counter_rules(PlanWriter *writer);

void write_ops(PlanWriter *writer, const PlanOpList *ops);
void write_data_op(PlanWriter *writer);
void write_packet_op(PlanWriter *writer);
// Thread `entry` queues a copy on the op's channel of that number, and perhaps signals and waits.
void write_queued_copy(PlanWriter *writer, size_t entry, const char *to, const char *from,
                       const char *bytes);
