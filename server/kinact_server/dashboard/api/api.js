// @ts-nocheck
// The server's public REST interface. Paths are relative, so a proxy may add a prefix.

const KEY = "kinact-token";
export const UNREACHABLE = "the server cannot be reached";

/** The token is asked for once, and this browser keeps it. */
export const token = {
  get: () => localStorage.getItem(KEY),
  set(text) {
    const given = text.includes("#token=") ? new URLSearchParams(text.split("#")[1]).get("token") : text;
    localStorage.setItem(KEY, given.replace(/[^!-~]/g, ""));
  },
};

function takeTokenFromLink() {
  const url = new URL(location.href);
  const given = new URLSearchParams(url.hash.slice(1)).get("token") ?? url.searchParams.get("token");
  if (!given) return;
  token.set(given);
  url.hash = "";
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
}
takeTokenFromLink();
addEventListener("hashchange", takeTokenFromLink);

/** `fetch`, with the token. */
export async function authorised(path, options = {}) {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
  try {
    return await fetch(path, { cache: "no-store", headers, ...options });
  } catch {
    throw new Error(UNREACHABLE);
  }
}

/** Throws an Error whose message is the server's cause, and whose `code` is its code. */
export async function request(path, options = {}) {
  const response = await authorised(path, options);
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw refusal(reply, response.status);
}

export function refusal(reply, status) {
  const cause = reply?.message ?? `no usable answer from the server (HTTP ${status})`;
  return Object.assign(new Error(cause), { code: reply?.code, layouts: reply?.layouts });
}

export const post = (path, body) => request(path, { method: "POST", body });

export const streamPath = (name) => `v1/streams/${encodeURIComponent(name)}`;
