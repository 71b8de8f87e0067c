"""Turns the reports on a test's launches into one verdict, in the test's own terms."""

from __future__ import annotations

import linecache
from collections import Counter
from collections.abc import Callable

from sliceproof.command import Json, Undecided, Violation, findings, place_of, why_undecided
from sliceproof.protocol import Capture, Launch

MOST_SHOWN = 10

Result = tuple[Launch, Json]  # with its report
Recheck = Callable[[Launch, Json], Json]  # gives the report on one case, by its params


def exceeds_shared_memory(launch: Launch, report: Json) -> bool:
    """Triton's autotuner passes over a config that does not fit."""
    return bool(launch.config) and any(
        check["check"] == "limits" and "shared" in check["message"]
        for check in findings(report, "violated")
    )


def passed_over(results: list[Result]) -> list[Result]:
    """The configs that do not fit, if wherever they are offered another one does."""

    def occasions(launch: Launch) -> set[tuple[object, ...]]:
        return {(*launch.choices.values(), *one) for one in launch.occasions}

    fitting = [occasions(one) for one, report in results if not exceeds_shared_memory(one, report)]
    served = set().union(*fitting)
    return [r for r in results if exceeds_shared_memory(*r) and occasions(r[0]) <= served]


def has_several_instances(launch: Launch) -> bool:
    """The host of a captured spec declares just the constexprs that depend on a size."""
    return bool(launch.spec.get("host", "").count(";") > len(runtime_of(launch)))


def quote(place: str) -> str:
    file, _, line = place.rpartition(":")
    text = linecache.getline(file, int(line)).strip() if line.isdigit() else ""
    return f"{place}: {text}" if text else place


def title_of(launch: Launch) -> str:
    return f"{launch.kernel} ({launch.config})" if launch.config else launch.kernel


def runtime_of(launch: Launch) -> list[str]:
    return list(launch.spec.get("source", {}).get("runtime", []))


def advice(launch: Launch) -> str:
    names = ", ".join(runtime_of(launch))
    return f"Give the sizes behind {names} as lists, so that each value is compiled in."


def describe_violation(launch: Launch, check: Json) -> str:
    sizes = {launch.sizes[name]: value for name, value in check["params"].items()} | launch.choices
    at = ", ".join(f"{name}={value}" for name, value in sizes.items())
    lines = [
        f"{check['check']} in {title_of(launch)}{' at ' if at else ''}{at}: {check['message']}",
        f"kernel: {quote(place_of(check))}" if not place_of(check).count(".yaml:") else "",
        f"launch: {quote(launch.place)}",
        f"help:   {check['help']}" if "help" in check else "",
        f"replay: {check['replay']}" if "replay" in check else "",
    ]
    return "\n  ".join(filter(None, lines))


def smallest_first(found: tuple[Launch, Json]) -> list[int]:
    """As the prover compares cases: by each size in turn."""
    return [abs(value) for value in found[1]["params"].values()]


def list_violations(results: list[Result], recheck: Recheck) -> tuple[list[str], list[str]]:
    """For each cause, the smallest sizes at which any launch shows it; and those left in doubt."""
    found = [(one, check) for one, report in results for check in findings(report, "violated")]
    causes: dict[tuple[str, ...], tuple[Launch, Json]] = {}
    for launch, check in sorted(found, key=smallest_first):
        line = "" if ".yaml:" in place_of(check) else place_of(check)
        causes.setdefault((launch.place, check["check"], line), (launch, check))
    violations, doubts = [], []
    for launch, check in causes.values():
        text = describe_violation(launch, check)
        # Python works out a constexpr exactly, so an argument in its place may overflow alone.
        if not runtime_of(launch) or findings(recheck(launch, check["params"]), "violated"):
            violations.append(text)
        else:
            doubts.append(f"{text}\n  but not when compiled for those sizes. {advice(launch)}")
    return violations, doubts


def list_doubts(results: list[Result]) -> list[str]:
    doubts: dict[tuple[str, str], str] = {}
    for launch, report in results:
        if report["verdict"] not in ("ok", "violated"):
            for why in why_undecided(report)[:1]:
                text = f"{title_of(launch)}: {why}\n  launch: {quote(launch.place)}"
                if report["verdict"] == "error" and runtime_of(launch):
                    text += f"\n  help:   {advice(launch)}"
                elif "a loaded value" in why:
                    text += "\n  help:   if that is an index, say under `values` what it may be"
                doubts.setdefault((launch.place, why), f"{text}\n  spec:   {report['spec']}")
    return list(doubts.values())


def list_notes(captured: Capture, reports: list[Json]) -> list[str]:
    notes = [note for report in reports for note in report.get("notes", [])]
    # An entry of `allow` is for the whole test, so most of its launches have no use for it.
    counts = Counter(note for note in notes if "allow" in note)
    notes = [note for note in notes if note not in counts or counts[note] >= len(reports)]
    allowed = [check for report in reports for check in findings(report, "allowed")]
    notes += [f"allowed: {check['check']} at {place_of(check) or 'any line'}" for check in allowed]
    return list(dict.fromkeys(captured.notes + notes))


def shorten(items: list[str]) -> list[str]:
    more = len(items) - MOST_SHOWN
    return items if more <= 0 else [*items[:MOST_SHOWN], f"and {more} more"]


def summarize(captured: Capture, results: list[Result]) -> list[str]:
    """A proof of order that stays open fails no test unless it is required, so it is named here."""
    kernels = len({launch.kernel for launch, _ in results})
    checks = [check for _, report in results for check in report["checks"]]
    others = {check["check"] for check in checks if check["status"] != "proved"}
    proved = dict.fromkeys(check["check"] for check in checks if check["check"] not in others)
    lines = [
        f"paths: {captured.paths}, kernels: {kernels}, launches: {len(results)}",
        f"proved: {', '.join(proved)}",
    ]
    for name in sorted({check["check"] for check in checks if check["status"] == "skipped"}):
        count = sum(any(c["check"] == name for c in findings(r, "skipped")) for _, r in results)
        lines.append(f"not proved: {name}, in {count} of them")
    return lines


def judge(captured: Capture, reports: list[Json], recheck: Recheck) -> str:
    """Returns a summary if everything holds."""
    __tracebackhide__ = True
    results = list(zip(captured.launches, reports, strict=True))
    notes, gaps = list_notes(captured, reports), list(captured.gaps)
    for launch, report in passed_over(results):
        results.remove((launch, report))
        text = f"{title_of(launch)} does not fit in shared memory"
        if has_several_instances(launch):
            gaps.append(f"{text} at some sizes; give those behind its constexprs as lists")
        else:
            notes.append(f"{text}, and was left out")
    remarks = [f"note: {note}" for note in dict.fromkeys(notes)]
    violations, unconfirmed = list_violations(results, recheck)
    doubts = gaps + unconfirmed + list_doubts(results)
    doubts = shorten([f"undecided: {doubt}" for doubt in doubts])
    if violations:
        raise Violation("\n".join(shorten(violations) + doubts + remarks), reports)
    if doubts:
        raise Undecided("\n".join(doubts + remarks), reports)
    return "\n  ".join(summarize(captured, results) + remarks)
