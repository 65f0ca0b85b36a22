import { startActivity } from "./activity.js";
import { get, keepTo } from "./api.js";
import { $, showError } from "./dom.js";
import { startKeys } from "./keys.js";
import { startLabelling, work } from "./labelling.js";
import { startMap } from "./map.js";
import { startOverview } from "./overview.js";
import { openSimilar, rejudged, startQueue } from "./queue.js";
import { startSidebar } from "./sidebar.js";
import { emit, isStore, refresh, state } from "./state.js";
import { startTiles } from "./tiles.js";
import { startViewer } from "./viewer.js";

/** Another tab may have labelled meanwhile, or a command may have written to the folder. */
async function catchUp() {
  if (work.saving) return;
  await refresh(true);
  await rejudged(state.items);
  emit("judged");
}

async function start() {
  state.folder = await get("state", { fresh: true });
  keepTo(state.folder.identity);
  document.body.classList.add(state.folder.mode);
  for (const part of [startViewer, startTiles, startQueue, startLabelling, startSidebar, startActivity, startKeys]) part();
  (isStore() ? startMap : startOverview)();
  $("more").onclick = () => openSimilar();
  addEventListener("focus", catchUp);
  state.label = state.folder.classes[0]?.name ?? "";
  for (const name of ["opened", ...(state.folder.model ? ["trained"] : []), "folder"]) emit(name);
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.status === 409) catchUp(); // the store has been embedded again
  else if (event.reason.status === 412) location.reload(); // the server was started on another folder
  else showError(event.reason);
});
$("notice-close").onclick = () => ($("notice").hidden = true);
start();
