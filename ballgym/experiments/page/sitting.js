// One person's trials so far, which the browser keeps across reloads.
"use strict";

function totalPoints(rows) {
  const counted = rows.filter((row) => row.phase !== "practice");
  return counted.reduce((sum, row) => sum + row.points, 0);
}

function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(8));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

class Sitting {
  /** Load what the browser holds under `key`. `state` is null until someone begins. */
  constructor(key) {
    this.key = key;
    this.sending = null;
    try {
      this.state = JSON.parse(localStorage.getItem(key));
    } catch {
      this.state = null; // Storage is forbidden, so the sitting lasts as long as the page does.
    }
  }

  begin(name, listChoice, consentAt) {
    const id = randomId();
    this.state = {
      participant: name ?? `anonymous-${id}`,
      // Every row repeats these.
      facts: {
        ...listChoice,
        reloads: 0,
        sitting: id,
        started_at: new Date().toISOString(),
        consent_at: consentAt,
      },
      rows: [],
      sent: 0, // How many of the rows the server has.
      begun: 0, // The number of the last trial whose ball set off.
      downloaded: false, // Whether the finished sitting has been downloaded.
    };
  }

  /** Write the sitting to the browser's storage. */
  store() {
    if (halted) return;
    let rows = this.state.rows;
    // Once the server has it all, the last page needs little, and a shared browser has little room.
    if (this.saved) rows = rows.map(({ phase, points, finished }) => ({ phase, points, finished }));
    try {
      localStorage.setItem(this.key, JSON.stringify({ ...this.state, rows }));
    } catch {
      // The sitting goes on without storage.
    }
  }

  get finished() {
    return Boolean(this.state.rows.at(-1)?.finished);
  }

  get unsent() {
    return this.state.rows.slice(this.state.sent);
  }

  get saved() {
    return this.finished && this.unsent.length === 0;
  }

  get text() {
    return `${JSON.stringify(this.state.rows)}\n`;
  }

  get fileName() {
    const ending = `-${this.state.facts.sitting}`;
    const name = this.state.participant.replace(ending, ""); // A made-up name has it already.
    const safeName = name.replace(/[^\w-]/g, "_").slice(0, 60);
    return `ballgym-${safeName}${ending}.json`;
  }

  /**
   * Resolve to whether the server has every row.
   * A call during a send joins that one, so a server that hangs costs a single time-out.
   */
  send(server) {
    this.sending ??= this.sendUntilDone(server).finally(() => {
      this.sending = null;
    });
    return this.sending;
  }

  /** Send what is unsent, and then any rows that were added meanwhile. Stop at a failure. */
  async sendUntilDone(server) {
    while (this.unsent.length > 0) {
      const count = this.state.rows.length;
      try {
        await server.save(this);
      } catch {
        return false;
      }
      this.state.sent = count;
      this.store();
    }
    return true;
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.text], { type: "application/json" }));
    element("a", { href, download: this.fileName }).click();
    this.state.downloaded = this.finished;
    this.store();
  }
}
