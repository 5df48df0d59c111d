import { useEffect, useState } from 'preact/hooks';
import { Api, ApiError, messageOf } from '../api/client.js';
import { type Session, SessionContext } from '../api/session.js';
import type { Server } from '../api/types.js';
import { SecretDialog } from '../keys/secret-dialog.js';
import { Layout } from './layout.js';
import { SignIn } from './sign-in.js';

/** In session storage, which belongs to this tab and goes with it. */
const STORED_KEY = `signalbox:${location.pathname}`;

type Access = { api: Api; server: Server } | { problem?: string };

export function App() {
  const [access, setAccess] = useState<Access>();
  // Kept here, so that a secret stays on screen when its key has ended the session.
  const [issued, setIssued] = useState<{ id: string; secret: string }>();

  const signOut = (problem?: string) => {
    sessionStorage.removeItem(STORED_KEY);
    setAccess({ problem });
  };

  const signIn = async (key: string | null) => {
    try {
      const server = await new Api(key).get<Server>('api/admin/server');
      if (key !== null) sessionStorage.setItem(STORED_KEY, key);
      const api = new Api(key, () => {
        if (sessionStorage.getItem(STORED_KEY) === key) signOut('Your access has ended. Sign in again.');
      });
      setAccess({ api, server });
    } catch (error) {
      const status = error instanceof ApiError ? error.status : 0;
      if (status === 401) signOut(key === null ? undefined : messageOf(error));
      else setAccess({ problem: messageOf(error) });
    }
  };

  useEffect(() => void signIn(sessionStorage.getItem(STORED_KEY)), []);

  if (!access) return <main aria-busy="true" />;
  const session: Session | undefined =
    'api' in access
      ? {
          ...access,
          signOut: () => signOut(),
          reveal(key) {
            setIssued(key);
            if (access.server.keyless || key.caller === access.server.caller) void signIn(key.secret);
          },
        }
      : undefined;
  return (
    <SessionContext.Provider value={session}>
      {'api' in access ? <Layout /> : <SignIn problem={access.problem} onSubmit={signIn} />}
      {issued && <SecretDialog {...issued} onClose={() => setIssued(undefined)} />}
    </SessionContext.Provider>
  );
}
