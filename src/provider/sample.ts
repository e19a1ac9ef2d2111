import type { YesNoQuestion } from "../questions/question";
import type { ChatState } from "../window/state";

/** A fixed chat and a statement that is true of it, for tests and warm-ups, which never send the user's chat. */
export const SAMPLE: { readonly state: ChatState; readonly question: YesNoQuestion } = {
  state: {
    kind: "chat",
    messages: [
      { role: "assistant", name: "Innkeeper", content: "Come in out of the rain. What can I do for you?" },
      { role: "user", name: "Traveller", content: "How much is a room for one night?" },
    ],
  },
  question: { kind: "yesNo", text: "The latest message asks about a price." },
};
