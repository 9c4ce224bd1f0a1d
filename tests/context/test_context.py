"""What a request shows of a large project."""

from types import SimpleNamespace

from hornet_pipeline.context import relevance
from support.project import edit
from support.verdicts import judged, patched


def filler(prefix, count):
    return "".join(f"def {prefix}_{n}(price):\n    return price + {n}\n\n\n" for n in range(count))


def test_one_function_of_a_big_file_is_shown_and_changed(project):
    wanted = "def with_tax(price):\n    return price * rate()\n\n\n"
    text = filler("before", 100) + wanted + filler("after", 100) + "def rate():\n    return 1\n"
    project.write({"big.py": text}).manifest(goal="Double the price: with_tax(5) == 10", files=["big.py"])
    project.completed(edit("big.py", "def with_tax(price):\n    return 2 * price"))

    [prompt] = project.server.prompts
    assert wanted.strip() in prompt and "def rate():" in prompt and "Give only the functions" in prompt
    assert len(prompt) < 1000
    assert patched(project).read("big.py") == text.replace("price * rate()", "2 * price")


def test_a_big_file_of_another_language_is_asked_for_in_sections(project):
    text = "".join(f"function step{n}(x) {{\n  return x + {n};\n}}\n\n" for n in range(300, 500))
    checks = [{"file": "big.js", "contains": "x * 400"}]
    project.write({"big.js": text}).manifest(goal="Make step400() multiply.", files=["big.js"], checks=checks)
    judged(project, (edit("big.js", "function step400(x) {\n  return x * 400;\n}"), "passed"))
    prompt = project.server.prompts[0]
    assert "return x + 400;" in prompt and "<<<<<<< SEARCH" in prompt and len(prompt) < 1500


def test_the_failing_test_leads_to_the_code(project):
    """The goal names nothing. The test names `total`, and only its traceback names `share`."""
    project.write({f"shop/part{n}.py": filler(f"part{n}", 80) for n in range(6)})
    share = "def share(amount, people):\n    return amount // people\n"
    project.write(
        {
            "shop/__init__.py": "",
            "shop/maths.py": filler("maths", 80) + share,
            "shop/bills.py": "from shop import maths\n\n\ndef total(people):\n    return maths.share(0, people)\n",
            "tests/test_bills.py": "from shop.bills import total\n\n"
            + filler("helper", 80)
            + "def test_nobody():\n    print('noise\\n' * 5000)\n    assert total(0) == 0\n",
        }
    )
    goal, checks = "Stop the crash.", [{"test": "tests/test_bills.py::test_nobody"}]
    project.manifest(goal=goal, files=["shop"], checks=checks, suite="none", cells=[{"task": goal}])
    project.build(edit("shop/maths.py", share.replace("//", "%")), "Thinking.", flags=["--max-turns", 2])

    first, second = project.server.prompts
    assert share in first and "def total(people)" in first and "assert total(0) == 0" in first
    assert "shop/maths.py:322: in share\n    return amount % people\nE   ZeroDivisionError" in second
    assert "noise\nnoise" not in second and "price" not in first + second
    assert len(second) < 2000


def test_a_prompt_keeps_within_its_room(project):
    methods = "".join(f"    def step_{n}(self):\n        return {n}\n\n" for n in range(400))
    project.write({"engine.py": f"class BigEngine:\n{methods}"})
    goal, checks = "Make BigEngine faster.", [{"file": "engine.py", "contains": "fast"}]
    project.manifest(goal=goal, files=["engine.py"], checks=checks, limits={"context_chars": 2000})
    project.build("Thinking.", flags=["--max-turns", 1])
    assert "def step_3(self)" in project.server.prompts[0] and len(project.server.prompts[0]) <= 2001


def test_the_line_of_a_minified_script_is_not_split_into_words_for_each_of_its_functions(monkeypatch):
    text = "".join(f"function step{n}(x){{return double(x)}}" for n in range(200))
    focus, word, searched = relevance.Focus.on("Make step7() call double()."), relevance._WORD, []

    def findall(part):
        searched.append(len(part))
        return word.findall(part)

    monkeypatch.setattr(relevance, "_WORD", SimpleNamespace(findall=findall))
    assert relevance.scored("a.min.js", text, focus)[0][0].name == "step7"
    assert 0 < sum(searched) <= 2 * len(text)
