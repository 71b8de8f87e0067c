"""What wrappers do between a call and its launch."""

import functools

import library
import torch
from support import fails, floats, integers, passes

from sliceproof import Violation, forall


@functools.lru_cache
def padded(cols):
    return max(1 << (cols - 1).bit_length(), 1024)


@functools.cache
def workspace():
    return torch.zeros(4096, device="cuda")


@passes(r"paths: \d\d?,", "proved: .*bounds")
@forall(cols=range(1, 2049))
def test_caches_and_bit_tricks_keep_a_size_symbolic(cols):
    with torch.cuda.stream(torch.cuda.Stream()):
        y = floats((cols + 15) & ~15)
        library.scale_kernel[(1,)](y, workspace(), 0, 2.0, cols, True, BLOCK=padded(cols))


@torch.library.custom_op("example::scale", mutates_args=())
def scale(x: torch.Tensor) -> torch.Tensor:
    return library.scale(x, wide=False)


@fails(Violation, "overflow in scale_kernel at rows=524289")
@forall(rows=range(1, 2**20 + 1))
def test_a_custom_operator_is_followed(rows):
    scale(floats(rows, 4096).detach())


@fails(Violation, r"bounds in scale_kernel at rows=1, read_\w+=2")
@forall(rows=range(1, 100))
def test_what_the_host_reads_is_one_more_size(rows):
    count = integers(1).item()
    library.scale_kernel[(count,)](floats(rows, 8), floats(rows, 8), 8, 2.0, 8, True, BLOCK=8)


@fails(Violation, "uninitialized in scale_kernel at rows=1")
@forall(rows=range(1, 100))
def test_what_the_library_allocates_starts_uninitialized(rows):
    library.scale_nothing(rows, 4096)
