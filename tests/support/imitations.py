"""The pages by which each kind of model server is known, for a `ScriptedServer`."""

import json

from support.scripted import Raw


def listing(*names, **more):
    return {"/v1/models": {"data": [{"id": name} | more for name in names]}}


def lm_studio(**windows):
    unknown = dict.fromkeys(
        ("/props", "/api/tags", "/models"), Raw({"error": "Unexpected endpoint or method."})
    )
    models = [
        {
            "type": "llm",
            "key": name,
            "max_context_length": 131072,
            "loaded_instances": [{"id": name, "config": {"context_length": window}}] if window else [],
        }
        for name, window in windows.items()
    ]
    embedder = {"type": "embedding", "key": "embedder", "loaded_instances": [{"id": "embedder"}]}
    return unknown | listing(*windows, "embedder") | {"/api/v1/models": {"models": [*models, embedder]}}


def llama_server(window=4096, template="{{ messages }}", **more):
    props = {"default_generation_settings": {"n_ctx": window}, "chat_template": template} | more
    pages = {"/props": props, "/api/tags": {"models": []}}
    return pages | listing("/models/Coder-Q4.gguf", meta={"n_ctx_train": 131072})


def ollama(trained=131072, running=None, architecture="qwen2", **shown):
    facts = {"general.architecture": architecture, f"{architecture}.context_length": trained}
    return listing("coder:latest") | {
        "/api/tags": {"models": [{"name": "coder:latest"}]},
        "/api/ps": {"models": [{"name": "coder:latest", "context_length": running}] if running else []},
        "/api/show": {"model_info": facts} | shown,
    }


def native(*messages, counted=12, finish="stop"):
    last = {"model": "coder:latest", "done": True, "done_reason": finish, "prompt_eval_count": counted}
    lines = [{"message": message, "done": False} for message in messages] + [last | {"eval_count": 3}]
    return Raw("\n".join(map(json.dumps, lines)).encode())


def openrouter(*parameters):
    return listing("maker/coder", supported_parameters=list(parameters), context_length=32768)
