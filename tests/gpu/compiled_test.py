"""The user's own PTX on a device, and recordings of a program. Both need nvcc and a GPU."""

import os
import shutil
from pathlib import Path

from harness import Case, statuses, violations

PROGRAM = Path(__file__).with_name("program.cu")
WEIGH = """\
spec: 1
source: {file: program.cu, compile: true, kernel: weigh, arguments: [y, {data: x, stride: 2}, nullptr, n]}
params: {n: {min: 1, max: 1 << 20}}
buffers:
  x: {type: float, size: 2 * n, init: random}
  y: {type: float, size: n, write: once}
launch: {grid: "ceil_div(n, 128)", block: 128}
cases: [{n: 300}]
"""
FILLED = WEIGH.replace(
    "buffers:\n",
    "buffers:\n  weights: {type: float, size: 4, init: random}\n"
    "  offset: {type: int, size: 1, init: 3}\n",
)
GATHER = """\
spec: 1
source: {file: program.cu, compile: true, kernel: gather}
params: {n: 64}
buffers:
  x: {type: float, size: [3, n], init: random}
  rows: {type: pointer, size: 3, init: "x + (2 - i) * n"}
  y: {type: float, size: [3, n], write: once, expect: "x[(2 - i / n) * n + i % n]"}
launch: {grid: 3, block: n}
"""
RACY = """\
spec: 1
source: {file: in_step.cu, compile: true, kernel: in_step}
buffers: {y: {type: int, size: 32, write: once}}
launch: {grid: 1, block: 32}
"""
IN_STEP = """\
__global__ void in_step(int *y) {
  __shared__ volatile int s[32];
  ((int *)s)[threadIdx.x] = threadIdx.x;
  y[threadIdx.x] = s[31 - threadIdx.x];
}
"""


class OnDevice(Case):
    def setUp(self):
        super().setUp()
        shutil.copy(PROGRAM, self.folder)
        probe = self.write("probe.yaml", "spec: 1\nlaunch: {grid: 1, block: 1}\n")
        if not shutil.which("nvcc") or self.report("gpu", probe)["verdict"] == "skipped":
            self.skipTest("it needs nvcc and a GPU")


class BareRuns(OnDevice):
    def test_structs_null_pointers_variables_and_tables(self):
        for spec in (WEIGH, FILLED, GATHER):
            report = self.report("gpu", self.write("spec.yaml", spec))
            self.assert_says(report, "ok")
            self.assertEqual(statuses(report, "hardware"), {"passed"})

    def test_a_fault_is_not_run(self):
        report = self.report("gpu", self.write("spec.yaml", WEIGH.replace("2 * n", "n")))
        self.assert_says(report, "bounds")
        self.assertEqual(statuses(report, "hardware"), {"skipped"})

    def test_a_race_is_run_only_if_it_is_accepted(self):
        self.write("in_step.cu", IN_STEP)
        racy = self.report("gpu", self.write("spec.yaml", RACY))
        self.assertEqual(statuses(racy, "hardware"), {"skipped"})
        accepted = RACY + "allow: [{check: race, reason: one warp runs in step}]\n"
        report = self.report("gpu", self.write("spec.yaml", accepted))
        self.assertEqual(statuses(report, "hardware"), {"passed"})


class Recordings(OnDevice):
    def record(self, flags, *options):
        self.execute("nvcc", *flags, "program.cu", "-o", "program")
        done = self.sliceproof("record", *options, "-o", "saved", "--", "./program", status=5)
        self.assertEqual(done.stdout, "cudaSuccess\n")
        return done.stderr

    def test_a_replay_has_the_devices_bits_and_finds_its_race(self):
        self.record(["-arch=native", "-lineinfo"])
        self.assertEqual(
            sorted(os.listdir(self.folder / "saved")), ["001-weigh", "002-gather", "003-reverse"]
        )
        weigh, gather, reverse = self.reports("check", "saved")
        for report in (weigh, gather):
            self.assert_says(report, "ok")
            self.assertEqual(statuses(report, "result"), {"passed"})
        self.assertIn("race", {check["check"] for check in violations(reverse)})

    def test_a_spec_is_held_to_the_recorded_launch(self):
        self.record([], "--kernel", "weigh", "--skip", 1, "--launches", 5)
        self.assertEqual(len(os.listdir(self.folder / "saved")), 2)
        self.assert_says(
            self.report("sim", self.write("spec.yaml", WEIGH), "--against", "saved"), "ok"
        )
        stale = self.write("spec.yaml", WEIGH.replace("128", "256"))
        self.assertIn("and was (8, 1, 1)", str(self.report("sim", stale, "--against", "saved")))

    def test_what_cannot_be_saved_is_named(self):
        self.assertIn("weigh: it has no PTX", self.record(["-arch=native"]))
        self.assertIn("raise --bytes", self.record([], "--bytes", 100))
        self.assertEqual(
            [name for name in os.listdir(self.folder) if "saved" in name or name[0] == "."], []
        )
