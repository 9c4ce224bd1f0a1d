"""Runs the example goals with the real embedded model, over several seeds, and prints what each cost.

python tests/benchmarks/real_model.py [TRIAL...] [--seeds N] [--keep DIR] [-- more flags for hornet]
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MANIFESTS = Path(__file__).parents[2] / "manifests"
HORNET = [sys.executable, "-m", "hornet_pipeline"]
DOUBLE = [f"double({n}) == {2 * n}" for n in (-101, -1, 1, 13, 4096)]
TRIPLE = [f"triple({n}) == {3 * n}" for n in (-101, -1, 0, 1, 13, 4096)]
SLUGS = ['slug.slugify("One Two three") == "one-two-three"', 'slug.slugify("X") == "x"']
# The project, the command, the default number of seeds, and examples that the model never sees.
TRIALS = {
    "demo": ("calculator", ["build", "goal.yaml"], 10, DOUBLE),
    "plain": ("calculator", ["autowork", "--goal-file", "demo-goal.txt"], 5, DOUBLE),
    "triple": (
        "calculator",
        ["autowork", "--goal", "Add triple(n) returning 3*n for integers. Preserve double(n)."],
        5,
        DOUBLE + TRIPLE,
    ),
    "two-files": ("slugs", ["build", "goal.yaml"], 5, SLUGS),
    "json": ("calculator", ["build", "goal.yaml", "--protocol", "json"], 5, DOUBLE),
    "native": ("calculator", ["build", "goal.yaml", "--protocol", "native"], 5, DOUBLE),
}


def hornet(folder, *arguments):
    done = subprocess.run([*HORNET, "--root", folder, *arguments, "--json"], capture_output=True, text=True)
    return json.loads(done.stdout)


def is_right(folder, hidden):
    """Hornet itself runs the hidden examples, in its sandbox: `plan` tries checks on the source as it stands."""
    hornet(folder, "apply")
    files = [path.name for path in folder.glob("*.py") if not path.name.startswith("test_")]
    manifest = {"goal": "Hidden", "source": ".", "files": files, "suite": "none", "cells": [{"task": "None"}]}
    (folder / "hidden.yaml").write_text(
        json.dumps(manifest | {"checks": [{"example": text} for text in hidden]})
    )
    hornet(folder, "plan", "hidden.yaml")
    before = json.loads((folder / ".hornet/runs/hidden/goal-acceptance.json").read_bytes())["before"]
    return all(finding["passed"] for finding in before)


def run_trial(name, seeds, flags, work):
    project, command, default_seeds, hidden = TRIALS[name]
    results = []
    for seed in range(1, (seeds or default_seeds) + 1):
        folder = Path(shutil.copytree(MANIFESTS / project, work / f"{name}-{seed}"))
        if name == "triple":  # it follows the demo
            (folder / "calculator.py").write_text("def double(n):\n    return 2 * n\n")
        result = hornet(folder, *command, "--seed", str(seed), *flags)
        result["right"] = result["status"] == "completed" and is_right(folder, hidden)
        print(
            name,
            seed,
            result["status"],
            f"right={result['right']}",
            result.get("usage", result["reason"]),
            flush=True,
        )
        results.append(result)
    requests = [result["usage"]["requests"] for result in results]
    completed, right = sum(r["status"] == "completed" for r in results), sum(r["right"] for r in results)
    print(
        f"{name}: {right} of {len(results)} right, {completed - right} wrongly completed; "
        f"requests median {statistics.median(requests):g}, most {max(requests)}; "
        f"peak input {max(result['usage']['peak_input_tokens'] for result in results)} tokens",
        flush=True,
    )


def main():
    own = sys.argv[1 : sys.argv.index("--")] if "--" in sys.argv else sys.argv[1:]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="|".join(TRIALS))
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--keep", type=Path, help="leave the projects and their runs in this folder")
    options = parser.parse_args(own)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.trials or TRIALS:
            run_trial(
                name, options.seeds, sys.argv[len(own) + 2 :], (options.keep or Path(scratch)).resolve()
            )


if __name__ == "__main__":
    main()
