// Asks the service, and turns each failure into what happened and what to do.

const SAFE = "Your work is kept.";
const bytes = (text) => new TextEncoder().encode(text);
let key = "";

export class KeyError extends Error {}

export const limits = {}; // the service's, once it has listed its models

export function useKey(typed) {
  key = String.fromCharCode(...bytes(typed.trim())); // a header holds bytes
}

export async function ask(route, { body, query = {}, signal } = {}) {
  let response, text;
  try {
    response = await fetch(`v1/${route}?${new URLSearchParams(query)}`, {
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
      body: body instanceof Blob ? body : JSON.stringify(body),
      signal,
    });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new Error(`The service does not answer. Check that it is running, and try again. ${SAFE}`);
  }
  signal?.throwIfAborted();
  if (response.status === 401) {
    throw new KeyError(key ? "That key is wrong. Enter it again." : "This service needs a key. Enter it to go on.");
  }
  const answer = parsed(text);
  if (response.ok && answer) return answer;
  throw new Error(typeof answer?.detail === "string" ? answer.detail : fromProxy(response.status));
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function fromProxy(status) {
  if (status === 413) return "A proxy refused the request as too large (413). Send less at a time.";
  if (status < 500) return `Something other than the service answered (${status}). Reload the page, and sign in if it asks. ${SAFE}`;
  return `A proxy could not reach the service (${status}), which may be restarting. Try again in a moment. ${SAFE}`;
}

// Cuts a list into runs that each fit in one request.
export function* batches(items, most, sent = (item) => item) {
  let batch = [];
  let size = 0;
  for (const item of items) {
    const own = bytes(JSON.stringify(sent(item))).length + 1;
    if (batch.length === most || (batch.length && size + own > limits.body_bytes / 2)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(item);
    size += own;
  }
  if (batch.length) yield batch;
}
