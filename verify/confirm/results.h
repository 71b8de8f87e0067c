// What is known of each claim: the smallest case that breaks it, or why it is not proved.
#pragma once

#include "verify/symbolic/box.h"

// Cases are compared by their params' distances from 0: one chosen param first, and then the others
// in the order of the spec.
typedef struct Order {
    size_t first; // the param that is compared before all others
    bool descends;
} Order;

// An obligation that is neither proved nor confirmed to fail.
typedef struct OpenObligation {
    const char *message; // NULL if there is none
    Span span;
    bool rests_on_data; // so no narrower box would settle it
    bool is_contained;  // no other proof supposes that it holds
    const char *where;  // the part of the box that it was left in, or ""
    const char *help;
} OpenObligation;

typedef struct ClaimResult {
    const Finding *violation;
    OpenObligation open;
    const char *proved_for; // if it is open: a part of the box where it holds, or NULL
    // A claim of order is never open. It holds only if this says so, and otherwise may have a
    // reason.
    bool is_proved;
    const char *undecided;
} ClaimResult;

typedef struct Results {
    Arena *arena;
    const Spec *spec;
    Order order;
    ClaimResult *entries; // one for each of Spec.claims
    bool *is_followed;    // by buffer: some proof has relied on its contents
    bool host_may_overflow;
    bool has_exact_range; // each value of its param that the safe range leaves out is known to fail
    uint64_t runs;        // cases at which the whole launch was run
    int64_t *least, *most; // for each param, over those cases
} Results;

// Whether other proofs are of no use while it stands.
static inline bool open_affects_others(const OpenObligation *open) {
    return open->message && !open->is_contained;
}

Results results_new(Arena *arena, const Spec *spec, Order order);
// The params in the order in which they are compared.
size_t order_param(Order order, size_t place);
bool order_precedes(const Spec *spec, Order order, const int64_t *params, const int64_t *other);
// Whether the spec accepts a failure here, so that the prover looks past it.
bool results_leaves_out(const Spec *spec, const Finding *finding);
// Keeps a copy of a violation, unless the claim has a smaller one. Returns whether it did.
bool results_offer(Results *results, const Finding *finding);
// The same for a given claim, which may be one of order.
bool results_keep(Results *results, size_t claim, const Finding *finding);
void results_offer_all(Results *results, const Report *report);
void results_count_run(Results *results, const int64_t *params);
// The smallest violation of all, or NULL.
const Finding *results_smallest(const Results *results);
bool results_is_clean(const Results *results);
// What a proof of the claim supposes and is not proved, in words; or NULL.
const char *results_missing_premise(const Results *results, const Claim *claim);
