import * as z from "zod/mini";
import type { Safetensors } from "./convert/safetensors";
import { CLAIM_STYLES } from "./readout/claim-styles";

const headerSchema = z.object({
  version: z.literal(1),
  /** The SHA-256 of the base's weights. */
  base: z.string(),
  /** How many of the base's layers the model keeps. */
  layers: z.int().check(z.gte(1)),
  prompt: z.enum(CLAIM_STYLES),
  profile: z.optional(z.looseObject({ version: z.literal(1) })),
});

/** What an adapter says of itself, as JSON under `yeanay` in its safetensors metadata. */
export type AdapterHeader = z.infer<typeof headerSchema>;

/** Nothing for a file that has no header, such as the first adapter. */
export function headerOf({ metadata }: Safetensors): AdapterHeader | undefined {
  if (metadata.yeanay === undefined) return undefined;
  const { data } = headerSchema.safeParse(JSON.parse(metadata.yeanay));
  if (!data) throw new Error("it is in a later format; update @yeanay/builtin");
  return data;
}
