import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { setToken, tokenWasRefused } from "../api/client";
import { Form, Problem } from "../ui/parts";
import { language, t } from "../words";

export function SignIn(): JSX.Element {
  const [typed, setTyped] = useState("");
  const other = language.value === "en" ? "zh" : "en";
  const switchLanguage = () => {
    language.value = other;
  };
  return (
    <main class="alone">
      <Form class="card stack sign-in" submit={() => setToken(typed.trim())}>
        <img src="icon.svg" alt="" width={40} height={40} />
        <h1>{t("sign-in-title")}</h1>
        <p class="muted">{t("sign-in-help")}</p>
        <label class="field">
          {t("token")}
          <input
            type="password"
            required
            autocomplete="current-password"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
        <Problem error={tokenWasRefused.value ? t("token-refused") : undefined} />
        <button type="submit" class="primary">
          {t("sign-in")}
        </button>
      </Form>
      <button type="button" class="quiet" lang={other} onClick={switchLanguage}>
        {other === "zh" ? "中文" : "English"}
      </button>
    </main>
  );
}
