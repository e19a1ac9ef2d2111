/**
 * The uses of decisions in a chat, each a function over a turn, and readers for the files that describe them.
 *
 * @module yeanay/features
 */

export type { ExportFile } from "../validation/open-file";
export type { Agent, AgentPhase } from "./agent";
export type { ModelOptions } from "./asking";
export type { CharacterReference } from "./character-reference";
export { detectPresence, type Presence, type PresenceOptions, type PresenceOutcome } from "./detect-presence";
export type { ImportProblem } from "./files/export-file";
export { type DecisionUse, findDecisions } from "./files/find-decisions";
export { type ContentDiagnostic, lintContent } from "./files/lint-content";
export type { ImportedEntry, ImportedLorebook } from "./files/lorebook/book";
export { type ImportedAgent, type ImportedAgents, readAgents } from "./files/read-agents";
export { type CardOptions, type ImportedCard, readCard } from "./files/read-card";
export { type Conversation, type ImportedChat, readChat } from "./files/read-chat";
export { type ImportedConnection, type ImportedConnections, readConnections } from "./files/read-connections";
export { type Content, readContent } from "./files/read-content";
export { readLorebook } from "./files/read-lorebook";
export { readPreset } from "./files/read-preset";
export { findSceneStarts, type SceneOptions, type SceneOutcome, type SceneStarts } from "./find-scene-starts";
export { type AgentOutcome, type GatedAgents, gateAgents } from "./gate-agents";
export type { FilterMode, LoreEntry, Placement, SelectiveLogic } from "./lorebook/entry";
export { scanLorebook } from "./lorebook/scan-lorebook";
export type { LoreOutcome, ScannedLore, ScanOptions } from "./lorebook/scan-types";
export { type PickedSpeakers, pickSpeakers, type SpeakerOptions, type SpeakerOutcome } from "./pick-speakers";
export type {
  ImportedPreset,
  PresetChoice,
  PresetFormats,
  PresetPick,
  PresetSection,
  PromptMessage,
  PromptRole,
} from "./preset/preset";
export { type MarkerValue, type PresetOptions, renderPreset } from "./preset/render-preset";
export type { Memory } from "./recall/memory";
export {
  type MemoryOutcome,
  type Recall,
  type RecalledMemory,
  type RecallOptions,
  recallMemories,
} from "./recall/recall-memories";
export type { Candidate } from "./roster";
