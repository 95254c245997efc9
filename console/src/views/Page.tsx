import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { me } from "../state/account";
import { reachable } from "../state/pulse";
import { link } from "../state/route";
import { Icon } from "../ui/Icon";
import { type Children, Notice } from "../ui/parts";
import { t, textOf, translated } from "../words";
import { Approvals } from "./Approvals";
import { SIDEBAR } from "./Sidebar";

interface Props extends Children {
  title: string;
  actions?: ComponentChildren;
  tabs?: ComponentChildren;
  /** Why the page is not being kept up to date. */
  problem?: string;
}

export function Page({ title, actions, tabs, problem, children }: Props): JSX.Element {
  useEffect(() => {
    document.title = `${title} · depute`;
  }, [title]);
  return (
    <main class="page" tabIndex={-1}>
      <header>
        <div class="row">
          <button type="button" class="quiet square menu" popovertarget={SIDEBAR} aria-label={t("menu")}>
            <Icon name="menu" />
          </button>
          <h1 class="clipped grow">{title}</h1>
          {actions}
        </div>
        {tabs}
      </header>
      {(problem || !reachable.value) && (
        <Notice tone="warn">
          <strong>{t("reconnecting")}</strong> {reachable.value ? problem : t("unreachable")}
        </Notice>
      )}
      {me.value?.model_problem && (
        <Notice tone="warn">
          {translated(textOf(me.value, "model_problem"))} <a href={link({ page: "settings" })}>{t("choose-model")}</a>
        </Notice>
      )}
      <Approvals />
      {children}
    </main>
  );
}
