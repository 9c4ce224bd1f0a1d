"""What quantisation, prompt lookup and batched samples do for the embedded engine, on code of the standard library."""

import argparse
import colorsys
import fnmatch
import inspect
import json
import math
import os
import shlex
import statistics
import textwrap
import time

os.environ.setdefault("GOMP_SPINCOUNT", "2000")  # as the embedded server does

import xllamacpp

FUNCTIONS = (colorsys.rgb_to_hls, fnmatch.filter, shlex.quote, textwrap.indent, statistics.median_low)
STUB = 'def second_largest(numbers):\n    """The second largest distinct number, or None."""\n'


def start(path, lookup):
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.n_ctx, params.n_parallel, params.kv_unified = 4096, 4, True
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.hostnames, params.port, params.verbosity = ["127.0.0.1"], 0, 1
    if lookup:
        params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n, params.speculative.ngram_simple.size_m = lookup
    return xllamacpp.Server(params)


def ask(server, words, opening, **settings):
    """The reply, and the seconds that writing it took. Its prompt is read beforehand."""
    messages = [{"role": "user", "content": words}, {"role": "assistant", "content": f"```python\n{opening}"}]
    body = {"messages": messages, "temperature": 0, "seed": 0, "max_tokens": 400, "stop": ["```"]} | settings
    reading = server.handle_chat_completions({"messages": messages, "max_tokens": 1})["timings"]
    began = time.monotonic()
    reply = server.handle_chat_completions(body)
    return reply, time.monotonic() - began, reading


def retyping(server):
    tokens = seconds = read = read_seconds = 0
    for function in FUNCTIONS[:3]:
        code = inspect.getsource(function)
        words = f"```python\n{code}```\nRename this function to `renamed`, and give all of it again."
        reply, taken, reading = ask(server, words, "def")
        tokens, seconds = tokens + reply["usage"]["completion_tokens"], seconds + taken
        read, read_seconds = read + reading["prompt_n"], read_seconds + reading["prompt_ms"] / 1000
    print(f"Reading: {read / read_seconds:.1f} tokens a second")
    print(f"Retyping a function: {tokens / seconds:.1f} tokens a second")


def writing(server):
    for samples in (1, 4):
        settings = {"n": samples, "temperature": 0.8, "max_tokens": 60, "ignore_eos": True, "stop": []}
        _, seconds, _ = ask(server, "Complete the function.", STUB + "   ", **settings)
        print(f"New code, {samples} at a time: {60 * samples / seconds:.1f} tokens a second")


def scanning(server):
    tokens, written, seconds = [], 0, 0
    for function in FUNCTIONS:
        head, _, body = inspect.getsource(function).partition("\n")
        grammar = f"root ::= {json.dumps(body[3:])}"
        reply, taken, _ = ask(
            server, "Complete the function.", f"{head}\n   ", grammar=grammar, logprobs=True, top_logprobs=5
        )
        tokens += [token for token in reply["choices"][0]["logprobs"]["content"] if token["top_logprobs"]]
        written, seconds = written + reply["usage"]["completion_tokens"], seconds + taken
    likeliest = sum(token["id"] == token["top_logprobs"][0]["id"] for token in tokens)
    perplexity = math.exp(-statistics.mean(token["logprob"] for token in tokens))
    print(f"Scanning: {written / seconds:.1f} tokens a second, {len(tokens)} of {written} with alternatives")
    print(
        f"The code's own token is the likeliest for {likeliest / len(tokens):.1%}; perplexity {perplexity:.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a GGUF file")
    parser.add_argument("--lookup", type=int, nargs=2, metavar=("MATCH", "DRAFT"), help="in tokens")
    options = parser.parse_args()
    server = start(options.model, options.lookup)
    for measure in (retyping, writing, scanning):
        measure(server)


if __name__ == "__main__":
    main()
