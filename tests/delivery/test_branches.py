"""A result counts as applied only on a branch that has it."""

import pytest

from support.revisions import built_calculator


@pytest.mark.slow
def test_on_another_branch_a_result_is_not_applied_and_is_not_cleaned_away(project):
    built_calculator(project).commit().git("branch", "other")
    project.hornet("apply")
    project.git("commit", "-qam", "Fix double")
    project.git("checkout", "-q", "other")
    project.write({"calculator.py": project.read("calculator.py") + "# Mine.\n"})

    assert project.hornet("status").json["applied"] is False
    assert project.hornet("clean", "--yes").json["removed"] == []
    assert project.hornet("apply").json["written"] == ["calculator.py"]
    assert project.read("calculator.py").endswith("return 2 * n\n# Mine.\n")
