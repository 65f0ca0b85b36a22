import { post } from "./api.js";
import { $ } from "./dom.js";
import { rejudged } from "./queue.js";
import { chooseClass, emit, refresh, state } from "./state.js";

/** Resolves with what `accept` makes of the name, or with nothing if the user gives up. */
function ask(title, value, accept) {
  [$("naming-title").textContent, $("class-name").value, $("naming-error").textContent] = [title, value, ""];
  $("naming").showModal();
  $("class-name").select();
  $("naming-cancel").onclick = () => $("naming").close();
  return new Promise((resolve) => {
    $("naming").onclose = () => $("naming").open || resolve();
    $("naming-form").onsubmit = async (event) => {
      event.preventDefault();
      try {
        resolve((await accept($("class-name").value)).name);
        $("naming").close();
        document.activeElement.blur();
      } catch (error) {
        $("naming-error").textContent = error.message;
      }
    };
  });
}

export async function nameClass(title = "New class") {
  const name = await ask(title, "", (typed) => post("spelling", { name: typed }));
  if (name) chooseClass(name);
  return name;
}

export async function renameClass() {
  const old = state.label;
  const name = await ask(`Rename ${old}`, old, async (typed) => {
    const { name: spelled } = await post("spelling", { name: typed });
    const merges = spelled !== old && state.drafts.includes(spelled);
    if (merges && !confirm(`Merge ${old} into ${spelled}? That cannot be undone.`)) throw new Error("Choose another name.");
    return post("rename", { old, new: typed });
  });
  if (!name) return;
  await Promise.all([refresh(), rejudged(state.items)]);
  state.drafts = state.drafts.map((each) => (each === old ? name : each));
  emit("renamed");
  chooseClass(name);
}
