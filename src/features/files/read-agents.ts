import * as z from "zod/mini";
import * as lenient from "../../validation/lenient";
import { type ExportFile, openFile } from "../../validation/open-file";
import { type Agent, agentSchema } from "../agent";
import type { ImportProblem } from "./export-file";
import { expectKind, readEach, required, version } from "./export-file";

/** An agent that `gateAgents()` takes as it is. */
export interface ImportedAgent extends Agent {
  /** The export's `type`. */
  readonly id: string;
  readonly name: string;
  readonly promptTemplate: string;
  /** The settings that have nothing to do with activation. */
  readonly settings: lenient.Fields;
}

export interface ImportedAgents {
  readonly agents: ImportedAgent[];
  readonly problems: ImportProblem[];
}

const { shape } = agentSchema;

const upTo = (most: number): z.ZodMiniType<number | undefined> =>
  lenient.mapped(lenient.count, (given) => given && Math.min(given, most));

const activationShape = {
  activationKeywords: z._default(lenient.andThen(lenient.words, shape.activationKeywords), []),
  activationQuestion: lenient.andThen(lenient.name, shape.activationQuestion),
  activationScanDepth: lenient.andThen(lenient.number(), shape.activationScanDepth),
  activationThreshold: lenient.andThen(lenient.number(), shape.activationThreshold),
  activationMediaWithin: upTo(50),
  activationPictures: upTo(3),
  activationClips: upTo(1),
  activationMaxSkip: lenient.andThen(lenient.number(), shape.activationMaxSkip),
  runInterval: lenient.andThen(lenient.number(), shape.runInterval),
};

const configSchema = /* @__PURE__ */ z.lazy(() =>
  lenient
    .object({
      name: lenient.name,
      type: lenient.name,
      phase: lenient.andThen(lenient.lowerCase, shape.phase),
      promptTemplate: lenient.text,
      settings: lenient.tidied(
        (given) => (lenient.isBlank(given) ? {} : given),
        lenient.object(activationShape),
      ),
    })
    .check(
      z.refine(({ type, name }) => type ?? name, {
        path: ["type"],
        error: "expected the agent's type or name",
      }),
    ),
);

const manifestSchema = /* @__PURE__ */ z.lazy(() =>
  lenient.mapped(
    lenient.object({
      kind: z.nullish(z.literal("marinara.agent", 'expected "marinara.agent"')),
      version,
      config: configSchema,
    }),
    ({ config: { type, name, phase, promptTemplate = "", settings: all } }): ImportedAgent => {
      const isActivation = ([key]: [string, unknown]): boolean => Object.hasOwn(activationShape, key);
      const settings = Object.fromEntries(Object.entries(all).filter((entry) => !isActivation(entry)));
      const activation = Object.fromEntries(Object.entries(all).filter(isActivation));
      const id = (type ?? name) as string;
      return { ...activation, settings, id, name: name ?? id, phase, promptTemplate };
    },
  ),
);

/** Reads a Marinara Engine agent, a bundle or a list. A bad file throws; a bad agent among others is listed in `problems`. */
export function readAgents(file: ExportFile): ImportedAgents {
  const records = openFile(file, "agents");
  const value = records.length > 1 ? records.map((record) => record.value) : records[0].value;
  const problems: ImportProblem[] = [];
  if (Array.isArray(value)) {
    const manifests = value.map((item) => item?.manifest ?? item);
    return { agents: readEach("agents", manifests, manifestSchema, problems), problems };
  }
  const root = required(lenient.object({}), value, "the file");
  expectKind(root, "kind", "marinara.agent", "marinara.agent-folder");
  if (root.kind !== "marinara.agent-folder") return { agents: [required(manifestSchema, root)], problems };
  const items = readEach("agents", root.agents, lenient.object({ manifest: manifestSchema }), problems);
  return { agents: items.map(({ manifest }) => manifest), problems };
}
