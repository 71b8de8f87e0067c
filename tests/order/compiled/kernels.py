import triton
import triton.language as tl


@triton.jit
def running_sum(x, y, totals, cols, BLOCK: tl.constexpr, SLIP: tl.constexpr):
    row = tl.program_id(0)
    carry = 0.0
    for start in range(0, cols, BLOCK):
        at = start + tl.arange(0, BLOCK)
        values = tl.load(x + row * cols + at, mask=at < cols, other=0.0)
        tl.store(y + row * cols + at, tl.cumsum(values, 0) + carry, mask=at < cols)
        carry += tl.sum(values, 0)
    tl.store(totals + (row % 100 if SLIP else row), carry)


@triton.jit
def split_product(a, b, c, m, n, k, B: tl.constexpr, SLIP: tl.constexpr):
    rows = tl.program_id(0) * B + tl.arange(0, B)
    cols = tl.program_id(1) * B + tl.arange(0, B)
    total = tl.zeros([B, B], dtype=tl.float32)
    for start in range(tl.program_id(2) * 32, k, tl.num_programs(2) * 32):
        at = start + tl.arange(0, 32)
        left = tl.load(
            a + rows[:, None] * k + at[None, :],
            mask=(rows[:, None] < m) & (at[None, :] < k),
            other=0.0,
        )
        right = tl.load(
            b + at[:, None] * n + cols[None, :],
            mask=(at[:, None] < k) & (cols[None, :] < n),
            other=0.0,
        )
        total = tl.dot(left, right, total)
    inside = (rows[:, None] < m) & (cols[None, :] < n)
    if SLIP:
        tl.store(c + rows[:, None] * n + cols[None, :], total, mask=inside)
    else:
        tl.atomic_add(c + rows[:, None] * n + cols[None, :], total, mask=inside, sem="relaxed")


@triton.jit
def norm_backward(x, dy, dw, rows, cols, share, BLOCK: tl.constexpr, SLIP: tl.constexpr):
    at = tl.arange(0, BLOCK)
    first = tl.program_id(0) * share
    total = tl.zeros([BLOCK], dtype=tl.float32)
    for row in range(first, tl.minimum(first + share, rows)):
        mask = at < (tl.minimum(cols + 16, (rows - row) * cols) if SLIP else cols)
        value = tl.load(x + row * cols + at, mask=mask, other=0.0)
        grad = tl.load(dy + row * cols + at, mask=mask, other=0.0)
        mean = tl.sum(value * grad, 0) / cols
        tl.store(dy + row * cols + at, grad - value * mean, mask=mask)
        total += value * grad
    tl.store(dw + tl.program_id(0) * cols + at, total, mask=at < cols)
