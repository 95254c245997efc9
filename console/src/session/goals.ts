import type { Api } from "../api/client";
import { type Agent, type Entry, type Goal, type GoalEvent, LEAD } from "./types";

export function isOpen(goal: Goal): boolean {
  return goal.state !== "accepted" && goal.state !== "dropped";
}

export function isReviewable(goal: Goal): boolean {
  return goal.state === "in_review" || goal.state === "awaiting_user" || goal.state === "conflict";
}

/** The brief that a background sub-agent's first message holds, if it is one. */
export function briefIn(text: string): Api["Brief"] | undefined {
  try {
    const { title, task, constraints, acceptance_criteria } = JSON.parse(text).assignment;
    const words = [title, task, ...constraints, ...acceptance_criteria];
    const isBrief = [constraints, acceptance_criteria].every(Array.isArray) && words.every(isText);
    return isBrief ? { title, task, constraints, acceptance_criteria } : undefined;
  } catch {
    return undefined;
  }
}

const isText = (value: unknown): boolean => typeof value === "string";

/** Folds an entry about `agent` into the goals, closed ones included. */
export function recordGoal(goals: Map<string, Goal>, agent: Agent, entry: Entry): void {
  if (entry.type === "goal_set") {
    const { goal_id: id, revision, fields, at } = entry;
    const history = goals.get(id)?.history ?? [];
    history.push({ at, revision, kind: revision > 1 ? "revised" : "set", text: `${fields.intent}\n${fields.done}` });
    goals.set(id, { id, revision, fields, history, state: "unowned", conflicts: [] });
    return;
  }
  if (endsRechecks(entry)) for (const goal of goals.values()) goal.rechecking = false;
  const goal = goalOf(goals, agent, entry);
  if (!goal) return;
  const log = (kind: GoalEvent["kind"], more?: Partial<GoalEvent>) =>
    goal.history.push({ at: entry.at, revision: goal.revision, kind, ...more });
  switch (entry.type) {
    case "run_queued":
      Object.assign(goal, { run: agent.run, state: "working", conflicts: [], rechecking: false });
      if (entry.resumed) {
        log("resumed");
      } else if (entry.origin.kind === "background" && entry.origin.send_back) {
        log("sentBack", { text: withoutPreamble(entry.text) });
      } else {
        goal.brief = briefIn(entry.text);
        log("delegated", { text: entry.title });
      }
      break;
    case "posted":
      if (entry.source === "steering") log("steered", { text: withoutPreamble(entry.text) });
      break;
    case "run_ended":
      goal.state = "in_review";
      log("finished", { status: entry.status, text: entry.error ?? undefined });
      break;
    case "recommended":
      if (goal.state !== "conflict") goal.state = "awaiting_user";
      log("recommended");
      break;
    case "recheck_started":
      goal.rechecking = true;
      break;
    case "recheck_ended":
      goal.rechecking = false;
      log(entry.outcome.passed ? "recheckPassed" : "recheckFailed");
      break;
    case "merge_planned":
      goal.merged = entry.changes;
      break;
    case "merge_ended":
      if (entry.conflicts.some(isDiskFull)) break;
      goal.conflicts = entry.conflicts;
      if (entry.conflicts.length === 0) break;
      goal.state = "conflict";
      log("conflict", { text: entry.conflicts.map(({ path }) => path).join("\n") });
      break;
    case "goal_closed":
      goal.state = entry.accepted ? "accepted" : "dropped";
      goal.rechecking = false;
      log(goal.state);
      break;
    case "goal_reopened":
      Object.assign(goal, { state: "unowned", run: undefined, brief: undefined, conflicts: [] });
      log("reopened");
      break;
  }
}

/** A check that is stopped has no `recheck_ended`. */
function endsRechecks(entry: Entry): boolean {
  if (entry.type !== "stopping") return entry.type === "rested";
  return entry.agent === LEAD && (entry.status === "cancelled" || entry.status === "out_of_budget");
}

/** No file is to blame for a full disk, so the same work can be accepted again. */
function isDiskFull({ path, reason }: Api["Conflict"]): boolean {
  return path === "." && reason === "the disk is full";
}

/** The open goal that an entry bears on. Work on an earlier revision bears on none. */
function goalOf(goals: Map<string, Goal>, agent: Agent, entry: Entry): Goal | undefined {
  if (entry.type === "recommended" || entry.type === "goal_closed" || entry.type === "goal_reopened")
    return goals.get(entry.goal_id);
  const origin = agent.run?.origin;
  if (origin?.kind !== "background") return undefined;
  const goal = goals.get(origin.binding.goal_id);
  const isCurrent = entry.type === "run_queued" || goal?.run === agent.run;
  return goal && isOpen(goal) && isCurrent ? goal : undefined;
}

/** The runtime puts a line of its own, meant for the model, before a reviewer's words. */
function withoutPreamble(text: string): string {
  return text.slice(text.indexOf("\n") + 1);
}
