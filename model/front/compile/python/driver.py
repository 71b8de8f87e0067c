"""Answers request.json, which lies beside this file, with reply.json. It needs no GPU."""

from __future__ import annotations

import ast
import json
import os
import re
import subprocess
import sys
import sysconfig
import traceback
from collections import namedtuple
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

HERE = Path(__file__).parent
sys.dont_write_bytecode = True
# Triton's own cache ignores where a file lies, and would give the line table of an older copy.
os.environ["TRITON_CACHE_DIR"] = str(HERE / "cache")
os.environ.pop("TRITON_INTERPRET", None)
os.environ.pop("TRITON_DISABLE_LINE_INFO", None)

try:
    import triton
except ImportError as missing:
    sys.exit(
        f"{sys.executable} cannot import Triton ({missing}). Install it: pip install "
        "triton==3.6.0. Or put the path of a Python that has it in SLICEPROOF_PYTHON."
    )

import slicing
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.compiler import get_ptxas
from triton.compiler import ASTSource, CompilationError, make_backend
from triton.runtime.jit import JITFunction

Json = dict[str, Any]

# Triton hashes its whole library for its cache's keys, which takes longer than compiling a kernel.
# That cache does not outlive this run.
triton.runtime.cache.triton_key = lambda: triton.__version__

SWIZZLE_BYTES = (0, 32, 64, 128)  # by CUtensorMapSwizzle


def find_kernel(module: slicing.Module, name: str) -> Any:
    """With no name, it is the only one in the file."""
    kernels = [
        node.name
        for node in module.writes
        if isinstance(node, ast.FunctionDef) and any(map(slicing.is_jit, node.decorator_list))
    ]
    name = kernels[0] if not name and len(kernels) == 1 else name
    kernel: Any = module.attribute(name) if name in set().union(*module.writes.values()) else None
    while hasattr(kernel, "fn") and not isinstance(kernel, JITFunction):
        kernel = kernel.fn
    if isinstance(kernel, JITFunction):
        return kernel
    problem = f"there is no @triton.jit function '{name}'; " if name else ""
    listed = ", ".join(kernels) or "none"
    sys.exit(f"{problem}name one of the kernels of {module.path.name}: {listed}")


def base_of(node: ast.expr) -> str:
    """The name that an address starts from: `x` in `x + row * stride`."""
    while not isinstance(node, ast.Name):
        if isinstance(node, ast.BinOp):
            node = node.left
        elif isinstance(node, ast.Subscript):
            node = node.value
        elif isinstance(node, ast.Call) and (node.args or node.keywords):
            node = node.args[0] if node.args else node.keywords[0].value
        else:
            return ""
    return node.id


def accessed(kernel: Any, verbs: tuple[str, ...]) -> set[str]:
    """The names that the kernel's own text uses as pointers. Only a draft relies on this."""
    nodes = list(ast.walk(kernel.parse()))
    names = {
        base_of(node.args[0])
        for node in nodes
        if isinstance(node, ast.Call) and node.args
        if ast.unparse(node.func).rpartition(".")[2].startswith(verbs)
    }
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    for node in sorted(assignments, key=lambda node: -node.lineno):
        if base_of(node.targets[0]) in names:
            names.add(base_of(node.value))
    return names


def cache_key_of(kernel: Any) -> str | None:
    try:
        return str(kernel.cache_key)
    except Exception:  # a build meets the same error, and explains it
        return None


def describe(kernel: Any, module: slicing.Module) -> Json:
    loaded, stored = accessed(kernel, ("load",)), accessed(kernel, ("store", "atomic_"))
    parameters = [
        {
            "name": p.name,
            "type": p.annotation_type or None,
            "default": repr(p.default) if p.has_default else None,
            "constexpr": p.is_constexpr,
            "const": p.is_const,
            "on_one": not p.do_not_specialize and not p.annotation_type,
            "on_alignment": not p.do_not_specialize and not p.do_not_specialize_on_alignment,
            "tuned": p.name in module.tuned.get(kernel.__name__, ()),
            "loaded": p.name in loaded,
            "stored": p.name in stored,
        }
        for p in kernel.params
    ]
    return {
        "name": kernel.__name__,
        "parameters": parameters,
        "cache_key": cache_key_of(kernel),
        "notes": module.project.guesses,
    }


def count_registers(cubin: bytes) -> int:
    path = HERE / "kernel.cubin"
    path.write_bytes(cubin)
    command = [triton.knobs.nvidia.cuobjdump.path, "-res-usage", path]
    usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return max(map(int, re.findall(r"REG:(\d+)", usage)))


@dataclass
class Binder:
    """What Triton lists beside a signature, by the path to a parameter or a tuple's item."""

    module: slicing.Module
    constants: dict[tuple[int, ...], Any] = field(default_factory=dict)
    attributes: dict[tuple[int, ...], Any] = field(default_factory=dict)

    def type_of(self, binding: Json, path: tuple[int, ...], default: Any = None) -> Any:
        if "items" in binding:
            items = binding["items"]
            types = [self.type_of(item, (*path, place)) for place, item in enumerate(items)]
            names = [item["name"] for item in items if "name" in item]
            return namedtuple("fields", names)(*types) if names else tuple(types)
        if "value" in binding:
            self.constants[path] = self.module.evaluate(binding["value"])
        elif "type" not in binding:
            self.constants[path] = default
        elif binding["aligned"]:
            self.attributes[path] = [["tt.divisibility", 16]]
        return binding.get("type", "constexpr")


def build(kernel: Any, module: slicing.Module, variant: Json, architecture: int) -> Json:
    binder = Binder(module)
    signature = {
        p.name: binder.type_of(variant["parameters"][p.name], (place,), p.default)
        for place, p in enumerate(kernel.params)
    }
    target = GPUTarget("cuda", architecture, 32)
    options = {name: ast.literal_eval(one["value"]) for name, one in variant["options"].items()}
    known = vars(make_backend(target).parse_options({}))
    if unknown := options.keys() - known.keys():
        sys.exit(f"there is no option '{min(unknown)}'; the options are {', '.join(known)}")
    source = ASTSource(kernel, signature, binder.constants, binder.attributes)
    compiled = triton.compile(source, target, {"debug": bool(kernel.debug), **options})
    facts = compiled.metadata
    if facts.profile_scratch_size:
        sys.exit("a kernel that is instrumented for profiling cannot be checked")
    flags = [f"sm_{architecture}", *(f"{name}={value!r}" for name, value in options.items())]
    return {
        "ptx": compiled.asm["ptx"],
        "entry": facts.name,
        "compiler": f"Triton {triton.__version__} {' '.join(flags)}",
        "registers": count_registers(compiled.asm["cubin"]),
        "threads": 32 * facts.num_warps,
        "shared": facts.shared,
        "blocks": facts.num_ctas,
        "cooperative": bool(facts.launch_cooperative_grid),
        "dependent": bool(facts.launch_pdl),
        "scratch": facts.global_scratch_size,
        "maps": [
            {"swizzle": SWIZZLE_BYTES[one["swizzle"]], "box": one["block_size"][::-1]}
            for one in facts.tensordesc_meta or []
        ],
    }


def assemble(architecture: str) -> None:
    """Makes machine code with the ptxas that Triton itself uses."""
    ptxas = get_ptxas(int(architecture.strip("sm_a"))).path
    files = [f"{HERE}/kernel.ptx", "-o", f"{HERE}/kernel.cubin"]
    sys.exit(subprocess.run([ptxas, "--fmad=false", f"-arch={architecture}", *files]).returncode)


def is_users(frame: FrameType) -> bool:
    """Whether the code is neither Python's, nor Triton's, nor this program's."""
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    return package not in sys.stdlib_module_names and package not in ("triton", "slicing", __name__)


def watch_environment() -> set[str]:
    """Gives the set to which each variable that the user's modules read will be added, as $NAME."""
    names: set[str] = set()
    kind: Any = type(os.environ)
    plain, passers = kind.__getitem__, ("os", "collections.abc")

    def read(environment: Any, name: str) -> Any:
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        reader = next(f for f in frames if f.f_globals.get("__name__") not in passers)
        if is_users(reader):
            names.add(f"${name}")
        return plain(environment, name)

    kind.__getitem__ = read
    return names


def watch_files() -> set[str]:
    """Gives the set to which each file that the user's modules read as data will be added."""
    paths: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_ACCMODE:
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        reader = next(
            (f for f in frames if "importlib" in f.f_code.co_filename or is_users(f)), None
        )
        if path.startswith(("/proc/", "/sys/")):  # these differ at each reading
            return
        if reader and is_users(reader) and (os.path.isfile(path) or not os.path.exists(path)):
            paths.add(path)

    sys.addaudithook(note)
    return paths


def list_inputs(project: slicing.Project) -> list[str]:
    """Of an installed package, the first file and its kernels stand for the rest."""
    installed = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    paths = {str(path) for path in project.modules.keys() | project.searched}
    for name, module in list(sys.modules.items()):
        names = getattr(module, "__dict__", {})
        path = names.get("__file__") or ""
        if not path.endswith(".py") or Path(path).parent == HERE:
            continue
        is_first = "." not in name and name not in sys.stdlib_module_names
        has_kernels = any(type(value) is JITFunction for value in names.values())
        if is_first or has_kernels or not path.startswith(installed):
            paths.add(os.path.abspath(path))
    return sorted(paths)


def explain(error: BaseException, project: slicing.Project) -> str:
    """Triton's messages, outermost first, then why any name that they mention is missing."""
    parts = []
    cause: BaseException | None = error
    while cause:
        kind = "" if isinstance(cause, CompilationError) else f"{type(cause).__name__}: "
        parts.append(f"{kind}{cause}")
        cause = cause.__cause__
    text = "\n".join(parts)
    for name, why in project.failures.items():
        if re.search(rf"\b{name}\b'? is not defined", text) and why not in text:
            text += f"\n'{name}' could not be loaded: {why}"
    return text


def main() -> None:
    if len(sys.argv) > 1:
        assemble(sys.argv[1])
    request = json.loads((HERE / "request.json").read_bytes())
    project = slicing.Project()
    variables, data = watch_environment(), watch_files()
    try:
        module = project.module(Path(request["file"]))
        kernel = find_kernel(module, request["function"])
        results = [
            build(kernel, module, json.loads(variant), request["architecture"])
            if variant
            else describe(kernel, module)
            for variant in request["variants"]
        ]
    except Exception as error:
        sys.exit(explain(error, project))
    reply = {"results": results, "inputs": [*list_inputs(project), *variables, *data]}
    (HERE / "reply.json").write_text(json.dumps(reply))


if __name__ == "__main__":
    main()
