"""One bug: what a tool is given, and the judging of what it leaves."""

from dataclasses import dataclass

from benchmarks.bugs import sandbox
from benchmarks.bugs.functions import family_of, without_tests
from benchmarks.bugs.packages import PACKAGES, files_of

from support.releases import digest

MOST_CHECKS = 10


@dataclass(frozen=True)
class Release:
    package: str
    version: str
    broken: list[str]
    """Tests that fail here on the release itself. No tool sees them, and they judge nothing."""
    passing: list[str]
    seconds: float

    @property
    def files(self):
        return without_tests(files_of(PACKAGES[self.package], self.version), self.broken)

    @property
    def timeout(self):
        return int(20 + 5 * self.seconds)


@dataclass(frozen=True)
class Bug:
    id: str
    release: Release
    path: str
    function: str
    faulty_file: str
    visible: list[str]
    """The failing tests that a tool sees."""
    held_back: list[str]
    failure: str
    """What pytest says of the first visible test."""

    environment = "bugs"
    goal = "Some tests fail. Find the bug in the source code and fix it. Do not change the tests."

    @property
    def files(self):
        """All that a tool is given."""
        return without_tests(self.release.files, self.held_back) | {self.path: self.faulty_file.encode()}

    @property
    def checks(self):
        return sorted(sorted(set(map(family_of, self.visible)), key=digest)[:MOST_CHECKS])

    @property
    def manifest(self):
        return {"goal": self.goal, "checks": [{"test": test} for test in self.checks]}

    @property
    def aider_arguments(self):
        message = f"{self.goal}\n\nFailing: {', '.join(self.checks)}\n\n{self.failure}"
        return ["--test-cmd", f"{sandbox.SUITE} -x --tb=short", "--message", message]

    def judge(self, project):
        """Whether the visible tests pass, and whether every test does that passed on the release.

        Only the package's code is taken from the project. The tests and settings are the release's.
        """
        package = PACKAGES[self.release.package]
        files = {path: data for path, data in self.release.files.items() if not package.is_source(path)}
        for file in project.rglob("*.py"):
            path = file.relative_to(project).as_posix()
            if package.is_source(path) and file.is_file() and not file.is_symlink():
                files[path] = file.read_bytes()
        if files == self.release.files | {self.path: self.faulty_file.encode()}:
            return False, False
        with sandbox.opened() as box:
            run = box.test(files, timeout=2 * self.release.timeout)
            lost = set(self.release.passing).difference(run.having("passed"))
            suspects = lost.difference(self.visible, self.held_back)
            if suspects and not run.stopped:  # A few of these packages' tests depend on chance or the clock.
                lost -= suspects.intersection(box.test(files, suspects).having("passed"))
        return lost.isdisjoint(self.visible), not lost
