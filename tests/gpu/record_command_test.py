"""`sliceproof record` on programs that use no GPU, and what is done with a recording."""

import os
import shutil
import subprocess
from pathlib import Path

from harness import BINARY, Case, statuses, violations

PTX = """\
.version 8.0
.target sm_90
.address_size 64
.visible .entry idle(.param .u64 x, .param .u64 y, .param .align 64 .b8 map[128]) { ret; }
"""
LAUNCH = """\
spec: 1
source: {file: kernel.ptx, arguments: [x, y, tiles]}
buffers: {x: {type: float, size: 256}, y: {type: float, size: 256}, z: {type: float, size: 512}}
tensor_maps: {tiles: {buffer: z, size: [32, 16], strides: [128], box: [32, 8], swizzle: 128}}
launch: {grid: 1, block: 32}
"""


class RecordWithoutAGpu(Case):
    def setUp(self):
        super().setUp()
        if "CUPTI headers" in self.sliceproof("record", "-o", "saved", "true", status=None).stderr:
            self.skipTest("this build cannot record")

    def test_the_program_keeps_its_output_and_its_status(self):
        done = self.sliceproof(
            "record", "-o", "saved", "--", "sh", "-c", "echo -q; exit 9", status=9
        )
        self.assertEqual(done.stdout, "-q\n")
        self.assertIn("no matching kernel", done.stderr)
        self.assertEqual(os.listdir(self.folder), ["specs"])

    def test_a_request_to_end_reaches_the_program(self):
        script = (
            "trap 'echo ended; exit 7' TERM; echo started; for i in $(seq 400); do sleep 0.05; done"
        )
        command = [BINARY, "record", "-o", "saved", "--", "sh", "-c", script]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True) as run:
            self.assertEqual(run.stdout.readline(), "started\n")
            run.terminate()
            self.assertEqual(run.stdout.readline(), "ended\n")
        self.assertEqual(run.returncode, 7)
        self.assertEqual(os.listdir(self.folder), ["specs"])

    def test_bad_requests_are_refused(self):
        for words, cause in (
            (["true"], "-o FOLDER"),
            (["-o", "specs", "true"], "exists already"),
            (["-o", "saved", "--kernel", "(", "true"], "regular expression"),
            (["-o", "saved", "./absent"], "cannot run"),
        ):
            self.assertIn(cause, self.sliceproof("record", *words, status=2).stderr)

    def test_a_newer_recording_is_refused(self):
        spec = self.write("spec.yaml", "spec: 1\nnovelty: 1\nrecording: {version: 2}\n")
        self.assertIn("version 1", self.sliceproof("check", spec, status=2).stderr)


class Version1(Case):
    """blend.cu as an H200 ran it. Every later version must read these files as they are."""

    def setUp(self):
        super().setUp()
        shutil.copytree(Path(__file__).with_name("recording") / "001-blend", self.folder / "saved")

    def violated_after(self, file, old, new):
        text = (self.folder / "saved" / file).read_text()
        self.write(f"saved/{file}", text.replace(old, new))
        return {found["check"] for found in violations(self.report("check", "saved"))}

    def test_it_replays_bit_for_bit(self):
        report = self.report("check", "saved")
        self.assert_says(report, "ok")
        self.assertEqual(statuses(report, "result"), {"passed"})

    def test_its_bits_are_those_of_the_fused_code(self):
        found = self.violated_after("spec.yaml", "file: kernel.ptx", "file: unfused.ptx")
        self.assertEqual(found, {"result"})

    def test_a_wait_that_is_taken_out_is_a_race(self):
        wait = "wait: mbarrier.try_wait.parity.shared.b64 done"
        self.assertIn("race", self.violated_after("kernel.ptx", wait, "wait: mov.pred done, 1; //"))

    def test_a_launch_that_failed_on_the_gpu_is_no_pass(self):
        text = (self.folder / "saved/spec.yaml").read_text().partition("  after:")[0]
        self.write("saved/spec.yaml", text + "  after:\n")
        self.assertIn("did not finish", self.report("check", "saved")["undecided"]["message"])
        self.write("saved/spec.yaml", text)
        self.assert_says(self.report("check", "saved"), "ok")


class Instances(Case):
    def against(self, ptx, recorded, spec):
        (self.folder / "saved").mkdir(exist_ok=True)
        self.write("saved/kernel.ptx", ptx)
        shape = "spec: 1\nbuffers: {y: {type: float, size: 32}}\n"
        recorded = f"source: {{file: kernel.ptx, arguments: {recorded}}}\n"
        launch = "launch: {grid: 1, block: 128}\nrecording: {version: 1}\n"
        self.write("saved/spec.yaml", shape + recorded + launch)
        return self.report("sim", self.write("spec.yaml", shape + spec), "--against", "saved")

    def test_template_arguments_are_compared(self):
        self.write("k.cu", "template <typename T, int K> __global__ void fill(float *y) {}")
        ptx = PTX.partition("idle")[0] + "_Z4fillIfLi4EEvPf(.param .u64 y) { ret; }"
        for kind, items, verdict in (
            ("float", 4, "ok"),
            ("float", 1, "violated"),
            ("int", 4, "unknown"),
        ):
            spec = f"source: {{file: k.cu, kernel: fill, types: {{T: {kind}}}}}\n"
            spec += f"params: {{K: {items}}}\nlaunch: {{grid: 1, block: 128}}\n"
            self.assert_says(self.against(ptx, "[y]", spec), verdict)


class Against(Case):
    def differences(self, old, new):
        """What is said of a spec of LAUNCH, if the program had `new` in place of `old`."""
        (self.folder / "saved").mkdir(exist_ok=True)
        self.write("kernel.ptx", PTX)
        self.write("saved/kernel.ptx", PTX)
        self.write("saved/spec.yaml", LAUNCH.replace(old, new) + "recording: {version: 1}\n")
        text = LAUNCH.replace("[32, 16]", "[32, rows]") + "params: {rows: {min: 1, max: 16}}\n"
        report = self.report("sim", self.write("spec.yaml", text), "--against", "saved")
        return " ".join(found["message"] for found in violations(report))

    def test_params_are_found_in_a_tensor_map(self):
        self.assertEqual(self.differences("[32, 16]", "[32, 13]"), "")

    def test_what_a_proof_assumes_is_compared(self):
        for old, new, said in (
            ("[32, 8]", "[32, 4]", "and was {size: [32, 16], strides: [128], box: [32, 4]"),
            ("[x, y,", "[x, x,", "have a buffer each, and overlapped"),
            ("[x, y,", "[x, z + 4,", "y is aligned to 256 bytes, and was only to 16"),
            ("[x, y,", "[x, y + 64,", "has 1024 bytes after it, and had 768"),
        ):
            self.assertIn(said, self.differences(old, new))
