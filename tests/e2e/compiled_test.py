"""Kernels that go through nvcc or Triton, and PTX files."""

import json
import os
import shutil
import signal
import subprocess
import time

from harness import BINARY, ROOT, Case, violations

# These lie at one path for every run, so that the cache answers the next.
FILES = ROOT / "tests/data/compiled"
NVCC = shutil.which(os.environ.get("SLICEPROOF_NVCC", "nvcc"))

UNPACK = """\
spec: 1
source:
  file: kernels.cu
  compile: true
  defines: {BIAS_IS_CHECKED: 1}
  kernel: demo::unpack
  arguments:
    - {tag: 1, out: y, secret: [n, -n + 2], mode: 3, flag: 7, pair: [0, 5], whole: 6.5f}
    - 3.5f
params: {n: {min: 0, max: 9}}
buffers: {y: {type: int64_t, size: 7, write: once, expect: "i == 3 ? 1 : i + 1"}}
launch: {grid: 1, block: 1}
cases: [{n: 4}]
"""
FILL = """\
spec: 1
source: {file: kernels.cu, compile: true, defines: {BIAS_IS_CHECKED: 1}, kernel: fill}
params: {n: {min: 1, max: 128}, kMode: 1}
host: "int kWidth = n <= 32 ? 32 : 128;"
buffers: {y: {type: int, size: n, write: once, expect: -kWidth}}
launch: {grid: 1, block: kWidth}
cases: [{n: 7}, {n: 100}]
"""
GATHER = """\
spec: 1
source:
  file: kernels.cu
  compile: true
  defines: {BIAS_IS_CHECKED: 1}
  kernel: demo::gather
  arguments: [y, rows, "has_bias ? bias : nullptr"]
params: {n: {min: 1, max: 1000}, has_bias: {in: [0, 1]}}
buffers:
  x: {type: float, size: [n, 4], init: random}
  rows: {type: pointer, size: n, init: x + 4 * (n - 1 - i)}
  bias: {type: float, size: 1, init: 0}
  y: {type: float, size: n, write: once, expect: "x[4 * (n - 1 - i)]"}
launch: {grid: n, block: 1}
cases: [{n: 3, has_bias: 0}, {n: 2, has_bias: 1}]
"""
STORE = """\
spec: 1
source: {file: store.ptx, kernel: store, arguments: [[7, y]]}
buffers: {y: {type: int, size: 1, write: once, expect: 7}}
launch: {grid: 1, block: 1}
"""
SCALE = """\
spec: 1
source:
  file: library/kernels.py
  kernel: scale
  options: {num_warps: BLOCK / 64}
  constants: {dtype: tl.int32}
  arguments: [y, x, nullptr, n]
params: {n: {min: 16, max: 1 << 20, multiple_of: 16}, BLOCK: 128}
buffers:
  x: {type: int8_t, size: n, init: random}
  y: {type: int, size: n, write: once, expect: "3 * x[i] + 5"}
launch: {grid: "ceil_div(n, BLOCK)"}
cases: [{n: 208}]
"""
ROWS_KERNEL = """\
import triton
import triton.language as tl
@triton.jit
def clear(y, stride):
    tl.assume(stride > 1)
    tl.store(y + tl.multiple_of(tl.program_id(0) * stride, 16), 0)
"""
ROWS = """\
spec: 1
source: {file: rows.py, kernel: clear}
params: {stride: {type: int64_t, min: 1, max: 99}}
buffers: {y: {type: int, size: 2 * stride}}
launch: {grid: 2}
"""
WAVE_KERNEL = """\
import triton
import triton.language as tl
@triton.jit
def wave(x, y):
    tl.store(y, tl.sin(tl.load(x)))
"""
WAVE = """\
spec: 1
source: {file: wave.py, kernel: wave}
buffers: {x: {type: float, size: 1, init: random}, y: {type: float, size: 1}}
launch: {grid: 1}
"""
VIEW_KERNEL = """\
struct View { int *data; long rank; int steps[3]; };
__global__ void mark(View view) { view.data[view.steps[threadIdx.x]] = 1; }
"""
VIEW = """\
spec: 1
source: {file: view.cu, compile: true, kernel: mark, arguments: [[y, 3, [n, 0, n - 1]]]}
params: {n: {min: 2, max: 1000}}
buffers: {y: {type: int, size: n + 1}}
launch: {grid: 1, block: 3}
"""
VALUE = """\
spec: 1
source: {file: value.cu, compile: true, kernel: put, include: [first, second]}
buffers: {y: {type: int, size: 1, expect: 1}}
launch: {grid: 1, block: 1}
"""


class Compiled(Case):
    def spec(self, text, *changes):
        """Saves a spec whose file is one of FILES, with each pair of changes made."""
        for old, new in zip(changes[::2], changes[1::2], strict=False):
            self.assertIn(old, text)
            text = text.replace(old, new)
        return self.write("spec.yaml", text.replace("file: ", f"file: {FILES}/"))

    def assert_refused(self, spec, words, command="sim", **options):
        self.assertIn(words, self.sliceproof(command, spec, status=2, **options).stderr)

    def program(self, name, script):
        path = self.folder / self.write(name, f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return str(path)


class Cuda(Compiled):
    def test_a_struct_is_filled_by_name_and_converted(self):
        self.assert_says(self.report("sim", self.spec(UNPACK)), "ok")
        self.assert_says(self.report("sim", self.spec(UNPACK, "tag: 1, ", "")), "uninitialized")
        for old, new, words in [
            ("tag:", "tog:", "has no field 'tog'; its fields are: tag, out, secret"),
            ("[n, -n + 2]", "[n]", "this list has 1 items, and Secret has 2 fields: low, high"),
            ("out: y", "out: n", "takes 'bundle.out' as a pointer, and this is a number"),
            ("whole:", "part: 1, whole:", "share their bytes"),
            ("whole:", "bits:", "as a bit-field"),
            ("    - 3.5f\n", "", "there are 1 arguments, and the kernel takes 2: bundle, scale"),
            ("3.5f", "y[0]", "cannot read a buffer"),
        ]:
            with self.subTest(new):
                self.assert_refused(self.spec(UNPACK, old, new), words)

    def test_a_proof_knows_what_an_indexed_struct_holds(self):
        self.write("view.cu", VIEW_KERNEL)
        self.assert_says(self.report("verify", self.write("spec.yaml", VIEW)), "ok")
        longer = self.write("spec.yaml", VIEW.replace("n - 1]", "1 + n * (n == 777)]"))
        self.assert_says(self.report("verify", longer), "bounds")

    def test_every_instance_is_proved_and_each_case_runs_its_own(self):
        report = self.report("check", self.spec(FILL))
        self.assert_says(report, "ok")
        self.assertRegex(json.dumps(report), r"nvcc \d+\.\d+\S* -arch=sm_90a")
        self.assertNotIn("instances", json.dumps(report))
        # Only the second instance has too few threads, and it is the kernel that limits the third.
        for block, check, n in [("32", "coverage", 33), ("n == 99 ? 256 : kWidth", "limits", 99)]:
            report = self.report("verify", self.spec(FILL, "block: kWidth", f'block: "{block}"'))
            self.assertIn((check, n), [(v["check"], v["params"]["n"]) for v in violations(report)])

    def test_the_prover_finds_an_instance_that_sampling_missed(self):
        spec = self.spec(
            FILL,
            "n <= 32 ? 32 : 128",
            "key == 123456789 ? 32 : 128",
            "kMode: 1",
            "kMode: 1, key: {min: 0}",
            "cases: [{n: 7}, {n: 100}]",
            "",
        )
        (found,) = violations(self.report("verify", spec))
        self.assertEqual(
            (found["check"], found["params"]), ("coverage", {"n": 33, "key": 123456789})
        )

    def test_too_many_instances_are_refused_before_any_is_compiled(self):
        spec = self.spec(FILL, "n <= 32 ? 32 : 128", "n", "max: 128", "max: 1 << 30")
        self.assert_refused(spec, "more instances of this kernel than the limit of 128", "verify")

    def test_pointers_may_lie_in_a_table_or_be_null(self):
        self.assert_says(self.report("check", self.spec(GATHER)), "ok")
        self.assert_says(
            self.report("sim", self.spec(GATHER, "CHECKED: 1", "CHECKED: 0")), "bounds"
        )

    def test_a_compilers_error_is_shown_as_it_is(self):
        spec = self.spec(GATHER, "  defines: {BIAS_IS_CHECKED: 1}\n", "")
        self.assert_refused(spec, 'error: identifier "BIAS_IS_CHECKED" is undefined')

    def test_a_missing_compiler_is_named_with_how_to_get_one(self):
        self.assert_refused(self.spec(FILL), "pip install", env={"SLICEPROOF_NVCC": "", "PATH": ""})

    def test_a_draft_has_the_structs_and_is_not_ok(self):
        draft = self.sliceproof("init", FILES / "kernels.cu", "unpack", "-DBIAS_IS_CHECKED").stdout
        self.assertIn("compile: true", draft)
        self.assertIn("secret: {low: low, high: high}", draft)
        self.assertNotEqual(self.report("sim", self.write("draft.yaml", draft))["verdict"], "ok")
        listed = self.sliceproof("init", FILES / "kernels.cu", status=2).stderr
        self.assertIn("demo::unpack, demo::fill, demo::gather", listed)


class Flags(Compiled):
    def arguments(self, source):
        """What a stand-in for nvcc is given."""
        self.write("src/k.cu", "")
        nvcc = self.program("nvcc", 'printf "[%s]\\n" "$@"; exit 1')
        spec = f"spec: 1\nsource: {{file: src/k.cu, compile: true, kernel: k<1>, {source}}}\n"
        spec = self.write("spec.yaml", spec + "launch: {grid: 1, block: 1}\n")
        return self.report("sim", spec, env={"SLICEPROOF_NVCC": nvcc})["error"]["message"]

    def test_a_database_gives_the_flags_that_matter(self):
        self.write("build/flags.rsp", "-I../src -isystem ../src")
        command = (
            'ccache /opt/nvcc -DNAME=\\"a\\" --options-file flags.rsp -std=c++20 -x cu -c '
            "-Xcompiler -Werror -O1 "
            "../src/k.cu --generate-code=arch=compute_80,code=[sm_80] -MD -MF k.d -o k.o"
        )
        self.write(
            "build/compile_commands.json",
            json.dumps(
                [
                    {
                        "directory": str(self.folder / "build"),
                        "file": "../src/k.cu",
                        "command": command,
                    }
                ]
            ),
        )
        given = self.arguments("database: build, flags: [-O2]").partition("[-arch=sm_90a]\n")[2]
        folder = self.folder / "build/../src"
        self.assertEqual(
            given.split("\n"),
            [
                '[-DNAME=\\"a\\"]',
                f"[-I{folder}]",
                "[-isystem]",
                f"[{folder}]",
                "[-std=c++20]",
                "[-Xcompiler]",
                "[-Werror]",
                "[-O1]",
                "[-O2]",
            ],
        )
        self.assertIn("[-rdc=true]", self.arguments("flags: [-dc]"))
        self.assertIn("[-I../src]", self.arguments("flags: [-optf, build/flags.rsp]"))
        self.write("build/compile_commands.json", "[]")
        self.assertIn("has no command for", self.arguments("database: build"))

    def test_a_file_that_is_built_in_two_ways_is_noted(self):
        self.write("value.cu", "__global__ void put(int *y) { *y = VALUE; }\n")
        spec = self.write("spec.yaml", VALUE.replace("include: [first, second]", "database: ."))
        for second, is_noted in (("-DVALUE=1 -arch=sm_80", False), ("-DVALUE=2", True)):
            entries = [
                {"directory": ".", "file": "value.cu", "command": f"nvcc {flags} -c value.cu"}
                for flags in ("-DVALUE=1", second)
            ]
            self.write("compile_commands.json", json.dumps(entries))
            report = self.report("sim", spec)
            self.assert_says(report, "ok")
            self.assertEqual("in several ways" in json.dumps(report), is_noted)

    def test_relocatable_code_has_its_registers_counted(self):
        self.write("value.cu", "__global__ void put(int *y) { *y = 1; }\n")
        spec = VALUE.replace("include: [first, second]", "flags: [-rdc=true]")
        self.assert_says(self.report("sim", self.write("spec.yaml", spec)), "ok")

    def test_no_shell_runs_a_flag(self):
        self.assertIn("to a shell", self.arguments('flags: [-Xcompiler, "; touch ran"]'))
        self.write(
            "text.cu",
            "#define QUOTE(...) #__VA_ARGS__\n#define TEXT(x) QUOTE(x)\n"
            "__global__ void put(int *y) { *y = sizeof(TEXT(WORDS)); }\n",
        )
        words = "$(touch ran), `touch ran`"
        spec = VALUE.replace("value.cu", "text.cu").replace(
            "expect: 1", f"expect: {len(words) + 1}"
        )
        spec = spec.replace("include: [first, second]", f'defines: {{WORDS: "{words}"}}')
        self.assert_says(self.report("sim", self.write("spec.yaml", spec)), "ok")
        self.assertFalse((self.folder / "ran").exists())


class Cache(Compiled):
    def setUp(self):
        super().setUp()
        self.write("value.cu", '#include "value.h"\n__global__ void put(int *y) { *y = VALUE; }\n')
        self.write("first/other.txt", "")
        self.write("second/value.h", "#define VALUE 1\n")
        self.write("value.yaml", VALUE)
        self.write("log", "")
        (self.folder / "tmp").mkdir()
        nvcc = self.program("nvcc", f'echo >> {self.folder}/log; exec {NVCC} "$@"')
        self.env = {
            "SLICEPROOF_NVCC": nvcc,
            "SLICEPROOF_CACHE": str(self.folder / "cache"),
            "TMPDIR": str(self.folder / "tmp"),
        }

    def compiles(self, wanted):
        before = self.read("log")
        self.assert_says(self.report("sim", "value.yaml", env=self.env), wanted)
        return self.read("log") != before

    def test_it_follows_contents_and_headers(self):
        reports = self.reports("sim", "value.yaml", "value.yaml", "-j2", env=self.env)
        self.assertEqual([report["verdict"] for report in reports], ["ok", "ok"])
        self.write("second/value.h", "#define VALUE 1\n")
        self.assertFalse(self.compiles("ok"))
        self.write("second/value.h", "#define VALUE 2\n")
        self.assertTrue(self.compiles("result"))
        self.write("first/value.h", "#define VALUE 1\n")
        self.assertTrue(self.compiles("ok"))
        for entry in (self.folder / "cache").iterdir():
            entry.write_bytes(entry.read_bytes()[:40])
        self.assertTrue(self.compiles("ok"))
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_a_new_header_in_a_subfolder_hides_the_old(self):
        self.write("value.cu", self.read("value.cu").replace("value.h", "made/value.h"))
        self.write("second/made/value.h", "#define VALUE 1\n")
        self.assertTrue(self.compiles("ok"))
        self.write("first/made/value.h", "#define VALUE 2\n")
        self.assertTrue(self.compiles("result"))

    def test_a_timeout_or_an_interrupt_ends_the_compiler(self):
        slow = self.program("nvcc", f"echo $$ >> {self.folder}/log; exec sleep 600")
        env = self.env | {"SLICEPROOF_NVCC": slow}
        self.assert_says(self.report("sim", "value.yaml", "--timeout", "0.3", env=env), "unknown")
        before = self.read("log")
        with subprocess.Popen(
            [BINARY, "sim", "value.yaml"],
            cwd=self.folder,
            env=os.environ | env,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as run:
            while self.read("log") == before:
                time.sleep(0.01)
            os.killpg(run.pid, signal.SIGINT)
        for compiler in self.read("log").split():
            self.assertRaises(ProcessLookupError, os.kill, int(compiler), 0)


class Ptx(Compiled):
    def test_a_list_is_laid_out_as_a_struct_with_no_toolkit(self):
        bare = {"SLICEPROOF_NVCC": "", "PATH": ""}
        self.assert_says(self.report("check", self.spec(STORE), env=bare), "ok")
        for old, new, words in [
            ("[7, y]", "[7, 7]", "this is 8 bytes, and the entry's parameter 1 is 16"),
            ("[7, y]", "{value: 7}", "PTX has no names for fields"),
            (", arguments: [[7, y]]", "", "list its 1 arguments"),
            ("kernel: store, ", "", "name the kernel that is meant: _Z5store4Pair, idle"),
            (
                "block: 1}",
                "block: 1}\ntensor_maps: {m: {buffer: y, size: 4}}",
                "`box` needs 1 values",
            ),
        ]:
            with self.subTest(new):
                self.assert_refused(self.spec(STORE, old, new), words, env=bare)

    def test_the_drivers_rules_for_a_tensor_map_are_limits(self):
        for keys, words in [
            ("y, size: [4, 2], strides: [16], box: [4, 2]", None),
            ("y, size: [4, 2], strides: [24], box: [4, 2]", "a stride of 24 bytes"),
            ("y, size: [4, 0], strides: [16], box: [4, 2]", "a size of 0"),
            ("y, size: [4], box: [260]", "a box side of 260"),
            ("y, size: [4], box: [6]", "is 24 bytes, which is no multiple of 16"),
            ("y, size: [4], box: [16], swizzle: 32", "more than its swizzle of 32"),
            ("y + 1, size: [4], box: [4]", "starts at an address"),
        ]:
            with self.subTest(keys):
                report = self.report(
                    "verify", self.spec(f"{STORE}tensor_maps: {{m: {{buffer: {keys}}}}}")
                )
                self.assert_says(report, "limits" if words else "ok")
                self.assertIn(words or "", json.dumps(violations(report)))


class Triton(Compiled):
    def test_a_kernel_loads_without_its_package(self):
        report = self.report("sim", self.spec(SCALE))
        self.assert_says(report, "ok")
        self.assertRegex(json.dumps(report), r"kernels.py:\d+ could not be run.*taken to be true")
        self.assertIn("num_warps=2", json.dumps(report))
        self.assert_says(self.report("sim", self.spec(SCALE), env={"EXTRA_STEPS": "7"}), "result")

    def test_a_recording_or_a_cache_key_of_another_kernel_is_no_match(self):
        (self.folder / "saved").mkdir()
        self.write("idle.py", "import triton\n@triton.jit\ndef idle(y):\n    pass\n")
        rest = "buffers: {y: {type: float, size: 1}}\nlaunch: {grid: 1"
        spec = self.write(
            "spec.yaml", f"spec: 1\nsource: {{file: idle.py, kernel: idle}}\n{rest}}}\n"
        )
        source = "spec: 1\nsource: {file: kernel.ptx, arguments: [y, [0ull], [0ull]]}\n"
        self.write("saved/spec.yaml", f"{source}{rest}, block: 128}}\nrecording: {{version: 1}}\n")
        entry = ".version 8.0\n.target sm_90\n.address_size 64\n"
        entry += ".entry idle(.param .u64 y, .param .u64 a, .param .u64 b) {\n"
        for code, verdict in (("ret;", "ok"), ("membar.gl;\nret;", "unknown")):
            self.write("saved/kernel.ptx", f"{entry}{code}\n}}\n")
            self.assert_says(self.report("sim", spec, "--against", "saved"), verdict)
        self.write("spec.yaml", self.read("spec.yaml").replace(".py", ".py, cache_key: old"))
        self.assertIn("gives another 'idle'", self.report("sim", spec)["error"]["message"])

    def test_a_proof_specializes_only_by_what_always_holds(self):
        def stores_vectors(*changes):
            spec = self.spec(SCALE, "BLOCK: 128", "BLOCK: 256", "BLOCK / 64", "2", *changes)
            self.assert_says(self.report("verify", spec), "ok")
            return 'aligned\\":true' in self.read("log").splitlines()[-1].partition('\\"n\\"')[2]

        python = os.environ.get("SLICEPROOF_PYTHON", "python3")
        logger = self.program(
            "python",
            f'(cat "${{1%/*}}/request.json"; echo) >> {self.folder}/log\nexec {python} "$@"',
        )
        self.addCleanup(os.environ.update, SLICEPROOF_PYTHON=python)
        os.environ["SLICEPROOF_PYTHON"] = logger
        self.assertTrue(stores_vectors())
        self.assertFalse(
            stores_vectors("nullptr, n]", "nullptr, n - (n == 777776)]", "write: once", "init: 0")
        )

    def test_what_a_launch_may_compile_otherwise_is_noted(self):
        self.write("rows.py", ROWS_KERNEL)
        notes = " ".join(self.report("verify", self.write("spec.yaml", ROWS))["notes"])
        self.assertIn("takes none of stride for a multiple of 16", notes)
        self.assertIn("'stride' was compiled with 64 bits", notes)
        self.assertIn("does not check tl.assume", notes)

    def test_a_sine_is_proved_with_its_range_reduction(self):
        self.write("wave.py", WAVE_KERNEL)
        self.assert_says(self.report("verify", self.write("spec.yaml", WAVE)), "ok")

    def test_mistakes_are_named(self):
        self.assert_refused(self.spec(SCALE, '"}', '", block: 64}'), "is Triton's to choose")
        self.assert_refused(
            self.spec(SCALE, "  constants: {dtype: tl.int32}\n", ""), "takes 'dtype'"
        )
        spec = self.spec(
            SCALE,
            "kernel: scale",
            "kernel: per_core",
            "[y, x, nullptr, n]",
            "[y]",
            "  constants: {dtype: tl.int32}\n",
            "",
        )
        self.assert_refused(spec, "No module named 'a_package_that_is_not_installed'")
