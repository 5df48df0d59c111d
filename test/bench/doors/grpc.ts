import { SendMessageRequest } from '@a2a-js/sdk';
import { LegacyA2AService } from '@a2a-js/sdk/compat/v0_3/server/grpc';
import { A2AService } from '@a2a-js/sdk/server/grpc';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { answerOf, type Caller, type Door, type Question, standard } from './door.js';
import { said } from './http.js';

/** All of a server's callers share one channel, as is usual with gRPC. */
const channels = new Map<string, Client>();

function channelTo({ server: { grpcAddress } }: Caller): Client {
  if (!channels.has(grpcAddress))
    channels.set(grpcAddress, new Client(grpcAddress, credentials.createInsecure(), { 'grpc.enable_channelz': 0 }));
  return channels.get(grpcAddress)!;
}

function door(service: any, version: string, request: (question: Question) => object): Door {
  const argumentsOf = (method: any, { key }: Caller, question: Question) => {
    const metadata = new Metadata();
    metadata.set('authorization', `Bearer ${key}`);
    metadata.set('a2a-version', version);
    if (method.responseStream) metadata.set('accept', 'text/event-stream');
    return [method.path, method.requestSerialize, method.responseDeserialize, request(question), metadata] as const;
  };
  return {
    send: (caller, question) =>
      answerOf(async (hear) => {
        const { payload } = await new Promise<any>((resolve, reject) => {
          const sent = argumentsOf(service.sendMessage, caller, question);
          channelTo(caller).makeUnaryRequest(...sent, (error, reply) => (error ? reject(error) : resolve(reply)));
        });
        hear(standard(payload.value));
      }),
    stream: (caller, question, onChunk) =>
      answerOf(async (hear) => {
        const sent = argumentsOf(service.sendStreamingMessage, caller, question);
        for await (const { payload } of channelTo(caller).makeServerStreamRequest(...sent))
          hear(standard(payload.value));
      }, onChunk),
  };
}

export const grpcV1 = door(A2AService, '1.0', (question) => SendMessageRequest.fromJSON(said(question)));

export const grpcV03 = door(LegacyA2AService, '0.3', ({ messageId, text }) => {
  const content = [{ part: { $case: 'text', value: text } }];
  return {
    request: { messageId, contextId: '', taskId: '', role: 1, content, extensions: [] },
    configuration: { blocking: true, acceptedOutputModes: [], historyLength: 0 },
  };
});
