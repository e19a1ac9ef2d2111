import { field, type RemoteServer } from "yeanay/internal";
import type { SystemOneService } from "yeanay/provider";

type Traits = Pick<SystemOneService, "limits" | "settings">;

const JEV = /^(?:~?typesafe\/|jev-)/;
const CATALOGUE_LIMIT_MS = 1_000;
const HOSTED = { tokenBudget: 30_000, concurrency: 32 };
/** What every model there takes, as far as anyone has measured. Its context is looked up. */
const OTHER: Traits = { limits: { tokens: 32_000, questions: 64, options: 20 }, settings: HOSTED };

/** OpenRouter states none of this. It is what third parties measured in October 2026. */
const MEASURED: readonly (readonly [name: RegExp, traits: Traits])[] = [
  [JEV, { limits: { tokens: 32_000, criteria: true }, settings: HOSTED }],
  // It silently keeps the first 2,048 tokens, which would lose the newest message.
  [/^cloudflare\/clef/, { limits: { questions: 64 }, settings: { ...HOSTED, tokenBudget: 1_400 } }],
  [
    /^upstage\/solar-decide/,
    {
      limits: { questions: 64, options: 26, mostOptions: 26 },
      settings: { ...HOSTED, timeLimitMs: 5_000, deadlineMs: 60_000 },
    },
  ],
  [
    /^togethercomputer\/tev1/,
    { limits: { tokens: 32_000, questions: 128, options: 20, mostOptions: 20 }, settings: HOSTED },
  ],
  [
    /^jaredpalmer\/kev/,
    { limits: { tokens: 7_000, questions: 128 }, settings: { ...HOSTED, tokenBudget: 5_500 } },
  ],
  [
    /^respan\/span/,
    {
      limits: { tokens: 32_000, questions: 128, options: 0, mostOptions: 0, textState: true },
      settings: HOSTED,
    },
  ],
];

/** Only TypeSafe's models answer at OpenRouter's System One endpoint. */
export function isJev(model: string): boolean {
  return JEV.test(model);
}

export function traitsOf(model: string): Traits {
  return MEASURED.find(([name]) => name.test(model))?.[1] ?? OTHER;
}

/** The model's context by OpenRouter's catalogue, which needs no key and costs nothing. */
export async function listedContext(
  server: RemoteServer,
  model: string,
  signal: AbortSignal,
): Promise<number | undefined> {
  const reply = await server.probe("/api/v1/models?output_modalities=decisions", signal, CATALOGUE_LIMIT_MS);
  const models = field(reply?.body, "data");
  const listed =
    Array.isArray(models) &&
    models.find((one) => [field(one, "id"), field(one, "canonical_slug")].includes(model));
  return Number(field(listed, "context_length")) || undefined;
}
