"""One run of the test, at one point."""

from __future__ import annotations

import contextlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any, ClassVar, NoReturn

import torch
import triton
import z3
from torch._dynamo.source import ConstantSource
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv
from triton.tools import tensor_descriptor

from sliceproof.capture.calls import Call, Contents
from sliceproof.capture.expressions import Term, Unsupported, divisions_in, term_of, value_at

NOT_THE_USERS = tuple(f"{Path(m.__file__ or '').parent}/" for m in (torch, triton))
NOT_THE_USERS += (f"{Path(__file__).parents[1]}/",)


def user_frames() -> Iterator[FrameType]:
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if not frame.f_code.co_filename.startswith(NOT_THE_USERS):
            yield frame


def storage_key(value: Any) -> int | None:
    return value.untyped_storage()._cdata if isinstance(value, torch.Tensor) else None


@dataclass
class Storage:
    handle: Any  # keeps it alive, so that no other gets its key
    contents: Contents
    maker: FrameType | None = None  # the call into the library that gave it these contents
    outdated: tuple[str, ...] = ()  # the test's names for it when the library overwrote it
    # The launches that were given it since it got these contents, and their names for it.
    users: list[tuple[Call, str]] = field(default_factory=list)


@dataclass
class Trace:
    """Unless it is symbolic, its sizes are plain integers, which checks the other kind."""

    point: dict[str, int]
    is_symbolic: bool
    tables: Mapping[str, Mapping[str, Any]]  # `values`, by the name of a parameter or a variable

    ranges: dict[str, range] = field(default_factory=dict)
    guard: Term = None  # holds at the sizes that take this path
    calls: list[Call] = field(default_factory=list)
    occasions: list[int] = field(default_factory=list)  # an autotuner's calls share one
    notes: set[str] = field(default_factory=set)
    used_tables: set[str] = field(default_factory=set)
    addresses: dict[int | None, int] = field(default_factory=dict)  # those that were asked for
    caches: set[Any] = field(default_factory=set)  # of the library's, that hold its tensors
    equalities: set[tuple[str, Any]] = field(default_factory=set)  # among the guards, by place
    decisions: list[Term] = field(default_factory=list)  # guards that are not torch's
    texts: list[str] = field(default_factory=list)  # where a size was written out
    failure: Exception | None = None
    is_excluded: bool = False
    refusal: str = ""  # the library's own

    current: ClassVar[Trace]

    def run(self, test: Callable[..., bool], sizes: Mapping[str, range], body: Any) -> None:
        """`test` takes the sizes, and returns whether they met the assumptions."""
        Trace.current = self
        self.body = inspect.unwrap(body).__code__
        self.shapes = ShapeEnv(duck_shape=False, specialize_zero_one=False)
        self.symbols: dict[Any, Term] = {}
        self.terms: dict[Any, Term] = {}
        self.storages: dict[int | None, Storage] = {}
        mode = FakeTensorMode(shape_env=self.shapes, allow_non_fake_inputs=True)
        mode.cache_enabled = False  # each path has its own symbols, so entries only cost time
        with mode:
            try:
                self.is_excluded = not test(**{n: self.size(n, r) for n, r in sizes.items()})
            except Exception as error:
                self.refusal = self.as_refusal(error)
                self.failure = None if self.failure is error else self.failure
        if self.failure:
            raise self.failure
        if self.texts and not self.refusal:
            raise Unsupported(f"{self.texts[0]} makes text of a size; give that size as a list")
        for cache in self.caches:
            cache.cache_clear()
        self.equalities = {(str(g.sloc), g.expr) for g in self.shapes.guards if g.expr.is_Equality}
        guards = [self.term(guard.expr) for guard in self.shapes.guards] + self.decisions
        divisors = [inner.arg(1) for term in self.terms.values() for inner in divisions_in(term)]
        if any(value_at(divisor, self.point) <= 0 for divisor in divisors):
            raise Unsupported("a size is divided by a number that is not positive")
        self.guard = z3.And(guards + [one > 0 for one in divisors if not z3.is_int_value(one)])
        del self.shapes, self.storages

    @contextlib.contextmanager
    def stopping_at(self, *kinds: type[Exception]) -> Iterator[None]:
        """A wrapper that catches such an error goes on as it would not on a GPU."""
        try:
            yield
        except kinds as error:
            self.failure = self.failure or error
            raise

    def stop(self, why: str) -> NoReturn:
        with self.stopping_at(Unsupported):
            raise Unsupported(why)

    def decide(self, condition: Term) -> bool:
        holds = bool(value_at(condition, self.point))
        self.decisions.append(condition if holds else z3.Not(condition))
        return holds

    def as_refusal(self, error: Exception) -> str:
        """Only the library's own `raise` or `assert` says that it does not take these sizes."""
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        last = traceback.extract_tb(error.__traceback__)[-1]
        is_foreign = last.filename.startswith(NOT_THE_USERS) or frame.f_code is self.body
        is_foreign |= isinstance(error, AssertionError) and last.filename == self.body.co_filename
        if is_foreign and last.filename != tensor_descriptor.__file__:
            raise error
        if not isinstance(error, AssertionError) and not (last.line or "").startswith("raise"):
            raise error
        return f"{Path(last.filename).name}:{line} raises {type(error).__name__}"

    def size(self, name: str, values: range) -> Any:
        self.ranges[name] = values
        hint = self.point.setdefault(name, values[min(1, len(values) - 1)])
        if not self.is_symbolic:
            return hint
        # torch drops the max(1, n) from its strides only for a symbol that is declared positive.
        symbol = self.shapes.create_symbol(
            hint,
            ConstantSource(name),
            DimDynamic.DYNAMIC,
            positive=values[0] > 0 or None,
            do_not_specialize_zero_one=True,
        )
        self.symbols[symbol] = z3.Int(name)
        self.shapes.constrain_symbol_range(symbol, values[0], values[-1])
        return self.shapes.create_symintnode(symbol, hint=hint)

    def read_from_device(self, values: range) -> Any:
        """What the host reads from a tensor may be anything, so it is one more size."""
        frame = next(user_frames())
        kind = "read" if len(values) > 2 else "flag"
        stem = f"{kind}_{frame.f_code.co_name.strip('_<>')}_{frame.f_lineno}_"
        if len(values) > 2:
            place = f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
            self.notes.add(f"the integer that {place} reads is taken to be from 0 to 2^31 - 1")
        return self.size(f"{stem}{sum(name.startswith(stem) for name in self.ranges) + 1}", values)

    def term(self, value: Any) -> Term:
        expression = value.node.expr.expand() if isinstance(value, torch.SymInt) else value
        key = type(expression), expression
        if key not in self.terms:
            self.terms[key] = term_of(expression, self.symbols)
        return self.terms[key]

    def storage_of(self, tensor: Any) -> Storage:
        unknown = Storage(tensor.untyped_storage(), Contents())
        return self.storages.setdefault(storage_key(tensor), unknown)

    def set_contents(self, tensor: Any, contents: Contents) -> None:
        maker = self.library_call()
        outdated = tuple(self.variables_of(tensor)) if maker else ()
        self.storages[storage_key(tensor)] = Storage(
            tensor.untyped_storage(), contents, maker, outdated
        )

    def variables_of(self, tensor: Any) -> list[str]:
        """The test's own names for a tensor's storage."""
        frames = (frame for frame in user_frames() if frame.f_code is self.body)
        variables = (pair for frame in frames for pair in frame.f_locals.items())
        key = storage_key(tensor)
        return [n for n, value in variables if storage_key(value) == key] if self.tables else []

    def library_call(self) -> FrameType | None:
        """The running call that the test's own file made, if any."""
        call = None
        for frame in user_frames():
            if frame.f_code.co_filename == self.body.co_filename:
                break
            call = frame
        return call

    def init_of(self, tensor: Any) -> str | None:
        """Whatever the test has had in its hands is an input, even if `torch.empty` made it."""
        storage = self.storage_of(tensor)
        is_the_librarys = storage.maker and storage.maker is self.library_call()
        return storage.contents.init if is_the_librarys else "random"

    def values_of(self, tensor: Any, parameter: str = "") -> tuple[tuple[str, Any], ...]:
        """`values` goes by the kernel's name for a tensor, or by the test's own variable."""
        storage = self.storage_of(tensor)
        names = [parameter, *(n for n in self.variables_of(tensor) if n not in storage.outdated)]
        if given := [name for name in names if name in self.tables]:
            self.used_tables.update(given)
            return tuple(self.tables[given[0]].items())
        # What an operator put there still holds only if no launch has written it since.
        for call, name in storage.users if storage.contents.values else ():
            call.read_only = sorted({*call.read_only, name})
        return storage.contents.values
