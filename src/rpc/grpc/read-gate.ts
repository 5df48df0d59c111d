import {
  type Metadata,
  ServerInterceptingCall,
  type ServerInterceptingCallInterface,
  type StatusObject,
} from '@grpc/grpc-js';
import type { Caller } from '../../auth/caller.js';
import { FairQueue } from '../../push/fair-queue.js';

/** The library buffers a message out of our sight, so only their number can be bounded. */
const READS_PER_CALLER = 32;

/** Leaves a call's message unread until its caller is known and has a turn. */
export class ReadGate {
  private readonly reads = new FairQueue({ overall: Infinity, perLane: READS_PER_CALLER });

  intercept(
    call: ServerInterceptingCallInterface,
    identify: (metadata: Metadata) => Promise<Caller>,
    refusal: (error: unknown, metadata: Metadata) => StatusObject,
  ): ServerInterceptingCall {
    let endTurn: () => void;
    const turnEnded = new Promise<void>((resolve) => (endTurn = resolve));
    const onReceiveMetadata = (metadata: Metadata, read: (metadata: Metadata) => void) => {
      identify(metadata).then(
        ({ id }) =>
          this.reads.add(id, () => {
            read(metadata);
            return turnEnded;
          }),
        (error: unknown) => call.sendStatus(refusal(error, metadata)),
      );
    };
    const onReceiveHalfClose = (handle: () => void) => {
      endTurn();
      handle();
    };
    return new ServerInterceptingCall(call, {
      start: (listen) => listen({ onReceiveMetadata, onReceiveHalfClose, onCancel: () => endTurn() }),
    });
  }
}
