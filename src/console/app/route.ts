import { useEffect, useState } from 'preact/hooks';
import { type Params, withQuery } from './api/client.js';

export interface Route {
  view: string;
  id: string | undefined;
  params: Partial<Record<string, string>>;
}

export interface ViewProps {
  route: Route;
}

function currentRoute(): Route {
  const [, view = '', id, query] = /^#?\/?([^/?]*)(?:\/([^?]+))?\/?\??(.*)$/.exec(location.hash) ?? [];
  return { view, id, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(path: string, params: Params = {}): string {
  return withQuery(`#/${path}`, params);
}

/** Changes some of the current view's parameters, and goes back to its first page unless one is given. */
export function refine(change: Params): void {
  const { view, params } = currentRoute();
  location.hash = link(view, { ...params, offset: undefined, ...change });
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}
