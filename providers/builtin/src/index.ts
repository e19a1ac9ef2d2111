/**
 * Decision models that run on this computer.
 *
 * @module @yeanay/builtin
 */
export { type BuiltinOptions, builtin, type LoadedModel } from "./builtin";
