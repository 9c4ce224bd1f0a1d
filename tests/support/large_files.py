"""A long source file with one wrong line in its middle, and the goal and replies that mend it."""

from dataclasses import dataclass

from support.project import edit


@dataclass(frozen=True)
class LargeFile:
    path: str
    function: str
    """With `NAME` and `NUMBER` to fill in."""
    wrong: str
    check: dict

    def text(self, size):
        count = size // len(self.function)
        functions = [self.function.replace("NAME", f"f{n}").replace("NUMBER", str(n)) for n in range(count)]
        functions.insert(count // 2, self.wrong)
        return "\n\n".join(functions)

    def write(self, project, size):
        project.write({self.path: self.text(size).encode()})
        goal = "Make double(n) return twice n."
        project.manifest(goal=goal, files=[self.path], checks=[self.check], suite="none")

    @property
    def replies(self):
        section = "<<<<<<< SEARCH\n{}\n=======\n{}\n>>>>>>> REPLACE"
        line = self.wrong.split("\n")[1]
        return {
            "function": edit(self.path, self.wrong.replace("n + 2", "n * 2")),
            "section": f"{self.path}\n{section.format(line, line.replace('n + 2', 'n * 2'))}\n",
        }


PYTHON = LargeFile(
    "big.py",
    '''def NAME(items, limit=NUMBER):
    """Adds up what lies below the limit."""
    total = 0
    for item in items:
        if item < limit:  # the limit itself is left out
            total += item
    return total
''',
    "def double(n):\n    return n + 2\n",
    {"example": "double(7) == 14"},
)
JAVASCRIPT = LargeFile(
    "big.js",
    """// Adds up what lies below the limit.
export function NAME(items, limit = NUMBER) {
  let total = 0;
  for (const item of items) {
    if (item < limit) total += item;
  }
  return total;
}
""",
    "export function double(n) {\n  return n + 2;\n}\n",
    {"run": "grep -qF 'return n * 2' big.js"},
)
