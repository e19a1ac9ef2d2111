import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Safetensors } from "../../../providers/builtin/src/convert/safetensors";
import { sha256Of } from "../../../providers/builtin/src/install/download";
import { parseData } from "../../../training/src/data";
import { withProfile } from "../../../training/src/finish";
import { SETTINGS } from "../../../training/src/recipe";
import { ship } from "../../../training/src/ship";
import { writeJob } from "../../../training/src/trainer";
import { ADAPTER_HEADER, safetensors } from "../../support/safetensors";
import { scratchFolder } from "../../support/tiny-model";

const folder = scratchFolder();
const profile = { version: 1, yesNo: { scale: 0.8, bias: 0.1 } };

test("an adapter ships once, with its profile, after the versions before it", async () => {
  const home = folder();
  for (const name of ["src", "assets"]) mkdirSync(join(home, name));
  const [list, adapter] = [join(home, "src/default-versions.json"), join(home, "new.safetensors")];
  writeFileSync(list, '[{ "sha256": "first" }]');
  writeFileSync(adapter, withProfile(safetensors({ a: [[3], (row) => row] }, ADAPTER_HEADER), profile));

  expect([ship(adapter, 1, home), ship(adapter, 1, home)]).toEqual(["yeanay-360m@2", "yeanay-360m@2"]);
  const asset = "yeanay-360m-2.safetensors";
  expect(JSON.parse(readFileSync(list, "utf8"))).toEqual([
    { sha256: "first" },
    { asset, sha256: await sha256Of(adapter), layers: 1, profile },
  ]);
  const shipped = new Safetensors(join(home, "assets", asset));
  expect([...shipped.read("a")]).toEqual([0, 1, 2]);
  shipped.close();
});

test("only the same job finds a round's checkpoint", async () => {
  const workFolder = folder();
  const start = join(workFolder, "start");
  async function outOf({ expected = true, seed = 1, weights = "a" }) {
    writeFileSync(start, weights);
    const line = JSON.stringify({ messages: [{ role: "user", content: "Hi" }], statement: "So.", expected });
    const data = parseData(line).map((examples) => ({ theme: "own", examples }));
    const settings = { ...SETTINGS, seed, steps: 1, rates: [1, 0] as const };
    return (await writeJob({ settings, data, start, baseFolder: "", workFolder })).out;
  }
  const outs = [];
  for (const change of [{}, {}, { expected: false }, { seed: 2 }, { weights: "b" }])
    outs.push(await outOf(change));
  expect([outs[0] === outs[1], new Set(outs).size]).toEqual([true, 4]);
});
