"""What wrappers do with a size that would otherwise fix it at one value, or refuse a symbol."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
import triton
from torch.utils._pytree import tree_leaves

from sliceproof.capture.trace import Trace

plain_lru_cache = functools.lru_cache


def bit_length(n: Any) -> int:
    """A plain integer with two guards."""
    magnitude, length = n if n >= 0 else -n, int(n.node.hint).bit_length()
    if not (1 << length) // 2 <= magnitude < 1 << length:
        raise AssertionError("the comparisons hold for the hint, and are made for their guards")
    return length


def holds_any(values: Any, kind: type) -> bool:
    return any(isinstance(leaf, kind) for leaf in tree_leaves(values))


def cached_for_plain_sizes(function: Callable[..., Any], cached: Any) -> Any:
    """A symbol has no hash, and a fake tensor must not outlive its run."""

    @functools.wraps(cached)
    def call(*arguments: Any, **named: Any) -> Any:
        if holds_any((arguments, named), torch.SymInt):
            return function(*arguments, **named)
        result = cached(*arguments, **named)
        if hasattr(Trace, "current") and holds_any(result, torch.Tensor):
            Trace.current.caches.add(cached)
        return result

    vars(call).update(cache_clear=cached.cache_clear, cache_info=cached.cache_info)
    return call


def lru_cache(maxsize: Any = 128, typed: bool = False) -> Any:
    if callable(maxsize):
        return lru_cache(typed=typed)(maxsize)

    def decorate(function: Callable[..., Any]) -> Any:
        cached = plain_lru_cache(maxsize, typed)(function)
        is_torchs = (getattr(function, "__module__", "") or "").startswith(("torch.", "sympy."))
        return cached if is_torchs else cached_for_plain_sizes(function, cached)

    return decorate


def install() -> None:
    """It must come before the library's import, which makes its caches."""

    def next_power_of_2(n: Any) -> Any:
        if not isinstance(n, torch.SymInt):
            return plain(n)
        return 1 << bit_length(n - 1) if n > 0 else plain(int(n))

    plain, triton.next_power_of_2.fn = triton.next_power_of_2.fn, next_power_of_2
    torch.SymInt.bit_length = bit_length
    vars(functools).update(lru_cache=lru_cache)
