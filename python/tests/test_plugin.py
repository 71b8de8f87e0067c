"""The plugin's options, in a pytest of its own, and `run` with tensors."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import torch

import sliceproof

TEST = """
import library, sliceproof, torch

@sliceproof.forall(rows=range(1, 100))
def test_scale(rows):
    library.scale(torch.empty(rows, 4096, device="cuda"))
"""


def test_another_version_is_accepted_only_by_the_option(tmp_path):
    (tmp_path / "test_one.py").write_text(TEST)
    (tmp_path / "triton-9.0.dist-info").mkdir()
    (tmp_path / "triton-9.0.dist-info/METADATA").write_text("Name: triton\nVersion: 9.0\n")
    backends = distribution("triton").read_text("entry_points.txt")
    (tmp_path / "triton-9.0.dist-info/entry_points.txt").write_text(backends)
    search = [tmp_path, Path(__file__).parent, *filter(None, [os.environ.get("PYTHONPATH")])]

    def pytest(*options):
        command = [sys.executable, "-m", "pytest", *options]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, search))}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    refused = pytest()
    assert refused.returncode == 1 and "tried with triton 3.6, not with 9.0" in refused.stdout
    accepted = pytest("--sliceproof-any-version", "--sliceproof-specs", "kept")
    assert accepted.returncode == 0 and "test_scale: paths: " in accepted.stdout

    x = torch.randn(3, 4096)
    (spec,) = tmp_path.glob("kept/test_one/test_scale/*.yaml")
    torch.testing.assert_close(
        torch.from_numpy(sliceproof.run(spec, rows=3, x=x)["y"]), 2 * x.flatten()
    )
