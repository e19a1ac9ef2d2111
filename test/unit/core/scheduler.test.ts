import { expect, test } from "vitest";
import { Scheduler } from "../../../src/policy/scheduler";
import { CANCELLED, Scope } from "../../../src/policy/scope";

test("calls that are held to a share take turns with one that came later", async () => {
  const [scheduler, order] = [new Scheduler(() => 2), [] as string[]];
  const call = (name: string, count: number) =>
    scheduler.run({
      requests: Array(count).fill(async () => void order.push(name)),
      scope: new Scope(),
      maxInFlight: 1,
    });
  await Promise.all([call("a", 20), call("b", 20), call("c", 1)]);
  expect([order.length, order.indexOf("c")]).toEqual([41, 2]);
});

test("a full queue refuses, and cancelled requests leave it at once", async () => {
  const [scheduler, scope] = [new Scheduler(() => 1), new Scope()];
  let started = 0;
  const waiting = scheduler.run({ requests: Array(10_001).fill(async () => void started++), scope });
  const one = () => scheduler.run({ requests: [async () => {}], scope: new Scope() });
  const refused = one();
  scope.stop(CANCELLED);
  await expect(refused).rejects.toMatchObject({ reason: "over_budget" });
  await Promise.all([waiting, waiting.then(one)]);
  expect(started).toBe(1);
});
