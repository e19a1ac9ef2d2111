// How the cost of reading and playing a book or a preset grows with its size.

import { readFileSync } from "node:fs";
import { DecisionClient } from "yeanay";
import {
  lintContent,
  readCard,
  readChat,
  readContent,
  readLorebook,
  readPreset,
  renderPreset,
  scanLorebook,
} from "yeanay/features";
import { scriptedProvider } from "yeanay/testing";
import { cardOf, marinaraPreset, marker, png, prose, worldInfo } from "../support/content";
import { median } from "./median";

const { messages } = readChat(readFileSync(process.argv[2] ?? "examples/demo/chat.jsonl"));
const words = [...new Set(messages.flatMap(({ content }) => `${content}`.match(/\p{L}{5,}/gu) ?? []))];
const client = new DecisionClient({ provider: scriptedProvider({}, { otherwise: 0.9 }) });
const times = <T>(count: number, make: (at: number) => T): T[] =>
  Array.from({ length: count }, (_, at) => make(at));

/** Each prepares for a size, and gives the work to time. */
const WORK: Record<string, (size: number) => () => unknown> = {
  "read a book": (size) => readLorebook.bind(null, book(size)),
  "read a PNG card with a book": (size) => {
    const entries = times(size, (at) => ({
      keys: [`key${at}`],
      content: prose(at),
      extensions: { position: 0 },
    }));
    const file = png({ chara: cardOf({ character_book: { entries } }) });
    return () => readCard(file);
  },
  "lint a book": (size) => lintContent.bind(null, readContent(book(size)), {}),
  "scan a book": (size) => {
    const read = readLorebook(book(size));
    return () => scanLorebook(client.turn({ messages }), read);
  },
  "read a preset": (size) => readPreset.bind(null, preset(size / 10)),
  "render a preset": (size) => {
    const read = readPreset(preset(size / 10));
    return () => renderPreset(client.turn({ messages }), read);
  },
};

function book(size: number): string {
  const key = (at: number): string => (at % 50 === 0 ? (words[(at / 50) % words.length] ?? "") : `key${at}`);
  return JSON.stringify(
    worldInfo(
      times(size, (at) => ({
        key: [key(at), `other${at}`],
        content: prose(at),
        group: at % 7 ? "" : `g${at % 70}`,
      })),
    ),
  );
}

function preset(size: number): string {
  const sections = times(size, (at) => ({
    name: `Part ${at}`,
    content: `{{v${at}}} ${prose(at)}{{#if decision:"Claim ${at % 20}."}}Yes.{{/if}}`,
  }));
  const choiceBlocks = times(size, (at) => ({
    variableName: `v${at}`,
    options: [{ value: `{{user}} picks ${at}.` }],
  }));
  return JSON.stringify(marinaraPreset([...sections, marker("chat_history")], {}, { choiceBlocks }));
}

async function timeOf(work: () => unknown): Promise<number> {
  const runs: number[] = [];
  for (let run = 0; run < 15; run++) {
    const start = performance.now();
    await work();
    runs.push(performance.now() - start);
  }
  return median(runs.slice(4));
}

const rows = [];
for (const [work, prepare] of Object.entries(WORK)) {
  const large = await timeOf(prepare(5_000));
  const small = await timeOf(prepare(500));
  rows.push({
    work,
    "small, ms": +small.toFixed(2),
    "ten times, ms": +large.toFixed(1),
    ratio: +(large / small).toFixed(1),
  });
}
console.log("Books of 500 and 5,000 entries; presets of 50 and 500 sections, each with a choice.");
console.table(rows);
