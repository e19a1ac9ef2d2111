/**
 * The uses of decisions in a chat, each a function over a turn, and readers for the files that describe them.
 *
 * @module yeanay/features
 */
export type { Agent, AgentPhase } from "./agent";
export type { ModelOptions } from "./asking";
export type { CharacterReference } from "./character-reference";
export { detectPresence, type Presence, type PresenceOptions, type PresenceOutcome } from "./detect-presence";
export type { ExportFile, ImportProblem } from "./files/export-file";
export { type DecisionUse, findDecisions } from "./files/find-decisions";
export { type ImportedAgent, type ImportedAgents, readAgents } from "./files/read-agents";
export { type ImportedConnection, type ImportedConnections, readConnections } from "./files/read-connections";
export { type ImportedEntry, type ImportedLorebook, readLorebook } from "./files/read-lorebook";
export { type ImportedPreset, type PresetChoice, type PresetSection, readPreset } from "./files/read-preset";
export { findSceneStarts, type SceneOptions, type SceneOutcome, type SceneStarts } from "./find-scene-starts";
export { type AgentOutcome, type GatedAgents, gateAgents } from "./gate-agents";
export type { FilterMode, LoreEntry, Placement, SelectiveLogic } from "./lorebook/entry";
export { scanLorebook } from "./lorebook/scan-lorebook";
export type { LoreOutcome, ScannedLore, ScanOptions } from "./lorebook/scan-types";
export { type PickedSpeakers, pickSpeakers, type SpeakerOptions, type SpeakerOutcome } from "./pick-speakers";
export type { Memory } from "./recall/memory";
export {
  type MemoryOutcome,
  type Recall,
  type RecalledMemory,
  type RecallOptions,
  recallMemories,
} from "./recall/recall-memories";
export type { Candidate } from "./roster";
