"""A second reading of the executor, thread by thread and word by word, under a random schedule.

It shares nothing with the importer, and knows nothing of races: it only runs. Elements are
uint32_t, packets are LL16, block groups are split on the host, and sizes are multiples of 16.
"""

import random
from collections import Counter, defaultdict, deque

WORD, VECTOR, PAYLOAD = 4, 16, 8


class Failure(Exception):
    """The run hung, left a buffer, or gave a wrong result."""


def even_start(length, member, members):
    units = length // VECTOR
    return VECTOR * (member * (units // members) + min(member, units % members))


class Memory:
    def __init__(self, size):
        self.size, self.words = size, defaultdict(int)

    def _check(self, offset):
        if not 0 <= offset < self.size:
            raise Failure(f"byte {offset} is outside {self.size}")
        return offset

    def __getitem__(self, offset):
        return self.words[self._check(offset)]

    def __setitem__(self, offset, value):
        self.words[self._check(offset)] = value & 0xFFFFFFFF


class Run:
    """Agents are generators. Each yields None between steps, or a condition to wait for."""

    def __init__(self, plan, size, seed, launches=3):
        self.plan, self.size, self.launches = plan, size, launches
        self.random, self.gpus = random.Random(seed), plan["gpus"]
        first, count = self.gpus[0], len(self.gpus)
        self.chunk = size // first["input_chunks"]
        self.sizes = {"i": size, "o": self.chunk * first["output_chunks"]}
        self.halves = 2 if plan.get("use_double_scratch_buffer") else 1
        self.slot = None
        gathers = plan["inplace"] and plan["collective"] == "allgather"
        scratch = (
            self.chunk
            * (count if gathers else 1)
            * first["scratch_chunks"]
            * self.halves
            * (2 if plan["protocol"] == "LL" else 1)
        )
        if plan.get("reuse_resources"):
            scratch = 1 << 27
            self.slot = -(-(1 << 26) // self.halves // first["scratch_chunks"] // VECTOR) * VECTOR
        self.memories = [self._allocate(scratch) for _ in self.gpus]
        self.counters, self.queues, self.agents = Counter(), {}, []
        self.inputs = [
            [[self.random.getrandbits(32) for _ in range(size // WORD)] for _ in self.gpus]
            for _ in range(launches)
        ]
        for rank, gpu in enumerate(self.gpus):
            for number, semaphore in enumerate(gpu["semaphores"]):
                self.counters["semaphore", rank, number] = semaphore["init_value"]

    def _allocate(self, scratch):
        if not self.plan["inplace"]:
            return {
                "i": Memory(self.sizes["i"]),
                "o": Memory(self.sizes["o"]),
                "s": Memory(scratch),
            }
        shared = Memory(max(self.sizes.values()))
        return {"i": shared, "o": shared, "s": Memory(scratch)}

    def start(self, rank, area):
        is_inner = (
            self.plan["inplace"] and area != "s" and self.sizes[area] < max(self.sizes.values())
        )
        return rank * self.sizes[area] if is_inner else 0

    def fill(self, rank, launch):
        for at, word in enumerate(self.inputs[launch][rank]):
            self.memories[rank]["i"][self.start(rank, "i") + WORD * at] = word

    def output(self, rank):
        start = self.start(rank, "o")
        return [self.memories[rank]["o"][start + at] for at in range(0, self.sizes["o"], WORD)]

    def expected(self, rank, launch):
        inputs, count = self.inputs[launch], len(self.gpus)
        part = slice(rank * len(inputs[0]) // count, (rank + 1) * len(inputs[0]) // count)
        total = [sum(column) & 0xFFFFFFFF for column in zip(*inputs)]
        return {
            "allreduce": total,
            "reducescatter": total[part],
            "allgather": sum(inputs, []),
            "alltoall": sum((words[part] for words in inputs), []),
            "sendrecv": inputs[rank - 1],
        }.get(self.plan["collective"])

    def spawn(self, generator):
        """Speeds differ by orders of magnitude, so that some agents fall far behind."""
        self.agents.append([generator, None, self.random.choice((1, 30, 1000))])
        return generator

    def host(self, rank):
        for launch in range(self.launches):
            yield
            self.fill(rank, launch)
            threads = [
                self.spawn(Thread(self, rank, block, lane, launch).run(block["ops"]))
                for block in self.gpus[rank]["threadblocks"]
                for lane in range(self.plan["num_threads_per_block"])
            ]
            yield lambda: all(thread.gi_frame is None for thread in threads)
            # A copy that is still queued is only a note, so the caller lets it read its source.
            yield lambda: not any(queue for key, queue in self.queues.items() if key[0] == rank)
            if self.expected(rank, launch) not in (None, self.output(rank)):
                raise Failure(f"rank {rank} is wrong after launch {launch}")

    def enqueue(self, key, work):
        queue = self.queues.setdefault(key, deque())
        queue.append(work)
        if len(queue) == 1:
            self.spawn(self._drain(queue))

    @staticmethod
    def _drain(queue):
        while queue:
            yield from queue[0]
            queue.popleft()

    def finish(self):
        for rank in range(len(self.gpus)):
            self.spawn(self.host(rank))
        while self.agents:
            ready = [agent for agent in self.agents if not agent[1] or agent[1]()]
            if not ready:
                raise Failure("it hangs")
            agent = self.random.choices(ready, [speed for _, _, speed in ready])[0]
            try:
                agent[1] = next(agent[0])
            except StopIteration:
                self.agents.remove(agent)
        return self


class Thread:
    def __init__(self, run, rank, block, lane, launch):
        self.shared, self.rank, self.block, self.lane = run, rank, block, lane
        self.gpu, self.lanes, self.flag = (
            run.gpus[rank],
            run.plan["num_threads_per_block"],
            launch + 1,
        )
        self.half = run.memories[rank]["s"].size // 2 if run.halves == 2 and launch % 2 else 0
        self.op, self.done, self.unit = None, 0, 2**32 - 1

    def run(self, ops):
        for self.op in ops:
            yield from getattr(self, "_" + self.op["name"].removeprefix("rlx"))()

    def _pipeline(self):
        body, context = self.op["ops"], self.op["iter_context"]
        self.unit = context["unit_size"]
        for self.done in range(0, context["num_chunks"] * self.shared.chunk, self.unit):
            yield from self.run(body)
        self.done, self.unit = 0, 2**32 - 1

    # Synchronization

    def _meet(self, key, count):
        counters = self.shared.counters
        goal = (counters[key] // count + 1) * count
        counters[key] += 1
        yield lambda: counters[key] >= goal

    def _nop(self):
        yield from self._meet(("nop", self.rank, self.block["id"]), self.lanes)

    def _barrier(self):
        yield from self._nop()
        if self.lane == 0:
            yield from self._meet(
                ("barrier", self.rank, self.op["barrier_id"]), self.op["num_threadblocks"]
            )
        yield from self._nop()

    def _table(self, key, kind, medium, ids):
        return [
            number for entry in self.block[key] if entry[kind] == medium for number in entry[ids]
        ]

    def _channel(self):
        """This lane's channel: its medium, its peer, and how many before it lead there."""
        medium = self.op["channel_type"]
        peers = [
            peer
            for entry in self.gpu["channels"]
            if entry["channel_type"] == medium
            for peer in entry["connected_to"]
        ]
        number = self._table("channels", "channel_type", medium, "channel_ids")[
            self.op["channel_ids"][self.lane]
        ]
        return medium, peers[number], peers[:number].count(peers[number])

    def _post(self, key):
        yield
        self.shared.counters[key] += 1

    def _take(self, key):
        yield lambda: self.shared.counters[key] > 0
        self.shared.counters[key] -= 1

    def _signal(self):
        if self.lane < len(self.op["channel_ids"]):
            medium, peer, nth = self._channel()
            post = self._post((medium, self.rank, peer, nth))
            if medium == "port":
                self.shared.enqueue((self.rank, peer, nth), post)
            else:
                yield from post

    def _wait(self):
        if self.lane < len(self.op["channel_ids"]):
            medium, peer, nth = self._channel()
            yield from self._take((medium, peer, self.rank, nth))

    def _sem_release(self):
        for number in self.op["semaphore_ids"][self.lane : self.lane + 1]:
            yield from self._post(("semaphore", self.rank, number))

    def _sem_acquire(self):
        for number in self.op["semaphore_ids"][self.lane : self.lane + 1]:
            yield from self._take(("semaphore", self.rank, number))

    # Addresses

    def _owners(self, reference):
        if "type" in reference:
            return [self.rank], reference["type"]
        if "buffer_id" in reference:
            table = self._table(
                "remote_buffer_refs",
                "access_channel_type",
                self.op["channel_type"],
                "remote_buffer_ids",
            )
            entry = self.gpu["remote_buffers"][table[reference["buffer_id"]]]
            return [entry["rank"]], entry["type"]
        switches = [entry for entry in self.gpu["channels"] if entry["channel_type"] == "switch"]
        entry = switches[
            self._table("channels", "channel_type", "switch", "channel_ids")[
                reference["switch_channel_id"]
            ]
        ]
        return entry["rank_groups"][0]["ranks"], entry["buffer_type"]

    def _share(self, reference, shift=0):
        group = self.op.get("tbg_info", {"tb_id": 0, "tbg_size": 1})
        return even_start(
            reference["size"] * self.shared.chunk, group["tb_id"] + shift, group["tbg_size"]
        )

    def _length(self, reference):
        return self._share(reference, 1) - self._share(reference)

    def _offset(self, reference):
        area, run = self._owners(reference)[1], self.shared
        stride = min(run.chunk, run.slot) if area == "s" and run.slot else run.chunk
        distance = 0 if "type" in reference else run.start(self.rank, area)
        return reference["index"] * stride + distance + self._share(reference)

    def _position(self, reference):
        wraps = self._owners(reference)[1] == "s" and self.shared.slot
        return self._offset(reference) + (self.done % self.shared.slot if wraps else self.done)

    def _plain(self, reference, position=None, area=None):
        """The places that a reference stands for: a memory, an offset, and whether in packets."""
        ranks, own_area = self._owners(reference)
        area, position = (
            area or own_area,
            self._position(reference) if position is None else position,
        )
        if "type" in reference and self.op.get("channel_type") != "port":
            position += self.half if area == "s" else self.shared.start(self.rank, area)
        return [(self.shared.memories[rank][area], position, False) for rank in ranks]

    def _whole(self, reference, area=None):
        return self._plain(reference, self._offset(reference), area)

    def _packed(self, reference):
        ranks, area = self._owners(reference)
        area = "s" if "type" in reference else area
        return [
            (self.shared.memories[rank][area], self.half + 2 * self._offset(reference), True)
            for rank in ranks
        ]

    def _slice(self, reference):
        return min((self._length(reference) - self.done) % 2**32, self.unit)

    # Data

    def _add(self, targets, sources, size, piece=VECTOR):
        for first in range(self.lane * piece, size, self.lanes * piece):
            words = range(first, first + piece, WORD)
            flags = [
                (memory, start + 2 * at + WORD)
                for memory, start, packed in sources
                if packed
                for at in words
            ]
            yield lambda: all(memory[at] == self.flag for memory, at in flags)
            sums = [
                sum(memory[start + at * (1 + packed)] for memory, start, packed in sources)
                for at in words
            ]
            yield
            for memory, start, packed in targets:
                for at, value in zip(words, sums):
                    memory[start + at * (1 + packed)] = value
                    if packed:
                        memory[start + 2 * at + WORD] = self.flag

    def _queue(self, target, source, size):
        def copy():
            for at in range(0, size, WORD):
                if at % VECTOR == 0:
                    yield
                target[0][target[1] + at] = source[0][source[1] + at]

        self.shared.enqueue((self.rank, *self._channel()[1:]), copy())

    def _pairs(self):
        return list(zip(self.op["src_buff"], self.op["dst_buff"]))

    def _re(self):
        targets, sources = (
            [place for item in self.op[key] for place in self._plain(item)]
            for key in ("dst_buff", "src_buff")
        )
        yield from self._add(
            targets,
            sources,
            self._slice(self.op["src_buff"][0]),
            WORD if self.op["name"] == "glres" else VECTOR,
        )

    _copy = _res = _rre = _rres = _glres = _gstore = _re

    def _get(self):
        for source, target in self._pairs():
            yield from self._add(
                self._plain(target, self._position(source)),
                self._plain(source, self._position(target)),
                self._slice(source),
            )

    def _put(self):
        if self.op["channel_type"] == "memory":
            for source, target in self._pairs():
                yield from self._add(
                    self._plain(target),
                    self._plain(source, area=self.op["src_buff"][0]["type"]),
                    self._slice(target),
                )
            return
        for source, target in self._pairs()[self.lane : self.lane + 1]:
            self._queue(*self._plain(target), *self._plain(source), self._slice(target))
            if self.op["name"] != "put":
                yield from self._signal()
            if self.op["name"] == "pwsf":
                queue = self.shared.queues[(self.rank, *self._channel()[1:])]
                yield lambda: not queue

    _pws = _pwsf = _put

    def _packets(self, targets, sources, measure=None):
        return self._add(targets, sources, self._length(measure or self.op["src_buff"][0]), PAYLOAD)

    def _cpkt(self):
        ((source, target),) = self._pairs()
        yield from self._packets(self._packed(target), self._whole(source))

    def _upkt(self):
        ((source, target),) = self._pairs()
        yield from self._packets(self._whole(target), self._packed(source))

    def _ppkt(self):
        for entry, (source, target) in enumerate(self._pairs()):
            if self.op["channel_type"] == "memory":
                yield from self._packets(
                    self._packed(target),
                    self._whole(source, self.op["src_buff"][0]["type"]),
                    source,
                )
            elif entry == self.lane:
                self._queue(*self._packed(target), *self._packed(source), 2 * self._length(source))

    def _rppkt(self):
        source = self.op["src_buff"][0]
        targets = [place for item in self.op["dst_buff"] for place in self._packed(item)]
        is_port = self.op["channel_type"] == "port"
        yield from self._packets([] if is_port else targets, self._packed(source))
        if is_port:
            yield from self._nop()
            for target in targets[self.lane : self.lane + 1]:
                self._queue(target, *self._packed(source), 2 * self._length(source))

    _gstorepkt = _rppkt

    def _repkt(self):
        targets, sources = (
            self._whole(self.op[key][0]) + [self._packed(item)[0] for item in self.op[key][1:]]
            for key in ("dst_buff", "src_buff")
        )
        yield from self._packets(targets, sources)

    _respkt = _recpkt = _recspkt = _repkt
