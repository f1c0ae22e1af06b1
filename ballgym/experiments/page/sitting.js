// One person's trials so far, which the browser keeps across reloads.
"use strict";

function pointsOf(rows) {
  return rows.reduce((sum, row) => sum + (row.phase === "practice" ? 0 : row.points), 0);
}

class Sitting {
  /** `state` is null until someone begins. */
  constructor(key) {
    Object.assign(this, { key, state: null });
    try {
      this.state = JSON.parse(localStorage.getItem(key));
    } catch {} // Storage is forbidden, so the sitting lasts as long as the page does.
  }

  begin(name, list, consent_at) {
    const bytes = crypto.getRandomValues(new Uint8Array(8));
    const sitting = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    this.state = {
      participant: name ?? `anonymous-${sitting}`,
      // Every row repeats these.
      facts: { ...list, reloads: 0, sitting, started_at: new Date().toISOString(), consent_at },
      rows: [],
      sent: 0, // How many of the rows the server has.
      begun: 0, // The number of the last trial whose ball set off.
    };
  }

  keep() {
    if (halted) return;
    // Once the server has it all, the last page needs little, and a shared browser has little room.
    const brief = ({ phase, points, finished }) => ({ phase, points, finished });
    const rows = this.saved ? this.state.rows.map(brief) : this.state.rows;
    try {
      localStorage.setItem(this.key, JSON.stringify({ ...this.state, rows }));
    } catch {}
  }

  get finished() {
    return Boolean(this.state.rows.at(-1)?.finished);
  }

  get unsent() {
    return this.state.rows.slice(this.state.sent);
  }

  get saved() {
    return this.finished && !this.unsent.length;
  }

  get text() {
    return `${JSON.stringify(this.state.rows)}\n`;
  }

  get fileName() {
    const { participant, facts } = this.state, ending = `-${facts.sitting}`;
    const name = participant.replace(ending, "").replace(/[^\w-]/g, "_").slice(0, 60);
    return `ballgym-${name}${ending}.json`;
  }

  /** Resolves to whether the server has every row. One request at a time, so none overtakes. */
  send(server) {
    const sendRest = async () => {
      const count = this.state.rows.length;
      if (this.unsent.length) await server.save(this);
      this.state.sent = count;
      this.keep();
      return true;
    };
    this.sending = Promise.resolve(this.sending).then(sendRest).catch(() => false);
    return this.sending;
  }

  download() {
    const href = URL.createObjectURL(new Blob([this.text], { type: "application/json" }));
    element("a", { href, download: this.fileName }).click();
  }
}
