"""A version is raised in its list's own style, and nothing else there changes."""

import pytest

from hornet_pipeline.checks.environment.raising import raise_versions
from hornet_pipeline.manifest.goal import Upgrade

OLD_PYTHON = "my-lib==0.5; python_version<'3.8'\n"
PROJECT = '[project]\nkeywords = ["my-lib"]\ndependencies = ["{}", "my-lib-extras<2"]\n'
PACKAGE = '{{"devDependencies": {{"my-lib": "{0}"}}, "peerDependencies": {{"my-lib": "{0}"}}}}'
CASES = [
    ("requirements.txt", "My_Lib[fast]==1.0  # why\r\nother\r\n", "My_Lib[fast]==2.1  # why\r\nother\r\n"),
    ("requirements.txt", "\ufeffmy-lib ~= 1.0\n", "\ufeffmy-lib~=2.1\n"),
    ("requirements.txt", "my-lib==1.0\r\n".encode("utf-16"), "my-lib==2.1\r\n".encode("utf-16")),
    (
        "requirements.txt",
        f"{OLD_PYTHON}my-lib; os_name=='posix'\n",
        f"{OLD_PYTHON}my-lib>=2.1; os_name=='posix'\n",
    ),
    ("pyproject.toml", PROJECT.format("my-lib (>=1,<2)"), PROJECT.format("my-lib>=2.1,<3")),
    ("setup.py", 'f(install_requires=["my-lib"], tests_require=["my-lib"])', None),
    ("setup.cfg", "[options]\ninstall_requires =\n  my-lib\n", None),
    ("package.json", PACKAGE.format("^1.0.0"), PACKAGE.format("^2.1")),
    ("package.json", PACKAGE.format("1.0.0"), PACKAGE.format("2.1")),
]


@pytest.mark.parametrize(("path", "before", "after"), CASES)
def test_a_version_is_raised(tree_of, path, before, after):
    raised, _ = raise_versions(tree_of({path: before}), [path], [Upgrade("my-lib", "2.1")])
    assert raised == tree_of({path: after or before.replace("my-lib", "my-lib>=2.1")})
