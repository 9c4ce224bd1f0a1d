"""Where a block's import joins those of the file."""

import re
from collections.abc import Iterator

from hornet_pipeline.languages.splicing.nodes import NodeStatement, text_of_node
from hornet_pipeline.languages.splicing.splicer import Splice, after_remark
from hornet_pipeline.source.text import words_of


def import_splices(old: list[NodeStatement], given: NodeStatement) -> Iterator[Splice]:
    imports = [had for had in old if had.kind == "import"]
    text = text_of_node(given.node).strip()
    if given.node.type == "import_declaration" and '"' in text:
        yield from _go_imports(old, imports, text)
        return
    module = re.findall(r"'.+?'|^use .*::(?=\{)", given.name)
    for had in imports:
        if module and module[-1] in had.name:
            if words_of(text) <= words_of(had.name):
                return
            if "{" in text and "{" in had.name:
                yield had.start, had.end, _with_names_of(text_of_node(had.node), text)
                return
    yield _below_imports(old, text)


def _go_imports(old: list[NodeStatement], imports: list[NodeStatement], text: str) -> Iterator[Splice]:
    present = "".join(text_of_node(had.node) for had in imports)
    for spec in re.findall(r'(?:[\w.]+ )?"[^"]+"', text.removeprefix("import")):
        if spec in present:
            continue
        if present.endswith("\n)"):
            yield imports[-1].end - 1, imports[-1].end - 1, f"\t{spec}\n"
        else:
            yield _below_imports(old, f"import {spec}")


def _below_imports(old: list[NodeStatement], text: str) -> Splice:
    above = [had for had in old if had.kind == "import"] or [had for had in old if had.kind == "header"]
    if not above:
        return old[0].lead, old[0].lead, f"{text}\n\n{old[0].indent}"
    end = after_remark(old[0].source, above[-1].end)
    gap = "\n" if above[-1].kind == "import" else "\n\n"
    return end, end, gap + above[-1].indent + text


def _with_names_of(old: str, new: str) -> str:
    """An import with braces, with the names that another has in its braces as well."""
    head, _, tail = old.rpartition("}")
    had = {name.strip() for name in head.partition("{")[2].split(",")}
    kept = head.rstrip(", \t\n")
    added = ""
    for name in new.partition("{")[2].rpartition("}")[0].split(","):
        if name.strip() and name.strip() not in had:
            added += f", {name.strip()}"
    return kept + added + head[len(kept) :] + "}" + tail
