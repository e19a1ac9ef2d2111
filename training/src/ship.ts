import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MULTI_MODEL } from "../../providers/builtin/src/catalogue/converted-models";
import { modelOfAdapter } from "../../providers/builtin/src/catalogue/own-adapter";

/** Makes an adapter yeanay-multi's next version, and gives its pinned name. Earlier versions stay. */
export function ship(path: string, packageFolder: string): string {
  const list = join(packageFolder, "src", "catalogue", "multi-versions.json");
  const versions: { sha256?: string }[] = JSON.parse(readFileSync(list, "utf8"));
  const { adapter, profile } = modelOfAdapter(path);
  const version = versions.findIndex(({ sha256 }) => sha256 === adapter?.sha256) + 1 || versions.length + 1;
  if (version > versions.length) {
    const asset = `${MULTI_MODEL}-${version}.safetensors`;
    copyFileSync(path, join(packageFolder, "assets", asset));
    const added = { asset, sha256: adapter?.sha256, profile };
    writeFileSync(list, `${JSON.stringify([...versions, added], null, 2)}\n`);
    // Bundlers need the browser's asset spelt out.
    const web = join(packageFolder, "src", "web.ts");
    writeFileSync(web, readFileSync(web, "utf8").replace(/(?<=assets\/)[\w-]+\.safetensors/, asset));
  }
  return `${MULTI_MODEL}@${version}`;
}
