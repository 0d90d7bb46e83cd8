// The server's public REST interface. Paths are relative, so a proxy may add a prefix.

/** Throws an Error whose message is the server's cause. */
export async function request(path, options = {}) {
  let response;
  try {
    response = await fetch(path, { cache: "no-store", ...options });
  } catch {
    throw new Error("the server cannot be reached");
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Error(reply?.message ?? `no usable answer from the server (HTTP ${response.status})`);
}

export const post = (path, body) => request(path, { method: "POST", body });

export const streamPath = (name) => `v1/streams/${encodeURIComponent(name)}`;
