import { parentPort, workerData } from "node:worker_threads";
import { convert } from "../convert/convert";

convert(workerData, (done, total) => parentPort?.postMessage({ done, total }));
