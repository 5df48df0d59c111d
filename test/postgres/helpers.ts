import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { cleanUp } from '../support/signalbox.js';

/** A way to the database that a test can break. */
export async function startLink(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const destination = { host: url.hostname, port: Number(url.port || 5432) };
  const sockets = new Set<Socket>();
  const link = {
    url: '',
    down: false,
    /** Drops notifications, and counts them. */
    deaf: false,
    unheard: 0,
    /** Breaks the connection that next carries this text, just before or just after the database acts on it, or silences it. */
    trap: undefined as { text: string; when: 'before' | 'after' | 'silently'; staysDown?: boolean } | undefined,
    /** The open connections stay open, and carry nothing more. New ones work. */
    silence() {
      for (const socket of sockets) socket.pause();
    },
    cut() {
      link.down = true;
      for (const socket of sockets) socket.destroy();
    },
  };
  const server = createServer((near) => {
    if (link.down) return void near.destroy();
    const far = connect(destination);
    for (const [socket, other] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => undefined).on('close', () => other.destroy());
    }
    let sprung = false;
    let unread = Buffer.alloc(0);
    far.on('data', (data) => {
      if (sprung) return void near.destroy();
      if (!link.deaf) return void near.write(data);
      // Each message is a letter, then its length.
      for (unread = Buffer.concat([unread, data]); unread.length >= 5 && unread.length > unread.readInt32BE(1);) {
        const message = unread.subarray(0, 1 + unread.readInt32BE(1));
        unread = unread.subarray(message.length);
        if (message.toString('latin1', 0, 1) === 'A') link.unheard++;
        else near.write(message);
      }
    });
    near.on('data', (data) => {
      const { trap } = link;
      if (trap && data.includes(trap.text)) {
        link.trap = undefined;
        if (trap.when === 'silently') return void near.pause();
        link.down ||= trap.staysDown === true;
        sprung = true;
        if (trap.when === 'before') return void near.destroy();
      }
      far.write(data);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  cleanUp(() => {
    link.cut();
    server.close();
  });
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  link.url = url.href;
  return link;
}
