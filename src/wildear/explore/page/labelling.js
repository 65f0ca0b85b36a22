// Answers, undoing them, and training on them.

import { post } from "./api.js";
import { $, element, showError } from "./dom.js";
import { nameClass } from "./naming.js";
import { choose, openQueue, rejudged, restore } from "./queue.js";
import { current, emit, isJudged, on, refresh, state } from "./state.js";

const history = [];
let last = Promise.resolve();
export const work = { saving: 0, isTraining: false, hasFailed: false };

/** Writes go one after another, in the order of their keys, however fast those come. */
function inTurn(write) {
  work.saving++;
  emit("work");
  last = last.then(async () => {
    try {
      await write();
      work.hasFailed = false;
    } catch (error) {
      work.hasFailed = true;
      showError(error);
    }
    if (work.saving === 1) await refresh().catch(showError);
    work.saving--;
    emit("work");
    emit("judged");
  });
  return last;
}

export async function answer(said, { label = state.label, instead = false, items = [current()] } = {}) {
  if (!items[0]) return;
  if (!label && ["yes", "no"].includes(said) && !(label = await nameClass("What is this sound called?"))) return;
  const place = { kind: state.kind, list: state.items, position: Math.max(state.items.indexOf(items[0]), 0) };
  const sent = { spots: items.map((item) => item.spot), answer: said, label, instead_of: instead ? state.label : "" };
  for (const item of items) item.saving = said === "yes" && label === state.label ? "confirming" : "other";
  const written = inTurn(async () => {
    try {
      const { action, judged } = await post("answer", sent);
      items.forEach((item, index) => Object.assign(item, judged[index]));
      history.push({ action, ...place });
    } finally {
      for (const item of items) item.saving = "";
    }
  });
  emit("judged");
  if (said === "clear" || advance()) return;
  await written;
  if (state.items !== place.list || state.items.some(isOpen)) return;
  if (state.kind === "review") train();
  if (state.kind === "top") openQueue("top");
}

function isOpen(item) {
  const confirms = (other) => String(other.cell) === String(item.cell) && (other.saving === "confirming" || other.present.includes(state.label));
  return !item.saving && !isJudged(item) && !(state.kind === "top" && state.items.some(confirms));
}

function advance() {
  const { items, position } = state;
  const later = items.findIndex((item, place) => place > position && isOpen(item));
  const next = later < 0 ? items.findIndex(isOpen) : later;
  choose(next);
  return next >= 0;
}

export function undo() {
  return inTurn(async () => {
    if (!history.length) return;
    const { action, kind, list, position } = history.at(-1);
    await post("undo", { action });
    history.pop();
    await rejudged(list);
    if (list === state.items || !list.length) choose(position);
    else restore(kind, list, position);
  });
}

export async function train() {
  if (work.isTraining) return;
  work.isTraining = true;
  emit("work");
  try {
    await last;
    await post("train").catch(async (error) => {
      if (error.status !== 409) throw error;
      await refresh(true); // the store has been embedded again
      await post("train");
    });
    await refresh();
    await openQueue("review");
  } finally {
    work.isTraining = false;
    emit("work");
  }
}

export function startLabelling() {
  for (const said of ["yes", "no", "background"]) $(said).onclick = () => answer(said);
  for (const said of ["yes", "no"]) $(`rest-${said}`).onclick = () => answer(said, { items: state.items.filter(isOpen) });
  $("undo").onclick = undo;
  on("item class folder work", () => {
    for (const id of ["yes", "no", "background"]) $(id).disabled = !current();
    $("undo").disabled = !history.length;
    $("question").replaceChildren("Is this ", element("strong", {}, state.label || "the sound you want"), "?");
  });
  on("renamed", () => history.splice(0));
  addEventListener("beforeunload", (event) => work.saving && event.preventDefault());
}
