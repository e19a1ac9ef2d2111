// The wordings were chosen by trying them on the built-in model: see docs/feature-accuracy.md before changing one.

export function speakerStatement(name: string): string {
  return `${name} has a reason to reply now.`;
}

export function presenceStatement(name: string): string {
  return `${name} is bodily in the scene or arriving now, not merely mentioned.`;
}

export const LATEST_STARTS_SCENE = "The latest message starts a new scene.";

export function numberedSceneStatement(number: number): string {
  return `Message ${number} starts a new scene: a new place, a time jump, other characters elsewhere, a separator or a change of viewpoint. A change of mood, or talk while walking, is no new scene.`;
}

export function quotedMemoryStatement(memory: string, responders: string): string {
  return `This memory helps ${responders} answer the latest message: ${memory}`;
}

export function numberedMemoryStatement(number: number, responders: string): string {
  return `Memory ${number} helps ${responders} answer the latest message. Sharing a word with it is not enough.`;
}
