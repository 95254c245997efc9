import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Api } from "../api/client";
import type { GoalState } from "../session/types";
import { t } from "../words";
import type { Loaded } from "./hooks";

export type Tone = "plain" | "busy" | "good" | "warn" | "bad";
export type Children = { children?: ComponentChildren };

export function Notice({ tone, children }: { tone: Tone } & Children): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {children}
    </div>
  );
}

export function Problem({ error }: { error?: string | null }): JSX.Element | null {
  return error ? <Notice tone="bad">{error}</Notice> : null;
}

export function Empty({ title, children }: { title: string } & Children): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <div>{children}</div>
    </div>
  );
}

/** What stands in for a value that is on its way, or that failed to come. */
export function Pending({ error, retry }: Partial<Loaded<unknown>>): JSX.Element {
  if (!error) {
    return (
      <p class="empty loading" role="status">
        {t("loading")}
      </p>
    );
  }
  return (
    <Empty title={t("load-failed")}>
      <p role="alert">{error}</p>
      <button type="button" onClick={retry}>
        {t("try-again")}
      </button>
    </Empty>
  );
}

export const TONES: Record<Api["Status"] | GoalState, Tone> = {
  queued: "plain",
  working: "busy",
  completed: "good",
  conflict: "bad",
  empty: "warn",
  truncated: "warn",
  step_limit: "warn",
  stuck: "warn",
  failed: "bad",
  cancelled: "plain",
  superseded: "plain",
  out_of_budget: "bad",
  unowned: "plain",
  in_review: "warn",
  awaiting_user: "warn",
  accepted: "good",
  dropped: "plain",
};

export function Badge({ state }: { state: keyof typeof TONES }): JSX.Element {
  return <span class={`badge ${TONES[state]}`}>{t(`state-${state}`)}</span>;
}

/** Labelled values. Those with nothing to show are left out. */
export function Facts({ of, look }: { of: [string, ComponentChildren][]; look: "stats" | "facts" }): JSX.Element {
  const shown = of.filter(([, value]) => value || value === 0);
  return (
    <dl class={look}>
      {shown.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Its content is drawn only while it is open. */
export function Fold({
  summary,
  content,
}: {
  summary: ComponentChildren;
  content: () => ComponentChildren;
}): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <div class="folded">{content()}</div>}
    </details>
  );
}

const SHOWN_CHARS = 4000;

/** Text exactly as it is. A long one shows its start until the rest is asked for. */
export function Verbatim({ text }: { text: string }): JSX.Element {
  const [whole, setWhole] = useState(false);
  const isCut = !whole && text.length > SHOWN_CHARS;
  return (
    <div>
      <pre>{isCut ? `${text.slice(0, SHOWN_CHARS)}…` : text}</pre>
      {isCut && (
        <button type="button" class="quiet" onClick={() => setWhole(true)}>
          {t("show-all")}
        </button>
      )}
    </div>
  );
}

/** A form that stays on the page. */
export function Form({ submit, ...rest }: { submit: () => void; class?: string } & Children): JSX.Element {
  const onSubmit = (event: Event) => {
    event.preventDefault();
    submit();
  };
  return <form onSubmit={onSubmit} {...rest} />;
}
