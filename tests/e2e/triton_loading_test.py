"""A Triton kernel sees the constants that Python itself would give it."""

from harness import Case

KERNEL = """\
import json
import triton
import triton.language as tl
from constants import FIRST, SECOND

OFFSET = tl.constexpr(FIRST - 5 + SECOND + json.load(open("settings.json"))["offset"])


@triton.heuristics({"EVEN": lambda arguments: True})
@triton.jit
def mark(y, EVEN: tl.constexpr = False):
    tl.store(y + OFFSET, 1)
"""

SPEC = """\
spec: 1
source: {file: kernel.py, kernel: mark}
buffers: {y: {type: int, size: 1}}
launch: {grid: 1}
"""


class Loading(Case):
    def test_constants_follow_their_module_and_the_files_that_it_reads(self):
        self.write("constants.py", "FIRST = 0\nSECOND = FIRST\nFIRST = 5\n")
        self.write("kernel.py", KERNEL)
        self.write("settings.json", '{"offset": 0}')
        spec, cache = self.write("spec.yaml", SPEC), {"SLICEPROOF_CACHE": str(self.folder / "kept")}
        report = self.report("sim", spec, env=cache)
        self.assert_says(report, "ok")
        self.assertIn("'EVEN' takes its default of False", " ".join(report["notes"]))
        self.write("settings.json", '{"offset": 1}')
        self.assert_says(self.report("sim", spec, env=cache), "bounds")
