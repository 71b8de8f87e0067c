"""Replaces the pickled Request in each file that is named on standard input with its Capture.

Libraries ask about the device when they are imported, so each test gets a process of its own.
"""

from __future__ import annotations

import gc
import importlib
import importlib.util
import os
import pickle
import signal
import sys
import traceback
import warnings
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NoReturn

from sliceproof.protocol import Capture, Request

# Capture uses hooks that are private to these two.
TRIED = {"torch": "2.11", "triton": "3.6"}


def untried_versions() -> list[str]:
    return [
        f"capture has been tried with {name} {tried}, not with {version(name)}; "
        "--sliceproof-any-version accepts that"
        for name, tried in TRIED.items()
        if not version(name).startswith(f"{tried}.")
    ]


def load_module(request: Request) -> Any:
    parents = Path(request.file).parents
    depth = request.module.count(".")
    sys.path[:] = request.search_path
    if depth and (parents[0] / "__init__.py").exists():
        sys.path.append(str(parents[depth]))
        return importlib.import_module(request.module)
    # A script's own name would run its `if __name__ == "__main__"` again.
    name = request.module.strip("_")
    found = importlib.util.spec_from_file_location(name, request.file)
    assert found and found.loader
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


def capture(request: Request) -> Capture:
    from sliceproof.capture import backward, device, explore, launcher, operators, sizes

    os.chdir(request.folder)
    device.pretend(request.target)
    backward.install()
    launcher.install()
    operators.install()
    sizes.install()
    owner, test = None, load_module(request)
    for part in request.function.split("."):
        owner, test = test, getattr(test, part)
    if test._forall.ranges != request.ranges:
        return Capture(gaps=["the test has other sizes when its module is loaded anew"])
    fixtures = pickle.loads(request.fixtures) | (
        {"self": owner()} if isinstance(owner, type) else {}
    )
    gc.freeze()
    gc.enable()
    return explore.explore(test._forall, fixtures)


def answer(exchange: Path, untried: list[str]) -> NoReturn:
    log = os.open(exchange.with_suffix(".log"), os.O_WRONLY | os.O_CREAT, 0o600)
    for source, stream in ((os.open(os.devnull, os.O_RDONLY), 0), (log, 1), (log, 2)):
        os.dup2(source, stream)
    try:
        print(*untried, sep="\n", flush=True)  # is shown only if the rest fails
        request = pickle.loads(exchange.read_bytes())
        signal.setitimer(signal.ITIMER_REAL, request.patience)
        captured = capture(request)
        captured.untried = untried
        exchange.write_bytes(pickle.dumps(captured))
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def main() -> None:
    answers = os.dup(1)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    try:
        untried = untried_versions()
        version("z3-solver")
    except PackageNotFoundError as missing:
        sys.exit(f"`forall` needs {missing.name}: pip install 'sliceproof[torch]'")
    print(*untried, sep="\n", flush=True)
    gc.disable()  # collecting among torch's imports finds nothing, and takes seconds
    importlib.import_module("sliceproof.capture.explore")
    for line in sys.stdin.buffer:
        if not (child := os.fork()):
            answer(Path(os.fsdecode(line[:-1])), untried)
        os.write(answers, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


main()
