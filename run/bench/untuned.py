"""The cost per unknown of untuned and of hard problems, beside that of the tuned problem of their kind."""

from dataclasses import dataclass
from pathlib import Path

from harness import BENCH, COMMAND, PROBLEMS, TOP, Timed, compile_with_petsc, join, summarise, time_process
from machine import LONE_START
from runs import HAMJAC, STAGES_PER_STEP


@dataclass(frozen=True)
class Case:
    path: Path
    large: tuple[int, ...]  # The small grid is the file's own.
    settings: str = ""  # On the large grid.
    unknowns_per_node: int = 1


def untuned(name: str) -> Path:
    return BENCH / "untuned" / f"{name}.yaml"


# The first of each kind is the tuned one.
KINDS = {
    "steady, ns per unknown": [
        Case(PROBLEMS / "cylinder.yaml", (1025, 1024), unknowns_per_node=2),
        Case(untuned("channel"), (32, 32769), unknowns_per_node=2),
        Case(untuned("chute"), (24, 25, 24, 24), unknowns_per_node=4),
        Case(untuned("bowl"), (96, 96, 96)),
        Case(untuned("cells"), (1024, 1024)),
        Case(untuned("crystal"), (97, 97, 97)),
        Case(untuned("vortex"), (1025, 1025)),
        Case(untuned("hills"), (512, 512)),
        Case(untuned("lattice"), (400, 400)),
        Case(untuned("heisenberg"), (49, 49, 49)),
    ],
    "stepping, ns per unknown, stage and axis": [
        Case(PROBLEMS / "air3d.yaml", (101, 101, 101), "T=0.1"),
        Case(untuned("string"), (262144,), "T=0.003"),
        Case(untuned("tide"), (1025, 1025), "T=0.04"),
        Case(untuned("gyrostat"), (512, 512), "T=0.2", unknowns_per_node=8),
        Case(untuned("car"), (24, 21, 15, 21, 9), "T=0.4"),
    ],
}


def time_solve(case: Case, folder: Path, repeats: int, *options: str) -> tuple[float, float, float]:
    """Seconds of the whole process and of the solve alone, and nanoseconds per unit of work."""
    process, solving = Timed(), Timed()
    for _ in range(repeats + (not options)):  # The first run of a problem compiles.
        with process.clock():
            summary = summarise(folder / "summary.json", "solve", case.path, "-o", folder / "result.h5", *options)
        solving.seconds.append(summary["solve_seconds"])
    whole, alone = process.best, solving.best
    passes = summary["steps"] * STAGES_PER_STEP[HAMJAC] * len(case.large) or 1
    return whole, alone, 1e9 * alone / (summary["nodes"] * case.unknowns_per_node * passes)


def time_untuned(folder: Path, repeats: int) -> None:
    library = COMMAND.parent
    sweep = compile_with_petsc(
        TOP / "docs/sweep/sweep.c", folder, f"-I{TOP}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lhamjac"
    )
    for kind, cases in KINDS.items():
        print(kind)
        print(f"{'small: process':>24}   C API   solve {'large grid':>16} process   solve    cost  over tuned")
        costs = []
        for case in cases:
            small = time_solve(case, folder, repeats)
            through_library = time_process(repeats, "env", "-C", folder, *LONE_START, sweep, case.path, 1, "")
            settings = ["-set", case.settings] if case.settings else []
            whole, alone, cost = time_solve(case, folder, repeats, "-points", join(case.large), *settings)
            costs.append(cost)
            print(
                f"{case.path.stem:10} {small[0]:13.3f} {through_library:7.3f} {small[1]:7.3f}"
                f" {join(case.large, 'x'):>16} {whole:7.3f} {alone:7.3f} {cost:7.1f} {cost / costs[0]:11.2f}",
                flush=True,
            )
