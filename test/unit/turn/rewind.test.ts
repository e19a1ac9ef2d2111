import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DecisionClient, type Message, type Snapshot, type TurnOptions } from "yeanay";
import { scanLorebook } from "yeanay/features";
import { scriptedProvider } from "yeanay/testing";
import stored from "../../fixtures/snapshots-v1.json";

const BEFORE = `{{incvar::turns}} {{addvar::log::{{input}};}}{{log}} {{getvar::replies}} {{getvar::last}}
{{#if decision:"wolf" sticky:2 cooldown:1}}wolf{{/if}} {{#if decision:"storm" until:"continue"}}storm{{/if}} {{#if decision:"gift" sticky:3}}gift{{/if}}`;
const AFTER = '{{incvar::replies}}{{#if decision:"gift" sticky:3}}{{setvar::last::{{turns}}}}{{/if}}';
const ENTRIES = [{ id: 0, keys: ["wolf"], sticky: 1, cooldown: 2, ephemeral: 4, content: "Lore." }];

/** A statement is true if the newest message holds it. */
const provider = scriptedProvider(
  {},
  { otherwise: ({ text }, state) => state.kind === "chat" && state.messages.at(-1)?.content.includes(text) },
);
const client = new DecisionClient({ provider, cache: false });

interface Host {
  readonly ids: boolean;
  /** Whether it decides after the reply in another process. */
  readonly isSplit: boolean;
  /** How many of the newest messages it passes. */
  readonly passes: number;
}

/** A host that keeps one snapshot for its chat. */
class Chat {
  messages: Message[] = [];
  snapshot: string | undefined;
  /** The swipes of each reply, by its index. */
  readonly swipes: Message[][] = [];
  #count = 0;
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  message(role: string, content: string): Message {
    return { role, content, ...(this.#host.ids && { id: `m${this.#count++}` }) };
  }

  turn(options: Partial<TurnOptions> = {}) {
    return client.turn({
      messages: this.messages.slice(-this.#host.passes),
      snapshot: this.snapshot,
      ...options,
    });
  }

  async generate(reply?: Message): Promise<string> {
    let turn = this.turn();
    const [prompt, lore] = await Promise.all([
      turn.render(BEFORE),
      scanLorebook(turn, { entries: ENTRIES, scanDepth: 1 }),
    ]);
    this.snapshot = JSON.stringify(turn.snapshot());
    if (reply) {
      this.messages.push(reply);
      turn = this.#host.isSplit ? this.turn({ phase: "afterReply" }) : turn.afterReply(reply);
      await turn.render(AFTER);
      this.snapshot = JSON.stringify(turn.snapshot());
    }
    return prompt + lore.texts.join();
  }

  async reply(word: string, isSwipe = false): Promise<string> {
    const [at, reply] = [
      this.messages.length,
      this.message("assistant", `A ${word}, number ${this.#count++}.`),
    ];
    this.swipes[at] = [...((isSwipe && this.swipes[at]) || []), reply];
    return this.generate(reply);
  }
}

/** What the next prompt is for someone who played these messages straight through. */
async function replayed(messages: readonly Message[]): Promise<string> {
  const chat = new Chat({ ids: true, isSplit: false, passes: Number.POSITIVE_INFINITY });
  for (const { role, content } of messages) {
    const message = chat.message(role, content as string);
    if (role === "user") chat.messages.push(message);
    else await chat.generate(message);
  }
  return chat.generate();
}

const word = fc.constantFrom("wolf", "storm", "gift", "continue", "rain");
const step = fc.record({
  action: fc.constantFrom(
    "send",
    "send",
    "send",
    "send",
    "swipe",
    "earlier swipe",
    "edit",
    "delete",
    "continue",
  ),
  said: word,
  replied: word,
  count: fc.integer({ min: 1, max: 4 }),
});

async function play(
  chat: Chat,
  { action, said, replied, count }: { action: string; said: string; replied: string; count: number },
) {
  const { messages } = chat;
  const last = messages.at(-1);
  if (action === "send" || !last) messages.push(chat.message("user", said));
  else if (action === "earlier swipe")
    return void messages.splice(-1, 1, chat.swipes[messages.length - 1]?.at(-count) ?? last);
  else if (action === "continue") {
    await chat.generate();
    return void Object.assign(last, { content: `${last.content} And more.` });
  } else
    messages.length =
      action === "delete" ? Math.max(1, messages.length - 1 - 2 * count) : messages.length - 1;
  if (action === "edit" && last) messages.splice(-1, 1, { ...(messages.at(-1) as Message), content: said });
  const expected = await replayed(messages);
  expect(await chat.reply(replied, action === "swipe")).toBe(expected);
}

describe.each([true, false])("with ids: %s", (ids) => {
  test.each([
    { isSplit: false, passes: Number.POSITIVE_INFINITY },
    { isSplit: true, passes: Number.POSITIVE_INFINITY },
    { isSplit: true, passes: 6 },
  ])("edits, swipes, deletions and continues give what a fresh replay does, for %j", async (host) => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), async (steps) => {
      const chat = new Chat({ ids, ...host });
      for (const one of steps) await play(chat, one);
    });
    await fc.assert(property, {
      seed: 20_270_101,
      numRuns: Number(process.env.RUNS ?? 15),
      endOnFailure: true,
    });
  });

  async function chatOf(turns: number) {
    const chat = new Chat({ ids, isSplit: false, passes: Number.POSITIVE_INFINITY });
    for (let turn = 0; turn < turns; turn++) {
      chat.messages.push(chat.message("user", "continue"));
      await chat.reply("rain");
    }
    return chat;
  }

  test("20 turns can be deleted; beyond that it starts afresh and says so", async () => {
    const chat = await chatOf(40);
    expect(chat.snapshot?.length).toBeLessThan(6_000);
    chat.messages.length = 39;
    expect([await chat.turn().render("{{incvar::turns}}"), chat.turn().problems()]).toEqual(["20", []]);
    for (const length of [37, 9, 1]) {
      chat.messages.length = length;
      expect([await chat.turn().render("{{incvar::turns}}"), chat.turn().problems()]).toMatchObject([
        "1",
        [{ code: "rewound_too_far" }],
      ]);
    }
  });

  test("an exchange that is deleted in the middle is taken out of the counts, and a hidden one is not", async () => {
    const chat = await chatOf(6);
    chat.messages.splice(4, 2);
    chat.messages = [
      ...chat.messages.map((message, at) => ({ ...message, hidden: at < 4 })),
      chat.message("user", "next"),
    ];
    expect(await chat.turn().render("{{incvar::turns}} {{replies}}")).toBe("6 5");
  });

  test("a continue that added nothing is no turn, where the host names it", async () => {
    const chat = await chatOf(2);
    const turn = chat.turn({ generation: "continue" });
    expect(await turn.render("{{incvar::turns}}")).toBe("3");
    chat.messages.push(chat.message("user", "next"));
    expect(await chat.turn({ snapshot: turn.snapshot() }).render("{{incvar::turns}}")).toBe("3");
  });

  const started = async (host: Partial<Host> = {}, reply = "Hello.") => {
    const chat = new Chat({ ids, isSplit: false, passes: Number.POSITIVE_INFINITY, ...host });
    chat.messages.push(chat.message("user", "hi"));
    await chat.generate(chat.message("assistant", reply));
    return chat;
  };
  const next = (chat: Chat) => {
    chat.messages.push(chat.message("user", "next"));
    return chat.turn().render("{{incvar::turns}} {{getvar::replies}} {{getvar::last}}");
  };

  test("going far back is noticed also where only the newest messages are passed", async () => {
    const chat = await started({ passes: 6 });
    for (let turn = 0; turn < 50; turn++) {
      chat.messages.push(chat.message("user", `Line ${turn}.`));
      await chat.reply("rain");
    }
    chat.messages = [...chat.messages.slice(0, 10), chat.message("user", "Back.")];
    expect(await chat.turn().render("{{incvar::turns}}")).toBe("1");
    expect(chat.turn().problems()).toMatchObject([{ code: "rewound_too_far" }]);
  });

  test("a tool loop's reply is one turn, also in another process", async () => {
    const chat = await started({ isSplit: true });
    chat.messages.push(chat.message("user", "Look it up."));
    await chat.generate();
    chat.messages.push(
      chat.message("assistant", "Let me check."),
      chat.message("tool", "ok"),
      chat.message("assistant", "A gift."),
    );
    for (const job of [AFTER, AFTER, "{{setvar::other::1}}"]) {
      const turn = chat.turn({ phase: "afterReply" });
      await turn.render(job);
      chat.snapshot = JSON.stringify(turn.snapshot());
    }
    expect([await next(chat), await chat.turn().render("{{other}}")]).toEqual(["3 2 2", "1"]);
  });

  test.each([1, 2])(
    "what is decided after %i continuations belongs to the reply's own turn",
    async (count) => {
      const chat = await started();
      for (const added of [" A gift.", " No more."].slice(0, count)) {
        const turn = chat.turn({ generation: "continue" });
        await turn.afterReply(added).render(AFTER);
        chat.snapshot = JSON.stringify(turn.snapshot());
        Object.assign(chat.messages[1] as Message, { content: chat.messages[1]?.content + added });
      }
      expect(await next(chat)).toBe("2 1 1");
    },
  );

  test("in a group, editing one reply keeps the next one's turn, and deleting that takes it back", async () => {
    const chat = await started();
    await chat.reply("gift");
    Object.assign(chat.messages[1] as Message, { content: "Hello. (Edited.)" });
    expect(await next(chat)).toBe("3 2 2");
    chat.messages.splice(1, 3, { ...(chat.messages[1] as Message), content: "Hello." });
    expect(await next(chat)).toBe("2 1");
  });

  test("swipes with the same header, footer and length are told apart", async () => {
    const framed = (word: string) => `${"[Tavern] ".repeat(10)}${word}${" [HP 10]".repeat(10)}`;
    const chat = await started({}, framed("gift"));
    const first = chat.messages.pop() as Message;
    await chat.generate(chat.message("assistant", framed("slap")));
    chat.messages[1] = first;
    expect(await next(chat)).toBe("2 1 1");
  });

  test.each([2, 0])("messages that are given new ids from index %i on keep their turns", async (from) => {
    const chat = await started();
    await play(chat, { action: "send", said: "rain", replied: "gift", count: 1 });
    chat.messages = chat.messages.map((message, at) => (at < from ? message : { ...message, id: `db${at}` }));
    expect(await next(chat)).toBe("3 2 2");
    chat.messages.length = 3;
    expect(await chat.turn().render("{{incvar::turns}}")).toBe("2");
  });

  test.each([3, 6])(
    "a SillyTavern timer that starts on turn %i counts the messages that scrolled out",
    async (start) => {
      const chat = new Chat({ ids, isSplit: false, passes: 6 });
      const active = [];
      for (let at = 1; at <= 12; at++) {
        chat.messages.push(chat.message("user", at === start ? "wolf" : `Line ${at}.`));
        const turn = chat.turn();
        const entries = [{ id: 1, keys: ["wolf"], sticky: 5, content: "Lore." }];
        if ((await scanLorebook(turn, { dialect: "sillytavern", scanDepth: 1, entries })).active.length)
          active.push(at);
        chat.snapshot = JSON.stringify(turn.snapshot());
        chat.messages.push(chat.message("assistant", `Reply ${at}.`));
      }
      expect(active).toEqual([start, start + 1, start + 2]);
    },
  );

  test("a chat whose old messages were summed up goes on", async () => {
    const chat = await chatOf(40);
    chat.messages = [
      chat.message("assistant", "A summary."),
      ...chat.messages.slice(-4),
      chat.message("user", "next"),
    ];
    expect(await chat.turn().render("{{incvar::turns}}")).toBe("41");
  });
});

test.each([4, 5, 6, 21])(
  '"continue" counts each time, in the last %i messages and without ids',
  async (passes) => {
    const chat = new Chat({ ids: false, isSplit: false, passes });
    for (let turn = 1; turn <= 30; turn++) {
      chat.messages.push(chat.message("user", "continue"));
      expect(Number.parseInt(await chat.reply("rain"), 10)).toBe(turn);
    }
  },
);

describe.each(stored.chats)("a snapshot of version 1 (%#)", ({ messages, snapshot: json }) => {
  const snapshot = JSON.stringify(json);
  const noes = new DecisionClient({
    provider: scriptedProvider({ M: "none of these" }, { otherwise: false }).when("M", "none of these"),
  });
  const later = (count: number) =>
    Array.from({ length: count }, (_, at) => ({
      role: at % 2 ? "user" : "assistant",
      content: `Later ${at}.`,
      id: "id" in (messages[0] ?? {}) ? `l${at}` : undefined,
    }));
  async function play(added: number, from: Snapshot | string) {
    const turn = noes.turn({ messages: [...messages, ...later(added)], snapshot: from });
    const text = await turn.render(`${stored.template}{{log}}`);
    const { texts } = await scanLorebook(turn, { entries: stored.entries, scanDepth: 1 });
    return { result: `${text} ${texts.length} ${turn.problems().length}`, snapshot: turn.snapshot() };
  }

  test("opens whole, for a swipe, for the next turns, and for going back to its own", async () => {
    expect((await play(0, snapshot)).result).toBe("3+Lsadxxx 2 0");
    let last: Snapshot | string = snapshot;
    const results = [];
    for (const added of [2, 4, 6, 0]) {
      const played = await play(added, last);
      results.push(played.result);
      last = played.snapshot;
    }
    expect(results).toEqual(["4+Lsadxxxx 2 0", "5+Lsadxxxxx 2 0", "6-Lxxxxxx 0 0", "3+Lsadxxx 2 0"]);
  });
});
