"""What wrappers do with a size that would otherwise fix it at one value, or refuse a symbol."""

from __future__ import annotations

import ast
import functools
import linecache
import re
import sys
from collections.abc import Callable
from typing import Any

import torch
import triton
from torch.utils._pytree import tree_leaves

from sliceproof.capture.trace import NOT_THE_USERS, Trace

plain_lru_cache = functools.lru_cache
plain_repr = torch.SymInt.__repr__

# How a statement starts whose text is only for people to read.
MESSAGE = re.compile(
    r"(raise|assert)\b|(with )?[\w.]*\b(print|log|warn\w*|debug|info|error|_check\w*|_assert"
    r"|record_function|nvtx\.\w+)\("
)


def bit_length(n: Any) -> int:
    """A plain integer with two guards."""
    magnitude, length = n if n >= 0 else -n, int(n.node.hint).bit_length()
    if not (1 << length) // 2 <= magnitude < 1 << length:
        raise AssertionError("the comparisons hold for the hint, and are made for their guards")
    return length


@functools.cache
def is_message(file: str, line: int) -> bool:
    nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    around = [
        n for n in nodes if isinstance(n, ast.stmt) and n.lineno <= line <= (n.end_lineno or 0)
    ]
    return bool(around and MESSAGE.match(ast.unparse(around[-1])))


def text_of(n: Any) -> str:
    """It is the symbol's name, so a table that is looked up by it leaves no guard."""
    frame = sys._getframe(1)
    file, line = frame.f_code.co_filename, frame.f_lineno
    is_users = not file.startswith(NOT_THE_USERS) and not file.endswith("logging/__init__.py")
    if is_users and not n.node.expr.is_number and not is_message(file, line):
        Trace.current.texts.append(f"{file}:{line}")
    return str(plain_repr(n))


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
    torch.SymInt.__repr__ = text_of
    vars(functools).update(lru_cache=lru_cache)
