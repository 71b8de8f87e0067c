"""Ways of writing a Triton kernel: block pointers, and descriptors from the host and the device."""

import triton
import triton.language as tl
from support import fails, floats, passes
from triton.tools.tensor_descriptor import TensorDescriptor

from sliceproof import Undecided, Violation, forall

SIZES = {"rows": range(1, 2**14 + 1), "cols": range(1, 2**14 + 1)}


def grid(rows, cols):
    return triton.cdiv(rows, 16), triton.cdiv(cols, 32)


@triton.jit
def copy_by_pointers(y, x, rows, cols, CHECKED: tl.constexpr):
    at = tl.program_id(0) * 16, tl.program_id(1) * 32
    source = tl.make_block_ptr(x, (rows, cols), (cols, 1), at, (16, 32), (1, 0))
    to = tl.make_block_ptr(y, (rows, cols), (cols, 1), at, (16, 32), (1, 0))
    tl.store(to, tl.load(source, boundary_check=CHECKED), boundary_check=(0, 1))


@triton.jit
def copy_by_descriptors(to, source):
    at = [tl.program_id(0) * 16, tl.program_id(1) * 32]
    to.store(at, source.load(at))


@triton.jit
def copy_by_own_descriptors(y, x, rows, cols):
    to = tl.make_tensor_descriptor(y, [rows, cols], [cols, 1], [16, 32])
    copy_by_descriptors(to, tl.make_tensor_descriptor(x, [rows, cols], [cols, 1], [16, 32]))


@passes("proved: .*bounds")
@forall(**SIZES)
def test_block_pointers(rows, cols):
    copy_by_pointers[grid(rows, cols)](floats(rows, cols), floats(rows, cols), rows, cols, (0, 1))


@fails(Violation, "bounds in copy_by_pointers at rows=1, cols=1:")
@forall(**SIZES)
def test_a_missing_boundary_check(rows, cols):
    copy_by_pointers[grid(rows, cols)](floats(rows, cols), floats(rows, cols), rows, cols, (0,))


@passes("proved: .*bounds", r"not checked where tensor_descriptor.py:\d+ raises")
@forall(**SIZES)
def test_descriptors_from_the_host(rows, cols):
    to, source = (TensorDescriptor.from_tensor(floats(rows, cols), [16, 32]) for _ in range(2))
    copy_by_descriptors[grid(rows, cols)](to, source)


@fails(Violation, "alignment in copy_by_own_descriptors at rows=1, cols=1: .*stride")
@forall(**SIZES)
def test_nothing_refuses_a_bad_stride_on_the_device(rows, cols):
    copy_by_own_descriptors[grid(rows, cols)](floats(rows, cols), floats(rows, cols), rows, cols)


@fails(Undecided, "only a module's own kernel, not .*<locals>.copy_by_pointers")
@forall(**SIZES)
def test_a_local_kernel_is_not_taken_for_its_namesake(rows, cols):
    @triton.jit
    def copy_by_pointers(y):
        tl.store(y - 1, 0)

    copy_by_pointers[grid(rows, cols)](floats(rows, cols))
