import { call } from "./call.js";
import { byId, element, show } from "./helpers.js";

const OFF = { id: null, available: true };

/** The list of providers. It calls `onChange` whenever the chosen one may have changed. */
export class ProviderPicker {
  chosen;
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    byId("test").onclick = () => reporting(() => this.#test());
    byId("refresh").onclick = () => this.refresh();
  }

  refresh() {
    return reporting(async () => {
      const providers = [...(await call("providers")), OFF];
      const usable = providers.filter(({ available }) => available);
      // A provider that bills is used only once the user has picked it.
      this.#choose(usable.find(({ id }) => id === this.chosen?.id) ?? usable.find(({ billed }) => !billed));
      byId("providers").replaceChildren(...providers.map((provider) => this.#card(provider)));
    });
  }

  #choose(provider) {
    this.chosen = provider;
    show(byId("test-result"), "");
    this.#onChange();
  }

  #card(provider) {
    const { id, available, install, local, billed } = provider;
    const radio = {
      type: "radio",
      name: "provider",
      disabled: !available,
      checked: provider === this.chosen,
    };
    return element(
      "div",
      { className: available ? "provider" : "provider unavailable" },
      element(
        "label",
        {},
        element("input", { ...radio, onchange: () => this.#choose(provider) }),
        element("strong", {}, id ?? "off"),
        (local || billed) && element("span", { className: "tag" }, billed ? "billed" : "local"),
        element("small", {}, describe(provider)),
      ),
      install &&
        element(
          "button",
          { className: "download", onclick: ({ target }) => reporting(() => this.#install(target)) },
          `Download ${Math.round(install.downloadBytes / 1e6)} MB`,
        ),
    );
  }

  async #test() {
    show(byId("test-result"), "Testing…");
    const { ok, message, probability, timeMs, timeLimitMs } = await call("test", {
      provider: this.chosen.id,
    });
    if (!ok) throw new Error(message);
    const timing = `${Math.round(timeMs)} ms of the ${timeLimitMs} allowed`;
    show(byId("test-result"), `It works: ${probability.toFixed(2)} on a true sample, in ${timing}.`, "good");
  }

  async #install(button) {
    button.disabled = true;
    const poll = setInterval(
      () => reporting(async () => show(byId("test-result"), await call("progress"))),
      500,
    );
    const { ok, message } = await call("install").finally(() => {
      clearInterval(poll);
      button.disabled = false;
    });
    if (!ok) throw new Error(message);
    this.chosen = undefined;
    await this.refresh();
  }
}

function describe({ id, available, install, message, model, threshold }) {
  if (id === null) return "Every block takes its default.";
  if (install) return `Not installed yet. Licence: ${install.licence}`;
  return available ? [model, `threshold ${threshold}`].filter(Boolean).join(" · ") : message;
}

function reporting(work) {
  return work().catch(({ message }) => show(byId("test-result"), message, "bad"));
}
