"""Holds the proof of `race` and `deadlock` to the simulator, at every size of small plans."""

import random
import re
from collections import Counter

import algorithms
import pipelines
from damages import DAMAGES, RARER_DAMAGES, damage
from harness import violations
from plan_case import SEED, PlanCase, seed_count

# Chunks grow to this many pieces, which is six slices and more than any ring holds.
PIECES = 12
BATCH = 50
NEVER = float("inf")
CHECKS = ("race", "deadlock")


def algorithm(chance, settings):
    build, ranks = chance.choice(algorithms.ALL), chance.choice((2, 3))
    if build is algorithms.allreduce_switch_ring:
        plan = build(ranks, pipelines.UNIT, credit=chance.randint(1, 3), **settings)
        for gpu in plan["gpus"]:
            gpu["scratch_chunks"] = pipelines.ring_of(3)
        return plan
    return build(3 if build is algorithms.allreduce_packet_chain else ranks, **settings)


def pipeline(chance, settings):
    build = chance.choice(pipelines.ALL)
    if build is pipelines.credit_ring:
        return build(
            chance.randint(0, 3),
            chance.randint(1, 4),
            chance.choice(("memory", "port")),
            **settings,
        )
    return (
        build(chance.randint(1, 3), **settings)
        if build is pipelines.lockstep
        else build(**settings)
    )


def random_plan(number):
    chance = random.Random(f"{SEED} {number}")
    settings = {"num_threads_per_block": chance.choice((1, 2, 3, 3, 8))}
    if number % 3 == 0:
        plan = pipelines.tangle(chance, **settings)
    else:
        plan = (algorithm if number % 3 == 1 else pipeline)(chance, settings)
    for _ in range(chance.choice((0, 1, 1, 2))):
        damage(plan, chance, DAMAGES | RARER_DAMAGES)
    chunks = "output_chunks" if plan["collective"] == "allgather" else "input_chunks"
    plan["max_message_size"] = 16 * PIECES * plan["gpus"][0][chunks]
    return plan


def proved_up_to(report, name):
    """The largest size for which all of a check is proved, or -1."""
    limits = [
        NEVER
        if check["status"] == "proved"
        else int(found[1])
        if (found := re.fullmatch(r"proved only where .*?(\d+)\w*", check.get("message", "")))
        else -1
        for check in report["checks"]
        if check["check"] == name
    ]
    return min(limits)


def first_failure(report, names):
    sizes = [each["params"]["bytes"] for each in violations(report) if each["check"] in names]
    return min(sizes, default=NEVER)


class Trust(PlanCase):
    def with_every_size(self, number, plan):
        text = self.sliceproof("import", self.save(plan), status=None).stdout
        if not text:
            return None
        sizes = [16 * pieces * plan["gpus"][0]["input_chunks"] for pieces in range(PIECES + 1)]
        cases = "cases:\n" + "".join(f"  - {{bytes: {size}}}\n" for size in sizes)
        return self.write(f"{number}.yaml", re.sub(r"cases:\n(  - .*\n)+", cases, text))

    def judge(self, proof, runs):
        for name in CHECKS:
            if (failure := first_failure(runs, [name])) < NEVER:
                self.assertLess(proved_up_to(proof, name), failure, f"a run breaks {name}")
        failure = first_failure(runs, CHECKS)
        if first_failure(runs, ["overflow", "bounds", "alignment"]) < NEVER:
            outcome = "break a premise"
        elif failure < NEVER:
            found = first_failure(proof, CHECKS)
            outcome = "found" if found == failure else "missed" if found == NEVER else "found late"
        else:
            is_proved = all(proved_up_to(proof, name) == NEVER for name in CHECKS)
            outcome = "proved" if is_proved else "undecided"
        return outcome

    def test_no_run_breaks_what_is_proved(self):
        count, score = seed_count(40), Counter()
        for first in range(0, count, BATCH):
            plans = {
                number: random_plan(number) for number in range(first, min(first + BATCH, count))
            }
            specs = {number: self.with_every_size(number, plan) for number, plan in plans.items()}
            numbers = [number for number in plans if specs[number]]
            proofs = self.reports_on("verify", [plans[number] for number in numbers])
            runs = self.reports("sim", *(specs[number] for number in numbers))
            for number, proof, run in zip(numbers, proofs, runs, strict=True):
                with self.subTest(number):
                    score[self.judge(proof, run)] += 1
        print(dict(score))
        self.assertGreater(score["proved"], score["undecided"])
        self.assertGreater(score["found"], score["missed"] + score["found late"])
