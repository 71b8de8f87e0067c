"""Plans whose order depends on the number of slices, in each form that the proof follows."""

from builder import Plan, own, remote

UNIT = 32
SLOTS_BYTES = 1 << 26


def ring_of(slices, unit=UNIT):
    """The scratch_chunks at which each reused slot holds that many slices."""
    return -(-SLOTS_BYTES // (slices * unit))


def credit_ring(credit=2, slices=2, medium="memory", **settings):
    """The receiver signals its credit first, and the sender takes it back last. It is right while
    the ring has as many slices."""
    plan = Plan("sendrecv", 2, (1, 1, ring_of(slices)), reuse_resources=True, **settings)
    for rank, peer in ((0, 1), (1, 0)):
        send, receive = plan.block(rank), plan.block(rank)
        for _ in range(credit):
            receive.sync("signal", [peer], lane=rank)
        send.pipeline(UNIT).sync("wait", [peer], lane=peer).nop()
        if medium == "port":
            send.move("pwsf", [own("i", 0)], [remote(peer, "s", 0)], "port")
        else:
            send.move("put", [own("i", 0)], [remote(peer, "s", 0)]).nop()
            send.sync("signal", [peer], lane=2)
        send.end()
        for _ in range(credit):
            send.sync("wait", [peer], lane=peer)
        receive.pipeline(UNIT).sync("wait", [peer], medium, lane=0 if medium == "port" else 2).nop()
        receive.move("copy", [own("s", 0)], [own("o", 0)]).nop().sync("signal", [peer], lane=rank)
    return plan.data()


def two_passes(**settings):
    """One pipeline sends every slice, and a second receives them."""
    plan = Plan("sendrecv", 2, (1, 1, 1), **settings)
    for rank, peer in ((0, 1), (1, 0)):
        block = plan.block(rank).meet([peer]).nop().pipeline(UNIT)
        block.move("put", [own("i", 0)], [remote(peer, "s", 0)]).nop().sync("signal", [peer]).end()
        block.pipeline(UNIT).sync("wait", [peer]).nop().move("copy", [own("s", 0)], [own("o", 0)])
    return plan.data()


def lockstep(slices=2, **settings):
    """A barrier hands each slice from one block to the next, so the ring needs two."""
    plan = Plan("sendrecv", 1, (1, 1, ring_of(slices)), reuse_resources=True, **settings)
    plan.block(0).pipeline(UNIT).move("copy", [own("i", 0)], [own("s", 0)]).barrier(2)
    plan.block(0).pipeline(UNIT).barrier(2).move("copy", [own("s", 0)], [own("o", 0)])
    return plan.data()


def shared_port(**settings):
    """One block queues the slices, and another the signal that follows them."""
    plan = Plan("sendrecv", 2, (1, 1, 1), (0,), **settings)
    for rank, peer in ((0, 1), (1, 0)):
        send = plan.block(rank).meet([peer]).nop()
        send.move("copy", [own("i", 0)], [own("s", 0)]).nop()
        send.pipeline(UNIT).move("put", [own("s", 0)], [remote(peer, "o", 0)], "port").end()
        send.semaphore("sem_release", 0)
        plan.block(rank).semaphore("sem_acquire", 0).meet([peer], "port")
    return plan.data()


ALL = [credit_ring, two_passes, lockstep, shared_port]


def add_transfer(chance, block, peer):
    source, target = (chance.randrange(3) for _ in range(2))
    group = (chance.randrange(2), 2) if chance.random() < 0.15 else None
    kind = chance.choice(("copy", "copy", "put", "get", "port", "cpkt", "ppkt"))
    if kind == "get":
        block.move("get", [remote(peer, "s", source)], [own("s", source)], group=group)
    elif kind == "port":
        block.move("put", [own("s", source)], [remote(peer, "s", target)], "port")
    elif kind in ("put", "ppkt"):
        block.move(kind, [own("i", 0)], [remote(peer, "s", target)], group=group)
    else:
        block.move(kind, [own("s", source)], [own("s", target)], group=group)


def add_signal(chance, sender, receiver, number, credit):
    if sender.rank == receiver.rank:
        sender.semaphore("sem_release", number + 3 * credit)
        receiver.semaphore("sem_acquire", number + 3 * credit)
    else:
        medium = chance.choice(("memory", "memory", "port"))
        sender.sync("signal", [receiver.rank], medium, lane=number * (medium == "memory"))
        receiver.sync("wait", [sender.rank], medium, lane=number * (medium == "memory"))


def add_event(chance, blocks):
    first, second = chance.sample(blocks, 2)
    kind = chance.random()
    if kind < 0.25:
        add_transfer(chance, first, 1 - first.rank)
    elif kind < 0.4:
        for block in blocks:
            if block.rank == first.rank:
                block.barrier(2, int(chance.random() < 0.05))
    else:
        if chance.random() < 0.9:
            first.nop()
        credit = chance.choice((0, 0, 0, 1, 2))
        add_signal(chance, first, second, chance.randrange(3), credit)
        if chance.random() < 0.9:
            second.nop()


def tangle(chance, **settings):
    """Random transfers in scratch, among signals that mostly pair up. It computes nothing."""
    slices = chance.choice((0, 1, 2, 3))
    plan = Plan(
        "custom",
        2,
        (1, 1, ring_of(slices) if slices else 6),
        [credit for credit in range(3) for _ in range(3)],
        reuse_resources=slices > 0,
        **settings,
    )
    blocks = [plan.block(rank) for rank in (0, 0, 1, 1)]
    for _ in range(chance.randint(1, 3)):
        for block in blocks if chance.random() < 0.6 else ():
            block.pipeline(UNIT)
        for _ in range(chance.randint(1, 5)):
            add_event(chance, blocks)
        for block in blocks:
            block.end()
    if chance.random() < 0.7:
        for rank in plan.ranks:
            blocks[2 * rank].barrier(2, 2).meet([1 - rank], lane=3)
            blocks[2 * rank + 1].barrier(2, 2)
    return plan.data()
