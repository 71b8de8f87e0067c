"""Triton kernels that take tensor descriptors and tuples."""

import triton
import triton.language as tl


@triton.jit
def double_blocks(to, source):
    at = [tl.program_id(0) * to.block_shape[0], tl.program_id(1) * to.block_shape[1]]
    to.store(at, 2 * source.load(at))


@triton.jit
def double_on_device(y, x, rows, cols, stride, ROWS: tl.constexpr, COLS: tl.constexpr):
    to = tl.make_tensor_descriptor(y, [rows, cols], [cols, 1], [ROWS, COLS])
    source = tl.make_tensor_descriptor(x, [rows, cols], [stride, 1], [ROWS, COLS])
    double_blocks(to, source)


@triton.jit
def multiply_on_device(c, a, b):
    to = tl.make_tensor_descriptor(c, [64, 64], [64, 1], [64, 64])
    left = tl.make_tensor_descriptor(a, [64, 256], [256, 1], [64, 64])
    right = tl.make_tensor_descriptor(b, [64, 256], [256, 1], [64, 64])
    total = tl.zeros([64, 64], tl.float32)
    for k in range(0, 256, 64):
        total = tl.dot(left.load([0, k]), right.load([0, k]).T, total)
    to.store([0, 0], total)


@triton.jit
def add_rows(out, inputs, BLOCK: tl.constexpr):
    col = tl.arange(0, BLOCK)
    total = tl.zeros([BLOCK], tl.float32)
    for i in tl.static_range(len(inputs)):
        x, strides = inputs[i]
        total += tl.load(x + tl.program_id(0) * strides[0] + col * strides[1], col < out.cols)
    tl.store(out.data + tl.program_id(0) * out.cols + col, total, col < out.cols)
