"""Buffers that stand for a compiled kernel's __constant__ and __device__ variables."""

from harness import Case, violations

# out[tid] = taps[first + tid], and the same into y.
KERNEL = """\
.version 8.0
.target sm_90
.address_size 64
.const .align 4 .b8 _ZN2ns4tapsE[32];
.const .align 4 .u32 first;
.global .align 4 .b8 out[16];
.visible .entry pick(.param .u64 y)
{
  .reg .b32 %t, %at, %value;
  .reg .b64 %from, %to;
  mov.u32 %t, %tid.x;
  ld.const.u32 %at, [first];
  add.s32 %at, %at, %t;
  mov.u64 %from, _ZN2ns4tapsE;
  mad.wide.s32 %from, %at, 4, %from;
  ld.const.u32 %value, [%from];
  mov.u64 %to, out;
  mad.wide.u32 %to, %t, 4, %to;
  st.global.u32 [%to], %value;
  ld.param.u64 %to, [y];
  mad.wide.u32 %to, %t, 4, %to;
  st.global.u32 [%to], %value;
  ret;
}
"""
SPEC = """\
spec: 1
source: {file: pick.ptx, arguments: [y]}
params: {skip: {min: 0, max: 4}}
buffers:
  taps: {type: int, size: 8, init: 10 + i}
  first: {type: int, size: 1, init: skip, values: {min: skip, max: skip}}
  out: {type: int, size: 4, write: once, expect: 10 + skip + i}
  y: {type: int, size: 4, write: once, expect: 10 + skip + i}
launch: {grid: 1, block: 4}
cases: [{skip: 3}]
"""


class Variables(Case):
    def run_on(self, command, spec=SPEC, kernel=KERNEL):
        self.write("pick.ptx", kernel)
        return self.report(command, self.write("spec.yaml", spec), env={"PATH": ""})

    def test_a_buffer_fills_and_checks_the_variable_of_its_name(self):
        self.assert_says(self.run_on("check"), "ok")

    def test_it_is_held_to_its_bounds_and_to_the_variables_size(self):
        for old, new, check in [("max: 4", "max: 5", "bounds"), ("size: 8", "size: 9", "limits")]:
            with self.subTest(check):
                found = violations(self.run_on("verify", SPEC.replace(old, new)))
                self.assertEqual([one["check"] for one in found], [check])

    def test_a_variable_keeps_its_initializer(self):
        report = self.run_on("sim", kernel=KERNEL.replace("first;", "first = 1;"))
        self.assertEqual({one["check"] for one in violations(report)}, {"result"})

    def test_a_buffer_that_is_passed_is_no_variable(self):
        report = self.run_on("sim", SPEC.replace("[y]", "[taps]"))
        self.assertIn("'ns::taps' holds zeros", " ".join(report["notes"]))
