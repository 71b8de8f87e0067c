"""Where a run on fake tensors could part from one on a GPU. None of these may pass unseen."""

import contextlib
import sys

import library
import pytest
import torch
from support import fails, floats, integers, passes

from sliceproof import Undecided, Violation, forall
from sliceproof.protocol import Capture, Launch
from sliceproof.verdict import judge

N = range(1, 10000)
STRAY = r"bounds in put_kernel at n=\d+.*: y\[-1\]"


@pytest.mark.skipif(torch.cuda.is_available(), reason="the compiler must find no GPU")
@fails(Undecided, "gives another 'put_by_device_kernel'")
@forall(n=N)
def test_a_kernel_that_depends_on_the_device(n):
    library.put_by_device_kernel[(1,)](floats(n))


@fails(Undecided, r"numpy\(\) asks")
@forall(n=N)
def test_an_error_of_fake_tensors_that_the_wrapper_catches(n):
    with contextlib.suppress(Exception):
        library.put(floats(n))
        library.put(floats(n), int(integers(1).cpu().numpy()[0]))


@fails(Undecided, r"test_gaps.py:\d+ makes text of a size")
@forall(n=N)
def test_a_table_by_the_text_of_a_size(n):
    library.put(floats(n), {"777": -1}.get(f"{n}", 0))


@passes("proved: .*bounds")
@forall(n=N)
def test_a_size_may_be_printed(n):
    print(f"{n}")
    library.put(floats(n))


@fails(Undecided, "refuses all sizes")
@forall(n=N)
def test_a_library_that_never_returns(n):
    library.put_and_give_up(floats(n))


def assert_small(n):
    assert n < 5


@fails(Undecided, "capture stopped: AssertionError")
@forall(n=N)
def test_a_helper_of_the_tests_refuses_nothing(n):
    library.put(floats(n))
    assert_small(n)


@fails(Undecided, "other sizes")
@forall(n=range(1, 3 if "sliceproof.capture.explore" in sys.modules else 9))
def test_sizes_that_only_pytests_process_has(n):
    library.put(floats(n))


@fails(Undecided, "a hook")
@forall(n=N)
def test_a_hook(n):
    (floats(n) * 2).grad_fn.register_hook(print)


class Twice(torch.autograd.Function):
    """Only its second derivative strays."""

    @staticmethod
    def forward(ctx, x, order):
        ctx.order = order
        ctx.save_for_backward(x)
        library.put(x, -(order == 2))
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return gradient * Twice.apply(*ctx.saved_tensors, ctx.order + 1), None


@fails(Violation, STRAY)
@forall(n=N)
def test_a_second_derivative(n):
    x = floats(n)
    (gradient,) = torch.autograd.grad(Twice.apply(x, 0).sum(), x, create_graph=True)
    (gradient + x).sum().backward()


@fails(Violation, STRAY)
@forall(n=N)
def test_a_kernel_in_place_of_one_of_torchs(n):
    with torch.library._scoped_library("aten", "IMPL") as overrides:
        overrides.impl("sin", lambda x: library.put(x, -1) or x.clone(), "CUDA")
        floats(n).detach().sin()


@fails(Violation, STRAY)
@forall(n=N)
def test_one_line_that_reads_a_flag_or_a_number(n):
    read = (integers(1).bool() if n < 5 else integers(1)).item()
    library.put(floats(8), -1 if n >= 5 and read == 777 else 0)


@fails(Undecided, "a loaded value")
@forall(n=N, values={"table": {"min": 0, "max": "n - 1"}})
def test_indices_that_the_library_changes(n):
    table = integers(1)
    library.put_after(floats(n), table)


@fails(Undecided, "a loaded value")
@forall(n=range(1, 2**32))
def test_indices_that_are_narrowed(n):
    library.put_at_kernel[(1,)](floats(n), torch.randint(n, (1,), device="cuda").int())


def judge_configs(*configs, host=""):
    """Each is a list's value, a path, and whether the config fits there."""
    overrun = {"check": "limits", "status": "violated", "message": "shared memory", "params": {}}
    launches = [
        Launch("k", "k.py:1", {"host": host}, {}, {"dim": dim}, "N=1", {(path, 0)})
        for dim, path, _ in configs
    ]
    reports = [
        {"verdict": "ok", "checks": []} if fits else {"verdict": "violated", "checks": [overrun]}
        for _, _, fits in configs
    ]
    return judge(Capture(launches), reports, recheck=None)


def test_a_config_is_left_out_only_where_another_fits():
    assert "left out" in judge_configs(("64", 0, True), ("64", 0, False))
    for elsewhere in (("256", 0, False), ("64", 1, False)):
        with pytest.raises(Violation):
            judge_configs(("64", 0, True), elsewhere)
    with pytest.raises(Undecided, match="at some sizes"):
        judge_configs(("64", 0, True), ("64", 0, False), host="int K = n;")
