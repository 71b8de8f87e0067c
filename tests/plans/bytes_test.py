"""Random programs leave the same bytes as in the second executor, quirks and all."""

import random

import numpy
from builder import Plan, own, remote, switch
from executor import WORD, Run
from plan_case import SEED, PlanCase, broken, seed_count

PROGRAMS, OPS, RANKS, CHUNK = seed_count(40), 6, 3, 80
SHAPES = {"allreduce": (3, 3, 3), "allgather": (1, 3, 3), "reducescatter": (3, 1, 3)}
# The operands of each opcode: own, remote, or through a switch.
OPERANDS = {
    "copy": "o>o",
    "put": "oo>rr",
    "get": "r>o",
    "pwsf": "o>r",
    "re": "ooo>o",
    "res": "oo>or",
    "rre": "orr>o",
    "rres": "or>orr",
    "glres": "w>w",
    "gstore": "o>w",
}


def reference(chance, plan, rank, kind):
    area = chance.choice("ios")
    index = chance.randrange(plan.chunks["ios".index(area)])
    if kind == "r":
        return remote(chance.choice(plan.peers(rank)), area, index)
    return own(area, index) if kind == "o" else switch(area, index)


def add_op(chance, plan, block):
    name, operands = chance.choice(list(OPERANDS.items()))
    sources, targets = (
        [reference(chance, plan, block.rank, kind) for kind in kinds]
        for kinds in operands.split(">")
    )
    manner = chance.choice(("whole", "shared", "sliced"))
    if manner == "sliced":
        block.pipeline(32)
    block.move(
        name,
        sources,
        targets,
        "port" if name == "pwsf" else "memory",
        group=(chance.randrange(3), 3) if manner == "shared" else None,
    )
    block.nop().end()


def program(chance):
    """The ranks take turns, so that no schedule changes the outcome."""
    collective, chunks = chance.choice(list(SHAPES.items()))
    plan = Plan(
        collective,
        RANKS,
        chunks,
        inplace=True,
        num_threads_per_block=2,
        use_double_scratch_buffer=chance.random() < 0.5,
    )
    for rank in plan.ranks:
        block = plan.block(rank)
        for turn in plan.ranks:
            block.meet(plan.peers(rank)).nop()
            for _ in range(OPS if turn == rank else 0):
                add_op(chance, plan, block)
        block.meet(plan.peers(rank))
    return plan.data()


class GivenInputs(Run):
    contents = None

    def fill(self, rank, launch):
        for at, word in enumerate(self.contents[rank]):
            self.memories[rank]["i"][WORD * at] = int(word)

    def expected(self, rank, launch):
        return None


class Bytes(PlanCase):
    def compare(self, number):
        """False if the program leaves its buffers or races with itself."""
        plan = program(random.Random(f"{SEED} {number}"))
        size = CHUNK * plan["gpus"][0]["input_chunks"]
        name = "output" if plan["collective"] == "allgather" else "input"
        contents = numpy.random.default_rng(number).integers(
            2**32, size=(RANKS, 3 * CHUNK // WORD), dtype="u4"
        )
        numpy.save(self.folder / "first.npy", contents.view("u1"))
        report = self.sim(
            plan, size, "--dtype", "uint32_t", "--load", f"{name}=first.npy", "--save", "last"
        )
        if broken(report) - {"result", "coverage"}:
            return False
        run = GivenInputs(
            plan, size, number, launches=3 if plan["use_double_scratch_buffer"] else 2
        )
        run.contents = contents
        run.finish()
        for buffer, area in ((name, "i"), ("scratch", "s")):
            saved = numpy.load(self.folder / "last" / f"{buffer}.npy").view("u4").tolist()
            words = [
                [each[area][at] for at in range(0, each[area].size, WORD)] for each in run.memories
            ]
            self.assertEqual(saved, words, f"{buffer} of program {number}")
        return True

    def test_random_programs(self):
        self.assertGreater(sum(self.compare(number) for number in range(PROGRAMS)), PROGRAMS // 2)
