"""The folders that Cargo, Go, Maven and Gradle need. The sandbox sees their downloads only if the user says so.

Each is named by itself, never the tool's whole home folder, which also holds its credentials.
"""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline.workers.tools.installations import is_within
from hornet_pipeline.workers.tools.interpreters import home_of, is_personal, text_of

_CREDENTIAL = re.compile(r"token|passw|secret|credential|://[^/\s]*@|^\[env\]", re.I | re.M)


@dataclass(frozen=True)
class Compiler:
    name: str
    programs: tuple[str, ...]
    project_files: tuple[str, ...]
    installation: Callable[[], list[Path]]
    stores: Callable[[], dict[str, Path]]
    """Its downloads, by the place in the home folder where it looks unless it is told otherwise."""
    lacks_a_download: str
    """What it prints then."""
    fetch: str

    def folders(self) -> list[Path]:
        """Those that exist, and that the sandbox does not see anyway."""
        return _outside_the_sandbox([*self.installation(), *self.stores().values()])


def _rust() -> list[Path]:
    program = shutil.which("cargo")
    if program and (Path(program).parent / "rustup").exists():
        return [Path(program).parent, home_of("RUSTUP_HOME", ".rustup")]
    return _installation_of("cargo")


def _cargo_stores() -> dict[str, Path]:
    home = home_of("CARGO_HOME", ".cargo")
    stores = {".cargo/registry": home / "registry", ".cargo/git": home / "git"}
    # It may name the mirror that the registry's folder was filled from.
    if not _CREDENTIAL.search(text_of(home / "config.toml")):
        stores[".cargo/config.toml"] = home / "config.toml"
    return stores


def _go_stores() -> dict[str, Path]:
    saved = text_of(home_of("XDG_CONFIG_HOME", ".config") / "go/env")
    settings = dict(re.findall(r"^(\w+)=(.*)", saved, re.M)) | dict(os.environ)
    top = settings.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go"
    return {"go/pkg/mod": Path(settings.get("GOMODCACHE") or Path(top, "pkg/mod"))}


def _on_java(program: str) -> list[Path]:
    """Not the whole installation, since its settings may hold passwords."""
    found = shutil.which(program)
    folders = [_java_home()]
    if found:
        top = Path(found).resolve().parent.parent
        if not is_personal(top):
            folders += [top / part for part in ("bin", "boot", "lib", "conf/logging")]
    return [folder for folder in folders if folder]


def _java_home() -> Path | None:
    found = shutil.which("java")
    home = os.environ.get("JAVA_HOME") or (found and Path(found).resolve().parent.parent)
    return Path(home).resolve() if home else None


def _maven_stores() -> dict[str, Path]:
    settings = re.sub(r"(?s)<!--.*?-->", "", text_of(Path.home() / ".m2/settings.xml"))
    named = re.search(r"<localRepository>\s*([^<]*?)\s*<", settings)
    folder = named[1] if named and named[1] else "${user.home}/.m2/repository"
    repository = Path(folder.replace("${user.home}", str(Path.home())))
    return {".m2/repository": repository, ".m2/wrapper": Path.home() / ".m2/wrapper"}


def _gradle_stores() -> dict[str, Path]:
    home = home_of("GRADLE_USER_HOME", ".gradle")
    return {f".gradle/{part}": home / part for part in ("caches/modules-2", "wrapper/dists", "jdks")}


COMPILERS = (
    Compiler(
        "Cargo",
        ("cargo", "rustc", "rustup"),
        ("Cargo.toml",),
        _rust,
        _cargo_stores,
        r"you're using offline mode|but --offline was specified|you are in the offline mode",
        "cargo fetch",
    ),
    Compiler(
        "Go",
        ("go", "gofmt"),
        ("go.mod", "go.work"),
        lambda: _installation_of("go"),
        _go_stores,
        r"lookup disabled by GOPROXY=off|toolchain not available",
        "go mod download",
    ),
    Compiler(
        "Maven",
        ("mvn",),
        ("pom.xml",),
        lambda: _on_java("mvn"),
        _maven_stores,
        r"in offline mode and the artifact|Could not transfer (artifact|metadata)",
        "mvn test",
    ),
    Compiler(
        "Gradle",
        ("gradle",),
        ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
        lambda: _on_java("gradle"),
        _gradle_stores,
        r"No cached version .* available for offline mode|at org\.gradle\.wrapper\.Download",
        "gradle test",
    ),
)


def used_by(source: Path) -> list[Compiler]:
    return [each for each in COMPILERS if any((source / name).exists() for name in each.project_files)]


def ungranted(compiler: Compiler, granted: Sequence[str]) -> list[Path]:
    seen = [Path(path).resolve() for path in granted]
    return [path for path in compiler.folders() if not is_within(path.resolve(), seen)]


def needed_by(program: str) -> list[Path]:
    for compiler in COMPILERS:
        if program in compiler.programs and shutil.which(program):
            return compiler.folders()
    return _outside_the_sandbox(_installation_of(program))


def stores(granted: Sequence[Path]) -> list[Path]:
    """The granted folders that are a store of downloads, in which tools unpack and lock."""
    return [path for path in granted if path.resolve() in _usual_places()]


def place_in_home(path: Path) -> str | None:
    """Where a tool in the sandbox looks for a granted path. It has none of the variables that move one."""
    places = _usual_places() | {home_of("RUSTUP_HOME", ".rustup").resolve(): ".rustup"}
    if path.resolve() in places:
        return f"~/{places[path.resolve()]}"
    if Path.home() in path.parents:
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return None


def variables(granted: Sequence[Path]) -> tuple[tuple[str, str], ...]:
    java = _java_home() if os.environ.get("JAVA_HOME") else None
    if java and is_within(java, [Path("/usr"), *granted]):
        return (("JAVA_HOME", str(java)),)
    return ()


def _usual_places() -> dict[Path, str]:
    places = {}
    for compiler in COMPILERS:
        for place, path in compiler.stores().items():
            places[path.resolve()] = place
    return places


def _installation_of(name: str) -> list[Path]:
    found = shutil.which(name)
    if found is None:
        return []
    folder = Path(found).parent
    prefix = folder.parent if folder.name in ("bin", "shims") else folder
    # A program that `cargo install` made lies below Cargo's credentials.
    if is_personal(prefix) or prefix == home_of("CARGO_HOME", ".cargo"):
        prefix = folder
    real = Path(found).resolve().parent
    if real.is_relative_to(prefix):
        return [prefix]
    return [prefix, real.parent if real.name == "bin" else real]


def _outside_the_sandbox(paths: list[Path]) -> list[Path]:
    found = []
    for path in dict.fromkeys(paths):
        if path.exists() and not is_personal(path) and not path.is_relative_to("/usr"):
            found.append(path)
    return found
