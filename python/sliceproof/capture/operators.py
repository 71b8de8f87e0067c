"""Follows torch's operators: what they put in each storage, and what the host reads back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import z3
from torch._subclasses import fake_tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from sliceproof.capture.calls import Contents
from sliceproof.capture.trace import Trace, storage_key

TORCHS_OWN = ("aten", "prim", "prims", "profiler")
# Each element of the result is one of the first argument's.
COPIES = ("clone", "_to_copy", "index", "index_select", "gather", "repeat", "flip")
ORDERS = ("sorted", "distinct")  # of `values`
# The last result holds indices along the argument `dim`.
SEARCHES = ("argmax", "argmin", "max", "min", "sort", "topk")
ALLOCATOR_ALIGN, STORAGE_SPACING = 512, 1 << 44
ONLY_WHEN_FAKE = (
    fake_tensor.DataDependentOutputException,
    fake_tensor.DynamicOutputShapeException,
    fake_tensor.UnsupportedOperatorException,
)

# Kernels of operators that are written in Python. On fake tensors torch would not run them.
python_kernels: dict[str, Callable[..., Any]] = {}


def index_range(name: str, given: dict[str, Any]) -> tuple[Any, Any] | None:
    """Where an operator that makes indices puts them: from the first to before the second."""
    if name in ("randint", "randint_like"):
        return given.get("low", 0), given["high"]
    if name == "randperm":
        return 0, given["n"]
    if name == "arange" and given.get("step", 1) > 0:
        return given.get("start", 0), given["end"]
    if name in SEARCHES and given.get("dim") is not None and given["self"].dim():
        return 0, given["self"].shape[given["dim"]]
    return None


def fits(values: tuple[tuple[str, Any], ...], dtype: Any) -> bool:
    """Whether these `values` still hold as this type. A bound that cannot be read may not."""
    trace, limits = Trace.current, torch.iinfo(dtype)
    sizes = {name: z3.Int(name) for name in trace.ranges}
    try:
        low, high = (dict(values)[end] for end in ("min", "max"))
        low, high = (eval(end, {}, sizes) if isinstance(end, str) else end for end in (low, high))
        return trace.decide(z3.And(low >= limits.min, high <= limits.max))
    except Exception:
        return False


def contents_after(name: str, given: dict[str, Any], result: Any, is_last: bool) -> Contents:
    trace = Trace.current
    if "empty" in name:
        return Contents(None)
    if "zeros" in name:
        return Contents("0")
    if result.dtype not in (torch.int32, torch.int64):
        return Contents()
    if name in COPIES and (known := trace.values_of(given["self"])):
        if result.dtype.itemsize < given["self"].dtype.itemsize and not fits(known, result.dtype):
            return Contents()
        keeps_order = name in ("clone", "_to_copy")
        return Contents(values=tuple(p for p in known if keeps_order or p[0] not in ORDERS))
    ends = index_range(name, given) if is_last else None
    if ends and all(isinstance(end, (int, torch.SymInt)) for end in ends) and ends[0] < ends[1]:
        made = ("min", trace.term(ends[0])), ("max", trace.term(ends[1] - 1))
        if result.dtype == torch.int64 or fits(made, result.dtype):
            return Contents(values=made)
    return Contents()


class Watcher(TorchDispatchMode):
    def __torch_dispatch__(self, op: Any, kinds: Any, args: Any = (), kwargs: Any = None) -> Any:
        trace, name, kwargs = Trace.current, op.overloadpacket.__name__, kwargs or {}
        if op.name() in python_kernels:
            with self:
                return python_kernels[op.name()](*args, **kwargs)
        if op.namespace not in TORCHS_OWN:
            trace.notes.add(f"{op.name()} is no Python, so its kernels were not checked")
        is_read = name == "_local_scalar_dense" and getattr(args[0], "constant", None) is None
        if name in ("equal", "allclose") or (is_read and args[0].dtype == torch.bool):
            return bool(trace.read_from_device(range(2)) == 1)
        if is_read and args[0].is_floating_point():
            trace.notes.add("a float that the host reads from a tensor is taken to be 1")
            return 1.0
        if is_read:
            return trace.read_from_device(range(2**31))
        with trace.stopping_at(*ONLY_WHEN_FAKE):
            result = op(*args, **kwargs)
        self.note_effects(op, args, kwargs, result)
        return result

    @staticmethod
    def note_effects(op: Any, args: Any, kwargs: dict[str, Any], result: Any) -> None:
        trace, parameters = Trace.current, op._schema.arguments
        given = {p.name: p.default_value for p in parameters if p.has_default_value()}
        given |= dict(zip((p.name for p in parameters), args, strict=False)) | kwargs
        for parameter in (p for p in parameters if p.alias_info and p.alias_info.is_write):
            for tensor in filter(storage_key, tree_leaves(given.get(parameter.name))):
                trace.set_contents(tensor, Contents())
        old = set(map(storage_key, tree_leaves((args, kwargs))))
        results = list(filter(storage_key, tree_leaves(result)))
        for tensor in (tensor for tensor in results if storage_key(tensor) not in old):
            name, is_last = op.overloadpacket.__name__, tensor is results[-1]
            trace.set_contents(tensor, contents_after(name, given, tensor, is_last))


def data_ptr(tensor: Any) -> Any:
    """Enough for a launcher to test alignment, or whether two tensors are one."""
    trace = Trace.current
    trace.storage_of(tensor)
    fresh = (len(trace.addresses) + 1) * STORAGE_SPACING + ALLOCATOR_ALIGN
    start = trace.addresses.setdefault(storage_key(tensor), fresh)
    return start + tensor.storage_offset() * tensor.element_size()


def install() -> None:
    """It must come before the library's import, which registers its operators."""
    register = torch.library.Library.impl

    def impl(library: Any, op: Any, fn: Any, dispatch_key: str = "", **options: Any) -> Any:
        key = dispatch_key or library.dispatch_key
        name = op if isinstance(op, str) else op.name()
        name = name if "::" in name else f"{library.ns}::{name}"
        is_general = key == "CompositeExplicitAutograd" and name.split("::")[0] not in TORCHS_OWN
        if key == "CUDA" or (is_general and name not in python_kernels):
            python_kernels[name] = fn
        return register(library, op, fn, dispatch_key, **options)

    torch.library.Library.impl = impl
    fake_tensor.FakeTensor.data_ptr = data_ptr
    fake_tensor.FakeTensor.numpy = lambda *arguments, **named: Trace.current.stop(
        "numpy() asks for what a tensor holds, which is not known"
    )
    torch.compiler.set_stance("force_eager")
