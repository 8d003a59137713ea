"""The command line: options, exit statuses, messages and the summary."""

import math
import os
import subprocess

import h5py
import numpy as np
import pytest

from conftest import COMMAND, LAUNCHER, QUICK_MPI, finish, without_sanitizers
from failures import assert_failed, on_1_and_3_ranks, written_files
from files import read_json

# A particle coasts against friction, so its momentum falls linearly with x.
COASTING = """
parameters: {K: 0.5, speed: 2, twice: 2*K}
coordinates:
  x: {range: [0, 1], points: 17}
  y: {range: [0, 2*pi], points: 16, periodic: true}
system:
  hamiltonian: (p_x^2 + p_y^2)/2
  forces: {x: -K*p_x, y: -K*p_y}
equation: section
boundary:
  x_min: {p_x: speed, p_y: 0}
exact: {p_x: speed - K*x, p_y: 0}
"""

# The same with a sideways push, which takes Newton's method several steps.
SWIRLING = COASTING.replace("speed, p_y: 0}", "speed + sin(y)/4, p_y: 1 + cos(y)/4}").split("exact:")[0]

SLOWING = """
coordinates:
  x: {range: [0, 2*pi], points: 16, periodic: true}
time: {range: [0, 1], points: 17}
system:
  hamiltonian: p_x^2/2
  forces: {x: -p_x}
equation: section
initial: {p_x: 1}
"""

NO_CONVERGENCE = ["-snes_max_it", 1, "-ksp_max_it", 1, "-snes_rtol", 1e-14, "-snes_stol", 0]


@pytest.fixture(autouse=True)
def problem_files(tmp_path):
    for name, text in {"coasting": COASTING, "swirling": SWIRLING, "slowing": SLOWING}.items():
        (tmp_path / f"{name}.yaml").write_text(text)


@on_1_and_3_ranks
def test_help_and_version_are_printed_once(hamjac, ranks):
    overview, version = hamjac("-help", ranks=ranks), hamjac("-version", ranks=ranks)
    assert overview.returncode == version.returncode == 0
    assert overview.stdout.count("hamjac solve PROBLEM") == overview.stdout.count("hamjac probe RESULT") == 1
    assert len(overview.stdout.splitlines()) < 60
    assert version.stdout.startswith("hamjac 0.") and len(version.stdout.splitlines()) == 1


def test_help_of_one_command(hamjac):
    process = hamjac("solve", "-help")
    assert process.returncode == 0
    assert "-time_points" in process.stdout and "probe" not in process.stdout


@on_1_and_3_ranks
def test_summary_and_progress(solve, ranks):
    solved = solve(COASTING, ranks=ranks)
    summary = solved.summary
    assert summary["status"] == "solved"
    assert summary["parameters"] == {"K": 0.5, "speed": 2, "twice": 1}
    assert (summary["nodes"], summary["ranks"], summary["steps"]) == (17 * 16, ranks, 0)
    assert summary.keys() >= {"nonlinear_iterations", "linear_iterations", "setup_seconds", "solve_seconds"}
    assert summary["peak_bytes"] > ranks * 2**20
    error = np.abs(solved.arrays["p_x"] - (2 - 0.5 * solved.arrays["x"][:, None])).max()
    assert error < 1e-6
    assert summary["error_linf"] == pytest.approx(error, abs=1e-12)
    assert solved.stdout.count("Result:") == 1 and solved.stdout.endswith(f"Result: {solved.path}\n")


def test_summary_has_no_error_without_an_exact_solution(solve):
    summary = solve(SWIRLING).summary
    assert "error_linf" not in summary and None not in summary.values()


def test_repeated_sets_add_up_and_dependent_parameters_follow(solve):
    solved = solve(COASTING, "-set", "K=1,speed=5", "-set", "K=-max(1/4, 1/8)", "-set", "speed=pi")
    assert solved.summary["parameters"] == {"K": -0.25, "speed": math.pi, "twice": -0.5}
    np.testing.assert_allclose(solved.arrays["p_x"][-1], math.pi + 0.25, atol=1e-6)


@pytest.mark.parametrize(
    "points, shape", [("12", (12, 12)), ("2^4 + 3, max(8, 10)", (19, 10)), ("-cos(pi)*11,1/0.1", (11, 10))]
)
def test_points_are_formulas(solve, points, shape):
    assert solve(COASTING, "-points", points).arrays["p_x"].shape == shape


def test_order_and_time_points_take_effect(solve):
    errors = {}
    for order in (1, 3, 5):
        arrays = solve(SLOWING, "-spacetime", "-time_points", 21, "-order", order).arrays
        assert arrays["p_x"].shape == (21, 16)
        errors[order] = np.abs(arrays["p_x"] - np.exp(-arrays["t"][:, None])).max()
    assert errors[5] < errors[3] / 10 < errors[1] / 100


@pytest.mark.parametrize(
    "arguments",
    [
        "-spacetime slowing.yaml",
        "-spacetime true slowing.yaml",
        "-order 3 -snes_monitor slowing.yaml -spacetime",
        "-spacetime -ksp_type gmres slowing.yaml",
    ],
)
def test_options_may_precede_the_file_and_the_result_is_named_after_it(hamjac, tmp_path, arguments):
    process = hamjac("solve", *arguments.split())
    assert process.returncode == 0, process.stderr
    assert written_files(tmp_path) == ["slowing.h5", "slowing.xdmf"]


@on_1_and_3_ranks
def test_options_file_as_saved_on_windows(solve, tmp_path, ranks):
    lines = ["\ufeff# a study", "-set K=1  # friction", "", "  -set 'speed = 3'", "-points\t9 -snes_view", "-order 1"]
    (tmp_path / "study.txt").write_bytes("\r\n".join(lines).encode())
    solved = solve(COASTING, "-options_file", "study.txt", "-points", 11, ranks=ranks)
    assert solved.summary["parameters"] == {"K": 1, "speed": 3, "twice": 2}
    assert solved.summary["nodes"] == 11 * 11
    assert "SNES Object" in solved.stdout
    with h5py.File(solved.path) as file:
        assert "-set K=1 -set 'speed = 3'" in np.array(file.attrs["options"]).astype(str).item()


def test_environment_may_hold_options_for_us_and_for_other_programs(solve):
    solved = solve(COASTING, "-set", "K=1", env={"PETSC_OPTIONS": "-set speed=3 -ts_monitor"})
    assert solved.summary["parameters"] == {"K": 1, "speed": 3, "twice": 2}


@on_1_and_3_ranks
def test_petsc_options_that_are_read_late_take_effect(solve, ranks):
    signs = {
        "-snes_monitor": "SNES Function norm",
        "-ksp_monitor": "KSP Residual norm",
        "-snes_view": "SNES Object",
        "-ksp_view": "KSP Object",
        "-snes_converged_reason": "Nonlinear solve converged",
        "-log_view": "Write:",
        "-memory_view": "process memory",
        "-options_left": "no unused options",
    }
    stdout = solve(SWIRLING, *signs, "-ksp_type", "bcgs", ranks=ranks).stdout
    for sign in [*signs.values(), "Read:", "type: bcgs"]:
        assert sign in stdout


REFUSED = {
    "": "no command",
    "slove coasting.yaml": "did you mean 'solve'",
    "coasting.yaml": "unknown command",
    "problems cylindre": "did you mean 'cylinder'",
    "resume": "DIR",
    "compile coasting.yaml -frobnicate": "-frobnicate",
    "solve": "PROBLEM",
    "solve coasting.yaml slowing.yaml": "unexpected 'slowing.yaml'",
    "solve coasting.yaml --order=3": "did you mean -order",
    "solve coasting.yaml -frobnicate": "-frobnicate",
    "solve coasting.yaml -ts_type rk": "-ts_type",
    "solve coasting.yaml -max_steps 3": "add -checkpoint DIR",
    "solve coasting.yaml -walltime 01:00:00": "add -checkpoint DIR",
    "solve coasting.yaml -checkpoint folder -walltime 90": "HH:MM:SS",
    "solve coasting.yaml -checkpoint folder -walltime 00:00:00": "above zero",
    "solve coasting.yaml -checkpoint folder -checkpoint_seconds -1": "above zero",
    "solve coasting.yaml -checkpoint folder -checkpoint_steps 0": "whole number",
    "solve coasting.yaml -ranks 4": "only with -dry_run",
    "solve coasting.yaml -dry_run -rank 4": "did you mean -ranks",
    "solve coasting.yaml -o": "-o needs a value",
    "solve coasting.yaml -points -order 3": "-points needs a value",
    "solve coasting.yaml -points 0": "whole number",
    "solve coasting.yaml -points -17": "whole number",
    "solve coasting.yaml -points 16.5": "whole number",
    "solve coasting.yaml -points 1e30": "whole number",
    "solve coasting.yaml -points 17,": "-points 17,",
    "solve coasting.yaml -points 9,9,9": "2 coordinates",
    "solve coasting.yaml -order 2": "order",
    "solve coasting.yaml -order 3,5": "at most 1",
    "solve coasting.yaml -set drag=1": "drag",
    "solve coasting.yaml -time_points 9": "only with -spacetime",
    "solve coasting.yaml -snapshots 4": "has no time",
    "solve slowing.yaml -snapshots 4 -spacetime": "stores every time node",
    "solve slowing.yaml -snapshots 0": "whole number",
    "solve slowing.yaml -snapshots 2^31-1": "from 1 to 1000000",
    "solve slowing.yaml -ts_monitr": "did you mean -ts_monitor",
    "solve slowing.yaml -ts_type nonsense": "nonsense",
    "solve slowing.yaml -ts_type nonsense -dry_run": "nonsense",
    "solve slowing.yaml -snes_monitor": "explicit time steps solve no equations",
    "solve slowing.yaml -ts_type rk -ksp_type cg -dry_run": "-ksp_type does not apply",
    "converge slowing.yaml -pc_type lu": "-pc_type does not apply",
    "solve coasting.yaml -ts_dt 0.1 -dry_run": "takes no time steps",
    "solve slowing.yaml -spacetime -ts_view": "takes no time steps",
    "plot result.h5 -o figure.svg -pixels 500": "only to a PNG",
    "solve slowing.yaml -ts_dt 0": "-ts_dt",
    "solve coasting.yaml -spacetime": "-spacetime",
    "solve coasting.yaml -o ./coasting.yaml": "overwrite the problem file",
    "solve coasting.yaml -json coasting.yaml": "overwrite the problem file",
    "solve coasting.yaml -o same -json same": "overwrite the result",
    "solve coasting.yaml -options_file slowing.yaml": "slowing.yaml:2",
    "trace coasting.yaml -from x=0 -o path.csv": "with '> FILE'",
    "solve coasting.yaml -points 9x9": "commas",
    "solve result.h5": "named like a result",
    "probe result.h5": "POINTS.csv",
    "probe result.h5 points.csv -order 3": "does not apply to probe",
}

# One for each place from which a refusal can come.
REFUSED_IN_PARALLEL = {
    "solve coasting.yaml -options_file absent.txt": "absent.txt",
    "solve coasting.yaml -memory_view maybe": "maybe",
    "solve coasting.yaml -points 2*n": "-points 2*n",
    "solve coasting.yaml -ordr 3": "did you mean -order",
    "solve coasting.yaml -snes_monitr": "did you mean -snes_monitor",
}


@pytest.mark.parametrize(
    "arguments, phrase, ranks",
    [(*case, 1) for case in (REFUSED | REFUSED_IN_PARALLEL).items()]
    + [(*case, 3) for case in REFUSED_IN_PARALLEL.items()],
)
def test_bad_command_line_is_refused_before_the_solve(hamjac, tmp_path, arguments, phrase, ranks):
    process = hamjac(*arguments.split(), ranks=ranks)
    assert_failed(process, 2, phrase)
    assert "Solving" not in process.stdout
    assert written_files(tmp_path) == []
    assert (tmp_path / "coasting.yaml").read_text() == COASTING


@on_1_and_3_ranks
@pytest.mark.parametrize("option", ["-ksp_type nonsense", "-snes_rtol abc"])
def test_value_that_petsc_rejects_is_refused_before_the_solve(hamjac, tmp_path, option, ranks):
    # PETSc then loses a string, which only a whole stack shows to be its own.
    env = {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":fast_unwind_on_malloc=0"}
    process = hamjac("solve", "coasting.yaml", *option.split(), ranks=ranks, env=env)
    assert_failed(process, 2, option)
    assert "Solving" not in process.stdout
    assert written_files(tmp_path) == []


def test_lone_runs_at_the_same_time_do_not_disturb_each_other(start, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    runs = [start("solve", "coasting.yaml", "-o", f"{i}.h5", env={"TMPDIR": str(scratch)}) for i in range(4)]
    assert [(process.returncode, process.stderr) for process in map(finish, runs)] == [(0, "")] * 4
    is_open_mpi_4 = ") 4." in subprocess.check_output(["mpirun", "--version"], text=True)  # 5 leaves empty folders.
    assert [path for path in scratch.rglob("*") if is_open_mpi_4 or not path.is_dir()] == []


def test_options_file_that_names_itself(hamjac, tmp_path):
    (tmp_path / "loop.txt").write_text("-options_file loop.txt")
    assert_failed(hamjac("solve", "coasting.yaml", "-options_file", "loop.txt"), 2, "loop.txt")


@on_1_and_3_ranks
@pytest.mark.parametrize("option", ["-o", "-json"])
def test_unwritable_path_fails_before_the_solve(hamjac, tmp_path, option, ranks):
    process = hamjac("solve", "coasting.yaml", option, "absent/file", ranks=ranks)
    assert_failed(process, 4, "absent/file")
    assert "Solving" not in process.stdout
    assert written_files(tmp_path) == []


@on_1_and_3_ranks
@pytest.mark.parametrize(
    "options, status", [(NO_CONVERGENCE, 3), (["-sub_pc_typo", "lu"], 2), (["-set", "absent=1"], 2)]
)
def test_failed_run_keeps_the_earlier_result_but_not_its_summary(hamjac, solve, tmp_path, options, status, ranks):
    earlier = solve(SWIRLING).path
    contents, files = earlier.read_bytes(), written_files(tmp_path)
    process = hamjac("solve", "swirling.yaml", "-o", earlier, "-json", "result.json", *options, ranks=ranks)
    assert_failed(process, status)
    assert earlier.read_bytes() == contents
    assert written_files(tmp_path) == files
    assert read_json(tmp_path / "result.json")["status"] == "failed"


@without_sanitizers
def test_rank_that_runs_out_of_memory_alone_ends_the_job(tmp_path, kernel_cache):
    solve = [COMMAND, "solve", "coasting.yaml", "-points", "3000"]
    starved = ["sh", "-c", 'ulimit -d 600000 && exec "$@"', "sh", *solve]
    command = [*LAUNCHER, "-x", f"HAMJAC_CACHE={kernel_cache}", "-n", "1", *solve, ":", "-n", "1", *starved]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = finish(subprocess.Popen(command, cwd=tmp_path, env=os.environ | QUICK_MPI, **pipes))
    assert_failed(process, 1, "out of memory")
    assert written_files(tmp_path) == []
