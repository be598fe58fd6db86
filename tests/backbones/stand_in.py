"""A stand-in for the Hugging Face hub on the loopback address, with one repository, me/model."""

import contextlib
import hashlib
import http.server
import threading
import types
import urllib.parse

import huggingface_hub


@contextlib.contextmanager
def served(branches, cache, monkeypatch):
    """`branches` maps revisions to folders. `failures` maps file names to a status and a code."""
    hub = types.SimpleNamespace(
        branches=branches, fetched=[], failures={}, absent=(404, "EntryNotFound")
    )
    commits = {}

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            repository, _, rest = self.path.partition("/resolve/")
            revision, name = map(urllib.parse.unquote, rest.split("/", 1))
            folder = (commits | hub.branches).get(revision)
            commits[commit := hashlib.sha1(str(folder).encode()).hexdigest()] = folder
            if repository != "/me/model" or not folder:
                status, code = (
                    404,
                    "RevisionNotFound" if repository == "/me/model" else "RepoNotFound",
                )
            else:
                found = (200, "") if (folder / name).is_file() else hub.absent
                status, code = hub.failures.get(name, found)
            content = (folder / name).read_bytes() if status == 200 else b""
            self.send_response(status)
            self.send_header("X-Error-Code", code)
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return name, content

        def do_GET(self):
            name, content = self.do_HEAD()
            hub.fetched.append(name)
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        constants, address = huggingface_hub.constants, f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield hub
        server.shutdown()
