"""Each spec in compiled/ is right, and names a slip that breaks it, as those in pairs/ do."""

import os
import shutil
from pathlib import Path
from unittest import skipUnless

from harness import Case, header, statuses

PAIRS = Path(__file__).parent / "compiled"


@skipUnless(os.environ.get("SLOW_PAIRS"), "compiling them takes minutes; set SLOW_PAIRS")
class CompiledPairs(Case):
    def test_right_kernels_are_proved_and_slips_are_found(self) -> None:
        shutil.copytree(PAIRS, self.folder, dirs_exist_ok=True)
        for path in sorted(PAIRS.glob("*.yaml")):
            text = path.read_text()
            wanted = header(text)
            with self.subTest(path.name):
                report = self.report("verify", path.name, "--require", "race")
                for check in wanted["proves"].split():
                    self.assertEqual(statuses(report, check), {"proved"}, check)
                self.write(path.name, text.replace(wanted["slip"], wanted["with"]))
                report = self.report("verify", path.name, "--require", "race")
                self.assert_says(report, wanted["breaks"])
