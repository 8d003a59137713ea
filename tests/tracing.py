"""What the tests of `trace` share. They import it before pytest loads its fixture, hence PYTEST_DONT_REWRITE."""

from dataclasses import dataclass

import numpy as np
import pytest

from files import as_file, read_columns, write_table


@dataclass
class Traced:
    columns: dict[str, np.ndarray]
    stdout: str
    report: str

    def __getitem__(self, name):
        return self.columns[name]

    def path(self, number):
        return {name: values[self["path"] == number] for name, values in self.columns.items()}

    def figure(self, phrase):
        """The number that follows a phrase of the report."""
        return float(self.report.split(phrase)[1].split()[0].rstrip(",;"))


def spell(start):
    return ",".join(f"{name}={float(value)!r}" for name, value in start.items())


def assert_near(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)


def disk_motion(t, phi0, spin=1.0, ratio=0.1 / 0.25):
    """The disk of problems/disk.yaml from the origin, on the section v_phi = -(K/J) sin(phi)."""
    decay = np.tan(phi0 / 2) * np.exp(-ratio * t)
    phi = 2 * np.arctan(decay)
    x = spin * (t + np.log((1 + decay**2) / (1 + np.tan(phi0 / 2) ** 2)) / ratio)
    return {"x": x, "y": -spin * (phi - phi0) / ratio, "theta": spin * t, "phi": phi}


class Tracer:
    """Runs `hamjac trace`. The source is a Path or a problem's text. The start is a text, or a mapping to numbers or to
    arrays, which become a CSV file."""

    def __init__(self, hamjac, folder):
        self.hamjac, self.folder = hamjac, folder

    def __call__(self, source, start, *options, status=0, end="-from", **how):
        source = as_file(source, self.folder / "traced.yaml")
        if isinstance(start, dict) and np.ndim(next(iter(start.values()))):
            write_table(self.folder / "starts.csv", **start)
            start = "starts.csv"
        process = self.hamjac("trace", source, end, spell(start) if isinstance(start, dict) else start, *options, **how)
        assert process.returncode == status, process.stderr
        return Traced(read_columns(process.stdout), process.stdout, process.stderr)


@pytest.fixture
def trace(hamjac, tmp_path):
    return Tracer(hamjac, tmp_path)
