"""The code is laid out as docs/architecture.md says."""

import re
from collections import Counter

from conftest import ROOT

PAGE = (ROOT / "docs" / "architecture.md").read_text()
FOLDERS = [ROOT / name for name in re.findall(r"^\| `([\w/]+)/` \|", PAGE, re.MULTILINE)]
SOURCES = sorted(path for top in ("meshes", "solvers", "src") for path in (ROOT / top).rglob("*.[ch]"))


def find_included_folders(source):
    for name in re.findall(r'^#\s*include "(.+)"', source.read_text(), re.MULTILINE):
        places = [folder / name for folder in (source.parent, ROOT / "src", ROOT, ROOT / "include")]
        header = next(path.resolve() for path in places if path.exists())
        if ROOT / "include" not in header.parents:
            yield header.parent


def test_the_page_lists_every_folder():
    assert sorted(FOLDERS) == sorted({source.parent for source in SOURCES})


def test_the_page_names_only_files_that_exist():
    assert [name for name in re.findall(r"`(\w+/[\w/.]*)`", PAGE) if not (ROOT / name).exists()] == []


def test_includes_point_one_way():
    upward = [
        f"{source} includes from {folder}"
        for source in SOURCES
        for folder in find_included_folders(source)
        if FOLDERS.index(folder) > FOLDERS.index(source.parent)
    ]
    assert upward == []


def test_no_two_headers_give_a_type_the_same_name():
    pattern = re.compile(r"^(?:\}|typedef .*?)[ *]+(Hj\w+);", re.MULTILINE)
    names = Counter(name for path in SOURCES if path.suffix == ".h" for name in set(pattern.findall(path.read_text())))
    assert [name for name, count in names.items() if count > 1] == []
