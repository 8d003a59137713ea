"""Count the solvers' work on 1 to 16 ranks, and model their weak scaling to 4096 ranks.

Ranks beyond the cores are oversubscribed, so those runs are counted and not timed. The model takes its computing time
from one rank, its messages from PETSc's log of the runs on 16, and a network of the given latency and bandwidth.
"""

import argparse
import math
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import COMMAND, PROBLEMS, Summary, join, read_summary, run

CYLINDER, AIR3D = PROBLEMS / "cylinder.yaml", PROBLEMS / "air3d.yaml"
SIDE, GAME_SIDE = 512, 64  # Nodes per rank along each axis.
COUNTED_RANKS, MODELLED_RANKS = [1, 2, 4, 8, 16], [16, 64, 256, 1024, 4096]
SEGMENT = 144  # Nodes in a sweep's segment of a row.
LAST_AXIS_PENALTY = 8  # How much the decomposition prefers to cut other axes.


@dataclass
class Counted:
    """One run. Messages and bytes are those of the busiest rank."""

    ranks: int
    summary: Summary
    messages: float
    message_bytes: float
    reductions: float
    sweep_seconds: float


def count(problem: Path, points: list[int], ranks: int, folder: Path, *options: str) -> Counted:
    summary_path = folder / "summary.json"
    launcher = ["mpirun", "--mca", "mpi_yield_when_idle", 1, "-n", ranks]
    files = ["-o", folder / "result.h5", "-json", summary_path]
    log = run(*launcher, COMMAND, "solve", problem, "-points", join(points), *files, "-log_view", *options)

    def read(pattern: str) -> float:
        return sum(float(value) for value in re.findall(rf"^{pattern}\s+(\S+)", log, re.MULTILINE))

    totals = (
        read("MPI (?:Messages|Msg Count):"),
        read(r"MPI (?:Msg Len|Message Lengths)[^:]*:"),
        read("MPI Reductions:"),
    )
    return Counted(ranks, read_summary(summary_path), *totals, read(r"PCApply\s+\d+ \S+"))


def print_counts(title: str, work: str, runs: list[Counted]) -> None:
    print(
        f"\n{title}\n{'ranks':>5} {'nodes':>9} {work:>17} {'MB per rank':>11} {'messages':>8} {'MB sent':>8} reductions"
    )
    for case in runs:
        memory = case.summary["peak_bytes"] / case.ranks / 1e6
        print(
            f"{case.ranks:5} {case.summary['nodes']:9} {case.summary[work]:17} {memory:11.0f} {case.messages:8.0f}"
            f" {case.message_bytes / 1e6:8.1f} {case.reductions:10.0f}"
        )


def get_sweep_length(ranks: int) -> tuple[float, int]:
    """The time of a pass through a square grid, in passes through one block, and the number of its stages."""
    side = SIDE * math.sqrt(ranks)
    cuts = [(ranks // across, across) for across in range(1, ranks + 1) if ranks % across == 0]
    along, across = min(cuts, key=lambda blocks: blocks[0] + LAST_AXIS_PENALTY * blocks[1])
    chunks = math.ceil(side / across / SEGMENT)
    return across + (along - 1) / chunks, across * chunks + along - 1


def get_network_seconds(case: Counted, ranks: int, growth: float, network: argparse.Namespace) -> float:
    """For `growth` times the messages of a counted run. A reduction takes a tree's depth of latencies, twice."""
    exchanges = growth * (case.messages * network.latency + case.message_bytes / network.bandwidth)
    return float(exchanges + case.reductions * 2 * math.log2(ranks) * network.latency)


def print_model(steady: list[Counted], game: list[Counted], network: argparse.Namespace) -> None:
    print(f"\nMODEL of the efficiency, at {network.latency * 1e6:g} us and {network.bandwidth / 1e9:g} GB/s")
    print(f"{'ranks':>5} {'stepping':>9} {'steady':>7}")
    alone, sweep = steady[0].summary["solve_seconds"], steady[0].sweep_seconds
    stepping = game[0].summary["solve_seconds"] / game[0].summary["steps"] * game[-1].summary["steps"]
    for ranks in MODELLED_RANKS:
        length, stages = get_sweep_length(ranks)
        growth = stages / get_sweep_length(steady[-1].ranks)[1]
        steady_seconds = alone + sweep * (length - 1) + get_network_seconds(steady[-1], ranks, growth, network)
        # At 16 ranks a block has at most four of its six sides cut.
        stepping_seconds = stepping + get_network_seconds(game[-1], ranks, 6 / 4, network)
        print(f"{ranks:5} {stepping / stepping_seconds:9.2f} {alone / steady_seconds:7.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="run/bench/scaling", description=__doc__)
    parser.add_argument("--latency", type=float, default=2e-6, help="of a message, in seconds (default: 2e-6)")
    parser.add_argument("--bandwidth", type=float, default=1e9, help="per rank, in bytes per second (default: 1e9)")
    network = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fixed = [count(CYLINDER, [SIDE + 1, SIDE], ranks, folder) for ranks in COUNTED_RANKS]
        sides = [round(SIDE * math.sqrt(ranks)) for ranks in COUNTED_RANKS]
        steady = [count(CYLINDER, [n + 1, n], ranks, folder) for n, ranks in zip(sides, COUNTED_RANKS, strict=True)]
        game = []
        for ranks in COUNTED_RANKS:
            side = round(GAME_SIDE * ranks ** (1 / 3))
            game.append(count(AIR3D, [side] * 3, ranks, folder, "-set", f"T={20 / side}"))
    print_counts("The cylinder on one grid", "linear_iterations", fixed)
    print_counts(f"The cylinder with {SIDE}^2 nodes per rank", "linear_iterations", steady)
    print_counts(f"Air3D with {GAME_SIDE}^3 nodes per rank", "steps", game)
    print_model(steady, game, network)


if __name__ == "__main__":
    main()
