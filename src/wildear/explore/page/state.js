// What the panels share. Each redraws itself on the events that concern it.

import { get, turns } from "./api.js";

export const state = {
  folder: null, // as the server last described it
  label: "", // the class that yes and no are about
  drafts: [], // classes that have no label yet
  kind: "", // which queue is open
  items: [],
  position: 0,
};

const events = new EventTarget();
const turn = turns();

export const emit = (name) => events.dispatchEvent(new Event(name));
export const on = (names, listener) => names.split(" ").forEach((name) => events.addEventListener(name, listener));
export const current = () => state.items[state.position];
export const isStore = () => state.folder.mode === "store";

/** A detection waits for an answer about its own class, even where another was confirmed in the same seconds. */
export const isJudged = ({ present, absent }) =>
  absent.includes(state.label) || present.some((name) => isStore() || [state.label, "background"].includes(name));

/** The page keeps classes in the order that it met them, so that a new one does not shift the keys of the rest. */
export function classes() {
  const known = new Map(state.folder.classes.map((each) => [each.name, each]));
  state.drafts = [...new Set([...state.drafts, ...known.keys()])];
  return state.drafts.map((name) => known.get(name) ?? { name, yes: 0, no: 0 });
}

export async function refresh(fresh = false) {
  const isLatest = turn();
  const folder = await get("state", { fresh });
  if (!isLatest()) return;
  const before = state.folder;
  state.folder = folder;
  state.label ||= classes()[0]?.name ?? "";
  if (before?.opening !== folder.opening) emit("opened");
  if (before?.model?.number !== folder.model?.number) emit("trained");
  emit("folder");
}

export function chooseClass(name) {
  state.label = name;
  state.drafts = [...new Set([...state.drafts, name])];
  emit("class");
}
