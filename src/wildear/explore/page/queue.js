// The list of clips to go through.

import { get, post, request, turns } from "./api.js";
import { $, counted, element, message, number } from "./dom.js";
import { current, emit, isJudged, isStore, on, state } from "./state.js";
import { drawTiles } from "./tiles.js";
import { autoplay } from "./viewer.js";

const untrained = () => !state.folder.model?.classes.includes(state.label) && "Say yes to an example or more, then train.";
const some = ({ items, total }, noun) => (items.length < total ? `${items.length} of ` : "") + counted(total, noun);
const QUEUES = {
  browse: { title: "Browse", note: (list) => `${some(list, "window")}, at random.` },
  selection: { title: "Lasso", note: (list) => `${some(list, "window")} inside the lasso.`, empty: () => "Drag round some dots on the map." },
  similar: { title: "Similar", note: (list) => `Most like ${list.example}.`, empty: () => "Drop a clip on the page, click a dot on the map, or press M." },
  review: {
    title: "Review next",
    note: () => "The model learns most from these. It trains again when you have answered all.",
    empty: () => untrained() || "Every window has been reviewed.",
  },
  found: { title: "Detected", note: (list) => `${some(list, "window")} above the threshold, best first.`, empty: () => untrained() || "Nothing reaches the threshold yet: review some more." },
  top: { title: "Top clips", note: (list) => `${number(list.total)} to hear. One yes settles a site and day.`, empty: () => "Every site and day is settled for this class." },
  sample: { title: "Sample across scores", note: () => "Answer all of these for the precision at each threshold.", empty: () => "This class has no detections." },
  cell: { title: "Site and day", note: (list) => `${list.example}: ${some(list, "clip")}, best first.`, empty: () => "Click a site and day in the table." },
  labelled: { title: "Labelled", note: (list) => `${some(list, "label")}, latest first.`, empty: () => "Nothing is labelled yet." },
};
const TABS = { store: ["browse", "selection", "similar", "review", "found", "labelled"], detections: ["top", "sample", "cell", "labelled"] };
const KEPT = ["browse", "selection", "similar", "cell"]; // these hold what the user last asked for
const turn = turns();
let lists = {};

async function open(kind, load, { row } = {}) {
  const isLatest = turn();
  Object.assign(state, { kind, items: [], position: 0 }); // so that no key answers for a clip that has gone
  drawTabs();
  $("tiles").replaceChildren(message("", true));
  $("queue-note").textContent = "";
  $("rest").hidden = $("query-picture").hidden = true;
  let list = { items: [], total: 0 };
  try {
    list = lists[kind] = (await load()) ?? list;
  } finally {
    if (isLatest()) show(kind, list, row);
  }
}

function show(kind, list, row) {
  const { items } = list;
  const first = items.findIndex((item) => (row === undefined ? !isJudged(item) : item.row === row));
  Object.assign(state, { items, position: Math.max(first, 0) });
  $("queue-note").textContent = items.length ? QUEUES[kind].note(list) : "";
  $("rest").hidden = !items.length || !["selection", "similar"].includes(kind);
  if (list.picture) Object.assign($("query-picture"), { src: list.picture, hidden: false });
  if (items.length) drawTiles(choose);
  else $("tiles").replaceChildren(message(QUEUES[kind].empty?.() ?? ""));
  emit("queue");
  emit("item");
  autoplay();
}

export function openQueue(kind) {
  if (!KEPT.includes(kind)) return open(kind, () => get(`queue/${kind}`, { label: state.label }));
  if (kind === "browse" && !lists.browse) return open(kind, () => post("selection"));
  return open(kind, async () => lists[kind] && { ...lists[kind], items: await rejudged(lists[kind].items) });
}

export const openSelection = (rows) => open("selection", () => post("selection", { rows }));
export const openSimilar = (item = current()) => item && open("similar", () => similarTo(item), { row: item.row });
export const openSimilarToRow = (row) => open("similar", async () => similarTo((await post("selection", { rows: [row] })).items[0]), { row });
export const openCell = (site, day) => open("cell", async () => ({ ...(await get("cell", { label: state.label, site, day })), example: `${site}, ${day}` }));

export function openUpload(file) {
  const most = state.folder.upload_bytes;
  if (file.size > most) throw new Error(`${file.name} is larger than ${most / 1e6} MB: cut out one call, and give that.`);
  const send = () => request("upload", { name: file.name }, { method: "POST", body: file });
  return open("similar", async () => ({ ...(await (await send()).json()), example: file.name }));
}

async function similarTo({ spot }) {
  return { ...(await post("similar", spot)), example: `${spot.path.split("/").at(-1)} at ${spot.start.toFixed(1)} s` };
}

/** Bring their labels up to date. */
export async function rejudged(items) {
  const judged = await post("judgements", { spots: items.map((item) => item.spot) });
  return items.map((item, place) => Object.assign(item, judged[place]));
}

export function choose(position) {
  if (!state.items[position]) return;
  state.position = position;
  emit("item");
  autoplay();
}

/** Go back to a queue as it was, for an undo. */
export function restore(kind, items, position) {
  turn();
  state.kind = kind;
  drawTabs();
  show(kind, { total: items.length, ...(lists[kind]?.items[0] === items[0] ? lists[kind] : { example: "As before" }), items }, items[position].row);
}

function drawTabs() {
  const tab = (kind) => element("button", { role: "tab", ariaSelected: kind === state.kind, onclick: () => openQueue(kind) }, QUEUES[kind].title);
  $("tabs").replaceChildren(...TABS[state.folder.mode].map(tab));
}

export function startQueue() {
  on("opened", () => {
    lists = {};
    openQueue(!isStore() ? "top" : state.folder.model ? "review" : "browse");
  });
  on("class", () => {
    delete lists.cell;
    if (state.kind === "cell") openQueue("top");
    else if (!KEPT.includes(state.kind)) openQueue(state.kind);
  });
}
