"""A local server may forward a model's requests elsewhere. Code goes there only if the user names that model."""

import pytest

from hornet_pipeline.errors import BadInput
from support.imitations import native, ollama
from support.toolchains import DOUBLES

HOSTED = {"name": "big:cloud", "remote_host": "https://models.example.invalid"}


def pages(*models):
    return ollama() | {"/api/tags": {"models": list(models)}}


def test_a_hosted_model_is_not_chosen(serve, connect):
    server = serve(pages(HOSTED, {"name": "coder:latest"}), chat_path="/api/chat").say(
        native({"content": "Hi"})
    )
    connect(server.root).ask()
    assert server.requests[0]["model"] == "coder:latest"

    for only_hosted in (pages(HOSTED), ollama(remote_host=HOSTED["remote_host"])):
        server = serve(only_hosted, chat_path="/api/chat")
        with pytest.raises(BadInput, match=r"send your code to https://models\.example"):
            connect(server.root).ask()
        assert not server.requests


def test_neither_doctor_nor_a_manifest_chooses_it(project, server, tmp_path):
    server.pages, server.chat_path = pages(HOSTED), "/api/chat"
    advice = project.run("doctor").out
    assert "big:cloud (hosted at" in advice and "--model big:cloud" not in advice
    refused = project.calculator(suite="none", checks=[DOUBLES], model={"name": "big:cloud"}).build()
    assert (refused.code, "hosted_models" in refused.reason, server.requests) == (2, True, [])

    server.respond = lambda body: native({"content": "ASK Twice what?"})
    assert project.build(flags=["--model", "big:cloud"]).status == "waiting_for_user"

    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text("hosted_models: [big:cloud]\n")
    project.calculator("other.yaml", suite="none", checks=[DOUBLES], model={"name": "big:cloud"})
    assert project.build(file="other.yaml").status == "waiting_for_user"
    assert [body["model"] for body in server.requests] == ["big:cloud"] * 2
