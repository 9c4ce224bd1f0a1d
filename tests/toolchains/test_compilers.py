"""Cargo, Go and Maven, offline: the mounts that doctor saves, and build caches."""

import json
import zipfile
from pathlib import Path

import pytest
import yaml

from support.project import Project, edit
from support.toolchains import crate, doctor, needs, one_cell, outside, own_home, question
from support.verdicts import judged

pytestmark = pytest.mark.slow

DEBIAN_REPOSITORY = Path("/usr/share/maven-repo")
PLUGINS = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}


def outputs(project, folder):
    """What the first check printed, in each verdict of a folder."""
    found = []
    for path in sorted(project.run_folder().glob(folder)):
        findings = json.loads(path.read_bytes())["findings"]
        found += [finding["output"] for finding in findings if finding["label"].startswith("run: ")][:1]
    return found


def save_mounts(project):
    found = doctor(project, "--save-mounts")
    assert found.json["mounts"]["saved"], found.out
    return yaml.safe_load(Path(found.json["mounts"]["saved"]).read_text())["mounts"]


def rust(body):
    return f"pub fn double(n: i32) -> i32 {{\n    {body}\n}}\n"


@needs("cargo")
def test_cargo_with_a_download_and_a_cache_that_no_attempt_can_spoil(project, tmp_path):
    home = own_home(project)
    two = Project(tmp_path / "two").write(
        {"Cargo.toml": crate("two"), "src/lib.rs": "pub const TWO: i32 = 2;"}
    )
    project.write({"Cargo.toml": crate("shop", f'two = {{ git = "file://{two.commit().folder}" }}')})
    main = 'fn main() { assert_eq!(shop::double(3), 6, "got {}", shop::double(3)); }'
    project.write(
        {"src/lib.rs": rust("n"), "src/main.rs": main, "../home/.cargo/credentials.toml": "# Private."}
    )
    outside(project, "cargo fetch")
    one_cell(
        project, ["src/lib.rs"], {"run": "test ! -e ~/.cargo/credentials.toml && cargo run"}, suite="none"
    )
    assert "hornet doctor --save-mounts" in question(project)

    project.write({"../config/config.yaml": f"# Mine.\nmounts:\n  - {two.folder}/src\nthinking: low\n"})
    offered = doctor(project).json["mounts"]
    assert str(home / ".cargo/git") in offered["needed"] and not offered["saved"]
    assert save_mounts(project) == [f"{two.folder}/src", *offered["needed"]]
    assert project.read("../config/config.yaml").startswith("# Mine.\nthinking: low\n")

    # The command builds right code and dates it far ahead, and then puts the wrong code back.
    spoil = "cp src/lib.rs /tmp; sed -i 's/    n.*/2 * n/' src/lib.rs; cargo build; cp /tmp/lib.rs src"
    spoil += "; find target -exec touch -d 2099-01-01 {} +"
    result = project.build(
        f"RUN {spoil}",
        edit("src/lib.rs", rust("n + 2")),
        edit("src/lib.rs", rust("n * two::TWO")),
        flags=("--strategy", "direct"),
    )
    assert result.status == "completed", result.err
    wrong, right = outputs(project, "cells/*/jobs/*/verification/attempt-*")
    assert "got 5" in wrong
    assert "Compiling two" not in wrong + right
    assert project.hornet("verify").code == 0
    final = outputs(project, "verification/accept-*") + outputs(project, "verification/verify-*")
    assert ["Compiling two" in output for output in final] == [True, True]


@needs("go")
def test_go_with_a_download_and_a_cache(project, tmp_path):
    home = own_home(project)
    versions = tmp_path / "proxy/example.invalid/two/@v"
    versions.mkdir(parents=True)
    (versions / "v1.0.0.mod").write_text("module example.invalid/two\n")
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.invalid/two@v1.0.0/two.go", "package two\n\nconst Two = 2\n")
    (versions / "v1.0.0.info").write_text('{"Version": "v1.0.0"}')
    # It imports nothing of the standard library, which takes long to build.
    code = 'package shop\n\nimport "example.invalid/two"\n\nconst Double = two.Two * 1\n'
    project.write(
        {"go.mod": "module shop\n\ngo 1.19\n\nrequire example.invalid/two v1.0.0\n", "shop.go": code}
    )
    project.write({"six.go": "package shop\n\nvar _ [6]int = [Double]int{}\n"})
    outside(
        project,
        "go mod download all",
        GOPROXY=f"file://{tmp_path}/proxy",
        GOSUMDB="off",
        GOFLAGS="-modcacherw",
    )
    one_cell(project, ["shop.go"], {"run": "go build -v ./..."}, suite="none")
    assert "hornet doctor --save-mounts" in question(project)
    project.write({"../config/config.yaml": "{}"})
    assert str(home / "go/pkg/mod") in save_mounts(project)
    wrong, right = (edit("shop.go", code.replace("1", factor)) for factor in "23")
    judged(project, (wrong, "six.go"), (right, "passed"))
    attempts = outputs(project, "cells/*/jobs/*/verification/attempt-*")
    built = [
        "example.invalid/two" in output for output in attempts + outputs(project, "verification/accept-*")
    ]
    assert built == [False, False, True]


@needs("mvn")
def test_maven_with_a_repository_that_a_mirror_filled(project):
    for name, version in PLUGINS.items():
        if not (DEBIAN_REPOSITORY / f"org/apache/maven/plugins/maven-{name}-plugin/{version}").exists():
            pytest.skip(f"needs Debian 12's maven-{name}-plugin")
    home = own_home(project)
    mirror = f"<mirror><id>ours</id><mirrorOf>*</mirrorOf><url>file://{DEBIAN_REPOSITORY}</url></mirror>"
    settings = (
        f"<settings><localRepository>{home}/jars</localRepository><mirrors>{mirror}</mirrors></settings>"
    )
    plugins = ""
    for name, version in PLUGINS.items():
        plugins += (
            f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        )
    pom = f"""
        <project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
        <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target>
        </properties><build><plugins>{plugins}</plugins></build><dependencies><dependency><groupId>junit</groupId>
        <artifactId>junit</artifactId><version>4.x</version></dependency></dependencies></project>
    """
    test = "public class ShopTest { @org.junit.Test public void two() { org.junit.Assert.assertEquals(4, 2 * 2); } }"
    project.write({"pom.xml": pom, "src/test/java/ShopTest.java": test, "../home/.m2/settings.xml": settings})
    outside(project, f"mvn -q -s {home}/.m2/settings.xml test && rm -r target")
    one_cell(
        project, ["Shop.java"], {"run": "mvn -o test", "contains": "Tests run: 1, Failures: 0"}, suite="none"
    )
    assert f"--mount {home}/jars" in question(project)
    found = doctor(project, "goal.yaml", "--save-mounts")
    assert "0 of 1 fail before any change." in [each["detail"] for each in found.json["checks"]], found.out
