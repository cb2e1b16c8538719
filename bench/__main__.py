"""Times three workloads as bare Pods, on dagpod and on Airflow, one after the other, and prints a table."""

import argparse
import os
import platform
import sys
from collections import defaultdict

from bench import commands, compiling, floor, scale, scheduler, sync, systems, views
from tests.cluster.harness.cluster import Cluster

PARTS = {
    "floor": floor.measure,
    "dagpod": systems.dagpod,
    "no-lookahead": systems.dagpod_without_lookahead,
    "airflow-default": lambda _: systems.airflow("default"),
    "airflow-tuned": lambda _: systems.airflow("tuned"),
}
HEADINGS = {
    "chain": "chain (s)",
    "relay": "relay beyond its work (s)",
    "fan": "fan (s)",
    "memory": "own memory (MiB)",
    "hand-over": "median hand-over (ms)",
    "cpu": "CPU per task (ms)",
    "writes": "writes per task",
}
# These print figures of their own.
OTHERS = {
    "scheduler": scheduler.main,
    "views": views.main,
    "compiling": compiling.main,
    "commands": commands.main,
    "sync": sync.main,
    "crowd": scale.crowd,
    "endurance": scale.endurance,
}
RELAY_WORK_SECONDS = 30


def table(figures):
    rows = [["", *HEADINGS.values()], ["---"] * (len(HEADINGS) + 1)]
    rows += [[name, *(f"{row[key]:.1f}" if key in row else "" for key in HEADINGS)] for name, row in figures.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.rjust, row, widths, strict=True))} |" for row in rows)


def main():
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, *OTHERS], help="the default is all")
    parts = parser.parse_args().parts or [*PARTS, *OTHERS]
    if workloads := [part for part in parts if part in PARTS]:
        compare(workloads)
    for part in filter(OTHERS.__contains__, parts):
        print(f"\n## {part}", flush=True)
        OTHERS[part]()


def compare(parts):
    cluster = Cluster()
    cluster.wait_for_operator()
    figures = defaultdict(dict)
    try:
        for part in parts:
            for name, key, value in PARTS[part](cluster):
                figures[name][key] = value - RELAY_WORK_SECONDS * (key == "relay")
                print(f"{name}, {HEADINGS[key]}: {figures[name][key]:.1f}", file=sys.stderr)
    finally:
        print(f"\n{os.cpu_count()} cores, {platform.machine()}\n\n{table(figures)}")
    if {"dagpod", "floor-call"} <= figures.keys():
        ratio = figures["dagpod"]["chain"] / figures["floor-call"]["chain"]
        print(f"\ndagpod's chain takes {ratio:.1f} times floor-call's.")


main()
