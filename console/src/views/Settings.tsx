import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Api, api, body } from "../api/client";
import { changeSettings, settings } from "../state/account";
import { THEMES, theme } from "../state/theme";
import { useAction, useLoaded } from "../ui/hooks";
import { Pending, Problem } from "../ui/parts";
import { type CodesAfter, language, t } from "../words";
import { Page } from "./Page";
import { PersonalModel } from "./PersonalModel";

type Schema = Awaited<ReturnType<typeof loadSchema>>;
type Value = string | number | null;

const loadSchema = () => body(api.GET("/v1/settings/schema"));

export function Settings(): JSX.Element {
  const loaded = useLoaded(loadSchema);
  const schema = loaded.value;
  return (
    <Page title={t("settings")}>
      {schema ? (
        <div class="scroll">
          <div class="column stack">
            <p class="muted">{t("settings-help")}</p>
            {[...new Set(schema.fields.map(({ category }) => category))].map((category) => (
              <section key={category} class="card settings">
                <h2>{t(`category-${category as CodesAfter<"category-">}`)}</h2>
                {schema.fields
                  .filter((field) => field.category === category)
                  .map((field) => (
                    <Setting key={field.key} field={field} schema={schema} />
                  ))}
                {category === "general" && <Theme />}
              </section>
            ))}
            <PersonalModel />
          </div>
        </div>
      ) : (
        <Pending {...loaded} />
      )}
    </Page>
  );
}

function Setting({ field, schema }: { field: Schema["fields"][number]; schema: Schema }): JSX.Element {
  const key = field.key as keyof Api["Settings"];
  const action = useAction();
  const [saved, setSaved] = useState(false);
  const [typed, setTyped] = useState<string>();
  const save = (value: Value) =>
    action.run(async () => {
      setSaved(false);
      await changeSettings({ [key]: value });
      setTyped(undefined);
      setSaved(true);
    });
  const control = {
    id: key,
    value: typed ?? settings.value?.[key] ?? "",
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => setTyped(currentTarget.value),
    onChange: ({ currentTarget }: { currentTarget: { value: string } }) => {
      const text = currentTarget.value.trim();
      void save(field.type === "limit" && /^\d+$/.test(text) ? Number(text) : text || null);
    },
  };
  const ceiling = schema.ceilings[key];
  const suggestions =
    field.type === "limit" ? field.options.filter((n) => !ceiling || (n && n <= ceiling)) : schema.models;
  const help = key === "max_context" ? t("context-help") : t("limit-help");
  return (
    <div class="setting">
      <div class="grow">
        <label for={key}>{field.label[language.value]}</label>
        {field.type === "limit" && <small>{ceiling ? t("ceiling-help", { most: ceiling }) : help}</small>}
      </div>
      <span class="saved good" role="status">
        {saved && t("saved")}
      </span>
      {field.type === "choice" ? (
        <select {...control}>
          {(field.options as [string, Api["Label"]][]).map(([word, label]) => (
            <option key={word} value={word}>
              {label[language.value]}
            </option>
          ))}
        </select>
      ) : (
        <>
          <input
            {...control}
            list={`${key}-options`}
            inputMode={field.type === "limit" ? "numeric" : "text"}
            placeholder={String(schema.defaults[key] ?? t("automatic"))}
          />
          <datalist id={`${key}-options`}>
            {suggestions.map((option) => (
              <option key={option} value={option} />
            ))}
          </datalist>
        </>
      )}
      <Problem error={action.error} />
    </div>
  );
}

function Theme(): JSX.Element {
  const choose = ({ currentTarget }: { currentTarget: HTMLSelectElement }) => {
    theme.value = currentTarget.value;
  };
  return (
    <div class="setting">
      <label class="grow" for="theme">
        {t("theme")}
      </label>
      <select id="theme" value={theme.value} onChange={choose}>
        {THEMES.map((name) => (
          <option key={name} value={name}>
            {t(`theme-${name}`)}
          </option>
        ))}
      </select>
    </div>
  );
}
