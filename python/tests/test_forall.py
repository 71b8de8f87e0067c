"""`forall` and its arguments, on the operators of library.py."""

import time

import library
import torch
from support import fails, floats, integers, passes

from sliceproof import Undecided, Violation, forall

TABLE = {"min": 0, "max": "n - 1"}


@passes(
    "proved: .*overflow, bounds",
    r"library.py:\d+ raises ValueError: 4097<=cols<=8192",
    "'cols' was compiled as an argument",
)
@forall(rows=range(1, 2**20 + 1), cols=range(1, 2**13 + 1))
def test_a_right_operator_passes_and_says_what_it_refuses(rows, cols):
    x = floats(rows, cols)
    (library.Scale.apply(x, True) + x).sum().backward()
    assert x.grad.shape == x.shape


@fails(
    Violation,
    "overflow in scale_kernel at rows=524289, cols=4096",
    r"kernel: .*library.py:\d+: value = tl.load",
    r"launch: .*library.py:\d+: scale_kernel",
)
@forall(rows=range(1, 2**20 + 1), cols=[4096])
def test_an_offset_of_32_bits_in_the_backward_pass_is_found(rows, cols):
    library.Scale.apply(floats(rows, cols), False).sum().backward()


@passes("proved: .*overflow")
@forall(
    rows=range(1, 2**20 + 1), cols=[4096], assume=["rows * cols <= 1 << 31", lambda rows: rows > 1]
)
def test_an_assumption_leaves_sizes_out(rows, cols):
    library.scale(floats(rows, cols), wide=False)


@passes(r"allowed: overflow at .*library.py")
@forall(rows=range(1, 2**20 + 1), allow=[{"check": "overflow", "reason": "Rows are few."}])
def test_a_finding_can_be_allowed(rows):
    library.scale(floats(rows, 4096), wide=False)


@fails(Violation, r"bounds in gather_kernel \(BLOCK=256.* at n=64:")
@forall(n=range(1, 1000), values={"table": TABLE}, assume="n != 1 && n != 2")
def test_every_config_is_checked(n):
    table = integers(n)
    library.gather(floats(n), table)


@passes("proved: .*bounds")
@forall(n=range(256, 2**20, 256), values={"index": TABLE})
def test_values_go_by_the_kernels_name_too(n):
    library.gather(floats(n), integers(n))


@passes("proved: .*bounds")
@forall(n=range(256, 2**20, 256))
def test_an_operator_that_makes_indices_gives_their_values(n):
    library.gather(floats(n), torch.randperm(n, device="cuda").int())


@fails(Undecided, "bounds: .* a loaded value", "say under `values`", "`values` names 'tabel'")
@forall(n=range(256, 2**20, 256), values={"tabel": TABLE})
def test_an_index_without_values_may_be_anything(n):
    library.gather(floats(n), integers(n))


@fails(Undecided, "launches no Triton kernel")
@forall(n=range(1, 10))
def test_no_launch_is_no_pass(n):
    torch.compile(lambda x: x.sin())(floats(n))


@fails(Undecided, r"more than max_paths=3 paths. .*test_forall.py:\d+.* as a list")
@forall(n=range(1, 10), max_paths=3)
def test_spent_paths_are_no_pass(n):
    int(n)


@fails(Undecided, "more than timeout=0.2 seconds")
@forall(n=range(1, 10), timeout=0.2)
def test_spent_time_is_no_pass(n):
    time.sleep(0.1 * int(n))


@fails(Undecided, "a run on plain integers does not make the captured launches")
@forall(cols=range(1, 10))
def test_a_branch_that_leaves_no_guard_is_noticed(cols):
    library.scale(floats(2 if isinstance(cols, int) else 3, cols))


@fails(Undecided, "at n=3, capture stopped", "ZeroDivisionError")
@forall(n=range(1, 10))
def test_an_exception_is_no_refusal(n):
    library.scale(floats(1 // (0 if n == 3 else 1), 8))
