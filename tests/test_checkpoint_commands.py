"""Stopping and going on: resume, repeated commands, signals and the walltime."""

import shutil
import signal
import sys

import numpy as np
import pytest

from accuracy import PROBLEMS
from checkpointing import (
    SOLVE,
    assert_ended,
    assert_same_result,
    drift_file,  # noqa: F401 (every test gets this fixture)
    get_newest_number,
    list_checkpoints,
    read_files,
    wait_until,
)
from conftest import finish
from failures import assert_failed, on_1_and_3_ranks
from files import read_arrays, read_json
from small_problems import DRIFT, STREAM, on_a_line

ENDLESS = ["-set", "end=1e6,limit=2e6"]


def read_summary(folder):
    return read_json(folder / "summary.json")


def test_resume_needs_nothing_but_the_directory(hamjac, solve, tmp_path):
    options = ["-set", "end=1/3", "-points", "21,32", "-snapshots", 4, "-ts_dt", 0.01]
    unbroken = solve(DRIFT, *options)
    assert_ended(hamjac(*SOLVE, *options, "-max_steps", 20, "-json", "summary.json"), 75)
    assert read_summary(tmp_path).items() >= {"status": "stopped", "steps": 20}.items()
    assert not (tmp_path / "drift.h5").exists()

    (tmp_path / "drift.yaml").unlink()
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    (tmp_path / "saves").rename(elsewhere / "moved")
    assert_ended(hamjac("resume", "moved", "-max_steps", 5, "-json", "summary.json", cwd=elsewhere), 75)
    assert read_summary(elsewhere)["steps"] == 25
    assert_ended(hamjac("resume", "moved/", "-json", "summary.json", cwd=elsewhere), 0)
    assert_same_result(tmp_path / "drift.h5", unbroken)
    for key in "status", "steps", "parameters":
        assert read_summary(elsewhere)[key] == unbroken.summary[key]


@pytest.mark.parametrize("before, after", [(1, 3), (4, 2)])
def test_snapshots_load_on_other_ranks(hamjac, solve, tmp_path, before, after):
    options = ["-snapshots", 5, "-set", "end=0.05", "-points", "401,384"]  # Blocks that take several reads.
    unbroken = solve(DRIFT, *options)
    assert_ended(hamjac(*SOLVE, *options, "-max_steps", unbroken.summary["steps"] // 2, ranks=before), 75)
    assert_ended(hamjac("resume", "saves", "-o", "other.h5", ranks=after), 0)
    assert_same_result(tmp_path / "other.h5", unbroken, 1e-12)


def test_repeated_command_goes_on_and_writes_each_snapshot_once(hamjac, solve, tmp_path):
    unbroken = solve(DRIFT, "-snapshots", 6)
    steps = unbroken.summary["steps"]
    command = [*SOLVE, "-snapshots", 6, "-max_steps", steps // 4 + 1, "-checkpoint_steps", 2, "-json", "summary.json"]
    written = set()
    for status in 75, 75, 75, 0:
        assert_ended(hamjac(*command), status)
        written |= {(path.name, path.stat().st_mtime_ns) for path in (tmp_path / "saves").glob("*snapshot*")}
        assert len(list_checkpoints(tmp_path)) == 2
    assert len(written) == 7
    assert_same_result(tmp_path / "drift.h5", unbroken)


def test_finished_run_gives_its_result_without_solving(hamjac, solve, tmp_path):
    first = solve(STREAM, "-checkpoint", "saves")
    files = read_files(tmp_path / "saves")
    first.path.unlink()
    again = solve(STREAM, "-checkpoint", "saves", "-snes_monitor")
    assert "finished" in again.stdout and "SNES Function" not in again.stdout
    assert_same_result(again.path, first)
    for key in "status", "linear_iterations", "error_linf", "solve_seconds":
        assert again.summary[key] == first.summary[key]
    assert read_files(tmp_path / "saves") == files


def test_run_towards_a_caustic_ends_as_an_unbroken_one(hamjac, tmp_path):
    (tmp_path / "drift.yaml").write_text(on_a_line("section", "hamiltonian: p_x^2/2", "sin(x)", end=2))
    unbroken = hamjac("solve", "drift.yaml", "-o", "unbroken.h5")
    assert_ended(hamjac(*SOLVE, "-max_steps", 3), 75)
    for _ in "continued", "finished":
        assert_failed(hamjac("resume", "saves"), 3, unbroken.stderr)
        np.testing.assert_equal(read_arrays(tmp_path / "drift.h5"), read_arrays(tmp_path / "unbroken.h5"))


def test_different_run_is_refused_with_the_difference_named(hamjac, tmp_path):
    assert_ended(hamjac(*SOLVE, "-max_steps", 2), 75)
    files = read_files(tmp_path / "saves")
    for text, options, phrase in [
        (DRIFT, "-set end=2", "the parameter end is 2 here and 1 in the checkpoint"),
        (DRIFT, "-points 21", "21,21 here and 41,96 in the checkpoint"),
        (DRIFT, "-order 3", "-order is 3 here and 5"),
        (DRIFT, "-snapshots 2", "-snapshots is 2 here and 1"),
        (DRIFT, "-spacetime -time_points 9", "-spacetime is true"),
        (DRIFT, "-ts_type rk", "-ts_type is rk here and absent"),
        (DRIFT.replace("2*p_y}", "3*p_y}"), "", "system.hamiltonian is p_x-3*p_y here and p_x-2*p_y"),
        (DRIFT.replace("[0, 2]", "[0, 3]"), "", "coordinates.x.range"),
    ]:
        (tmp_path / "drift.yaml").write_text(text)
        assert_failed(hamjac(*SOLVE, *options.split()), 2, phrase)
    assert_failed(hamjac("resume", "saves", "-ts_dt", 0.001), 2, "-ts_dt is 0.001 here")
    assert read_files(tmp_path / "saves") == files


def test_option_that_differs_gets_a_remedy_that_fits(hamjac):
    assert_ended(hamjac(*SOLVE, "-max_steps", 2, "-ts_dt", 0.001), 75)
    assert_failed(hamjac("resume", "saves", "-ts_monitr"), 2, "-ts_monitr", "correct or remove")
    assert_failed(hamjac(*SOLVE, env={"PETSC_OPTIONS": "-ts_dt 0.002"}), 2, "-ts_dt", "PETSC_OPTIONS")
    assert_failed(hamjac(*SOLVE), 2, "-ts_dt is absent", "'hamjac resume saves' alone")


@pytest.mark.parametrize(
    "text, good, bad", [(STREAM, "k*x*p_x", "sqrt(-p_x)"), (DRIFT, "limit - t", "2 - 9*t")], ids=["steady", "stepped"]
)
def test_output_can_be_corrected_after_the_solve(hamjac, solve, tmp_path, text, good, bad):
    unbroken = solve(text)
    (tmp_path / "drift.yaml").write_text(text.replace(good, bad))
    assert_failed(hamjac(*SOLVE), 2, "the output")
    (tmp_path / "drift.yaml").write_text(text)
    for command in SOLVE, ["resume", "saves"]:
        process = hamjac(*command)
        assert_ended(process, 0)
        assert "finished" in process.stdout
        assert_same_result(tmp_path / "drift.h5", unbroken)
        (tmp_path / "drift.h5").unlink()


@on_1_and_3_ranks
def test_result_whose_folder_has_moved(hamjac, tmp_path, ranks):
    (tmp_path / "old").mkdir()
    assert_ended(hamjac(*SOLVE, "-o", "old/drift.h5", "-max_steps", 2), 75)
    (tmp_path / "old").rename(tmp_path / "new")
    assert_failed(hamjac("resume", "saves", ranks=ranks), 4, "old/drift.h5", "with -o")


def test_summary_cannot_take_the_place_of_the_xdmf_file(hamjac):
    for result, summary in ("q.h5", "q.xdmf"), ("r", "./r.xdmf"):
        assert_failed(hamjac("solve", "drift.yaml", "-o", result, "-json", summary), 2, "XDMF")


def test_guess_is_refused_for_steps_that_go_on(hamjac):
    assert_ended(hamjac(*SOLVE, "-max_steps", 2), 75)
    assert_failed(hamjac(*SOLVE, "-guess", "guess.h5"), 2, "-guess does not apply")


def test_same_run_in_other_words_goes_on(hamjac, tmp_path):
    assert_ended(hamjac(*SOLVE, "-max_steps", 2, "-ts_dt", 0.001), 75)
    text = "\ufeff# A comment.\ndescription: New.\n" + DRIFT.replace("p_x - 2*p_y", "'p_x-2 * p_y'")
    (tmp_path / "drift.yaml").write_bytes(text.replace("points: 41", "points: 9").replace("\n", "\r\n").encode())
    options = ["-points", "41,96", "-set", "end=2/2", "-snapshots", 1, "-ts_dt", "1e-3", "-ts_monitor"]
    assert_ended(hamjac(*SOLVE, "-max_steps", 2, *options, "-json", "summary.json"), 75)
    assert read_summary(tmp_path)["steps"] == 4


def test_command_that_failed_before_any_work_can_be_corrected(hamjac):
    assert_failed(hamjac(*SOLVE, "-ts_type", "nonsense"), 2, "nonsense")
    assert_ended(hamjac(*SOLVE), 0)


def test_limit_on_steps_can_be_raised(hamjac, solve, tmp_path):
    assert_failed(hamjac(*SOLVE, "-checkpoint_steps", 1, "-ts_max_steps", 3), 3, "-ts_max_steps")
    assert_ended(hamjac("resume", "saves", "-ts_max_steps", 10000, "-max_steps", 1), 75)
    assert_ended(hamjac("resume", "saves"), 0)
    assert_same_result(tmp_path / "drift.h5", solve(DRIFT))


def test_limit_on_iterations_can_be_dropped(hamjac, solve, tmp_path):
    command = ["solve", PROBLEMS / "cylinder.yaml", "-points", "33,32", "-checkpoint", "saves"]
    assert_failed(hamjac(*command, "-checkpoint_steps", 1, "-snes_max_it", 1), 3, "did not converge")
    assert_ended(hamjac(*command), 0)
    unbroken = solve((PROBLEMS / "cylinder.yaml").read_text(), "-points", "33,32")
    assert_same_result(tmp_path / "cylinder.h5", unbroken, 1e-5)


def test_output_that_is_not_finite_ends_the_run_at_its_snapshot(hamjac, tmp_path):
    assert_failed(hamjac(*SOLVE, "-set", "end=1e6,limit=0"), 2, "the output 'room' for t = 0")


def test_guess_is_not_needed_once_there_is_work(hamjac, solve, tmp_path):
    earlier, unbroken = solve(STREAM, "-set", "k=1", "-points", 12, name="guess"), solve(STREAM)
    command = ["solve", "result.yaml", "-o", "other.h5", "-guess", earlier.path, "-checkpoint", "saves"]
    assert_ended(hamjac(*command, "-max_steps", 1), 75)
    earlier.path.unlink()
    process = hamjac(*command)
    assert_ended(process, 0)
    assert process.stdout.count("Ignoring -guess") == 1
    assert_same_result(tmp_path / "other.h5", unbroken, 1e-6)


@pytest.mark.parametrize("number, ranks", [(signal.SIGUSR1, 1), (signal.SIGTERM, 1), (signal.SIGUSR1, 3)])
def test_signal_stops_the_run(start, hamjac, tmp_path, number, ranks):
    process = start(*SOLVE, *ENDLESS, "-checkpoint_seconds", 0.02, "-json", "summary.json", ranks=ranks)
    wait_until(lambda: get_newest_number(tmp_path) >= 3, process)
    process.send_signal(number)
    stopped = finish(process)
    assert stopped.returncode == 75 and "on a signal" in stopped.stdout
    summary = read_summary(tmp_path)
    assert summary["status"] == "stopped"
    assert_ended(hamjac("resume", "saves", "-max_steps", 1, "-json", "summary.json"), 75)
    assert read_summary(tmp_path)["steps"] == summary["steps"] + 1


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM])
def test_signal_to_the_whole_job_spares_the_compiler(hamjac, tmp_path, number):
    compiler = tmp_path / "signalled-cc"
    compiler.write_text(f"""#!{sys.executable}
import os, sys
for process in os.getppid(), os.getpid():
    os.kill(process, {int(number)})
os.execvp("cc", ["cc", *sys.argv[1:]])
""")
    compiler.chmod(0o755)
    assert_ended(hamjac(*SOLVE, env={"HAMJAC_CC": str(compiler), "HAMJAC_CACHE": str(tmp_path / "cache")}), 75)


@pytest.mark.parametrize("number, status", [(signal.SIGUSR1, 0), (signal.SIGTERM, -signal.SIGTERM)])
def test_signal_without_checkpoints(start, number, status):
    process = start("solve", "drift.yaml", "-set", "end=50")
    assert process.stdout.readline().startswith("Solving")
    process.send_signal(number)
    assert finish(process).returncode == status


def test_walltime_stops_the_run(hamjac):
    process = hamjac(*SOLVE, *ENDLESS, "-walltime", "00:00:01", timeout=30)
    assert_ended(process, 75)
    assert "ahead of -walltime" in process.stdout
    assert_ended(hamjac("solve", "drift.yaml", "-checkpoint", "a/b", "-walltime", "1-00:00:00"), 0)


def test_two_live_jobs_cannot_share_a_directory(start, hamjac, tmp_path):
    first = start(*SOLVE, *ENDLESS, "-checkpoint_seconds", 0.02)
    wait_until(lambda: get_newest_number(tmp_path) >= 2, first)
    first.send_signal(signal.SIGSTOP)
    second = hamjac("resume", "saves", "-max_steps", 1)
    first.kill()
    assert_failed(second, 4, "saves is in use")
    assert_ended(hamjac("resume", "saves", "-max_steps", 1), 75)


def test_other_files_in_the_directory_stay(hamjac, tmp_path):
    names = ["notes.partial", "hamjac-checkpoint-1.bin", "hamjac-snapshot-000009.bin.old", "mine.h5.12-34.partial"]
    for name in names:
        (tmp_path / name).write_text(name)
    command = ["solve", "drift.yaml", "-checkpoint", ".", "-checkpoint_steps", 1]
    assert_ended(hamjac(*command, "-max_steps", 3), 75)
    shutil.copy(tmp_path / "hamjac-checkpoint-000003.bin", tmp_path / "hamjac-checkpoint-000003.bin.copy")
    assert_ended(hamjac(*command), 0)
    assert read_files(tmp_path).keys() >= {*names, "drift.yaml", "hamjac-checkpoint-000003.bin.copy"}


@on_1_and_3_ranks
def test_path_that_is_no_checkpoint_directory(hamjac, tmp_path, ranks):
    assert_failed(hamjac("resume", "absent", ranks=ranks), 4, "absent")
    assert_failed(hamjac("resume", ".", ranks=ranks), 4, "holds no checkpoint")
    assert_failed(hamjac("solve", "drift.yaml", "-checkpoint", "drift.yaml", ranks=ranks), 4, "Not a directory")
    assert [path.name for path in tmp_path.iterdir()] == ["drift.yaml"]
