// Detections by hour and by day.

import { get, turns } from "./api.js";
import { colourOf } from "./colours.js";
import { $, counted, message, number, shape, ticks } from "./dom.js";
import { isStore, on, state } from "./state.js";

const [LEFT, TOP, BOTTOM, HEIGHT] = [30, 6, 32, 122];
const WIDEST_BAR = 26;
const turn = turns();
let latest = {};

/** Behind each bar is a pale one if there was any recording then, so that no call differs from no sound. */
function bars(bins, width, title, labelled) {
  const most = Math.max(2, ...bins.map((bin) => bin.count));
  const step = (width - LEFT) / bins.length;
  const thickness = Math.min(step * (step > 3 ? 0.82 : 1), WIDEST_BAR);
  const middle = (place) => LEFT + (place + 0.5) * step;
  const y = (count) => HEIGHT - BOTTOM - (count / most) * (HEIGHT - BOTTOM - TOP);
  const bar = (place, count, look) => shape("rect", { x: middle(place) - thickness / 2, y: y(count), width: thickness, height: y(0) - y(count), ...look });
  const text = (x, down, anchor, words) => shape("text", { x, y: down, "text-anchor": anchor }, words);
  return shape(
    "svg",
    { role: "img", "aria-label": title },
    ...bins.map(({ name, count, minutes }, place) =>
      shape(
        "g",
        {},
        shape("title", {}, minutes ? `${name}: ${number(count)} in ${minutes.toFixed(1)} min of sound` : `${name}: no recording`),
        bar(place, most, minutes ? { class: "effort" } : { fill: "transparent" }),
        bar(place, count, { fill: colourOf(state.label), class: "count" }),
      ),
    ),
    shape("line", { x1: LEFT, x2: width, y1: y(0) + 0.5, y2: y(0) + 0.5, stroke: "#c9cec9" }),
    ...ticks(0, most, 3.5).filter(Number.isInteger).map((count) => text(LEFT - 5, y(count) + 3.5, "end", count.toLocaleString("en", { notation: "compact" }))),
    ...labelled.map(([place, anchor]) => text(middle(place), y(0) + 13, anchor, bins[place].name)),
    text((LEFT + width) / 2, HEIGHT - 2, "middle", title),
  );
}

function draw() {
  const { total, undated, hours, days, estimated } = latest;
  const amount = `${estimated ? "about " : ""}${counted(total ?? 0, isStore() ? "window" : "detection")} of ${state.label}`;
  $("activity-total").textContent = hours ? amount + (undated && days.length ? `, ${number(undated)} with no time` : "") : "";
  if (!hours) return $("activity").replaceChildren(message(isStore() ? "Train to see when the calls come, by hour and by day." : "The run did not look for this class."));
  if (!days.length) return $("activity").replaceChildren(message("These recordings do not say when they were made."));
  const width = ($("activity").clientWidth - 14) / 2;
  const ends = days.length > 1 ? [[0, days.length > 3 ? "start" : "middle"], [days.length - 1, days.length > 3 ? "end" : "middle"]] : [[0, "middle"]];
  $("activity").replaceChildren(
    bars(hours, width, `By hour (${state.folder.zone})`, (width < 200 ? [0, 8, 16] : [0, 6, 12, 18]).map((place) => [place, "middle"])),
    bars(days, width, "By day", ends),
  );
}

async function load() {
  const isLatest = turn();
  const result = await get("activity", { label: state.label });
  if (!isLatest()) return;
  latest = result;
  draw();
}

export function startActivity() {
  on(isStore() ? "opened trained class" : "folder class", load);
  addEventListener("resize", draw);
}
