// Pages of text and buttons. A page's `lines` are its heading and then its paragraphs.
"use strict";

const BLANK_FOOT_PX = 35; // So much of a page's foot is only margin.

const display = document.querySelector("main");
const moreFollowsSign = document.getElementById("more-follows");
let halted = false;

/** Return a new element. Strings among the children become text, and never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(words, onclick) {
  return element("button", { onclick }, words);
}

function textPage(lines, ...controls) {
  const [heading, ...paragraphs] = lines;
  const page = element("div", { className: "page" }, element("h1", {}, heading));
  for (const paragraph of paragraphs) page.append(element("p", {}, paragraph));
  page.append(...controls);
  return page;
}

function replaceContent(parent, ...children) {
  parent.replaceChildren(...children);
  scrollTo(0, 0);
  updateMoreFollowsSign();
}

function show(lines, ...controls) {
  if (!halted) replaceContent(display, textPage(lines, ...controls));
}

/** Show two buttons, and resolve to whether the person clicked the first. */
function ask(lines, yes, no) {
  return new Promise((resolve) => {
    const yesButton = button(yes, () => resolve(true));
    const noButton = button(no, () => resolve(false));
    show(lines, yesButton, noButton);
  });
}

/** Return whether some of the page lies below the window. */
function moreFollows() {
  const belowPx = document.documentElement.scrollHeight - innerHeight - scrollY;
  return belowPx > BLANK_FOOT_PX;
}

function updateMoreFollowsSign() {
  moreFollowsSign.hidden = !moreFollows();
}

addEventListener("scroll", updateMoreFollowsSign);
addEventListener("resize", updateMoreFollowsSign);

/** Show a last page. Whatever waits in `unlessHalted` then waits for ever. */
function halt(lines) {
  show(lines);
  halted = true;
  updateCover();
}

async function unlessHalted(promise) {
  const value = await promise;
  if (halted) return new Promise(() => {});
  return value;
}
