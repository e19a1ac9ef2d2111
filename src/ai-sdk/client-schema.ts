import * as z from "zod/mini";

// By shape, since each CommonJS entry holds its own copy of the class.
export const clientSchema = z.custom(
  (value) => value instanceof Object && "decide" in value && "turn" in value,
  "expected a DecisionClient",
);
