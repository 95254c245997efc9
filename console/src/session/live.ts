import { signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Api, api, body, Failure } from "../api/client";
import { readView } from "../api/view";
import { t } from "../words";
import { View } from "./view";

const RETRY_MS = 1000;
/** Updates are drawn together, however fast they come. */
const DRAW_MS = 40;

/** An open session, kept up to date through any number of dropped connections. */
export class LiveSession {
  /** It is there once the state is `ready`, and each new connection replaces it. */
  view!: View;
  /** Changes whenever the view has. */
  readonly version = signal(0);
  readonly state = signal<"loading" | "ready" | "missing">("loading");
  /** Why the stream is down, while it is. */
  readonly problem = signal<string | undefined>(undefined);
  summary?: Api["Overview"];
  private drawing?: number;

  constructor(readonly name: string) {}

  /** Returns what stops it. */
  start(): () => void {
    const stop = new AbortController();
    void this.follow(stop.signal);
    return () => stop.abort();
  }

  private async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const attempt = new AbortController();
      try {
        await Promise.all([
          this.summary || this.loadSummary(signal),
          readView(this.name, AbortSignal.any([signal, attempt.signal]), (events) => this.take(events)),
        ]);
      } catch (error) {
        if (error instanceof Failure && error.status === 404) {
          this.state.value = "missing";
          return;
        }
        this.problem.value = error instanceof Failure ? error.message : t("unreachable");
      } finally {
        attempt.abort();
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  private async loadSummary(signal: AbortSignal): Promise<void> {
    this.summary = await body(api.GET("/v1/sessions/{name}", { params: { path: { name: this.name } }, signal }));
    this.take([]);
  }

  private take(events: Api["ViewEvent"][]): void {
    this.problem.value = undefined;
    for (const event of events) {
      if (event.type === "view") this.view = new View(event.view, event.at);
      else this.view.apply(event.update);
    }
    if (this.summary && this.view) this.state.value = "ready";
    this.drawing ??= window.setTimeout(() => {
      this.drawing = undefined;
      this.version.value++;
    }, DRAW_MS);
  }
}

export const OpenSession = createContext(new LiveSession(""));

/** The open session. The calling component is drawn again whenever it changes. */
export function useSession(): LiveSession {
  const session = useContext(OpenSession);
  void session.version.value;
  return session;
}
