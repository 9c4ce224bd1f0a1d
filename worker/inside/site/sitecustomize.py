"""Runs at the start of every Python process in a worker."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder


def _run_the_one_this_hides() -> None:
    root = os.environ.get("HORNET_ROOT", "")
    ours = (os.path.dirname(__file__), root, f"{root}/src")
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder not in ours])
    if spec and spec.origin and os.path.exists(spec.origin):
        with open(spec.origin, "rb") as file:
            exec(compile(file.read(), spec.origin, "exec"), {"__name__": __name__, "__file__": spec.origin})


class _Lent:
    """Finds what Hornet lends, if nothing else has it. On `sys.path`, pip would take it for installed."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        return None if path else PathFinder.find_spec(name, [os.environ["HORNET_LENT"]])

    @staticmethod
    def find_distributions(context: object = None) -> "list[object]":
        if getattr(context, "name", None) != "pluggy":  # it reads its own version
            return []
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        lent = DistributionFinder.Context(name="pluggy", path=[os.environ["HORNET_LENT"]])
        return list(MetadataPathFinder().find_distributions(lent))


class _Plugins:
    """Names Hornet's plugins to pytest only here, where they can be imported. A tool such as tox may start pytest
    with the variables that it was given and a PYTHONPATH of its own, and pytest would then refuse to run."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest" and "HORNET_PLUGINS" in os.environ:
            plugins = [os.environ.get("PYTEST_PLUGINS"), os.environ.pop("HORNET_PLUGINS")]
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, plugins))


_run_the_one_this_hides()
if "HORNET_PLUGINS" in os.environ:
    sys.meta_path.insert(0, _Plugins)
# The lent pytest does not run on older versions.
if sys.version_info[:2] >= (3, 10) and "HORNET_LENT" in os.environ and PathFinder.find_spec("pytest") is None:
    sys.meta_path.append(_Lent)
if os.environ.get("HORNET_WATCH_TESTS"):
    __import__("hornet_unittest").watch()
if os.environ.get("HORNET_TRACE"):
    __import__("hornet_lines").watch()
if os.environ.get("HORNET_TEST_SECONDS") and os.environ.get("HORNET_WATCH_TESTS"):
    __import__("hornet_deadline").watch_unittest()
if os.environ.get("HORNET_RECORD"):
    with __import__("hornet_compare").own_imports():
        __import__("hornet_compare.recording").recording.watch()
if os.environ.get("HORNET_SCREEN") == "unittest":
    __import__("hornet_screen")
