"""What the benchmarks share: running programs, repeating them in rounds, and printing figures beside targets."""

import argparse
import json
import os
import shlex
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

BENCH = Path(__file__).resolve().parent
TOP = BENCH.parents[1]
PROBLEMS = TOP / "problems"
STOPPED = 75  # The exit status of a run that has left a checkpoint.
COMMAND = Path(os.environ.get("HAMJAC", TOP / "build" / "hamjac"))

Summary = dict[str, Any]
Item = TypeVar("Item")


@dataclass(kw_only=True)
class Timed:
    """The solve_seconds of one case, once per round."""

    seconds: list[float] = field(default_factory=list)

    @property
    def best(self) -> float:
        return min(self.seconds)

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    @contextmanager
    def clock(self) -> Iterator[None]:
        """Add the wall time of a block."""
        began = time.perf_counter()
        yield
        self.seconds.append(time.perf_counter() - began)


@dataclass
class Figure:
    """A ratio of times has two values, from the best rounds and from the medians. Any other figure has one."""

    name: str
    target: str
    values: tuple[float, ...]


def run(*command: object) -> str:
    words = [str(word) for word in command]
    process = subprocess.run(words, capture_output=True, text=True)
    if process.returncode != 0:
        sys.exit(f"{process.stderr}{shlex.join(words)} failed with status {process.returncode}")
    return process.stdout


def time_process(repeats: int, *command: object) -> float:
    """The best wall time."""
    return min(timeit.repeat(lambda: run(*command), number=1, repeat=repeats))


def compile_with_petsc(source: Path, folder: Path, *flags: str) -> Path:
    program = folder / source.stem
    petsc_flags = shlex.split(run("pkg-config", "--cflags", "--libs", "PETSc"))
    library_path = "-Wl,-rpath," + run("pkg-config", "--variable=libdir", "PETSc").strip()
    run("mpicc", "-O3", "-march=native", source, *flags, *petsc_flags, library_path, "-lm", "-o", program)
    return program


def join(points: Iterable[int], separator: str = ",") -> str:
    return separator.join(str(count) for count in points)


def read_summary(path: Path) -> Summary:
    summary: Summary = json.loads(path.read_text())
    return summary


def summarise(path: Path, *words: object, ranks: int = 1) -> Summary:
    """Run a command of hamjac, and give the summary that it writes to `path`."""
    launcher = ["mpirun", "-n", ranks] if ranks > 1 else []
    run(*launcher, COMMAND, *words, "-json", path)
    return read_summary(path)


def solve(problem: Path, points: Iterable[int], ranks: int, result: Path, *options: str) -> Summary:
    words = "solve", problem, "-points", join(points), "-o", result, *options
    return summarise(result.with_suffix(".json"), *words, ranks=ranks)


def in_rounds(cases: list[Item], repeats: int) -> Iterator[Item]:
    """Yield every case once per round, so that a slow spell of the machine strikes all alike."""
    for repeat in range(repeats):
        print(f"Round {repeat + 1} of {repeats}", file=sys.stderr)
        yield from cases


def time_ratio(slow: Timed, fast: Timed, scale: float = 1) -> tuple[float, float]:
    return scale * slow.best / fast.best, scale * slow.median / fast.median


def print_figures(figures: list[Figure]) -> None:
    width = max(len(figure.name) for figure in figures)
    print(f"{'figure':{width}} {'target':>7}     best   median")
    for figure in figures:
        print(f"{figure.name:{width}} {figure.target:>7}" + "".join(f"{value:9.2f}" for value in figure.values))


def positive_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, got {text!r}")
    return int(text)


def parse_repeats(script: str, description: str | None, default: int) -> int:
    """For a script whose only option is --repeats."""
    parser = argparse.ArgumentParser(prog=f"run/bench/{script}", description=description)
    parser.add_argument("--repeats", type=positive_count, default=default, help=f"rounds to run (default: {default})")
    return int(parser.parse_args().repeats)
