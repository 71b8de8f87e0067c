"""The installed command, with the compilers of its extras and no toolkit on the PATH."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

import sliceproof

SPECS = Path(sliceproof.__file__).parent / "share/sliceproof/specs/compiled"


@pytest.mark.skipif(not SPECS.exists(), reason="the package does not come from a wheel")
@pytest.mark.parametrize(
    ("spec", "compiler"),
    [("add_bias_fixed.yaml", "nvcc 13.0"), ("softmax_fixed.yaml", "Triton 3.6")],
)
def test_the_command_finds_the_compiler_beside_it(spec, compiler, tmp_path):
    command = [Path(sysconfig.get_path("scripts"), "sliceproof"), "check", SPECS / spec]
    environment = {"PATH": "/usr/bin:/bin", "SLICEPROOF_CACHE": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and compiler in done.stdout, done.stdout + done.stderr
