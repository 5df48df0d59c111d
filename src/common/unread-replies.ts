import type { ServerResponse } from 'node:http';
import { SMALL_BODY_BYTES, Transfers } from './transfers.js';

const TIME_TO_READ = 60_000;

/** A large reply gets as much longer as a slow link needs. */
const SLOWEST_BYTES_PER_MS = 50;

const BOUNDED = Symbol('bounded');

/** For a reply that has been written whole. Closes its connection if it is not read in time, or its room is needed. */
export function boundUnread(response: ServerResponse & { [BOUNDED]?: true }, size: number): void {
  const { socket } = response.req;
  if (size <= SMALL_BODY_BYTES || socket.destroyed || response[BOUNDED]) return;
  response[BOUNDED] = true;
  const replies = Transfers.of(response.req, 'replies');
  const drop = () => void socket.destroy();
  const deadline = setTimeout(drop, TIME_TO_READ + size / SLOWEST_BYTES_PER_MS).unref();
  const ended = () => {
    clearTimeout(deadline);
    replies.ended(drop);
    socket.off('close', ended);
  };
  // A reply that is queued behind another never hears of its connection's end.
  socket.once('close', ended);
  response.once('finish', ended);
  replies.grew(drop, size);
}

/** For a reply that a framework may write, out of `sendJson`'s sight. */
export function boundOnceWritten(response: ServerResponse): void {
  response.once('prefinish', () => boundUnread(response, response.writableLength));
}
