"""`pip install ARGUMENTS`, done by uv where that can be told all that pip is configured with."""

import ast
import os
import subprocess
import sys

PIP = [sys.executable, "-m", "pip"]
# uv reads none of pip's settings.
VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "constraint": "UV_CONSTRAINT",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
}
HARMLESS = {"cache-dir", "no-cache-dir", "disable-pip-version-check", "progress-bar", "root-user-action"}


def pip_settings() -> dict[str, str]:
    listing = subprocess.run([*PIP, "config", "list"], capture_output=True, text=True, check=True).stdout
    settings = {}
    for section in ("global.", "install.", ":env:."):  # each overrides those before it
        for line in listing.splitlines():
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                settings[name] = ast.literal_eval(value)
    return settings


def install_with_uv(arguments: list[str]) -> bool:
    # pip takes the best release of all its indexes.
    env = os.environ | {"UV_INDEX_STRATEGY": "unsafe-best-match"}
    for name, value in pip_settings().items():
        if name in VARIABLES:
            separator = "," if name == "find-links" else " "
            env[VARIABLES[name]] = separator.join(value.split())
        elif name not in HARMLESS:
            return False
    if subprocess.call([*PIP, "install", "--quiet", "--only-binary=:all:", "uv"]) != 0:
        return False
    return subprocess.call([sys.executable, "-m", "uv", "pip", "install", *arguments], env=env) == 0


if not install_with_uv(sys.argv[1:]):
    print("Installing with pip, which is slower than uv.", flush=True)
    sys.exit(subprocess.call([*PIP, "install", *sys.argv[1:]]))
