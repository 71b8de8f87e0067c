"""`forall`: a test that holds for every size."""

from __future__ import annotations

import functools
import inspect
import json
import os
import pickle
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sliceproof.command import Failure, Json, Undecided, reports_of
from sliceproof.protocol import Capture, Launch, Request
from sliceproof.verdict import judge
from sliceproof.worker import capture

IMPORT_SECONDS = 60
MARK = "Captured from the launch at"  # starts each spec that is written here

Condition = str | Callable[..., Any]


@dataclass
class Session:
    """What the pytest plugin sets and reads."""

    specs: Path | None = None
    accepts_any_version: bool = False
    test_name: str = ""
    summaries: list[str] = field(default_factory=list)


session = Session()


@dataclass
class Property:
    function: Callable[..., Any]
    sizes: dict[str, Sequence[Any]]
    target: str
    assume: list[Condition]
    allow: list[Json]
    values: dict[str, Json]
    require: list[str]
    simulate: bool
    max_paths: int
    timeout: float

    @property
    def ranges(self) -> dict[str, range]:
        return {n: s if isinstance(s, range) else range(len(s)) for n, s in self.sizes.items()}


def forall(
    *,
    target: str = "h100",
    assume: Condition | Sequence[Condition] = (),
    allow: Sequence[Mapping[str, Any]] = (),
    values: Mapping[str, Mapping[str, Any]] | None = None,
    require: Sequence[str] = (),
    simulate: bool = False,
    max_paths: int = 1000,
    timeout: float = 300,
    **sizes: Sequence[Any],
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Checks every Triton launch that the test makes, for all sizes: each a range or a list.

    The test runs on fake CUDA tensors, in a process of its own. docs/python.md has the options.
    """
    for name, size in sizes.items():
        is_range = isinstance(size, range) and size.step > 0
        if not (is_range or isinstance(size, (list, tuple))) or not size:
            raise ValueError(f"{name} must be a rising range or a list, with at least one value")
    conditions = [assume] if isinstance(assume, str) or callable(assume) else list(assume)

    def decorate(function: Callable[..., Any]) -> Callable[..., None]:
        signature = inspect.signature(function)
        if missing := sizes.keys() - signature.parameters.keys():
            raise TypeError(f"{function.__name__} takes no argument '{min(missing)}'")
        others = [one for name, one in signature.parameters.items() if name not in sizes]
        signature = signature.replace(parameters=others)
        tables = {name: dict(known) for name, known in (values or {}).items()}
        allowed = [dict(entry) for entry in allow]
        claim = Property(
            function,
            sizes,
            target,
            conditions,
            allowed,
            tables,
            [require] if isinstance(require, str) else list(require),
            simulate,
            max_paths,
            timeout,
        )

        @functools.wraps(function)
        def test(*arguments: Any, **named: Any) -> None:
            __tracebackhide__ = True
            check(claim, dict(signature.bind(*arguments, **named).arguments))

        vars(test).update(__signature__=signature, _forall=claim)
        return test

    return decorate


def find_device(name: str) -> Json:
    devices = {row["target"]: row for row in reports_of("targets") if row.get("sm_count")}
    if name not in devices:
        raise Undecided(f"launchers ask for a device's SMs, so `target` is one of {list(devices)}")
    return devices[name]


def request_for(claim: Property, fixtures: dict[str, Any]) -> Request:
    __tracebackhide__ = True
    function = claim.function
    if "<locals>" in function.__qualname__:
        raise Undecided("a function under `forall` must be defined in its module or in a class")
    try:
        pickled = pickle.dumps({name: one for name, one in fixtures.items() if name != "self"})
    except Exception as error:
        raise Undecided(f"the test's other arguments cannot be pickled: {error}") from None
    return Request(
        sys.path,
        os.getcwd(),
        function.__module__,
        inspect.getfile(function),
        function.__qualname__,
        claim.ranges,
        pickled,
        find_device(claim.target),
        2 * claim.timeout + IMPORT_SECONDS if claim.timeout else 0,
    )


def spec_text(spec: Json, comment: str) -> str:
    """YAML, with one line of JSON for each entry."""
    lines = [f"# {comment}"]
    for key, value in spec.items():
        if isinstance(value, dict) and value:
            lines.append(f"{key}:")
            lines += [f"  {k}: {json.dumps(v, ensure_ascii=False)}" for k, v in value.items()]
        elif value:
            lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


def write_specs(captured: Capture, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("*.yaml"):
        if old.read_text().startswith(f"# {MARK}"):
            old.unlink()
    paths = []
    for number, launch in enumerate(captured.launches, 1):
        paths.append(folder / f"{launch.kernel.strip('_')}_{number}.yaml")
        paths[-1].write_text(spec_text(launch.spec, f"{MARK} {launch.place}"))
    return paths


def report_at(command: list[str], scratch: Path, launch: Launch, params: Json) -> Json:
    """Checks one case of a launch with every constexpr compiled in, as Triton would."""
    source = {key: value for key, value in launch.spec["source"].items() if key != "runtime"}
    handle, path = tempfile.mkstemp(".yaml", f"{launch.kernel.strip('_')}_", scratch)
    with open(handle, "w") as file:
        file.write(spec_text(launch.spec | {"source": source}, f"{MARK} {launch.place}"))
    settings = [f"--set={name}={value}" for name, value in params.items()]
    (report,) = reports_of(*command, *settings, "--", path)
    return report


def check(claim: Property, fixtures: dict[str, Any]) -> None:
    __tracebackhide__ = True
    scratch = Path(tempfile.mkdtemp(prefix="sliceproof-"))
    is_needed = False  # for the commands that a failure prints
    try:
        captured = capture(request_for(claim, fixtures), scratch)
        if not session.accepts_any_version:
            captured.gaps += captured.untried
        name = re.sub(r"[^\w.-]+", "_", session.test_name or claim.function.__name__)
        stem = Path(inspect.getfile(claim.function)).stem
        paths = write_specs(captured, session.specs / stem / name if session.specs else scratch)
        command = ["check" if claim.simulate else "verify", f"--timeout={claim.timeout}"]
        command += [f"--require={','.join(claim.require)}"] if claim.require else []
        reports = reports_of(*command, "--", *paths) if paths else []
        recheck = functools.partial(report_at, command, scratch)
        session.summaries.append(judge(captured, reports, recheck))
    except Failure as failure:
        is_needed = bool(failure.reports) and not session.specs
        raise
    finally:
        if not is_needed:
            shutil.rmtree(scratch)
