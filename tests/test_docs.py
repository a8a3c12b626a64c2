"""Every example in the README, the docs and the notebook runs, and every link leads somewhere."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if re.search("```(python|console)", p.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, cli, monkeypatch):
    """A block with a file name is saved under it. A command may end with `# exit N`."""
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setattr("sys.path", [str(Path.cwd()), *sys.path])
    namespace = {"__name__": "example"}
    for language, file, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
            for name in [name for name in namespace if name.startswith("test_")]:
                namespace.pop(name)()
        elif language == "console":
            for line in re.findall(r"^\$ miasuite (.*)", text.replace("\\\n", " "), re.MULTILINE):
                stated = re.search(r"# exit (\d)", line)
                outcome = cli(*shlex.split(line, comments=True))
                assert outcome.status == (int(stated[1]) if stated else 0), (line, outcome.err)


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    cells = json.loads((ROOT / "docs" / "tutorial.ipynb").read_text(encoding="utf-8"))["cells"]
    namespace = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
    assert (namespace["settled"].verdict, namespace["hurried"].verdict) == ("match", "mismatch")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for link in re.findall(r"\]\((?!http)([^)]+)\)", prose):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ], link
