import { Template } from "@huggingface/jinja";
import { type ChatMessage, ProviderError } from "yeanay/provider";
import type { EngineInfo, Piece } from "../engine/engine";

/** For a GGUF that carries no template. */
const PLAIN_TEMPLATE =
  "{% for message in messages %}{{ message.role | title }}: {{ message.content }}\n{% endfor %}Assistant:";
const PLACEHOLDER = "\u{E000}";

/** A model's own prompt format. Its template is run on placeholders, so that chat text never passes through it. */
export class ChatFormat {
  readonly #info: EngineInfo;
  readonly #frames = new Map<string, string[]>();

  constructor(info: EngineInfo) {
    this.#info = info;
  }

  /** The messages between the template's own text, ending where the model's reply begins. */
  pieces(messages: readonly ChatMessage[], think: boolean): Piece[] {
    const roles = messages.map(({ role }) => role);
    const key = `${roles}:${think}`;
    const frame = this.#frames.get(key) ?? this.#render(roles, think);
    this.#frames.set(key, frame);
    return frame.flatMap((text, index) => [
      { text, control: true },
      ...messages.slice(index, index + 1).map(({ content }) => ({ text: content })),
    ]);
  }

  #render(roles: readonly string[], think: boolean): string[] {
    const { chatTemplate = PLAIN_TEMPLATE, bos, eos } = this.#info;
    try {
      const frame = new Template(chatTemplate)
        .render({
          messages: roles.map((role) => ({ role, content: PLACEHOLDER })),
          add_generation_prompt: true,
          bos_token: bos,
          eos_token: eos,
          // Templates differ in the name of the switch. When thinking is allowed, each keeps its own default.
          ...(!think && { enable_thinking: false, thinking: false }),
        })
        .split(PLACEHOLDER);
      if (frame.length !== roles.length + 1) throw new Error("it does not show each message once");
      return frame;
    } catch (error) {
      throw new ProviderError(
        "unknown_model",
        `The model's chat template cannot be used (${(error as Error).message}). Try another GGUF.`,
      );
    }
  }
}
