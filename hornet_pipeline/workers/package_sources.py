"""Where the user's pip, uv and npm get packages from, for the commands that install. Credentials are left out."""

import configparser
import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hornet_pipeline.workers.tools.interpreters import home_of, is_personal, text_of, toml_of

WHEELS = "~/.cache/hornet-wheels"
"""In the worker's home: what pip needs in order to build the project again."""
_SETTING = re.compile(
    r"((extra-|default-|no-)?index(-url|-strategy)?|find-links|(trusted|insecure)-host|cert|cafile|native-tls"
    r"|exclude-newer|(https?-|no-?)?proxy|(@[\w.-]+:)?registry|omit-lockfile-registry-resolved|legacy-peer-deps|nodedir)"
)
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_PATH = re.compile(r"""(?:^|(?<=[\s="'])|(?<=file://))/[^\s"']+""")


@dataclass(frozen=True)
class Sources:
    variables: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """Settings, by their paths in the sandbox. The project's own win over these."""
    paths: tuple[str, ...] = ()
    """The folders of packages, and the certificates, that those name."""

    def offline(self) -> "Sources":
        """So that pip and npm make do with what is on disk, and do not wait for a registry."""
        return replace(self, variables=self.variables | {"PIP_RETRIES": "0", "npm_config_offline": "true"})

    def for_rebuilding(self) -> "Sources":
        """uv would refuse to make an environment where there is one."""
        links = f"{self.variables.get('PIP_FIND_LINKS', '')} {WHEELS}".strip()
        return replace(
            self, variables=self.variables | {"PIP_FIND_LINKS": links, "UV_VENV_CLEAR": "1"}
        ).offline()


def of_user(source: Path, mounts: Iterable[str]) -> Sources:
    variables = {"NPM_CONFIG_GLOBALCONFIG": "/etc/npmrc"}
    for name, value in os.environ.items():
        setting = re.sub("^(pip|uv|npm-config)-", "", name.lower().replace("_", "-"))
        is_for_installers = name.upper().startswith(("PIP_", "UV_", "NPM_CONFIG_")) or name.upper().endswith(
            "PROXY"
        )
        if name in _CERTIFICATES or (is_for_installers and _SETTING.fullmatch(setting)):
            variables[name] = _CREDENTIALS.sub("", value)
    pip = _pip_settings()
    links = [variables.get("PIP_FIND_LINKS") or pip.get("global", "find-links", fallback="")]
    links += [mount for mount in mounts if any(Path(mount).glob("*.whl"))]
    variables["PIP_FIND_LINKS"] = " ".join(" ".join(links).split())
    written = io.StringIO()
    pip.write(written)
    files = {
        "/etc/pip.conf": written.getvalue(),
        "/etc/uv/uv.toml": _uv_settings(),
        "/etc/npmrc": _npm_settings(),
    }
    files = {path: _CREDENTIALS.sub("", text) for path, text in files.items()}
    named = map(Path, _PATH.findall("\n".join([*variables.values(), *files.values()])))
    # The pages of an index on disk link to files beside its `simple` folder.
    folders = [path.parent if path.name == "simple" else path for path in named]
    paths = [str(path) for path in dict.fromkeys(folders) if _may_show(path, source)]
    return Sources(variables, files, tuple(paths))


def state_of(environment: str) -> list[int]:
    """Changes when the user installs in it. Empty for a folder that pip and npm do not install in."""
    folder = Path(environment)
    places = [*folder.glob("lib/*/site-packages"), *folder.glob(".package-lock.json")]
    if folder.name == "node_modules":
        places.append(folder)
    return [place.stat().st_mtime_ns for place in places]


def _may_show(path: Path, source: Path) -> bool:
    seen = (str(source), "/usr", "/etc/ssl/certs", "/etc/pki", "/etc/npmrc")
    is_seen = any(map(path.is_relative_to, seen))
    return os.path.exists(path) and not is_seen and not is_personal(path) and not source.is_relative_to(path)


def _pip_settings() -> configparser.ConfigParser:
    """Each file overrides those before it."""
    config = home_of("XDG_CONFIG_HOME", ".config")
    files = [Path("/etc/pip.conf"), Path.home() / ".pip/pip.conf", config / "pip/pip.conf"]
    if chosen := os.environ.get("PIP_CONFIG_FILE"):
        files = [] if chosen == os.devnull else [files[0], Path(chosen)]
    given, kept = (configparser.ConfigParser(interpolation=None) for _ in range(2))
    kept.add_section("global")
    for file in files:
        with suppress(configparser.Error):
            given.read_string(text_of(file))
    for section in filter(given.has_section, ("global", "install")):
        for name, value in given.items(section):
            if _SETTING.fullmatch(name.replace("_", "-")):
                kept.set("global", name.replace("_", "-"), value)
    return kept


def _uv_settings() -> str:
    import tomli_w

    settings: dict[str, object] = {}
    for file in (Path("/etc/uv/uv.toml"), home_of("XDG_CONFIG_HOME", ".config") / "uv/uv.toml"):
        settings |= toml_of(file)
    return tomli_w.dumps({name: value for name, value in settings.items() if _SETTING.fullmatch(name)})


def _npm_settings() -> str:
    lines = text_of(home_of("NPM_CONFIG_USERCONFIG", ".npmrc")).splitlines()
    return "".join(f"{line}\n" for line in lines if _SETTING.fullmatch(line.partition("=")[0].strip()))
