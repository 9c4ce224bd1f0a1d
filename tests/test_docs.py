"""The manual's samples work, its links lead somewhere, and it names all that programs may rely on."""

import dataclasses
import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

import hornet_pipeline
from hornet_pipeline import ConcernKind
from hornet_pipeline.cli.main import hornet
from hornet_pipeline.manifest.load import load
from hornet_pipeline.manifest.schema import CONFIG, MANIFEST
from hornet_pipeline.mcp.server import Tools
from support.project import CALCULATOR, RIGHT, edit

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)


def page_name(page):
    return page.name


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text()) if kind == language]


def manifests(page):
    return [text for text in blocks(page, "yaml") if re.search("^goal:", text, re.M)]


def code_spans(page):
    return re.findall(r"`([^`]+)`", FENCED.sub("", page.read_text()))


def words_set_as_code(*pages):
    spans = [span for page in pages for span in code_spans(page)]
    return {word for span in spans for word in re.findall(r"[\w-]+", span)}


def subcommands(group):
    context = click.Context(group)
    return {name: group.get_command(context, name) for name in group.list_commands(context)}


def flags(command):
    return {flag for option in command.params for flag in option.opts if flag.startswith("--")}


def keys(schema):
    """Of a Cerberus schema, at any depth."""
    for key, rules in schema.items():
        yield key
        if rules["type"] == "list":
            rules = rules["schema"]
        yield from keys(rules.get("schema", {}))


@pytest.mark.parametrize("page", [page for page in PAGES if manifests(page)], ids=page_name)
def test_each_manifest_is_valid(page, tmp_path):
    shutil.copytree(CALCULATOR.with_name("hints"), tmp_path, dirs_exist_ok=True)
    for text in manifests(page):
        for other in re.findall(r"[\w-]+\.yaml", " ".join(re.findall(r"^(?:parent|needs): .*", text, re.M))):
            (tmp_path / other).write_text("goal: The one before.")
        (tmp_path / "example.yaml").write_text(text)
        assert load(tmp_path / "example.yaml", tmp_path).text


def test_the_readmes_goal_gives_the_readmes_diff(project):
    readme = TOP / "README.md"
    shutil.copytree(CALCULATOR, project.folder, dirs_exist_ok=True)
    project.write({"goal.yaml": manifests(readme)[0]})
    project.completed(RIGHT)
    assert blocks(readme, "diff")[0] in project.read(".hornet/runs/calculator/changes.patch")


def test_the_reference_manifest_builds(project):
    shutil.copytree(CALCULATOR.with_name("slugs"), project.folder, dirs_exist_ok=True)
    project.write({"goal.yaml": manifests(TOP / "docs/goals.md")[0]})
    slug = """
        import unicodedata

        def slugify(text):
            return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode().lower().replace(" ", "-")
    """
    cli = "from slug import slugify\n\n\ndef main():\n    print(slugify(sys.argv[1]))"
    result = project.completed(edit("slug.py", slug), edit("cli.py", cli))
    assert result.json["changed"] == ["cli.py", "slug.py"]


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCED.sub("", linked.read_text()), re.M)
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in anchors


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_sample_commands_exist_and_take_their_flags(page):
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    for line in [*script.splitlines(), *code_spans(page)]:
        if not re.match(r"hornet [a-z]", line):
            continue
        words = shlex.split(line, comments=True)[1:]
        command = hornet
        while isinstance(command, click.Group):
            command = subcommands(command)[words.pop(0)]
        assert {word for word in words if word.startswith("--")} <= flags(command), line


def test_every_command_and_flag_is_documented():
    top = subcommands(hornet)
    assert set(top) - words_set_as_code(TOP / "docs/commands.md") == set()

    workers = subcommands(top["worker"])
    names = set(workers)
    for command in [hornet, *top.values(), *workers.values()]:
        names |= flags(command)
    in_samples = {word for page in PAGES for script in blocks(page, "sh") for word in script.split()}
    assert names - words_set_as_code(*PAGES) - in_samples == set()


def test_every_key_of_a_manifest_and_of_the_config_file_is_documented():
    assert set(keys(MANIFEST)) - words_set_as_code(TOP / "docs/goals.md", TOP / "docs/models.md") == set()
    assert set(CONFIG) - words_set_as_code(TOP / "docs/commands.md") == set()


def test_every_field_of_a_result_is_documented():
    public = [getattr(hornet_pipeline, name) for name in hornet_pipeline.__all__]
    results = [each for each in public if hasattr(each, "as_json")]
    fields = {field.name for result in results for field in dataclasses.fields(result)}
    documented = words_set_as_code(TOP / "docs/commands.md") | {"exit_code"}
    assert hornet_pipeline.Result in results
    assert {name for name in fields if not name.startswith("_")} - documented == set()


def test_every_mcp_tool_is_documented():
    tools = {name for name in vars(Tools) if not name.startswith("_")}
    assert tools - words_set_as_code(TOP / "docs/integrations.md") == set()


def test_the_table_of_concerns_has_each_kind_once():
    rows = re.findall(r"^\| `(\w+)` \|", (TOP / "docs/review.md").read_text(), re.M)
    assert sorted(rows) == sorted(ConcernKind)
