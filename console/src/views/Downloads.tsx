import type { JSX } from "preact";
import { download, fileName } from "../api/files";
import { revealed } from "../format";
import { useSession } from "../session/live";
import type { Goal } from "../session/types";
import { me } from "../state/account";
import { useAction } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Fold, Problem } from "../ui/parts";
import { t } from "../words";

const UNFOLDED = 6;

export function Downloads({ paths }: { paths: string[] }): JSX.Element | null {
  const action = useAction();
  // Files come from the user's workspace, where the same path would name another file.
  const elsewhere = useSession().summary?.folder !== me.value?.workspace;
  const chips = () => (
    <div class="row wrap">
      {paths.map((path) => (
        <button
          key={path}
          type="button"
          class="chip"
          title={path.replace(/^sent:[^/]*\//, "")}
          aria-label={t("download-file", { name: fileName(path) })}
          disabled={elsewhere && !path.startsWith("sent:")}
          onClick={() => action.run(() => download(path))}
        >
          <Icon name="download" />
          <span class="clipped">{revealed(fileName(path))}</span>
        </button>
      ))}
      <Problem error={action.error} />
    </div>
  );
  if (paths.length > UNFOLDED) return <Fold summary={t("files", { count: paths.length })} content={chips} />;
  return paths.length > 0 ? chips() : null;
}

export function MergedFiles({ goal }: { goal: Goal }): JSX.Element {
  const merged = (goal.state === "accepted" && goal.merged?.files) || [];
  const kept = merged.filter(({ path, change }) => change !== "deleted" && !path.endsWith("/"));
  return <Downloads paths={kept.map(({ path }) => path)} />;
}
