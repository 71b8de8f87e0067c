"""Stands in for Triton's launcher, and notes each launch in the current trace."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch
import triton
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.jit import JITFunction, KernelInterface
from triton.tools.tensor_descriptor import TensorDescriptor

from sliceproof.capture.calls import (
    Call,
    Contents,
    Descriptor,
    Integer,
    Pointer,
    SampledFloat,
    Tuple,
)
from sliceproof.capture.expressions import Unsupported
from sliceproof.capture.trace import Trace, storage_key, user_frames

INT32 = range(-(2**31), 2**31)

Choice = tuple[Any, dict[str, Any], str]  # a kernel, its arguments and options, and their config


class Arguments:
    """Reads those of one launch."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.names: dict[int | None, str] = {}  # of the storages

    def pointer(self, tensor: Any, parameter: str) -> Pointer:
        if not tensor.is_cuda and not tensor.is_pinned():
            raise Unsupported(f"'{parameter}' is a tensor on the {tensor.device}, not on the GPU")
        return Pointer(
            self.names.setdefault(storage_key(tensor), parameter),
            self.trace.term(tensor.untyped_storage().nbytes()),
            tensor.dtype,
            self.trace.term(tensor.storage_offset()),
            Contents(self.trace.init_of(tensor), self.trace.values_of(tensor, parameter)),
        )

    def descriptor(self, given: Any, parameter: str) -> Descriptor:
        if given.padding != "zero":
            raise Unsupported(f"the descriptor '{parameter}' pads with NaN, which no spec can say")
        return Descriptor(
            self.pointer(given.base, f"{parameter}_base"),
            [self.trace.term(size) for size in given.shape],
            [self.trace.term(stride * given.base.dtype.itemsize) for stride in given.strides],
            [int(side) for side in given.block_shape],
        )

    def integer(self, value: Any, parameter: str) -> Integer:
        """Triton picks the width by the value."""
        is_wide = not (value >= INT32.start and value < INT32.stop)
        if is_wide and self.trace.addresses and value >= min(self.trace.addresses.values()):
            raise Unsupported(f"'{parameter}' comes from data_ptr(); pass the tensor itself")
        return Integer(self.trace.term(value), is_wide)

    def read(self, value: Any, name: str, is_constexpr: bool = False) -> Any:
        if isinstance(value, torch.Tensor):
            return self.pointer(value, name)
        if isinstance(value, TensorDescriptor):
            return self.descriptor(value, name)
        if isinstance(value, (bool, torch.SymBool)):
            return bool(value)
        if isinstance(value, (int, torch.SymInt)):
            return self.integer(value, name)
        if isinstance(value, torch.SymFloat):
            self.trace.notes.add(f"the float '{name}' depends on a size, and is taken at one value")
            return SampledFloat(value.node.hint)
        if isinstance(value, tuple) and is_constexpr:
            return tuple(int(one) if isinstance(one, torch.SymInt) else one for one in value)
        if isinstance(value, tuple):
            items = [self.read(item, f"{name}_{place}") for place, item in enumerate(value)]
            return Tuple(items, getattr(value, "_fields", ()))
        if isinstance(value, triton.language.constexpr) and is_constexpr:
            return self.read(value.value, name, is_constexpr)
        return value


def choices(kernel: Any, named: dict[str, Any], config: str = "") -> Iterator[Choice]:
    """Each of an autotuner's configs that survives pruning is a launch of its own."""
    if isinstance(kernel, Heuristics):
        for name, choose in kernel.values.items():
            named = named | {name: choose(named)}
        yield from choices(kernel.fn, named, config)
    elif isinstance(kernel, Autotuner):
        kernel.nargs = named
        configs = kernel.prune_configs(named) if len(kernel.configs) > 1 else kernel.configs
        for one in configs:
            chosen = named | one.all_kwargs()
            if one.pre_hook:
                one.pre_hook(chosen)
            words = ", ".join(f"{name}={value}" for name, value in one.all_kwargs().items())
            yield from choices(kernel.fn, chosen, words if len(configs) > 1 else config)
    else:
        yield kernel, named, config


def call_of(reader: Arguments, choice: Choice, grid: Any) -> Call | None:
    kernel, named, config = choice
    if kernel.fn.__qualname__ != kernel.fn.__name__:
        raise Unsupported(
            f"a spec can name only a module's own kernel, not {kernel.fn.__qualname__}"
        )
    bound = kernel.signature.bind(**{n: v for n, v in named.items() if n in kernel.arg_names})
    bound.apply_defaults()
    extents = grid(dict(bound.arguments)) if callable(grid) else grid
    if any(extent == 0 for extent in extents):  # Triton launches nothing
        return None
    frame = next(user_frames())
    return Call(
        kernel,
        kernel.cache_key,
        f"{frame.f_code.co_filename}:{frame.f_lineno}",
        [reader.trace.term(extent) for extent in extents],
        {
            p.name: reader.read(bound.arguments[p.name], p.name, p.is_constexpr)
            for p in kernel.params
        },
        {
            name: int(value) if isinstance(value, torch.SymInt) else value
            for name, value in named.items()
            if name not in kernel.arg_names and value is not None
        },
        config,
    )


def launch(trace: Trace, kernel: Any, grid: Any, named: dict[str, Any]) -> None:
    uses, first = [], len(trace.calls)
    for choice in choices(kernel, named):
        reader = Arguments(trace)
        if call := call_of(reader, choice, grid):
            trace.calls.append(call)
            trace.occasions.append(first)
            uses += [(trace.storages[key], call, name) for key, name in reader.names.items()]
    for storage, call, name in uses:  # the kernel may have written any of them
        storage.contents = replace(storage.contents, init="random")
        storage.users.append((call, name))


def install() -> None:
    def run(kernel: Any, *arguments: Any, grid: Any, warmup: bool = False, **named: Any) -> None:
        with Trace.current.stopping_at(Exception):
            if warmup:
                raise Unsupported("warmup() asks for the compiled kernel, which needs a GPU")
            listed = dict(zip(kernel.arg_names, arguments, strict=False))
            launch(Trace.current, kernel, grid, listed | named)

    # A library's own autotuner may hash the sizes in its `run`, so a subscript goes round that.
    KernelInterface.__getitem__ = lambda kernel, grid: (
        lambda *arguments, **named: run(kernel, *arguments, grid=grid, **named)
    )
    JITFunction.run = Autotuner.run = Heuristics.run = run
