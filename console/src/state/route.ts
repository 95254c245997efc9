import { signal } from "@preact/signals";
import { setToken } from "../api/client";

export const TABS = ["conversation", "goals", "timeline", "review", "changes"] as const;
export type Tab = (typeof TABS)[number];

/** Where the person is. It lives in the address, so that a reload and the back button keep it. */
export interface Route {
  page?: string;
  session?: string;
  tab: Tab;
  /** The chosen agent, goal or change. */
  item?: string;
}

function read(): Route {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [token, page, session, tab, item] = ["token", "page", "session", "tab", "item"].map(
    (key) => fragment.get(key) || undefined,
  );
  if (token) {
    history.replaceState(null, "", location.pathname);
    setToken(token);
  }
  return { page, session, item, tab: TABS.find((known) => known === tab) ?? "conversation" };
}

export const route = signal(read());
addEventListener("hashchange", () => {
  route.value = read();
});

export function link(to: Partial<Route>): string {
  return `#${new URLSearchParams(Object.entries(to).filter(([, value]) => value))}`;
}

/** A link within the open session. */
export function tabLink(tab: Tab, item?: string): string {
  return link({ session: route.peek().session, tab, item });
}
