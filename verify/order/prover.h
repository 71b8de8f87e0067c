// What the attempts on one spec share, and one attempt over one box.
#pragma once

#include "verify/order/order.h"
#include "verify/order/proof.h"

struct OrderProver {
    Prover *prover;
    const VerifyOptions *options;
    Analysis *analysis; // NULL until it is needed
    Control control;    // of the box at hand
    double seconds_left;
    unsigned attempts_left;
    CaseList tried; // by the simulator, for the box at hand
    unsigned misses;
    const Finding *failure; // the smallest that the simulator found in the first box, or NULL
};

// What an attempt says of one claim.
typedef struct Standing {
    const char *doubt; // NULL if it is proved
    bool may_split;
} Standing;

// Decides the claims whose standing has a doubt with `may_split`, and leaves the others.
void order_attempt(OrderProver *order, const Box *box, Results *results, Standing *standings);

// ---- leads.c

typedef struct Leads {
    OrderProver *order;
    Confirmer confirmer;
    Check check; // that is being proved
    unsigned followed;
    bool has_met_accepted; // a finding under `allow`, so leads that come to nothing are no misses
} Leads;

// As Proof.follow_lead. It simulates the smallest params at which the claim fails.
bool leads_follow(void *listener, const Formula *claim);
// A wrong guess makes a claim fail at small params, or too hard to decide, and so hides a real
// fault. This runs a few larger cases if leads have missed, or if a claim `is_open`. It always runs
// a box of one point, so that whatever was found there is found again.
void leads_probe(Leads *leads, bool is_open);
// A fault mostly comes back in a narrower box. This runs the known one there, with the param that
// is compared first at the value that comes first. If it fails, no proof is needed.
bool leads_recur(Leads *leads);
// The claim of order that has the smallest violation, or their count.
size_t leads_smallest(const Results *results);
