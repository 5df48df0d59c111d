import type { Observable } from 'rxjs';
import type { WriteStep } from './write.js';

export type Topic =
  'nodes' | 'settings' | 'keys' | 'routing' | 'health' | 'orders' | 'overruled' | 'backlog' | 'conductor';

/** The node of every write on SQLite. No row of `nodes` has this id. */
export const LONE_NODE = 0;

/** The signal that some topic has changed. */
export const TOPICS_CHANGED = 'topics';

/** The steps by which a write has every node read a topic again. */
export function announce(topic: Topic): WriteStep[] {
  return [
    {
      sql: `INSERT INTO topics (name, version) VALUES ('${topic}', 1)
        ON CONFLICT (name) DO UPDATE SET version = topics.version + 1`,
    },
    { signal: `'${TOPICS_CHANGED}'` },
  ];
}

export interface Beat {
  versions: Partial<Record<Topic, number>>;
  /** How many other nodes hold a lease. */
  others: number;
}

/** What a database that several servers share offers each of them. */
export interface Peers {
  /** This server's row in `nodes`. It gets another after it was expelled. */
  readonly node: number;
  /** What each of the other nodes' commits signalled, in their order. Nothing is heard while disconnected. */
  readonly signals: Observable<string[]>;
  /** The connection broke, and all of this node's locks went with it. */
  readonly disconnected: Observable<void>;
  /** The lease ran out and another node took this one's work. Writes made from within this event are refused. */
  readonly expelled: Observable<void>;
  /** Renews this node's lease, and expels the nodes whose leases have run out. */
  beat(): Promise<Beat>;
  /** Gives the function that unlocks, unless another node has the lock. */
  tryLock(name: string): Promise<(() => Promise<void>) | undefined>;
}
