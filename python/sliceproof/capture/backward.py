"""Autograd's engine needs a CUDA context, so this calls the graph's nodes itself, newest first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import torch
from torch.autograd.graph import get_gradient_edge

from sliceproof.capture.trace import Trace

Edge = tuple[Any, int]  # a node, and which of its inputs


def listed(tensors: Any) -> list[Any]:
    return list(tensors) if isinstance(tensors, Sequence) else [tensors]


def edge_of(tensor: Any) -> Edge:
    edge = get_gradient_edge(tensor)
    return edge.node, edge.output_nr


def add_gradient(gradients: dict[Edge, Any], edge: Edge, gradient: Any) -> None:
    wanted = edge[0]._input_metadata[edge[1]]
    gradient = gradient.sum_to_size(wanted.shape).to(wanted.dtype)
    gradients[edge] = gradients[edge] + gradient if edge in gradients else gradient


def call(node: Any, given: list[Any]) -> list[tuple[Edge, Any]]:
    """The gradient for each edge that leaves the node."""
    if not isinstance(node, torch.autograd.function.BackwardCFunction):
        return list(zip(node.next_functions, listed(node(*given)), strict=True))
    # A Python function gets zeros for what was not used, and answers for every argument of its own.
    for place, (shape, dtype) in node.sliceproof_outputs.items():
        if given[place] is None and getattr(node, "sliceproof_wants_zeros", True):
            given[place] = torch.zeros(shape, dtype=dtype, device="cuda")
    answers = zip(node.needs_input_grad, listed(node.apply(*given)), strict=False)
    edges = [edge for edge in node.next_functions if edge[0] is not None]
    return list(zip(edges, [answer for is_needed, answer in answers if is_needed], strict=True))


def propagate(outputs: Any, seeds: Any, create_graph: bool) -> dict[Edge, Any]:
    gradients: dict[Edge, Any] = {}
    outputs = listed(outputs)
    seeds = [None] * len(outputs) if seeds is None else listed(seeds)
    starts = [edge_of(output) for output in outputs]
    with torch.set_grad_enabled(create_graph):
        for output, seed, edge in zip(outputs, seeds, starts, strict=True):
            add_gradient(gradients, edge, torch.ones_like(output) if seed is None else seed)
        done: set[Any] = set()
        while nodes := {n for n, _ in gradients if not hasattr(n, "variable")} - done:
            node = max(nodes, key=lambda node: node._sequence_nr())
            done.add(node)
            given = [gradients.get((node, place)) for place in range(len(node._input_metadata))]
            for edge, gradient in call(node, given):
                if edge[0] is not None and gradient is not None:
                    add_gradient(gradients, edge, gradient)
    return gradients


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: Any = None,
    create_graph: bool = False,
    *others: Any,
    **named: Any,
) -> None:
    for (node, _), gradient in propagate(tensors, grad_tensors, create_graph).items():
        if hasattr(node, "variable"):
            leaf = node.variable
            leaf.grad = gradient if leaf.grad is None else leaf.grad + gradient


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: Any = None,
    create_graph: bool = False,
    *others: Any,
    **named: Any,
) -> Any:
    gradients = propagate(outputs, grad_outputs, create_graph)
    return tuple(gradients.get(edge_of(tensor)) for tensor in listed(inputs))


def install() -> None:
    plain_apply = torch.autograd.Function.apply.__func__

    def apply(function: Any, *arguments: Any, **named: Any) -> Any:
        """The engine keeps the outputs' shapes where Python cannot read them."""
        result = plain_apply(function, *arguments, **named)
        outputs = {i: one for i, one in enumerate(listed(result)) if isinstance(one, torch.Tensor)}
        for node in (one.grad_fn for one in outputs.values()):
            if isinstance(node, function._backward_cls):
                node.sliceproof_outputs = {i: (t.shape, t.dtype) for i, t in outputs.items()}
        return result

    def set_materialize_grads(node: Any, wants_zeros: bool) -> None:
        node.sliceproof_wants_zeros = wants_zeros

    def refuse_hook(*arguments: Any) -> NoReturn:
        Trace.current.stop("a hook of autograd's is not run, and it may launch")

    torch.Tensor.register_hook = torch.Tensor.register_post_accumulate_grad_hook = refuse_hook
    torch.autograd.Function._register_hook = staticmethod(refuse_hook)  # of any node
    torch.autograd.Function.apply = classmethod(apply)
    torch.autograd.function.FunctionCtx.set_materialize_grads = set_materialize_grads
    vars(torch.autograd).update(backward=backward, grad=grad)
