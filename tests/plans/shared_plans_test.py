"""Runs on other people's plans, if SLICEPROOF_PLANS names a folder of them with an EXPECTED.tsv.

Its columns are plan, split, bytes and sim: `ok`, `error`, `wrong` or a check, joined by ` or `.
"""

import csv
import os
import unittest
from pathlib import Path

from plan_case import PlanCase

FOLDER = os.environ.get("SLICEPROOF_PLANS")


@unittest.skipUnless(FOLDER, "SLICEPROOF_PLANS is not set")
class SharedPlans(PlanCase):
    def test_each_has_its_verdict(self):
        folder = Path(FOLDER).resolve()
        table = (folder / "EXPECTED.tsv").read_text().splitlines()
        for row in csv.DictReader(table, delimiter="\t"):
            with self.subTest(**row):
                report = self.report(
                    "sim",
                    folder / row["plan"],
                    "--group-split",
                    row["split"],
                    "--set",
                    f"bytes={row['bytes']}",
                )
                self.assert_says(report, row["sim"].replace("wrong", "violated"))
