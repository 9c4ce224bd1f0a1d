"""Headless Chromium, driven over its DevTools pipe. It has a profile of its own and resolves no name."""

import base64
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager

FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--no-first-run",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    # Fewer processes, which halves the cost of a start and of a page.
    "--disable-extensions",
    "--disable-site-isolation-trials",
    "--disable-software-rasterizer",
    "--in-process-gpu",
    "--disable-features=BackForwardCache,SpareRendererForSitePerProcess,RenderDocument,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI",
)


def find_chromium():
    """Ubuntu's chromium-browser is a script that fails where its snap cannot be installed."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser")))
    return next(
        (p for p in found if not subprocess.run([p, "--version"], capture_output=True).returncode), None
    )


@contextmanager
def open_browser(program, profile):
    flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    # Chromium reads descriptor 3 and writes 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
            process.stdin.write(b'{"id": 0, "method": "Browser.close"}\0')
            process.stdin.flush()
            process.wait(30)
        finally:
            process.kill()


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._count, self._session = process, b"", 0, {}
        self.events = []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self._call(f"{domain}.enable")

    def open(self, file):
        """By its bytes, with no folder around it: a snap cannot read /tmp, and the page must stand alone."""
        self.look(1100)
        self.go(f"data:text/html;base64,{base64.b64encode(file.read_bytes()).decode()}")

    def go(self, url):
        self.events.clear()
        self._call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def look(self, width, scheme="light", height=800, scale=1):
        self._call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=scale,
            mobile=False,
        )
        self._call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def value(self, expression):
        answer = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def until(self, expression):
        """Also across a navigation, during which nothing can be evaluated."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            whole = f"document.readyState == 'complete' && ({expression})"
            answer = self._send("Runtime.evaluate", expression=whole, returnByValue=True).get("result", {})
            if "exceptionDetails" not in answer and answer.get("result", {}).get("value"):
                return
            time.sleep(0.05)
        raise AssertionError(f"{expression} never held on:\n{self.value('document.body.innerText')}")

    def shows(self, selector, text):
        self.until(f"document.querySelector({json.dumps(selector)}).textContent.includes({json.dumps(text)})")

    def press(self, *keys, control=False):
        codes = {"Enter": 13, "Tab": 9, "Escape": 27}
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": codes.get(key, 0), "modifiers": 2 * control}
            text = "" if control else {"Enter": "\r", "Tab": "", "Escape": ""}.get(key, key)
            self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self._send("Input.dispatchKeyEvent", type="keyUp", **event)

    def click(self, target):
        """With the mouse, on a selector or on the place that an earlier click returned."""
        if isinstance(target, str):
            node = f"document.querySelector({json.dumps(target)})"
            self.value(f"{node}.scrollIntoView({{block: 'nearest'}})")
            box = self.value(f"{node}.getBoundingClientRect().toJSON()")
            target = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self._call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **target)
        return target

    def type(self, text):
        self._call("Input.insertText", text=text)

    def texts(self, selector, member="innerText"):
        return self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.{member})"
        )

    def screenshot(self, whole=True):
        return base64.b64decode(self._call("Page.captureScreenshot", captureBeyondViewport=whole)["data"])

    def _call(self, method, **params):
        message = self._send(method, **params)
        assert "error" not in message, message
        return message["result"]

    def _send(self, method, **params):
        self._count += 1
        request = {"id": self._count, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._count:
            pass
        return message

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium ended"
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        self.events.append(message := json.loads(text))
        return message
