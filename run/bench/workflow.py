"""The steps of a researcher's job, each as a whole process."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from harness import COMMAND, PROBLEMS, STOPPED, read_summary, run, time_process
from machine import time_empty_program, time_plain_kernel

SIZES = {"small": (65, 100), "large": (2049, 100_000)}  # Nodes along x, and points to probe.


def time_set_up(problem: Path, cache: str, folder: Path) -> float:
    """It ends at the first step, or at a caustic."""
    summary = folder / "summary.json"
    with tempfile.TemporaryDirectory() as checkpoints:
        options = "-o", folder / "result.h5", "-json", summary, "-checkpoint", checkpoints, "-max_steps", "1"
        subprocess.run(["env", f"HAMJAC_CACHE={cache}", COMMAND, "solve", problem, *options], capture_output=True)
    return float(read_summary(summary)["setup_seconds"])


def time_compiling(folder: Path, repeats: int) -> None:
    yardstick = time_plain_kernel(folder, repeats)
    print(f"{'':22} cold s  warm s  compiling over the plain kernel's {yardstick:.2f} s")
    for problem in sorted(PROBLEMS.glob("*.yaml")):
        if "\nequation:" not in problem.read_text():
            continue
        with tempfile.TemporaryDirectory() as cache:
            cold, *warm = (time_set_up(problem, cache, folder) for _ in range(1 + repeats))
        print(f"{problem.stem:22} {cold:6.2f} {min(warm):7.3f} {(cold - min(warm)) / yardstick:6.1f}", flush=True)


def time_job(nodes: int, num_points: int, folder: Path, repeats: int) -> dict[str, float]:
    problem, result, points = PROBLEMS / "cylinder.yaml", folder / f"{nodes}.h5", folder / "points.csv"
    places = np.random.default_rng(0).uniform((-2, 0), (0, 6), (num_points, 2))
    np.savetxt(points, places, delimiter=",", header="x,theta", comments="")
    grid, coarse = f"{nodes},{nodes - 1}", f"{nodes // 4 + 1},{nodes // 4}"
    solve = "solve", problem, "-points", grid, "-o", result
    commands = {
        "read and differentiate (-dry_run)": (*solve, "-dry_run"),
        "solve and write": solve,
        "probe": ("probe", result, points),
        "trace from the result": ("trace", result, "-from", "x=0,theta=1", "-until", 0.8),
        "trace from the problem": ("trace", problem, "-from", "x=0,theta=1,p_x=-1,p_theta=1", "-until", 10),
        "plot": ("plot", result, "-o", folder / "figure.png"),
        "check": ("check", problem),
        "converge": ("converge", problem, "-points", coarse, "-levels", 3, "-o", folder / "study"),
    }
    seconds = {}
    for name, words in commands.items():
        run(COMMAND, *words)  # It may compile.
        seconds[name] = time_process(repeats, COMMAND, *words)
    checkpoints = folder / f"{nodes}.checkpoints"
    stop = subprocess.run([COMMAND, *solve, "-checkpoint", checkpoints, "-max_steps", "1"], capture_output=True)
    if stop.returncode != STOPPED:
        raise RuntimeError(stop.stderr)
    return seconds | {"resume, with its last checkpoint": time_process(1, COMMAND, "resume", checkpoints)}


def time_commands(folder: Path, repeats: int) -> None:
    small, large = (time_job(*size, folder, repeats) for size in SIZES.values())
    print(f"{'the cylinder, seconds':34}" + "".join(f"{f'{nodes}^2':>8}" for nodes, _ in SIZES.values()))
    for name in small:
        print(f"{name:34}{small[name]:8.3f}{large[name]:8.3f}")
    plain, lone = (small["solve and write"] / seconds for seconds in time_empty_program(folder, repeats))
    print(f"The small solve over an empty PETSc program: {plain:.2f}, or {lone:.2f} if that has hamjac's start")
