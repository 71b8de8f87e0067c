"""The Python package, as far as it goes without torch. python/tests has the rest."""

import importlib.util
import os
import sys
import unittest
from unittest import mock

import numpy
from harness import BINARY, DOUBLING, ROOT, SHORT_GRID, Case

sys.path.insert(0, str(ROOT / "python"))

import sliceproof
from sliceproof import Undecided, Violation, forall, properties
from sliceproof.protocol import Capture, Launch

os.environ["SLICEPROOF_PROGRAM"] = str(BINARY)


class Run(Case):
    def run_spec(self, text, **inputs):
        return sliceproof.run(self.folder / self.write("spec.yaml", text), **inputs)

    def test_arrays_go_in_and_come_out(self):
        x = numpy.arange(200, dtype=numpy.float32)
        numpy.testing.assert_array_equal(self.run_spec(DOUBLING, n=200, x=x)["y"], 2 * x)

    def test_bf16_comes_back_as_float32(self):
        spec = DOUBLING.replace("type: float", "type: bf16").replace("init: random", "init: i")
        spec = spec.replace("2 * x[at]", "x[at] + x[at]").replace("2 * x[i]", "x[i] + x[i]")
        y = self.run_spec(spec, n=3)["y"]
        self.assertEqual((y.dtype, y.tolist()), (numpy.float32, [0, 2, 4]))

    def test_a_violation_and_a_refusal_are_raised(self):
        with self.assertRaisesRegex(Violation, "coverage"):
            self.run_spec(SHORT_GRID)
        with self.assertRaisesRegex(Undecided, "'m'"):
            self.run_spec(DOUBLING, m=3)


def launch(least, most, size="n", config="", **keys):
    """A copy as capture would give it, but in the subset, so that nothing has to be compiled."""
    spec = {
        "spec": 1,
        "params": {"n": {"min": least, "max": most}},
        "buffers": {"y": {"type": "int", "size": size}},
        "launch": {"grid": "n", "block": 1},
        "kernel": "y[blockIdx.x] = 1;",
    }
    return Launch(
        "fill", f"{__file__}:1", spec | keys, {"n": "rows"}, {"dtype": "int"}, config, {(0, 0)}
    )


@forall(rows=range(1, 10))
def any_test(rows):
    raise AssertionError("only a capture runs it")


class Verdicts(Case):
    def check(self, captured, **settings):
        session = properties.Session(specs=self.folder, **settings)
        with mock.patch.multiple(properties, session=session, capture=lambda *_: captured):
            any_test()
        return session.summaries[0]

    def test_a_pass_says_what_was_proved_and_keeps_ordinary_specs(self):
        summary = self.check(Capture([launch(1, 9)], 1, ["cols=0 is refused"]))
        self.assertRegex(summary, r"(?s)launches: 1.*proved: .*bounds.*cols=0 is refused")
        self.assert_says(self.report("verify", "python_test/any_test/fill_1.yaml"), "ok")

    def test_a_failure_names_the_smallest_sizes_of_all_launches(self):
        captured = Capture([launch(50, 99, "min(n, 20)"), launch(1, 49, "min(n, 20)")])
        with self.assertRaises(Violation) as failure:
            self.check(captured)
        self.assertRegex(
            str(failure.exception),
            r"^bounds in fill at rows=21, dtype=int: .*\n  launch: .*python_test.py:1: \"\"\"The",
        )
        self.assertNotIn("rows=50", str(failure.exception))

    def test_a_gap_or_a_refused_spec_is_no_pass(self):
        with self.assertRaisesRegex(Undecided, "the budget is spent"):
            self.check(Capture([launch(1, 9)], gaps=["the budget is spent"]))
        with self.assertRaisesRegex(Undecided, "nowhere"):
            self.check(Capture([launch(1, 9), launch(1, 9, "nowhere")]))

    def test_an_untried_version_passes_only_if_it_is_accepted(self):
        with self.assertRaisesRegex(Undecided, "torch 9"):
            self.check(Capture([launch(1, 9)], untried=["torch 9"]))
        self.check(Capture([launch(1, 9)], untried=["torch 9"]), accepts_any_version=True)

    def test_a_config_that_does_not_fit_is_left_out_unless_none_does(self):
        large = launch(
            1, 9, config="BIG", launch={"grid": "n", "block": 1, "shared_bytes": 1 << 20}
        )
        summary = self.check(Capture([launch(1, 9, config="SMALL"), large]))
        self.assertIn("fill (BIG) does not fit in shared memory", summary)
        with self.assertRaisesRegex(Violation, "limits"):
            self.check(Capture([large]))


class Mistakes(unittest.TestCase):
    def test_sizes_are_checked_at_once(self):
        for size in (5, [], range(3, 3), range(9, 1, -1)):
            self.assertRaisesRegex(ValueError, "rising range or a list", forall, rows=size)
        self.assertRaisesRegex(TypeError, "no argument 'cols'", forall(cols=[1]), lambda rows: 0)

    def test_a_missing_torch_is_named_with_how_to_get_it(self):
        expected = "only a capture" if importlib.util.find_spec("torch") else r"sliceproof\[torch\]"
        with mock.patch.dict(os.environ, PYTHONPATH=str(ROOT / "python")):
            self.assertRaisesRegex(Undecided, expected, any_test)
