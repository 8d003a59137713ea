"""What the tests of check share."""

from dataclasses import dataclass

import pytest

from files import as_file, read_json


@dataclass
class Checked:
    summary: dict
    stdout: str

    @property
    def measure(self):
        return self.summary["invariant_measure"]

    @property
    def verdicts(self):
        """Lie, bracket generating, a measure, Hamiltonizable as given, and with a gauge."""
        summary = self.summary
        return (
            summary["lie"],
            summary["bracket_generating"],
            self.measure["exists"],
            *summary["hamiltonizable"].values(),
        )

    def formula(self, label):
        """The text that is printed for a derived formula, as Python."""
        (line,) = (line for line in self.stdout.splitlines() if line.startswith(f"  {label} = "))
        return line.split(" = ")[1].replace("^", "**")


@pytest.fixture
def check(hamjac, tmp_path):
    """check(problem, *options, ranks=1) gives a Checked. The problem is a text or a Path."""

    def run(problem, *options, **how):
        problem = as_file(problem, tmp_path / "checked.yaml")
        process = hamjac("check", problem, "-json", "checked.json", *options, **how)
        assert process.returncode == 0, process.stdout + process.stderr
        return Checked(read_json(tmp_path / "checked.json"), process.stdout)

    return run
