import pytest

from support.browser import find_chromium, open_browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = find_chromium()
    if not program:
        pytest.skip("Chromium is not installed, or does not start")
    with open_browser(program, tmp_path_factory.mktemp("profile")) as opened:
        yield opened
