"""`race` and `deadlock` for every message size: what is proved, and where each fault first shows."""

import algorithms
import pipelines
from builder import Plan, own, remote
from harness import statuses
from pipelines import UNIT
from plan_case import PlanCase, broken, first_failing_size, ops_of

MIB = 1 << 20
LIMIT = {"max_message_size": MIB}


def message_of(report, name):
    return next(check["message"] for check in report["checks"] if check["check"] == name)


def safe_maximum(report):
    return next(check["safe"]["max"] for check in report["checks"] if "safe" in check)


class OrderCase(PlanCase):
    def assert_proved(self, report):
        self.assertEqual(
            statuses(report, "race") | statuses(report, "deadlock"), {"proved"}, report
        )

    def assert_first_fails(self, plan, name, size):
        report = self.verify(plan)
        self.assertEqual(first_failing_size(report, name), size)
        return report


class Proofs(OrderCase):
    def test_pipelines(self):
        plans = [build(**LIMIT) for build in pipelines.ALL]
        plans.append(pipelines.credit_ring(3, 3, "port", **LIMIT))
        for report in self.reports_on("verify", plans):
            self.assert_proved(report)

    def test_a_safe_range_takes_them_in(self):
        report = self.verify(algorithms.allreduce_direct(2))
        for name in ("race", "deadlock"):
            self.assertIn(f"<= {safe_maximum(report)}", message_of(report, name))
        self.assertEqual(report.get("notes", []), [])

    def test_an_imported_spec_gets_the_same_proof(self):
        text = self.sliceproof("import", self.save(pipelines.credit_ring(**LIMIT))).stdout
        self.assert_proved(self.report("verify", self.write("imported.yaml", text)))

    def test_packets_that_are_written_back(self):
        plan = algorithms.allgather_switch_packets(2, **LIMIT)
        for rank in range(2):
            pack, store = ops_of(plan, rank)[:2]
            pack["dst_buff"][0]["index"] = store["src_buff"][0]["index"] = rank
        self.assert_proved(self.verify(plan))

    def test_packets_order_the_later_ops_of_their_readers(self):
        def plan(members):
            """Only the threads that read a share have learnt that the input was read."""
            plan = Plan("test", 1, (1, 1, 1), **algorithms.PACKETS, **LIMIT)
            plan.block(0).move("cpkt", [own("i", 0)], [own("s", 0)])
            read = plan.block(0).move("upkt", [own("s", 0)], [own("o", 0)], group=(0, members))
            read.move("repkt", [own("o", 0)], [own("i", 0)])
            return plan.data()

        self.assert_proved(self.verify(plan(1)))
        self.assert_first_fails(plan(2), "race", 32)


class Faults(OrderCase):
    def test_a_ring_with_too_much_credit(self):
        report = self.assert_first_fails(
            pipelines.credit_ring(4, 3, **LIMIT), "race", 3 * UNIT + 16
        )
        self.assertEqual(safe_maximum(report), 3 * UNIT)

    def test_the_same_past_64_mib(self):
        plan = algorithms.allreduce_switch_ring(2, credit=33)
        self.assertEqual(
            safe_maximum(self.assert_first_fails(plan, "race", 64 * MIB + 32)), 64 * MIB
        )

    def test_a_barrier_does_not_guard_a_ring_of_one_slice(self):
        self.assert_first_fails(pipelines.lockstep(1, **LIMIT), "race", UNIT + 16)

    def test_a_wait_that_guards_only_its_own_thread(self):
        plan = algorithms.allgather_switch(2, **LIMIT)
        for rank in range(2):
            del ops_of(plan, rank)[2]
        self.assertEqual(safe_maximum(self.assert_first_fails(plan, "race", 32)), 16)

    def test_threads_that_change_hands_at_some_sizes(self):
        plan = Plan("test", 1, (2, 2, 2), num_threads_per_block=4, min_message_size=128, **LIMIT)
        block = plan.block(0).move("copy", [own("i", 0, 2)], [own("s", 0, 2)])
        block.move("copy", [own("s", 1)], [own("o", 0)])
        self.assert_first_fails(plan.data(), "race", 160)

    def test_credit_that_comes_back_too_late(self):
        plan = Plan("test", 1, (1, 1, 0), (5, 0, 0), **LIMIT)
        first = plan.block(0).pipeline(UNIT).semaphore("sem_acquire", 0).semaphore("sem_release", 1)
        first.end().semaphore("sem_release", 2)
        second = plan.block(0).semaphore("sem_acquire", 2).pipeline(UNIT)
        second.semaphore("sem_acquire", 1).semaphore("sem_release", 0)
        self.assert_first_fails(plan.data(), "deadlock", 5 * UNIT + 16)

    def test_pipelines_of_different_lengths(self):
        plan = pipelines.two_passes(**LIMIT)
        ops_of(plan)[3]["iter_context"]["unit_size"] = 2 * UNIT
        self.assert_first_fails(plan, "deadlock", UNIT + 16)

    def test_a_share_that_is_empty_at_small_sizes_orders_nothing(self):
        plan = Plan("test", 2, (1, 1, 1), **algorithms.PACKETS, **LIMIT)
        plan.block(0).move("ppkt", [own("i", 0)], [remote(1, "s", 0)])
        plan.blocks[0][0].move("upkt", [own("s", 0)], [own("o", 0)], group=(3, 4))
        plan.block(1).move("ppkt", [own("i", 0)], [remote(0, "s", 0)], group=(3, 4))
        plan.blocks[1][0].move("upkt", [own("s", 0)], [own("o", 0)])
        self.assertEqual(first_failing_size(self.verify(plan.data())), 16)
        plan.settings["min_message_size"] = 64
        self.assert_proved(self.verify(plan.data()))


class Counters(OrderCase):
    def semaphore(self, acquires, releases, **settings):
        plan = Plan("test", 1, (1, 1, 0), (8,), **settings)
        block = plan.block(0).move("copy", [own("i", 0)], [own("o", 0)])
        for name in ["sem_acquire"] * acquires + ["sem_release"] * releases:
            block.semaphore(name, 0)
        return plan.data()

    def test_a_semaphore_that_runs_out_in_a_later_launch(self):
        report = self.sim(self.semaphore(2, 1), 16)
        self.assertEqual(broken(report), {"assert"})
        self.assertIn("semaphore0_acquires <=", self.message(report, "assert"))
        self.assertEqual(self.sim(self.semaphore(2, 2), 16)["verdict"], "ok")

    def test_signals_that_are_left_over_leave_the_proof_undecided(self):
        report = self.verify(self.semaphore(1, 2, **LIMIT))
        self.assert_notes(report, "op 1 (sem_acquire) may get more signals")
        self.assertEqual(statuses(report, "race"), {"skipped"})
        self.assertIn("each further launch", message_of(report, "race"))

    def test_a_safe_range_says_what_it_leaves_out(self):
        notes = self.verify(self.semaphore(1, 2))["notes"]
        self.assertIn("the safe range leaves out `race`", "\n".join(notes))
