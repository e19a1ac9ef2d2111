import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** An NVIDIA card, as `nvidia-smi` reports it. */
export interface Gpu {
  /** What `gpuIndex` takes. */
  readonly index: number;
  readonly name: string;
  readonly driver: string;
  readonly computeCapability: number;
  /** Missing where the card does not report its memory. */
  readonly totalBytes?: number;
  /** What other programs leave. */
  readonly freeBytes?: number;
}

/** The cards that a managed model might use, or why there are none. */
export type GpuSurvey = { readonly gpus: readonly Gpu[] } | { readonly problem: string };

const MEBIBYTE = 2 ** 20;
const QUERY_LIMIT_MS = 10_000;

/** What runs as `ownPython` is our own server, whose memory is not another program's. */
export async function surveyGpus(ownPython: string): Promise<GpuSurvey> {
  if (process.platform !== "linux" || process.arch !== "x64")
    return { problem: `It needs Linux on x86-64, and this is ${process.platform} on ${process.arch}.` };
  try {
    const [cards, programs] = await Promise.all([
      query("--query-gpu=index,uuid,driver_version,compute_cap,memory.total,memory.used,name"),
      query("--query-compute-apps=gpu_uuid,used_memory,process_name").catch(() => []),
    ]);
    const own = programs.filter((row) => row[2] === ownPython);
    return { gpus: cards.filter(([index]) => /^\d+$/.test(index ?? "")).map((row) => toGpu(row, own)) };
  } catch (error) {
    return { problem: describeFailure(error as QueryError) };
  }
}

async function query(fields: string): Promise<string[][]> {
  const { stdout } = await promisify(execFile)("nvidia-smi", [fields, "--format=csv,noheader,nounits"], {
    timeout: QUERY_LIMIT_MS,
    killSignal: "SIGKILL",
  });
  return stdout.split("\n").map((line) => line.split(",").map((cell) => cell.trim()));
}

function toGpu([index, uuid, driver = "", capability, total, used, ...name]: string[], own: string[][]): Gpu {
  const ours = own.reduce((sum, [card, memory]) => sum + (card === uuid ? Number(memory) || 0 : 0), 0);
  const free = Number(total) - Number(used) + ours;
  return {
    index: Number(index),
    name: name.join(", "),
    driver,
    computeCapability: Number(capability) || 0,
    ...(!Number.isNaN(free) && { totalBytes: Number(total) * MEBIBYTE, freeBytes: free * MEBIBYTE }),
  };
}

type QueryError = Error & { code?: unknown; killed?: boolean; stdout?: string; stderr?: string };

function describeFailure({ code, killed, stdout = "", stderr = "" }: QueryError): string {
  if (code === "ENOENT") return "It needs an NVIDIA GPU, and none was found: there is no nvidia-smi.";
  const said = killed ? "no reply" : (stdout.trim() || stderr.trim()).split("\n")[0] || String(code);
  // Drivers before 510 do not know this field.
  if (said.includes("compute_cap")) return "It needs NVIDIA driver 580 or later, and this one is much older.";
  return `It needs a working NVIDIA GPU, and nvidia-smi failed (${said}).`;
}
