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

# Each adds 1 to a setting, in a way that binds no name. The store is in bounds only after all.
CHANGES = """\
import os, sys
import triton
import triton.language as tl

os.environ["FROM_HERE"] = "1"
sys.path.insert(0, os.path.join(os.path.dirname(__file__), "far"))
import constants
from constants import TABLE
from distant import DISTANT

STARRED = 0
if DISTANT:
    from constants import *
else:
    from other import *
try:
    from local import LOCAL
except ImportError:
    LOCAL = 0


def fill(table):
    table["passed"] = 1


OWN = {"passed": 0, "aliased": 0}
ALIAS = OWN
ALIAS["aliased"] = 1
fill(OWN)
TABLE.update(imported=1)
constants.choose(1)
TOTAL = sum(OWN.values()) + TABLE["imported"] + constants.CHOSEN + STARRED + DISTANT
OFFSET = tl.constexpr(TOTAL - 6 + LOCAL)
globals().update(UNSEEN=1)


@triton.jit
def mark(y):
    tl.store(y + OFFSET, 1)
"""

CHANGED = """\
__all__ = ["STARRED"]
TABLE, CHOSEN, STARRED = {"imported": 0}, 0, 1


def choose(value):
    global CHOSEN
    CHOSEN = value
"""

DISTANT = """\
import os
DISTANT = int(os.environ["FROM_HERE"]) + int(os.getenv("FROM_OUTSIDE", "0"))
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

    def test_constants_follow_changes_in_place_and_what_may_be_imported(self):
        self.write("constants.py", CHANGED)
        self.write("other.py", "STARRED = 9\n")
        self.write("far/distant.py", DISTANT)
        self.write("kernel.py", CHANGES)
        spec, cache = self.write("spec.yaml", SPEC), {"SLICEPROOF_CACHE": str(self.folder / "kept")}
        report = self.report("sim", spec, env=cache)
        self.assert_says(report, "ok")
        self.assertIn("may set any name", " ".join(report["notes"]))
        self.write("local.py", "LOCAL = -1\n")
        self.assert_says(self.report("sim", spec, env=cache), "bounds")
        self.assert_says(self.report("sim", spec, env={**cache, "FROM_OUTSIDE": "1"}), "ok")
