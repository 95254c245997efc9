import type { Goal } from "./types";

export function isOpen(goal: Goal): boolean {
  return goal.state !== "accepted" && goal.state !== "dropped";
}

export function isReviewable(goal: Goal): boolean {
  return goal.state === "in_review" || goal.state === "awaiting_user" || goal.state === "conflict";
}
