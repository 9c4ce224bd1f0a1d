import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.load import load
from hornet_pipeline.manifest.writer import dump


@pytest.fixture
def read(tmp_path):
    return lambda text: load(tmp_path / "goal.yaml", tmp_path, text)


def test_values_lists_and_numbers(read):
    goal = read("""
vars: {module: pkg/a.py, others: [b.py, c.py], turns: 3, cases: {one: 1}, calls: [f(1) == 2, f(2) == 4]}
name: "fix-{{ module.removesuffix('.py') | replace('/', '-') }}"
goal: "Fix {{ others }}.{% for k, v in cases.items() %} {{ k | upper }}={{ v }}{% endfor %}"
files: ["{{ module }}", "{{ others }}"]
reads: "{{ others[1:] }}"
limits: {max_turns: "{{ turns | int + 1 }}"}
checks:
  - "{{ calls | each('example') }}"
  - run: echo ${#list}
""")
    assert (goal.name, goal.text, goal.limits.max_turns) == ("fix-pkg-a", "Fix b.py, c.py. ONE=1", 4)
    assert (goal.files, goal.reads) == (("pkg/a.py", "b.py", "c.py"), ("c.py",))
    assert [check.target for check in goal.checks] == ["f(1) == 2", "f(2) == 4", "echo ${#list}"]


def test_a_variable_is_rendered_once_even_behind_an_alias(read):
    goal = read("vars: {a: '{{ b }}', b: x}\ngoal: &g '{{ a }}'\ncells: [&c {task: *g}, *c]")
    assert goal.wording == ("{{ b }}",) * 3


def test_without_vars_braces_are_text(read):
    assert read("goal: Print {{ name }}").text == "Print {{ name }}"


def test_every_missing_variable_is_named_with_its_line(read):
    with pytest.raises(BadInput) as error:
        read("vars: {blank: }\ngoal: Fix {{ what }}\nfiles:\n  - '{{ blank }}'\n  - '{{ gone.upper() }}'")
    found = [line.partition("goal.yaml:")[2].partition(". ")[0] for line in str(error.value).splitlines()]
    assert found == [
        "2: goal needs the variable what",
        "4: files[0] needs the variable blank",
        "5: files[1] needs the variable gone",
    ]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ text", "not a usable Jinja template"),
        ("{{ text.upper }}", "not called"),
        ("{{ 9 ** 9 ** 9 }}", "cannot use Pow"),
        ("{{ text * 999999999 }}", "cannot use Mul"),
        ("{{ '%999999999s' % text }}", "cannot use Mod"),
        ("{{ text | center(999999999) }}", "No filter named 'center'"),
        ("{{ text.ljust(999999999) }}", "cannot call ljust"),
        ("{% include 'prompts/coder.j2' %}", "cannot use Include"),
        ("{% macro m() %}{{ m() }}{% endmacro %}", "cannot use Macro"),
        ("{{ text }}" * 200, "past 1 MB"),
        ("{{ text | join(text) }}", "past 1 MB"),
        ("{{ text.replace('', text) }}", "past 1 MB"),
        ("{% set text = text ~ text %}" * 40, "past 1 MB"),
        ("{% for a in text %}" * 4 + "{% endfor %}" * 4, "too many steps"),
        ("{{ 1" + "~1" * 100_000 + " }}", "too many steps"),
    ],
    ids=lambda value: value[:30],
)
def test_unusable_or_unbounded_templates_are_refused(read, template, message):
    with pytest.raises(BadInput, match=message):
        read(dump({"vars": {"text": "x" * 10_000}, "goal": template}))
