"""A small library of Triton operators, for the tests to call as users call theirs."""

import torch
import triton
import triton.language as tl


@triton.jit
def scale_kernel(y, x, stride, factor, cols: tl.constexpr, WIDE: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64) if WIDE else tl.program_id(0)
    col = tl.arange(0, BLOCK)
    value = tl.load(x + row * stride + col, mask=col < cols)
    tl.store(y + row * stride + col, value * factor, mask=col < cols)


def scale(x, wide=True):
    x = x.contiguous()
    rows, cols = x.shape
    if cols > 4096:
        raise ValueError("a row must fit in one block")
    y = torch.empty_like(x)
    block = max(triton.next_power_of_2(cols), 2048)
    scale_kernel[(rows,)](y, x, x.stride(0), 2.0, cols, wide, BLOCK=block, num_warps=8)
    return y


def scale_nothing(rows, cols):
    return scale(torch.empty(rows, cols, device="cuda"))


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, wide_backward):
        ctx.wide = wide_backward
        return scale(x)

    @staticmethod
    def backward(ctx, gradient):
        return scale(gradient, ctx.wide), None


@triton.autotune([triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 256})], key=["n"])
@triton.heuristics({"EVEN": lambda arguments: arguments["n"] % 64 == 0})
@triton.jit
def gather_kernel(y, x, index, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = True if EVEN else at < n
    tl.store(y + at, tl.load(x + tl.load(index + at, mask=mask), mask=mask), mask=mask)


def gather(x, index):
    y = x.new_empty(index.shape)
    n = index.numel()
    gather_kernel[lambda config: (triton.cdiv(n, config["BLOCK"]),)](y, x, index, n)
    return y


@triton.jit
def put_kernel(y, at):
    tl.store(y + at, 0.0)


def put(y, at=0):
    put_kernel[(1,)](y, at)


@triton.jit
def put_at_kernel(y, index):
    tl.store(y + tl.load(index), 0.0)


def put_after(y, index):
    index += 1
    put_at_kernel[(1,)](y, index)


def put_and_give_up(y):
    put(y)
    raise NotImplementedError


BEFORE = tl.constexpr(int(torch.cuda.is_available()))


@triton.jit
def put_by_device_kernel(y):
    tl.store(y - BEFORE, 0.0)
