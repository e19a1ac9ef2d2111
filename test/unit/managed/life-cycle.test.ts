import { describe } from "vitest";
import { describeLifeCycle } from "./life-cycle";
import { ON_LINUX_X64, standInToolchain } from "./world";

describe.runIf(ON_LINUX_X64)("a managed model, with stand-ins for uv and Python", () => {
  describeLifeCycle(standInToolchain);
});
