"""Node's dependencies and versions."""

import json
import shutil

import pytest

from support.project import edit
from support.toolchains import (
    first_on_path,
    in_sandbox,
    needs,
    node_modules_with,
    one_cell,
    outside,
    own_home,
    question,
    sandbox,
    script,
    with_replaced,
)

pytestmark = [pytest.mark.slow, needs("node")]

RIGHT = edit("double.js", "module.exports = (n) => 2 * n;")
PACKAGE = {
    "package.json": "{}",
    "double.js": "module.exports = (n) => n;\n",
    "check.js": "require('assert').equal(require('./double')(2), require('four'));\n",
}
FOUR = {"node_modules/four/index.js": "module.exports = 4;\n"}


def without_overlays(project):
    """As with the bubblewrap of Debian 12 or Ubuntu 24.04."""
    old = f'case "$*" in *--overlay-src*) exit 1;; esac\nexec {shutil.which("bwrap")} "$@"'
    script(project.folder.parent / "old/bwrap", old)
    first_on_path(project, project.folder.parent / "old")


BOTH_WAYS = pytest.mark.parametrize("prepare", [lambda project: None, without_overlays], ids=["new", "old"])


@BOTH_WAYS
def test_node_modules_takes_writes_that_reach_neither_the_user_nor_the_next_command(project, prepare):
    prepare(project)
    tool = """
        const fs = require('fs');
        fs.mkdirSync('node_modules/.vite-temp');
        fs.writeFileSync('node_modules/.cache/state', 'new');
        require('assert').equal(require(process.cwd() + '/node_modules/@shop/double')(2), require('four'));
    """
    project.write(FOUR | {"node_modules/tool/cli.js": tool, "node_modules/@shop/.keep": ""})
    project.write({"package.json": "{}", "lib/index.js": PACKAGE["double.js"]})
    project.write({"node_modules/.cache/state": "old"})
    (project.folder / "node_modules/@shop/double").symlink_to("../../lib")
    check = "mkdir -p node_modules/.cache && node node_modules/tool/cli.js"
    before = project.files()
    with sandbox(project) as (commands, snapshot):
        right = with_replaced(snapshot, "lib/index.js", "=> n", "=> 2 * n")
        assert "AssertionError" in commands.run(snapshot, check).output
        assert commands.run(right, check).succeeded
    assert project.files() == before and not (project.folder / "node_modules/.vite-temp").exists()


@BOTH_WAYS
def test_vitest_with_a_config_file(project, prepare):
    prepare(project)
    shutil.copytree(node_modules_with("vitest"), project.folder / "node_modules", symlinks=True)
    project.write(
        {
            "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest run"}}),
            "vitest.config.ts": "import { defineConfig } from 'vitest/config';\nexport default defineConfig({});\n",
            "double.ts": "export const double = (n: number): number => 2 * n;\n",
            "double.test.ts": """
                import { expect, test } from 'vitest';
                import { double } from './double';
                test('two', () => expect(double(2)).toBe(4));
            """,
        }
    )
    before = project.files()
    assert "1 passed" in in_sandbox(project, "npm test")
    assert project.files() == before


def test_a_workspace_has_its_dependencies_at_the_top(project):
    project.write({f"packages/one/{name}": text for name, text in PACKAGE.items()} | FOUR).git("init", "-q")
    project.write({"packages/two/index.js": "", "packages/one/more.js": "require('two');\n"})
    (project.folder / "node_modules/two").symlink_to("../packages/two")
    one_cell(project, ["double.js"], {"run": "node check.js && node more.js"}, source="packages/one")
    project.write({"packages/one/check.js": "require('./more');\n" + PACKAGE["check.js"]})
    other = project.folder / "packages/two"
    assert f"add: --mount {other}\n" in question(project)
    project.completed(RIGHT, flags=["--mount", other])


@pytest.mark.parametrize("is_tracked", [False, True])
def test_node_modules_may_be_a_link(project, is_tracked):
    project.write(PACKAGE | {f"../shared/{name}": text for name, text in FOUR.items()})
    (project.folder / "node_modules").symlink_to("../shared/node_modules")
    if is_tracked:
        project.commit()
    assert in_sandbox(project, """node -p 'require("four")'""") == "4\n"


def test_a_link_to_a_folder_that_holds_no_packages_shows_nothing(project):
    project.write(PACKAGE | {"../private/four.js": "module.exports = 4;\n"})
    (project.folder / "node_modules").symlink_to("../private")
    one_cell(project.commit(), ["double.js"], {"run": "node check.js"})
    assert "the module four is missing" in question(project)


def test_nvmrc_chooses_among_the_versions_of_nvm(project):
    nvm = own_home(project) / ".nvm"
    for version in ("v18.9.0", "v18.20.1", "v20.1.0"):
        script(nvm / f"versions/node/{version}/bin/node", f'WHICH={version} exec {shutil.which("node")} "$@"')
    first_on_path(project, nvm / "versions/node/v20.1.0/bin")
    project.write({".nvmrc": "18\n"})
    assert outside(project, "node -p process.env.WHICH") == "v20.1.0\n"
    assert in_sandbox(project, "node -p process.env.WHICH") == "v18.20.1\n"
