"""A launch and its arguments, in terms of the sizes."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import z3
from triton.runtime.jit import JITFunction

from sliceproof.capture.expressions import Term, value_at


@dataclass(frozen=True)
class Contents:
    """What is known of a storage, in a spec's keys."""

    init: str | None = "random"
    values: tuple[tuple[str, Any], ...] = ()


@dataclass(frozen=True)
class Pointer:
    storage: str  # the first parameter that points into it
    storage_bytes: Term
    dtype: Any
    offset: Term
    contents: Contents


@dataclass(frozen=True)
class Integer:
    value: Term
    is_wide: bool


class SampledFloat(float):
    """A float that depends on a size, at one point."""


@dataclass(frozen=True)
class Descriptor:
    """A TensorDescriptor. Its lists start with the outermost axis, and its strides count bytes."""

    base: Pointer
    shape: list[Term]
    strides: list[Term]
    block: list[int]


@dataclass(frozen=True)
class Tuple:
    items: list[Any]
    names: tuple[str, ...]  # of a named tuple's fields


@dataclass
class Call:
    """One launch. An argument is one of the above, or any other Python value."""

    kernel: Any
    cache_key: str  # Triton's hash of its code and its globals
    place: str
    grid: list[Term]
    arguments: dict[str, Any]
    options: dict[str, Any]
    config: str  # which of an autotuner's several it is, or empty
    read_only: list[str] = field(default_factory=list)  # a later launch relies on their values


def leaves(value: Any) -> Iterator[Any]:
    """Everything in a call, in order, with a mark for the shape of each container."""
    if dataclasses.is_dataclass(value) and type(value).__module__ == __name__:
        yield type(value)
        value = vars(value)
    if isinstance(value, (dict, list, tuple)):
        yield len(value)
        for item in value.items() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def terms_of(call: Call) -> list[Term]:
    return [leaf for leaf in leaves(call) if z3.is_expr(leaf)]


def mark_of(leaf: Any) -> Any:
    if z3.is_expr(leaf) or isinstance(leaf, SampledFloat):
        return type(leaf) is SampledFloat
    if isinstance(leaf, JITFunction):  # the test may load its module anew in each run
        return leaf.fn.__code__.co_filename, leaf.fn.__code__.co_firstlineno
    return repr(leaf)


def outline_of(call: Call) -> tuple[Any, ...]:
    """Two calls with one outline differ only in their terms, and in floats that sizes give."""
    return tuple(map(mark_of, leaves(call)))


def agree(symbolic: list[Call], plain: list[Call], point: Mapping[str, int]) -> bool:
    """Whether the first calls, at these sizes, are the second."""
    compared = set()
    for a, b in itertools.zip_longest(leaves(symbolic), leaves(plain)):
        if z3.is_expr(a) and z3.is_expr(b):
            pair = a.get_id(), b.get_id()
            if pair not in compared and value_at(a, point) != value_at(b, point):
                return False
            compared.add(pair)
        elif mark_of(a) != mark_of(b) and not isinstance(a, SampledFloat):
            return False
    return True
