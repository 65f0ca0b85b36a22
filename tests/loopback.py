"""A file server on this machine that can break off, ignore ranges or change its file."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, content = self.server, self.server.content
        server.ranges.append(self.headers["Range"])
        if content is None:
            self.send_error(404)
            return
        tag = f'"{hashlib.md5(content).hexdigest()}"'
        is_partial = server.resumes and self.headers["Range"] and self.headers["If-Range"] in (None, tag)
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if is_partial else 0
        if start >= len(content):
            self.send_response(416)
            self.send_header("Content-Range", f"bytes */{len(content)}")
        elif is_partial:
            self.send_response(206)
            self.send_header("Content-Range", f"bytes {start}-{len(content) - 1}/{len(content)}")
        else:
            self.send_response(200)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content[start:])))
        self.end_headers()
        self.wfile.write(content[start : server.breaks_at])
        server.breaks_at = None

    def log_message(self, *_):
        pass


@contextmanager
def serve(content):
    """Yield a server whose `url` gives its `content`. `ranges` holds each request's Range header."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.resumes, server.breaks_at, server.ranges = content, True, None, []
        server.url = f"http://127.0.0.1:{server.server_port}/file.bin"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
