import type { JSX } from "preact";
import { me } from "../state/account";
import { t } from "../words";
import { Composer } from "./Composer";
import { Page } from "./Page";

export function NewSession(): JSX.Element {
  return (
    <Page title={t("new-session")}>
      <div class="welcome">
        <h2>{t("welcome")}</h2>
        <p class="muted">{t("welcome-help")}</p>
        <Composer />
        <p class="muted small">
          <code>{me.value?.workspace}</code> {me.value?.model && `· ${me.value.model}`}
        </p>
      </div>
    </Page>
  );
}
