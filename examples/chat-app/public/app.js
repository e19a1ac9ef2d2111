import { call } from "./call.js";
import { DroppedFiles } from "./files.js";
import { byId, element, show } from "./helpers.js";
import { ProviderPicker } from "./providers.js";
import { showReport } from "./report.js";
import { NAMES, STORY, TEMPLATE } from "./story.js";

const EDIT_PAUSE_MS = 700;

const picker = new ProviderPicker(runTurn);
const files = new DroppedFiles((kind) => (kind === "card" ? restart() : runTurn()));
let messages = STORY.slice(0, 4);
/** The last turn's. It also takes the timers back when messages are undone. */
let snapshot;
let running;
let editPause;

const speakers = () => ({ user: NAMES.user, assistant: files.card?.character.name ?? NAMES.char });
const chat = () => ({
  user: NAMES.user,
  char: speakers().assistant,
  messages,
  provider: picker.chosen?.id ?? null,
});
const nextLine = () => !files.card && STORY[STORY.findLastIndex((line) => messages.includes(line)) + 1];

async function runTurn() {
  clearTimeout(editPause);
  running?.abort();
  running = new AbortController();
  const { signal } = running;
  const startedAt = performance.now();
  document.body.ariaBusy = "true";
  show(byId("status"), "asking…");
  try {
    const turn = { ...chat(), template: byId("template").value, snapshot, files: files.contents };
    const report = await call("turn", turn, signal);
    snapshot = report.snapshot;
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
        element("b", {}, speakers()[role]),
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

async function restart() {
  const { card } = files;
  const greeting = card && { role: "assistant", content: await call("greeting", { user: NAMES.user, card }) };
  snapshot = undefined;
  showSpeakers();
  play([greeting ?? STORY[0]]);
}

function showSpeakers() {
  byId("speaker").replaceChildren(
    ...Object.entries(speakers()).map(([value, name]) => element("option", { value }, name)),
  );
}

byId("next").onclick = () => play([...messages, nextLine()]);
byId("undo").onclick = () => play(messages.slice(0, -1));
byId("restart").onclick = restart;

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
showSpeakers();
showMessages();
picker.refresh();
