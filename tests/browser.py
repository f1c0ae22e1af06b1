"""A scripted participant in Chromium, and the loopback server that it visits."""

import json
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

# Notes when the prompt changes, and finds the pixels of a colour.
WATCHER = """
window.seen = {};
new MutationObserver(() => {
  const text = document.querySelector(".prompt")?.textContent;
  if (text === seen.text) return;
  seen = {text, at: performance.timeOrigin + performance.now()};
}).observe(document, {subtree: true, childList: true});
window.pixelsOf = (colour) => {
  const canvas = document.querySelector("canvas"), xs = [];
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  for (let i = 0; i < data.length; i += 4)
    if (data[i] == colour[0] && data[i + 1] == colour[1] && data[i + 2] == colour[2])
      xs.push((i / 4) % canvas.width / canvas.width);
  return {count: xs.length, x: xs.reduce((a, b) => a + b, 0) / xs.length};
};
"""


class Participant:
    def __init__(self, page):
        self.page = page
        self.devtools = page.context.new_cdp_session(page)
        page.add_init_script(WATCHER)

    def sees(self, words):
        """Wait for the words, and return all the text of the page."""
        self.page.wait_for_function("words => document.body.innerText.includes(words)", arg=words)
        return self.page.inner_text("body")

    def goes_on(self, words):
        """Wait for the words, press space, and return the text that was there."""
        text = self.sees(words)
        self.page.keyboard.press("Space")
        return text

    def begins(self, prompt):
        """Start a trial. Returns when the ball was hidden, in seconds since the epoch."""
        self.goes_on("Press space to start")
        self.sees(prompt)
        return self.page.evaluate("seen.at") / 1000

    def presses(self, letter, at, code=None):
        """A real key event, stamped with its time as a keyboard's is, however busy the machine."""
        time.sleep(max(at - time.time(), 0))
        for kind in ("keyDown", "keyUp"):
            event = {"type": kind, "key": letter, "code": code or f"Key{letter.upper()}"}
            self.devtools.send("Input.dispatchKeyEvent", event | {"timestamp": at})

    def answers(self, letter, delay_s=0.1, code=None):
        """Do a trial of the hole task, and return the text of its feedback.

        The delay is well over the shortest time that `load_people` accepts.
        """
        self.presses(letter, self.begins("Will it go") + delay_s, code)
        return self.sees("for the next")

    def sits(self, letters="q"):
        """Go from the hole task's instructions to the end of the last feedback."""
        self.goes_on("to go on")
        for letter in letters:
            self.answers(letter)
            self.goes_on("for the next")

    def is_warned_on_leaving(self):
        leaving = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        return self.page.evaluate(leaving)

    def pixels_of(self, colour):
        return self.page.evaluate("pixelsOf", list(colour))

    def downloads(self, folder):
        """Leave the last trial, and save the file that the page then offers."""
        with self.page.expect_download() as offered:
            self.goes_on("for the next")
        offered.value.save_as(folder / offered.value.suggested_filename)
        return folder / offered.value.suggested_filename

    def downloads_rows(self, folder):
        return json.loads(self.downloads(folder).read_text())


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self):
        self.receive(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def receive(self, body):
        self.server.attempts += 1
        self.server.answering.wait()
        status = self.server.status
        if status == 200:
            self.server.received.append((self.path, body))
        self.reply(status)

    def reply(self, status, text=""):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """Serves a folder. Posts wait for `answering`, and are kept for as long as `status` is 200."""

    handler = Handler

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(self.handler, directory=folder))
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.status = 200
        self.attempts = 0
        self.received = []
        self.answering = Event()
        self.answering.set()
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def uploaded(self, field):
        """Return a field of the first row of each sitting that was uploaded."""
        return [json.loads(body)[0][field] for _, body in self.received]

    def __exit__(self, *error):
        self.answering.set()
        self.shutdown()
        self.server_close()
