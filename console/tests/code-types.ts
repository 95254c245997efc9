// Writes the codes of console.ftl and their arguments as a type, so that the compiler checks every use of them.
import { readFileSync, writeFileSync } from "node:fs";
import { FluentResource } from "@fluent/bundle";

const { body } = new FluentResource(readFileSync("../crates/text/catalog/en/console.ftl", "utf8"));
const lines = body.map(({ id, value }) => {
  const variables = JSON.stringify(value).matchAll(/"type":"var","name":"(\w+)"/g);
  const fields = [...new Set(Array.from(variables, ([, name]) => `${name}: string | number`))];
  return `  "${id.replace("console-", "")}": [${fields.length > 0 ? `{ ${fields.join("; ")} }` : ""}];\n`;
});
const banner = "// Generated from console.ftl by `npm run codes`.\n";
writeFileSync(process.argv[2] ?? "src/words/codes.d.ts", `${banner}export interface Codes {\n${lines.join("")}}\n`);
