import { MANAGED_MODELS, RUNTIME } from "../../../providers/builtin/src/open-jev/managed-catalogue";

export const STAND_IN_RUNTIME_BYTES = 5_400;

/** Points the catalogue at the stand-in's source, and asks for as little disk as the stand-ins take. */
export function pinStandIns(source: { url: string; sha256: string }) {
  Object.assign(RUNTIME, { source, diskBytes: STAND_IN_RUNTIME_BYTES });
  for (const model of MANAGED_MODELS) Object.assign(model, { diskBytes: 1_000_000 });
}
