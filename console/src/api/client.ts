import { signal } from "@preact/signals";
import createClient from "openapi-fetch";
import { t, textOf, translated } from "../words";
import type { components, paths } from "./schema";

export type Api = components["schemas"];

/** A request that failed, with a sentence for a person. Status 0 means that no answer came. */
export class Failure extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Kept for this tab only, so that closing it signs out. */
export const token = signal(sessionStorage.getItem("token"));
export const tokenWasRefused = signal(false);

export function setToken(value: string | null): void {
  if (value) sessionStorage.setItem("token", value);
  else sessionStorage.clear();
  tokenWasRefused.value = false;
  token.value = value;
}

export const api = createClient<paths>({ baseUrl: new URL(".", location.href).href, fetch: authorised });

async function authorised(request: Request): Promise<Response> {
  const sent = token.peek();
  request.headers.set("Authorization", `Bearer ${encodeURI(sent ?? "")}`);
  const response = await fetch(request).catch(() => {
    throw new Failure(0, t("unreachable"));
  });
  if (response.ok) return response;
  if (response.status === 401 && sent === token.peek()) {
    // Drafts stay, for when the person has signed in again.
    sessionStorage.removeItem("token");
    tokenWasRefused.value = true;
    token.value = null;
  }
  const body: Api["Failure"] | undefined = await response.json().catch(() => undefined);
  throw new Failure(response.status, body?.error ? explain(body) : t("unreachable"));
}

/** What the server said was wrong, in the person's language. */
export function explain({ error }: Api["Failure"]): string {
  return translated(textOf(error, "message"));
}

/** The body of an answer. A failed request has already thrown a `Failure`. */
export async function body<T>(request: Promise<{ data?: T }>): Promise<T> {
  return (await request).data as T;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
