import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

/** Every name here but those of `yeanay/internal` is a promise to users. */
const EXPORTS = {
  yeanay:
    "DecisionClient NONE_OF_THESE YeanayError buildWindow chain choice compile escapeTemplate lint multiChoice score yesNo",
  "yeanay/ask": "AskingClient NONE_OF_THESE YeanayError chain choice multiChoice score yesNo",
  "yeanay/provider":
    "ChatReader ProviderError defineProvider defineSystemOne fullStatement readByOption stateToJson",
  "yeanay/internal":
    "SAMPLE SystemOne Warmer chatPromptStart connect endsInReasoning estimateTokens factLines field findOllamaModel functionSchema logOdds oneLine optionStatements parseOptions readingOfOptions sigmoid transcript withoutForgedSpeakers",
  "yeanay/features":
    "detectPresence findDecisions findSceneStarts gateAgents lintContent pickSpeakers readAgents readCard readChat readConnections readContent readLorebook readPreset recallMemories renderPreset scanLorebook",
  "yeanay/evaluation": "calibrate evaluate parseCases rescore",
  "yeanay/testing": "providerContract recordProvider replayProvider scriptedProvider",
  "yeanay/ai-sdk": "decisionMiddleware decisionModel",
  "yeanay/langchain": "decisionModel",
  "yeanay/tanstack": "evaluateAdapter",
  "yeanay/server": "createHandler",
  "@yeanay/openai": "openai",
  "@yeanay/gemini": "gemini",
  "@yeanay/builtin": "builtin installModel listModels planInstall removeModel",
  "@yeanay/builtin/web": "builtin modelInfo removeModel",
  "@yeanay/openai-compatible": "openaiCompatible",
  "@yeanay/typesafe": "typesafe",
  "@yeanay/openrouter": "openrouter",
  "@yeanay/systemone": "systemOne",
};

test.each(Object.entries(EXPORTS))("%s exports just these", async (entry, names) => {
  expect(
    Object.keys(await import(entry))
      .sort()
      .join(" "),
  ).toBe(names);
});

test("no entry of the root package is left out", () => {
  const entries = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).exports).filter(
    (path) => path !== "./package.json",
  );
  expect(entries.sort()).toEqual(
    Object.keys(EXPORTS)
      .map((entry) => entry.replace(/^@?yeanay/, "."))
      .sort(),
  );
});
