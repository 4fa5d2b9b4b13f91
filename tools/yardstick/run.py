#!/usr/bin/env python3
"""Holds gsum-tune's usual search against its targets, with --exhaustive as the yardstick.

Whatever is finished stays in the folder, so the same command carries on where it stopped.
The exit status is 0 only if every problem was compared and every target met.
"""

import argparse
import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", HERE.parent.parent / "build"))
SEARCHES = ("first", "second", "exhaustive")

Row = dict[str, Any]


@dataclass
class Winner:
    config: str
    times: list[float]

    def over(self, other: "Winner") -> float:
        """How many times as long it takes. One config cannot be slower than itself."""
        if self.config == other.config:
            return 1.0
        return statistics.median(self.times) / statistics.median(other.times)


def run(tool: str, *words: str | Path, timeout: float | None = None) -> str:
    command = [BUILD / "bin" / tool, *words]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=timeout, check=False)
    drifted = "--check" in words and done.stdout
    if done.returncode != 0 and not drifted:
        sys.exit(f"{tool} ended with status {done.returncode}")
    return done.stdout


def tune(database: Path, *words: str, timeout: float | None = None) -> list[Row]:
    rows: list[Row] = json.loads(
        run("gsum-tune", "--json", "--db", database, *words, timeout=timeout)
    )
    return rows


def save(file: Path, value: object) -> None:
    file.with_suffix(".new").write_text(json.dumps(value, indent=1))
    file.with_suffix(".new").replace(file)


def cold_seconds(folder: Path, problem: str) -> float:
    """Times a whole run of the tuner, with no database and no compiled kernel."""
    file = folder / "cold.json"
    known: dict[str, float] = json.loads(file.read_text()) if file.exists() else {}
    if problem not in known:
        with tempfile.TemporaryDirectory(dir=folder) as empty:
            kept, os.environ["GSUM_CACHE"] = os.environ["GSUM_CACHE"], f"{empty}/cache"
            start = time.monotonic()
            tune(Path(empty, "cold.db"), problem)
            known[problem] = time.monotonic() - start
            os.environ["GSUM_CACHE"] = kept
        save(file, known)
    return known[problem]


def sweep(folder: Path, problems: list[str], deadline: float) -> dict[str, Row]:
    """Gives the exhaustive searches that have finished, in this run or an earlier one."""
    file = folder / "exhaustive.json"
    done: dict[str, Row] = json.loads(file.read_text()) if file.exists() else {}
    with contextlib.suppress(subprocess.TimeoutExpired):
        for problem in problems:
            left = deadline - time.monotonic()
            if problem not in done and left > 0:
                words = ("--exhaustive", "--force", problem)
                limit = left if math.isfinite(left) else None
                done[problem] = tune(folder / "exhaustive.db", *words, timeout=limit)[0]
                save(file, done)
    return {problem: done[problem] for problem in problems if problem in done}


def time_afresh(folder: Path, rounds: int) -> dict[str, dict[str, Winner]]:
    """Times each search's winners in new processes, which take turns."""
    winners: dict[str, dict[str, Winner]] = {search: {} for search in SEARCHES}
    for search in SEARCHES * rounds:
        if search == "exhaustive" and not (folder / "exhaustive.json").exists():
            continue
        for row in tune(folder / f"{search}.db", "--check"):
            if row["status"] == "failed":
                sys.exit(f"the {search} search's winner for {row['problem']}: {row['note']}")
            winner = winners[search].setdefault(row["problem"], Winner(row["config"], []))
            winner.times.append(row["between_us"])
    return winners


def survives_export(database: Path) -> bool:
    with tempfile.TemporaryDirectory() as empty:
        exported, copy = Path(empty, "export.json"), Path(empty, "copy.db")
        exported.write_text(run("gsum-db", "export", "--db", database))
        run("gsum-db", "import", exported, "--db", copy)
        return run("gsum-db", "export", "--db", copy) == exported.read_text()


def percent(ratio: float) -> float:
    return 100 * (ratio - 1)


def print_table(swept: dict[str, Row], winners: dict[str, dict[str, Winner]]) -> None:
    print("| problem | space | kernels | timed | best µs | first | second | noise |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for problem, row in swept.items():
        best = winners["exhaustive"][problem]
        first, second = (percent(winners[s][problem].over(best)) for s in SEARCHES[:2])
        print(
            f"| `{problem}` | {int(row['space']):,} | {row['kernels']:,} | {row['configs']:,} "
            f"| {statistics.median(best.times):.2f} | {first:+.1f}% | {second:+.1f}% "
            f"| {percent(max(best.times) / min(best.times)):.1f}% |"
        )
    print()


def judge(what: str, value: float, most: float, unit: str) -> bool:
    print(
        f"{'met' if value <= most else 'MISSED'}: {what}: {value:.3g}{unit} (at most {most}{unit})"
    )
    return value <= most


def judge_winners(swept: dict[str, Row], winners: dict[str, dict[str, Winner]]) -> list[bool]:
    first, second, best = (winners[search] for search in SEARCHES)
    apart = max(max(first[p].over(second[p]), second[p].over(first[p])) for p in first)
    verdicts = [judge("two runs' winners, at their furthest apart", percent(apart), 2, "%")]
    for search in SEARCHES[:2] if swept else ():
        ratios = [winners[search][problem].over(best[problem]) for problem in swept]
        mean = statistics.geometric_mean(ratios)
        verdicts += [
            judge(f"the {search} run behind exhaustive, in geometric mean", percent(mean), 1, "%"),
            judge(f"the {search} run behind exhaustive, at worst", percent(max(ratios)), 3, "%"),
        ]
    return verdicts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", default=str(HERE / "problems.txt"))
    parser.add_argument("--cold", default="mean f16 3000x5000 axes=1", help="the new problem")
    parser.add_argument("--folder", type=Path, default=BUILD / "yardstick")
    parser.add_argument("--rounds", type=int, default=3, help="of timing afresh")
    parser.add_argument(
        "--seconds", type=float, default=math.inf, help="stop sweeping then, and compare"
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    folder, deadline = arguments.folder, time.monotonic() + arguments.seconds
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("GSUM_CACHE", str(folder / "cache"))
    os.environ["GSUM_SITE_DB"] = str(folder / "none.db")
    os.environ.pop("GSUM_SITE_CACHE", None)

    cold = cold_seconds(folder, arguments.cold)
    for search in SEARCHES[:2]:
        rows = tune(folder / f"{search}.db", "--workload", arguments.workload)
    problems = list(dict.fromkeys(row["problem"] for row in rows))
    if len({row["class"] for row in rows}) < len(problems):
        sys.exit("two of the problems share a class")
    swept = sweep(folder, problems, deadline)
    winners = time_afresh(folder, arguments.rounds)

    print(f"{rows[0]['gpu']}\n")
    print_table(swept, winners)
    verdicts = [
        judge(f"'{arguments.cold}' from a cold cache", cold, 5, " s"),
        *judge_winners(swept, winners),
        judge("problems still to sweep", len(problems) - len(swept), 0, ""),
        judge("exports changed by an import", not survives_export(folder / "first.db"), 0, ""),
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
