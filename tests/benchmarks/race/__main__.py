"""Races Hornet against aider and mini-swe-agent. Run again, it goes on where it stopped."""

import argparse
import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.bugs import mining
from benchmarks.npm_bugs import mining as npm_mining
from benchmarks.race import cache, problems, schedule, summary, tools
from benchmarks.race.proxy import Proxy

from hornet_pipeline.coding.strategies.search import SAMPLES
from hornet_pipeline.errors import HornetError
from hornet_pipeline.events import silent
from hornet_pipeline.manifest.goal import Limits
from hornet_pipeline.manifest.settings import api_key
from hornet_pipeline.model import servers
from hornet_pipeline.model.client import Client
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.embedded.hub import local_model
from hornet_pipeline.model.embedded.server import Embedded, ServerProcess
from hornet_pipeline.model.exchange import Abilities, Request, system_and_user
from hornet_pipeline.model.tokens import window_for

HUMANEVAL, NPM = "humaneval", "npm"
WINDOW = window_for(Limits().context_chars, Limits().max_tokens)


def tasks_of(options):
    part = "tuning" if options.part == "tuning" else "report"
    if options.set == HUMANEVAL:
        tasks = problems.split(cache.human_eval())[options.part]
    elif options.set == NPM:
        tasks = npm_mining.bugs_of(part)
    else:
        tasks = mining.bugs_of(options.set, part)
    return [task for task in tasks if re.search(options.only, task.id)][: options.tasks]


def entrants(options):
    """By name, what gives each tool's commands."""
    flags = shlex.split(options.flags)
    if options.max_turns:
        flags += ["--max-turns", str(options.max_turns)]
    known = tools.TOOLS | {"hornet": tools.Hornet(flags=tuple(flags), fix=options.fix)}
    known["aider"] = partial(known["aider"], flags=shlex.split(options.aider_flags))
    if options.other:
        known["other"] = tools.Hornet((options.other,))
    if options.tools:
        return {name: known[name] for name in options.tools}
    if options.set != HUMANEVAL:
        del known["mini"]
    return known


def probe_once(url, key, model, data_folder, is_llama):
    """As a user's Hornet does. It knows a server by its address, so every run's proxy must take this port."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict(os.environ, HORNET_DATA_DIR=str(data_folder)),
        closing(Proxy(url, key, Path(scratch, "proxy"), llama=is_llama)) as proxy,
        closing(Client(HttpConnection(proxy.url, None, 600), WINDOW, silent)) as client,
    ):
        print(client.profile(model, afresh=True), file=sys.stderr)
    return proxy.port


def race(options, results_file, stack):
    racing, chosen = entrants(options), tasks_of(options)
    for needed in {*racing, *(problem.environment for problem in chosen)} & set(cache.PACKAGES):
        cache.environment(needed)
    cache.compile_hornet()
    url, key, name = options.base_url, api_key(), options.model
    if not url:
        window = Embedded(options.window, silent).window(name)
        child = stack.enter_context(
            closing(ServerProcess(local_model(name, silent), window, silent, samples=SAMPLES))
        )
        url, key, name = child.address, child.key, None
    link = HttpConnection(url, key, options.cap + 600)
    client = stack.enter_context(closing(Client(link, WINDOW, silent, known=Abilities())))
    server = servers.identify(link)
    setting = {"model": server.choose(name).name, "cap": options.cap}
    results = schedule.read(results_file)
    setting |= {
        "set": options.set,
        "fix": options.fix,
        "flags": options.flags,
        "aider-flags": options.aider_flags,
    }
    for field, value in setting.items():
        if any(result.get(field, value) != value for result in results):
            sys.exit(f"{results_file} was run with another --{field}. Pass a new folder as --results.")
    ping = Request(system_and_user("", "Hi"), name, 1, 0, 0)
    client.complete(ping)  # No tool pays for loading the model.
    is_llama = server.kind is servers.Kind.LLAMA_SERVER
    port = probe_once(server.url, key, setting["model"], results_file.parent / "data", is_llama)
    for problem, tool in schedule.remaining(schedule.runs(chosen, racing), results):
        folder = results_file.parent / f"{problem.id.replace('/', '-')}-{tool}"
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(results_file.parent / "data", folder / "data")
        with tempfile.TemporaryDirectory() as scratch:
            proxy = Proxy(server.url, key, Path(scratch, "proxy"), llama=is_llama, port=port)
            result = (
                tools.run(tool, problem, proxy, setting["model"], folder, options.cap, racing[tool]) | setting
            )
        if not result["requests"]:
            output = folder / "output.txt"
            # One such run is the tool's own failure. Before any other, it is more likely a fault of the set-up.
            if result["exit"] not in (0, None) and not any(done["tool"] == tool for done in results):
                sys.exit(f"{tool} never reached the model, so this is no result. See {output}")
            print(f"{tool} never reached the model. See {output}", file=sys.stderr)
        elif result["exit"] != 0 or not result["requests"][-1][0]:
            client.complete(ping)  # Waits until the server is free, and stops the race if it has died.
        schedule.append(results_file, result)
        results.append(result)
        print(result, file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--summary", action="store_true", help="print the table so far, and run nothing")
    parser.add_argument("--base-url", help="default: one embedded server that the tools share")
    parser.add_argument("--model")
    parser.add_argument("--set", choices=(HUMANEVAL, NPM, *mining.SETS), default=HUMANEVAL)
    parser.add_argument("--part", choices=("race", "report", "tuning"), default="race", help="report is race")
    parser.add_argument("--tasks", type=int, help="only the first so many")
    parser.add_argument("--only", default="", metavar="REGEX", help="tasks whose id matches")
    parser.add_argument("--tools", nargs="+", choices=(*tools.TOOLS, "other"))
    parser.add_argument("--other", metavar="PROGRAM", help="another `hornet` to race, such as an older one")
    parser.add_argument("--fix", action="store_true", help="run `hornet fix` instead of building a manifest")
    parser.add_argument("--flags", default="", help="for this Hornet, as in --flags='--strategy search'")
    parser.add_argument("--aider-flags", default="", help="as in --aider-flags='--edit-format diff'")
    parser.add_argument("--window", type=int, default=WINDOW, help="tokens, for the embedded server")
    parser.add_argument("--cap", type=int, default=300, help="seconds for one tool on one task")
    parser.add_argument("--results", type=Path, help=f"default: {cache.FOLDER}/PART, or SET-PART for bugs")
    parser.add_argument("--max-turns", type=int, help="Hornet's; 1 compares first tries while tuning")
    options = parser.parse_args()
    if options.part == "report":
        options.part = "race"
    if options.other:
        program = shutil.which(options.other)
        if not program:
            parser.error(f"--other: {options.other} is not a program")
        options.other = str(Path(program).absolute())
    elif "other" in (options.tools or ()):
        parser.error("--tools other needs --other PROGRAM")
    name = options.part if options.set == HUMANEVAL else f"{options.set}-{options.part}"
    results_file = (options.results or cache.FOLDER / name).resolve() / "results.jsonl"
    if not options.summary:
        results_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with ExitStack() as stack:
                race(options, results_file, stack)
        except HornetError as error:
            sys.exit(str(error))
    print(summary.table(schedule.read(results_file)))


main()
