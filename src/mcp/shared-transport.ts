import type { Transport, TransportSendOptions } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage, JSONRPCRequest, RequestId } from '@modelcontextprotocol/sdk/types.js';
import { Observable, ReplaySubject, type Subscriber } from 'rxjs';
import type { Exchange } from './exchange.js';

export interface OpenRequest {
  exchange: Exchange;
  /** Ending it, or failing it, takes the place of the SDK's response. */
  reply: Subscriber<JSONRPCMessage>;
  left: Observable<void>;
}

/**
 * Lets one SDK server answer all clients, by giving each request an id of its own while it is open. The SDK's HTTP
 * transport needs a server for each session or each request, and queues without a bound for a slow reader.
 */
export class SharedTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  private readonly open = new Map<RequestId | undefined, OpenRequest>();
  private lastId = 0;

  /** Gives the notifications about the request, then the response. */
  pass(request: JSONRPCRequest, exchange: Exchange): Observable<JSONRPCMessage> {
    return new Observable((reply) => {
      const id = ++this.lastId;
      const left = new ReplaySubject<void>(1);
      this.open.set(id, { exchange, reply, left });
      this.onmessage?.({ ...request, id });
      return () => {
        this.open.delete(id);
        left.next();
      };
    });
  }

  /** By the id that the SDK knows. Undefined once the caller has left. */
  find(id: RequestId): OpenRequest | undefined {
    return this.open.get(id);
  }

  send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if ('method' in message) {
      this.open.get(options?.relatedRequestId)?.reply.next(message);
    } else {
      const request = this.open.get(message.id);
      request?.reply.next({ ...message, id: request.exchange.requestId });
      request?.reply.complete();
    }
    return Promise.resolve();
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
