"""Liger's operators, unedited, forward and backward."""

import pytest

from sliceproof import forall

torch = pytest.importorskip("torch")
pytest.importorskip("liger_kernel")

from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction
from liger_kernel.ops.layer_norm import LigerLayerNormFunction
from liger_kernel.ops.rms_norm import LigerRMSNormFunction
from liger_kernel.ops.rope import LigerRopeFunction
from liger_kernel.ops.softmax import LigerSoftmaxFunction
from liger_kernel.ops.swiglu import LigerSiLUMulFunction

ROWS, COLS = range(1, 2**20 + 1), range(1, 2**16 + 1)


def leaf(*shape):
    return torch.empty(shape, device="cuda", dtype=torch.bfloat16, requires_grad=True)


def backward(*outputs):
    torch.autograd.backward(outputs, [torch.empty_like(output) for output in outputs])


@forall(rows=ROWS, cols=COLS)
def test_rms_norm(rows, cols):
    backward(LigerRMSNormFunction.apply(leaf(rows, cols), leaf(cols), 1e-6))


@forall(rows=ROWS, cols=COLS)
def test_layer_norm(rows, cols):
    backward(LigerLayerNormFunction.apply(leaf(rows, cols), leaf(cols), leaf(cols), 1e-6))


@forall(rows=ROWS, cols=COLS)
def test_swiglu(rows, cols):
    backward(LigerSiLUMulFunction.apply(leaf(rows, cols), leaf(rows, cols)))


@forall(rows=ROWS, cols=COLS)
def test_softmax(rows, cols):
    backward(LigerSoftmaxFunction.apply(leaf(rows, cols)))


@forall(batch=range(1, 65), seq=range(1, 2**17 + 1), dim=[64, 128])
def test_rope(batch, seq, dim):
    q, k = (leaf(batch, seq, heads, dim).transpose(1, 2) for heads in (32, 8))
    cos, sin = (leaf(1, seq, dim).detach() for _ in range(2))
    backward(*LigerRopeFunction.apply(q, k, cos, sin))


@forall(rows=ROWS, vocab=range(1, 2**18 + 1))
def test_cross_entropy(rows, vocab):
    target = torch.randint(vocab, (rows,), device="cuda")
    loss, *_ = LigerCrossEntropyFunction.apply(leaf(rows, vocab), target, None)
    backward(loss)
