"""Specs whose launch comes from a host function."""

import os
import shutil
import unittest

from harness import ROOT, Case, statuses, violations

NVCC = shutil.which(os.environ.get("SLICEPROOF_NVCC", "nvcc"))

COMPILED = f"""\
spec: 1
source: {{file: {ROOT}/tests/data/compiled/launchers.cu, compile: true, launcher: launch}}
params: {{n: {{min: 1, max: 1 << 20}}, kFactor: 3}}
buffers:
  x: {{type: int, size: n + 1, init: i % 100}}
  y: {{type: int, size: n, write: once, expect: "n == 1 ? -7 : -(6 * x[i + 1] + 7)"}}
cases: [{{n: 1}}, {{n: 40}}]
"""
KERNELS = """\
__global__ void wide(const float *x, float *y, int n) {
  int at = blockIdx.x * 64 + threadIdx.x;
  if (at < n / 4) ((float4 *)y)[at] = ((const float4 *)x)[at];
}
__global__ void narrow(const float *x, float *y, int n) {
  unsigned at = blockIdx.x * 64 + threadIdx.x;
  if (at < n) y[at] = x[at];
}
void launch(const float *x, float *y, int n) {
"""
COPY = """\
spec: 1
source: {file: copy.cu, launcher: launch}
params: {n: {min: 1, max: INT32_MAX}}
buffers:
  x: {type: float, size: n, init: random, align: 4}
  y: {type: float, size: n, write: once}
"""
NARROW = "narrow<<<(n - 1) / 64 + 1, 64>>>(x, y, n);\n"
WIDE = "wide<<<(n - 1) / 256 + 1, 64>>>(x, y, n);\n"


class Launchers(Case):
    def spec(self, body, more=""):
        self.write("copy.cu", f"{KERNELS}{body}}}\n")
        return self.write("copy.yaml", COPY + more)

    def failure(self, body):
        found = violations(self.report("verify", self.spec(body)))[0]
        return found["check"], found["params"]["n"], found["line"]

    def test_an_overflow_is_found_at_its_own_line(self):
        body = "int blocks = (n + 63) / 64;\nnarrow<<<blocks, 64>>>(x, y, n);\n"
        self.assertEqual(self.failure(body), ("overflow", 2**31 - 63, 10))

    def test_a_limit_is_found_at_the_launch_that_breaks_it(self):
        body = f"if (n < 5000) {NARROW} else narrow<<<1, n>>>(x, y, n);\n"
        self.assertEqual(self.failure(body), ("limits", 5000, 11))

    def test_a_path_with_no_launch_writes_nothing(self):
        self.assertEqual(self.failure(f"if (n != 12345) {NARROW}")[:2], ("coverage", 12345))

    def test_a_dispatch_on_alignment_is_proved(self):
        body = f"if (n % 4 == 0 && (uintptr_t)x % 16 == 0) {WIDE} else {NARROW}"
        self.assert_says(self.report("check", self.spec(body)), "ok")
        self.assertEqual(self.failure(body.replace("% 16", "% 8"))[:2], ("alignment", 4))

    def test_the_prover_finds_a_path_that_sampling_missed(self):
        spec = self.spec(f"{NARROW}if (n % 100003 == 99991) {NARROW}")
        error = self.sliceproof("verify", spec, status=2).stderr
        self.assertIn("second launch", error)
        self.assertIn("n = 99991", error)

    def test_allowing_the_launchers_checks_leaves_the_rest(self):
        body = f'TORCH_CHECK(n % 4 == 0 && (size_t)x % 16 == 0, "why", n);\n{WIDE}'
        self.assertEqual(self.failure(body), ("limits", 1, 10))
        allow = "allow: [{check: limits, subject: launch, reason: It tells its caller.}]\n"
        report = self.report("verify", self.spec(body, allow))
        self.assert_says(report, "ok")
        self.assertEqual(statuses(report, "coverage"), {"proved"})

    def test_notes_on_headers_do_not_crowd_out_an_assumption(self):
        headers = "".join(f'#include "absent{number}.h"\n' for number in range(20))
        report = self.report("verify", self.spec(f"{headers}cudaMemset(y, 0, 4);\n{NARROW}"))
        self.assertIn("the cudaMemset of line 30 is not run", " ".join(report["notes"]))

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_a_compiled_kernel_gets_structs_and_any_template_argument(self):
        report = self.report("sim", self.write("spec.yaml", COMPILED))
        self.assert_says(report, "ok")
        self.assertEqual(statuses(report, "result"), {"passed"})

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_a_launch_by_addresses_converts_nothing_for_a_compiled_kernel(self):
        body = "long wide = n; void *list[] = {&x, &y, &wide};\n"
        self.spec(body + "cudaLaunchKernel((void *)narrow, 1, 64, list, 0, 0);\n")
        spec = self.write("copy.yaml", COPY.replace("launcher:", "compile: true, launcher:"))
        self.assertIn("converts nothing", self.sliceproof("verify", spec, status=2).stderr)
