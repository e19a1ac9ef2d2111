import * as z from "zod/mini";
import { isObject } from "../validation/is-object";

// By shape, since each CommonJS entry holds its own copy of the class.
export const clientSchema = z.custom(
  (value) => isObject(value) && "decide" in value && "turn" in value,
  "expected a DecisionClient",
);
