"""Stepping in time, stopped and resumed: the result is that of the unbroken run, with every integrator."""

import signal

import numpy as np
import pytest

from checkpointing import OUTPUTS, STOPPED
from conftest import finish
from failures import assert_failed
from files import read_arrays, read_json
from small_problems import FORCED, on_a_line

COUNTS = "steps", "nonlinear_iterations", "linear_iterations", "error_linf", "error_estimate"

# Backward in time, with data that moves on every face.
FORCED_OPTIONS = "-set", "T=-0.06", "-points", 17, "-snapshots", 3

# A tube between bounds. At first flow enters through x_min, which has no data; later it leaves.
TUBE = on_a_line(
    "scalar",
    "hamiltonian: 10*(0.05 - t)*p_x + sin(3*x)",
    "cos(2*x)",
    "tube: true\nbounds: {lower: -0.9, upper: 0.9}",
    axis="range: [0, 2], points: 32",
    end=0.25,
)

# Long enough for a multistep method to take many steps in a row.
WAVE = on_a_line("section", "hamiltonian: p_x^2/2, forces: {x: -K*p_x}", "1 + sin(x)/3", "parameters: {K: 1}")


def read_summary(folder):
    return read_json(folder / "resumed.json")


def read_result(folder):
    return read_arrays(folder / "resumed.h5"), read_summary(folder)


@pytest.fixture
def in_legs(hamjac, tmp_path):
    """Solve the problem of the `solve` fixture again, stopping after each number of steps in `legs`."""

    def run(options, legs, ranks=(1, 1)):
        command, steps = ("solve", "result.yaml", "-checkpoint", "saved", *options), 0
        for leg in legs:
            process = hamjac(*command, *OUTPUTS, "-max_steps", leg, ranks=ranks[0])
            assert process.returncode == STOPPED, process.stdout + process.stderr
            command, steps = ("resume", "saved"), steps + leg
            assert read_summary(tmp_path)["steps"] == steps
        process = hamjac(*command, *OUTPUTS, ranks=ranks[1])
        assert process.returncode == 0, process.stdout + process.stderr
        return *read_result(tmp_path), process.stdout

    return run


def assert_identical(whole, arrays, summary):
    assert arrays.keys() == whole.arrays.keys()
    for name, values in arrays.items():
        assert values.tobytes() == whole.arrays[name].tobytes(), name
    assert [summary.get(key) for key in COUNTS] == [whole.summary.get(key) for key in COUNTS]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-ts_type rk",
        "-ts_type rk -ts_rk_type 5dp -ts_adapt_type basic",
        "-ts_type ssp",
        "-ts_type euler -order 1",
        "-ts_type arkimex",
        "-ts_type rosw",
        "-ts_type cn",
        "-ts_type theta",
        "-ts_type beuler -ts_rtol 1e-4",
        "-ts_type bdf",
        "-ts_type bdf -ts_dt 0.002",
    ],
)
def test_every_integrator_resumes_bit_for_bit(solve, in_legs, options):
    options = *FORCED_OPTIONS, *options.split()
    whole = solve(FORCED["section"], *options)
    arrays, summary, _ = in_legs(options, [1, whole.summary["steps"] // 2])
    assert_identical(whole, arrays, summary)


@pytest.mark.parametrize("options", ["", "-ts_type bdf"])
def test_stops_around_a_snapshot_and_before_the_last_step(solve, in_legs, options):
    options = "-snapshots", 4, "-ts_dt", 1 / 64, *options.split()
    whole = solve(WAVE, *options)
    assert whole.summary["steps"] == 64
    assert_identical(whole, *in_legs(options, [15, 1, 1, 46])[:2])


def test_last_step_is_no_stop(solve):
    assert solve(WAVE, "-ts_dt", 1 / 64, "-checkpoint", "saved", "-max_steps", 64).summary["steps"] == 64


def test_bdf_resumes_while_its_order_rises(solve, in_legs):
    options = "-ts_type", "bdf", "-ts_bdf_order", 5
    whole = solve(WAVE, *options)
    assert_identical(whole, *in_legs(options, [2, 2, 1, 1])[:2])


def test_rosenbrock_method_resumes_after_a_failed_stage(solve, in_legs):
    options = "-ts_type", "rosw", "-ts_rtol", 1e-3, "-ksp_rtol", 1e-4, "-ksp_max_it", 1, "-ts_adapt_monitor"
    whole = solve(WAVE, *options)
    arrays, summary, stdout = in_legs(options, [whole.summary["steps"] - 2])
    assert whole.stdout.count("stage rejected") > stdout.count("stage rejected")
    assert_identical(whole, arrays, summary)


@pytest.mark.parametrize("options", ["", "-ts_type rk", "-ts_type bdf -ts_rtol 1e-4"])
def test_tube_with_bounds_remembers_where_flow_entered(solve, in_legs, options):
    options = "-snapshots", 3, *options.split()
    whole = solve(TUBE, *options)
    arrays, summary, stdout = in_legs(options, [whole.summary["steps"] - 2])
    assert_identical(whole, arrays, summary)
    assert "enter through x_min" in whole.stdout and "enter through x_min" in stdout


@pytest.mark.parametrize("options", ["", "-ts_type bdf"])
def test_frequent_checkpoints_change_nothing(solve, options):
    options = *FORCED_OPTIONS, *options.split()
    whole = solve(FORCED["section"], *options)
    saved = solve(FORCED["section"], *options, "-checkpoint", "saved", "-checkpoint_steps", 1, name="saving")
    assert_identical(whole, saved.arrays, saved.summary)


@pytest.mark.parametrize(
    "options, ranks, bound",
    [("", (1, 3), 1e-12), ("", (4, 2), 1e-12), ("-ts_type bdf", (1, 3), 1e-6), ("-ts_type bdf", (2, 2), 0)],
)
def test_resuming_on_other_ranks(solve, in_legs, options, ranks, bound):
    options = *FORCED_OPTIONS, "-points", 25, *options.split()
    whole = solve(FORCED["section"], *options, ranks=ranks[0] if bound == 0 else 1)
    arrays, _, _ = in_legs(options, [whole.summary["steps"] // 2], ranks)
    for name, values in whole.arrays.items():
        np.testing.assert_allclose(arrays[name], values, rtol=0, atol=bound)


@pytest.mark.parametrize("method, step", [("arkimex", 0), ("cn", 3), ("bdf", 0), ("bdf", 2)])
def test_signal_abandons_an_implicit_step(solve, start, hamjac, tmp_path, method, step):
    # Each linear solve prints more than the pipe holds, so the run cannot finish the step before the signal comes.
    options = "-ts_type", method, "-ts_dt", 0.2, "-points", 8192
    whole = solve(WAVE, *options)
    noise = "-ts_monitor", "-ksp_monitor", "-ksp_view_solution"
    process = start("solve", "result.yaml", "-checkpoint", "saved", *OUTPUTS, *options, *noise)
    next(line for line in process.stdout if line.startswith(f"{step} TS"))
    next(line for line in process.stdout if "KSP Residual" in line)
    process.send_signal(signal.SIGUSR1)
    assert finish(process).returncode == STOPPED
    assert read_summary(tmp_path)["steps"] == step
    assert hamjac("resume", "saved", *OUTPUTS).returncode == 0
    assert_identical(whole, *read_result(tmp_path))


@pytest.mark.parametrize(
    "options, cause",
    [
        ("-ts_type alpha", "-ts_type alpha"),
        ("-ts_type arkimex -ts_adapt_type dsp", "-ts_adapt_type dsp"),
        ("-ts_type cn -snes_lag_jacobian -2", "-snes_lag_jacobian"),
    ],
)
def test_methods_that_cannot_resume_exactly_are_refused(hamjac, tmp_path, options, cause):
    (tmp_path / "wave.yaml").write_text(WAVE)
    assert_failed(hamjac("solve", "wave.yaml", "-checkpoint", "saved", *options.split()), 2, cause, "-checkpoint")


@pytest.mark.parametrize("options, count", [("-set K=2e4", 1), ("-set K=300", 0), ("-set K=1 -ts_dt 2e-4", 0)])
def test_stiff_friction_suggests_an_implicit_method(solve, options, count):
    assert solve(WAVE, *options.split()).stdout.count("-ts_type arkimex") == count
