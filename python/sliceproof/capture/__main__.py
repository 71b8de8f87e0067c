"""Replaces the pickled Request in the file that is named with its Capture."""

from __future__ import annotations

import gc
import importlib
import importlib.util
import pickle
import sys
import warnings
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from sliceproof.protocol import Capture, Request

# Capture uses hooks that are private to these two.
TRIED = {"torch": "2.11", "triton": "3.6"}


def untried_versions() -> list[str]:
    return [
        f"capture has been tried with {name} {tried}, not with {version(name)}; "
        "--sliceproof-any-version accepts that"
        for name, tried in TRIED.items()
        if not version(name).startswith(f"{tried}.")
    ]


def load_module(request: Request) -> Any:
    parents = Path(request.file).parents
    depth = request.module.count(".")
    sys.path[:] = request.search_path
    if depth and (parents[0] / "__init__.py").exists():
        sys.path.append(str(parents[depth]))
        return importlib.import_module(request.module)
    # A script's own name would run its `if __name__ == "__main__"` again.
    name = request.module.strip("_")
    found = importlib.util.spec_from_file_location(name, request.file)
    assert found and found.loader
    module = sys.modules[name] = importlib.util.module_from_spec(found)
    found.loader.exec_module(module)
    return module


def capture(request: Request) -> Capture:
    gc.disable()  # collecting among torch's imports finds nothing, and takes seconds
    from sliceproof.capture import backward, device, explore, launcher, operators

    device.pretend(request.target)
    backward.install()
    launcher.install()
    operators.install()
    owner, test = None, load_module(request)
    for part in request.function.split("."):
        owner, test = test, getattr(test, part)
    fixtures = request.fixtures | ({"self": owner()} if isinstance(owner, type) else {})
    gc.freeze()
    gc.enable()
    return explore.explore(test.sliceproof_property, fixtures)


def main() -> None:
    exchange = Path(sys.argv[1])
    request = pickle.loads(exchange.read_bytes())
    warnings.simplefilter("ignore")
    try:
        untried = untried_versions()
        version("z3-solver")
    except PackageNotFoundError as missing:
        sys.exit(f"`forall` needs {missing.name}: pip install 'sliceproof[torch]'")
    print(*untried, sep="\n", flush=True)  # is shown only if the rest fails
    captured = capture(request)
    captured.untried = untried
    exchange.write_bytes(pickle.dumps(captured))


main()
