// Talking to the worker. Paths are relative, so the page also works under a proxy's prefix.

const TIMEOUT_MS = 10_000;
const BEARER_KEY = "urnstream-bearer";

export class Unauthorized extends Error {}

export const bearer = () => sessionStorage.getItem(BEARER_KEY);
export const setBearer = (secret) => sessionStorage.setItem(BEARER_KEY, secret);

/** GETs a path, or POSTs `body` to it. */
export async function ask(path, body) {
  const headers = { Accept: "application/json" };
  if (body) headers["Content-Type"] = "application/json";
  if (bearer()) headers.Authorization = `Bearer ${bearer()}`;
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("The worker does not answer.");
  });
  if (response.status === 401) throw new Unauthorized("The worker needs its bearer token.");
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The worker answered with status ${response.status}.`);
}

/**
 * Wraps a task that redraws from the current input. One runs at a time, and calls made meanwhile
 * become one more run, so answers never arrive out of order. Failures are written to `errorNode`.
 */
export function coalesced(task, errorNode) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      errorNode.textContent = await task().then(() => "", (error) => error.message);
    }
    running = false;
  };
}
