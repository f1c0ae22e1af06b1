// Where the data go. A server can `save` a sitting, which rejects on failure, and may `count` people.
"use strict";

// DataPipe's host answers within a minute. jatos.js keeps its own time, and is never cut short.
const SAVE_LIMIT_MS = 90000, COUNT_LIMIT_MS = 20000;
const COUNT_TRIES = 20, COUNT_PAUSE_MS = 500;

function post(address, body, limit, headers = {}) {
  const signal = AbortSignal.timeout(limit);
  return fetch(address, { method: "POST", body, headers, redirect: "error", signal });
}

const ownServer = {
  async save(sitting) {
    if (!(await post(plan.upload, sitting.text, SAVE_LIMIT_MS)).ok) throw new Error("refused");
  },
};

const dataPipe = {
  call(path, fields, limit) {
    const body = JSON.stringify({ experimentID: plan.datapipe, ...fields });
    return post(plan.datapipe_api + path, body, limit, { "Content-Type": "application/json" });
  },

  async save({ fileName, text }) {
    const reply = await this.call("data/", { filename: fileName, data: text }, SAVE_LIMIT_MS);
    // The name is this sitting's alone, so if it is taken, an earlier try arrived.
    if (!reply.ok && !/FILE_EXISTS$/.test((await reply.json()).error)) throw new Error("refused");
  },

  async count() {
    return (await (await this.call("condition/", {}, COUNT_LIMIT_MS)).json()).condition;
  },
};

const jatosServer = {
  takesEachTrial: true,

  async save({ unsent }) {
    await jatos.appendResultData(unsent.map((row) => `${JSON.stringify(row)}\n`).join(""));
  },

  /** JATOS refuses a write to the batch session if someone else's came first. */
  async count() {
    const counter = `ballgym-${plan.id}`, endsAt = performance.now() + COUNT_LIMIT_MS;
    for (let tries = 0; tries < COUNT_TRIES && performance.now() < endsAt; tries++) {
      const earlier = jatos.batchSession.get(counter) ?? 0;
      try {
        await jatos.batchSession.set(counter, earlier + 1);
        return earlier;
      } catch {
        await new Promise((resolve) => setTimeout(resolve, COUNT_PAUSE_MS * Math.random()));
      }
    }
  },
};

/** Null if the data can only be downloaded. */
function chooseServer() {
  if (window.jatos) return jatosServer;
  return plan.datapipe ? dataPipe : plan.upload ? ownServer : null;
}
