import { parentPort, workerData } from "node:worker_threads";
import { convertToEncoder } from "../encoder/node/convert-files";
import { convertToGguf } from "../gguf/convert/convert";
import type { Conversion } from "../install/install-converted";

const conversion: Conversion = workerData;
const convert = conversion.kind === "encoder" ? convertToEncoder : convertToGguf;
await convert(conversion, (done, total) => parentPort?.postMessage({ done, total }));
