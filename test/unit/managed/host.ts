// A host in a process of its own, for tests that kill it: `host.ts <source pin> install|ask|stay|hurry`.
import { builtin, installModel, planInstall } from "@yeanay/builtin";
import { DecisionClient } from "yeanay";
import { pinStandIns } from "./pins";

const [source = "", task] = process.argv.slice(2);
pinStandIns(JSON.parse(source));

if (task === "install") {
  const plan = await planInstall("open-jev-2b");
  console.log(JSON.stringify(plan.ok ? await installModel(plan) : plan));
} else {
  const client = new DecisionClient({ provider: builtin({ model: "open-jev-2b" }) });
  if (task !== "hurry") await client.ready();
  const answer = await client.ask("It rains.", {
    state: "Rain.",
    deadlineMs: task === "hurry" ? 3_000 : 30_000,
  });
  console.log(JSON.stringify(answer));
  if (task === "stay") setInterval(() => {}, 1_000);
}
