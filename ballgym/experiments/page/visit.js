// What the address and JATOS say of who is sitting, and of which study.
"use strict";

/** Values that many people's links may share, and that therefore name nobody. */
const PLACEHOLDERS = [
  /[{}]/, // {{%PROLIFIC_PID%}} or ${e://Field/id}
  /[%\uFFFD]/, // %caseNumber%, of which the browser may have decoded "%ca" as a broken letter
  /\[.*\]/, // [ID]
  /<.*>$/, // <id>
  /^\$/, // $ID
  /^(undefined|null|NULL|None|NaN|nan|NA|N\/A)$/, // what programs write for a missing value
  /^anonymous-/, // one of our own made-up names
];

/** Return a parameter of the address, or null if it is missing or was never filled in. */
function parameter(name) {
  // JATOS sends people on to an address of its own, and keeps the parameters of the first.
  const fromJatos = window.jatos?.urlQueryParameters?.[name];
  const value = (fromJatos ?? new URLSearchParams(location.search).get(name))?.trim();
  if (!value || PLACEHOLDERS.some((pattern) => pattern.test(value))) return null;
  return value;
}

function nameInLink() {
  return parameter("PROLIFIC_PID") ?? parameter("participant");
}

/** Return the person's name, or null if they need a made-up one. */
function givenName() {
  const nameOfRun = window.jatos ? `jatos${jatos.studyResultId}` : null;
  return nameInLink() ?? nameOfRun;
}

function siteFolder() {
  return new URL(".", location).pathname;
}

function siteName() {
  if (window.jatos) return `jatos${jatos.studyId}`;
  // The rest of a path on disk differs between a lab's computers, and may name their users.
  if (location.protocol === "file:") return siteFolder().split("/").at(-2);
  return siteFolder();
}

/** Return a name that is the same for everyone in one study on one site. */
function studyName() {
  return [plan.id, siteName(), parameter("STUDY_ID")].filter(Boolean).join(" ");
}

/** Return the key of this sitting in the browser's storage. Visits with one key are one sitting. */
function sittingKey() {
  const run = [siteFolder(), parameter("SESSION_ID"), window.jatos?.studyResultId];
  return JSON.stringify(["ballgym", studyName(), ...run, givenName()]);
}

/** Return the number in a parameter such as "7" or "p07", or null. */
function numberIn(name) {
  const match = /^\D*(\d{1,9})$/.exec(parameter(name) ?? "");
  return match ? Number(match[1]) : null;
}

/** Return how many people a server has counted before this one, or null if it cannot say. */
async function countOnServer(server) {
  if (!server?.count) return null;
  try {
    const count = parseInt(await server.count());
    return count >= 0 ? count : null;
  } catch {
    return null;
  }
}

/** Resolve to the person's list, and to where its number came from. */
async function chooseList(server) {
  const lists = plan.lists.length;
  const asked = numberIn("list");
  if (asked !== null) return { list: asked % lists, list_from: "address" };

  const counted = await countOnServer(server);
  if (counted !== null) return { list: counted % lists, list_from: "server" };

  // People are numbered from 1, and the balance of the lists starts at 0.
  const numbered = numberIn("participant");
  if (numbered !== null) return { list: (numbered - 1 + lists) % lists, list_from: "name" };

  return { list: Math.floor(Math.random() * lists), list_from: "chance" };
}
