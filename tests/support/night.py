"""A night's goals, in groups of ten on one file each, and a model that knows each answer.

In a group, 5 and 7 clash with the goal before them, and 8 and 9 have `needs`. 5 adds a name that 4 has added. 7 merges
with 6, and then fails: the suite, its own check or the check of 6, by turns.
"""

import re
from dataclasses import dataclass

from support.project import edit

NEEDS = {8: [0], 9: [1, 2]}
CLASHES = {5: 4, 7: 6}
WITH_A_TEST = (0, 3)


def name(number):
    return f"g{number:04}"


@dataclass(frozen=True)
class Night:
    modules: list
    goals: int
    tests: str = "tests"
    """The folder for new tests."""

    def module_of(self, number):
        return self.modules[number // 10 % len(self.modules)]

    def test_file_of(self, number):
        group, place = divmod(number, 10)
        if place in WITH_A_TEST or (place == 6 and group % 3 == 0):
            return f"{self.tests}/test_night_{group % len(self.modules)}.py"
        return None

    @property
    def clashing(self):
        """Each goal's name, with the one that it does not go with."""
        numbers = [number for number in range(self.goals) if number % 10 in CLASHES]
        return {name(number): [name(number - 1)] for number in numbers}

    def write(self, project, **keys):
        for number in range(self.goals):
            group, place = divmod(number, 10)
            module, test = self.module_of(number), self.test_file_of(number)
            goal = f"Add times_{number}(x) to {module}" + (", with a test." if test else ".")
            checks = [{"example": f"times_{number}({x}) == {x * (number + 2)}"} for x in (3, 8)]
            project.manifest(
                f"goals/{name(number)}.yaml",
                goal=goal,
                files=[module, *filter(None, [test])],
                cells=[{"id": "all", "task": goal}],
                checks=checks,
                needs=[f"{name(10 * group + each)}.yaml" for each in NEEDS.get(place, ())] or None,
                **keys,
            )
        return project

    def reply(self, body):
        """It depends on the request alone. Shown the name that is at fault, the model does without it."""
        prompt = body["messages"][-1]["content"]
        number = int(re.search(r"Add times_(\d+)\(x\) to", prompt)[1])
        module, test = self.module_of(number), self.test_file_of(number)
        reply = edit(module, _code(number, prompt))
        if f"\nSCALE_{number // 10} = {number + 2}" in prompt:
            reply += f"DELETE {module}::SCALE_{number // 10}\n\n"
        if test:
            package = module.removesuffix(".py").replace("/", ".")
            cases = "".join(f"    assert times_{number}({x}) == {x * (number + 2)}\n" for x in (0, 5))
            reply += edit(
                test, f"from {package} import times_{number}\n\n\ndef test_times_{number}():\n{cases}"
            )
        return reply


def _code(number, prompt):
    group, place = divmod(number, 10)
    factor, head = number + 2, f"def times_{number}(x):\n    return"
    setting = f"SCALE_{group}"
    if place in (3, 4, 5):
        helper = f"_helper_{group}_{min(place, 4)}"
        if helper not in prompt:
            return f"def {helper}():\n    return {factor}\n\n\n{head} x * {helper}()"
    if place in (6, 7) and setting not in prompt:
        sets_it = place == (6 if group % 3 == 1 else 7)
        if sets_it:
            return f"{setting} = {factor}\n\n\n{head} x * {setting}"
        return f'{head} x * globals().get("{setting}", {factor})'
    if place in NEEDS:
        needed = [10 * group + each for each in NEEDS[place]]
        calls = " + ".join(f"times_{each}(x)" for each in needed)
        return f"{head} {calls} + x * ({factor - sum(each + 2 for each in needed)})"
    return f"{head} x * {factor}"


def move_main(project, night, unrelated=10, conflicting=2):
    """Commits that add to the goals' files; some take a name that a goal has. Returns those goals."""

    def append(module, code):
        project.write({module: f"{project.read(module)}\n\n{code}".encode()})
        project.git("commit", "-qam", "Add a function")

    for number in range(unrelated):
        append(
            night.modules[number % len(night.modules)], f"def _unrelated_{number}():\n    return {number}\n"
        )
    for group in range(conflicting):
        append(night.module_of(10 * group), f"def _helper_{group}_3():\n    return None\n")
    return [name(10 * group + 3) for group in range(conflicting)]
