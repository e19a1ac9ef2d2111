import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, vi } from "vitest";
import { program } from "../support/real-servers";
import { describeLifeCycle } from "../unit/managed/life-cycle";
import { ON_LINUX_X64 } from "../unit/managed/world";

const MAKE_WHEELS = fileURLToPath(new URL("managed-stand-in/wheels.py", import.meta.url));

describe.runIf(ON_LINUX_X64)("a managed model, with real uv and Python", () => {
  describeLifeCycle((world) => {
    const python = program("python", "python3.12");
    symlinkSync(program("uv", "uv"), join(world.bin, "uv"));
    symlinkSync(python, join(world.bin, "python3.12"));
    const wheels = mkdtempSync(join(world.home, "wheels"));
    execFileSync(python, [MAKE_WHEELS, wheels]);
    for (const file of readdirSync(wheels)) world.hub.publishWheel(file, readFileSync(join(wheels, file)));
    // uv may reach nothing but the loopback hub.
    for (const name of Object.keys(process.env))
      if (name.startsWith("UV_") && name !== "UV_DEFAULT_INDEX") vi.stubEnv(name, undefined);
    vi.stubEnv("UV_NO_CONFIG", "1");
    vi.stubEnv("UV_PYTHON_PREFERENCE", "only-system");
    vi.stubEnv("UV_PYTHON_DOWNLOADS", "never");
  });
});
