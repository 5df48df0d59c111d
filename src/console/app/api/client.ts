export type Params = Record<string, string | number | undefined>;

export class ApiError extends Error {
  /** The status is 0 if no reply came. */
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Leaves out empty values. */
export function withQuery(path: string, params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Calls the server that served the console. Paths are relative to its root, such as `api/admin/keys`. */
export class Api {
  constructor(
    private readonly key: string | null,
    private readonly onRefused?: () => void,
  ) {}

  async fetch(path: string, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers({ 'Content-Type': 'application/json' });
    if (this.key !== null) headers.set('Authorization', `Bearer ${this.key}`);
    const response = await fetch(`../${path}`, { ...init, headers, cache: 'no-store' }).catch(() => {
      throw new ApiError('The server cannot be reached.', 0);
    });
    if (response.ok) return response;
    if (response.status === 401) this.onRefused?.();
    const { error } = (await response.json().catch(() => ({}))) as { error?: string | { message: string } };
    const said = typeof error === 'object' ? error.message : error;
    throw new ApiError(said ?? `The server answered with status ${response.status}.`, response.status);
  }

  async get<T>(path: string, signal?: AbortSignal): Promise<T> {
    return (await (await this.fetch(path, { signal })).json()) as T;
  }

  async send<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await this.fetch(path, { method, body: JSON.stringify(body) });
    return (response.status === 204 ? undefined : await response.json()) as T;
  }
}
