import type { ProviderSettings } from "../provider/contract";
import type { Answer } from "../questions/answer";
import type { Call, Dispatcher } from "./dispatcher";
import { callSafely } from "./events";

type Attributes = Record<string, string | number | boolean | undefined>;

/** What we use of an OpenTelemetry tracer, so that a host without one needs no package. */
export interface Tracer {
  startSpan(
    name: string,
    options: { kind: number; attributes: Attributes },
  ): {
    setAttributes(attributes: Attributes): unknown;
    setStatus(status: { code: number; message?: string }): unknown;
    end(): unknown;
  };
}

const KIND = { internal: 0, client: 2 };
const STATUS_ERROR = 2;

/** Runs a call to one provider in a span, which holds no chat text and no statement. A tracer that throws changes nothing. */
export async function traced(
  tracer: Tracer,
  { id, model, runtime }: Pick<Dispatcher, "id" | "model"> & Pick<ProviderSettings, "runtime">,
  call: Call,
  ask: (call: Call) => Promise<Answer[]>,
): Promise<Answer[]> {
  let span: ReturnType<Tracer["startSpan"]> | undefined;
  const attributes = {
    "gen_ai.operation.name": "decision",
    "gen_ai.provider.name": id,
    "gen_ai.request.model": model,
    "yeanay.call.id": call.id,
    "yeanay.questions": call.questions.length,
  };
  callSafely(
    (kind) => {
      span = tracer.startSpan(`decision ${model ?? id}`, { kind, attributes });
    },
    runtime ? KIND.internal : KIND.client,
  );
  const usage: Record<string, number> = {};
  const answers = await ask({
    ...call,
    onRequest(request) {
      const { inputTokens: input, outputTokens: output } = request.usage;
      for (const [side, tokens] of Object.entries({ input, output })) {
        const name = `gen_ai.usage.${side}_tokens`;
        if (tokens !== undefined) usage[name] = (usage[name] ?? 0) + tokens;
      }
      return call.onRequest?.(request);
    },
  });
  callSafely(
    (failures) => {
      span?.setAttributes({
        ...usage,
        "gen_ai.response.model": answers.find((answer) => answer.model)?.model,
        "yeanay.unanswered": failures.length,
        "error.type": failures[0]?.reason,
      });
      if (failures[0]) span?.setStatus({ code: STATUS_ERROR, message: failures[0].message });
      span?.end();
    },
    answers.filter(({ status }) => status === "unanswered"),
  );
  return answers;
}
