"""Every example runs: in the docstrings, in the manual, and in examples/."""

import doctest
import re
import runpy
import sys
from pathlib import Path

import keras
import pytest
import tensorflow as tf
from processes import run_python

import tf_unique

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUN_FILE = "import os, sys; os.execv(sys.executable, [sys.executable, *sys.argv[1:]])"


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.M)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text().lower(), re.M)
    return [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_docstrings():
    runner, finder = doctest.DocTestRunner(), doctest.DocTestFinder()
    for name in tf_unique.__all__:
        names = {"tf": tf, "tf_unique": tf_unique}
        for test in finder.find(getattr(tf_unique, name), name, globs=names):
            runner.run(test)
    names = {"tf": tf, "tf_unique": tf_unique, "keras": keras}
    for module in (tf_unique.layers, tf_unique.optimizers):
        for name in module.__all__:
            for test in finder.find(getattr(module, name), globs=names):
                runner.run(test)
    assert runner.tries > 10 and runner.failures == 0


@pytest.mark.parametrize(
    "page", list(filter(python_blocks, PAGES)), ids=lambda p: p.name
)
@pytest.mark.slow
def test_the_manual(page, tmp_path):
    """A page's examples run in order, in a process of their own."""
    script = tmp_path / "page.py"  # AutoGraph reads source files.
    script.write_text("\n".join(python_blocks(page)))
    code = "import os, runpy, sys; os.chdir(sys.argv[1]); runpy.run_path('page.py')"
    run_python(code, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "verdict"),
    [
        ("vocabulary.py", "the same as the built-in's"),
        ("embedding_ids.py", "The gradients are the same."),
        ("top_words.py", "The counts are those of collections.Counter."),
        ("classify_lines.py", "it beats guessing"),
        ("click_model.py", "Stock TensorFlow serves the same prediction"),
        ("graph_batch.py", "Each graph keeps its total weight."),
        ("voxel_downsampling.py", "each inside its own voxel"),
    ],
)
def test_examples(example, verdict, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [example])
    runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    assert verdict in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--shards=2"]], ids=["one pass", "shards"])
def test_the_corpus_example_writes_each_paragraph_once_even_if_rerun(flags, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "a.txt").write_bytes(b"one\ntwo\n\nthree\n\n\nfour\n")
    (corpus / "b.txt").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n\r\nfive\xff")
    arguments = ROOT / "examples/dedup_corpus.py", corpus, "--output", tmp_path / "out"
    for _ in range(2):
        assert "it dropped 1." in run_python(RUN_FILE, *arguments, *flags)
    written = b"".join(map(Path.read_bytes, tmp_path.glob("out/*.txt"))).split(b"\n\n")
    assert sorted(written) == [b"", b"five\xff", b"four", b"one\ntwo", b"three"]


@pytest.mark.slow
def test_the_benchmark_runs_on_small_inputs():
    suites = [
        *("ids", "types", "slices", "sorted", "rows", "consecutive", "portable"),
        *("awkward", "xla", "jobs", "lookup", "batches", "categories", "values"),
        *("busy", "streams", "small", "long_rows", "served", "records", "datasets"),
        *("frames", "joins", "axes"),
    ]
    flags = ["--keys=1000", "--rounds=1"]
    output = run_python(RUN_FILE, ROOT / "benchmarks/run.py", *flags, *suites)
    assert output.count("geometric mean") >= len(suites)
