// Requests to the viewer's server.

export const address = (route, query) => `api/${route}?${new URLSearchParams(query)}`;

/** No whole answer came, so the same request may do better later. */
export class Stopped extends Error {
  message = "The viewer has stopped. Start it again with: tallgrass watch DIR";
}

async function call(route, query, body, options) {
  let response, answer;
  try {
    response = await fetch(address(route, query), options);
    answer = await response[response.ok ? body : "json"]();
  } catch {
    throw new Stopped();
  }
  options?.signal?.throwIfAborted();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (route, query) => call(route, query, "json");

export const post = (route, query, signal) => call(route, query, "json", { method: "POST", headers: { "X-Tallgrass": "1" }, signal });

export const picture = async (route, query, width) => new ImageData(new Uint8ClampedArray(await call(route, query, "arrayBuffer")), width);

/** Waits, and then for the next paint. A hidden tab has none, so it asks for nothing until it is seen. */
export async function pause(milliseconds = 0) {
  if (milliseconds) await new Promise((resolve) => setTimeout(resolve, milliseconds));
  await new Promise(requestAnimationFrame);
}
