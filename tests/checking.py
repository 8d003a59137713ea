"""What the tests of check share."""

import json
from dataclasses import dataclass

import pytest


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
        if isinstance(problem, str):
            text, problem = problem, tmp_path / "checked.yaml"
            problem.write_text(text)
        process = hamjac("check", problem, "-json", "checked.json", *options, **how)
        assert process.returncode == 0, process.stdout + process.stderr
        return Checked(json.loads((tmp_path / "checked.json").read_text()), process.stdout)

    return run
