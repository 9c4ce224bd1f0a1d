import pytest

from hornet_pipeline.planning.scoping import meant
from support.project import CALCULATOR

FILES = {
    "calculator.py": "def double(n):\n    return n\n",
    "pkg/slug.py": "def make_slug(text): ...\ndef main(): ...\n",
    "cli.py": "def main(): ...\n",
    "test_calculator.py": "def double(): ...\n",
    "pyproject.toml": "",
    "README.md": "",
}


@pytest.fixture(scope="module")
def tree(tree_of):
    return tree_of(FILES)


@pytest.mark.parametrize(
    ("goal", "files", "protected"),
    [
        ((CALCULATOR / "demo-goal.txt").read_text(), ["calculator.py"], []),
        ("Add triple(n) returning 3*n for integers. Preserve double(n).", ["calculator.py"], []),
        ("Call double(n) from cli.py; only cli.py may change.", ["cli.py"], []),
        ("Fix make_slug and describe it in README.md.", ["README.md", "pkg/slug.py"], []),
        ("Strip accents in slug.py", ["pkg/slug.py"], []),
        ("Put `double` in a new pkg\\maths.py, but do not change calculator.py.", ["pkg/maths.py"], []),
        ("Use double(n) in cli.py without touching calculator.py", ["cli.py"], []),
        ("Fix double(n) so that test_calculator.py passes.", ["calculator.py"], []),
        ("Fix double(n), and leave test_calculator.py alone.", ["calculator.py"], []),
        ("Fix double(n). Add a case to test_calculator.py.", ["calculator.py"], ["test_calculator.py"]),
        ("Bump the version in pyproject.toml", [], ["pyproject.toml"]),
        ("Make main() faster, e.g. as Node.js does in v1.2", [], []),
        ("Write to ../outside.py, /etc/new.py and .env", [], []),
    ],
)
def test_the_scope_comes_from_the_goals_words(tree, goal, files, protected):
    found = meant(goal, tree)
    assert (list(found.files), list(found.protected)) == (files, protected)


@pytest.mark.parametrize(
    ("goal", "files", "cited"),
    [
        ("Add the docstring that README.md requires to cli.py.", ["cli.py"], ["README.md"]),
        ("Make cli.py behave as `README.md` describes.", ["cli.py"], ["README.md"]),
        ("Following the naming rules in README.md, tidy cli.py.", ["cli.py"], ["README.md"]),
        ("Implement README.md.", [], ["README.md"]),
        ("Add the flags listed in README.md and pyproject.toml.", [], ["README.md", "pyproject.toml"]),
        ("README.md says that the default is 5. Make cli.py agree.", ["cli.py"], ["README.md"]),
        ("Take the version from pyproject.toml in cli.py.", ["cli.py"], ["pyproject.toml"]),
        ("Add logging to cli.py, like calculator.py.", ["cli.py"], ["calculator.py"]),
        ("Follow README.md in cli.py. Then add an example to README.md.", ["cli.py", "README.md"], []),
        ("Fix the bug shown in cli.py.", ["cli.py"], []),
        ("Remove the last section from README.md.", ["README.md"], []),
        ("Make README.md say how to install it.", ["README.md"], []),
        ("README.md says 3, but it should say 4.", ["README.md"], []),
        ("Fix the following typo in README.md: teh.", ["README.md"], []),
        ("Update the instructions in README.md.", ["README.md"], []),
        ("Implement the parser in cli.py.", ["cli.py"], []),
    ],
)
def test_a_file_that_is_cited_is_read_and_is_not_the_scope(tree, goal, files, cited):
    found = meant(goal, tree)
    assert (list(found.files), list(found.cited), found.protected) == (files, cited, ())
