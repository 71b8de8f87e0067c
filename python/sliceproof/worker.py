"""Talks to the process that captures launches. It imports torch once, and forks for each test."""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from sliceproof.command import Undecided
from sliceproof.protocol import Capture, Request


def settings() -> dict[str, str]:
    """torch and Triton read the environment when they are imported."""
    return {name: text for name, text in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


class Worker:
    """It is given the path of a pickled Request on each line, and answers with an exit status."""

    current: Worker | None = None

    def __init__(self) -> None:
        self.settings = settings()
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-m", "sliceproof.capture"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
        )

    def status_of(self, exchange: Path) -> int:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(os.fsencode(exchange) + b"\n")
        self.process.stdin.flush()
        if answer := self.process.stdout.readline():
            return int(answer)
        self.log.seek(0)
        raise Undecided(self.log.read().decode(errors="replace").strip())


@atexit.register
def stop() -> None:
    worker, Worker.current = Worker.current, None
    if worker:
        with worker.process, worker.log:
            worker.process.terminate()


def capture(request: Request, scratch: Path) -> Capture:
    __tracebackhide__ = True
    exchange = scratch / "capture.pickle"
    exchange.write_bytes(pickle.dumps(request))
    if not Worker.current or Worker.current.settings != settings():
        stop()
        Worker.current = Worker()
    try:
        status = Worker.current.status_of(exchange)
    except BaseException:  # or the next test would get this one's answer
        stop()
        raise
    if status == -signal.SIGALRM:
        raise Undecided(f"the test had not returned after {request.patience:g} seconds")
    if status:
        output = exchange.with_suffix(".log").read_text(errors="replace")
        raise Undecided(f"the launches could not be captured (exit status {status}):\n{output}")
    captured: Capture = pickle.loads(exchange.read_bytes())
    return captured
