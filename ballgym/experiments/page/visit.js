// What the address and JATOS say of who is sitting, and of which study.
"use strict";

// A recruiter's unfilled placeholder, or a made-up name in a copied link, is nobody's own.
const NOT_A_VALUE = /[{}]|^%\w+%$|^anonymous-/;

/** JATOS sends people on to an address of its own, and keeps the parameters of the first. */
function parameter(name) {
  const inAddress = new URLSearchParams(location.search).get(name);
  const value = (window.jatos?.urlQueryParameters?.[name] ?? inAddress)?.trim();
  return value && !NOT_A_VALUE.test(value) ? value : null;
}

/** Null for someone who needs a made-up name. */
function givenName() {
  const ofRun = window.jatos ? `jatos${jatos.studyResultId}` : null;
  return parameter("PROLIFIC_PID") ?? parameter("participant") ?? ofRun;
}

function siteFolder() {
  return new URL(".", location).pathname;
}

/** The same for everyone in one study on one site. */
function studyName() {
  // The rest of a path on disk differs between a lab's computers, and may name their users.
  const folder = location.protocol === "file:" ? siteFolder().split("/").at(-2) : siteFolder();
  const site = window.jatos ? `jatos${jatos.studyId}` : folder;
  return [plan.id, site, parameter("STUDY_ID")].filter(Boolean).join(" ");
}

/** Two visits continue one sitting only if they agree in all of this. */
function sittingKey() {
  const run = [siteFolder(), parameter("SESSION_ID"), window.jatos?.studyResultId];
  return JSON.stringify(["ballgym", studyName(), ...run, givenName()]);
}

/** A person's list, and where its number came from. All but chance give the lists in turn. */
async function chooseList(server) {
  const ending = (name) => /^\D*(\d{1,9})$/.exec(parameter(name) ?? "")?.[1];
  const sources = {
    address: () => ending("list"),
    server: () => server?.count?.().catch(() => null),
    name: () => ending("participant"),
    chance: () => Math.floor(Math.random() * plan.lists.length),
  };
  for (const [list_from, source] of Object.entries(sources)) {
    const number = parseInt(await source());
    if (number >= 0) return { list: number % plan.lists.length, list_from };
  }
}
