"""Drives one page of a headless Chromium through its DevTools pipe."""

import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --remote-debugging-pipe"
).split()


class Page:
    def __init__(self, channel: socket.socket) -> None:
        self.events: list[dict[str, Any]] = []
        self._channel = channel
        self._unread = b""
        self._session: dict[str, Any] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")

    def call(self, method: str, **params: object) -> dict[str, Any]:
        request = {"id": 1, "method": method, "params": params, **self._session}
        self._channel.sendall(json.dumps(request).encode() + b"\0")
        while "id" not in (message := self._receive()):
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return dict(message["result"])

    def load(self, path: Path) -> None:
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired") or self.evaluate("location.protocol") != "file:":
            self._receive()

    def resize(self, width: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"]["description"])
        return reply["result"]["value"]

    def seen(self, event: str) -> list[dict[str, Any]]:
        """The parameters of each such event since the page began to load."""
        return [each["params"] for each in self.events if each["method"] == event]

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            more = self._channel.recv(1 << 20)
            if not more:
                raise RuntimeError("Chromium has exited")
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message


@contextmanager
def open_page(profile: Path) -> Iterator[Page]:
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if program is None:
        raise SystemExit("chromium is not on PATH; `make test-browser` installs it, or set CHROMIUM")
    # Chromium refuses to start as root with its sandbox on.
    flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    ours, theirs = socket.socketpair()
    ours.settimeout(120)
    # It reads commands from descriptor 3 and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh", program, *flags]
    with subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), ours:
        theirs.close()
        yield Page(ours)  # Closing the channel ends the browser.
