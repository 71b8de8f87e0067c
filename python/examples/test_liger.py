"""Liger's operators, unedited, forward and backward."""

import importlib.util
import inspect
from pathlib import Path

import pytest

from sliceproof import Violation, forall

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


def cross_entropy(rows, vocab):
    target = torch.randint(vocab, (rows,), device="cuda")
    loss, *_ = LigerCrossEntropyFunction.apply(leaf(rows, vocab), target, None)
    backward(loss)


@forall(rows=ROWS, vocab=range(33, 2**18 + 1))
def test_cross_entropy(rows, vocab):
    cross_entropy(rows, vocab)


# A row that fits in a warp is reduced with no barrier, while the block's other threads read it too.
IDLE_READERS = {"check": "race", "subject": "X_ptr", "reason": "What they read is never stored."}


@forall(rows=ROWS, vocab=range(1, 33), allow=[IDLE_READERS])
def test_cross_entropy_within_a_warp(rows, vocab):
    cross_entropy(rows, vocab)


@forall(rows=ROWS, cols=range(2**15 + 1, 2**16 + 1))
def swiglu_from(path, rows, cols):
    found = importlib.util.spec_from_file_location("narrowed", path)
    module = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    backward(module.LigerSiLUMulFunction.apply(leaf(rows, cols), leaf(rows, cols)))


def test_an_offset_narrowed_to_32_bits_is_found(tmp_path):
    path = tmp_path / "swiglu.py"
    source = Path(inspect.getfile(LigerSiLUMulFunction)).read_text()
    path.write_text(source.replace("tl.program_id(0).to(tl.int64)", "tl.program_id(0)", 1))
    with pytest.raises(
        Violation, match="overflow in _swiglu_forward_kernel at rows=32769, cols=65536"
    ):
        swiglu_from(path)
