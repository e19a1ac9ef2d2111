import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256Of } from "../../../providers/builtin/src/install/download";
import { openFile } from "../../../providers/builtin/src/weights/open-file";
import { Safetensors } from "../../../providers/builtin/src/weights/safetensors";
import { parseData } from "../../../training/src/data";
import { withProfile } from "../../../training/src/finish";
import { SETTINGS } from "../../../training/src/recipe";
import { ship } from "../../../training/src/ship";
import { writeJob } from "../../../training/src/trainer";
import { safetensors } from "../../support/safetensors";
import { scratchFolder } from "../../support/tiny-model";

const folder = scratchFolder();
const profile = { version: 1, yesNo: { scale: 0.8, bias: 0.1 } };

test("an adapter ships once, with its profile, after the versions before it", async () => {
  const home = folder();
  for (const name of ["src/catalogue", "assets"]) mkdirSync(join(home, name), { recursive: true });
  const [list, adapter] = [join(home, "src/catalogue/multi-versions.json"), join(home, "new.safetensors")];
  writeFileSync(join(home, "src/web.ts"), 'new URL("../assets/yeanay-multi-1.safetensors")');
  writeFileSync(list, '[{ "sha256": "first" }]');
  writeFileSync(adapter, withProfile(safetensors({ a: [[3], (row) => row] }, SETTINGS.adapter), profile));

  expect([ship(adapter, home), ship(adapter, home)]).toEqual(["yeanay-multi@2", "yeanay-multi@2"]);
  const asset = "yeanay-multi-2.safetensors";
  expect(JSON.parse(readFileSync(list, "utf8"))).toEqual([
    { sha256: "first" },
    { asset, sha256: await sha256Of(adapter), profile },
  ]);
  expect(readFileSync(join(home, "src/web.ts"), "utf8")).toContain(asset);
  const shipped = new Safetensors(openFile(join(home, "assets", asset)));
  expect([...shipped.read("a")]).toEqual([0, 1, 2]);
  shipped.close();
});

test("only the same job finds a run's checkpoint", async () => {
  const workFolder = folder();
  const start = join(workFolder, "start");
  writeFileSync(join(workFolder, "tokenizer.json"), '{"model":{"vocab":[]}}');
  async function outOf({ expected = true, seed = 1, weights = "a" }) {
    writeFileSync(start, weights);
    const line = JSON.stringify({ messages: [{ role: "user", content: "Hi" }], statement: "So.", expected });
    const data = parseData(line).map((examples) => ({ subject: "own", examples }));
    const settings = { ...SETTINGS, seed, steps: 1, rate: 1, chatsAStep: 2 };
    return (await writeJob({ settings, data, start, baseFolder: workFolder, workFolder })).out;
  }
  const outs = [];
  for (const change of [{}, {}, { expected: false }, { seed: 2 }, { weights: "b" }])
    outs.push(await outOf(change));
  expect([outs[0] === outs[1], new Set(outs).size]).toEqual([true, 4]);
});
