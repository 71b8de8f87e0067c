"""A plan that the executor could not load is refused, with the place and the cause."""

import json

import algorithms
from builder import dumps
from plan_case import PlanCase

RANK = ("gpus", 1)
BLOCK = (*RANK, "threadblocks", 0)
SUM = (*BLOCK, "ops", 3)
NOP = {"name": "nop"}
DROP = object()


def pipeline(ops, unit=16):
    return {"name": "pipeline", "iter_context": {"unit_size": unit, "num_chunks": 1}, "ops": ops}


# Where to change allreduce_direct(2), to what, and what the message must say.
FAULTS = [
    (("collective",), DROP, 'needs the key "collective"'),
    (("inplace",), "true", "inplace must be true or false"),
    (("gpus",), [], "gpus must have from 1"),
    (("num_threads_per_block",), 2048, "from 1 to 1024, not 2048"),
    (("buffer_alignment",), 0, "buffer_alignment must be"),
    (("max_message_size",), 2**64, "max_message_size must be a whole number"),
    (("max_message_size",), 16, "refuses every message"),
    (("min_message_size",), 2**31, "signed 32-bit int"),
    ((*RANK, "id"), 0, "rank 1: its id is 0"),
    ((*RANK, "output_chunks"), 0, "rank 1: output_chunks is 0"),
    ((*RANK, "output_chunks"), 4, "refuses every call"),
    ((*RANK, "input_chunks"), 2.5, "input_chunks must be a whole number"),
    ((*RANK, "channels", 0, "connected_to", 0), 2, "rank 2 is not among the 2 ranks"),
    (
        (*RANK, "channels", 0),
        {"channel_type": "switch", "buff": "s"},
        'needs the key "buffer_type"',
    ),
    ((*RANK, "remote_buffers", 0, "type"), "x", 'must be "i", "o" or "s"'),
    ((*RANK, "remote_buffers", 0, "access_channel_types"), ["port"], 'lack "memory"'),
    ((*BLOCK, "id"), 1, "rank 1, block 0: its id is 1"),
    ((*BLOCK, "channels", 0, "channel_ids"), [0] * 17, "overruns the executor's table of 16"),
    ((*BLOCK, "remote_buffer_refs", 0, "remote_buffer_ids"), [0] * 17, "table of 16"),
    ((*BLOCK, "ops"), [NOP] * 65, "rank 1, block 0, op 64 (nop): the executor takes at most 64"),
    ((*BLOCK, "ops"), [pipeline([NOP] * 64)], "op 0.63 (nop): the executor takes at most 64"),
    ((*BLOCK, "ops", 0, "channel_ids"), [0] * 9, "op 0 (signal): channel_ids has 9 entries"),
    ((*BLOCK, "ops", 0, "channel_ids"), [1], "channel 1 is not among the 1 memory channels"),
    ((*SUM, "name"), "glre", 'rank 1, block 0, op 3: the executor has no opcode "glre"'),
    ((*SUM, "src_buff"), [{"type": "i", "index": 0, "size": 1}] * 11, "table of 10"),
    ((*SUM, "dst_buff"), [], "op 3 (rres): dst_buff needs at least 1 entry"),
    ((*SUM, "src_buff", 1, "buffer_id"), 1, "buffer_id 1 is not among"),
    ((*SUM, "src_buff", 1), {"type": "i", "index": 0, "size": 1}, "must be a remote buffer"),
    ((*SUM, "src_buff", 0, "index"), -1, "index must be a whole number"),
    ((*SUM, "channel_type"), "port", "cannot reach a remote buffer"),
    ((*SUM, "tbg_info"), {"tb_id": 0, "tbg_size": 0}, "tbg_size must be"),
    (SUM, {"name": "barrier", "barrier_id": 16, "num_threadblocks": 1}, "table of 16"),
    (SUM, {"name": "sem_acquire", "semaphore_ids": [0]}, "semaphore 0 is not among the 0"),
    (SUM, pipeline([pipeline([])]), "op 3.0 (pipeline): pipelines do not nest"),
    (SUM, pipeline([], unit=0), "unit_size must be"),
    (SUM, 7, "expected an object"),
]


def changed(path, value):
    plan = place = algorithms.allreduce_direct(2)
    for step in path[:-1]:
        place = place[step]
    if value is DROP:
        del place[path[-1]]
    else:
        place[path[-1]] = value
    return plan


class Refusals(PlanCase):
    def refusal(self, name, *options):
        return self.sliceproof("sim", name, *options, status=2).stderr

    def test_each_fault_is_named(self):
        for path, value, words in FAULTS:
            with self.subTest(words):
                message = self.refusal(self.save(changed(path, value)))
                self.assertIn(words, message)
                self.assertRegex(message, r"plan\.json:\d+:")

    def test_the_line_is_the_ops(self):
        text = dumps(changed((*SUM, "name"), "rress"))
        line = text[: text.index("rress")].count("\n") + 1
        message = self.refusal(self.write("plan.json", text))
        self.assertIn(f"plan.json:{line}:", message)
        self.assertIn("did you mean 'rres'?", message)

    def test_what_only_yaml_would_take(self):
        text = json.dumps(algorithms.allreduce_direct(2))
        self.assertIn("not valid JSON", self.refusal(self.write("plan.json", text[:-1] + ",}")))

    def test_a_repeated_key(self):
        text = json.dumps(algorithms.allreduce_direct(2))
        message = self.refusal(self.write("plan.json", text[:-1] + ', "inplace": false}'))
        self.assertIn("duplicate", message)

    def test_a_size_that_the_executor_refuses(self):
        self.assertIn("32", self.refusal("specs/plans/allreduce.json", "--set", "bytes=48"))

    def test_a_switch_cannot_add_bytes(self):
        message = self.refusal("specs/plans/allreduce_switch_ring.json", "--dtype", "uint8_t")
        self.assertIn("(glres): a switch cannot add uint8_t", message)


class Spellings(PlanCase):
    def test_layout_does_not_matter(self):
        plan = algorithms.allreduce_direct(2, max_message_size=2**64 - 1)
        texts = [
            json.dumps(plan, separators=(",", ":")),
            json.dumps(plan, indent="\t", sort_keys=True),
            "\ufeff" + dumps(plan).replace("\n", "\r\n"),
            json.dumps(plan, separators=("\n,", "\n:")),
            json.dumps({**plan, "buffer_alignment": 16.0}),
            json.dumps({**plan, "comment": "\U0001f600 \x7f/"}),
            json.dumps({**plan, "comment": "\x85\u2028\x7f"}, ensure_ascii=False),
        ]
        specs = {self.sliceproof("import", self.write("plan.json", text)).stdout for text in texts}
        self.assertEqual(len(specs), 1)

    def test_a_name_stays_text(self):
        plan = algorithms.allreduce_direct(2, name='a"\nranks: 9 # */ \\')
        spec = self.write("plan.yaml", self.sliceproof("import", self.save(plan)).stdout)
        self.assert_says(self.report("sim", spec), "ok")

    def test_a_plan_may_be_named_spec(self):
        plan = algorithms.allreduce_direct(2, name="spec")
        for name in ("plan.json", "plan.txt"):
            path = self.write(name, json.dumps(plan))
            self.assert_says(self.report("sim", path, "--set", "bytes=32"), "ok")
        # Without its ranks it is still a plan, and the error is a plan's.
        del plan["gpus"]
        self.assertIn('"gpus"', self.report("sim", self.save(plan))["error"]["message"])
