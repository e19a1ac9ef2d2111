import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import { YeanayError } from "../validation/errors";

export type Parent = Pick<Command, "command">;

export function usageError(message: string): YeanayError {
  return new YeanayError("invalid_option", message);
}

export function toNumber(text: string): number {
  if (!text.trim() || !Number.isFinite(Number(text)))
    throw new InvalidArgumentError("Expected a number, with a point for decimals.");
  return Number(text);
}

export function toShare(text: string): number {
  const share = toNumber(text);
  if (share < 0 || share > 1) throw new InvalidArgumentError("Expected a number from 0 to 1.");
  return share;
}

/** Gathers a flag that is given once for each `name=value`. */
export function toPairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Expected name=value.");
  return { ...earlier, [name]: value };
}

export function toList(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function withoutUndefined<T extends object>(values: T): Partial<T> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<T>;
}
