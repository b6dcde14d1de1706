// Calls to the service's public API. A caller is the headers that identify someone.

import { readClock } from "common/clock.js";

const requestTimeoutMs = 15_000;

export const headerMode = document.documentElement.dataset.auth === "header";

// A header carries bytes, and fetch takes one character for each.
const asHeader = (text) => Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");

// These return null if nobody is named.
export const asUser = (id) => (id ? { "X-User-Id": asHeader(id) } : null);

export function asBearer(typed) {
  const token = typed.trim().replace(/^Bearer\s+/i, "");
  return token ? { Authorization: `Bearer ${asHeader(token)}` } : null;
}

// A failed call, with the fields of its problem document.
export class Problem extends Error {
  constructor(fields) {
    super(fields.detail ?? fields.code);
    Object.assign(this, fields);
  }

  // The service gave no verdict, so asking again may give another answer.
  get isOutage() {
    return this.code === "no_answer" || this.status >= 500 || this.status === 429;
  }
}

// The page is the service's root, even when a proxy serves it at /shop with no slash after it.
export const serviceURL = (path) => location.origin + location.pathname.replace(/\/?$/, "/") + path;

export async function call(method, path, caller, body) {
  let response, reply;
  try {
    response = await fetch(serviceURL(path), {
      method,
      headers: { ...caller, ...(body && { "Content-Type": "application/json" }) },
      body: JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(requestTimeoutMs),
    });
    reply = response.status === 204 ? {} : await response.json();
  } catch {
    // Headers that are too long are refused before there is a problem document.
    throw new Problem(response?.status === 431 ? { code: "too_large", status: 431 } : { code: "no_answer" });
  }
  if (!response.ok) throw new Problem({ ...reply, status: response.status });
  readClock((reply.items?.[0] ?? reply).server_time);
  return reply;
}

// Parameters that are empty are left out.
export function get(path, caller, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return call("GET", `${path}?${query}`, caller);
}

// For .catch(), where a 404 is an answer.
export function nullIfMissing(problem) {
  if (problem.status !== 404) throw problem;
  return null;
}

// Replies overtake each other, and a voucher's may come from a cache.
export function later(held, read) {
  const isStale = held && (read.version < held.version || Date.parse(read.updated_at) < Date.parse(held.updated_at));
  return isStale ? held : read;
}

// randomUUID needs HTTPS, which a trial on a LAN does not have.
export const randomName = () => crypto.getRandomValues(new Uint32Array(3)).reduce((name, n) => name + n.toString(36), "");
