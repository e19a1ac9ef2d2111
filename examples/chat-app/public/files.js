import { call } from "./call.js";
import { byId, element, show } from "./helpers.js";

/** The card, the preset and the lorebook that were dropped on the page: one of each at most. */
export class DroppedFiles {
  #byKind = new Map();
  #onChange;

  /** `onChange` is given the kind of file that came or went. */
  constructor(onChange) {
    this.#onChange = onChange;
    document.ondragover = (event) => event.preventDefault();
    document.ondrop = (event) => {
      if (event.dataTransfer.files.length === 0) return;
      event.preventDefault();
      this.#open([...event.dataTransfer.files]);
    };
    byId("file").onchange = ({ target }) => {
      this.#open([...target.files]);
      target.value = "";
    };
  }

  get contents() {
    return [...this.#byKind.values()].map(({ content }) => content);
  }

  get card() {
    return this.#byKind.get("card")?.content.card;
  }

  async #open(files) {
    show(byId("file-error"), "");
    for (const file of files) {
      try {
        const opened = await call("open", { base64: await toBase64(file) });
        this.#byKind.set(opened.content.kind, { ...opened, name: opened.name || file.name });
        await this.#changed(opened.content.kind);
      } catch (error) {
        show(byId("file-error"), `${file.name}: ${error.message}`, "bad");
      }
    }
  }

  #changed(kind) {
    byId("files").replaceChildren(...Array.from(this.#byKind, (entry) => this.#row(...entry)));
    byId("template").disabled = this.#byKind.has("preset");
    return this.#onChange(kind);
  }

  #row(kind, { name, notes }) {
    const onclick = () => this.#byKind.delete(kind) && this.#changed(kind);
    return element(
      "li",
      {},
      element("span", {}, `${kind}: ${name}`),
      element("button", { type: "button", onclick }, "Remove"),
      notes.length > 0 &&
        element(
          "details",
          {},
          element("summary", {}, `Notes: ${notes.length}`),
          ...notes.map((note) => element("p", {}, note)),
        ),
    );
  }
}

function toBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}
