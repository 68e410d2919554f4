"""The commands, as a user meets them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import psutil
import pytest
from typer.testing import CliRunner

from reprolib.cli import app
from reprolib.cli.notebooks import NOTEBOOKS
from reprolib.cli.options import typed_parameters
from reprolib.cli.run import closing_words
from reprolib.registry import CHAPTERS
from reprolib.report import html

COMMAND = [sys.executable, "-c", "from reprolib.cli import app; app()"]
TITLE = "=1+1 <script>alert(1)</script> $x$ \\frac{"


def reprolib(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write_plays(folder):
    rng, rows = np.random.default_rng(0), []
    for visit in range(60):
        first = rng.integers(30)
        rows += [(f"{visit % 6:03}", f"t{(first + n) % 30}", 1_700_000_000 + 9000 * visit + n) for n in range(6)]
    with pd.ExcelWriter(folder / "radio.xlsx") as workbook:
        pd.DataFrame(rows, columns=["Hörer", "Track", "Time"]).to_excel(workbook, sheet_name="Plays", index=False)
    items = {"item_id": [f"t{n}" for n in range(30)], "title": TITLE, "artist": [f"{TITLE}{n // 5}" for n in range(30)]}
    pd.DataFrame(items).to_csv(folder / "items.csv", index=False)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One run that is left alone, and on another cache one that is killed and then started twice at once."""
    folder = tmp_path_factory.mktemp("radio")
    write_plays(folder)

    def start(cache, *more):
        arguments = ["run", "word2vec", "-p", "data", "radio.xlsx", "-p", "columns", "user_id=Hörer"]
        arguments += ["-p", "profile", "quick", "-p", "jobs", "1", *more]
        environment = os.environ | {"REPROLIB_CACHE": cache, "OMP_NUM_THREADS": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*COMMAND, *arguments], cwd=folder, env=environment, start_new_session=True, **pipes)

    unbroken, killed = start("cache"), start("other", "-p", "results_dir", "a")
    while len(finished := list(folder.glob("other/runs/*.entry"))) < 30 and killed.poll() is None:
        time.sleep(0.05)
    for process in psutil.Process(killed.pid).children(recursive=True):
        process.kill()
    killed.send_signal(signal.SIGKILL)
    killed.communicate()
    assert not (folder / "a").exists()
    written = {file: file.stat().st_mtime_ns for file in finished}
    processes = [unbroken, *(start("other", "-p", "results_dir", name) for name in "ab")]
    outputs = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], outputs
    return folder, outputs[0][0], written


def test_a_run_ends_with_its_verdicts_and_its_best_model(runs):
    _, printed, _ = runs
    assert re.search(r"^W5 +(reproduced|contradicted|inconclusive) ", printed, re.MULTILINE)
    assert re.search(r"Best model in mrr@20 under strict: .* popularity, is \+0\.\d+ \(95% interval \+", printed)


def test_its_report_stands_alone_and_titles_stay_text(runs):
    results = runs[0] / "results/word2vec/radio"
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; $x$" in page and "<script" not in page
    assert "hörer as user_id" in page and "<math" in (results / "chapter.html").read_text(encoding="utf-8")
    assert set(re.findall(r' (?:src|href)="(\w+)', page)) == {"data"}
    assert all(cell.execution_count for cell in nbformat.read(results / "report.ipynb", 4).cells if "outputs" in cell)


def test_recommend_serves_from_it(runs):
    results = runs[0] / "results/word2vec/radio"
    header, best, _ = reprolib("recommend", results, "--history", "t3", "--history", "t4", "-k", 2).stdout.splitlines()
    assert header == "query,rank,item_id,title,score" and best.startswith(f"new,1,t5,'{TITLE},")
    assert "There is no user or item '1'" in reprolib("recommend", results, "--for", "1").stderr
    assert "recommended" in reprolib("recommend", results, "--for", "001", "--model", "none").stderr


def test_the_report_and_the_closing_lines_open_with_the_answer_in_a_shop_s_words(runs):
    results, printed = runs[0] / "results/word2vec/radio", runs[1]
    page = (results / "report.html").read_text(encoding="utf-8")
    assert printed.startswith("For lists, use the model") and page.index("For lists, use") < page.index("<h2")
    assert not re.search("listener|W1|849,302", printed + re.sub('base64,[^"]*', "", page))
    assert (results / "report.html").stat().st_mtime_ns < (results / "models/recommended.json").stat().st_mtime_ns


def test_a_stale_kernel_is_not_used_and_ctrl_c_gives_one_line():
    Path("kernels/python3").mkdir(parents=True)
    Path("kernels/python3/kernel.json").write_text('{"argv": ["/nowhere"], "display_name": "", "language": "python"}')
    process = subprocess.Popen(
        [*COMMAND, "run", "word2vec", "-p", "data", "demo", "-p", "jobs", "2"],
        env=os.environ | {"JUPYTER_PATH": str(Path.cwd())},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it ignored
    )
    while not list(Path(os.environ["REPROLIB_CACHE"]).glob("runs/*.entry")) and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    lines = [line for line in process.communicate()[1].splitlines() if line and "%|" not in line]
    assert process.returncode == 130 and len(lines) == 1 and lines[0].startswith("Stopped.")


def test_a_killed_run_resumes_and_two_share_a_cache_to_the_same_results(runs):
    folder, _, written = runs
    assert {file: file.stat().st_mtime_ns for file in written} == written
    for name in ("metrics.csv", "claims.csv", "models/recommended.safetensors", "models/word2vec.safetensors"):
        assert len({(folder / run / name).read_bytes() for run in ("results/word2vec/radio", "a", "b")}) == 1


@pytest.mark.parametrize("notebook", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda file: file.stem)
def test_every_equation_of_a_chapter_is_typeset_in_its_report(notebook):
    page = html.chapter_body(nbformat.read(notebook, 4))
    equations = re.findall("<math.*?</math>", page, re.DOTALL)
    assert equations and not [equation for equation in equations if "\\" in equation]
    assert "$" not in re.sub(r"<pre>.*?</pre>|<div class=\"reprolib-table.*?</div>", "", page, flags=re.DOTALL)


def test_check_counts_what_it_read_and_warns_of_too_little():
    Path("r.csv").write_text("userId;movieId;rating\n007;a;4,5\n7;a;3\n7;a;2\n")
    outcome = reprolib("check", "dae", "r.csv", "--json")
    facts = json.loads(outcome.stdout)
    assert (outcome.exit_code, facts["users"], facts["items"], facts["rows"]) == (0, 2, 1, 2)
    assert list(facts["dropped"].values()) == [1] and len(facts["digest"]) == 64
    assert "Warning" in outcome.stderr and "too few to split" in outcome.stderr
    assert "Read r.csv as UTF-8 with semicolons" in reprolib("check", "dae", "r.csv").stdout
    assert [file.name for file in Path().iterdir()] == ["r.csv"]


def test_an_accent_survives_a_plain_locale():
    Path("ml").mkdir()
    Path("ml/ratings.dat").write_text("1::7::5::978300760\n")
    Path("ml/movies.dat").write_bytes(b"7::Mis\xe9rables, Les: Part 1 (1995)::Drama\n")
    script = "from pathlib import Path; from reprolib.data.movielens import read_ratings as read\n"
    script += "print(ascii(read(Path('ml')).items.iloc[0].tolist()))"
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=plain, text=True)
    assert printed.strip() == ascii(["7", "Misérables, Les: Part 1 (1995)", "Drama"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run cprfa -p categroy clothing", "Did you mean 'category'"),
        ("run dea", "Did you mean 'dae'"),
        ("run dae -p seed 1.5", "seed cannot be '1.5'"),
        ("run dae -p seed 1 -p seed 2", "given twice"),
        ("run dae -p data nowhere", "no file or folder at nowhere"),
        ("run dae -p results_dir mine", "mine holds report.html, which no run wrote"),
        ("run dae -p results_dir mine/report.html/out", "not a folder that can be written to"),
        ("check health mine", "no adoptions.csv"),
        ("recommend mine --for 1", "has no saved model"),
        ("recommend mine --feature age", "NAME=VALUE"),
    ],
)
def test_a_mistake_gets_one_plain_line(arguments, message):
    Path("mine").mkdir()
    Path("mine/report.html").write_text("kept")
    outcome = reprolib(*arguments.split())
    (line,) = outcome.stderr.splitlines()
    assert (outcome.exit_code, outcome.stdout) == (1, "") and message in line
    assert Path("mine/report.html").read_text() == "kept"


@pytest.mark.parametrize(
    ("call", "unwanted"), [("['--help']", ["pandas", "torch"]), ("['check', 'dae', 'r.csv']", ["optuna", "torch"])]
)
def test_help_and_check_do_not_wait_for_what_trains(call, unwanted):
    Path("r.csv").write_text("user_id,item_id,rating\n" + "".join(f"{n},1,1\n" for n in range(200_001)))
    script = f"import sys; from reprolib.cli import app; app({call}, standalone_mode=False); print(*sys.modules)"
    assert not set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) & set(unwanted)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_papermill_knows_every_parameter(chapter):
    known = papermill.inspect_notebook(NOTEBOOKS / f"{chapter}.ipynb")
    assert known.keys() == typed_parameters(chapter, []).model_dump().keys()


def test_a_claim_without_a_verdict_under_some_protocol_is_left_blank():
    printed = closing_words("dae", NOTEBOOKS.parent / "book/results/dae/ml-100k")
    assert re.search(r"^D4  [a-z]+ +Side features", printed, re.MULTILINE)


def test_a_study_runs_the_entry_of_one_chapter(monkeypatch):
    Path("study.yml").write_text("[{chapter: dae, name: films}, {chapter: health, name: films}]")
    monkeypatch.setattr("reprolib.cli.notebooks.run_entry", lambda entry, folder: sys.exit(entry.chapter))
    assert str(reprolib("study", "study.yml", "--only", "health/films").exception) == "health"
