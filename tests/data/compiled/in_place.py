"""Triton kernels that overwrite what they load, with fewer elements than threads."""

import triton
import triton.language as tl


@triton.jit
def center(x, BLOCK: tl.constexpr):
    at = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(at)
    tl.store(at, values - tl.sum(values) / BLOCK)


@triton.jit
def divide_by_first(x, BLOCK: tl.constexpr):
    row = x + tl.program_id(0) * BLOCK
    at = row + tl.arange(0, BLOCK)
    tl.store(at, tl.load(at) / tl.load(row))


@triton.jit
def sum_backward(x, steps, stride, BLOCK: tl.constexpr):
    at = x + (steps - 1).to(tl.int64) * stride + tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for step in range(steps - 1, -1, -1):
        if step > 0:
            total += tl.load(at)
        tl.store(at, total)
        at -= stride
