"""The manual's manifests load, its main example builds, and its links and commands exist."""

import re
import shutil
from pathlib import Path

import pytest

from hornet_pipeline.cli.main import ALIASES, COMMANDS
from hornet_pipeline.manifest.load import load
from support.project import CALCULATOR, RIGHT, edit

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]


def manifests(page):
    return [
        text
        for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)
        if re.search("^goal:", text, re.M)
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if manifests(page)], ids=lambda page: page.name)
def test_each_manifest_is_valid(page, tmp_path):
    shutil.copytree(CALCULATOR.with_name("hints"), tmp_path, dirs_exist_ok=True)
    for text in manifests(page):
        for parent in re.findall(r"^parent: (\S+)", text, re.M):
            (tmp_path / parent).write_text("goal: The parent.")
        (tmp_path / "example.yaml").write_text(text)
        assert load(tmp_path / "example.yaml", tmp_path).text


def test_the_readmes_manifest_builds(project):
    shutil.copytree(CALCULATOR, project.folder, dirs_exist_ok=True)
    project.write({"goal.yaml": manifests(TOP / "README.md")[0]})
    assert project.completed(RIGHT).json["changed"] == ["calculator.py"]


def test_the_reference_manifest_builds(project):
    shutil.copytree(CALCULATOR.with_name("slugs"), project.folder, dirs_exist_ok=True)
    project.write({"goal.yaml": manifests(TOP / "docs/manifests.md")[1]})
    slug = """
        import unicodedata

        def slugify(text):
            return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode().lower().replace(" ", "-")
    """
    cli = "from slug import slugify\n\n\ndef main():\n    print(slugify(sys.argv[1]))"
    assert project.completed(edit("slug.py", slug), edit("cli.py", cli)).json["changed"] == [
        "cli.py",
        "slug.py",
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_commands_exist(page):
    text = page.read_text()
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
    assert set(re.findall(r"(?:`|^|\$ )hornet ([a-z][a-z-]+)", text, re.M)) <= {*COMMANDS, *ALIASES}
