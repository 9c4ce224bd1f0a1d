"""The intent that Hornet proposes for a goal, on a project held in a dict."""

import atexit
import tempfile
from functools import cache
from pathlib import Path

from hornet_pipeline.planning.intent.propose import from_words
from hornet_pipeline.source.store import Store
from hornet_pipeline.source.tree import Tree


@cache
def _empty_tree():
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    store = Store(Path(folder.name, "store"))
    store.create()
    empty = store.put([])
    return Tree(store, empty, empty)


def tree_of(files):
    data = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return _empty_tree().with_files(data)


def intent_of(goal, files, listed=None):
    """Without `listed`, the manifest lists all the files."""
    return from_words(goal, tree_of(files), tuple(files) if listed is None else listed)
