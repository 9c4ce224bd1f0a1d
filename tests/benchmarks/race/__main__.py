"""Races Hornet against aider and mini-swe-agent. Run again, it goes on where it stopped."""

import argparse
import shutil
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.race import cache, problems, schedule, summary, tools
from benchmarks.race.proxy import Proxy

from hornet_pipeline.errors import HornetError
from hornet_pipeline.events import silent
from hornet_pipeline.manifest.goal import Limits
from hornet_pipeline.manifest.settings import api_key
from hornet_pipeline.model import servers
from hornet_pipeline.model.client import Client
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.embedded.hub import local_model
from hornet_pipeline.model.embedded.server import Embedded, ServerProcess
from hornet_pipeline.model.exchange import Request, system_and_user
from hornet_pipeline.model.tokens import window_for

WINDOW = window_for(Limits().context_chars, Limits().max_tokens)


def race(options, results_file, stack):
    for needed in {"project", *options.tools} & set(cache.PACKAGES):
        cache.environment(needed)
    cache.compile_hornet()
    chosen = problems.split(cache.human_eval())[options.part][: options.tasks]
    url, key, name = options.base_url, api_key(), options.model
    if not url:
        window = Embedded(WINDOW, silent).window(name)
        child = stack.enter_context(closing(ServerProcess(local_model(name, silent), window, silent)))
        url, key, name = child.address, child.key, None
    link = HttpConnection(url, key, options.cap + 600)
    client = stack.enter_context(closing(Client(link, WINDOW, silent)))
    server = servers.identify(link)
    setting = {"model": server.choose(name).name, "cap": options.cap}
    results = schedule.read(results_file)
    if any(result[field] != value for result in results for field, value in setting.items()):
        sys.exit(f"{results_file} is of another model or cap. Pass a new folder as --results.")
    ping = Request(system_and_user("", "Hi"), name, 1, 0, 0)
    client.complete(ping)  # No tool pays for loading the model.
    for problem, tool in schedule.remaining(schedule.runs(chosen, options.tools), results):
        folder = results_file.parent / f"{problem.id.replace('/', '-')}-{tool}"
        shutil.rmtree(folder, ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch:
            proxy = Proxy(
                server.url, key, Path(scratch, "proxy"), llama=server.kind is servers.Kind.LLAMA_SERVER
            )
            flags = ["--max-turns", str(options.max_turns)] if options.max_turns and tool == "hornet" else []
            result = tools.run(tool, problem, proxy, setting["model"], folder, options.cap, flags) | setting
        if not result["requests"]:
            sys.exit(f"{tool} never reached the model, so this is no result. See {folder / 'output.txt'}")
        if result["exit"] != 0 or not result["requests"][-1][0]:
            client.complete(ping)  # Waits until the server is free, and stops the race if it has died.
        schedule.append(results_file, result)
        print(result, file=sys.stderr, flush=True)


def main():
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--summary", action="store_true", help="print the table so far, and run nothing")
    parser.add_argument("--base-url", help="default: one embedded server that the tools share")
    parser.add_argument("--model")
    parser.add_argument("--part", choices=("race", "tuning"), default="race")
    parser.add_argument("--tasks", type=int, help="only the first so many")
    parser.add_argument("--tools", nargs="+", choices=tools.TOOLS, default=list(tools.TOOLS))
    parser.add_argument("--cap", type=int, default=300, help="seconds for one tool on one task")
    parser.add_argument("--results", type=Path, help=f"default: {cache.FOLDER}/PART")
    parser.add_argument("--max-turns", type=int, help="Hornet's; 1 compares first tries while tuning")
    options = parser.parse_args()
    results_file = (options.results or cache.FOLDER / options.part).resolve() / "results.jsonl"
    if not options.summary:
        results_file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with ExitStack() as stack:
                race(options, results_file, stack)
        except HornetError as error:
            sys.exit(str(error))
    print(summary.table(schedule.read(results_file)))


main()
