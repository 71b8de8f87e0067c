"""The Triton kernels of the benchmark.

As a script, with TRITON_INTERPRET=1, it prints how many seconds one launch of a kernel takes.
"""

import sys
import time

import triton
import triton.language as tl


@triton.jit
def add(z, x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n
    tl.store(z + at, tl.load(x + at, mask=inside) + tl.load(y + at, mask=inside), mask=inside)


@triton.jit
def softmax(y, x, cols, BLOCK: tl.constexpr):
    at = tl.program_id(0) * cols + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < cols
    values = tl.load(x + at, mask=inside, other=-float("inf"))
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(y + at, powers / tl.sum(powers, axis=0), mask=inside)


@triton.jit
def matmul(c, a, b, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    col = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for at in range(0, n, DEPTH):
        depth = at + tl.arange(0, DEPTH)
        left = tl.load(a + row * n + depth[None, :], mask=(row < n) & (depth[None, :] < n), other=0)
        right = tl.load(
            b + depth[:, None] * n + col, mask=(col < n) & (depth[:, None] < n), other=0
        )
        total = tl.dot(left, right, total)
    tl.store(c + row * n + col, total.to(tl.float16), mask=(row < n) & (col < n))


def interpret(name: str) -> float:
    """Passes plain pointers, so that it needs no torch."""
    import numpy as np
    from triton.runtime.interpreter import TensorHandle

    count = 1 << 22
    arrays = np.random.default_rng(0).random((3, count), np.float32)
    is_half = name == "matmul"
    arrays = arrays.astype(np.float16) if is_half else arrays
    pointer = tl.pointer_type(tl.float16 if is_half else tl.float32)
    x, y, z = (
        tl.tensor(TensorHandle(np.array([row.ctypes.data], np.uint64), pointer), pointer)
        for row in arrays
    )
    started = time.perf_counter()
    if name == "add":
        add[(count // 1024,)](z, x, y, count, BLOCK=1024)
    elif name == "matmul":
        matmul[(8, 8)](z, x, y, tl.constexpr(512), TILE=64, DEPTH=32)
    else:
        softmax[(1024,)](y, x, 4096, BLOCK=4096)
    return time.perf_counter() - started


if __name__ == "__main__":
    print(interpret(sys.argv[1]))
