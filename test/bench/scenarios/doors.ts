import type { Ask, Door } from '../doors/door.js';
import { grpcV03, grpcV1 } from '../doors/grpc.js';
import { jsonRpcV03, jsonRpcV1, mcp, omniRoute, restV03, restV1, taskMethods } from '../doors/http.js';
import { prompts, type Turn } from '../load.js';
import { BOTH_DATABASES, type Scenario, THROUGHPUT } from './scenario.js';

const SHARED_DOORS = {
  'JSON-RPC 1.0': jsonRpcV1,
  'JSON-RPC 0.3': jsonRpcV03,
  'HTTP+JSON 1.0': restV1,
  'HTTP+JSON 0.3': restV03,
  'gRPC 1.0': grpcV1,
  'gRPC 0.3': grpcV03,
};

/** All are JSON-RPC, so that is the SDK's door to compare them with. */
const OWN_DOORS = { OmniRoute: omniRoute, 'task methods': taskMethods, MCP: mcp };

function throughEachDoor(operation: keyof Door, title: string, turnOf: (ask: Ask) => Turn): Scenario {
  const works = Object.entries<Partial<Door>>({ ...SHARED_DOORS, ...OWN_DOORS }).flatMap(([name, door]) => {
    const ask = door[operation];
    return ask ? { name, turn: turnOf(ask), signalboxOnly: name in OWN_DOORS } : [];
  });
  return {
    id: `doors-${operation}`,
    title,
    columns: THROUGHPUT,
    contenders: [...BOTH_DATABASES, 'sdk-sqlite'],
    turnShare: 0.5,
    works,
    targets: works.map(({ name, signalboxOnly }) => ({
      metric: 'perSecond',
      of: `signalbox/${name}`,
      to: `sdk-sqlite/${signalboxOnly ? 'JSON-RPC 1.0' : name}`,
      atLeast: 2,
    })),
  };
}

export const DOORS: Scenario[] = [
  throughEachDoor('send', 'Blocking sends through each door, 128 callers', (ask) => prompts(ask, 128, { chunks: 50 })),
  throughEachDoor('stream', 'Streams of 20 chunks through each door, 32 callers', (ask) =>
    prompts(ask, 32, { chunks: 20 }),
  ),
];
