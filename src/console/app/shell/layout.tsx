import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { messageOf } from '../api/client.js';
import { useSession } from '../api/session.js';
import { AuditView } from '../audit/audit-view.js';
import { Page } from '../components/layout.js';
import { Empty, Notice } from '../components/states.js';
import { EndpointsView } from '../endpoints/endpoints-view.js';
import { KeysView } from '../keys/keys-view.js';
import { OverviewView } from '../overview/overview-view.js';
import { PlaygroundView } from '../playground/playground-view.js';
import { ProvidersView } from '../providers/providers-view.js';
import { link, useRoute, type ViewProps } from '../route.js';
import { SpendView } from '../spend/spend-view.js';
import { TaskView } from '../task/task-view.js';
import { TasksView } from '../tasks/tasks-view.js';

const VIEWS = [
  { path: '', name: 'Overview', View: OverviewView, icon: 'M2 9h3l2-6 3 11 2-5h3' },
  { path: 'tasks', name: 'Tasks', View: TasksView, icon: 'M6 4h8M6 8h8M6 12h8M2.5 4h.1M2.5 8h.1M2.5 12h.1' },
  {
    path: 'providers',
    name: 'Providers',
    View: ProvidersView,
    icon: 'M2 2.5h12v4.5H2zM2 9h12v4.5H2zM4.5 4.7h.1M4.5 11.2h.1',
  },
  { path: 'keys', name: 'Keys', View: KeysView, icon: 'M7.5 8.5a3 3 0 1 0 .01.01L14 2M11.5 4.5l2 2' },
  { path: 'spend', name: 'Spend', View: SpendView, icon: 'M3 14V9M8 14V2M13 14V6' },
  { path: 'audit', name: 'Audit log', View: AuditView, icon: 'M8 2a6 6 0 1 0 .01 0M8 5v3l2 2' },
  { path: 'playground', name: 'Playground', View: PlaygroundView, icon: 'M4 2.5v11L13 8z' },
  { path: 'endpoints', name: 'Endpoints', View: EndpointsView, icon: 'M5 4 1.5 8 5 12M11 4l3.5 4-3.5 4' },
];

export function Layout() {
  const { server, signOut } = useSession();
  const route = useRoute();
  const main = useRef<HTMLElement>(null);
  const place = `${route.view}/${route.id ?? ''}`;
  useEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [place]);

  return (
    <div class="shell">
      <header class="sidebar">
        <a class="brand" href={link('')}>
          <img src="icon.svg" alt="" width="26" height="26" />
          Signalbox
        </a>
        <nav aria-label="Views">
          {VIEWS.map(({ path, name, icon }) => (
            <a key={path} href={link(path)} aria-current={path === route.view ? 'page' : undefined}>
              <svg viewBox="0 0 16 16" aria-hidden="true">
                <path d={icon} />
              </svg>
              {name}
            </a>
          ))}
        </nav>
        <div class="account">
          <span>{server.keyless ? 'Local server, no keys' : server.caller}</span>
          {!server.keyless && (
            <button type="button" onClick={signOut}>
              Sign out
            </button>
          )}
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <CurrentView key={place} route={route} />
      </main>
    </div>
  );
}

function CurrentView({ route }: ViewProps) {
  const [fault] = useErrorBoundary() as [unknown, unknown];
  if (fault)
    return (
      <Page title="This view failed">
        <Notice>{messageOf(fault)}</Notice>
      </Page>
    );
  if (route.view === 'tasks' && route.id) return <TaskView id={route.id} />;
  const View = VIEWS.find(({ path }) => path === route.view)?.View;
  if (View) return <View route={route} />;
  return (
    <Page title="Not found">
      <Empty title="The console has no such view">
        <a href={link('')}>Go to the overview</a>
      </Empty>
    </Page>
  );
}
