import type { JSX } from "preact";
import { setToken } from "../api/client";
import { moment } from "../format";
import { loadSessions, me, sessions } from "../state/account";
import { link, route } from "../state/route";
import { useAction } from "../ui/hooks";
import { Icon, IconButton } from "../ui/Icon";
import { Problem } from "../ui/parts";
import { t } from "../words";

/** On a narrow screen the sidebar is a popover with this id. */
export const SIDEBAR = "sidebar";

function closeOnLink({ target, currentTarget }: MouseEvent & { currentTarget: HTMLElement }): void {
  if (target instanceof Element && target.closest("a")) currentTarget.togglePopover(false);
}

export function Sidebar(): JSX.Element {
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click too
    <nav id={SIDEBAR} popover="auto" class="sidebar" aria-label={t("menu")} onClick={closeOnLink}>
      <div class="brand">
        <img src="icon.svg" alt="" width={24} height={24} />
        depute
      </div>
      <a class="button" href={link({})}>
        <Icon name="plus" />
        {t("new-session")}
      </a>
      <SessionList />
      {(["usage", "settings"] as const).map((page) => (
        <a key={page} class="entry row" href={link({ page })} aria-current={route.value.page === page && "page"}>
          <Icon name={page} />
          {t(page)}
        </a>
      ))}
      <div class="row who">
        <span class="clipped grow">{me.value?.name}</span>
        <IconButton icon="leave" label={t("sign-out")} onClick={() => setToken(null)} />
      </div>
    </nav>
  );
}

function SessionList(): JSX.Element {
  const page = sessions.value;
  const more = useAction();
  return (
    <div class="sessions">
      <h2 class="eyebrow">{t("sessions")}</h2>
      {!page?.sessions.length && <p class="entry muted">{page ? t("no-sessions") : t("loading")}</p>}
      {page?.sessions.map(({ name, title, state, updated_at }) => (
        <a
          key={name}
          class="entry"
          href={link({ session: name })}
          aria-current={route.value.session === name && "page"}
        >
          <span class="clipped">{title || name}</span>
          <small class="row">
            {state === "working" && <i class="dot busy" />}
            {state === "working" ? t("state-working") : moment(updated_at)}
          </small>
        </a>
      ))}
      <Problem error={more.error} />
      {page?.next_cursor && (
        <button type="button" class="quiet" disabled={more.busy} onClick={() => more.run(() => loadSessions(1))}>
          {t("show-earlier")}
        </button>
      )}
    </div>
  );
}
