"""The simulator beside Oclgrind, Triton's interpreter and plain C, on two threads, and at ten times the size.

Every time is that of the whole process, with all checks on and `expect` worked out.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from bench import HERE, ROOT, Bench, Measurement, Skip

KERNELS = HERE / "sim"
GROUP_COPY = ROOT / "specs/slicing/group_pipeline_tail_fixed.yaml"
RING = ROOT / "specs/warps/ring_release_fixed.yaml"
MIB = 1 << 20


@dataclass
class Kernel:
    name: str
    n: int
    threads: tuple[int, int]
    block: tuple[int, int]
    buffers: list[int]  # their sizes, in floats
    speedup: int  # the target

    @property
    def spec(self) -> Path:
        return KERNELS / f"{self.name}.yaml"


PEERED = [
    Kernel("matmul", 128, (128, 128), (16, 16), [128 * 128] * 3, speedup=100),
    Kernel("elementwise", MIB, (MIB, 1), (256, 1), [MIB] * 3, speedup=50),
    Kernel("reduction", MIB, (MIB, 1), (256, 1), [MIB, MIB // 256], speedup=50),
    Kernel("transpose", 1024, (1024, 1024), (16, 16), [MIB] * 2, speedup=50),
]


def simulate(bench: Bench, spec: Path, jobs: int = 1, **params: int) -> Measurement:
    settings = [word for name, value in params.items() for word in ("--set", f"{name}={value}")]
    return bench.sliceproof("sim", spec, "--jobs", jobs, *settings)


def group_copy(bench: Bench, total: int) -> Measurement:
    return simulate(bench, GROUP_COPY, total=total, unit=MIB, blocks=8)


def oclgrind(bench: Bench, kernel: Kernel) -> Measurement:
    lines = [str(KERNELS / "kernels.cl"), kernel.name]
    lines += [f"{x} {y} 1" for x, y in (kernel.threads, kernel.block)]
    lines += [f"<size={4 * size} float fill=0.5>" for size in kernel.buffers]
    lines += [f"<size=4 int> {kernel.n}"]
    launch = bench.scratch / f"{kernel.name}.sim"
    launch.write_text("\n".join(lines) + "\n")
    peer = bench.measure(
        bench.tool("oclgrind-kernel"), "--data-races", "--num-threads", 1, launch, repeats=1
    )
    if peer.output.strip():  # it exits with 0 whatever it finds
        raise RuntimeError(f"Oclgrind did not run {kernel.name} cleanly:\n{peer.output}")
    return peer


def beside_oclgrind(bench: Bench) -> None:
    for kernel in PEERED:
        peer, ours = oclgrind(bench, kernel), simulate(bench, kernel.spec, n=kernel.n)
        bench.row(
            f"{kernel.name}, n = {kernel.n}: faster than Oclgrind",
            peer.seconds / ours.seconds,
            "x",
            at_least=kernel.speedup,
            detail=f"{ours} against {peer}",
        )
        if kernel.name == "matmul":
            ours = simulate_warm(bench, KERNELS / "matmul_compiled.yaml")
            bench.row(
                "matmul, compiled by nvcc: faster than Oclgrind",
                peer.seconds / ours.seconds,
                "x",
                at_least=200,
                detail=f"{ours} against {peer}",
            )


def simulate_warm(bench: Bench, spec: Path, **params: int) -> Measurement:
    """The first run compiles the kernel, and is not counted."""
    bench.sliceproof("sim", spec, repeats=1)
    return simulate(bench, spec, **params)


def beside_tritons_interpreter(bench: Bench) -> None:
    """The interpreter is timed for its launch alone, without starting Python."""
    for name, speedup in (("add", 30), ("softmax", 10), ("matmul", 5)):
        ours = simulate_warm(bench, KERNELS / f"triton_{name}.yaml")
        done = subprocess.run(
            [sys.executable, KERNELS / "kernels.py", name],
            text=True,
            env={**os.environ, "TRITON_INTERPRET": "1"},
            capture_output=True,
            check=False,
        )
        if done.returncode:
            raise Skip(f"Triton's interpreter did not run: {done.stderr.splitlines()[-1]}")
        peer = float(done.stdout)
        bench.row(
            f"Triton {name}: faster than TRITON_INTERPRET=1",
            peer / ours.seconds,
            "x",
            at_least=speedup,
            detail=f"{ours} against {peer:.2f} s",
        )
        bench.row(f"Triton {name}: memory", ours.megabytes, "MB", at_most=1024)


def compare(
    bench: Bench, what: str, ours: Measurement, base: Measurement, time: float, memory: float
) -> None:
    bench.row(
        f"{what}: time",
        ours.seconds / base.seconds,
        "x",
        at_most=time,
        detail=f"{ours} against {base}",
    )
    bench.row(f"{what}: memory", ours.megabytes / base.megabytes, "x", at_most=memory)


def beside_plain_c(bench: Bench) -> None:
    plain = bench.measure(bench.program("plain_copy"), 256 * MIB)
    compare(
        bench, "256 MiB group copy, beside plain C", group_copy(bench, 256 * MIB), plain, 5, 1.5
    )


def on_two_threads(bench: Bench) -> None:
    for name, n in (("matmul", 512), ("reduction", 16 * MIB)):
        one, two = (simulate(bench, KERNELS / f"{name}.yaml", jobs, n=n) for jobs in (1, 2))
        bench.row(
            f"{name}, n = {n}: faster on two threads",
            one.seconds / two.seconds,
            "x",
            at_least=1.7,
            detail=f"{two} against {one}",
        )


def at_ten_times(bench: Bench) -> None:
    works = {
        "elementwise": lambda times: simulate(bench, KERNELS / "elementwise.yaml", n=times * MIB),
        "reduction": lambda times: simulate(bench, KERNELS / "reduction.yaml", n=times * MIB),
        "group copy": lambda times: group_copy(bench, times * 100 * MIB),
        "ring pipeline": lambda times: simulate(bench, RING, items=times * 6000, stages=4),
        "chain of blocks": lambda times: simulate(bench, KERNELS / "chain.yaml", n=times * 10_000),
        "Triton matmul": lambda times: simulate_warm(
            bench, KERNELS / "triton_matmul.yaml", n=64 * round(8 * times ** (1 / 3))
        ),
    }
    for name, work in works.items():
        compare(bench, f"{name} at ten times the size", work(10), work(1), 11, 11)


def run(bench: Bench) -> None:
    beside_plain_c(bench)
    on_two_threads(bench)
    at_ten_times(bench)
    for beside_peer in (beside_oclgrind, beside_tritons_interpreter):
        try:
            beside_peer(bench)
        except Skip as why:
            print(f"  skipped: {why}")
