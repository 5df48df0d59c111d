import { promisify } from 'node:util';
import { type handleServerStreamingCall, type handleUnaryCall, Server, ServerCredentials } from '@grpc/grpc-js';
import type { Authenticator } from '../../auth/authenticator.js';
import { bracketed } from '../../common/address.js';
import { messageOf, StartupError } from '../../common/errors.js';
import type { Config } from '../../config/config.js';
import type { Certificate } from '../../config/tls.js';
import type { Operations } from '../operations.js';
import { MAX_BODY_BYTES } from '../request-body.js';
import { GrpcHandler } from './grpc-handler.js';
import { methodsV03 } from './service-v03.js';
import { methodsV1 } from './service-v1.js';
import type { GrpcMethod } from './service.js';

const asIs = (bytes: Buffer) => bytes;

/** The gRPC services of A2A 1.0 and 0.3, on one port. */
export class GrpcServer {
  private readonly server: Server;

  constructor(authenticator: Authenticator, operations: Operations, config: Config) {
    const handler = new GrpcHandler(authenticator, operations, config);
    const methods = new Map([...methodsV1, ...methodsV03].map((method) => [method.definition.path, method]));
    this.server = new Server({
      interceptors: [({ path }, call) => handler.admit(methods.get(path) as GrpcMethod, call)],
      'grpc.max_receive_message_length': MAX_BODY_BYTES,
      'grpc.keepalive_time_ms': config.streams.heartbeat,
      'grpc.keepalive_timeout_ms': config.streams.stallTimeout,
      'grpc.enable_channelz': 0,
    });
    for (const method of methods.values()) {
      const { path, responseStream } = method.definition;
      const stream: handleServerStreamingCall<Buffer, Buffer> = (call) => handler.stream(method, call);
      const unary: handleUnaryCall<Buffer, Buffer> = (call, reply) => void handler.unary(method, call, reply);
      if (responseStream) this.server.register(path, stream, asIs, asIs, 'serverStream');
      else this.server.register(path, unary, asIs, asIs, 'unary');
    }
  }

  /** Gives the port that was bound. */
  async listen(host: string, port: number, certificate?: Certificate): Promise<number> {
    const credentials = certificate
      ? ServerCredentials.createSsl(null, [{ cert_chain: certificate.cert, private_key: certificate.key }])
      : ServerCredentials.createInsecure();
    const address = `${bracketed(host)}:${port}`;
    try {
      return await promisify(this.server.bindAsync.bind(this.server))(address, credentials);
    } catch (error) {
      throw new StartupError(`Cannot listen for gRPC on ${address}: ${messageOf(error)}. Set HOST and GRPC_PORT.`);
    }
  }

  /** Stops accepting at once, and resolves when the open calls have ended. */
  close(): Promise<void> {
    return new Promise((resolve) => this.server.tryShutdown(() => resolve()));
  }

  closeAllConnections(): void {
    this.server.forceShutdown();
  }
}
