"""A loopback server that says what it is given, as slowly as it is told to."""

import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def serve_drip(at_once, slowly=b"", pause=0.02):
    """Yields its port. `slowly` follows a byte at a time, each after a pause."""
    closing = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.sendall(at_once)
                for byte in slowly:
                    if closing.wait(pause):
                        return
                    self.request.sendall(bytes([byte]))
                while self.request.recv(4096):
                    pass

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            closing.set()
            server.shutdown()


def http_answer(status, body=""):
    return f"HTTP/1.0 {status} -\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
