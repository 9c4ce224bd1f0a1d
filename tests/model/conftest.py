from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from hornet_pipeline.model import client
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.exchange import Request, system_and_user
from support.scripted import ScriptedServer


class Chat:
    """A model as the engine opens it, with the events that it reported."""

    def __init__(self, url, key=None, timeout=20, prompt_chars=16000, max_tokens=2048, host=None):
        self.events = []
        self.model = open_model(
            url,
            key,
            timeout=timeout,
            prompt_chars=prompt_chars,
            max_tokens=max_tokens,
            report=self.events.append,
            host=host,
        )
        self.window = self.model.window
        self.close = self.model.close

    def ask(self, user="Hello", enough=None, **changes):
        request = Request(
            system_and_user("Be brief.", user), model=None, max_tokens=200, seed=7, temperature=0.25
        )
        return self.model.complete(replace(request, **changes), enough)

    def told(self, kind):
        return [event.text for event in self.events if isinstance(event, kind)]


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    return lambda *arguments, **options: stack.enter_context(ScriptedServer(*arguments, **options))


@pytest.fixture
def connect(stack, monkeypatch):
    monkeypatch.setattr(client, "RETRY_DELAYS", (0.001, 0.002, 0.003))
    monkeypatch.setattr(client, "RATE_LIMIT_DELAYS", (0.001,) * len(client.RATE_LIMIT_DELAYS))
    return lambda *arguments, **options: stack.enter_context(closing(Chat(*arguments, **options)))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def chat(connect, server):
    return connect(server.url)
