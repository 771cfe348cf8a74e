"""The examples and commands in docs/ are run as they stand, on small models and data."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from coopjax.cli import main
from coopjax.evaluation.run_files import read_history
from tests.data_prep.fake_sunrgbd import write_sunrgbd
from tests.tiny import ROOT, SMALL_PAPER

pytestmark = pytest.mark.usefixtures("unoptimised")
BRIEF = {"num_steps": 2, "batch_size": 2, "data.capacities": 1, "data.workers": 0}
PAPER = BRIEF | {f"model.{key}": value for key, value in SMALL_PAPER.items()} | {"frozen": "/encoder/"}
ONEPASS = BRIEF | {"model.backbone": "", "model.backbone_width": 64, "model.layers": 1, "model.canvas": (56, 70)}
ONEPASS |= {"model.width": 16, "model.object_width": 16, "model.blocks": 0, "lambda_coop": 0}
ROOMS = {"data.train": "synthetic:val[:4]", "data.val": "synthetic:test[:1]"}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)


def commands(block):
    return [words[1:] for line in block.replace("\\\n", " ").splitlines() if (words := shlex.split(line, True))]


def flags(settings):
    return [f"--config.{key}={value}" for key, value in settings.items()]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "prepared"))


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            text = (page.parent / (file or page.name)).read_text("utf-8")
            headings = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in re.findall(r"(?m)^#+ (.*)", text)]
            assert not anchor or anchor in headings, f"{page.name}: {file}#{anchor}"


@pytest.mark.slow
def test_the_api_page(rooms):
    shutil.copy(rooms[0].image, "den.jpg")
    exec("\n".join(blocks("api.md", "python")), names := {})
    assert names["scores"]["scenes"] == 1


@pytest.mark.slow
def test_adding_a_loss(capsys):
    Path("floor_contact.py").write_text(blocks("custom-loss.md", "python")[0])
    small = flags(ONEPASS | ROOMS | {"lambda_coop": 1, "frozen": "^(backbone|camera|trunk|detector|pooling)/"})
    small += flags({f"losses.{name}.weight": 0 for name in ("overlap", "projection")})
    for command in commands(blocks("custom-loss.md", "sh")[0]):
        capsys.readouterr()
        assert main(command + small * (command[0] == "train")) == 0
    assert read_history(Path("runs/contact"))[-1]["floor_contact"] > 0
    assert "floor_contact" not in read_history(Path("runs/baseline"))[-1]
    assert re.search(r"\nbaseline +1 .*\ncontact +1 ", capsys.readouterr().out)


@pytest.mark.slow
def test_from_the_downloads_to_the_papers_tables(capsys):
    splits = write_sunrgbd(Path("downloads"))
    classes = ",".join(sorted({scene.labels[0] for scene in splits["train"] + splits["test"]}))
    additions = {
        "sunrgbd_onepass": flags(ONEPASS | {"data.classes": classes, "data.val": ""}),
        "--min-score": ["--min-score", "0"],
        "paper:ggn": flags(PAPER | ROOMS | {"data.val": ""}),
        "paper:lon": flags(PAPER | ROOMS | {"data.val": ""}),
        "sunrgbd_paper": flags(PAPER | {"data.classes": classes, "eval.classes": classes, "data.workers": 1}),
    }
    for command in commands(blocks("reproducing.md", "sh")[0]):
        assert main(command + [flag for word in command for flag in additions.get(word, [])]) == 0, command
    assert "full (as published)" in capsys.readouterr().out
    scores = json.loads(Path("runs/joint-strict/eval.json").read_text())
    assert (scores["labels"], scores["protocol"], scores["scenes"]) == (["sunrgbd/v1"], "strict", 2)


@pytest.mark.slow
def test_the_shipped_model_is_refused_on_the_test_split(refused):
    write_sunrgbd(Path("downloads"), 63)
    assert main(["prepare", "sunrgbd", "downloads"]) == 0
    assert "sunrgbd:test: the model was trained on" in refused("eval", "--data", "sunrgbd:test")


@pytest.mark.slow
def test_the_papers_ablations_on_built_in_rooms(capsys):
    (command,) = commands(blocks("reproducing.md", "sh")[1])
    given = {"data.boxes": "given", "eval.detections": "", "eval.classes": "", "data.classes": ""}
    command += [*flags(PAPER | ROOMS | given), "--seeds", "1", "--pretrain-data", ROOMS["data.train"]]
    assert main(command) == 0
    table = capsys.readouterr().out.partition("Objects and camera")[2].split("\n\n")[0]
    settings = ["full", "individual", "s1", "s2", "s3", "s4", "s5", "s6"]
    assert [row.split()[0] for row in table.splitlines()[2:]] == settings
    terms = {name: read_history(Path(f"runs/ablations/{name}/seed0"))[-1] for name in settings}
    cooperative = {"s1": "corner", "s2": "projection", "s3": "physical"}
    assert all(terms["full"].keys() - terms[name].keys() == {term} for name, term in cooperative.items())
    assert "center" in terms["individual"] and "corner" not in terms["individual"]
    assert terms["s4"]["corner"] == terms["s4"]["pitch"] == 0 < terms["s4"]["projection"]
