"""What a test asks of the process that captures its launches, and what it gets back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Request:
    search_path: list[str]
    folder: str  # the working one
    module: str
    file: str
    function: str  # its qualified name
    # As the test's own process saw them. A list is the range of its places.
    ranges: dict[str, range]
    fixtures: bytes  # its other arguments, pickled apart since they may need its module
    target: dict[str, Any]  # a row of `sliceproof targets --json`
    patience: float  # seconds, for a path that never ends; 0 for no limit


@dataclass
class Launch:
    """One kernel, launched from one line in one way, at all the sizes at which it is."""

    kernel: str
    place: str
    spec: dict[str, Any]
    sizes: dict[str, str]  # for each of the spec's params, the test's name for it
    choices: dict[str, str]  # the values of the sizes that are lists
    config: str  # which of an autotuner's several it is, or empty
    # Each is a path and a launch on it. Among those that share one, an autotuner chooses.
    occasions: set[tuple[int, int]]


@dataclass
class Capture:
    launches: list[Launch] = field(default_factory=list)
    paths: int = 0
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # why the launches may not be all there are
    untried: list[str] = field(default_factory=list)  # versions of torch and Triton
