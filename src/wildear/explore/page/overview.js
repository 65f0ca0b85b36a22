// For detections: the status of each site and day, and precision at each threshold.

import { get, turns } from "./api.js";
import { $, dayText, element, message, number, shape } from "./dom.js";
import { openCell } from "./queue.js";
import { on, state } from "./state.js";

const STATUSES = ["confirmed", "unreviewed", "not detected"];
const [LEFT, TOP, BOTTOM, HEIGHT] = [66, 18, 36, 168];
const turn = turns();
let latest = {};

const classFor = (status) => `status ${status.replace(" ", "-")}`;
const whole = (share) => `${Math.round(share * 100)}%`;

function drawSites(cells) {
  const days = [...new Set(cells.map((cell) => cell.day))].sort();
  const sites = new Map();
  for (const cell of cells) sites.set(cell.site, (sites.get(cell.site) ?? new Map()).set(cell.day, cell));
  const button = ({ site, day, status, count }) => {
    const properties = { className: classFor(status), title: `${site}, ${day}: ${status}`, onclick: () => openCell(site, day) };
    return element("button", properties, status === "confirmed" ? `✓ ${count || ""}` : number(count));
  };
  const row = ([site, own]) => {
    const cell = (day) => (own.has(day) ? element("td", {}, button(own.get(day))) : element("td", { title: "Nothing was analysed" }, "–"));
    return element("tr", {}, element("th", { title: site }, site), ...days.map(cell));
  };
  const head = element("tr", {}, element("td"), ...days.map((day) => element("th", { title: day }, day === "no date" ? day : dayText(day))));
  $("sites").replaceChildren(element("table", {}, element("thead", {}, head), element("tbody", {}, ...[...sites].map(row))));
}

function drawPrecision() {
  const { precision: rows = [], sampled, reviewed } = latest;
  $("sampled").textContent = sampled ? `${reviewed} of ${sampled} heard` : "";
  if (!rows.some((row) => "precision" in row)) {
    const hint = sampled ? "Answer the clips under “Sample across scores” to see how often each threshold is right." : "There are no detections of this class.";
    return $("precision").replaceChildren(message(hint));
  }
  const width = $("precision").clientWidth;
  const x = (place) => LEFT + ((place + 0.5) * (width - LEFT)) / rows.length;
  const y = (share) => HEIGHT - BOTTOM - share * (HEIGHT - BOTTOM - TOP);
  const text = (across, down, anchor, words, look) => shape("text", { x: across, y: down, "text-anchor": anchor, ...look }, words);
  const estimate = ({ precision, low, high, reviewed: count }, place) =>
    shape(
      "g",
      {},
      shape("title", {}, `${whole(precision)}, with a 95% interval of ${whole(low)} to ${whole(high)}, from ${count} clips`),
      shape("line", { x1: x(place), x2: x(place), y1: y(low), y2: y(high), stroke: "#0072b244", "stroke-width": 8, "stroke-linecap": "round" }),
      shape("circle", { cx: x(place), cy: y(precision), r: 4, fill: "#0072b2" }),
      text(x(place), y(high) - 8, "middle", whole(precision), { class: "value" }),
    );
  const captions = (first, second, across, anchor) => [text(across, HEIGHT - 18, anchor, first), text(across, HEIGHT - 3, anchor, second)];
  $("precision").replaceChildren(
    shape(
      "svg",
      { role: "img", "aria-label": "Precision at each threshold" },
      ...[0, 0.5, 1].flatMap((share) => [shape("line", { class: "rule", x1: LEFT, x2: width, y1: y(share), y2: y(share) }), text(LEFT - 8, y(share) + 3.5, "end", whole(share))]),
      ...captions("Threshold", "Detections", LEFT - 8, "end"),
      ...rows.flatMap((row, place) => [...captions(String(row.threshold), number(row.detections), x(place), "middle"), ...("precision" in row ? [estimate(row, place)] : [])]),
    ),
  );
}

export function startOverview() {
  $("statuses").replaceChildren(...STATUSES.map((status) => element("span", {}, element("i", { className: classFor(status) }), status)));
  on("folder class", async () => {
    const isLatest = turn();
    const overview = await get("overview", { label: state.label });
    if (!isLatest()) return;
    latest = overview;
    drawSites(latest.cells ?? []);
    drawPrecision();
  });
  addEventListener("resize", drawPrecision);
}
