"""Operators of flash-linear-attention, unedited, forward and backward, under every config."""

import pytest

from sliceproof import forall

torch = pytest.importorskip("torch")
pytest.importorskip("fla")

from fla.ops.gla import fused_recurrent_gla
from fla.ops.hgrn import fused_recurrent_hgrn


def leaf(*shape):
    return torch.empty(shape, device="cuda", dtype=torch.bfloat16, requires_grad=True)


@forall(batch=range(1, 65), seq=range(1, 2**17 + 1), dim=[64, 128])
def test_gla(batch, seq, dim):
    q, k, v, gate = (leaf(batch, seq, 16, dim) for _ in range(4))
    y, _ = fused_recurrent_gla(q, k, v, gate)
    y.backward(torch.empty_like(y))


@forall(batch=range(1, 65), seq=range(1, 2**17 + 1), dim=range(1, 8193))
def test_hgrn(batch, seq, dim):
    y, _ = fused_recurrent_hgrn(leaf(batch, seq, dim), leaf(batch, seq, dim))
    y.backward(torch.empty_like(y))
