// Makes a "virtual environment" whose python is python.cjs, and fetches one wheel.
const { mkdirSync, symlinkSync, writeFileSync } = require("node:fs");

const [command, ...args] = process.argv.slice(2);
if (process.env.UV_PYTHON_PREFERENCE && (process.env.UV_MANAGED_PYTHON || process.env.UV_NO_MANAGED_PYTHON)) {
  console.error("error: the argument cannot be used with `--python-preference`");
  process.exitCode = 2;
} else if (command === "venv") {
  const venv = args.at(-1);
  mkdirSync(`${venv}/bin`, { recursive: true });
  symlinkSync(`${process.env.HOME}/bin/stand-in-python`, `${venv}/bin/python`);
} else {
  const python = args[args.indexOf("--python") + 1];
  fetch(new URL("/wheels/torch-2.8.0-py3-none-any.whl", process.env.UV_DEFAULT_INDEX)).then(
    async (response) => {
      await response.arrayBuffer();
      if (response.ok) return writeFileSync(`${python}.packages`, args.join(" "));
      console.error("error: Failed to download `torch`");
      process.exitCode = 1;
    },
  );
}
