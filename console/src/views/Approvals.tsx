import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Api, api } from "../api/client";
import { revealed } from "../format";
import { approvals } from "../state/pulse";
import { link } from "../state/route";
import { useAction } from "../ui/hooks";
import { Notice, Problem } from "../ui/parts";
import { t } from "../words";

/** So that a click meant for something else cannot land on a request that has just appeared. */
const SETTLE_MS = 1000;

/** The earliest command that waits for permission to run outside the sandbox. */
export function Approvals(): JSX.Element | null {
  const [first] = approvals.value;
  return first ? <Request key={first.id} {...first} /> : null;
}

function Request({ id, session, folder, command }: Api["OpenApproval"]): JSX.Element {
  const [settled, setSettled] = useState(false);
  useEffect(() => void setTimeout(setSettled, SETTLE_MS, true), []);
  const action = useAction();
  const decide = (allow: boolean) =>
    action.run(async () => {
      await api.POST("/v1/approvals/{id}", { params: { path: { id } }, body: { allow } });
      approvals.value = approvals.value.filter((other) => other.id !== id);
    });
  // The buttons scroll with the command, so that none of it can be out of sight below them.
  return (
    <div class="approval">
      <Notice tone="warn">
        <p>
          {t("approval-asked", { folder: revealed(folder) })} <a href={link({ session })}>{t("tab-conversation")}</a>
        </p>
        <pre>{command.split("\n").map(revealed).join("\n")}</pre>
        <div class="row end">
          <button type="button" disabled={action.busy} onClick={() => decide(false)}>
            {t("decline")}
          </button>
          <button type="button" class="danger" disabled={action.busy || !settled} onClick={() => decide(true)}>
            {t("allow")}
          </button>
        </div>
        <Problem error={action.error} />
      </Notice>
    </div>
  );
}
