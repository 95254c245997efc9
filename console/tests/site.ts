import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { type Cast, startModel } from "./model.ts";

const BINARY =
  process.env.DEPUTE_BINARY ??
  resolve(import.meta.dirname, "../..", process.env.CARGO_TARGET_DIR ?? "target", "debug/depute");

/** The real binary, with its own data and workspace, and a scripted model. */
export class Site {
  readonly root = mkdtempSync(join(tmpdir(), "depute-console-"));
  readonly folder = join(this.root, "project");
  readonly model: Awaited<ReturnType<typeof startModel>>;
  url = "";
  token = "";
  private process?: ChildProcess;

  private constructor(model: Site["model"]) {
    this.model = model;
    mkdirSync(this.folder);
  }

  static async start(cast: Cast, command: "serve" | "console" = "serve", config = ""): Promise<Site> {
    const site = new Site(await startModel(cast));
    site.put("../data/config.toml", config);
    if (command === "serve") site.token = await site.depute("user", "add", "team", "--workspace", site.folder);
    await site.launch(command, "127.0.0.1:0");
    return site;
  }

  private get options() {
    const env = {
      PATH: process.env.PATH,
      HOME: this.root,
      DEPUTE_HOME: join(this.root, "data"),
      DEPUTE_MODEL: "openai/scripted",
      DEPUTE_ALLOW_PRIVATE_URLS: "true",
      OPENAI_BASE_URL: this.model.url,
      OPENAI_API_KEY: "none",
    };
    return { env, cwd: this.folder };
  }

  async depute(...words: string[]): Promise<string> {
    return (await promisify(execFile)(BINARY, words, { ...this.options, timeout: 60_000 })).stdout.trim();
  }

  async launch(command = "serve", address = new URL(this.url).host): Promise<void> {
    const isConsole = command === "console";
    const child = spawn(BINARY, [command, "--listen", address, ...(isConsole ? ["--no-open"] : [])], this.options);
    this.process = child;
    const output = isConsole ? child.stdout : child.stderr;
    for await (const line of createInterface(output)) {
      const [, url, token] = line.match(/(http:\/\/127[\d.:]+)(?:\/#token=(.+))?/) ?? [];
      if (!url) continue;
      [this.url, this.token] = [url, token ?? this.token];
      setImmediate(() => output.resume());
      return;
    }
    throw new Error(`depute ${command} ended before it listened.`);
  }

  async kill(): Promise<void> {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  async stop(): Promise<void> {
    await this.kill();
    this.model.stop();
    rmSync(this.root, { recursive: true, force: true });
  }

  /** `route` is a method and a path, such as `GET /v1/me`. */
  async call(route: string, body?: object) {
    const [method, path] = route.split(" ");
    const headers = { authorization: `Bearer ${this.token}` };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
    return response.json();
  }

  /** Sends a message, and waits until the session is at rest. */
  ask(session: string, text: string) {
    return this.call(`POST /v1/sessions/${encodeURIComponent(session)}/messages`, { text, wait: true });
  }

  put(path: string, content: string): void {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }

  remove(path: string): void {
    rmSync(join(this.folder, path));
  }

  read(path: string): string {
    return readFileSync(join(this.folder, path), "utf8");
  }
}
