import pytest

from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.model.address import Address
from support.scripted import Raw


@pytest.fixture
def proxy(serve, monkeypatch):
    proxy = serve(chat_path="http://models.example/v1/chat/completions")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.root)
    return proxy


@pytest.mark.parametrize(
    "form", ["http://{}", "http://{}/", "{}", " http://{}/v1/ ", "http://{}/v1/chat/completions"]
)
def test_an_address_works_however_it_is_typed(server, connect, form):
    server.say("fine")
    assert connect(form.format(f"127.0.0.1:{server.port}")).ask().text == "fine"


@pytest.mark.parametrize(
    ("typed", "real"),
    [("", ""), ("/openai", "/openai"), ("/openai", "/openai/v1")],
    ids=["root", "own", "v1"],
)
def test_the_chat_path_is_found_with_or_without_v1(serve, connect, typed, real):
    server = serve(chat_path=f"{real}/chat/completions").say("fine")
    assert connect(server.root + typed).ask().text == "fine"


def test_a_web_page_is_not_a_model_server(server, chat):
    server.say(Raw(b"<!doctype html>\n<title>Welcome</title>"))
    with pytest.raises(Paused, match="Check --base-url"):
        chat.ask()


@pytest.mark.parametrize(
    "typed",
    ["", "ftp://host", "http://", "http://host:port", "http://a b", "http://[::1", "http://h/v1?key=secret"],
)
def test_a_malformed_address_is_bad_input(typed):
    with pytest.raises(BadInput, match="--base-url http://") as caught:
        Address.parse(typed)
    assert "secret" not in str(caught.value)


def test_a_login_in_the_address_is_used_and_not_shown(server, connect):
    with pytest.raises(Paused) as caught:
        connect(f"http://me:secret@127.0.0.1:{server.port}/v1").ask()
    assert "secret" not in str(caught.value)
    assert server.hits[-1][2]["Authorization"] == "Basic bWU6c2VjcmV0"


def test_private_hosts_are_local():
    hosts = ["localhost", "[::1]", "192.168.1.9", "gpu-box", "mac.local", "models.example"]
    assert [Address.parse(f"http://{host}:1").local for host in hosts] == [True] * 5 + [False]


def test_a_local_server_is_never_reached_through_a_proxy(server, chat, proxy):
    server.say("direct")
    assert chat.ask().text == "direct"
    assert proxy.hits == []


def test_a_public_server_is_reached_through_the_proxy(connect, proxy):
    proxy.say("relayed")
    assert connect("http://models.example/v1").ask().text == "relayed"


def test_an_unusable_proxy_matters_only_where_it_would_be_used(server, connect, proxy, monkeypatch):
    monkeypatch.setenv("all_proxy", f"gopher://127.0.0.1:{proxy.port}")
    server.say("direct")
    assert connect(server.url).ask().text == "direct"
    with pytest.raises(Paused, match="ALL_PROXY"):
        connect("http://models.example/v1").ask()
