"""Follows every path that the sizes can take through the test."""

from __future__ import annotations

import inspect
import itertools
import random
import re
import time
import traceback
from collections import Counter
from collections.abc import Callable
from typing import Any

import z3

from sliceproof.capture.calls import agree
from sliceproof.capture.expressions import Term, Unsupported, value_at
from sliceproof.capture.operators import Watcher
from sliceproof.capture.region import Region, within
from sliceproof.capture.specs import launches_of
from sliceproof.capture.trace import NOT_THE_USERS, Trace
from sliceproof.properties import Condition, Property
from sliceproof.protocol import Capture

RANDOM_CHECKS = 10
SOLVER_MILLISECONDS = 20_000


class Gap(Exception):
    """The ranges could not be covered."""


def holds(condition: Condition, sizes: dict[str, Any]) -> bool:
    """It is evaluated on the symbols, so that its branches become guards like any others."""
    if callable(condition):
        wanted = inspect.signature(condition).parameters
        takes_all = any(one.kind is one.VAR_KEYWORD for one in wanted.values())
        return bool(condition(**{n: v for n, v in sizes.items() if takes_all or n in wanted}))
    for in_c, in_python in [("&&", " and "), (r"\|\|", " or "), ("!(?!=)", " not "), ("/+", "//")]:
        condition = re.sub(in_c, in_python, condition)
    return bool(eval(condition.strip(), {"INT32_MAX": 2**31 - 1}, sizes))


def sizes_text(sizes: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in sizes.items()) or "its only sizes"


def explain(error: Exception) -> str:
    """With the frames that are the user's, and the one that raised it."""
    *outer, last = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in outer if not frame.filename.startswith(NOT_THE_USERS)]
    if isinstance(error, Unsupported):
        return "\n".join([str(error), "".join(traceback.format_list(frames[-1:]))]).rstrip()
    lines = [*traceback.format_exception_only(error), *traceback.format_list([*frames, last])]
    if "non-nested SymInt" in str(error):
        lines.append("  help:   a size is the key of a dict or a set there, so give it as a list")
    return "".join(lines).rstrip()


class Explorer:
    """Covers the sizes that are ranges, for one choice of those that are lists."""

    def __init__(self, claim: Property, fixtures: dict[str, Any], choice: dict[str, Any]) -> None:
        self.claim, self.fixtures, self.choice = claim, fixtures, choice
        self.sizes = {name: one for name, one in claim.sizes.items() if isinstance(one, range)}
        self.ranges = dict(self.sizes)  # and those of what the host reads
        self.paths: list[Trace] = []

    def test(self, **sizes: Any) -> bool:
        sizes |= self.choice
        if not all(holds(condition, sizes) for condition in self.claim.assume):
            return False
        with Watcher():
            self.claim.function(**self.fixtures, **sizes)
        return True

    def trace(self, point: dict[str, int], is_symbolic: bool) -> Trace:
        trace = Trace(dict(point), is_symbolic, self.claim.values)
        try:
            trace.run(self.test, self.sizes, self.claim.function)
        except Exception as error:
            why = explain(error)
            raise Gap(f"at {sizes_text(point | self.choice)}, capture stopped: {why}") from None
        return trace

    def cover(self, spent_budget: Callable[[], str]) -> None:
        solver = z3.Solver()
        solver.set(timeout=SOLVER_MILLISECONDS)
        solver.add(within(self.ranges))
        while (answer := solver.check()) == z3.sat:
            if budget := spent_budget():
                raise Gap(budget + self.why_so_many())
            model = solver.model()
            point = {name: model.eval(z3.Int(name), True).as_long() for name in self.ranges}
            path = self.trace(point, is_symbolic=True)
            self.check(path, path.point)
            self.paths.append(path)
            self.ranges |= path.ranges
            solver.add(within(path.ranges), z3.Not(path.guard))
        if answer != z3.unsat:
            raise Gap("Z3 could not tell whether the paths so far cover all sizes")

    def why_so_many(self) -> str:
        equalities = set().union(*(path.equalities for path in self.paths))
        for place, count in Counter(place for place, _ in equalities).most_common(1):
            if count > len(self.paths) // 2:
                return f". {place} needs a size's own value, so give that size as a list"
        return ""

    def check(self, path: Trace, point: dict[str, int]) -> None:
        """torch may decide a branch and leave no guard. A run on plain integers then differs."""
        plain = self.trace(point, is_symbolic=False)
        if (
            not value_at(path.guard, point)
            or (path.is_excluded, path.refusal) != (plain.is_excluded, plain.refusal)
            or not agree(path.calls, plain.calls, point)
        ):
            at = sizes_text(point | self.choice)
            raise Gap(f"at {at}, a run on plain integers does not make the captured launches")

    def check_at_random(self) -> None:
        chance = random.Random(1)

        def pick(values: range) -> int:
            """Every magnitude is as likely as any other."""
            places = min(len(values), 1 << chance.randint(0, len(values).bit_length()))
            return values[chance.randrange(places)]

        for _ in range(RANDOM_CHECKS if self.ranges else 0):
            point = {name: pick(values) for name, values in self.ranges.items()}
            self.check(next(p for p in self.paths if value_at(p.guard, point)), point)


def describe_refusals(explorer: Explorer) -> list[str]:
    conditions: dict[str, list[Term]] = {}
    for path in (path for path in explorer.paths if path.refusal):
        conditions.setdefault(path.refusal, []).append(path.guard)
    return [
        f"not checked where {refusal}: {Region(explorer.ranges, any_of).describe(explorer.choice)}"
        for refusal, any_of in conditions.items()
    ]


def explore(claim: Property, fixtures: dict[str, Any]) -> Capture:
    captured = Capture()
    deadline = time.monotonic() + claim.timeout if claim.timeout else float("inf")

    def spent_budget() -> str:
        captured.paths += 1
        if captured.paths > claim.max_paths:
            return f"the sizes take more than max_paths={claim.max_paths} paths"
        if time.monotonic() > deadline:
            return f"following the paths takes more than timeout={claim.timeout} seconds"
        return ""

    lists = {name: one for name, one in claim.sizes.items() if not isinstance(one, range)}
    unused, ever_returns = set(claim.values), False
    for chosen in itertools.product(*lists.values()):
        explorer = Explorer(claim, fixtures, dict(zip(lists, chosen, strict=True)))
        try:
            explorer.cover(spent_budget)
            explorer.check_at_random()
        except Gap as gap:
            captured.gaps.append(str(gap))
        try:
            captured.launches += launches_of(claim, explorer.paths, explorer.choice)
        except Unsupported as error:
            captured.gaps.append(str(error))
        captured.notes += describe_refusals(explorer)
        captured.notes += sorted({note for path in explorer.paths for note in path.notes})
        unused -= {name for path in explorer.paths for name in path.used_tables}
        ever_returns |= any(not (path.refusal or path.is_excluded) for path in explorer.paths)
        if captured.gaps:
            return captured
    if not captured.launches:
        captured.gaps.append("the test launches no Triton kernel, so nothing was checked")
    elif not ever_returns:
        captured.gaps.append("the library refuses all sizes, so the test never reaches its end")
    captured.gaps += [f"`values` names '{name}', which no launch is given" for name in unused]
    return captured
