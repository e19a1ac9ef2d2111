import type { Agent, LoreEntry } from "yeanay/features";

export const user = "Sam";

export const characters = [
  { name: "Mira", description: "A thief." },
  { name: "Dorn", description: "A soldier." },
  { name: "Ilse", description: "A healer." },
];

export const preset = `Write {{char}}'s next line.
{{#if decision:"A fight is going on."}}Keep it short and fast.{{else}}Take your time.{{/if}}`;

export const entries = [
  { id: "world", constant: true, content: "Ardmere is a river kingdom." },
  { id: "abbey", keys: ["abbey"], sticky: 1, content: "The abbey guards the Heron Bell." },
  { id: "bell", keys: ["bell"], content: "The Heron Bell calms floods." },
  {
    id: "wolves",
    keys: ["wolf", "wolves"],
    scanDepth: 2,
    decisionMode: "require",
    decisionStatement: "Wolves are attacking.",
    content: "Ardmere's wolves fear fire.",
  },
] satisfies LoreEntry[];

export const agents = [
  {
    id: "wounds",
    phase: "post_processing",
    activationKeywords: ["blood", "bite", "arm"],
    activationScanDepth: 2,
    activationQuestion: "Someone is hurt.",
  },
  { id: "journal", phase: "parallel", runInterval: 10 },
] satisfies Agent[];

/** What Sam types, and what stands in for a chat model's reply. */
export const script: readonly (readonly [input: string, reply: string])[] = [
  ["We all sit in the inn. Mira, what's the job?", "We fetch a bell from the abbey."],
  ["Is the door locked, Mira?", "Yes. The password is heron."],
  ["@Dorn, are you coming?", "If my knee allows."],
  ["Ilse, can you heal that knee?", "Not in one night."],
  ["Are there wolves on that road?", "Only in winter."],
  ["The next morning, we enter the forest.", "Stay on the path."],
  ["Dorn, what was that noise?", "Something large."],
  ["Wolves leap at us! I draw my sword.", "Back to back!"],
  ["One sinks its teeth into my arm.", "That bite is deep!"],
  ["The pack flees. Ilse, help me.", "Hold still."],
  ["Dorn turns back and goes home.", "We will miss him."],
  ["Two days later, we reach the abbey.", "There is the door."],
  ["Mira, what was the password?", "Heron."],
  ["The door swings open.", "Quietly, now."],
  ["@Ilse, light the lamp.", "There."],
  ["Mira, can you lift the bell?", "Just about."],
  ["A week later, we are back at the inn.", "I need a bath."],
  ["Dorn walks in. Dorn, how is the knee?", "Better."],
  ["Ilse, will my arm scar?", "A little."],
  ["I raise my cup to you all.", "To us!"],
];
