/**
 * Works on up to `most` items at once, and gives the results in order, each as soon as it is next. A slow source
 * holds back no result. Once `signal` aborts it takes no further item, and gives the results of those it has taken.
 */
export async function* inOrder<Item, Result>(
  items: Iterable<Item> | AsyncIterable<Item>,
  most: number,
  signal: AbortSignal,
  work: (item: Item, index: number) => Promise<Result>,
): AsyncGenerator<Result, void> {
  const started: Promise<Result>[] = [];
  let isTaking = true;
  let [wakeReader, wakeTaker] = [(): void => {}, (): void => {}];
  const add = (result: Promise<Result>): void => {
    // It is awaited in its turn, and must not count as unhandled until then.
    result.catch(() => {});
    started.push(result);
    wakeReader();
  };
  const stopTaking = (): void => {
    isTaking = false;
    wakeReader();
    wakeTaker();
  };
  const take = async (): Promise<void> => {
    let index = 0;
    for await (const item of items) {
      if (!isTaking) break;
      add(work(item, index++));
      while (isTaking && started.length >= most)
        await new Promise<void>((resolve) => {
          wakeTaker = resolve;
        });
      if (!isTaking) break;
    }
  };
  if (signal.aborted) return;
  signal.addEventListener("abort", stopTaking);
  take()
    .catch((error) => add(Promise.reject(error)))
    .finally(stopTaking);
  try {
    while (isTaking || started.length > 0) {
      if (!started[0])
        await new Promise<void>((resolve) => {
          wakeReader = resolve;
        });
      else {
        const result = await started[0];
        started.shift();
        wakeTaker();
        yield result;
      }
    }
  } finally {
    signal.removeEventListener("abort", stopTaking);
    stopTaking();
  }
}
