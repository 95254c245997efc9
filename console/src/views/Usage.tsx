import type { JSX } from "preact";
import type { Api } from "../api/client";
import { cost, count, duration, tokens } from "../format";
import { personalModel } from "../state/account";
import { samples } from "../state/pulse";
import { Facts, Pending } from "../ui/parts";
import { t } from "../words";
import { Page } from "./Page";
import { Plot } from "./Plot";

type LaneName = "shared" | "personal";

export function Usage(): JSX.Element {
  const figures = samples.value.at(-1)?.figures;
  const lanes: LaneName[] = personalModel.value ? ["personal", "shared"] : ["shared", "personal"];
  return (
    <Page title={t("usage")}>
      {figures ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
        <section class="scroll" tabIndex={0} aria-label={t("usage")}>
          <div class="column wide stack">
            <Facts
              look="stats"
              of={[
                [t("sessions-at-work"), figures.sessions],
                [t("sub-agents-at-work"), figures.subagents],
                [t("sub-agents-queued"), figures.queued_subagents],
                [t("learned-limit"), figures.learned_limit],
                [
                  t("allowance"),
                  !!figures.daily_tokens && `${count(figures.tokens_today ?? 0)} / ${count(figures.daily_tokens)}`,
                ],
              ]}
            />
            {lanes
              .filter((lane, index) => index === 0 || figures[lane].queue_count > 0)
              .map((lane) => (
                <LaneUsage key={lane} lane={lane} />
              ))}
            <p class="muted small">{t("usage-help")}</p>
          </div>
        </section>
      ) : (
        <Pending />
      )}
    </Page>
  );
}

function LaneUsage({ lane }: { lane: LaneName }): JSX.Element | null {
  const history = samples.value.map(({ at, figures }) => ({ at, ...figures[lane] }));
  const now = history.at(-1);
  if (!now) return null;
  const gained = (total: (sample: Api["LaneFigures"]) => number) =>
    history.map((sample, index) => Math.max(0, total(sample) - total(history[index - 1] ?? sample)));
  const times = history.map(({ at }) => at);
  return (
    <section class="card stack">
      <h2>{lane === "shared" ? t("shared-model") : t("personal-model")}</h2>
      <Facts
        look="stats"
        of={[
          [t("in-flight"), `${now.in_flight} / ${now.limit || "∞"}`],
          [t("waiting"), now.waiting],
          [t("mean-wait"), duration((1000 * now.queue_seconds) / (now.queue_count || 1))],
          [t("rejections"), count(now.rejections)],
          [t("tokens"), tokens(now.usage)],
          [t("cost"), cost(now.usage)],
        ]}
      />
      <Plot
        title={t("model-calls")}
        times={times}
        series={[
          { label: t("in-flight"), paint: "model", values: history.map((sample) => sample.in_flight) },
          { label: t("waiting"), paint: "permit", values: history.map((sample) => sample.waiting) },
          { label: t("rejections"), paint: "backoff", values: gained((sample) => sample.rejections) },
        ]}
        limit={history.map((sample) => sample.limit)}
      />
      <Plot
        title={t("tokens")}
        times={times}
        series={[
          { label: t("tokens-per-second"), paint: "tool", values: gained(({ usage }) => usage.input + usage.output) },
        ]}
      />
    </section>
  );
}
