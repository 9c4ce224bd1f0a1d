"""What the user's repository has gained between two commits."""

from functools import cached_property, lru_cache
from pathlib import Path

from hornet_pipeline.source.git import git


class History:
    """It is empty where git cannot say, as when the first commit is gone."""

    def __init__(self, source: Path, since: str, until: str) -> None:
        self._source = source
        self._range = f"{since}..{until}"
        self.versions = lru_cache(maxsize=16)(self._versions)

    @cached_property
    def commits(self) -> frozenset[str]:
        return frozenset(self._ask("rev-list", self._range, "--").decode().split())

    def _versions(self, path: str) -> dict[str, bytes | None]:
        """Each form that the file has had, by commit, the oldest first. None where it was deleted."""
        commits = self._ask("--literal-pathspecs", "rev-list", "--reverse", self._range, "--", path).split()
        names = [b"%s:./%s\n" % (commit, path.encode(errors="surrogateescape")) for commit in commits]
        output = self._ask("cat-file", "--batch", feed=names)
        found: list[bytes | None] = []
        at = 0
        while at < len(output):
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            if size.isdigit():
                found.append(output[start : start + int(size)])
                at = start + int(size) + 1
            else:
                found.append(None)
                at = start
        return dict(zip(map(bytes.decode, commits), found, strict=False))

    def _ask(self, *arguments: str, feed: list[bytes] | None = None) -> bytes:
        if not self._source.is_dir():
            return b""
        return git(*arguments, cwd=self._source, feed=feed or (), user_config=True).stdout
