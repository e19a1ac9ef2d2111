import ipaddr from "ipaddr.js";
import { optionError } from "../../validation/errors";

/** Where a server is: on this computer, elsewhere on a private network, or on the internet. */
export type NetworkZone = "loopback" | "private" | "public";

/** A name without a dot, or under a suffix that only a private network resolves. */
const PRIVATE_NAME = /^[^.]+$|\.(?:local|localdomain|lan|home|internal|home\.arpa)$/;

export function zoneOf({ hostname }: URL): NetworkZone {
  const host = hostname.replace(/^\[|\]$|\.$/g, "");
  if (!ipaddr.isValid(host)) {
    if (/(?:^|\.)localhost$/.test(host)) return "loopback";
    return PRIVATE_NAME.test(host) ? "private" : "public";
  }
  const range = ipaddr.process(host).range();
  // Servers print 0.0.0.0 as their address, and connecting to it reaches this computer.
  if (range === "loopback" || host === "0.0.0.0" || host === "::") return "loopback";
  return range === "unicast" ? "public" : "private";
}

/** Reads an address as people type it. No error repeats it, since it may hold a secret. */
export function parseAddress(address: string | URL, option: string): URL {
  const text = String(address).trim();
  const hasScheme = text.includes("://");
  const full = hasScheme ? text : `http://${text}`;
  if (!/^https?:/i.test(full) || /^\/|^https?:?\/(?!\/)|^https?\/\//i.test(text) || !URL.canParse(full)) {
    throw optionError(option, "expected an http or https address, such as http://localhost:8080");
  }
  const url = new URL(full);
  if (url.username || url.password) {
    throw optionError(option, "it holds a name or password; pass those as apiKey or in headers");
  }
  return hasScheme || zoneOf(url) !== "public" ? url : new URL(`https://${text}`);
}

/** A path without what belongs to the API, such as `/v1` or an endpoint. A gateway's prefix stays. */
export function rootPath(path: string): string {
  return path.replace(/(?:\/v1)?(?:\/(?:systemone|chat\/completions|models))?$/, "");
}
