import { address } from "./api.js";
import { $, dayText, element } from "./dom.js";
import { current, isJudged, on, state } from "./state.js";
import { view } from "./viewer.js";

const pictures = new IntersectionObserver((entries) => {
  // Browsers' own lazy loading fetches screens ahead, and the large picture would wait behind all those.
  for (const { target } of entries.filter((each) => each.isIntersecting)) {
    pictures.unobserve(target);
    const src = address("spectrogram", { ...target.item.spot, small: true, zoom: view.zoom });
    target.querySelector(".thumbnail").replaceChildren(element("img", { src, alt: "", fetchPriority: "low" }));
  }
});
const tiles = () => [...$("tiles").querySelectorAll(".tile")];

/** Marks as well as colours tell the verdicts apart. */
function verdict(item) {
  const badge = (kind, text) => [element("span", { className: `verdict ${kind}` }, text)];
  if (item.saving) return badge("", "Saving…");
  if (item.present.includes("background")) return badge("is-background", "background");
  if (item.present.length && isJudged(item)) return badge("is-yes", `✓ ${item.present.join(", ")}`);
  return item.absent.includes(state.label) ? badge("is-no", "✕ no") : [];
}

function caption(item) {
  const time = item.time && `${dayText(item.time)} ${item.time.slice(11, 16)}`;
  const site = state.kind === "top" && `${item.cell[0]} ${time ? dayText(item.cell[1]) : ""}`;
  const place = site || time || item.spot.path.split("/").at(-1);
  return element("span", { className: "caption" }, element("span", {}, place), element("b", {}, item.score?.toFixed(2) ?? ""));
}

export function drawTiles(choose) {
  const tile = (item, position) => {
    const properties = { className: "tile", item, title: `${item.spot.path}, ${item.spot.start} s`, tabIndex: -1, onclick: () => choose(position) };
    return element("button", properties, element("span", { className: "thumbnail" }), caption(item), element("span"));
  };
  pictures.disconnect();
  $("tiles").replaceChildren(...state.items.map(tile));
  $("tiles").scrollTop = 0;
  tiles().forEach((each) => pictures.observe(each));
}

export function startTiles() {
  on("item judged class", () => {
    for (const tile of tiles()) {
      tile.ariaCurrent = tile.item === current();
      tile.lastChild.replaceChildren(...verdict(tile.item));
    }
    $("item-verdict").replaceChildren(...(current() ? verdict(current()) : []));
  });
  on("item", () => {
    const [frame, tile] = [$("tiles"), tiles()[state.position]];
    // Only the list scrolls, so the spectrogram stays in sight in a small window.
    if (tile) frame.scrollTop = Math.min(Math.max(frame.scrollTop, tile.offsetTop + tile.offsetHeight - frame.clientHeight), tile.offsetTop - 4);
  });
  on("view", () => tiles().forEach((each) => pictures.observe(each)));
}
