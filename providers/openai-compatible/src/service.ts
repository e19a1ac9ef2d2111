import type { Service } from "yeanay/internal";

export const OPENAI_HOST = /(?:^|\.)api\.openai\.com$/;

const KEY_VARIABLES = new Map([
  ["https://api.openai.com", ["OPENAI_API_KEY"]],
  ["https://openrouter.ai", ["OPENROUTER_API_KEY"]],
]);

export const CHAT_SERVICE: Service = {
  // A key in the environment goes only to the service that issued it.
  keyVariables: ({ origin }) => KEY_VARIABLES.get(origin) ?? [],
  endpointPath(path: string): string {
    if (path.endsWith("/chat/completions")) return path;
    const base = path.replace(/\/(?:systemone|completions|models)$/, "");
    // Some services have a version of their own, such as /v1beta/openai.
    return `${base}${/\/v\d+[a-z\d]*(?:\/|$)/.test(base) ? "" : "/v1"}/chat/completions`;
  },
  endpointAdvice:
    "If it runs a decision model, use systemOne(), typesafe() or openrouter() instead. Otherwise check baseUrl.",
};
