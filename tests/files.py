"""The files that tests give to the command, and those that it leaves."""

import csv
import io
import json

import h5py
import numpy as np


def as_file(problem, path):
    """A problem's text is written to `path`. One that is a Path already stays as it is."""
    if not isinstance(problem, str):
        return problem
    path.write_text(problem)
    return path


def read_json(path):
    return json.loads(path.read_text())


def read_arrays(path):
    with h5py.File(path) as file:
        return {key: dataset[()] for key, dataset in file.items()}


def read_columns(text):
    header, *rows = csv.reader(io.StringIO(text))
    return dict(zip(header, np.array(rows, dtype=float).T, strict=True))


def write_table(path, /, **columns):
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return path
