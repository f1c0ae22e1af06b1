"""Loopback servers that behave as JATOS and DataPipe do."""

import json
import re
from threading import Lock

from browser import Handler, Server

# As the real one, this sends its requests one by one, and reads the batch session from a copy.
JATOS_JS = """
let queue = Promise.resolve(), batch;
const send = (path, body) => {
  const sent = queue.then(() => fetch(path, {method: "POST", body}));
  queue = sent.catch(() => {});
  return sent.then((reply) => reply.ok || Promise.reject("failed"));
};
window.jatos = {
  onLoad: (start) => fetch("initData").then((reply) => reply.json())
    .then((run) => ({batch} = Object.assign(jatos, run)), () => {}).then(start),
  appendResultData: (body) => send("resultData", body),
  batchSession: {
    get: (name) => batch.data[name],
    async set(name, value) {
      const body = JSON.stringify({version: batch.version, data: {[name]: value}});
      const reply = await fetch("batch", {method: "POST", body});
      batch = await reply.json();
      if (!reply.ok) throw "version conflict";
    },
  },
  abortStudy: (message, showEndPage = true) => send(`abort?page=${showEndPage}`, message),
  startNextComponent: () => send("next", ""),
  endStudyAndRedirect: (address) => send("end", "").then(() => (location = address)),
};
"""


class JatosHandler(Handler):
    def do_GET(self):  # noqa: N802
        asked = re.fullmatch(r"/publix/(\d+)/component/(.*)", self.path)
        if not asked:
            return self.reply(200, "Elsewhere")
        server = self.server
        run, name = asked.groups()
        if name in server.broken:
            return self.reply(502)
        if name == "jatos.js":
            return self.reply(200, JATOS_JS)
        if name == "initData":
            return self.reply(200, json.dumps(server.runs[run] | {"batch": server.batch}))
        self.path = "/index.html" if name == "start" else f"/{name}"
        return super().do_GET()

    def receive(self, body):
        if not self.path.endswith("/batch"):
            return super().receive(body)
        patch = json.loads(body)
        batch = self.server.batch
        with self.server.lock:
            current = patch["version"] == batch["version"]
            if current:
                batch.update(version=batch["version"] + 1, data=batch["data"] | patch["data"])
        return self.reply(200 if current else 409, json.dumps(batch))


class Jatos(Server):
    """Answers with an error when asked for one of the `broken` names."""

    handler = JatosHandler

    def __init__(self, folder):
        self.runs = {}
        self.broken = ()
        self.lock = Lock()
        self.batch = {"version": 0, "data": {}}
        super().__init__(folder)

    def new_run(self, components=1, **parameters):
        """Return a new run's address. The numbers skip, since other studies take some."""
        run = str(700 + 16 * len(self.runs))
        self.runs[run] = {
            "studyId": "3",
            "studyResultId": run,
            "urlQueryParameters": parameters,
            "componentPos": 1,
            "componentList": [{"active": True, "position": n + 1} for n in range(components)],
        }
        return f"{self.address}/publix/{run}/component/start"

    def bodies(self, name):
        return [body for path, body in self.received if path.endswith(f"/{name}")]


class DataPipeHandler(Handler):
    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Access-Control-Allow-Headers", "Content-Type")
        super().end_headers()

    def do_OPTIONS(self):  # noqa: N802
        self.reply(204)

    def receive(self, body):
        server = self.server
        asked = json.loads(body)
        if (self.headers["Content-Type"], asked["experimentID"]) != ("application/json", "AbC123"):
            return self.refuse("EXPERIMENT_NOT_FOUND")
        if self.path == "/api/condition/":
            if server.condition is None:
                return self.refuse("CONDITION_ASSIGNMENT_NOT_ACTIVE")
            server.condition += 1
            return self.reply(200, json.dumps({"condition": server.condition - 1}))
        if self.path != "/api/data/" or "trial_type" not in json.loads(asked["data"])[0]:
            return self.refuse("INVALID_DATA")
        if not server.active:
            return self.refuse("DATA_COLLECTION_NOT_ACTIVE")
        if asked["filename"] in server.files:
            return self.refuse("FILE_EXISTS")
        server.files[asked["filename"]] = asked["data"]
        return self.reply(server.status, "{}")

    def refuse(self, error):
        self.reply(400, json.dumps({"error": error}))


class DataPipe(Server):
    """Has the one experiment AbC123. It stores a file whatever `status` it then answers with."""

    handler = DataPipeHandler

    def __init__(self, folder):
        self.files = {}
        self.condition = 0
        self.active = True
        super().__init__(folder)
