import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import { loadAccount, personalModel } from "../state/account";
import { useAction } from "../ui/hooks";
import { Form, Notice, Problem } from "../ui/parts";
import { t } from "../words";

export function PersonalModel(): JSX.Element {
  const current = personalModel.value;
  const [typed, setTyped] = useState({ model: current?.model ?? "", base_url: current?.base_url ?? "", api_key: "" });
  const action = useAction();
  const save = async () => {
    await api.PUT("/v1/settings/personal-model", { body: { ...typed, base_url: typed.base_url || null } });
    setTyped({ ...typed, api_key: "" });
    await loadAccount();
  };
  const remove = () => action.run(() => api.DELETE("/v1/settings/personal-model").then(loadAccount));
  const bound = (key: keyof typeof typed) => ({
    value: typed[key],
    onInput: ({ currentTarget }: { currentTarget: HTMLInputElement }) =>
      setTyped({ ...typed, [key]: currentTarget.value.trim() }),
  });
  return (
    <Form class="card stack" submit={() => action.run(save)}>
      <h2>{t("personal-model")}</h2>
      <p class="muted">{t("personal-help")}</p>
      {current && <Notice tone="good">{t("personal-in-use", { model: current.model })}</Notice>}
      <label class="field">
        {t("model-id")}
        <input required placeholder="provider/model" autocomplete="off" {...bound("model")} />
      </label>
      <label class="field">
        {t("base-url")}
        <input type="url" autocomplete="off" {...bound("base_url")} />
      </label>
      <label class="field">
        {t("api-key")}
        <input type="password" required autocomplete="new-password" {...bound("api_key")} />
      </label>
      <Problem error={action.error} />
      <div class="row wrap end">
        {current && (
          <button type="button" disabled={action.busy} onClick={remove}>
            {t("use-shared")}
          </button>
        )}
        <button type="submit" class="primary" disabled={action.busy}>
          {t("use-personal")}
        </button>
      </div>
    </Form>
  );
}
