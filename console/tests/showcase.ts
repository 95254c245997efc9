import { setTimeout as pause } from "node:timers/promises";
import { assign, type Call, type Cast, type Part, type Reply, write } from "./model.ts";
import { Site } from "./site.ts";

const BEFORE = `export function retry(call, attempts) {
  for (let attempt = 0; attempt < attempts; attempt++) {
    const answer = call();
    if (answer.ok) return answer;
    sleep(1000);
  }
  throw new Error("gave up");
}
`;
const AFTER = BEFORE.replace(
  "sleep(1000);",
  "// Jitter keeps clients from retrying in step.\n    sleep(backoff(attempt) * Math.random());",
);
const BACKOFF = "export const backoff = (attempt) => Math.min(30_000, 500 * 2 ** attempt);\n";
const FINDINGS = `The client retries **every second, with no limit on the rate**. Two things follow:

| Goal | Why |
|---|---|
| \`backoff\` | A fixed delay makes all clients retry in step |
| \`changelog\` | The delay is documented behaviour |

Both are under way in the background.`;

const explore = (task: string): Call => ["subagent", { role: "explorer", task }];
const read: Reply = { calls: [["read", { path: "src/retry.js" }]] };

/** A session with parallel, nested and background work, a backoff, a send-back and work to review. */
export async function showcase(beatMs: number): Promise<Site> {
  const paced =
    (...replies: [beats: number, Reply][]): Part =>
    async ({ step }) => {
      const [beats, reply] = replies[step] ?? [1, { text: "Done." }];
      await pause(beats * beatMs);
      return reply;
    };
  const shell = (beats: number): Reply => ({ calls: [["shell", { command: `sleep ${(beats * beatMs) / 1000}` }]] });
  const opening = paced(
    [
      3,
      {
        text: "First I will find out how retries work today.",
        calls: [
          explore("Map the retry logic"),
          ["subagent", { task: "Audit the callers" }],
          explore("Read the incident notes"),
          ["subagent", { task: "Run the test suite" }],
        ],
      },
    ],
    [
      3,
      {
        calls: [
          ...assign("backoff", "Add backoff with jitter", "Delays double up to 30 s, with jitter", {
            check: "grep -q backoff src/retry.js",
            constraints: ["Keep the signature of retry()"],
          }),
          ...assign("changelog", "Write the changelog entry", "It names the new delays"),
        ],
      },
    ],
    [2, { text: FINDINGS }],
  );
  let refusals = 0;
  const notes = paced([3, read], [2, { text: "Two outages came from retries in step." }]);
  const cast: Cast = {
    "Make the HTTP client": async (asked) => {
      if (asked.step < 3) return opening(asked);
      await pause(1.5 * beatMs);
      const calls: Call[] = [];
      if (asked.news.includes("+up to 30 s")) calls.push(["review", { goal: "changelog", verdict: "accept" }]);
      else if (asked.news.includes("+Retries back off"))
        calls.push(["review", { goal: "changelog", verdict: "send_back", reason: "Name the longest delay." }]);
      if (asked.news.includes("Math.random")) calls.push(["review", { goal: "backoff", verdict: "accept" }]);
      return calls.length
        ? { calls }
        : {
            text: asked.news.includes("Sent back")
              ? "The entry lacks the longest delay, so I sent it back."
              : "That diff meets its criteria.",
          };
    },
    "Map the retry": paced([3, read], [4, { text: "A fixed delay of one second." }]),
    "Audit the callers": paced(
      [2, { calls: [explore("Check the billing service"), explore("Check the sync worker")] }],
      [2, { text: "No caller relies on the delay." }],
    ),
    "Check the billing": paced([3, read], [2, { text: "It is safe." }]),
    "Check the sync": paced([4, read], [4, { text: "It is safe." }]),
    "Read the incident": (asked) =>
      asked.step === 1 && refusals++ === 0 ? { status: 503, error: "Overloaded" } : notes(asked),
    "Run the test": paced([2, shell(6)], [1, write("test-results.txt", "12 passed\n")], [1, { text: "All pass." }]),
    "Add backoff": paced(
      [2, read],
      [
        4,
        {
          calls: [
            ["write", { path: "src/backoff.js", content: BACKOFF }],
            ["write", { path: "src/retry.js", content: AFTER }],
          ],
        },
      ],
      [1, shell(4)],
      [2, { text: "Delays now double from 0.5 s up to 30 s, with full jitter." }],
    ),
    "Write the changelog": paced(
      [3, write("CHANGELOG.md", "Retries back off\n")],
      [1, { text: "Written." }],
      [3, write("CHANGELOG.md", "Retries back off\nup to 30 s.\n")],
    ),
  };
  const site = await Site.start(
    cast,
    "serve",
    "[providers.openai.models.scripted]\nprice = { input = 3, output = 15 }",
  );
  site.put("src/retry.js", BEFORE);
  await site.call("PATCH /v1/settings", { review: "user", llm_max_concurrent: 3, subagent_max_concurrent: 5 });
  return site;
}

export const REQUEST = "Make the HTTP client retry politely, and note it in the changelog";

/** Each view's address, and something that shows once it has loaded. */
export const VIEWS = {
  usage: ["page=usage", ".plot"],
  new: ["", ".welcome"],
  conversation: ["session=retries", ".bubble"],
  goals: ["session=retries&tab=goals", ".goal"],
  timeline: ["session=retries&tab=timeline", "a.lane"],
  agent: ["session=retries&tab=timeline&item=lead", ".panel"],
  review: ["session=retries&tab=review", ".line"],
  changes: ["session=retries&tab=changes", ".line"],
  settings: ["page=settings", ".setting"],
} as const;
