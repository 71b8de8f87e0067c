// Looks behind the findings that a spec accepts.
//
// A proof reports one violation of each claim, and leaves unknown the claims that rest on it. So an
// accepted violation could hide another, and would still fail the spec through those unknowns. A
// second proof, which leaves out the accepted obligations, tells which of them it alone causes.
#include "verify/driver/driver.h"

static bool is_failure(const Finding *finding) {
    return finding->status == STATUS_VIOLATED || finding->status == STATUS_UNKNOWN;
}

const Allowance *driver_allowance_used(const Spec *spec, const Report *report) {
    array_each (item, &report->findings)
        if (check_is_about_order((*item)->check)
                ? (*item)->status == STATUS_VIOLATED && allowance_find(spec, *item)
                : is_failure(*item) && results_leaves_out(spec, *item))
            return allowance_find(spec, *item);
    return NULL;
}

static Finding *same_claim_in(const Report *report, const Finding *finding) {
    array_each (item, &report->findings)
        if (findings_share_claim(*item, finding))
            return *item;
    return NULL;
}

// The second proof supposes that the accepted findings do no harm, so it never adds a `proved`.
void driver_merge_second_proof(const Spec *spec, Report *report, const Report *second) {
    const Allowance *used = driver_allowance_used(spec, report);
    Report first = *report;
    report->findings = (__typeof__(report->findings)){0};
    array_each (item, &first.findings) {
        Finding *finding = *item;
        bool is_accepted = is_failure(finding) && allowance_find(spec, finding);
        bool is_in_doubt = finding->status == STATUS_UNKNOWN && !is_accepted;
        Finding *again = same_claim_in(second, finding);
        if (is_in_doubt && again && again->status == STATUS_PROVED)
            finding->caused_by = used;
        // A proof of order cannot leave out what is accepted, and so stays undecided there.
        bool may_hide_doubt = is_in_doubt || (is_accepted && !check_is_about_order(finding->check));
        bool may_hide_violation = is_in_doubt || is_accepted || finding->status == STATUS_SKIPPED;
        bool has_more = again && is_failure(again) &&
                        (again->status == STATUS_VIOLATED ? may_hide_violation : may_hide_doubt);
        if (is_accepted || !has_more)
            array_push(report->arena, &report->findings, finding);
        if (has_more)
            array_push(report->arena, &report->findings, again);
    }
}
