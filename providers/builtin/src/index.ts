/**
 * Decision models that run on this computer.
 *
 * @module @yeanay/builtin
 */
export { type BuiltinOptions, builtin, type LoadedModel } from "./builtin";
export {
  type InstallPlan,
  installModel,
  planInstall,
  type Refusal,
  removeModel,
} from "./catalogue/install-model";
export { listModels, type ModelInfo } from "./catalogue/model-info";
export type { CatalogueOptions, InstallOptions, TransferOptions } from "./catalogue/options";
export type { Gpu } from "./managed/gpus";
export type { Verdict, VerdictStatus } from "./managed/verdict";
