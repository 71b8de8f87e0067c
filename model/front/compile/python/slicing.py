"""Loads one name from a Python file by running only the top-level statements that it depends on.

A file of kernels usually imports torch, and much of its own package, for its launchers. The kernel
needs neither, and neither may be installed. Modules of the user's own are sliced in the same way.
"""

from __future__ import annotations
import __future__

import ast
import copy
import importlib
import re
import sys
import types
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import triton
import triton.language

# Packages export these from a module that swaps in dummies where it finds no GPU.
AS_WITH_A_GPU = {"triton": triton, "tl": triton.language, "HAS_TRITON": True}

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

# Stands for the search path and the environment, on which any import may depend.
PROCESS = "<process>"


def alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_names(node: ast.AST) -> set[str]:
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return {node.name}
    if isinstance(node, ast.alias):
        return {alias_name(node)}
    if isinstance(node, ast.Name):
        return set() if isinstance(node.ctx, ast.Load) else {node.id}
    if isinstance(node, (ast.comprehension, ast.Lambda)):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in bound_names(child)}


def root_names(node: ast.AST) -> set[str]:
    """The `a` of `a.b[c]`, or nothing for another kind of expression."""
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def changed_names(node: ast.AST, containers: set[str], changers: set[str]) -> set[str]:
    """What code changes in place: as `a[0] = 1` does, or a container's `a.update(b)`, or `f(a)`
    where `f` is among the functions that change their arguments."""
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        return set()
    if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
        return root_names(node)
    touched: list[ast.expr] = []
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        touched = [node.value.func] if isinstance(node.value.func, ast.Attribute) else []
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in changers:
        touched = [*node.args, *(keyword.value for keyword in node.keywords)]
    names = {name for one in touched for name in root_names(one)} & containers
    return names.union(
        *(changed_names(c, containers, changers) for c in ast.iter_child_nodes(node))
    )


def parameter_names(node: ast.AST) -> set[str]:
    return {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}


def body_of(function: ast.AST) -> ast.Module:
    return ast.Module([node for node in ast.walk(function) if isinstance(node, ast.stmt)], [])


def changers_among(statements: list[ast.stmt]) -> set[str]:
    """The functions that change an argument in place."""
    found = {"setattr"}
    functions = [s for s in statements if isinstance(s, FUNCTIONS)]
    while more := {
        function.name
        for function in functions
        if function.name not in found and (own := parameter_names(function))
        if changed_names(body_of(function), own, found) & own
    }:
        found |= more
    return found


def with_aliases(names: set[str], statements: list[ast.stmt]) -> set[str]:
    """After `b = a` or `b = a[0]`, what changes `b` in place changes `a`."""
    for statement in reversed(statements if names else []):
        if isinstance(statement, ast.Assign) and bound_names(statement) & names:
            names = names | root_names(statement.value)
    return names


def changes_process(statement: ast.stmt) -> bool:
    """Triton's own variables are left alone, since they choose its interpreter and its cache."""
    is_simple = isinstance(statement, (ast.Expr, ast.Assign, ast.AugAssign))
    text = ast.unparse(statement) if is_simple else ""
    return bool(re.match(r"(sys\.path|os\.environ)\b", text)) and "TRITON_" not in text


def called_names(node: ast.AST) -> set[str]:
    """The functions that run when this statement does, decorators included."""
    if isinstance(node, FUNCTIONS):
        return {name for decorator in node.decorator_list for name in used_names(decorator)}
    own = used_names(node.func) if isinstance(node, ast.Call) else set()
    return own | {name for child in ast.iter_child_nodes(node) for name in called_names(child)}


def written_names(statements: list[ast.stmt], imported: set[str]) -> dict[ast.stmt, set[str]]:
    """What each statement binds or changes, by itself or through the file's own functions."""
    holders = [s for s in statements if isinstance(s, (ast.Assign, ast.AnnAssign, ast.ClassDef))]
    containers = {"os"}.union(imported, *map(bound_names, holders))
    changers = changers_among(statements)
    effects: dict[str, set[str]] = {}
    calls: dict[str, set[str]] = {}
    for function in (s for s in statements if isinstance(s, FUNCTIONS)):
        body = body_of(function)
        local = bound_names(body) | parameter_names(function)
        declared = {name for n in body.body if isinstance(n, ast.Global) for name in n.names}
        effects[function.name] = changed_names(body, containers, changers) - local | declared
        calls[function.name] = called_names(body)
    writes = {}
    for statement in statements:
        reached: set[str] = set()
        wanted = called_names(statement)
        while more := (wanted & calls.keys()) - reached:
            reached |= more
            wanted = set().union(*(calls[name] for name in more))
        changed = changed_names(statement, containers, changers)
        changed = changed.union(*(effects[name] for name in reached))
        writes[statement] = bound_names(statement) | with_aliases(changed, statements)
        if changes_process(statement):
            writes[statement].add(PROCESS)
    return writes


def used_names(node: ast.AST) -> set[str]:
    if isinstance(node, ast.Name):
        return {node.id}
    if not isinstance(node, FUNCTIONS):
        return {name for child in ast.iter_child_nodes(node) for name in used_names(child)}
    body = ast.Module(node.body, [])
    local = bound_names(body) | parameter_names(node.args)
    header = [node.args, *node.decorator_list]
    return used_names(body) - local | {name for part in header for name in used_names(part)}


def is_jit(decorator: ast.expr) -> bool:
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return ast.unparse(called).rpartition(".")[2] == "jit"


def strip_tuners(tree: ast.Module) -> dict[str, set[str]]:
    """Autotuners and heuristics need a GPU, and only choose what the spec gives.

    Returns the names that they may choose, by kernel: the keys of any dict in the file.
    """
    nodes = list(ast.walk(tree))
    keys = [key for node in nodes if isinstance(node, ast.Dict) for key in node.keys]
    names = {str(key.value) for key in keys if isinstance(key, ast.Constant)}
    tuned = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and any(map(is_jit, node.decorator_list)):
            tuned[node.name] = set() if all(map(is_jit, node.decorator_list)) else names
            first_line = node.decorator_list[0].lineno  # it is part of the kernel's cache key
            node.decorator_list = list(filter(is_jit, node.decorator_list))
            node.decorator_list[0].lineno = first_line
    return tuned


def branches(node: ast.stmt) -> list[list[ast.stmt]]:
    if isinstance(node, ast.If):
        return [node.body, node.orelse]
    if isinstance(node, ast.Try):
        return [node.body, node.orelse, node.finalbody, *(h.body for h in node.handlers)]
    return []


def leaves(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        if isinstance(node, (ast.If, ast.Try)):
            yield from leaves(inner for branch in branches(node) for inner in branch)
        else:
            yield node


class Project:
    """The user's modules, and what went wrong in them."""

    def __init__(self) -> None:
        self.modules: dict[Path, Module] = {}
        self.guesses: list[str] = []
        self.failures: dict[str, str] = {}
        self.searched: set[Path] = set()  # a file that appears here would be imported

    def module(self, path: Path) -> Module:
        if path not in self.modules:
            self.modules[path] = Module(self, path)
        return self.modules[path]

    def file_at(self, stem: Path) -> Path | None:
        """The file of a module, which for a folder need not exist."""
        paths = (stem / "__init__.py", stem.parent / f"{stem.name}.py")
        self.searched.update(paths)
        return next(filter(Path.is_file, paths), paths[0] if stem.is_dir() else None)


class Module:
    def __init__(self, project: Project, path: Path) -> None:
        self.project, self.path = project, path
        self.tree = ast.parse(path.read_bytes() if path.is_file() else b"", path)
        self.tuned = strip_tuners(self.tree)
        name = path.parent.name if path.stem == "__init__" else path.stem
        self.object = types.ModuleType(f"sliced_{len(project.modules)}_{name}")
        self.names = vars(self.object)
        self.names.update(__file__=str(path), __getattr__=self.attribute)
        sys.modules[self.object.__name__] = self.object
        statements = list(leaves(self.tree.body))
        self.writes = written_names(statements, set().union(*map(self.own_imports, statements)))
        writers = Counter(name for names in self.writes.values() for name in names)
        self.changing = {name for name, count in writers.items() if count > 1}
        imports = [s for s in statements if isinstance(s, ast.ImportFrom)]
        self.stars = [s for s in imports if s.names[0].name == "*"]
        is_lazy = any(s.module == "__future__" and "annotations" in self.writes[s] for s in imports)
        self.flags = __future__.annotations.compiler_flag if is_lazy else 0
        self.asked: set[str] = set()
        for node in statements:
            if called_names(node) & {"globals", "exec"}:
                project.guesses.append(
                    f"{self.place(node)} may set any name, which is not followed"
                )

    def own_imports(self, node: ast.stmt) -> set[str]:
        """The names that a statement takes from the user's own modules."""
        if isinstance(node, ast.Import):
            return {alias_name(alias) for alias in node.names if self.own_file(alias.name, 0)}
        if isinstance(node, ast.ImportFrom) and self.own_file(node.module or "", node.level):
            return bound_names(node) - AS_WITH_A_GPU.keys()
        return set()

    def attribute(self, name: str) -> Any:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        if name in AS_WITH_A_GPU:
            return AS_WITH_A_GPU[name]
        self.need({name})
        if name in self.names:
            return self.names[name]
        if self.path.stem == "__init__" and (
            inner := self.project.file_at(self.path.parent / name)
        ):
            return self.project.module(inner).object
        raise AttributeError(self.project.failures.get(name, f"{self.path} defines no '{name}'"))

    def evaluate(self, text: str) -> Any:
        tree = ast.parse(text.strip(), "a constant", "eval")
        self.need(used_names(tree))
        return eval(compile(tree, "a constant", "eval"), {**AS_WITH_A_GPU, **self.names})

    def need(self, wanted: set[str]) -> None:
        """Runs, in the file's order, the statements that these names depend on."""
        names: set[str] = set()
        wanted = (wanted | {PROCESS}) - self.asked
        # A name that changes is run again, for the statements that read it on its way.
        while more := wanted - names - (self.asked - self.changing):
            names |= more
            self.asked |= more
            for node in self.stars:
                self.writes[node] |= self.exported(node, more - {PROCESS})
            wanted = self.reads(self.tree.body, more)
        self.run(self.tree.body, names, is_tried=False)

    def affects(self, node: ast.stmt, names: set[str]) -> bool:
        return any(self.writes[leaf] & names for leaf in leaves([node]))

    def reads(self, body: list[ast.stmt], names: set[str]) -> set[str]:
        found: set[str] = set()
        for node in (node for node in body if self.affects(node, names)):
            if not isinstance(node, ast.Try):
                found |= used_names(node.test if isinstance(node, ast.If) else node)
            for branch in branches(node):
                found |= self.reads(branch, names)
        return found

    def exported(self, star: ast.ImportFrom, names: set[str]) -> set[str]:
        """Those of the names that `from module import *` binds."""
        try:
            module = self.import_module(star.module or "", star.level)
        except ImportError:
            return set()
        public = getattr(module, "__all__", [name for name in names if not name.startswith("_")])
        return {name for name in names.intersection(public) if hasattr(module, name)}

    def place(self, node: ast.stmt) -> str:
        return f"{self.path.name}:{node.lineno}"

    def guess(self, node: ast.stmt, error: Exception, choice: str) -> None:
        cause = self.root_cause(error)
        note = f"{self.place(node)} could not be run without its package ({cause}), so {choice}"
        if note not in self.project.guesses:
            self.project.guesses.append(note)

    def run(self, body: list[ast.stmt], names: set[str], is_tried: bool) -> None:
        for node in (node for node in body if self.affects(node, names)):
            if isinstance(node, ast.If):
                self.run(node.body if self.holds(node) else node.orelse, names, is_tried)
            elif isinstance(node, ast.Try):
                self.run_try(node, names, is_tried)
            elif is_tried:
                self.execute(node, names)
            else:
                self.attempt(node, names)

    def holds(self, node: ast.If) -> bool:
        try:
            return bool(eval(compile(ast.Expression(node.test), self.path, "eval"), self.names))
        except Exception as error:
            self.guess(node, error, "its condition was taken to be true")
            return True

    def run_try(self, node: ast.Try, names: set[str], is_tried: bool) -> None:
        try:
            self.run(node.body, names, is_tried=True)
        except Exception as error:
            if not (isinstance(error, ImportError) and (error.name or "").startswith("triton")):
                self.guess(node, error, "its `except` branch was taken")
            self.run(node.handlers[0].body if node.handlers else [], names, is_tried)
        else:
            self.run(node.orelse, names, is_tried)
        self.run(node.finalbody, names, is_tried)

    def attempt(self, node: ast.stmt, names: set[str]) -> None:
        """A failure matters only if the kernel goes on to use the name, which is then unbound."""
        try:
            self.execute(node, names)
        except Exception as error:
            if PROCESS in self.writes[node]:
                self.guess(node, error, "it was left out")
            for name in self.writes[node] & names:
                self.names.pop(name, None)
                self.project.failures[name] = f"{self.place(node)}: {self.root_cause(error)}"

    def root_cause(self, error: Exception) -> str:
        missing = error.name if isinstance(error, NameError) else None
        return self.project.failures.get(missing or "", str(error))

    def execute(self, node: ast.stmt, names: set[str]) -> None:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            aliases = map(ast.alias, self.writes[node]) if node in self.stars else node.names
            for alias in (alias for alias in aliases if alias_name(alias) in names):
                self.names[alias_name(alias)] = self.import_alias(node, alias)
            return
        code = ast.Module([copy.deepcopy(node)], [])
        exec(compile(code, self.path, "exec", self.flags, dont_inherit=True), self.names)

    def import_alias(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Any:
        if isinstance(node, ast.Import):
            module = self.import_module(alias.name, 0)
            return module if alias.asname else self.import_module(alias_name(alias), 0)
        if alias.name in AS_WITH_A_GPU:
            return AS_WITH_A_GPU[alias.name]
        module = self.import_module(node.module or "", node.level)
        if module.__name__.startswith("sliced_") or hasattr(module, alias.name):
            return getattr(module, alias.name)
        return importlib.import_module(f"{module.__name__}.{alias.name}")

    def own_file(self, name: str, level: int) -> Path | None:
        """The user's own modules lie beside this file, or in a package that holds it."""
        parts = name.split(".") if name else []
        if level:
            roots = list(self.path.parents)[level - 1 : level]
        elif parts[0] == "triton" or parts[0] in sys.stdlib_module_names:
            roots = []
        else:
            roots = [folder.parent for folder in self.path.parents if folder.name == parts[0]]
            roots.append(self.path.parent)
        return next(filter(None, (self.project.file_at(r.joinpath(*parts)) for r in roots)), None)

    def import_module(self, name: str, level: int) -> types.ModuleType:
        if own := self.own_file(name, level):
            return self.project.module(own).object
        try:
            return importlib.import_module(name)
        except ImportError:
            for folder in sys.path:
                self.project.file_at(Path(folder, *name.split(".")).absolute())
            raise
