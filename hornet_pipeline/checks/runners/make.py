"""A Makefile's `test` or `check` target. Whichever runner that starts gives the results."""

import re

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.source.tree import Tree


class Make(TestRunner):
    name = "make"

    def guess(self, tree: Tree) -> str | None:
        makefile = tree.text("Makefile") or tree.text("makefile") or ""
        for target in ("test", "check"):
            if re.search(rf"^{target} *:", makefile, re.M):
                return f"make {target}"
        return None
