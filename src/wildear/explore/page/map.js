// The map of a store: what its dots mean, and their colours.

import { bytes, get, turns } from "./api.js";
import { DAY, REJECTED, UNKNOWN, atHour, channels, colourOf, nth } from "./colours.js";
import { $, dot, element, number } from "./dom.js";
import { openSelection, openSimilarToRow } from "./queue.js";
import { Scatter } from "./scatter.js";
import { classes, current, on, state } from "./state.js";

const COLUMNS = ["rows", "xs", "ys", "recordings", "hours", "annotations"];
const MOST_IN_LEGEND = 7;
const turn = turns();
let scatter, points, names, indexOfRow;
let predictions = new Int16Array();
let isChosenByUser = false;

const entry = (colour, text) => element("span", {}, dot(colour), text);
const remark = (text) => element("span", { className: "quiet" }, text);

/** Each gives a dot's colour, or nothing for grey, and a legend. */
const COLOURINGS = {
  label: () => ({
    colour: () => null,
    legend: [...classes().map(({ name }) => entry(colourOf(name), name)), entry(REJECTED, "no, or background"), entry(UNKNOWN, "unlabelled")],
  }),
  prediction() {
    const known = state.folder.model?.classes ?? [];
    const colours = known.map((name) => channels(colourOf(name)));
    const legend = known.filter((name) => name !== "background").map((name) => entry(colourOf(name), name));
    return {
      colour: (index) => colours[predictions[points.rows[index]]],
      legend: known.length ? [...legend, entry(UNKNOWN, "nothing detected"), entry(REJECTED, "your no"), remark("Large dots are labelled.")] : [remark("Train to see predictions.")],
    };
  },
  recording: () => byName(names.recordings, points.recordings, "recordings"),
  annotation: () => byName(names.annotations, points.annotations, "labels"),
  hour() {
    const colours = Array.from({ length: 96 }, (_, quarter) => atHour(quarter / 4));
    const ramp = element("i", { className: "ramp", style: { background: `linear-gradient(to right, ${DAY})` } });
    const unknown = points.hours.some(Number.isNaN) ? [entry(UNKNOWN, "time unknown")] : [];
    return {
      colour: (index) => colours[Math.floor(points.hours[index] * 4)],
      legend: [element("span", {}, "0:00", ramp, "24:00"), remark(state.folder.zone), ...unknown],
    };
  },
};

function byName(texts, numbers, noun) {
  const colours = texts.map((_, place) => channels(nth(place)));
  const few = texts.length <= MOST_IN_LEGEND;
  return {
    colour: (index) => colours[numbers[index]],
    legend: few ? texts.map((text, place) => entry(nth(place), text || "none")) : [remark(`${number(texts.length)} ${noun} share these colours. Point at a dot for its name.`)],
  };
}

function paint() {
  if (!points) return;
  const { colour, legend } = COLOURINGS[$("colouring").value]();
  const rgb = new Uint8Array(points.rows.length * 3);
  const [below, above, grey] = [[], [], channels(UNKNOWN)];
  for (let index = 0; index < points.rows.length; index++) {
    const own = colour(index);
    rgb.set(own ?? grey, index * 3);
    (own ? above : below).push(index);
  }
  scatter.paint = { order: below.concat(above), rgb };
  $("legend").replaceChildren(...legend);
  scatter.redraw();
  mark();
}

function mark() {
  if (!points) return;
  const showsLabels = ["label", "prediction"].includes($("colouring").value);
  const colours = new Map(classes().map(({ name }) => [name, colourOf(name)]));
  const labelled = (showsLabels ? state.folder.marks : []).map(([row, name]) => ({ row, radius: 4.5, fill: colours.get(name) ?? REJECTED, stroke: "white" }));
  const listed = state.kind === "browse" ? [] : state.items.map(({ row }) => ({ row, radius: 5, stroke: "#8c2981aa" }));
  const shown = current() ? [{ row: current().row, radius: 9, stroke: "#1d242b", width: 2 }] : [];
  scatter.marks = [...listed, ...labelled, ...shown].map((each) => ({ ...each, index: indexOfRow.get(each.row) })).filter(({ index }) => index >= 0);
  scatter.redraw(false);
  if ($("colouring").value === "label") $("legend").replaceChildren(...COLOURINGS.label().legend);
}

function suggest(colouring) {
  if (!isChosenByUser) $("colouring").value = colouring;
  paint();
}

async function load() {
  const isLatest = turn();
  [points, $("map-message").hidden] = [null, false];
  try {
    const [buffer, texts] = await Promise.all([bytes("map"), get("names")]);
    if (!isLatest()) return;
    const table = new Float32Array(buffer);
    const column = (place) => new Float32Array(table.length / COLUMNS.length).map((_, index) => table[index * COLUMNS.length + place]);
    [points, names] = [Object.fromEntries(COLUMNS.map((name, place) => [name, column(place)])), texts];
  } catch (error) {
    Object.assign($("map-message"), { className: "message", textContent: error.message });
    return;
  }
  indexOfRow = new Map();
  points.rows.forEach((row, index) => indexOfRow.set(row, index));
  Object.assign(scatter, { xs: points.xs, ys: points.ys });
  $("colouring").querySelector("[value=annotation]").hidden = !names.annotations.length;
  $("map-message").hidden = true;
  const plain = names.annotations.length ? "annotation" : points.hours.some(Number.isNaN) ? "recording" : "hour";
  suggest(state.folder.model ? "prediction" : state.folder.labelled ? "label" : plain);
}

function hover(index) {
  $("map-tip").hidden = index < 0 || !points;
  if ($("map-tip").hidden) return;
  const parts = [names.annotations[points.annotations[index]], names.recordings[points.recordings[index]]];
  $("map-tip").textContent = parts.filter(Boolean).join(" · ");
}

export function startMap() {
  scatter = new Scatter($("map"), {
    click: (index) => points && openSimilarToRow(points.rows[index]),
    lasso: (indices) => points && indices.length && openSelection(indices.map((index) => points.rows[index])),
    hover,
  });
  $("zoom-in").onclick = () => scatter.zoom(1.6);
  $("zoom-out").onclick = () => scatter.zoom(1 / 1.6);
  $("zoom-all").onclick = () => scatter.zoom(0);
  $("colouring").onchange = () => {
    isChosenByUser = true;
    paint();
  };
  on("opened", load);
  on("folder class queue item", mark);
  on("trained", async () => {
    predictions = new Int16Array(await bytes("predictions"));
    suggest(state.folder.model ? "prediction" : "label");
  });
}
