import { classes } from "./state.js";

// Okabe and Ito's colours, which stay apart under every common colour blindness, and an indigo.
export const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#332288"];
export const UNKNOWN = "#c9cfd5";
export const REJECTED = "#58626c";
// Night, dawn, noon, dusk and night again, which differ in lightness as well as in hue.
export const DAY = ["#221a4f", "#3f9bd8", "#f2cf3c", "#c2452d", "#221a4f"];

export const nth = (index) => PALETTE[index % PALETTE.length];
export const channels = (hex) => [1, 3, 5].map((place) => parseInt(hex.slice(place, place + 2), 16));

export function colourOf(name) {
  const index = classes().findIndex((each) => each.name === name);
  return index < 0 ? REJECTED : nth(index);
}

export function atHour(hour) {
  const place = (hour / 24) * (DAY.length - 1);
  const [from, to] = [Math.floor(place), Math.ceil(place)].map((index) => channels(DAY[index]));
  return from.map((value, channel) => value + (to[channel] - value) * (place % 1));
}
