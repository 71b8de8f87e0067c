"""Built from a git clone, as the example workflow builds it, it does its job in a user's project."""

import json
import unittest

import yaml
from harness import BROKEN, FIXED, NO_GPU, ROOT, Case


@unittest.skipUnless((ROOT / ".git").exists(), "this is not a git repository")
class Clone(Case):
    def run_step(self, step, status=0):
        script = step["run"].replace("${{ matrix.shard }}", "1")
        return self.execute("bash", "-ec", script, cwd="project", status=status, env=self.env)

    def test_the_workflow(self):
        self.write("project/specs/a.yaml", self.read(BROKEN))
        self.write("project/specs/b.yaml", self.read(FIXED))
        self.env = NO_GPU | {
            "SLICEPROOF_GIT": ROOT.as_uri(),
            "CMAKE_BUILD_TYPE": "None",  # unoptimized, it builds in a third of the time
            "RUNNER_TEMP": str(self.folder),
            "GITHUB_PATH": str(self.folder / "path"),
        }
        jobs = yaml.safe_load((ROOT / "cli/package/workflow.yml").read_text())["jobs"]
        install, prove, _, cross_check = (
            step for job in jobs.values() for step in job["steps"] if "run" in step
        )

        self.run_step(install)
        self.env["PATH"] = f"{self.read('path').strip()}:/bin"
        self.assertIn("never written", self.run_step(prove, status=1).stdout)
        results = json.loads(self.read("project/reports/results.sarif"))["runs"][0]["results"]
        self.assertEqual(results[0]["ruleId"], "coverage")
        self.assertIn("--require-gpu", self.run_step(cross_check, status=2).stderr)
