/** The services that Signalbox calls besides a provider. They run in the callers' process. */
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import type { Exchange, Heard } from './doors/door.js';
import { wrapped } from './doors/http.js';

/** Gives the host and port. It does not keep the process alive. */
async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function startIssuer() {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  const keys = JSON.stringify({ keys: [await exportJWK(publicKey)] });
  const issuer = `http://${await serve((_request, response) => response.end(keys))}`;
  return {
    settings: { id: 'corp', issuer, audience: 'signalbox', jwksUrl: `${issuer}/keys` },
    tokenFor: (sub: string) =>
      new SignJWT({ iss: issuer, aud: 'signalbox', sub })
        .setProtectedHeader({ alg: 'ES256' })
        .setExpirationTime('1h')
        .sign(privateKey),
  };
}

export async function startReceiver() {
  const listeners = new Map<string | undefined, (heard: Heard) => void>();
  const host = await serve((request, response) => {
    void json(request).then((body) => {
      response.end();
      listeners.get(request.url)?.(wrapped(body));
    });
  });
  return {
    host,
    /** What is posted to the URL that `register` is given, until the task has ended. */
    notifications(name: string, register: (url: string) => Promise<unknown>): Exchange {
      return (hear) =>
        new Promise((resolve, reject) => {
          listeners.set(`/${name}`, (heard) => {
            hear(heard);
            if (!/COMPLETED|FAILED/.test(String(heard.state))) return;
            listeners.delete(`/${name}`);
            resolve();
          });
          register(`http://${host}/${name}`).catch(reject);
        });
    },
  };
}
