import { once } from 'node:events';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { spawnSignalbox } from '../support/process.js';
import { cleanUp, type Setup } from '../support/signalbox.js';

export const UNRULY = {
  skills: [fileURLToPath(new URL('fixtures/unruly.js', import.meta.url))],
  defaultSkill: 'unruly',
};

/** The built server with a heap of 256 MB. */
export function spawnCapped({ env, ...setup }: Setup = {}, shell?: string) {
  return spawnSignalbox({ ...setup, env: { NODE_OPTIONS: '--max-old-space-size=256', ...env } }, shell);
}

/** A connection on which the test writes HTTP by hand. */
export async function openSocket(url: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  cleanUp(() => socket.destroy());
  await once(socket, 'connect');
  const connection = {
    socket,
    received: '',
    write: (data: string | Buffer) => new Promise((written) => socket.write(data, written)),
  };
  socket.on('data', (data) => (connection.received += data)).on('error', () => undefined);
  return connection;
}
