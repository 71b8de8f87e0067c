"""Right plans, for any number of ranks. Between them they use every opcode that moves data."""

from builder import Plan, own, remote, switch

PACKETS = {"protocol": "LL", "use_double_scratch_buffer": True}


def allreduce_direct(ranks, instances=1, **settings):
    """Each rank adds up its own part of all inputs, and writes it back to all."""
    plan = Plan(
        "allreduce", ranks, (ranks * instances, ranks * instances, 0), inplace=True, **settings
    )
    for rank in plan.ranks:
        for lane in range(instances):
            peers, part = plan.peers(rank), rank * instances + lane
            everywhere = [own("i", part)] + [remote(peer, "i", part) for peer in peers]
            block = plan.block(rank).meet(peers, lane=lane).nop()
            block.move("rres", everywhere, everywhere).nop().meet(peers, lane=lane)
    return plan.data()


def allreduce_packets(ranks, **settings):
    plan = Plan("allreduce", ranks, (ranks, ranks, 2 * ranks), inplace=True, **PACKETS, **settings)
    for rank in plan.ranks:
        peers, block = plan.peers(rank), plan.block(rank)
        block.move(
            "ppkt", [own("i", peer) for peer in peers], [remote(peer, "s", rank) for peer in peers]
        )
        block.move(
            "respkt",
            [own("i", rank)] + [own("s", peer) for peer in peers],
            [own("i", rank)] + [remote(peer, "s", ranks + rank) for peer in peers],
        )
        for peer in peers:
            block.move("upkt", [own("s", ranks + peer)], [own("i", peer)])
    return plan.data()


def allreduce_packet_chain(ranks, **settings):
    """A running sum goes down the ranks, and the last rank sends the total to all."""
    plan = Plan("allreduce", ranks, (1, 1, 3), **PACKETS, **settings)
    plan.block(0).move("ppkt", [own("i", 0)], [remote(1, "s", 0)])
    for rank in plan.ranks[1:-1]:
        block = plan.block(rank).move(
            "recpkt", [own("i", 0), own("s", 0)], [own("o", 0), own("s", 1)]
        )
        block.nop().move("ppkt", [own("s", 1)], [remote(rank + 1, "s", 0)], "port")
    plan.block(ranks - 1).move(
        "recspkt",
        [own("i", 0), own("s", 0)],
        [own("o", 0), own("s", 1)] + [remote(peer, "s", 2) for peer in plan.ranks[:-1]],
    )
    for rank in plan.ranks[:-1]:
        plan.blocks[rank][0].move("upkt", [own("s", 2)], [own("o", 0)])
    return plan.data()


def allreduce_switch_ring(ranks, unit=1 << 20, credit=8, **settings):
    """Slices go through a ring in scratch: one block fills it, one adds, and one drains it."""
    plan = Plan(
        "allreduce",
        ranks,
        (ranks, ranks, ranks),
        (credit, 0, 0),
        inplace=True,
        reuse_resources=True,
        **settings,
    )
    for rank in plan.ranks:
        peers = plan.peers(rank)
        fill = plan.block(rank).pipeline(unit).semaphore("sem_acquire", 0).nop()
        add = plan.block(rank).pipeline(unit).semaphore("sem_acquire", 1).nop().meet(peers).nop()
        add.move("glres", [switch("s", rank)], [switch("s", rank)])
        add.nop().meet(peers).nop().semaphore("sem_release", 2)
        drain = plan.block(rank).pipeline(unit).semaphore("sem_acquire", 2).nop()
        for part in plan.ranks:
            fill.move("copy", [own("i", part)], [own("s", part)])
            drain.move("copy", [own("s", part)], [own("i", part)])
        fill.nop().semaphore("sem_release", 1)
        drain.nop().semaphore("sem_release", 0)
    return plan.data()


def allreduce_get(ranks, **settings):
    """Two ranks only: each fetches its half of the other's input, adds it, and sends it back."""
    plan = Plan("allreduce", 2, (2, 2, 2), inplace=True, **settings)
    for rank, peer in ((0, 1), (1, 0)):
        block = (
            plan.block(rank)
            .meet([peer])
            .nop()
            .move("get", [remote(peer, "i", rank)], [own("s", rank)])
        )
        block.move(
            "res", [own("i", rank), own("s", rank)], [own("i", rank), remote(peer, "i", rank)]
        )
        block.nop().meet([peer])
    return plan.data()


def allgather_groups(ranks, members=2, unit=None, **settings):
    """A group of blocks shares each put. With a unit it is right only if split on the device."""
    plan = Plan("allgather", ranks, (1, ranks, 0), inplace=True, **settings)
    for rank in plan.ranks:
        for member in range(members):
            peers, block = plan.peers(rank), plan.block(rank)
            if member == 0:
                block.meet(peers)
            block.barrier(members)
            if unit:
                block.pipeline(unit)
            block.move(
                "put",
                [own("o", rank)] * len(peers),
                [remote(peer, "o", rank) for peer in peers],
                group=(member, members),
            )
            block.end().barrier(members)
            if member == 0:
                block.meet(peers)
    return plan.data()


def allgather_ring(ranks, instances=1, **settings):
    plan = Plan("allgather", ranks, (instances, ranks * instances, 0), inplace=True, **settings)
    for rank in plan.ranks:
        after, before = (rank + 1) % ranks, (rank - 1) % ranks
        for lane in range(instances):
            block = plan.block(rank).sync("signal", [before], lane=2 * lane)
            block.sync("wait", [after], lane=2 * lane)
            for step in range(ranks - 1):
                part = (rank - step) % ranks * instances + lane
                block.nop().move("put", [own("o", part)], [remote(after, "o", part)]).nop()
                block.sync("signal", [after], lane=2 * lane + 1).sync(
                    "wait", [before], lane=2 * lane + 1
                )
    return plan.data()


def allgather_switch(ranks, **settings):
    plan = Plan("allgather", ranks, (1, ranks, 0), **settings)
    for rank in plan.ranks:
        block = plan.block(rank).meet(plan.peers(rank)).nop()
        block.move("gstore", [own("i", 0)], [switch("o", rank)]).nop().meet(plan.peers(rank))
    return plan.data()


def allgather_switch_packets(ranks, **settings):
    plan = Plan("allgather", ranks, (1, ranks, ranks + 1), **PACKETS, **settings)
    for rank in plan.ranks:
        block = plan.block(rank).move("cpkt", [own("i", 0)], [own("s", ranks)])
        block.move("gstorepkt", [own("s", ranks)], [switch("s", rank)])
        for peer in plan.ranks:
            block.move("upkt", [own("s", peer)], [own("o", peer)])
    return plan.data()


def reducescatter_ports(ranks, **settings):
    plan = Plan("reducescatter", ranks, (ranks, 1, ranks), inplace=True, **settings)
    for rank in plan.ranks:
        peers = plan.peers(rank)
        block = plan.block(rank).meet(peers, "port")
        block.move(
            "pwsf",
            [own("i", peer) for peer in peers],
            [remote(peer, "s", rank) for peer in peers],
            "port",
        )
        block.sync("wait", peers, "port").nop()
        block.move("re", [own("o", 0)] + [own("s", peer) for peer in peers], [own("o", 0)])
    return plan.data()


def reducescatter_reads(ranks, **settings):
    plan = Plan("reducescatter", ranks, (ranks, 1, 0), **settings)
    for rank in plan.ranks:
        peers = plan.peers(rank)
        block = plan.block(rank).meet(peers).nop()
        block.move(
            "rre", [own("i", rank)] + [remote(peer, "i", rank) for peer in peers], [own("o", 0)]
        )
        block.nop().meet(peers)
    return plan.data()


def reducescatter_forwarded_packets(ranks, **settings):
    """One block packs, another forwards the packets (through a port to rank 0), a third adds."""
    plan = Plan("reducescatter", ranks, (ranks, 1, 2 * ranks), **PACKETS, **settings)
    for rank in plan.ranks:
        pack, forward, peers = plan.block(rank), plan.block(rank), plan.peers(rank)
        for peer in peers:
            pack.move("cpkt", [own("i", peer)], [own("s", peer)])
            forward.move(
                "rppkt",
                [own("s", peer)],
                [remote(peer, "s", ranks + rank)],
                "memory" if peer else "port",
            )
        plan.block(rank).move(
            "repkt", [own("i", rank)] + [own("s", ranks + peer) for peer in peers], [own("o", 0)]
        )
    return plan.data()


def alltoall_pipelined(ranks, unit=64, **settings):
    plan = Plan("alltoall", ranks, (ranks, ranks, 0), **settings)
    for rank in plan.ranks:
        peers = plan.peers(rank)
        block = plan.block(rank).meet(peers).nop().pipeline(unit)
        block.move(
            "put", [own("i", peer) for peer in peers], [remote(peer, "o", rank) for peer in peers]
        )
        block.move("copy", [own("i", rank)], [own("o", rank)]).end().nop().meet(peers)
    return plan.data()


def sendrecv(ranks, distance=1, opcode="pwsf", **settings):
    plan = Plan("sendrecv", ranks, (1, 1, 0), **settings)
    for rank in plan.ranks:
        after, before = (rank + distance) % ranks, (rank - distance) % ranks
        block = plan.block(rank).sync("signal", [before], "port").sync("wait", [after], "port")
        block.move(opcode, [own("i", 0)], [remote(after, "o", 0)], "port", lane=1)
        block.sync("wait", [before], "port", lane=1)
    return plan.data()


ALL = [
    allreduce_direct,
    allreduce_packets,
    allreduce_packet_chain,
    allreduce_switch_ring,
    allreduce_get,
    allgather_groups,
    allgather_ring,
    allgather_switch,
    allgather_switch_packets,
    reducescatter_ports,
    reducescatter_reads,
    reducescatter_forwarded_packets,
    alltoall_pipelined,
    sendrecv,
]
