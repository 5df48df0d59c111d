import { once } from 'node:events';
import { createServer, type RequestListener, type Server as HttpServer } from 'node:http';
import { type AddressInfo, Server, type Socket } from 'node:net';
import { cleanUp } from './signalbox.js';

/** Serves on a free loopback port until the test ends. It takes an HTTP handler, or a server of any kind. */
export async function listen<Kind extends Server = HttpServer>(served: RequestListener | Kind) {
  const server = (served instanceof Server ? served : createServer(served)) as Kind;
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address() as AddressInfo;
  return { server, port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` };
}
