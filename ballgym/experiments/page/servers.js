// Where the data go. A server can `save` a sitting, which rejects on failure.
// It may also `count` people, which resolves to how many came before this one.
"use strict";

// DataPipe's host answers within a minute. jatos.js keeps its own time, and is never cut short.
const SAVE_LIMIT_MS = 90000;
const COUNT_LIMIT_MS = 20000;
const COUNT_TRIES = 20;
const COUNT_PAUSE_MS = 500;

function post(address, body, limitMs, headers = {}) {
  const signal = AbortSignal.timeout(limitMs);
  return fetch(address, { method: "POST", body, headers, redirect: "error", signal });
}

const uploadServer = {
  async save(sitting) {
    const reply = await post(plan.upload, sitting.text, SAVE_LIMIT_MS);
    if (!reply.ok) throw new Error("refused");
  },
};

const dataPipe = {
  call(path, fields, limitMs) {
    const body = JSON.stringify({ experimentID: plan.datapipe, ...fields });
    return post(plan.datapipe_api + path, body, limitMs, { "Content-Type": "application/json" });
  },

  async save(sitting) {
    const file = { filename: sitting.fileName, data: sitting.text };
    const reply = await this.call("data/", file, SAVE_LIMIT_MS);
    if (reply.ok) return;
    const { error } = await reply.json();
    // The name is this sitting's alone, so if it is taken, an earlier try arrived.
    if (!/FILE_EXISTS$/.test(error)) throw new Error("refused");
  },

  async count() {
    const reply = await this.call("condition/", {}, COUNT_LIMIT_MS);
    const { condition } = await reply.json();
    return condition;
  },
};

const jatosServer = {
  takesEachTrial: true,

  async save(sitting) {
    const lines = sitting.unsent.map((row) => `${JSON.stringify(row)}\n`);
    await jatos.appendResultData(lines.join(""));
  },

  /** JATOS refuses a write to the batch session if someone else's came first, so try again. */
  async count() {
    const counter = `ballgym-${plan.id}`;
    const endsAt = performance.now() + COUNT_LIMIT_MS;
    for (let tries = 0; tries < COUNT_TRIES && performance.now() < endsAt; tries++) {
      const earlier = jatos.batchSession.get(counter) ?? 0;
      try {
        await jatos.batchSession.set(counter, earlier + 1);
        return earlier;
      } catch {
        await new Promise((resolve) => setTimeout(resolve, COUNT_PAUSE_MS * Math.random()));
      }
    }
    throw new Error("not counted");
  },
};

/** Return the server that takes the data, or null if they can only be downloaded. */
function chooseServer() {
  if (window.jatos) return jatosServer;
  if (plan.datapipe) return dataPipe;
  if (plan.upload) return uploadServer;
  return null;
}
