"""The examples get the same verdicts through nvcc as through the subset.

SLICEPROOF_SEED picks another sample, and SLICEPROOF_TRIALS a larger one.
"""

import os
import random
import re
import unittest

import yaml
from harness import IS_SANITIZED, ROOT, Case, header

# What the subset has, and CUDA has not.
NOT_CUDA = re.compile(
    r"\b(team|group|rank|compute|launch)(Idx|Dim)|\b(team|group|m?bar|sem|queue|bulk)_\w+\(|"
    r"\b(peer|wrapping)\(|space: shared|^(ranks|source):|mlir-nvgpu|fp8",
    re.M,
)
PRELUDE = """\
#include <cassert>
#include <cfloat>
#include <cstdint>
template <class A, class B> __device__ constexpr auto ceil_div(A a, B b) { return a / b + (a % b > 0); }
template <class A, class B> __device__ constexpr auto round_up(A a, B b) { return ceil_div(a, b) * b; }
"""
# These take nvcc a second, so a file has them only if it needs them.
SMALL_FLOATS = {
    "half": "#include <cuda_fp16.h>",
    "bf16": "#include <cuda_bf16.h>\nusing bf16 = __nv_bfloat16;",
}


def as_cuda(spec):
    """The spec's kernel as a file. Each thread works out the host's values again."""
    params = spec.get("params", {})
    listed = {name: one for name, one in params.items() if isinstance(one, dict) and "in" in one}
    templates = [f"{one.get('type', 'int')} {name}" for name, one in listed.items()]
    parameters = [f"{one['type']} *{name}" for name, one in spec["buffers"].items()]
    parameters += [
        f"{one.get('type', 'int')} {name}"
        for name, one in params.items()
        if isinstance(one, dict) and name not in listed
    ]
    constants = [
        f"constexpr auto {name} = {str(one).lower() if isinstance(one, bool) else one};"
        for name, one in params.items()
        if not isinstance(one, dict)
    ]
    functions = re.sub(
        r"^(?!__device__|template|#|enum)(?=\w[^=\n(]*\()",
        "__device__ ",
        spec.get("functions", ""),
        flags=re.M,
    )
    return "\n".join(
        [
            PRELUDE,
            *(lines for name, lines in SMALL_FLOATS.items() if name in str(spec)),
            functions,
            f"template <{', '.join(templates)}>" if templates else "",
            f"__global__ void kernel({', '.join(parameters)}) {{",
            *constants,
            spec.get("host", ""),
            "{",
            spec["kernel"],
            "}}\n",
        ]
    )


def examples():
    for path in sorted(ROOT.glob("specs/**/*.yaml")):
        text = path.read_text()
        spec = yaml.safe_load(text)
        is_cuda = isinstance(spec.get("kernel"), str) and not NOT_CUDA.search(text)
        if is_cuda and "buffers" in spec and not re.search(r"alias:|\dKiB|\dMiB", str(spec)):
            yield path, text, spec


@unittest.skipIf(IS_SANITIZED, "nvcc takes most of its time")
class BothWays(Case):
    def test_a_sample_of_the_examples(self):
        # Each is ranked by its own name, so that a new example seldom changes the sample.
        seed = os.environ.get("SLICEPROOF_SEED", 1)
        chosen = sorted(examples(), key=lambda one: random.Random(f"{seed} {one[0].name}").random())
        self.assertGreater(len(chosen), 20)
        for path, text, spec in chosen[: int(os.environ.get("SLICEPROOF_TRIALS", 3))]:
            self.write("kernel.cu", as_cuda(spec))
            del spec["kernel"]
            spec["source"] = {"file": "kernel.cu", "compile": True, "kernel": "kernel"}
            self.write("compiled.yaml", yaml.safe_dump(spec, sort_keys=False))
            for command in ("verify", "sim"):
                with self.subTest(path.name, command=command):
                    self.assert_says(self.report(command, "compiled.yaml"), header(text)[command])
