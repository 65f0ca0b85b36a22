// The header, and the steps down the side.

import { post, request } from "./api.js";
import { colourOf } from "./colours.js";
import { $, counted, dot, element, number } from "./dom.js";
import { train, work } from "./labelling.js";
import { nameClass, renameClass } from "./naming.js";
import { openUpload } from "./queue.js";
import { chooseClass, classes, isStore, on, refresh, state } from "./state.js";

const lasting = (seconds) => (seconds < 7200 ? `${Math.ceil(seconds / 60)} min` : `${number(Math.round(seconds / 3600))} h`);

function drawClasses() {
  const { folder } = state;
  const row = ({ name, yes, no }, place) => {
    const parts = [dot(colourOf(name)), element("strong", {}, name), element("small", {}, `${number(yes)} yes · ${number(no)} no`)];
    const key = place < 9 ? [element("kbd", {}, String(place + 1))] : [];
    const properties = { title: name, ariaPressed: name === state.label, onclick: () => chooseClass(name) };
    return element("li", {}, element("button", properties, ...parts, ...key));
  };
  $("classes").replaceChildren(...classes().map(row));
  const hint = classes().length ? "" : "Press Y when you hear your sound, and N when you do not.";
  $("background-count").textContent = folder.background ? `${number(folder.background)} marked as background` : hint;
  $("rename-class").hidden = !state.label || Boolean(folder.given?.includes(state.label));
  $("orphans").hidden = !folder.orphans;
  $("orphans").textContent = `${counted(folder.orphans, "label")} of recordings that are no longer here: kept, but not used.`;
}

function modelText({ model, classes: known }) {
  if (!model) return known.some((each) => each.yes) ? "Ready. Training takes a moment, and picks what to review next." : "One yes is enough to begin.";
  const [right, scored] = model.agreed;
  const check = scored ? `It gets ${right} of your ${scored} labels right when they are held out.` : "It needs more labels before it can be checked.";
  return `Round ${model.number}. ${check}${model.is_current ? "" : " There are new labels to train on."}`;
}

function draw() {
  const { folder } = state;
  const canTrain = folder.classes.some((each) => each.yes);
  const size = isStore() ? counted(folder.rows, "window") : counted(folder.detections, "detection");
  document.title = `${folder.name} · wildear`;
  $("name").textContent = folder.name;
  $("facts").textContent = [counted(folder.recordings, "recording"), lasting(folder.seconds), size].join("  ·  ");
  const saved = folder.labelled ? `✓ ${counted(folder.labelled, "label")} saved` : "No labels yet";
  Object.assign($("saved"), { textContent: work.saving ? "Saving…" : work.hasFailed ? "The last change was not saved" : saved, className: work.hasFailed ? "bad" : "" });
  $("limit").textContent = `${folder.upload_bytes / 1e6} MB`;
  $("train").disabled = $("save-model").disabled = !canTrain || work.isTraining;
  $("train-text").textContent = work.isTraining ? "Training…" : folder.model ? "Train again" : "Train";
  $("model").textContent = modelText(folder);
  $("export-csv").disabled = !folder.labelled;
  $("export-raven").disabled = !canTrain;
  for (const name of ["train", "summarize"]) $(`${name}-command`).textContent = folder.commands[name];
  drawClasses();
}

async function download(name) {
  const href = URL.createObjectURL(await (await request(`export/${name}`)).blob());
  element("a", { href, download: name }).click();
}

async function saveModel() {
  $("detect-command").textContent = (await post("model")).command;
  $("copy-command").textContent = "Copy the command";
  $("exported").showModal();
  await refresh();
}

function acceptClips() {
  $("upload").onclick = () => $("file").click();
  $("file").onchange = async () => {
    const [file] = $("file").files;
    $("file").value = "";
    if (file) await openUpload(file);
  };
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, async (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", name === "dragover");
      if (name === "drop" && isStore() && event.dataTransfer.files.length) await openUpload(event.dataTransfer.files[0]);
    });
  }
}

export function startSidebar() {
  acceptClips();
  $("add-class").onclick = () => nameClass();
  $("rename-class").onclick = renameClass;
  $("train").onclick = train;
  $("export-csv").onclick = () => download("labels.csv");
  $("export-raven").onclick = () => download("labels.selections.txt");
  $("save-model").onclick = saveModel;
  $("exported-close").onclick = () => $("exported").close();
  $("copy-command").onclick = async () => {
    await navigator.clipboard.writeText($("detect-command").textContent);
    $("copy-command").textContent = "Copied";
  };
  on("folder class work", draw);
}
