"""Right plans pass, whatever the ranks, the element type and the packets."""

import re

import algorithms
from harness import statuses
from plan_case import PlanCase, broken, first_failing_size

MIB, GIB = 1 << 20, 1 << 30


def small(ranks):
    return [
        build(ranks, max_message_size=1 << 16, num_threads_per_block=64) for build in algorithms.ALL
    ]


class RightPlans(PlanCase):
    def assert_all_pass(self, reports, is_proved=False):
        for build, report in zip(algorithms.ALL, reports, strict=True):
            with self.subTest(build.__name__):
                self.assert_says(report, "ok")
                if is_proved:
                    self.assertEqual(statuses(report, "race"), {"proved"})
                    self.assertEqual(statuses(report, "deadlock"), {"proved"})
                for name in ("result", "race", "coverage", "bounds"):
                    self.assertLessEqual(statuses(report, name), {"passed", "proved"}, name)
                    self.assertTrue(statuses(report, name), name)

    def test_they_are_proved_and_run(self):
        self.assert_all_pass(self.reports_on("check", small(3)), is_proved=True)

    def test_other_rank_counts(self):
        for ranks in (2, 5):
            self.assert_all_pass(self.reports_on("sim", small(ranks)))

    def test_what_the_call_chooses(self):
        for options in (
            ["--dtype", "half"],
            ["--dtype", "int32", "--packet", "8"],
            ["--group-split", "device"],
        ):
            self.assert_all_pass(self.reports_on("sim", small(2), *options))

    def test_an_imported_spec_has_the_plans_verdicts(self):
        def verdicts(report):
            claims = {
                (each["check"], each.get("subject"), each["status"]) for each in report["checks"]
            }
            return claims, broken(report) and first_failing_size(report)

        for name in (
            "allreduce",
            "allreduce_packets",
            "allreduce_lacks_a_rank",
            "allgather_group_pipeline",
        ):
            plan = f"specs/plans/{name}.json"
            spec = self.write("imported.yaml", self.sliceproof("import", plan).stdout)
            self.assertEqual(
                verdicts(self.report("check", spec)), verdicts(self.report("check", plan))
            )

    def test_many_gibibytes_need_no_memory(self):
        self.assert_says(self.sim(algorithms.allreduce_direct(8), 4 * GIB), "ok")

    def test_the_cases_are_where_behaviour_changes(self):
        text = self.sliceproof("import", "specs/plans/allreduce_switch_ring.json").stdout
        cases = {why: int(size) for size, why in re.findall(r"- \{bytes: (\d+)\} # (.*)", text)}
        self.assertEqual(cases["one slice"], 2 * MIB)
        self.assertEqual(cases["a short last slice"], 2 * MIB + 32)
        self.assertEqual(cases["the scratch ring's first wrap"], 64 * MIB + 32)


class Widths(PlanCase):
    def assert_first_fails_at(self, plan, size, step, check, *options):
        report = self.verify(plan, *options)
        self.assertEqual(first_failing_size(report), size)
        self.assertIn(check, broken(self.sim(plan, size, *options)))
        self.assert_says(self.sim(plan, size - step, *options), "ok")

    def test_an_offset_is_cut_to_32_bits(self):
        self.assert_first_fails_at(algorithms.allreduce_direct(2), 8 * GIB, 32, "overflow")

    def test_a_packet_offset_is_doubled_first(self):
        plan = algorithms.allgather_switch_packets(2)
        plan["use_double_scratch_buffer"] = False
        self.assertEqual(first_failing_size(self.verify(plan), "overflow"), GIB)

    def test_the_count_of_slices_is_cut_to_16_bits(self):
        plan = algorithms.alltoall_pipelined(2, unit=16)
        self.assertEqual(first_failing_size(self.verify(plan)), 2 * MIB)

    def test_a_share_cut_before_the_pipeline_runs_out(self):
        plan = algorithms.allgather_groups(2, unit=1024, max_message_size=MIB)
        self.assert_first_fails_at(plan, 1040, 16, "overflow")
        self.assert_says(self.report("check", self.save(plan), "--group-split", "device"), "ok")

    def test_the_device_drops_what_is_left_of_16_bytes(self):
        plan = algorithms.allgather_groups(2, unit=1000, max_message_size=MIB)
        self.assert_first_fails_at(plan, 1008, 16, "coverage", "--group-split", "device")

    def test_reused_slots_do_not_grow(self):
        plan = algorithms.reducescatter_ports(4, reuse_resources=True)
        self.assert_first_fails_at(plan, 64 * MIB + 64, 64, "assert")
