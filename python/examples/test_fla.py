"""Operators of flash-linear-attention, unedited, forward and backward, under every config."""

import pytest

from sliceproof import forall

torch = pytest.importorskip("torch")
pytest.importorskip("fla")

from fla.modules.norm.l2norm import l2norm
from fla.ops.hgrn import fused_recurrent_hgrn


def leaf(*shape):
    return torch.empty(shape, device="cuda", dtype=torch.bfloat16, requires_grad=True)


@forall(rows=range(1, 2**20 + 1), cols=range(1, 2**15 + 1))
def test_l2norm(rows, cols):
    y = l2norm(leaf(rows, cols))
    y.backward(torch.empty_like(y))


@forall(batch=range(1, 65), seq=range(1, 2**17 + 1), dim=range(1, 8193))
def test_hgrn(batch, seq, dim):
    y, _ = fused_recurrent_hgrn(leaf(batch, seq, dim), leaf(batch, seq, dim))
    y.backward(torch.empty_like(y))
