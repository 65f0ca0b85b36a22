// The spectrogram of the chosen clip, with its axes and its player.

import { address, post, request, turns } from "./api.js";
import { $, element, percent, ticks } from "./dom.js";
import { play, playhead, stop } from "./player.js";
import { current, emit, isStore, on, state } from "./state.js";

const ZOOMS = [1, 2, 4, 8];
const PACES = [1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16];
const SHORTEST_PLAYED = 0.3; // of the picture: a briefer event is played with what surrounds it
const turn = turns();
export const view = { denoised: false, zoom: 1, pace: 1 };

const pictureQuery = (item) => ({ ...item.spot, denoised: view.denoised, zoom: view.zoom });
const share = ({ shown: [from, to] }, time) => Math.min(Math.max((time - from) / (to - from), 0), 1);
const short = (value) => Number(value.toPrecision(3));
const speedText = (speed) => (speed === 1 ? "True speed" : speed < 1 ? `${short(1 / speed)}× slower` : `${short(speed)}× faster`);
const option = (value, text, chosen) => element("option", { value, selected: value === chosen }, text);

export function togglePlaying() {
  if (playhead() === undefined) listen();
  else stop();
}

export function setDenoised(denoised = !view.denoised) {
  const position = playhead();
  view.denoised = denoised;
  $("raw").ariaPressed = !denoised;
  $("denoised").ariaPressed = denoised;
  show();
  if (position !== undefined) listen(Math.min(position, 1));
}

export function autoplay() {
  // A browser lets no page make sound before its first click or key.
  if ($("autoplay").checked && navigator.userActivation?.hasBeenActive !== false) listen();
}

async function listen(from) {
  const item = current();
  if (!item) return;
  const own = [item.spot.start, item.spot.end].map((time) => share(item, time));
  const span = from !== undefined ? [from, 1] : own[1] - own[0] < SHORTEST_PLAYED ? [0, 1] : own;
  await play({ ...item.spot, denoised: view.denoised, speed: item.speed * view.pace }, ...span).catch((error) => {
    if (error.status !== 410) throw error; // the picture says so, and offers the mend
  });
}

function describe(item) {
  const { start, end, channel } = item.spot;
  const decimals = end - start < 0.5 ? 3 : 1;
  const facts = [
    item.time,
    `${start.toFixed(decimals)}–${end.toFixed(decimals)} s`,
    item.channels > 1 && `channel ${channel}`,
    item.expansion !== 1 && `time-expanded ${item.expansion}×`,
    item.score !== undefined && `${state.kind === "similar" ? "similarity" : "score"} ${item.score.toFixed(2)}`,
    item.below && "below the threshold",
    end > item.shown[1] + 0.01 && "only its beginning is shown",
  ];
  return facts.filter(Boolean).join("  ·  ");
}

function drawAxes(item) {
  const top = item ? item.top_hz / view.zoom / 1000 : 0;
  const marks = (values, place) => {
    const decimals = Math.max(...values.map((each) => String(each).split(".")[1]?.length ?? 0));
    return values.map((each) => element("span", { style: place(each) }, each.toFixed(decimals)));
  };
  $("frequencies").replaceChildren(...marks(item ? ticks(0, top, 5) : [], (each) => ({ bottom: percent(each / top) })));
  $("times").replaceChildren(...marks(item ? ticks(...item.shown, 8) : [], (each) => ({ left: percent(share(item, each)) })));
  if (item) Object.assign($("bounds").style, { left: percent(share(item, item.spot.start)), right: percent(1 - share(item, item.spot.end)) });
}

function cover(text, isBusy = false) {
  $("picture").hidden = $("bounds").hidden = $("moved").hidden = true;
  Object.assign($("picture-message"), { className: isBusy ? "message busy" : "message", textContent: text });
}

async function show() {
  const [item, isLatest] = [current(), turn()];
  stop();
  for (const id of ["play", "more", "speed", "band"]) $(id).disabled = !item;
  $("item-name").textContent = $("item-name").title = item?.spot.path ?? "No clip chosen";
  $("item-facts").textContent = item ? describe(item) : "";
  if (!item) {
    drawAxes();
    return cover(isStore() ? "Click a dot on the map, or drop a clip on the page." : "Choose a site and day.");
  }
  $("speed").replaceChildren(...PACES.map((pace) => option(pace, speedText(item.speed * pace), view.pace)));
  $("band").replaceChildren(...ZOOMS.map((zoom) => option(zoom, `0–${short(item.top_hz / zoom / 1000)} kHz`, view.zoom)));
  // The last picture stays for a moment, so that stepping through clips does not flicker.
  const waiting = setTimeout(() => isLatest() && cover("", true), 150);
  try {
    const blob = await (await request("spectrogram", pictureQuery(item))).blob();
    if (!isLatest()) return;
    cover("");
    URL.revokeObjectURL($("picture").src);
    Object.assign($("picture"), { src: URL.createObjectURL(blob), hidden: false });
    $("bounds").hidden = false;
    const next = state.items[state.position + 1];
    if (next) new Image().src = address("spectrogram", pictureQuery(next));
  } catch (error) {
    if (!isLatest()) return;
    cover(error.status === 410 ? "" : error.message);
    [$("moved").hidden, $("moved-text").textContent] = [error.status !== 410, error.message];
  } finally {
    clearTimeout(waiting);
    if (isLatest()) drawAxes(item);
  }
}

export function startViewer() {
  $("play").onclick = togglePlaying;
  $("raw").onclick = () => setDenoised(false);
  $("denoised").onclick = () => setDenoised(true);
  $("picture").onclick = (event) => listen(event.offsetX / $("picture").clientWidth);
  $("speed").onchange = () => {
    view.pace = Number($("speed").value);
    listen();
  };
  $("band").onchange = () => {
    view.zoom = Number($("band").value);
    show();
    emit("view");
  };
  $("moved").onsubmit = async (event) => {
    event.preventDefault();
    await post("recordings", { folder: $("moved-folder").value });
    $("notice").hidden = true;
    $("moved-folder").blur();
    show();
    emit("view");
  };
  on("item", show);
}
