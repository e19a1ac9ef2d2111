import * as z from "zod/mini";
import type { Safetensors } from "./safetensors";

/** The wording that a model was trained on: yeanay-360m's, and yeanay-multi's. */
export const GGUF_PROMPT = "claim-2";
export const ENCODER_PROMPT = "pieces-1";

const headerSchema = z.object({
  version: z.literal(1),
  /** The SHA-256 of the base's weights. */
  base: z.string(),
  /** How many of the base's layers the model keeps. */
  layers: z.int().check(z.gte(1)),
  prompt: z.enum([GGUF_PROMPT, ENCODER_PROMPT]),
  profile: z.optional(z.looseObject({ version: z.literal(1) })),
});

/** What an adapter says of itself, as JSON under `yeanay` in its safetensors metadata. */
export type AdapterHeader = z.infer<typeof headerSchema>;

export function headerOf({ metadata }: Safetensors): AdapterHeader {
  if (metadata.yeanay === undefined) throw new Error("it was not made by yeanay's trainer");
  const { data } = headerSchema.safeParse(JSON.parse(metadata.yeanay));
  if (!data) throw new Error("it is in a later format; update @yeanay/builtin");
  return data;
}
