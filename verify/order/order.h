// Proves `race`, `deadlock`, `uninitialized` and `result` for all the params of a box.
//
// These proofs rest on the others, and come after them. They have a budget of their own, and what
// they leave undecided is no complaint. docs/order-proofs.md has the method.
#pragma once

#include "verify/checks/attempt.h"
#include "verify/verify.h"

static inline bool check_is_about_order(Check check) {
    return check_needs(check) == EVIDENCE_SCHEDULE || check_needs(check) == EVIDENCE_DATA;
}

OrderProver *order_prover_new(Prover *prover, const VerifyOptions *options);
// The other claims must have been decided for the box. Each of these gets a violation, a proof, or
// a reason why it has neither.
void order_decide_box(OrderProver *order, const Box *box, Results *results);
// Whether the second results prove every check of order that the first have a violation of.
bool order_is_mended(const Results *broken, const Results *narrower);
// Keeps what the results for a safe range say of each check of order, for the report.
void order_keep_safe(Results *results, const Results *narrower, const Box *safe);
void order_report(const OrderProver *order, const Results *results, size_t index, Report *report);
