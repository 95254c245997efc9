// Writes the API's types, from the OpenAPI document of the built binary.
import { writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";
import { Site } from "./site.ts";

const site = await Site.start({});
const document = await site.call("GET /openapi.json").finally(() => site.stop());
const types = astToString(await openapiTS(document, { defaultNonNullable: false }));
const banner = "// Generated from /openapi.json by `npm run types`.\n";
writeFileSync(process.argv[2] ?? "src/api/schema.d.ts", banner + types);
