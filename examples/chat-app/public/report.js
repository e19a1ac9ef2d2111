import { byId, element } from "./helpers.js";

export function showReport({ prompt, statements, diagnostics }) {
  const before = new Set(byId("prompt").textContent.split("\n"));
  const isFirst = !byId("prompt").hasChildNodes();
  const lines = prompt.split(/(?<=\n)/);
  if (prompt !== byId("prompt").textContent)
    byId("prompt").replaceChildren(
      ...lines.map((line) =>
        element(isFirst || before.has(line.replace("\n", "")) ? "span" : "mark", {}, line),
      ),
    );
  byId("statements").replaceChildren(...statements.map(statementRow));
  byId("diagnostics").replaceChildren(
    ...diagnostics.map(({ line, severity, message }) =>
      element("li", { className: severity }, `Line ${line}: ${message}`),
    ),
  );
}

function statementRow(report) {
  const { statement, yes, choice, probability, threshold, answer } = report;
  const options = Object.entries(answer?.probabilities ?? {});
  return element(
    "li",
    { className: yes || choice ? "yes" : "no" },
    element(
      "p",
      { className: "claim" },
      element("span", {}, statement),
      element("b", { className: "verdict" }, verdictOf(report)),
    ),
    ...options.map(([name, value]) => gauge(name, value, name === choice)),
    threshold !== undefined && gauge("", probability, yes, threshold),
    element("small", {}, noteOf(report)),
  );
}

function verdictOf({ status, yes, choice, reason }) {
  if (reason) return "no answer";
  return status === "ready" ? "not asked" : (choice ?? (yes ? "yes" : "no"));
}

function noteOf({ status, heldBy, message, threshold, timeMs }) {
  if (heldBy) return `held by its ${heldBy} timer, so not asked`;
  if (status === "ready") return "rendering did not reach it";
  const source = status === "cached" ? "cached" : `${Math.round(timeMs)} ms`;
  return message ?? (threshold === undefined ? source : `threshold ${threshold.toFixed(2)} · ${source}`);
}

function gauge(label, value, passed, threshold) {
  const part = (className, property, share) => {
    const node = element("i", { className });
    node.style[property] = `${share * 100}%`;
    return node;
  };
  return element(
    "div",
    { className: passed ? "gauge passed" : "gauge" },
    label && element("span", { className: "option", title: label }, label),
    element(
      "span",
      { className: "track" },
      part("fill", "width", value),
      threshold !== undefined && part("threshold", "left", threshold),
    ),
    element("data", { value }, value.toFixed(2)),
  );
}
