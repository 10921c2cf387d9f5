"""Headless browsers for the tests of pages: Chromium by its DevTools pipe, and Firefox by Marionette."""
import base64
import contextlib
import functools
import http.server
import json
import os
import shutil
import socket
import subprocess
import threading
import time

import pytest

WIDTHS = 1280, 768, 390
HEIGHT = 800
# What Jenkins sends with a job's files.
JENKINS_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
PATIENCE = 30

# Every script may use these. `all` and `one` give only what is displayed, and may ask for a text in it.
HELPERS = """
const all = (selector, text = "") => [...document.querySelectorAll(selector)].filter(
    (node) => node.checkVisibility() && node.textContent.includes(text));
const one = (selector, text = "") => {
    const nodes = all(selector, text);
    if (!nodes.length) throw new Error(`nothing is displayed for ${selector} ${text}`);
    return nodes.find((node) => text && node.textContent.trim() === text) ?? nodes[0];
};
const middle = (node) => {
    const [box] = node.getClientRects();
    return [(Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2, (box.top + box.bottom) / 2];
};
const isInSight = (node) => node.contains(document.elementFromPoint(...middle(node)));
"""

# What a reader cannot get to, or cannot read, at this width.
LAYOUT_FAULTS = """
const faults = [], page = document.documentElement;
const describe = (node) => `${node.tagName}.${node.getAttribute("class")} ${node.textContent.slice(0, 40)}`;
for (const node of all("body *:not(svg *, .flame-boxes *, tbody tr:nth-child(n+40) *)")) {
    const style = getComputedStyle(node), box = node.getBoundingClientRect();
    if (style.overflowX === "hidden" && node.scrollWidth > node.clientWidth + 1 && node.clientWidth < 120)
        faults.push(`cut: ${describe(node)}`);
    let frame = node.parentElement;
    while (frame !== page && getComputedStyle(frame).overflowX === "visible") frame = frame.parentElement;
    if (frame === page && box.right > page.clientWidth + 1) faults.push(`outside: ${describe(node)}`);
    if (node.matches(".plot svg") && box.width < 0.7 * node.viewBox.baseVal.width) faults.push(`tiny: ${describe(node)}`);
}
for (const node of all(".bar a, .bar input, .sections a, h2, .filter input")) {
    node.scrollIntoView({ block: "center" });
    if (!isInSight(node)) faults.push(`covered: ${describe(node)}`);
}
scrollTo(0, 0);
return faults.slice(0, 8);
"""


class Browser:
    def run(self, script, *arguments):
        """Returns what the body of an async function does. It finds its arguments in `args`."""
        return self.evaluate(f"(async (...args) => {{ {HELPERS} {script} }})(...{json.dumps(arguments)})")

    def wait(self, condition, *arguments):
        deadline = time.monotonic() + PATIENCE
        while not (value := self.run(f"return {condition};", *arguments)):
            assert time.monotonic() < deadline, f"waited in vain for {condition}"
            time.sleep(0.05)
        return value

    def open(self, page, width=WIDTHS[0]):
        """`page` is a path, or an address with its query and anchor."""
        self.resize(width)
        self.navigate("about:blank")
        self.navigate(page if isinstance(page, str) else page.as_uri())
        return self

    @property
    def address(self):
        return self.run("return location.href;")

    def texts(self, selector, text=""):
        return self.run("return all(...args).map((node) => node.innerText.trim());", selector, text)

    def text(self, selector="body", text=""):
        return self.run("return one(...args).innerText.trim();", selector, text)

    def column(self, table, heading):
        return self.run("""const index = one(`${args[0]} th`, args[1]).cellIndex;
            return all(`${args[0]} tbody tr`).map((row) => row.cells[index].textContent.trim());""", table, heading)

    def click(self, selector, text=""):
        """With the mouse, so it fails if something else lies on top."""
        self.press_mouse(*self.run("""const node = one(...args);
            if (!isInSight(node)) node.scrollIntoView({ block: "center", inline: "center" });
            if (!isInSight(node)) throw new Error(`${args} is covered`);
            return middle(node);""", selector, text))

    def follow(self, selector, text=""):
        """Clicks a link, and waits for its page."""
        self._leave(lambda: self.click(selector, text))

    def back(self):
        self._leave(self.go_back)

    def _leave(self, action):
        before = self.address
        action()
        deadline = time.monotonic() + PATIENCE
        while True:
            with contextlib.suppress(ConnectionResetError):
                if self.run("return location.href !== args[0] && document.readyState === 'complete';", before):
                    return
            assert time.monotonic() < deadline, f"still at {before}"
            time.sleep(0.05)

    def type(self, selector, text):
        self.run("""const input = one(args[0]);
            input.focus();
            input.value = args[1];
            input.dispatchEvent(new Event("input", { bubbles: true }));""", selector, text)

    def layout_faults(self):
        return self.run(LAYOUT_FAULTS)


class Chromium(Browser):
    """An error in a page's own scripts fails the next step."""

    def __init__(self, profile):
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", "chromium", "--headless",
             "--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-sandbox",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             "--disable-back-forward-cache", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
             f"--user-data-dir={profile}", "--no-startup-window"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.number, self.unread, self.events, self.session = 0, b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "chromium has ended"
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.number += 1
        self.process.stdin.write(json.dumps(dict(self.session, id=self.number, method=method, params=params)).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.number:
            pass
        if "error" in message:
            raise ConnectionResetError(message["error"])  # as when the page is left meanwhile
        return message["result"]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        events, self.events = self.events, []
        for event in events:
            assert event["method"] != "Runtime.exceptionThrown", event["params"]
            if event["method"] == "Network.requestWillBeSent":
                assert event["params"]["request"]["url"].startswith(("file:", "data:", "http://127.0.0.1:"))
        assert "exceptionDetails" not in reply, reply["result"].get("description")
        return reply["result"].get("value")

    def navigate(self, address):
        loader = self.call("Page.navigate", url=address)["loaderId"]
        deadline = time.monotonic() + PATIENCE
        while (self.call("Page.getFrameTree")["frameTree"]["frame"]["loaderId"] != loader
               or self.evaluate("document.readyState") != "complete"):
            assert time.monotonic() < deadline, f"{address} does not load"
            time.sleep(0.02)

    def go_back(self):
        history = self.call("Page.getNavigationHistory")
        self.call("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"])

    def resize(self, width, height=HEIGHT):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def press_mouse(self, x, y):
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def close(self):
        self.process.stdin.close()
        self.process.wait()
        self.process.stdout.close()


class Firefox(Browser):
    PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0,
                   "network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False,
                   "browser.sessionhistory.max_total_viewers": 0, "dom.ipc.processPrelaunch.enabled": False}

    def __init__(self, profile):
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in self.PREFERENCES.items()))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
            env={**os.environ, "HOME": str(profile)}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port = profile / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            assert self.process.poll() is None, "firefox has ended"
            time.sleep(0.1)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.call("WebDriver:NewSession")

    def receive(self):
        size = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(size)))

    def call(self, command, **params):
        text = json.dumps([0, 1, command, params]).encode()
        self.stream.write(b"%d:%s" % (len(text), text))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise ConnectionResetError(error["message"])
        return result

    def evaluate(self, expression):
        return self.call("WebDriver:ExecuteScript", script=f"return {expression};", args=[])["value"]

    def navigate(self, address):
        self.call("WebDriver:Navigate", url=address)

    def go_back(self):
        self.call("WebDriver:Back")

    def resize(self, width, height=HEIGHT):
        """Its window is never narrower than 500 pixels."""
        self.call("WebDriver:SetWindowRect", width=width, height=height)

    def press_mouse(self, x, y):
        self.call("WebDriver:PerformActions", actions=[dict(type="pointer", id="mouse", actions=[
            dict(type="pointerMove", x=int(x), y=int(y)), dict(type="pointerDown", button=0),
            dict(type="pointerUp", button=0)])])

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("WebDriver:TakeScreenshot", full=False)["value"]))

    def close(self):
        self.call("Marionette:Quit")
        self.stream.close()
        self.process.wait()


def started(kind, program, tmp_path_factory):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return contextlib.closing(kind(tmp_path_factory.mktemp(program)))


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    with started(Chromium, "chromium", tmp_path_factory) as browser:
        yield browser


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with started(Firefox, "firefox-esr", tmp_path_factory) as browser:
        yield browser


@contextlib.contextmanager
def served_like_jenkins(folder):
    """The address of the folder on a server that forbids scripts and inline styles."""
    class Handler(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Content-Security-Policy", JENKINS_POLICY)
            super().end_headers()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def evaluate(page, script, scratch):
    """Loads the page in a Chromium of its own, and returns what the script does."""
    with contextlib.closing(Chromium(scratch / "chromium")) as browser:
        return browser.open(page).run(script)
