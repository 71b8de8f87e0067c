"""Finds the launches that one spec can stand for, since each spec costs a compile and a proof."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import z3

from sliceproof.capture.calls import Call, outline_of, terms_of
from sliceproof.capture.expressions import Term, divisions_in, names_in
from sliceproof.capture.region import solver_for, within
from sliceproof.capture.trace import Trace


@dataclass
class Family:
    """A call, and the paths that make it."""

    call: Call
    terms: list[Term]
    paths: dict[int, Trace]
    occasions: set[tuple[int, int]]  # each a path, and a launch on it

    @property
    def ranges(self) -> dict[str, range]:
        return {name: one for path in self.paths.values() for name, one in path.ranges.items()}

    @property
    def guards(self) -> list[Term]:
        return [path.guard for _, path in sorted(self.paths.items())]


def stands_for(general: Family, special: Family) -> bool:
    """torch takes another path where a size is 1, and there writes the size as that number."""
    pairs = [(a, b) for a, b in zip(general.terms, special.terms, strict=True) if not a.eq(b)]
    if any(z3.is_int_value(a) and z3.is_int_value(b) for a, b in pairs):
        return False
    differences = [a != b for a, b in pairs]
    differences += [inner.arg(1) <= 0 for a, _ in pairs for inner in divisions_in(a)]
    solver = solver_for(within(special.ranges), z3.Or(special.guards), z3.Or(differences))
    return bool(solver.check() == z3.unsat)


def families_of(paths: list[Trace]) -> list[Family]:
    alike: dict[Any, dict[tuple[int, ...], Family]] = {}
    for number, path in enumerate(paths):
        for call, occasion in zip(path.calls, path.occasions, strict=True):
            terms = terms_of(call)
            known = alike.setdefault(outline_of(call), {})
            key = tuple(term.get_id() for term in terms)  # Z3 keeps one copy of each term
            family = known.setdefault(key, Family(call, terms, {}, set()))
            family.paths[number] = path
            family.occasions.add((number, occasion))
    families: list[Family] = []
    for known in alike.values():
        kept: list[Family] = []
        for one in sorted(known.values(), key=lambda f: -sum(len(names_in(t)) for t in f.terms)):
            if general := next((other for other in kept if stands_for(other, one)), None):
                general.paths |= one.paths
                general.occasions |= one.occasions
            else:
                kept.append(one)
        families += kept
    return families
