import threading
from contextlib import ExitStack
from http.server import ThreadingHTTPServer

import pytest


@pytest.fixture
def serve_http(monkeypatch):
    """Start a handler on a free local port, and return its URL."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ExitStack() as stack:

        def start(handler):
            handler.log_message = lambda *_: None
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield start
