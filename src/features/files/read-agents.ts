import { check } from "../../questions/parse";
import { type Agent, agentSchema } from "../agent";
import {
  FieldError,
  type Fields,
  isBlank,
  readFields,
  readNumber,
  readText,
  readWords,
  within,
} from "../fields";
import {
  type ExportFile,
  expectKind,
  type ImportProblem,
  itemsAt,
  readEach,
  readExport,
} from "./export-file";

/** An agent that `gateAgents()` takes as it is. */
export interface ImportedAgent extends Agent {
  /** The export's `type`. */
  readonly id: string;
  readonly name: string;
  readonly promptTemplate: string;
  /** The settings that have nothing to do with activation. */
  readonly settings: Fields;
}

export interface ImportedAgents {
  readonly agents: ImportedAgent[];
  readonly problems: ImportProblem[];
}

/** Reads a Marinara Engine agent, or a bundle. A bad file throws; a bundle's bad agent is listed in `problems`. */
export function readAgents(file: ExportFile): ImportedAgents {
  return readExport(file, (root) => {
    expectKind(root, "kind", "marinara.agent", "marinara.agent-folder");
    const problems: ImportProblem[] = [];
    if (root.kind !== "marinara.agent-folder") return { agents: [readManifest(root)], problems };
    const agents = readEach(itemsAt("agents", root.agents), problems, ({ manifest }) =>
      within("manifest", () => readManifest(readFields(manifest, ""))),
    );
    return { agents, problems };
  });
}

function readManifest(manifest: Fields): ImportedAgent {
  expectKind({ ...manifest, kind: manifest.kind ?? "marinara.agent" }, "kind", "marinara.agent");
  return within("config", () => {
    const config = readFields(manifest.config, "");
    const name = readText(config.name, "name")?.trim();
    const id = readText(config.type, "type")?.trim() || name;
    if (!id) throw new FieldError("type", "expected the agent's type or name");
    const { phase } = checked({ phase: readText(config.phase, "phase")?.trim().toLowerCase() || undefined });
    const promptTemplate = readText(config.promptTemplate, "promptTemplate") ?? "";
    const settings = within("settings", () => readSettings(isBlank(config.settings) ? {} : config.settings));
    return { ...settings, id, name: name || id, phase, promptTemplate };
  });
}

function readSettings(given: unknown): Agent & { settings: Fields } {
  const {
    activationKeywords,
    activationQuestion,
    activationScanDepth,
    activationThreshold,
    activationMaxSkip,
    runInterval,
    ...settings
  } = readFields(given, "");
  const activation = checked({
    activationKeywords: readWords(activationKeywords, "activationKeywords"),
    activationQuestion: readText(activationQuestion, "activationQuestion")?.trim() || undefined,
    activationScanDepth: readNumber(activationScanDepth, "activationScanDepth"),
    activationThreshold: readNumber(activationThreshold, "activationThreshold"),
    activationMaxSkip: readNumber(activationMaxSkip, "activationMaxSkip"),
    runInterval: readNumber(runInterval, "runInterval"),
  });
  return { ...activation, settings };
}

function checked(fields: Fields): Agent {
  const result = check(agentSchema, fields);
  if ("value" in result) return result.value;
  throw new FieldError(result.field, result.problem);
}
