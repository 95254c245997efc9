import chinese from "../../../crates/runtime/src/support/translation/zh.json";
import { language } from "./index";

const HOLE = /\{(\w+)\}/g;
const MAX_LINE_LENGTH = 3000;

/** The runtime's own catalogue. A hole takes the shortest text that fits, and never tries a longer one. */
const SENTENCES = Object.entries(chinese).map(([english, template]) => {
  const [start = "", ...rest] = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&").split("{");
  const holes = rest.map((piece, at) => {
    const [name, after] = piece.split("}");
    const end = at === rest.length - 1 ? "$" : "";
    return `(?=(?<${name}>.*?)${after}${end})\\k<${name}>${after}`;
  });
  return { pattern: new RegExp(`^${start}${holes.join("")}$`), template };
});

function inChinese(line: string): string {
  for (const { pattern, template } of line.length > MAX_LINE_LENGTH ? [] : SENTENCES) {
    const found = pattern.exec(line);
    if (!found) continue;
    const filling = (name: string) => found.groups?.[name] ?? "";
    return template.replace(HOLE, (_, name: string) => (name === "cause" ? inChinese(filling(name)) : filling(name)));
  }
  return line;
}

/** An error of the runtime's in the person's language, as `depute::translated` words it. */
export function translated(text?: string | null): string {
  return language.value === "zh" ? (text ?? "").split("\n").map(inChinese).join("\n") : (text ?? "");
}
