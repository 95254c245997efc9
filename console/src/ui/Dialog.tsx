import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../words";
import { useAction, useKept } from "./hooks";
import { type Children, Form, Problem } from "./parts";

interface Props extends Children {
  title: string;
  explanation: string;
  /** The words on the button that goes ahead. */
  verb: string;
  destructive?: boolean;
  /** Asks for words under this label, and keeps them under this key until they are sent. */
  field?: { label: string; key: string };
  confirm: (words: string) => Promise<unknown>;
  close: () => void;
}

/** Asks before doing something, and stays open if it fails. */
export function Dialog({ title, explanation, verb, destructive, field, confirm, close, children }: Props): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  const [words, keep] = useKept(`words/${field?.key}`, () => "");
  const action = useAction();
  useLayoutEffect(() => element.current?.showModal(), []);
  const submit = async () => {
    await confirm(words);
    keep(() => "");
    element.current?.close();
  };
  return (
    <dialog ref={element} onClose={close} aria-label={title}>
      <Form class="stack" submit={() => action.run(submit)}>
        <h2>{title}</h2>
        <p class="muted">{explanation}</p>
        {children}
        {field && (
          <label class="field">
            {field.label}
            <textarea
              required
              rows={4}
              value={words}
              onInput={({ currentTarget }) => keep(() => currentTarget.value)}
            />
          </label>
        )}
        <Problem error={action.error} />
        <div class="row end">
          <button type="button" onClick={() => element.current?.close()}>
            {t("cancel")}
          </button>
          <button type="submit" class={destructive ? "danger" : "primary"} disabled={action.busy}>
            {verb}
          </button>
        </div>
      </Form>
    </dialog>
  );
}
