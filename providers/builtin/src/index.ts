/**
 * Decision models that run on this computer.
 *
 * @module @yeanay/builtin
 */
export { builtin } from "./builtin";
export {
  type InstallPlan,
  installModel,
  planInstall,
  type Refusal,
  removeModel,
} from "./catalogue/install-model";
export { listModels, type ModelInfo } from "./catalogue/model-info";
export type { CatalogueOptions, InstallOptions, TransferOptions } from "./catalogue/options";
export type { Gpu } from "./open-jev/gpus";
export type { Verdict, VerdictStatus } from "./open-jev/verdict";
export type { BuiltinOptions, LoadedModel } from "./options";
