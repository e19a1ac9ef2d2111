/**
 * Helpers for testing hosts and providers.
 *
 * @module yeanay/testing
 */
export { type ContractCheck, type ContractOptions, providerContract } from "./contract";
