"""Any runner that writes JUnit XML, and Maven, whose Surefire plugin does."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from hornet_pipeline.checks.runners.base import Line, Namesakes, Results, TestRunner, project_file, shaped
from hornet_pipeline.source.tree import Tree

_JVM_SUFFIXES = (".java", ".kt", ".scala", ".groovy")
_SIGNATURE = re.compile(r"^(\w+)(\([\w, \[\].$]*\)|\{[\w, \[\].$]*\})(?=\[|$)")


@dataclass(frozen=True)
class _Report:
    file: str
    xml: str


class JUnit(TestRunner):
    name = "junit"
    selects = False

    def read_report(self, lines: Sequence[Line], tree: Tree, found: Results) -> None:
        for report in shaped(lines, _Report):
            try:
                root = ElementTree.fromstring(report.xml.lstrip("\ufeff \n"))
            except (ElementTree.ParseError, ValueError):
                continue
            names = Namesakes()
            for suite in root.iter("testsuite"):
                for case in suite.findall("testcase"):
                    test = names.unique(self._name(case, suite, report.file, tree))
                    found.add(test, *_outcome(case), _seconds(case))

    def _name(self, case: ElementTree.Element, suite: ElementTree.Element, report: str, tree: Tree) -> str:
        group = case.get("classname") or suite.get("name", "")
        name = case.get("name", "")
        file = _class_file(group, report, tree)
        if file:
            parts = [file, *group.rpartition(".")[2].split("$"), _SIGNATURE.sub(r"\1", name)]
        else:
            file = project_file(case.get("file") or suite.get("file") or group, tree)
            parts = [file or self.name, "" if group == file else group, name]
        return "::".join(filter(None, parts))


class Maven(JUnit):
    name = "maven"
    usual_command = "mvn --offline --batch-mode test"
    marker = "pom.xml"
    selects = True
    builds_all = True
    suffixes = _JVM_SUFFIXES
    noise = (r"\[INFO\]", r"\s+at (org\.junit|org\.apache\.maven|java\.base|java\.|jdk\.|sun\.)")


def is_from_maven(line: Line) -> bool:
    return bool(re.search(r"(surefire|failsafe)-reports/", str(line.get("file"))))


def _class_file(name: str, report: str, tree: Tree) -> str | None:
    """Of two modules that have the class, the one that holds the report."""
    path = name.partition("$")[0].replace(".", "/")
    endings = tuple(f"/{path}{suffix}" for suffix in _JVM_SUFFIXES)
    files = [file for file in tree.ending(_JVM_SUFFIXES) if f"/{file}".endswith(endings)]
    return max(files, key=lambda file: len(posixpath.commonpath([file, report.lstrip("/")])), default=None)


def _outcome(case: ElementTree.Element) -> tuple[str, str]:
    for tag, outcome in (("failure", "failed"), ("error", "failed"), ("skipped", "skipped")):
        element = case.find(tag)
        if element is not None:
            message, text = element.get("message", ""), (element.text or "").strip()
            return outcome, text if message in text else f"{message}\n{text}".strip()
    if case.get("status") in ("notrun", "disabled", "skipped"):
        return "skipped", ""
    return "passed", ""


def _seconds(case: ElementTree.Element) -> float:
    try:
        return float(case.get("time", "0").replace(",", ""))
    except ValueError:
        return 0
