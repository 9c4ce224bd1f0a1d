"""A small change to a large file reads all of it once, and is judged as strictly as any."""

import builtins
import tokenize

import pytest
import tree_sitter

from hornet_pipeline.api.project import Project
from hornet_pipeline.languages.base import LARGE
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.languages.table import language_of
from support.edit_contexts import context_of, outcome
from support.large_files import JAVASCRIPT, PYTHON
from support.verdicts import replace

SIZE = LARGE + 20_000
FILES = pytest.mark.parametrize("file", [PYTHON, JAVASCRIPT], ids=["python", "javascript"])


@FILES
def test_losses_and_broken_syntax_are_still_refused(file):
    context = context_of({file.path: file.text(SIZE)}, excerpted=[file.path], goal="Mend double.")
    head, body = file.wrong.split("\n")[:2]
    assert outcome(replace(file.path, head, head.replace("double", "triple")), context).kind == "lost"
    assert outcome(replace(file.path, body, f"{body} +* ("), context).kind == "syntax"
    assert outcome(replace(file.path, body, f"{body}\n@@ -1 +1 @@"), context).kind == "leaked_syntax"


@pytest.fixture
def whole_readings(monkeypatch):
    """The name of the parser or tokeniser, for each time that one is given a large text."""
    names = []

    def counted(name, read, size_of):
        def counting(source, *arguments, **keywords):
            if size_of(source) >= LARGE:
                names.append(name)
            return read(source, *arguments, **keywords)

        return counting

    class CountingParser:
        def __init__(self, language, parser=tree_sitter.Parser):
            self.parse = counted("tree-sitter", parser(language).parse, len)

    def length(source):
        return len(source) if isinstance(source, str | bytes) else 0

    def unread_length(readline):
        return len(readline.__self__.getvalue())

    monkeypatch.setattr(builtins, "compile", counted("compile", compile, length))
    monkeypatch.setattr(
        tokenize, "generate_tokens", counted("tokenize", tokenize.generate_tokens, unread_length)
    )
    monkeypatch.setattr(tree_sitter, "Parser", CountingParser)
    return names


@FILES
@pytest.mark.parametrize("kind", ["function", pytest.param("section", marks=pytest.mark.slow)])
def test_a_whole_build_seldom_parses_the_file_and_still_sees_a_suppression(
    project, monkeypatch, whole_readings, file, kind
):
    for name in ("HORNET_CONFIG_DIR", "HORNET_DATA_DIR", "VIRTUAL_ENV"):
        monkeypatch.setenv(name, project.env[name])
    file.write(project, SIZE + 1000 * len(kind))  # a text that this process has not read yet
    project.server.say(file.replies[kind].replace("n * 2\n", "n * 2  # noqa\n"))
    result = Project(project.folder, base_url=project.server.url).build("goal.yaml")
    assert result.status == "completed"
    # Comparing behaviour reads each version, for the callers of what has changed.
    assert len(whole_readings) == (3 if file is PYTHON else 2), whole_readings
    assert ("has a new `noqa`" in str(result.concerns)) == (file is PYTHON)


def test_a_string_that_is_put_around_much_of_the_file_is_seen_for_what_it_is():
    rows = [f"A{number} = {number}" for number in range(LARGE // 10)]
    rows[5000] = 'B = \'"""\''
    old = "\n".join(rows) + "\n"
    new = old.replace("A9 = 9\n", 'A9 = """\n').replace("A9000 = 9000\n", '"""\n')
    assert language_of("a.py").syntax_error(new)
    assert narrowed("a.py", old, new) == (old, new)
