import { type Fields, isFields } from "./is-object";

/** What each kind of file is called, and what takes it. */
export const FILE_KINDS = {
  card: ["a character card", "readCard()"],
  preset: ["a preset", "readPreset()"],
  lorebook: ["a lorebook", "readLorebook()"],
  agents: ["an export of agents", "readAgents()"],
  connections: ["an export of connections", "readConnections()"],
  chat: ["a chat", "readChat()"],
  cases: ["a file of labelled cases", "parseCases()"],
} as const;

export type FileKind = keyof typeof FILE_KINDS;

const DECLARED = new Map<unknown, FileKind>([
  ["chara_card_v2", "card"],
  ["chara_card_v3", "card"],
  ["marinara_character", "card"],
  ["marinara_preset", "preset"],
  ["marinara_lorebook", "lorebook"],
  ["lorebook_v3", "lorebook"],
  ["marinara.agent", "agents"],
  ["marinara.agent-folder", "agents"],
  ["marinara.connections", "connections"],
]);

/** For a file that declares no kind: fields, of which one gives it away. The first match wins. */
const TELLING: [FileKind, string[]][] = [
  ["cases", ["expected", "statement"]],
  ["card", ["first_mes", "mes_example", "personality", "character_book"]],
  ["preset", ["prompts", "prompt_order"]],
  ["lorebook", ["entries"]],
  ["agents", ["manifest"]],
  ["chat", ["messages", "conversations", "mapping", "mes", "chat_metadata", "user_name", "role", "from"]],
];

/** The kind of a file, by its first JSON value. */
export function kindOf(value: unknown): FileKind | undefined {
  const root: unknown = Array.isArray(value) ? value[0] : value;
  if (!isFields(root)) return undefined;
  const declared = [root.spec, root.type, root.kind].map((name) => DECLARED.get(name)).find(Boolean);
  return declared ?? byFields(root) ?? (isFields(root.data) ? byFields(root.data) : undefined);
}

function byFields(fields: Fields): FileKind | undefined {
  return TELLING.find(([, names]) => names.some((name) => fields[name] !== undefined))?.[0];
}

/** Whether bytes start as a PNG picture or a ZIP archive does. */
export function containerOf(bytes: Uint8Array): "png" | "zip" | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 4));
  if (start === "\x89PNG") return "png";
  return start === "PK\x03\x04" ? "zip" : undefined;
}
