"""What the plan tests share."""

import json
import os

from builder import dumps
from harness import IS_SANITIZED, Case, violations

SEED = int(os.environ.get("SLICEPROOF_SEED", "1"))


def seed_count(usual):
    """How many plans a seeded test tries. Sanitized code is slower, and gets a quarter."""
    return int(os.environ.get("SLICEPROOF_SEEDS", usual // 4 if IS_SANITIZED else usual))


def broken(report):
    return {check["check"] for check in violations(report)}


def first_failing_size(report, name=None):
    """Of that check, or of any."""
    return min(
        check["params"]["bytes"] for check in violations(report) if name in (None, check["check"])
    )


def ops_of(plan, rank=0, block=0):
    return plan["gpus"][rank]["threadblocks"][block]["ops"]


class PlanCase(Case):
    def save(self, plan):
        return self.write("plan.json", dumps(plan))

    def sim(self, plan, size, *options):
        return self.report("sim", self.save(plan), "--set", f"bytes={size}", *options)

    def verify(self, plan, *options):
        return self.report("verify", self.save(plan), *options)

    def reports_on(self, command, plans, *options):
        """One report for each plan, from a single run of the program."""
        names = [self.write(f"{at:04}.json", json.dumps(plan)) for at, plan in enumerate(plans)]
        return self.reports(command, *names, *options)

    def message(self, report, name):
        self.assertIn(name, broken(report), report)
        return next(check["message"] for check in violations(report) if check["check"] == name)

    def assert_notes(self, report, words):
        self.assert_says(report, "ok")
        self.assertIn(words, "\n".join(report.get("notes", [])))
