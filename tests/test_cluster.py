"""Dry runs, refusals of grids that are too large, guesses, and the kernel cache as a cluster uses it."""

import os
import platform
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import pytest

from conftest import COMMAND, ROOT, without_sanitizers
from failures import assert_failed, on_1_and_3_ranks, written_files
from small_problems import BACKWARD, FRONT, STREAM, stream_momentum

NO_COMPILER = {"HAMJAC_CC": "no-such-compiler"}
UNITS = {"bytes": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12}


def read_bytes(text, label):
    number, unit = re.search(rf"{label}\D*([\d.]+) (\w+)", text).groups()
    return float(number) * UNITS[unit]


@pytest.fixture
def dry_run(hamjac, tmp_path):
    """dry_run(problem, *options) gives the output of a dry run that has neither a compiler nor a cache."""

    def run(problem, *options):
        (tmp_path / "problem.yaml").write_text(problem)
        environment = {**NO_COMPILER, "HAMJAC_CACHE": str(tmp_path / "cache")}
        process = hamjac("solve", "problem.yaml", "-dry_run", *options, env=environment)
        assert process.returncode == 0, process.stderr
        assert written_files(tmp_path) == []
        return process.stdout

    return run


def test_dry_run_plans_for_other_ranks(dry_run):
    text = dry_run(STREAM, "-points", "32000,1000", "-ranks", 64)
    assert "32000000 (32000 x 1000), with 2 unknowns" in text
    assert "64 x 1 blocks of at most 500 x 1000 nodes" in text
    assert read_bytes(text, "output size") == 32e6 * 3 * 8
    assert re.search(r"idle ranks: +96,", dry_run(FRONT, "-ranks", 100))  # 17 x 21 nodes make 2 x 2 blocks.


def test_dry_run_foretells_memory_and_output(dry_run, solve):
    text = dry_run(STREAM, "-points", 500)
    solved = solve(STREAM, "-points", 500)
    assert read_bytes(text, "at least") < solved.summary["peak_bytes"]
    assert read_bytes(text, "memory per rank") == pytest.approx(solved.summary["peak_bytes"], rel=0.4)
    assert read_bytes(text, "output size") == pytest.approx(solved.path.stat().st_size, rel=0.02)


@pytest.mark.parametrize("options", [[], ["-dry_run", "-ranks", 4096]])
def test_grid_beyond_any_index_is_refused(fail, options):
    coordinates = ", ".join(f"{name}: {{range: [0, 1], points: 100000}}" for name in "wxyz")
    problem = f"coordinates: {{{coordinates}}}\nsystem: {{hamiltonian: p_x + S}}\nequation: scalar\n"
    assert_failed(fail(problem, *options), 2, "1e+20 unknowns", "indices", "fewer points")


@without_sanitizers
def test_grid_beyond_ulimit_is_refused_and_a_dry_run_says_so(tmp_path):
    (tmp_path / "front.yaml").write_text(FRONT)
    command = ["sh", "-c", 'ulimit -d 500000 && exec "$@"', "sh", COMMAND, "solve", "front.yaml", "-points", "4000"]
    how = {"cwd": tmp_path, "capture_output": True, "text": True, "env": {**os.environ, "OMPI_MCA_pml": "ob1"}}
    assert_failed(subprocess.run(command, **how), 2, "needs at least", "ulimit -d allows 512 MB", "fewer points")
    dry = subprocess.run([*command, "-dry_run"], **how)
    assert dry.returncode == 0 and "would be refused" in dry.stdout


def first_residual(solved):
    return float(re.search(r" 0 SNES Function norm (\S+)", solved.stdout)[1])


MOVED_STREAM = STREAM.replace("[0, 1]", "[0, 1.2]").replace("[0, 2*pi]", "[-2, 2*pi - 2]")


@on_1_and_3_ranks
def test_guess_is_interpolated_continued_and_wrapped(solve, ranks):
    # The result has three pages. The solution is linear in x, so a true guess solves the discrete equations, on a grid
    # too small to have coarser ones.
    first = solve(STREAM, "-points", "300,480", name="first")
    options = ["-points", "9,13", "-snes_monitor"]
    assert first_residual(solve(MOVED_STREAM, *options)) > 1
    assert first_residual(solve(MOVED_STREAM, *options, "-guess", first.path, ranks=ranks)) < 1e-7


def test_guess_may_have_other_points_parameters_and_ranges(solve):
    first = solve(STREAM, name="first")
    other = solve(MOVED_STREAM, "-guess", first.path, "-points", "25,40", "-set", "k=0.4", ranks=3).arrays
    np.testing.assert_allclose(other["p_x"], stream_momentum(other["x"][:, None], other["y"], 0.4), atol=1e-8)


def test_guess_serves_spacetime_but_not_stepping(solve, hamjac):
    stepped = solve(BACKWARD, "-snapshots", 8, name="stepped")
    assert solve(BACKWARD, "-spacetime", "-guess", stepped.path).summary["error_linf"] < 1e-6
    assert_failed(hamjac("solve", "stepped.yaml", "-guess", stepped.path), 2, "-guess does not apply", "-spacetime")


def test_unfit_guesses_are_refused(solve, hamjac, tmp_path):
    stream = solve(STREAM, name="stream").path
    front = solve(FRONT, name="front").path

    def refuse(problem, guess, status, *phrases, **how):
        (tmp_path / "problem.yaml").write_text(problem)
        assert_failed(hamjac("solve", "problem.yaml", "-guess", guess, **how), status, *phrases)
        assert not (tmp_path / "problem.h5").exists()

    refuse(FRONT, stream, 2, "coordinates x, y (periodic), but problem.yaml has x, y;")
    refuse(STREAM.replace(", periodic: true", ""), front, 2, "unknowns S, but problem.yaml has p_x, p_y")
    refuse(STREAM.replace("[0, 1]", "[0.9, 2]"), stream, 2, "x from 0 to 1", "0.9 to 2")
    with h5py.File(stream, "r+") as file:
        file["p_y"][3, 3] = 1
    refuse(STREAM, stream, 4, "damaged", "p_y", ranks=3)


def test_compiled_kernels_serve_other_machines(hamjac, solve, tmp_path):
    cache = tmp_path / "cache"
    login = {"HAMJAC_CACHE": str(cache)}
    (tmp_path / "front.yaml").write_text(FRONT)
    assert_failed(hamjac("solve", "front.yaml", env=login | NO_COMPILER), 4, "hamjac compile")
    assert hamjac("compile", "front.yaml", env=login).returncode == 0
    assert all(path.stat().st_mode & 0o077 == 0 for path in [cache, *cache.iterdir()])

    # With each better build gone in turn, the next is what an older CPU would load.
    for target in ["native", "avx512", "avx2"] if platform.machine() == "x86_64" else ["native"]:
        (library,) = cache.glob(f"*-{target}.so")
        library.unlink()
        assert solve(FRONT, env=login | NO_COMPILER).summary["error_linf"] < 1e-9

    local = shutil.copytree(cache, tmp_path / "local")
    local.chmod(0o500)
    assert solve(FRONT, env={"HAMJAC_CACHE": str(local)} | NO_COMPILER, ranks=2).summary["error_linf"] < 1e-9
    local.chmod(0o777)
    public = {"HAMJAC_CACHE": str(local)}
    assert_failed(hamjac("solve", "front.yaml", env=public | NO_COMPILER), 4, "no-such-compiler")
    assert_failed(hamjac("compile", "front.yaml", env=public), 4, "not a private folder", "HAMJAC_CACHE")


def test_jobs_that_start_at_once_share_a_private_part_of_a_scratch_folder(solve, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    scratch.chmod(0o1777)
    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(solve, FRONT, name=name, env={"HAMJAC_CACHE": str(scratch)}) for name in "abc"]
    assert all(job.result().summary["error_linf"] < 1e-9 for job in jobs)
    (private,) = scratch.iterdir()
    assert private.stat().st_mode & 0o777 == 0o700
    assert sorted(path.suffix for path in private.iterdir()) == [".c", ".so"]


def test_compile_builds_the_kernel_of_a_solve_that_looks_for_caustics_first(hamjac, solve, tmp_path):
    problem, login = ROOT / "problems" / "caustic.yaml", {"HAMJAC_CACHE": str(tmp_path / "cache")}
    assert hamjac("compile", problem, env=login).returncode == 0
    solve(problem, "-points", 21, "-set", "T=0.5,K=1/3", env=login | NO_COMPILER)
