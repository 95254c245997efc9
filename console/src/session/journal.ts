import type { Api } from "../api/client";
import { recordGoal } from "./goals";
import { recordCall, recordTime } from "./lanes";
import { type Agent, type Entry, type EntryOf, type Goal, type Item, LEAD, type Span } from "./types";

/** A shorter pause is the gap between two runs, and not worth a mark. */
const MARKED_REST_MS = 1000;

/** A session, folded from its updates. */
export class Journal {
  readonly lead = newAgent(LEAD);
  readonly agents = new Map([[LEAD, this.lead]]);
  readonly goals = new Map<string, Goal>();
  readonly usage: Api["Usage"] = { input: 0, output: 0 };
  /** Where on the working clock the session was at rest. */
  readonly rests: number[] = [];
  /** What came of each command, by its id. */
  readonly answers = new Map<string, { text: string; refused?: boolean }>();
  position = 0;
  /** The position at which the session's list of changes last may have changed. */
  changedAt = 0;
  working = false;
  ending: Api["Ending"] = { kind: "done" };
  /** The reply that the lead is writing. */
  draft = "";
  trouble?: string;
  subAgents = { working: 0, most: 0 };

  private liveRuns = 0;
  /** The command whose undo or redo has landed. */
  private reversal?: string;
  private lastTick = 0;
  private restedMs = 0;
  /** How far the server's clock is ahead of this one. */
  private skew?: number;

  /** Learns from an entry that has just come. It may have been delayed, so the earliest arrival counts. */
  syncClock(at: number): void {
    this.skew = Math.max(this.skew ?? -Infinity, at - Date.now());
  }

  /** The working clock: milliseconds for which some run has been live. */
  now(): number {
    return this.liveRuns > 0 ? Math.max(this.lastTick, Date.now() + (this.skew ?? 0) - this.restedMs) : this.lastTick;
  }

  apply(update: Api["Update"]): void {
    if ("seq" in update) {
      this.enter(update);
    } else if (update.type === "text") {
      this.draft = (update.offset === 0 ? "" : this.draft) + update.text;
    } else if (update.type === "trouble") {
      this.trouble = update.error;
    } else {
      const agent = this.agents.get(update.agent);
      if (agent?.run?.status === "working")
        recordCall(agent, update.type === "asking" ? "model" : "permit", this.now());
    }
  }

  private enter(entry: Entry): void {
    this.position = entry.seq;
    this.trouble = undefined;
    const now = this.tick(entry);
    if (entry.type === "run_queued") this.queue(entry, now);
    const agent = this.agents.get(entry.agent) ?? this.lead;
    this.record(agent, entry, now);
    recordTime(agent, entry, now);
    recordGoal(this.goals, agent, entry);
  }

  private tick(entry: Entry): number {
    if (entry.type === "run_queued" || (entry.type === "run_started" && entry.agent === LEAD)) {
      if (this.liveRuns++ === 0) {
        const rest = entry.at - this.restedMs - this.lastTick;
        if (this.lastTick > 0 && rest > MARKED_REST_MS) this.rests.push(this.lastTick);
        this.restedMs += rest;
      }
      this.working = true;
    }
    if (this.liveRuns > 0) this.lastTick = Math.max(this.lastTick, entry.at - this.restedMs);
    if (entry.type === "run_ended") this.liveRuns--;
    return this.lastTick;
  }

  private queue({ agent: id, run_id, origin, role, title, text, seq, ...entry }: EntryOf<"run_queued">, now: number) {
    const parent = this.agents.get(entry.parent) ?? this.lead;
    const agent = this.agents.get(id) ?? newAgent(id, parent);
    this.agents.set(id, Object.assign(agent, { role, title }));
    agent.run = { id: run_id, agent, status: "queued", origin, span: openRun(agent, now) };
    agent.items.push({ seq, kind: "task", text });
    const call = origin.kind === "blocking" && parent.calls[origin.call];
    if (call) call.agent = agent;
    // Its merge may change the files that the parent's check ran on.
    if (origin.kind === "blocking" && parent.run) parent.run.check = undefined;
  }

  private record(agent: Agent, entry: Entry, now: number): void {
    const { seq } = entry;
    const { items, run } = agent;
    if ("usage" in entry && entry.usage && !("cached" in entry && entry.cached)) {
      for (const total of [this.usage, agent.usage]) addUsage(total, entry.usage);
    }
    if (agent === this.lead && ["replied", "retrying", "run_ended"].includes(entry.type)) this.draft = "";
    switch (entry.type) {
      case "user_said":
        this.working = true;
        items.push({ seq, kind: "user", text: entry.message.content.text, files: entry.message.attachments ?? [] });
        break;
      case "posted":
        if (agent !== this.lead) items.push({ seq, kind: "note", text: entry.text });
        break;
      case "run_started":
        if (agent === this.lead) {
          agent.run = { id: entry.run_id, agent, status: "working", span: openRun(agent, now) };
        } else if (run) {
          run.status = "working";
          this.subAgents.most = Math.max(this.subAgents.most, ++this.subAgents.working);
        }
        break;
      case "lead_chosen":
        agent.role = entry.role;
        break;
      case "prefix_chosen":
        agent.model = entry.model;
        break;
      case "retrying":
        if (entry.outage_left_ms == null) {
          items.push({ seq, kind: "retry", error: entry.error, delay: entry.delay_ms });
        } else {
          const minutes = Math.ceil(entry.outage_left_ms / 60_000);
          this.tellOutage(agent, { seq, kind: "outage", error: entry.error, minutes });
        }
        break;
      case "withdrawn":
        items.push({ seq, kind: "withdrawn", error: entry.error });
        break;
      case "calls_reopened":
        for (const call of entry.calls.map((index) => agent.calls[index])) if (call) call.result = undefined;
        break;
      case "replied":
        agent.steps++;
        agent.calls = entry.reply.calls ?? [];
        items.push({ seq, kind: "reply", text: entry.reply.text ?? "", calls: agent.calls });
        if (run && entry.reply.text) run.answer = entry.reply.text;
        break;
      case "call_started":
        if (run) run.check = undefined;
        break;
      case "call_ended": {
        const call = agent.calls[entry.call];
        if (call) call.result = { text: entry.content.text, failed: entry.failed ?? false, ms: entry.ms };
        break;
      }
      case "file_sent":
        items.push({ seq, kind: "file", path: entry.copy ?? entry.path });
        break;
      case "recheck_started":
        this.working = true;
        if (run) Object.assign(run, { check: undefined, fingerprint: entry.changes.fingerprint });
        break;
      case "check_ended":
      case "recheck_ended":
        if (run) run.check = entry.outcome;
        items.push({ seq, kind: "check", outcome: entry.outcome });
        break;
      case "files_changed":
        this.changedAt = seq;
        break;
      case "merge_planned":
        agent.merge = entry;
        break;
      case "merge_ended":
        this.endMerge(agent, entry);
        break;
      case "command_ended":
        this.answers.set(entry.command, entry);
        if (entry.command === this.reversal) items.push({ seq, kind: "reversed", text: entry.text });
        break;
      case "goal_closed": {
        const goal = this.goals.get(entry.goal_id);
        if (goal) items.push({ seq, kind: "closed", goal, accepted: entry.accepted });
        break;
      }
      case "compacted":
        items.push({ seq, kind: "compacted" });
        break;
      case "run_ended":
        this.endRun(agent, entry, now);
        break;
      case "rested":
        this.working = false;
        this.ending = entry.ending;
        break;
    }
  }

  /** One line stands for the whole wait, however many probes it takes. It also shows in the lead's conversation. */
  private tellOutage(agent: Agent, outage: Item): void {
    for (const { items } of new Set([agent, this.lead])) {
      if (items.at(-1)?.kind === "outage") items.pop();
      items.push(outage);
    }
  }

  private endMerge(agent: Agent, { conflicts, seq }: EntryOf<"merge_ended">): void {
    const { merge } = agent;
    agent.merge = undefined;
    if (!merge || conflicts.length > 0) return;
    this.changedAt = seq;
    if (merge.undoes && typeof merge.asker === "object" && "command" in merge.asker) {
      this.reversal = merge.asker.command;
    } else {
      this.tellLeftOut(seq, merge.changes, true);
    }
  }

  private tellLeftOut(seq: number, { left_out: paths }: Api["Changes"], merged: boolean): void {
    if (paths?.length) this.lead.items.push({ seq, kind: "leftOut", merged, paths });
  }

  private endRun(agent: Agent, { status, error, changes, seq }: EntryOf<"run_ended">, now: number): void {
    const { run, parent } = agent;
    if (!run) return;
    if (parent && run.status === "working") this.subAgents.working--;
    Object.assign(run, { status, error, fingerprint: changes?.fingerprint });
    if (!parent && changes) {
      this.changedAt = seq;
      this.tellLeftOut(seq, changes, false);
    }
    run.span.to = now;
    const failed = status !== "completed";
    if (failed) agent.items.push({ seq, kind: "ended", status, error });
    const call = run.origin?.kind === "blocking" && parent?.calls[run.origin.call];
    if (call) call.result = { text: error ?? run.answer ?? "", failed, ms: now - run.span.from };
  }
}

function newAgent(id: string, parent?: Agent): Agent {
  const agent: Agent = {
    id,
    parent,
    children: [],
    depth: parent ? parent.depth + 1 : 0,
    role: LEAD,
    title: "",
    usage: { input: 0, output: 0 },
    steps: 0,
    items: [],
    calls: [],
    spans: [],
    awaiting: { now: 0, most: 0 },
  };
  parent?.children.push(agent);
  return agent;
}

function openRun(agent: Agent, now: number): Span {
  const span: Span = { activity: "run", from: now };
  agent.spans.push(span);
  return span;
}

export function addUsage(total: Api["Usage"], more: Api["Usage"]): Api["Usage"] {
  total.input += more.input;
  total.output += more.output;
  if (more.nanodollars != null) total.nanodollars = (total.nanodollars ?? 0) + more.nanodollars;
  return total;
}
