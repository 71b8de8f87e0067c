"""JUnit, SARIF and trace files say what the JSON report says."""

import json
from collections import Counter, defaultdict
from xml.etree import ElementTree

from harness import BROKEN, FIXED, RACY, SHORT_GRID, Case, violations

ODD_NAME = "a <b> & \"c\" ]]> é\x01.yaml"


class Formats(Case):
    def test_junit_has_a_case_for_each_answer(self):
        self.write(ODD_NAME, SHORT_GRID)
        reports = self.reports("check", BROKEN, FIXED, ODD_NAME, "missing.yaml", "--junit", "out/r.xml")
        root = ElementTree.parse(self.folder / "out/r.xml").getroot()
        for report, suite in zip(reports, root, strict=True):
            names = [case.get("name") for case in suite.iter("testcase")]
            self.assertEqual(len(set(names)), len(report["checks"]) or 1)
            self.assertEqual([failure.get("message") for failure in suite.iter("failure")],
                             [check["message"] for check in violations(report)])
        self.assertEqual(root[2].get("name"), ODD_NAME.replace("\x01", "\ufffd"))
        self.assertIn("replay: sliceproof", root.find(".//failure").text)
        for total, element in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            self.assertEqual(int(root.get(total)), len(root.findall(f".//{element}")))

    def test_junit_does_not_pass_an_unknown(self):
        self.sliceproof("verify", FIXED, "--timeout", "0.000001", "--junit", "r.xml", status=3)
        self.assertEqual(ElementTree.parse(self.folder / "r.xml").find(".//error").get("type"), "unknown")

    def sarif(self, *arguments):
        reports = self.reports(*arguments, "--sarif", "r.sarif")
        log = json.loads(self.read("r.sarif"))
        self.assertEqual(log["version"], "2.1.0")
        return reports, log["runs"][0]

    def test_sarif_has_a_result_for_each_violation(self):
        kernel = "specs/source/source_kernel_broken.yaml"
        reports, run = self.sarif("check", f"./{BROKEN}", FIXED, RACY, kernel, "missing.yaml")
        found = [check for report in reports for check in violations(report)]
        self.assertEqual(run["results"].pop()["ruleId"], "input")
        for check, result in zip(found, run["results"], strict=True):
            place = result["locations"][0]["physicalLocation"]
            self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], check["check"])
            self.assertEqual(place["artifactLocation"]["uri"], check["file"].removeprefix("./"))
            self.assertEqual(place["region"]["startLine"], check["line"])
            self.assertEqual(result["properties"]["params"], check["params"])
            self.assertIn(check["message"], result["message"]["text"])

    def test_a_sarif_result_stays_the_same_when_its_line_moves(self):
        first, second = (self.sarif("verify", self.folder / self.write("a b.yaml", text))[1]["results"][0]
                         for text in (SHORT_GRID, "# A comment.\n" + SHORT_GRID))
        self.assertEqual(first["partialFingerprints"], second["partialFingerprints"])
        self.assertEqual(first["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "a%20b.yaml")

    def test_a_trace_has_slices_that_nest_and_arrows_with_both_ends(self):
        self.sliceproof("sim", RACY, "--trace", "t.json", status=1)
        events = json.loads(self.read("t.json"))["traceEvents"]
        threads = defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                threads[event["tid"]].append(event)
        named = {event["tid"] for event in events if event["name"] == "thread_name"}
        self.assertEqual(named, set(threads))
        for slices in threads.values():
            for earlier, later in zip(slices, slices[1:]):
                self.assertLessEqual(earlier["ts"] + earlier["dur"], later["ts"])
        self.assertLessEqual({"wait", "signal", "copy", "fault"}, {event.get("cat") for event in events})
        self.assertEqual(set(Counter(event["id"] for event in events if "id" in event).values()), {2})

    def test_a_file_that_cannot_be_written_is_an_error(self):
        self.write("file", "")
        for flag in ("--junit", "--sarif", "--html", "--trace"):
            self.assertIn("file", self.sliceproof("sim", FIXED, flag, "file/report", status=2).stderr)
        self.assertIn("/dev/full", self.sliceproof("sim", FIXED, "--junit", "/dev/full", status=2).stderr)
