"""Times `verify` on the examples, and beside two peers on the forms in verify/.

The peers are not part of the project. SLICEPROOF_REFERENCE names a folder that holds them:
plain-z3/ has coverage as one quantified query for each form, and prover-prototype/ a prover in
Python that also uses Z3.
"""

import os
import statistics
import sys
from pathlib import Path

from bench import HERE, ROOT, Bench, Skip

SLOW_IN_PROTOTYPE = {"2b", "2c", "6a", "6b"}
PLAIN_SECONDS = 5
TIMED_OUT = 124


def time_examples(bench: Bench, what: str, specs: list[Path]) -> None:
    runs = {spec.stem: bench.sliceproof("verify", spec, expect=(0, 1)) for spec in specs}
    slowest = max(runs, key=lambda name: runs[name].seconds)
    largest = max(runs, key=lambda name: runs[name].megabytes)
    median = statistics.median(run.seconds for run in runs.values())
    bench.row(f"{len(runs)} {what}: median", median, "s", at_most=0.3)
    bench.row("  slowest", runs[slowest].seconds, "s", at_most=5, detail=slowest)
    bench.row("  most memory", runs[largest].megabytes, "MB", at_most=500, detail=largest)


def beside_prototype(bench: Bench, folder: Path, form: str, seconds: float) -> None:
    peer = bench.measure(sys.executable, "-B", "prove.py", form, "old", "lin,lin1,caselin", 30,
                         cwd=folder, repeats=1)
    if "PROVED" not in peer.output:
        sys.exit(f"the prototype did not prove form {form}:\n{peer.output}")
    bench.row(f"form {form}: speed over the prototype's", peer.seconds / seconds, "x",
              at_least=2 if form in SLOW_IN_PROTOTYPE else None,
              detail=f"{seconds:.3f} s against {peer.seconds:.2f} s")


def beside_plain_z3(bench: Bench, query: Path) -> None:
    peer = bench.measure(bench.tool("z3"), query, expect=(0, TIMED_OUT), repeats=1,
                         limit=PLAIN_SECONDS)
    answer = "no answer" if peer.status == TIMED_OUT else peer.output.strip()
    bench.row(f"plain Z3 on {query.stem}", peer.seconds, "s", detail=answer)


def run(bench: Bench) -> None:
    specs = sorted((ROOT / "specs").glob("*/*.yaml"))
    kernels = [spec for spec in specs if spec.parent.name == "kernels"]
    time_examples(bench, "examples", [spec for spec in specs if spec not in kernels])
    time_examples(bench, "further kernels", kernels)

    if "SLICEPROOF_REFERENCE" not in os.environ:
        raise Skip("SLICEPROOF_REFERENCE does not name the folder of the peers")
    reference = Path(os.environ["SLICEPROOF_REFERENCE"])
    for spec in sorted((HERE / "verify").glob("*.yaml")):
        seconds = bench.sliceproof("verify", spec).seconds
        beside_prototype(bench, reference / "prover-prototype", spec.stem, seconds)
    for query in sorted((reference / "plain-z3").glob("*.smt2")):
        beside_plain_z3(bench, query)
