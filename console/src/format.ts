import type { Api } from "./api/client";
import { language } from "./words";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function count(value: number): string {
  return value < 10_000 ? value.toLocaleString("en") : compact.format(value);
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function tokens(usage: Api["Usage"]): string {
  return count(usage.input + usage.output);
}

export function cost({ nanodollars }: Api["Usage"]): string {
  return nanodollars == null ? "–" : `$${(nanodollars / 1e9).toFixed(nanodollars < 1e9 ? 4 : 2)}`;
}

const style = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const moments = { en: new Intl.DateTimeFormat("en", style), zh: new Intl.DateTimeFormat("zh", style) };

export function moment(at: number): string {
  return moments[language.value].format(at);
}

/** Spells out characters that hide or reorder text, so that a reviewer sees what a compiler would. */
export function revealed(text: string): string {
  return text.replace(
    /[^\P{Cc}\t]|[\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu,
    (character) => `⟨U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );
}

/** `crypto.randomUUID` is missing on a server reached over plain HTTP. */
export function randomId(bytes: number): string {
  const random = crypto.getRandomValues(new Uint8Array(bytes));
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
