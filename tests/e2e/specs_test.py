"""Every example says what its `# verify:` and `# sim:` lines promise."""

import re
import shlex
import unittest

from harness import IS_SANITIZED, ROOT, Case, header, statuses, violations

SPECS = sorted(path.relative_to(ROOT) for path in ROOT.glob("specs/**/*.yaml"))
# The plain build has run them all. An odd step takes broken and fixed ones alike.
SPECS = SPECS[::5] if IS_SANITIZED else SPECS
LAUNCH_CHECKS = {"limits", "padding", "roles", "registers", "assert"}
# A right spec must show each check that its text calls for.
PROVABLE = {
    "limits": "launch:",
    "bounds": "buffers:",
    "overflow": "buffers:",
    "assert": "prove:",
    "alignment": "float4|int4|bulk_copy",
    "coverage": "(write|read): (once|all)",
    "overlap": "(write|read): once",
    "padding": "pad:.*axis",
}
RUN_ONLY = {"race": "buffers:", "result": "expect:", "deadlock": r"_wait\(|sync"}


class Specs(Case):
    def hold(self, report, command, status, signs):
        text = (ROOT / report["spec"]).read_text()
        wanted = header(text)[command]
        self.assert_says(report, wanted)
        if wanted == "ok":
            code = re.sub(r"^(#|about:).*", "", text, flags=re.M)
            for check in (check for check, sign in signs.items() if re.search(sign, code)):
                self.assertEqual(statuses(report, check), {status}, check)
        elif not re.search("overflow|padding|roles", wanted):
            stray = {check["check"] for check in violations(report)} & LAUNCH_CHECKS
            self.assertLessEqual(stray, set(wanted.split()))

    def replay(self, report):
        for check in violations(report):
            again = self.report(*shlex.split(check["replay"])[1:])
            self.assertIn("violated", statuses(again, check["check"]), check["replay"])

    def test_verify(self):
        reports = self.reports("verify", *SPECS)
        self.assertEqual([report["spec"] for report in reports], list(map(str, SPECS)))
        for report in reports:
            with self.subTest(report["spec"]):
                self.hold(report, "verify", "proved", PROVABLE)
                self.replay(report)

    def test_sim(self):
        for report in self.reports("sim", *SPECS):
            with self.subTest(report["spec"]):
                self.hold(report, "sim", "passed", PROVABLE | RUN_ONLY)
                self.replay(report)

    @unittest.skipIf(IS_SANITIZED, "it only repeats the engines' work above")
    def test_check_finds_nothing_in_right_specs(self):
        right = [
            path
            for path in SPECS
            if {"verify": "ok", "sim": "ok"}.items() <= header((ROOT / path).read_text()).items()
        ]
        for report in self.reports("check", *right):
            with self.subTest(report["spec"]):
                self.assert_says(report, "ok")
