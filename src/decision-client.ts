import { BaseClient } from "./client/base-client";

/** Asks a decision model about a conversation. Without a provider, every question gets its fallback. */
export class DecisionClient extends BaseClient {}
