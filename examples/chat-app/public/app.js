import { call } from "./call.js";
import { byId, element, show } from "./helpers.js";
import { ProviderPicker } from "./providers.js";
import { showReport } from "./report.js";
import { NAMES, STORY, TEMPLATE } from "./story.js";

const EDIT_PAUSE_MS = 700;
const SPEAKERS = { user: NAMES.user, assistant: NAMES.char };

const picker = new ProviderPicker(runTurn);
let messages = STORY.slice(0, 4);
/** By the chat's length at that turn, so that undoing a message takes the timers back too. */
let snapshots = [];
let running;
let editPause;

const chat = () => ({ ...NAMES, messages, provider: picker.chosen?.id ?? null });
const nextLine = () => STORY[STORY.findLastIndex((line) => messages.includes(line)) + 1];

async function runTurn() {
  clearTimeout(editPause);
  running?.abort();
  running = new AbortController();
  const { signal } = running;
  const { length } = messages;
  const startedAt = performance.now();
  snapshots = snapshots.slice(0, length);
  document.body.ariaBusy = "true";
  show(byId("status"), "asking…");
  try {
    const turn = { ...chat(), template: byId("template").value, snapshot: snapshots.findLast(Boolean) };
    const report = await call("turn", turn, signal);
    snapshots[length] = report.snapshot;
    showReport(report);
    show(byId("status"), `${Math.round(performance.now() - startedAt)} ms`);
  } catch (error) {
    if (signal.aborted) return;
    show(byId("status"), error.message, "bad");
  }
  document.body.ariaBusy = "false";
}

function showMessages() {
  const list = byId("messages");
  list.replaceChildren(
    ...messages.map(({ role, content }) =>
      element(
        "li",
        { className: role },
        element("b", {}, SPEAKERS[role]),
        element("p", { dir: "auto" }, content),
      ),
    ),
  );
  list.scrollTop = list.scrollHeight;
  byId("next").disabled = !nextLine();
  byId("undo").disabled = messages.length <= 1;
}

function play(next) {
  messages = next;
  showMessages();
  runTurn();
}

byId("next").onclick = () => play([...messages, nextLine()]);
byId("undo").onclick = () => play(messages.slice(0, -1));
byId("restart").onclick = () => play(STORY.slice(0, 1));

byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const content = byId("draft").value.trim();
  byId("draft").value = "";
  if (content) play([...messages, { role: byId("speaker").value, content }]);
};

// On every key: the client keeps only the newest draft, and sends a billed provider nothing.
byId("draft").oninput = ({ target }) => {
  // It only saves time, and the turn itself will report a server that is gone.
  if (byId("speaker").value === "user") call("prepare", { ...chat(), draft: target.value }).catch(() => {});
};

// Half-typed statements are not worth paying for, so a billed provider is asked on leaving the editor.
byId("template").onchange = () => picker.chosen?.billed && runTurn();
byId("template").oninput = () => {
  clearTimeout(editPause);
  if (!picker.chosen?.billed) editPause = setTimeout(runTurn, EDIT_PAUSE_MS);
};

byId("template").value = TEMPLATE;
byId("speaker").append(
  ...Object.entries(SPEAKERS).map(([value, name]) => element("option", { value }, name)),
);
showMessages();
picker.refresh();
