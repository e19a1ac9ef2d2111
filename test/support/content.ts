// Small stand-ins for each application's files.
import { crc32 } from "node:zlib";

/** A picture of one pixel, with these `tEXt` chunks after its image data. */
export function png(texts: Record<string, unknown>): Buffer {
  const chunk = (type: string, data: Buffer): Buffer => {
    const body = Buffer.concat([Buffer.from(type), data]);
    const bytes = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(crc32(body), bytes.length - 4);
    return bytes;
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.from("00000001000000010800000000", "hex")),
    chunk("IDAT", Buffer.from("789c630000000200", "hex")),
    ...Object.entries(texts).map(([keyword, value]) =>
      chunk("tEXt", Buffer.from(`${keyword}\0${Buffer.from(JSON.stringify(value)).toString("base64")}`)),
    ),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

export const cardOf = (data: object, spec = "chara_card_v2") => ({ spec, data: { name: "Mira", ...data } });

export const marinaraBook = (entries: object[], lorebook: object = {}) => ({
  type: "marinara_lorebook",
  version: 1,
  data: { lorebook, entries },
});

export const prose = (at: number): string =>
  `{{char}} knows fact ${at}. ${"It is told in a few plain sentences. ".repeat(8)}`;

export const worldInfo = (entries: object[]) => ({
  entries: Object.fromEntries(entries.map((entry, uid) => [uid, { uid, ...entry }])),
});

export const marinaraPreset = (sections: object[], preset: object = {}, more: object = {}) => ({
  type: "marinara_preset",
  version: 1,
  data: {
    preset: { sectionOrder: JSON.stringify(sections.map((_, at) => `s${at}`)), ...preset },
    sections: sections.map((section, at) => ({ id: `s${at}`, role: "system", enabled: "true", ...section })),
    ...more,
  },
});

export const marker = (type: string, more: object = {}) => ({
  isMarker: "true",
  markerConfig: JSON.stringify({ type }),
  ...more,
});

/** A bare name is a marker. */
export function sillyTavernPreset(
  prompts: (string | { identifier: string; [field: string]: unknown })[],
  more: object = {},
) {
  const all = prompts.map((prompt) =>
    typeof prompt === "string" ? { identifier: prompt, marker: true } : prompt,
  );
  const order = all.map(({ identifier }) => ({ identifier, enabled: true }));
  return {
    prompts: all.toReversed(),
    prompt_order: [
      { character_id: 100001, order },
      { character_id: 100000, order: [] },
    ],
    ...more,
  };
}

const FIGHT = '{{#if decision:"A fight starts." sticky:1}}Fight, {{user}}!{{else}}Peace.{{/if}}';

export const FILES = {
  marinara: {
    card: {
      type: "marinara_character",
      version: 1,
      data: cardOf({
        description: '{{char}} guards {{user}}. {{#if decision:"{{user}} is hurt."}}She frets.{{/if}}',
        first_mes: "Hello, {{user}}.",
        extensions: { backstory: "Born on a {{weekday}}." },
      }),
    },
    preset: marinaraPreset(
      [
        { name: "Role", content: "{{style}} Turn {{incvar::turns}}, die {{roll:1d6}}. {{outlet::rumours}}" },
        marker("character", { name: "Cast" }),
        marker("lorebook", { name: "Lore" }),
        marker("chat_history"),
      ],
      { defaultChoices: JSON.stringify({ style: FIGHT }) },
      {
        choiceBlocks: [
          { variableName: "style", options: JSON.stringify([{ value: "Plain." }, { value: FIGHT }]) },
        ],
      },
    ),
    book: marinaraBook([
      { id: "sword", keys: ["sword"], content: "{{user}}'s sword is cursed.", sticky: 1 },
      { id: "rain", decisionMode: "trigger", decisionStatement: "It rains.", content: "The ford floods." },
      { id: "rumour", constant: true, position: 7, outletName: "rumours", content: "A rumour." },
    ]),
  },
  sillytavern: {
    card: png({
      chara: cardOf({
        description: '{{char}} guards <USER>. {{#if decision:"{{user}} is hurt."}}She frets.{{/if}}',
        first_mes: "Hello, <USER>.",
        system_prompt: "{{original}} Be {{random:kind,stern}}.",
        mes_example: "<START>\n{{user}}: Hi.\n{{char}}: Halt.",
        character_book: {
          entries: [{ keys: ["inn"], content: "The inn is shut.", enabled: true, extensions: {} }],
        },
      }),
    }),
    preset: sillyTavernPreset([
      {
        identifier: "main",
        content: `${FIGHT} Turn {{incvar::turns}}, die {{roll:6}}, {{isodate}}. {{outlet::rumours}}`,
      },
      "worldInfoBefore",
      "charDescription",
      "dialogueExamples",
      "chatHistory",
    ]),
    book: worldInfo([
      { key: ["sword"], content: "{{user}}'s sword is cursed.", sticky: 3, scanDepth: 1 },
      { key: [], decisionMode: "trigger", decisionStatement: "It rains.", content: "The ford floods." },
      { key: [], constant: true, position: 7, outletName: "rumours", content: "A rumour." },
    ]),
  },
};
