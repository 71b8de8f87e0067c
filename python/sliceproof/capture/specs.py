"""Writes launches as specs."""

from __future__ import annotations

import enum
import inspect
import os
import re
from typing import Any

import torch
import triton
import z3
from triton.runtime.jit import JITFunction

from sliceproof.capture.calls import Call, Descriptor, Integer, Pointer, Tuple, leaves, terms_of
from sliceproof.capture.expressions import Printer, Term, Unsupported, float_text, names_in
from sliceproof.capture.merge import families_of
from sliceproof.capture.region import Region
from sliceproof.capture.trace import Trace
from sliceproof.command import Json
from sliceproof.properties import Property
from sliceproof.protocol import Launch

# A constexpr with more values than this is compiled as an argument.
MOST_INSTANCES = 4

TYPES = {
    torch.bool: "bool",
    torch.int8: "int8_t",
    torch.uint8: "uint8_t",
    torch.int16: "int16_t",
    torch.uint16: "uint16_t",
    torch.int32: "int",
    torch.uint32: "uint32_t",
    torch.int64: "int64_t",
    torch.uint64: "uint64_t",
    torch.float8_e4m3fn: "fp8_e4m3",
    torch.float8_e5m2: "fp8_e5m2",
    torch.float16: "half",
    torch.bfloat16: "bf16",
    torch.float32: "float",
    torch.float64: "double",
}
# A spec's code is C, in which these already have a meaning.
RESERVED = {"i", "min", "max", "auto", "char", "const", "do", "long", "short", "signed", "static"}
RESERVED |= {"unsigned", "void", "true", "false", *TYPES.values()}


def python_text(value: Any, kernel: Any) -> str:
    if isinstance(value, triton.language.constexpr):
        return python_text(value.value, kernel)
    if isinstance(value, float):
        return f"float('{value}')"
    if isinstance(value, enum.Enum):
        return (
            python_text(value.value, kernel)
            if isinstance(value, (int, str))
            else named(value, kernel)
        )
    if value is None or isinstance(value, (int, str, triton.language.dtype)):
        return repr(value)
    if isinstance(value, (tuple, list)):
        return f"({''.join(f'{python_text(item, kernel)}, ' for item in value)})"
    return named(value, kernel)


def named(value: Any, kernel: Any) -> str:
    """A function or a member of an enum, as the kernel's own module would write it."""
    for name, known in kernel.fn.__globals__.items():
        if known is value and isinstance(value, JITFunction):
            return str(name)
        if known is type(value) and isinstance(value, enum.Enum):
            return f"{name}.{value.name}"
    raise Unsupported(f"{kernel.__name__} is given a {type(value).__name__}, which no spec can say")


def type_text(dtype: Any) -> str:
    if dtype not in TYPES:
        raise Unsupported(f"a spec has no type for {dtype}")
    return TYPES[dtype]


class Writer:
    def __init__(self, call: Call, region: Region, sizes: set[str], choice: Json) -> None:
        self.call, self.region, self.choice = call, region, choice
        self.taken = RESERVED | {leaf for leaf in leaves(call.arguments) if isinstance(leaf, str)}
        needed = sizes | region.names_needed_by(terms_of(call))
        self.names = {name: self.fresh(name) for name in region.ranges if name in needed}
        self.printer = Printer(self.names, region.may_be_negative)
        self.source: Json = {"arguments": [], "constants": {}, "runtime": []}
        self.host: list[str] = []
        self.buffers: dict[str, Json] = {}
        self.maps: dict[str, Json] = {}

    def fresh(self, name: str) -> str:
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return name

    def bound_text(self, bound: Any) -> Any:
        """One of `values`: a term, a number, or C over the test's names for the sizes."""
        if not isinstance(bound, str):
            return self.printer.text(bound) if z3.is_expr(bound) else bound
        known = self.names | {name: f"({value})" for name, value in self.choice.items()}
        return re.sub(r"\w+", lambda word: known.get(word[0], word[0]), bound)

    def pointer_text(self, pointer: Pointer) -> str:
        name = pointer.storage + "_" * (pointer.storage in RESERVED)
        element = type_text(pointer.dtype)
        count = z3.simplify(pointer.storage_bytes / pointer.dtype.itemsize)
        exact = divided(pointer.storage_bytes, pointer.dtype.itemsize)
        size = self.printer.text(count if exact is None else exact)
        buffer: Json = {"type": element, "size": size}
        if pointer.contents.values:
            buffer["values"] = {k: self.bound_text(v) for k, v in pointer.contents.values}
        elif pointer.contents.init:
            buffer["init"] = pointer.contents.init
        if pointer.storage in self.call.read_only:
            buffer["write"] = "never"
        if self.buffers.setdefault(name, buffer)["type"] != element:
            name = f"({element} *){name}"
        offset = self.printer.operand(pointer.offset)
        return name if offset == "0" else f"{name} + {offset}"

    def add_constexpr(self, name: str, value: Integer) -> None:
        if not names_in(value.value):
            self.source["constants"][name] = str(z3.simplify(value.value))
            return
        kind = "int64_t" if value.is_wide else "int"
        self.host.append(f"{kind} {name} = {self.printer.text(value.value)};")
        if not self.region.has_few_values(value.value, MOST_INSTANCES):
            self.source["runtime"].append(name)

    def map_name(self, descriptor: Descriptor, name: str) -> str:
        name = self.fresh(f"{name}_map")
        self.maps[name] = {
            "buffer": self.pointer_text(descriptor.base),
            "size": [self.printer.text(size) for size in descriptor.shape[::-1]],
            "strides": [self.printer.text(stride) for stride in descriptor.strides[-2::-1]],
            "box": descriptor.block[::-1],
        }
        return name

    def argument_text(self, value: Any, name: str, is_wide: bool = False) -> Any:
        if isinstance(value, Pointer):
            return self.pointer_text(value)
        if isinstance(value, Descriptor):
            return self.map_name(value, name)
        if isinstance(value, Integer):
            kind = "int64_t" if value.is_wide or is_wide else "int"
            return f"{kind}({self.printer.text(value.value)})"
        if isinstance(value, Tuple):
            items = [self.argument_text(item, name) for item in value.items]
            return dict(zip(value.names, items, strict=True)) if value.names else items
        if isinstance(value, (bool, float)):
            return value if isinstance(value, bool) else float_text(value)
        if value is None:
            return "nullptr"
        raise Unsupported(f"the tuple '{name}' holds a {type(value).__name__}, which no spec can")

    def add_argument(self, parameter: Any, value: Any) -> None:
        name, is_passed = parameter.name, isinstance(value, (Pointer, Descriptor, Tuple))
        if isinstance(value, Integer) and parameter.is_constexpr:
            self.add_constexpr(name, value)
        elif is_passed or (
            isinstance(value, (Integer, bool, float)) and not parameter.is_constexpr
        ):
            is_wide = parameter.annotation_type == "i64"
            self.source["arguments"].append(self.argument_text(value, name, is_wide))
        else:
            self.source["constants"][name] = python_text(value, self.call.kernel)

    def spec(self, claim: Property) -> Json:
        kernel = self.call.kernel
        for parameter in kernel.params:
            self.add_argument(parameter, self.call.arguments[parameter.name])
        params, assume = {}, []
        for name, own in self.names.items():
            values = self.region.ranges[name]
            params[own] = {"type": "int64_t", "min": values[0], "max": values[-1]}
            if values.step > 1 and values[0] % values.step == 0:
                params[own]["multiple_of"] = values.step
            elif values.step > 1:
                assume.append(f"({own} - {values[0]}) % {values.step} == 0")
        if self.region.rest is not None:
            assume.append(self.printer.text(self.region.rest))
        options = {n: repr(v) if isinstance(v, str) else v for n, v in self.call.options.items()}
        source = {
            "file": os.path.abspath(inspect.getfile(kernel.fn)),
            "kernel": kernel.__name__,
            "cache_key": self.call.cache_key,
            "options": options,
        }
        return {
            "spec": 1,
            "target": claim.target,
            "source": {key: value for key, value in (source | self.source).items() if value},
            "params": params,
            "assume": assume,
            "host": " ".join(self.host),
            "buffers": self.buffers,
            "tensor_maps": self.maps,
            "launch": {"grid": [self.printer.text(extent) for extent in self.call.grid]},
            "allow": claim.allow,
        }


def divided(term: Term, divisor: int) -> Term | None:
    """The quotient without a division, where the term's own factors show that it is exact."""
    if divisor == 1:
        return term
    if z3.is_int_value(term):
        return None if term.as_long() % divisor else z3.IntVal(term.as_long() // divisor)
    if not z3.is_mul(term) and not z3.is_add(term):
        return None
    left, right = term.children()
    a, b = divided(left, divisor), divided(right, divisor)
    if z3.is_add(term):
        return None if a is None or b is None else a + b
    quotient, other = (a, right) if a is not None else (b, left)
    return None if quotient is None else other if str(quotient) == "1" else quotient * other


def launches_of(claim: Property, paths: list[Trace], choice: Json) -> list[Launch]:
    regions: dict[frozenset[int], Region] = {}
    launches = []
    for family in families_of(paths):
        call, key = family.call, frozenset(family.paths)
        if key not in regions:
            regions[key] = Region(family.ranges, family.guards)
        writer = Writer(call, regions[key], set(claim.sizes), choice)
        launch = Launch(
            call.kernel.__name__,
            call.place,
            writer.spec(claim),
            {own_name: name for name, own_name in writer.names.items()},
            {name: str(value) for name, value in choice.items()},
            call.config,
            family.occasions,
        )
        launches.append(launch)
    return launches
