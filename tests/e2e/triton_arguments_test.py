"""Triton kernels that take tuples and tensor descriptors, or make descriptors themselves."""

from harness import ROOT, Case, violations

KERNELS = ROOT / "tests/data/compiled/descriptors.py"

TUPLES = """\
spec: 1
source:
  file: KERNELS
  kernel: add_rows
  arguments:
    - {data: y, cols: cols}
    - [[a, [cols, 1]], [b, [1, rows]]]
params: {rows: {min: 1, max: 4096}, cols: {min: 1, max: 128}, BLOCK: 128}
buffers:
  a: {type: float, size: [rows, cols], init: random}
  b: {type: float, size: [cols, rows], init: random}
  y: {type: float, size: [rows, cols], write: once, expect: "a[i] + b[i % cols * rows + i / cols]"}
launch: {grid: rows}
cases: [{rows: 3, cols: 100}]
"""

DOUBLING = """\
spec: 1
target: h100
source: {file: KERNELS, kernel: double_blocks}
params: {rows: {min: 1, max: 4096}, cols: {min: 4, max: 4096, multiple_of: 4}, ROWS: 8, COLS: 64}
host: int stride = cols + 4;
buffers:
  x: {type: float, size: [rows, stride], init: random}
  y: {type: float, size: [rows, cols], write: once, expect: "2 * x[i / cols * stride + i % cols]"}
launch: {grid: ["ceil_div(rows, ROWS)", "ceil_div(cols, COLS)"]}
cases: [{rows: 11, cols: 100}]
"""

ON_HOST = (
    DOUBLING
    + """\
tensor_maps:
  to:     {buffer: y, size: [cols, rows], strides: [4 * cols], box: [COLS, ROWS]}
  source: {buffer: x, size: [cols, rows], strides: [4 * stride], box: [COLS, ROWS]}
"""
)

ON_DEVICE = DOUBLING.replace("double_blocks", "double_on_device")

PIPELINED = """\
spec: 1
target: h100
source: {file: KERNELS, kernel: multiply_on_device, options: {num_stages: 3}}
buffers:
  a: {type: half, size: [64, 256], init: i / 256}
  b: {type: half, size: [64, 256], init: i % 256 / 64}
  c: {type: float, size: [64, 64], write: once, expect: i / 64 * 384}
launch: {grid: 1}
"""

IN_PLACE = f"""\
spec: 1
source: {{file: {KERNELS.parent}/in_place.py, kernel: center}}
params: {{steps: {{min: 1, max: 100000}}, stride: {{min: 64, max: 100000}}, BLOCK: 8}}
buffers: {{x: {{type: float, size: [steps, stride], init: random}}}}
launch: {{grid: 1}}
cases: [{{steps: 3, stride: 65}}]
"""


class Arguments(Case):
    def spec(self, text, old="", new=""):
        self.assertIn(old, text)
        return self.write("spec.yaml", text.replace(old, new).replace("KERNELS", str(KERNELS)))

    def assert_holds(self, spec):
        for command in ("sim", "verify"):
            self.assert_says(self.report(command, spec), "ok")

    def assert_breaks(self, spec, check, words):
        found = violations(self.report("verify", spec))
        self.assertIn(words, " ".join(one["message"] for one in found if one["check"] == check))

    def test_lists_are_tuples_and_maps_are_named_tuples(self):
        self.assert_holds(self.spec(TUPLES))
        self.assert_breaks(self.spec(TUPLES, "[1, rows]", "[1, rows + 1]"), "bounds", "b[")

    def test_a_tensor_map_is_a_descriptor(self):
        self.assert_holds(self.spec(ON_HOST))
        self.assert_breaks(self.spec(ON_HOST, "4 * stride", "8 * stride"), "bounds", "x[")
        self.assert_breaks(self.spec(ON_HOST, "cols + 4", "cols + 2"), "limits", "multiple of 16")

    def test_a_descriptor_is_a_pointer_before_hopper(self):
        self.assert_says(self.report("sim", self.spec(ON_HOST, "h100", "a100")), "ok")

    def test_the_swizzle_is_tritons(self):
        spec = self.spec(ON_HOST, "ROWS]}", "ROWS], swizzle: 32}")
        self.assertIn("a swizzle of 128", self.sliceproof("sim", spec, status=2).stderr)

    def test_a_kernel_makes_its_own_descriptors(self):
        self.assert_holds(self.spec(ON_DEVICE))
        self.assert_breaks(self.spec(ON_DEVICE, "[rows, stride]", "[rows, cols]"), "bounds", "x[")
        self.assert_breaks(self.spec(ON_DEVICE, "cols + 4", "cols + 2"), "alignment", "stride")

    def test_descriptors_made_by_one_block_feed_a_pipelined_loop(self):
        self.assert_says(self.report("sim", self.spec(PIPELINED)), "ok")

    def test_a_replica_whose_value_is_not_used_races_with_nothing(self):
        self.assert_holds(self.spec(IN_PLACE))
        self.assert_breaks(self.spec(IN_PLACE, "center", "divide_by_first"), "race", "x[0, 0]")

    def test_a_loop_may_run_backward(self):
        self.assert_says(self.report("verify", self.spec(IN_PLACE, "center", "sum_backward")), "ok")
