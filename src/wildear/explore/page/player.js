import { bytes, turns } from "./api.js";
import { $, percent } from "./dom.js";

const turn = turns();
let context, playing;

/** How far through the picture the sound is, or nothing if none plays. */
export const playhead = () => playing?.share();

export function stop() {
  turn();
  playing?.source.stop();
  playing = null;
  $("playhead").hidden = true;
  $("play-text").textContent = "Play";
}

/** `from` and `to` are shares of the picture's width. */
export async function play(query, from, to) {
  stop();
  const isLatest = turn();
  context ??= new AudioContext();
  context.resume();
  const buffer = await context.decodeAudioData(await bytes("sound", query));
  if (!isLatest()) return;
  const source = new AudioBufferSourceNode(context, { buffer });
  const began = context.currentTime;
  const own = { source, share: () => from + (context.currentTime - began) / buffer.duration };
  source.connect(context.destination);
  source.onended = () => playing === own && stop();
  source.start(0, from * buffer.duration, (to - from) * buffer.duration);
  playing = own;
  $("playhead").hidden = false;
  $("play-text").textContent = "Stop";
  (function follow() {
    if (playing !== own) return;
    $("playhead").style.left = percent(own.share());
    requestAnimationFrame(follow);
  })();
}
