// Each statement has a full wording for models that take a batch, and a brief one for those that read each
// statement apart, which pay for every word and are often small. The built-in models were trained on the brief ones,
// so changing one means training it again.

export function speakerStatement(name: string, brief: boolean): string {
  return brief
    ? `${name} has a reason to reply now.`
    : `${name} has a clear reason to answer the latest message now.`;
}

export function presenceStatement(name: string, brief: boolean): string {
  return brief
    ? `${name} is present.`
    : `${name} is in the scene in person, or is arriving now, and is not merely mentioned.`;
}

export const LATEST_STARTS_SCENE = "The latest message is a scene change.";

export function numberedSceneStatement(number: number): string {
  return `Message ${number} starts a new scene: a new place, a time jump, other characters elsewhere, a separator or a change of viewpoint. A change of mood, or talk while walking, is no new scene.`;
}

export function quotedMemoryStatement(memory: string, responders: string): string {
  return `This memory helps ${responders} answer the latest message: ${memory}`;
}

export function numberedMemoryStatement(number: number, responders: string): string {
  return `Memory ${number} helps ${responders} answer the latest message. Sharing a word with it is not enough.`;
}
