import type { Api } from "../api/client";
import { ACTIVITIES, type Activity, type Agent } from "./types";
import type { View } from "./view";

export interface Bar {
  activity: Activity | "run";
  from: number;
  to: number;
}

/** A check is drawn like a tool. */
export function activityOf(kind: Api["SpanKind"]): Bar["activity"] {
  return kind === "check" ? "tool" : kind;
}

/** An agent's spans up to `now`, those under way included. */
export function barsOf(view: View, { id, run, doing }: Agent, now: number): Bar[] {
  const spans = [...(view.spans.get(id) ?? [])];
  if (run && run.ended_at == null) spans.push({ kind: "run", from: run.from, to: now });
  if (doing?.waited_from != null) spans.push({ kind: "permit", from: doing.waited_from, to: doing.from });
  if (doing) spans.push({ kind: doing.kind, from: doing.from, to: doing.until ?? now });
  return spans.map(({ kind, from, to }) => ({
    activity: activityOf(kind),
    from,
    to: Math.max(from, Math.min(to, now)),
  }));
}

/** The time that these agents spent on each activity, added up. */
export function timeSpent(view: View, agents: Iterable<Agent>, now: number): Record<Activity, number> {
  const totals = Object.fromEntries(ACTIVITIES.map((activity) => [activity, 0])) as Record<Activity, number>;
  for (const agent of agents) {
    for (const { activity, from, to } of barsOf(view, agent, now)) {
      if (activity !== "run") totals[activity] += to - from;
    }
  }
  return totals;
}

/** Every agent, each under its parent. */
export function inTreeOrder(view: View): Agent[] {
  const children = Map.groupBy(view.agents.values(), ({ parent }) => parent);
  const tree = (agent: Agent): Agent[] => [agent, ...(children.get(agent.id) ?? []).flatMap(tree)];
  return tree(view.lead);
}
