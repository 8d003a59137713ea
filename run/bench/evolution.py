"""Time the time-dependent solver.

  peer     three games beside hj_reachability, each on two cores: time and error
  ranks    the same games on two ranks against one
  memory   the same games on one rank: bytes per unknown
  growth   Air3D from 10^6 to 10^8 nodes: time per node and stage, and bytes per unknown
  section  a section against the scalar problem of the same flow

Times are solve_seconds: without start-up, compiling or writing. The references of the games are kept in
build/references. The full sizes need 16 GB of memory, and 5 GB in TMPDIR.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from games import AIR3D, GAMES, race
from harness import BENCH, Figure, positive_count, print_figures, time_ratio
from runs import HAMJAC, PEER, Problem, Run, print_runs, time_runs

PARTS = ["peer", "ranks", "memory", "growth", "section"]
LONGEST_HORIZON = 0.2  # Of the games where hamjac runs alone.
GROWTH_FACTORS = [1, 2.15, 4.64]  # From Air3D's 101^3 to 216^3 and 465^3.
GROWTH_HORIZON = 0.04  # A few steps on 101^3. It shrinks with the spacing, so that every size takes as many.
DUST_SCALAR = Problem(BENCH / "dust_scalar.yaml", (101,) * 3, 0.02)
DUST_SECTION = replace(DUST_SCALAR, path=BENCH / "dust_section.yaml", unknowns_per_node=3)
GHOST_PLANES, BYTES_PER_VALUE = 3, 8


def shortened(game: Problem) -> Problem:
    return replace(game, horizon=min(game.horizon, LONGEST_HORIZON))


def cost_ratio(case: Run, base: Run) -> tuple[float, float]:
    """Of the times per unknown and stage."""
    return time_ratio(case, base, base.work / case.work)


def get_ghost_bytes(case: Run) -> float:
    """Per unknown: the planes beyond each non-periodic face, and on both sides of each cut of the first axis."""
    points = case.problem.points
    sides = [0 if axis in case.problem.periodic_axes else 2 for axis in range(len(points))]
    sides[0] += 2 * (case.ranks - 1)
    return GHOST_PLANES * BYTES_PER_VALUE * sum(count / nodes for count, nodes in zip(sides, points, strict=True))


def measure_memory(case: Run, result: Path) -> Figure:
    """Start-up is what Air3D takes on a tiny grid and as many ranks."""
    idle = Run(AIR3D.scaled(0), ranks=case.ranks)
    idle.execute(result)
    total = (case.peak_bytes - idle.peak_bytes) / case.problem.unknowns
    ghosts = get_ghost_bytes(case)
    name = f"{case.problem.name} on {case.problem.grid}: bytes per unknown beyond start-up"
    return Figure(f"{name}, {total:.1f}, less {ghosts:.1f} of ghosts", "<= 40", (total - ghosts,))


def compare_ranks(games: list[Problem], repeats: int, result: Path) -> list[Figure]:
    pairs = [(Run(shortened(game), ranks=1), Run(shortened(game), ranks=2)) for game in games]
    runs = [case for pair in pairs for case in pair]
    time_runs(runs, repeats, result)
    print_runs(runs)
    return [
        Figure(f"{one.problem.name} on {one.problem.grid}: speed of two ranks over one", ">= 1.8", time_ratio(one, two))
        for one, two in pairs
    ]


def weigh_games(games: list[Problem], result: Path) -> list[Figure]:
    runs = [Run(shortened(game), ranks=1) for game in games]
    time_runs(runs, 1, result)
    return [measure_memory(case, result) for case in runs]


def measure_growth(game: Problem, repeats: int, result: Path) -> list[Figure]:
    runs = [Run(replace(game.scaled(factor), horizon=GROWTH_HORIZON / factor)) for factor in GROWTH_FACTORS]
    time_runs(runs[:-1], repeats, result)
    runs[-1].execute(result)  # Long enough to outlast a slow spell.
    print_runs(runs)
    figures = [
        Figure(
            f"{game.name}: time per node and stage on {case.problem.grid} over {game.grid}",
            "<= 1.3",
            cost_ratio(case, runs[0]),
        )
        for case in runs[1:]
    ]
    return [*figures, measure_memory(runs[-1], result)]


def compare_equations(scale: float, repeats: int, result: Path) -> list[Figure]:
    scalar, section = Run(DUST_SCALAR.scaled(scale)), Run(DUST_SECTION.scaled(scale))
    time_runs([scalar, section], repeats, result)
    print_runs([scalar, section])
    name = f"dust on {scalar.problem.grid}: section over scalar, per unknown and stage"
    return [Figure(name, "<= 1", cost_ratio(section, scalar))]


def positive_factor(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"expected a number above 0, got {text!r}")
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="run/bench/evolution", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--part", action="append", choices=PARTS, help="run this part; may be repeated (default: all)")
    add("--game", action="append", choices=[game.name for game in GAMES], help="likewise for peer, ranks and memory")
    add("--scale", type=positive_factor, default=1, help="multiply the spacings per axis; 0.3 is a quick trial")
    add("--horizon", type=positive_factor, help="play the games for this long (default: 0.2 to 0.7, by game)")
    add("--repeats", type=positive_count, default=3, help="rounds of ranks, growth and section (default: 3)")
    add(
        "--peer-references",
        action="store_true",
        help=f"also measure errors at full size against {PEER}: 16 to 100 times its time, 8 to 50 times its memory",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    scale, repeats = arguments.scale, arguments.repeats
    games = [
        replace(game.scaled(scale), horizon=arguments.horizon or game.horizon)
        for game in GAMES
        if not arguments.game or game.name in arguments.game
    ]
    judges = [HAMJAC, PEER] if arguments.peer_references else [HAMJAC]
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.h5"
        parts = {
            "peer": lambda: race(games, judges, result),
            "ranks": lambda: compare_ranks(games, repeats, result),
            "memory": lambda: weigh_games(games, result),
            "growth": lambda: measure_growth(AIR3D.scaled(scale), repeats, result),
            "section": lambda: compare_equations(scale, repeats, result),
        }
        figures = [figure for part in arguments.part or PARTS for figure in parts[part]()]
    print_figures(figures)


if __name__ == "__main__":
    main()
