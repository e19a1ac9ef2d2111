/** Where nothing below can be had, calls that lie this few `await`s apart still travel together. */
const MICROTASKS = 100;

// Taken now, before a test fakes them. A runner that has done so already leaves its clock on the fake.
const nextTick = globalThis.process?.nextTick;
const hasNextTick = typeof nextTick === "function" && !("clock" in nextTick);
const { MessageChannel } = globalThis;

/** Resolves once every chain of `await`s has run out. It uses no timer, so a host's fake timers cannot stall it. */
export async function endOfTick(): Promise<void> {
  // Node runs a callback that a microtask queued only after all other microtasks.
  for (let count = 0; count < MICROTASKS; count++) await undefined;
  if (hasNextTick) return new Promise((resolve) => nextTick(resolve));
  if (!MessageChannel) return;
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
}
