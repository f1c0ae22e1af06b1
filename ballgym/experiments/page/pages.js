// Pages of text and buttons.
"use strict";

const display = document.querySelector("main");
const tooSmall = document.getElementById("too-small");
let halted = false;

/** Strings among the children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(words, onclick) {
  return element("button", { onclick }, words);
}

function page([heading, ...lines], ...controls) {
  const paragraphs = lines.map((line) => element("p", {}, line));
  return element("div", { className: "page" }, element("h1", {}, heading), ...paragraphs, ...controls);
}

function show(lines, ...controls) {
  if (halted) return;
  display.replaceChildren(page(lines, ...controls));
  scrollTo(0, 0);
}

/** Resolves to whether the person clicked the first of the two buttons. */
function asks(lines, yes, no) {
  return new Promise((resolve) => {
    show(lines, button(yes, () => resolve(true)), button(no, () => resolve(false)));
  });
}

/** Show a last page. Whatever waits in `unlessHalted` then waits for ever. */
function halt(lines) {
  show(lines);
  halted = tooSmall.hidden = true;
}

async function unlessHalted(promise) {
  const value = await promise;
  return halted ? new Promise(() => {}) : value;
}

/** While we wait, a window that is too small is covered. A trial that has begun never is. */
async function inLargeWindow(promise) {
  tooSmall.hidden = halted;
  const value = await unlessHalted(promise);
  tooSmall.hidden = true;
  return value;
}
