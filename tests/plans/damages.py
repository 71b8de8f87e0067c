"""Small changes to a plan, of the kinds that its author or a generator might make by mistake."""

import copy


def blocks_of(plan):
    return [block for gpu in plan["gpus"] for block in gpu["threadblocks"]]


def sites(plan):
    """Each op, with the list that holds it."""
    lists = [block["ops"] for block in blocks_of(plan)]
    lists += [op["ops"] for ops in lists for op in ops if op["name"] == "pipeline"]
    return [(ops, at) for ops in lists for at in range(len(ops))]


def drop(ops, at, _):
    del ops[at]


def shift_index(ops, at, chance):
    reference = chance.choice(ops[at]["src_buff"] + ops[at]["dst_buff"])
    reference["index"] += chance.choice((-1, 1)) if reference["index"] else 1


def resize_group(ops, at, chance):
    group = ops[at].setdefault("tbg_info", {"tb_id": 0, "tbg_size": 1})
    group["tbg_size"] += chance.choice((-1, 1)) if group["tbg_size"] > group["tb_id"] + 1 else 1


def swap(ops, at, _):
    ops[at - 1], ops[at] = ops[at], ops[at - 1]


def repeat(ops, at, _):
    ops.insert(at, copy.deepcopy(ops[at]))


def hoist(ops, at, chance):
    body = ops[at]["ops"]
    is_last = chance.random() < 0.5
    ops.insert(at + is_last, body.pop(-is_last))


def resize_slices(ops, at, chance):
    ops[at]["iter_context"]["unit_size"] = chance.choice((16, 32, 48, 64))


def reverse_entries(ops, at, _):
    ops[at]["channel_ids"].reverse()


DAMAGES = {
    "drops a wait": (lambda op: op["name"] in ("wait", "sem_acquire"), drop),
    "drops a nop": (lambda op: op["name"] in ("nop", "barrier"), drop),
    "drops any op": (lambda op: True, drop),
    "shifts an index": (lambda op: "src_buff" in op, shift_index),
    "changes a group's size": (lambda op: "src_buff" in op, resize_group),
    "swaps two ops": (lambda op: True, swap),
}
# These often show only at some sizes.
RARER_DAMAGES = {
    "repeats an op": (lambda op: True, repeat),
    "moves an op out of a pipeline": (lambda op: op.get("ops"), hoist),
    "changes a pipeline's unit": (lambda op: "ops" in op, resize_slices),
    "gives channels to other threads": (
        lambda op: op["name"] in ("signal", "wait") and len(op["channel_ids"]) > 1,
        reverse_entries,
    ),
}


def damage(plan, chance, damages):
    """Returns the kind of change that it made."""
    while True:
        kind, (applies, change) = chance.choice(list(damages.items()))
        if choices := [(ops, at) for ops, at in sites(plan) if applies(ops[at])]:
            change(*chance.choice(choices), chance)
            return kind
