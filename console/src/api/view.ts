import { createParser } from "eventsource-parser";
import { type Api, api, body, explain, Failure } from "./client";

/** Three of the server's keep-alives. A connection that dies without a word is noticed only by its silence. */
const SILENCE_MS = 45_000;

/** Passes on a session's view and then its updates, a network chunk at a time, until the stream ends. */
export async function readView(
  name: string,
  signal: AbortSignal,
  take: (events: Api["ViewEvent"][]) => void,
): Promise<void> {
  const params = { path: { name } };
  const stream = await body(api.GET("/v1/sessions/{name}/view", { params, signal, parseAs: "stream" }));
  if (!stream) return;
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  const events: Api["ViewEvent"][] = [];
  let closed: Api["Failure"] | undefined;
  const parser = createParser({
    onEvent: ({ event, data }) => {
      if (event === "closed") closed = JSON.parse(data);
      else events.push(JSON.parse(data));
    },
  });
  for (;;) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    parser.feed(value);
    take(events.splice(0));
    if (closed) throw new Failure(closed.error.code === "not_found" ? 404 : 503, explain(closed));
  }
}
