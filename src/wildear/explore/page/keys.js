import { answer, train, undo } from "./labelling.js";
import { choose, openSimilar } from "./queue.js";
import { chooseClass, classes, isStore, state } from "./state.js";
import { setDenoised, togglePlaying } from "./viewer.js";

const TILES_A_ROW = 5;
const MOVES = { arrowleft: -1, arrowright: 1, arrowup: -TILES_A_ROW, arrowdown: TILES_A_ROW };
const ACTIONS = {
  y: () => answer("yes"),
  n: () => answer("no"),
  b: () => answer("background"),
  x: () => answer("clear"),
  u: undo,
  d: () => setDenoised(),
  " ": togglePlaying,
  m: () => isStore() && openSimilar(),
  t: () => isStore() && train(),
  c() {
    const names = classes().map((each) => each.name);
    if (names.length) chooseClass(names[(names.indexOf(state.label) + 1) % names.length]);
  },
};

function actionFor(event) {
  // On a keyboard without Latin letters, or with digits behind Shift, the key's place stands for it.
  const typed = event.key.toLowerCase();
  const isByPlace = /^Digit/.test(event.code) || (/^Key/.test(event.code) && !/^[ -~]+$/.test(typed));
  const key = isByPlace ? event.code.at(-1).toLowerCase() : typed;
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && !event.altKey && !event.shiftKey ? undo : null;
  if (key in MOVES) return () => choose(state.position + MOVES[key]);
  if (event.repeat) return () => {}; // a key that is held down must not label a row of clips unheard
  const chosen = /^[1-9]$/.test(key) && classes()[key - 1];
  return chosen ? () => answer("yes", { label: chosen.name, instead: true }) : ACTIONS[key];
}

export function startKeys() {
  addEventListener("keydown", async (event) => {
    const isTyping = event.target.matches("input:not([type]), select") || document.querySelector("dialog[open]");
    const action = !isTyping && event.key !== "Tab" && actionFor(event);
    if (!action) return;
    event.preventDefault();
    await action();
  });
  // A control gives the keys back once it has been used.
  addEventListener("change", (event) => event.target.matches("select, [type=checkbox]") && event.target.blur());
  addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
}
