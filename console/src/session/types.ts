import type { Api } from "../api/client";

export type Agent = Api["AgentView"];
export type Call = Api["Call"];
export type Goal = Api["GoalView"];
export type GoalState = Api["GoalState"];
export type Item = Api["Item"];

export const LEAD = "lead";

/** What the timeline tells apart: the model, tools, a permit, backoff, a slot and the wait for sub-agents. */
export const ACTIVITIES = ["model", "tool", "permit", "backoff", "slot", "children"] as const;
export type Activity = (typeof ACTIVITIES)[number];
