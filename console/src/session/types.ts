import type { Api } from "../api/client";

export type Entry = Api["Entry"];
export type EntryOf<Type extends Entry["type"]> = Extract<Entry, { type: Type }>;

export const LEAD = "lead";

/** What an agent can spend time on: a slot, a permit, the model, tools, backoff and its sub-agents. */
export const ACTIVITIES = ["model", "tool", "permit", "backoff", "slot", "children"] as const;
export type Activity = (typeof ACTIVITIES)[number];

/** Times are on the session's working clock, which stands still while it is at rest. */
export interface Span {
  activity: Activity | "run";
  from: number;
  /** Absent while it lasts. */
  to?: number;
}

export type Call = Api["ToolCall"] & {
  result?: { text: string; failed: boolean; ms?: number };
  /** The sub-agent that answers it. */
  agent?: Agent;
};

/** One thing in a transcript. */
export type Item = { seq: number } & (
  | { kind: "user"; text: string; files: string[] }
  | { kind: "task"; text: string }
  | { kind: "reply"; text: string; calls: Call[] }
  | { kind: "file"; path: string }
  | { kind: "note"; text: string }
  | { kind: "retry"; error: string; delay: number }
  | { kind: "outage"; error: string; minutes: number }
  | { kind: "withdrawn"; error: string }
  | { kind: "check"; outcome: Api["CheckOutcome"] }
  | { kind: "ended"; status: Api["Status"]; error?: string | null }
  | { kind: "closed"; goal: Goal; accepted: boolean }
  | { kind: "leftOut"; merged: boolean; paths: Api["Conflict"][] }
  | { kind: "reversed"; text: string }
  | { kind: "compacted" }
);

export interface Run {
  id: string;
  agent: Agent;
  status: Api["Status"];
  origin?: Api["Origin"];
  error?: string | null;
  /** Absent once its files have changed. */
  check?: Api["CheckOutcome"];
  /** Identifies the diff that it ended with, or that was checked again. */
  fingerprint?: string;
  /** Its last words. */
  answer?: string;
  span: Span;
}

export interface Agent {
  id: string;
  parent?: Agent;
  children: Agent[];
  depth: number;
  role: string;
  title: string;
  model?: string;
  usage: Api["Usage"];
  steps: number;
  /** Its latest. */
  run?: Run;
  items: Item[];
  /** Its merge that is planned, and has not ended. */
  merge?: Api["Merge"];
  /** Those of its latest reply. */
  calls: Call[];
  spans: Span[];
  /** What it does now, which no entry has recorded yet. */
  doing?: Span;
  /** The wait for a permit that came before the model call under way. */
  waited?: Span;
  /** How many sub-agents it waits for, and the most that it has in this wait. */
  awaiting: { now: number; most: number };
  /** Of several that their parent waited for, it finished last. */
  finishedLast?: boolean;
}

export type GoalState = Api["GoalState"] | "accepted" | "dropped";

export interface GoalEvent {
  at: number;
  kind:
    | "set"
    | "revised"
    | "delegated"
    | "sentBack"
    | "resumed"
    | "steered"
    | "finished"
    | "recommended"
    | MergeStep
    | GoalEnd;
  revision: number;
  text?: string;
  status?: Api["Status"];
}
type MergeStep = "recheckPassed" | "recheckFailed" | "conflict" | "reopened";
type GoalEnd = "accepted" | "dropped";

export interface Goal {
  id: string;
  revision: number;
  fields: Api["GoalFields"];
  state: GoalState;
  /** The latest on this revision. */
  run?: Run;
  brief?: Api["Brief"];
  conflicts: Api["Conflict"][];
  /** Whether an accept is running its check again. */
  rechecking?: boolean;
  merged?: Api["Changes"];
  history: GoalEvent[];
}
