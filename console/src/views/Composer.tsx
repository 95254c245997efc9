import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { api } from "../api/client";
import { fileName, upload } from "../api/files";
import { randomId } from "../format";
import { loadSessions, me } from "../state/account";
import { link } from "../state/route";
import { useAction, useKept } from "../ui/hooks";
import { Icon, IconButton } from "../ui/Icon";
import { Form, Problem } from "../ui/parts";
import { t } from "../words";

interface Draft {
  text: string;
  attachments: string[];
  /** The same until the draft changes, so that sending it again after a lost answer cannot repeat it. */
  key: string;
}

const blank = (): Draft => ({ text: "", attachments: [], key: randomId(16) });

/** Writes to a session, or without one starts a new session. */
export function Composer({ session, canAttach = true }: { session?: string; canAttach?: boolean }): JSX.Element {
  const [draft, keep] = useKept(`draft/${me.value?.name}/${session ?? ""}`, blank);
  const edit = (change: (old: Draft) => Partial<Draft>) =>
    keep((old) => ({ ...old, ...change(old), key: randomId(16) }));
  const [sending, uploading] = [useAction(), useAction()];
  const picker = useRef<HTMLInputElement>(null);
  const input = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    // On a phone, focus would raise the keyboard over the conversation.
    if (document.activeElement === document.body && matchMedia("(pointer: fine)").matches) input.current?.focus();
  }, []);
  const canSend = draft.text.trim() !== "" && !sending.busy && !uploading.busy;

  const send = async () => {
    const { key, ...message } = draft;
    const name = session ?? `web-${key.slice(0, 10)}`;
    const params = { path: { name }, header: { "Idempotency-Key": key } };
    await api.POST("/v1/sessions/{name}/messages", { params, body: message });
    // What was typed in the meantime stays.
    edit(({ text, attachments }) => ({
      text: text.startsWith(message.text) ? text.slice(message.text.length) : text,
      attachments: attachments.filter((path) => !message.attachments.includes(path)),
    }));
    if (!session) location.hash = link({ session: name });
    await loadSessions();
  };
  const submit = () => canSend && sending.run(send);

  const attach = (files: File[]) =>
    uploading.run(async () => {
      const limit = me.value?.max_file_bytes ?? Infinity;
      for (const file of files) {
        if (file.size > limit)
          throw new Error(t("file-too-large", { name: file.name, mib: Number((limit / 2 ** 20).toFixed(2)) }));
        const path = await upload(file);
        edit(({ attachments }) => ({ attachments: [...attachments, path] }));
      }
    });
  const takeFiles = (event: Event, data: DataTransfer | null) => {
    if (!canAttach || !data?.files.length) return;
    event.preventDefault();
    void attach([...data.files]);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    // Enter also picks a candidate in an input method, which Safari tells only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    submit();
  };

  return (
    <Form class="composer" submit={submit}>
      <Problem error={sending.error ?? uploading.error} />
      <textarea
        aria-label={t("message")}
        placeholder={t("message-hint")}
        ref={input}
        rows={2}
        value={draft.text}
        onInput={({ currentTarget }) => edit(() => ({ text: currentTarget.value }))}
        onKeyDown={onKeyDown}
        onPaste={(event) => takeFiles(event, event.clipboardData)}
        onDrop={(event) => takeFiles(event, event.dataTransfer)}
      />
      <div class="row">
        <input
          type="file"
          multiple
          hidden
          ref={picker}
          onChange={({ currentTarget }) => {
            void attach([...(currentTarget.files ?? [])]);
            currentTarget.value = "";
          }}
        />
        <IconButton icon="attach" label={t("attach")} disabled={!canAttach} onClick={() => picker.current?.click()} />
        <div class="row wrap grow">
          {draft.attachments.map((path) => (
            <button
              key={path}
              type="button"
              class="chip"
              aria-label={t("remove-file", { name: fileName(path) })}
              onClick={() => edit(({ attachments }) => ({ attachments: attachments.filter((kept) => kept !== path) }))}
            >
              <span class="clipped">{fileName(path)}</span>
              <Icon name="close" />
            </button>
          ))}
          {uploading.busy && <small role="status">{t("uploading")}</small>}
        </div>
        <button type="submit" class="primary square" aria-label={t("send")} title={t("send")} disabled={!canSend}>
          <Icon name="send" />
        </button>
      </div>
    </Form>
  );
}
