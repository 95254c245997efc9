import type { Api } from "../api/client";
import { type Agent, type Goal, type Item, LEAD } from "./types";

/** A copy of the server's view of a session. It applies changes, and works out nothing for itself. */
export class View {
  position: number;
  status: Api["SessionStatus"];
  /** The reply that the lead is writing. */
  draft: string;
  /** Oldest first, as are the goals. */
  readonly agents: Map<string, Agent>;
  readonly goals: Map<string, Goal>;
  readonly transcripts: Map<string, Item[]>;
  readonly spans: Map<string, Api["Span"][]>;
  readonly goalSteps: Map<string, Api["GoalStep"][]>;
  readonly pauses: number[];
  /** How far the server's clock is ahead of this one. */
  private skew: number;

  constructor({ position, status, draft, agents, goals, history }: Api["View"], serverTime: number) {
    this.position = position;
    this.status = status;
    this.draft = draft;
    this.agents = inOrder(agents);
    this.goals = inOrder(goals);
    this.transcripts = new Map(Object.entries(history.transcripts));
    this.spans = new Map(Object.entries(history.spans));
    this.goalSteps = new Map(Object.entries(history.goal_steps));
    this.pauses = history.pauses;
    this.skew = serverTime - Date.now();
  }

  apply({ position, at, changes }: Api["ViewUpdate"]): void {
    this.position = position;
    // An update may have been delayed, so the earliest arrival counts.
    this.skew = Math.max(this.skew, at - Date.now());
    for (const change of changes) this.change(change);
  }

  private change(change: Api["ViewChange"]): void {
    switch (change.type) {
      case "status":
        this.status = change.status;
        break;
      case "text":
        this.draft += change.text;
        break;
      case "text_cleared":
        this.draft = "";
        break;
      case "agent":
        this.agents.set(change.agent.id, change.agent);
        break;
      case "goal":
        this.goals.set(change.goal.id, change.goal);
        break;
      case "item":
        append(this.transcripts, change.agent, change.item);
        break;
      case "call": {
        const reply = this.transcript(change.agent).findLast(({ seq }) => seq === change.reply);
        const call = reply?.kind === "reply" && reply.calls[change.index];
        if (call) call.progress = change.progress;
        break;
      }
      case "span":
        append(this.spans, change.agent, change.span);
        break;
      case "goal_step":
        append(this.goalSteps, change.goal_id, change.step);
        break;
      case "pause":
        this.pauses.push(change.at);
        break;
    }
  }

  get lead(): Agent {
    return this.agents.get(LEAD) as Agent;
  }

  transcript(agent: string): Item[] {
    return this.transcripts.get(agent) ?? [];
  }

  /** The run that holds a goal's work, unless its sub-agent has moved on. */
  runOf({ agent_id, run_id }: Goal): Api["RunView"] | undefined {
    const run = this.agents.get(agent_id ?? "")?.run;
    return run && run.id === run_id ? run : undefined;
  }

  isRechecking(goal: Goal): boolean {
    return this.status.recheck?.goal_id === goal.id;
  }

  /** What came of a command, once it is carried out. */
  answerTo(command: string): Extract<Item, { kind: "answer" }> | undefined {
    const item = this.transcript(LEAD).findLast((item) => item.kind === "answer" && item.command === command);
    return item?.kind === "answer" ? item : undefined;
  }

  /** The time on the work clock. */
  now(): number {
    const { live_runs, worked_ms, offset_ms } = this.status.clock;
    return live_runs > 0 ? Math.max(worked_ms, Date.now() + this.skew - offset_ms) : worked_ms;
  }
}

function inOrder<T extends { order: number }>(byId: Record<string, T>): Map<string, T> {
  return new Map(Object.entries(byId).sort(([, one], [, other]) => one.order - other.order));
}

function append<T>(lists: Map<string, T[]>, id: string, value: T): void {
  const list = lists.get(id);
  if (list) list.push(value);
  else lists.set(id, [value]);
}
