"""Damages right plans at random. Whatever goes wrong under any schedule tried must be caught."""

import random
from collections import Counter

import algorithms
from damages import DAMAGES, damage
from executor import Failure, Run
from plan_case import SEED, PlanCase, seed_count

PLANS = seed_count(56)
SCHEDULES = 12
# Every plan's chunks get five pieces or more, so three threads take them in several turns.
BYTES, RANKS, THREADS = 480, 3, 3


def damaged(number):
    chance = random.Random(f"{SEED} {number}")
    build = algorithms.ALL[number % len(algorithms.ALL)]
    plan = build(RANKS, num_threads_per_block=THREADS)
    kind = damage(plan, chance, DAMAGES)
    return f"{number}: {kind} in {build.__name__}", kind, plan


def failure(plan, schedules=SCHEDULES):
    try:
        for schedule in range(schedules):
            Run(plan, BYTES, schedule).finish()
    except Failure as why:
        return why
    return None


class Damage(PlanCase):
    def test_the_plans_are_right_to_begin_with(self):
        plans = [build(RANKS, num_threads_per_block=THREADS) for build in algorithms.ALL]
        for plan, report in zip(
            plans, self.reports_on("sim", plans, "--set", f"bytes={BYTES}"), strict=False
        ):
            self.assertIsNone(failure(plan, schedules=1 + PLANS // 50))
            self.assert_says(report, "ok")

    def test_each_change_that_matters_is_caught(self):
        cases = [damaged(number) for number in range(PLANS)]
        reports = self.reports_on("sim", [plan for _, _, plan in cases], "--set", f"bytes={BYTES}")
        caught = Counter()
        for (name, kind, plan), report in zip(cases, reports, strict=True):
            with self.subTest(name):
                self.assertIn(report["verdict"], ("ok", "violated"), report)
                if report["verdict"] == "ok":
                    self.assertIsNone(failure(plan))
            caught[kind] += report["verdict"] == "violated"
        print(
            f"{caught.total()} of {PLANS} are caught, and no schedule breaks the rest: {dict(caught)}"
        )
        self.assertEqual(set(+caught), {kind for _, kind, _ in cases})
