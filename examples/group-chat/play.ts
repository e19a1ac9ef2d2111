import type { DecisionClient, Message, Snapshot, Turn } from "yeanay";
import {
  detectPresence,
  findSceneStarts,
  gateAgents,
  type Memory,
  pickSpeakers,
  recallMemories,
  scanLorebook,
} from "yeanay/features";
import * as world from "./world";

/** What the decisions of one turn came to. */
export interface PlayedTurn {
  readonly input: string;
  readonly reply: string;
  readonly present: string[];
  readonly speaker: string;
  readonly prompt: string;
  readonly lore: string[];
  readonly agents: string[];
  readonly recalled: string[];
  readonly sceneStarts: Message[];
  /** Why statements went without an answer. */
  readonly unanswered: string[];
}

/** In turns. */
const SCENE_CHECK_EVERY = 5;

/** Everything that an application would keep in its database, and one turn of its loop. */
export class GroupChat {
  readonly #client: DecisionClient;
  readonly #messages: Message[] = [];
  readonly #memories: Memory[] = [];
  readonly #lastRuns = new Map<string, number>();
  #snapshot: Snapshot | undefined;
  #present = world.characters;
  #sceneStart = 0;
  #checkedId: Message["id"];

  constructor(client: DecisionClient) {
    this.#client = client;
  }

  async play(input: string, reply: string): Promise<PlayedTurn> {
    const messages = this.#messages;
    messages.push({ id: messages.length, role: "user", name: world.user, content: input });
    const options = { messages, user: world.user, characters: world.characters, snapshot: this.#snapshot };

    // The prompt is written for one character, so a first turn finds out who that is.
    const casting = this.#client.turn(options);
    const char = await this.#cast(casting);

    const turn = this.#client.turn({ ...options, char });
    const [prompt, lore, before] = await Promise.all([
      turn.render(world.preset),
      scanLorebook(turn, { entries: world.entries, recursiveScanning: true }),
      gateAgents(turn, this.#agents()),
    ]);
    // Recall is the dearest check, so this application spends it on questions.
    const memories = input.endsWith("?") ? this.#memories : [];
    const { recalled } = await recallMemories(turn, { memories, maxScenes: 1 });

    // A real application would now send the prompt, the lore and the memories to its chat model.
    const message = { id: messages.length, role: "assistant", name: char, content: reply };
    messages.push(message);

    const after = turn.afterReply(message);
    const agents = [...before.run, ...(await gateAgents(after, this.#agents())).run].map(({ id }) => id);
    for (const id of agents) this.#lastRuns.set(id, message.id);
    const sceneStarts =
      messages.length % (2 * SCENE_CHECK_EVERY) === 0 ? await this.#archiveScenes(after) : [];
    this.#snapshot = after.snapshot();

    return {
      input,
      reply,
      present: this.#present.map(({ name }) => name),
      speaker: char,
      prompt,
      lore: lore.active.map(({ id }) => id),
      agents,
      recalled: recalled.map(({ memory }) => memory.summary),
      sceneStarts,
      unanswered: [...casting.report(), ...after.report()].flatMap(({ reason }) => reason ?? []),
    };
  }

  async #cast(turn: Turn): Promise<string> {
    const { characters } = world;
    // The whole cast may speak, so that a wrong answer about presence silences nobody.
    const [{ present }, { speakers }] = await Promise.all([
      detectPresence(turn, { characters, present: this.#present }),
      pickSpeakers(turn, { characters }),
    ]);
    this.#present = present;
    // Without an answer, they take turns.
    const nextInLine = this.#present[(this.#messages.length >> 1) % this.#present.length];
    return (speakers[0] ?? nextInLine)?.name ?? "Narrator";
  }

  #agents(): ((typeof world.agents)[number] & { lastRunMessageId?: number })[] {
    return world.agents.map((agent) => ({ ...agent, lastRunMessageId: this.#lastRuns.get(agent.id) }));
  }

  /** Turns each scene that has ended into a memory. After a failed check, the next one covers its messages. */
  async #archiveScenes(turn: Turn): Promise<Message[]> {
    const options = { afterMessageId: this.#checkedId, count: 200 };
    const { decided, starts } = await findSceneStarts(turn, options);
    if (decided) this.#checkedId = this.#messages.at(-1)?.id;
    for (const start of starts) {
      const end = this.#messages.indexOf(start);
      // A real application would have a chat model write the summary.
      const lines = this.#messages.slice(this.#sceneStart, end).map(({ content }) => content);
      this.#memories.unshift({ summary: lines.slice(0, 4).join(" ") });
      this.#sceneStart = end;
    }
    return starts;
  }
}
