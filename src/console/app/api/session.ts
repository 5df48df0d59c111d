import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Api } from './client.js';
import type { Key, Server } from './types.js';

export interface Session {
  api: Api;
  server: Server;
  signOut: () => void;
  /** Shows a key's new secret, and signs in with it if it has just replaced the console's own access. */
  reveal: (key: Key & { secret: string }) => void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error('This view needs a session');
  return session;
}
