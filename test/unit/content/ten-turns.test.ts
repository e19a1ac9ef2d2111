import { systemOne } from "@yeanay/systemone";
import { expect, test } from "vitest";
import { DecisionClient, type Message, type Snapshot } from "yeanay";
import { readCard, readLorebook, readPreset, renderPreset, scanLorebook } from "yeanay/features";
import { FILES } from "../../support/content";

const LINES = [
  "Hi.",
  "I draw my sword and fight.",
  "On.",
  "On again.",
  "It rains.",
  "I am hurt.",
  "Rest.",
  "Walk.",
  "Ride.",
  "Sleep.",
];
const CUES = { "A fight starts.": "fight", "It rains.": "rains", "Sam is hurt.": "hurt" };

test.each(Object.entries(FILES))(
  "%s: ten turns, a swipe and a deletion, each in one request",
  async (_, files) => {
    let requests = 0;
    const fetch = async (input: RequestInfo | URL, init?: RequestInit) => {
      const request = new Request(input, init);
      if (request.method !== "POST") return new Response(null, { status: 404 });
      requests++;
      const { state, questions } = (await request.json()) as {
        state: { recent_messages: { content: string }[] };
        questions: Record<string, { instructions: keyof typeof CUES }>;
      };
      const newest = state.recent_messages.at(-1)?.content ?? "";
      const answers = Object.entries(questions).map(([id, { instructions }]) => [
        id,
        { type: "noul", noul: newest.includes(CUES[instructions]) ? 0.9 : 0.1 },
      ]);
      return Response.json({ answers: Object.fromEntries(answers) });
    };
    const client = new DecisionClient({
      provider: systemOne({ baseUrl: "https://decide.example", fetch }),
      user: "Sam",
    });
    const card = readCard(files.card);
    const [preset, book] = [readPreset(files.preset), readLorebook(files.book)];
    expect([card.problems, preset.problems, book.problems]).toEqual([[], [], []]);
    const characters = [card.character];
    const greeting = await client.turn({ messages: [], characters }).render(card.greetings[0] ?? "");
    expect(greeting).toBe("Hello, Sam.");

    let snapshot: Snapshot | undefined;
    const play = async (messages: Message[]): Promise<string> => {
      requests = 0;
      const turn = client.turn({ messages, characters, snapshot, random: () => 0, now: 0, timeZone: "UTC" });
      const lore = [book, card.book].map((one) => scanLorebook(turn, one));
      const prompt = await renderPreset(turn, preset, { lore });
      snapshot = turn.snapshot();
      expect(requests).toBeLessThanOrEqual(1);
      expect(turn.problems()).toEqual([]);
      expect(turn.report().filter(({ reason }) => reason)).toEqual([]);
      expect(prompt.slice(-messages.length)).toEqual(messages);
      const text = prompt.map(({ content }) => content).join("\n");
      expect(text).not.toMatch(/\{\{|\}\}|<USER>/);
      return text;
    };

    const messages: Message[] = [{ role: "assistant", content: greeting }];
    const prompts: string[] = [];
    for (const line of LINES) {
      messages.push({ role: "user", content: line });
      prompts.push(await play([...messages]));
      expect(requests).toBe(1);
      if (prompts.length === 3) expect(await play([...messages])).toBe(prompts[2]);
      messages.push({ role: "assistant", content: `Reply ${prompts.length}.` });
    }
    const turnsWith = (text: string) =>
      prompts.flatMap((prompt, at) => (prompt.includes(text) ? at + 1 : []));
    expect(turnsWith("Fight, Sam!")).toEqual([2, 3]);
    expect(turnsWith("Sam's sword is cursed.")).toEqual([2, 3]);
    expect(turnsWith("The ford floods.")).toEqual([5]);
    expect(turnsWith("She frets.")).toEqual([6]);
    expect(turnsWith("A rumour.")).toHaveLength(10);
    expect(turnsWith("Turn 7, die 1")).toEqual([7]);
    expect(await play(messages.slice(0, 6))).toBe(prompts[2]);
  },
);
