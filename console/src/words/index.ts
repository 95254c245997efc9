import { FluentBundle, FluentNumber, FluentResource, type FluentVariable } from "@fluent/bundle";
import { signal } from "@preact/signals";
import type { Api } from "../api/client";
import type { Codes } from "./codes";

/** The browser's until the user's own setting is known. */
export const language = signal<Api["Language"]>(navigator.language.startsWith("zh") ? "zh" : "en");

language.subscribe((chosen) => {
  document.documentElement.lang = chosen === "zh" ? "zh-Hans" : "en";
});

/** The server's own catalogue, so that the console knows every code that this server can send. */
async function load(tag: Api["Language"]): Promise<FluentBundle> {
  const response = await fetch(`catalog/${tag}.ftl`);
  if (!response.ok) throw new Error(`${response.url} answered ${response.status}.`);
  // Isolation marks would be copied along with a path or a command.
  const bundle = new FluentBundle(tag, { useIsolating: false });
  bundle.addResource(new FluentResource(await response.text()));
  return bundle;
}

const [en, zh] = await Promise.all([load("en"), load("zh")]);
const bundles = { en, zh };

type Arguments = Record<string, Api["Argument"]>;

/** The wording of `id` or `id.attribute`, unless the catalogue lacks it or it needs other arguments. */
function format(code: string, args: Arguments = {}): string | undefined {
  const bundle = bundles[language.value];
  const [id = "", attribute] = code.split(".");
  const message = bundle.getMessage(id);
  const pattern = attribute ? message?.attributes[attribute] : message?.value;
  if (!pattern) return undefined;
  const variables = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, toVariable(value)]));
  const errors: Error[] = [];
  const text = bundle.formatPattern(pattern, variables, errors);
  return errors.length === 0 ? text : undefined;
}

function toVariable(value: Api["Argument"]): FluentVariable {
  if (typeof value === "string") return value;
  // Many numbers are limits that a person may type back.
  if (typeof value === "number") return new FluentNumber(value, { useGrouping: false });
  return [value].flat().map(translated).join("\n");
}

/** A message of `console.ftl`. A component that asks for one is drawn again when the language changes. */
export function t<Code extends keyof Codes>(code: Code, ...[args]: Codes[Code]): string {
  return format(`console-${code}`, args) ?? code;
}

/** The rest of each code that starts with `Prefix`. */
export type CodesAfter<Prefix extends string, Code = keyof Codes> = Code extends `${Prefix}${infer Rest}`
  ? Rest
  : never;

/** A text from the server, in the person's language. One that has no code stays in English. */
export function translated(text?: Api["Text"] | null): string {
  if (!text) return "";
  return (language.value !== "en" && text.code && format(text.code, text.args)) || text.text;
}

type WithText<Name extends string> = { [Key in Name]?: string | null } & {
  [Key in `${Name}_code`]?: string | null;
} & { [Key in `${Name}_args`]?: Arguments };

/** Puts together a text that the server sends as three fields, such as `error`, `error_code` and `error_args`. */
export function textOf<Name extends string>(holder: WithText<NoInfer<Name>>, name: Name): Api["Text"] {
  const fields: Record<string, unknown> = holder;
  return { text: fields[name] ?? "", code: fields[`${name}_code`], args: fields[`${name}_args`] } as Api["Text"];
}
